//! A script from its YAML form.

use std::path::Path;
use std::sync::Arc;

use forebay_model::Node;
use forebay_model::process::{Arm, Event, Place, Step};

use super::keys::{ArmKeys, Counted, Jump, NameOr, Side, StepKeys, Steps, counted};
use super::mentions::{Role, mentions};
use super::ports::{Ports, Unlisted, which_end};
use crate::error::Error;
use crate::form::scalars::{Condition, Name, Number};
use crate::form::shapes::Either::{self, Keys, Word};
use crate::form::shapes::{List, Named};
use crate::tree::At;

/// What the meaning of a script depends on, outside its node.
pub(crate) struct Surroundings<'a> {
    pub file: &'a Arc<Path>,
    pub unlisted: Unlisted,
    /// Whether this is a Go channel, which is closed as a whole from either end.
    pub is_go_channel: &'a dyn Fn(&String) -> bool,
}

pub(crate) fn read(
    steps: &Steps,
    node: &Node,
    around: &Surroundings<'_>,
) -> Result<Vec<Step>, Error> {
    let mentions = mentions(steps);
    let side = |key, listed, roles| Ports::new(key, listed, &mentions, roles, around.unlisted);
    let reader = Reader {
        inputs: side("in", &node.inputs, [Role::Reads, Role::ClosesInput]),
        outputs: side("out", &node.outputs, [Role::Writes, Role::ClosesOutput]),
        around,
    };
    reader.steps(Some(steps))
}

struct Reader<'a> {
    inputs: Ports<'a>,
    outputs: Ports<'a>,
    around: &'a Surroundings<'a>,
}

/// What each key of a map gives, if it is set.
type Candidate<T> = Option<Result<T, Error>>;

fn only<T>(
    found: impl IntoIterator<Item = Candidate<T>>,
    place: &Place,
    rule: &str,
) -> Result<T, Error> {
    let mut found = found.into_iter().flatten();
    match (found.next(), found.next()) {
        (Some(one), None) => one.map_err(|error| error.or_at(place)),
        _ => Err(Error::at(place, rule)),
    }
}

fn at_least_one<K: Counted>(value: &NameOr<K>) -> Result<(String, u64), Error> {
    match counted(value) {
        (_, 0) => Err(Error::new(format!(
            "a step's `{}` must be at least 1",
            K::KEY
        ))),
        (name, count) => Ok((name.value.clone(), count)),
    }
}

fn rows<K: Counted>(ports: &Ports<'_>, value: &NameOr<K>) -> Result<(String, u64), Error> {
    let (queue, rows) = at_least_one(value)?;
    Ok((ports.find(&queue)?, rows))
}

fn port<T>(ports: &Ports<'_>, key: &Option<At<Name>>, make: fn(String) -> T) -> Candidate<T> {
    key.as_ref().map(|name| ports.find(&name.value.0).map(make))
}

fn change(key: &str, changes: &Named<Number>) -> Result<(String, i64), Error> {
    match &changes.0[..] {
        [(variable, number)] => Ok((variable.value.0.clone(), number.0)),
        _ => Err(Error::new(format!(
            "`{key}` changes exactly one variable, since it is one move"
        ))),
    }
}

fn when(condition: &At<Condition>) -> Event {
    let test = &condition.value.0;
    Event::When {
        variable: test.variable.clone(),
        is: test.is,
        value: test.value,
    }
}

/// The steps on permits, nodes and variables.
fn shared(keys: &StepKeys) -> [Candidate<Step>; 8] {
    let node = |name: &At<Name>| name.value.0.clone();
    [
        (keys.acquire.as_ref()).map(|from| {
            at_least_one(from).map(|(permits, count)| Step::Acquire { permits, count })
        }),
        (keys.release.as_ref())
            .map(|to| at_least_one(to).map(|(permits, count)| Step::Release { permits, count })),
        keys.start.as_ref().map(|name| Ok(Step::Start(node(name)))),
        keys.spawn.as_ref().map(|name| Ok(Step::Spawn(node(name)))),
        (keys.wait.as_ref()).map(|names| Ok(Step::Wait(names.0.iter().map(node).collect()))),
        (keys.set.as_ref())
            .map(|set| change("set", set).map(|(variable, value)| Step::Set { variable, value })),
        (keys.add.as_ref())
            .map(|add| change("add", add).map(|(variable, amount)| Step::Add { variable, amount })),
        keys.when.as_ref().map(|condition| {
            let arm = Arm {
                on: when(condition),
                then: Vec::new(),
            };
            Ok(Step::Select {
                priority: false,
                arms: vec![arm],
            })
        }),
    ]
}

