//! What inference starts from, and how it gives up.

use std::collections::BTreeSet;

use forebay_model::process::Place;

use super::file::{Recording, Site};

/// A run that finished.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The size that the program was given.
    pub rows: u64,
    pub recording: Recording,
}

/// Why the runs give no model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub message: String,
    pub place: Option<Place>,
}

impl Gap {
    pub(super) fn at(site: &Site, message: String) -> Self {
        let place = Some(site.place());
        Self { message, place }
    }
}

/// Takes the name, with a number after it if another has it.
pub(super) fn unused_name(taken: &mut BTreeSet<String>, wanted: &str) -> String {
    let mut name = wanted.to_owned();
    for number in 2.. {
        if taken.insert(name.clone()) {
            break;
        }
        name = format!("{wanted}#{number}");
    }
    name
}
