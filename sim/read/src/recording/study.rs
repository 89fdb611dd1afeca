//! All that a set of runs shows about a program.

use std::collections::{BTreeMap, BTreeSet};

use forebay_model::words::name;

use super::crews::{self, Crew};
use super::file::{Recording, Site};
use super::hidden::{self, HiddenWait, Point};
use super::model::{self, Model, Worker};
use super::op::{Deed, Op, Trace};
use super::pipes::{self, Pipe};
use super::sample::{Gap, Sample};
use super::shape::{self, Rigour, Shape};
use super::traces::{self, Line, Member, Reading};

/// Runs, with their pipes and crews.
pub struct Study<'a> {
    samples: &'a [Sample],
    pipes: Vec<Pipe>,
    concurrent: BTreeSet<&'a Site>,
    crews: Vec<Crew<'a>>,
}

/// Where the members of a crew were when a run came to rest.
#[derive(Clone, Debug)]
pub struct Standing {
    pub crew: String,
    /// Where it does most of its work.
    pub site: Option<Site>,
    /// The pipes that it sends to.
    pub writes: Vec<usize>,
    /// The most that it has had in a run.
    pub members: u64,
    /// How many were held at a channel.
    pub held: u64,
    /// How far each other one had got, unless it had nothing left to do. Those that had done
    /// nothing yet, and perhaps were never spawned, stand once for all.
    pub outside: Vec<Point>,
}

impl<'a> Study<'a> {
    pub fn new(samples: &'a [Sample]) -> Result<Self, Gap> {
        let (pipes, concurrent) = (pipes::find(samples)?, crews::concurrent_sites(samples));
        let members = samples.iter().enumerate().flat_map(|(index, sample)| {
            crews::members(&sample.recording, index, &pipes, &concurrent)
        });
        let crews = crews::find(members.collect(), samples.len());
        Ok(Self {
            samples,
            pipes,
            concurrent,
            crews,
        })
    }

    pub fn pipes(&self) -> &[Pipe] {
        &self.pipes
    }

    /// The process that the runs and the hidden waits add up to.
    pub fn model(&self, title: &str, waits: &[HiddenWait]) -> Result<Model, Gap> {
        let worker = |crew: usize| {
            let crew = &self.crews[crew];
            let shape = self.shape(crew, waits).ok_or_else(|| Gap {
                message: format!(
                    "what {} does follows no pattern over the sizes",
                    name(&crew.name)
                ),
                place: crew.site(|_| true).map(Site::place),
            })?;
            let sizes = self.samples.iter().map(|sample| sample.rows);
            let headcounts = sizes.zip(crew.headcounts(self.samples.len())).collect();
            Ok(Worker {
                crew,
                shape,
                headcounts,
            })
        };
        let workers: Vec<Worker<'_>> = (0..self.crews.len())
            .map(worker)
            .collect::<Result<_, Gap>>()?;
        model::assemble(title, &self.pipes, &workers, waits)
    }

