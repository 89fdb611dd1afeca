//! What a stream file or a service leaves unsaid, and what else it might mean.

use std::collections::HashSet;

use forebay_model::process::script::Mention;
use forebay_model::process::{Hold, Keep, Launch, Like, Passes, Place, Queue, Read, Step, Write};
use forebay_model::{Draft, Node, Process};

use crate::form::{self, Count, CountOrAll, NodeKeys, PassesWord, ReadWord, Share, WriteWord};
use crate::tree::At;
use crate::words::{list, quote};

/// A guess about one node, which the user can override.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assumption {
    /// The node's name.
    pub node: String,
    /// A fixed name for its kind, of which a node has at most one: `read-order`, `row-count`,
    /// `holding`, `exceptions`, `signals` or `readers`; or `channel-end`, one for each channel.
    pub key: &'static str,
    /// What was assumed, as a clause that names the node.
    pub text: String,
    /// The node's statement.
    pub place: Option<Place>,
    /// A line for `nodes:` in the override file that would say otherwise. It keeps the keys that
    /// the node has there already.
    pub override_line: String,
    stated: Option<Box<NodeKeys>>,
    changes: Vec<Change>,
}

/// Another thing that a node might do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Alternative {
    /// A clause that can follow "if", such as "`merge` reads all of `a` before `b`".
    pub text: String,
    /// The line for `nodes:` in the override file that says so.
    pub override_line: String,
    /// The process with that one change.
    pub draft: Draft,
}

impl Assumption {
    /// `predicate` follows the node's name. The first of the changes is the example.
    pub(super) fn new(
        node: &Node,
        key: &'static str,
        stated: Option<&NodeKeys>,
        predicate: String,
        changes: Vec<Change>,
    ) -> Self {
        Self {
            node: node.name.clone(),
            key,
            text: format!("{} {predicate}", quote(&node.name)),
            place: node.place.clone(),
            override_line: changes[0].line(&node.name, stated),
            stated: stated.cloned().map(Box::new),
            changes,
        }
    }

