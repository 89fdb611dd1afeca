//! What a stream file says, as far as it bears on the flow of rows.

use std::sync::Arc;

use forebay_model::process::Place;

use super::spelling::Spelling;
use super::sql::Shape;
use crate::error::Error;
use crate::remark::Remark;

pub(super) struct StreamFile {
    /// What its `name` statement says.
    pub name: Option<String>,
    pub body: Body,
}

pub(super) type Body = Arc<[Statement]>;

#[derive(Clone)]
pub(super) struct Statement {
    pub kind: Kind,
    /// Where the statement gives one.
    pub name: Option<String>,
    pub place: Place,
    pub spelling: Spelling,
    /// In the order that [`crate::process::Node::inputs`] needs.
    pub inputs: Vec<String>,
    /// How many of those each input has, in turn, where commas part a list in brackets.
    pub input_widths: Vec<usize>,
    pub outputs: Vec<String>,
    /// The source of an `in`, or the target of an `out`.
    pub location: Option<Location>,
    /// Whether it has a `where` option.
    pub filters: bool,
    /// The texts of its `select` and `where` options.
    pub clauses: Vec<String>,
    pub gets: Vec<Signal>,
    pub sets: Vec<Signal>,
    pub remarks: Vec<Remark>,
}

#[derive(Clone)]
pub(super) enum Kind {
    /// With its file, where that may be a CSV file of the playpen.
    In(Option<CsvSource>),
    Out,
    Node,
    /// An exception queue is the last output.
    Model {
        has_exception_queue: bool,
    },
    Sql(Shape),
    Sas {
        is_partitioned: bool,
    },
    Subprocess(Option<Body>),
    /// SQL that is not understood, or a subprocess that is not found. It is an error unless the
    /// override file describes the node.
    Unreadable {
        keyword: &'static str,
        why: Box<Error>,
    },
}

impl Kind {
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::In(_) => "in",
            Self::Out => "out",
            Self::Node => "node",
            Self::Model { .. } => "model",
            Self::Sql(_) => "sql",
            Self::Sas { .. } => "sas",
            Self::Subprocess(_) => "subprocess",
            Self::Unreadable { keyword, .. } => keyword,
        }
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self, Self::Node | Self::Model { .. } | Self::Sas { .. })
    }
}

#[derive(Clone)]
pub(super) struct CsvSource {
    pub path: String,
    pub delimiter: u8,
    pub is_compressed: bool,
}

/// A file, a table or a variable.
#[derive(Clone)]
pub(super) struct Location {
    /// As it is written.
    pub path: String,
    /// The kind of database and its connection, or nothing.
    pub database: String,
}

/// A signal or a fact. The two have separate names.
#[derive(Clone)]
pub(super) struct Signal {
    pub noun: &'static str,
    pub name: String,
    pub place: Place,
}

pub(super) const SIGNAL: &str = "signal";
pub(super) const FACT: &str = "fact";

impl StreamFile {
    /// Whether all its statements define subprocesses.
    pub fn only_defines(&self) -> bool {
        let defines = |statement: &Statement| matches!(statement.kind, Kind::Subprocess(Some(_)));
        self.body.iter().all(defines)
    }

    /// Whether it is no process by itself: it only defines subprocesses, or it has nodes but neither
    /// a source nor a target.
    pub fn is_only_a_part(&self) -> bool {
        let is_inner = |statement: &Statement| {
            !matches!(
                statement.kind,
                Kind::In(_) | Kind::Out | Kind::Subprocess(_)
            )
        };
        self.only_defines() || self.body.iter().all(is_inner)
    }
}

impl Statement {
    /// The queues of each input, if some input has several.
    pub fn merged_inputs(&self) -> Option<Vec<&[String]>> {
        self.input_widths.iter().find(|&&width| width > 1)?;
        let mut rest = &self.inputs[..];
        self.input_widths
            .iter()
            .map(|&width| rest.split_off(..width))
            .collect()
    }

    pub fn queues_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.inputs.iter_mut().chain(&mut self.outputs)
    }
}
