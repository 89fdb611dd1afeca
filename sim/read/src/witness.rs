//! Opens a saved witness beside the files that it was found in.

use forebay_model::witness::difference;
use forebay_model::{Witness, WitnessError};

use crate::loaded::{Loaded, SizeBasis};
use crate::migrations::{self, Today};
use crate::remark::Remark;

/// Reads a witness file of any release, provided that it was found in this process.
///
/// Replay it on [`Witness::process`]. That is another than `loaded.process` where the hang needs a
/// change, as those of `forebay fuzz` do, or where an earlier release read the files differently.
/// A note then says so. For a process that has no files, pass `&process.into()`.
pub fn witness(text: &str, loaded: &Loaded) -> Result<(Witness, Option<Remark>), WitnessError> {
    let sizes = loaded.sizes.iter();
    let counted = sizes.filter(|size| matches!(size.basis, SizeBasis::Counted(_)));
    let today = Today {
        process: &loaded.process,
        retired: &loaded.retired,
        counted: counted.map(|size| &size.node).collect(),
    };
    let (witness, note) = match migrations::witness(text, &today)? {
        Some(upgraded) => upgraded,
        None => (Witness::from_json(text)?.beside(&loaded.process)?, None),
    };
    let varied = || {
        let difference = difference(witness.process(), &loaded.process)?;
        let message = format!("this run is of a variation of the process: {difference}");
        Some(Remark::note("varied-process", None, message))
    };
    let note = note.or_else(varied);
    Ok((witness, note))
}
