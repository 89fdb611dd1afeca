//! The buffers of a copy whose sizes cannot be told from a count of rows.
//!
//! Nearly all buffers are full, so a count describes them. The others, such as the last of each
//! thread, stand in a list. Equal lists get equal numbers, so one counter can name a list.

use std::sync::Arc;

use hashbrown::HashMap;

/// Equal buffers in a row, behind `gap` rows of full ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Batch {
    gap: u64,
    rows: u64,
    count: u64,
}

/// Every list seen so far. Number 0 is the empty one.
#[derive(Debug, Default)]
pub struct Irregulars {
    lists: Vec<Arc<[Batch]>>,
    numbers: HashMap<Arc<[Batch]>, u64>,
    work: u64,
}

/// What storing a list, and each batch in it, costs in steps. This also bounds their memory.
const STEPS_PER_LIST: u64 = 16;
const STEPS_PER_BATCH: u64 = 4;

impl Irregulars {
    /// Whether every number names the same list in both.
    pub fn numbers_like(&self, other: &Self) -> bool {
        self.lists == other.lists
    }

    /// The list with one more buffer at its end, behind `gap` rows of full ones.
    pub(super) fn push(&mut self, list: u64, gap: u64, rows: u64) -> u64 {
        let mut batches = self.batches(list);
        match batches.last_mut() {
            Some(last) if gap == 0 && last.rows == rows => last.count = last.count.strict_add(1),
            _ => batches.push(Batch {
                gap,
                rows,
                count: 1,
            }),
        }
        self.number(&batches)
    }

    /// The rows of the first buffer, the list without it, and the gap before that list.
    pub(super) fn pop(&mut self, list: u64) -> (u64, u64, u64) {
        let mut batches = self.batches(list);
        let rows = batches[0].rows;
        batches[0].count = batches[0].count.strict_sub(1);
        let emptied = usize::from(batches[0].count == 0);
        let rest = &mut batches[emptied..];
        let gap = rest
            .first_mut()
            .map_or(0, |next| std::mem::take(&mut next.gap));
        (rows, self.number(rest), gap)
    }

    /// The steps owed since the last call.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    fn batches(&self, list: u64) -> Vec<Batch> {
        list.checked_sub(1)
            .map_or_else(Vec::new, |index| self.lists[index as usize].to_vec())
    }

    fn number(&mut self, batches: &[Batch]) -> u64 {
        if batches.is_empty() {
            return 0;
        }
        self.work = self
            .work
            .strict_add((batches.len() as u64).strict_div(STEPS_PER_BATCH));
        if let Some(&number) = self.numbers.get(batches) {
            return number;
        }
        self.work = self.work.strict_add(
            STEPS_PER_LIST.strict_add(STEPS_PER_BATCH.strict_mul(batches.len() as u64)),
        );
        let list: Arc<[Batch]> = batches.into();
        self.lists.push(Arc::clone(&list));
        self.numbers.insert(list, self.lists.len() as u64);
        self.lists.len() as u64
    }
}
