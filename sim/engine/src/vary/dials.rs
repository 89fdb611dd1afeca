//! What a model had to assume, and random changes to it.

use fastrand::Rng;
use forebay_model::process::{Keep, Launch, Read, Rows, Write, limits};
use forebay_model::witness::Change;
use forebay_model::{Node, Process};

/// The largest amounts that are drawn, where the process's own are not larger.
const ROWS: u64 = 1_000_000_000;
const STRETCH: u64 = 100_000;
const COPIES: u64 = 100;
const THREADS: u64 = 32;
/// The changes in the last trials, sizes aside. The first trials make one.
pub(super) const MOST_CHANGES: u64 = 4;
/// A node that was taken to keep every row keeps some of every so many.
const PER_HUNDRED: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Sizes,
    Selectivity,
    Skew,
    Groups,
    Threads,
    Order,
}

/// One thing that can be varied, of the node or, for groups, the queue with this index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dial {
    pub kind: Kind,
    index: usize,
    /// Whether the node's code is unknown in this respect, rather than estimated.
    opaque: bool,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::Sizes,
        Self::Selectivity,
        Self::Skew,
        Self::Groups,
        Self::Threads,
        Self::Order,
    ];

    /// The word for it in flags and reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sizes => "sizes",
            Self::Selectivity => "selectivity",
            Self::Skew => "skew",
            Self::Groups => "groups",
            Self::Threads => "threads",
            Self::Order => "order",
        }
    }
}

/// What is not known of a process, beyond the estimates that it states.
pub struct Doubts {
    /// For each node, whether its code is unknown.
    pub opaque: Vec<bool>,
    /// For each node, whether nothing says in which order it reads.
    pub order: Vec<bool>,
    /// For each node, whether it is a source whose size may vary.
    pub sizes: Vec<bool>,
    /// Whether any queue may have groups.
    pub groups: bool,
}

/// Every dial of a process.
pub fn dials(process: &Process, doubts: &Doubts) -> Vec<Dial> {
    let mut resized = vec![false; process.nodes().len()];
    for sources in process.datasets() {
        // A change to the size of one is a change to all.
        resized[sources[0]] = sources.iter().all(|&source| doubts.sizes[source]);
    }
    let mut dials = Vec::new();
    for (index, node) in process.nodes().iter().enumerate() {
        // A script says all that its node does, and leaves only the size of its pool in doubt.
        let unknown = doubts.opaque[index] && node.script.is_none();
        let mut add = |kind: Kind, possible: bool, stated: bool| {
            dials.extend((possible && (stated || unknown)).then_some(Dial {
                kind,
                index,
                opaque: unknown,
            }));
        };
        let is_task = process.wiring(index).launch == Launch::Spawned;
        let shares_work = !node.is_source() && node.read == Read::Any && !is_task;
        add(Kind::Sizes, resized[index], true);
        add(
            Kind::Selectivity,
            !node.outputs.is_empty(),
            node.keep != Keep::All,
        );
        add(Kind::Skew, node.outputs.len() > 1, node.write != Write::All);
        add(Kind::Threads, shares_work, node.threads > 1);
        add(
            Kind::Order,
            node.inputs.len() > 1 && doubts.order[index],
            false,
        );
    }
    for (index, queue) in process.queues().iter().enumerate() {
        if queue.capacity.is_none()
            && !queue.copies.is_empty()
            && (doubts.groups || !queue.groups.is_empty())
        {
            dials.push(Dial {
                kind: Kind::Groups,
                index,
                opaque: doubts.groups,
            });
        }
    }
    dials
}

impl Dial {
    /// Whether two dials would set the same key.
    pub fn overlaps(self, other: Self) -> bool {
        let reading = |dial: Self| matches!(dial.kind, Kind::Threads | Kind::Order);
        self.index == other.index && (self.kind == other.kind || (reading(self) && reading(other)))
    }

    pub fn turn(self, process: &Process, rng: &mut Rng) -> Change {
        if self.kind == Kind::Groups {
            let queue = process.queues()[self.index].name.clone();
            return Change::Group {
                queue,
                rows: spread(rng, STRETCH),
            };
        }
        let wired = &process.nodes()[self.index];
        let node = wired.name.clone();
        match self.kind {
            Kind::Selectivity if self.opaque && rng.bool() => Change::Copies {
                node,
                copies: 1 + spread(rng, COPIES),
            },
            Kind::Selectivity => {
                let of = match wired.keep {
                    Keep::Fraction { of, .. } => of,
                    _ => PER_HUNDRED,
                };
                // The extremes are where queues fill fastest.
                let kept = [0, 1, of - 1, rng.u64(..=of)][usize::from(rng.u8(..4))];
                Change::Keep { node, kept, of }
            }
            Kind::Skew => Change::Skew {
                node,
                chunk: spread(rng, STRETCH),
            },
            Kind::Threads => Change::Threads {
                node,
                threads: spread(
                    rng,
                    THREADS
                        .max(2 * u64::from(wired.threads))
                        .min(most_threads(process, wired)),
                ),
            },
            Kind::Order => Change::ReadOrder {
                node,
                first: rng.u32(..wired.inputs.len() as u32) as usize,
            },
            Kind::Sizes | Kind::Groups => {
                let known = if let Rows::Exactly(rows) = wired.rows {
                    rows
                } else {
                    0
                };
                let most = known.saturating_mul(1_000).clamp(ROWS, limits::ROWS);
                Change::Size {
                    node,
                    rows: spread(rng, most),
                }
            }
        }
    }
}

/// The most threads that a node can have while the process stays within its limits.
fn most_threads(process: &Process, own: &Node) -> u64 {
    let ports =
        |node: &Node| (node.inputs.len() + node.outputs.len() + node.after.len()).max(1) as u64;
    let taken: u64 = process
        .nodes()
        .iter()
        .map(|node| ports(node) * u64::from(node.threads))
        .sum();
    // Several nodes may grow in one trial.
    let spare = (limits::PORTS as u64).saturating_sub(taken) / MOST_CHANGES;
    (u64::from(own.threads) + spare / ports(own)).min(limits::THREADS.into())
}

/// A number from 1 to `most`, with each number of binary digits equally likely.
fn spread(rng: &mut Rng, most: u64) -> u64 {
    let low = 1 << rng.u32(..=most.ilog2());
    rng.u64(low..=most.min(2 * low - 1))
}
