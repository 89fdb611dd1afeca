//! Edits stream files, so that their nodes are wired like those of a changed process.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use forebay_model::process::{Added, Lineage};
use forebay_model::{Node, Process};

use super::outline;
use super::spelling::Mention;
use super::statement::Statement;
use crate::files::{Files, stem};
use crate::sheet::{Sheets, Splice, line_start, newline, spliced};
use crate::words::quote;

/// So much of the stream file's name goes into that of a new file, which a file system limits.
const LONGEST_STEM: usize = 100;

struct Rewiring<'a> {
    main: &'a Path,
    old: HashMap<&'a String, &'a Node>,
    lineage: &'a Lineage,
    statements: &'a [(String, Statement)],
    sheets: &'a mut Sheets,
    splices: BTreeMap<Arc<Path>, Vec<Splice>>,
}

/// The error says why the change cannot be written.
pub(crate) fn apply(
    files: Files<'_>,
    main: &Path,
    (old, changed): (&Process, &Process),
    lineage: &Lineage,
    sheets: &mut Sheets,
) -> Result<(), String> {
    let statements = &outline::statements(files, main).map_err(|error| error.message)?;
    let old = old.nodes().iter().map(|node| (&node.name, node)).collect();
    let mut rewiring = Rewiring {
        main,
        old,
        lineage,
        statements,
        sheets,
        splices: BTreeMap::new(),
    };
    let is_old = |node: &Node| !lineage.nodes.contains_key(&node.name);
    for group in changed.nodes().split_inclusive(is_old) {
        let (reader, added) = group.split_last().expect("no group is empty");
        rewiring.insert(added, reader)?;
        rewiring.update(reader)?;
    }
    rewiring.keep_subprocesses_whole()?;
    for (file, splices) in rewiring.splices {
        let text = rewiring.sheets.text(&file)?;
        *text = spliced(text, 0..text.len(), splices);
    }
    Ok(())
}

