//! The edits of scripts that a hang suggests. None is known to cure it until a check has said so.

mod channels;
mod locks;
mod suspect;

use forebay_model::{Hang, Process};

pub(super) use suspect::Edited;
use suspect::Suspect;

/// In the order of their kinds.
pub(super) fn of(process: &Process, hang: &Hang) -> Vec<Edited> {
    let mut edits = channels::of_the_process(process, hang);
    for suspect in Suspect::all(process, hang) {
        locks::suggest(&suspect, &mut edits);
        channels::suggest(&suspect, &mut edits);
    }
    edits.sort_by_key(|edited| edited.rewrite.kind);
    edits
}
