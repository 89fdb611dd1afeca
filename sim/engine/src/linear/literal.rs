//! The statements that the solver takes.

/// The index of a whole number to be found.
pub(crate) type Unknown = usize;

/// At least one of these holds.
pub(crate) type Clause = Vec<Literal>;

/// A bound on one unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Literal {
    pub unknown: Unknown,
    pub is_upper: bool,
    pub bound: i128,
}

impl Literal {
    pub fn at_least(unknown: Unknown, bound: i128) -> Self {
        Self {
            unknown,
            is_upper: false,
            bound,
        }
    }

    pub fn at_most(unknown: Unknown, bound: i128) -> Self {
        Self {
            unknown,
            is_upper: true,
            bound,
        }
    }

    /// Among whole numbers, the opposite of `x <= 3` is `x >= 4`.
    pub fn negated(self) -> Self {
        let bound = self.bound.strict_add(if self.is_upper { 1 } else { -1 });
        Self {
            is_upper: !self.is_upper,
            bound,
            ..self
        }
    }
}

/// The guesses that something follows from, by their depth in the search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Guesses([u64; Self::MOST / 64]);

impl Guesses {
    pub const MOST: usize = 384;

    pub fn only(depth: usize) -> Self {
        let mut guesses = Self::default();
        guesses.0[depth / 64] = 1 << (depth % 64);
        guesses
    }

    pub fn contains(self, depth: usize) -> bool {
        self.0[depth / 64] & (1 << (depth % 64)) != 0
    }

    pub fn without(mut self, depth: usize) -> Self {
        self.0[depth / 64] &= !(1 << (depth % 64));
        self
    }

    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}
