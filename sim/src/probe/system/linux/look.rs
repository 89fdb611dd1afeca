//! Works out who could end each thread's wait. Whatever is not understood counts as a wait for the
//! outside world, and so never makes a hang.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use forebay_model::words::name;
use procfs::ProcError;
use procfs::process::{Process, Stat, Status, Syscall};

use super::calls::{Call, Caller, Futex};
use super::files::{self, End};
use super::{runtimes, sockets};
use crate::probe::blocked::WaitKind;
use crate::probe::system::scene::{Scene, Thread, Wait};

/// What the word of a mutex holds while a thread waits for it, in glibc and in Rust.
const CONTENDED: u32 = 2;
/// With more kinds of thread than this, a process's idle ones are not named.
const MOST_NAMES: usize = 4;

pub(super) struct Member {
    pub(super) id: u32,
    pub(super) stat: Stat,
}

/// A process that has not ended.
struct Living {
    process: Process,
    parent: u32,
    name: String,
    /// The call is `None` for a thread that is not asleep.
    threads: Vec<(Status, Option<Call>)>,
}

struct Survey {
    living: BTreeMap<u32, Living>,
    host: u32,
    /// Those of the living and of the host.
    ends: OnceCell<Vec<End>>,
}

pub(super) fn look(members: &[Member], host: u32) -> Scene {
    let mut scene = Scene::default();
    let mut survey = Survey {
        living: BTreeMap::new(),
        host,
        ends: OnceCell::new(),
    };
    let mut commands: Vec<(String, Vec<String>)> = Vec::new();
    for member in members {
        let Ok(process) = Process::new(member.id.cast_signed()) else {
            continue;
        };
        let threads = threads(&process, &mut scene);
        if !threads.is_empty() {
            let name = title(&process, &member.stat, &mut commands);
            let parent = member.stat.ppid.cast_unsigned();
            survey.living.insert(
                member.id,
                Living {
                    process,
                    parent,
                    name,
                    threads,
                },
            );
        }
    }
    for (&id, living) in &survey.living {
        let mut kinds = Vec::from_iter(living.threads.iter().map(|thread| kind_of(&thread.0)));
        kinds.sort_unstable();
        kinds.dedup();
        for (status, call) in &living.threads {
            let (mut waits, is_timed) = call
                .as_ref()
                .map(|call| survey.waits(id, call))
                .unwrap_or_default();
            if runtimes::parks_on_a_condition(&status.name) {
                waits
                    .iter_mut()
                    .filter(|wait| wait.kind == WaitKind::Lock && wait.wakers.len() > 1)
                    .for_each(|wait| wait.kind = WaitKind::Thread);
            }
            let is_idle = waits.iter().all(|wait| wait.kind == WaitKind::Thread);
            let name = match kind_of(status) {
                _ if status.pid == status.tgid => living.name.clone(),
                own if living.name.starts_with(own) || (is_idle && kinds.len() > MOST_NAMES) => {
                    format!("{}/thread", living.name)
                }
                own => format!("{}/{own}", living.name),
            };
            let switches = [
                status.voluntary_ctxt_switches,
                status.nonvoluntary_ctxt_switches,
            ];
            // An alarm that ends the wait for a child is a watchdog, and the child has hung.
            let has_alarm =
                has_alarm(status) && waits.iter().all(|wait| wait.kind != WaitKind::Child);
            let thread = Thread {
                process: id,
                command: living.name.clone(),
                name,
                switches: switches.into_iter().flatten().sum(),
                waits,
                is_timed: is_timed || has_alarm,
            };
            scene.threads.insert(status.pid.cast_unsigned(), thread);
        }
    }
    scene
}

