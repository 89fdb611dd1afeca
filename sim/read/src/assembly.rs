//! What both formats share: applying YAML keys and flags to a draft, and validating it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use forebay_model::process::{self, Place, Rows};
use forebay_model::{Draft, Node, Process};

use crate::error::Error;
use crate::files::{Files, stem};
use crate::keys::Keys;
use crate::loaded::{Format, Loaded, Size, SizeBasis};
use crate::remark::Remark;
use crate::settings::Settings;
use crate::system::System;
use crate::words::{quote, suggest};
use crate::{limits, oddities, split};

/// Counts the records of the source with this name, where it has a file.
pub(super) type Counter<'a> =
    dyn FnMut(&str) -> Result<Option<(u64, std::path::PathBuf)>, Error> + 'a;

/// A process on its way from its files.
pub(super) struct Assembly<'a> {
    pub draft: Draft,
    pub system: System,
    pub keys: &'a Keys,
    /// The start of the main file, for faults of the process as a whole.
    pub start: Place,
    pub remarks: Vec<Remark>,
}

pub(super) fn load_yaml(
    files: Files<'_>,
    path: &Path,
    settings: &Settings,
) -> Result<Loaded, Error> {
    let text = files.text(path, limits::YAML_BYTES)?;
    let keys = Keys::parse(&text)?;
    let mut system = System::of_site(files, settings)?;
    system.keys(&keys.document.system, &keys.file);
    system.flags(files, settings)?;
    let mut draft = Draft::new(stem(path));
    for (name, node_keys) in &keys.document.nodes.0 {
        let mut node = Node::new(&name.value.0).at(Some(name.place(&keys.file)));
        node_keys.apply(&mut node, &keys.file)?;
        draft.nodes.push(node);
    }
    let assembly = Assembly {
        draft,
        system,
        keys: &keys,
        start: text.start(),
        remarks: Vec::new(),
    };
    assembly.finish(settings, &mut |_| Ok(None))
}

