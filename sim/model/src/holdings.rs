//! Who holds which permits, as told by what each node has acquired and released.

use std::collections::BTreeMap;

use crate::hang::{Blocked, Wait};
use crate::machine::Effect;
use crate::process::Process;

/// By permits and node, those taken less those given back.
type Balances = BTreeMap<(usize, usize), i128>;

#[derive(Debug, Default)]
pub struct Holdings {
    balances: Balances,
    /// The balances before each repeat that is being played.
    outer: Vec<Balances>,
}

impl Holdings {
    pub fn note(&mut self, node: usize, effect: Effect) {
        match effect {
            Effect::Acquired { permits, count } => self.add((permits, node), count.into()),
            Effect::Released { permits, count, .. } => {
                self.add((permits, node), i128::from(count).saturating_neg())
            }
            _ => {}
        }
    }

    fn add(&mut self, key: (usize, usize), count: i128) {
        let balance = self.balances.entry(key).or_default();
        *balance = balance.saturating_add(count);
    }

    pub fn repeat_starts(&mut self) {
        self.outer.push(std::mem::take(&mut self.balances));
    }

    pub fn repeat_ends(&mut self, times: u64) {
        let round = std::mem::replace(&mut self.balances, self.outer.pop().unwrap_or_default());
        for (key, count) in round {
            self.add(key, count.saturating_mul(times.into()));
        }
    }

    /// Fills in the holders of each wait for permits, unless one node releases what another takes.
    pub fn name_holders(&self, process: &Process, blocked: &mut [Blocked]) {
        for entry in blocked {
            if let Wait::Acquire {
                permits, holders, ..
            } = &mut entry.on
            {
                let of_permits = self.balances.range((*permits, 0)..=(*permits, usize::MAX));
                let givers = &process.permits()[*permits].givers;
                let keeps_its_own = |(&(_, node), &balance): (&(usize, usize), &i128)| {
                    balance == 0 || (balance > 0 && (givers.is_empty() || givers.contains(&node)))
                };
                if of_permits.clone().all(keeps_its_own) {
                    *holders = of_permits
                        .filter(|(_, balance)| **balance > 0)
                        .map(|(&(_, node), _)| node)
                        .collect();
                }
            }
        }
    }
}
