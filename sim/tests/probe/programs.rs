//! Programs as people write them. `shapes` has what each should get.

use std::sync::{Arc, Barrier, Mutex};
use std::thread::{self, sleep, spawn};
use std::time::Duration;

use forebay::{Options, queue};
use forebay_record::crossbeam_channel::{Receiver, Sender, bounded, select};
use forebay_record::sync::mpsc::{self, sync_channel};
use forebay_record::tokio::mpsc as tasks;

use crate::services::{self, on_tokio};

/// Stands for data that follows no pattern.
fn chance(row: u64, one_in: u64) -> bool {
    fastrand::Rng::with_seed(row).u64(..one_in) == 0
}

fn fill(rows: u64, out: Sender<u64>) -> thread::JoinHandle<()> {
    spawn(move || _ = (0..rows).try_for_each(|row| out.send(row)))
}

fn tee(rows: u64, left: Sender<u64>, right: Sender<u64>) {
    spawn(move || (0..rows).try_for_each(|row| left.send(row).and_then(|()| right.send(row))));
}

fn pool(jobs: usize, results: usize) -> (Sender<u64>, Receiver<u64>) {
    let ((jobs, to_do), (done, results)) = (bounded(jobs), bounded(results));
    for _ in 0..4 {
        let (to_do, done) = (to_do.clone(), done.clone());
        spawn(move || to_do.iter().try_for_each(|job| done.send(job)));
    }
    (jobs, results)
}

