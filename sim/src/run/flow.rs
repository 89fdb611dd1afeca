//! Carries the rows' times of arrival through a thread, whose cursor only counts them.

use forebay_model::Process;
use forebay_model::machine::Cursor;

use super::outlet::Row;
use super::timeline::Timeline;

pub(super) struct Flow {
    /// For each input. `None` for a queue with initial rows: those are tokens, with no age.
    hands: Vec<Option<Timeline>>,
    /// The rows used last, which any new rows are made of.
    used: Timeline,
    /// Those that the cursor has yet to emit, and their number even where they have no time.
    inside: Timeline,
    to_emit: u64,
    /// Those that the last move emitted. Empty if they begin here.
    pub emitted: Timeline,
}

impl Flow {
    pub fn new(process: &Process, node: usize) -> Self {
        let hand = |&copy: &usize| (process.queue_of(copy).initial == 0).then(Timeline::default);
        Self {
            hands: process.wiring(node).inputs.iter().map(hand).collect(),
            used: Timeline::default(),
            inside: Timeline::default(),
            to_emit: 0,
            emitted: Timeline::default(),
        }
    }

    pub fn take(&mut self, input: usize, rows: &[Row]) {
        if let Some(hand) = &mut self.hands[input] {
            for alike in rows.chunk_by(|one, other| one.arrived == other.arrived) {
                hand.push(alike[0].arrived, alike.len() as u64);
            }
        }
    }

    /// Catches up with a move that emitted so many rows. Of several inputs, the first gives the time.
    pub fn follow(&mut self, cursor: &Cursor, emitted: u64) {
        for (input, hand) in self.hands.iter_mut().enumerate().rev() {
            let Some(hand) = hand else { continue };
            let used = hand.rows() - cursor.in_hand(input);
            if used > 0 {
                self.used.clear();
                hand.pop(used, |time, rows| self.used.push(time, rows));
            }
        }
        let before = std::mem::replace(&mut self.to_emit, cursor.to_emit());
        let made = self.to_emit.saturating_add(emitted).saturating_sub(before);
        if made > 0 {
            (self.used.spread(made)).for_each(|(time, rows)| self.inside.push(time, rows));
        }
        self.emitted.clear();
        (self.inside).pop(emitted, |time, rows| self.emitted.push(time, rows));
    }

    /// The time of the row used last.
    pub fn latest(&self) -> Option<u64> {
        self.used.entries().next_back().map(|(time, _)| time)
    }
}
