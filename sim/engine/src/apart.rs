//! Takes a process apart, so that each part can get the proof that suits it.
//!
//! A *cut* removes one reader's copy of a queue. The writers' part then sends to nobody, and the
//! reader's part gets a *stand-in*: a source of any size. If all parts are safe, so is the whole:
//!
//! - **Queues that never block,** where no way leads back from the reader's part. The writers'
//!   part never notices the other, so it can finish first. What it sent is one of the stand-in's sizes.
//! - **A bridge,** which is the only tie between two parts. From any state the writers' part has a
//!   run that finishes, and sends k more rows. The reader's part has one with a stand-in that has k rows
//!   left. Follow the second, and whenever it has the stand-in send, follow the first up to its next send.
//!
//! A daemon can fail a run until the last other node has finished, which may be in another part. So a
//! part whose daemons can fail gets one more node, which does nothing and may finish at any time.
//!
//! A part that hangs proves nothing, since the real writers may never send so many rows.

use forebay_model::graph::{blocks, components};
use forebay_model::machine::Machine;
use forebay_model::process::soundness::Method;
use forebay_model::process::{Event, Launch, Queue, Step};
use forebay_model::{Draft, Node, Process};
use hashbrown::HashSet;

pub(crate) struct Part {
    pub process: Process,
    /// The index in the whole of each of its nodes. Stand-ins follow them.
    pub nodes: Vec<usize>,
    /// Whether it can finish wherever the whole can.
    pub is_lenient: bool,
}

impl Part {
    pub fn has_stand_ins(&self) -> bool {
        self.nodes.len() < self.process.nodes().len()
    }
}

/// The process as one part.
pub(crate) fn whole(machine: &Machine) -> Option<Part> {
    part(machine, (0..machine.programs.len()).collect())
}

/// Its parts, if it has several.
pub(crate) fn parts(machine: &Machine) -> Option<Vec<Part>> {
    let process = machine.process;
    if !process.suits(Method::Locality) {
        return None;
    }
    let (nodes, Ties { fixed, mut cuts }) = (process.nodes().len(), ties(machine));
    let vertices = nodes + process.queues().len();
    let both_ways = |&(one, other): &(usize, usize)| [(one, other), (other, one)];
    let numbered = |sets: Vec<Vec<usize>>| {
        let mut number_of = vec![0; vertices];
        sets.iter()
            .enumerate()
            .for_each(|(number, set)| set.iter().for_each(|&vertex| number_of[vertex] = number));
        number_of
    };
    // A queue that can block ties both ways, and one that cannot only leads downstream.
    let blocking = cuts
        .iter()
        .filter(|cut| process.queues()[cut.0 - nodes].can_block());
    let group = numbered(components(
        vertices,
        fixed
            .iter()
            .chain(blocking)
            .flat_map(both_ways)
            .chain(cuts.iter().copied()),
    ));
    cuts.retain(|&(queue, reader)| group[queue] == group[reader]);
    let edges = [&cuts[..], &fixed[..]].concat();
    let is_bridge: Vec<bool> = blocks(vertices, &edges)
        .iter()
        .take(cuts.len())
        .map(Option::is_none)
        .collect();
    let connected = |is_cut: &dyn Fn(usize) -> bool| {
        let kept = edges
            .iter()
            .enumerate()
            .filter(|&(edge, _)| !(is_bridge.get(edge) == Some(&true) && is_cut(edge)));
        components(vertices, kept.flat_map(|(_, edge)| both_ways(edge)))
    };
    // Between plain nodes a cut would only lose the sizes.
    let finest = numbered(connected(&|_| true));
    let is_plain = |node: usize| {
        process.nodes()[node].is_plain()
            && process.wiring(node).launch == Launch::AtOnce
            && !process.uses_a_channel(node)
    };
    let unusual: HashSet<usize> = (0..nodes)
        .filter(|&node| !is_plain(node))
        .map(|node| finest[node])
        .collect();
    let sets = connected(&|edge| {
        unusual.contains(&finest[edges[edge].0]) || unusual.contains(&finest[edges[edge].1])
    });
    let only_nodes = |mut set: Vec<usize>| {
        set.retain(|&vertex| vertex < nodes);
        set.sort_unstable();
        (!set.is_empty()).then_some(set)
    };
    let sets: Vec<Vec<usize>> = sets.into_iter().filter_map(only_nodes).collect();
    let outlasted = |set: Vec<usize>| {
        let part = part(machine, set)?;
        let process = outlasted(part.process)?;
        Some(Part { process, ..part })
    };
    (sets.len() > 1).then(|| sets.into_iter().map(outlasted).collect())?
}

