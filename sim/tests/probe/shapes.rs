//! What each of the `programs` gets. Each size at which one hangs is confirmed on the program itself.

use forebay_sim::probe::{Confirmation, Probed};
use forebay_sim::{Verdict, check, export, read};

use crate::player::probe;

fn probed(program: &str, confirms: bool) -> (Probed, String) {
    let probed = probe(program).confirm(confirms).run().unwrap();
    let model = probed
        .model
        .as_ref()
        .map(export::to_yaml)
        .unwrap_or_default();
    let told = format!("{probed}\n{model}");
    (probed, told)
}

macro_rules! hang_from {
    ($($test:ident: $program:literal $rows:literal,)*) => {$(
        #[test]
        fn $test() {
            let (probed, told) = probed($program, true);
            assert_eq!((probed.verdict, probed.hangs_from), (Verdict::MayHang, Some($rows)), "{told}");
            assert_eq!(probed.confirmation, Some(Confirmation::Exact), "{told}");
            assert!(!told.contains("the model alone"), "{told}");
        }
    )*};
}

macro_rules! safe {
    ($($test:ident: $program:literal,)*) => {$(
        #[test]
        fn $test() {
            let (probed, told) = probed($program, false);
            assert_eq!(probed.verdict, Verdict::Safe, "{told}");
            let saved = read::from_yaml(&export::to_yaml(&probed.model.unwrap())).unwrap();
            assert_eq!(check(&saved.process).verdict, Verdict::Safe, "{told}");
        }
    )*};
}

hang_from! {
    a_pool_that_is_read_last: "pool" 30_605,
    one_that_hangs_at_the_sizes_probed: "small-pool" 905,
    one_whose_workers_never_see_an_end: "pool-by-count" 30_605,
    one_whose_workers_take_turns: "pool-behind-a-lock" 10_002,
    workers_that_are_spawned_late: "late-workers" 9_001,
    shards_that_are_joined_first: "sharded-join" 8_001,
    a_barrier_halfway: "barrier-halfway" 10_002,
    batches_between_a_header_and_a_trailer: "header-batches-trailer" 7_011,
    a_reader_that_stops_and_joins: "first-ten-then-join" 7_011,
    tasks_that_are_awaited_first: "task-for-each-awaited" 6_001,
    queues_that_wait_for_a_total: "queues-share" 3_001,
    queues_that_drift_apart: "queues-drift" 60_021,
}

safe! {
    a_pool_fed_by_another_thread: "pool-fed-aside",
    a_pool_that_shares_one_iterator: "fused-workers",
    blocks_that_go_round: "recycled-blocks",
    a_pool_fed_by_a_select: "pool-by-select",
    a_filter_that_the_data_decides: "data-filter",
    a_reader_that_stops_and_leaves: "first-ten",
    a_writer_that_sheds: "shedding",
    a_reader_that_polls: "polling",
    a_channel_for_each_reply: "replies",
    a_channel_with_room_for_every_row: "sized-to-fit",
    tasks_merged_by_a_select: "tasks-merged",
    a_task_for_each_row: "task-for-each",
    futures_side_by_side: "futures-joined",
    queues_in_step: "queues-zip",
    a_long_pause_is_no_hang: "slow",
}

#[test]
fn where_the_data_decides_the_model_says_any() {
    let (probed, told) = probed("data-filter-zipped", false);
    assert_eq!(probed.verdict, Verdict::MayHang, "{told}");
    assert!(
        told.contains("keep: any") && told.contains("the data decides"),
        "{told}"
    );
}

#[test]
fn a_count_that_is_no_line_is_not_taken_for_one() {
    let (probed, told) = probed("squares", false);
    assert_eq!(probed.verdict, Verdict::MayHang, "{told}");
    assert!(told.contains("keep: any"), "{told}");
}

#[test]
fn a_merge_that_steps_outside_its_select_is_never_said_to_hang() {
    let (probed, told) = probed("route-and-merge", false);
    assert_ne!(probed.verdict, Verdict::MayHang, "{told}");
}

#[test]
fn a_wait_in_every_round_is_unknown_and_names_its_thread() {
    let (probed, told) = probed("lock-each-row", false);
    assert_eq!(probed.verdict, Verdict::Unknown, "{told}");
    assert!(
        told.contains("`main` waited outside the channels"),
        "{told}"
    );
}

#[test]
fn a_program_that_always_hangs_is_shown_where_it_waits() {
    let (probed, told) = probed("stuck", false);
    assert_eq!(
        (probed.verdict, probed.hung_at, probed.hangs_from),
        (Verdict::MayHang, Some(401), None)
    );
    assert!(
        told.contains("waited here for a row (sim/tests/probe/programs.rs:"),
        "{told}"
    );
}
