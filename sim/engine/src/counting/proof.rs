//! Counting from start to end: a proof, or else suspects and the sizes that are safe.

use forebay_model::graph::Shape;
use forebay_model::machine::Machine;
use forebay_model::process::limits::ROWS;
use forebay_model::process::soundness::Method;

use super::bounds::{Bounds, Counting, Suspect};
use super::pools;
use crate::account::Account;
use crate::finding::Basis;

/// The steps that counting may spend on further suspects once it has one.
const CURIOSITY: u64 = 300_000;

pub(crate) enum Counted {
    Safe(Basis),
    Open {
        suspects: Vec<Suspect>,
        safe_below: u64,
    },
}

pub(crate) fn count(machine: &Machine, shape: &Shape, account: &mut Account) -> Counted {
    if let Some((pooled, firsts)) = pools::pooled(machine) {
        let mut counted = count(&Machine::new(&pooled), &Shape::new(&pooled), account);
        if let Counted::Open { suspects, .. } = &mut counted {
            let roles = suspects.iter_mut().flat_map(|suspect| &mut suspect.roles);
            roles.for_each(|(node, _)| *node = firsts[*node]);
        }
        return counted;
    }
    let sizes = machine.sizes(None);
    let applies = !shape.never_finishes && machine.process.suits(Method::Counting);
    let Some(Ok(counting)) = applies.then(|| Counting::new(machine, shape, &sizes, account)) else {
        return Counted::Open {
            suspects: Vec::new(),
            safe_below: 0,
        };
    };
    let mut bounds = counting.first_bounds();
    if bounds.is_safe() {
        return Counted::Safe(Basis::Structure);
    }
    account.share(account.left() / 2, |account| {
        counting.tighten(&mut bounds, &sizes, CURIOSITY, account)
    });
    if bounds.is_safe() {
        return Counted::Safe(Basis::Counting);
    }
    let safe_below = if sizes.contains(&None) {
        first_unproved_size(machine, &counting, &mut bounds, account)
    } else {
        0
    };
    Counted::Open {
        suspects: bounds.suspects(),
        safe_below,
    }
}

/// The smallest size that counting does not prove safe. `bounds` end as those for that size.
///
/// A process can hang at 110 rows and finish at 120, so hangs cannot be bisected. But a proof by
/// counting covers all smaller sizes too, so proofs can.
fn first_unproved_size(
    machine: &Machine,
    counting: &Counting,
    bounds: &mut Bounds,
    account: &mut Account,
) -> u64 {
    let (mut proved_below, mut unproved) = (0_u64, ROWS);
    while proved_below < unproved && account.left() > 0 {
        let size = proved_below
            .midpoint(unproved)
            .min(proved_below.saturating_mul(32).saturating_add(1_000));
        let mut tighter = bounds.clone();
        account.share(account.left() / 4, |account| {
            counting.tighten(&mut tighter, &machine.sizes(Some(size)), 0, account)
        });
        if tighter.is_safe() {
            proved_below = size.strict_add(1);
        } else {
            (unproved, *bounds) = (size, tighter);
        }
    }
    proved_below
}
