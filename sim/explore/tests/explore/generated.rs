//! Seeded processes that can be written out as code, each with the engine's verdict. The benchmark draws them too.

use std::ops::ControlFlow;

use forebay_engine::{Budget, Finding, Verdict, check_with};
use forebay_model::process::{Draft, Rows};
use forebay_reference::{Dice, contended, drifting, small, tangled, united};

/// A process of one of five families. All its sources have one size, which is open.
pub fn draw(seed: u64) -> Draft {
    let dice = &mut Dice::seeded(seed);
    let family = [small, contended, united, tangled, drifting][(seed % 5) as usize];
    let has_only_keys = |draft: &Draft| draft.nodes.iter().all(|node| node.script.is_none());
    let mut draft = std::iter::repeat_with(|| family(dice))
        .find(has_only_keys)
        .unwrap();
    for source in draft.nodes.iter_mut().filter(|node| node.is_source()) {
        (source.rows, source.dataset) = (Rows::Any, Some("input".into()));
    }
    draft
}

/// Nothing where the engine does not decide.
pub fn verdict(draft: &Draft) -> Option<Finding> {
    let mut budget = Budget::default();
    budget.steps = 2_000_000;
    let finding = check_with(&draft.clone().build().unwrap(), budget, &mut |_| {
        ControlFlow::Continue(())
    });
    (finding.verdict != Verdict::Unknown).then_some(finding)
}
