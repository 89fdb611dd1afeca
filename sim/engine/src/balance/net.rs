//! A Petri net whose transitions may also test a counter against any range, and overwrite it.

use forebay_model::machine::{Site, Stand};

use crate::linear::{Literal, Unknown};

/// The index of a counter.
pub(super) type Counter = usize;

/// The whole numbers from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    /// The ends that stand for no bound.
    pub const ALL: Self = Self {
        low: i128::MIN,
        high: i128::MAX,
    };

    pub fn only(value: i128) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    pub fn from(low: i128) -> Self {
        Self { low, ..Self::ALL }
    }

    pub fn up_to(high: i128) -> Self {
        Self { high, ..Self::ALL }
    }

    pub fn lower(self) -> Option<i128> {
        (self.low != Self::ALL.low).then_some(self.low)
    }

    pub fn upper(self) -> Option<i128> {
        (self.high != Self::ALL.high).then_some(self.high)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn within(self, other: Self) -> Self {
        Self {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
        }
    }

    /// The smallest range that holds both.
    pub fn joined(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub fn shifted(self, by: i128) -> Self {
        Self {
            low: self.lower().map_or(self.low, |low| low.strict_add(by)),
            high: self.upper().map_or(self.high, |high| high.strict_add(by)),
        }
    }

    /// Without the bounds that `known` implies.
    pub fn beyond(self, known: Self) -> Self {
        Self {
            low: if self.low > known.low {
                self.low
            } else {
                Self::ALL.low
            },
            high: if self.high < known.high {
                self.high
            } else {
                Self::ALL.high
            },
        }
    }

    /// Each of its bounds as a range of its own.
    pub fn halves(self) -> impl Iterator<Item = Self> {
        self.lower()
            .map(Self::from)
            .into_iter()
            .chain(self.upper().map(Self::up_to))
    }

    /// That an unknown lies in it.
    pub fn holds_of(self, unknown: Unknown) -> impl Iterator<Item = Literal> {
        let lower = self.lower().map(|low| Literal::at_least(unknown, low));
        let upper = self.upper().map(|high| Literal::at_most(unknown, high));
        lower.into_iter().chain(upper)
    }

    /// What lies below it, and what lies above.
    pub fn outside(self) -> impl Iterator<Item = Self> {
        let below = self.lower().map(|low| Self::up_to(low.strict_sub(1)));
        below
            .into_iter()
            .chain(self.upper().map(|high| Self::from(high.strict_add(1))))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// One of the machine's own, or one of a thread that is alone in its node.
    Plain,
    /// The threads that stand at one place.
    Place,
    /// The sum of a counter over a node's threads. No guard tests it.
    Sum,
    /// The rows that a source has yet to make, where those are as many as this open dataset has.
    Open(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Tally {
    pub kind: Kind,
    pub first: i128,
    /// No run takes it outside.
    pub range: Range,
    /// For a thread's own counter: the places at which it may be other than zero, with its range there.
    pub by_place: Vec<(Counter, Range)>,
}

/// How readily a transition is left out of the helpful ones. The first kinds are seldom needed for finishing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Need {
    Timeout,
    Default,
    /// It moves no item, since its channel has ended.
    Idle,
    Choice,
    Arm,
    Only,
}

/// Replaces a value that lies in `old`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Overwrite {
    pub counter: Counter,
    pub old: Range,
    pub new: i128,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Transition {
    /// Wherever these hold, a thread can really fire some transition of this `group`, unless one of
    /// the `rivals` has a thread during a `shortage`.
    pub guards: Vec<(Counter, Range)>,
    pub changes: Vec<(Counter, i128)>,
    pub overwrites: Vec<Overwrite>,
    /// Transitions that differ only by a [`Kind::Sum`] have one group, and are helpful together.
    pub group: usize,
    /// The places that ask for more of the same permits, and so may be ahead in the line.
    pub rivals: Vec<Counter>,
    /// The counter of those permits, and the range in which a rival's request may not fit.
    pub shortage: Option<(Counter, Range)>,
    pub sites: Vec<Site>,
    pub need: Need,
}

#[derive(Clone, Debug)]
pub(super) struct Net {
    /// First come the machine's shared counters, under their own numbers.
    pub counters: Vec<Tally>,
    pub transitions: Vec<Transition>,
    /// The guards of each move that panics. Those are no transitions, since they end a run.
    pub panics: Vec<Vec<(Counter, Range)>>,
    /// How the threads at each place bear on a deadlock of daemons, if there can be one.
    pub stands: Vec<(Counter, Stand)>,
    /// The threads that have yet to finish.
    pub owed: Counter,
    pub open_datasets: usize,
    pub variables: std::ops::Range<Counter>,
    /// The free ones of each kind of permits.
    pub permits: Vec<Counter>,
}

/// What a thread can do in place of a transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Alternative {
    Always,
    Sometimes,
    None,
}

impl Net {
    /// Only `helpful` transitions count.
    pub fn alternative(&self, transition: usize, helpful: &[bool]) -> Alternative {
        let (node, position, arm) = self.transitions[transition].sites[0];
        let others = self
            .transitions
            .iter()
            .zip(helpful)
            .filter(|(_, helpful)| **helpful)
            .map(|(other, _)| other);
        let siblings = others.filter(|other| {
            other
                .sites
                .iter()
                .any(|site| (site.0, site.1) == (node, position) && site.2 != arm)
        });
        let certainty = |other: &Transition| {
            if other.guards.len() == 1 {
                Alternative::Always
            } else {
                Alternative::Sometimes
            }
        };
        siblings.map(certainty).min().unwrap_or(Alternative::None)
    }
}

impl Transition {
    pub fn guard(&self, wanted: Counter) -> Range {
        self.guards
            .iter()
            .find(|guard| guard.0 == wanted)
            .map_or(Range::ALL, |guard| guard.1)
    }

    /// The values of a counter from which it fires, and leaves that in `range`. `None` if there are none.
    pub fn leading_to(&self, counter: Counter, range: Range) -> Option<Range> {
        let before = match self.overwrite(counter) {
            Some(new) => (!range.within(Range::only(new)).is_empty()).then_some(Range::ALL)?,
            None => range.shifted(self.change(counter).strict_neg()),
        };
        Some(before.within(self.guard(counter))).filter(|before| !before.is_empty())
    }

    pub fn change(&self, wanted: Counter) -> i128 {
        self.changes
            .iter()
            .find(|change| change.0 == wanted)
            .map_or(0, |change| change.1)
    }

    pub fn overwrite(&self, wanted: Counter) -> Option<i128> {
        self.overwrites
            .iter()
            .find(|overwrite| overwrite.counter == wanted)
            .map(|overwrite| overwrite.new)
    }
}
