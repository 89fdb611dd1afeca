//! From statements to nodes: what each does, what it waits for, and its threads.

use std::collections::BTreeMap;

use forebay_model::Node;
use forebay_model::process::{self, Hold, Keep, Place, Read, Rows};

use super::statement::{Kind, SIGNAL, Statement};
use super::too_large::too_many_links;
use crate::error::Error;
use crate::form::NodeKeys;
use crate::limits;
use crate::remark::Remark;
use crate::words::{MOST_COMPARED, nearest, quote};

/// A node with what it was made from.
pub(super) struct Made<'a> {
    pub node: Node,
    pub statement: &'a Statement,
    /// What the override file says of it.
    pub keys: Option<&'a NodeKeys>,
}

impl<'a> Made<'a> {
    pub fn new(name: String, statement: &'a Statement) -> Self {
        let mut node = Node::new(name)
            .inputs(&statement.inputs)
            .outputs(&statement.outputs)
            .at(Some(statement.place.clone()));
        let (mut filters, mut holds) = (statement.filters, false);
        match statement.kind {
            Kind::Sql(shape) => {
                (node.read, filters, holds) = (shape.read, shape.filters, shape.holds);
                (node.passes, node.most) = (shape.passes, shape.most);
                if node.inputs.is_empty() {
                    node.rows = Rows::Exactly(shape.constant_rows);
                }
            }
            Kind::Sas { is_partitioned } if !node.inputs.is_empty() => {
                (node.read, holds) = (Read::Concat, !is_partitioned);
            }
            _ => {}
        }
        node.keep = if filters { Keep::Any } else { Keep::All };
        node.hold = if holds { Hold::All } else { Hold::Rows(0) };
        Self {
            node,
            statement,
            keys: None,
        }
    }

    /// The name that signals and `system.nodes` know it by, in lower case.
    pub fn own_name(&self) -> String {
        self.statement
            .name
            .as_ref()
            .unwrap_or(&self.node.name)
            .to_lowercase()
    }
}

/// The nodes that set each signal and each fact, by its noun and its name in lower case.
pub(super) fn setters(made: &[Made<'_>]) -> BTreeMap<(&'static str, String), Vec<usize>> {
    let mut setters: BTreeMap<(&str, String), Vec<usize>> = BTreeMap::new();
    for (index, each) in made.iter().enumerate() {
        let of_an_out = matches!(each.statement.kind, Kind::Out).then(|| (SIGNAL, each.own_name()));
        let set = each
            .statement
            .sets
            .iter()
            .map(|set| (set.noun, set.name.to_lowercase()));
        set.chain(of_an_out)
            .for_each(|signal| setters.entry(signal).or_default().push(index));
    }
    setters
}

pub(super) fn unset(noun: &str, name: &str) -> String {
    format!(
        "nobody sets the {noun} {}, so it is taken to come from outside",
        quote(name)
    )
}

pub(super) fn unknown(node: &str) -> String {
    format!("this process has no node {}", quote(node))
}

/// Puts each node `after` those that set its signals and facts.
pub(super) fn await_setters(made: &mut [Made<'_>], remarks: &mut Vec<Remark>) -> Result<(), Error> {
    let setters = setters(made);
    let (mut links, mut compared) = (0, 0);
    for index in 0..made.len() {
        let mut awaited = Vec::new();
        for signal in &made[index].statement.gets {
            let Some(found) = setters.get(&(signal.noun, signal.name.to_lowercase())) else {
                compared += setters.len();
                let known = setters
                    .keys()
                    .filter(|(noun, _)| *noun == signal.noun)
                    .map(|(_, name)| name.as_str());
                let near = (compared <= MOST_COMPARED)
                    .then(|| nearest(&signal.name, known))
                    .flatten();
                let mut message = unset(signal.noun, &signal.name);
                message.extend(near.map(|near| format!("; did you mean `{near}`?")));
                remarks.push(Remark::warning(
                    "unset-signal",
                    Some(&signal.place),
                    message,
                ));
                continue;
            };
            links += found.len();
            if links > limits::STREAM_LINKS {
                return Err(too_many_links(&signal.place));
            }
            awaited.extend_from_slice(found);
        }
        awaited.sort_unstable();
        awaited.dedup();
        made[index].node.after = awaited
            .iter()
            .map(|&setter| made[setter].node.name.clone())
            .collect();
    }
    Ok(())
}

/// Applies `system.nodes` to the nodes whose override gives no `threads`.
pub(super) fn set_threads(
    made: &mut [Made<'_>],
    counts: &BTreeMap<String, (u64, Place)>,
    remarks: &mut Vec<Remark>,
) -> Result<(), Error> {
    let mut totals: BTreeMap<&str, (u64, &Place)> = BTreeMap::new();
    for (key, (threads, place)) in counts {
        let name = key.split('@').next().unwrap_or_default().trim();
        let (total, _) = totals.entry(name).or_insert((0, place));
        *total = total.saturating_add(*threads);
    }
    let names: Vec<String> = made.iter().map(Made::own_name).collect();
    for (Made { node, keys, .. }, name) in made.iter_mut().zip(&names) {
        let is_stated = keys.is_some_and(|keys| keys.threads.is_some());
        let Some(&(total @ 2.., place)) = totals.get(name.as_str()).filter(|_| !is_stated) else {
            continue;
        };
        if node.inputs.is_empty() || node.read != Read::Any || node.script.is_some() {
            let why = if node.inputs.is_empty() {
                "is a source"
            } else {
                "reads in a fixed order"
            };
            let message = format!(
                "{} {why}, so it stays at 1 thread, not {total}",
                quote(&node.name)
            );
            remarks.push(Remark::note("one-thread", Some(place), message));
            continue;
        }
        let most = process::limits::THREADS;
        node.threads = u32::try_from(total)
            .ok()
            .filter(|&total| total <= most)
            .ok_or_else(|| {
                Error::at(
                    place,
                    format!("{} is over the limit of {most} threads", quote(&node.name)),
                )
            })?;
    }
    // The other names belong to other processes of the playpen, unless they are nearly ours.
    if totals.len().saturating_mul(names.len()) <= MOST_COMPARED {
        let unset = || {
            names
                .iter()
                .map(String::as_str)
                .filter(|name| !totals.contains_key(name))
        };
        for (name, (_, place)) in totals
            .iter()
            .filter(|(name, _)| !names.iter().any(|known| known == *name))
        {
            remarks.extend(nearest(name, unset()).map(|near| {
                let message = format!("{}; did you mean `{near}`?", unknown(name));
                Remark::warning("unknown-node", Some(place), message)
            }));
        }
    }
    Ok(())
}

/// A node without queues only sets signals and facts. As a source it would add a size to verdicts.
pub(super) fn leave_without_rows(made: &mut [Made<'_>]) {
    for Made { node, keys, .. } in made {
        if node.inputs.is_empty()
            && node.outputs.is_empty()
            && keys.is_none_or(NodeKeys::only_waits)
        {
            *node = node.bare();
            node.script = Some(Vec::new());
        }
    }
}
