//! A scripted node as a hang shows it, and the making of edits to its script.

use forebay_model::process::Step;
use forebay_model::process::script::{Mention, mentions};
use forebay_model::{Draft, Hang, Node, Process, Wait};

use crate::fix::answer::{Rewrite, RewriteKind};

/// Each edit holds a copy of the process, so a hang gets no more than these.
const MOST_SUGGESTED: usize = 200;

/// A process with one edit.
pub(in crate::fix) struct Edited {
    pub rewrite: Rewrite,
    pub draft: Draft,
}

/// The way to a list of steps: at each level a step, and one of its branches.
pub(super) type Path = Vec<(usize, usize)>;

pub(super) struct Suspect<'a> {
    pub process: &'a Process,
    pub hang: &'a Hang,
    pub index: usize,
    pub node: &'a Node,
    pub script: &'a [Step],
}

impl<'a> Suspect<'a> {
    pub fn all(process: &'a Process, hang: &'a Hang) -> impl Iterator<Item = Self> {
        process
            .nodes()
            .iter()
            .enumerate()
            .filter_map(move |(index, node)| {
                let script = node.script.as_deref()?;
                Some(Self {
                    process,
                    hang,
                    index,
                    node,
                    script,
                })
            })
    }

    /// Whether the step, or one within it, is of the kind at which the node waits for ever.
    pub fn may_wait_at(&self, step: &Step) -> bool {
        let process = self.process;
        let waits = self
            .hang
            .blocked
            .iter()
            .filter(|own| own.node == self.index);
        let mentions = mentions(std::slice::from_ref(step));
        let is = |wait: &Wait, mention: &Mention| match (wait, *mention) {
            (&Wait::Send { copy, .. }, Mention::Writes(name))
            | (&Wait::Receive { copy }, Mention::Reads(name)) => {
                process.queue_of(copy).name == *name
            }
            (&Wait::Acquire { permits, .. }, Mention::Acquires(name, ..)) => {
                process.permits()[permits].name == *name
            }
            (&Wait::When { variable, .. }, Mention::Tests(name)) => {
                process.variables()[variable].name == *name
            }
            (Wait::After { .. }, Mention::Awaits(_)) => true,
            _ => false,
        };
        waits
            .into_iter()
            .any(|own| mentions.iter().any(|mention| is(&own.on, mention)))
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

    /// Suggests a `change` of one list, and gives the draft for any further changes.
    pub fn edit<'e>(
        &self,
        edits: &'e mut Vec<Edited>,
        (kind, subject): (RewriteKind, &String),
        path: &[(usize, usize)],
        change: impl FnOnce(&mut Vec<Step>),
    ) -> Option<&'e mut Draft> {
        if edits.len() >= MOST_SUGGESTED {
            return None;
        }
        let mut draft = self.process.to_draft();
        let mut list = draft.nodes[self.index].script.as_mut()?;
        for &(position, branch) in path {
            list = list[position].branches_mut().swap_remove(branch);
        }
        change(list);
        let rewrite = Rewrite {
            kind,
            node: self.node.name.clone(),
            subject: subject.clone(),
        };
        edits.push(Edited { rewrite, draft });
        edits.last_mut().map(|edited| &mut edited.draft)
    }
}

/// Moves a step, so that it then stands at `to`.
pub(super) fn shift(steps: &mut Vec<Step>, from: usize, to: usize) {
    let step = steps.remove(from);
    steps.insert(to, step);
}

/// Where a list is left early, by a `stop` or a `break` of its own.
pub(super) fn first_jump(steps: &[Step]) -> Option<usize> {
    steps
        .iter()
        .position(|step| matches!(step, Step::Stop | Step::Break))
}
