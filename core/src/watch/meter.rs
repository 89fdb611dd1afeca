//! Meters for throughput and latency. Put both where rows leave the pipeline: rows may enter it
//! much faster than it processes them.
//!
//! They belong to one thread and use no atomics. The caller supplies the time, so one reading of
//! the clock can serve a whole buffer.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;

/// Rows a second, over consecutive windows of a fixed number of rows.
///
/// ```
/// use std::time::{Duration, Instant};
/// let start = Instant::now();
/// let mut meter = forebay::meter::Throughput::new(1_000, start);
/// meter.record(1_000, start + Duration::from_secs(2));
/// meter.record(1_000, start + Duration::from_secs(3));
/// assert!(meter.windows()[0].warm_up);
/// assert_eq!(meter.steady_rate(), Some(1_000.0));
/// ```
#[derive(Clone, Debug)]
pub struct Throughput {
    window_rows: u64,
    windows: Vec<Window>,
    /// The rows of the window being filled, and when it began.
    rows: u64,
    since: Instant,
    latest: Instant,
}

/// One full window of a [`Throughput`] meter.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Window {
    /// The rows that left during it.
    pub rows: u64,
    /// How long they took.
    pub elapsed: Duration,
    /// True of the first window, which includes the start-up.
    pub warm_up: bool,
}

impl Window {
    /// Its rate in rows a second.
    pub fn rate(&self) -> f64 {
        self.rows as f64 / self.elapsed.as_secs_f64()
    }
}

impl Throughput {
    /// A meter whose first window begins at `start`. A window has at least one row.
    pub fn new(window_rows: u64, start: Instant) -> Self {
        Self {
            window_rows: window_rows.max(1),
            windows: Vec::new(),
            rows: 0,
            since: start,
            latest: start,
        }
    }

    /// Counts `rows` that left at `now`. If a window ends among them, the time since the last call
    /// is shared out in proportion to the rows.
    pub fn record(&mut self, rows: u64, now: Instant) {
        let (previous, span) = (self.latest, now.saturating_duration_since(self.latest));
        self.latest += span;
        let mut counted = 0;
        while rows - counted >= self.window_rows - self.rows {
            counted += self.window_rows - std::mem::take(&mut self.rows);
            let end = previous + span.mul_f64(counted as f64 / rows as f64);
            self.windows.push(Window {
                rows: self.window_rows,
                elapsed: end.saturating_duration_since(std::mem::replace(&mut self.since, end)),
                warm_up: self.windows.is_empty(),
            });
        }
        self.rows += rows - counted;
    }

    /// The full windows so far.
    pub fn windows(&self) -> &[Window] {
        &self.windows
    }

    /// The rows a second over all full windows after the warm-up, if they took any time.
    pub fn steady_rate(&self) -> Option<f64> {
        let steady = self.windows.get(1..)?;
        let elapsed: Duration = steady.iter().map(|window| window.elapsed).sum();
        let rows = self.window_rows as f64 * steady.len() as f64;
        (!elapsed.is_zero()).then(|| rows / elapsed.as_secs_f64())
    }
}

/// The time from a row's arrival to its exit, with percentiles and an objective.
///
/// Stamp each row with an [`Instant`] as it arrives. `K` names a row in the list of violators.
///
/// ```
/// use std::time::Duration;
/// let mut meter = forebay::meter::Latency::with_objective(Duration::from_millis(50));
/// meter.record(Duration::from_millis(3), || "tick 1");
/// meter.record(Duration::from_millis(70), || "tick 2");
/// assert_eq!(meter.violators(), [("tick 2", Duration::from_millis(70))]);
/// assert_eq!(meter.percentile(100.0), Some(Duration::from_millis(70)));
/// ```
#[derive(Clone, Debug)]
pub struct Latency<K = ()> {
    nanos: Histogram<u64>,
    max: Duration,
    objective: Duration,
    violations: u64,
    violators: Vec<(K, Duration)>,
}

impl<K> Latency<K> {
    /// The most violators that are kept by name. All are counted.
    pub const KEPT_VIOLATORS: usize = 1_000;

    /// A meter with no objective.
    pub fn new() -> Self {
        Self::with_objective(Duration::MAX)
    }

    /// A meter that reports the rows that take longer than `objective`.
    pub fn with_objective(objective: Duration) -> Self {
        Self {
            nanos: Histogram::new(3).expect("three significant digits are allowed"),
            max: Duration::ZERO,
            objective,
            violations: 0,
            violators: Vec::new(),
        }
    }

    /// Counts a row that took `latency`. Returns whether it met the objective, and asks for its
    /// `name` only if not.
    #[inline]
    pub fn record(&mut self, latency: Duration, name: impl FnOnce() -> K) -> bool {
        self.record_many(1, latency, name)
    }

    /// Like [`record`](Self::record), for `rows` that arrived and left together under one name.
    #[inline]
    pub fn record_many(&mut self, rows: u64, latency: Duration, name: impl FnOnce() -> K) -> bool {
        if rows == 0 {
            return true;
        }
        let nanos = latency.as_nanos().min(1 << 62) as u64;
        self.nanos
            .record_n(nanos, rows)
            .expect("the histogram grows to fit");
        self.max = self.max.max(latency);
        if latency > self.objective {
            self.violations += rows;
            if self.violators.len() < Self::KEPT_VIOLATORS {
                self.violators.push((name(), latency));
            }
        }
        latency <= self.objective
    }

    /// Adds the rows of another thread's meter.
    pub fn merge(&mut self, other: Self) {
        self.nanos
            .add(&other.nanos)
            .expect("the histogram grows to fit");
        self.max = self.max.max(other.max);
        self.violations += other.violations;
        self.violators.extend(other.violators);
        self.violators.truncate(Self::KEPT_VIOLATORS);
    }

    /// The rows counted.
    pub fn rows(&self) -> u64 {
        self.nanos.len()
    }

    /// The latency that `percent` of the rows did not exceed, to three digits. 100 gives the longest.
    pub fn percentile(&self, percent: f64) -> Option<Duration> {
        let nanos = self.nanos.value_at_percentile(percent);
        (self.rows() > 0).then(|| Duration::from_nanos(nanos).min(self.max))
    }

    /// The rows that missed the objective.
    pub fn violations(&self) -> u64 {
        self.violations
    }

    /// The first rows that missed the objective, each with its latency.
    pub fn violators(&self) -> &[(K, Duration)] {
        &self.violators
    }
}

impl<K> Default for Latency<K> {
    fn default() -> Self {
        Self::new()
    }
}
