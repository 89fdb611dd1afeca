//! The families of services must keep producing the cases that the comparisons rely on.

use std::collections::BTreeSet;

use forebay_reference::threshold::truth;
use forebay_reference::{Dice, launch, services};
use forebay_sim::process::{Capacity, Draft, Event, Node, Step};

use crate::campaign::campaign;

#[test]
fn every_family_of_services_is_valid_whatever_the_dice_give() {
    for family in [
        services::random,
        services::marked,
        services::nearly_safe,
        services::servers,
        services::modest,
        services::large,
    ] {
        let constants = [0, 1, 99, u64::MAX].map(|roll| Dice::new(move |_| roll));
        for mut dice in (0..500).map(Dice::seeded).chain(constants) {
            assert!(
                family(&mut dice)
                    .build()
                    .unwrap()
                    .added_sources()
                    .is_empty()
            );
        }
    }
}

#[test]
fn large_services_have_10_to_100_threads() {
    for seed in 0..1_000 {
        let draft = services::large(&mut Dice::seeded(seed));
        let threads: u32 = draft.nodes.iter().map(|node| node.threads).sum();
        assert!((10..=100).contains(&threads), "{threads} at seed {seed}");
    }
}

/// The name of an enum's variant.
fn variant(value: &impl std::fmt::Debug) -> String {
    let text = format!("{value:?}");
    text.chars().take_while(char::is_ascii_alphabetic).collect()
}

fn uses_of_node(draft: &Draft, node: &Node, uses: &mut BTreeSet<String>) {
    let kind = if node.script.is_some() {
        "script"
    } else {
        "plain"
    };
    let keys = [
        ("daemon", node.daemon),
        ("threads", node.threads > 1),
        ("after", !node.after.is_empty()),
        ("source", node.is_source()),
    ];
    uses.extend(
        keys.iter()
            .filter(|key| key.1)
            .map(|key| format!("{kind}-{}", key.0)),
    );
    uses.insert(format!("{kind}-{}", variant(&launch(draft, node))));
    node.each_step(|step| {
        uses.insert(variant(step));
        if let Step::Select { priority, arms } = step {
            uses.extend(priority.then(|| "prefer".into()));
            for arm in arms {
                uses.insert(match &arm.on {
                    Event::When { is, .. } => format!("when{}", is.as_str()),
                    other => format!("arm-{}", variant(other)),
                });
            }
        }
        if let Step::Acquire { count: 2.., .. } = step {
            uses.insert("several-permits".into());
        }
    });
}

fn uses(draft: &Draft) -> BTreeSet<String> {
    let mut uses = BTreeSet::from([variant(&draft.like.unwrap())]);
    uses.extend((!draft.queues.is_empty()).then(|| "queue".into()));
    for channel in draft.channels.values() {
        uses.extend((channel.initial > 0).then(|| "initial".into()));
        uses.insert(match channel.capacity {
            Capacity::Items(items) => format!("capacity-{items}"),
            Capacity::Unbounded => "unbounded".into(),
        });
    }
    (draft.nodes.iter()).for_each(|node| uses_of_node(draft, node, &mut uses));
    uses
}

#[test]
fn small_services_use_every_step_arm_and_key() {
    let expected =
        "Go Rust queue initial capacity-0 capacity-1 capacity-2 unbounded several-permits
        Receive Drain Send Flush CloseOutput CloseInput Stop Break Repeat Each Select Choose prefer
        Acquire Release Start Spawn Wait Set Add
        arm-Receive arm-Send arm-End arm-Acquire arm-Default arm-Timeout
        when== when!= when< when<= when> when>=
        script-daemon script-threads script-after script-Started script-Spawned
        plain-daemon plain-threads plain-after plain-source plain-Started plain-Spawned";
    let mut unmet: BTreeSet<&str> = expected.split_whitespace().collect();
    // The same seeds as the shortest comparison has.
    for seed in 0..600 {
        let uses = uses(&services::searchable(&mut Dice::seeded(seed)));
        unmet.retain(|word| !uses.contains(*word));
        if unmet.is_empty() {
            return;
        }
    }
    panic!("no service uses {unmet:?}");
}

#[test]
fn most_idioms_are_safe_or_nearly_so() {
    let tally = campaign(40, services::nearly_safe, |draft| {
        Ok(truth(draft)
            .map_or("unexplored", |truth| truth.verdict.as_str())
            .into())
    });
    tally.assert_common(&["safe"], 35.0);
    tally.assert_common(&["may-hang"], 5.0);
}
