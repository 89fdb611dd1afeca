//! The statements that make a stream file's nodes, read once more for questions about its text.

use std::path::{Path, PathBuf};

use super::library::Library;
use super::playpen::Playpen;
use super::statement::{Kind, Statement};
use super::{names, records, subprocess, syntax};
use crate::error::Error;
use crate::files::{Files, folder_of};
use crate::limits;

/// Each with its node's name, in the order of the nodes.
pub(super) fn statements(files: Files<'_>, path: &Path) -> Result<Vec<(String, Statement)>, Error> {
    let text = files.text(path, limits::STREAM_BYTES)?;
    let parsed = syntax::parse(&text)?;
    let playpen = Playpen::around(files, path);
    let mut library = Library::new(files, &text, &parsed, playpen.as_ref().map(Playpen::root));
    let mut expanded = subprocess::expand(&parsed.body, &mut library, &mut Vec::new())?;
    names::unify_queues(&mut expanded, &mut Vec::new());
    let names = names::of_nodes(&expanded, &mut Vec::new()).into_iter();
    Ok(names
        .zip(expanded.into_iter().map(|each| each.statement))
        .collect())
}

/// Where the playpen's settings are, or would be.
pub(crate) fn job_options(files: Files<'_>, path: &Path) -> PathBuf {
    let playpen = Playpen::around(files, path);
    let found = playpen.as_ref().and_then(Playpen::job_options);
    let input = playpen.map_or_else(
        || folder_of(path).join("input"),
        |playpen| playpen.input().to_owned(),
    );
    found.unwrap_or_else(|| input.join("joboptions.json"))
}

/// Each source that has a CSV file with records, and their mean length.
pub(crate) fn record_bytes(files: Files<'_>, path: &Path) -> Result<Vec<(String, u64)>, Error> {
    let playpen = Playpen::around(files, path);
    let mean = |(name, statement): (String, Statement)| {
        let Kind::In(Some(csv)) = &statement.kind else {
            return None;
        };
        let file = playpen.as_ref()?.find(csv)?;
        Some((name, records::mean_bytes(files, &file, csv.delimiter)?))
    };
    Ok(statements(files, path)?
        .into_iter()
        .filter_map(mean)
        .collect())
}
