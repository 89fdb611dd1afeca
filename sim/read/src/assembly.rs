//! What both formats share: applying YAML keys and flags to a draft, and validating it.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use forebay_model::process::{Like, Place};
use forebay_model::{Draft, Node, Process};

use crate::error::Error;
use crate::files::{Files, ends_in, stem};
use crate::form::{Surroundings, Unlisted};
use crate::keys::Keys;
use crate::loaded::{Format, Loaded};
use crate::migrations::Retired;
use crate::remark::Remark;
use crate::settings::Settings;
use crate::sizes::{self, Counter};
use crate::system::System;
use crate::words::{quote, suggest};
use crate::{assumption, doubts, lints, service, split, tree};

/// A process on its way from its files.
pub(super) struct Assembly<'a> {
    pub draft: Draft,
    pub system: System,
    pub keys: &'a Keys,
    /// The start of the main file, for faults of the process as a whole.
    pub start: Place,
    /// The queues that a caller would write or read, where the file only defines a subprocess.
    pub ports: HashSet<String>,
    pub format: Format,
    pub remarks: Vec<Remark>,
}

pub(super) fn load_yaml(
    files: Files<'_>,
    path: &Path,
    settings: &Settings,
) -> Result<Loaded, Error> {
    let text = files.document(path)?;
    // YAML reads any JSON, and would take a comment in it for part of a name.
    if ends_in(path, ".json") {
        tree::refuse_comments(&text)?;
    }
    let mut keys = Keys::parse(&text)?;
    let retired = Retired::of_process(&mut keys);
    let mut system = System::of_site(files, settings)?;
    system.keys(&keys.document.system, &keys.file);
    system.flags(files, settings)?;
    let mut draft = Draft::new(stem(path));
    service::declare(&mut draft, &keys);
    let around = Surroundings {
        file: &keys.file,
        unlisted: Unlisted::AsUsed,
        is_go_channel: &|name| draft.like != Some(Like::Rust) && draft.channels.contains_key(name),
    };
    for (name, node_keys) in &keys.document.nodes.0 {
        let mut node = Node::new(&name.value.0).at(Some(name.place(&keys.file)));
        node_keys.apply(&mut node, &around)?;
        draft.nodes.push(node);
    }
    let assembly = Assembly {
        draft,
        system,
        keys: &keys,
        start: text.start(),
        ports: HashSet::new(),
        format: Format::Yaml,
        remarks: Vec::new(),
    };
    let mut loaded = assembly.finish(settings, &mut |_, _| None)?;
    loaded.assumptions = assumption::self_ending_channels(&loaded.process);
    Ok(loaded.with(retired))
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
        let system = &self.keys.document.system;
        self.draft.bytelimit = system.bytelimit.as_ref().map_or(0, |limit| limit.0);
        self.draft.rowbytes = system.rowbytes.as_ref().map(|bytes| bytes.value.0);
        self.draft.fair = system.fair.unwrap_or(false);
        self.draft.complete_ports();
        self.check_awaited()?;
        service::check_names(&self.draft, self.keys)?;
        service::resize(&mut self.draft, settings)?;
        let split = split::named(&self.draft, self.keys)?;
        self.set_queues()?;
        for queue in split {
            self.draft.queues.entry(queue).or_default().split = true;
        }
        let draft = std::mem::replace(&mut self.draft, Draft::new(""));
        let process = self.build(draft)?;
        self.remarks.append(&mut self.system.remarks);
        let lints = lints::about(&process, &self.system, self.keys, &self.ports);
        self.remarks.extend(lints);
        let sizes = sizes::of(&process, self.keys, settings, count, &mut self.remarks)?;
        self.remarks.sort_by_key(|remark| remark.level);
        let rows = sizes.iter().map(|found| (found.source, found.size.rows));
        let process = process.with_rows(rows);
        let sizes = Vec::from_iter(sizes.into_iter().map(|found| found.size));
        let is_yaml = self.format == Format::Yaml;
        let written = doubts::Written::new(&process, self.keys, is_yaml, &self.ports);
        let samples = if settings.rows_counted {
            &[]
        } else {
            &sizes[..]
        };
        let doubts = doubts::find(&written, &self.system, samples);
        Ok(Loaded {
            process: process.with_doubts(doubts),
            format: self.format,
            sizes,
            bufferlen: self.system.bufferlen,
            queuelimit: self.system.queuelimit,
            remarks: self.remarks,
            assumptions: Vec::new(),
            opaque: Vec::new(),
            subprocess_files: Vec::new(),
            reading: None,
            retired: Retired::default(),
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
}
