//! The proofs that need no run: counting, balancing, and taking the process apart.

use forebay_model::Process;
use forebay_model::graph::Shape;
use forebay_model::machine::Machine;
use forebay_model::process::Rows;
use forebay_model::process::limits::ROWS;

use crate::account::Account;
use crate::apart::{self, Part};
use crate::balance::{Balanced, Guide, balance};
use crate::counting::{Counted, Suspect, count};
use crate::finding::Basis;
use crate::unrefused;

/// Counting is made for plain processes, so balancing gets only this part of the budget there, and only few nodes.
const PARTS_IF_PLAIN: u64 = 64;
const MOST_PLAIN_NODES: usize = 16;

/// What is known of a process that was not proved safe.
#[derive(Default)]
pub(crate) struct Doubts {
    pub suspects: Vec<Suspect>,
    pub guides: Vec<Guide>,
    /// No run hangs when each open source has the same size below this.
    pub safe_below: u64,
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
        Err(doubts) if !machine.process.is_plain() => doubts,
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
    if !process.is_plain() && unrefused::proves(machine) {
        return Ok(Basis::Structure);
    }
    let mut doubts =
        match account.share(account.left() / 2, |account| count(machine, shape, account)) {
            Counted::Safe(basis) => return Ok(basis),
            Counted::Open {
                suspects,
                safe_below,
            } => Doubts {
                suspects,
                safe_below,
                ..Doubts::default()
            },
        };
    let one_run_decides = process.is_determinate() && process.open_sources().next().is_none();
    if one_run_decides
        || shape.never_finishes
        || (process.is_plain() && process.nodes().len() > MOST_PLAIN_NODES)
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
        None => {}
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

/// The process with sources of any size, if it has some of a given size.
fn opened(process: &Process) -> Option<Process> {
    let mut draft = process.to_draft();
    draft
        .nodes
        .iter_mut()
        .for_each(|node| node.rows = Rows::Any);
    (draft != *process.draft()).then(|| draft.build().ok())?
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
        let (own, shape) = (Machine::new(&part.process), Shape::new(&part.process));
        let proved = account
            .charge(own.slots as u64)
            .map_or(Err(Doubts::default()), |()| {
                in_one_piece(&own, &shape, account)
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
        if let Some(own) = sources
            .iter()
            .find_map(|source| part.nodes.binary_search(source).ok())
        {
            sources
                .iter()
                .for_each(|&source| sizes[source] = guide.sizes[own]);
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
