//! Each thread's and task's own part of the recording: what it has done, and what it waits to do.

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroU32;
use std::thread::{self, ThreadId};

use super::file::Words;
use super::fold::Loops;
use super::format::{Act, Outcome, actor, kind};

/// An actor that seems done keeps its record until so many others seem done too. Nothing tells when
/// a task ends, and one that has dropped an end may yet go on.
const KEPT_WHEN_DONE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Thread(ThreadId),
    Task(tokio::task::Id),
}

impl Identity {
    pub(super) fn current() -> Self {
        tokio::task::try_id().map_or_else(|| Self::Thread(thread::current().id()), Self::Task)
    }
}

/// The number by which Linux knows the calling thread, or 0.
fn thread_number() -> u64 {
    let path = std::fs::read_link("/proc/thread-self").unwrap_or_default();
    let number = path
        .file_name()
        .and_then(|name| name.to_str()?.parse().ok());
    number.unwrap_or(0)
}

/// A call under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ticket {
    actor: u32,
    number: NonZeroU32,
}

struct Pending {
    number: NonZeroU32,
    event: u64,
    is_sending: bool,
    /// Another call of the same actor has completed meanwhile.
    overtaken: bool,
}

struct Actor {
    identity: Identity,
    record: usize,
    stack: Vec<u64>,
    /// The items for which the file's stack has room.
    room: usize,
    pending: Vec<Pending>,
    seems_done: bool,
    is_listed_as_done: bool,
}

#[derive(Default)]
pub(super) struct Actors {
    all: Vec<Actor>,
    by_identity: HashMap<Identity, usize>,
    loops: Loops,
    calls: u32,
    done: VecDeque<usize>,
    /// For the flags and stack of an actor that is done: the one that stands for its later twins.
    twins: HashMap<(u64, Vec<u64>), Option<usize>>,
    names: HashMap<String, u64>,
}

impl Actors {
    /// The number of the caller.
    pub(super) fn current(&mut self, words: &mut Words) -> Option<usize> {
        let identity = Identity::current();
        if let Some(&number) = self.by_identity.get(&identity) {
            return Some(number);
        }
        let (name, flags) = match identity {
            Identity::Thread(_) => (self.name(words)?, thread_number() << actor::FLAG_BITS),
            Identity::Task(_) => (0, actor::IS_TASK),
        };
        let number = match self.retire_one(words) {
            Some(number) => number,
            None => {
                self.all.push(Actor {
                    identity,
                    record: words.append(kind::ACTOR, &[0; actor::HEIGHT])?,
                    stack: Vec::new(),
                    room: 0,
                    pending: Vec::new(),
                    seems_done: false,
                    is_listed_as_done: false,
                });
                self.all.len() - 1
            }
        };
        let own = &mut self.all[number];
        (own.identity, own.seems_done) = (identity, false);
        own.stack.clear();
        words.set(own.record + actor::HEIGHT, 0);
        words.set(own.record + actor::NAME, name);
        words.set(own.record + actor::FLAGS, flags);
        words.set(own.record + actor::COPIES, 1);
        self.by_identity.insert(identity, number);
        Some(number)
    }

    /// The calling thread's name, less a number at its end, which would make each one's differ.
    fn name(&mut self, words: &mut Words) -> Option<u64> {
        let thread = thread::current();
        let name = thread.name().unwrap_or_default();
        let name = name.trim_end_matches(|c: char| !c.is_alphabetic());
        if let Some(&place) = self.names.get(name) {
            return Some(place);
        }
        let place = words.append_text(name)? as u64;
        self.names.insert(name.to_owned(), place);
        Some(place)
    }

    /// Frees the record of an actor that is long done, by counting it as a copy of a twin. So a task
    /// for each row takes no room for each row.
    fn retire_one(&mut self, words: &mut Words) -> Option<usize> {
        while self.done.len() > KEPT_WHEN_DONE {
            let number = self.done.pop_front()?;
            let own = &mut self.all[number];
            own.is_listed_as_done = false;
            if !own.seems_done || !own.pending.is_empty() {
                continue;
            }
            let flags = words.get(own.record + actor::FLAGS) % (1 << actor::FLAG_BITS);
            let key = (flags, own.stack.clone());
            // The first of its kind stays, as it is the likeliest to be one that goes on.
            let Some(twin) = self.twins.get_mut(&key) else {
                self.twins.insert(key, None);
                continue;
            };
            self.by_identity.remove(&own.identity);
            let copies = *twin.get_or_insert(own.record) + actor::COPIES;
            if copies != own.record + actor::COPIES {
                words.set(own.record + actor::COPIES, 0);
                words.set(copies, words.get(copies) + 1);
                return Some(number);
            }
        }
        None
    }

