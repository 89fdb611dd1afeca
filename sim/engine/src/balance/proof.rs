//! Balancing from start to end: a proof, or else guides and the sizes that are safe.

use std::collections::BTreeMap;

use forebay_model::machine::{Site, Sizes};
use forebay_model::process::limits::ROWS;
use forebay_model::process::soundness::Method;
use forebay_model::process::{Launch, Rows};
use forebay_model::{Node, Process};

use super::equation::Equation;
use super::extract::extract;
use super::facts::Facts;
use super::failures::failures;
use super::last_rise;
use super::net::{Alternative, Counter, Net, Range};
use super::progress::helpful;
use super::split::split;
use crate::account::{Account, Exhausted};
use crate::linear::{Clause, Literal, Model};

/// How many choices of helpful transitions are tried.
const ATTEMPTS: usize = 8;
const SPLITS: u64 = 60;
const MOST_NODES: usize = 200;

#[derive(Default)]
pub(crate) struct Balanced {
    pub is_safe: bool,
    /// No run hangs when each open source has the same size below this.
    pub safe_below: u64,
    /// Whether no run, at any size, gets to be done.
    pub never_finishes: bool,
    /// The likeliest comes first.
    pub guides: Vec<Guide>,
}

/// The moves of a solution that is stuck, or has failed.
#[derive(Clone, Debug)]
pub(crate) struct Guide {
    pub sizes: Sizes,
    pub rations: Vec<(Site, u64)>,
    /// The most tasks of one node that are alive at its end.
    pub tasks: u64,
}

/// `None` where the method does not apply.
pub(crate) fn balance(process: &Process, account: &mut Account) -> Option<Balanced> {
    let of_single_rows = process
        .queues()
        .iter()
        .all(|queue| queue.copies.is_empty() || (queue.bufferlen == 1 && queue.groups.is_empty()));
    if !of_single_rows || process.nodes().len() > MOST_NODES || !process.suits(Method::Locality) {
        return None;
    }
    let net = extract(process, account).ok()?;
    tracing::debug!(
        counters = net.counters.len(),
        transitions = net.transitions.len(),
        steps = account.spent.steps,
        "extracted a net"
    );
    let mut found = Balanced::default();
    if let Some(may_repeat) = prove(process, &net, false, &mut found, account)?
        && let Some(finer) = split(&net, process, &may_repeat)
    {
        prove(process, &finer, true, &mut found, account);
    }
    Some(found)
}

/// Adds to what was `found`. If no choice of helpful transitions would do, says which may go on for ever.
/// `None` if the budget did not suffice to begin.
fn prove(
    process: &Process,
    net: &Net,
    is_split: bool,
    found: &mut Balanced,
    account: &mut Account,
) -> Option<Option<Vec<bool>>> {
    let equation = Equation::new(net).ok()?;
    let facts = Facts::prove(equation.clone(), account).ok()?;
    tracing::debug!(
        rare = facts.rare.len(),
        lasting = facts.lasting.len(),
        steps = account.spent.steps,
        "proved facts"
    );
    let mut prover = Prover {
        process,
        facts,
        is_split,
        found,
    };
    // What was shown before the budget ran out still holds.
    Some(prover.prove(&equation, account).ok().flatten())
}

struct Prover<'a> {
    process: &'a Process,
    facts: Facts<'a>,
    is_split: bool,
    found: &'a mut Balanced,
}

