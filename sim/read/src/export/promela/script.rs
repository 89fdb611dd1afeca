//! A node's script as Promela statements.

use std::iter::once;

use forebay_model::process::script::walk;
use forebay_model::process::{Arm, Step};

use super::launch;
use super::link::Link;
use super::permits::Permits;
use super::queries::{most_claims, variable};
use super::size::LARGEST_COUNT;
use super::syntax::{atomic, guarded, one_of, repeat, repeat_while, sequence};
use super::thread::{Thread, leave_if};
use super::writing::Output;

impl Thread<'_> {
    /// A counter for each depth at which a loop may stand, and which arms have joined a line.
    pub fn script_locals(&self) -> String {
        let Some(steps) = &self.node.script else {
            return String::new();
        };
        let mut deepest = 0;
        walk(steps, 0, &mut |_, depth| deepest = deepest.max(depth));
        let (rounds, arms) = (
            format!("int rounds[{}]", deepest + 1),
            most_claims(self.node),
        );
        sequence(once(rounds).chain((arms > 0).then(|| format!("bool joined[{arms}]"))))
    }

    pub fn script(&self, steps: &[Step]) -> String {
        sequence([self.steps(steps, 0), "stop: todo = 0".into()])
    }

    pub fn input(&self, name: &str) -> &dyn Link {
        let mut inputs = self.inputs().zip(&self.node.inputs);
        let found = inputs.find(|(_, input)| *input == name);
        found.expect("a script reads only its node's inputs").0
    }

    pub fn output(&self, name: &str) -> Output<'_> {
        let found = self
            .outputs()
            .into_iter()
            .find(|output| output.queue.name == name);
        found.expect("a script writes only its node's outputs")
    }

    /// `loops` is the number of loops around the steps.
    fn steps(&self, steps: &[Step], loops: usize) -> String {
        sequence(steps.iter().map(|step| self.step(step, loops)))
    }

    fn step(&self, step: &Step, loops: usize) -> String {
        let rounds = format!("rounds[{loops}]");
        let round = |first: String, body| sequence([first, self.steps(body, loops + 1)]);
        match step {
            Step::Receive { queue, rows } => receive(self.input(queue), *rows),
            Step::Drain(queue) => {
                let input = self.input(queue);
                repeat([sequence([
                    fetch_or_leave(input),
                    format!("hand{} = 0", input.id()),
                ])])
            }
            Step::Send { queue, rows } => self.output(queue).write(*rows),
            Step::Flush(queue) => self.output(queue).flush(),
            Step::CloseOutput(queue) => self.output(queue).close(),
            Step::CloseInput(queue) => self.input(queue).close(),
            Step::Stop => "goto stop".into(),
            Step::Break => "break".into(),
            // SPIN refuses a loop that holds nothing but jumps.
            Step::Repeat { times: None, body } => repeat([round(format!("{rounds} = 0"), body)]),
            Step::Repeat {
                times: Some(times),
                body,
            } => sequence([
                format!("{rounds} = {times}"),
                repeat_while(&format!("{rounds} > 0"), round(format!("{rounds}--"), body)),
            ]),
            Step::Each { queue, rows, body } => {
                let input = self.input(queue);
                repeat([round(
                    sequence([fetch_or_leave(input), receive(input, *rows)]),
                    body,
                )])
            }
            Step::Select { priority, arms } => {
                let leave = if loops > 0 { "break" } else { "skip" };
                self.select(
                    *priority,
                    arms,
                    |arm: &Arm| self.steps(&arm.then, loops),
                    leave,
                )
            }
            // The guard commits the thread to a branch, even to one that then has to wait.
            Step::Choose(branches) => one_of(
                branches
                    .iter()
                    .map(|steps| guarded("true", self.steps(steps, loops))),
            ),
            Step::Acquire { permits, count } => {
                Permits::named(self.process, permits).acquire(*count)
            }
            Step::Release { permits, count } => {
                Permits::named(self.process, permits).release(*count)
            }
            Step::Start(node) => format!("started{} = true", self.node_named(node)),
            Step::Spawn(node) => launch::spawn(self.process, self.links, self.node_named(node)),
            Step::Wait(nodes) => Vec::from_iter(
                nodes
                    .iter()
                    .map(|node| launch::has_finished(self.node_named(node))),
            )
            .join(" && "),
            Step::Set {
                variable: name,
                value,
            } => format!("{} = {value}", variable(self.process, name)),
            Step::Add {
                variable: name,
                amount,
            } => {
                let declared = variable(self.process, name);
                atomic(format!(
                    "{declared} = {declared} + ({amount}); assert({declared} <= {LARGEST_COUNT} && {declared} >= -{LARGEST_COUNT})"
                ))
            }
            other => unreachable!("{other:?} has no Promela"),
        }
    }

    fn node_named(&self, name: &str) -> usize {
        let mut directed = self.process.wiring(self.index).directs.iter().copied();
        let found = directed.find(|&node| self.process.nodes()[node].name == name);
        found.expect("a script names only nodes that exist")
    }
}

fn fetch_or_leave(input: &dyn Link) -> String {
    sequence([input.fetch(), leave_if(&format!("hand{} == 0", input.id()))])
}

fn receive(input: &dyn Link, rows: u64) -> String {
    let hand = format!("hand{}", input.id());
    let used =
        format!("stretch = MIN(todo, {hand}); {hand} = {hand} - stretch; todo = todo - stretch");
    sequence([
        format!("todo = {rows}"),
        repeat_while("todo > 0", sequence([fetch_or_leave(input), used])),
        "todo = 0; stretch = 0".into(),
    ])
}