/// The part with a node for the rest of the process, if its daemons can fail.
pub(crate) fn outlasted(part: Process) -> Option<Process> {
    let nodes = part.nodes();
    if !nodes.iter().any(|node| node.daemon) || !Machine::new(&part).daemons_may_fail() {
        return Some(part);
    }
    let longest = nodes
        .iter()
        .map(|node| &node.name)
        .max_by_key(|name| name.len())?;
    let rest = Node::new(format!("{longest}.rest")).script([Step::Stop]);
    part.to_draft().node(rest).build().ok()
}

/// The edges of a graph whose vertices are the nodes, and then the queues.
struct Ties {
    fixed: Vec<(usize, usize)>,
    /// From a queue to a reader.
    cuts: Vec<(usize, usize)>,
}

fn ties(machine: &Machine) -> Ties {
    let (process, nodes) = (machine.process, machine.programs.len());
    let (mut fixed, mut cuts, uses) = (Vec::new(), Vec::new(), Uses::of(process));
    for (index, queue) in process.queues().iter().enumerate() {
        fixed.extend(queue.writers.iter().map(|&writer| (nodes + index, writer)));
        let ties = if may_be_cut(machine, queue, &uses) {
            &mut cuts
        } else {
            &mut fixed
        };
        ties.extend(
            queue
                .copies
                .iter()
                .flat_map(|&copy| process.readers(copy))
                .map(|&reader| (nodes + index, reader)),
        );
    }
    for node in 0..nodes {
        fixed.extend(
            machine.awaited_by[node]
                .iter()
                .filter(|&&other| other != node)
                .map(|&other| (node, other)),
        );
    }
    for shared in process.permits().iter().chain(process.variables()) {
        let users = [&shared.waiters[..], &shared.givers[..]].concat();
        fixed.extend(
            users
                .windows(2)
                .filter(|pair| pair[0] != pair[1])
                .map(|pair| (pair[0], pair[1])),
        );
    }
    Ties { fixed, cuts }
}

/// The queues that some script tests for room, and those that one flushes.
#[derive(Default)]
struct Uses<'a> {
    tested: HashSet<&'a String>,
    flushed: HashSet<&'a String>,
}

impl<'a> Uses<'a> {
    fn of(process: &'a Process) -> Self {
        let mut uses = Self::default();
        for node in process.nodes() {
            node.each_step(|step| match step {
                Step::Select { arms, .. } => {
                    let sends = arms.iter().filter(|arm| matches!(arm.on, Event::Send(_)));
                    uses.tested.extend(sends.filter_map(|arm| arm.on.queue()))
                }
                Step::Flush(name) => _ = uses.flushed.insert(name),
                _ => {}
            });
        }
        uses
    }
}

/// Whether a stand-in can do all that the writers can, and they do not notice the readers but by waiting.
fn may_be_cut(machine: &Machine, queue: &Queue, uses: &Uses) -> bool {
    let process = machine.process;
    let must_finish = |&writer: &usize| {
        !machine.is_daemon(writer) && process.wiring(writer).launch == Launch::AtOnce
    };
    let (tests_for_room, flushes) = (
        uses.tested.contains(&queue.name),
        uses.flushed.contains(&queue.name),
    );
    let has_one_thread =
        matches!(queue.writers[..], [writer] if process.nodes()[writer].threads == 1);
    let has_usual_buffers =
        (has_one_thread && !flushes) || (queue.bufferlen == 1 && queue.groups.is_empty());
    // A stand-in is at most one buffer further with one copy than with the next. Several threads can
    // be a buffer further each.
    let keeps_copies_abreast = has_one_thread || queue.copies.len() <= 1;
    queue.capacity.is_none()
        && keeps_copies_abreast
        && !queue.split
        && queue.initial == 0
        && queue.writers.iter().all(must_finish)
        && !(tests_for_room && queue.can_block())
        && (has_usual_buffers || ignores_buffers(machine, queue))
        && !is_fed(machine, queue)
}

