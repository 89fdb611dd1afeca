//! Models as users write them are decided, and wide or long ones cost no more than their size.

use forebay_reference::{Dice, chain, natural, parallel, wide_select};
use forebay_sim::fix::{self, Change};
use forebay_sim::process::Capacity;
use forebay_sim::read::from_yaml;
use forebay_sim::{Budget, Finding, Verdict, check};

use crate::campaign::seeds;
use crate::engine::witness_holds;

pub fn checked(yaml: &str) -> Finding {
    let process = from_yaml(yaml).unwrap().process;
    let finding = check(&process);
    witness_holds(&process, &finding).unwrap();
    finding
}

#[test]
fn natural_models_get_their_answers() {
    for seed in seeds(1) {
        for model in natural(&mut Dice::seeded(seed)) {
            let verdict = checked(&model.yaml).verdict;
            let is_right = match model.is_safe {
                true => verdict == Verdict::Safe,
                false => matches!(verdict, Verdict::Hangs | Verdict::MayHang),
            };
            assert!(is_right, "{verdict:?} at seed {seed}:\n{}", model.yaml);
        }
    }
}

#[test]
fn a_long_chain_of_channels_hangs_from_the_sum_of_its_room() {
    let finding = checked(&chain(200));
    // Each of the 200 threads has one more row in hand.
    let room: u64 = (0..200).map(|channel| channel % 4).sum();
    assert_eq!(finding.hangs_from, Some(room + 200));
    assert!(finding.spent.steps < 2_000_000, "{:?}", finding.spent);
}

/// A check for each channel would cost more than this budget.
#[test]
fn many_channels_that_each_need_room_get_one_size() {
    let process = from_yaml(&wide_select(12)).unwrap().process;
    let mut budget = Budget::default();
    budget.steps = 3_000_000;
    let remedies = fix::search(&process, budget).remedies;
    let Some(Change::Capacities { capacities, .. }) = remedies.first().map(|first| &first.change)
    else {
        panic!("{remedies:?}");
    };
    let sizes = Vec::from_iter(capacities.iter().map(|(_, size)| *size));
    assert_eq!(sizes, [Capacity::Items(3); 12]);
}

/// So many parallel queues share their waits, of which the lowest limit must still decide.
#[test]
fn the_tightest_of_many_parallel_queues_decides() {
    for (tight, hangs_from) in [("q0", 101), ("q17", 101), ("q39", 1_001)] {
        let settings = format!("queues: {{{tight}: {{queuelimit: 100}}}}");
        let finding = checked(&(parallel(40, "join") + &settings));
        assert_eq!(finding.hangs_from, Some(hangs_from), "{tight}");
    }
}
