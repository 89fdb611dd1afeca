//! Every patch for a generated playpen is applied, and the result is put to the naive interpreter.
//!
//! `SEEDS=FROM..TO` replaces the short range of seeds. Each gives one playpen that hangs.

use std::collections::{BTreeMap, BTreeSet};

use forebay_reference::{Dice, Playpen, explore, playpen, stops_dead, with_rows};
use forebay_sim::process::Rows;
use forebay_sim::read::{self, Level, Loaded, Settings};
use forebay_sim::{Process, Verdict, check};

use crate::support::Folder;

const MAIN: &str = "src/main.strm";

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
        .find(|node| node.outputs.iter().any(|own| own == queue))
        .unwrap();
    if node.name.starts_with("load_") {
        let saver = process
            .nodes()
            .iter()
            .find(|own| own.name == node.after[0])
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

#[test]
fn each_patch_applies_and_is_safe_and_nearly_every_playpen_gets_one() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..8".into());
    let (from, to) = seeds.split_once("..").expect("SEEDS=FROM..TO");
    let mut tally: BTreeMap<String, u64> = BTreeMap::new();
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        let dice = &mut Dice::seeded(seed);
        let (playpen, sound, before) = loop {
            let playpen = playpen(dice);
            let folder = folder(&playpen);
            let loaded = load(&folder, &playpen.flags);
            if check(&loaded.process).hang.is_some() {
                break (playpen, folder, loaded.process);
            }
        };
        let (_, report) = sound.json(&format!("fix {MAIN} {}", playpen.flags));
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
            let rows = confirm(&after.process, remedy["any_size"] == true, &about);
            words.extend([
                kind.to_owned(),
                format!("every schedule up to {rows:?} rows"),
            ]);
            if after.queuelimit.value > 0 && !words.iter().any(|word| word == "cured") {
                words.push("cured".into());
            }
        }
        if !words.iter().any(|word| word == "cured") {
            println!(
                "seed {seed} keeps no limit: {words:?}\n{}\n{}",
                playpen.flags,
                String::from_iter(
                    playpen
                        .files
                        .iter()
                        .filter(|own| own.0.starts_with("src"))
                        .map(|own| &*own.1)
                )
            );
        }
        words
            .into_iter()
            .for_each(|word| *tally.entry(word).or_default() += 1);
    }
    println!("{tally:#?}");
    assert!(tally["cured"] * 100 >= tally["playpens"] * 95, "{tally:#?}");
    assert!(
        tally["spill"] * 2 >= tally["playpens"] && tally["read-twice"] > 0,
        "{tally:#?}"
    );
}
