//! The steps of a script, to and from their YAML form.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use forebay_model::Node;
use forebay_model::process::{Arm, Event, Place, Step};
use schemars::JsonSchema;

use super::scalars::{Count, Name, Times};
use super::shapes::Either::{self, Keys, Word};
use super::shapes::List;
use crate::error::Error;
use crate::tree::At;
use crate::words::{quote, suggest};

use serde::{Deserialize, Serialize};

pub(crate) type Steps = List<At<Either<Jump, Box<StepKeys>>>>;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Jump {
    /// Goes to the end of the script.
    Stop,
    /// Leaves the innermost `repeat` or `each`.
    Break,
}

/// One step: exactly one of these keys, and `do` with `repeat` or `each`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StepKeys {
    /// Receives a row, or `rows` rows, or as many as come before the input ends.
    receive: Option<Either<Name, RowsFrom>>,
    /// Receives rows until the input ends.
    drain: Option<Name>,
    /// Writes a row, or `rows` rows, through the output's open buffer.
    send: Option<Either<Name, RowsTo>>,
    /// Sends the output's partial buffer.
    flush: Option<Name>,
    /// Ends an output, or gives up an input so that no sender waits for it.
    close: Option<Either<Name, Side>>,
    /// Runs `do` this many times, or `forever`.
    repeat: Option<Times>,
    /// Runs `do` for each row, or each `rows` rows, until the input ends.
    each: Option<Either<Name, RowsFrom>>,
    /// Waits until some arm is ready, and takes any that is.
    select: Option<List<At<ArmKeys>>>,
    /// Waits until some arm is ready, and takes the first that is.
    prefer: Option<List<At<ArmKeys>>>,
    /// Runs one of these lists of steps. The data decides.
    choose: Option<Vec<Steps>>,
    /// The steps of one round of `repeat` or `each`.
    #[serde(rename = "do")]
    body: Option<Steps>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RowsFrom {
    /// The input.
    from: Name,
    /// How many rows. The default is 1.
    rows: Option<Count>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RowsTo {
    /// The output.
    to: Name,
    /// How many rows. The default is 1.
    rows: Option<Count>,
}

/// For a queue that the node both reads and writes: one of these keys.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Side {
    /// The input to give up.
    #[serde(rename = "in")]
    input: Option<Name>,
    /// The output to end.
    #[serde(rename = "out")]
    output: Option<Name>,
}

/// One way to go on: exactly one of `receive`, `send` and `end`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ArmKeys {
    /// Ready when this input has a row, which the arm receives.
    receive: Option<Name>,
    /// Ready when this output takes a row without waiting, which the arm writes.
    send: Option<Name>,
    /// Ready when this input has ended.
    end: Option<Name>,
    /// The steps that follow.
    #[serde(rename = "do")]
    then: Option<Steps>,
}

pub(crate) fn read(steps: &Steps, node: &Node, file: &Arc<Path>) -> Result<Vec<Step>, Error> {
    let reader = Reader {
        inputs: Ports::new("in", &node.inputs),
        outputs: Ports::new("out", &node.outputs),
        file,
    };
    reader.steps(Some(steps))
}

struct Ports<'a> {
    key: &'static str,
    listed: &'a [String],
    known: HashSet<&'a String>,
}

impl<'a> Ports<'a> {
    fn new(key: &'static str, listed: &'a [String]) -> Self {
        Self {
            key,
            listed,
            known: listed.iter().collect(),
        }
    }

    fn has(&self, name: &Name) -> bool {
        self.known.contains(&name.0)
    }

    fn find(&self, name: &Name) -> Result<String, Error> {
        if self.has(name) {
            return Ok(name.0.clone());
        }
        let help = suggest(&name.0, self.listed.iter().map(String::as_str));
        Err(Error::new(format!(
            "{} is not in the node's `{}`",
            quote(&name.0),
            self.key
        ))
        .help(help))
    }
}

struct Reader<'a> {
    inputs: Ports<'a>,
    outputs: Ports<'a>,
    file: &'a Arc<Path>,
}