fn threads(process: &Process, scene: &mut Scene) -> Vec<(Status, Option<Call>)> {
    let caller = Caller {
        process: process.pid.cast_unsigned(),
        memory: process.mem().ok(),
    };
    let mut threads = Vec::new();
    for task in process.tasks().into_iter().flatten().flatten() {
        // The switches are counted after the call is read, so that they cover any change of call.
        let (call, Ok(status)) = (task.syscall(), task.status()) else {
            continue;
        };
        let call = match call {
            _ if status.state.starts_with(['Z', 'X']) => continue,
            Ok(Syscall::Blocked {
                syscall_number,
                argument_registers,
                ..
            }) if status.state.starts_with('S') => {
                Some(caller.call(syscall_number, argument_registers))
            }
            Err(ProcError::PermissionDenied(_) | ProcError::NotFound(_)) => {
                scene.is_partial = true;
                None
            }
            _ => None,
        };
        match &call {
            Some(Call::Futex(own))
                if own.is_timed && runtimes::is_housekeeper(process, &status.name, own.seconds) =>
            {
                scene.has_housekeepers = true
            }
            _ => threads.push((status, call)),
        }
    }
    threads
}

/// A thread's name, less the number that tells it from its fellows.
fn kind_of(status: &Status) -> &str {
    status.name.trim_end_matches(|c: char| !c.is_alphabetic())
}

/// The command's name, with a number if `known` has the same with other arguments.
fn title(process: &Process, stat: &Stat, known: &mut Vec<(String, Vec<String>)>) -> String {
    let words = process.cmdline().unwrap_or_default();
    // A script is named in place of the interpreter that its first line asks for.
    let is_script = |word: &&String| {
        let (path, mut start) = (process.cwd().unwrap_or_default().join(word), Vec::new());
        let is_read = path.is_file()
            && fs::File::open(path)
                .is_ok_and(|file| file.take(128).read_to_end(&mut start).is_ok());
        let start = String::from_utf8_lossy(&start);
        is_read
            && start
                .lines()
                .next()
                .is_some_and(|line| line.starts_with("#!") && line.contains(&stat.comm))
    };
    let last_part = |word: &String| Some(Path::new(word).file_name()?.to_str()?.to_owned());
    // The kernel's name is cut short.
    let whole = words
        .iter()
        .take(2)
        .filter_map(last_part)
        .find(|word| word.starts_with(&stat.comm));
    let script = words.get(1).filter(is_script).and_then(last_part);
    let name = script.or(whole).unwrap_or_else(|| stat.comm.clone());
    let key = (name.clone(), words);
    if !known.contains(&key) {
        known.push(key.clone());
    }
    match known
        .iter()
        .filter(|other| other.0 == name)
        .position(|other| *other == key)
    {
        Some(before @ 1..) => format!("{name}#{}", before + 1),
        _ => name,
    }
}

/// Nothing shows whether alarm(2) is set. Shells and Go catch its signal along with all others.
fn has_alarm(status: &Status) -> bool {
    let catches = |signal: i32| status.sigcgt >> (signal - 1) & 1 == 1;
    catches(libc::SIGALRM) && !catches(libc::SIGVTALRM)
}

fn outside() -> Wait {
    Wait::new(WaitKind::Outside, Vec::new())
}

impl Survey {
    fn threads_of(&self, is_wanted: impl Fn(u32, &Living) -> bool) -> Vec<u32> {
        let wanted = self
            .living
            .iter()
            .filter(|(id, living)| is_wanted(**id, living));
        wanted
            .flat_map(|(_, living)| &living.threads)
            .map(|thread| thread.0.pid.cast_unsigned())
            .collect()
    }

    fn on_own_threads(&self, id: u32) -> Wait {
        Wait::new(WaitKind::Thread, self.threads_of(|pid, _| pid == id))
    }

