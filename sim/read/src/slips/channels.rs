//! Queues that were meant for channels. Any name makes a queue, which has no limit, discards what
//! nobody reads, and gets a source where nobody writes. So a misspelt or undeclared channel hides a hang.

use std::collections::{HashMap, HashSet};

use forebay_model::Process;
use forebay_model::process::{Place, Queue};

use super::lists::parts;
use super::spelling::Lookalikes;
use crate::error::Error;
use crate::form::{Role, flow};
use crate::keys::Keys;
use crate::remark::Remark;
use crate::words::{MOST_COMPARED, nearest, quote};

/// How the file names one queue.
struct Named {
    first: Place,
    /// Whether some node has it in its `in` or `out`.
    is_listed: bool,
    /// Whether some script sends to it or closes it.
    is_scripted: bool,
}

struct Search<'a> {
    process: &'a Process,
    /// The queues and channels that have both a reader and a writer.
    whole: HashSet<&'a str>,
    /// Whether any `system` value is set, which shows that the author reckons with queues.
    has_system: bool,
}

/// `declared` are the names under `queues`. Each slip comes with the name of its queue.
pub(super) fn find<'a>(
    process: &'a Process,
    keys: &Keys,
    declared: &HashSet<&String>,
    has_system: bool,
    remarks: &mut Vec<Remark>,
) -> Vec<(&'a String, Error)> {
    let draft = process.draft();
    if draft.like.is_none() && keys.nodes().all(|(_, node)| node.script.is_none()) {
        return Vec::new();
    }
    let search = Search::new(process, has_system);
    let named = named(keys);
    let is_plain = |queue: &&Queue| queue.capacity.is_none();
    let suspects: Vec<(&Queue, &Named)> = (process.queues().iter().filter(is_plain))
        .filter(|queue| !declared.contains(&queue.name))
        .filter_map(|queue| Some((queue, named.get(&queue.name)?)))
        .filter(|(_, named)| draft.like.is_some() || !named.is_listed)
        .collect();
    if suspects.is_empty() {
        return Vec::new();
    }
    let whole_queues = process
        .queues()
        .iter()
        .filter(is_plain)
        .filter(|queue| search.is_whole(&queue.name));
    let others: Vec<&str> = (draft
        .channels
        .keys()
        .chain(whole_queues.map(|queue| &queue.name)))
    .map(String::as_str)
    .collect();
    let lookalikes = Lookalikes::new(&others);
    let mut slips = Vec::new();
    for (queue, named) in suspects {
        let alike = lookalikes.of(&queue.name).map(|other| others[other]);
        match search
            .misspelt(queue, named, alike)
            .or_else(|| search.undeclared(queue, named))
        {
            Some(slip) => {
                remarks.push(Remark::warning(
                    "undeclared-channel",
                    Some(&named.first),
                    slip.message.clone(),
                ));
                slips.push((&queue.name, slip.or_at(&named.first)));
            }
            None if draft.like.is_some() && named.is_scripted && queue.limit == 0 => {
                let message = format!(
                    "{} is not under `channels`, so it is a queue, and has no limit",
                    quote(&queue.name)
                );
                remarks.push(Remark::warning(
                    "undeclared-channel",
                    Some(&named.first),
                    message,
                ));
            }
            None => {}
        }
    }
    slips
}

fn named(keys: &Keys) -> HashMap<&String, Named> {
    let lists = keys
        .nodes()
        .flat_map(|(_, node)| node.inputs.iter().chain(&node.outputs));
    let listed = lists
        .flat_map(|list| &list.0)
        .map(|name| (name.text(), None));
    let mentions = keys.scripts().flat_map(|(_, mentions)| mentions);
    let scripted = mentions
        .filter(|mention| mention.role.is_of_a_queue())
        .map(|mention| (mention.name, Some(mention.role)));
    let mut all = HashMap::new();
    for (name, role) in listed.chain(scripted) {
        let named = all.entry(name.value).or_insert_with(|| Named {
            first: name.place(&keys.file),
            is_listed: role.is_none(),
            is_scripted: false,
        });
        named.is_scripted |= role.is_some_and(|role| role != Role::Reads);
    }
    all
}

fn as_a_queue(name: &str) -> String {
    format!(
        "if a queue is meant, add `{}: {{}}` under `queues:`",
        flow::scalar(name)
    )
}

impl<'a> Search<'a> {
    fn new(process: &'a Process, has_system: bool) -> Self {
        let declared_nodes = process.nodes().len() - process.added_sources().len();
        let is_whole = |queue: &&Queue| {
            queue.writers.iter().any(|&writer| writer < declared_nodes)
                && queue
                    .copies
                    .iter()
                    .any(|&copy| !process.readers(copy).is_empty())
        };
        let whole = process.queues().iter().filter(is_whole);
        Self {
            process,
            whole: whole.map(|queue| queue.name.as_str()).collect(),
            has_system,
        }
    }

    fn is_whole(&self, name: &str) -> bool {
        self.whole.contains(name)
    }

    /// `alike` are the channels and whole queues whose names are one letter from the queue's.
    fn misspelt(
        &self,
        queue: &Queue,
        named: &Named,
        mut alike: impl Iterator<Item = &'a str>,
    ) -> Option<Error> {
        let (name, channels) = (queue.name.as_str(), &self.process.draft().channels);
        let is_loose = !self.is_whole(name);
        let meant = alike
            .find(|other| match channels.contains_key(*other) {
                true => is_loose || !named.is_listed || !self.is_whole(other),
                false => is_loose && !named.is_listed,
            })
            // Two loose ends bear each other out, so their names may differ more.
            .or_else(|| {
                let is_few =
                    channels.len().saturating_mul(self.process.queues().len()) <= MOST_COMPARED;
                let loose = channels
                    .keys()
                    .map(String::as_str)
                    .filter(|other| !self.is_whole(other));
                (is_loose && is_few).then(|| nearest(name, loose)).flatten()
            })?;
        let (message, declare) = match channels.contains_key(meant) {
            true => (
                "is not under `channels`, but looks like",
                "if it is another channel, add it under `channels:`; ",
            ),
            false if queue.copies.is_empty() => ("has no reader, and looks like", ""),
            false => ("has no writer, and looks like", ""),
        };
        let help = format!(
            "change {} to {}; {declare}{}",
            quote(name),
            quote(meant),
            as_a_queue(name)
        );
        Some(Error::new(format!("{} {message} {}", quote(name), quote(meant))).help(help))
    }

    fn undeclared(&self, queue: &Queue, named: &Named) -> Option<Error> {
        let (name, draft) = (queue.name.as_str(), self.process.draft());
        if draft.like.is_none() || named.is_listed {
            return None;
        }
        if let Some(part) = parts(name)
            .into_iter()
            .find(|part| draft.channels.contains_key(*part))
        {
            let message = format!(
                "{} is one queue, but looks like a list, and {} is a channel",
                quote(name),
                quote(part)
            );
            return Some(
                Error::new(message)
                    .help(format!("give each a step of its own; {}", as_a_queue(name))),
            );
        }
        (named.is_scripted && !self.has_system).then(|| {
            let help = format!(
                "add `{}: 0`, or its capacity, under `channels:`; {}",
                flow::scalar(name),
                as_a_queue(name)
            );
            Error::new(format!(
                "{} is not under `channels`, so it would be a queue with no limit",
                quote(name)
            ))
            .help(help)
        })
    }
}
