//! Permits: a count of those that are free, and a line of those who wait.
//!
//! An entry of the line has a thread, the position of its arm, and the number that it asks for. It
//! has its permits once a release has taken it out.

use forebay_model::Process;

use super::queries::{most_claims, most_threads};
use super::syntax::{atomic, comment_text, guarded, one_of, repeat, sequence, when};

pub(super) struct Permits<'a> {
    id: usize,
    name: &'a str,
    count: u64,
    /// The entries that could wait together.
    places: u64,
}

impl<'a> Permits<'a> {
    pub fn new(process: &'a Process, id: usize) -> Self {
        let shared = &process.permits()[id];
        let threads = shared
            .waiters
            .iter()
            .map(|&node| most_threads(process, node) * most_claims(&process.nodes()[node]).max(1));
        Self {
            id,
            name: &shared.name,
            count: process.draft().permits[&shared.name].count,
            places: threads.sum::<u64>().max(1),
        }
    }

    pub fn named(process: &'a Process, name: &str) -> Self {
        let id = process
            .permits()
            .iter()
            .position(|shared| shared.name == name);
        Self::new(process, id.expect("a script names only declared permits"))
    }

    /// An upper bound on its share of a state.
    pub fn bytes(&self) -> u64 {
        24 + 12 * self.places
    }

    pub fn declaration(&self) -> String {
        let Self {
            id, count, places, ..
        } = self;
        let name = comment_text(self.name);
        format!(
            "int free{id} = {count}; chan line{id} = [{places}] of {{ byte, int, int }}; /* the permits {name} */"
        )
    }

    /// The condition that a newcomer gets so many at once.
    pub fn are_free(&self, count: u64) -> String {
        format!("(len(line{0}) == 0 && free{0} >= {count})", self.id)
    }

    pub fn take(&self, count: u64) -> String {
        format!("free{0} = free{0} - {count}", self.id)
    }

    /// A full line must not pass for a wait.
    pub fn join(&self, arm: usize, count: u64) -> String {
        format!(
            "assert(nfull(line{0})); line{0}!_pid, {arm}, {count}",
            self.id
        )
    }

    /// The condition that an arm which has joined the line still waits in it.
    pub fn is_waiting(&self, arm: usize) -> String {
        format!("(line{}??[eval(_pid), {arm}, _])", self.id)
    }

    /// Withdraws an arm which has joined the line, or gives back what it was handed.
    pub fn leave(&self, arm: usize, count: u64) -> String {
        let withdraw = format!("line{}??eval(_pid), {arm}, _", self.id);
        one_of([
            guarded(&self.is_waiting(arm), sequence([withdraw, self.release(0)])),
            guarded("else", self.release(count)),
        ])
    }

    pub fn acquire(&self, count: u64) -> String {
        let arrive = one_of([
            guarded(&self.are_free(count), self.take(count)),
            guarded("else", self.join(0, count)),
        ]);
        sequence([atomic(arrive), format!("!{}", self.is_waiting(0))])
    }

    pub fn release(&self, count: u64) -> String {
        let id = self.id;
        let serve_the_first = sequence([
            when(&format!("len(line{id}) == 0"), "break".into()),
            format!("line{id}?<_, _, stretch>"),
            when(&format!("stretch > free{id}"), "break".into()),
            format!("line{id}?_, _, _; free{id} = free{id} - stretch"),
        ]);
        atomic(sequence([
            format!("free{id} = MIN(free{id} + {count}, {})", self.count),
            repeat([serve_the_first]),
            "stretch = 0".into(),
        ]))
    }
}