    /// With whether there is a time limit.
    fn waits(&self, id: u32, call: &Call) -> (Vec<Wait>, bool) {
        let one = |wait: Option<Wait>| vec![wait.unwrap_or_else(outside)];
        match call {
            Call::Transfer(wanted) => {
                let times_out = |&(descriptor, writes): &(i32, bool)| {
                    self.end(id, descriptor)
                        .is_some_and(|end| end.is_socket && sockets::may_time_out(end, writes))
                };
                // In a copy between a pipe and a file, it is the pipe that holds it up.
                let is_pipe = |descriptor: &&(i32, bool)| {
                    wanted.len() == 1 || self.end(id, descriptor.0).is_some()
                };
                let waits = Vec::from_iter(
                    wanted
                        .iter()
                        .filter(is_pipe)
                        .filter_map(|&descriptor| self.on_descriptor(id, descriptor)),
                );
                (
                    if waits.is_empty() { one(None) } else { waits },
                    wanted.iter().any(times_out),
                )
            }
            Call::Poll { wanted, is_timed } => {
                let mut waits = Vec::from_iter(
                    wanted
                        .iter()
                        .filter_map(|&descriptor| self.on_descriptor(id, descriptor)),
                );
                // A pipe to itself is how a process wakes its own loop.
                let inner = self.on_own_threads(id);
                waits.retain(|wait| wait.wakers != inner.wakers);
                if waits.is_empty() {
                    waits.push(if wanted.is_empty() { outside() } else { inner });
                } else {
                    waits.extend((inner.wakers.len() > 1).then_some(inner));
                }
                (waits, *is_timed)
            }
            Call::Futex(futex) => (vec![self.on_futex(id, futex)], futex.is_timed),
            Call::Child(child) => (one(self.on_children(id, *child)), false),
            // That is how some shells wait for a child, and a thread that handles signals idles so.
            Call::Signal => {
                let inner = Some(self.on_own_threads(id))
                    .filter(|wait| wait.wakers.len() > 1 && self.has_other_work(id));
                (one(self.on_children(id, None).or(inner)), false)
            }
            Call::Open { path, writes } => (one(self.on_fifo(id, path, *writes)), false),
            Call::FileLock(descriptor) => (one(self.on_file_lock(id, *descriptor)), false),
            Call::Other => (one(None), false),
        }
    }

    /// Whether it is some other thread than the first that waits for a signal.
    fn has_other_work(&self, id: u32) -> bool {
        let mut threads = self.living[&id].threads.iter();
        threads
            .any(|(status, call)| status.pid == status.tgid && !matches!(call, Some(Call::Signal)))
    }

    fn on_futex(&self, id: u32, futex: &Futex) -> Wait {
        let mut wait = self.on_own_threads(id);
        // glibc joins a thread by waiting on a word that holds its number.
        if futex.is_shared && wait.wakers.contains(&futex.value) {
            return Wait::new(WaitKind::Join, vec![futex.value]);
        } else if futex.is_shared {
            wait.wakers = self.threads_of(|_, _| true);
        } else if futex.value == CONTENDED {
            let owner = futex.owner.filter(|owner| wait.wakers.contains(owner));
            wait = Wait::new(
                WaitKind::Lock,
                owner.map_or(wait.wakers, |owner| vec![owner]),
            );
        }
        wait
    }

    fn on_children(&self, id: u32, child: Option<u32>) -> Option<Wait> {
        let children = self.threads_of(|pid, living| {
            living.parent == id && child.is_none_or(|child| child == pid)
        });
        (!children.is_empty()).then(|| Wait::new(WaitKind::Child, children))
    }

    fn on_fifo(&self, id: u32, path: &Path, writes: bool) -> Option<Wait> {
        let whole = self.living[&id].process.cwd().ok()?.join(path);
        let is_fifo = fs::metadata(whole).ok()?.file_type().is_fifo();
        let kind = if writes {
            WaitKind::OpenToWrite
        } else {
            WaitKind::OpenToRead
        };
        let object = Some(name(&path.to_string_lossy()));
        is_fifo.then(|| Wait {
            object,
            ..Wait::new(kind, self.threads_of(|_, _| true))
        })
    }

