//! What each statement's results depend on: the order of its rows, chance, or what another statement writes.

use std::collections::HashMap;
use std::path::Path;

use forebay_model::{Node, Process};

use super::outline;
use super::sql::clause;
use super::statement::{Kind, Location, Statement};
use crate::conduct::Conduct;
use crate::files::Files;

/// One for each node of the process that the `main` file gives.
pub(crate) fn of(files: Files<'_>, main: &Path, process: &Process) -> Result<Vec<Conduct>, String> {
    let statements = outline::statements(files, main);
    let statements = statements.map_err(|error| error.message)?;
    let targets = Vec::from_iter(statements.iter().filter_map(|(name, statement)| {
        let location = statement.location.as_ref()?;
        matches!(statement.kind, Kind::Out).then(|| (name, Stored::at(location)))
    }));
    let writers = |source: Stored| -> Vec<String> {
        let writers = targets.iter().filter(|(_, target)| source.may_be(target));
        writers.map(|(name, _)| (*name).clone()).collect()
    };
    let by_name: HashMap<&String, &Statement> = statements
        .iter()
        .map(|(name, statement)| (name, statement))
        .collect();
    let conduct = |node: &Node| {
        let (mut conduct, statement) = (Conduct::default(), by_name.get(&node.name));
        match statement.map(|statement| (&statement.kind, &statement.location)) {
            Some((Kind::In(_), Some(location))) => {
                conduct.written_by = writers(Stored::at(location))
            }
            Some((Kind::Sql(shape), _)) => {
                conduct.sees_order = shape.habits.sees_order;
                conduct.is_volatile = shape.habits.is_volatile;
            }
            Some((&Kind::Sas { is_partitioned }, _)) => conduct.sees_order = is_partitioned,
            Some((Kind::Unreadable { .. }, _)) => conduct.sees_order = true,
            Some(_) => {}
            // A table that a query names, outside the process.
            None => conduct.written_by = writers(Stored::named(&node.name, false)),
        }
        if let Some(statement) = statement {
            let has_database =
                (statement.location.as_ref()).is_some_and(|location| !location.database.is_empty());
            for own in &statement.clauses {
                conduct.is_volatile |= clause::is_volatile(own);
                for table in clause::tables(own) {
                    conduct
                        .written_by
                        .extend(writers(Stored::named(table, has_database)));
                }
            }
        }
        conduct
    };
    Ok(process.nodes().iter().map(conduct).collect())
}

/// A file or a table, by what all ways to spell it have in common. Folders, schemas and connections are
/// left out, since defaults and links can make two of them one.
struct Stored {
    /// `None` where a variable stands in it.
    name: Option<String>,
    /// `None` where that is not said.
    is_table: Option<bool>,
}

impl Stored {
    fn at(location: &Location) -> Self {
        Self::named(&location.path, !location.database.is_empty())
    }

    fn named(path: &str, has_database: bool) -> Self {
        let path = path.to_lowercase();
        let whole = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let endings = [".gz", ".csv", ".sas7bdat"].into_iter();
        let bare = endings.fold(whole, |name, end| name.strip_suffix(end).unwrap_or(name));
        let is_file = bare != whole || whole != path;
        let is_variable = ["var.", "dyn.", "opt."]
            .iter()
            .any(|prefix| path.starts_with(prefix));
        let last = bare.rsplit('.').next().unwrap_or_default();
        Self {
            name: (!(whole.contains("${") || is_variable && !is_file))
                .then(|| last.replace(|c: char| !c.is_alphanumeric(), "")),
            is_table: (has_database || is_file).then_some(has_database),
        }
    }

    fn may_be(&self, other: &Self) -> bool {
        fn may_agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
            one.is_none() || other.is_none() || one == other
        }
        may_agree(&self.name, &other.name) && may_agree(&self.is_table, &other.is_table)
    }
}
