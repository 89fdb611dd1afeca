//! Tasks on tokio's multi-threaded runtime.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use tokio::runtime::Runtime;

use crate::load::{Load, sum};
use crate::race::{Job, Run, job};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime"));

fn time(
    load: &Load,
    send: impl Future<Output = ()> + Send + 'static,
    receive: impl Future<Output = u64> + Send + 'static,
) -> Duration {
    let (runtime, started) = (&*RUNTIME, Instant::now());
    let (sending, receiving) = (runtime.spawn(send), runtime.spawn(receive));
    runtime.block_on(sending).expect("the sender");
    load.check(runtime.block_on(receiving).expect("the receiver"), 1);
    started.elapsed()
}

/// For each rival, the job with single rows, and then with rows batched by hand.
macro_rules! rivals {
    ($($name:literal: $new:path,)*) => {[
        vec![$(($name, (|load: &Load| {
            #[allow(unused_mut)]
            let ((tx, mut rx), rows) = ($new(load.limit), load.values());
            let send = async move {
                for row in rows {
                    assert!(tx.send(row).await.is_ok());
                }
            };
            time(load, send, async move {
                let mut total = 0;
                while let Some(row) = rx.recv().await.into_iter().next() {
                    total += black_box::<u64>(row);
                }
                total
            })
        }) as Run)),*],
        vec![$(($name, (|load: &Load| {
            #[allow(unused_mut)]
            let ((tx, mut rx), rows, len) = ($new(load.buffers()), load.values(), load.buffer_len);
            let send = async move {
                let mut batch = Vec::with_capacity(len);
                for row in rows {
                    batch.push(row);
                    if batch.len() == len {
                        assert!(tx.send(std::mem::replace(&mut batch, Vec::with_capacity(len))).await.is_ok());
                    }
                }
                assert!(tx.send(batch).await.is_ok());
            };
            time(load, send, async move {
                let mut total = 0;
                while let Some(rows) = rx.recv().await.into_iter().next() {
                    let rows: Vec<u64> = rows;
                    total += sum(&rows);
                }
                total
            })
        }) as Run)),*],
    ]};
}

pub fn jobs() -> Vec<Job> {
    let [singly, batched] = rivals! {
        "tokio": tokio::sync::mpsc::channel,
        "kanal": kanal::bounded_async,
        "crossfire spsc": crossfire::spsc::bounded_async,
        "crossfire mpmc": crossfire::mpmc::bounded_async,
        "thingbuf": thingbuf::mpsc::channel,
        "batch-channel": batch_channel::bounded,
    };
    vec![
        job("Tasks, a writer's `push_async`", pushes, batched),
        job(
            "Tasks, single rows by `push_from`",
            pushes_from,
            singly.clone(),
        ),
        job(
            "Tasks, `send_one_async` and a `Reader`",
            one_by_one,
            singly.clone(),
        ),
        job("Tasks, `SinkExt::send` and a stream", sink, singly),
    ]
}

async fn read(rx: forebay::Receiver<u64>) -> u64 {
    let mut total = 0;
    loop {
        match rx.recv_async().await {
            Ok(buffer) => total += sum(&buffer),
            Err(_) => return total,
        }
    }
}

fn pushes(load: &Load) -> Duration {
    let ((tx, rx), rows) = (forebay::queue(load.options()), load.values());
    let send = async move {
        let mut out = tx.into_writer();
        for row in rows {
            out.push_async(row).await.unwrap();
        }
        out.finish_async().await.unwrap();
    };
    time(load, send, read(rx))
}

fn pushes_from(load: &Load) -> Duration {
    let ((tx, rx), rows) = (forebay::queue(load.options().buffer_len(1)), load.values());
    let send = async move {
        let mut out = tx.into_writer();
        for row in rows {
            out.push_from(&mut Some(row)).await.unwrap();
        }
        out.finish_async().await.unwrap();
    };
    time(load, send, read(rx))
}

fn one_by_one(load: &Load) -> Duration {
    let ((tx, rx), rows) = (forebay::bounded(load.limit), load.values());
    let send = async move {
        for row in rows {
            tx.send_one_async(row).await.unwrap();
        }
    };
    time(load, send, async move {
        let (mut reader, mut total) = (rx.into_reader(), 0);
        loop {
            match reader.recv_async().await {
                Ok(row) => total += black_box(row),
                Err(_) => return total,
            }
        }
    })
}

fn sink(load: &Load) -> Duration {
    let ((tx, rx), rows) = (forebay::bounded(load.limit), load.values());
    let send = async move {
        let mut sink = tx.into_writer().into_sink();
        for row in rows {
            sink.send(row).await.unwrap();
        }
        sink.close().await.unwrap();
    };
    time(load, send, async move {
        let (mut stream, mut total) = (rx.into_stream(), 0);
        while let Some(buffer) = stream.next().await {
            total += sum(&buffer);
        }
        total
    })
}