/// Whether a source writes it, and has no other tie. Such a source keeps its size by staying with its reader.
pub(crate) fn is_fed(machine: &Machine, queue: &Queue) -> bool {
    let (process, &[source]) = (machine.process, &queue.writers[..]) else {
        return false;
    };
    let (node, wiring) = (&process.nodes()[source], process.wiring(source));
    node.is_source()
        && !node.daemon
        && wiring.outputs.len() == 1
        && wiring.after.is_empty()
        && machine.awaited_by[source].is_empty()
        && queue.copies.len() == 1
}

/// Whether its only reader is one thread that waits for rows one at a time, and never acts on their absence.
///
/// That thread does the same however the rows are cut into buffers. And if it leaves no more than the
/// limit unread, the last buffer fits, whatever its length.
fn ignores_buffers(machine: &Machine, queue: &Queue) -> bool {
    let &[copy] = &queue.copies[..] else {
        return false;
    };
    let &[reader] = machine.readers(copy) else {
        return false;
    };
    let node = &machine.process.nodes()[reader];
    let takes_single_rows = if node.script.is_some() {
        !machine.programs[reader].prefers
    } else {
        node.inputs.len() == 1
    };
    takes_single_rows
        && node.threads == 1
        && !machine.is_spawned(reader)
        && !queue.drops
        && queue.initial == 0
}

/// These nodes, with single rows in each queue that a source feeds to a reader that [`ignores_buffers`].
fn part(machine: &Machine, nodes: Vec<usize>) -> Option<Part> {
    let (process, whole) = (machine.process, machine.process.draft());
    let mut draft = Draft::new(&whole.name).system(whole.bufferlen, whole.queuelimit);
    (draft.like, draft.bytelimit, draft.rowbytes) = (whole.like, whole.bytelimit, whole.rowbytes);
    let mut is_lenient = true;
    for &index in &nodes {
        let (node, wiring) = (&process.nodes()[index], process.wiring(index));
        for name in node.inputs.iter().chain(&node.outputs) {
            draft.channels.extend(
                whole
                    .channels
                    .get(name)
                    .map(|channel| (name.clone(), channel.clone())),
            );
            if let Some(queue) = whole.queues.get(name) {
                draft
                    .queues
                    .entry(name.clone())
                    .or_insert_with(|| queue.clone());
            }
        }
        for queue in wiring
            .inputs
            .iter()
            .map(|&copy| process.queue_of(copy))
            .filter(|queue| queue.capacity.is_none())
        {
            let is_cut = queue
                .writers
                .first()
                .is_some_and(|writer| nodes.binary_search(writer).is_err());
            let is_batched = queue.bufferlen > 1 || !queue.groups.is_empty();
            if is_batched && (is_cut || is_fed(machine, queue)) && ignores_buffers(machine, queue) {
                let settings = draft.queues.entry(queue.name.clone()).or_default();
                (settings.bufferlen, settings.queuelimit, settings.groups) =
                    (Some(1), Some(queue.limit), Vec::new());
                is_lenient &= !queue.can_block();
            }
            is_lenient &= !is_cut;
            if let Some(settings) = draft.queues.get_mut(&queue.name) {
                settings.split &= queue.split;
            }
        }
        draft.nodes.push(node.clone());
    }
    if draft.nodes.iter().any(|node| node.script.is_some()) {
        draft.permits.clone_from(&whole.permits);
        draft.variables.clone_from(&whole.variables);
    }
    Some(Part {
        process: draft.build().ok()?,
        nodes,
        is_lenient,
    })
}
