//! Schedules to try. Each soon decides from the state alone, so that a steady flow is periodic.

use fastrand::Rng;
use forebay_model::graph::Shape;
use forebay_model::machine::Machine;

/// The most moves that a random schedule makes at random before it settles into its habits.
const MOST_WILD_MOVES: u64 = 1 << 12;

/// What the data does at one node, and which of its threads moves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Habit {
    /// The sixteenths of its rows that `keep: any` drops.
    pub drops: u64,
    /// The output or branch to prefer, modulo their number.
    pub output: u64,
    /// The input or arm to prefer, modulo their number.
    pub input: u64,
    /// Whether the threads share the rows, so that each sits on some, or the first takes all.
    pub spreads: bool,
    pub later: Option<Later>,
}

/// After `ration` decisions, a node drops its rows or sends them to `output`. Skipped periods are
/// free, so this only cuts off a flow whose period is too long to find.
#[derive(Clone, Copy, Debug)]
pub(super) struct Later {
    pub ration: u64,
    pub output: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Policy {
    /// The first of these nodes that can move does.
    pub order: Vec<usize>,
    pub habits: Vec<Habit>,
    /// The copies whose limits the run ignores; see [`overrun`](super::overrun).
    pub overrun: Vec<usize>,
    /// Whether the run goes on after a part of the process has hung.
    pub until_rest: bool,
    /// Whether a blocked task is parked when a spawn needs its thread.
    pub parks: bool,
    pub wild_moves: u64,
    pub seed: u64,
}

impl Policy {
    /// Drains every buffer before the next is made. Queues stay short, so periods show at once.
    pub fn calm(machine: &Machine, shape: &Shape) -> Self {
        let mut order = shape.downstream_first.clone();
        order.sort_by_key(|&node| {
            (
                !machine.is_spawned(node),
                machine.process.nodes()[node].is_source(),
            )
        });
        Self {
            habits: vec![Habit::default(); order.len()],
            order,
            overrun: Vec::new(),
            until_rest: false,
            parks: false,
            wild_moves: 0,
            seed: 0,
        }
    }

    pub fn random(machine: &Machine, shape: &Shape, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut policy = Self::calm(machine, shape);
        match rng.u8(..4) {
            0 => policy.order.reverse(),
            1 => policy.order.sort_by_cached_key(|_| rng.u32(..)),
            _ => policy.order.sort_by_cached_key(|&node| {
                machine.process.nodes()[node]
                    .is_source()
                    .then(|| rng.u32(..))
            }),
        }
        let droppers = rng.u8(1..8);
        for habit in &mut policy.habits {
            let drops = if rng.u8(..8) < droppers {
                0
            } else {
                [16, 16, 15, 8, 1][usize::from(rng.u8(..5))]
            };
            *habit = Habit {
                drops,
                output: rng.u32(..).into(),
                input: rng.u32(..).into(),
                spreads: rng.bool(),
                later: None,
            };
        }
        policy.wild_moves = if rng.bool() {
            0
        } else {
            MOST_WILD_MOVES >> rng.u32(..10)
        };
        Self {
            seed: rng.u64(..),
            ..policy
        }
    }
}
