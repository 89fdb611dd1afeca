//! The features of the language that a process uses, for the guards of proof methods.
//!
//! A method is sound only for the features that its argument covers. So its guard matches on
//! [`Feature`] with no wildcard, and this file takes nodes, queues and steps apart with none. A new
//! key or step then does not compile until it is a feature, nor a feature until each guard has
//! decided on it.

use super::node::{Hold, Keep, Node, Passes, Read, Write};
use super::script::{self, Arm, Event, Step};
use super::wired::{Process, Queue};

/// A way in which a node or a queue differs from the defaults. A key that changes nothing, such as
/// `read: zip` on one input, is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Node(NodeFeature),
    Script(ScriptFeature),
    Queue(QueueFeature),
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
}

impl Process {
    /// Whether a guard accepts every feature of every node and queue.
    #[doc(hidden)]
    pub fn uses_only(&self, accepts: impl Fn(Feature) -> bool) -> bool {
        let mut of_queues = self.queues().iter().flat_map(of_queue);
        of_queues.all(|feature| accepts(Feature::Queue(feature)))
            && self.nodes().iter().all(|node| node.uses_only(&accepts))
    }

    /// Whether one run decides all schedules, because nothing is left to a race or to the data.
    pub fn is_determinate(&self) -> bool {
        use {NodeFeature as N, QueueFeature as Q, ScriptFeature as S};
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
                | S::Each,
            )
            | Feature::Queue(Q::Groups | Q::Initial) => true,
            Feature::Node(N::Threads | N::ReadAny | N::Sorted | N::KeepAny | N::WriteAny)
            | Feature::Script(S::ReceiveArm | S::SendArm | S::EndArm | S::Prefer | S::Choose)
            | Feature::Queue(Q::SeveralWriters | Q::Split | Q::Drops) => false,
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

    fn uses_only(&self, accepts: impl Fn(Feature) -> bool) -> bool {
        let mut accepted = of_keys(self).all(|feature| accepts(Feature::Node(feature)));
        let mut ask = |feature: ScriptFeature| accepted &= accepts(Feature::Script(feature));
        if let Some(steps) = &self.script {
            if !self.inputs.is_empty() {
                ask(ScriptFeature::Inputs);
            }
            script::walk(steps, 0, &mut |step, _| of_step(step, &mut ask));
        }
        accepted
    }
}

fn is_plain(feature: Feature) -> bool {
    use {NodeFeature as N, QueueFeature as Q, ScriptFeature as S};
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
            | S::ReceiveArm
            | S::SendArm
            | S::EndArm
            | S::Prefer
            | S::Choose,
        ) => false,
    }
}

fn of_keys(node: &Node) -> impl Iterator<Item = NodeFeature> {
    let Node {
        name: _,
        place: _,
        rows: _,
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
fn of_step(step: &Step, found: &mut impl FnMut(ScriptFeature)) {
    match step {
        Step::Receive { queue: _, rows: _ } => found(ScriptFeature::Receive),
        Step::Drain(_) => found(ScriptFeature::Drain),
        Step::Send { queue: _, rows: _ } => found(ScriptFeature::Send),
        Step::Flush(_) => found(ScriptFeature::Flush),
        Step::CloseOutput(_) => found(ScriptFeature::CloseOutput),
        Step::CloseInput(_) => found(ScriptFeature::CloseInput),
        Step::Stop => found(ScriptFeature::Stop),
        Step::Break => found(ScriptFeature::Break),
        Step::Repeat { times: _, body: _ } => found(ScriptFeature::Repeat),
        Step::Each {
            queue: _,
            rows: _,
            body: _,
        } => found(ScriptFeature::Each),
        Step::Choose(_) => found(ScriptFeature::Choose),
        Step::Select { priority, arms } => {
            if *priority {
                found(ScriptFeature::Prefer);
            }
            for Arm { on, then: _ } in arms {
                found(match on {
                    Event::Receive(_) => ScriptFeature::ReceiveArm,
                    Event::Send(_) => ScriptFeature::SendArm,
                    Event::End(_) => ScriptFeature::EndArm,
                });
            }
        }
    }
}

fn of_queue(queue: &Queue) -> impl Iterator<Item = QueueFeature> {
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
    } = *queue;
    let features = [
        (writers.len() > 1).then_some(QueueFeature::SeveralWriters),
        (!groups.is_empty()).then_some(QueueFeature::Groups),
        split.then_some(QueueFeature::Split),
        drops.then_some(QueueFeature::Drops),
        (initial > 0).then_some(QueueFeature::Initial),
    ];
    features.into_iter().flatten()
}
