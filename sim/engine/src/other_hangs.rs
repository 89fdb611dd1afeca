//! The hangs beside the first, found as a compiler finds the errors after its first.
//!
//! Each round gives room to what the cycles so far wait on, and looks again. Where there is nothing
//! to give room to, the nodes that wait are excused from finishing instead. That changes no run, so
//! the next hang is one of other nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use forebay_model::causes::causes;
use forebay_model::graph::Shape;
use forebay_model::{Blocked, Cause, Frame, Hang, Node, Process, Wait, Witness, replay};

use crate::account::Account;
use crate::policy::Policy;
use crate::room::{Bound, Room, with_room};
use crate::sample;

const ROUNDS: usize = 8;
/// The most that are listed.
const MOST: usize = 100;
/// The schedules in which a cycle is looked for in the unchanged process.
const SCHEDULES: u64 = 6;

/// One further cycle of waits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OtherHang {
    pub cause: Cause,
    /// Each waits for the next, as in [`Hang::cycle`].
    pub cycle: Vec<Blocked>,
    /// The process at that moment.
    pub last: Arc<Frame>,
    /// The rows of each source in the run that showed it.
    pub sizes: BTreeMap<String, u64>,
    /// The queues, channels and permits that had been given room. Empty if the process reaches it as it is.
    pub only_after: Vec<String>,
}

/// What a wait is for, whoever waits and however much for. Three readers of a channel that nobody
/// closes are one hang.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Object {
    Room(Bound),
    Rows(usize),
    Variable(usize),
    /// The nodes that this one awaits.
    Join(usize),
}

type Objects = BTreeSet<Object>;

/// The cycles of waits other than that of `first`, which is a hang of this process.
pub fn find(process: &Process, first: &Hang, account: &mut Account) -> Vec<OtherHang> {
    let mut known = vec![objects(process, first, &first.cycle)];
    let (mut found, mut cure, mut latest) = (Vec::new(), Cure::default(), None);
    for round in 1..=ROUNDS {
        let hang = latest.as_ref().unwrap_or(first);
        let cycles: Vec<Vec<usize>> = causes(process, hang).take(MOST + 1).collect();
        let last = Arc::new(hang.last.clone());
        for cycle in &cycles {
            let awaited = objects(process, hang, cycle);
            // A wait for what has all the room there is comes of the cure, and of no real run.
            let is_cured = |object: &Object| matches!(object, Object::Room(bound) if cure.room.contains_key(bound));
            if found.len() == MOST
                || awaited.iter().any(is_cured)
                || known.iter().any(|other| awaited.is_subset(other))
            {
                continue;
            }
            let unchanged = (!cure.room.is_empty()).then(|| reach(process, hang, cycle, account));
            found.push(unchanged.flatten().unwrap_or_else(|| {
                OtherHang {
                    only_after: cure
                        .room
                        .keys()
                        .map(|bound| bound.name(process).clone())
                        .collect(),
                    ..OtherHang::new(hang, cycle, Arc::clone(&last))
                }
            }));
            known.push(awaited);
        }
        if round == ROUNDS || found.len() == MOST || !cure.extend(process, hang, &cycles) {
            break;
        }
        latest = cure.first_hang(process, account);
        if latest.is_none() {
            break;
        }
    }
    found
}

impl OtherHang {
    fn new(hang: &Hang, cycle: &[usize], last: Arc<Frame>) -> Self {
        let cycle: Vec<Blocked> = cycle
            .iter()
            .map(|&index| hang.blocked[index].clone())
            .collect();
        let sends = cycle
            .iter()
            .any(|entry| matches!(entry.on, Wait::Send { .. }));
        Self {
            cause: if sends {
                Cause::Backpressure
            } else {
                Cause::Starvation
            },
            cycle,
            last,
            sizes: hang.witness.sizes().clone(),
            only_after: Vec::new(),
        }
    }
}

