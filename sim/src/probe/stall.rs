//! Tells a run that hangs from one that is only slow.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use forebay::record::Outcome;
use forebay_read::recording::Recording;

/// Watches one run.
pub(super) struct Stall {
    progress: u64,
    since: Instant,
    /// How often each thread had been switched out, if all were asleep at the last look.
    asleep: Option<Vec<String>>,
    /// The longest time without progress.
    pub(super) longest_silence: Duration,
}

/// What the threads of a process are doing, as far as the system tells.
enum Threads {
    /// Each waits for another, with no time limit.
    Asleep(Vec<String>),
    SomeRun,
    Unclear,
}

impl Stall {
    pub(super) fn new() -> Self {
        Self {
            progress: 0,
            since: Instant::now(),
            asleep: None,
            longest_silence: Duration::ZERO,
        }
    }

    /// Whether the process that writes this recording hangs. Where the system cannot show that, it
    /// is taken to once a thread is held at a channel and nothing has moved for `patience`.
    pub(super) fn hangs(&mut self, recording: &Path, patience: Duration) -> bool {
        let (progress, silence) = (Recording::progress(recording), self.since.elapsed());
        self.longest_silence = self.longest_silence.max(silence);
        if progress != self.progress {
            (self.progress, self.since, self.asleep) = (progress, Instant::now(), None);
            return false;
        }
        let process = Path::new("/proc").join(recording.file_stem().unwrap_or_default());
        let threads = threads(&process).unwrap_or(Threads::Unclear);
        let before = self.asleep.take();
        if let Threads::Asleep(switches) = threads {
            // One look may miss a thread that another wakes meanwhile. Two that agree cannot.
            return before.as_ref() == Some(self.asleep.insert(switches));
        } else if silence < patience {
            return false;
        }
        let is_busy = matches!(threads, Threads::SomeRun);
        let hangs = Recording::open(recording).map_or(!is_busy, |recording| {
            let mut actors = recording.actors.iter();
            let mut last_calls = actors
                .clone()
                .filter(|own| !own.has_ended)
                .filter_map(|own| recording.history(own).next_back());
            // A thread that polls is busy even in a hang.
            let polls = last_calls.any(|call| call.outcome == Outcome::Missed);
            polls || (!is_busy && actors.any(|own| own.waiting.is_some()))
        });
        self.since = Instant::now();
        hangs
    }
}

/// proc_pid_syscall(5): a thread's `syscall` is `running`, or a call's number and its arguments.
fn threads(process: &Path) -> Option<Threads> {
    let (mut switches, mut all_asleep) = (Vec::new(), true);
    for thread in fs::read_dir(process.join("task")).ok()? {
        let thread = thread.ok()?.path();
        let status = fs::read_to_string(thread.join("status")).ok()?;
        if status.contains("\nState:\tR") {
            return Some(Threads::SomeRun);
        }
        let call = fs::read_to_string(thread.join("syscall")).unwrap_or_default();
        all_asleep &= is_endless_futex(&call);
        let counts = status.lines().filter(|line| line.contains("ctxt_switches"));
        switches.extend(counts.map(str::to_owned));
    }
    Some(match all_asleep && !switches.is_empty() {
        true => Threads::Asleep(switches),
        false => Threads::Unclear,
    })
}

/// futex(2): its fourth argument points to the time limit.
#[cfg(target_os = "linux")]
fn is_endless_futex(call: &str) -> bool {
    let mut words = call.split(' ');
    words.next().and_then(|number| number.parse().ok()) == Some(nix::libc::SYS_futex)
        && words.nth(3) == Some("0x0")
}

#[cfg(not(target_os = "linux"))]
fn is_endless_futex(_: &str) -> bool {
    false
}
