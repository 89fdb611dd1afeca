//! The processes that a process's doubts stand for.

use std::collections::HashSet;

use super::doubt::{Doubt, DoubtKind, Reading};
use super::draft::Draft;
use super::node::{Node, Rows};
use super::wired::Process;

impl Process {
    /// What its files leave open. A process that is built from a [`Draft`] has no doubts.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    /// The process without its doubts, so that a check judges only what is written.
    pub fn as_written(&self) -> Self {
        self.clone().with_doubts([])
    }

    /// Readings are applied in the order of their doubts. A doubt without any is left out.
    #[doc(hidden)]
    pub fn with_doubts(mut self, doubts: impl IntoIterator<Item = Doubt>) -> Self {
        self.doubts = doubts
            .into_iter()
            .filter(|doubt| doubt.count() > 0)
            .collect();
        self
    }

    /// Sets the sizes of some sources. Unlike a new build, it keeps added sources known as such.
    #[doc(hidden)]
    pub fn with_rows(mut self, sizes: impl IntoIterator<Item = (usize, Rows)>) -> Self {
        for (source, rows) in sizes {
            self.draft.nodes[source].rows = rows;
        }
        self
    }

    /// The process with any size for each source that is only a sample, and with its other doubts.
    #[doc(hidden)]
    pub fn with_samples_open(&self) -> Self {
        let (samples, others): (Vec<_>, Vec<_>) =
            (self.doubts.iter().cloned()).partition(|doubt| doubt.kind == DoubtKind::Sample);
        // Only rows change, so the wiring stays as it is.
        let mut open = self.clone().with_doubts(others);
        for sample in samples {
            sample.reading(0).amend(&mut open.draft);
        }
        open
    }

    /// The draft under these readings, unless one of them is not possible after those before it.
    #[doc(hidden)]
    pub fn read_as<'a>(&self, readings: impl IntoIterator<Item = &'a Reading>) -> Option<Draft> {
        let mut draft = self.declared();
        for reading in readings {
            reading.amend(&mut draft).then_some(())?;
        }
        // Building adds the sources that are still needed, but knows nothing of a size that a flag gave.
        let sized = self.added_sources().iter();
        let mut sized = Vec::from_iter(sized.filter(|source| source.rows != Rows::Any));
        if !sized.is_empty() {
            let names = |side: fn(&Node) -> &Vec<String>| -> HashSet<&String> {
                draft.nodes.iter().flat_map(side).collect()
            };
            let (read, written) = (names(|node| &node.inputs), names(|node| &node.outputs));
            sized.retain(|source| {
                let queue = &source.outputs[0];
                read.contains(queue)
                    && !written.contains(queue)
                    && !draft.channels.contains_key(queue)
            });
        }
        draft.nodes.extend(sized.into_iter().cloned());
        Some(draft)
    }
}
