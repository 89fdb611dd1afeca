//! A script as points and ways between them, with the counts of its loops left out.

use std::collections::{BTreeSet, HashMap};

use forebay_model::process::{Draft, Event, Like, Node, Step};

use crate::interpreter::{Task, Thread};
use crate::script_task::{Script, Steps};

/// The point after the last step.
const END: usize = 0;

#[derive(Default)]
pub struct Point<'a> {
    pub step: Option<&'a Step>,
    /// The points that can follow, each with the arm that leads there.
    pub next: Vec<(usize, Option<&'a Event>)>,
    /// The outermost loop that it is in, or is.
    round: Option<usize>,
}

pub struct Outline<'a> {
    draft: &'a Draft,
    pub points: Vec<Point<'a>>,
    pub first: usize,
    /// Each step's point, by the steps after it in its list.
    before: HashMap<Steps<'a>, usize>,
}

impl<'a> Outline<'a> {
    pub fn new(draft: &'a Draft, node: &'a Node) -> Self {
        let mut outline = Self {
            draft,
            points: vec![Point::default()],
            first: END,
            before: HashMap::new(),
        };
        outline.first = outline.add(node.script.as_deref().unwrap_or_default(), END, None, None);
        outline
    }

    /// Returns the first point of the steps, which lead on to `then`, or by a `break` to `exit`.
    fn add(
        &mut self,
        steps: &'a [Step],
        then: usize,
        exit: Option<usize>,
        round: Option<usize>,
    ) -> usize {
        let [step, rest @ ..] = steps else {
            return then;
        };
        let (after, this) = (self.add(rest, then, exit, round), self.points.len());
        self.points.push(Point::default());
        self.before.insert(Steps(rest), this);
        let is_loop = matches!(step, Step::Repeat { .. } | Step::Each { .. });
        let round = round.or(is_loop.then_some(this));
        let next = match step {
            Step::Stop => vec![(END, None)],
            Step::Break => vec![(exit.unwrap(), None)],
            Step::Repeat { times: None, body } => {
                vec![(self.add(body, this, Some(after), round), None)]
            }
            Step::Repeat { body, .. } | Step::Each { body, .. } => {
                vec![
                    (self.add(body, this, Some(after), round), None),
                    (after, None),
                ]
            }
            Step::Choose(branches) => (branches.iter())
                .map(|steps| (self.add(steps, after, exit, round), None))
                .collect(),
            Step::Select { arms, .. } => {
                let draft = self.draft;
                let is_go =
                    |name| draft.like == Some(Like::Go) && draft.channels.contains_key(name);
                let runs_dry = (arms.iter())
                    .all(|arm| matches!(&arm.on, Event::Receive(name) if !is_go(name)));
                (arms.iter())
                    .map(|arm| (self.add(&arm.then, after, exit, round), Some(&arm.on)))
                    .chain(runs_dry.then_some((exit.unwrap_or(after), None)))
                    .collect()
            }
            _ => vec![(after, None)],
        };
        let step = Some(step);
        self.points[this] = Point { step, next, round };
        this
    }

    /// The step that a thread is at. `None` before its script has begun.
    pub fn point_of(&self, thread: &Thread<'a>) -> Option<usize> {
        if let Some(Task::AwaitStart | Task::AwaitNodes) = thread.tasks.last() {
            return None;
        }
        // An `each` that waits for the rest of its rows has all of its body ahead.
        let mut runs = thread.tasks.iter().rev().filter_map(|task| match task {
            Task::Script(Script::Run(rest)) => self.before.get(rest),
            _ => None,
        });
        Some(runs.next().copied().unwrap_or(END))
    }

    /// Whether a point lies in a loop, and no way from the top of the outermost gets there without a wait.
    pub fn is_past_first_wait(&self, point: usize) -> bool {
        let has_loops = self.points.iter().any(|point| point.round.is_some());
        let Some(top) = (self.points[point].round).or((!has_loops).then_some(self.first)) else {
            return false;
        };
        let (mut seen, mut open) = (BTreeSet::new(), vec![top]);
        while let Some(point) = open.pop() {
            let waits = match self.points[point].step {
                Some(Step::Select { arms, .. }) => {
                    !(arms.iter()).any(|arm| matches!(arm.on, Event::Default | Event::Timeout))
                }
                Some(Step::Receive { .. } | Step::Drain(_) | Step::Each { .. }) => true,
                Some(Step::Send { .. } | Step::Acquire { .. } | Step::Wait(_)) => true,
                _ => false,
            };
            if seen.insert(point) && !waits {
                let ways = self.points[point].next.iter().filter(|(_, arm)| {
                    matches!(
                        arm,
                        None | Some(Event::Default | Event::Timeout | Event::When { .. })
                    )
                });
                open.extend(ways.map(|next| next.0));
            }
        }
        !seen.contains(&point)
    }

    /// The points that some way reaches with more of these permits taken than given back.
    pub fn holding(&self, name: &String) -> BTreeSet<usize> {
        let all = self.draft.permits[name].count;
        let (mut seen, mut open) = (BTreeSet::new(), vec![(self.first, 0)]);
        while let Some((point, held)) = open.pop() {
            if !seen.insert((point, held)) {
                continue;
            }
            for &(next, arm) in &self.points[point].next {
                let held: u64 = match (arm, self.points[point].step) {
                    (Some(Event::Acquire { permits, count }), _)
                    | (_, Some(Step::Acquire { permits, count }))
                        if permits == name =>
                    {
                        all.min(held + count)
                    }
                    (_, Some(Step::Release { permits, count })) if permits == name => {
                        held.saturating_sub(*count)
                    }
                    _ => held,
                };
                open.push((next, held));
            }
        }
        (seen
            .into_iter()
            .filter(|entry| entry.1 > 0)
            .map(|entry| entry.0))
        .collect()
    }
}
