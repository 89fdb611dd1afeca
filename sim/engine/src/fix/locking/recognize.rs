//! Finds a process's locks: its permits, and the channels that its scripts use as one.

use std::collections::{BTreeSet, HashMap};

use forebay_model::process::script::Mention;
use forebay_model::process::{Keep, Launch, Queue, Step};
use forebay_model::{Draft, Node, Process};

use super::lock::{Handover, Lock, Means, Op};
use crate::account::Account;
use crate::room::Bound;

pub(in crate::fix) struct Locks<'a> {
    process: &'a Process,
    pub all: Vec<Lock<'a>>,
}

impl<'a> Locks<'a> {
    /// `None` if the budget does not suffice, since each queue takes a walk through its users' scripts.
    pub fn of(process: &'a Process, account: &mut Account) -> Option<Self> {
        let walks = |node: &Node| {
            let ports = (node.inputs.len() + node.outputs.len()) as u64;
            node.script_size().saturating_mul(ports)
        };
        let steps = process
            .nodes()
            .iter()
            .map(walks)
            .fold(0, u64::saturating_add);
        account
            .afford(steps)
            .then(|| Self::among(process, |_| true))
    }

    fn among(process: &'a Process, may_be_one: impl Fn(&Queue) -> bool) -> Self {
        let permits = (0..process.permits().len()).map(|index| of_permits(process, index));
        let queues = process
            .queues()
            .iter()
            .filter(|queue| may_be_one(queue))
            .flat_map(|queue| {
                let tokens = (queue.initial > 0).then_some(Means::Tokens);
                let slots = (queue.can_block() && queue.limit > 0).then_some(Means::Slots);
                let mut means = tokens.into_iter().chain(slots);
                means.find_map(|means| of_queue(process, queue, means))
            });
        Self {
            process,
            all: permits.chain(queues).collect(),
        }
    }

    /// Those of an edited process. An edit makes no lock of a channel that was none.
    pub fn after_edits<'e>(&self, edited: &'e Process) -> Locks<'e> {
        Locks::among(edited, |queue| self.made_of(&queue.name).is_some())
    }

    /// The one that a queue or a channel serves as.
    pub fn made_of(&self, queue: &String) -> Option<&Lock<'a>> {
        let is_it = |lock: &&Lock| lock.means != Means::Permits && lock.name == queue;
        self.all.iter().find(is_it)
    }

    pub fn of_bound(&self, bound: Bound) -> Option<&Lock<'a>> {
        match bound {
            Bound::Permits(permits) => Some(&self.all[permits]),
            Bound::Queue(_) => self.made_of(bound.name(self.process)),
        }
    }

    /// Whether all that runs under a lock still does so in the `changed` process, unless it `may_leave`.
    pub fn still_guard(&self, changed: &Draft, may_leave: impl Fn(&Mention) -> bool) -> bool {
        let old = self.process.nodes();
        let edited = Vec::from_iter((0..old.len()).filter(|&at| old[at] != changed.nodes[at]));
        let added = old.len()..changed.nodes.len();
        let is_code = |mention: &Mention| match mention {
            Mention::Acquires(..) | Mention::Releases(..) => false,
            Mention::Reads(queue) | Mention::Writes(queue) => self.made_of(queue).is_none(),
            _ => true,
        };
        self.all.iter().all(|lock| {
            let mut missing: HashMap<Mention, usize> = HashMap::new();
            for mention in edited.iter().flat_map(|&at| lock.trace(&old[at]).guarded) {
                *missing.entry(mention).or_default() += 1;
            }
            let now = edited.iter().copied().chain(added.clone());
            for mention in now.flat_map(|at| lock.trace(&changed.nodes[at]).guarded) {
                (missing.entry(mention)).and_modify(|left| *left = left.saturating_sub(1));
            }
            (missing.iter())
                .all(|(mention, &left)| left == 0 || !is_code(mention) || may_leave(mention))
        })
    }
}

fn of_permits(process: &Process, index: usize) -> Lock<'_> {
    let (shared, bound) = (&process.permits()[index], Bound::Permits(index));
    let users = BTreeSet::from_iter(shared.waiters.iter().chain(&shared.givers).copied());
    let mut lock = Lock::new(&shared.name, Means::Permits);
    let mut gathers_all = false;
    for &user in &users {
        let all = Some(bound.now(process));
        process.nodes()[user].each_step(|step| gathers_all |= lock.gathered_by(step) == all);
    }
    lock.is_exclusive = gathers_all || bound.is_lock(process);
    follow(process, &mut lock, users);
    lock
}

