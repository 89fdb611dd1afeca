//! Raises bounds and splits parts until no cycle is left, or only suspects are.

use forebay_model::graph::Shape;
use forebay_model::machine::Machine;

use super::part::Part;
use super::ports::Ports;
use super::totals::{Supply, Totals};
use super::wait::{Edge, Kind, Wait};
use super::{abandoned, cases, raise, scripts, wait_graph};
use crate::account::{Account, Exhausted};

/// How long the bounds of a part without an anchor may go on rising, in passes over its edges.
const PASSES_BEFORE_AN_ANCHOR: u64 = 2_000;

/// A cycle of waits that counting could not rule out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Suspect {
    pub roles: Vec<(usize, Role)>,
}

/// What a node would do in a suspected hang: fill an output, or keep its reader waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Floods { output: usize },
    Starves { output: usize },
}

/// What is known of the waits, for sources of up to some sizes. Every cycle of waits that can
/// happen lies whole in one of the parts.
#[derive(Clone)]
pub(super) struct Bounds<'c> {
    parts: Vec<Part<'c>>,
}

impl Bounds<'_> {
    pub fn is_safe(&self) -> bool {
        self.parts.is_empty()
    }

    /// The cycles that keep the bounds low, likeliest first: those without a clash, and among them those
    /// that need the fewest rows.
    pub fn suspects(&self) -> Vec<Suspect> {
        let mut suspects = Vec::new();
        for part in &self.parts {
            for cycle in part.binding_cycles() {
                let rows = cycle.iter().map(|&(to, _)| part.lower[to]).max();
                let roles = cycle
                    .iter()
                    .filter_map(|&(to, edge)| role(part.waits[to], edge))
                    .collect();
                let clashes = cases::clash(part, &cycle).is_some();
                suspects.push(((clashes, rows), Suspect { roles }));
            }
        }
        suspects.sort_by_key(|&(rank, _)| rank);
        let mut seen = hashbrown::HashSet::new();
        suspects
            .into_iter()
            .map(|(_, suspect)| suspect)
            .filter(|suspect| seen.insert(suspect.clone()))
            .collect()
    }
}

/// The role of the node in `wait`, which `edge` leads to.
fn role(wait: &Wait, edge: &Edge) -> Option<(usize, Role)> {
    let role = match wait.kind {
        Kind::Send { port, .. } => Role::Floods {
            output: port.output,
        },
        _ => Role::Starves {
            output: edge.output?,
        },
    };
    Some((wait.node, role))
}

pub(super) struct Counting<'a> {
    machine: &'a Machine<'a>,
    shape: &'a Shape,
    /// For each node that has a script, and each of its outputs.
    supplies: Vec<Vec<Supply>>,
    waits: Vec<Wait>,
    /// Each node's position from the sources down.
    depth: Vec<usize>,
}

impl<'a> Counting<'a> {
    /// For sources of up to `sizes` rows. An error also where a script is beyond counting.
    pub fn new(
        machine: &'a Machine<'a>,
        shape: &'a Shape,
        sizes: &[Option<u64>],
        account: &mut Account,
    ) -> Result<Self, Exhausted> {
        let scripts = scripts::read(machine, account)?;
        let blocks = wait_graph::blocks_of_ties(machine, &scripts, account)?;
        let (mut supplies, mut waits) = (vec![Vec::new(); sizes.len()], Vec::new());
        if !blocks.is_empty() || abandoned::inputs(machine, &scripts).next().is_some() {
            for (node, script) in scripts.iter().enumerate() {
                let Some(script) = script else { continue };
                for output in 0..machine.process.wiring(node).outputs.len() {
                    supplies[node].push(script.supply(output, account)?);
                }
            }
            let totals = Totals::new(machine, &supplies, &shape.downstream_first, sizes);
            let ports = Ports::new(machine, &scripts, &totals);
            waits = wait_graph::build(&ports, blocks, &shape.downstream_first, account)?;
            abandoned::add_waits(&ports, &mut waits, account)?;
        }
        let mut depth = vec![0; sizes.len()];
        for (position, &node) in shape.downstream_first.iter().rev().enumerate() {
            depth[node] = position;
        }
        Ok(Self {
            machine,
            shape,
            supplies,
            waits,
            depth,
        })
    }

    /// The parts that the graph has, before any row is counted.
    pub fn first_bounds(&self) -> Bounds<'_> {
        Bounds {
            parts: Part::of_all(&self.waits, &self.depth).split(|_| true),
        }
    }

    /// Raises the bounds for sources of up to `sizes` rows, as far as the budget allows. The bounds given
    /// must have been found for sizes at least as large.
    ///
    /// Once one part has a suspect, no proof can come. From then on, cases get only `curiosity` more steps,
    /// to turn up further suspects for the schedules to aim at.
    pub fn tighten(
        &self,
        bounds: &mut Bounds,
        sizes: &[Option<u64>],
        curiosity: u64,
        account: &mut Account,
    ) {
        let totals = Totals::new(
            self.machine,
            &self.supplies,
            &self.shape.downstream_first,
            sizes,
        );
        let mut open = std::mem::take(&mut bounds.parts);
        let mut cases_until = u64::MAX;
        _ = account.charge(sizes.len() as u64);
        while let Some(mut part) = open.pop() {
            let most: Vec<_> = part
                .waits
                .iter()
                .map(|wait| wait.most(self.machine.process, &totals))
                .collect();
            // One part that converges slowly must leave something for the others.
            let share = account
                .left()
                .strict_div(if open.is_empty() { 1 } else { 2 });
            // Bounds that creep may be those of cycles that cannot happen, which an anchor removes.
            let patience = match part.anchor {
                None => part.size().saturating_mul(PASSES_BEFORE_AN_ANCHOR),
                Some(_) => u64::MAX,
            };
            let (possible, creeps) = account.share(share.min(patience), |account| {
                let possible = raise::raise(&mut part, &most, account);
                (possible, account.left() == 0 && patience < share)
            });
            if possible.contains(&false) {
                _ = account.charge(part.size());
                open.extend(part.split(|wait| possible[wait]));
            } else if account.spent.steps < cases_until
                && let Ok(Some(cases)) = cases::cases(&part, creeps, &self.depth, account)
            {
                open.extend(cases);
            } else {
                cases_until = cases_until.min(account.spent.steps.saturating_add(curiosity));
                bounds.parts.push(part);
            }
        }
    }
}
