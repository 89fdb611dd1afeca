//! Queues and channels that nobody writes, each of which may be any that nobody reads.

use std::collections::{HashMap, HashSet};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use forebay_model::process::script::Mention;
use forebay_model::process::{Doubt, Like, Queue, Reading, Scope};
use forebay_model::{Draft, Node};

use super::amend::{self, Side, attached};
use super::lists;
use super::written::{Written, likeliest_first};
use crate::form::flow;
use crate::lints;
use crate::words::{MOST_COMPARED, is_alike, quote};

/// The pairs of a loose end and a queue whose spelling is compared.
const PAIRS_COMPARED: usize = 100 * MOST_COMPARED;

/// The loose ends that nobody has vouched for. The parts of what may be a list count too, since a
/// list can hide a misspelling.
pub(super) struct Ends {
    pub unread: Arc<[String]>,
    pub unwritten: Arc<[String]>,
}

impl Ends {
    pub fn of(written: &Written<'_>, lists: &[Doubt]) -> Self {
        let (mut read, mut made) = (Vec::<&str>::new(), Vec::<&str>::new());
        for queue in written.process.queues() {
            let mut names = vec![queue.name.as_str()];
            if !lists.is_empty() && lists::is_in_doubt(written, queue) {
                names.extend(lists::parts(&queue.name));
            }
            read.extend(names.iter().filter(|_| written.is_read(queue)));
            made.extend(names.iter().filter(|_| written.is_written(queue)));
        }
        // In Go a reader may close a channel, which is all the writing that a signal needs.
        let mentions = written.nodes().iter().flat_map(|node| node.mentions());
        let is_go = written.process.draft().like == Some(Like::Go);
        let closed = mentions.filter_map(|mention| match mention {
            Mention::Closes(name, true) if is_go => Some(name.as_str()),
            _ => None,
        });
        let loose = |names: &[&str], mut taken: HashSet<String>| {
            let is_loose =
                |name: &&&str| !written.is_vouched_for(name) && taken.insert((**name).to_owned());
            names
                .iter()
                .filter(is_loose)
                .map(|&name| name.to_owned())
                .collect()
        };
        Self {
            unread: loose(&made, read.iter().map(|&name| name.to_owned()).collect()),
            unwritten: loose(
                &read,
                made.iter()
                    .copied()
                    .chain(closed)
                    .map(str::to_owned)
                    .collect(),
            ),
        }
    }

    pub fn doubts(&self, written: &Written<'_>) -> Vec<Doubt> {
        if self.unread.is_empty() {
            return Vec::new();
        }
        let queues = written.process.queues();
        let index =
            HashMap::<&String, usize>::from_iter(queues.iter().map(|queue| &queue.name).zip(0..));
        let unread = self.unread.iter().filter_map(|name| index.get(name));
        let writers: Arc<[usize]> = unread
            .flat_map(|&queue| queues[queue].writers.clone())
            .collect();
        let channels = &written.process.draft().channels;
        let unlisted = self.unread.iter().filter(|name| !written.is_listed(name));
        let unlisted: Arc<[String]> = unlisted.cloned().collect();
        let doubt = |name: &String| {
            let doubt = match index.get(name) {
                Some(&queue) => {
                    let (code, message) = lints::unwritten(written.process, &queues[queue]);
                    let from = Arc::clone(&writers);
                    Doubt::new(code, message, confirm(written, &queues[queue]))
                        .at(written.place_of(&queues[queue]))
                        .within(Scope::Writers { from, queue })
                }
                None => Doubt::new(
                    "unwritten-queue",
                    format!("nobody would write {}", quote(name)),
                    format!("give {} a writer", quote(name)),
                ),
            };
            // Two names that both have settings were both spelt with care.
            let others = if written.is_listed(name) {
                &unlisted
            } else {
                &self.unread
            };
            let others = likeliest_first(name, self.unwritten.len(), others, String::as_str);
            let name = name.clone();
            // Each channel has a capacity, and either may be the one that was meant.
            let ways = 1 + usize::from(channels.contains_key(&name));
            doubt.numbered(ways * others.len(), move |index| {
                joined(&name, &others[index / ways], index % ways == 1)
            })
        };
        self.unwritten.iter().map(doubt).collect()
    }

    /// No outside source feeds a channel, so one that nobody writes may be the forgotten `out` of a sink.
    pub fn forgotten_outputs(&self, written: &Written<'_>) -> Vec<Doubt> {
        let is_sink = |node: &&Node| node.script.is_none() && node.outputs.is_empty();
        let sinks = written.nodes().iter().filter(is_sink);
        let sinks: Arc<[String]> = sinks.map(|node| node.name.clone()).collect();
        let unwritten = HashSet::<&String>::from_iter(&self.unwritten[..]);
        let is_unfed = |queue: &&Queue| {
            queue.capacity.is_some() && queue.initial == 0 && unwritten.contains(&queue.name)
        };
        let doubt = |queue: &Queue| {
            let ((code, message), name) =
                (lints::unwritten(written.process, queue), queue.name.clone());
            Doubt::new(code, message, confirm(written, queue))
                .at(written.place_of(queue))
                .for_each(Arc::clone(&sinks), move |sink| {
                    attached(sink, (Side::Out, true), &name, false)
                })
        };
        let queues = written.process.queues().iter();
        queues.filter(is_unfed).map(doubt).collect()
    }