/// A queue is a lock if some node takes from it and then gives the same back, or hands on exactly what it took.
fn of_queue<'a>(process: &'a Process, queue: &'a Queue, means: Means) -> Option<Lock<'a>> {
    let readers = queue.copies.iter().flat_map(|&copy| process.readers(copy));
    let users = BTreeSet::from_iter(readers.chain(&queue.writers).copied());
    let nodes = || users.iter().map(|&user| &process.nodes()[user]);
    let mut lock = Lock::new(&queue.name, means);
    let uses_it = |node: &Node| !lock.ops(script(node)).is_empty();
    if !nodes().any(uses_it) {
        return None;
    }
    let is_contended = users.len() > 1
        || nodes().any(|node| node.threads > 1)
        || (users.iter()).any(|&user| process.wiring(user).launch == Launch::Spawned);
    let is_paired = nodes().any(|node| pairs(&lock, script(node), is_contended));
    let involved = follow(process, &mut lock, users.clone());
    let traces = Vec::from_iter((involved.iter()).map(|&at| lock.trace(&process.nodes()[at])));
    let overdraws = traces.iter().any(|trace| trace.overdraws);
    let is_one_for_one = !overdraws && !traces.iter().any(|trace| trace.piles_up);
    let handed_on = BTreeSet::from_iter(traces.into_iter().flat_map(|trace| trace.handed_on));
    let count = lock.handover.as_ref().map(|handover| handover.count);
    lock.is_exclusive = match means {
        Means::Tokens => queue.initial == 1,
        _ => queue.limit == 1,
    };
    // A list of work also gets back what is taken from it, but sometimes more and sometimes less.
    let is_lock = match is_paired {
        true => !(overdraws && lock.leaks && means == Means::Tokens),
        false => is_one_for_one && count.is_some_and(|count| handed_on.last() == Some(&count)),
    };
    let is_work_list =
        means == Means::Slots && lock.leaks && nodes().any(|node| adds_work(&lock, node));
    (is_lock && !is_work_list).then_some(lock)
}

/// Whether a node receives from a channel and then sends more than that to it, as a crawler does.
fn adds_work(lock: &Lock, node: &Node) -> bool {
    let most_held = lock.trace(node).most_held;
    let is_less = |op: &Op| matches!(*op, Op::Give(count) if count < most_held);
    let ops = lock.ops(script(node));
    let mut rest = ops.iter().skip_while(|op| !is_less(op));
    rest.any(|op| matches!(op, Op::Take(_)))
}

fn script(node: &Node) -> &[Step] {
    node.script.as_deref().unwrap_or_default()
}

/// Whether a script begins by taking the lock, and gives it back in the same round of its loops.
/// A thread that has a channel to itself may be using it as a buffer, so more is asked of it.
fn pairs(lock: &Lock, script: &[Step], is_contended: bool) -> bool {
    let mut ops = Vec::new();
    ops_in_loops(lock, script, &[], &mut ops);
    let Some((Op::Take(count), taken_in)) = ops.first() else {
        return false;
    };
    let is_among = |step: &&Step| taken_in.iter().any(|taken| std::ptr::eq(*taken, *step));
    let is_counted = |step: &&Step| matches!(step, Step::Repeat { times: Some(_), .. });
    ops.iter().any(|(op, loops)| match op {
        Op::Take(_) => false,
        Op::Give(_) if is_contended => loops.iter().all(|step| is_among(step) || is_counted(step)),
        Op::Give(given) => {
            given == count && loops.len() == taken_in.len() && loops.iter().all(is_among)
        }
    })
}

