//! The processes that make up a program.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use forebay::record::format::FOLDER_VARIABLE;
use procfs::process::{Process, Stat};
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid,
};

use super::files::{self, End};
use super::look::{Member, look};
use crate::probe::system::scene::{Scene, Usage};

pub(in crate::probe) struct Family {
    /// All the others descend from these, or did.
    roots: Vec<u32>,
    /// The process that started it, whose pipes lead outside.
    host: u32,
    /// For a run of this process's own: the folder that its environment names.
    folder: Option<PathBuf>,
    pub(super) members: Vec<Member>,
    /// The system does not list some process's children.
    is_partial: bool,
    has_pipes: bool,
    refreshes: u32,
}

/// From now on, a descendant whose parent ends becomes a child of this process, and not of init.
pub(in crate::probe) fn adopt_orphans() {
    // Without it they are still ended with their process group.
    let _ = set_child_subreaper(Some(getpid()));
}

fn process(id: u32) -> Option<Process> {
    Process::new(id.cast_signed()).ok()
}

fn stat(id: u32) -> Option<Stat> {
    process(id)?.stat().ok()
}

fn parent(id: u32) -> Option<u32> {
    Some(stat(id)?.ppid.cast_unsigned()).filter(|&parent| parent > 0)
}

/// `None` if no thread's are listed.
fn children(process: &Process) -> Option<Vec<u32>> {
    let lists = process
        .tasks()
        .ok()?
        .flatten()
        .filter_map(|task| task.children().ok());
    lists.reduce(|all, more| [all, more].concat())
}

impl Family {
    fn new(roots: Vec<u32>, host: u32, folder: Option<PathBuf>) -> Self {
        Self {
            roots,
            host,
            folder,
            members: Vec::new(),
            is_partial: false,
            has_pipes: false,
            refreshes: 0,
        }
    }

    /// That of a child which leads its own process group.
    pub(in crate::probe) fn of_run(child: u32, folder: &Path) -> Self {
        Self::new(vec![child], std::process::id(), Some(folder.into()))
    }

    /// A process with its descendants, the ancestors that work with it, and their partners in a
    /// pipeline. Whatever started the caller is left out.
    pub(in crate::probe) fn around(id: u32) -> Result<Self, String> {
        let status = process(id).and_then(|process| process.status().ok());
        let mut top = status
            .ok_or("there is no such process")?
            .tgid
            .cast_unsigned();
        let callers = BTreeSet::from_iter(std::iter::successors(Some(std::process::id()), |&id| {
            parent(id)
        }));
        let group = |id: u32| stat(id).map(|stat| stat.pgrp);
        let ends = |id: u32| {
            process(id)
                .map(|process| files::ends(&process))
                .unwrap_or_default()
        };
        let meet = |these: &[End], other: &[End]| {
            these
                .iter()
                .any(|end| other.iter().any(|other| end.faces(other)))
        };
        while let Some(above) = parent(top).filter(|above| !callers.contains(above) && *above > 1) {
            if group(above) != group(top) && !meet(&ends(above), &ends(top)) {
                break;
            }
            top = above;
        }
        let mut family = Self::new(vec![top], parent(top).unwrap_or(0), None);
        let mut siblings = process(family.host)
            .as_ref()
            .and_then(children)
            .unwrap_or_default();
        // The children of init are no kin for that alone.
        let is_kin = |id: u32| family.host > 1 || group(id) == group(top);
        siblings
            .retain(|&sibling| sibling != top && !callers.contains(&sibling) && is_kin(sibling));
        loop {
            family.refresh();
            let held = Vec::from_iter(family.members.iter().flat_map(|member| ends(member.id)));
            let before = family.roots.len();
            let with_its_own = |id: u32| {
                let mut family = Self::new(vec![id], 0, None);
                family.refresh();
                Vec::from_iter(family.members.iter().flat_map(|member| ends(member.id)))
            };
            family.roots.extend(
                siblings.extract_if(.., |&mut sibling| meet(&held, &with_its_own(sibling))),
            );
            if family.roots.len() == before {
                return Ok(family);
            }
        }
    }

