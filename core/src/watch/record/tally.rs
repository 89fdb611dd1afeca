//! Each channel's running totals, which can be read however long the run was.

use super::file::Words;
use super::format::{Act, Outcome, Sort, header, kind, tally};

/// The place of a channel's totals.
#[derive(Clone, Copy)]
pub(super) struct Tally(usize);

impl Tally {
    /// Adds the totals of the channel that was appended last.
    pub(super) fn append(words: &mut Words, sort: Sort) -> Option<()> {
        let mut record = [0; tally::MOST_SENDING + 1];
        (record[tally::SORT], record[tally::MADE_AT]) = (sort as u64, words.get(header::PROGRESS));
        words.append(kind::TALLY, &record[1..]).map(drop)
    }

    pub(super) fn of(channel: u32) -> Self {
        Self(channel as usize + tally::OFFSET)
    }

    pub(super) fn begin(self, words: &mut Words, act: Act) {
        if act.is_sending() {
            let sending = self.add(words, tally::SENDING, 1);
            let most = self.0 + tally::MOST_SENDING;
            words.set(most, words.get(most).max(sending));
        } else {
            self.note_reader(words);
        }
    }

    /// For each call that began, however it ends.
    pub(super) fn withdraw(self, words: &mut Words, act: Act) {
        if act.is_sending() {
            self.add(words, tally::SENDING, -1);
        }
    }

    pub(super) fn finish(self, words: &mut Words, act: Act, outcome: Outcome, rows: usize) {
        if !act.is_sending() {
            self.note_reader(words);
        } else if words.get(self.0 + tally::READ_AT) != 0 {
            words.set(self.0 + tally::WAS_AWAITED, 1);
        }
        match (act, outcome) {
            (Act::Send | Act::SendBuffer, Outcome::Done) => {
                self.add(words, tally::SENT, rows as i64)
            }
            (Act::Receive, Outcome::Done) => self.add(words, tally::RECEIVED, rows as i64),
            (_, Outcome::Missed) if act.is_sending() => self.add(words, tally::SHED, 1),
            _ => 0,
        };
    }

    fn note_reader(self, words: &mut Words) {
        if words.get(self.0 + tally::READ_AT) == 0 {
            words.set(self.0 + tally::READ_AT, words.get(header::PROGRESS) + 1);
        }
    }

    fn add(self, words: &mut Words, word: usize, amount: i64) -> u64 {
        let sum = words.get(self.0 + word).saturating_add_signed(amount);
        words.set(self.0 + word, sum);
        sum
    }
}
