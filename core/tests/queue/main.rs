//! The queue through its public interface. Its interleavings are explored in `model-tests`.

mod batching;
mod blocks;
mod crowds;
mod faults;
#[cfg(all(feature = "meters", feature = "serde", feature = "tracing"))]
mod features;
mod feeding;
mod limits;
mod memory;
mod monitor;
mod monitored_tasks;
mod panics;
mod row_types;
mod sequential;
mod several_queues;
mod stress;
mod support;
mod tasks;
mod writers;

#[test]
#[rustfmt::skip]
fn the_first_program_runs() {
    let (tx, rx) = forebay::queue::<(u32, f64)>(forebay::Options::new().buffer_len(50).limit(1_000));
    let worker = std::thread::spawn(move || {
        while let Ok(buffer) = rx.recv() {          // Buffer<T> derefs to [T]
            for group in buffer.groups() {          // each a whole group; to rewind, read it again
                println!("{} rows of account {}", group.len(), group[0].0);
            }
        }
    });
    let mut out = tx.into_grouped_writer(|row: &(u32, f64)| row.0);   // or tx.into_writer()
    out.push((7, 1.5)).unwrap();
    out.finish().unwrap();                          // sends the partial buffer and ends cleanly
    worker.join().unwrap();
}
