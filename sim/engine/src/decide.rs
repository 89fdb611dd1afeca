//! Decides a process at known sizes, by running it and by searching its states.

use forebay_model::graph::Shape;
use forebay_model::knot::endless_waits;
use forebay_model::machine::{Machine, Sizes};
use forebay_model::overrun;

use crate::account::Account;
use crate::aim::{self, Pace};
use crate::balance::Guide;
use crate::counting::Suspect;
use crate::finding::Basis;
use crate::policy::Policy;
use crate::proofs::Doubts;
use crate::sample::{self, End, Run};
use crate::search::{Goal, search};

/// The steps of the first round of attempts. Each further round has `GROWTH` times as many, so an
/// easy answer comes at once and a hard one loses little to the rounds before it.
const FIRST_ROUND: u64 = 100_000;
const FIRST_ROUND_PER_THREAD: u64 = 200;
const GROWTH: u64 = 8;
const SCHEDULES_IN_FIRST_ROUND: u64 = 9;

pub(super) struct Hung {
    pub run: Run,
    pub sizes: Sizes,
    pub basis: Basis,
    /// Whether every run at these sizes hangs.
    pub always: bool,
}

pub(super) enum Decided {
    Safe(Basis),
    Hung(Box<Hung>),
    Unknown,
}

/// An attempt to prove a process safe.
pub(super) type Proof<'a> = &'a dyn Fn(&mut Account) -> Option<Basis>;

pub(super) struct Decider<'a> {
    pub machine: &'a Machine<'a>,
    pub shape: &'a Shape,
    pub determinate: bool,
    suspects: Vec<Suspect>,
    pub guides: Vec<Guide>,
    /// Whether balancing has shown that no run finishes.
    pub never_done: bool,
    first_policy: Policy,
}

impl<'a> Decider<'a> {
    pub fn new(machine: &'a Machine<'a>, shape: &'a Shape, doubts: Doubts) -> Self {
        let Doubts {
            suspects,
            guides,
            never_finishes: never_done,
            ..
        } = doubts;
        let first_policy = suspects.first().map_or_else(
            || Policy::calm(machine, shape),
            |suspect| aim::against(machine, shape, suspect, Pace::Together, 0),
        );
        Self {
            machine,
            shape,
            determinate: machine.process.is_determinate(),
            suspects,
            guides,
            never_done,
            first_policy,
        }
    }

    /// With `exact`, also tries to tell a hang on every run from a hang on some.
    pub fn decide(&self, sizes: &Sizes, exact: bool, account: &mut Account) -> Decided {
        self.decide_or(sizes, exact, &|_| None, account)
    }

    /// The same, but if the first two rounds decide nothing, `otherwise` may prove the process safe.
    pub fn decide_or(
        &self,
        sizes: &Sizes,
        exact: bool,
        otherwise: Proof,
        account: &mut Account,
    ) -> Decided {
        let mut allowance =
            FIRST_ROUND + FIRST_ROUND_PER_THREAD * self.machine.thread_count() as u64;
        let (mut schedules, mut tried) = (SCHEDULES_IN_FIRST_ROUND, 0);
        let (mut finishes, mut search_is_full) = (false, self.determinate);
        while account.left() > 0 {
            // A round too small to be followed by a larger one takes all that is left.
            allowance = if account.left() / 4 < allowance {
                account.left()
            } else {
                allowance
            };
            // A search skips no periods. Until a run has come to its end, one will hardly do so.
            let for_search = match () {
                () if search_is_full => 0,
                () if finishes || !self.shape.always_stops => allowance / 3,
                () => allowance / 16,
            };
            let found = account.share(allowance - for_search, |account| {
                self.try_schedules(sizes, schedules, &mut tried, &mut finishes, account)
            });
            if let Some(run) = found {
                let basis = if self.determinate {
                    Basis::OneRun
                } else {
                    Basis::Schedule
                };
                return self.hung(run, sizes, basis, exact && !finishes, account);
            } else if finishes && self.determinate {
                return Decided::Safe(Basis::OneRun);
            }
            if !search_is_full {
                let explored = account.share(for_search + 1, |account| {
                    search(
                        self.machine,
                        self.shape,
                        self.machine.start(sizes),
                        Goal::Hang,
                        account,
                    )
                });
                match explored.hang {
                    Some(run) => {
                        return self.hung(
                            run,
                            sizes,
                            Basis::Search,
                            exact && !finishes && !explored.can_finish,
                            account,
                        );
                    }
                    None if explored.complete => return Decided::Safe(Basis::Search),
                    None => search_is_full = explored.out_of_states,
                }
            }
            if schedules == SCHEDULES_IN_FIRST_ROUND * GROWTH
                && let Some(basis) = otherwise(account)
            {
                return Decided::Safe(basis);
            }
            (allowance, schedules) = (
                allowance.saturating_mul(GROWTH),
                schedules.saturating_mul(GROWTH),
            );
        }
        Decided::Unknown
    }

