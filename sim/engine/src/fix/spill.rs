//! Sends inputs by way of files. A file takes any number of rows, so whoever writes one never waits.

use std::collections::{BTreeSet, HashMap};

use forebay_model::process::{Added, Lineage, Read};
use forebay_model::{Draft, Hang, Node, Process};

use super::answer::Change;
use super::proposal::{Names, Proposal, refused_copies};
use super::reading::rename_input;
use crate::account::Account;
use crate::finding::Verdict;
use crate::variants::Outcome;

/// After so many hangs it is quicker to start from every input that might need a file.
const HANGS_FOLLOWED: usize = 16;

/// Each a node, with the position of one of its inputs.
type Inputs = BTreeSet<(usize, usize)>;

/// Only a `thorough` search goes on where the hangs lead nowhere.
pub(super) fn search(
    process: &Process,
    hang: &Hang,
    thorough: bool,
    account: &mut Account,
) -> Option<Proposal> {
    let mut inputs = account
        .part(4, |account| follow_hangs(process, hang, account))
        .or_else(|| {
            let all = refusable(process);
            (thorough && !all.is_empty() && is_safe(process, &all, account)).then_some(all)
        })?;
    let all = Vec::from_iter(inputs.iter().copied());
    prune(process, &mut inputs, &all, account);
    let named = inputs.iter().map(|&(node, input)| {
        let node = &process.nodes()[node];
        (node.inputs[input].clone(), node.name.clone())
    });
    let (draft, lineage) = with_files(process, &inputs);
    let change = Change::Spill {
        inputs: named.collect(),
    };
    Some(Proposal::new(change, draft).with(lineage))
}

fn is_safe(process: &Process, inputs: &Inputs, account: &mut Account) -> bool {
    account.outcome(with_files(process, inputs).0) == Outcome::Safe
}

/// Gives a file to what each hang refuses, until there is none.
fn follow_hangs(process: &Process, hang: &Hang, account: &mut Account) -> Option<Inputs> {
    let index: HashMap<&String, usize> = process
        .nodes()
        .iter()
        .map(|node| &node.name)
        .zip(0..)
        .collect();
    let refused = |changed: &Process, hang: &Hang| -> Inputs {
        let copies = refused_copies(changed, hang).into_iter();
        let queues = copies.filter(|&copy| changed.queue_of(copy).capacity.is_none());
        let reads = queues.flat_map(|copy| {
            changed
                .readers(copy)
                .iter()
                .map(move |&reader| (reader, copy))
        });
        let old = |(reader, copy): (usize, usize)| {
            Some((
                *index.get(&changed.nodes()[reader].name)?,
                changed.input_of(reader, copy),
            ))
        };
        reads.filter_map(old).collect()
    };
    let (mut inputs, mut more) = (Inputs::new(), refused(process, hang));
    for _ in 0..HANGS_FOLLOWED {
        if more.is_subset(&inputs) {
            break;
        }
        inputs.append(&mut more);
        let changed = with_files(process, &inputs).0.build().ok()?;
        let finding = account.first_hang(&changed)?;
        if finding.verdict == Verdict::Safe {
            return Some(inputs);
        }
        more = refused(&changed, &finding.hang?);
    }
    None
}

/// The limited inputs of the nodes that do not always take whatever comes.
fn refusable(process: &Process) -> Inputs {
    let mut inputs = Inputs::new();
    for (index, node) in process.nodes().iter().enumerate() {
        let is_ordered = node.read != Read::Any && node.inputs.len() > 1;
        if is_ordered || node.script.is_some() || !node.after.is_empty() {
            let queues = process
                .wiring(index)
                .inputs
                .iter()
                .map(|&copy| process.queue_of(copy));
            let limited = queues
                .zip(0..)
                .filter(|(queue, _)| queue.can_block() && queue.capacity.is_none());
            inputs.extend(limited.map(|(_, input)| (index, input)));
        }
    }
    inputs
}

/// Takes the files away from as many of `tried` as stay safe, trying them by halves.
fn prune(process: &Process, inputs: &mut Inputs, tried: &[(usize, usize)], account: &mut Account) {
    let fewer: Inputs = inputs
        .difference(&tried.iter().copied().collect())
        .copied()
        .collect();
    if !fewer.is_empty() && account.part(8, |account| is_safe(process, &fewer, account)) {
        *inputs = fewer;
    } else if tried.len() > 1 && !account.is_spent() {
        let (first, second) = tried.split_at(tried.len() / 2);
        prune(process, inputs, first, account);
        prune(process, inputs, second, account);
    }
}

/// Before the reader of each input come a node that saves it, and a source of any size that waits for that.
fn with_files(process: &Process, inputs: &Inputs) -> (Draft, Lineage) {
    let (mut draft, mut lineage) = (process.to_draft(), Lineage::default());
    let (mut nodes, mut queues) = (Names::of_nodes(process), Names::of_queues(process));
    for (index, mut node) in std::mem::take(&mut draft.nodes).into_iter().enumerate() {
        for &(_, input) in inputs.range((index, 0)..=(index, usize::MAX)) {
            let old = node.inputs[input].clone();
            let saved = queues.fresh(&format!("{old}_saved"));
            let saver = Node::new(nodes.fresh(&format!("save_{old}"))).inputs([&old]);
            let mut loader = Node::new(nodes.fresh(&format!("load_{old}"))).outputs([&saved]);
            loader.after.push(saver.name.clone());
            rename_input(&mut node, input, &saved);
            if let Some(mut settings) = draft.queues.get(&old).cloned() {
                (settings.initial, settings.split) = (0, false);
                draft.queues.insert(saved.clone(), settings);
            }
            lineage.nodes.extend([
                (saver.name.clone(), Added::Saves),
                (loader.name.clone(), Added::Loads),
            ]);
            lineage.queues.insert(saved, old);
            draft.nodes.extend([saver, loader]);
        }
        draft.nodes.push(node);
    }
    (draft, lineage)
}
