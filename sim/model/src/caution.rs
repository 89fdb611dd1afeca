//! What changes no verdict, but would crash Go or shows that the model is wrong.

use crate::hang::Blocked;
use crate::machine::Effect;
use crate::process::{Like, Process};

/// Something that a run did. Nodes, channels and permits go by their index in the [`Process`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Caution {
    /// A node sent on a Go channel that was closed.
    SendOnClosed {
        /// The sender.
        node: usize,
        /// The channel.
        queue: usize,
    },
    /// A node closed a Go channel that was closed.
    SecondClose {
        /// That node.
        node: usize,
        /// The channel.
        queue: usize,
    },
    /// A node released more permits than had been taken.
    OverRelease {
        /// That node.
        node: usize,
        /// The permits.
        permits: usize,
    },
    /// A node started one that had been started.
    SecondStart {
        /// The starter.
        node: usize,
        /// The other.
        started: usize,
    },
    /// A daemon was left in a send or an acquire for ever.
    StuckDaemon(Blocked),
}

impl Caution {
    /// What is wrong with a node's move, if anything is.
    #[doc(hidden)]
    pub fn of(process: &Process, node: usize, effect: Effect) -> Option<Self> {
        match effect {
            Effect::Discarded { copy, .. }
                if process.draft().like == Some(Like::Go)
                    && process.queue_of(copy).capacity.is_some() =>
            {
                Some(Self::SendOnClosed {
                    node,
                    queue: process.copies()[copy].queue,
                })
            }
            Effect::ClosedChannel { queue, again: true } => Some(Self::SecondClose { node, queue }),
            Effect::Released {
                permits,
                too_many: true,
                ..
            } => Some(Self::OverRelease { node, permits }),
            Effect::Started {
                node: started,
                again: true,
            } => Some(Self::SecondStart { node, started }),
            _ => None,
        }
    }

    /// The node that did it.
    pub fn node(&self) -> usize {
        match *self {
            Self::SendOnClosed { node, .. }
            | Self::SecondClose { node, .. }
            | Self::OverRelease { node, .. }
            | Self::SecondStart { node, .. }
            | Self::StuckDaemon(Blocked { node, .. }) => node,
        }
    }
}
