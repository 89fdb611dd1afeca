//! What makes a script valid.

use super::draft::Draft;
use super::limits;
use super::node::Node;
use super::rules::{Checked, require, within};
use super::script::Mention;
use super::script::{self, Event, Step};
use super::wired::Queue;
use std::collections::{HashMap, HashSet};

pub(super) struct Script<'a> {
    pub inputs: HashSet<&'a String>,
    pub outputs: HashMap<&'a str, &'a Queue>,
}

impl Script<'_> {
    pub fn steps(&self, steps: &[Step], in_loop: bool) -> Checked {
        steps.iter().try_for_each(|step| self.step(step, in_loop))
    }

    fn step(&self, step: &Step, in_loop: bool) -> Checked {
        let count = |rows: &u64| within("a step's rows", *rows, 1..=limits::ROWS);
        match step {
            Step::Receive { queue, rows } => self.input(queue).and(count(rows)),
            Step::Drain(queue) | Step::CloseInput(queue) => self.input(queue),
            Step::Send { queue, rows } => self.output(queue).and(count(rows)),
            Step::Flush(queue) => self.plain_output(queue).map(drop),
            Step::CloseOutput(queue) => self.output(queue).map(drop),
            Step::Stop
            | Step::Start(_)
            | Step::Spawn(_)
            | Step::Acquire { .. }
            | Step::Release { .. } => Ok(()),
            Step::Wait(nodes) => require(!nodes.is_empty(), || "a `wait` names no node".into()),
            Step::Set { value, .. } | Step::Add { amount: value, .. } => number(*value),
            Step::Break => require(in_loop, || "`break` stands outside any loop".into()),
            Step::Repeat { times, body } => {
                within("`repeat`", times.unwrap_or(0), 0..=limits::ROWS).and(self.steps(body, true))
            }
            Step::Each { queue, rows, body } => self
                .input(queue)
                .and(count(rows))
                .and(self.steps(body, true)),
            Step::Select { arms, .. } => {
                require(!arms.is_empty(), || {
                    "a `select` has nothing to wait for".into()
                })?;
                let defaults = arms.iter().filter(|arm| arm.on == Event::Default);
                require(defaults.count() <= 1, || {
                    "a `select` has two `default` arms".into()
                })?;
                within(
                    "the arms of a `select`",
                    arms.len() as u64,
                    1..=limits::SCRIPT_STEPS as u64,
                )?;
                arms.iter()
                    .try_for_each(|arm| self.event(&arm.on).and(self.steps(&arm.then, in_loop)))
            }
            Step::Choose(branches) => {
                require(!branches.is_empty(), || {
                    "a `choose` has nothing to choose from".into()
                })?;
                branches
                    .iter()
                    .try_for_each(|steps| self.steps(steps, in_loop))
            }
        }
    }

    fn event(&self, event: &Event) -> Checked {
        match event {
            Event::Receive(queue) | Event::End(queue) => self.input(queue),
            Event::When { value, .. } => number(*value),
            Event::Acquire { .. } | Event::Default | Event::Timeout => Ok(()),
            Event::Send(queue) => require(self.plain_output(queue)?.copies.len() <= 1, || {
                format!(
                    "a `select` cannot send to `{queue}`, which has several readers; put a node between"
                )
            }),
        }
    }

    fn input(&self, name: &String) -> Checked {
        require(self.inputs.contains(name), || {
            format!("its script reads `{name}`, which is not in its `in`")
        })
    }

    fn output(&self, name: &str) -> Result<&Queue, String> {
        let found = self.outputs.get(name);
        found
            .copied()
            .ok_or_else(|| format!("its script writes `{name}`, which is not in its `out`"))
    }

    fn plain_output(&self, name: &str) -> Result<&Queue, String> {
        let queue = self.output(name)?;
        require(queue.groups.is_empty(), || {
            format!("`{name}` has groups, which a `flush` or a `select` could split")
        })?;
        Ok(queue)
    }
}

pub(super) fn script_size(node: &Node, steps: &[Step]) -> Checked {
    let plain = Node::new("");
    let row_keys = |node: &Node| {
        (
            node.read,
            node.skip,
            node.keep,
            node.most,
            node.copies,
            node.hold,
            node.write,
        )
    };
    require(row_keys(node) == row_keys(&plain), || {
        "a `script` replaces `read`, `skip`, `keep`, `most`, `copies`, `hold` and `write`".into()
    })?;
    let (mut count, mut deepest) = (0_u64, 0);
    script::walk(steps, 0, &mut |_, depth| {
        (count, deepest) = (count.strict_add(1), deepest.max(depth))
    });
    within(
        "the number of steps",
        count,
        0..=limits::SCRIPT_STEPS as u64,
    )?;
    within(
        "the nesting of steps",
        deepest as u64,
        0..=limits::SCRIPT_DEPTH as u64,
    )
}

fn number(value: i64) -> Checked {
    within(
        "the size of a value",
        value.unsigned_abs(),
        0..=limits::ROWS,
    )
}

pub(super) fn names_are_declared(node: &Node, draft: &Draft, nodes: &HashSet<&str>) -> Checked {
    node.mentions()
        .into_iter()
        .try_for_each(|mention| match mention {
            Mention::Reads(_) | Mention::Writes(_) | Mention::Closes(..) => Ok(()),
            Mention::Acquires(name, count, _) | Mention::Releases(name, count) => {
                require(draft.permits.contains_key(name), || {
                    format!("its script names the permits `{name}`, which are not under `permits`")
                })?;
                within("a count of permits", count, 1..=limits::ROWS)
            }
            Mention::Changes(name) | Mention::Tests(name) => {
                require(draft.variables.contains_key(name), || {
                    format!(
                        "its script names the variable `{name}`, which is not under `variables`"
                    )
                })
            }
            Mention::Starts(name) | Mention::Spawns(name) | Mention::Awaits(name) => {
                require(nodes.contains(name.as_str()), || {
                    format!("its script names `{name}`, which is no node")
                })
            }
        })
}
