//! The names in a script as it is written, each with its position.

use super::keys::{ArmKeys, StepKeys, Steps, counted};
use crate::form::scalars::{Condition, Name};
use crate::form::shapes::Either::{Keys, Word};
use crate::tree::At;

/// What a script does to something that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Reads,
    Writes,
    ClosesInput,
    ClosesOutput,
    /// Without saying which end.
    Closes,
    Acquires(u64),
    Releases(u64),
    Starts,
    Spawns,
    Awaits,
    Changes,
    Tests,
}

pub(crate) struct Mention<'a> {
    pub role: Role,
    pub name: At<&'a String>,
}

impl Role {
    /// Whether the name is that of a queue or a channel.
    pub fn is_of_a_queue(self) -> bool {
        matches!(
            self,
            Self::Reads | Self::Writes | Self::ClosesInput | Self::ClosesOutput | Self::Closes
        )
    }
}

pub(crate) fn mentions(steps: &Steps) -> Vec<Mention<'_>> {
    let mut found = Found(Vec::new());
    found.steps(steps);
    found.0
}

struct Found<'a>(Vec<Mention<'a>>);

impl<'a> Found<'a> {
    fn add(&mut self, role: Role, names: impl IntoIterator<Item = At<&'a String>>) {
        self.0
            .extend(names.into_iter().map(|name| Mention { role, name }));
    }

    fn names(&mut self, role: Role, names: impl IntoIterator<Item = &'a At<Name>>) {
        self.add(role, names.into_iter().map(At::text));
    }

    fn permits(&mut self, role: fn(u64) -> Role, request: Option<(At<&'a String>, u64)>) {
        if let Some((name, count)) = request {
            self.add(role(count), [name]);
        }
    }

    fn condition(&mut self, when: &'a Option<At<Condition>>) {
        self.add(
            Role::Tests,
            when.iter().map(|when| when.with(&when.value.0.variable)),
        );
    }

    fn steps(&mut self, steps: &'a Steps) {
        for step in &steps.0 {
            if let Keys(keys) = &step.value {
                self.step(keys);
            }
        }
    }

    fn step(&mut self, keys: &'a StepKeys) {
        self.add(
            Role::Reads,
            keys.receive
                .iter()
                .chain(&keys.each)
                .map(|from| counted(from).0),
        );
        self.names(Role::Reads, &keys.drain);
        self.add(Role::Writes, keys.send.iter().map(|to| counted(to).0));
        self.names(Role::Writes, &keys.flush);
        if let Some(close) = &keys.close {
            match &close.value {
                Word(name) => self.add(Role::Closes, [close.with(&name.0)]),
                Keys(side) => {
                    self.names(Role::ClosesInput, &side.input);
                    self.names(Role::ClosesOutput, &side.output);
                }
            }
        }
        self.permits(Role::Acquires, keys.acquire.as_ref().map(counted));
        self.permits(Role::Releases, keys.release.as_ref().map(counted));
        self.names(Role::Starts, &keys.start);
        self.names(Role::Spawns, &keys.spawn);
        self.names(Role::Awaits, keys.wait.iter().flat_map(|nodes| &nodes.0));
        let changes = keys
            .set
            .iter()
            .chain(&keys.add)
            .flat_map(|changes| &changes.0);
        self.names(Role::Changes, changes.map(|(name, _)| name));
        self.condition(&keys.when);
        for arm in keys
            .select
            .iter()
            .chain(&keys.prefer)
            .flat_map(|arms| &arms.0)
        {
            self.arm(&arm.value);
        }
        for steps in keys.choose.iter().flatten().chain(&keys.body) {
            self.steps(steps);
        }
    }

    fn arm(&mut self, keys: &'a ArmKeys) {
        self.names(Role::Reads, keys.receive.iter().chain(&keys.end));
        self.names(Role::Writes, &keys.send);
        self.permits(Role::Acquires, keys.acquire.as_ref().map(counted));
        self.condition(&keys.when);
        for steps in [&keys.default, &keys.timeout, &keys.then]
            .into_iter()
            .flatten()
        {
            self.steps(steps);
        }
    }
}
