//! Gives a draft its channels, permits and variables, and holds the names in scripts to them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use forebay_model::process::script::Mention as Resolved;
use forebay_model::process::{Capacity, Like, Permits, Variable, limits};
use forebay_model::{Draft, Node};

use crate::error::Error;
use crate::form::{Mention, Role, flow, which_end};
use crate::keys::Keys;
use crate::settings::Settings;
use crate::words::{nearest, quote, suggest};

pub(super) fn declare(draft: &mut Draft, keys: &Keys) {
    let Keys { document, file } = keys;
    draft.like = document.like.as_ref().map(|word| word.value.like());
    for (name, keys) in &document.channels.0 {
        let mut channel = keys.channel();
        channel.place = Some(name.place(file));
        draft.channels.insert(name.value.0.clone(), channel);
    }
    for (name, count) in &document.permits.0 {
        let mut permits = Permits::new(count.0);
        permits.place = Some(name.place(file));
        draft.permits.insert(name.value.0.clone(), permits);
    }
    for (name, first) in &document.variables.0 {
        let mut variable = Variable::new(first.0);
        variable.place = Some(name.place(file));
        draft.variables.insert(name.value.0.clone(), variable);
    }
}

/// Applies `--capacity`.
pub(super) fn resize(draft: &mut Draft, settings: &Settings) -> Result<(), Error> {
    for (name, capacity) in &settings.capacities {
        let refuse = |why: &str| Error::new(format!("--capacity names {}, {why}", quote(name)));
        let number = match *capacity {
            Capacity::Items(items) if items > limits::ROWS => {
                return Err(Error::new("--capacity must be at most 10^18"));
            }
            Capacity::Items(items) => Some(items),
            Capacity::Unbounded => None,
        };
        if let Some(channel) = draft.channels.get_mut(name) {
            if number.is_some_and(|items| items < channel.initial) {
                return Err(refuse(&format!(
                    "which needs room for its `initial` of {}",
                    channel.initial
                )));
            }
            channel.capacity = *capacity;
        } else if let Some(permits) = draft.permits.get_mut(name) {
            permits.count = (number.filter(|&count| count > 0))
                .ok_or_else(|| refuse("whose count of permits must be a number from 1"))?;
        } else {
            return Err(
                refuse("which is not under `channels` or `permits`").help(resizable(draft, name))
            );
        }
    }
    Ok(())
}

fn resizable(draft: &Draft, name: &String) -> Option<String> {
    let has_it = |node: &Node| node.inputs.contains(name) || node.outputs.contains(name);
    if draft.nodes.iter().any(has_it) {
        return Some("it is a queue, so set its `queuelimit`, or use --queuelimit".to_owned());
    }
    suggest(
        name,
        draft
            .channels
            .keys()
            .chain(draft.permits.keys())
            .map(String::as_str),
    )
}

/// Validation finds these faults too, but knows only the node's place. The draft has all its ports.
pub(super) fn check_names(draft: &Draft, keys: &Keys) -> Result<(), Error> {
    let nodes: HashMap<&String, &Node> =
        draft.nodes.iter().map(|node| (&node.name, node)).collect();
    for (node, mentions) in keys.scripts() {
        let ambiguous = nodes
            .get(node)
            .map(|node| inherited_ends(draft, node))
            .unwrap_or_default();
        for Mention { role, name } in mentions {
            let fault = match role {
                Role::Acquires(_) | Role::Releases(_) => {
                    undeclared(name.value, "permits", &draft.permits, 1)
                }
                Role::Changes | Role::Tests => {
                    undeclared(name.value, "variables", &draft.variables, 0)
                }
                Role::Starts | Role::Spawns | Role::Awaits if !nodes.contains_key(name.value) => {
                    let names = draft.nodes.iter().map(|node| node.name.as_str());
                    Some(
                        Error::new(format!("there is no node {}", quote(name.value)))
                            .help(suggest(name.value, names)),
                    )
                }
                Role::Closes if ambiguous.contains(name.value) => Some(
                    Error::new(format!(
                        "{} reads {}, and holds a sender of it for what it spawns",
                        quote(node),
                        quote(name.value)
                    ))
                    .help(which_end(name.value)),
                ),
                _ if role.is_of_a_queue() => no_queue(draft, name.value),
                _ => None,
            };
            if let Some(fault) = fault {
                return Err(fault.or_at(&name.place(&keys.file)));
            }
        }
    }
    Ok(())
}

/// The Rust channels whose receiver a node closes while it holds a sender too. Where that `close`
/// is bare, the sender is one that it holds for its tasks, and may well be what was meant.
fn inherited_ends<'a>(draft: &Draft, node: &'a Node) -> BTreeSet<&'a String> {
    if draft.like != Some(Like::Rust) {
        return BTreeSet::new();
    }
    let outputs = BTreeSet::from_iter(&node.outputs);
    let closed = node
        .mentions()
        .into_iter()
        .filter_map(|mention| match mention {
            Resolved::Closes(name, true) => Some(name),
            _ => None,
        });
    closed.filter(|name| outputs.contains(name)).collect()
}

fn undeclared<T>(
    name: &String,
    key: &str,
    declared: &BTreeMap<String, T>,
    usual: u8,
) -> Option<Error> {
    if declared.contains_key(name) {
        return None;
    }
    let help = match nearest(name, declared.keys().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("add `{}: {usual}` under `{key}:`", flow::scalar(name)),
    };
    Some(Error::new(format!("{} is not under `{key}`", quote(name))).help(help))
}

fn no_queue(draft: &Draft, name: &String) -> Option<Error> {
    (draft.permits.contains_key(name) && !draft.channels.contains_key(name)).then(|| {
        Error::new(format!(
            "{} is under `permits`, so it is no queue or channel",
            quote(name)
        ))
        .help("use `acquire` and `release`".to_owned())
    })
}
