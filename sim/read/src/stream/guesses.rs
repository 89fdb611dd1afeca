//! The assumptions that each node of a stream file rests on.

use std::collections::{HashMap, HashSet};

use forebay_model::process::{Hold, Keep, Passes, Queue, Read};
use forebay_model::{Node, Process};

use super::nodes::Made;
use super::scripts;
use super::statement::Kind;
use crate::assumption::{Assumption, Change, reading_order};
use crate::form::{Document, NodeKeys};
use crate::words::{list, quote};

/// The orders of reading that are offered, besides the reverse one.
const ROTATIONS: usize = 4;

/// `made` holds the process's first nodes.
pub(super) fn about(made: &[Made<'_>], process: &Process, overrides: &Document) -> Vec<Assumption> {
    let keys: HashMap<&str, &NodeKeys> = overrides
        .nodes
        .0
        .iter()
        .map(|(name, keys)| (name.value.0.as_str(), keys))
        .collect();
    let is_out = |node: usize| {
        made.get(node)
            .is_some_and(|each| matches!(each.statement.kind, Kind::Out))
    };
    let no_keys = NodeKeys::default();
    let mut assumptions = Vec::new();
    for (index, node) in process.nodes().iter().enumerate() {
        let stated = keys.get(node.name.as_str()).copied();
        let mut guesses = Vec::new();
        let keys = stated.unwrap_or(&no_keys);
        if let Some(each) = made.get(index).filter(|_| keys.script.is_none()) {
            guesses.extend([
                ("read-order", order(each, keys)),
                ("row-count", rows(each, keys)),
                ("holding", holding(each, keys)),
                ("exceptions", exceptions(each, keys)),
            ]);
        }
        if keys.after.is_none() {
            let (outs, setters) = process
                .wiring(index)
                .after
                .iter()
                .partition::<Vec<usize>, _>(|&&node| is_out(node));
            let names = |nodes: Vec<usize>| {
                nodes
                    .iter()
                    .map(|&node| process.nodes()[node].name.clone())
                    .collect()
            };
            guesses.push(("signals", signals(names(setters), names(outs))));
        }
        guesses.push(("readers", readers(process, index, keys)));
        assumptions.extend(guesses.into_iter().filter_map(|(key, guess)| {
            guess.map(|(text, changes)| Assumption::new(node, key, stated, text, changes))
        }));
    }
    assumptions
}

/// What is assumed, as the predicate of a sentence about the node, and what else might hold.
type Guess = Option<(String, Vec<Change>)>;

fn order(
    Made {
        node, statement, ..
    }: &Made<'_>,
    keys: &NodeKeys,
) -> Guess {
    let inputs = &node.inputs;
    let is_stated = keys.read.is_some() || keys.inputs.is_some() && node.read != Read::Any;
    // VOR Stream itself merges the queues that no comma parts, so no code reads those in an order.
    let merged = keys
        .inputs
        .is_none()
        .then(|| statement.merged_inputs())
        .flatten();
    let choices = merged.as_ref().map_or(inputs.len(), Vec::len);
    if choices < 2 || is_stated || matches!(statement.kind, Kind::Unreadable { .. }) {
        return None;
    }
    if let Some(merged) = merged.filter(|_| scripts::fits(node, statement) && keys.only_waits()) {
        let reversed = Vec::from_iter(merged.iter().rev().copied());
        let changes = [merged, reversed].map(|order| merged_order(node, &order));
        return Some(("reads whichever input has rows".to_owned(), changes.into()));
    }
    let text = match node.read {
        Read::Any => "reads whichever input has rows".to_owned(),
        read => reading_order(read, inputs),
    };
    let read = if node.read == Read::Join {
        Read::Join
    } else {
        Read::Concat
    };
    let turned = |by: usize| {
        inputs[by..]
            .iter()
            .chain(&inputs[..by])
            .cloned()
            .collect::<Vec<_>>()
    };
    // An order and its reverse put each input before each other one.
    let mut orders = vec![inputs.clone(), inputs.iter().rev().cloned().collect()];
    orders.extend(
        (1..inputs.len())
            .take(ROTATIONS)
            .filter(|_| inputs.len() > 2)
            .map(turned),
    );
    let mut seen: HashSet<&Vec<String>> =
        (node.read == read).then_some(inputs).into_iter().collect();
    let others = orders.iter().filter(|order| seen.insert(order));
    let mut changes: Vec<Change> = others
        .map(|order| match read {
            Read::Join if order[0] != inputs[0] => Change::TurnedJoin(order.clone()),
            _ => Change::Order(read, order.clone()),
        })
        .collect();
    if node.read != Read::Any && (changes.is_empty() || read == Read::Concat) {
        changes.push(Change::ReadAny);
    }
    Some((text, changes))
}

/// Reads each of these inputs to its end, where an input may be several queues.
fn merged_order(node: &Node, order: &[&[String]]) -> Change {
    let named: Vec<String> = order.iter().map(|queues| list(queues, " with ")).collect();
    let body = scripts::sends(&node.outputs);
    Change::Script {
        predicate: format!("reads {}, each to its end", named.join(", then ")),
        steps: order
            .iter()
            .map(|queues| scripts::for_each_row(queues, body.clone()))
            .collect(),
    }
}

fn rows(
    Made {
        node, statement, ..
    }: &Made<'_>,
    keys: &NodeKeys,
) -> Guess {
    let is_stated = keys.keep.is_some()
        || keys.copies.is_some()
        || keys.write.is_some()
        || keys.passes.is_some()
        || keys.most.is_some();
    let spreads = (node.outputs.len() > 1).then_some(Change::WriteAny);
    if node.outputs.is_empty() || is_stated {
        return None;
    }
    let is_opaque = statement.kind.is_opaque();
    if node.inputs.is_empty() {
        return Some((
            "gives every row to each of its outputs".to_owned(),
            vec![spreads.filter(|_| is_opaque)?],
        ));
    }
    let filters = node.keep != Keep::All;
    let one_row = if filters {
        "at most one row"
    } else {
        "one row"
    };
    let mut changes: Vec<Change> = (!filters).then_some(Change::Filter).into_iter().collect();
    let is_largest = (node.read, node.passes) == (Read::Join, Passes::Largest);
    changes.extend(is_largest.then_some(Change::PassesFirst));
    changes.extend([Change::Copies(2), Change::Copies(100)]);
    let text = match statement.kind {
        Kind::Sql(_) if is_largest => format!("emits {one_row} for each row of its largest table"),
        Kind::Sql(shape) if shape.joins && node.read == Read::Join => {
            format!("emits {one_row} for each row of {}", quote(&node.inputs[0]))
        }
        Kind::Sql(shape) if shape.joins => format!("emits {one_row} for each row that it reads"),
        _ if is_opaque => {
            changes.extend(
                (node.hold != Hold::All && keys.hold.is_none()).then_some(Change::Hold(Hold::All)),
            );
            changes.extend(spreads);
            let outputs = if node.outputs.len() > 1 {
                " to each output"
            } else {
                ""
            };
            let threads = if node.threads == 1 && keys.threads.is_none() {
                ", on one thread"
            } else {
                ""
            };
            format!("emits {one_row}{outputs} for each row that it reads{threads}")
        }
        _ => return None,
    };
    Some((text, changes))
}

fn holding(Made { node, .. }: &Made<'_>, keys: &NodeKeys) -> Guess {
    (node.hold == Hold::All
        && keys.hold.is_none()
        && !node.outputs.is_empty()
        && !node.inputs.is_empty())
    .then(|| {
        (
            "emits nothing until it has read everything".to_owned(),
            vec![Change::Hold(Hold::Rows(0))],
        )
    })
}

fn exceptions(
    Made {
        node, statement, ..
    }: &Made<'_>,
    keys: &NodeKeys,
) -> Guess {
    let has_queue = matches!(
        statement.kind,
        Kind::Model {
            has_exception_queue: true
        }
    );
    let queue = node
        .outputs
        .last()
        .filter(|_| has_queue && keys.write.is_none() && keys.outputs.is_none())?;
    let share = if node.script.is_some() {
        "may send any of its rows"
    } else {
        "sends every row"
    };
    let change = if node.outputs.len() > 1 {
        Change::WriteAny
    } else {
        Change::Filter
    };
    Some((
        format!("{share} to the exception queue {} as well", quote(queue)),
        vec![change],
    ))
}

/// That an `out` node's signal fires at its end is documented.
fn signals(setters: Vec<String>, outs: Vec<String>) -> Guess {
    let verb = if setters.len() == 1 { "has" } else { "have" };
    (!setters.is_empty()).then(|| {
        (
            format!(
                "starts only when {} {verb} finished",
                list(&setters, " and ")
            ),
            vec![Change::After(outs)],
        )
    })
}

fn readers(process: &Process, writer: usize, keys: &NodeKeys) -> Guess {
    let is_shared = |queue: &&Queue| {
        let mut readers = queue
            .copies
            .iter()
            .map(|&copy| process.copies()[copy].reader);
        let first = readers.clone().next();
        queue.writers[0] == writer
            && readers.clone().any(|reader| Some(reader) != first)
            && readers.all(|reader| process.nodes()[reader].script.is_none())
    };
    let outputs = process
        .wiring(writer)
        .outputs
        .iter()
        .map(|&queue| &process.queues()[queue]);
    let shared: Vec<String> = outputs
        .filter(is_shared)
        .map(|queue| queue.name.clone())
        .collect();
    (!shared.is_empty() && keys.split.is_none()).then(|| {
        (
            format!(
                "gives every row of {} to each reader",
                list(&shared, " and ")
            ),
            vec![Change::Split(shared)],
        )
    })
}
