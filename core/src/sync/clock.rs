//! The clock of `max_wait`, whose moments fit an atomic word.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::now;

/// `Instant::now` panics on WebAssembly without a host interface.
pub(crate) const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// The instant that [`Moment::AT_EPOCH`] stands for. A paused clock of tokio's may lie before it.
static EPOCH: LazyLock<Instant> = LazyLock::new(now);

/// A time in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(pub(crate) u64);

impl Moment {
    pub(crate) const NEVER: Self = Self(u64::MAX);
    const AT_EPOCH: Self = Self(1 << 62);

    /// With the feature `tokio`, this is the runtime's time, which a test may pause.
    #[inline]
    pub(crate) fn now() -> Self {
        if !HAS_CLOCK {
            return Self::AT_EPOCH;
        }
        #[cfg(feature = "tokio")]
        let now = || tokio::time::Instant::now().into_std();
        Self::of(now())
    }

    #[inline]
    pub(crate) fn of(now: Instant) -> Self {
        let epoch = *EPOCH;
        match now.checked_duration_since(epoch) {
            Some(since) => Self::AT_EPOCH.after(since),
            None => Self(Self::AT_EPOCH.0.saturating_sub(nanos(epoch - now))),
        }
    }

    #[inline]
    pub(crate) fn after(self, wait: Duration) -> Self {
        Self(self.0.saturating_add(nanos(wait)))
    }

    pub(crate) fn until(self, later: Self) -> Duration {
        Duration::from_nanos(later.0.saturating_sub(self.0))
    }

    /// `None` if it is too far off to name.
    pub(crate) fn instant(self) -> Option<Instant> {
        let epoch = (HAS_CLOCK && self != Self::NEVER).then(|| *EPOCH)?;
        (epoch.checked_add(Self::AT_EPOCH.until(self))?).checked_sub(self.until(Self::AT_EPOCH))
    }
}

#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}
