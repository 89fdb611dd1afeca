//! What a message costs while many tasks wait to send, beside tokio's channel.

use std::time::Instant;

use tokio::runtime::{Builder, Runtime};
use tokio::task::yield_now;

use crate::series::{Series, header};

const CAPACITY: usize = 16;
const MESSAGES: u32 = 40_000;

pub fn report(rounds: usize) {
    let columns = [
        "tasks waiting",
        "receiver",
        "threads",
        "Forebay, ns",
        "tokio, ns",
        "cost ÷ tokio's",
    ];
    header("Crowds", &columns);
    for (tasks, yields, threads) in [100, 10_000].into_iter().flat_map(cases) {
        let runtime = match threads {
            1 => Builder::new_current_thread().build(),
            _ => Builder::new_multi_thread().worker_threads(threads).build(),
        };
        let runtime = runtime.expect("a runtime");
        let pair = |_: usize| {
            (
                forebay(&runtime, tasks, yields),
                tokio(&runtime, tasks, yields),
            )
        };
        let (ours, theirs): (Vec<f64>, Vec<f64>) = (0..rounds).map(pair).unzip();
        let (ours, theirs) = (Series(ours), Series(theirs));
        let receiver = if yields { "yields" } else { "does not yield" };
        println!(
            "| {tasks} | {receiver} | {threads} | {:.0} | {:.0} | {} |",
            ours.median(),
            theirs.median(),
            ours.over(&theirs).spread()
        );
    }
}

fn cases(tasks: usize) -> [(usize, bool, usize); 4] {
    [(true, 1), (false, 1), (true, 2), (false, 2)].map(|(yields, threads)| (tasks, yields, threads))
}

/// The nanoseconds for each message, once `$senders` have all had time to start. They send for
/// ever, so the crowd stays as large.
macro_rules! timed {
    ($runtime:expr, $senders:expr, $yields:expr, $receive:expr) => {{
        let senders = Vec::from_iter($senders.map(|sender| $runtime.spawn(sender)));
        let warm_up = 2 * senders.len() as u32;
        let receiving = $runtime.spawn(async move {
            let mut started = Instant::now();
            for message in 0..warm_up + MESSAGES {
                if message == warm_up {
                    started = Instant::now();
                }
                assert!($receive);
                if $yields {
                    yield_now().await;
                }
            }
            started.elapsed().as_nanos() as f64 / f64::from(MESSAGES)
        });
        $runtime.block_on(async {
            let nanos = receiving.await.expect("the receiver");
            for sender in senders {
                sender.await.expect("a sender");
            }
            nanos
        })
    }};
}

fn forebay(runtime: &Runtime, tasks: usize, yields: bool) -> f64 {
    let (tx, rx) = forebay::bounded::<u64>(CAPACITY);
    let sender =
        |tx: forebay::Sender<u64>| async move { while tx.send_one_async(1).await.is_ok() {} };
    timed!(
        runtime,
        vec![tx; tasks].into_iter().map(sender),
        yields,
        rx.recv_async().await.is_ok()
    )
}

fn tokio(runtime: &Runtime, tasks: usize, yields: bool) -> f64 {
    let (tx, mut rx) = tokio::sync::mpsc::channel::<u64>(CAPACITY);
    let sender =
        |tx: tokio::sync::mpsc::Sender<u64>| async move { while tx.send(1).await.is_ok() {} };
    timed!(
        runtime,
        vec![tx; tasks].into_iter().map(sender),
        yields,
        rx.recv().await.is_some()
    )
}
