//! The parts of a model around its proctypes.

use forebay_model::Process;
use forebay_model::machine::Machine;
use forebay_model::routine::Routine;

use super::channel::Channel;
use super::copy::{self, Buffers};
use super::launch;
use super::link::Link;
use super::permits::Permits;
use super::queries::{TASKS, first_threads, most_claims, most_threads, variable};
use super::size::{MOST_OF_A_KIND, TooLargeForSpin, check_size};
use super::syntax::{atomic, comment_text, indent, sequence};
use super::thread::Thread;

type Links<'a> = Vec<Box<dyn Link + 'a>>;

/// Writes a Promela model whose header says how to run it, and what SPIN can tell from it.
pub fn to_promela(process: &Process) -> Result<String, TooLargeForSpin> {
    check_size(process)?;
    let links = links(process)?;
    let mut parts = vec![header(process, &links)];
    if process.is_service() {
        parts.push(include_str!("service.pml").replace("@TASKS@", &TASKS.to_string()));
    }
    parts.push(globals(process, &links));
    if can_panic(&links) {
        parts.push(include_str!("panic.pml").replace("@DONE@", &launch::is_done(process)));
    }
    parts.extend((0..process.nodes().len()).map(|node| {
        let thread = Thread {
            process,
            links: &links,
            index: node,
            node: &process.nodes()[node],
            routine: Routine::of(&process.nodes()[node]),
        };
        thread.proctype()
    }));
    parts.push(init(process, &links));
    Ok(parts.join("\n\n") + "\n")
}

/// What `check` would fail this process for and its Promela model cannot show, if anything.
pub fn promela_caveat(process: &Process) -> Option<&'static str> {
    Machine::new(process).may_deadlock().then_some(
        "SPIN does not see daemons that wait only for each other while the other nodes can finish.\n\
         Those of this process might, so \"errors: 0\" does not show that it is safe.",
    )
}

fn can_panic(links: &Links) -> bool {
    links.iter().any(|link| link.is_closed_for_all())
}

fn links(process: &Process) -> Result<Links<'_>, TooLargeForSpin> {
    let mut spare_channels = MOST_OF_A_KIND - process.copies().len();
    let mut links: Links = Vec::new();
    for copy in 0..process.copies().len() {
        links.push(match process.queue_of(copy).capacity {
            Some(_) => Box::new(Channel::new(process, copy)),
            None => Box::new(Buffers::new(process, copy, &mut spare_channels)?),
        });
    }
    Ok(links)
}

fn permits(process: &Process) -> impl Iterator<Item = Permits<'_>> {
    (0..process.permits().len()).map(|id| Permits::new(process, id))
}

fn header(process: &Process, links: &Links) -> String {
    let locals = |index: usize| {
        let node = &process.nodes()[index];
        let counters = 4 * (node.inputs.len() + node.outputs.len()) as u64 + most_claims(node) + 48;
        4 * counters * most_threads(process, index)
    };
    let bytes = (0..process.nodes().len()).map(locals).sum::<u64>()
        + links.iter().map(|link| link.bytes()).sum::<u64>()
        + permits(process).map(|permits| permits.bytes()).sum::<u64>()
        + 16 * (process.copies().len() + process.queues().len() + process.variables().len()) as u64;
    let caveat = promela_caveat(process).map(|text| format!("\n\n{text}"));
    let caveat = caveat.unwrap_or_default().replace('\n', "\n * ");
    include_str!("header.pml")
        .replace("@CAVEAT@", &caveat.replace(" \n", "\n"))
        .replace("@BYTES@", &bytes.next_multiple_of(1024).to_string())
        .replace("@SLOTS@", &copy::UNLIMITED_SLOTS.to_string())
        .replace("@NAME@", &comment_text(process.name()))
}

fn globals(process: &Process, links: &Links) -> String {
    let mut lines: Vec<String> = links.iter().map(|link| link.declaration(process)).collect();
    for (index, queue) in process.queues().iter().enumerate() {
        if queue.copies.iter().any(|&copy| !links[copy].is_exclusive()) {
            let (threads, name) = (
                first_threads(process, &queue.writers),
                comment_text(&queue.name),
            );
            lines.push(format!("byte writers{index} = {threads}; /* {name} */"));
        }
    }
    lines.extend(permits(process).map(|permits| permits.declaration()));
    lines.extend(process.draft().variables.iter().map(|(name, declared)| {
        format!(
            "int {} = {}; /* {} */",
            variable(process, name),
            declared.first,
            comment_text(name)
        )
    }));
    lines.extend((0..process.nodes().len()).filter_map(|node| launch::declaration(process, node)));
    lines.join("\n")
}

fn init(process: &Process, links: &Links) -> String {
    let fill = links.iter().map(|link| link.fill());
    let start = (0..process.nodes().len()).map(|node| launch::run(process, node));
    let begin = indent(&atomic(sequence(fill.chain(start))));
    if !process.is_service() {
        return format!(
            "init {{\n  bool can_finish = true;\n{begin};\n\
             #ifdef FINISH\n  _nr_pr == 1 -> assert(!can_finish)\n#endif\n}}"
        );
    }
    let mut done = launch::is_done(process);
    if can_panic(links) {
        done = format!("(panicked -> no_panic : {done})");
    }
    // SPIN refuses a loop whose only condition is a constant.
    done += " && can_finish";
    format!(
        "init {{\n  bool can_finish = true; byte slot;\n{begin};\n  do\n\
         #ifdef FINISH\n  :: atomic {{ {done} -> assert(!can_finish) }}\n\
         #else\n  :: {done}\n#endif\n  od\n}}"
    )
}
