//! Holds what `fix` claims about random processes against the naive interpreter.
//!
//! `SEEDS=FROM..TO` replaces the short range of seeds.

mod locks;

use std::collections::BTreeMap;

use forebay_sim::fix::{self, Change, Lasts, Limit, Remedy};
use forebay_sim::process::{Hold, Keep, Queue, Read, Rows};
use forebay_sim::{Budget, Draft, Node, Process, Verdict, export};

use forebay_reference::{Dice, contended, explore, racy, scripted, small, with_rows};

const MOST_STATES: usize = 2_000;

/// Counts the claims of each kind that the interpreter could decide.
#[derive(Default)]
struct Judge {
    confirmed: BTreeMap<&'static str, u64>,
    seed: u64,
}

impl Judge {
    fn confirm(&mut self, claim: &'static str, draft: &Draft, safe: bool) {
        let Some(truth) = explore(draft, MOST_STATES) else {
            return;
        };
        let yaml = || export::to_yaml(&draft.clone().build().unwrap());
        assert_eq!(
            truth.verdict == Verdict::Safe,
            safe,
            "seed {}: {claim}\n{}",
            self.seed,
            yaml()
        );
        *self.confirmed.entry(claim).or_default() += 1;
    }

    fn limit(&mut self, draft: &Draft, limit: Limit) {
        let mut at = |claim: &'static str, queuelimit: u64, safe: bool| {
            let mut changed = draft.clone();
            changed.queuelimit = queuelimit;
            // A limit that the initial rows do not fit is no process.
            if changed.clone().build().is_ok() {
                self.confirm(claim, &changed, safe);
            }
        };
        match limit {
            Limit::Found(found) => {
                assert!(found.rows >= draft.bufferlen);
                at("the limit is safe", found.rows, true);
                found
                    .rounded
                    .into_iter()
                    .for_each(|rounded| at("the rounded limit is safe", rounded, true));
                found
                    .hangs_again
                    .into_iter()
                    .for_each(|again| at("a larger limit hangs again", again, false));
                for lower in (draft.bufferlen..found.rows)
                    .rev()
                    .take(6)
                    .filter(|_| found.smallest)
                {
                    at("a limit below the smallest hangs", lower, false);
                }
                for more in [1, 2, 5].into_iter().filter(|_| found.monotone) {
                    at("a larger limit is safe", found.rows + more, true);
                }
            }
            Limit::NoneHelps => [0, 1, 3, 20]
                .into_iter()
                .for_each(|limit| at("no limit helps", limit, false)),
            _ => {}
        }
    }

    /// Those that keep every bound and hold at any size come first, and each says truly which it is.
    fn order(&mut self, process: &Process, remedies: &[Remedy]) {
        let mut ranks = Vec::new();
        for remedy in remedies {
            let lost_its_bound = |old: &Queue| {
                let mut queues = remedy.process.queues().iter();
                old.limit > 0 && queues.any(|new| new.name == old.name && new.limit == 0)
            };
            let is_unbounded = process.queues().iter().any(lost_its_bound);
            let is_for_good = remedy.lasts() == Lasts::ForGood;
            assert!(
                !is_for_good || (remedy.any_size && !is_unbounded),
                "seed {}",
                self.seed
            );
            ranks.push(is_for_good);
        }
        assert!(
            ranks.is_sorted_by(|one, next| one >= next),
            "seed {}",
            self.seed
        );
        let is_mixed = ranks.contains(&true) && ranks.contains(&false);
        *self
            .confirmed
            .entry("a lasting cure comes first")
            .or_default() += u64::from(is_mixed);
    }

    fn remedy(&mut self, remedy: &Remedy) {
        let draft = remedy.process.draft();
        let claim = match remedy.change {
            Change::SystemLimit(_) => "a system limit is safe",
            Change::QueueLimits { .. } => "single limits are safe",
            Change::TurnJoins(_) => "a turned join is safe",
            Change::Spill { .. } => "a file is safe",
            Change::Scripts(_) => "a changed script is safe",
            _ => "a second reading is safe",
        };
        self.confirm(claim, &with_rows(draft, 7), true);
        if remedy.any_size {
            let mut open = draft.clone();
            open.nodes.iter_mut().for_each(|node| node.rows = Rows::Any);
            self.confirm("another size is safe", &with_rows(&open, 13), true);
        }
        let Change::QueueLimits {
            limits,
            lowest: true,
            ..
        } = &remedy.change
        else {
            return;
        };
        for (queue, limit) in limits.iter().filter(|(_, limit)| *limit > 0) {
            let mut lowered = draft.clone();
            let queue = lowered.queues.get_mut(queue).unwrap();
            assert_eq!(queue.queuelimit.replace(limit - 1), Some(*limit));
            // An open size may hang only past what the interpreter can reach.
            if remedy.process.open_sources().next().is_none() {
                self.confirm("a single limit hangs when lowered", &lowered, false);
            }
        }
    }
}

/// Rows joined with a summary of themselves, which the other generators seldom make.
fn joined_back(dice: &mut Dice) -> Draft {
    let mut total = Node::new("total").inputs(["side"]).outputs(["totals"]);
    total.hold = dice.pick(&[Hold::All, Hold::All, Hold::Rows(2)]);
    total.keep = dice.pick(&[Keep::All, Keep::Any, Keep::Fraction { kept: 1, of: 3 }]);
    Draft::new("joined-back")
        .system(dice.between(1, 3), dice.between(1, 5))
        .node(
            Node::new("load")
                .outputs(["main", "side"])
                .rows(dice.between(3, 9)),
        )
        .node(total)
        .node(
            Node::new("lookup")
                .inputs(["main", "totals"])
                .read(Read::Join),
        )
}

#[test]
fn each_remedy_is_safe_and_each_smallest_limit_hangs_when_lowered() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..150".into());
    let (from, to) = seeds.split_once("..").expect("SEEDS=FROM..TO");
    let (mut judge, mut budget) = (Judge::default(), Budget::default());
    budget.steps = 100_000;
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        let generate =
            [contended, small, contended, racy, scripted, joined_back][seed as usize % 6];
        let process = with_rows(&generate(&mut Dice::seeded(seed)), 7)
            .build()
            .unwrap();
        let fix = fix::search(&process, budget);
        judge.seed = seed;
        judge.limit(process.draft(), fix.limit);
        judge.order(&process, &fix.remedies);
        fix.remedies.iter().for_each(|remedy| judge.remedy(remedy));
    }
    println!("{:#?}", judge.confirmed);
    judge.confirmed.remove("a larger limit hangs again");
    let met = judge.confirmed.values().filter(|&&times| times >= 3);
    assert_eq!(
        met.count(),
        14,
        "a kind of claim was hardly met: {:#?}",
        judge.confirmed
    );
}
