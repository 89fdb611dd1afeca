//! Short ways to load files and to say what should come of them.

use std::path::Path;

use forebay_sim::read::{self, Error, Loaded, Settings};
use forebay_sim::{Draft, Process};
use tempfile::TempDir;

pub type Files<'a> = &'a [(&'a str, &'a str)];

pub fn try_load(files: Files) -> Result<Loaded, Error> {
    read::from_texts(files, &Settings::default())
}

#[track_caller]
pub fn load(files: Files) -> Loaded {
    try_load(files).unwrap_or_else(|error| panic!("{error}\nin {files:?}"))
}

#[track_caller]
pub fn stream(text: &str) -> Loaded {
    load(&[("p.strm", text)])
}

#[track_caller]
pub fn yaml(text: &str) -> Loaded {
    load(&[("p.yaml", text)])
}

pub fn flags(set: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    set(&mut settings);
    settings
}

pub fn on_disk(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

/// What a process means: its draft without places.
pub fn meaning(process: &Process) -> Draft {
    let mut draft = process.to_draft();
    draft.nodes.iter_mut().for_each(|node| node.place = None);
    draft
        .queues
        .values_mut()
        .for_each(|queue| queue.place = None);
    draft
        .channels
        .values_mut()
        .for_each(|channel| channel.place = None);
    draft
        .permits
        .values_mut()
        .for_each(|permits| permits.place = None);
    draft
        .variables
        .values_mut()
        .for_each(|variable| variable.place = None);
    draft
}

/// Asserts that the process has these nodes, given as the inside of a YAML map.
#[track_caller]
pub fn assert_nodes(loaded: &Loaded, nodes: &str) {
    let expected = yaml(&format!("{{nodes: {{{nodes}}}}}"));
    assert_eq!(
        meaning(&loaded.process).nodes,
        meaning(&expected.process).nodes,
        "{nodes}"
    );
}

/// Asserts that the error starts with this `FILE:LINE:COLUMN`, and holds these words.
#[track_caller]
pub fn assert_error(result: Result<Loaded, Error>, place: &str, words: &str) {
    let Err(error) = result else {
        panic!("expected an error with {words:?}");
    };
    let at = error.place.as_ref().map_or_else(String::new, |at| {
        let file = Path::new(at.file.file_name().unwrap()).display();
        format!("{file}:{}:{}", at.line, at.column)
    });
    assert!(
        at == place && error.to_string().contains(words),
        "{error}\nexpected {place} and {words:?}"
    );
}

pub fn codes(loaded: &Loaded) -> Vec<&'static str> {
    loaded.remarks.iter().map(|remark| remark.code).collect()
}