    /// A lock shows in the details of each descriptor that holds it.
    fn on_file_lock(&self, id: u32, descriptor: i32) -> Option<Wait> {
        let identity = |id: u32, descriptor: i32| {
            fs::metadata(files::link(id, descriptor))
                .ok()
                .map(|metadata| (metadata.dev(), metadata.ino()))
        };
        let wanted = identity(id, descriptor)?;
        let holders = self.threads_of(|id, living| {
            living
                .process
                .fd()
                .into_iter()
                .flatten()
                .flatten()
                .any(|file| {
                    identity(id, file.fd) == Some(wanted)
                        && files::details(id, file.fd)
                            .is_some_and(|details| details.contains("\nlock:"))
                })
        });
        let object = Some(name(
            &fs::read_link(files::link(id, descriptor))
                .ok()?
                .to_string_lossy(),
        ));
        (!holders.is_empty()).then(|| Wait {
            object,
            ..Wait::new(WaitKind::Lock, holders)
        })
    }

    fn ends(&self) -> &[End] {
        self.ends.get_or_init(|| {
            let host = Process::new(self.host.cast_signed()).ok();
            let all = self
                .living
                .values()
                .map(|living| &living.process)
                .chain(&host);
            all.flat_map(files::ends).collect()
        })
    }

    fn end(&self, id: u32, descriptor: i32) -> Option<&End> {
        self.ends()
            .iter()
            .find(|end| (end.process, end.descriptor) == (id, descriptor))
    }

    /// `None` if the descriptor holds nobody up.
    fn on_descriptor(&self, id: u32, (descriptor, writes): (i32, bool)) -> Option<Wait> {
        let Some(end) = self.end(id, descriptor) else {
            return self.on_event(id, descriptor);
        };
        let level = end.level();
        let can_go_on = level.is_some_and(|(bytes, _)| (bytes == 0) == writes);
        if can_go_on || !(if writes { end.writes } else { end.reads }) {
            return None;
        }
        let peer = end.is_socket.then(|| sockets::peer(end)).flatten();
        let is_opposite = |other: &&End| match peer {
            Some(peer) => other.identity == (end.identity.0, peer),
            None => end.faces(other) && if writes { other.reads } else { other.writes },
        };
        let others = Vec::from_iter(self.ends().iter().filter(is_opposite));
        let object = Some(self.describe(end, &others));
        if others.is_empty() || others.iter().any(|other| other.process == self.host) {
            return Some(Wait {
                object,
                ..outside()
            });
        }
        let wakers = self.threads_of(|id, _| others.iter().any(|other| other.process == id));
        let kind = if writes {
            WaitKind::Write
        } else {
            WaitKind::Read
        };
        Some(Wait {
            kind,
            object,
            level,
            wakers,
        })
    }

    /// For a descriptor that is neither a pipe nor a socket.
    fn on_event(&self, id: u32, descriptor: i32) -> Option<Wait> {
        let details = files::details(id, descriptor).unwrap_or_default();
        let field = |key: &str| {
            details
                .lines()
                .find_map(|line| Some(line.strip_prefix(key)?.trim()))
        };
        if let Some(child) = field("Pid:").and_then(|pid| pid.parse().ok()) {
            return self
                .on_children(id, Some(child))
                .or_else(|| Some(outside()));
        }
        let is_unset_timer = field("it_value:") == Some("(0, 0)");
        Some(match field("eventfd-count:").is_some() || is_unset_timer {
            true => self.on_own_threads(id),
            false => outside(),
        })
    }

    /// A FIFO by its path, and a pipe by the standard stream that it is to someone.
    fn describe(&self, end: &End, others: &[&End]) -> String {
        if let Some(path) = &end.path {
            return name(&path.to_string_lossy());
        }
        let who = |end: &End| Some(name(&self.living.get(&end.process)?.name));
        let stream = |end: &End| {
            let stream =
                ["stdin", "stdout", "stderr"].get(usize::try_from(end.descriptor).ok()?)?;
            Some(format!("the {stream} of {}", who(end)?))
        };
        let twins = self
            .ends()
            .iter()
            .filter(|other| (other.process, other.identity) == (end.process, end.identity));
        let mut all = [end].into_iter().chain(twins).chain(others.iter().copied());
        all.find_map(stream).unwrap_or_else(|| {
            let kind = if end.is_socket { "socket" } else { "pipe" };
            format!(
                "the {kind} at descriptor {} of {}",
                end.descriptor,
                who(end).unwrap_or_default()
            )
        })
    }
}
