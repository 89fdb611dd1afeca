//! Finds the threads and tasks that do the same work. Each such *crew* becomes one node.

use std::collections::{BTreeMap, BTreeSet};

use forebay::record::format::Outcome;

use super::file::{Recording, Site};
use super::pipes::{Pipe, pipes_of};
use super::sample::{Sample, unused_name};
use super::traces::{Call, End, Line, Member};

/// What tells a member from those of other crews.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Kind<'a> {
    is_main: bool,
    ends: BTreeSet<End>,
    first: Option<Line<'a>>,
}

pub(super) struct Crew<'a> {
    pub(super) name: String,
    pub(super) members: Vec<Member<'a>>,
    /// How often it was at each line.
    lines: BTreeMap<Line<'a>, u64>,
    kind: Kind<'a>,
}

impl<'a> Kind<'a> {
    fn of(member: &Member<'a>) -> Self {
        Self {
            is_main: member.is_main(),
            ends: member.lines().map(|(end, _)| end).collect(),
            first: member.lines().next(),
        }
    }
}

impl<'a> Crew<'a> {
    /// Its members in each run.
    pub(super) fn headcounts(&self, samples: usize) -> Vec<u64> {
        let mut counts = vec![0; samples];
        for member in &self.members {
            counts[member.sample] += member.actor.copies;
        }
        counts
    }

    /// Where it most often works one of these ends.
    pub(super) fn site(&self, wanted: impl Fn(End) -> bool) -> Option<&'a Site> {
        let lines = self.lines.iter().filter(|((end, _), _)| wanted(*end));
        Some(lines.rev().max_by_key(|(_, times)| **times)?.0.1)
    }

    /// The same for each end.
    pub(super) fn sites(&self) -> impl Iterator<Item = (End, &'a Site)> {
        let ends = self.kind.ends.iter();
        ends.filter_map(|&end| Some((end, self.site(|other| other == end)?)))
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = usize> {
        let ends = self.kind.ends.iter();
        ends.filter(|end| end.is_sending).map(|end| end.pipe)
    }

    /// Whether one of this kind may be a member that did only a part of the work.
    fn admits(&self, kind: &Kind<'_>) -> bool {
        let begins_here = |first: Line<'_>| self.lines.keys().any(|line| *line == first);
        self.kind.is_main == kind.is_main
            && kind.ends.is_subset(&self.kind.ends)
            && kind.first.map_or(kind.is_main, begins_here)
    }

    fn take(&mut self, members: Vec<Member<'a>>) {
        for line in members.iter().flat_map(Member::lines) {
            *self.lines.entry(line).or_default() += 1;
        }
        self.members.extend(members);
    }
}

/// The crew of a member of any run, even one that hung.
pub(super) fn crew_of(crews: &[Crew<'_>], member: &Member<'_>) -> Option<usize> {
    let kind = Kind::of(member);
    let fitting = (0..crews.len()).filter(|&crew| crews[crew].admits(&kind));
    fitting.min_by_key(|&crew| {
        (
            crews[crew].kind.first != kind.first,
            crews[crew].kind.ends.len(),
        )
    })
}

/// The sites of the actors that run several futures side by side.
pub(super) fn concurrent_sites(samples: &[Sample]) -> BTreeSet<&Site> {
    let mut sites = BTreeSet::new();
    for Sample { recording, .. } in samples {
        for actor in recording.actors.iter().filter(|actor| actor.is_concurrent) {
            sites.extend(
                recording
                    .history(actor)
                    .filter_map(|event| event.site.as_ref()),
            );
        }
    }
    sites
}

/// The members of one run. The order in which side-by-side futures take turns says nothing, so each
/// of their ends becomes a member of its own. Trials then show whether one waits for another.
pub(super) fn members<'a>(
    recording: &'a Recording,
    sample: usize,
    pipes: &[Pipe],
    concurrent: &BTreeSet<&Site>,
) -> Vec<Member<'a>> {
    let numbers = pipes_of(pipes, recording);
    let call = |&event: &usize| {
        let event = &recording.events[event];
        let (pipe, is_sending) = (numbers[event.channel]?, event.act.is_sending());
        let end = End { pipe, is_sending };
        Some(Call { end, event })
    };
    let mut members = Vec::new();
    for actor in &recording.actors {
        let whole = Member {
            actor,
            sample,
            calls: actor.history.iter().filter_map(call).collect(),
            waiting: actor.waiting.as_ref().and_then(call),
        };
        if !whole.lines().any(|(_, site)| concurrent.contains(site)) {
            members.push(whole);
            continue;
        }
        members.extend(Kind::of(&whole).ends.into_iter().map(|end| Member {
            calls: Vec::from_iter(whole.calls.iter().copied().filter(|call| call.end == end)),
            waiting: whole.waiting.filter(|call| call.end == end),
            ..whole
        }));
    }
    members
}

pub(super) fn find<'a>(members: Vec<Member<'a>>, samples: usize) -> Vec<Crew<'a>> {
    let mut kinds: BTreeMap<Kind<'a>, Vec<Member<'a>>> = BTreeMap::new();
    for member in members {
        kinds.entry(Kind::of(&member)).or_default().push(member);
    }
    // The widest come first, so that they are there to admit the others.
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by_key(|(kind, _)| (!kind.is_main, usize::MAX - kind.ends.len()));
    let mut crews: Vec<Crew<'a>> = Vec::new();
    for (kind, members) in kinds {
        let mut crew = Crew {
            name: String::new(),
            members: Vec::new(),
            lines: BTreeMap::new(),
            kind,
        };
        crew.take(members);
        let counts = crew.headcounts(samples);
        let mut calls = crew.members.iter().flat_map(|member| &member.calls);
        let is_idle = !calls.any(|call| call.event.outcome == Outcome::Done && call.event.rows > 0);
        let is_chance = is_idle || counts.iter().any(|&count| count != counts[0]);
        let shares_a_line = |other: &Crew<'_>| {
            other.kind.is_main == crew.kind.is_main
                && crew.kind.ends.is_subset(&other.kind.ends)
                && crew.lines.keys().any(|line| other.lines.contains_key(line))
        };
        let home =
            (crews.iter()).rposition(|other| other.admits(&crew.kind) || shares_a_line(other));
        match home.filter(|_| is_chance) {
            Some(home) => crews[home].take(crew.members),
            // Any other that only drops its ends does what finishing does.
            None if crew.kind.is_main || crew.kind.first.is_some() => crews.push(crew),
            None => {}
        }
    }
    crews.sort_by_key(|crew| {
        (
            !crew.kind.is_main,
            crew.lines.keys().map(|line| line.1).min(),
        )
    });
    let mut names = BTreeSet::new();
    for crew in &mut crews {
        let first = crew.lines.keys().map(|line| line.1).min();
        crew.name = unused_name(&mut names, &crew.members[0].actor.title(first));
    }
    crews
}
