//! Subprocesses, replaced by their statements. Queues have one name throughout a process.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use forebay_model::process::{self, Place};

use super::definitions::Definition;
use super::library::Library;
use super::statement::{Body, Kind, Statement};
use super::too_large::{too_deep, too_many_links, too_many_nodes};
use crate::error::Error;
use crate::limits;
use crate::remark::Remark;
use crate::words::quote;

/// A statement that makes a node.
pub(super) struct Expanded {
    pub statement: Statement,
    /// The use of a subprocess that it came from, such as `clean` or `clean_2`.
    pub scope: Option<Arc<str>>,
}

pub(super) fn expand(
    body: &Body,
    library: &mut Library<'_>,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<Expanded>, Error> {
    let mut expander = Expander {
        library,
        remarks,
        expanded: Vec::new(),
        open: Vec::new(),
        uses: HashMap::new(),
        remarked: HashSet::new(),
        bytes: 0,
        links: 0,
    };
    expander.body(body, None)?;
    Ok(expander.expanded)
}

struct Expander<'a, 'b> {
    library: &'b mut Library<'a>,
    remarks: &'b mut Vec<Remark>,
    expanded: Vec<Expanded>,
    /// The bodies that are being expanded, outermost first.
    open: Vec<Body>,
    /// How often each subprocess has been used, by its lower-case name.
    uses: HashMap<String, usize>,
    remarked: HashSet<Option<Place>>,
    bytes: usize,
    links: usize,
}

impl Expander<'_, '_> {
    fn body(&mut self, body: &Body, scope: Option<&Arc<str>>) -> Result<(), Error> {
        self.open.push(body.clone());
        for statement in body.iter() {
            self.bytes += statement.spelling.bytes.len();
            self.links += statement.inputs.len() + statement.outputs.len();
            self.links += statement.gets.len() + statement.sets.len();
            if self.expanded.len() == process::limits::NODES {
                return Err(too_many_nodes(&statement.place));
            }
            if self.bytes > limits::STREAM_BYTES {
                let message = format!(
                    "subprocesses expand to over the limit of {} MiB",
                    limits::STREAM_BYTES >> 20
                );
                return Err(Error::at(&statement.place, message));
            }
            if self.links > limits::STREAM_LINKS {
                return Err(too_many_links(&statement.place));
            }
            for remark in &statement.remarks {
                // A subprocess that is used twice has its oddities once.
                if self.remarked.insert(remark.place.clone()) {
                    self.remarks.push(remark.clone());
                }
            }
            let kept = match &statement.kind {
                Kind::Subprocess(body) => self.subprocess(statement, body.as_ref())?,
                _ => Some(statement.clone()),
            };
            self.expanded.extend(kept.map(|statement| Expanded {
                statement,
                scope: scope.cloned(),
            }));
        }
        self.open.pop();
        Ok(())
    }

    /// Expands a subprocess, or gives the statement that stands in for one that is not found.
    fn subprocess(
        &mut self,
        call: &Statement,
        own: Option<&Body>,
    ) -> Result<Option<Statement>, Error> {
        let name = call.name.as_deref().unwrap_or_default();
        let found = match own {
            Some(body) => Some(Arc::new(Definition::of(call, body))),
            None => self.library.find(name, &call.place)?,
        };
        let Some(definition) = found else {
            let why = Box::new(self.library.missing(name, &call.place));
            return Ok(Some(Statement {
                kind: Kind::Unreadable {
                    keyword: "subprocess",
                    why,
                },
                ..call.clone()
            }));
        };
        if self
            .open
            .iter()
            .any(|body| Arc::ptr_eq(body, &definition.body))
        {
            return Err(Error::at(
                &call.place,
                format!("the subprocess {} contains itself", quote(name)),
            ));
        }
        if self.open.len() > limits::SUBPROCESS_DEPTH {
            return Err(too_deep(&call.place));
        }
        let uses = self.uses.entry(name.to_lowercase()).or_default();
        *uses += 1;
        let is_repeat = *uses > 1;
        let scope: Arc<str> = if is_repeat {
            format!("{name}_{uses}")
        } else {
            name.to_owned()
        }
        .into();
        let first = self.expanded.len();
        self.body(&definition.body, Some(&scope))?;
        let mut renamed = bindings(call, &definition)?;
        let inside = &mut self.expanded[first..];
        if is_repeat && own.is_none() {
            keep_apart(inside, call, &scope, &mut renamed);
        }
        if !renamed.is_empty() {
            for queue in inside
                .iter_mut()
                .flat_map(|each| each.statement.queues_mut())
            {
                if let Some(name) = renamed.get(&queue.to_lowercase()) {
                    queue.clone_from(name);
                }
            }
        }
        let Some(message) = unused_queue(inside, call) else {
            return Ok(None);
        };
        // Elsewhere the queue may go by another name, and a guess at it would cut the process in two.
        if own.is_none() {
            let help = format!(
                "list the queues by their names in {}",
                definition.place.file.display()
            );
            return Err(Error::at(&call.place, message).help(help));
        }
        self.remarks
            .push(Remark::warning("unused-queue", Some(&call.place), message));
        Ok(None)
    }
}

