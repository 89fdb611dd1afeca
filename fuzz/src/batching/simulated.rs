//! Asks the simulator where it would cut.
//!
//! A source writes to a reader that starts only after it. Under a limit that the first buffers
//! fill exactly, the source must stop with those waiting and the next one in its hand.

use forebay_engine::methods;
use forebay_sim::{Activity, Draft, Node, Wait};

use super::case::{Case, Kind, Output, Run};

/// The cuts asked about, spread evenly from the last backwards.
const MOST_CUTS: usize = 4;
const STEPS: u64 = 1_000_000;

pub(super) fn compare(case: &Case, runs: &[Run], written: &Output) {
    let rows_of = |groups: &Vec<Vec<_>>| groups.iter().map(Vec::len).sum::<usize>() as u64;
    let buffers: Vec<u64> = written.buffers.iter().map(rows_of).collect();
    let groups: Vec<u64> = runs
        .iter()
        .map(|run| case.rows(0, run).len() as u64)
        .collect();

    let mut reader = Node::new("reader").inputs(["rows"]);
    reader.after = vec!["source".into()];
    let source = Node::new("source")
        .outputs(["rows"])
        .rows(groups.iter().sum());
    let mut draft = Draft::new("cuts").node(source).node(reader);
    if case.kind != Kind::Plain {
        draft.queues.entry("rows".into()).or_default().groups = groups;
    }
    for cut in (1..buffers.len())
        .rev()
        .step_by(buffers.len().div_ceil(MOST_CUTS))
    {
        let waiting = buffers[..cut].iter().sum();
        let process = draft
            .clone()
            .system(case.buffer_len() as u64, waiting)
            .build();
        let last = methods::one_run(&process.expect("it is valid"), 0, true, STEPS);
        let last = last.expect("it comes to rest");
        let in_hand = match &last.nodes[0] {
            Activity::Waiting(waits) => waits.first(),
            _ => None,
        };
        assert!(
            last.waiting == [waiting]
                && matches!(in_hand, Some(Wait::Send { rows, .. }) if *rows == buffers[cut]),
            "the writer cuts {buffers:?}, and before buffer {cut} the simulator has {last:?}"
        );
    }
}
