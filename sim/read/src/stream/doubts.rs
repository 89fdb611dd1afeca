//! What only a stream file and its playpen leave open.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use forebay_model::process::{Doubt, DoubtKind, Place, Read, Reading, Scope, limits};
use forebay_model::{Node, Process, words};

use super::nodes::{self, Made};
use super::overrides;
use super::statement::{Kind, SIGNAL};
use crate::doubts::amend::{self, attached};
use crate::doubts::likeliest_first;
use crate::files::{Files, ends_in};
use crate::form::{self, NodeKeys};
use crate::keys::Keys;
use crate::remark::Remark;
use crate::system::ThreadCount;
use crate::words::quote;

/// The limits at which a hang is looked for, in buffers. Where races decide, a larger one can hang although
/// the tightest does not.
const BUFFERS_OF_ROOM: [u64; 4] = [1, 2, 3, 20];

pub(super) fn no_limit(process: &Process) -> Doubt {
    let limit = |&buffers: &u64| {
        let rows = buffers * process.draft().bufferlen;
        Reading::new(
            format!(
                "the site sets a queuelimit, such as {}",
                words::number(rows)
            ),
            "give it with `--queuelimit N` or `--config FILE`".into(),
            move |draft| {
                let is_unset = draft.queuelimit == 0;
                draft.queuelimit = buffers * draft.bufferlen;
                is_unset
            },
        )
    };
    let tried = if process.is_determinate() {
        1
    } else {
        BUFFERS_OF_ROOM.len()
    };
    let message =
        "no file or flag gives a `queuelimit`, and a site's settings are not in the playpen";
    Doubt::new("no-limit", message.into(), "give `--queuelimit 0`".into())
        .of_kind(DoubtKind::Setting)
        .within(Scope::Amounts)
        .or(BUFFERS_OF_ROOM[..tried].iter().map(limit))
}

/// An override file that is not read. `other` is the process with it.
pub(super) fn ignored_override(
    remark: &Remark,
    stray: &Path,
    read: &Path,
    other: &Process,
) -> Doubt {
    let (stray, other) = (stray.display(), other.declared());
    let applied = Reading::new(
        format!("{stray} applies"),
        format!("move what it says to {}", read.display()),
        move |draft| {
            draft.clone_from(&other);
            true
        },
    );
    let confirm = format!("remove {stray}, or state what holds in {}", read.display());
    let doubt = Doubt::new(remark.code, remark.message.clone(), confirm);
    doubt.at(remark.place.as_ref()).or([applied])
}

