//! Puts the crews' scripts together as one process.

use std::collections::{BTreeMap, BTreeSet};

use forebay_model::process::script::{Mention, mentions};
use forebay_model::process::{Capacity, Channel, Keep, Like, QueueSettings, Step, Write};
use forebay_model::{Draft, Node, Process};

use super::crews::Crew;
use super::file::Site;
use super::fit::Fit;
use super::hidden::HiddenWait;
use super::piece::{Count, Driver, Piece};
use super::pipes::Pipe;
use super::sample::{Gap, unused_name};
use super::script::{self, Writer};
use super::shape::Shape;

/// The name of the sources that stand for the program's input, and of their dataset.
const INPUT: &str = "rows";

/// A process that stands for a program.
#[derive(Clone, Debug)]
pub struct Model {
    pub process: Process,
    /// The most rows by which a run differed from it.
    pub slack: u64,
    /// Whether it leaves some choice to the data, and so covers runs that the program never makes.
    pub leaves_to_data: bool,
    /// Where each node works each pipe: by their names, and whether it sends.
    pub sites: BTreeMap<(String, String, bool), Site>,
}

/// A crew, and what it does.
pub(super) struct Worker<'a> {
    pub(super) crew: &'a Crew<'a>,
    pub(super) shape: Shape,
    /// The size of each run, and the members in it.
    pub(super) headcounts: Vec<(u64, u64)>,
}

struct Assembly {
    draft: Draft,
    node_names: BTreeSet<String>,
    queue_names: BTreeSet<String>,
    leaves_to_data: bool,
}

