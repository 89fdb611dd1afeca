//! A pipeline as a user would write it, under the explorer. The first bytes choose its sizes, and the rest its
//! schedule. It must finish, with each row once and in order.

use std::sync::mpsc;
use std::time::Duration;

use forebay_explore::{assert_schedule_finishes, thread};
use std_queue::{Options, Ordered, queue};

use crate::Met;

const TICK: Duration = Duration::from_millis(1);

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let Some((&sizes, schedule)) = bytes.split_first_chunk() else {
        return Met::new();
    };
    let (result, met) = mpsc::channel();
    assert_schedule_finishes(schedule, move || result.send(pipeline(sizes)).unwrap());
    met.try_recv().unwrap_or_default()
}

/// A writer that sometimes pauses, an ordered pool, and a reader of blocks.
fn pipeline([rows, buffer_len, limit, workers, window, block, flags]: [u8; 7]) -> Met {
    let up_to = |most: u8, byte: u8| usize::from(1 + byte % most);
    let (rows, workers, block) = (u32::from(rows % 64), up_to(3, workers), up_to(8, block));
    let (is_fair, pauses) = (flags & 1 != 0, flags & 2 != 0);
    let options = Options::new()
        .buffer_len(up_to(4, buffer_len))
        .limit(up_to(8, limit))
        .fair(is_fair);
    let ((tx, rx), (next, squares)) = (queue::<u32>(options), queue::<u32>(options));
    let load = thread::spawn(move || {
        let mut out = tx.into_writer();
        for row in 0..rows {
            out.push(row).unwrap();
            if pauses && row % 5 == 0 {
                thread::sleep(3 * TICK);
            }
        }
        out.finish().unwrap();
    });
    for stage in vec![Ordered::new(rx, next, up_to(4, window)); workers] {
        let square = |row: &u32| row * row;
        thread::spawn(move || stage.run(|rows| Vec::from_iter(rows.iter().map(square))));
    }
    let (mut met, mut received) = (Met::new(), Vec::new());
    while let Ok(more) = squares.recv_block_within(block, TICK) {
        received.extend_from_slice(&more);
        met.extend((more.len() < block && received.len() < rows as usize).then_some("timed out"));
    }
    load.join().unwrap();
    assert_eq!(received, Vec::from_iter((0..rows).map(|row| row * row)));
    met.extend((workers > 1).then_some("many workers"));
    met.extend(is_fair.then_some("fair"));
    met
}
