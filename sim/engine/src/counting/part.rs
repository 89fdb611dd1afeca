//! A part: a set of waits that could hold a cycle, with what is known of their counts.

use forebay_model::graph::components;

use super::leap::cycles;
use super::wait::{Edge, Kind, Wait};

/// An edge, and the position of the wait that it leads to.
pub(super) type Hop<'c> = (usize, &'c Edge);

/// Waits go by their position. Bounds travel against the edges: upstream through sends, and then
/// downstream through receives. The waits are kept in that order, so one pass carries a bound a long way.
#[derive(Clone)]
pub(super) struct Part<'c> {
    pub waits: Vec<&'c Wait>,
    pub edges: Vec<Vec<Hop<'c>>>,
    /// For each wait, the least that its count can be on a cycle in this part.
    pub lower: Vec<i128>,
    /// If set, the part speaks only of cycles through this wait.
    pub anchor: Option<usize>,
}

impl<'c> Part<'c> {
    pub fn of_all(waits: &'c [Wait], depth: &[usize]) -> Self {
        let hops = |wait: &'c Wait| wait.edges.iter().map(|edge| (edge.to, edge)).collect();
        let all = Self {
            waits: waits.iter().collect(),
            edges: waits.iter().map(hops).collect(),
            lower: waits.iter().map(Wait::least).collect(),
            anchor: None,
        };
        let mut order: Vec<usize> = (0..waits.len()).collect();
        order.sort_by_key(|&wait| match waits[wait].kind {
            Kind::Send { .. } => (0, usize::MAX - depth[waits[wait].node]),
            _ => (1, depth[waits[wait].node]),
        });
        all.among(&order)
    }

    /// The steps that going once through the part costs.
    pub fn size(&self) -> u64 {
        self.edges
            .iter()
            .map(|edges| (edges.len() as u64).strict_add(1))
            .sum()
    }

    /// What is left with only the waits to `keep`. A cycle lies within one strongly connected component,
    /// so each of those is a part, and a wait that is in none is dropped.
    pub fn split(&self, keep: impl Fn(usize) -> bool) -> Vec<Self> {
        let pairs = (0..self.waits.len())
            .filter(|&from| keep(from))
            .flat_map(|from| self.edges[from].iter().map(move |&(to, _)| (from, to)));
        components(self.waits.len(), pairs)
            .into_iter()
            .filter(|waits| waits.len() > 1 && self.anchor.is_none_or(|at| waits.contains(&at)))
            .map(|mut waits| {
                waits.sort_unstable();
                self.among(&waits)
            })
            .collect()
    }

    /// The part with just these waits, in this order.
    fn among(&self, waits: &[usize]) -> Self {
        let position: hashbrown::HashMap<usize, usize> = waits.iter().copied().zip(0..).collect();
        let hops = |&wait: &usize| {
            self.edges[wait]
                .iter()
                .filter_map(|&(to, edge)| Some((*position.get(&to)?, edge)))
                .collect()
        };
        Self {
            waits: waits.iter().map(|&wait| self.waits[wait]).collect(),
            edges: waits.iter().map(hops).collect(),
            lower: waits.iter().map(|&wait| self.lower[wait]).collect(),
            anchor: self.anchor.map(|anchor| position[&anchor]),
        }
    }

    /// The cycles that keep the bounds low. A wait's bound comes from the edge that asks for the least,
    /// and these are the cycles of such edges.
    pub fn binding_cycles(&self) -> Vec<Vec<Hop<'c>>> {
        let asks = |&(to, edge): &Hop| edge.chain.apply(self.lower[to]);
        let binding: Vec<Option<Hop>> = self
            .edges
            .iter()
            .map(|edges| edges.iter().copied().min_by_key(asks))
            .collect();
        cycles(binding.len(), |wait| binding[wait].map(|(to, _)| to))
            .into_iter()
            .map(|cycle| cycle.iter().filter_map(|&wait| binding[wait]).collect())
            .collect()
    }
}