impl Prover<'_> {
    fn prove(
        &mut self,
        stretch: &Equation,
        account: &mut Account,
    ) -> Result<Option<Vec<bool>>, Exhausted> {
        let net = stretch.net;
        let (mut may_repeat, mut needs_more) = (vec![false; net.transitions.len()], true);
        let equal_sizes = self.equal_sizes()?;
        let failing_from = self.rule_out_failures(&equal_sizes, account)?;
        // For each group, how often it was left out and would have got a solution unstuck.
        let mut missed: BTreeMap<usize, usize> = BTreeMap::new();
        let mut counts = last_rise::counts(net);
        for _ in 0..ATTEMPTS {
            let worth = |transition: usize, helpful: &[bool]| {
                let fired = &net.transitions[transition];
                let is_owed = fired
                    .sites
                    .iter()
                    .all(|site| !self.process.nodes()[site.0].daemon);
                let alternative = net.alternative(transition, helpful);
                // A loop is best stopped before it takes a lock, where it holds up nobody.
                let locks = self.is_split && net.permits.iter().any(|&free| fired.change(free) < 0);
                (
                    missed.get(&fired.group).copied(),
                    alternative != Alternative::Always && !locks,
                    alternative,
                    fired.need,
                    is_owed,
                    fired.sites[0].1,
                )
            };
            let helpful = helpful(
                stretch.clone(),
                &self.facts,
                worth,
                &mut may_repeat,
                account,
            )?;
            let stuck = self.stuck(&helpful);
            let Some(mut model) = self.facts.reach(&[], &stuck, SPLITS, account)? else {
                self.found.is_safe = failing_from.is_none();
                self.found.safe_below = failing_from.unwrap_or(0);
                if self.found.is_safe {
                    return Ok(None);
                }
                needs_more = false;
                break;
            };
            if let Some(&size) = stretch.sizes.first() {
                let smallest = self.smallest(size, &equal_sizes, &stuck, account)?;
                let safe_below = smallest
                    .as_ref()
                    .map_or(ROWS, |model| clamped(model.get(size)));
                let safe_below = safe_below.min(failing_from.unwrap_or(ROWS));
                self.found.safe_below = self.found.safe_below.max(safe_below);
                model = smallest.unwrap_or(model);
            }
            let is_enabled = |transition: &usize| {
                self.facts
                    .equation
                    .enabled(&net.transitions[*transition])
                    .into_iter()
                    .all(|literal| model.holds(literal))
            };
            let wanted: Vec<usize> = (0..helpful.len())
                .filter(|&transition| !helpful[transition])
                .filter(is_enabled)
                .collect();
            let guide = self.guide(&model);
            tracing::debug!(
                ?guide,
                ?wanted,
                steps = account.spent.steps,
                "found a stuck solution"
            );
            // A tick is enabled in any state, so only the one that is likeliest to matter is taken back.
            let likeliest = wanted
                .into_iter()
                .map(|transition| &net.transitions[transition])
                .max_by_key(|transition| transition.need);
            let Some(likeliest) = likeliest else {
                // It is stuck whichever are helpful.
                self.found.guides.insert(0, guide);
                needs_more = false;
                let gains = &self.facts.equation.gains;
                let is_raised = |&variable: &Counter| model.get(gains[variable]) > 0;
                let Some(raised) = counts.iter().position(is_raised) else {
                    break;
                };
                last_rise::add_tail(&mut self.facts, counts.remove(raised), account)?;
                continue;
            };
            self.found.guides.push(guide);
            self.found.guides.sort_by_key(|guide| {
                std::cmp::Reverse(guide.sizes.iter().flatten().max().copied())
            });
            *missed.entry(likeliest.group).or_default() += 1;
        }
        let done = Vec::from_iter(self.facts.equation.within(net.owed, Range::up_to(0)));
        self.found.never_finishes = self.facts.reach(&done, &[], SPLITS, account)?.is_none();
        Ok(needs_more.then_some(may_repeat))
    }

    /// Unless no run fails by a panic or a deadlock of daemons, the least equal size at which one may.
    fn rule_out_failures(
        &mut self,
        equal_sizes: &[Literal],
        account: &mut Account,
    ) -> Result<Option<u64>, Exhausted> {
        let mut failing_from = None;
        for failure in failures(&mut self.facts.equation) {
            let Some(mut model) = self.facts.reach(&[], &failure, SPLITS, account)? else {
                continue;
            };
            let mut least = 0;
            if let Some(&size) = self.facts.equation.sizes.first() {
                let smallest = self.smallest(size, equal_sizes, &failure, account)?;
                least = (smallest.as_ref()).map_or(ROWS, |model| clamped(model.get(size)));
                model = smallest.unwrap_or(model);
            }
            let is_least = failing_from.is_none_or(|known| least < known);
            let position = if is_least { 0 } else { self.found.guides.len() };
            self.found.guides.insert(position, self.guide(&model));
            failing_from = if is_least { Some(least) } else { failing_from };
        }
        Ok(failing_from)
    }

    fn equal_sizes(&mut self) -> Result<Vec<Literal>, Exhausted> {
        let Equation { simplex, sizes, .. } = &mut self.facts.equation;
        let mut equal = Vec::new();
        for pair in sizes.windows(2) {
            let difference = simplex.define(&[(pair[0], 1), (pair[1], -1)])?;
            equal.extend([
                Literal::at_least(difference, 0),
                Literal::at_most(difference, 0),
            ]);
        }
        Ok(equal)
    }

    /// That the process is not done, and no helpful transition can be counted on.
    fn stuck(&self, helpful: &[bool]) -> Vec<Clause> {
        let equation = &self.facts.equation;
        let transitions = equation.net.transitions.iter().zip(helpful);
        let helpful = transitions.filter(|(_, helpful)| **helpful);
        let held_up = helpful.flat_map(|(transition, _)| equation.held_up(transition));
        [equation.unfinished()].into_iter().chain(held_up).collect()
    }

    /// A solution of the `stuck` clauses with equal sizes, and none smaller that is still in doubt. A solution is usually as small as its
    /// kind allows, so every other question only asks for a smaller one.
    fn smallest(
        &mut self,
        size: usize,
        equal: &[Literal],
        stuck: &[Clause],
        account: &mut Account,
    ) -> Result<Option<Model>, Exhausted> {
        // Up to a size that is known to be safe, the smallest is of no interest.
        let known = i128::from(self.found.safe_below);
        let mut ask = |most: i128| {
            self.facts.reach(
                &[equal, &[Literal::at_most(size, most)]].concat(),
                stuck,
                SPLITS,
                account,
            )
        };
        if let Some(model) = ask(known)? {
            return Ok(Some(model));
        }
        let (mut best, mut none_below, mut most) = (None, known.strict_add(1), i128::from(ROWS));
        for halves in [true, false].into_iter().cycle() {
            if none_below > most {
                break;
            }
            let asked = if halves && best.is_some() {
                none_below.midpoint(most)
            } else {
                most
            };
            match ask(asked)? {
                Some(model) => (most, best) = (model.get(size).strict_sub(1), Some(model)),
                None => none_below = asked.strict_add(1),
            }
        }
        Ok(best)
    }

    fn guide(&self, model: &Model) -> Guide {
        let Equation {
            net,
            sizes: unknowns,
            gains,
            ..
        } = &self.facts.equation;
        let nodes = self.process.nodes();
        let given = |node: &Node| {
            if let Rows::Exactly(rows) = node.rows {
                Some(rows)
            } else {
                Some(0)
            }
        };
        let mut sizes: Sizes = nodes.iter().map(given).collect();
        for (sources, &size) in self.process.open_datasets().iter().zip(unknowns) {
            sources
                .iter()
                .for_each(|&source| sizes[source] = Some(clamped(model.get(size))));
        }
        let mut rations: BTreeMap<Site, u64> = BTreeMap::new();
        for (index, transition) in net.transitions.iter().enumerate() {
            for &site in &transition.sites {
                let moves = rations.entry(site).or_default();
                *moves = clamped(model.get(index).saturating_add((*moves).into()));
            }
        }
        let spawned =
            (0..nodes.len()).filter(|&node| self.process.wiring(node).launch == Launch::Spawned);
        // A node's number is that of the counter of its unfinished threads.
        let tasks = spawned
            .map(|node| clamped(model.get(gains[node])))
            .max()
            .unwrap_or(0);
        Guide {
            sizes,
            rations: rations.into_iter().filter(|ration| ration.1 > 0).collect(),
            tasks,
        }
    }
}

fn clamped(count: i128) -> u64 {
    count.clamp(0, ROWS.into()) as u64
}
