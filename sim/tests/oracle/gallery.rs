//! Each model of the gallery hangs as its report says, and its twin does not.

use std::path::{Path, PathBuf};

use forebay_sim::Cause::{self, Backpressure, Livelock, Starvation};
use forebay_sim::Verdict::{self, Hangs, MayHang, Safe, Unknown};
use forebay_sim::process::Rows;
use forebay_sim::{Process, check, read};

use crate::engine::witness_holds;
use forebay_reference::{explore, with_rows};

const GALLERY: [(&str, Verdict, Cause, Option<u64>); 31] = [
    ("akka-cycle-merge", Hangs, Backpressure, None),
    ("akka-cycle-preferred", Hangs, Livelock, None),
    ("akka-cycle-zip", MayHang, Starvation, Some(1)),
    ("akka-drop-zip", MayHang, Backpressure, Some(4)),
    ("akka-substreams", MayHang, Starvation, Some(2)),
    ("arrow-partial-batches", MayHang, Starvation, None),
    ("build-hook-dispatcher", MayHang, Backpressure, Some(5)),
    ("cockroach-router", MayHang, Backpressure, Some(5)),
    ("core-and-port", MayHang, Backpressure, Some(62)),
    ("datafusion-repartition", MayHang, Backpressure, Some(3)),
    ("fetch-pool", MayHang, Backpressure, Some(221)),
    ("fgumi-memory-cap", MayHang, Backpressure, None),
    ("futuresdr-window", Hangs, Starvation, None),
    ("gstreamer-encoder", MayHang, Backpressure, Some(32)),
    ("handoff-mutex", MayHang, Backpressure, Some(11)),
    ("hop-stream-lookup", MayHang, Backpressure, Some(10_001)),
    ("lock-pool", MayHang, Starvation, Some(25)),
    ("nifi-retry-loop", MayHang, Backpressure, None),
    ("pool", MayHang, Backpressure, Some(265)),
    ("reactor-group-by", Hangs, Starvation, None),
    ("requeue-permit", MayHang, Backpressure, Some(1_033)),
    ("risingwave-barrier", MayHang, Backpressure, None),
    ("rust-child-wait", MayHang, Backpressure, Some(65_537)),
    ("scan-under-lock", MayHang, Backpressure, Some(513)),
    ("srek-filter", MayHang, Backpressure, Some(139_265)),
    ("task-each", MayHang, Backpressure, Some(501)),
    ("tee-cat", MayHang, Backpressure, Some(65_537)),
    ("tpl-early-stop", MayHang, Backpressure, Some(16)),
    ("unpolled-futures", MayHang, Starvation, Some(5)),
    ("unread-notices", MayHang, Backpressure, Some(65)),
    ("vor-two-output-join", MayHang, Backpressure, Some(1_001)),
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("gallery")
}

fn text(name: &str) -> String {
    std::fs::read_to_string(folder().join(format!("{name}.yaml"))).unwrap()
}

fn parse(yaml: &str) -> Process {
    read::from_yaml(yaml).unwrap().process
}

#[test]
fn each_model_hangs() {
    for (name, verdict, cause, hangs_from) in GALLERY {
        let process = parse(&text(name));
        let finding = check(&process);
        assert_eq!(
            (finding.verdict, finding.hangs_from),
            (verdict, hangs_from),
            "{name}"
        );
        assert_eq!(witness_holds(&process, &finding), Ok(()), "{name}");
        assert_eq!(finding.hang.unwrap().cause, cause, "{name}");
    }
}

#[test]
fn each_twin_is_safe() {
    let verdict = |name: &str| check(&parse(&text(&format!("{name}-fixed")))).verdict;
    let mut unproved = GALLERY.map(|(name, ..)| (name, verdict(name))).to_vec();
    unproved.retain(|(_, verdict)| *verdict != Safe);
    assert_eq!(unproved, []);
}

#[test]
fn every_model_is_decided_at_a_real_size() {
    let mut settings = read::Settings::default();
    (settings.queuelimit, settings.rows) = (Some(1_000), Some(Rows::Exactly(1_000_000)));
    let mut undecided = read::find_processes(folder()).unwrap();
    assert_eq!(undecided.len(), 2 * GALLERY.len());
    undecided
        .retain(|path| check(&read::load(path, &settings).unwrap().process).verdict == Unknown);
    assert!(undecided.is_empty(), "{undecided:?}");
}

#[test]
fn the_naive_search_agrees_where_it_finishes() {
    let verdict = |name: &str, rows| {
        let draft = with_rows(parse(&text(name)).draft(), rows);
        explore(&draft, 20_000).map(|truth| truth.verdict)
    };
    let mut compared = 0;
    for (name, expected, _, hangs_from) in GALLERY {
        let rows = hangs_from.unwrap_or(0);
        // It tells identical threads apart, so many of them would only use up its states.
        if parse(&text(name))
            .nodes()
            .iter()
            .any(|node| node.threads > 5)
        {
            continue;
        }
        let Some(found) = verdict(name, rows) else {
            continue;
        };
        match hangs_from {
            Some(_) => assert_eq!(
                (verdict(name, rows - 1), found == Safe),
                (Some(Safe), false),
                "{name}"
            ),
            None => assert_eq!(found, expected, "{name}"),
        }
        assert_eq!(
            verdict(&format!("{name}-fixed"), rows).unwrap_or(Safe),
            Safe,
            "{name}"
        );
        compared += 1;
    }
    assert!(compared >= 12, "{compared}");
}

#[test]
fn one_less_than_the_reported_threshold_passes() {
    for (name, reported, less) in [
        ("reactor-group-by", "rows: 344", "rows: 340"),
        ("futuresdr-window", "rows: 4097", "rows: 4096"),
    ] {
        assert_eq!(
            check(&parse(&text(name).replace(reported, less))).verdict,
            Safe,
            "{name}"
        );
    }
}

#[test]
fn every_file_is_tested_and_names_its_source() {
    assert_eq!(folder().read_dir().unwrap().count(), 2 * GALLERY.len());
    for (name, ..) in GALLERY {
        assert!(text(name).contains("\n# Source: "), "{name}");
    }
}
