//! Changes a YAML text from one set of keys to another, and leaves the rest of it as it is written.
//!
//! The keys may say more than the text does, such as a default. Only what differs is written.

use serde_json::{Map, Value as Json};

use super::layout::{self, Collection, Laid, Member, Style};
use super::patch::changed_lines;
use crate::form::flow;
use crate::sheet::{line_end, line_start, newline};

pub(super) fn document(text: &str, old: &Json, new: &Json) -> Option<String> {
    if old == new {
        return Some(text.to_owned());
    }
    let root = layout::of(text)?;
    let changed = Writer { text }.within(&root, old, new)?;
    Some([&text[..root.bytes.start], &changed, &text[root.bytes.end..]].concat())
}

/// A member of the new list or map, with the position of the old one whose comments it keeps.
type Placed = (Option<usize>, String);

struct Writer<'a> {
    text: &'a str,
}

impl Writer<'_> {
    /// The new text of a list or a map, if some of it can stay.
    fn within(&self, laid: &Laid, old: &Json, new: &Json) -> Option<String> {
        let collection = laid
            .collection
            .as_ref()
            .filter(|collection| !collection.members.is_empty())?;
        let placed = match collection.is_list {
            true if items(old).len() == collection.members.len() => {
                self.list(collection, items(old), items(new))
            }
            true => {
                let (old, new) = nested_as(collection, items(old), items(new))?;
                self.list(collection, &old, &new)
            }
            false => self.map(collection, old.as_object()?, new.as_object()?)?,
        };
        match collection.style {
            _ if placed.is_empty() => None,
            Style::Block => Some(self.block(&collection.members, placed)),
            Style::Pair if placed.len() > 1 => Some(format!(
                "{{{}}}",
                self.flow(laid, &collection.members, placed)
            )),
            Style::Pair | Style::Flow => Some(self.flow(laid, &collection.members, placed)),
        }
    }

    fn member(&self, member: &Member, in_list: bool, old: &Json, new: &Json) -> String {
        let Member {
            start,
            head_end,
            value,
            ..
        } = member;
        if old == new {
            return self.text[*start..value.bytes.end].to_owned();
        }
        let head = &self.text[*start..value.bytes.start];
        if let Some(changed) = self.within(value, old, new) {
            return head.to_owned() + &changed;
        }
        let fresh = match in_list {
            // A branch that was empty stays a list, like those beside it.
            true if old.as_array().is_some_and(Vec::is_empty) && !new.is_array() => {
                format!("[{}]", flow::item(new))
            }
            true => flow::item(new),
            false => flow::terse(new),
        };
        match value
            .collection
            .as_ref()
            .filter(|collection| collection.style == Style::Block)
            .and_then(|collection| collection.members.last())
        {
            Some(last) => format!(
                "{} {fresh}{}",
                &self.text[*start..*head_end],
                self.comment_after(last)
            ),
            None if value.bytes.is_empty() => format!("{head} {fresh}"),
            None => head.to_owned() + &fresh,
        }
    }

    fn map(
        &self,
        own: &Collection,
        old: &Map<String, Json>,
        new: &Map<String, Json>,
    ) -> Option<Vec<Placed>> {
        let mut placed = Vec::new();
        for (position, member) in own.members.iter().enumerate() {
            match (old.get(&member.key), new.get(&member.key)) {
                (Some(_), None) => {}
                (was, now) => placed.push((
                    Some(position),
                    self.member(
                        member,
                        false,
                        was.unwrap_or(&Json::Null),
                        now.unwrap_or(&Json::Null),
                    ),
                )),
            }
        }
        placed.first()?;
        // A new key follows the one before it.
        let mut next = 0;
        for (key, now) in new {
            let is_it =
                |(position, _): &Placed| position.is_some_and(|at| own.members[at].key == *key);
            let is_same = old.get(key) == Some(now);
            match placed
                .get(next)
                .filter(|entry| is_it(entry))
                .map(|_| next)
                .or_else(|| placed.iter().position(is_it))
            {
                Some(at) => next = at + 1,
                None if is_same => {}
                None => {
                    placed.insert(
                        next,
                        (None, flow::entry(key, &difference(old.get(key), now))),
                    );
                    next += 1;
                }
            }
        }
        Some(placed)
    }

    fn list(&self, own: &Collection, old: &[Json], new: &[Json]) -> Vec<Placed> {
        let lines =
            |items: &[Json]| String::from_iter(items.iter().map(|value| format!("{value}\n")));
        let changed = changed_lines(lines(old).as_bytes(), lines(new).as_bytes());
        let mut sources: Vec<Option<usize>> = vec![None; new.len()];
        let pair = |sources: &mut [Option<usize>], was: usize, now: usize| {
            if sources[now].is_none() && !sources.contains(&Some(was)) {
                sources[now] = Some(was);
            }
        };
        let staying = |side: usize| {
            let changed = &changed;
            (0..[old, new][side].len())
                .filter(move |at| !changed.iter().any(|change| change[side].contains(at)))
        };
        // Items that stay come first, then those that move, and then those that change in their place.
        staying(0)
            .zip(staying(1))
            .for_each(|(was, now)| sources[now] = Some(was));
        for (now, member) in new.iter().enumerate() {
            (0..old.len())
                .filter(|&was| old[was] == *member)
                .for_each(|was| pair(&mut sources, was, now));
        }
        let replaced = changed.into_iter().flat_map(|[was, now]| was.zip(now));
        replaced.for_each(|(was, now)| pair(&mut sources, was, now));
        let dash = if own.style == Style::Block { "- " } else { "" };
        let place = |(source, now): (Option<usize>, &Json)| match source {
            Some(was) => (source, self.member(&own.members[was], true, &old[was], now)),
            None => (None, dash.to_owned() + &flow::item(now)),
        };
        sources.into_iter().zip(new).map(place).collect()
    }

    fn comment_after(&self, member: &Member) -> &str {
        let end = member.value.bytes.end;
        &self.text[end..line_end(self.text, end)]
    }

    /// Each member keeps the lines above it and the comment after it. Those of one that goes stay behind.
    fn block(&self, members: &[Member], placed: Vec<Placed>) -> String {
        let first = members[0].start;
        let indent = " ".repeat(
            self.text[line_start(self.text, first)..first]
                .chars()
                .count(),
        );
        let line_break = format!("{}{indent}", newline(self.text));
        let above = |at: usize| match at.checked_sub(1) {
            Some(before) => {
                &self.text[line_end(self.text, members[before].value.bytes.end)..members[at].start]
            }
            None => &line_break,
        };
        let mut is_kept = vec![false; members.len()];
        placed
            .iter()
            .filter_map(|entry| entry.0)
            .for_each(|at| is_kept[at] = true);
        let orphans = |from: usize| {
            let gone = (from..members.len()).take_while(|&at| !is_kept[at]);
            let texts = gone.flat_map(|at| {
                [
                    above(at),
                    &self.text[members[at].start..line_end(self.text, members[at].value.bytes.end)],
                ]
            });
            let comments = texts.flat_map(str::lines).filter_map(|line| {
                Some(
                    &line[line
                        .find(" #")
                        .map(|at| at + 1)
                        .or(line.starts_with('#').then_some(0))?..],
                )
            });
            String::from_iter(comments.flat_map(|comment| [&line_break, comment]))
        };
        let mut result = orphans(0);
        for (source, text) in placed {
            match source {
                Some(at) => result.extend([
                    above(at),
                    &text,
                    self.comment_after(&members[at]),
                    &orphans(at + 1),
                ]),
                None => result.extend([&*line_break, &text]),
            }
        }
        result.trim_start().to_owned()
    }

    /// The gaps between the members stay in their order.
    fn flow(&self, laid: &Laid, members: &[Member], placed: Vec<Placed>) -> String {
        let mut gaps = Vec::from_iter(
            members
                .windows(2)
                .map(|pair| &self.text[pair[0].value.bytes.end..pair[1].start]),
        );
        let usual = gaps
            .iter()
            .copied()
            .rfind(|gap| !gap.contains('#'))
            .unwrap_or(", ");
        while gaps.len() >= placed.len() {
            gaps.remove(gaps.iter().rposition(|gap| !gap.contains('#')).unwrap_or(0));
        }
        let gaps = [""].into_iter().chain(gaps).chain(std::iter::repeat(usual));
        let inner = String::from_iter(gaps.zip(&placed).flat_map(|(gap, (_, text))| [gap, text]));
        let last = members[members.len() - 1].value.bytes.end;
        [
            &self.text[laid.bytes.start..members[0].start],
            &inner,
            &self.text[last..laid.bytes.end],
        ]
        .concat()
    }
}

