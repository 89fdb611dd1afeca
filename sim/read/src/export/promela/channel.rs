//! A service's channel. Its items are all alike, so a count stands for them.
//!
//! With capacity 0 it is a rendezvous channel of SPIN's own. Such a statement can have no guard, so
//! its message carries one: the first fields match only where both offers stand. The second field
//! says whether the sender has a `default`, since two selects that do never meet.

use forebay_model::Process;
use forebay_model::process::script::Mention;
use forebay_model::process::{Capacity, Launch, Like, Queue};

use super::link::{Link, Offer};
use super::queries::first_threads;
use super::size::LARGEST_COUNT;
use super::syntax::{atomic, comment_text, guarded, one_of, when};

pub(super) struct Channel<'a> {
    id: usize,
    queue: &'a Queue,
    queue_index: usize,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    /// Go's, by any thread's `close`.
    Close,
    /// Go's, where no script has a say: when all its writers have finished.
    Finish,
    /// Rust's, when every writing thread has given up its share.
    Shares { is_read: bool },
}

fn needs_close(process: &Process, queue: &Queue) -> bool {
    let has_a_say = |mention| matches!(mention, Mention::Writes(name) | Mention::Closes(name, _) if *name == queue.name);
    queue.writers.is_empty()
        || queue
            .writers
            .iter()
            .any(|&node| process.wiring(node).launch == Launch::Spawned)
        || process
            .nodes()
            .iter()
            .flat_map(|node| node.mentions())
            .any(has_a_say)
}

impl<'a> Channel<'a> {
    pub fn new(process: &'a Process, id: usize) -> Self {
        let queue = process.queue_of(id);
        let ending = match process.draft().like {
            Some(Like::Rust) => Ending::Shares {
                is_read: !process.readers(id).is_empty(),
            },
            _ if needs_close(process, queue) => Ending::Close,
            _ => Ending::Finish,
        };
        Self {
            id,
            queue,
            queue_index: process.copies()[id].queue,
            ending,
        }
    }

    fn has_shares(&self) -> bool {
        matches!(self.ending, Ending::Shares { .. })
    }

    /// The condition that a send does not get through: it panics, or its item is lost.
    fn loses_items(&self) -> String {
        match self.ending {
            Ending::Close => format!("shut{}", self.id),
            Ending::Shares { is_read: true } => format!("(readers{} == 0)", self.id),
            Ending::Finish | Ending::Shares { is_read: false } => "false".into(),
        }
    }

    fn unless_shut(&self, code: String) -> String {
        one_of([format!("shut{} -> panic()", self.id), guarded("else", code)])
    }

    /// The condition that this thread may still receive.
    fn is_held(&self) -> String {
        match self.has_shares() {
            true => format!("!dropped{}", self.id),
            false => "true".into(),
        }
    }

    fn plain_meeting(&self, sends: bool) -> Option<String> {
        self.meeting(&Offer {
            sends,
            allowed: "true",
            has_default: false,
        })
    }
}

impl Link for Channel<'_> {
    fn id(&self) -> usize {
        self.id
    }

    fn bytes(&self) -> u64 {
        32
    }

    fn declaration(&self, process: &Process) -> String {
        let Self { id, queue, .. } = self;
        let mut code = format!("int waiting{id} = {};", queue.initial);
        if queue.is_rendezvous() {
            code += &format!(" chan meet{id} = [0] of {{ byte, bit }};");
        }
        match self.ending {
            Ending::Close => code += &format!(" bool shut{id};"),
            Ending::Finish => {}
            Ending::Shares { .. } => {
                code += &format!(
                    " byte readers{id} = {};",
                    first_threads(process, process.readers(*id))
                );
            }
        }
        format!("{code} /* the channel {} */", comment_text(&queue.name))
    }

    fn reader_locals(&self) -> String {
        match (self.id, self.has_shares()) {
            (id, true) => format!("int hand{id}; bool dropped{id}"),
            (id, false) => format!("int hand{id}"),
        }
    }

    fn can_send(&self, _: &str) -> String {
        match self.queue.capacity {
            Some(Capacity::Items(items)) => {
                format!("({} || waiting{} < {items})", self.loses_items(), self.id)
            }
            _ => "true".into(),
        }
    }

    fn send(&self, rows: &str) -> String {
        let id = self.id;
        let put = format!("assert(waiting{id} < {LARGEST_COUNT}); waiting{id}++");
        let attempt = match self.ending {
            Ending::Close => self.unless_shut(put),
            _ => when(&format!("!{}", self.loses_items()), put),
        };
        let alone = atomic(guarded(&self.can_send(rows), attempt));
        match self.plain_meeting(true) {
            Some(meeting) => one_of([alone, meeting]),
            None => alone,
        }
    }

    fn can_receive(&self) -> String {
        format!("({} && waiting{} > 0)", self.is_held(), self.id)
    }

    fn take(&self, rows: &str) -> String {
        match self.plain_meeting(false) {
            Some(meeting) => format!("{meeting}; {rows} = 1"),
            None => format!(
                "atomic {{ {} -> waiting{}--; {rows} = 1 }}",
                self.can_receive(),
                self.id
            ),
        }
    }

    fn has_ended(&self) -> String {
        let (id, queue) = (self.id, self.queue_index);
        match self.ending {
            Ending::Close => format!("(waiting{id} == 0 && shut{id})"),
            Ending::Finish => format!("(waiting{id} == 0 && writers{queue} == 0)"),
            Ending::Shares { .. } => {
                format!("(dropped{id} || waiting{id} == 0 && writers{queue} == 0)")
            }
        }
    }

    fn is_ready_when_ended(&self) -> bool {
        !self.has_shares()
    }

    fn meeting(
        &self,
        &Offer {
            sends,
            allowed,
            has_default,
        }: &Offer<'_>,
    ) -> Option<String> {
        let id = self.id;
        self.queue.is_rendezvous().then(|| match sends {
            true => format!(
                "meet{id}!({allowed} && !{} -> 1 : 0), {}",
                self.loses_items(),
                u8::from(has_default)
            ),
            false => format!(
                "meet{id}?eval(({allowed} && {} -> 1 : 2)), {}",
                self.is_held(),
                if has_default { "0" } else { "_" }
            ),
        })
    }

    fn is_closed_for_all(&self) -> bool {
        self.ending == Ending::Close
    }

    fn close(&self) -> String {
        let id = self.id;
        atomic(match self.has_shares() {
            true => format!("{}; dropped{id} = true", self.reader_finished()),
            false => self.unless_shut(format!("shut{id} = true")),
        })
    }

    fn reader_spawned(&self) -> String {
        match self.has_shares() {
            true => format!("readers{}++", self.id),
            false => String::new(),
        }
    }

    fn reader_finished(&self) -> String {
        match (self.id, self.has_shares()) {
            (id, true) => format!("readers{id} = readers{id} - !dropped{id}"),
            _ => String::new(),
        }
    }
}
