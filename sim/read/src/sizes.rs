//! The size of each source: by flag, else by key, else by counting.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use forebay_model::process::{self, Rows};
use forebay_model::{Node, Process};

use crate::error::Error;
use crate::form::NodeKeys;
use crate::keys::Keys;
use crate::loaded::{Size, SizeBasis};
use crate::remark::Remark;
use crate::settings::Settings;
use crate::words::{list, quote, suggest};

/// Counts the records of the source with this name, where it has a file that can be trusted.
pub(super) type Counter<'a> = dyn FnMut(&str, &mut Vec<Remark>) -> Option<(u64, PathBuf)> + 'a;

pub(super) struct Found {
    pub source: usize,
    pub size: Size,
}

/// Who says what size a source has. Each overrides those before it, and all override a count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Authority {
    Key,
    FlagForAll,
    OwnFlag,
}

/// In the order of the nodes. What the highest authority says of one source holds for its dataset.
pub(super) fn of(
    process: &Process,
    keys: &Keys,
    settings: &Settings,
    count: &mut Counter<'_>,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<Found>, Error> {
    let sources: Vec<(usize, &Node)> = process
        .nodes()
        .iter()
        .enumerate()
        .filter(|(_, node)| node.is_source())
        .collect();
    let flagged = flagged_rows(&sources, settings)?;
    let stated: HashMap<&String, &NodeKeys> = keys.nodes().collect();
    let states = |node: &Node, has: fn(&NodeKeys) -> bool| {
        stated.get(&node.name).is_some_and(|keys| has(keys))
    };
    let given = |&(source, node): &(usize, &Node)| {
        let is_keyed = node.rows != Rows::Any || states(node, |keys| keys.rows.is_some());
        let by_flag = flagged.get(&source).map(|&rows| (Authority::OwnFlag, rows));
        by_flag
            .or(settings.rows.map(|rows| (Authority::FlagForAll, rows)))
            .or(is_keyed.then_some((Authority::Key, node.rows)))
    };
    let mut by_dataset = sources.clone();
    by_dataset.sort_by_key(|(_, node)| &node.dataset);
    let mut found = Vec::new();
    for alike in by_dataset
        .chunk_by(|(_, one), (_, other)| one.dataset.is_some() && one.dataset == other.dataset)
    {
        let best = alike
            .iter()
            .filter_map(given)
            .map(|(authority, _)| authority)
            .max();
        let stated_size = |source: &(usize, &Node)| match given(source) {
            Some((authority, rows)) => {
                (Some(authority) == best).then_some((rows, SizeBasis::Given))
            }
            None if best.is_some() => None,
            None => Some(match count(&source.1.name, remarks) {
                Some((rows, file)) => (Rows::Exactly(rows), SizeBasis::Counted(file)),
                None => (Rows::Any, SizeBasis::Any),
            }),
        };
        let stated: Vec<Option<(Rows, SizeBasis)>> = alike.iter().map(stated_size).collect();
        let largest = stated.iter().flatten().max_by_key(|(rows, _)| match rows {
            Rows::Exactly(rows) => *rows,
            Rows::Any => u64::MAX,
        });
        let largest = largest.expect("a source has the best authority");
        if best.is_some() && stated.iter().flatten().any(|(rows, _)| *rows != largest.0) {
            let names: Vec<&String> = alike.iter().map(|(_, node)| &node.name).collect();
            let message = format!(
                "{} read the same rows, but are given different sizes",
                list(&names, " and ")
            );
            remarks.push(Remark::warning(
                "uneven-sizes",
                alike[0].1.place.as_ref(),
                message,
            ));
        }
        for (&(source, node), size) in alike.iter().zip(&stated) {
            let (rows, basis) = size
                .as_ref()
                .filter(|_| best.is_some())
                .unwrap_or(largest)
                .clone();
            found.push(Found {
                source,
                size: Size {
                    node: node.name.clone(),
                    rows,
                    basis: if rows == Rows::Any {
                        SizeBasis::Any
                    } else {
                        basis
                    },
                },
            });
        }
    }
    found.sort_by_key(|found| found.source);
    Ok(found)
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
