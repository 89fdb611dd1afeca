//! What a stream file says, as far as it bears on the flow of rows.

use std::sync::Arc;

use forebay_model::process::Place;

use super::sql::Shape;
use crate::error::Error;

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
    /// Its length, without any body.
    pub bytes: usize,
    /// In the order that [`crate::process::Node::inputs`] needs.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// Whether it has a `where` option.
    pub filters: bool,
    pub gets: Vec<Signal>,
    pub sets: Vec<Signal>,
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

/// A signal or a fact. The two have separate names.
#[derive(Clone)]
pub(super) struct Signal {
    pub noun: &'static str,
    pub name: String,
    pub place: Place,
}

pub(super) const SIGNAL: &str = "signal";
pub(super) const FACT: &str = "fact";

impl Statement {
    pub fn queues_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.inputs.iter_mut().chain(&mut self.outputs)
    }
}
