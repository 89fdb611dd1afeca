//! The `tracing` events, all with the target `forebay`. Without the feature they compile to nothing.

#![cfg_attr(not(feature = "tracing"), allow(unused_variables))]

use std::time::Duration;

use crate::list::Ending;
use crate::want::Want;

#[inline]
pub(crate) fn stalled(queue: &str, want: Want) {
    #[cfg(feature = "tracing")]
    match want {
        Want::Buffer => tracing::trace!(target: "forebay", queue, "receiver stalled"),
        Want::Room { rows, .. } => {
            tracing::debug!(target: "forebay", queue, rows, "sender stalled")
        }
        Want::End => {}
    }
}

#[inline]
pub(crate) fn resumed(queue: &str, want: Want, blocked: Duration) {
    #[cfg(feature = "tracing")]
    match want {
        Want::Buffer => tracing::trace!(target: "forebay", queue, ?blocked, "receiver resumed"),
        Want::Room { .. } => tracing::debug!(target: "forebay", queue, ?blocked, "sender resumed"),
        Want::End => {}
    }
}

#[inline]
pub(crate) fn closed(queue: &str, ending: Ending) {
    #[cfg(feature = "tracing")]
    match ending {
        Ending::Clean => tracing::debug!(target: "forebay", queue, "closed"),
        Ending::Abandoned => {
            tracing::warn!(target: "forebay", queue, "closed after a writer was abandoned")
        }
    }
}

/// Whether a subscriber may want to know how long each wait took.
#[inline]
pub(crate) fn tells_of_waits() -> bool {
    #[cfg(feature = "tracing")]
    return tracing::enabled!(target: "forebay", tracing::Level::DEBUG);
    #[cfg(not(feature = "tracing"))]
    false
}
