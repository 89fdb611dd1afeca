//! The assumptions that a verdict depends on, and the alternatives that would turn it.

use forebay_engine::bearing::Bearing;
use forebay_engine::{Account, Finding, Verdict, what_if};
use forebay_model::Process;
use forebay_read::{Alternative, Assumption};

/// An assumption that a verdict depends on.
pub struct Relevant {
    pub assumption: Assumption,
    /// An alternative under which a safe process hangs, or a hanging one is safe.
    pub turned_by: Option<Turn>,
}

impl Relevant {
    /// The line that says otherwise: that of the alternative which turns the verdict, if any.
    pub fn override_line(&self) -> &str {
        let turn = self.turned_by.as_ref();
        turn.map_or(&self.assumption.override_line, |turn| &turn.override_line)
    }
}

/// An alternative, without its draft.
pub struct Turn {
    pub text: String,
    pub override_line: String,
}

/// Those that an alternative turns the verdict on come first. Also says whether every alternative
/// was decided.
pub(super) fn relevant(
    all: &[Assumption],
    process: &Process,
    finding: &Finding,
    account: &mut Account,
) -> (Vec<Relevant>, bool) {
    let (mut relevant, mut decided) = (Vec::new(), true);
    for assumption in those_that_bear(all, process, finding) {
        decided &= !account.is_spent();
        let asks = finding.verdict != Verdict::Unknown && !account.is_spent();
        let turns = |other: &Alternative| {
            let turns = what_if::turns(other.draft.clone(), finding, account);
            decided &= turns.is_some();
            turns == Some(true)
        };
        let turned_by = asks.then(|| assumption.alternatives(process).find(turns));
        relevant.push(Relevant {
            assumption: assumption.clone(),
            turned_by: turned_by.flatten().map(|other| Turn {
                text: other.text,
                override_line: other.override_line,
            }),
        });
    }
    relevant.sort_by_key(|relevant| relevant.turned_by.is_none());
    (relevant, decided)
}

/// The assumptions that can matter, the likeliest first.
fn those_that_bear<'a>(
    all: &'a [Assumption],
    process: &Process,
    finding: &Finding,
) -> Vec<&'a Assumption> {
    let Bearing { ranks, suppliers } = Bearing::new(process, finding);
    let bears = |assumption: &&Assumption| match assumption.key {
        "read-order" | "signals" => ranks.contains_key(&assumption.node),
        "channel-end" => true,
        // The others say what a node writes.
        _ => suppliers.contains(&assumption.node),
    };
    let mut bearing: Vec<&Assumption> = all.iter().filter(bears).collect();
    bearing.sort_by_key(|assumption| {
        (
            assumption.key != "read-order",
            ranks.get(&assumption.node).copied(),
        )
    });
    bearing
}