    /// The first schedule gets the most steps, since a late hang needs a long run. The others
    /// alternate between aiming at a suspect and chance.
    fn try_schedules(
        &self,
        sizes: &Sizes,
        most: u64,
        tried: &mut u64,
        finishes: &mut bool,
        account: &mut Account,
    ) -> Option<Run> {
        let steps = account.left();
        // A guide for fewer rows leads to the same place, with some left over.
        let fits = |guide: &&Guide| {
            !self.determinate
                && guide
                    .sizes
                    .iter()
                    .zip(sizes)
                    .all(|(guided, size)| guided <= size)
        };
        let guides: Vec<&Guide> = self.guides.iter().filter(fits).collect();
        if most > SCHEDULES_IN_FIRST_ROUND * GROWTH
            && let Some(run) = account.part(4, |account| self.run_ahead(sizes, account))
        {
            return Some(run);
        }
        for turn in 0..most {
            let run = if turn == 0 {
                account.share(steps / if self.determinate { 2 } else { 4 }, |account| {
                    self.run(sizes, &self.first_policy, None, account)
                })
            } else {
                *tried += 1;
                let policy = self.policy(*tried, most > SCHEDULES_IN_FIRST_ROUND, account);
                let is_guided = *tried % if self.suspects.is_empty() { 2 } else { 4 } == 1;
                let guide = guides
                    .iter()
                    .cycle()
                    .nth(*tried as usize / 4)
                    .filter(|_| is_guided);
                account.share(steps / if *tried % 2 == 1 { 8 } else { 48 }, |account| {
                    self.run(sizes, &policy, guide.copied(), account)
                })
            };
            match run {
                Some(Run {
                    end: End::Finished, ..
                }) => *finishes = true,
                Some(run) => return Some(run),
                None => {}
            }
            if account.left() == 0 || (*finishes && self.determinate) {
                break;
            }
        }
        None
    }

    /// After two rounds, the rows are taken to be slow to reach any suspect. A run that goes ahead is soonest.
    fn run_ahead(&self, sizes: &Sizes, account: &mut Account) -> Option<Run> {
        self.suspects.iter().find_map(|suspect| {
            account.charge(overrun::cost(self.machine.process)).ok()?;
            let policy = aim::against(self.machine, self.shape, suspect, Pace::Ahead, 0);
            let run = account.part(3, |account| self.run(sizes, &policy, None, account));
            run.filter(|run| run.end != End::Finished)
        })
    }

    /// A run that is told out of order is harder to read, so the first round has none.
    fn policy(&self, number: u64, may_run_ahead: bool, account: &mut Account) -> Policy {
        let suspects = self.suspects.len() as u64;
        if suspects > 0 && number % 2 == 1 {
            let aimed = number / 2 + 1;
            let runs_ahead = may_run_ahead
                && aimed % 3 != 1
                && account.charge(overrun::cost(self.machine.process)).is_ok();
            return aim::against(
                self.machine,
                self.shape,
                &self.suspects[(aimed % suspects) as usize],
                if runs_ahead {
                    Pace::Ahead
                } else {
                    Pace::Staged
                },
                aimed / suspects + aimed % suspects,
            );
        }
        let seed = account.budget.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Policy::random(self.machine, self.shape, seed.wrapping_add(number))
    }

    pub fn first_run(&self, sizes: &Sizes, account: &mut Account) -> Option<Run> {
        self.run(sizes, &self.first_policy, None, account)
    }

    /// A run that finishes or hangs.
    fn run(
        &self,
        sizes: &Sizes,
        policy: &Policy,
        guide: Option<&Guide>,
        account: &mut Account,
    ) -> Option<Run> {
        let mut run = match guide.filter(|_| policy.overrun.is_empty()) {
            Some(guide) => {
                sample::guided(self.machine, sizes, &guide.rations, policy, account).ok()?
            }
            None => sample::run(self.machine, sizes, policy, true, account).ok()?,
        };
        if !matches!(run.end, End::Circling(_)) {
            return Some(run);
        }
        // The circling may be this schedule's own doing: another could end it, or bring it to rest.
        let state = std::mem::take(&mut run.state);
        let is_doomed = self.determinate
            || self.shape.never_finishes
            || self.never_done
            || !endless_waits(self.machine, &state).is_empty();
        let explored = account.share(FIRST_ROUND.min(account.left() / 2), |account| {
            search(self.machine, self.shape, state, Goal::Hang, account)
        });
        match explored.hang {
            Some(rest) => Some(Run {
                stretches: [run.stretches, rest.stretches].concat(),
                ..rest
            }),
            None => is_doomed.then_some(run),
        }
    }

    fn hung(
        &self,
        run: Run,
        sizes: &Sizes,
        basis: Basis,
        ask_if_always: bool,
        account: &mut Account,
    ) -> Decided {
        let (basis, always) = match () {
            () if self.determinate => (Basis::OneRun, true),
            () if self.shape.never_finishes => (Basis::Structure, true),
            () if self.never_done => (Basis::Balance, true),
            () if ask_if_always && self.never_finishes(sizes, account) => (Basis::Search, true),
            () => (basis, false),
        };
        Decided::Hung(Box::new(Hung {
            run,
            sizes: sizes.clone(),
            basis,
            always,
        }))
    }

    /// Whether a search shows that no run finishes. A hang is already known, so it gets little.
    pub fn never_finishes(&self, sizes: &Sizes, account: &mut Account) -> bool {
        let explored = account.share(account.budget.steps / 16, |account| {
            search(
                self.machine,
                self.shape,
                self.machine.start(sizes),
                Goal::Finish,
                account,
            )
        });
        explored.complete && !explored.can_finish
    }
}