impl Reader<'_> {
    fn steps(&self, steps: Option<&Steps>) -> Result<Vec<Step>, Error> {
        let step = |step: &At<Either<Jump, Box<StepKeys>>>| match &step.value {
            Word(Jump::Stop) => Ok(Step::Stop),
            Word(Jump::Break) => Ok(Step::Break),
            Keys(keys) => self.step(keys, &step.place(self.around.file)),
        };
        steps.iter().flat_map(|steps| &steps.0).map(step).collect()
    }

    fn step(&self, keys: &StepKeys, place: &Place) -> Result<Step, Error> {
        if keys.body.is_some() != (keys.repeat.is_some() || keys.each.is_some()) {
            let help = keys.when.as_ref().map(|_| {
                "for an `if`, write `select: [{when: ..., do: [...]}, default: []]`".to_owned()
            });
            return Err(Error::at(
                place,
                "`repeat` and `each` need a `do`, and no other step takes one",
            )
            .help(help));
        }
        let steps = self
            .on_queues(keys)
            .into_iter()
            .chain(self.nesting(keys))
            .chain(shared(keys));
        only(
            steps,
            place,
            "a step does exactly one thing; make each an item of a list",
        )
    }

    fn on_queues(&self, keys: &StepKeys) -> [Candidate<Step>; 5] {
        [
            (keys.receive.as_ref()).map(|from| {
                rows(&self.inputs, from).map(|(queue, rows)| Step::Receive { queue, rows })
            }),
            port(&self.inputs, &keys.drain, Step::Drain),
            (keys.send.as_ref())
                .map(|to| rows(&self.outputs, to).map(|(queue, rows)| Step::Send { queue, rows })),
            port(&self.outputs, &keys.flush, Step::Flush),
            keys.close.as_ref().map(|side| self.close(&side.value)),
        ]
    }

    /// The steps that hold steps.
    fn nesting(&self, keys: &StepKeys) -> [Candidate<Step>; 5] {
        let body = || self.steps(keys.body.as_ref());
        [
            keys.repeat.as_ref().map(|times| {
                Ok(Step::Repeat {
                    times: times.0,
                    body: body()?,
                })
            }),
            keys.each.as_ref().map(|from| {
                let (queue, rows) = rows(&self.inputs, from)?;
                Ok(Step::Each {
                    queue,
                    rows,
                    body: body()?,
                })
            }),
            keys.select.as_ref().map(|arms| self.select(arms, false)),
            keys.prefer.as_ref().map(|arms| self.select(arms, true)),
            keys.choose.as_ref().map(|lists| {
                let lists = lists.iter().map(|steps| self.steps(Some(steps)));
                lists.collect::<Result<_, _>>().map(Step::Choose)
            }),
        ]
    }

    fn close(&self, side: &Either<Name, Side>) -> Result<Step, Error> {
        let input = |name: &Name| self.inputs.find(&name.0).map(Step::CloseInput);
        let output = |name: &Name| self.outputs.find(&name.0).map(Step::CloseOutput);
        match side {
            Word(name) if !self.inputs.has(&name.0) => output(name),
            Word(name) if !self.outputs.has(&name.0) => input(name),
            Word(name) if (self.around.is_go_channel)(&name.0) => output(name),
            Word(name) => Err(Error::new(which_end(&name.0))),
            Keys(side) => match (&side.input, &side.output) {
                (Some(name), None) => input(&name.value),
                (None, Some(name)) => output(&name.value),
                _ => Err(Error::new(which_end("QUEUE"))),
            },
        }
    }

    fn select(&self, arms: &List<At<ArmKeys>>, priority: bool) -> Result<Step, Error> {
        let arms = arms
            .0
            .iter()
            .map(|arm| self.arm(&arm.value, &arm.place(self.around.file)));
        Ok(Step::Select {
            priority,
            arms: arms.collect::<Result<_, _>>()?,
        })
    }

    fn arm(&self, keys: &ArmKeys, place: &Place) -> Result<Arm, Error> {
        let events = [
            port(&self.inputs, &keys.receive, Event::Receive),
            port(&self.outputs, &keys.send, Event::Send),
            port(&self.inputs, &keys.end, Event::End),
            (keys.acquire.as_ref()).map(|from| {
                at_least_one(from).map(|(permits, count)| Event::Acquire { permits, count })
            }),
            keys.when.as_ref().map(|condition| Ok(when(condition))),
            keys.default.as_ref().map(|_| Ok(Event::Default)),
            keys.timeout.as_ref().map(|_| Ok(Event::Timeout)),
        ];
        let rule = "an arm has exactly one of `receive`, `send`, `end`, `acquire`, `when`, `default` and `timeout`";
        let on = only(events, place, rule)?;
        let own_steps = keys.default.as_ref().or(keys.timeout.as_ref());
        if own_steps.is_some() && keys.then.is_some() {
            return Err(Error::at(place, "`default` and `timeout` take no `do`")
                .help("list the steps after the key itself, as in `timeout: [break]`".to_owned()));
        }
        Ok(Arm {
            on,
            then: self.steps(own_steps.or(keys.then.as_ref()))?,
        })
    }
}