fn only<T>(
    found: impl IntoIterator<Item = Option<Result<T, Error>>>,
    place: &Place,
    rule: &str,
) -> Result<T, Error> {
    let mut found = found.into_iter().flatten();
    match (found.next(), found.next()) {
        (Some(one), None) => one.map_err(|error| error.or_at(place)),
        _ => Err(Error::at(place, rule)),
    }
}

fn rows(count: &Option<Count>) -> Result<u64, Error> {
    match count {
        Some(Count(0)) => Err(Error::new("a step's `rows` must be at least 1")),
        _ => Ok(count.as_ref().map_or(1, |count| count.0)),
    }
}

impl Reader<'_> {
    fn steps(&self, steps: Option<&Steps>) -> Result<Vec<Step>, Error> {
        let step = |step: &At<Either<Jump, Box<StepKeys>>>| match &step.value {
            Word(Jump::Stop) => Ok(Step::Stop),
            Word(Jump::Break) => Ok(Step::Break),
            Keys(keys) => self.step(keys, &step.place(self.file)),
        };
        steps.iter().flat_map(|steps| &steps.0).map(step).collect()
    }

    fn step(&self, keys: &StepKeys, place: &Place) -> Result<Step, Error> {
        if keys.body.is_some() != (keys.repeat.is_some() || keys.each.is_some()) {
            return Err(Error::at(
                place,
                "`repeat` and `each` need a `do`, and no other step takes one",
            ));
        }
        let body = || self.steps(keys.body.as_ref());
        let steps = [
            keys.receive.as_ref().map(|from| {
                self.source(from)
                    .map(|(queue, rows)| Step::Receive { queue, rows })
            }),
            keys.drain
                .as_ref()
                .map(|queue| self.inputs.find(queue).map(Step::Drain)),
            keys.send.as_ref().map(|to| self.send(to)),
            keys.flush
                .as_ref()
                .map(|queue| self.outputs.find(queue).map(Step::Flush)),
            keys.close.as_ref().map(|side| self.close(side, place)),
            keys.repeat.as_ref().map(|times| {
                Ok(Step::Repeat {
                    times: times.0,
                    body: body()?,
                })
            }),
            keys.each.as_ref().map(|from| {
                self.source(from).and_then(|(queue, rows)| {
                    Ok(Step::Each {
                        queue,
                        rows,
                        body: body()?,
                    })
                })
            }),
            keys.select.as_ref().map(|arms| self.select(arms, false)),
            keys.prefer.as_ref().map(|arms| self.select(arms, true)),
            keys.choose.as_ref().map(|lists| {
                lists
                    .iter()
                    .map(|steps| self.steps(Some(steps)))
                    .collect::<Result<_, _>>()
                    .map(Step::Choose)
            }),
        ];
        only(
            steps,
            place,
            "a step does exactly one thing; make each an item of a list",
        )
    }

    fn source(&self, from: &Either<Name, RowsFrom>) -> Result<(String, u64), Error> {
        match from {
            Word(queue) => Ok((self.inputs.find(queue)?, 1)),
            Keys(keys) => Ok((self.inputs.find(&keys.from)?, rows(&keys.rows)?)),
        }
    }

    fn send(&self, to: &Either<Name, RowsTo>) -> Result<Step, Error> {
        let (queue, rows) = match to {
            Word(queue) => (queue, 1),
            Keys(keys) => (&keys.to, rows(&keys.rows)?),
        };
        Ok(Step::Send {
            queue: self.outputs.find(queue)?,
            rows,
        })
    }

    fn close(&self, side: &Either<Name, Side>, place: &Place) -> Result<Step, Error> {
        let (input, output) = match side {
            Word(queue) if self.inputs.has(queue) => {
                (Some(queue), self.outputs.has(queue).then_some(queue))
            }
            Word(queue) => (None, Some(queue)),
            Keys(side) => (side.input.as_ref(), side.output.as_ref()),
        };
        let steps = [
            input.map(|queue| self.inputs.find(queue).map(Step::CloseInput)),
            output.map(|queue| self.outputs.find(queue).map(Step::CloseOutput)),
        ];
        only(
            steps,
            place,
            "say which end to close: `close: {in: QUEUE}` or `close: {out: QUEUE}`",
        )
    }

    fn select(&self, arms: &List<At<ArmKeys>>, priority: bool) -> Result<Step, Error> {
        let arm = |arm: &At<ArmKeys>| {
            let keys = &arm.value;
            let events = [
                keys.receive
                    .as_ref()
                    .map(|queue| self.inputs.find(queue).map(Event::Receive)),
                keys.send
                    .as_ref()
                    .map(|queue| self.outputs.find(queue).map(Event::Send)),
                keys.end
                    .as_ref()
                    .map(|queue| self.inputs.find(queue).map(Event::End)),
            ];
            let on = only(
                events,
                &arm.place(self.file),
                "an arm has exactly one of `receive`, `send` and `end`",
            )?;
            Ok(Arm {
                on,
                then: self.steps(keys.then.as_ref())?,
            })
        };
        Ok(Step::Select {
            priority,
            arms: arms.0.iter().map(arm).collect::<Result<_, Error>>()?,
        })
    }
}

