//! Whether a changed process would still give the same results. That it cannot hang does not say so.

use std::collections::HashMap;

use forebay_model::process::{Added, Lineage, Read};
use forebay_model::{Node, Process};

use crate::conduct::Conduct;
use crate::loaded::{Format, Loaded};
use crate::words::quote;

/// Why the change might alter the results, if it might.
pub fn spoils(loaded: &Loaded, changed: &Process, lineage: &Lineage) -> Option<String> {
    let process = &loaded.process;
    let inputs: HashMap<&String, &Vec<String>> = (changed.nodes().iter())
        .map(|node| (&node.name, &node.inputs))
        .collect();
    let is_turned = |&node: &usize| {
        let node = &process.nodes()[node];
        let now = inputs.get(&node.name).into_iter().copied().flatten();
        node.read == Read::Join && !now.map(|input| lineage.queue(input)).eq(&node.inputs)
    };
    let turned = Vec::from_iter((0..process.nodes().len()).filter(is_turned));
    let repeated = Vec::from_iter(lineage.nodes.values().filter_map(|added| match added {
        Added::Again(old) => Some(old),
        _ => None,
    }));
    if turned.is_empty() && repeated.is_empty() {
        return None;
    }
    let conducts = match conducts(loaded) {
        Ok(conducts) => conducts,
        Err(why) => return Some(why),
    };
    let mut nodes = process.nodes().iter().zip(&conducts);
    let differs = |(node, conduct): (&Node, &Conduct)| match conduct.written_by.first() {
        _ if !repeated.contains(&&node.name) => None,
        Some(writer) => Some(format!(
            "{} may write what {} reads, so a second reading could see other rows",
            quote(writer),
            quote(&node.name)
        )),
        None => (conduct.is_volatile).then(|| {
            format!(
                "a second run of {} could give other rows",
                quote(&node.name)
            )
        }),
    };
    nodes.find_map(differs).or_else(|| {
        let seer = &process.nodes()[first_to_see_order(process, &conducts, turned)?];
        Some(format!(
            "the results of {} may depend on the order of the join's rows",
            quote(&seer.name)
        ))
    })
}

/// Among some nodes and all that their rows reach, through queues and through files.
fn first_to_see_order(process: &Process, conducts: &[Conduct], from: Vec<usize>) -> Option<usize> {
    let mut readers_of_files: HashMap<&String, Vec<usize>> = HashMap::new();
    for (source, conduct) in conducts.iter().enumerate() {
        for writer in &conduct.written_by {
            readers_of_files.entry(writer).or_default().push(source);
        }
    }
    let (mut pending, mut is_seen) = (from, vec![false; conducts.len()]);
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_seen[index], true) {
            continue;
        }
        let node = &process.nodes()[index];
        let outputs = (process.wiring(index).outputs.iter()).map(|&queue| &process.queues()[queue]);
        if conducts[index].sees_order
            || matches!(node.read, Read::Zip | Read::Sorted)
            || outputs.clone().any(|queue| !queue.groups.is_empty())
        {
            return Some(index);
        }
        let copies = outputs.flat_map(|queue| &queue.copies);
        pending.extend(copies.flat_map(|&copy| process.readers(copy)));
        pending.extend(readers_of_files.get(&node.name).into_iter().flatten());
    }
    None
}

/// One for each node.
fn conducts(loaded: &Loaded) -> Result<Vec<Conduct>, String> {
    let by_keys = |node: &Node| Conduct {
        sees_order: node.most.is_some() || node.skip > 0,
        ..Conduct::default()
    };
    match (&loaded.format, &loaded.reading) {
        #[cfg(feature = "stream")]
        (Format::Stream { .. }, Some(reading)) => {
            crate::files::Files::on_disk(&reading.memo, |files| {
                crate::stream::conduct::of(files, &reading.file, &loaded.process)
            })
        }
        (Format::Yaml, _) => Ok(loaded.process.nodes().iter().map(by_keys).collect()),
        _ => Err("its statements are in no file".to_owned()),
    }
}
