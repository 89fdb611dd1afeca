//! The pipes, FIFOs and sockets that a process has open.

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;

use procfs::process::{FDInfo, FDPermissions, FDTarget, Process};
use rustix::fs::{Mode, OFlags};

/// A descriptor of a pipe, a FIFO or a socket.
#[derive(Clone, Debug)]
pub(super) struct End {
    pub(super) process: u32,
    pub(super) descriptor: i32,
    /// The device and the inode.
    pub(super) identity: (u64, u64),
    pub(super) reads: bool,
    pub(super) writes: bool,
    pub(super) is_socket: bool,
    /// That of a FIFO.
    pub(super) path: Option<PathBuf>,
}

pub(super) fn link(process: u32, descriptor: i32) -> String {
    format!("/proc/{process}/fd/{descriptor}")
}

/// What the kernel adds about a descriptor: see proc_pid_fdinfo(5).
pub(super) fn details(process: u32, descriptor: i32) -> Option<String> {
    fs::read_to_string(format!("/proc/{process}/fdinfo/{descriptor}")).ok()
}

pub(super) fn ends(process: &Process) -> Vec<End> {
    let all = process.fd().into_iter().flatten().flatten();
    all.filter_map(|file| End::of(process.pid.cast_unsigned(), file))
        .collect()
}

/// The ends of pipes that `host` has no part in.
pub(super) fn inner_pipes(process: &Process, host: u32) -> Vec<End> {
    let outer = Process::new(host.cast_signed())
        .map(|process| ends(&process))
        .unwrap_or_default();
    let mut held = ends(process);
    held.retain(|end| !end.is_socket && outer.iter().all(|other| other.identity != end.identity));
    held
}

impl End {
    fn of(process: u32, file: FDInfo) -> Option<Self> {
        let mode = file.mode();
        let path = match file.target {
            FDTarget::Path(path) => Some(path),
            FDTarget::Pipe(_) | FDTarget::Socket(_) => None,
            _ => return None,
        };
        let about = fs::metadata(link(process, file.fd)).ok()?;
        let is_socket = about.file_type().is_socket();
        (is_socket || about.file_type().is_fifo()).then(|| Self {
            process,
            descriptor: file.fd,
            identity: (about.dev(), about.ino()),
            reads: mode.contains(FDPermissions::READ),
            writes: mode.contains(FDPermissions::WRITE),
            is_socket,
            path,
        })
    }

    /// Whether these are opposite ends of one pipe.
    pub(super) fn faces(&self, other: &Self) -> bool {
        let is_opposite = (self.reads && other.writes) || (self.writes && other.reads);
        !self.is_socket && self.identity == other.identity && is_opposite
    }

    /// Another end of the same kind, which changes nothing for the pipe while this one is open.
    pub(super) fn open(&self) -> Option<File> {
        let access = if self.reads {
            OFlags::RDONLY
        } else {
            OFlags::WRONLY
        };
        let flags = access | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
        let file = File::from(
            rustix::fs::open(link(self.process, self.descriptor), flags, Mode::empty()).ok()?,
        );
        // The descriptor may stand for something else by now.
        let about = file.metadata().ok()?;
        ((about.dev(), about.ino()) == self.identity).then_some(file)
    }

    /// The bytes in a pipe, and its capacity.
    pub(super) fn level(&self) -> Option<(u64, u64)> {
        let file = (!self.is_socket).then(|| self.open())??;
        let capacity = rustix::pipe::fcntl_getpipe_size(&file).ok()?;
        Some((rustix::io::ioctl_fionread(&file).ok()?, capacity as u64))
    }
}
