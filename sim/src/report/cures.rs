//! Remedies as patches. What is proved is the process that the patched files give.

use std::ops::Deref;

use forebay_engine::fix::{Change, Fix, Remedy, Wanted};
use forebay_engine::what_if::with_any_size;
use forebay_engine::{Probes, Verdict};
use forebay_model::Process;
use forebay_read::edit::{self, Patch};
use forebay_read::{Format, Loaded, Origin};

/// A remedy's patch, or why it has none.
pub type Patched = Result<Patch, String>;

pub struct Cures {
    pub fix: Fix,
    /// One for each remedy.
    pub patches: Vec<Patched>,
    /// The changes that would end the hang but might alter the results, each with the reason. They are no remedies.
    pub spoilers: Vec<(Remedy, String)>,
}

impl Cures {
    pub fn of(loaded: &Loaded, mut fix: Fix, probes: &mut Probes<'_>) -> Self {
        let (mut kept, mut spoilers) = (Vec::new(), Vec::new());
        for mut remedy in std::mem::take(&mut fix.remedies) {
            if let Some(why) = edit::spoils(loaded, &remedy.process, &remedy.lineage) {
                spoilers.push((remedy, why));
                continue;
            }
            let patched = patch(loaded, &mut remedy, &fix, probes);
            kept.push((remedy, patched));
        }
        // The patched files may not last as long as the remedy that they were made from.
        kept.sort_by_key(|(remedy, _)| remedy.lasts());
        let patches;
        (fix.remedies, patches) = kept.into_iter().unzip();
        Self {
            fix,
            patches,
            spoilers,
        }
    }

    pub fn each(&self) -> impl Iterator<Item = (&Remedy, &Patched)> {
        self.fix.remedies.iter().zip(&self.patches)
    }

    /// The first remedy that has a patch.
    pub fn first_patch(&self) -> Option<(&Remedy, &Patch)> {
        self.each()
            .find_map(|(remedy, patch)| Some((remedy, patch.as_ref().ok()?)))
    }
}

impl Deref for Cures {
    type Target = Fix;

    fn deref(&self) -> &Fix {
        &self.fix
    }
}

/// All remedies, and so many that one can be a patch even where no limit can.
pub fn wanted(loaded: &Loaded) -> Wanted {
    match (&loaded.format, &loaded.queuelimit.origin) {
        (Format::Stream { .. }, Origin::Flag) => Wanted::BesideLimits,
        (Format::Stream { overrides }, Origin::File(place)) if *place.file == **overrides => {
            Wanted::BesideLimits
        }
        _ => Wanted::All,
    }
}

/// Takes `any_size` from the remedy, if that is not proved of the patched process too.
fn patch(loaded: &Loaded, remedy: &mut Remedy, fix: &Fix, probes: &mut Probes<'_>) -> Patched {
    let mut wanted = remedy.process.to_draft();
    // A limit that is no multiple of the buffer length would get a warning.
    if let Change::SystemLimit(rows) = remedy.change {
        let rounded = fix.safe_limit(rows).and_then(|limit| limit.rounded);
        wanted.queuelimit = rounded.unwrap_or(rows);
    }
    let wanted = wanted.build().map_err(|invalid| invalid.message)?;
    let edit::Edited { patch, process } = edit::to(loaded, &wanted, &remedy.lineage)?;
    let proved = remedy.process.to_draft().placeless();
    let is_proved = |process: &Process| process.to_draft().placeless() == proved;
    let mut verdict = |process: &Process| match is_proved(process) {
        true => Verdict::Safe,
        false => probes
            .first_hang(process)
            .map_or(Verdict::Unknown, |finding| finding.verdict),
    };
    match verdict(&process) {
        Verdict::Safe => {}
        Verdict::Unknown => {
            return Err("the edited files were not decided; `--steps` raises the budget".into());
        }
        _ => return Err("the edited files can still hang".into()),
    }
    if remedy.any_size && !is_proved(&process) {
        let open = with_any_size(&process);
        remedy.any_size = open.draft() == process.draft() || verdict(&open) == Verdict::Safe;
    }

    Ok(patch)
}
