//! What receiving in blocks saves, when each call of the work has a cost of its own.
//!
//! The sizes are from Eclipse SMILA's "Processing Performance Discussion" (2009), which imported
//! 5,078 files at blocks of 1 and of 20. The costs here are made up.

use std::thread;
use std::time::{Duration, Instant};

use forebay::RecvError;

const RECORDS: u32 = 5_078;
const COST_PER_CALL: Duration = Duration::from_micros(40);
const COST_PER_RECORD: Duration = Duration::from_micros(100);
const DAMAGED_RECORD: u32 = 1_234;

#[derive(Default)]
struct Import {
    calls: u32,
    stored: Vec<u32>,
    set_aside: Vec<u32>,
}

impl Import {
    /// Stores all of the records or none.
    fn store(&mut self, records: &[u32]) -> Result<(), &'static str> {
        self.calls += 1;
        let done = Instant::now() + COST_PER_CALL + COST_PER_RECORD * records.len() as u32;
        while Instant::now() < done {}
        if records.contains(&DAMAGED_RECORD) {
            return Err("a record is damaged");
        }
        self.stored.extend(records);
        Ok(())
    }
}

fn import(block_len: usize) -> Import {
    let (tx, rx) = forebay::bounded(1_000);
    thread::spawn(move || (0..RECORDS).try_for_each(|record| tx.send_one(record)));
    let mut import = Import::default();
    loop {
        let block = match rx.recv_block(block_len) {
            Ok(block) => block,
            Err(RecvError::Disconnected) => return import,
            Err(error) => panic!("{error}"),
        };
        let Err(failed) = block.process(|records| import.store(records)) else {
            continue;
        };
        // The whole block is back, so one bad record need not cost its neighbours.
        for record in failed.block {
            if import.store(&[record]).is_err() {
                import.set_aside.push(record);
            }
        }
    }
}

fn main() {
    let [single, blocks] = [1, 20].map(|block_len| {
        let started = Instant::now();
        let Import { calls, stored, set_aside } = import(block_len);
        let (stored, elapsed) = (stored.len(), started.elapsed());
        println!("blocks of {block_len}: {calls} calls in {elapsed:.0?}, {stored} stored, set aside {set_aside:?}");
        elapsed
    });
    println!(
        "time saved: {:.0}%",
        100.0 * (1.0 - blocks.div_duration_f64(single))
    );
}

#[test]
fn blocks_store_the_same_records_in_fewer_calls() {
    let [single, blocks] = [1, 20].map(import);
    for import in [&single, &blocks] {
        let sound = (0..RECORDS).filter(|&record| record != DAMAGED_RECORD);
        assert!(import.stored.iter().copied().eq(sound));
        assert_eq!(import.set_aside, [DAMAGED_RECORD]);
    }
    assert_eq!(single.calls, RECORDS + 1);
    assert!((RECORDS.div_ceil(20)..RECORDS / 2).contains(&blocks.calls));
}
