//! The remedies that change a graph or a script, in words: what each does, costs, and asks of the user's code.

use std::collections::BTreeSet;

use forebay_engine::fix::{Remedy, Rewrite, RewriteKind as Kind};
use forebay_model::words::{self, name};
use forebay_read::{Format, Loaded};

/// An imperative, and its details.
type Told = (String, Vec<String>);

fn names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut seen = BTreeSet::new();
    words::list(
        names
            .into_iter()
            .filter(|word| seen.insert(*word))
            .map(|word| name(word)),
    )
}

pub fn turned(loaded: &Loaded, joins: &[String]) -> Told {
    let how = match loaded.format {
        Format::Stream { .. } => "its tables swap places, and a left join becomes a right join",
        _ => "its `in` is reversed, and it emits no fewer rows for that",
    };
    let cost =
        "cost: the join keeps its other table in memory, and its rows may come in another order";
    (
        format!("turn round the join in {}", names(joins)),
        vec![how.into(), cost.into()],
    )
}

pub fn read_again(
    loaded: &Loaded,
    remedy: &Remedy,
    queues: &[String],
    sources: &[String],
    nodes: &[String],
) -> Told {
    let twins_of = |old: &String| {
        let twins = remedy.lineage.nodes.keys();
        Vec::from_iter(twins.filter(|new| remedy.lineage.node(new) == old))
    };
    let title = match sources.iter().map(|source| twins_of(source).len()).max() {
        Some(1) if sources.len() < 3 => format!("read {} twice", names(sources)),
        Some(more) if sources.len() == 1 => format!("read {} {} times", names(sources), more + 1),
        _ => format!("read {} again", names(sources)),
    };
    let mut details = vec![format!(
        "cost: a further pass over the input for {}, during which it must not change",
        names(queues)
    )];
    if !nodes.is_empty() {
        details.push(format!(
            "asks: {} must give the same rows each time, and have no side effects",
            names(nodes)
        ));
    }
    for old in opaque(loaded).filter(|old| nodes.contains(old)) {
        details.push(format!(
            "asks: copy the code of {} to {}, and have each leave out what goes to `null`",
            name(old),
            names(twins_of(old))
        ));
    }
    details.extend(new_queues(loaded, remedy));
    (title, details)
}

pub fn spilled(loaded: &Loaded, remedy: &Remedy, inputs: &[(String, String)]) -> Told {
    let (queues, readers) = (
        names(inputs.iter().map(|input| &input.0)),
        names(inputs.iter().map(|input| &input.1)),
    );
    let files = if inputs.len() == 1 {
        "a file, and read it"
    } else {
        "files, and read them"
    };
    let mut details = vec![format!(
        "cost: disk for those rows, and they reach {readers} only once all are written"
    )];
    if matches!(loaded.format, Format::Stream { .. }) {
        details.push("asks: `in` must find the file where `out` leaves it, so check the folders; the fields must survive CSV".into());
    }
    details.extend(new_queues(loaded, remedy));
    (format!("write {queues} to {files} back"), details)
}

fn opaque(loaded: &Loaded) -> impl Iterator<Item = &String> {
    loaded
        .opaque
        .iter()
        .map(|&node| &loaded.process.nodes()[node].name)
}

/// For the code that reads a queue under a new name.
fn new_queues(loaded: &Loaded, remedy: &Remedy) -> Vec<String> {
    let opaque = BTreeSet::from_iter(opaque(loaded));
    let readers = remedy
        .process
        .nodes()
        .iter()
        .filter(|node| opaque.contains(&node.name));
    let renamed = readers.flat_map(|node| {
        node.inputs
            .iter()
            .filter_map(move |new| Some((node, new, remedy.lineage.queues.get(new)?)))
    });
    renamed
        .map(|(node, new, old)| {
            format!(
                "asks: {} reads {} in the place of {}, with the same fields",
                name(&node.name),
                name(new),
                name(old)
            )
        })
        .collect()
}

pub fn rewritten(rewrites: &[Rewrite]) -> Told {
    let (mut titles, mut details): (Vec<String>, Vec<String>) =
        rewrites.iter().map(rewrite).unzip();
    titles.dedup();
    details.dedup();
    (titles.join("; "), details)
}

fn rewrite(
    Rewrite {
        kind,
        node,
        subject,
        ..
    }: &Rewrite,
) -> (String, String) {
    let (node, it) = (name(node), name(subject));
    let (title, detail) = match kind {
        Kind::DrainApart => (
            format!("receive from {it} on a thread of its own"),
            "cost: one more thread, which has to keep or handle what it receives".into(),
        ),
        Kind::LockOnce => (
            format!("have {node} acquire {it} only once"),
            "asks: the inner code relies on the lock that its caller holds".into(),
        ),
        Kind::OwnPool => (
            format!("give {node} a second pool for its outer hold on {it}"),
            format!("cost: as many permits again as {it} has"),
        ),
        Kind::ReleaseOnExit => (
            format!("have {node} release {it} on its way out"),
            "asks: every return releases it, as `defer` or a guard does".into(),
        ),
        Kind::AcquireAtOnce => (
            format!("have {node} acquire all that it needs of {it} at once"),
            "asks: it knows beforehand how many that is".into(),
        ),
        Kind::LockOrder => (
            format!("take the locks in one order: have {node} acquire {it} last"),
            format!("asks: nothing before the other lock needs {it}"),
        ),
        Kind::AcquireLater => (
            format!("have {node} receive before it acquires {it}"),
            format!("asks: the receive does not need {it}"),
        ),
        Kind::ReleaseEarlier => (
            format!("have {node} release {it} before it waits"),
            format!("asks: the wait no longer runs under {it}, so copy what it needs first"),
        ),
        Kind::CloseEarlier => (
            format!("have {node} close {it} before it waits"),
            "asks: nothing is sent there afterwards".into(),
        ),
        Kind::CloseOnExit => (
            format!("have {node} close {it} on its way out"),
            "asks: nobody else closes it or sends to it afterwards".into(),
        ),
        Kind::CloseBehind => (
            format!("close {it} once all its senders have finished"),
            format!("cost: one more thread, {node}, which waits for them as a `WaitGroup` does"),
        ),
        Kind::AcquireEarlier => (
            format!("take the locks in one order: have {node} acquire {it} first"),
            format!("cost: it holds {it} for longer"),
        ),
        Kind::ReleaseAround => (
            format!("have {node} release {it} while it waits, and then acquire it again"),
            format!(
                "asks: others may take {it} meanwhile, so what it guards must be whole by then"
            ),
        ),
        Kind::DrainOnExit => (
            format!("have {node} drain {it} on its way out"),
            "cost: it waits for the senders, and what they still send is thrown away".into(),
        ),
        Kind::RoomForOne => (
            format!("give {it} room for one"),
            "asks: its sender no longer knows that the item has been taken".into(),
        ),
        Kind::Unbounded => (
            format!("make {it} unbounded"),
            format!("cost: the senders of {it} never wait, however far ahead they are"),
        ),
        other => unreachable!("{other:?} has no words"),
    };
    (title, detail)
}
