//! A scripted node as a hang shows it, and the making of edits to its script.

use forebay_model::process::Step;
use forebay_model::process::script::{Mention, mentions, walk};
use forebay_model::{Draft, Hang, Node, Process, Wait};

use crate::fix::answer::{Rewrite, RewriteKind};
use crate::fix::locking::{Locks, Path};
use crate::variants::size;

/// Each edit holds a copy of the process, so a hang gets only so many, and fewer in a large process.
pub(super) fn most_suggested(process: &Process) -> usize {
    const ALL_COPIES: u64 = 60_000;
    (ALL_COPIES.strict_div(size(process.draft()))).clamp(8, 200) as usize
}

/// A process with one edit, or with several of one kind.
pub(in crate::fix) struct Edited {
    pub rewrites: Vec<Rewrite>,
    pub draft: Draft,
}

impl Edited {
    pub(super) fn new(kind: RewriteKind, node: &str, subject: &str, draft: Draft) -> Self {
        let rewrite = Rewrite {
            kind,
            node: node.to_owned(),
            subject: subject.to_owned(),
        };
        Self {
            rewrites: vec![rewrite],
            draft,
        }
    }

    pub fn kind(&self) -> RewriteKind {
        self.rewrites[0].kind
    }
}

pub(super) struct Suspect<'a> {
    pub process: &'a Process,
    pub hang: &'a Hang,
    pub locks: &'a Locks<'a>,
    pub most_edits: usize,
    pub index: usize,
    pub node: &'a Node,
    pub script: &'a [Step],
}

impl<'a> Suspect<'a> {
    pub fn all(
        process: &'a Process,
        hang: &'a Hang,
        locks: &'a Locks<'a>,
    ) -> impl Iterator<Item = Self> {
        let (nodes, most_edits) = (process.nodes().iter().enumerate(), most_suggested(process));
        nodes.filter_map(move |(index, node)| {
            Some(Self {
                process,
                hang,
                locks,
                most_edits,
                index,
                node,
                script: node.script.as_deref()?,
            })
        })
    }

    /// Whether the step, or one within it, is of the kind at which the node waits for ever.
    pub fn may_wait_at(&self, step: &Step) -> bool {
        let mentions = mentions(std::slice::from_ref(step));
        let mut waits = (self.hang.blocked.iter()).filter(|blocked| blocked.node == self.index);
        waits.any(|blocked| {
            (mentions.iter()).any(|mention| is_wait(self.process, &blocked.on, mention))
        })
    }

    /// Every list of steps in the script, the outer ones first.
    pub fn lists(&self) -> Vec<(Path, &'a [Step])> {
        let mut lists = vec![(Path::new(), self.script)];
        for next in 0.. {
            let Some((path, steps)) = lists.get(next).cloned() else {
                break;
            };
            for (position, step) in steps.iter().enumerate() {
                let branches = step.branches().into_iter().enumerate();
                lists.extend(branches.map(|(branch, steps)| {
                    ([&path[..], &[(position, branch)]].concat(), &steps[..])
                }));
            }
        }
        lists
    }

    pub fn rewrite(&self, kind: RewriteKind, subject: &str) -> Rewrite {
        Rewrite {
            kind,
            node: self.node.name.clone(),
            subject: subject.to_owned(),
        }
    }

    /// Suggests a `change` of one list, and gives the draft for any further changes.
    pub fn edit<'e>(
        &self,
        edits: &'e mut Vec<Edited>,
        (kind, subject): (RewriteKind, &String),
        path: &[(usize, usize)],
        change: impl FnOnce(&mut Vec<Step>),
    ) -> Option<&'e mut Draft> {
        if edits.len() >= self.most_edits {
            return None;
        }
        let mut draft = self.process.to_draft();
        change(list_at(draft.nodes[self.index].script.as_mut()?, path));
        edits.push(Edited::new(kind, &self.node.name, subject, draft));
        edits.last_mut().map(|edited| &mut edited.draft)
    }
}

/// Whether a thread may be in this wait at a step that has this mention.
pub(super) fn is_wait(process: &Process, wait: &Wait, mention: &Mention) -> bool {
    match (wait, *mention) {
        (&Wait::Send { copy, .. }, Mention::Writes(name))
        | (&Wait::Receive { copy }, Mention::Reads(name)) => process.queue_of(copy).name == *name,
        (&Wait::Acquire { permits, .. }, Mention::Acquires(name, ..)) => {
            process.permits()[permits].name == *name
        }
        (&Wait::When { variable, .. }, Mention::Tests(name)) => {
            process.variables()[variable].name == *name
        }
        (Wait::After { .. }, Mention::Awaits(_)) => true,
        _ => false,
    }
}

pub(super) fn list_at<'s>(steps: &'s mut Vec<Step>, path: &[(usize, usize)]) -> &'s mut Vec<Step> {
    path.iter().fold(steps, |list, &(position, branch)| {
        list[position].branches_mut().swap_remove(branch)
    })
}

/// Moves a step, so that it then stands at `to`.
pub(super) fn shift(steps: &mut Vec<Step>, from: usize, to: usize) {
    let step = steps.remove(from);
    steps.insert(to, step);
}

/// Takes these steps out of a list, and out of all lists within it.
pub(super) fn remove_all(steps: &mut Vec<Step>, is_gone: &impl Fn(&Step) -> bool) {
    steps.retain(|step| !is_gone(step));
    for branch in steps.iter_mut().flat_map(Step::branches_mut) {
        remove_all(branch, is_gone);
    }
}

/// Whether any of the steps, or of those within them, is `wanted`.
pub(super) fn has_step(steps: &[Step], wanted: impl Fn(&Step) -> bool) -> bool {
    let mut found = false;
    walk(steps, 0, &mut |step, _| found |= wanted(step));
    found
}

pub(super) fn is_jump(step: &Step) -> bool {
    matches!(step, Step::Stop | Step::Break)
}

/// Adds a step where a list ends or stops: the whole script first, and then each branch.
pub(super) fn on_exit(
    suspect: &Suspect<'_>,
    what: (RewriteKind, &String),
    step: &Step,
    edits: &mut Vec<Edited>,
) {
    for (path, steps) in suspect.lists() {
        let exit = steps.iter().position(is_jump);
        // A drain in the middle of a loop would throw away what later rounds are there to handle.
        if what.0 != RewriteKind::DrainOnExit || exit.is_some() || path.is_empty() {
            suspect.edit(edits, what, &path, |steps| {
                steps.insert(exit.unwrap_or(steps.len()), step.clone())
            });
        }
    }
}
