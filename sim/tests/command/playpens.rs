//! Every patch for a generated playpen is applied, and the result is put to the naive interpreter.
//!
//! `SEEDS=FROM..TO` replaces the short range of seeds. Each gives one playpen that hangs.

use std::collections::{BTreeMap, BTreeSet};

use forebay_needs::test_needing;

use forebay_reference::{Dice, Playpen, explore, playpen, stops_dead, with_rows};
use forebay_sim::process::{Read, Rows};
use forebay_sim::read::{self, Level, Loaded, Settings};
use forebay_sim::{Node, Process, Verdict, check};

use crate::support::Folder;

/// The vendor's grammar takes no such name in a statement, so a patch cannot name a new file after it as it is.
const MAIN: &str = "src/2024-résumé.strm";

/// A playpen in which some queries may see the order of their rows, and a target may be the first source.
fn hazardous(dice: &mut Dice) -> Playpen {
    let mut playpen = playpen(dice);
    let hazards = [
        ("select a.id, b.x", "select a.id, lag(b.x) over () as x", 1),
        ("sum(x)", "array_agg(x)", 9),
        (
            "-> result_",
            "-> ../input/DATA0.csv label=\"overwrites\" // result_",
            1,
        ),
    ];
    for (plain, hazard, times) in hazards.into_iter().filter(|_| dice.percent(35)) {
        for (_, text) in &mut playpen.files {
            *text = text.replacen(plain, hazard, times);
        }
    }
    for (name, _) in &mut playpen.files {
        *name = name.replace("src/main", MAIN.trim_end_matches(".strm"));
    }
    playpen
}

/// Whether the rows of a node reach a query that sees their order, going by the text of each statement.
fn shows_order(folder: &Folder, process: &Process, node: &Node) -> bool {
    let place = node.place.as_ref().unwrap();
    let text = std::fs::read_to_string(folder.path(&*place.file)).unwrap();
    let line = text.lines().nth(place.line - 1).unwrap();
    let is_fed = |other: &&Node| {
        other
            .inputs
            .iter()
            .any(|input| node.outputs.contains(input))
    };
    let mut readers = process.nodes().iter().filter(is_fed);
    line.contains(" over ()")
        || line.contains("array_agg")
        || readers.any(|reader| shows_order(folder, process, reader))
}

/// Asserts that a patch walks into none of the hazards, and names those that it had to avoid.
fn avoided(folder: &Folder, before: &Process, after: &Process, patch: &str) -> Vec<String> {
    let mut words = Vec::new();
    let added = Vec::from_iter(patch.lines().filter_map(|line| line.strip_prefix('+')));
    if folder.read(MAIN).contains("overwrites") {
        assert!(
            !added.iter().any(|line| line.contains("in data0.csv")),
            "{patch}"
        );
        words.push("kept from a written source".into());
    }
    for join in before.nodes().iter().filter(|node| node.read == Read::Join) {
        let now = after.nodes().iter().find(|node| node.name == join.name);
        if shows_order(folder, before, join) {
            assert!(
                now.unwrap().inputs[0].starts_with(&join.inputs[0]),
                "{patch}"
            );
            words.push("kept an order".into());
        }
    }
    let names = added.iter().flat_map(|line| line.split(' '));
    for file in names.filter_map(|word| word.strip_suffix(".csv")) {
        let is_plain = file.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        assert!(is_plain && file.starts_with(char::is_alphabetic), "{patch}");
        words.push("named a file".into());
    }
    words
}

fn folder(playpen: &Playpen) -> Folder {
    let folder = Folder::with(&[]);
    playpen
        .files
        .iter()
        .for_each(|(name, text)| folder.write(name, text));
    folder
}

fn load(folder: &Folder, flags: &str) -> Loaded {
    let mut settings = Settings::default();
    settings.rows = flags.contains("--rows").then_some(Rows::Any);
    settings.queuelimit = flags.contains("--queuelimit").then_some(2);
    read::load(folder.path(MAIN), &settings).unwrap()
}

/// What a queue carries, as a formula of the sources. A twin counts as its original, and a file as what was saved.
fn formula(process: &Process, queue: &str) -> String {
    let original = |name: &str| name.split("_again").next().unwrap().to_owned();
    let node = process
        .nodes()
        .iter()
        .find(|node| node.outputs.iter().any(|output| output == queue))
        .unwrap();
    if node.name.starts_with("load_") {
        let saver = process
            .nodes()
            .iter()
            .find(|other| other.name == node.after[0])
            .unwrap();
        return formula(process, &saver.inputs[0]);
    }
    let inputs = BTreeSet::from_iter(node.inputs.iter().map(|input| formula(process, input)));
    format!(
        "{} of {} {:?} {inputs:?}",
        original(queue),
        original(&node.name),
        node.keep
    )
    .replace(['"', '\\'], "")
}

