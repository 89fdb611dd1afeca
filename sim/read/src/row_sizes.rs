//! The bytes in a row of each queue: as stated, or else as estimated from the sources.

use std::collections::HashMap;

use forebay_model::process::Read;

use crate::error::Error;
use crate::loaded::{Format, Loaded};
use crate::words::quote;

pub struct RowSizes {
    /// For each queue.
    pub bytes: Vec<u64>,
    /// The sources whose CSV files were measured, with the mean length of their records.
    pub measured: Vec<(String, u64)>,
    /// Whether some queue has no `rowbytes`.
    pub is_estimate: bool,
}

/// A queue without `rowbytes` is taken to be as wide as its writers' widest input, or as all the inputs of a
/// join together. Where nothing is known upstream, it is as wide as the widest source.
pub fn of(loaded: &Loaded) -> Result<RowSizes, Error> {
    let process = &loaded.process;
    let stated = Vec::from_iter(
        process
            .queues()
            .iter()
            .map(|queue| process.draft().rowbytes_of(&queue.name)),
    );
    let unstated = stated.iter().position(Option::is_none);
    let measured = unstated.map_or(Ok(Vec::new()), |_| measure(loaded))?;
    let sources: HashMap<&String, u64> = measured
        .iter()
        .map(|(name, bytes)| (name, *bytes))
        .collect();
    let Some(widest) = sources
        .values()
        .copied()
        .max()
        .or(stated.iter().flatten().copied().max())
    else {
        return match unstated {
            Some(queue) => Err(unknown(loaded, &process.queues()[queue].name)),
            None => Ok(RowSizes {
                bytes: Vec::new(),
                measured,
                is_estimate: false,
            }),
        };
    };
    // Each queue is visited once to put its writers' inputs first, and once more to be worked out.
    let (mut bytes, mut is_entered) = (stated.clone(), vec![false; stated.len()]);
    let mut pending = Vec::from_iter(0..stated.len());
    let inputs = |node: usize| {
        process
            .wiring(node)
            .inputs
            .iter()
            .map(|&copy| process.copies()[copy].queue)
    };
    while let Some(queue) = pending.pop() {
        let writers = &process.queues()[queue].writers;
        if bytes[queue].is_some() {
            continue;
        } else if !std::mem::replace(&mut is_entered[queue], true) {
            pending.push(queue);
            pending.extend(
                writers
                    .iter()
                    .flat_map(|&writer| inputs(writer))
                    .filter(|&input| !is_entered[input]),
            );
            continue;
        }
        let written = writers.iter().filter_map(|&writer| {
            let (node, known) = (
                &process.nodes()[writer],
                inputs(writer).filter_map(|input| bytes[input]),
            );
            match node.read {
                _ if node.is_source() => sources.get(&node.name).copied(),
                Read::Join | Read::Zip => known.reduce(u64::saturating_add),
                _ => known.max(),
            }
        });
        bytes[queue] = written.max().or(Some(widest));
    }
    Ok(RowSizes {
        bytes: bytes.into_iter().flatten().collect(),
        measured,
        is_estimate: unstated.is_some(),
    })
}

fn measure(loaded: &Loaded) -> Result<Vec<(String, u64)>, Error> {
    match (&loaded.format, &loaded.reading) {
        #[cfg(feature = "stream")]
        (Format::Stream { .. }, Some(reading)) => {
            crate::files::Files::on_disk(&reading.memo, |files| {
                crate::stream::outline::record_bytes(files, &reading.file)
            })
        }
        _ => Ok(Vec::new()),
    }
}

fn unknown(loaded: &Loaded, queue: &str) -> Error {
    let (why, file) = match &loaded.format {
        Format::Stream { overrides } => (
            ", and no source has a CSV file to measure",
            overrides.display().to_string(),
        ),
        Format::Yaml => ("", "the process's file".to_owned()),
    };
    Error::new(format!(
        "nothing says how large a row of {} is{why}",
        quote(queue)
    ))
    .help(format!(
        "put a line such as `system: {{rowbytes: 200}}` in {file}"
    ))
}
