//! Lists that lack their brackets or their commas: `out: p, b` and `[p b]` each name one queue.

use std::collections::{HashMap, HashSet};

use forebay_model::process::{Doubt, Queue, Read, Reading, Write};
use forebay_model::{Draft, Node};

use super::amend;
use super::written::Written;
use crate::form::flow;
use crate::words::{list, quote};

/// The places that one message spells out an edit for.
const EDITS_SHOWN: usize = 4;

/// The names that a name would be a list of.
pub(super) fn parts(name: &str) -> Vec<&str> {
    let is_separator = |c: char| !c.is_alphanumeric() && !"_-.".contains(c);
    let parts = name.split(is_separator);
    parts
        .filter(|part| part.chars().any(char::is_alphanumeric))
        .collect()
}

/// Whether a queue may be a list. With both its ends, a name of several words is taken for a name,
/// unless it has a list's signs or stands alone where a key needs several.
pub(super) fn is_in_doubt(written: &Written<'_>, queue: &Queue) -> bool {
    let (name, nodes) = (&queue.name, written.process.nodes());
    let orders = |node: usize| nodes[node].read != Read::Any && nodes[node].inputs.len() == 1;
    let spreads = |&node: &usize| nodes[node].write != Write::All && nodes[node].outputs.len() == 1;
    written.is_yaml
        && parts(name).first().is_some_and(|first| first != name)
        && queue.capacity.is_none()
        && !written.is_listed(name)
        && (name.contains([',', ';'])
            || !written.is_read(queue)
            || !written.is_written(queue)
            || written.readers(queue).any(orders)
            || queue.writers.iter().any(spreads))
}

pub(super) fn doubts(written: &Written<'_>) -> Vec<Doubt> {
    let odd = written.process.queues().iter();
    let odd = Vec::from_iter(odd.filter(|queue| is_in_doubt(written, queue)));
    let mut edits = edits(written, &odd.iter().map(|queue| &queue.name).collect());
    let doubt = |queue: &&Queue| {
        let name = queue.name.clone();
        let message = format!("{} is one queue, but looks like a list", quote(&name));
        let condition = format!("{} means {}", quote(&name), list(&parts(&name), " and "));
        let edit = match edits.remove(&name) {
            Some(edits) => format!("write {}", edits.join(" and ")),
            None => "give each a step of its own".into(),
        };
        Doubt::new("odd-name", message, written.vouch_for(&name))
            .at(written.place_of(queue))
            .or([Reading::new(condition, edit, move |draft| {
                take_apart(draft, &name)
            })])
    };
    odd.iter().map(doubt).collect()
}

fn mended<'a>(names: impl IntoIterator<Item = &'a str>, odd: &str) -> Vec<&'a str> {
    let mend = |name: &'a str| if name == odd { parts(name) } else { vec![name] };
    names.into_iter().flat_map(mend).collect()
}

fn take_apart(draft: &mut Draft, odd: &str) -> bool {
    for Node {
        inputs, outputs, ..
    } in &mut draft.nodes
    {
        for names in [inputs, outputs] {
            let apart = mended(names.iter().map(String::as_str), odd);
            *names = apart.into_iter().map(str::to_owned).collect();
        }
    }
    (parts(odd).into_iter()).all(|part| !amend::circles(draft, &part.to_owned()))
}

/// For each odd name, its first keys as they would be with its parts for items.
fn edits<'a>(written: &Written<'a>, odd: &HashSet<&String>) -> HashMap<&'a String, Vec<String>> {
    let items = |names: Vec<&str>| Vec::from_iter(names.into_iter().map(flow::scalar)).join(", ");
    let mut edits: HashMap<&String, Vec<String>> = HashMap::new();
    for (_, node) in written.keys.nodes() {
        for (key, names) in [("in", &node.inputs), ("out", &node.outputs)] {
            let names = names.as_ref().map_or(&[][..], |names| &names.0);
            for name in names.iter().filter(|name| odd.contains(&name.value.0)) {
                let (line, name) = (name.place(&written.keys.file).line, &name.value.0);
                let edit = match names.len() {
                    ..=EDITS_SHOWN => {
                        let all = names.iter().map(|at| at.value.0.as_str());
                        format!("`{key}: [{}]` on line {line}", items(mended(all, name)))
                    }
                    _ => format!("`{}` in the `{key}` on line {line}", items(parts(name))),
                };
                let shown = edits.entry(name).or_default();
                shown.extend((shown.len() < EDITS_SHOWN).then_some(edit));
            }
        }
    }
    edits
}