pub fn run(name: &str, rows: u64) {
    match name {
        "pool" | "small-pool" => {
            let (jobs, results) = pool(if name == "pool" { 30_000 } else { 300 }, 600);
            (0..rows).for_each(|job| jobs.send(job).unwrap());
            drop(jobs);
            results.iter().count();
        }
        "pool-by-count" => {
            let (jobs, results) = pool(30_000, 600);
            (0..rows).for_each(|job| jobs.send(job).unwrap());
            (0..rows).for_each(|_| _ = results.recv());
        }
        "pool-fed-aside" => {
            let (jobs, results) = pool(8, 8);
            fill(rows, jobs);
            results.iter().count();
        }
        "pool-by-select" => {
            let ((jobs, results), mut next) = (pool(8, 8), 0);
            while next < rows {
                select! {
                    send(jobs, next) -> _ => next += 1,
                    recv(results) -> _ => {}
                }
            }
            drop(jobs);
            results.iter().count();
        }
        "pool-behind-a-lock" => {
            let ((jobs, to_do), (done, results)) = (sync_channel(5_000), sync_channel(5_000));
            let to_do = Arc::new(Mutex::new(to_do));
            for _ in 0..4 {
                let (to_do, done) = (to_do.clone(), done.clone());
                // The guard lives through the body, so only one works at a time.
                spawn(move || {
                    while let Ok(job) = to_do.lock().unwrap().recv() {
                        done.send(job).unwrap();
                    }
                });
            }
            drop(done);
            (0..rows).for_each(|job| jobs.send(job).unwrap());
            drop(jobs);
            results.iter().count();
        }
        "fused-workers" => {
            let ((jobs, to_do), (done, results)) = (bounded(8), bounded(8));
            let to_do = Arc::new(Mutex::new(to_do.into_iter().fuse()));
            for _ in 0..3 {
                let (to_do, done) = (to_do.clone(), done.clone());
                let next = move || to_do.lock().unwrap().next();
                spawn(move || std::iter::from_fn(next).try_for_each(|job| done.send(job)));
            }
            drop(done);
            fill(rows, jobs);
            results.iter().count();
        }
        "recycled-blocks" => {
            let ((empty, to_fill), (full, filled)) = (bounded(4), bounded(4));
            spawn(move || {
                (0..rows.div_ceil(10)).try_for_each(|_| full.send(to_fill.recv().unwrap()))
            });
            (0..3).for_each(|block| empty.send(block).unwrap());
            filled.iter().for_each(|block| _ = empty.send(block));
        }
        "late-workers" => {
            let (jobs, to_do) = bounded(9_000);
            (0..rows).for_each(|job| jobs.send(job).unwrap());
            drop(jobs);
            thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| to_do.iter().count())));
        }
        "sharded-join" => {
            let (out, results) = sync_channel(8_000);
            thread::scope(|scope| {
                for shard in 0..4 {
                    let out = out.clone();
                    scope.spawn(move || (shard..rows).step_by(4).try_for_each(|row| out.send(row)));
                }
            });
            drop(out);
            results.iter().count();
        }
        "barrier-halfway" => {
            let ((out, results), barrier) = (sync_channel(5_000), Barrier::new(2));
            thread::scope(|scope| {
                let barrier = &barrier;
                scope.spawn(move || {
                    (0..rows / 2).for_each(|row| out.send(row).unwrap());
                    barrier.wait();
                    (rows / 2..rows).for_each(|row| out.send(row).unwrap());
                });
                barrier.wait();
                results.iter().count();
            });
        }
        "header-batches-trailer" => {
            let ((out, input), (batches, results), (other, others)) =
                (bounded(10), bounded(700), bounded(10));
            tee(rows, out, other);
            spawn(move || {
                batches.send(0).unwrap();
                while input.iter().take(10).count() > 0 {
                    batches.send(1).unwrap();
                }
                batches.send(2).unwrap();
            });
            _ = (others.iter().count(), results.iter().count());
        }
        "data-filter" | "data-filter-zipped" => {
            let ((out, input), (kept, results), (other, others)) =
                (bounded(10), bounded(10), bounded(5_000));
            tee(rows, other, out);
            spawn(move || {
                input
                    .iter()
                    .filter(|&row| !chance(row, 3))
                    .try_for_each(|row| kept.send(row))
            });
            if name == "data-filter" {
                spawn(move || results.iter().count());
                others.iter().count();
            } else {
                others.iter().for_each(|_| _ = results.recv());
            }
        }
        "route-and-merge" => {
            let ((left, lefts), (right, rights)) = (bounded(4), bounded(4));
            spawn(move || {
                (0..rows).try_for_each(|row| if chance(row, 2) { &left } else { &right }.send(row))
            });
            for _ in 0..rows {
                select! {
                    recv(lefts) -> row => if row.is_err() { rights.recv().unwrap(); },
                    recv(rights) -> row => if row.is_err() { lefts.recv().unwrap(); },
                }
            }
        }
        "first-ten" | "first-ten-then-join" => {
            let (out, results) = bounded(7_000);
            let producer = fill(rows, out);
            results.iter().take(10).count();
            if name != "first-ten" {
                producer.join().unwrap();
            }
        }
        "shedding" => {
            let (out, results) = sync_channel(50);
            spawn(move || (0..rows).for_each(|row| _ = out.try_send(row)))
                .join()
                .unwrap();
            results.iter().count();
        }
        "polling" => {
            let (out, results) = sync_channel(50);
            spawn(move || (0..rows).try_for_each(|row| out.send(row)));
            while results.recv_timeout(Duration::from_micros(50))
                != Err(mpsc::RecvTimeoutError::Disconnected)
            {}
        }
        "replies" => {
            let (requests, asked) = sync_channel::<mpsc::SyncSender<()>>(4);
            spawn(move || asked.iter().try_for_each(|reply| reply.send(())));
            for _ in 0..rows {
                let (reply, answer) = sync_channel(1);
                requests.send(reply).unwrap();
                answer.recv().unwrap();
            }
        }
        "sized-to-fit" => {
            let (out, results) = bounded(rows as usize);
            fill(rows, out).join().unwrap();
            results.iter().count();
        }
        "squares" => {
            let ((out, results), (other, others)) = (bounded(90_000), bounded(1));
            spawn(move || {
                (0..rows * rows / 1_000).for_each(|row| out.send(row).unwrap());
                other.send(0).unwrap();
            });
            _ = (others.recv(), results.iter().count());
        }
        "tasks-merged" => on_tokio(async {
            let ((left, mut lefts), (right, mut rights)) = (tasks::channel(4), tasks::channel(4));
            tokio::spawn(async move {
                for row in 0..rows {
                    left.send(row).await.unwrap();
                    right.reserve().await.unwrap().send(row);
                }
            });
            loop {
                tokio::select! {
                    Some(_) = lefts.recv() => {}
                    Some(_) = rights.recv() => {}
                    else => break,
                }
            }
        }),
        "task-for-each" | "task-for-each-awaited" => on_tokio(async {
            let ((out, mut results), mut all) = (tasks::channel(6_000), Vec::new());
            for row in 0..rows {
                let out = out.clone();
                all.push(tokio::spawn(async move { out.send(row).await }));
            }
            drop(out);
            if name != "task-for-each" {
                for task in all {
                    task.await.unwrap().unwrap();
                }
            }
            while results.recv_many(&mut Vec::new(), 64).await > 0 {}
        }),
        "futures-joined" => on_tokio(async {
            let (out, mut results) = tasks::channel(16);
            let producing = async move {
                for row in 0..rows {
                    out.send(row).await.unwrap();
                }
            };
            tokio::join!(producing, async { while results.recv().await.is_some() {} });
        }),
        "queues-share" | "queues-zip" | "queues-drift" => {
            let options = Options::new().buffer_len(10).limit(3_000);
            let ((left, lefts), (right, rights), (kept, results)) =
                (queue(options), queue(options), queue(options));
            spawn(move || {
                let (mut left, mut right) = (left.into_writer(), right.into_writer());
                for row in 0..rows {
                    left.push(row).unwrap();
                    right.push(row).unwrap();
                }
                left.finish().unwrap();
                right.finish().unwrap();
            });
            let drifts = name == "queues-drift";
            spawn(move || {
                let mut kept = kept.into_writer();
                let all = rights.iter().flatten();
                all.filter(|row| !drifts || row % 20 != 19)
                    .for_each(|row| kept.push(row).unwrap());
                kept.finish().unwrap();
            });
            let mut results = results.iter().flatten().fuse();
            if name == "queues-share" {
                results.by_ref().count();
            }
            lefts.iter().flatten().for_each(|_| _ = results.next());
        }
        "slow" => {
            let (out, results) = bounded(4);
            spawn(move || {
                sleep(Duration::from_millis(if rows == 100 { 700 } else { 0 }));
                fill(rows, out);
            });
            let has_ended =
                |why: forebay_record::crossbeam_channel::RecvTimeoutError| why.is_disconnected();
            while !results
                .recv_timeout(Duration::from_millis(1))
                .is_err_and(has_ended)
            {}
        }
        "window" => {
            let ((requests, asked), (answers, answered)) = (bounded(16), bounded(600));
            spawn(move || asked.iter().try_for_each(|row: u64| answers.send(row)));
            for row in 0..rows {
                if row >= 350 {
                    answered.recv().unwrap();
                }
                requests.send(row).unwrap();
            }
            drop(requests);
            answered.iter().count();
        }
        "late-errors" => {
            let ((out, input), (rejected, errors)) = (bounded(16), bounded(100));
            let parser = spawn(move || {
                input
                    .iter()
                    .filter(|&row| row > 100_000)
                    .try_for_each(|row| rejected.send(row))
            });
            fill(rows, out);
            parser.join().unwrap().unwrap();
            errors.iter().count();
        }
        "large-batches" => {
            let ((out, input), (batches, results)) = (bounded(16), bounded(2));
            let batcher = spawn(move || {
                while input.iter().take(8_192).count() > 0 {
                    batches.send(0).unwrap();
                }
            });
            fill(rows, out);
            batcher.join().unwrap();
            results.iter().count();
        }
        "lock-held" => {
            let ((out, results), lock, barrier) =
                (sync_channel(5_000), Mutex::new(()), Barrier::new(2));
            thread::scope(|scope| {
                let (lock, barrier) = (&lock, &barrier);
                scope.spawn(move || {
                    let _held = lock.lock();
                    barrier.wait();
                    (0..rows).for_each(|row| out.send(row).unwrap());
                });
                barrier.wait();
                drop(lock.lock());
                results.iter().count();
            });
        }
        "thins-out" => {
            let (out, results) = bounded(5_000);
            (0..rows)
                .filter(|row| !(3_000..3_200).contains(row))
                .for_each(|row| out.send(row).unwrap());
            drop(out);
            results.iter().count();
        }
        "fails-late" if rows > 900 => {
            println!("out of handles");
            std::process::exit(1);
        }
        "stuck" => {
            let (_kept, results) = bounded::<u64>(4);
            results.iter().count();
        }
        "fails" => {
            println!("no such \u{1b}[31mtable");
            std::process::exit(7);
        }
        "crashes" => {
            let (out, _results) = bounded(5_000);
            fill(rows, out).join().unwrap();
            std::process::abort();
        }
        "fair" => {
            let (out, results) = queue::<u64>(Options::new().fair(true));
            (0..rows).for_each(|row| out.send([row]).unwrap());
            drop(out);
            results.iter().count();
        }
        "fails-late" => {}
        _ => services::run(name, rows),
    }
}
