//! The `tracing` events, all with the target `forebay`.

use std::time::Duration;

use crate::list::Ending;
use crate::waiting::contain::contain;
use crate::waiting::observer::Observer;
use crate::waiting::want::Want;

pub(crate) struct Tracer;

impl Observer for Tracer {
    fn times_waits(&self) -> bool {
        let mut is_enabled = false;
        contain(|| is_enabled = tracing::enabled!(target: "forebay", tracing::Level::DEBUG));
        is_enabled
    }

    fn stalled(&self, queue: &str, want: Want) {
        contain(|| match want {
            Want::Buffer => tracing::trace!(target: "forebay", queue, "receiver stalled"),
            Want::Room { rows, .. } => {
                tracing::debug!(target: "forebay", queue, rows, "sender stalled")
            }
            Want::End => {}
        });
    }

    fn resumed(&self, queue: &str, want: Want, blocked: Duration) {
        contain(|| match want {
            Want::Buffer => tracing::trace!(target: "forebay", queue, ?blocked, "receiver resumed"),
            Want::Room { .. } => {
                tracing::debug!(target: "forebay", queue, ?blocked, "sender resumed")
            }
            Want::End => {}
        });
    }

    fn closed(&self, queue: &str, ending: Ending) {
        contain(|| match ending {
            Ending::Clean => tracing::debug!(target: "forebay", queue, "closed"),
            Ending::Abandoned => {
                tracing::warn!(target: "forebay", queue, "closed after a writer was abandoned")
            }
        });
    }
}
