//! One run of the program: it is started, watched, and ended with all its descendants.

use std::io::{self, PipeReader, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::system::{Family, Scene, Shrinker, Usage, adopt_orphans};

/// The pause between looks grows with the run's age, within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(40);
/// For so long after the start, and after each new pipe, those that are to shrink are sought eagerly.
const EAGER: Duration = Duration::from_millis(100);
const EAGER_PAUSE: Duration = Duration::from_micros(200);
/// So long must a program rest if a thread that is not in the scene might wake it.
const GRACE: Duration = Duration::from_millis(150);
const OUTPUT_BYTES: usize = 2_000;
const OUTPUT_LINES: usize = 10;
/// Go ends a program that hangs among its goroutines, with these words.
const GO_DEADLOCK: &str = "fatal error: all goroutines are asleep";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Finished,
    Failed(ExitStatus),
    /// No thread could move.
    Hung,
    /// Nothing happened for as long as the watch had patience, though some thread could have moved.
    Stalled,
    TimedOut,
    OutOfMemory,
}

/// When to give up on a run.
pub(super) struct Limits {
    pub(super) time: Duration,
    pub(super) memory: u64,
    /// `None` if a run is never to count as stalled.
    pub(super) patience: Option<Duration>,
}

/// What was seen of a run.
pub(super) struct Seen {
    pub(super) end: End,
    pub(super) took: Duration,
    /// The most of each.
    pub(super) usage: Usage,
    /// Its threads as it was ended.
    pub(super) scene: Scene,
    /// Some pipe that was to shrink was always too full for that.
    pub(super) missed_a_pipe: bool,
    /// The last lines that it printed.
    pub(super) output: Vec<String>,
}

struct Output {
    tail: Vec<u8>,
    tells_of_deadlock: bool,
}

/// Dropping it ends every process of the run.
pub(super) struct Running {
    child: Box<dyn ChildWrapper>,
    family: Family,
    started: Instant,
    output: mpsc::Receiver<Output>,
}

