//! Finds a limit that is safe where the one below it is not.
//!
//! That limit is the smallest only where safety is monotone, which the caller must know.

use forebay_model::Draft;

use crate::account::Account;
use crate::variants::Outcome;

/// A search over one limit of a draft.
pub(super) struct Ladder<F> {
    /// The draft with a given limit.
    with: F,
    /// The smallest limit that means anything.
    floor: u64,
    /// The buffer length. Answers tend to be multiples of it, so those are tried first.
    unit: u64,
    /// The largest limit tried below `safe`.
    below: Option<u64>,
    /// The largest limit below `safe` that is known to hang.
    pub hangs: Option<u64>,
    /// The smallest limit that is known to be safe.
    pub safe: Option<u64>,
}

impl<F: Fn(u64) -> Draft> Ladder<F> {
    pub fn new(floor: u64, unit: u64, with: F) -> Self {
        Self {
            with,
            floor,
            unit,
            below: None,
            hangs: None,
            safe: None,
        }
    }

    /// Tries a limit, unless the bounds so far exclude it.
    pub fn attempt(&mut self, limit: u64, account: &mut Account) {
        let open = self.lowest_open()..self.safe.unwrap_or(u64::MAX);
        if !open.contains(&limit) || account.is_spent() {
            return;
        }
        match account.outcome((self.with)(limit)) {
            Outcome::Safe => self.safe = Some(limit),
            Outcome::Hangs => (self.below, self.hangs) = (Some(limit), Some(limit)),
            Outcome::Unknown => self.below = Some(limit),
        }
    }

    /// Takes ever longer strides up to `top`, until a limit is safe.
    pub fn climb(&mut self, top: u64, account: &mut Account) {
        let (mut limit, mut factor) = (self.below.unwrap_or(self.floor), 4_u64);
        while self.safe.is_none() && !account.is_spent() {
            self.attempt(limit.min(top), account);
            if limit >= top {
                break;
            }
            limit = round(limit.saturating_mul(factor));
            factor = factor.strict_mul(2);
        }
    }

    /// Closes the gap between the safe limit and the one tried below it.
    pub fn narrow(&mut self, account: &mut Account) {
        let mut tried_one_less = false;
        while let Some(safe) = self.safe {
            let low = self.lowest_open();
            if low >= safe || account.is_spent() {
                break;
            }
            let middle = if safe / 4 > low {
                round(u128::from(low).strict_mul(u128::from(safe)).isqrt() as u64)
            } else {
                low.strict_add(safe.strict_sub(1).strict_sub(low).strict_div(2))
            };
            let multiples = [
                middle.strict_sub(middle.strict_rem(self.unit)),
                middle.next_multiple_of(self.unit),
            ];
            let limit = match multiples
                .into_iter()
                .find(|limit| (low..safe).contains(limit))
            {
                Some(multiple) => multiple,
                None if std::mem::replace(&mut tried_one_less, true) => middle,
                None => safe.strict_sub(1),
            };
            self.attempt(limit, account);
        }
    }

    /// Whether the safe limit is the floor, or one less is proved to hang.
    pub fn is_tight(&self) -> bool {
        self.safe
            .is_some_and(|safe| safe == self.floor || self.hangs == Some(safe.strict_sub(1)))
    }

    /// Whether `limit` has been reached without finding a safe one.
    pub fn passed(&self, limit: u64) -> bool {
        self.safe.is_none() && self.below >= Some(limit)
    }

    fn lowest_open(&self) -> u64 {
        self.below.map_or(self.floor, |below| below.strict_add(1))
    }
}

/// Keeps only the first digit, which takes off less than half. If the budget ends early, a limit
/// from the coarse strides is what the user is told.
fn round(limit: u64) -> u64 {
    // A channel may start from 0, which no factor would leave.
    let limit = limit.max(1);
    limit.strict_sub(limit.strict_rem(10u64.pow(limit.ilog10())))
}
