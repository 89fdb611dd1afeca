//! The generators' only source of chance.

/// Rolls that come from a seed or from a fuzzer's bytes.
pub struct Dice<'a>(Box<dyn FnMut(u64) -> u64 + 'a>);

impl<'a> Dice<'a> {
    /// `below(n)` gives a number under `n`. Every generator ends whatever it gives.
    pub fn new(below: impl FnMut(u64) -> u64 + 'a) -> Self {
        Self(Box::new(below))
    }

    pub fn seeded(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self::new(move |n| rng.u64(..n))
    }

    pub fn below(&mut self, n: u64) -> u64 {
        (self.0)(n) % n
    }

    /// Both ends are included.
    pub fn between(&mut self, low: u64, high: u64) -> u64 {
        low + self.below(high - low + 1)
    }

    /// False for a roll of zero, so that a fuzzer's short input gives a plain process.
    pub fn percent(&mut self, chance: u64) -> bool {
        self.below(100) >= 100 - chance
    }

    pub fn index(&mut self, len: usize) -> usize {
        self.below(len as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.index(items.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, last - self.index(last + 1));
        }
    }
}
