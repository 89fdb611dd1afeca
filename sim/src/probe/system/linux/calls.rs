//! What a sleeping thread's system call waits for. Each call's arguments are as its manual page has them.

use std::ffi::{CStr, OsStr, c_long};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::files;

/// No more descriptors are read from one call.
const MOST_POLLED: u64 = 1 << 16;

pub(super) enum Call {
    /// Reads or writes, by a descriptor and whether it writes. A copy has both.
    Transfer(Vec<(i32, bool)>),
    /// Waits until one of these could be done.
    Poll {
        wanted: Vec<(i32, bool)>,
        is_timed: bool,
    },
    Futex(Futex),
    /// For this child, or for any.
    Child(Option<u32>),
    Signal,
    Open {
        path: PathBuf,
        writes: bool,
    },
    FileLock(i32),
    /// A sleep, or a call that is not known here.
    Other,
}

pub(super) struct Futex {
    /// What the word held, which tells its use.
    pub(super) value: u32,
    /// The word two further on, where glibc's mutex has its owner.
    pub(super) owner: Option<u32>,
    /// Other processes may wake it.
    pub(super) is_shared: bool,
    pub(super) is_timed: bool,
    /// Its time limit, if that is in whole seconds.
    pub(super) seconds: Option<u64>,
}

/// A process, with its memory, to which arguments point.
pub(super) struct Caller {
    pub(super) process: u32,
    pub(super) memory: Option<File>,
}

