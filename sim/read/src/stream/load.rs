//! The steps from a stream file to a process, in order.

use std::path::Path;

use forebay_model::Draft;

use super::finder::Finder;
use super::library::Library;
use super::nodes::{self, Made};
use super::playpen::Playpen;
use super::sources::Sources;
use super::{exceptions, guesses, names, overrides, strays, subprocess, syntax};
use crate::assembly::Assembly;
use crate::error::Error;
use crate::files::{Files, stem};
use crate::limits;
use crate::loaded::{Format, Loaded};
use crate::migrations::Retired;
use crate::settings::{Counting, Settings};
use crate::system::System;

pub(crate) fn load(
    files: Files<'_>,
    path: &Path,
    settings: &Settings,
    progress: &mut dyn FnMut(Counting<'_>),
) -> Result<Loaded, Error> {
    let text = files.text(path, limits::STREAM_BYTES)?;
    let parsed = syntax::parse(&text)?;
    let mut finder = Finder::new(files);
    let mut keys = overrides::read(&mut finder, path)?;
    let mut playpen = Playpen::around(finder, path);
    let mut system = System::of_site(files, settings)?;
    if let Some(options) = playpen.as_mut().and_then(Playpen::job_options) {
        system.job_options(files, &options)?;
    }
    system.keys(&keys.document.system, &keys.file);
    system.flags(files, settings)?;

    let mut remarks = Vec::new();
    let mut library = Library::new(files, &text, &parsed, playpen.as_ref().map(Playpen::root));
    let mut expanded = subprocess::expand(&parsed.body, &mut library, &mut remarks)?;
    names::unify_queues(&mut expanded, &mut remarks);
    let named = names::of_nodes(&expanded, &mut remarks)
        .into_iter()
        .zip(&expanded);
    let mut made: Vec<Made<'_>> = named
        .map(|(name, each)| Made::new(name, &each.statement))
        .collect();
    nodes::await_setters(&mut made, &mut remarks)?;
    let retired = Retired::of_overrides(&mut keys, made.iter().map(|each| &each.node));
    let sources = overrides::apply(&mut made, &keys, &mut remarks)?;
    nodes::set_threads(&mut made, &system.threads, &mut remarks)?;
    exceptions::route(&mut made);
    nodes::leave_without_rows(&mut made);

    let read = Sources::new(&mut made, playpen.as_mut());

    let mut draft = Draft::new(parsed.name.clone().unwrap_or_else(|| stem(path)));
    draft.nodes = made
        .iter()
        .map(|each| each.node.clone())
        .chain(sources)
        .collect();
    let strays = strays::Search {
        stream: path,
        process: &draft.name,
        read: &keys.file,
        folders: playpen
            .iter()
            .flat_map(|own| [own.root(), own.input()])
            .collect(),
        subprocesses: library.used().map(|(file, _)| file).collect(),
    };
    remarks.extend(strays.warnings(&mut Finder::new(files), &text.start()));
    let definitions = if parsed.only_defines() {
        &parsed.body[..]
    } else {
        &[]
    }
    .iter();
    let ports = definitions.flat_map(|each| each.inputs.iter().chain(&each.outputs));
    let assembly = Assembly {
        draft,
        system,
        keys: &keys,
        start: text.start(),
        ports: ports.cloned().collect(),
        remarks,
    };
    let mut loaded = assembly.finish(settings, &mut |source, remarks| {
        read.count(source, playpen.as_mut(), remarks, progress)
    })?;
    let parts = library.used().filter(|&(_, is_only_a_part)| is_only_a_part);
    loaded.subprocess_files = parts.map(|(file, _)| file.to_owned()).collect();
    loaded.format = Format::Stream {
        overrides: keys.file.to_path_buf(),
    };
    loaded.assumptions = guesses::about(&made, &loaded.process, &keys.document);
    loaded.opaque = (0..made.len())
        .filter(|&node| made[node].statement.kind.is_opaque())
        .collect();
    Ok(loaded.with(retired))
}
