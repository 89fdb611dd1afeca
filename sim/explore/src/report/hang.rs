//! The report of a run that failed.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use forebay::explore::Awaited;

use super::names::names;
use super::words::{count, number, place, printable};
use crate::outcome::{Cause, Failure, Reason, Wait};
use crate::plan::Plan;

/// The variable of the environment that names a run to replay.
pub(crate) const REPLAY: &str = "FOREBAY_REPLAY";

const MOST_LINES: usize = 40;

/// A run of the program, with its own limits, that did not finish. Its text says who waits where, and for what.
#[derive(Clone)]
pub struct Hang {
    plan: Plan,
    cause: Cause,
    text: String,
}

impl Hang {
    pub(crate) fn new(plan: Plan, failure: &Failure) -> Self {
        // The test harness names each thread after its test.
        let thread = std::thread::current();
        let test = thread.name().filter(|&name| name != "main");
        let command = test.map(|test| format!(" cargo test {}", printable(test)));
        let text = format!(
            "{} with {}{}\nto replay it: {REPLAY}={plan}{}",
            headline(failure),
            count(plan.rows, "row"),
            details(failure),
            command.unwrap_or_default()
        );
        Self {
            plan,
            cause: failure.cause,
            text,
        }
    }

    /// The size with which it failed.
    pub fn rows(&self) -> u64 {
        self.plan.rows
    }

    /// How it failed.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The name of this run, for [`Explorer::replay`](crate::Explorer::replay).
    pub fn run(&self) -> String {
        self.plan.to_string()
    }
}

impl fmt::Display for Hang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// As `Display`, so that `unwrap` shows the report.
impl fmt::Debug for Hang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Hang {}

pub(crate) fn headline(failure: &Failure) -> &'static str {
    match failure.cause {
        Cause::Deadlock => "it hangs",
        Cause::Endless => "it does not end",
        Cause::Panic => "it panics",
    }
}

/// The lines under the headline, each after a line break.
pub(crate) fn details(failure: &Failure) -> String {
    let report = Report {
        failure,
        threads: names(failure.threads.iter()),
        queues: names(failure.queues.iter().map(|(identity, _)| identity)),
    };
    let mut lines = report.waits();
    if lines.len() > MOST_LINES {
        let more = lines.split_off(MOST_LINES).len();
        lines.push(format!("and {}", count(more as u64, "more line")));
    }
    if let Some(panic) = &failure.panic {
        let tense = if failure.cause == Cause::Panic {
            "panics"
        } else {
            "had panicked"
        };
        let (thread, message) = (
            &report.threads[panic.thread],
            panic.message.lines().map(printable),
        );
        let message = message.collect::<Vec<_>>().join("\n      ");
        lines.push(format!("{thread} {tense} at {}: {message}", panic.place));
    }
    if failure.has_stalled {
        lines.push("on the way, time ran on while a thread was slow".into());
    }
    lines.iter().fold(String::new(), |mut text, line| {
        let _ = write!(text, "\n  {line}");
        text
    })
}

struct Report<'a> {
    failure: &'a Failure,
    threads: Vec<String>,
    queues: Vec<String>,
}

impl Report<'_> {
    /// The workers of a pool that wait alike share a line.
    fn waits(&self) -> Vec<String> {
        let mut alike = BTreeMap::new();
        for (thread, waits) in &self.failure.waits {
            let mut waits: Vec<_> = waits.iter().map(|&wait| self.wait(wait)).collect();
            waits.dedup();
            let key = (
                self.failure.threads[*thread].made_at,
                waits.join(", or\n      "),
            );
            alike.entry(key).or_insert((*thread, 0)).1 += 1;
        }
        let mut lines: Vec<_> = alike
            .into_iter()
            .map(|((_, waits), (first, count))| (first, count, waits))
            .collect();
        lines.sort();
        let line = |(first, count, waits): (usize, u64, String)| match count - 1 {
            0 => format!("{} {waits}", self.threads[first]),
            others => format!(
                "{}, like {} more, {waits}",
                self.threads[first],
                number(others)
            ),
        };
        lines.into_iter().map(line).collect()
    }

    fn wait(&self, Wait { site, reason }: Wait) -> String {
        let at = site
            .map(|site| format!(" at {}", place(site)))
            .unwrap_or_default();
        let what = match reason {
            Reason::Busy(None) => {
                return format!("keeps running{}", at.replacen(" at", ", last at", 1));
            }
            Reason::Busy(Some(queue)) => {
                return format!("keeps running, last{at} on {}", self.queue(queue));
            }
            Reason::Queue(queue, Awaited::Rows) => format!("for rows from {}", self.queue(queue)),
            Reason::Queue(queue, Awaited::Room(rows)) => {
                format!("to send {} to {}", count(rows, "row"), self.queue(queue))
            }
            Reason::Queue(queue, Awaited::End) => format!("for the end of {}", self.queue(queue)),
            Reason::Window(queue) => {
                let buffers = count(self.failure.queues[queue].1.rows, "buffer");
                format!(
                    "for room in the window of {}, which holds {buffers}",
                    self.queues[queue].replacen("the queue", "the stage", 1)
                )
            }
            Reason::Lock(None) => "for a lock".into(),
            Reason::Lock(Some((holder, site))) => {
                format!(
                    "for a lock that {} took at {}",
                    self.threads[holder],
                    place(site)
                )
            }
            Reason::Join(thread) => format!("for {} to end", self.threads[thread]),
            Reason::Future => "for a future".into(),
            Reason::Scope => "for the threads of its scope to end".into(),
            Reason::Other(what) => what.into(),
        };
        format!("waits{at} {what}")
    }

    fn queue(&self, queue: usize) -> String {
        let level = self.failure.queues[queue].1;
        let mut holds = match (level.rows, level.limit) {
            (0, _) => return format!("{}, which is empty", self.queues[queue]),
            (rows, Some(limit)) => format!("{} of {}", number(rows), count(limit, "row")),
            (rows, None) => count(rows, "row"),
        };
        if let Some((bytes, limit)) = level.bytes {
            holds += &format!(" and {} of {}", number(bytes), count(limit, "byte"));
        }
        format!("{}, which holds {holds}", self.queues[queue])
    }
}
