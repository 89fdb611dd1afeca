//! What changes no verdict, but suggests that the model is wrong.

use crate::hang::Blocked;
use crate::machine::Effect;

/// Something that a run did. Nodes and permits go by their index in the [`Process`](crate::Process).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Caution {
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
    /// A daemon was left in a send or an acquire for ever, behind a node that has finished or gone on.
    StuckDaemon(Blocked),
}

impl Caution {
    /// What is wrong with a node's move, if anything is.
    #[doc(hidden)]
    pub fn of(node: usize, effect: Effect) -> Option<Self> {
        match effect {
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
            Self::OverRelease { node, .. }
            | Self::SecondStart { node, .. }
            | Self::StuckDaemon(Blocked { node, .. }) => node,
        }
    }
}
