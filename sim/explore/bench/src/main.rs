//! The explorer against plain shuttle, on the same source of the same programs.
//!
//! Times are the process's on the processor, so a busy machine changes them little. Name parts to run only those.
//! The tables go to standard output, and shuttle's own words about each find to standard error.

mod explored;
#[path = "../../tests/explore/generated.rs"]
mod generated;
mod plain;
mod rival;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cpu_time::ProcessTime;
use forebay_engine::Verdict;
use forebay_explore::{Explorer, find_hang};
use forebay_model::process::Draft;

use crate::explored::programs::PROGRAMS;
use crate::rival::Strategy;

const PARTS: [(&str, fn()); 3] = [("programs", programs), ("speed", speed), ("hangs", hangs)];

fn main() {
    // The rival reports each find by a panic.
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if !info.payload_as_str().is_some_and(rival::is_deadlock) {
            usual(info);
        }
    }));
    // The explorer's first run takes over the hook that shuttle sets, which would print each too.
    forebay_explore::assert_schedule_finishes(&[], || {});
    let named: Vec<_> = std::env::args().skip(1).collect();
    if let Some(unknown) = named
        .iter()
        .find(|name| PARTS.iter().all(|part| part.0 != *name))
    {
        eprintln!(
            "error: {unknown:?} is not one of {:?}",
            PARTS.map(|part| part.0)
        );
        std::process::exit(2);
    }
    for (_, part) in PARTS
        .iter()
        .filter(|part| named.is_empty() || named.iter().any(|name| name == part.0))
    {
        part();
    }
}

fn timed<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    let start = ProcessTime::now();
    (work(), start.elapsed())
}

fn programs() {
    println!("\n| program | limit | hangs with | seconds | at ten times the limit | ratio |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for program in &PROGRAMS {
        for cured in [false, true] {
            let [(rows, usual), (_, tenfold)] = [program.limit, 10 * program.limit].map(|limit| {
                let (found, time) =
                    timed(|| find_hang(move |rows| (program.run)(rows, limit, cured)));
                assert_eq!(
                    found.is_some(),
                    !cured && (program.least)(limit).is_some(),
                    "{}",
                    program.name
                );
                (
                    found.map_or("none".into(), |hang| hang.rows().to_string()),
                    time.as_secs_f64(),
                )
            });
            let (name, cure) = (program.name, if cured { ", cured" } else { "" });
            println!(
                "| {name}{cure} | {} | {rows} | {usual:.2} | {tenfold:.2} | {:.1} |",
                program.limit,
                tenfold / usual
            );
        }
    }
}

/// Each side runs the cured programs once under each of its two extremes: a thread keeps the turn for as long as it
/// can, or the turn is drawn at each step.
fn speed() {
    const ROWS: u64 = 20_000;
    const ROUNDS: usize = 5;
    println!("\n| program | switching | ns a row | shuttle's | ratio | least and most |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (ours, theirs) in PROGRAMS.iter().zip(&plain::programs::PROGRAMS) {
        for (switching, schedule, strategy) in [
            ("seldom", 0, Strategy::Pct),
            ("at random", 4, Strategy::Random),
        ] {
            let round = |seed| {
                let explorer = Explorer::new().replay(format!("{ROWS}:{schedule}:{}", 10 * ROWS));
                let (_, own) = timed(|| {
                    explorer
                        .explore(|rows| (ours.run)(rows, ours.limit, true))
                        .unwrap()
                });
                let run = || (theirs.run)(ROWS, theirs.limit, true);
                let (hangs, rivals) = timed(|| rival::hangs(strategy, seed, 1, Duration::MAX, run));
                assert!(!hangs);
                [own, rivals].map(|time| time.as_nanos() as f64 / ROWS as f64)
            };
            let mut rounds: Vec<_> = (0..ROUNDS as u64).map(round).collect();
            let ratio = |[own, rivals]: [f64; 2]| rivals / own;
            rounds.sort_by(|a, b| ratio(*a).total_cmp(&ratio(*b)));
            let [least, median, most] =
                [0, ROUNDS / 2, ROUNDS - 1].map(|index| ratio(rounds[index]));
            let [own, rivals] = rounds[ROUNDS / 2];
            println!(
                "| {} | {switching} | {own:.0} | {rivals:.0} | {median:.1} | {least:.1} to {most:.1} |",
                ours.name
            );
        }
    }
}