pub(crate) fn write(steps: &[Step], node: &Node) -> Steps {
    steps
        .iter()
        .map(|step| At::nowhere(write_step(step, node)))
        .collect()
}

fn write_step(step: &Step, node: &Node) -> Either<Jump, Box<StepKeys>> {
    let name = |queue: &String| Name(queue.clone());
    let from = |queue: &String, rows: u64| match rows {
        1 => Word(name(queue)),
        _ => Keys(RowsFrom {
            from: name(queue),
            rows: Some(Count(rows)),
        }),
    };
    let is_loop = |queue: &String| node.inputs.contains(queue) && node.outputs.contains(queue);
    let mut keys = StepKeys::default();
    match step {
        Step::Stop => return Word(Jump::Stop),
        Step::Break => return Word(Jump::Break),
        Step::Receive { queue, rows } => keys.receive = Some(from(queue, *rows)),
        Step::Drain(queue) => keys.drain = Some(name(queue)),
        Step::Send { queue, rows: 1 } => keys.send = Some(Word(name(queue))),
        Step::Send { queue, rows } => {
            keys.send = Some(Keys(RowsTo {
                to: name(queue),
                rows: Some(Count(*rows)),
            }))
        }
        Step::Flush(queue) => keys.flush = Some(name(queue)),
        Step::CloseInput(queue) if is_loop(queue) => {
            keys.close = Some(Keys(Side {
                input: Some(name(queue)),
                output: None,
            }))
        }
        Step::CloseOutput(queue) if is_loop(queue) => {
            keys.close = Some(Keys(Side {
                input: None,
                output: Some(name(queue)),
            }))
        }
        Step::CloseInput(queue) | Step::CloseOutput(queue) => keys.close = Some(Word(name(queue))),
        Step::Repeat { times, body } => {
            (keys.repeat, keys.body) = (Some(Times(*times)), Some(write(body, node)))
        }
        Step::Each { queue, rows, body } => {
            (keys.each, keys.body) = (Some(from(queue, *rows)), Some(write(body, node)))
        }
        Step::Select { priority, arms } => {
            let key = if *priority {
                &mut keys.prefer
            } else {
                &mut keys.select
            };
            *key = Some(arms.iter().map(|arm| write_arm(arm, node)).collect());
        }
        Step::Choose(lists) => {
            keys.choose = Some(lists.iter().map(|steps| write(steps, node)).collect())
        }
        other => unreachable!("{other:?} has no YAML"),
    }
    Keys(Box::new(keys))
}

fn write_arm(arm: &Arm, node: &Node) -> At<ArmKeys> {
    let mut keys = ArmKeys {
        then: (!arm.then.is_empty()).then(|| write(&arm.then, node)),
        ..ArmKeys::default()
    };
    let (key, queue) = match &arm.on {
        Event::Receive(queue) => (&mut keys.receive, queue),
        Event::Send(queue) => (&mut keys.send, queue),
        Event::End(queue) => (&mut keys.end, queue),
        other => unreachable!("{other:?} has no YAML"),
    };
    *key = Some(Name(queue.clone()));
    At::nowhere(keys)
}
