//! The whole engine, on services.

use forebay_reference::threshold::truth;
use forebay_reference::{Dice, explore, services, stops_dead, with_rows};
use forebay_sim::{Draft, Verdict, check};

use crate::campaign::campaign;
use crate::engine::{compare_known_sizes, witness_holds};
use crate::require;
use crate::sizes::{check_briefly, compare_open_sizes};

#[test]
fn small_services_get_the_exact_verdict() {
    let tally = campaign(600, services::searchable, compare_known_sizes);
    tally.assert_common(&["safe", "hangs", "may-hang"], 10.0);
    tally.assert_common(&["backpressure", "starvation", "livelock", "panic"], 1.0);
    assert_eq!(tally.percent("unexplored"), 0.0);
}

/// A server that the unreduced search finishes.
pub fn server(dice: &mut Dice) -> Draft {
    loop {
        let draft = services::servers(dice);
        if explore(&draft, 3_000).is_some() {
            return draft;
        }
    }
}

#[test]
fn small_servers_get_the_exact_verdict() {
    let tally = campaign(300, server, |draft| {
        let deadlocks = truth(draft).is_some_and(|truth| truth.can_deadlock);
        Ok(compare_known_sizes(draft)? + if deadlocks { " deadlock" } else { "" })
    });
    tally.assert_common(&["safe", "deadlock"], 15.0);
    tally.assert_common(&["hangs", "panic"], 2.0);
}

/// A small service with a source of any size.
pub fn open(dice: &mut Dice) -> Draft {
    loop {
        let draft = services::any_small(dice);
        if draft.nodes.iter().any(|node| node.is_source()) {
            return services::opened(dice, &draft);
        }
    }
}

#[test]
fn claims_about_a_service_of_any_size_hold() {
    campaign(25, open, compare_open_sizes).assert_common(&["safe", "hangs_from"], 15.0);
}

/// The least of a few sizes below `rows` at which an unfair run is left stuck.
pub fn stuck_below(draft: &Draft, rows: u64) -> Option<u64> {
    let mut dice = Dice::seeded(0);
    let sizes = [1, 2, 3, 5, 8, 13, 30].map(|size| rows.checked_sub(1).map(|most| size.min(most)));
    sizes.into_iter().flatten().find(|&size| {
        let sized = with_rows(draft, size);
        (0..4).any(|_| stops_dead(&sized, &mut dice, 1_500))
    })
}

#[test]
fn what_is_proved_of_a_modest_service_survives_unfair_runs() {
    let tally = campaign(30, services::modest, |draft| {
        let process = draft.clone().build().unwrap();
        let finding = check_briefly(&process);
        witness_holds(&process, &finding)?;
        let safe_below = match finding.verdict {
            Verdict::Safe => u64::MAX,
            _ => finding.safe_below.max(finding.hangs_from.unwrap_or(0)),
        };
        let stuck = stuck_below(draft, safe_below);
        require!(
            stuck.is_none(),
            "by {:?}, safe below {safe_below}, but stuck at {stuck:?}",
            finding.basis
        );
        let is_found = finding.hang.is_some() && stuck_below(draft, u64::MAX).is_some();
        Ok(format!(
            "{}{}",
            finding.verdict.as_str(),
            if is_found { " found" } else { "" }
        ))
    });
    tally.assert_common(&["safe", "found"], 12.0);
}

/// No search reaches these, so a hang is held to its witness. `large_go_programs_agree` runs them.
#[test]
fn large_services_are_decided() {
    let tally = campaign(6, services::large, |draft| {
        let process = draft.clone().build().unwrap();
        let finding = check(&process);
        witness_holds(&process, &finding)?;
        Ok(match finding.verdict {
            Verdict::Safe => format!("safe by {:?}", finding.basis),
            Verdict::Unknown => "unknown".into(),
            other => format!("hanging ({})", other.as_str()),
        })
    });
    tally.assert_common(&["safe", "hanging"], 15.0);
    assert!(tally.percent("unknown") <= 1.0);
}
