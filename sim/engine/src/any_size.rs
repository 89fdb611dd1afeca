//! Decides a process whose sources may have any size, and finds the smallest size that hangs.

use fastrand::Rng;
use forebay_model::machine::{Decision, Request, Sizes};
use forebay_model::period::Stretch;
use forebay_model::process::limits::ROWS;

use crate::account::Account;
use crate::decide::{Decided, Decider, Hung, Proof};
use crate::finding::Basis;
use crate::search::{Goal, search};
use crate::size_ranges;

/// Counting usually stops within a few rows of the first hang.
const SIZES_TRIED_FIRST: u64 = 16;
const UNEQUAL_SIZES_TRIED: usize = 12;

pub(super) struct AnySize<'a> {
    decider: &'a Decider<'a>,
    /// No run hangs when each open source has the same size below this.
    pub safe_below: u64,
    /// A size that could not be decided, past which nothing can be proved smallest.
    stalled: bool,
    /// The smallest size known to hang when each open source has it.
    equal: Option<(u64, Box<Hung>)>,
    unequal: Option<Box<Hung>>,
}

impl<'a> AnySize<'a> {
    pub fn new(decider: &'a Decider<'a>, safe_below: u64) -> Self {
        Self {
            decider,
            safe_below,
            stalled: false,
            equal: None,
            unequal: None,
        }
    }

    /// The verdict, and `hangs_from`. Cheap attempts come before dear ones, and `otherwise` between them.
    pub fn decide(&mut self, otherwise: Proof, account: &mut Account) -> (Decided, Option<u64>) {
        let steps = account.left();
        account.share(steps / 8, |account| {
            self.scan(self.safe_below.strict_add(SIZES_TRIED_FIRST), account)
        });
        for guide in &self.decider.guides {
            let given = self.decider.machine.sizes(None);
            let sizes: Sizes = given
                .iter()
                .zip(&guide.sizes)
                .map(|(given, guided)| given.or(*guided))
                .collect();
            if !self.hangs() && sizes != self.decider.machine.sizes(Some(self.safe_below)) {
                account.share(steps / 64, |account| self.try_sizes(&sizes, account));
            }
        }
        if account.share(steps / 64, |account| self.search(account)) {
            return (Decided::Safe(Basis::Search), None);
        }
        if !self.hangs()
            && let Some(basis) = otherwise(account)
        {
            return (Decided::Safe(basis), None);
        }
        if !(account.budget.first_hang && self.unequal.is_some()) {
            account.share(steps / 4, |account| self.try_large_sizes(account));
        }
        if account.share(account.left().strict_div(4).strict_mul(3), |account| {
            self.search(account)
        }) {
            return (Decided::Safe(Basis::Search), None);
        }
        self.stalled = false;
        match &self.equal {
            _ if account.budget.first_hang && self.hangs() => {}
            Some((hanging, _)) => {
                let hanging = *hanging;
                account.share(account.left() / 2, |account| {
                    self.scan_ranges(hanging, account)
                });
                self.scan(hanging, account);
            }
            None => account.share(if self.hangs() { steps / 64 } else { steps }, |account| {
                self.scan(ROWS, account)
            }),
        }
        self.conclude(account)
    }

    fn conclude(&mut self, account: &mut Account) -> (Decided, Option<u64>) {
        let hangs_from = self
            .equal
            .as_ref()
            .map(|&(size, _)| size)
            .filter(|&size| size == self.safe_below);
        let Some(mut hung) = self
            .equal
            .take()
            .map(|(_, hung)| hung)
            .or(self.unequal.take())
        else {
            return (Decided::Unknown, None);
        };
        let decider = self.decider;
        hung.always = decider.shape.never_finishes || decider.never_done;
        if !hung.always
            && hangs_from == Some(0)
            && !account.budget.first_hang
            && decider.never_finishes(&decider.machine.sizes(None), account)
        {
            (hung.always, hung.basis) = (true, Basis::Search);
        }
        (Decided::Hung(hung), hangs_from)
    }

    fn hangs(&self) -> bool {
        self.equal.is_some() || self.unequal.is_some()
    }