    pub(super) fn begin(&mut self, words: &mut Words, act: Act, event: u64) -> Option<Ticket> {
        let actor = self.current(words)?;
        self.calls = self.calls.wrapping_add(1);
        let number = NonZeroU32::new(self.calls).unwrap_or(NonZeroU32::MAX);
        self.all[actor].pending.push(Pending {
            number,
            event,
            is_sending: act.is_sending(),
            overtaken: false,
        });
        self.all[actor].show_wait(words);
        let actor = actor as u32;
        Some(Ticket { actor, number })
    }

    /// Takes a call off its actor's list, and tells whether it was overtaken.
    pub(super) fn withdraw(&mut self, words: &mut Words, ticket: Ticket) -> bool {
        let own = &mut self.all[ticket.actor as usize];
        let position = own
            .pending
            .iter()
            .position(|own| own.number == ticket.number);
        let overtaken = position.is_some_and(|position| own.pending.remove(position).overtaken);
        own.show_wait(words);
        overtaken
    }

    /// Adds an event to what the caller has done.
    pub(super) fn add(
        &mut self,
        words: &mut Words,
        (act, outcome): (Act, Outcome),
        event: u64,
        ticket: Option<Ticket>,
    ) -> Option<()> {
        let number = self.current(words)?;
        let own = &mut self.all[number];
        let store = |body: &[u64]| Some(words.append(kind::LOOP, body)? as u64);
        let unchanged = self.loops.push(&mut own.stack, event, store)?;
        own.show_stack(words, unchanged)?;
        own.seems_done = false;
        if let Some(ticket) = ticket {
            let overtaken = self.withdraw(words, ticket);
            let own = &mut self.all[number];
            if outcome != Outcome::Missed {
                own.pending.iter_mut().for_each(|own| own.overtaken = true);
                if overtaken {
                    own.flag(words, actor::IS_CONCURRENT);
                }
            }
        }
        if act.is_drop() && matches!(self.all[number].identity, Identity::Task(_)) {
            self.note_done(number);
        }
        Some(())
    }

    pub(super) fn end_thread(&mut self, words: &mut Words) {
        if let Some(&number) = self.by_identity.get(&Identity::current()) {
            self.all[number].flag(words, actor::HAS_ENDED);
            self.note_done(number);
        }
    }

    fn note_done(&mut self, number: usize) {
        let own = &mut self.all[number];
        own.seems_done = true;
        if !std::mem::replace(&mut own.is_listed_as_done, true) {
            self.done.push_back(number);
        }
    }
}

impl Actor {
    fn flag(&self, words: &mut Words, flag: u64) {
        let at = self.record + actor::FLAGS;
        words.set(at, words.get(at) | flag);
    }

    /// Of several waits, a send says most about a hang.
    fn show_wait(&self, words: &mut Words) {
        let shown = self.pending.iter().max_by_key(|own| own.is_sending);
        words.set(
            self.record + actor::WAITING,
            shown.map_or(0, |own| own.event),
        );
    }

    /// Copies the stack to the file. The height is lowered first and raised last, so that a kill at
    /// any step leaves a true beginning of what the actor did.
    fn show_stack(&mut self, words: &mut Words, unchanged: usize) -> Option<()> {
        let height = self.record + actor::HEIGHT;
        words.set(height, unchanged as u64);
        if self.stack.len() > self.room {
            let mut larger = self.stack.clone();
            larger.resize(2 * self.stack.len() + 2, 0);
            let place = words.append(kind::STACK, &larger)?;
            words.set(self.record + actor::STACK, place as u64);
            self.room = larger.len();
        }
        let first = words.get(self.record + actor::STACK) as usize + 1;
        for (index, &item) in self.stack.iter().enumerate().skip(unchanged) {
            words.set(first + index, item);
        }
        words.set(height, self.stack.len() as u64);
        Some(())
    }
}
