//! Writers that could be stuck behind a script that has finished, and left their queue unread.
//!
//! Such a writer is on no cycle of waits, and may be in any block. So each of its sends gets a wait
//! apart, which forms a cycle with the script's end, and is ruled out like any other.
//!
//! That succeeds if the writer has too few rows to fill the copy, as when one row of totals is read with
//! one `receive`. It also does for `{each: a, do: {receive: b}}`, where `a` and `b` are branches of one
//! fork. If `b` got x rows, the fork has emitted x. So `a` had x rows by its end, and the script took
//! as many from `b`.

use forebay_model::machine::{Ending, Machine};
use forebay_model::process::script::Mention;
use forebay_model::routine::Spread;

use super::chain::{Chain, Link};
use super::line::Line;
use super::ports::{Ports, mirrors_one_writer};
use super::scripts::{Script, Scripts};
use super::wait::{Edge, Kind, Port, Wait};
use crate::account::{Account, Exhausted};

/// What the two waits for one send cost.
const STEPS_PER_SEND: u64 = 16;

/// Each input that can fill after its script has finished, with that node. A Rust channel is given up then.
pub(super) fn inputs<'a>(
    machine: &'a Machine,
    scripts: &'a Scripts,
) -> impl Iterator<Item = (usize, &'a Script, usize)> {
    let process = machine.process;
    let scripts = scripts.iter().enumerate();
    let scripts = scripts.filter_map(|(node, script)| Some((node, script.as_ref()?)));
    scripts.flat_map(move |(node, script)| {
        let inputs = process.wiring(node).inputs.iter().enumerate();
        let may_fill = inputs.filter(move |&(input, &copy)| {
            process.queue_of(copy).can_block()
                && machine.endings[process.copies()[copy].queue] != Ending::Shares
                && script.may_abandon(input)
        });
        may_fill.map(move |(input, _)| (node, script, input))
    })
}

pub(super) fn add_waits(
    ports: &Ports,
    waits: &mut Vec<Wait>,
    account: &mut Account,
) -> Result<(), Exhausted> {
    let process = ports.machine.process;
    for (reader, script, input) in inputs(ports.machine, ports.scripts) {
        // The end's count is the rows of the input that was read `abreast` of this one, if any was.
        let (abreast, rows) = match abreast(ports, reader, script, input, account)? {
            Some((other, rows)) => (Some(other), rows),
            None => (None, Chain::zero()),
        };
        let taken = script.taken_by_its_end(abreast, input, account)?;
        let copy = process.wiring(reader).inputs[input];
        for &writer in ports.machine.writers(copy) {
            let outputs = &process.wiring(writer).outputs;
            account.charge_counters(outputs.len())?;
            let queue = process.copies()[copy].queue;
            let output = outputs
                .iter()
                .position(|&written| written == queue)
                .ok_or(Exhausted)?;
            for flushing in [false, true] {
                account.charge(STEPS_PER_SEND)?;
                let (send, port) = (waits.len(), Port { output, copy });
                let refused = ports.refused(taken.clone(), writer, output, flushing);
                for (node, kind, to, chain) in [
                    (writer, Kind::Send { port, flushing }, send + 1, refused),
                    (reader, Kind::Finished, send, rows.clone()),
                ] {
                    let edges = vec![Edge {
                        to,
                        chain,
                        output: None,
                    }];
                    waits.push(Wait {
                        edges,
                        ..ports.wait(node, kind)
                    });
                }
            }
        }
    }
    Ok(())
}

/// Another input that the script has always read to its end by then, and that comes from the same fork.
/// With it, a chain from the rows sent to `input` to all the rows of that one.
fn abreast(
    ports: &Ports,
    reader: usize,
    script: &Script,
    input: usize,
    account: &mut Account,
) -> Result<Option<(usize, Chain)>, Exhausted> {
    let process = ports.machine.process;
    let (node, copies) = (&process.nodes()[reader], &process.wiring(reader).inputs);
    account.charge(node.script_size())?;
    let closes_an_input = |mention: &Mention| matches!(mention, Mention::Closes(_, true));
    if node.threads > 1 || node.mentions().iter().any(closes_an_input) {
        return Ok(None);
    }
    let unread = branch(ports, copies[input], account)?;
    for other in (0..copies.len()).filter(|&other| script.ends_before_abandoning(other, input)) {
        let read = branch(ports, copies[other], account)?;
        // Two branches that meet go on together.
        let shared = unread.iter().rev().zip(read.iter().rev());
        let shared = shared.take_while(|(one, other)| one == other).count();
        if shared > 0 {
            let back = unread[..unread.len() - shared].iter();
            let at_fork = back.fold(Chain::default(), |rows, &node| {
                stages(ports, node, rows, false)
            });
            let forth = read[..read.len() - shared].iter().rev();
            return Ok(Some((
                other,
                forth.fold(at_fork, |rows, &node| stages(ports, node, rows, true)),
            )));
        }
    }
    Ok(None)
}

/// The nodes with keys that a copy's rows come through, nearest first, as far as they have only one way.
/// Each writes all that it emits to the next, and finishes only after the one before it.
fn branch(ports: &Ports, mut copy: usize, account: &mut Account) -> Result<Vec<usize>, Exhausted> {
    let (machine, process) = (ports.machine, ports.machine.process);
    let mut nodes = Vec::new();
    while let &[writer] = machine.writers(copy)
        && mirrors_one_writer(process.queue_of(copy))
        && machine.readers(copy).len() == 1
        && ports.script(writer).is_none()
        && machine.routine(writer).spread == Spread::All
    {
        account.charge(1)?;
        nodes.push(writer);
        match process.wiring(writer).inputs[..] {
            [only] => copy = only,
            _ => break,
        }
    }
    Ok(nodes)
}

/// Takes `rows` `forward` through the stages of a node that has finished, or back through those of any.
fn stages(ports: &Ports, node: usize, rows: Chain, forward: bool) -> Chain {
    let stages = ports.machine.routine(node).stages.iter().copied();
    let by_one = match forward {
        true => stages
            .map(Link::Through)
            .fold(Chain::default(), Chain::then),
        false => stages
            .rev()
            .map(Link::Back)
            .fold(Chain::default(), Chain::then),
    };
    match ports.threads(node) {
        1 => by_one.0.into_iter().fold(rows, Chain::then),
        threads => rows.then(Link::Above(Line::under(&by_one, 1).shared(threads, 0))),
    }
}
