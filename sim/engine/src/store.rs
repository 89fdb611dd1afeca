//! The states that a search has seen: whole, since a proof cannot rest on fingerprints.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// A state of up to this many bytes counts as one against the budget, and a larger one as more.
const BYTES_PER_STATE: usize = 128;

/// Numbers states in the order of their arrival.
#[derive(Default)]
pub(super) struct Store {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Store {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// What the store counts as against the budget of states.
    pub fn weight(&self) -> u64 {
        self.len().max(self.bytes.len() / BYTES_PER_STATE) as u64
    }

    /// The number of a state, which is `len()` if it is new.
    pub fn insert(&mut self, values: &[u64]) -> usize {
        let start = self.bytes.len();
        pack(values, &mut self.bytes);
        let Self {
            bytes,
            ends,
            numbers,
            hasher,
        } = self;
        let hash = hasher.hash_one(&bytes[start..]);
        if let Some(&known) = numbers.find(hash, |&number| {
            packed(bytes, ends, number as usize) == &bytes[start..]
        }) {
            bytes.truncate(start);
            return known as usize;
        }
        ends.push(bytes.len());
        numbers.insert_unique(hash, ends.len() as u32 - 1, |&number| {
            hasher.hash_one(packed(bytes, ends, number as usize))
        });
        ends.len() - 1
    }

    pub fn load(&self, number: usize, values: &mut [u64]) {
        values.fill(0);
        let mut bytes = packed(&self.bytes, &self.ends, number).iter();
        let mut slot = 0;
        while let Some(zeros) = read_number(&mut bytes) {
            slot += zeros as usize + 1;
            values[slot - 1] = read_number(&mut bytes).expect("packed in pairs");
        }
    }
}

fn packed<'b>(bytes: &'b [u8], ends: &[usize], number: usize) -> &'b [u8] {
    &bytes[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
}

/// Most counters are zero, so each other one is written after the count of zeros before it.
fn pack(values: &[u64], bytes: &mut Vec<u8>) {
    let mut zeros = 0;
    for &value in values {
        if value == 0 {
            zeros += 1;
        } else {
            write_number(std::mem::take(&mut zeros), bytes);
            write_number(value, bytes);
        }
    }
}

fn write_number(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn read_number(bytes: &mut std::slice::Iter<u8>) -> Option<u64> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = bytes.next()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(number);
        }
        shift += 7;
    }
}