/// Each with the loops around it.
fn ops_in_loops<'s>(
    lock: &Lock,
    steps: &'s [Step],
    around: &[&'s Step],
    ops: &mut Vec<(Op, Vec<&'s Step>)>,
) {
    for step in steps {
        ops.extend(lock.op(step).map(|op| (op, around.to_vec())));
        let is_loop = matches!(step, Step::Repeat { .. } | Step::Each { .. });
        let inner = Vec::from_iter(around.iter().copied().chain(is_loop.then_some(step)));
        for (branch, steps) in step.branches().into_iter().enumerate() {
            if let Step::Select { arms, .. } = step {
                ops.extend((lock.op_of_arm(&arms[branch].on)).map(|op| (op, around.to_vec())));
            }
            ops_in_loops(lock, steps, &inner, ops);
        }
    }
}

/// Finds how the lock is handed on and whether it leaks. Gives its `users` and the nodes that pass it along.
///
/// A node that gives it back without having taken it got it from a spawner that takes it, or with the last
/// row that it read before, or else at its launch. The same goes for whoever handed it that, and so on
/// back to a node that takes it.
fn follow<'a>(
    process: &'a Process,
    lock: &mut Lock<'a>,
    mut users: BTreeSet<usize>,
) -> BTreeSet<usize> {
    let ops = |node: usize| lock.ops(script(&process.nodes()[node]));
    let takes = |node: usize| ops(node).iter().any(|op| matches!(op, Op::Take(_)));
    let (mut handover, mut heirs) = (Handover::default(), Vec::new());
    for &user in &users {
        if let Some(&Op::Give(count)) = ops(user).first() {
            handover.count = count;
            heirs.push((user, lock.name));
        }
    }
    let (mut is_traced, mut is_dropped) = (heirs.is_empty(), false);
    while let Some((heir, passed_to)) = heirs.pop() {
        let node = &process.nodes()[heir];
        is_dropped |= node.keep != Keep::All || node.skip > 0 || node.most.is_some();
        let wiring = process.wiring(heir);
        let carriers = match wiring.launch == Launch::Spawned
            && wiring.launchers.iter().any(|&launcher| takes(launcher))
        {
            true => Vec::new(),
            false => read_before(node, passed_to),
        };
        let mut givers = Vec::new();
        if carriers.is_empty() && handover.tasks.insert(&node.name) {
            givers.extend((wiring.launchers.iter()).map(|&launcher| (launcher, &node.name)));
        }
        for carrier in carriers {
            if handover.carriers.insert(carrier) {
                let queue = &process.queues()[process.queue_named(carrier)];
                givers.extend(queue.writers.iter().map(|&writer| (writer, carrier)));
            }
        }
        for (giver, passed_to) in givers {
            users.insert(giver);
            match takes(giver) {
                true => is_traced = true,
                false => heirs.push((giver, passed_to)),
            }
        }
    }
    if lock.means == Means::Permits
        && handover.carriers.is_empty()
        && let [task] = Vec::from_iter(&handover.tasks)[..]
        && let Some(count) = taken_for(process, lock, task)
    {
        handover.count = handover.count.max(count);
    }
    lock.handover = is_traced.then_some(handover);
    let leaks = |&user: &usize| !lock.trace(&process.nodes()[user]).leaks.is_empty();
    lock.leaks = is_traced && (is_dropped || users.iter().any(leaks));
    users
}

/// What is taken right before every spawn of a task, by spawners that give nothing back themselves.
fn taken_for(process: &Process, lock: &Lock, task: &String) -> Option<u64> {
    let mut taken = Vec::new();
    let spawns = |node: &&Node| node.mentions().contains(&Mention::Spawns(task));
    for spawner in process.nodes().iter().filter(spawns) {
        let ops = lock.ops(script(spawner)).into_iter();
        taken.extend(ops.filter(|op| matches!(op, Op::Give(_))).map(Some));
        let mut lists = vec![script(spawner)];
        spawner.each_step(|step| lists.extend(step.branches().into_iter().map(Vec::as_slice)));
        for steps in lists {
            let is_spawn = |&at: &usize| matches!(&steps[at], Step::Spawn(own) if own == task);
            let before = |at: usize| lock.op(steps[..at].last()?);
            taken.extend((0..steps.len()).filter(is_spawn).map(before));
        }
    }
    taken.dedup();
    match taken[..] {
        [Some(Op::Take(count))] => Some(count),
        _ => None,
    }
}

/// The queue that a script last reads before it first uses this lock, queue or task. All inputs of a plain node.
fn read_before<'a>(node: &'a Node, name: &String) -> Vec<&'a String> {
    if node.script.is_none() {
        return node.inputs.iter().collect();
    }
    let mut last = None;
    for mention in node.mentions() {
        match mention {
            Mention::Reads(own)
            | Mention::Writes(own)
            | Mention::Releases(own, _)
            | Mention::Starts(own)
            | Mention::Spawns(own)
                if own == name =>
            {
                break;
            }
            Mention::Reads(queue) => last = Some(queue),
            _ => {}
        }
    }
    Vec::from_iter(last)
}