    /// A loose end may also be a queue that has that end already. Any honest outside source could, so
    /// only here does spelling have a say: a near miss adds a reading, and so does a node's name.
    pub fn misspellings(&self, written: &Written<'_>) -> Vec<Doubt> {
        let (queues, nodes) = (written.process.queues(), written.process.nodes());
        let [unread, unwritten] =
            [&self.unread, &self.unwritten].map(|ends| HashSet::<&String>::from_iter(&ends[..]));
        let is_scripted = |queue: &Queue| {
            let mut users = written.readers(queue).chain(queue.writers.iter().copied());
            users.any(|node| nodes[node].script.is_some())
        };
        let doubt = |queue: &Queue| {
            let name = &queue.name;
            let (lacks, (code, message), confirm) = match unread.contains(name) {
                true => (Side::In, lints::unread(queue), written.vouch_for(name)),
                false => (
                    Side::Out,
                    lints::unwritten(written.process, queue),
                    confirm(written, queue),
                ),
            };
            let alike = queues.iter().filter(|other| {
                is_alike(name, &other.name) && !written.is_vouched_for(&other.name)
            });
            let alike = alike.filter_map(|other| {
                // Scripts often pass rows round a cycle. Without one, two loose ends are joined anyway.
                let may_circle = is_scripted(queue) || is_scripted(other);
                let is_loose = unread.contains(&other.name) || unwritten.contains(&other.name);
                let is_opposite = unread.contains(&other.name) != unread.contains(name);
                (!is_loose || is_opposite && may_circle)
                    .then(|| renamed(name, &other.name, may_circle, |_| true))
            });
            let namesake = written
                .nodes()
                .iter()
                .find(|node| written.is_yaml && node.name == *name);
            let its_queues = namesake.into_iter().flat_map(|node| match lacks.of(node) {
                [] => vec![attached(name, (lacks, true), name, false)],
                own => own
                    .iter()
                    .map(|other| renamed(name, other, false, |_| true))
                    .collect(),
            });
            Doubt::new(code, message, confirm)
                .at(written.place_of(queue))
                .or(alike.chain(its_queues))
        };
        // A name that is declared was spelt twice.
        let loose = queues.iter().filter(|queue| {
            (unread.contains(&queue.name) || unwritten.contains(&queue.name))
                && queue.capacity.is_none()
                && !written.is_listed(&queue.name)
        });
        loose
            .take(PAIRS_COMPARED / queues.len().max(1))
            .map(doubt)
            .collect()
    }
}

/// The reading in which two loose ends are one, by the name of the second unless `keeps_the_first`.
fn joined(unwritten: &str, unread: &str, keeps_the_first: bool) -> Reading {
    let (from, to) = match keeps_the_first {
        true => (unread, unwritten),
        false => (unwritten, unread),
    };
    let (unwritten, unread) = (unwritten.to_owned(), unread.to_owned());
    renamed(from, to, false, move |draft| {
        !amend::is_written(draft, &unwritten) && !amend::is_read(draft, &unread)
    })
}

/// The reading in which one queue is another, where both are in use and it `is_possible`.
fn renamed(
    from: &str,
    to: &str,
    may_circle: bool,
    is_possible: impl Fn(&Draft) -> bool + Send + Sync + RefUnwindSafe + 'static,
) -> Reading {
    let (from, to) = (from.to_owned(), to.to_owned());
    Reading::new(
        format!("{} is {}", quote(&from), quote(&to)),
        format!("change {} to {}", quote(&from), quote(&to)),
        move |draft| {
            amend::is_used(draft, &from) && amend::is_used(draft, &to) && is_possible(draft) && {
                amend::rename(draft, &from, &to);
                may_circle || !amend::circles(draft, &to)
            }
        },
    )
}

/// What says that a queue has no writer on purpose, and changes nothing else.
fn confirm(written: &Written<'_>, queue: &Queue) -> String {
    let (name, node) = (&queue.name, format!("{}_source", queue.name));
    let out = flow::scalar(name);
    match (queue.capacity, queue.initial) {
        (Some(_), _) => written.add(&node, &crate::assumption::idle_sender(name), "nodes"),
        _ if !written.is_listed(name) => written.vouch_for(name),
        (_, 0) => written.add(&node, &format!("{{out: {out}}}"), "nodes"),
        _ => written.add(&node, &format!("{{out: {out}, rows: 0}}"), "nodes"),
    }
}