/// Newer architectures have only the call on the right, with other arguments.
#[cfg(target_arch = "x86_64")]
fn as_newer(number: c_long, [a, b, c, d, e, f]: [u64; 6]) -> (c_long, [u64; 6]) {
    match number {
        libc::SYS_poll => (libc::SYS_ppoll, [a, b, u64::from(c as i32 >= 0), 0, 0, 0]),
        libc::SYS_select => (libc::SYS_pselect6, [a, b, c, d, e, 0]),
        libc::SYS_epoll_wait => (libc::SYS_epoll_pwait, [a, b, c, d, 0, 0]),
        libc::SYS_open => (libc::SYS_openat, [0, a, b, 0, 0, 0]),
        libc::SYS_pause => (libc::SYS_rt_sigsuspend, [0; 6]),
        _ => (number, [a, b, c, d, e, f]),
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn as_newer(number: c_long, arguments: [u64; 6]) -> (c_long, [u64; 6]) {
    (number, arguments)
}

impl Caller {
    pub(super) fn call(&self, number: i64, arguments: [u64; 6]) -> Call {
        let (number, arguments) = as_newer(number as c_long, arguments);
        self.decode(number, arguments).unwrap_or(Call::Other)
    }

    fn decode(&self, number: c_long, [a, b, c, d, e, _]: [u64; 6]) -> Option<Call> {
        let poll = |wanted, is_timed| Call::Poll { wanted, is_timed };
        let child = |id: u64| Call::Child(u32::try_from(id as i32).ok().filter(|&id| id > 0));
        Some(match number {
            libc::SYS_read | libc::SYS_readv | libc::SYS_recvfrom | libc::SYS_recvmsg => {
                Call::Transfer(vec![(a as i32, false)])
            }
            libc::SYS_write | libc::SYS_writev | libc::SYS_sendto | libc::SYS_sendmsg => {
                Call::Transfer(vec![(a as i32, true)])
            }
            libc::SYS_splice => Call::Transfer(vec![(a as i32, false), (c as i32, true)]),
            libc::SYS_tee => Call::Transfer(vec![(a as i32, false), (b as i32, true)]),
            libc::SYS_sendfile => Call::Transfer(vec![(b as i32, false), (a as i32, true)]),
            libc::SYS_ppoll => poll(self.polled(a, b)?, c != 0),
            libc::SYS_pselect6 => poll(
                [self.selected(a, b, false)?, self.selected(a, c, true)?].concat(),
                e != 0,
            ),
            libc::SYS_epoll_pwait => poll(self.registered(a as i32)?, d as i32 >= 0),
            libc::SYS_epoll_pwait2 => poll(self.registered(a as i32)?, d != 0),
            libc::SYS_futex => Call::Futex(self.futex(a, b as i32, c as u32, d)?),
            libc::SYS_wait4 => child(a),
            libc::SYS_waitid => child(if a == u64::from(libc::P_PID) { b } else { 0 }),
            libc::SYS_rt_sigsuspend => Call::Signal,
            libc::SYS_rt_sigtimedwait if c == 0 => Call::Signal,
            libc::SYS_openat => Call::Open {
                path: self.path(b)?,
                writes: c as i32 & libc::O_ACCMODE == libc::O_WRONLY,
            },
            libc::SYS_flock => Call::FileLock(a as i32),
            libc::SYS_fcntl if matches!(b as i32, libc::F_SETLKW | libc::F_OFD_SETLKW) => {
                Call::FileLock(a as i32)
            }
            _ => return None,
        })
    }

    fn bytes(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        self.memory
            .as_ref()?
            .read_exact_at(&mut bytes, address)
            .ok()?;
        Some(bytes)
    }

    fn array<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        self.bytes(address, N as u64)?.try_into().ok()
    }

    fn path(&self, address: u64) -> Option<PathBuf> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let length = self.memory.as_ref()?.read_at(&mut bytes, address).ok()?;
        Some(
            OsStr::from_bytes(
                CStr::from_bytes_until_nul(&bytes[..length])
                    .ok()?
                    .to_bytes(),
            )
            .into(),
        )
    }

    fn futex(&self, word: u64, operation: i32, value: u32, limit: u64) -> Option<Futex> {
        let waits = matches!(
            operation & libc::FUTEX_CMD_MASK,
            libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET
        );
        let part = |offset: u64| {
            self.array(limit.wrapping_add(offset))
                .map(u64::from_ne_bytes)
        };
        waits.then(|| Futex {
            value,
            owner: self.array(word.wrapping_add(8)).map(u32::from_ne_bytes),
            is_shared: operation & libc::FUTEX_PRIVATE_FLAG == 0,
            is_timed: limit != 0,
            seconds: part(0).filter(|_| part(8) == Some(0)),
        })
    }

    /// An array of `pollfd`.
    fn polled(&self, address: u64, count: u64) -> Option<Vec<(i32, bool)>> {
        let bytes = self.bytes(
            address,
            Some(count).filter(|&count| count <= MOST_POLLED)? * 8,
        )?;
        let entries = bytes
            .as_chunks::<8>()
            .0
            .iter()
            .map(|&[a, b, c, d, e, f, ..]| {
                (
                    i32::from_ne_bytes([a, b, c, d]),
                    i16::from_ne_bytes([e, f]).cast_unsigned().into(),
                )
            });
        Some(
            entries
                .filter(|entry| entry.0 >= 0)
                .flat_map(directions)
                .collect(),
        )
    }

    /// An `fd_set`.
    fn selected(&self, count: u64, address: u64, writes: bool) -> Option<Vec<(i32, bool)>> {
        let count = if address == 0 {
            0
        } else {
            Some(count as u32).filter(|&count| u64::from(count) <= MOST_POLLED)?
        };
        let bytes = self.bytes(address, u64::from(count).div_ceil(64) * 8)?;
        let is_set = |bit: &u32| {
            u64::from_ne_bytes(bytes.as_chunks().0[*bit as usize / 64]) >> (bit % 64) & 1 == 1
        };
        Some(
            (0..count)
                .filter(is_set)
                .map(|bit| (bit.cast_signed(), writes))
                .collect(),
        )
    }

    /// An epoll's lines read `tfd: 5 events: 8000201d ...`.
    fn registered(&self, epoll: i32) -> Option<Vec<(i32, bool)>> {
        let entry = |line: &str| {
            let mut words = line.strip_prefix("tfd:")?.split_whitespace();
            Some((
                words.next()?.parse().ok()?,
                u32::from_str_radix(words.nth(1)?, 16).ok()?,
            ))
        };
        Some(
            files::details(self.process, epoll)?
                .lines()
                .filter_map(entry)
                .flat_map(directions)
                .collect(),
        )
    }
}

/// One that asks for neither still hears of a hang-up, as a reader does.
fn directions((descriptor, events): (i32, u32)) -> impl Iterator<Item = (i32, bool)> {
    let has = |event: i16| events & event as u32 != 0;
    let reads = has(libc::POLLIN) || !has(libc::POLLOUT);
    [
        reads.then_some((descriptor, false)),
        has(libc::POLLOUT).then_some((descriptor, true)),
    ]
    .into_iter()
    .flatten()
}
