//! Lists that lack their brackets or their commas: `out: p, b` and `[p b]` each name one queue.

use std::collections::{HashMap, HashSet};

use forebay_model::Process;
use forebay_model::process::Place;

use crate::error::Error;
use crate::form::{Names, ReadWord, WriteWord, flow};
use crate::keys::Keys;
use crate::remark::Remark;
use crate::words::quote;

/// The places that one message spells out an edit for.
const EDITS_SHOWN: usize = 4;

/// One place where an odd name stands.
struct Mention<'a> {
    place: Place,
    key: &'static str,
    list: &'a Names,
    /// A key of the node that has no use unless the list has several items.
    needs_several: Option<&'static str>,
}

pub(super) fn parts(name: &str) -> Vec<&str> {
    let is_separator = |c: char| c.is_whitespace() || c == ',' || c == ';';
    name.split(is_separator)
        .filter(|part| !part.is_empty())
        .collect()
}

fn is_odd(name: &str) -> bool {
    parts(name).first().is_some_and(|first| *first != name)
}

/// Warns of each odd name, and returns those that the rest of the file shows to be lists.
pub(super) fn find(
    process: &Process,
    keys: &Keys,
    declared: &HashSet<&String>,
    remarks: &mut Vec<Remark>,
) -> Vec<Error> {
    let mut odd = mentions(keys);
    odd.retain(|(name, _)| {
        !declared.contains(name) && !process.draft().channels.contains_key(*name)
    });
    let queues: HashSet<&str> = process
        .queues()
        .iter()
        .map(|queue| queue.name.as_str())
        .chain(process.draft().channels.keys().map(String::as_str))
        .collect();
    let sorted = |name| {
        let mut parts = parts(name);
        parts.sort_unstable();
        parts
    };
    let mut spellings: HashMap<Vec<&str>, usize> = HashMap::new();
    for (name, _) in &odd {
        *spellings.entry(sorted(name)).or_default() += 1;
    }
    let mut slips = Vec::new();
    for (name, mentions) in &odd {
        let part = parts(name).into_iter().find(|part| queues.contains(part));
        let key = mentions.iter().find_map(|mention| mention.needs_several);
        let evidence = (part.map(|part| format!("{} is a queue too", quote(part))))
            .or(key
                .filter(|_| parts(name).len() > 1)
                .map(|key| format!("`{key}` needs several")))
            .or((spellings[&sorted(name)] > 1).then(|| "another name has the same parts".into()));
        let message = match &evidence {
            Some(evidence) => format!(
                "{} is one queue, but looks like a list, and {evidence}",
                quote(name)
            ),
            None => format!("{} is one queue, but looks like a list", quote(name)),
        };
        let edits = mentions
            .iter()
            .take(EDITS_SHOWN)
            .map(|mention| mention.mended(name));
        let help = format!(
            "write {}; if the name is meant, add `{}: {{}}` under `queues:`",
            Vec::from_iter(edits).join(" and "),
            flow::scalar(name)
        );
        let place = &mentions[0].place;
        remarks.push(Remark::warning(
            "odd-name",
            Some(place),
            format!("{message}: {help}"),
        ));
        slips.extend(evidence.map(|_| Error::at(place, message).help(help)));
    }
    slips
}

/// Each odd name with its mentions, in the order of the file.
fn mentions(keys: &Keys) -> Vec<(&String, Vec<Mention<'_>>)> {
    let (mut odd, mut positions) = (Vec::new(), HashMap::new());
    for (_, node) in keys.nodes() {
        let orders = node.read.is_some_and(|read| read != ReadWord::Any);
        let spreads = node.write.is_some_and(|write| write != WriteWord::All);
        let sides = [
            ("in", &node.inputs, orders.then_some("read")),
            ("out", &node.outputs, spreads.then_some("write")),
        ];
        for (key, list, needs_several) in sides {
            let Some(list) = list else { continue };
            for name in list.0.iter().filter(|name| is_odd(&name.value.0)) {
                let position = *positions.entry(&name.value.0).or_insert(odd.len());
                if position == odd.len() {
                    odd.push((&name.value.0, Vec::new()));
                }
                odd[position].1.push(Mention {
                    place: name.place(&keys.file),
                    key,
                    list,
                    needs_several: needs_several.filter(|_| list.0.len() == 1),
                });
            }
        }
    }
    odd
}

impl Mention<'_> {
    /// The key as it would be with the parts of `odd` for items. A long list is left out.
    fn mended(&self, odd: &str) -> String {
        let Self { key, place, .. } = self;
        let items =
            |names: Vec<&str>| Vec::from_iter(names.into_iter().map(flow::scalar)).join(", ");
        if self.list.0.len() > EDITS_SHOWN {
            return format!(
                "`{}` in the `{key}` on line {}",
                items(parts(odd)),
                place.line
            );
        }
        let names = self.list.0.iter().map(|name| name.value.0.as_str());
        let mended = names.flat_map(|name| if name == odd { parts(name) } else { vec![name] });
        format!(
            "`{key}: [{}]` on line {}",
            items(mended.collect()),
            place.line
        )
    }
}