/// The caller's queue for each that the definition lists, by position unless both list the same.
fn bindings(call: &Statement, definition: &Definition) -> Result<HashMap<String, String>, Error> {
    let lower = |queues: &[String]| {
        queues
            .iter()
            .map(|queue| queue.to_lowercase())
            .collect::<HashSet<_>>()
    };
    let mut bound = HashMap::new();
    for (noun, given, listed) in [
        ("inputs", &call.inputs, &definition.inputs),
        ("outputs", &call.outputs, &definition.outputs),
    ] {
        if given.is_empty() || listed.is_empty() {
            continue;
        }
        if given.len() != listed.len() {
            let Place { file, line, .. } = &definition.place;
            let message = format!(
                "the number of {noun} is {} here, but {} where the subprocess is defined ({}:{line})",
                given.len(),
                listed.len(),
                file.display()
            );
            return Err(Error::at(&call.place, message));
        }
        if lower(given) != lower(listed) {
            bound.extend(
                listed
                    .iter()
                    .map(|queue| queue.to_lowercase())
                    .zip(given.iter().cloned()),
            );
        }
    }
    Ok(bound)
}

/// Gives a further use of a subprocess its own copy of each queue that it both writes and reads.
fn keep_apart(
    inside: &[Expanded],
    call: &Statement,
    scope: &str,
    renamed: &mut HashMap<String, String>,
) {
    let mut read = queues(inside, |statement| &statement.inputs);
    for listed in call.inputs.iter().chain(&call.outputs) {
        read.remove(&listed.to_lowercase());
    }
    for queue in inside.iter().flat_map(|each| &each.statement.outputs) {
        if read.remove(&queue.to_lowercase()) {
            renamed
                .entry(queue.to_lowercase())
                .or_insert_with(|| format!("{scope}.{queue}"));
        }
    }
}

fn queues(inside: &[Expanded], side: fn(&Statement) -> &Vec<String>) -> HashSet<String> {
    inside
        .iter()
        .flat_map(|each| side(&each.statement))
        .map(|queue| queue.to_lowercase())
        .collect()
}

/// Words the first queue that the call lists and the body does not use.
fn unused_queue(inside: &[Expanded], call: &Statement) -> Option<String> {
    let is_unreadable = |each: &Expanded| matches!(each.statement.kind, Kind::Unreadable { .. });
    if call.inputs.is_empty() && call.outputs.is_empty() || inside.iter().any(is_unreadable) {
        return None;
    }
    let unused = |verb: &str, side: fn(&Statement) -> &Vec<String>| {
        let used = queues(inside, side);
        let queue = side(call)
            .iter()
            .find(|queue| !used.contains(&queue.to_lowercase()))?;
        let name = call.name.as_deref().unwrap_or_default();
        Some(format!(
            "nothing in the subprocess {} {verb} {}",
            quote(name),
            quote(queue)
        ))
    };
    unused("reads", |statement| &statement.inputs)
        .or_else(|| unused("writes", |statement| &statement.outputs))
}