impl Running {
    /// `folder` is the one that the command's environment names.
    pub(super) fn start(mut command: Command, folder: &Path) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let (done, output) = mpsc::channel();
        thread::Builder::new().spawn(move || done.send(drain(reader)))?;
        adopt_orphans();
        let (started, child) = (Instant::now(), command.spawn()?);
        let family = Family::of_run(child.id(), folder);
        Ok(Self {
            child,
            family,
            started,
            output,
        })
    }

    /// Watches it to its end. `None` if `watch` broke. `progress` counts its recorded calls, if any are.
    pub(super) fn watch(
        mut self,
        limits: &Limits,
        mut shrinker: Option<Shrinker>,
        progress: &dyn Fn() -> Option<u64>,
        watch: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> io::Result<Option<Seen>> {
        let (mut most, mut eager_since) = (Usage::default(), self.started);
        let (mut rest, mut quiet, mut output) = (None, Quiet::default(), None);
        let end = loop {
            // The group's own `try_wait` can lose the status while other members live.
            if let Some(status) = self.child.inner_mut().try_wait()? {
                break if status.success() {
                    End::Finished
                } else {
                    End::Failed(status)
                };
            } else if watch().is_break() {
                return Ok(None);
            }
            let (now, usage) = (Instant::now(), self.family.refresh());
            if shrinker
                .as_mut()
                .is_some_and(|shrinker| shrinker.shrink(&self.family))
            {
                eager_since = now;
            }
            let total = usage.unwrap_or_default();
            (most.threads, most.memory) = (
                most.threads.max(total.threads),
                most.memory.max(total.memory),
            );
            most.has_pipes |= total.has_pipes;
            let is_running = self.family.is_running();
            let stalls = |patience| {
                quiet.lasts(
                    patience,
                    progress().or(usage.map(|usage| usage.traffic)),
                    total.processor,
                )
            };
            if self.has_hung(is_running, &mut rest) {
                break End::Hung;
            } else if limits.patience.is_some_and(stalls) && !is_running {
                break End::Stalled;
            } else if total.memory > limits.memory {
                break End::OutOfMemory;
            } else if self.started.elapsed() > limits.time {
                break End::TimedOut;
            }
            // Looking at many threads is slow, and must leave the program its share of the machine.
            let usual = (self.started.elapsed() / 16)
                .max(now.elapsed() * 4)
                .clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            let is_eager =
                shrinker.is_some() && eager_since.elapsed() < EAGER.max(self.started.elapsed() / 2);
            let pause = if is_eager { EAGER_PAUSE } else { usual };
            // The end of its output most often means its own, and cuts the pause short.
            match output {
                None => output = self.output.recv_timeout(pause).ok(),
                Some(_) => thread::sleep(pause),
            }
        };
        let took = self.started.elapsed();
        let scene = match (end, rest) {
            (End::Finished | End::Failed(_), _) => Scene::default(),
            (End::Hung, Some((scene, _))) => scene,
            _ => self.family.look(),
        };
        let coming = std::mem::replace(&mut self.output, mpsc::channel().1);
        drop(self);
        // Only a process that has escaped could keep the pipe open.
        let output = output.or_else(|| coming.recv_timeout(Duration::from_secs(1)).ok());
        let is_deadlock = matches!(end, End::Failed(_))
            && output
                .as_ref()
                .is_some_and(|output| output.tells_of_deadlock);
        Ok(Some(Seen {
            end: if is_deadlock { End::Hung } else { end },
            took,
            usage: most,
            scene,
            missed_a_pipe: shrinker.is_some_and(|shrinker| shrinker.missed_one()),
            output: output
                .map(|output| last_lines(&output.tail))
                .unwrap_or_default(),
        }))
    }

    /// `rest` is the scene in which it came to rest, and when. One look may miss a thread that
    /// another wakes meanwhile. Two that agree cannot.
    fn has_hung(&self, is_running: bool, rest: &mut Option<(Scene, Instant)>) -> bool {
        let scene = (!is_running).then(|| self.family.look());
        match (
            scene.filter(|scene| scene.is_at_rest() && !scene.is_partial),
            &*rest,
        ) {
            (Some(scene), Some((before, since))) if scene == *before => {
                !scene.needs_time() || since.elapsed() >= GRACE
            }
            (scene, _) => {
                *rest = scene.map(|scene| (scene, Instant::now()));
                false
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Those that have left the group are known by this last look.
        self.family.refresh();
        // An error can only mean that there is nobody left to end.
        let _ = self.child.start_kill();
        let _ = self.child.inner_mut().kill();
        self.family.end_orphans();
    }
}

/// Since when a run has moved nothing, with its count of moves and its processor time then.
#[derive(Default)]
struct Quiet(Option<(Instant, u64, Duration)>);

impl Quiet {
    /// Threads that only tick use less than one part in so many of the time.
    const IDLE: u32 = 10;

    fn lasts(&mut self, patience: Duration, moves: Option<u64>, processor: Duration) -> bool {
        match self.0 {
            Some((since, before, used))
                if moves == Some(before)
                    && processor.saturating_sub(used) < patience / Self::IDLE =>
            {
                since.elapsed() >= patience
            }
            _ => {
                self.0 = moves.map(|moves| (Instant::now(), moves, processor));
                false
            }
        }
    }
}

/// Reads all that a run prints, since a full pipe would be one more queue to hang on.
fn drain(mut pipe: PipeReader) -> Output {
    let (mut tail, mut tells_of_deadlock, mut chunk) = (Vec::new(), false, vec![0; 1 << 16]);
    loop {
        let read = match pipe.read(&mut chunk) {
            Err(why) if why.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => {
                return Output {
                    tail,
                    tells_of_deadlock,
                };
            }
            Ok(length) => &chunk[..length],
        };
        tail.extend_from_slice(read);
        tells_of_deadlock |= memchr::memmem::find(&tail, GO_DEADLOCK.as_bytes()).is_some();
        tail.drain(..tail.len().saturating_sub(OUTPUT_BYTES));
    }
}

fn last_lines(bytes: &[u8]) -> Vec<String> {
    let lines = Vec::from_iter(String::from_utf8_lossy(bytes).lines().map(str::to_owned));
    lines[lines.len().saturating_sub(OUTPUT_LINES)..].to_vec()
}
