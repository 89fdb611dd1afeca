//! What each of the `programs` gets. Each size at which one hangs is confirmed on the program itself.

use forebay_sim::probe::{Probed, Verdict};
use forebay_sim::{check, export, read};

use crate::player::{assert_says, probe};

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
            assert_eq!(probed.hung_at, Some($rows), "{told}");
            assert_eq!(probed.finding.and_then(|finding| finding.hangs_from), Some($rows), "{told}");
        }
    )*};
}

macro_rules! pass_with_a_model {
    ($($test:ident: $program:literal,)*) => {$(
        #[test]
        fn $test() {
            let (probed, told) = probed($program, false);
            assert!(probed.model_covers_beyond(), "{told}");
            let saved = read::from_yaml(&export::to_yaml(&probed.model.unwrap())).unwrap();
            assert_eq!(check(&saved.process).verdict, forebay_sim::Verdict::Safe, "{told}");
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

pass_with_a_model! {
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
    an_actor_that_is_left_waiting: "actor",
    permits_that_are_dropped: "unused-permits",
    a_stream: "stream",
    a_service_with_locks: "locked-service",
    futures_side_by_side: "futures-joined",
    queues_in_step: "queues-zip",
}

/// Each with its verdict, and some words of its report.
macro_rules! told {
    ($($test:ident: $program:literal $verdict:ident $words:expr,)*) => {$(
        #[test]
        fn $test() {
            let (probed, told) = probed($program, false);
            assert_eq!(probed.verdict, Verdict::$verdict, "{told}");
            assert_says(&told, &$words);
        }
    )*};
}

told! {
    where_the_data_decides_no_size_is_claimed: "data-filter-zipped" Unknown ["keep: any", "must hold grows"],
    a_count_that_is_no_line_is_not_taken_for_one: "squares" Unknown ["keep: any", "must hold grows"],
    a_merge_that_steps_outside_its_select: "route-and-merge" Passed ["up to 1,000 rows"],
    a_poller_beside_a_long_pause_is_no_hang: "slow" Passed ["up to 1,000 rows"],
    a_reservation_needs_its_room: "reserves-many" Passed ["up to 1,000 rows"],
    a_queue_that_no_model_can_have: "fair" Passed ["no model covers", "`fair` or `byte_limit`"],
    a_failure_at_a_large_size_ends_the_growth: "fails-late" Passed ["up to 800 rows", "failed with 1,000 rows", "out of handles"],
    a_service_is_told_that_it_must_end: "stuck" Unknown ["ended at no size", "to send to or close `programs.rs:"],
    errors_that_nobody_waits_for: "late-errors" Unknown ["no trial filled", "nobody was waiting"],
    a_batch_that_has_not_filled: "large-batches" Unknown ["a batch that had not yet filled"],
    tasks_that_pile_up: "blocking-pool" Unknown ["threads or tasks grow"],
    permits_that_leak: "leaking-permits" Unknown ["must hold grows", "waits for a permit of `services.rs:"],
    a_lock_is_not_told_as_a_join: "lock-held" MayHang ["from 5,001 rows", "waits for a lock"],
    a_recorded_lock_is_told_with_its_holder: "async-lock-held" MayHang ["from 301 rows", "`main` waits for the lock `services.rs:", "held by `task@"],
    a_reply_that_never_comes: "actor-call" MayHang ["from 650 rows", "`main` waits for someone to send", "tried: it then finished with 1,000 rows"],
    a_hang_behind_epoll_is_seen: "with-io" MayHang ["from 201 rows"],
}

#[test]
fn a_window_wider_than_the_models_sizes_is_no_hang() {
    let probed = probe("window")
        .sizes([101, 200, 301])
        .up_to(3_200)
        .run()
        .unwrap();
    assert_eq!(probed.verdict, Verdict::Passed, "{probed}");
    assert_says(
        &probed.to_string(),
        &["no model covers", "where the program finished"],
    );
}

#[test]
fn a_hang_on_one_core_is_told_with_that_condition() {
    let (probed, told) = probed("one-worker", false);
    let has_several = std::thread::available_parallelism().unwrap().get() > 1;
    assert_eq!(
        (probed.hangs_from, probed.on_one_core),
        (Some(101), has_several),
        "{told}"
    );
}

#[test]
fn a_trial_that_moves_fewer_rows_has_not_passed() {
    let (probed, told) = probed("reserves-many", false);
    let short =
        |run: &&forebay_sim::probe::Run| run.capacities.iter().any(|capacity| capacity.1 < 10);
    let mut trials = probed.runs.iter().filter(short).peekable();
    assert!(
        trials.peek().is_some() && trials.all(|run| !run.finished),
        "{told}"
    );
}

#[test]
fn confirming_corrects_a_prediction_that_is_a_few_percent_off() {
    let (probed, told) = probed("thins-out", true);
    assert_eq!(probed.hangs_from, Some(5_201), "{told}");
    assert_says(&told, &["its model alone hangs from 5,001 rows"]);
}