impl Assembly<'_> {
    /// Takes a draft whose nodes have their keys, and applies all the rest.
    pub fn finish(mut self, settings: &Settings, count: &mut Counter<'_>) -> Result<Loaded, Error> {
        if self.draft.nodes.is_empty() {
            return Err(Error::at(&self.start, "the file describes no nodes"));
        }
        if let Some(name) = &self.keys.document.name {
            self.draft.name.clone_from(&name.0);
        }
        (self.draft.bufferlen, self.draft.queuelimit) =
            (self.system.bufferlen.value, self.system.queuelimit.value);
        self.check_awaited()?;
        self.split_queues()?;
        self.set_queues()?;
        let draft = std::mem::replace(&mut self.draft, Draft::new(""));
        let mut process = self.build(draft)?;
        self.remarks.append(&mut self.system.remarks);
        self.remarks
            .extend(oddities::about(&process, &self.system, self.keys));
        self.remarks.sort_by_key(|remark| remark.level);
        let sizes = self.sizes(&process, settings, count)?;
        if sizes
            .iter()
            .any(|(node, size)| process.nodes()[*node].rows != size.rows)
        {
            let mut draft = process.to_draft();
            sizes
                .iter()
                .for_each(|(node, size)| draft.nodes[*node].rows = size.rows);
            process = self.build(draft)?;
        }
        Ok(Loaded {
            process,
            format: Format::Yaml,
            sizes: sizes.into_iter().map(|(_, size)| size).collect(),
            bufferlen: self.system.bufferlen,
            queuelimit: self.system.queuelimit,
            remarks: self.remarks,
            assumptions: Vec::new(),
            opaque: Vec::new(),
        })
    }

    fn build(&self, draft: Draft) -> Result<Process, Error> {
        draft.build().map_err(|invalid| {
            // A stream file's own nodes are valid, so a node with keys is invalid because of them.
            let is_blamed = |name: &str| invalid.message.starts_with(&format!("node `{name}`: "));
            let keyed = self
                .keys
                .document
                .nodes
                .0
                .iter()
                .find(|(name, _)| is_blamed(&name.value.0));
            let place = keyed
                .map(|(name, _)| name.place(&self.keys.file))
                .or(invalid.place);
            Error {
                place,
                ..Error::new(invalid.message)
            }
            .or_at(&self.start)
        })
    }

    fn check_awaited(&self) -> Result<(), Error> {
        let names = || self.draft.nodes.iter().map(|node| node.name.as_str());
        let known: HashSet<&str> = names().collect();
        let lists = self
            .keys
            .document
            .nodes
            .0
            .iter()
            .filter_map(|(_, keys)| keys.after.as_ref());
        match lists
            .flat_map(|list| &list.0)
            .find(|name| !known.contains(name.value.0.as_str()))
        {
            Some(name) => Err(Error::at(
                &name.place(&self.keys.file),
                format!("there is no node {}", quote(&name.value.0)),
            )
            .help(suggest(&name.value.0, names()))),
            None => Ok(()),
        }
    }

    fn split_queues(&mut self) -> Result<(), Error> {
        let mut queues = BTreeSet::new();
        let lists = self
            .keys
            .document
            .nodes
            .0
            .iter()
            .filter_map(|(_, keys)| keys.split.as_ref());
        let mut named = lists.flat_map(|list| &list.0).peekable();
        if named.peek().is_none() {
            return Ok(());
        }
        let nodes = &self.draft.nodes;
        let written: BTreeSet<&str> = nodes
            .iter()
            .flat_map(|node| &node.outputs)
            .map(String::as_str)
            .collect();
        let scripted: HashSet<&String> = nodes
            .iter()
            .filter(|node| node.script.is_some())
            .flat_map(|node| &node.inputs)
            .collect();
        let shared = split::shared(&self.draft);
        for name in named {
            let (queue, place) = (&name.value.0, name.place(&self.keys.file));
            if !written.contains(queue.as_str()) {
                return Err(
                    Error::at(&place, format!("no node writes {}", quote(queue)))
                        .help(suggest(queue, written)),
                );
            }
            if scripted.contains(queue) {
                return Err(Error::at(
                    &place,
                    format!(
                        "{} cannot be split, because a script reads it",
                        quote(queue)
                    ),
                ));
            }
            if shared.contains(queue) && queues.insert(queue.clone()) {
                self.remarks.push(split::added_room(queue, &place));
            }
        }
        split::split(&mut self.draft, &queues);
        Ok(())
    }

    fn set_queues(&mut self) -> Result<(), Error> {
        let ports = || {
            self.draft
                .nodes
                .iter()
                .flat_map(|node| node.inputs.iter().chain(&node.outputs))
                .map(String::as_str)
        };
        let known: HashSet<&str> = ports().collect();
        for (name, keys) in &self.keys.document.queues.0 {
            let queue = &name.value.0;
            if !known.contains(queue.as_str()) {
                let message = format!("no node reads or writes {}", quote(queue));
                return Err(Error::at(&name.place(&self.keys.file), message)
                    .help(suggest(queue, ports().collect::<BTreeSet<_>>())));
            }
            self.draft
                .queues
                .insert(queue.clone(), keys.settings(name, &self.keys.file));
        }
        Ok(())
    }

    /// Each source with its size: by flag, else by key, else by counting.
    fn sizes(
        &self,
        process: &Process,
        settings: &Settings,
        count: &mut Counter<'_>,
    ) -> Result<Vec<(usize, Size)>, Error> {
        let sources: Vec<(usize, &Node)> = process
            .nodes()
            .iter()
            .enumerate()
            .filter(|(_, node)| node.is_source())
            .collect();
        let flagged = flagged_rows(&sources, settings)?;
        let keyed = self
            .keys
            .document
            .nodes
            .0
            .iter()
            .filter(|(_, keys)| keys.rows.is_some());
        let keyed: HashSet<&String> = keyed.map(|(name, _)| &name.value.0).collect();
        let mut sizes = Vec::new();
        for (index, node) in sources {
            let own = (keyed.contains(&node.name) || node.rows != Rows::Any).then_some(node.rows);
            let (rows, basis) = match flagged.get(&index).copied().or(settings.rows).or(own) {
                Some(Rows::Any) => (Rows::Any, SizeBasis::Any),
                Some(rows) => (rows, SizeBasis::Given),
                None => count(&node.name)?.map_or((Rows::Any, SizeBasis::Any), |(rows, file)| {
                    (Rows::Exactly(rows), SizeBasis::Counted(file))
                }),
            };
            sizes.push((
                index,
                Size {
                    node: node.name.clone(),
                    rows,
                    basis,
                },
            ));
        }
        Ok(sizes)
    }
}

/// The sizes that `--rows SOURCE=N` gives, by node.
fn flagged_rows(
    sources: &[(usize, &Node)],
    settings: &Settings,
) -> Result<HashMap<usize, Rows>, Error> {
    let mut all = settings
        .source_rows
        .iter()
        .map(|(_, rows)| rows)
        .chain(&settings.rows);
    if all.any(|rows| matches!(rows, Rows::Exactly(rows) if *rows > process::limits::ROWS)) {
        return Err(Error::new("--rows must be at most 10^18"));
    }
    let mut flagged = HashMap::new();
    for (name, rows) in &settings.source_rows {
        let by_name = sources.iter().any(|(_, node)| node.name == *name);
        let is_meant = |node: &Node| {
            if by_name {
                node.name == *name
            } else {
                node.outputs.contains(name)
            }
        };
        let meant: Vec<usize> = sources
            .iter()
            .filter(|(_, node)| is_meant(node))
            .map(|&(index, _)| index)
            .collect();
        if meant.is_empty() {
            let names = sources
                .iter()
                .flat_map(|(_, node)| node.outputs.iter().chain([&node.name]));
            let help = suggest(name, names.map(String::as_str).collect::<BTreeSet<_>>());
            return Err(Error::new(format!(
                "--rows names {}, which is no source and no queue of one",
                quote(name)
            ))
            .help(help));
        }
        flagged.extend(meant.into_iter().map(|index| (index, *rows)));
    }
    Ok(flagged)
}
