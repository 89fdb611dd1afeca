//! The parts of a model around its proctypes.

use forebay_model::routine::Routine;
use forebay_model::{Node, Process};

use super::channel::{self, Channel};
use super::queries::is_awaited;
use super::size::{TooLargeForSpin, check_size};
use super::syntax::{atomic, comment_text, indent, proctype_name, sequence};
use super::thread::Thread;

/// Writes a Promela model whose header says how to run it, and what SPIN can tell from it.
pub fn to_promela(process: &Process) -> Result<String, TooLargeForSpin> {
    check_size(process)?;
    let channels = Channel::all(process)?;
    let mut parts = vec![header(process, &channels), globals(process, &channels)];
    parts.extend((0..process.nodes().len()).map(|node| {
        let thread = Thread {
            process,
            channels: &channels,
            index: node,
            node: &process.nodes()[node],
            routine: Routine::of(&process.nodes()[node]),
        };
        thread.proctype()
    }));
    parts.push(init(process, &channels));
    Ok(parts.join("\n\n") + "\n")
}

fn header(process: &Process, channels: &[Channel]) -> String {
    let locals = |node: &Node| {
        let counters = 4 * (node.inputs.len() + node.outputs.len()) as u64 + 48;
        4 * counters * u64::from(node.threads)
    };
    let bytes = process.nodes().iter().map(locals).sum::<u64>()
        + channels.iter().map(Channel::bytes).sum::<u64>()
        + 16 * (process.copies().len() + process.queues().len()) as u64;
    include_str!("header.pml")
        .replace("@BYTES@", &bytes.next_multiple_of(1024).to_string())
        .replace("@SLOTS@", &channel::UNLIMITED_SLOTS.to_string())
        .replace("@NAME@", &comment_text(process.name()))
}

fn globals(process: &Process, channels: &[Channel]) -> String {
    let mut lines: Vec<String> = channels.iter().map(Channel::declaration).collect();
    for (index, queue) in process.queues().iter().enumerate() {
        if queue.copies.iter().any(|&copy| !channels[copy].exclusive) {
            let writers = queue.writers.iter();
            let threads: u32 = writers.map(|&node| process.nodes()[node].threads).sum();
            let name = comment_text(&queue.name);
            lines.push(format!("byte writers{index} = {threads}; /* {name} */"));
        }
    }
    for (index, node) in process.nodes().iter().enumerate() {
        if is_awaited(process, index) {
            let name = comment_text(&node.name);
            lines.push(format!(
                "byte running{index} = {}; /* {name} */",
                node.threads
            ));
        }
    }
    lines.join("\n")
}

fn init(process: &Process, channels: &[Channel]) -> String {
    let fill = channels.iter().map(Channel::fill);
    let start = process
        .nodes()
        .iter()
        .enumerate()
        .flat_map(|(index, node)| {
            let run = format!("run {}()", proctype_name(index, node));
            std::iter::repeat_n(run, node.threads as usize)
        });
    format!(
        "init {{\n  bool can_finish = true;\n{};\n\
         #ifdef FINISH\n  _nr_pr == 1 -> assert(!can_finish)\n#endif\n}}",
        indent(&atomic(sequence(fill.chain(start))))
    )
}
