//! What makes a draft a process.

use std::collections::HashSet;
use std::fmt;
use std::ops::RangeInclusive;

use super::draft::{Draft, QueueSettings};
use super::limits;
use super::node::{Hold, Keep, Node, Read, Rows, Write};
use super::place::Place;
use super::script::{self, Event, Step};
use super::wired::{Process, Queue};

/// Why a [`Draft`] is no process.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invalid {
    /// What is wrong, and with which node or queue.
    pub message: String,
    /// Where that node or queue is declared.
    pub place: Option<Place>,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Invalid {}

type Checked = Result<(), String>;

fn require(holds: bool, message: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(message()) }
}

fn within(key: &str, value: u64, range: RangeInclusive<u64>) -> Checked {
    require(range.contains(&value), || {
        format!(
            "{key} must be from {} to {}, not {value}",
            range.start(),
            range.end()
        )
    })
}

fn in_node(node: &Node, checked: Checked) -> Result<(), Invalid> {
    checked.map_err(|why| Invalid {
        message: format!("node `{}`: {why}", node.name),
        place: node.place.clone(),
    })
}

fn in_queue(name: &str, settings: &QueueSettings, checked: Checked) -> Result<(), Invalid> {
    checked.map_err(|why| Invalid {
        message: format!("queue `{name}`: {why}"),
        place: settings.place.clone(),
    })
}

/// The checks that need no wiring, and that make wiring safe.
pub(super) fn draft(draft: &Draft) -> Result<(), Invalid> {
    whole(draft).map_err(|message| Invalid {
        message,
        place: None,
    })?;
    let mut names = HashSet::new();
    for node in &draft.nodes {
        in_node(
            node,
            require(names.insert(node.name.as_str()), || {
                "another node has this name".into()
            }),
        )?;
    }
    let used: HashSet<&String> = draft
        .nodes
        .iter()
        .flat_map(|node| node.inputs.iter().chain(&node.outputs))
        .collect();
    for node in &draft.nodes {
        in_node(node, lists(node, &names).and_then(|()| keys(node)))?;
    }
    for (name, settings) in &draft.queues {
        let used = require(used.contains(name), || {
            "it has settings, but no node reads or writes it".into()
        });
        in_queue(name, settings, used.and_then(|()| queue(settings)))?;
    }
    Ok(())
}

/// The checks that need the settings in force.
pub(super) fn wired(process: &Process) -> Result<(), Invalid> {
    for queue in process
        .queues()
        .iter()
        .filter(|queue| queue.limit > 0 && queue.initial > 0)
    {
        in_queue(
            &queue.name,
            &process.draft.queues[&queue.name],
            within("`initial`", queue.initial, 0..=queue.limit),
        )?;
    }
    for queue in process.queues() {
        if let Some(settings) = process
            .draft
            .queues
            .get(&queue.name)
            .filter(|own| own.split)
        {
            in_queue(&queue.name, settings, split(process, queue))?;
        }
    }
    for (index, node) in process.nodes().iter().enumerate() {
        if let Some(steps) = &node.script {
            let outputs: Vec<&Queue> = process
                .wiring(index)
                .outputs
                .iter()
                .map(|&queue| &process.queues[queue])
                .collect();
            in_node(node, Script { node, outputs }.steps(steps, false))?;
        }
    }
    Ok(())
}

fn split(process: &Process, queue: &Queue) -> Checked {
    let is_declared = |&writer: &usize| writer < process.declared_nodes;
    require(queue.writers.iter().any(is_declared), || {
        "it is split, but no node writes it".into()
    })?;
    let mut readers = queue.copies.iter().flat_map(|&copy| process.readers(copy));
    require(
        readers.all(|&reader| process.nodes()[reader].script.is_none()),
        || "it cannot be split, because a script reads it".into(),
    )
}

fn whole(draft: &Draft) -> Checked {
    within(
        "the number of nodes",
        draft.nodes.len() as u64,
        1..=limits::NODES as u64,
    )?;
    let ports = |node: &Node| {
        ((node.inputs.len() + node.outputs.len() + node.after.len()) as u64)
            .strict_mul(u64::from(node.threads.min(limits::THREADS)))
    };
    within(
        "the inputs and outputs of all threads",
        draft.nodes.iter().map(ports).sum(),
        0..=limits::PORTS as u64,
    )?;
    within("`bufferlen`", draft.bufferlen, 1..=limits::STRETCH)?;
    within("`queuelimit`", draft.queuelimit, 0..=limits::ROWS)
}

fn queue(settings: &QueueSettings) -> Checked {
    within(
        "`bufferlen`",
        settings.bufferlen.unwrap_or(1),
        1..=limits::STRETCH,
    )?;
    within(
        "`queuelimit`",
        settings.queuelimit.unwrap_or(0),
        0..=limits::ROWS,
    )?;
    within("`initial`", settings.initial, 0..=limits::ROWS)?;
    within(
        "the number of `groups`",
        settings.groups.len() as u64,
        0..=limits::GROUPS as u64,
    )?;
    settings
        .groups
        .iter()
        .try_for_each(|&size| within("a group's size", size, 1..=limits::STRETCH))?;
    require(settings.initial == 0 || settings.groups.is_empty(), || {
        "`initial` and `groups` do not go together".into()
    })
}

fn repeated(names: &[String]) -> Option<&String> {
    let mut seen = HashSet::new();
    names.iter().find(|name| !seen.insert(*name))
}