/// A generated process whose largest limit is about `limit`, if the engine proves that it can hang.
fn hanging(seed: u64, limit: u64) -> Option<Draft> {
    let mut draft = generated::draw(seed);
    let limits = draft
        .queues
        .values_mut()
        .filter_map(|own| own.queuelimit.as_mut());
    let limits: Vec<_> = limits.chain([&mut draft.queuelimit]).collect();
    let factor = limit.checked_div(limits.iter().map(|limit| **limit).max()?)?;
    limits.into_iter().for_each(|limit| *limit *= factor);
    (generated::verdict(&draft)?.verdict != Verdict::Safe).then_some(draft)
}

/// The time until the explorer's first run that does not return, as shuttle stops there too.
fn time_to_find(draft: Arc<Draft>, most: Duration) -> Option<Duration> {
    let start = ProcessTime::now();
    let is_running = AtomicBool::new(false);
    let found = Arc::new(OnceLock::new());
    let theirs = Arc::clone(&found);
    // Ordering: one run follows another.
    let result = find_hang(move |rows| {
        if is_running.swap(true, Relaxed) {
            theirs.get_or_init(|| start.elapsed());
        }
        // Nothing stops a search, so the rest of it gets a program that fails at once.
        assert!(theirs.get().is_none() && start.elapsed() <= most);
        explored::written::run(&draft, rows);
        is_running.store(false, Relaxed);
    });
    result.and(found.get().copied())
}

fn hangs() {
    const LIMITS: [u64; 3] = [1_000, 10_000, 100_000];
    const TIMES: [Duration; 3] = [
        Duration::from_millis(10),
        Duration::from_millis(30),
        Duration::from_millis(100),
    ];
    let most = TIMES[2];
    let rivals = [
        ("random, 200 rows", Strategy::Random, Some(200)),
        ("PCT, 200 rows", Strategy::Pct, Some(200)),
        ("random, doubling", Strategy::Random, None),
        ("PCT, doubling", Strategy::Pct, None),
    ];
    let drafts = (0..).filter_map(|seed| {
        Some((
            seed,
            Arc::new(hanging(seed, LIMITS[seed as usize % LIMITS.len()])?),
        ))
    });
    let race = |(seed, draft): (u64, Arc<Draft>)| {
        let theirs = rivals.map(|(_, strategy, size)| {
            let draft = Arc::clone(&draft);
            let run = move |rows| plain::written::run(&draft, rows);
            let (is_found, time) = timed(|| rival::search(strategy, seed, size, most, run));
            is_found.then_some(time)
        });
        (time_to_find(draft, most), theirs)
    };
    let races: Vec<_> = drafts.take(200).map(race).collect();
    println!(
        "\n| of 200 hangs, found in | explorer | {} |",
        rivals.map(|rival| rival.0).join(" | ")
    );
    println!("|{}", " --- |".repeat(6));
    for time in TIMES {
        let is_in_time = |found: Option<Duration>| found.is_some_and(|found| found <= time);
        let own = races.iter().filter(|race| is_in_time(race.0)).count();
        let theirs = [0, 1, 2, 3].map(|rival| {
            let count = races
                .iter()
                .filter(|race| is_in_time(race.1[rival]))
                .count();
            format!("{count} (ratio {:.1})", own as f64 / count as f64)
        });
        println!("| {time:?} | {own} | {} |", theirs.join(" | "));
    }
}
