//! The file beside a stream file that says what its nodes really do.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use forebay_model::Node;
use forebay_model::process::{Keep, Passes, Place, Read};

use super::nodes::Made;
use super::statement::Kind;
use crate::doubts::amend::Side;
use crate::error::Error;
use crate::files::{Files, OVERRIDE_SUFFIXES, folder_of, stem};
use crate::form::{self, Document, NodeKeys, ReadWord, Surroundings, Unlisted};
use crate::keys::Keys;
use crate::remark::Remark;
use crate::text::Text;
use crate::words::{quote, suggest};

/// The keys of the stream file's override file, which are none if it does not exist.
pub(super) fn read(files: Files<'_>, stream: &Path) -> Result<Keys, Error> {
    let names = OVERRIDE_SUFFIXES.map(|suffix| stem(stream) + suffix);
    let find = |name: &String| files.find_file(folder_of(stream), name);
    let found: Vec<PathBuf> = names.iter().filter_map(find).collect();
    let Some(path) = found.first() else {
        return Ok(Keys {
            document: Document::default(),
            file: stream.with_file_name(&names[0]).into(),
        });
    };
    let text = files.document(path)?;
    if let Some(other) = found.get(1) {
        return Err(Error::at(
            &text.start(),
            format!("{} overrides the same stream file", other.display()),
        )
        .help("keep one of the two".to_owned()));
    }
    parse(&text)
}

pub(super) fn parse(text: &Text) -> Result<Keys, Error> {
    let keys = Keys::parse(text)?;
    match service_part(&keys) {
        Some((place, what)) => Err(Error::at(
            &place,
            format!("{what} is for a service, and a stream file is none"),
        )
        .help("`forebay export` writes the process as YAML, where it may be used".to_owned())),
        None => Ok(keys),
    }
}

/// The first thing in the file that VOR Stream has no counterpart of.
fn service_part(keys: &Keys) -> Option<(Place, &'static str)> {
    let Keys { document, file } = keys;
    let declared = [
        (
            document.like.as_ref().map(|word| word.place(file)),
            "`like`",
        ),
        (
            document
                .channels
                .0
                .first()
                .map(|(name, _)| name.place(file)),
            "`channels`",
        ),
        (
            document.permits.0.first().map(|(name, _)| name.place(file)),
            "`permits`",
        ),
        (
            document
                .variables
                .0
                .first()
                .map(|(name, _)| name.place(file)),
            "`variables`",
        ),
    ];
    let daemons = document
        .nodes
        .0
        .iter()
        .filter(|(_, node)| node.daemon.is_some());
    let mentions = keys.scripts().flat_map(|(_, mentions)| mentions);
    let steps = mentions.filter(|mention| !mention.role.is_of_a_queue());
    (declared
        .into_iter()
        .filter_map(|(place, key)| Some((place?, key))))
    .chain(daemons.map(|(name, _)| (name.place(file), "`daemon`")))
    .chain(steps.map(|mention| (mention.name.place(file), "this step")))
    .next()
}

/// Gives the nodes their keys. Returns the sources, of queues that nobody writes, that have some.
pub(super) fn apply<'a>(
    made: &mut [Made<'a>],
    keys: &'a Keys,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<Node>, Error> {
    let mut sources = Vec::new();
    if !keys.document.nodes.0.is_empty() {
        let known = Known::of(made, keys);
        let around = Surroundings {
            file: &keys.file,
            unlisted: Unlisted::Absent,
            is_go_channel: &|_| false,
        };
        for (name, node_keys) in &keys.document.nodes.0 {
            let (place, name) = (name.place(&keys.file), &name.value.0);
            if let Some(&index) = known.nodes.get(name) {
                let each = &mut made[index];
                if !matches!(each.statement.kind, Kind::Unreadable { .. }) {
                    known.check_queues(node_keys, keys)?;
                }
                each.keys = Some(node_keys);
                node_keys.apply(&mut each.node, &around)?;
                adjust_query(each, node_keys);
                let first = left_out(each).next();
                remarks.extend(
                    first.map(|(.., message)| {
                        Remark::warning("left-out-queue", Some(&place), message)
                    }),
                );
            } else if let Some(&queue) = known
                .unwritten
                .get(name.strip_suffix("_source").unwrap_or(name))
                .or(known.unwritten.get(name.as_str()))
            {
                known.check_queues(node_keys, keys)?;
                let mut source = Node::new(name).outputs([queue]).at(Some(place));
                node_keys.apply(&mut source, &around)?;
                sources.push(source);
            } else {
                return Err(known.stale(name, &place, made));
            }
        }
    }
    made.iter()
        .try_for_each(|each| require_description(each, keys))?;
    Ok(sources)
}

