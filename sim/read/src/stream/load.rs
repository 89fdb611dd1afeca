//! The steps from a stream file to a process, in order.

use std::path::{Path, PathBuf};

use forebay_model::Draft;

use super::library::Library;
use super::nodes::{self, Made};
use super::playpen::Playpen;
use super::sources::Sources;
use super::statement::StreamFile;
use super::{doubts, exceptions, guesses, names, overrides, strays, subprocess, syntax};
use crate::assembly::Assembly;
use crate::error::Error;
use crate::files::{Files, ends_in, folder_of, stem};
use crate::keys::Keys;
use crate::limits;
use crate::loaded::{Format, Loaded, Origin};
use crate::migrations::Retired;
use crate::remark::Remark;
use crate::settings::{Progress, Settings};
use crate::system::System;
use crate::text::Text;

/// The override files that are not read, of which each costs another reading of the stream file.
const STRAYS_READ: usize = 8;

pub(crate) fn load(
    files: Files<'_>,
    path: &Path,
    settings: &Settings,
    progress: &mut Progress<'_>,
) -> Result<Loaded, Error> {
    let text = files.text(path, limits::STREAM_BYTES)?;
    let parsed = syntax::parse(&text)?;
    let mut keys = overrides::read(files, path)?;
    let (mut loaded, strays) = load_under(files, (&text, &parsed), &mut keys, settings, progress)?;
    // With an override file in the right place, its author has said what holds.
    if files.is_file(&keys.file) {
        return Ok(loaded);
    }
    // One that does not fit this stream file cannot have been meant for it.
    let ignored = strays
        .iter()
        .take(STRAYS_READ)
        .filter_map(|(stray, remark)| {
            let mut other = overrides::parse(&files.text(stray, limits::YAML_BYTES).ok()?).ok()?;
            let (other, _) =
                load_under(files, (&text, &parsed), &mut other, settings, progress).ok()?;
            Some(doubts::ignored_override(
                remark,
                stray,
                &keys.file,
                &other.process,
            ))
        });
    let all = Vec::from_iter(ignored.chain(loaded.process.doubts().iter().cloned()));
    loaded.process = loaded.process.with_doubts(all);
    Ok(loaded)
}

/// The defaults, the site's settings and the playpen's. Without job options in their place, any JSON
/// file near the stream file may have been meant for them.
fn system_of(
    files: Files<'_>,
    path: &Path,
    playpen: Option<&Playpen<'_>>,
    settings: &Settings,
) -> Result<System, Error> {
    let mut system = System::of_site(files, settings)?;
    if let Some(options) = playpen.and_then(Playpen::job_options) {
        system.job_options(files, &options)?;
        return Ok(system);
    }
    if settings.options.is_some() {
        return Ok(system);
    }
    let input = playpen.map_or(folder_of(path).join("input"), |playpen| {
        playpen.input().to_owned()
    });
    let home = input.join("joboptions.json");
    // They are no input of this process, so they are not noted among its files.
    let files = Files {
        seen: &Default::default(),
        ..files
    };
    for folder in std::collections::BTreeSet::from([folder_of(path), folder_of(&input), &input]) {
        let near = (files.memo).once(folder.to_owned(), || JsonFiles::of(files, folder));
        (near.0.iter()).for_each(|file| system.misplaced(files, file, &home));
    }
    Ok(system)
}

/// The first few of a folder.
struct JsonFiles(Vec<PathBuf>);

impl JsonFiles {
    fn of(files: Files<'_>, folder: &Path) -> Self {
        let mut near = Vec::from_iter(files.names_in(folder).iter().map(|name| folder.join(name)));
        near.retain(|file| ends_in(file, ".json"));
        near.sort();
        near.truncate(STRAYS_READ);
        Self(near)
    }
}

/// The process under these overrides, and the override files that look meant for it and are not read.
fn load_under(
    files: Files<'_>,
    (text, parsed): (&Text, &StreamFile),
    keys: &mut Keys,
    settings: &Settings,
    progress: &mut Progress<'_>,
) -> Result<(Loaded, Vec<(PathBuf, Remark)>), Error> {
    let path = &*text.file;
    let mut playpen = Playpen::around(files, path);
    let mut system = system_of(files, path, playpen.as_ref(), settings)?;
    system.keys(&keys.document.system, &keys.file);
    system.flags(files, settings)?;

    let mut remarks = Vec::new();
    let mut library = Library::new(files, text, parsed, playpen.as_ref().map(Playpen::root));
    let mut expanded = subprocess::expand(&parsed.body, &mut library, &mut remarks)?;
    names::unify_queues(&mut expanded, &mut remarks);
    let named = names::of_nodes(&expanded, &mut remarks)
        .into_iter()
        .zip(&expanded);
    let mut made: Vec<Made<'_>> = named
        .map(|(name, each)| Made::new(name, &each.statement))
        .collect();
    nodes::await_setters(&mut made, &mut remarks)?;
    let retired = Retired::of_overrides(keys, made.iter().map(|each| &each.node));
    let keys = &*keys;
    let sources = overrides::apply(&mut made, keys, &mut remarks)?;
    nodes::set_threads(&mut made, &system.threads, &mut remarks)?;
    exceptions::route(&mut made);
    nodes::leave_without_rows(&mut made);

    let read = Sources::new(&mut made, playpen.as_ref());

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
            .flat_map(|playpen| [playpen.root(), playpen.input()])
            .collect(),
        subprocesses: library.used().map(|(file, _)| file).collect(),
    };
    let strays = strays.warnings(files, &text.start());
    remarks.extend(strays.iter().map(|(_, remark)| remark.clone()));
    let mut own_doubts = doubts::left_out(&made, keys);
    own_doubts.extend(doubts::unset_signals(&made, &keys.file));
    let root = playpen.as_ref().map_or(folder_of(path), Playpen::root);
    own_doubts.extend(doubts::unused_threads(
        &made,
        &system.thread_counts,
        files,
        (path, root),
    ));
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
        keys,
        start: text.start(),
        ports: ports.cloned().collect(),
        format: Format::Stream {
            overrides: keys.file.to_path_buf(),
        },
        remarks,
    };
    let mut loaded = assembly.finish(settings, &mut |source, remarks| {
        read.count(source, playpen.as_mut(), remarks, progress)
    })?;
    let parts = library.used().filter(|&(_, is_only_a_part)| is_only_a_part);
    loaded.subprocess_files = parts.map(|(file, _)| file.to_owned()).collect();
    let mut all = [loaded.process.doubts(), &own_doubts].concat();
    all.extend(
        (loaded.queuelimit.origin == Origin::Default).then(|| doubts::no_limit(&loaded.process)),
    );
    loaded.process = loaded.process.with_doubts(all);
    loaded.assumptions = guesses::about(&made, &loaded.process, &keys.document);
    loaded.opaque = (0..made.len())
        .filter(|&node| made[node].statement.kind.is_opaque())
        .collect();
    Ok((loaded.with(retired), strays))
}
