//! What makes a draft a process.

use std::collections::HashSet;

use super::draft::{Draft, QueueSettings};
use super::limits;
use super::node::{Hold, Keep, Node, Read, Rows, Write};
use super::rules::{Checked, Invalid, repeated, require, within};
use super::validate_script::{Script, names_are_declared, script_size};
use super::validate_service;
use super::wired::{Process, Queue};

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
        in_node(node, names_are_declared(node, draft, &names))?;
        in_node(node, validate_service::inputs(node, draft))?;
    }
    if let Some(node) = validate_service::started_and_spawned(draft) {
        return in_node(node, Err("it is both started and spawned".into()));
    }
    validate_service::declarations(draft, &used)?;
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
    let draft = &process.draft;
    let lacks_a_size = |queue: &&Queue| {
        queue.capacity.is_none()
            && draft.bytelimit_of(&queue.name) > 0
            && draft.rowbytes_of(&queue.name).is_none()
    };
    if let Some(queue) = process.queues().iter().find(lacks_a_size) {
        let settings = draft.queues.get(&queue.name).cloned().unwrap_or_default();
        return in_queue(
            &queue.name,
            &settings,
            Err("its `bytelimit` needs `rowbytes`, here or under `system`".into()),
        );
    }
    for queue in process
        .queues()
        .iter()
        .filter(|queue| queue.limit > 0 && queue.initial > 0 && queue.capacity.is_none())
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
            .filter(|queue| queue.split)
        {
            in_queue(&queue.name, settings, split(process, queue))?;
        }
    }
    for (index, node) in process.nodes().iter().enumerate() {
        in_node(node, validate_service::threads(process, index))?;
        if let Some(steps) = &node.script {
            let outputs = process
                .wiring(index)
                .outputs
                .iter()
                .map(|&queue| (process.queues[queue].name.as_str(), &process.queues[queue]))
                .collect();
            let inputs = node.inputs.iter().collect();
            in_node(node, Script { inputs, outputs }.steps(steps, false))?;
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
        ((node.inputs.len() + node.outputs.len() + node.after.len())
            .max(usize::from(node.threads > 1)) as u64)
            .strict_mul(u64::from(node.threads.min(limits::THREADS)))
    };
    within(
        "the inputs and outputs of all threads",
        draft.nodes.iter().map(ports).sum(),
        0..=limits::PORTS as u64,
    )?;
    within("`bufferlen`", draft.bufferlen, 1..=limits::STRETCH)?;
    bytes(draft.bytelimit, draft.rowbytes)?;
    within("`queuelimit`", draft.queuelimit, 0..=limits::ROWS)
}

fn bytes(limit: u64, of_a_row: Option<u64>) -> Checked {
    within("`bytelimit`", limit, 0..=limits::ROWS)?;
    within("`rowbytes`", of_a_row.unwrap_or(1), 1..=limits::STRETCH)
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
    bytes(settings.bytelimit.unwrap_or(0), settings.rowbytes)?;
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
    let shares_work = node.script.is_some() || (!node.inputs.is_empty() && node.read == Read::Any);
    require(node.threads == 1 || shares_work, || {
        "`threads` needs a `script`, or inputs and `read: any`".into()
    })?;
    node.script
        .as_deref()
        .map_or(Ok(()), |steps| script_size(node, steps))
}
