//! How far apart two cores are. A virtual machine's host may move them during a run, which changes
//! every rate, and some ratios too.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Instant;

use core_affinity::CoreId;

const HOPS: u64 = 4_000;

/// The nanoseconds that a cache line takes between the first two cores, if there are two.
pub fn hop() -> Option<f64> {
    let cores = core_affinity::get_core_ids()?;
    let [first, second] = *cores.first_chunk()?;
    let count = AtomicU64::new(0);
    let play = |core: CoreId, side: u64| {
        core_affinity::set_for_current(core);
        let mut started = Instant::now();
        for turn in (side..2 * HOPS).step_by(2) {
            // Ordering: only the count itself is passed.
            while count.load(Relaxed) != turn {}
            count.store(turn + 1, Relaxed);
            // The first half waits for both threads to start.
            if turn == HOPS {
                started = Instant::now();
            }
        }
        started.elapsed()
    };
    let elapsed = thread::scope(|scope| {
        scope.spawn(|| play(second, 1));
        scope.spawn(|| play(first, 0)).join().unwrap()
    });
    Some(elapsed.as_nanos() as f64 / HOPS as f64)
}
