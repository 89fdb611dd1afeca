//! Saves and reads the file of a witness.

use std::io::Read;
use std::path::Path;

use annotate_snippets::Level;
use forebay_model::process::Place;
use forebay_read::{self as read, Loaded, Origin, Remark};
use forebay_sim::{Witness, WitnessError};
use serde_json::json;

use super::failure::Failure;
use super::files;
use super::render::snippet::Diagnostic;
use super::render::{json, json_text};
use super::status::Status;
use super::terminal;

const LARGEST: usize = 256 << 20;
const TOO_LARGE: &str = "a witness has at most 256 MiB";

/// Saves a witness, but not as YAML: `--witness` without its value takes the process for one.
pub fn save(path: &Path, witness: &Witness, loaded: &Loaded) -> Result<(), Failure> {
    let refused = |why| Err(Failure::cannot("write a witness to", path, why));
    if files::has_extension(path, files::PROCESS_EXTENSIONS) {
        return refused("it names a process");
    }
    let text = json_text::harmless(&witness.clone().found_in(&loaded.process).to_json());
    if text.len() > LARGEST {
        return refused(TOO_LARGE);
    }
    files::save(path, &text, loaded.files())
}

/// Reads a witness beside the files that it was found in, and puts its process in `loaded`. A note
/// is added there too, and returned, if that is not the process that the files give.
pub fn read_beside(path: &Path, loaded: &mut Loaded) -> Result<(Witness, Option<Remark>), Failure> {
    let text = read_text(path)?;
    let (witness, note) = read::witness(&text, loaded).map_err(|error| {
        let failure = unreadable(path, &text, error);
        if failure.place.is_some() {
            return failure;
        }
        let help = "give the file and the settings that the witness was saved with";
        failure.help(match Witness::from_json(&text) {
            Ok(_) => format!("{help}, or give the witness alone"),
            Err(_) => help.into(),
        })
    })?;
    loaded.process = witness.process().clone();
    loaded.remarks.extend(note.clone());
    Ok((witness, note))
}

/// Reads a witness, and the process that it holds.
pub fn read_alone(path: &Path) -> Result<(Witness, Loaded), Failure> {
    let text = read_text(path)?;
    let witness = Witness::from_json(&text).map_err(|error| unreadable(path, &text, error))?;
    let mut loaded = Loaded::from(witness.process().clone());
    loaded.bufferlen.origin = Origin::File(place(path, (1, 1)));
    loaded.queuelimit.origin = Origin::File(place(path, (1, 1)));
    Ok((witness, loaded))
}

fn read_text(path: &Path) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Failure::cannot("read", path, error))? > LARGEST {
        return Err(Failure::cannot("read", path, TOO_LARGE));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Why this text is no witness. Bad JSON is told as it is in any other file.
fn unreadable(path: &Path, text: &str, error: WitnessError) -> Failure {
    let Some(fault) = error.position.and_then(|_| read::json_fault(path, text)) else {
        return refusal(path, error);
    };
    let why = format!("this is no witness file: {}", fault.message);
    Failure {
        message: Failure::cannot("use the witness", path, why).message,
        ..fault.into()
    }
}

/// Why the witness in this file is of no use.
pub fn refusal(path: &Path, error: WitnessError) -> Failure {
    if error.out_of_budget {
        let failure = Failure::cannot("decide the witness", path, error.message);
        return Failure {
            status: Status::Unknown,
            ..failure.help("raise `--steps` and `--states` to at least what `check` had")
        };
    }
    Failure {
        place: error.position.map(|at| Box::new(place(path, at))),
        ..Failure::cannot("use the witness", path, error.message)
    }
}

/// Reports a witness of [other rules](WitnessError::other_rules). It is no bad input, and it leaves
/// open whether the process in `file` can hang.
pub fn tell_other_rules(
    file: &Path,
    loaded: &Loaded,
    error: &WitnessError,
    as_json: bool,
) -> Result<Status, Failure> {
    if as_json {
        let mut report = json!({"outcome": "other-rules", "message": error.message});
        json_text::extend(&mut report, json::inputs(file, loaded));
        terminal::print_json(report)?;
    } else {
        let mut told = Diagnostic::new(Level::WARNING.with_name("other rules"), &error.message);
        told.line(
            "help",
            "`forebay check` gives today's verdict, and a new witness",
        );
        terminal::print(&told.render())?;
    }
    Ok(Status::Unknown)
}

fn place(file: &Path, (line, column): (usize, usize)) -> Place {
    Place {
        file: file.into(),
        line,
        column,
        width: 1,
    }
}
