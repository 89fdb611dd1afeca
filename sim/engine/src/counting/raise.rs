//! Raises the lower bounds in one part.
//!
//! A wait on a cycle follows one of its edges, and which one is not known. So its count is at least the
//! smallest that any edge asks for. Each rise lets the edges that lead to it ask for more in their turn.

use super::chain::HUGE;
use super::endless::rises_for_ever;
use super::leap::{self, Leap, Lines};
use super::line::Line;
use super::part::Part;
use super::totals::Most;
use super::wait::Edge;
use crate::account::{Account, Exhausted};

/// Fewer passes seldom cover a whole period of the chains, and a leap is tried first.
const PASSES_IN_A_PERIOD: u64 = 8;

/// Says for each wait whether it is still possible, given the `most` that its count can be.
pub(super) fn raise(part: &mut Part, most: &[Most], account: &mut Account) -> Vec<bool> {
    let mut raising = Raising {
        part,
        most,
        possible: vec![true; most.len()],
    };
    // The bounds hold wherever the budget ends.
    _ = raising.run(account);
    raising.possible
}

struct Raising<'r, 'c> {
    part: &'r mut Part<'c>,
    most: &'r [Most],
    possible: Vec<bool>,
}

impl Raising<'_, '_> {
    /// Goes on until nothing rises any more, or some wait is ruled out.
    fn run(&mut self, account: &mut Account) -> Result<(), Exhausted> {
        let mut passes = 2_u64;
        let mut lines = None;
        loop {
            let (before, mut risen) = (self.part.lower.clone(), true);
            for _ in 0..passes {
                risen = self.pass(account)?;
                if !risen {
                    break;
                }
            }
            if self.possible.contains(&false) {
                return Ok(());
            }
            if risen && passes >= PASSES_IN_A_PERIOD && rises_for_ever(self.part, &before, account)?
            {
                self.possible.fill(false);
                return Ok(());
            }
            // Bounds also stop at `HUGE`, where only a leap can say that they would go on.
            let would_rise = risen || self.part.lower.contains(&HUGE);
            let ruled_out =
                would_rise && self.leap(lines.get_or_insert_with(|| self.lines()), account)?;
            if ruled_out || !risen {
                return Ok(());
            }
            passes = passes.strict_mul(4);
        }
    }

    /// Raises each bound once, and says whether anything changed.
    ///
    /// Only the chains may raise one. `rises_for_ever` applies these passes to counts that no run has.
    fn pass(&mut self, account: &mut Account) -> Result<bool, Exhausted> {
        let mut changed = false;
        for wait in 0..self.part.edges.len() {
            if !self.possible[wait] {
                continue;
            }
            account.charge(self.part.edges[wait].len() as u64)?;
            let asked = self.part.edges[wait]
                .iter()
                .filter(|&&(to, _)| self.possible[to])
                .map(|&(to, edge)| edge.chain.apply(self.part.lower[to]))
                .min();
            let lower = asked
                .map(|asked| asked.max(self.part.lower[wait]))
                .filter(|&lower| self.most[wait].is_none_or(|most| lower <= most));
            changed |= lower != Some(self.part.lower[wait]);
            match lower {
                Some(lower) => self.part.lower[wait] = lower,
                None => self.possible[wait] = false,
            }
        }
        Ok(changed)
    }

    fn lines(&self) -> Lines {
        let line = |&(to, edge): &(usize, &Edge)| {
            (
                to,
                Line::under(&edge.chain.up_to(self.most[to]), self.part.waits[to].step),
            )
        };
        self.part
            .edges
            .iter()
            .map(|edges| edges.iter().map(line).collect())
            .collect()
    }

    /// Says whether that ruled out the whole part.
    fn leap(&mut self, lines: &Lines, account: &mut Account) -> Result<bool, Exhausted> {
        let caps: Vec<i128> = self
            .most
            .iter()
            .map(|most| most.map_or(HUGE, |most| most.strict_add(1)))
            .collect();
        match leap::leap(lines, &self.part.lower, &caps, account)? {
            Leap::Beyond => self.possible.fill(false),
            Leap::To(counts) => self
                .part
                .lower
                .iter_mut()
                .zip(counts)
                .for_each(|(lower, count)| *lower = count.max(*lower)),
            Leap::Nowhere => {}
        }
        Ok(!self.possible[0])
    }
}
