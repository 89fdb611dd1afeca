//! The proofs that need no run: counting, balancing, and taking the process apart.

use forebay_model::graph::Shape;
use forebay_model::machine::Machine;
use forebay_model::process::Rows;
use forebay_model::process::limits::ROWS;
use forebay_model::{Node, Process};

use crate::account::Account;
use crate::aim::{self, Pace};
use crate::apart::{self, Part};
use crate::balance::{Balanced, Guide, balance};
use crate::counting::{Counted, Suspect, count};
use crate::finding::Basis;
use crate::sample::{self, End};
use crate::unfed::unfed;

/// Counting is made for plain processes, so balancing gets only this part of the budget there, and only few nodes.
const PARTS_IF_PLAIN: u64 = 64;
const MOST_PLAIN_NODES: usize = 16;
/// The same for a process with scripts or channels, if counting could read those.
const MOST_COUNTED_NODES: usize = 64;

/// What is known of a process that was not proved safe.
#[derive(Default)]
pub(crate) struct Doubts {
    pub suspects: Vec<Suspect>,
    pub guides: Vec<Guide>,
    /// No run hangs when each open source has the same size below this.
    pub safe_below: u64,
    /// The same, by counting alone.
    pub counted_below: u64,
    /// Whether a run hangs at `safe_below` rows, so that no proof can say more.
    pub is_tight: bool,
    pub never_finishes: bool,
    /// The nodes of the parts that were not proved, if some were.
    pub undecided: Vec<usize>,
}

/// Decides a part by running it and searching it, and says whether it is safe.
pub(crate) type Explore<'a> = &'a dyn Fn(&Process, Doubts, &mut Account) -> bool;

pub(crate) fn prove(
    machine: &Machine,
    shape: &Shape,
    explore: Explore,
    account: &mut Account,
) -> Result<Basis, Doubts> {
    let mut doubts = match in_one_piece(machine, shape, account) {
        Err(doubts) if !machine.process.is_plain() && !doubts.is_tight => doubts,
        settled => return settled,
    };
    if account.share(account.left() / 2, |account| {
        by_parts(machine, &mut doubts, explore, account)
    }) {
        Ok(Basis::Parts)
    } else {
        Err(doubts)
    }
}

fn in_one_piece(machine: &Machine, shape: &Shape, account: &mut Account) -> Result<Basis, Doubts> {
    let process = machine.process;
    let mut doubts =
        match account.share(account.left() / 2, |account| count(machine, shape, account)) {
            Counted::Safe(basis) => return Ok(basis),
            Counted::Open {
                suspects,
                safe_below,
            } => Doubts {
                suspects,
                safe_below,
                counted_below: safe_below,
                ..Doubts::default()
            },
        };
    let one_run_decides = process.is_determinate() && process.open_sources().next().is_none();
    doubts.is_tight = !process.is_plain() && is_tight(machine, shape, &doubts, account);
    let most_nodes = match () {
        () if process.is_plain() => MOST_PLAIN_NODES,
        () if doubts.suspects.is_empty() => usize::MAX,
        () => MOST_COUNTED_NODES,
    };
    if one_run_decides
        || doubts.is_tight
        || shape.never_finishes
        || process.nodes().len() > most_nodes
    {
        return Err(doubts);
    }
    let steps = account.left()
        / if process.is_plain() {
            PARTS_IF_PLAIN
        } else {
            3
        };
    let Some(whole) = apart::whole(machine) else {
        return Err(doubts);
    };
    match account.share(steps, |account| balance(&whole.process, account)) {
        Some(Balanced { is_safe: true, .. }) => return Ok(Basis::Balance),
        Some(balanced) => {
            doubts.safe_below = doubts.safe_below.max(balanced.safe_below);
            doubts.never_finishes = balanced.never_finishes && whole.is_lenient;
            doubts.guides = balanced.guides;
        }
        None => {
            let balanced = |process: Process| {
                let whole = apart::whole(&Machine::new(&process))?;
                account.share(steps, |account| balance(&whole.process, account))
            };
            if unfed(machine)
                .and_then(balanced)
                .is_some_and(|balanced| balanced.is_safe)
            {
                return Ok(Basis::Balance);
            }
        }
    }
    // Tasks may be spawned long after some have hung. The smallest size shows how those do.
    if (0..process.nodes().len()).any(|node| machine.is_spawned(node))
        && !doubts.guides.is_empty()
        && let Some(opened) = opened(&whole.process)
    {
        let small = account
            .share(steps / 2, |account| balance(&opened, account))
            .unwrap_or_default();
        doubts.guides.splice(..0, small.guides.into_iter().take(2));
    }
    Err(doubts)
}