    /// Decides one set of sizes, and remembers a hang.
    fn try_sizes(&mut self, sizes: &Sizes, account: &mut Account) -> Option<bool> {
        match self.decider.decide(sizes, false, account) {
            Decided::Safe(_) => Some(true),
            Decided::Hung(hung) => {
                self.remember(hung);
                Some(false)
            }
            Decided::Unknown => None,
        }
    }

    fn remember(&mut self, hung: Box<Hung>) {
        let mut sizes = self
            .decider
            .machine
            .process
            .open_sources()
            .filter_map(|source| hung.sizes[source]);
        match sizes
            .next()
            .filter(|&first| sizes.all(|size| size == first))
        {
            Some(size) if self.equal.as_ref().is_none_or(|&(known, _)| size < known) => {
                self.equal = Some((size, hung))
            }
            Some(_) => {}
            None => _ = self.unequal.get_or_insert(hung),
        }
    }

    /// Decides each size in turn, since a larger input can finish where a smaller one hangs.
    fn scan(&mut self, until: u64, account: &mut Account) {
        while !self.stalled
            && self.safe_below < until.min(self.equal.as_ref().map_or(ROWS, |&(size, _)| size))
        {
            match self.try_sizes(&self.decider.machine.sizes(Some(self.safe_below)), account) {
                Some(true) => self.safe_below = self.safe_below.strict_add(1),
                Some(false) => {}
                None => self.stalled = true,
            }
        }
    }

    fn scan_ranges(&mut self, hanging: u64, account: &mut Account) {
        if let Some(first) =
            size_ranges::first_hang(self.decider, self.safe_below..hanging, account)
        {
            self.safe_below = first;
            if first < hanging {
                self.try_sizes(&self.decider.machine.sizes(Some(first)), account);
            }
        }
    }

    /// Looks for any hang at large sizes, and at unequal ones.
    fn try_large_sizes(&mut self, account: &mut Account) {
        let (machine, near) = (self.decider.machine, self.safe_below);
        let large = [
            near.strict_mul(2).strict_add(1_000),
            1_000_000,
            1_000_000_000,
            1_000_000_000_000,
            ROWS,
        ]
        .map(|size| size.min(ROWS));
        for size in large.into_iter().filter(|&size| size >= near) {
            if self.equal.is_none() {
                account.share(account.left() / 4, |account| {
                    self.try_sizes(&machine.sizes(Some(size)), account)
                });
            }
        }
        let mut rng = Rng::with_seed(account.budget.seed);
        let datasets = machine.process.open_datasets();
        for _ in 0..UNEQUAL_SIZES_TRIED {
            if !self.hangs() && datasets.len() > 1 {
                let mut sizes = machine.sizes(None);
                for sources in &datasets {
                    let size = [0, 1, large[0], large[2]][usize::from(rng.u8(..4))];
                    sources
                        .iter()
                        .for_each(|&source| sizes[source] = Some(size));
                }
                account.share(account.left() / 4, |account| {
                    self.try_sizes(&sizes, account)
                });
            }
        }
    }

    /// Searches with each open source free to end at any row. Says whether that proved it safe.
    fn search(&mut self, account: &mut Account) -> bool {
        if self.hangs() {
            return false;
        }
        let machine = self.decider.machine;
        let open = machine.sizes(None);
        let explored = search(
            machine,
            self.decider.shape,
            machine.start(&open),
            Goal::Hang,
            account,
        );
        let Some(run) = explored.hang else {
            return explored.complete;
        };
        let (mut state, mut sizes) = (machine.start(&open), machine.sizes(Some(0)));
        for stretch in run.stretches {
            let Stretch::Move(next) = stretch else {
                unreachable!("a search folds nothing")
            };
            if machine.request(&state, next.thread) == Request::Decide(Decision::More) {
                let size = sizes[machine.node_of(next.thread)].get_or_insert(0);
                *size = (*size).strict_add(next.choice);
            }
            machine.step(&mut state, next, &mut ());
        }
        // The search let each source end by itself, which covers more than a dataset can do.
        for sources in machine.process.open_datasets() {
            let largest = sources.iter().filter_map(|&source| sizes[source]).max();
            sources.iter().for_each(|&source| sizes[source] = largest);
        }
        // A witness states its sizes beforehand, so the hang is found again with them.
        self.try_sizes(&sizes, account);
        false
    }
}