fn lists(node: &Node, nodes: &HashSet<&str>) -> Checked {
    let mut names = std::iter::once(&node.name)
        .chain(&node.inputs)
        .chain(&node.outputs);
    require(names.all(|name| !name.is_empty()), || {
        "a name is empty".into()
    })?;
    if let Some(name) = repeated(&node.outputs) {
        return Err(format!("`{name}` is among its outputs twice"));
    }
    if let Some(name) = repeated(&node.inputs).filter(|_| node.script.is_some()) {
        return Err(format!(
            "`{name}` is among its inputs twice, so its script cannot tell the copies apart"
        ));
    }
    match node
        .after
        .iter()
        .find(|name| !nodes.contains(name.as_str()))
    {
        Some(name) => Err(format!("`after` names `{name}`, which is no node")),
        None => Ok(()),
    }
}

fn keys(node: &Node) -> Checked {
    within("`threads`", node.threads.into(), 1..=limits::THREADS.into())?;
    within("`skip`", node.skip, 0..=limits::ROWS)?;
    within("`most`", node.most.unwrap_or(0), 0..=limits::ROWS)?;
    within("`copies`", node.copies, 0..=limits::ROWS)?;
    if let Rows::Exactly(rows) = node.rows {
        require(node.is_source(), || {
            "`rows` is for sources, which have no `in` and no `script`".into()
        })?;
        within("`rows`", rows, 0..=limits::ROWS)?;
    }
    if let Keep::Fraction { kept, of } = node.keep {
        within("the n of `keep: k/n`", of, 1..=limits::STRETCH)?;
        within("the k of `keep: k/n`", kept, 0..=of)?;
    }
    if let Hold::Rows(rows) = node.hold {
        within("`hold`", rows, 0..=limits::ROWS)?;
    }
    if let Write::RoundRobin { chunk } = node.write {
        within("`chunk`", chunk, 1..=limits::STRETCH)?;
    }
    let shares_work = !node.inputs.is_empty() && node.read == Read::Any && node.script.is_none();
    require(node.threads == 1 || shares_work, || {
        "`threads` needs inputs, `read: any` and no `script`".into()
    })?;
    node.script
        .as_deref()
        .map_or(Ok(()), |steps| script_size(node, steps))
}

fn script_size(node: &Node, steps: &[Step]) -> Checked {
    let plain = Node::new("");
    let row_keys = |node: &Node| {
        (
            node.read,
            node.skip,
            node.keep,
            node.most,
            node.copies,
            node.hold,
            node.write,
        )
    };
    require(row_keys(node) == row_keys(&plain), || {
        "a `script` replaces `read`, `skip`, `keep`, `most`, `copies`, `hold` and `write`".into()
    })?;
    let (mut count, mut deepest) = (0_u64, 0);
    script::walk(steps, 0, &mut |_, depth| {
        (count, deepest) = (count.strict_add(1), deepest.max(depth))
    });
    within(
        "the number of steps",
        count,
        0..=limits::SCRIPT_STEPS as u64,
    )?;
    within(
        "the nesting of steps",
        deepest as u64,
        0..=limits::SCRIPT_DEPTH as u64,
    )
}

struct Script<'a> {
    node: &'a Node,
    outputs: Vec<&'a Queue>,
}

impl Script<'_> {
    fn steps(&self, steps: &[Step], in_loop: bool) -> Checked {
        steps.iter().try_for_each(|step| self.step(step, in_loop))
    }

    fn step(&self, step: &Step, in_loop: bool) -> Checked {
        let count = |rows: &u64| within("a step's rows", *rows, 1..=limits::ROWS);
        match step {
            Step::Receive { queue, rows } => self.input(queue).and(count(rows)),
            Step::Drain(queue) | Step::CloseInput(queue) => self.input(queue),
            Step::Send { queue, rows } => self.output(queue).and(count(rows)),
            Step::Flush(queue) => self.plain_output(queue).map(drop),
            Step::CloseOutput(queue) => self.output(queue).map(drop),
            Step::Stop => Ok(()),
            Step::Break => require(in_loop, || "`break` stands outside any loop".into()),
            Step::Repeat { times, body } => {
                within("`repeat`", times.unwrap_or(0), 0..=limits::ROWS).and(self.steps(body, true))
            }
            Step::Each { queue, rows, body } => self
                .input(queue)
                .and(count(rows))
                .and(self.steps(body, true)),
            Step::Select { arms, .. } => {
                require(!arms.is_empty(), || {
                    "a `select` has nothing to wait for".into()
                })?;
                arms.iter()
                    .try_for_each(|arm| self.event(&arm.on).and(self.steps(&arm.then, in_loop)))
            }
            Step::Choose(branches) => {
                require(!branches.is_empty(), || {
                    "a `choose` has nothing to choose from".into()
                })?;
                branches
                    .iter()
                    .try_for_each(|steps| self.steps(steps, in_loop))
            }
        }
    }

    fn event(&self, event: &Event) -> Checked {
        match event {
            Event::Receive(queue) | Event::End(queue) => self.input(queue),
            Event::Send(queue) => require(self.plain_output(queue)?.copies.len() <= 1, || {
                format!(
                    "a `select` cannot send to `{queue}`, which has several readers; put a node between"
                )
            }),
        }
    }

    fn input(&self, name: &String) -> Checked {
        require(self.node.inputs.contains(name), || {
            format!("its script reads `{name}`, which is not in its `in`")
        })
    }

    fn output(&self, name: &str) -> Result<&Queue, String> {
        let found = self.outputs.iter().find(|queue| queue.name == name);
        found
            .copied()
            .ok_or_else(|| format!("its script writes `{name}`, which is not in its `out`"))
    }

    fn plain_output(&self, name: &str) -> Result<&Queue, String> {
        let queue = self.output(name)?;
        require(queue.groups.is_empty(), || {
            format!("`{name}` has groups, which a `flush` or a `select` could split")
        })?;
        Ok(queue)
    }
}
