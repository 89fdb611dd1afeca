//! The steps from a stream file to a process, in order.

use std::collections::HashMap;
use std::path::Path;

use forebay_model::Draft;

use super::finder::Finder;
use super::library::Library;
use super::nodes::{self, Made};
use super::playpen::Playpen;
use super::statement::{Kind, Statement};
use super::{exceptions, guesses, names, overrides, subprocess, syntax};
use crate::assembly::Assembly;
use crate::error::Error;
use crate::files::{Files, stem};
use crate::limits;
use crate::loaded::{Format, Loaded};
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
    let keys = overrides::read(&mut finder, path)?;
    let mut playpen = Playpen::around(finder, path);
    let mut system = System::of_site(files, settings)?;
    if let Some(options) = playpen.as_mut().and_then(Playpen::job_options) {
        system.job_options(files, &options)?;
    }
    system.keys(&keys.document.system, &keys.file);
    system.flags(files, settings)?;

    let mut remarks = Vec::new();
    let library = Library::new(files, &text, &parsed, playpen.as_ref().map(Playpen::root));
    let mut expanded = subprocess::expand(&parsed.body, library, &mut remarks)?;
    names::unify_queues(&mut expanded, &mut remarks);
    let named = names::of_nodes(&expanded, &mut remarks)
        .into_iter()
        .zip(&expanded);
    let mut made: Vec<Made<'_>> = named
        .map(|(name, each)| Made::new(name, &each.statement))
        .collect();
    nodes::await_setters(&mut made, &mut remarks)?;
    let sources = overrides::apply(&mut made, &keys, &mut remarks)?;
    nodes::set_threads(&mut made, &system.threads, &mut remarks)?;
    exceptions::route(&mut made);
    nodes::leave_without_rows(&mut made);

    let mut draft = Draft::new(parsed.name.unwrap_or_else(|| stem(path)));
    draft.nodes = made
        .iter()
        .map(|each| each.node.clone())
        .chain(sources)
        .collect();
    let statements: HashMap<&str, &Statement> = made
        .iter()
        .map(|each| (each.node.name.as_str(), each.statement))
        .collect();
    let mut counting_remarks = Vec::new();
    let assembly = Assembly {
        draft,
        system,
        keys: &keys,
        start: text.start(),
        remarks,
    };
    let mut loaded = assembly.finish(settings, &mut |source| match (
        statements.get(source),
        &mut playpen,
    ) {
        (
            Some(Statement {
                kind: Kind::In(Some(csv)),
                place,
                ..
            }),
            Some(playpen),
        ) => playpen.count(csv, place, &mut counting_remarks, progress),
        _ => Ok(None),
    })?;
    loaded.remarks.append(&mut counting_remarks);
    loaded.remarks.sort_by_key(|remark| remark.level);
    loaded.format = Format::Stream {
        overrides: keys.file.to_path_buf(),
    };
    loaded.assumptions = guesses::about(&made, &loaded.process, &keys.document);
    loaded.opaque = (0..made.len())
        .filter(|&node| made[node].statement.kind.is_opaque())
        .collect();
    Ok(loaded)
}