/// The queues of a statement that its node's overrides leave out, unless `queues` lists them.
pub(super) fn left_out(made: &[Made<'_>], keys: &Keys) -> Vec<Doubt> {
    let listed: HashSet<&String> = keys.declared_queues().collect();
    let mut doubts = Vec::new();
    for each in made.iter().filter(|each| each.keys.is_some()) {
        for (side, queue, message) in
            overrides::left_out(each).filter(|entry| !listed.contains(entry.1))
        {
            let confirm = format!(
                "add `{}: {{}}` under `queues:` in {}",
                form::flow::scalar(queue),
                keys.file.display()
            );
            let readings = [false, true].map(|first| {
                attached(
                    &each.node.name,
                    (side, side.of(&each.node).is_empty()),
                    queue,
                    first,
                )
            });
            let doubt = Doubt::new("left-out-queue", message, confirm);
            doubts.push(doubt.at(each.node.place.as_ref()).or(readings));
        }
    }
    doubts
}

/// The noun for a node that is named as if it were a signal.
const NODE: &str = "node";

/// A signal or a fact, by its noun and its name, with the names of the nodes that set it.
type Setters = ((&'static str, String), Vec<String>);

/// Each signal or fact that nobody sets may be any that some node does. An `out` sets no fact.
pub(super) fn unset_signals(made: &[Made<'_>], overrides: &Path) -> Vec<Doubt> {
    let mut setters = nodes::setters(made);
    let mut unset: BTreeMap<(&str, String), (&str, &Place, Vec<usize>)> = BTreeMap::new();
    for (index, each) in made.iter().enumerate() {
        let is_stated = each.keys.is_some_and(|keys| keys.after.is_some());
        for signal in each.statement.gets.iter().filter(|_| !is_stated) {
            let key = (signal.noun, signal.name.to_lowercase());
            if !setters.contains_key(&key) {
                let new = (&*signal.name, &signal.place, Vec::new());
                unset.entry(key).or_insert(new).2.push(index);
            }
        }
    }
    // A signal by the name of a node was surely meant to wait for that node.
    for (index, each) in made.iter().enumerate() {
        if unset.contains_key(&(SIGNAL, each.own_name())) {
            setters.insert((NODE, each.own_name()), vec![index]);
        }
    }
    let choices = |with_outs: bool| {
        let is_out = |&node: &usize| matches!(made[node].statement.kind, Kind::Out);
        let set = setters
            .iter()
            .filter(|(_, nodes)| with_outs || !nodes.iter().all(is_out));
        let names = |nodes: &[usize]| {
            nodes
                .iter()
                .map(|&node| made[node].node.name.clone())
                .collect()
        };
        let named: Arc<[Setters]> = set
            .clone()
            .map(|(signal, nodes)| (signal.clone(), names(nodes)))
            .collect();
        let all: Arc<[usize]> = set.flat_map(|(_, nodes)| nodes.clone()).collect();
        (named, all)
    };
    let (for_signals, for_facts, askers) = (choices(true), choices(false), unset.len());
    let doubt = |((noun, _), (name, place, nodes)): (
        (&'static str, String),
        (&str, &Place, Vec<usize>),
    )| {
        let (choices, from) = if noun == SIGNAL {
            &for_signals
        } else {
            &for_facts
        };
        let stated = nodes.iter().map(|&node| {
            let keys = NodeKeys {
                after: form::names(&made[node].node.after),
                ..made[node].keys.cloned().unwrap_or_default()
            };
            format!("`{}`", form::line(&made[node].node.name, &keys))
        });
        let confirm = format!(
            "add {} under `nodes:` in {}",
            words::list(stated),
            overrides.display()
        );
        let getters: Arc<[String]> = nodes
            .iter()
            .map(|&node| made[node].node.name.clone())
            .collect();
        let (from, spelt) = (Arc::clone(from), name.to_owned());
        Doubt::new("unset-signal", nodes::unset(noun, name), confirm)
            .at(Some(place))
            .within(Scope::Awaited { from, nodes })
            .for_each(
                likeliest_first(name, askers, choices, |entry| &entry.0.1),
                move |setters| awaited((noun, &spelt), Arc::clone(&getters), setters),
            )
    };
    unset.into_iter().map(doubt).collect()
}

fn awaited(
    (noun, unset): (&str, &str),
    getters: Arc<[String]>,
    ((its_noun, name), setters): &Setters,
) -> Reading {
    let setters = setters.clone();
    let edit = match noun == *its_noun {
        _ if *its_noun == NODE => format!("give {} `setsig={name}`", quote(name)),
        true => format!("change {} to {}", quote(unset), quote(name)),
        false if noun == SIGNAL => format!("write `getfact={name}` in its place"),
        false => format!("write `getsig={name}` in its place"),
    };
    Reading::new(
        format!(
            "the {noun} {} is the {its_noun} {}",
            quote(unset),
            quote(name)
        ),
        edit,
        move |draft| {
            for getter in draft
                .nodes
                .iter_mut()
                .filter(|node| getters.contains(&node.name))
            {
                let new = Vec::from_iter(
                    setters
                        .iter()
                        .filter(|setter| !getter.after.contains(setter))
                        .cloned(),
                );
                getter.after.extend(new);
            }
            let is_among = |names: &[String], node: &Node| names.contains(&node.name);
            !amend::leads(
                draft,
                |node| is_among(&getters, node),
                |node| is_among(&setters, node),
            )
        },
    )
}

/// A count of threads under `system.nodes` that names no node may be any node's, unless another
/// stream file below `playpen` has that name. One that stands elsewhere may be that of the node it names.
pub(super) fn unused_threads(
    made: &[Made<'_>],
    counts: &[ThreadCount],
    files: Files<'_>,
    (stream, playpen): (&Path, &Path),
) -> Vec<Doubt> {
    let has_threads = |each: &&Made<'_>| {
        let is_stated = each.keys.is_some_and(|keys| keys.threads.is_some());
        !is_stated && !each.node.inputs.is_empty() && each.node.read == Read::Any
    };
    let able = made.iter().filter(has_threads);
    let able: Arc<[(String, String)]> = able
        .map(|each| (each.own_name(), each.node.name.clone()))
        .collect();
    let names: HashSet<String> = made.iter().map(Made::own_name).collect();
    let is_elsewhere = |word: &String| {
        let words = (files.memo).once(playpen.to_owned(), || Words::of(files, playpen));
        let users = words.0.get(word);
        users.is_some_and(|only| only.as_deref() != Some(&files.identity(stream)))
    };
    let doubt = |count: &ThreadCount| {
        let choices: Arc<[(String, String)]> =
            match (count.is_in_force, names.contains(&count.node)) {
                (true, false) if !is_elsewhere(&count.node) => {
                    likeliest_first(&count.node, counts.len(), &able, |entry| &entry.0)
                }
                (false, true) => able
                    .iter()
                    .filter(|entry| entry.0 == count.node)
                    .cloned()
                    .collect(),
                _ => return None,
            };
        let (code, message) = match count.is_in_force {
            true => ("unknown-node", nodes::unknown(&count.node)),
            false => (
                "ignored-key",
                format!(
                    "{} has no effect outside `system.nodes`",
                    quote(&count.node)
                ),
            ),
        };
        let threads = u32::try_from(count.threads)
            .unwrap_or(u32::MAX)
            .min(limits::THREADS);
        let doubt = Doubt::new(code, message, "remove that entry".into());
        Some(
            doubt
                .at(Some(&count.place))
                .within(Scope::Amounts)
                .for_each(choices, move |(name, node)| {
                    let node = node.clone();
                    Reading::new(
                        format!("{} has {threads} threads", quote(&node)),
                        format!("write `\"{name}\": {threads}` under `system.nodes`"),
                        move |draft| {
                            amend::node(draft, &node)
                                .map(|node| node.threads = threads)
                                .is_some()
                        },
                    )
                }),
        )
    };
    counts
        .iter()
        .filter(|thread_count| thread_count.threads > 1)
        .filter_map(doubt)
        .collect()
}

/// The words of a playpen's stream files, in lower case. One that only one file has comes with that
/// file's identity. What cannot be read has none.
struct Words(HashMap<String, Option<Arc<Path>>>);

impl Words {
    fn of(files: Files<'_>, playpen: &Path) -> Self {
        let (mut words, mut bytes) = (HashMap::new(), 0);
        // They are no input of this process, so they are not noted among its files. Nor does the
        // result depend on an edit, since other processes use it too.
        let seen = Default::default();
        let files = Files::new(files.store, &seen, files.memo);
        for path in files.below(playpen, usize::MAX).unwrap_or_default() {
            if ends_in(&path, ".strm")
                && bytes < crate::limits::SEARCHED_BYTES
                && let Ok(text) = files.text(&path, crate::limits::STREAM_BYTES)
            {
                bytes += text.body.len();
                let file = Some(Arc::from(files.identity(&path)));
                for word in text.body.split(|c: char| !c.is_alphanumeric() && c != '_') {
                    let only = words.entry(word.to_lowercase()).or_insert(file.clone());
                    if *only != file {
                        *only = None;
                    }
                }
            }
        }
        Self(words)
    }
}
