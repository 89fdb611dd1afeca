//! The features of the language that a process uses, for the guards of proof methods.
//!
//! A method is sound only for the features that its argument covers. So its guard matches on
//! [`Feature`] with no wildcard, and this file takes nodes, queues and steps apart with none. A new
//! key or step then does not compile until it is a feature, nor a feature until each guard has
//! decided on it.

use super::node::{Hold, Keep, Node, Passes, Read, Write};
use super::script::{Arm, Event, Step};
use super::wired::{Process, Queue};

/// A way in which a node or a queue differs from the defaults. A key that changes nothing, such as
/// `read: zip` on one input, is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Node(NodeFeature),
    Script(ScriptFeature),
    Queue(QueueFeature),
    Service(ServiceFeature),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeFeature {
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
pub enum ScriptFeature {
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
pub enum QueueFeature {
    SeveralWriters,
    Split,
    Groups,
    Drops,
    Initial,
    /// Senders wait in a line.
    Fair,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServiceFeature {
    Channel,
    Permits,
    Variable,
    /// Several threads run a script.
    Crowd,
    Daemon,
    Start,
    Spawn,
    Wait,
    Default,
    Timeout,
}

impl Process {
    /// Whether a guard accepts every feature of every node and queue.
    #[doc(hidden)]
    pub fn uses_only(&self, accepts: impl Fn(Feature) -> bool) -> bool {
        let mut of_queues = self.queues().iter().flat_map(of_queue);
        of_queues.all(&accepts) && self.nodes().iter().all(|node| node.uses_only(&accepts))
    }

    /// Whether one run decides all schedules, because nothing is left to a race or to the data.
    pub fn is_determinate(&self) -> bool {
        use {NodeFeature as N, QueueFeature as Q, ScriptFeature as S, ServiceFeature as V};
        // Kahn: each thread's sends follow from the rows that it has received, and from nothing else.
        self.uses_only(|feature| match feature {
            Feature::Node(
                N::After
                | N::Concat
                | N::Join
                | N::PassesLargest
                | N::Most
                | N::Dataset
                | N::Zip
                | N::Skip
                | N::KeepFraction
                | N::Copies
                | N::Hold
                | N::RoundRobin,
            )
            | Feature::Script(
                S::Inputs
                | S::Receive
                | S::Drain
                | S::Send
                | S::Flush
                | S::CloseOutput
                | S::CloseInput
                | S::Stop
                | S::Break
                | S::Repeat
                | S::Each
                | S::LoneArm,
            )
            | Feature::Queue(Q::Groups | Q::Initial) => true,
            Feature::Node(N::Threads | N::ReadAny | N::Sorted | N::KeepAny | N::WriteAny)
            | Feature::Script(S::ReceiveArm | S::SendArm | S::EndArm | S::Prefer | S::Choose)
            | Feature::Queue(Q::SeveralWriters | Q::Split | Q::Drops | Q::Fair)
            | Feature::Service(
                V::Channel
                | V::Permits
                | V::Variable
                | V::Crowd
                | V::Daemon
                | V::Start
                | V::Spawn
                | V::Wait
                | V::Default
                | V::Timeout,
            ) => false,
        })
    }

    /// Whether counting and the rules of structure hold for it, given a graph with no cycle.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.uses_only(is_plain)
    }
}

impl Node {
    /// Whether it does what its [routine](crate::routine) says, and so finishes exactly when its
    /// inputs are over.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.uses_only(is_plain)
    }

    /// Whether a guard accepts each of its features.
    #[doc(hidden)]
    pub fn uses_only(&self, accepts: impl Fn(Feature) -> bool) -> bool {
        let mut accepted = of_keys(self).all(|feature| accepts(Feature::Node(feature)));
        let mut ask = |feature: Feature| accepted &= accepts(feature);
        if self.daemon {
            ask(Feature::Service(ServiceFeature::Daemon));
        }
        if self.script.is_some() && !self.inputs.is_empty() {
            ask(Feature::Script(ScriptFeature::Inputs));
        }
        if self.script.is_some() && self.threads > 1 {
            ask(Feature::Service(ServiceFeature::Crowd));
        }
        self.each_step(|step| of_step(step, &mut ask));
        accepted
    }
}

fn is_plain(feature: Feature) -> bool {
    use {NodeFeature as N, QueueFeature as Q, ScriptFeature as S, ServiceFeature as V};
    match feature {
        Feature::Node(
            N::After
            | N::Threads
            | N::ReadAny
            | N::Concat
            | N::Join
            | N::PassesLargest
            | N::Most
            | N::Dataset
            | N::Zip
            | N::Sorted
            | N::Skip
            | N::KeepFraction
            | N::KeepAny
            | N::Copies
            | N::Hold
            | N::RoundRobin
            | N::WriteAny,
        )
        | Feature::Queue(Q::SeveralWriters | Q::Split | Q::Groups | Q::Drops | Q::Initial) => true,
        // A line is stuck only while its head is, so its copy has rows that the reader does not take.
        Feature::Queue(Q::Fair) => true,
        Feature::Script(
            S::Inputs
            | S::Receive
            | S::Drain
            | S::Send
            | S::Flush
            | S::CloseOutput
            | S::CloseInput
            | S::Stop
            | S::Break
            | S::Repeat
            | S::Each
            | S::LoneArm
            | S::ReceiveArm
            | S::SendArm
            | S::EndArm
            | S::Prefer
            | S::Choose,
        )
        | Feature::Service(
            V::Channel
            | V::Permits
            | V::Variable
            | V::Crowd
            | V::Daemon
            | V::Start
            | V::Spawn
            | V::Wait
            | V::Default
            | V::Timeout,
        ) => false,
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
