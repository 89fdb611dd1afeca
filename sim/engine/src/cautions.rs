//! Looks for what a service does that changes no verdict, but deserves a warning.

use std::collections::BTreeSet;

use forebay_model::graph::Shape;
use forebay_model::knot::stuck_daemons;
use forebay_model::machine::{Machine, Move, Sizes};
use forebay_model::period::{Audience, Player, Stretch};
use forebay_model::process::script::Mention;
use forebay_model::{Caution, Effect, Node};

use crate::account::Account;
use crate::policy::Policy;
use crate::sample;
use crate::search::{Goal, search};

/// The steps for the whole look. It proves nothing, so it gets little.
const STEPS: u64 = 150_000;
const SCHEDULES: u64 = 8;
/// The rows that each open source gets in a search, and in the runs.
const FEW_ROWS: u64 = 2;
const MANY_ROWS: u64 = 1_000_000_000;

struct Listener<'a> {
    machine: &'a Machine<'a>,
    found: BTreeSet<Caution>,
}

impl Audience for Listener<'_> {
    fn moved(&mut self, next: Move, effect: Effect) {
        self.found
            .extend(Caution::of(self.machine.node_of(next.thread), effect));
    }
}

impl Listener<'_> {
    fn hear(&mut self, sizes: &Sizes, run: &[Stretch]) {
        Player::new(self.machine, self.machine.start(sizes)).play_all(run, self);
    }
}

/// From the run that `hung`, if there is one, and from a few more. A daemon that is stuck is
/// left out beside a hang, which it is usually part of.
pub(super) fn find(
    machine: &Machine,
    shape: &Shape,
    hung: Option<(&Sizes, &[Stretch])>,
    account: &mut Account,
) -> Vec<Caution> {
    let may_misuse =
        |mention: &Mention| matches!(mention, Mention::Releases(..) | Mention::Starts(_));
    if !machine
        .process
        .nodes()
        .iter()
        .any(|node: &Node| node.daemon || node.mentions().iter().any(may_misuse))
    {
        return Vec::new();
    }
    let mut listener = Listener {
        machine,
        found: BTreeSet::new(),
    };
    if let Some((sizes, run)) = hung {
        listener.hear(sizes, run);
    }
    for seed in 0..SCHEDULES {
        let sizes = machine.sizes(Some(if seed % 2 == 0 { MANY_ROWS } else { FEW_ROWS }));
        let policy = Policy {
            until_rest: true,
            ..Policy::random(machine, shape, seed)
        };
        if let Ok(run) = account.share(STEPS / 2 / SCHEDULES, |account| {
            sample::run(machine, &sizes, &policy, true, account)
        }) {
            listener.hear(&sizes, &run.stretches);
            listener.found.extend(stuck_daemons(machine, &run.state));
        }
    }
    let start = machine.start(&machine.sizes(Some(FEW_ROWS)));
    let explored = account.share(STEPS / 2, |account| {
        search(machine, shape, start, Goal::Cautions, account)
    });
    let found = listener.found.into_iter().chain(explored.cautions);
    let mut found = Vec::from_iter(
        found.filter(|caution| hung.is_none() || !matches!(caution, Caution::StuckDaemon(_))),
    );
    found.sort();
    found.dedup_by(|one, other| one == other || matches!((one, other), (Caution::StuckDaemon(one), Caution::StuckDaemon(other)) if one.node == other.node));
    found
}