fn results(process: &Process) -> BTreeMap<&String, String> {
    let targets = process
        .nodes()
        .iter()
        .filter(|node| node.name.starts_with("out_"));
    targets
        .map(|node| (&node.name, formula(process, &node.inputs[0])))
        .collect()
}

/// The largest size at which the interpreter tried every schedule. It must find each safe, and so must
/// some unfair runs at a size past that.
fn confirm(process: &Process, any_size: bool, about: &str) -> Option<u64> {
    let mut open = process.to_draft();
    open.nodes
        .iter_mut()
        .filter(|_| any_size)
        .for_each(|node| node.rows = Rows::Any);
    let dice = &mut Dice::seeded(0);
    assert!(
        !(0..10).any(|_| stops_dead(&with_rows(&open, 20), dice, 100_000)),
        "{about}"
    );
    let most_states = if cfg!(debug_assertions) {
        1_000
    } else {
        30_000
    };
    let truths = [1, 3, 5]
        .into_iter()
        .map_while(|rows| Some((rows, explore(&with_rows(&open, rows), most_states)?)));
    truths
        .inspect(|(_, truth)| assert_eq!(truth.verdict, Verdict::Safe, "{about}"))
        .last()
        .map(|(rows, _)| rows)
}

#[test_needing(patch)]
fn each_patch_applies_and_is_safe_and_nearly_every_playpen_gets_one() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..12".into());
    let (from, to) = seeds.split_once("..").expect("SEEDS=FROM..TO");
    let mut tally: BTreeMap<String, u64> = BTreeMap::new();
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        let dice = &mut Dice::seeded(seed);
        let (playpen, sound, before) = loop {
            let playpen = hazardous(dice);
            let folder = folder(&playpen);
            let loaded = load(&folder, &playpen.flags);
            if check(&loaded.process).hang.is_some() {
                break (playpen, folder, loaded.process);
            }
        };
        let (status, report) = sound.json(&format!("fix {MAIN} {}", playpen.flags));
        let mut words = vec!["playpens".to_owned()];
        for remedy in report["remedies"].as_array().unwrap() {
            let kind = remedy["kind"].as_str().unwrap();
            let Some(patch) = remedy["patch"].as_str() else {
                words.push(format!(
                    "no patch for {kind}: {:.30}",
                    remedy["no_patch"].as_str().unwrap()
                ));
                continue;
            };
            assert_eq!(status, 0, "seed {seed}");
            let (about, patched) = (
                format!("seed {seed}: {}\n{patch}", playpen.flags),
                folder(&playpen),
            );
            patched.write("cure.diff", patch);
            patched.shell("patch -p1 --fuzz 0 < cure.diff").says(0, &[]);
            let after = load(&patched, &playpen.flags);
            assert!(
                after
                    .remarks
                    .iter()
                    .all(|remark| remark.level != Level::Warning || remark.code == "uneven-limit"),
                "{about}{:?}",
                after.remarks
            );
            assert_eq!(results(&after.process), results(&before), "{about}");
            assert_eq!(check(&after.process).verdict, Verdict::Safe, "{about}");
            words.extend(avoided(&sound, &before, &after.process, patch));
            let is_for_good = remedy["any_size"] == true && after.queuelimit.value > 0;
            let is_default = !words.iter().any(|word| word.starts_with("every schedule"));
            let rows = confirm(&after.process, remedy["any_size"] == true, &about);
            words.extend([
                kind.to_owned(),
                format!("every schedule up to {rows:?} rows"),
            ]);
            if is_for_good && is_default {
                words.push("cured".into());
            }
            let is_cured = words.iter().any(|word| word == "cured");
            assert!(is_cured || !is_for_good, "it is not the default: {about}");
        }
        if !words.iter().any(|word| word == "cured") {
            println!(
                "seed {seed} has no lasting patch: {words:?}\n{}\n{}",
                playpen.flags,
                String::from_iter(
                    playpen
                        .files
                        .iter()
                        .filter(|file| file.0.starts_with("src"))
                        .map(|file| &*file.1)
                )
            );
        }
        words
            .into_iter()
            .for_each(|word| *tally.entry(word).or_default() += 1);
    }
    println!("{tally:#?}");
    assert!(tally["cured"] * 100 >= tally["playpens"] * 95, "{tally:#?}");
    assert!(tally["spill"] * 2 >= tally["playpens"], "{tally:#?}");
    for word in [
        "read-twice",
        "kept from a written source",
        "kept an order",
        "named a file",
    ] {
        assert!(tally.contains_key(word), "nothing was compared for {word}");
    }
}
