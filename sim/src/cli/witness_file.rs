//! Saves and reads the file of a witness.

use std::io::Read;
use std::path::Path;

use forebay_sim::process::Place;
use forebay_sim::read::{Loaded, Remark};
use forebay_sim::vary::Saved;
use forebay_sim::{Witness, WitnessError};

use super::failure::Failure;
use super::files;
use super::render::json_text;
use super::status::Status;

pub const EARLIER_READING: &str = "earlier-reading";
const LARGEST: u64 = 256 << 20;

/// Saves a witness's text, but not as YAML: `--witness` without its value takes the process for one.
pub fn save(path: &Path, text: &str, loaded: &Loaded) -> Result<(), Failure> {
    if files::has_extension(path, files::PROCESS_EXTENSIONS) {
        return Err(Failure::cannot(
            "write a witness to",
            path,
            "it names a process",
        ));
    }
    files::save(path, &json_text::harmless(text), loaded.files())
}

/// Reads a saved witness, and puts in `loaded` the process that it has yet to be checked against.
pub fn read_witness(path: &Path, loaded: &mut Loaded) -> Result<Witness, Failure> {
    let saved = Saved::from_json(&read_text(path)?).map_err(|error| refusal(path, error))?;
    let (process, is_earlier) = saved
        .process(&loaded.process)
        .map_err(|error| refusal(path, error))?;
    loaded.process = process;
    if is_earlier {
        let message = "this witness is a run of the files as release 0.1.0 read them; \
                       `forebay check` gives today's verdict";
        loaded
            .remarks
            .push(Remark::note(EARLIER_READING, None, message.into()));
    }
    Ok(saved.witness)
}

fn read_text(path: &Path) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Failure::cannot("read", path, error))? as u64 > LARGEST {
        return Err(Failure::cannot(
            "read",
            path,
            "a witness has at most 256 MiB",
        ));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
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
    let failure = Failure::cannot("use the witness", path, error.message);
    let Some((line, column)) = error.position else {
        return failure.help("give the file and the settings that the witness was saved with");
    };
    let place = Place {
        file: path.into(),
        line,
        column,
        width: 1,
    };
    Failure {
        place: Some(Box::new(place)),
        ..failure
    }
}