    fn shape(&self, crew: &Crew<'a>, waits: &[HiddenWait]) -> Option<Shape> {
        let lost = BTreeSet::from_iter(crew.members.iter().flat_map(Member::lost_lines));
        let traces = |reading: Reading<'_>| {
            let mut traces = self.traces(crew, reading);
            let writes = |pipe: usize| crew.writes().any(|written| written == pipe);
            hidden::insert(waits, (&crew.name, &writes), self.pipes.len(), &mut traces);
            traces
        };
        let blocking = traces(Reading::Waits(&lost));
        // The place of a hidden wait is counted in the blocking reading.
        let is_waiter = |wait: &HiddenWait| matches!(wait, HiddenWait::For { crew: own, .. } if *own == crew.name);
        let trying = tries(crew).filter(|_| !waits.iter().any(is_waiter));
        let tried = trying.and_then(|(line, deed)| {
            // A sender whose last try was in vain sheds rows, however many it has.
            let sheds =
                deed == Deed::TrySend && crew.members.iter().any(|member| member.gave_up_at(line));
            let rigour = if sheds { Rigour::Varied } else { Rigour::Exact };
            shape::find(&traces(Reading::Tries(line, deed)), rigour)
        });
        let mut rigours = [Rigour::Exact, Rigour::Ragged, Rigour::Varied].into_iter();
        tried.or_else(|| rigours.find_map(|rigour| shape::find(&blocking, rigour)))
    }

    fn traces(&self, crew: &Crew<'a>, reading: Reading<'_>) -> Vec<Trace> {
        let trace = |member: &Member<'_>| {
            let (ops, is_cut) = member.trace(&self.pipes, reading);
            Trace {
                ops,
                sample: member.sample,
                rows: self.samples[member.sample].rows,
                copies: member.actor.copies,
                is_cut,
            }
        };
        let mut traces = Vec::from_iter(crew.members.iter().map(trace));
        // An end that several threads share is dropped by whichever is last.
        let closes = |trace: &Trace| {
            BTreeSet::from_iter(trace.ops.iter().copied().filter(|op| op.is_close()))
        };
        let whole = traces.iter().filter(|trace| !trace.is_cut).map(closes);
        let always = whole.reduce(|all, these| &all & &these).unwrap_or_default();
        for trace in &mut traces {
            trace.ops.retain(|op| !op.is_close() || always.contains(op));
        }
        share_last_ends(&mut traces);
        traces
    }

    /// One for each crew, in a run of a size that was studied.
    pub fn standings(&self, rows: u64, recording: &Recording) -> Vec<Standing> {
        let members = crews::members(recording, 0, &self.pipes, &self.concurrent);
        let none = BTreeSet::new();
        let ops =
            |member: &Member<'_>| traces::ops(&member.calls, &self.pipes, Reading::Waits(&none));
        let standing = |(index, crew): (usize, &Crew<'a>)| {
            let finished = crew
                .members
                .iter()
                .filter(|member| self.samples[member.sample].rows == rows);
            let finished: Vec<Vec<Op>> = finished.map(ops).collect();
            let headcounts = crew.headcounts(self.samples.len());
            let mut standing = Standing {
                crew: crew.name.clone(),
                site: crew.site(|_| true).cloned(),
                writes: crew.writes().collect(),
                held: 0,
                outside: Vec::new(),
                members: headcounts.iter().copied().max().unwrap_or(0),
            };
            let in_sample = members
                .iter()
                .filter(|member| crews::crew_of(&self.crews, member) == Some(index));
            let samples = Vec::from_iter(in_sample);
            for member in &samples {
                let done = ops(member);
                let point = Point::after(&done);
                let has_more = |whole: &Vec<Op>| point.index_in(whole) < whole.len();
                let has_let_go =
                    member.actor.is_task && done.last().is_some_and(|op| op.is_close());
                if member.is_held() {
                    standing.held += member.actor.copies;
                } else if !member.actor.has_ended && !has_let_go && finished.iter().any(has_more) {
                    standing.outside.push(point);
                }
            }
            let present: u64 = samples.iter().map(|member| member.actor.copies).sum();
            let expected = headcounts.into_iter().min();
            let is_missing = present < expected.unwrap_or(0).max(1);
            if is_missing && finished.iter().any(|whole| !whole.is_empty()) {
                standing.outside.push(Point::default());
            }
            standing
        };
        self.crews.iter().enumerate().map(standing).collect()
    }
}

/// Workers that share a fused iterator all stop at its end, but only the first of them sees it.
fn share_last_ends(traces: &mut [Trace]) {
    let work = |trace: &Trace| {
        trace
            .ops
            .iter()
            .rposition(|op| !op.is_close())
            .map_or(0, |last| last + 1)
    };
    let last_end = |trace: &Trace| {
        let last = *trace.ops[..work(trace)].last()?;
        (last.deed == Deed::End).then_some((trace.sample, last))
    };
    let ends = BTreeMap::from_iter(traces.iter().filter_map(last_end));
    for trace in traces.iter_mut().filter(|trace| !trace.is_cut) {
        if let Some(&end) = ends
            .get(&trace.sample)
            .filter(|end| !trace.ops.contains(end))
        {
            trace.ops.insert(work(trace), end);
        }
    }
}

/// The crew's one line that ever missed, and what it would be doing if it went on regardless.
fn tries<'a>(crew: &Crew<'a>) -> Option<(Line<'a>, Deed)> {
    let calls = crew
        .members
        .iter()
        .flat_map(|member| member.split_at_exit().0);
    let missed = calls
        .filter(|call| call.is_miss())
        .filter_map(|call| call.line());
    let [line] = Vec::from_iter(BTreeSet::from_iter(missed))[..] else {
        return None;
    };
    let deed = match line.0.is_sending {
        true => Deed::TrySend,
        false if crew.members.iter().all(|member| member.sweeps(line)) => Deed::Sweep,
        false => Deed::TryReceive,
    };
    Some((line, deed))
}
