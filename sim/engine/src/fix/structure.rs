//! Turned joins and second readings, which remove a hang without more memory or a file.

use std::collections::BTreeSet;

use forebay_model::process::{Lineage, Passes, Read};
use forebay_model::{Draft, Hang, Node, Process};

use super::answer::Change;
use super::proposal::{Proposal, refused_copies};
use super::reading;
use crate::account::Account;
use crate::finding::Verdict;

/// The first changes tried, of those that one hang suggests.
const FIRST_CHANGES: usize = 3;
/// The changes of one kind that a remedy may add up to.
const MOST_CHANGES: usize = 6;

/// Some changes, each by the name of its join or queue, and the draft that has them all.
#[derive(Clone)]
struct Made {
    names: Vec<String>,
    draft: Draft,
    lineage: Lineage,
}

/// The ways to add one more change, for the hang of the process that has those so far.
type Suggest = fn(&Process, &Hang, &Made) -> Vec<Made>;

pub(super) fn turn_joins(
    process: &Process,
    hang: &Hang,
    account: &mut Account,
) -> Option<Proposal> {
    let made = until_safe(process, hang, turned_joins, account)?;
    let mut joins =
        (0..process.nodes().len()).filter(|&node| made.names.contains(&process.nodes()[node].name));
    let lifts_a_bound = joins.any(|join| keeps_few_rows(process, join));
    Some(Proposal {
        lifts_a_bound,
        ..Proposal::new(Change::TurnJoins(made.names), made.draft)
    })
}

/// Whether a join keeps only so many rows, as of a total, while its first input may have any number.
fn keeps_few_rows(process: &Process, join: usize) -> bool {
    let is_bounded = |&copy: &usize| {
        let mut writers = process.queue_of(copy).writers.iter();
        writers.all(|&writer| process.nodes()[writer].most.is_some())
    };
    let inputs = &process.wiring(join).inputs;
    !is_bounded(&inputs[0]) && inputs[1..].iter().all(is_bounded)
}

pub(super) fn read_twice(
    process: &Process,
    hang: &Hang,
    account: &mut Account,
) -> Option<Proposal> {
    let Made {
        names,
        draft,
        lineage,
    } = until_safe(process, hang, second_readings, account)?;
    let repeated: BTreeSet<&String> = lineage.nodes.keys().map(|new| lineage.node(new)).collect();
    let (sources, nodes) = (process.nodes().iter())
        .filter(|node| repeated.contains(&node.name))
        .partition::<Vec<_>, _>(|node| node.is_source());
    let names_of = |nodes: Vec<&Node>| nodes.into_iter().map(|node| node.name.clone()).collect();
    let change = Change::ReadTwice {
        queues: names,
        sources: names_of(sources),
        nodes: names_of(nodes),
    };
    Some(Proposal::new(change, draft).with(lineage))
}

/// Makes one suggested change after another, each for the hang that the last one left.
fn until_safe(
    process: &Process,
    hang: &Hang,
    suggest: Suggest,
    account: &mut Account,
) -> Option<Made> {
    let none = Made {
        names: Vec::new(),
        draft: process.to_draft(),
        lineage: Lineage::default(),
    };
    suggest(process, hang, &none)
        .into_iter()
        .find_map(|mut made| {
            while made.names.len() <= MOST_CHANGES {
                let changed = made.draft.clone().build().ok()?;
                let finding = account.first_hang(&changed)?;
                if finding.verdict == Verdict::Safe {
                    return Some(made);
                }
                made = suggest(&changed, &finding.hang?, &made)
                    .into_iter()
                    .next()?;
            }
            None
        })
}

/// Each join in the cycle of waits, with its inputs in the opposite order.
fn turned_joins(process: &Process, hang: &Hang, made: &Made) -> Vec<Made> {
    let waiting: BTreeSet<usize> = hang
        .cycle
        .iter()
        .map(|&index| hang.blocked[index].node)
        .collect();
    let is_unturned_join = |&node: &usize| {
        let node = &process.nodes()[node];
        node.read == Read::Join && node.inputs.len() > 1 && !made.names.contains(&node.name)
    };
    let turned = |node: usize| {
        let mut made = made.clone();
        let join = &mut made.draft.nodes[node];
        join.inputs.reverse();
        // The same query gives the same rows, so what follows it must not shrink.
        join.passes = Passes::Largest;
        made.names.push(join.name.clone());
        made
    };
    waiting
        .into_iter()
        .filter(is_unturned_join)
        .take(FIRST_CHANGES)
        .map(turned)
        .collect()
}

fn second_readings(process: &Process, hang: &Hang, made: &Made) -> Vec<Made> {
    let second_reading = |copy: usize| {
        let mut made = made.clone();
        made.draft = reading::again(process, copy, &mut made.lineage)?;
        made.names
            .push(made.lineage.queue(&process.queue_of(copy).name).clone());
        Some(made)
    };
    let copies = refused_copies(process, hang).into_iter();
    copies
        .filter_map(second_reading)
        .take(FIRST_CHANGES)
        .collect()
}