/// The old and the new steps of a script that has lists or their aliases among its steps. Each of those
/// becomes one item again, in the new steps wherever it is still whole.
fn nested_as(
    list: &Collection,
    mut old: &[Json],
    mut new: &[Json],
) -> Option<(Vec<Json>, Vec<Json>)> {
    let (mut was, mut now) = (Vec::new(), Vec::new());
    for member in &list.members {
        was.push(match member.value.flat_length {
            Some(length) => old.split_off(..length)?.into(),
            None => old.split_off_first()?.clone(),
        });
    }
    let mut lists = Vec::from_iter(was.iter().filter_map(Json::as_array));
    while !new.is_empty() {
        now.push(match lists.iter().position(|list| new.starts_with(list)) {
            Some(whole) => new.split_off(..lists.remove(whole).len())?.into(),
            None => new.split_off_first()?.clone(),
        });
    }
    old.is_empty().then_some((was, now))
}

/// A list of one may be given as its item.
fn items(value: &Json) -> &[Json] {
    match value {
        Json::Array(items) => items,
        Json::Null => &[],
        only => std::slice::from_ref(only),
    }
}

fn difference(old: Option<&Json>, new: &Json) -> Json {
    let (Some(Json::Object(old)), Json::Object(keys)) = (old, new) else {
        return new.clone();
    };
    let changed = keys.iter().filter(|&(key, now)| old.get(key) != Some(now));
    changed
        .map(|(key, now)| (key.clone(), difference(old.get(key), now)))
        .collect::<Map<_, _>>()
        .into()
}