    /// The alternatives that are worth checking. Each costs a copy of the process, so they are
    /// made one at a time.
    pub fn alternatives<'a>(
        &'a self,
        process: &'a Process,
    ) -> impl Iterator<Item = Alternative> + 'a {
        let index = process
            .nodes()
            .iter()
            .position(|node| node.name == self.node);
        self.changes.iter().filter_map(move |change| {
            let mut draft = process.to_draft();
            change.apply(&mut draft, index?);
            Some(Alternative {
                text: format!("{} {}", quote(&self.node), change.predicate()),
                override_line: change.line(&self.node, self.stated.as_deref()),
                draft,
            })
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// Reads these inputs as `join` or `concat` does.
    Order(Read, Vec<String>),
    /// Joins these inputs, of which another is now the first. The query gives the same rows.
    TurnedJoin(Vec<String>),
    ReadAny,
    /// Does what the `predicate` says, which takes a script.
    Script {
        predicate: String,
        steps: Vec<Step>,
    },
    PassesFirst,
    Filter,
    Copies(u64),
    Hold(Hold),
    WriteAny,
    /// Awaits only these nodes.
    After(Vec<String>),
    /// The readers of these outputs compete.
    Split(Vec<String>),
    /// Nobody closes this Go channel.
    LeavesOpen(String),
}

/// The keys of a node that counts as a channel's sender, and never sends.
pub(super) fn idle_sender(channel: &str) -> String {
    format!(
        "{{script: {{repeat: 0, do: {{send: {}}}}}}}",
        form::flow::scalar(channel)
    )
}

/// The Go channels that end when their writers have finished. In a program, someone has to close them.
pub(super) fn self_ending_channels(process: &Process) -> Vec<Assumption> {
    if process.draft().like != Some(Like::Go) {
        return Vec::new();
    }
    let mentions = process.nodes().iter().flat_map(Node::mentions);
    let scripted: HashSet<&String> = mentions
        .filter_map(|mention| match mention {
            Mention::Writes(name) | Mention::Closes(name, _) => Some(name),
            _ => None,
        })
        .collect();
    let is_spawned = |&node: &usize| process.wiring(node).launch == Launch::Spawned;
    let ends_by_itself = |queue: &&Queue| {
        queue.capacity.is_some()
            && !scripted.contains(&queue.name)
            && !queue.writers.iter().any(is_spawned)
            && !process.readers(queue.copies[0]).is_empty()
    };
    let assumption = |queue: &Queue| {
        let writer = &process.nodes()[*queue.writers.first()?];
        let predicate = format!(
            "closes {} once all its writers have finished",
            quote(&queue.name)
        );
        let changes = vec![Change::LeavesOpen(queue.name.clone())];
        Some(Assumption::new(
            writer,
            "channel-end",
            None,
            predicate,
            changes,
        ))
    };
    let channels = process.queues().iter().filter(ends_by_itself);
    channels.filter_map(assumption).collect()
}

/// The order in which `join` or `concat` reads these inputs, as a predicate.
pub(super) fn reading_order(read: Read, inputs: &[String]) -> String {
    let mut order: Vec<&String> = inputs.iter().collect();
    if read == Read::Join {
        order.reverse();
    }
    match order.as_slice() {
        [first, second] => format!("reads all of {} before {}", quote(first), quote(second)),
        _ => format!("reads {}, each to its end", list(&order, ", then ")),
    }
}

impl Change {
    fn predicate(&self) -> String {
        match self {
            Self::Order(read, inputs) => reading_order(*read, inputs),
            Self::TurnedJoin(inputs) => reading_order(Read::Join, inputs),
            Self::ReadAny => "reads whichever input has rows".into(),
            Self::Script { predicate, .. } => predicate.clone(),
            Self::PassesFirst => "emits no more rows than its first table has".into(),
            Self::Filter => "emits fewer rows".into(),
            Self::Copies(copies) => format!("emits {copies} times as many rows"),
            Self::Hold(Hold::All) => "emits nothing until it has read everything".into(),
            Self::Hold(_) => "emits its rows as it reads".into(),
            Self::WriteAny => "sends each row to only one output".into(),
            Self::After(_) => "gets its signals and facts before their setters finish".into(),
            Self::LeavesOpen(channel) => format!("never closes {}", quote(channel)),
            Self::Split(queues) => format!(
                "gives each row of {} to only one reader",
                list(queues, " and ")
            ),
        }
    }

    fn line(&self, node: &str, stated: Option<&NodeKeys>) -> String {
        let mut keys = stated.cloned().unwrap_or_default();
        match self {
            Self::Order(read, inputs) => {
                let word = if *read == Read::Join {
                    ReadWord::Join
                } else {
                    ReadWord::Concat
                };
                (keys.inputs, keys.read, keys.threads) = (form::names(inputs), Some(word), None);
            }
            Self::TurnedJoin(inputs) => {
                // Unless a key says otherwise, the reader of the override file sees to the size.
                keys.passes = None;
                return Self::Order(Read::Join, inputs.clone()).line(node, Some(&keys));
            }
            Self::ReadAny => (keys.read, keys.passes) = (Some(ReadWord::Any), None),
            Self::Script { steps, .. } => {
                keys.script = Some(form::script_keys(steps, &Node::new(node)))
            }
            Self::PassesFirst => keys.passes = Some(At::nowhere(PassesWord::First)),
            Self::Filter => keys.keep = Some(Share(Keep::Any)),
            Self::Copies(copies) => keys.copies = Some(Count(*copies)),
            Self::Hold(Hold::Rows(rows)) => keys.hold = Some(CountOrAll(Some(*rows))),
            Self::Hold(_) => keys.hold = Some(CountOrAll(None)),
            Self::WriteAny => keys.write = Some(WriteWord::Any),
            Self::After(nodes) => keys.after = form::names(nodes),
            Self::Split(queues) => keys.split = form::names(queues),
            Self::LeavesOpen(channel) => {
                let name = form::flow::scalar(&format!("{channel}_unclosed"));
                return format!("{name}: {}", idle_sender(channel));
            }
        }
        form::line(node, &keys)
    }

    fn apply(&self, draft: &mut Draft, index: usize) {
        let node = &mut draft.nodes[index];
        match self {
            Self::After(nodes) => return node.after.clone_from(nodes),
            Self::Split(queues) => {
                for queue in queues {
                    draft.queues.entry(queue.clone()).or_default().split = true;
                }
                return;
            }
            Self::LeavesOpen(channel) => {
                let body = vec![Step::Send {
                    queue: channel.clone(),
                    rows: 1,
                }];
                let never = Step::Repeat {
                    times: Some(0),
                    body,
                };
                return draft
                    .nodes
                    .push(Node::new(format!("{channel}_unclosed")).script([never]));
            }
            Self::Script { steps, .. } => {
                *node = node.bare();
                node.script = Some(steps.clone());
                return;
            }
            Self::Order(read, inputs) => {
                (node.inputs, node.read, node.threads) = (inputs.clone(), *read, 1);
            }
            Self::TurnedJoin(inputs) => {
                node.passes = Passes::Largest;
                return Self::Order(Read::Join, inputs.clone()).apply(draft, index);
            }
            Self::PassesFirst => node.passes = Passes::First,
            Self::ReadAny => node.read = Read::Any,
            Self::Filter => node.keep = Keep::Any,
            Self::Copies(copies) => node.copies = *copies,
            Self::Hold(hold) => node.hold = *hold,
            Self::WriteAny => node.write = Write::Any,
        }
        // Only a model's exception queue gives such a node a script, and row keys replace that.
        node.script = None;
    }
}