/// Changes what a query says of its size where the keys speak of that without naming it.
fn adjust_query(made: &mut Made<'_>, keys: &NodeKeys) {
    let Made {
        node, statement, ..
    } = made;
    let Kind::Sql(shape) = statement.kind else {
        return;
    };
    // Whoever says which rows are kept knows better than a guess from a function's name.
    if keys.most.is_none() && keys.keep.as_ref().is_some_and(|keep| keep.0 != Keep::Any) {
        node.most = None;
    }
    // Reading the tables in another order gives the same rows.
    let is_turned = shape.read == Read::Join && node.inputs.first() != statement.inputs.first();
    if keys.passes.is_none() && is_turned && node.read == Read::Join {
        node.passes = Passes::Largest;
    }
}

/// The names that an override file may use.
struct Known<'a> {
    nodes: HashMap<String, usize>,
    /// Those of the stream file, and those that `queues` adds.
    queues: BTreeSet<&'a str>,
    unwritten: BTreeSet<&'a str>,
}

impl<'a> Known<'a> {
    fn of(made: &[Made<'a>], keys: &'a Keys) -> Self {
        let statements = || made.iter().map(|each| each.statement);
        let read: BTreeSet<&str> = statements()
            .flat_map(|each| &each.inputs)
            .map(String::as_str)
            .collect();
        let written: BTreeSet<&str> = statements()
            .flat_map(|each| &each.outputs)
            .map(String::as_str)
            .collect();
        let added = keys
            .document
            .queues
            .0
            .iter()
            .map(|(name, _)| name.value.0.as_str());
        Self {
            nodes: made
                .iter()
                .map(|each| each.node.name.clone())
                .zip(0..)
                .collect(),
            unwritten: &read - &written,
            queues: read.into_iter().chain(written).chain(added).collect(),
        }
    }

    fn check_queues(&self, node: &NodeKeys, keys: &Keys) -> Result<(), Error> {
        let mut named = node
            .inputs
            .iter()
            .chain(&node.outputs)
            .flat_map(|list| &list.0);
        let Some(name) = named.find(|name| !self.queues.contains(name.value.0.as_str())) else {
            return Ok(());
        };
        let message = format!("the stream file has no queue {}", quote(&name.value.0));
        Err(Error::at(&name.place(&keys.file), message)
            .help(suggest(&name.value.0, self.queues.iter().copied())))
    }

    fn stale(&self, name: &String, place: &Place, made: &[Made<'_>]) -> Error {
        let writer = made
            .iter()
            .find(|each| each.statement.outputs.contains(name));
        let names = made
            .iter()
            .map(|each| each.node.name.as_str())
            .chain(self.unwritten.iter().copied());
        let help = match writer {
            Some(writer) => Some(format!(
                "that is a queue, which {} writes",
                quote(&writer.node.name)
            )),
            None => suggest(name, names),
        };
        Error::at(
            place,
            format!("the stream file has no node {}", quote(name)),
        )
        .help(help)
    }
}

/// A list that was written before the statement gained a queue would hide that queue.
/// Each such queue comes with its side and a message.
pub(super) fn left_out<'a>(made: &'a Made<'_>) -> impl Iterator<Item = (Side, &'a String, String)> {
    let Made {
        node, statement, ..
    } = made;
    let sides = [
        (Side::In, &statement.inputs, &node.inputs),
        (Side::Out, &statement.outputs, &node.outputs),
    ];
    sides.into_iter().flat_map(move |(side, stated, listed)| {
        let listed: HashSet<&String> = listed.iter().collect();
        let missing = stated.iter().filter(move |queue| !listed.contains(queue));
        missing.map(move |queue| {
            let message = format!(
                "the `{}` of {} leaves out {}, which its statement has",
                side.key(),
                quote(&node.name),
                quote(queue)
            );
            (side, queue, message)
        })
    })
}

/// Nothing is guessed of a node that could not be read.
fn require_description(made: &Made<'_>, keys: &Keys) -> Result<(), Error> {
    let Kind::Unreadable { why, .. } = &made.statement.kind else {
        return Ok(());
    };
    if made.keys.is_some_and(|keys| keys.inputs.is_some()) {
        return Ok(());
    }
    let placeholders = ["FIRST".to_owned(), "SECOND".to_owned()];
    let inputs = if made.node.inputs.is_empty() {
        &placeholders[..]
    } else {
        &made.node.inputs
    };
    let example = NodeKeys {
        inputs: form::names(inputs),
        read: Some(ReadWord::Concat),
        ..NodeKeys::default()
    };
    Err(Error::clone(why).help(format!(
        "correct it, or say what it reads under `nodes:` in {}, such as `{}`",
        keys.file.display(),
        form::line(&made.node.name, &example)
    )))
}