pub(super) fn assemble(
    title: &str,
    pipes: &[Pipe],
    workers: &[Worker<'_>],
    waits: &[HiddenWait],
) -> Result<Model, Gap> {
    let mut assembly = Assembly {
        draft: Draft::new(title),
        node_names: workers
            .iter()
            .map(|worker| worker.crew.name.clone())
            .collect(),
        queue_names: pipes.iter().map(|pipe| pipe.name.clone()).collect(),
        leaves_to_data: false,
    };
    let mut names = Vec::from_iter(pipes.iter().map(|pipe| pipe.name.clone()));
    names.extend(
        waits
            .iter()
            .map(|_| unused_name(&mut assembly.queue_names, "signal")),
    );
    let mut sites = BTreeMap::new();
    for worker in workers {
        assembly.add(worker, &names, pipes, waits);
        for (end, site) in worker.crew.sites() {
            let key = (
                worker.crew.name.clone(),
                names[end.pipe].clone(),
                end.is_sending,
            );
            sites.insert(key, site.clone());
        }
    }
    for signal in &names[pipes.len()..] {
        assembly.join_in_place_of(signal);
    }
    assembly.declare(&names, pipes);
    let uneven = pipes.iter().filter(|pipe| pipe.has_uneven_buffers);
    let slacks = workers.iter().map(|worker| worker.shape.slack);
    Ok(Model {
        slack: slacks
            .chain(uneven.filter_map(|pipe| pipe.buffer_len))
            .fold(0, u64::saturating_add),
        leaves_to_data: assembly.leaves_to_data,
        sites,
        process: assembly.draft.build().map_err(|invalid| Gap {
            message: format!(
                "a process cannot say what the program does: {}",
                invalid.message
            ),
            place: invalid.place,
        })?,
    })
}

impl Assembly {
    fn add(&mut self, worker: &Worker<'_>, names: &[String], pipes: &[Pipe], waits: &[HiddenWait]) {
        let (name, pieces) = (&worker.crew.name, &worker.shape.pieces);
        self.leaves_to_data |= pieces.iter().any(|piece| match piece {
            Piece::Varied { rounds, .. } | Piece::Either(rounds) => rounds.len() > 1,
            Piece::Merge { arms, .. } => arms.values().any(|rounds| rounds.len() > 1),
            _ => false,
        });
        let feed = &mut |count: Count| self.feed(count, name);
        let mut steps = Writer { names, feed }.script(pieces);
        let most = worker.headcounts.iter().map(|run| run.1).max().unwrap_or(1);
        let is_queue =
            |name: &str| (pipes.iter()).any(|pipe| pipe.name == name && pipe.buffer_len.is_some());
        // Threads that share a queue's copy cannot give it up one by one.
        steps.retain(|step| !matches!(step, Step::CloseInput(own) if most > 1 && is_queue(own)));
        trim(&mut steps, &|name| {
            is_queue(name) || pipes.iter().all(|pipe| pipe.name != name)
        });
        if steps.is_empty() {
            return;
        }
        let mut node = Node::new(name).at(worker.crew.site(|_| true).map(Site::place));
        // The program has ended without it, so nothing needs its last receive to end.
        let mut members = worker.crew.members.iter();
        node.daemon = members.any(|member| !member.split_at_exit().1.is_empty());
        let turns = waits.iter().rev().find_map(|wait| match wait {
            HiddenWait::Turns { crew, at_once } if crew == name => Some(*at_once),
            _ => None,
        });
        match Fit::of(&worker.headcounts, 1).filter(|_| has_no_loop(pieces)) {
            // A task for each item. With turns, so many at a time take the items.
            Some(fit) => {
                let items = self.feed(Count::Fitted(fit), name);
                if let Some(at_once) = turns {
                    (steps, node.threads) = (vec![script::each(items, 1, steps)], at_once);
                } else {
                    let spawner = unused_name(&mut self.node_names, &format!("spawner of {name}"));
                    let spawning = script::each(items, 1, vec![Step::Spawn(name.clone())]);
                    self.draft
                        .nodes
                        .push(Node::new(spawner).script([spawning]).at(node.place.clone()));
                }
            }
            None => node.threads = turns.unwrap_or(u32::try_from(most).unwrap_or(u32::MAX)),
        }
        let is_filter = pieces.iter().any(|piece| {
            matches!(
                piece,
                Piece::Varied {
                    driver: Driver::Input(_),
                    ..
                }
            )
        });
        let keyed = is_filter.then(|| with_keys(&node, &steps)).flatten();
        self.draft
            .nodes
            .push(keyed.unwrap_or_else(|| node.script(steps)));
    }

    /// Adds a source of so many rows, and gives the name of its queue.
    fn feed(&mut self, count: Count, reader: &str) -> String {
        let queue = unused_name(&mut self.queue_names, &format!("{INPUT} for {reader}"));
        let mut source = Node::new(INPUT);
        let mut settings = QueueSettings::default();
        settings.bufferlen = Some(1);
        match count {
            Count::Fitted(Fit {
                skip,
                kept,
                of,
                copies,
                extra,
                slack: _,
            }) => {
                (source.dataset, source.skip, source.copies) = (Some(INPUT.into()), skip, copies);
                if kept < of {
                    source.keep = Keep::Fraction { kept, of };
                }
                settings.initial = extra;
            }
            Count::Any { most } => {
                (source.keep, source.copies) = (Keep::Any, most);
                self.leaves_to_data = true;
            }
        }
        self.draft.queues.insert(queue.clone(), settings);
        // One source for equal counts lets the engine see that they are equal.
        let is_twin = |node: &&mut Node| {
            node.dataset.is_some()
                && (node.skip, node.keep, node.copies) == (source.skip, source.keep, source.copies)
        };
        match self.draft.nodes.iter_mut().find(is_twin) {
            Some(twin) => twin.outputs.push(queue.clone()),
            None => {
                source.name = unused_name(&mut self.node_names, INPUT);
                self.draft.nodes.push(source.outputs([&queue]));
            }
        }
        queue
    }

    /// Where each thread gives a signal as the last thing that it does, `wait` says the same.
    fn join_in_place_of(&mut self, signal: &str) {
        let close = Step::CloseOutput(signal.into());
        let place = |node: &Node| node.script.as_ref()?.iter().position(|step| *step == close);
        let is_last = |node: &Node| {
            let mut after = node
                .script
                .iter()
                .flatten()
                .skip(place(node).unwrap_or(usize::MAX));
            after.all(|step| matches!(step, Step::CloseOutput(_) | Step::CloseInput(_)))
        };
        let nodes = &mut self.draft.nodes;
        let mut awaited = Vec::from_iter(
            nodes
                .iter()
                .filter(|node| place(node).is_some())
                .map(|node| node.name.clone()),
        );
        if awaited.is_empty() || !nodes.iter().all(is_last) {
            return;
        }
        let spawns = |node: &&Node| {
            let mut found = false;
            node.each_step(|step| {
                found |= matches!(step, Step::Spawn(task) if awaited.contains(task))
            });
            found
        };
        // Tasks have finished whenever none is alive, so their spawner is waited for first.
        let spawners = Vec::from_iter(nodes.iter().filter(spawns).map(|node| node.name.clone()));
        awaited.splice(..0, spawners);
        for steps in nodes.iter_mut().filter_map(|node| node.script.as_mut()) {
            steps.retain(|step| *step != close);
            for step in steps {
                if matches!(step, Step::Receive { queue, .. } if queue == signal) {
                    *step = Step::Wait(awaited.clone());
                }
            }
        }
    }

    /// Declares the pipes that are used.
    fn declare(&mut self, names: &[String], pipes: &[Pipe]) {
        self.draft.complete_ports();
        let ports = self
            .draft
            .nodes
            .iter()
            .flat_map(|node| node.inputs.iter().chain(&node.outputs));
        let used = BTreeSet::from_iter(ports.cloned());
        for (index, name) in names
            .iter()
            .enumerate()
            .filter(|(_, name)| used.contains(*name))
        {
            let pipe = pipes.get(index);
            let place = pipe.map(|pipe| pipe.site.place());
            let capacity = pipe
                .filter(|pipe| pipe.ordinal.is_some())
                .and_then(|pipe| pipe.capacity);
            if let Some(length) = pipe.and_then(|pipe| pipe.buffer_len) {
                let mut settings = QueueSettings::default();
                (settings.bufferlen, settings.queuelimit, settings.place) =
                    (Some(length), capacity, place);
                self.draft.queues.insert(name.clone(), settings);
            } else {
                let mut channel =
                    Channel::new(capacity.map_or(Capacity::Unbounded, Capacity::Items));
                channel.place = place;
                self.draft.channels.insert(name.clone(), channel);
                self.draft.like = Some(Like::Rust);
            }
        }
    }
}

fn has_no_loop(pieces: &[Piece]) -> bool {
    pieces
        .iter()
        .all(|piece| matches!(piece, Piece::Straight(_) | Piece::Either(_)))
}

/// Takes out the closes that say nothing: those of channels at the end, which finishing does, and
/// those at the start of outputs that it never uses. `matters` tells the names whose last close stays.
fn trim(steps: &mut Vec<Step>, matters: &dyn Fn(&str) -> bool) {
    let leading = steps
        .iter()
        .take_while(|step| matches!(step, Step::CloseOutput(_)))
        .count();
    steps.drain(..leading);
    let is_close = |step: &&Step| matches!(step, Step::CloseOutput(_) | Step::CloseInput(_));
    let trailing = steps.iter().rev().take_while(is_close).count();
    let mut last = steps.split_off(steps.len() - trailing);
    let used = mentions(steps);
    last.retain(|step| match step {
        Step::CloseOutput(name) => matters(name) || !used.contains(&Mention::Writes(name)),
        Step::CloseInput(name) => matters(name) || !used.contains(&Mention::Reads(name)),
        _ => true,
    });
    steps.append(&mut last);
}

/// The node with `keep: any` or `write: any`, if that is all that its script says.
fn with_keys(node: &Node, steps: &[Step]) -> Option<Node> {
    let ([Step::Each { queue, body, .. }] | [Step::Each { queue, body, .. }, Step::CloseOutput(_)]) =
        steps
    else {
        return None;
    };
    let [Step::Choose(rounds)] = &body[..] else {
        return None;
    };
    let mut keyed = node.clone().inputs([queue]);
    for round in rounds {
        match &round[..] {
            [] => keyed.keep = Keep::Any,
            [Step::Send { queue, rows: 1 }] => keyed.outputs.push(queue.clone()),
            _ => return None,
        }
    }
    if keyed.outputs.len() > 1 {
        keyed.write = Write::Any;
    }
    let closes_its_own =
        |step: &Step| matches!(step, Step::CloseOutput(name) if keyed.outputs == [name.clone()]);
    steps[1..].iter().all(closes_its_own).then_some(keyed)
}
