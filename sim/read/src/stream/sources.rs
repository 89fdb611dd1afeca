//! What the `in` statements read: the same rows as another, an `out`'s target, or a file to count.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::nodes::Made;
use super::playpen::Playpen;
use super::statement::{Kind, Location, Statement};
use crate::remark::Remark;
use crate::settings::Progress;
use crate::words::quote;

pub(super) struct Sources<'a> {
    statements: HashMap<String, &'a Statement>,
    /// For each source that names an `out`'s target, that node.
    rewritten: HashMap<String, String>,
}

/// What is equal for sources that read the same rows.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    File(PathBuf),
    /// A file that is not there, or a table, with its database.
    Named(&'a str, Vec<String>),
    /// A URL or a variable, whose letter case may matter.
    Verbatim(&'a str),
}

/// The folders and the name of a path, in lower case and without the endings that may be left out.
fn parts(location: &Location) -> Vec<String> {
    let path = location.path.to_lowercase();
    let path = path.strip_suffix(".gz").unwrap_or(&path);
    let parts = path.strip_suffix(".csv").unwrap_or(path).split(['/', '\\']);
    parts
        .filter(|part| !["", "."].contains(part))
        .map(str::to_owned)
        .collect()
}

impl<'a> Sources<'a> {
    /// Also gives a dataset to the sources that name one file.
    pub fn new(made: &mut [Made<'a>], playpen: Option<&Playpen<'_>>) -> Self {
        let rewritten = rewritten(made);
        let (mut statements, mut readers) = (HashMap::new(), HashMap::new());
        for (
            index,
            Made {
                node, statement, ..
            },
        ) in made.iter().enumerate()
        {
            let (Kind::In(csv), Some(location)) = (&statement.kind, &statement.location) else {
                continue;
            };
            statements.insert(node.name.clone(), *statement);
            // One reading may come before the writing, and another after it.
            if rewritten.contains_key(&node.name) || !node.is_source() {
                continue;
            }
            let file = csv
                .as_ref()
                .zip(playpen)
                .and_then(|(csv, playpen)| playpen.identity(csv));
            let identity = match file {
                Some(file) => Identity::File(file),
                None if csv.is_some() || !location.database.is_empty() => {
                    Identity::Named(&location.database, parts(location))
                }
                None => Identity::Verbatim(&location.path),
            };
            readers
                .entry(identity)
                .or_insert((&location.path, Vec::new()))
                .1
                .push(index);
        }
        let mut datasets: Vec<(&String, Vec<usize>)> = readers
            .into_values()
            .filter(|(_, all)| all.len() > 1)
            .collect();
        datasets.sort();
        let mut taken = HashSet::new();
        for (path, sources) in datasets {
            // One table's name can stand in two databases.
            let name = match taken.insert(path) {
                true => path.clone(),
                false => format!("{path} of {}", made[sources[0]].node.name),
            };
            for source in sources {
                made[source]
                    .node
                    .dataset
                    .get_or_insert_with(|| name.clone());
            }
        }
        Self {
            statements,
            rewritten,
        }
    }

    /// The records of a source and its file, where that can be counted.
    pub fn count(
        &self,
        source: &str,
        playpen: Option<&mut Playpen<'_>>,
        remarks: &mut Vec<Remark>,
        progress: &mut Progress<'_>,
    ) -> Option<(u64, PathBuf)> {
        let Statement {
            kind: Kind::In(Some(csv)),
            place,
            ..
        } = self.statements.get(source)?
        else {
            return None;
        };
        if let Some(writer) = self.rewritten.get(source) {
            let message = format!(
                "{} writes {}, so a file on disk may be stale, and {} may have any size",
                quote(writer),
                quote(&csv.path),
                quote(source)
            );
            remarks.push(Remark::note("rewritten-source", Some(place), message));
            return None;
        }
        playpen?.count(csv, place, remarks, progress)
    }
}

/// The folder in which a relative target lands is not known. So a source names a target wherever one
/// path ends in the other: `../output/kept.csv` names `kept`, but `2025/kept` does not name `2024/kept`.
fn rewritten(made: &[Made<'_>]) -> HashMap<String, String> {
    let paths = |is_wanted: fn(&Kind) -> bool| {
        let wanted = made
            .iter()
            .filter(move |each| is_wanted(&each.statement.kind));
        wanted.filter_map(|each| {
            let location = each.statement.location.as_ref()?;
            let mut path = parts(location);
            path.retain(|part| part != "..");
            path.drain(..path.len().saturating_sub(PARTS_COMPARED));
            Some((path, &each.node.name))
        })
    };
    let (mut targets, mut tails) = (HashMap::new(), HashMap::new());
    for (path, writer) in paths(|kind| matches!(kind, Kind::Out)) {
        tails.extend((0..path.len()).map(|from| (path[from..].to_vec(), writer)));
        targets.insert(path, writer);
    }
    let writer = |(path, source): (Vec<String>, &String)| {
        let longer = tails.get(&path);
        let writer =
            longer.or_else(|| (0..path.len()).find_map(|from| targets.get(&path[from..])))?;
        Some((source.clone(), (*writer).clone()))
    };
    paths(|kind| matches!(kind, Kind::In(_)))
        .filter_map(writer)
        .collect()
}

/// Paths that agree in so many last parts are taken to be one, which keeps the comparing linear.
const PARTS_COMPARED: usize = 4;
