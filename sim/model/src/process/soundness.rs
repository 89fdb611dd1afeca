//! Which proof methods are sound for which features.
//!
//! A method holds only for the features that its argument covers. The matrix has no wildcard, so a
//! new feature does not compile until it has a row.

use super::feature::{Feature, NodeFeature, QueueFeature, ScriptFeature, ServiceFeature};
use super::node::Node;
use super::wired::Process;

/// A column of the matrix: an argument that holds only for some processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// One run decides all schedules, since each thread's sends follow from the rows that it has
    /// received and from nothing else (Kahn).
    OneRun,
    /// A safe process stays so with more room: once the data's choices are fixed, what is left is
    /// determinate. A script's choices may go on for ever, so scripts are left out.
    MoreRoom,
    /// Counting and the rules of structure, which read a node's [routine](crate::routine) or the
    /// [traffic](crate::machine::Traffic) of its script.
    Counting,
    /// A run may [overrun](crate::overrun) a limit, since no node can notice the other order.
    Overrun,
    /// Balancing and taking a process apart. Both need each move to change only the shared counters,
    /// its own thread and one that it meets or spawns. They deal with lines for permits themselves.
    Locality,
}

/// The matrix.
fn sound_for(feature: Feature) -> &'static [Method] {
    use Feature::{Node, Queue, Script, Service};
    use Method::{Counting, Locality, MoreRoom, OneRun, Overrun};
    use {NodeFeature as N, QueueFeature as Q, ScriptFeature as S, ServiceFeature as V};
    match feature {
        Node(
            N::Dataset
            | N::After
            | N::Concat
            | N::Join
            | N::PassesLargest
            | N::Zip
            | N::Skip
            | N::KeepFraction
            | N::Most
            | N::Copies
            | N::Hold
            | N::RoundRobin,
        )
        | Queue(Q::Groups | Q::Initial) => &[OneRun, MoreRoom, Counting, Overrun, Locality],
        // The data decides.
        Node(N::Sorted | N::KeepAny | N::WriteAny) => &[MoreRoom, Counting, Overrun, Locality],
        // A race decides.
        Node(N::Threads | N::ReadAny) | Queue(Q::SeveralWriters) => &[Counting, Overrun, Locality],
        // What it drops depends on the order of sends and takes.
        Queue(Q::Drops) => &[Counting, Locality],
        Queue(Q::Split) => &[Counting, Locality],
        // A line is stuck only while its head is, so its copy has rows that the reader does not take.
        Queue(Q::Fair) => &[Counting],
        Script(
            S::Inputs
            | S::Receive
            | S::Send
            | S::Repeat
            | S::Each
            | S::LoneArm
            | S::Drain
            | S::Flush
            | S::CloseInput
            | S::CloseOutput
            | S::Stop
            | S::Break,
        ) => &[OneRun, Counting, Locality],
        Script(S::ReceiveArm | S::EndArm | S::Prefer | S::Choose)
        | Service(V::Channel | V::Wait | V::Threads) => &[Counting, Locality],
        Script(S::SendArm)
        | Service(
            V::Permits | V::Variable | V::Daemon | V::Start | V::Spawn | V::Default | V::Timeout,
        ) => &[Locality],
    }
}

impl Process {
    /// Whether a method is sound for every feature of every node and queue.
    #[doc(hidden)]
    pub fn suits(&self, method: Method) -> bool {
        self.uses_only(|feature| sound_for(feature).contains(&method))
    }

    /// Whether one run decides all schedules, because nothing is left to a race or to the data.
    pub fn is_determinate(&self) -> bool {
        self.suits(Method::OneRun)
    }

    /// Whether it stays safe with more room, however it was proved so.
    #[doc(hidden)]
    pub fn is_monotone(&self) -> bool {
        self.is_determinate() || self.suits(Method::MoreRoom)
    }

    /// Whether it has only queues, and nodes that are [plain](Node::is_plain).
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.nodes().iter().all(Node::is_plain)
            && self.queues().iter().all(|queue| queue.capacity.is_none())
    }
}

impl Node {
    /// Whether it does what its [routine](crate::routine) says, and so finishes exactly when its
    /// inputs are over.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.script.is_none() && !self.daemon
    }
}
