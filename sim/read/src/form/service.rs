//! The keys that declare the parts of a service.

use forebay_model::process::{Capacity, Channel, Like};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scalars::{Count, Ignored, Room};
use super::shapes::Either::{self, Keys, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LikeWord {
    /// A channel ends once any one thread has closed it.
    Go,
    /// A channel ends once every sender is gone, and a send fails once every receiver is.
    Rust,
}

impl LikeWord {
    pub fn like(self) -> Like {
        match self {
            Self::Go => Like::Go,
            Self::Rust => Like::Rust,
        }
    }

    pub fn of(like: Like) -> Self {
        match like {
            Like::Go => Self::Go,
            Like::Rust => Self::Rust,
            other => unreachable!("{other:?} has no YAML"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ChannelKeys {
    /// The items that can wait. With 0, a send and a receive happen together.
    capacity: Room,
    /// The items that wait at the start.
    initial: Option<Count>,
    /// Any text, for the reader of the file.
    #[serde(default, skip_serializing)]
    description: Ignored,
}

impl Either<Room, ChannelKeys> {
    pub fn channel(&self) -> Channel {
        let (capacity, initial): (Capacity, _) = match self {
            Word(room) => (room.0, None),
            Keys(keys) => (keys.capacity.0, keys.initial.as_ref()),
        };
        let mut channel = Channel::new(capacity);
        channel.initial = initial.map_or(0, |items| items.0);
        channel
    }

    pub fn of(channel: &Channel) -> Self {
        let capacity = Room(channel.capacity);
        match channel.initial {
            0 => Word(capacity),
            items => Keys(ChannelKeys {
                capacity,
                initial: Some(Count(items)),
                description: Ignored,
            }),
        }
    }
}
