//! The engine's cautions, as warnings with places.

use forebay_model::{Caution, words};
use forebay_read::{Level, Loaded, Remark};

/// Puts them after the warnings about the file, and before its notes.
pub(super) fn add_warnings(loaded: &mut Loaded, cautions: &[Caution]) {
    let (process, remarks) = (&loaded.process, &mut loaded.remarks);
    let warning = |caution: &Caution| {
        let place = process.nodes()[caution.node()].place.as_ref();
        Remark::warning(code(caution), place, words::caution(process, caution))
    };
    let first_note = remarks.partition_point(|remark| remark.level == Level::Warning);
    remarks.splice(first_note..first_note, cautions.iter().map(warning));
}

fn code(caution: &Caution) -> &'static str {
    match caution {
        Caution::OverRelease { .. } => "over-release",
        Caution::SecondStart { .. } => "second-start",
        Caution::StuckDaemon(_) => "stuck-daemon",
        other => unreachable!("{other:?} has no code"),
    }
}