impl<'a> Rewiring<'a> {
    fn statement(&self, node: &String) -> Result<&'a Statement, String> {
        let found = self.statements.iter().find(|(name, _)| name == node);
        found
            .map(|(_, statement)| statement)
            .ok_or_else(|| format!("no statement makes {}", quote(node)))
    }

    /// The same for one that is to change, which must then make no other node.
    fn own_statement(&self, node: &String) -> Result<&'a Statement, String> {
        let statement = self.statement(node)?;
        match self
            .statements
            .iter()
            .filter(|(_, other)| other.place == statement.place)
            .count()
        {
            1 => Ok(statement),
            _ => Err(format!(
                "{} is in a subprocess that is used more than once; give each use a file of its own first",
                quote(node)
            )),
        }
    }

    fn splice(&mut self, statement: &Statement, splices: impl IntoIterator<Item = Splice>) {
        self.splices
            .entry(statement.place.file.clone())
            .or_default()
            .extend(splices);
    }

    /// Edits the statement of an old node.
    fn update(&mut self, node: &Node) -> Result<(), String> {
        let old = self.old[&node.name];
        if (&old.inputs, &old.outputs) == (&node.inputs, &node.outputs) {
            return Ok(());
        }
        let statement = self.own_statement(&node.name)?;
        if !node
            .inputs
            .iter()
            .map(|input| self.lineage.queue(input))
            .eq(&old.inputs)
        {
            let turn = statement
                .spelling
                .turn
                .clone()
                .filter(|_| statement.inputs == old.inputs);
            let why = "only a join of two plain tables, with neither `*` nor a limit, is sure to keep its meaning";
            self.splice(statement, turn.ok_or(why)?);
            return Ok(());
        }
        let mut splices = self.ports(statement, old, node, |name| name)?;
        // A node without a name is called after its first queue, and signals and overrides go by that.
        let first = |node: &'_ Node| node.outputs.first().or(node.inputs.first()).cloned();
        if statement.name.is_none() && first(old) != first(node) {
            splices.push(naming(statement, &node.name));
        }
        self.splice(statement, splices);
        Ok(())
    }

    /// Makes the statement of the node `old` name the queues of `new`. A twin's are all `spelt` anew.
    fn ports<'n>(
        &self,
        statement: &Statement,
        old: &Node,
        new: &'n Node,
        spelt: impl Fn(&'n String) -> &'n String,
    ) -> Result<Vec<Splice>, String> {
        let (mut splices, is_twin) = (Vec::new(), old.name != new.name);
        let mut mentions = Vec::from_iter(statement.inputs.iter().zip(&statement.spelling.inputs));
        for (was, now) in old.inputs.iter().zip(&new.inputs) {
            let position = mentions.iter().position(|(name, _)| *name == was);
            let (_, mention) = mentions.remove(position.ok_or_else(|| {
                format!(
                    "the statement of {} does not read {}",
                    quote(&old.name),
                    quote(was)
                )
            })?);
            splices.extend((is_twin || was != now).then(|| renaming(mention, spelt(now))));
        }
        for (was, mention) in statement.outputs.iter().zip(&statement.spelling.outputs) {
            match new
                .outputs
                .iter()
                .find(|output| self.lineage.queue(output) == was)
            {
                Some(now) if is_twin => splices.push(renaming(mention, spelt(now))),
                None if is_twin || old.outputs.contains(was) => {
                    splices.push(renaming(mention, "null"))
                }
                _ => {}
            }
        }
        Ok(splices)
    }

    /// Puts the statements of new nodes before that of the old one which they feed.
    fn insert(&mut self, added: &[Node], reader: &Node) -> Result<(), String> {
        if added.is_empty() {
            return Ok(());
        }
        let anchor = self.own_statement(&reader.name)?;
        let local: HashMap<&String, &String> = anchor
            .inputs
            .iter()
            .zip(anchor.spelling.inputs.iter().map(|mention| &mention.name))
            .collect();
        let mut lines = Vec::new();
        for (position, node) in added.iter().enumerate() {
            lines.push(match &self.lineage.nodes[&node.name] {
                Added::Saves => {
                    let queue = local
                        .get(&node.inputs[0])
                        .copied()
                        .unwrap_or(&node.inputs[0]);
                    format!(
                        "out {queue} -> {} name={}",
                        self.file_for(&added[position + 1]),
                        node.name
                    )
                }
                Added::Loads => format!(
                    "in {} -> {} name={} getsig={}",
                    self.file_for(node),
                    node.outputs[0],
                    node.name,
                    node.after[0]
                ),
                Added::Again(old) => {
                    let statement = self.statement(old)?;
                    let mut splices = self.ports(statement, self.old[old], node, |name| {
                        local.get(name).copied().unwrap_or(name)
                    })?;
                    let text = self.sheets.text(&statement.place.file)?;
                    // Whoever awaits a signal or a fact awaits the first reading.
                    let setters = statement.spelling.setters.iter();
                    splices.extend(setters.map(|setter| {
                        (
                            text[..setter.start].trim_end_matches([' ', '\t']).len()..setter.end,
                            String::new(),
                        )
                    }));
                    splices.push(naming(statement, &node.name));
                    spliced(text, statement.spelling.bytes.clone(), splices)
                }
            });
        }
        let splice = before(
            self.sheets.text(&anchor.place.file)?,
            anchor.spelling.bytes.start,
            &lines,
        );
        self.splice(anchor, [splice]);
        Ok(())
    }

    /// A file that no statement names. The playpen's other processes may have a queue of the same name.
    fn file_for(&self, loader: &Node) -> String {
        let process = String::from_iter(as_name(&stem(self.main)).chars().take(LONGEST_STEM));
        let mut file = format!("{process}_{}", as_name(&loader.outputs[0]));
        let paths =
            Vec::from_iter(self.statements.iter().filter_map(|(_, statement)| {
                Some(statement.location.as_ref()?.path.to_lowercase())
            }));
        while paths.iter().any(|path| {
            path.trim_end_matches(".gz")
                .trim_end_matches(".csv")
                .ends_with(&file.to_lowercase())
        }) {
            file.push('_');
        }
        file + ".csv"
    }

    /// Another process may feed a subprocess from other sources, so no second reading reaches into one.
    fn keep_subprocesses_whole(&self) -> Result<(), String> {
        for added in self.lineage.nodes.values() {
            let Added::Again(old) = added else { continue };
            let home = &self.statement(old)?.place.file;
            if let Some(file) = self
                .splices
                .keys()
                .find(|&file| **file != *self.main && file != home)
            {
                return Err(format!(
                    "it would tie the subprocess in {} to this process's sources",
                    file.display()
                ));
            }
        }
        Ok(())
    }
}

/// The vendor's grammar takes only names in ASCII that begin with no digit. Other letters become their
/// codes, so that two names stay two.
fn as_name(text: &str) -> String {
    let spelt = String::from_iter(text.chars().map(|c| match c {
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ if c.is_ascii() => "_".to_owned(),
        _ => format!("u{:x}", u32::from(c)),
    }));
    match spelt.starts_with(|c: char| c.is_ascii_alphabetic()) {
        true => spelt,
        false => format!("p_{spelt}"),
    }
}

fn renaming(mention: &Mention, name: &str) -> Splice {
    let alias = mention.alias.iter().map(|alias| format!(" {alias}"));
    (
        mention.bytes.clone(),
        [name.to_owned()].into_iter().chain(alias).collect(),
    )
}

fn naming(statement: &Statement, name: &str) -> Splice {
    let Range { end, .. } = statement.spelling.bytes;
    match statement.spelling.name.clone() {
        Some(bytes) => (bytes, name.to_owned()),
        None => (end..end, format!(" name={name}")),
    }
}

/// Gives statements lines of their own above the one at `start` and its comment, if it begins a line.
fn before(text: &str, start: usize, statements: &[String]) -> Splice {
    let (mut at, newline) = (line_start(text, start), newline(text));
    let indent = &text[at..start];
    if !indent.trim().is_empty() {
        return (start..start, statements.join(" ") + " ");
    }
    while let Some(above) = text[..at]
        .strip_suffix(newline)
        .map(|rest| line_start(text, rest.len()))
        && text[above..]
            .trim_start_matches([' ', '\t'])
            .starts_with("//")
    {
        at = above;
    }
    (
        at..at,
        statements
            .iter()
            .flat_map(|statement| [indent, statement, newline])
            .collect(),
    )
}