    /// This process's children that came from the run, other than its first.
    fn orphans(&self) -> Vec<u32> {
        let Some(folder) = &self.folder else {
            return Vec::new();
        };
        let is_marked = |id: u32| {
            let variables = process(id)
                .and_then(|process| process.environ().ok())
                .unwrap_or_default();
            variables
                .get(OsStr::new(FOLDER_VARIABLE))
                .is_some_and(|value| value == folder.as_os_str())
        };
        let is_ours = |&id: &u32| {
            stat(id).is_some_and(|stat| {
                stat.pgrp.cast_unsigned() == self.roots[0]
                    || self
                        .members
                        .iter()
                        .any(|known| (known.id, known.stat.starttime) == (id, stat.starttime))
                    || is_marked(id)
            })
        };
        let all = process(self.host)
            .as_ref()
            .and_then(children)
            .unwrap_or_default();
        all.into_iter()
            .filter(|id| !self.roots.contains(id))
            .filter(is_ours)
            .collect()
    }

    /// Finds the members anew.
    pub(in crate::probe) fn refresh(&mut self) -> Option<Usage> {
        let mut to_visit = self.orphans();
        // The program may be waiting for one of them to be gone.
        to_visit.retain(|&id| !reap(id, WaitOptions::NOHANG));
        to_visit.extend(&self.roots);
        (self.members, self.is_partial) = (Vec::new(), false);
        let mut usage = Usage::default();
        while let Some(id) = to_visit.pop() {
            let found = process(id).and_then(|process| Some((process.stat().ok()?, process)));
            let Some((stat, process)) = found.filter(|_| id != std::process::id()) else {
                continue;
            };
            let children = children(&process);
            self.is_partial |= children.is_none();
            to_visit.extend(children.unwrap_or_default());
            let ticks = stat.utime + stat.stime + (stat.cutime + stat.cstime).cast_unsigned();
            usage.processor += Duration::from_millis(ticks * 1_000 / procfs::ticks_per_second());
            usage.threads += stat.num_threads.cast_unsigned();
            usage.memory += stat.rss * procfs::page_size();
            usage.traffic += process.io().map_or(0, |io| io.rchar + io.wchar);
            // Files are slow to list, so that is done ever more rarely.
            if !self.has_pipes && self.refreshes > 1 && self.refreshes.is_power_of_two() {
                self.has_pipes = !files::inner_pipes(&process, self.host).is_empty();
            }
            self.members.push(Member { id, stat });
        }
        self.members.sort_by_key(|member| member.id);
        self.members.dedup_by_key(|member| member.id);
        self.refreshes = self.refreshes.wrapping_add(1);
        usage.has_pipes = self.has_pipes || self.members.len() > 1;
        Some(usage)
    }

    pub(super) fn host(&self) -> u32 {
        self.host
    }

    /// Whether some thread is running. That is quick to tell, and usual.
    pub(in crate::probe) fn is_running(&self) -> bool {
        let runs = |stat: &Stat| matches!(stat.state, 'R' | 'D');
        let threaded = self
            .members
            .iter()
            .filter(|member| member.stat.num_threads > 1);
        let mut tasks = threaded
            .filter_map(|member| process(member.id)?.tasks().ok())
            .flatten()
            .flatten();
        self.members.iter().any(|member| runs(&member.stat))
            || tasks.any(|task| task.stat().is_ok_and(|stat| runs(&stat)))
    }

    pub(in crate::probe) fn look(&self) -> Scene {
        let mut scene = look(&self.members, self.host);
        scene.is_partial |= self.is_partial;
        scene
    }

    /// Ends what is left of a run whose first process has gone. Only children are signalled, whose
    /// numbers cannot have passed to strangers. Each that dies hands over its own.
    pub(in crate::probe) fn end_orphans(&mut self) {
        loop {
            let mut orphans = self.orphans();
            orphans
                .retain(|&id| pid(id).is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok()));
            if orphans.is_empty() {
                return;
            }
            orphans
                .iter()
                .for_each(|&id| _ = reap(id, WaitOptions::empty()));
        }
    }
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.cast_signed())
}

/// Whether a child had ended.
fn reap(id: u32, options: WaitOptions) -> bool {
    pid(id).is_some_and(|pid| matches!(waitpid(Some(pid), options), Ok(Some(_))))
}
