//! What threads ask of the things that join them: the copies of queues, and channels.

use forebay_model::Process;

use super::syntax::{one_of, when};

/// One copy of a queue, or a channel. Each method gives Promela, and an empty text stands for
/// nothing to do. A reading thread counts the rows that it has taken in the variable `hand{id}`.
pub(super) trait Link {
    /// The index of the copy.
    fn id(&self) -> usize;

    /// Whether one thread writes and one reads, and the end travels as a buffer of no rows.
    fn is_exclusive(&self) -> bool {
        false
    }

    /// An upper bound on its share of a state.
    fn bytes(&self) -> u64;

    fn declaration(&self, process: &Process) -> String;

    fn reader_locals(&self) -> String;

    fn writer_locals(&self) -> String {
        String::new()
    }

    /// Puts in the initial rows.
    fn fill(&self) -> String {
        String::new()
    }

    /// The condition that a send would not wait, whatever the readers are doing.
    fn can_send(&self, rows: &str) -> String;

    fn send(&self, rows: &str) -> String;

    /// The condition that a receive would get a row, whatever the writers are doing.
    fn can_receive(&self) -> String;

    /// Blocks until it can take a buffer, or the mark of the end, into the variable `rows`.
    fn take(&self, rows: &str) -> String;

    fn has_ended(&self) -> String;

    /// Afterwards a row is in hand, or the input has ended.
    fn fetch(&self) -> String {
        let hand = format!("hand{}", self.id());
        when(
            &format!("{hand} == 0"),
            one_of([self.take(&hand), self.has_ended()]),
        )
    }

    /// Whether a `receive` arm is ready once it has ended.
    fn is_ready_when_ended(&self) -> bool {
        false
    }

    /// Where capacity is 0: the statement by which a thread meets one at the other side.
    fn meeting(&self, _: &Offer<'_>) -> Option<String> {
        None
    }

    /// Whether one `close` ends it for every thread, so that a later send or close panics.
    fn is_closed_for_all(&self) -> bool {
        false
    }

    /// What a reader's `close` does.
    fn close(&self) -> String;

    /// What a writer does last.
    fn mark_end(&self) -> String {
        String::new()
    }

    fn reader_spawned(&self) -> String {
        String::new()
    }

    fn reader_finished(&self) -> String {
        String::new()
    }
}

/// A thread's side of a meeting on a channel of capacity 0.
pub(super) struct Offer<'a> {
    pub sends: bool,
    /// The condition under which the offer stands.
    pub allowed: &'a str,
    /// Whether it is an arm of a select with `default`.
    pub has_default: bool,
}