fn objects(process: &Process, hang: &Hang, cycle: &[usize]) -> Objects {
    let object = |entry: &Blocked| match (Bound::of(process, &entry.on), &entry.on) {
        (Some(bound), _) => Object::Room(bound),
        (_, &Wait::Receive { copy }) => Object::Rows(process.copies()[copy].queue),
        (_, &Wait::When { variable, .. }) => Object::Variable(variable),
        _ => Object::Join(entry.node),
    };
    cycle
        .iter()
        .map(|&index| object(&hang.blocked[index]))
        .collect()
}

/// What has been done to get past the hangs so far.
#[derive(Default)]
struct Cure {
    room: Room,
    excused: BTreeSet<usize>,
}

impl Cure {
    /// Gets past a hang with these `cycles` too, and says whether that took anything new.
    fn extend(&mut self, process: &Process, hang: &Hang, cycles: &[Vec<usize>]) -> bool {
        let before = (self.room.len(), self.excused.len());
        for cycle in cycles {
            let bounds = cycle
                .iter()
                .filter_map(|&index| Bound::of(process, &hang.blocked[index].on));
            // A lock with room excludes nobody, which may bring races of its own.
            let (locks, others): (Vec<Bound>, _) = bounds.partition(|bound| bound.is_lock(process));
            let lifted = if others.is_empty() { locks } else { others };
            self.room
                .extend(lifted.into_iter().map(|bound| (bound, None)));
        }
        if self.room.len() == before.0 {
            self.excused
                .extend(hang.blocked.iter().map(|entry| entry.node));
            self.excused.extend(&hang.circling);
        }
        (self.room.len(), self.excused.len()) != before
    }

    fn first_hang(&self, process: &Process, account: &mut Account) -> Option<Hang> {
        let mut draft = with_room(process, &self.room);
        self.excused
            .iter()
            .for_each(|&node| draft.nodes[node].daemon = true);
        if draft.nodes.iter().all(|node| node.daemon) {
            return None;
        }
        account.first_hang(&draft.build().ok()?)?.hang
    }
}

/// Looks in the unchanged process for a cycle of a `cured` one's hang: by the same run, by a few
/// others at its sizes, and by a check in which only the cycle's nodes must finish.
fn reach(
    process: &Process,
    cured: &Hang,
    cycle: &[usize],
    account: &mut Account,
) -> Option<OtherHang> {
    let wanted = objects(process, cured, cycle);
    let shown_by = |hang: Hang| {
        let same = causes(process, &hang)
            .take(MOST)
            .find(|cycle| objects(process, &hang, cycle) == wanted)?;
        Some(OtherHang::new(&hang, &same, Arc::new(hang.last.clone())))
    };
    let by_a_run = account.spend(|account| {
        let (machine, shape) = (cured.witness.machine(process).ok()?, Shape::new(process));
        account.charge(machine.slots as u64).ok()?;
        let rows = |node: &Node| Some(cured.witness.sizes().get(&node.name).copied().unwrap_or(0));
        let sizes = process.nodes().iter().map(rows).collect();
        let end_of = |run| {
            let mut witness = Witness::new(process, &sizes, run, Vec::new());
            witness.tasks = machine.tasks;
            shown_by(replay::hang(&machine, witness).ok()?)
        };
        let schedules = if process.is_determinate() {
            1
        } else {
            SCHEDULES
        };
        end_of(cured.witness.run.clone()).or_else(|| {
            (0..schedules).find_map(|seed| {
                let policy = Policy {
                    until_rest: true,
                    ..Policy::random(&machine, &shape, seed)
                };
                let steps = account.left() / (schedules - seed);
                let run = account.share(steps, |account| {
                    sample::run(&machine, &sizes, &policy, true, account)
                });
                end_of(run.ok()?.stretches)
            })
        })
    });
    if by_a_run.is_some() || !process.is_service() {
        return by_a_run;
    }
    let mut others = Cure {
        excused: (0..process.nodes().len()).collect(),
        ..Cure::default()
    };
    cycle
        .iter()
        .for_each(|&index| _ = others.excused.remove(&cured.blocked[index].node));
    shown_by(others.first_hang(process, account)?)
}
