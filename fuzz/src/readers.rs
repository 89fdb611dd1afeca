//! Each reader gives an error with a place, or a process that survives export and reading again.
//!
//! An input is text, so that the corpus can be read: a letter for its kind, and then its files,
//! parted by lines of `%%`.

use forebay_sim::read::{self, Loaded, Settings};
use forebay_sim::{Draft, Process, Verdict, Witness, export, replay};

use crate::Met;
use crate::processes::{brief_budget, decide};

const CONFIG: &str = "config.yaml";
const OPTIONS: &str = "options.json";
const DOUBTS_READ: usize = 8;
/// The files of kind `s`.
const PLAYPEN: [&str; 7] = [
    "pen/src/main.strm",
    "pen/src/main.forebay.yaml",
    "pen/input/joboptions.json",
    OPTIONS,
    CONFIG,
    "pen/input/loans.csv",
    "pen/src/library.strm",
];
/// The files of kind `y`.
const YAML: [&str; 2] = ["process.yaml", "witness.json"];

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let (paths, kind): (&[&str], _) = match bytes.first() {
        Some(b's') => (&PLAYPEN, "stream"),
        Some(b'y') => (&YAML, "yaml"),
        _ => return Met::new(),
    };
    let text = String::from_utf8_lossy(&bytes[1..]);
    let files: Vec<(&str, &str)> = paths.iter().copied().zip(text.split("\n%%\n")).collect();
    let text_of = |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1);
    let mut settings = Settings::default();
    settings.options = text_of(OPTIONS).map(|_| OPTIONS.into());
    settings.config = text_of(CONFIG).map(|_| CONFIG.into());

    let loaded = match read::from_texts(&files, &settings) {
        Ok(loaded) => loaded,
        Err(error) => {
            let place = error.place.as_ref();
            let is_within = place.is_some_and(|place| {
                let text = place.file.to_str().and_then(text_of);
                text.is_some_and(|text| is_in(text, place.line, place.column))
            });
            assert!(is_within, "this error has no place in the files: {error}");
            return Met::from(["error"]);
        }
    };
    survives_export(&loaded.process);
    // A reading need not be possible or valid, but trying it must not panic.
    for doubt in loaded.process.doubts().iter().take(DOUBTS_READ) {
        drop(
            loaded
                .process
                .read_as([&doubt.reading(0)])
                .map(Draft::build),
        );
    }
    let mut met = Met::from([kind]);
    met.extend(text_of(YAML[1]).map(|text| witness(&loaded, text)));
    met
}

/// Whether a place is in the text or just past it, whatever counts as the end of a line.
fn is_in(text: &str, line: usize, column: usize) -> bool {
    let breaks = text
        .matches(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'])
        .count();
    (1..=breaks + 2).contains(&line) && (1..=text.len() + 1).contains(&column)
}

fn survives_export(process: &Process) {
    let yaml = export::to_yaml(process);
    let again = read::from_yaml(&yaml).unwrap_or_else(|error| panic!("{error} in\n{yaml}"));
    assert_eq!(
        without_places(&again.process),
        without_places(process),
        "{yaml}"
    );
}

fn without_places(process: &Process) -> Draft {
    let mut draft = process.to_draft();
    draft.nodes.iter_mut().for_each(|node| node.place = None);
    draft
        .queues
        .values_mut()
        .for_each(|queue| queue.place = None);
    draft
        .channels
        .values_mut()
        .for_each(|channel| channel.place = None);
    draft
        .permits
        .values_mut()
        .for_each(|permits| permits.place = None);
    draft
        .variables
        .values_mut()
        .for_each(|variable| variable.place = None);
    draft
}

/// A witness that is accepted is a proof, so the engine may not call its process safe.
fn witness(loaded: &Loaded, text: &str) -> &'static str {
    let witness = match read::witness(text, loaded) {
        Ok((witness, _)) => witness,
        Err(error) => {
            let Some((line, column)) = error.position else {
                return "witness refused";
            };
            assert!(
                is_in(text, line, column.max(1)),
                "this error has no place in the witness: {error:?}"
            );
            return "error";
        }
    };
    let json = witness.to_json();
    assert_eq!(Witness::from_json(&json).map(|own| own.to_json()), Ok(json));
    let process = &witness.process().as_written();
    let verdict = decide(process, brief_budget()).verdict;
    if replay(process, &witness).is_err() {
        return "witness refused";
    }
    assert_ne!(verdict, Verdict::Safe, "a witness hangs a safe process");
    "witness"
}
