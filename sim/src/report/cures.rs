//! Remedies as patches. What is proved is the process that the patched files give.

use std::ops::{ControlFlow, Deref};

use forebay_engine::doubts::weigh;
use forebay_engine::fix::{self, Change, Fix, Remedy, Searched, Wanted};
use forebay_engine::what_if::with_any_size;
use forebay_engine::{Account, Budget, Spent, Verdict, Withheld};
use forebay_model::Process;
use forebay_model::process::DoubtKind;
use forebay_read::edit::{self, Patch};
use forebay_read::{Format, Loaded, Origin};

/// A remedy's patch, or why it has none.
pub type Patched = Result<Patch, String>;

pub struct Cures {
    pub fix: Fix,
    /// One for each remedy.
    pub patches: Vec<Patched>,
    /// The changes that end the hang of the model but are no cures, each with the reason.
    pub left_out: Vec<(Remedy, String)>,
}

impl Cures {
    pub fn of(loaded: &Loaded, mut fix: Fix, account: &mut Account) -> Self {
        let (mut kept, mut left_out) = (Vec::new(), Vec::new());
        for mut remedy in std::mem::take(&mut fix.remedies) {
            match patch(loaded, &mut remedy, &fix, account) {
                Ok(patched) => kept.push((remedy, patched)),
                Err(NoCure(why)) => left_out.push((remedy, why)),
            }
        }
        // The patched files may not last as long as the remedy that they were made from.
        kept.sort_by_key(|(remedy, _)| remedy.lasts());
        let patches;
        (fix.remedies, patches) = kept.into_iter().unzip();
        Self {
            fix,
            patches,
            left_out,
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

    /// Whether `check` would say `safe` after some remedy. Doubts are weighed only of patched files.
    pub fn has_proved_one(&self, loaded: &Loaded) -> bool {
        self.first_patch().is_some()
            || (!self.remedies.is_empty() && loaded.process.doubts().is_empty())
    }

    /// Like [`fix::search_with`], but also tells why a process that is safe as written is not called
    /// so. Where that is a limit which no file gives, the remedies are for the hang that one would bring.
    pub fn search(
        loaded: &Loaded,
        budget: Budget,
        progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
    ) -> (Searched, Option<Withheld>) {
        let mut searched = fix::search_with(&loaded.process, wanted(loaded), budget, progress);
        let withheld = (searched.verdict == Verdict::Safe)
            .then(|| weigh(&loaded.process, &mut Account::new(budget, Some(progress))))
            .flatten();
        let Some(withheld) = withheld else {
            return (searched, None);
        };
        if let (DoubtKind::Setting, Some((limited, _))) =
            (withheld.kind(), withheld.hanging.as_deref())
        {
            searched = fix::search_with(limited, Wanted::All, budget, progress);
            // A remedy either sets the limit, or must hold at any.
            searched.fix.remedies.retain_mut(|remedy| {
                if let Change::SystemLimit(rows) = remedy.change {
                    return rows > 0;
                }
                let mut draft = remedy.process.to_draft();
                draft.queuelimit = loaded.process.draft().queuelimit;
                remedy.process = draft.build().expect("it has been built with both limits");
                !remedy.change.is_room()
            });
        }
        searched.verdict = Verdict::Unknown;
        (searched, Some(withheld))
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

/// Why a remedy must not be carried out, by a patch or by hand.
struct NoCure(String);

/// Takes `any_size` from the remedy, if that is not proved of the patched process too.
fn patch(
    loaded: &Loaded,
    remedy: &mut Remedy,
    fix: &Fix,
    account: &mut Account,
) -> Result<Patched, NoCure> {
    if let Some(why) = edit::spoils(loaded, &remedy.process, &remedy.lineage) {
        return Err(NoCure(why));
    }
    let mut wanted = remedy.process.to_draft();
    // A limit that is no multiple of the buffer length would get a warning.
    if let Change::SystemLimit(rows) = remedy.change {
        let rounded = fix.safe_limit(rows).and_then(|limit| limit.rounded);
        wanted.queuelimit = rounded.unwrap_or(rows);
    }
    let wanted = wanted.build().map_err(|invalid| invalid.message);
    let (patch, process) =
        match wanted.and_then(|process| edit::to(loaded, &process, &remedy.lineage)) {
            Ok(edit::Edited { patch, process }) => (patch, process.with_samples_open()),
            Err(why) => return Ok(Err(why)),
        };
    let (proved, open) = (
        remedy.process.to_draft().placeless(),
        with_any_size(&process),
    );
    let is_proved = |process: &Process| process.to_draft().placeless() == proved;
    let mut verdict = |process: &Process| match is_proved(process) || is_proved(&open) {
        true => Verdict::Safe,
        false => account
            .first_hang(process)
            .map_or(Verdict::Unknown, |finding| finding.verdict),
    };
    match verdict(&process) {
        Verdict::Safe => {}
        Verdict::Unknown => {
            let why = "the edited files were not decided; `--steps` raises the budget";
            return Err(NoCure(why.into()));
        }
        _ => return Err(NoCure("the edited files can still hang".into())),
    }
    if remedy.any_size && !is_proved(&process) {
        remedy.any_size = open.draft() == process.draft() || verdict(&open) == Verdict::Safe;
    }
    match weigh(&process, account) {
        Some(withheld) => Err(NoCure(format!("after the edit, {}", withheld.summary()))),
        None => Ok(Ok(patch)),
    }
}