/// Whether a run that aims at the likeliest suspect hangs at the first size that counting left open.
fn is_tight(machine: &Machine, shape: &Shape, doubts: &Doubts, account: &mut Account) -> bool {
    let Some(suspect) = doubts.suspects.first().filter(|_| doubts.safe_below > 0) else {
        return false;
    };
    let policy = aim::against(machine, shape, suspect, Pace::Together, 0);
    let sizes = machine.sizes(Some(doubts.safe_below));
    let run = account.part(8, |account| {
        sample::run(machine, &sizes, &policy, true, account)
    });
    run.is_ok_and(|run| run.end == End::Stuck)
}

/// The process with sources of any size, if it has some of a given size. Those sizes are among its own.
pub(crate) fn opened(process: &Process) -> Option<Process> {
    let is_sized = |node: &Node| node.is_source() && node.rows != Rows::Any;
    process.nodes().iter().find(|node| is_sized(node))?;
    let mut draft = process.to_draft();
    // Sources that name one dataset but differ in size must stay free to.
    for (number, sources) in process.datasets().into_iter().enumerate() {
        for source in sources {
            let node = &mut draft.nodes[source];
            (node.rows, node.dataset) = (Rows::Any, Some(number.to_string()));
        }
    }
    draft.build().ok()
}

/// Says whether every part is safe. If not, adds what the others showed.
pub(crate) fn by_parts(
    machine: &Machine,
    doubts: &mut Doubts,
    explore: Explore,
    account: &mut Account,
) -> bool {
    let Some(parts) = apart::parts(machine) else {
        return false;
    };
    let (mut safe_below, mut undecided) = (ROWS, Vec::new());
    for part in &parts {
        let (of_part, shape) = (Machine::new(&part.process), Shape::new(&part.process));
        let proved = account
            .charge(of_part.slots as u64)
            .map_or(Err(Doubts::default()), |()| {
                in_one_piece(&of_part, &shape, account)
            });
        let Err(left) = proved else { continue };
        let (own_below, guides) = if part.has_stand_ins() {
            (0, Vec::new())
        } else {
            (left.safe_below, left.guides.clone())
        };
        doubts.never_finishes |= left.never_finishes && part.is_lenient;
        if !account.share(account.left() / 4, |account| {
            explore(&part.process, left, account)
        }) {
            safe_below = safe_below.min(own_below);
            undecided.extend(&part.nodes);
            doubts.guides.extend(
                guides
                    .into_iter()
                    .map(|guide| in_whole(machine, part, guide)),
            );
        }
    }
    doubts.safe_below = doubts.safe_below.max(safe_below);
    undecided.sort_unstable();
    let is_safe = undecided.is_empty();
    if undecided.len() < machine.programs.len() {
        doubts.undecided = undecided;
    }
    is_safe
}

/// The open sources of other parts get the guide's largest size.
fn in_whole(machine: &Machine, part: &Part, guide: Guide) -> Guide {
    let largest = part
        .process
        .open_sources()
        .filter_map(|source| guide.sizes[source])
        .max();
    let mut sizes = machine.sizes(Some(largest.unwrap_or(0)));
    for sources in machine.process.open_datasets() {
        if let Some(position) = sources
            .iter()
            .find_map(|source| part.nodes.binary_search(source).ok())
        {
            sources
                .iter()
                .for_each(|&source| sizes[source] = guide.sizes[position]);
        }
    }
    let rations = guide
        .rations
        .into_iter()
        .map(|((node, position, arm), moves)| ((part.nodes[node], position, arm), moves));
    Guide {
        sizes,
        rations: rations.collect(),
        tasks: guide.tasks,
    }
}
