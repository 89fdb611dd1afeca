//! The features of the language that a process uses, for the [matrix](super::soundness) of proof methods.
//!
//! This file takes nodes, queues and steps apart with no wildcard. So a new key or step does not
//! compile until it is a feature.

use super::node::{Hold, Keep, Node, Passes, Read, Write};
use super::script::{Arm, Event, Step};
use super::wired::{Process, Queue};

/// A way in which a node or a queue differs from the defaults. A key that changes nothing, such as
/// `read: zip` on one input, is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feature {
    Node(NodeFeature),
    Script(ScriptFeature),
    Queue(QueueFeature),
    Service(ServiceFeature),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NodeFeature {
    Dataset,
    After,
    Threads,
    ReadAny,
    Concat,
    Join,
    PassesLargest,
    Zip,
    Sorted,
    Skip,
    KeepFraction,
    KeepAny,
    Most,
    Copies,
    Hold,
    RoundRobin,
    WriteAny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScriptFeature {
    /// A script has inputs, which it need not read to their ends.
    Inputs,
    Receive,
    Drain,
    Send,
    Flush,
    CloseOutput,
    CloseInput,
    Stop,
    Break,
    Repeat,
    Each,
    /// The only arm of a select receives. So the thread waits for that input alone, as in `each`.
    LoneArm,
    ReceiveArm,
    SendArm,
    EndArm,
    Prefer,
    Choose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum QueueFeature {
    SeveralWriters,
    Split,
    Groups,
    Drops,
    Initial,
    /// Senders wait in a line.
    Fair,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ServiceFeature {
    Channel,
    Permits,
    Variable,
    /// Several threads run a script.
    Threads,
    Daemon,
    Start,
    Spawn,
    Wait,
    Default,
    Timeout,
}

impl Process {
    /// Whether `accepts` holds for every feature of every node and queue.
    pub(super) fn uses_only(&self, accepts: impl Fn(Feature) -> bool) -> bool {
        let mut of_queues = self.queues().iter().flat_map(of_queue);
        of_queues.all(&accepts) && self.nodes().iter().all(|node| node.uses_only(&accepts))
    }
}

impl Node {
    pub(super) fn uses_only(&self, accepts: impl Fn(Feature) -> bool) -> bool {
        let mut accepted = of_keys(self).all(|feature| accepts(Feature::Node(feature)));
        let mut ask = |feature: Feature| accepted &= accepts(feature);
        if self.daemon {
            ask(Feature::Service(ServiceFeature::Daemon));
        }
        if self.script.is_some() && !self.inputs.is_empty() {
            ask(Feature::Script(ScriptFeature::Inputs));
        }
        if self.script.is_some() && self.threads > 1 {
            ask(Feature::Service(ServiceFeature::Threads));
        }
        self.each_step(|step| of_step(step, &mut ask));
        accepted
    }
}

fn of_keys(node: &Node) -> impl Iterator<Item = NodeFeature> {
    let Node {
        name: _,
        place: _,
        rows: _,
        daemon: _,
        ref script,
        ref inputs,
        ref outputs,
        ref after,
        ref dataset,
        read,
        passes,
        most,
        threads,
        skip,
        keep,
        copies,
        hold,
        write,
    } = *node;
    let read = match read {
        Read::Any => NodeFeature::ReadAny,
        Read::Concat => NodeFeature::Concat,
        Read::Join => match passes {
            Passes::First => NodeFeature::Join,
            Passes::Largest => NodeFeature::PassesLargest,
        },
        Read::Zip => NodeFeature::Zip,
        Read::Sorted => NodeFeature::Sorted,
    };
    let features = [
        (!after.is_empty()).then_some(NodeFeature::After),
        (threads > 1).then_some(NodeFeature::Threads),
        (inputs.len() > 1 && script.is_none()).then_some(read),
        (skip > 0).then_some(NodeFeature::Skip),
        match keep {
            Keep::All => None,
            Keep::Fraction { .. } => Some(NodeFeature::KeepFraction),
            Keep::Any => Some(NodeFeature::KeepAny),
        },
        most.map(|_| NodeFeature::Most),
        dataset.as_ref().map(|_| NodeFeature::Dataset),
        (copies != 1).then_some(NodeFeature::Copies),
        match hold {
            Hold::Rows(0) => None,
            Hold::Rows(_) | Hold::All => Some(NodeFeature::Hold),
        },
        match write {
            Write::All => None,
            Write::RoundRobin { .. } => (outputs.len() > 1).then_some(NodeFeature::RoundRobin),
            Write::Any => (outputs.len() > 1).then_some(NodeFeature::WriteAny),
        },
    ];
    features.into_iter().flatten()
}

/// Leaves out the steps inside it.
fn of_step(step: &Step, found: &mut impl FnMut(Feature)) {
    use {
        Feature::{Script, Service},
        ScriptFeature as S, ServiceFeature as V,
    };
    let feature = match step {
        Step::Receive { queue: _, rows: _ } => Script(S::Receive),
        Step::Drain(_) => Script(S::Drain),
        Step::Send { queue: _, rows: _ } => Script(S::Send),
        Step::Flush(_) => Script(S::Flush),
        Step::CloseOutput(_) => Script(S::CloseOutput),
        Step::CloseInput(_) => Script(S::CloseInput),
        Step::Stop => Script(S::Stop),
        Step::Break => Script(S::Break),
        Step::Repeat { times: _, body: _ } => Script(S::Repeat),
        Step::Each {
            queue: _,
            rows: _,
            body: _,
        } => Script(S::Each),
        Step::Choose(_) => Script(S::Choose),
        Step::Acquire {
            permits: _,
            count: _,
        }
        | Step::Release {
            permits: _,
            count: _,
        } => Service(V::Permits),
        Step::Start(_) => Service(V::Start),
        Step::Spawn(_) => Service(V::Spawn),
        Step::Wait(_) => Service(V::Wait),
        Step::Set {
            variable: _,
            value: _,
        }
        | Step::Add {
            variable: _,
            amount: _,
        } => Service(V::Variable),
        Step::Select { priority, arms } => {
            if *priority {
                found(Script(S::Prefer));
            }
            for Arm { on, then: _ } in arms {
                found(match on {
                    Event::Receive(_) if arms.len() == 1 => Script(S::LoneArm),
                    Event::Receive(_) => Script(S::ReceiveArm),
                    Event::Send(_) => Script(S::SendArm),
                    Event::End(_) => Script(S::EndArm),
                    Event::Acquire {
                        permits: _,
                        count: _,
                    } => Service(V::Permits),
                    Event::When {
                        variable: _,
                        is: _,
                        value: _,
                    } => Service(V::Variable),
                    Event::Default => Service(V::Default),
                    Event::Timeout => Service(V::Timeout),
                });
            }
            return;
        }
    };
    found(feature);
}

fn of_queue(queue: &Queue) -> impl Iterator<Item = Feature> {
    let Queue {
        name: _,
        bufferlen: _,
        limit: _,
        copies: _,
        ref writers,
        ref groups,
        drops,
        initial,
        split,
        has_line,
        capacity,
    } = *queue;
    let features = [
        (writers.len() > 1).then_some(QueueFeature::SeveralWriters),
        (!groups.is_empty()).then_some(QueueFeature::Groups),
        split.then_some(QueueFeature::Split),
        drops.then_some(QueueFeature::Drops),
        has_line.then_some(QueueFeature::Fair),
        (initial > 0).then_some(QueueFeature::Initial),
    ];
    let channel = capacity.map(|_| Feature::Service(ServiceFeature::Channel));
    features
        .into_iter()
        .flatten()
        .map(Feature::Queue)
        .chain(channel)
}
