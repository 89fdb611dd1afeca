//! More programs, written as services are. `shapes` has what each should get.

use std::sync::Arc;

use forebay_record::tokio::wrappers::ReceiverStream;
use forebay_record::tokio::{Mutex, Semaphore, mpsc, oneshot};
use tokio::runtime::Builder;
use tokio::spawn;
use tokio_stream::StreamExt;

pub fn on_tokio(work: impl Future) {
    let mut runtime = Builder::new_multi_thread();
    runtime
        .worker_threads(2)
        .enable_time()
        .build()
        .unwrap()
        .block_on(work);
}

async fn fill(rows: u64, out: mpsc::Sender<u64>) {
    for row in 0..rows {
        out.send(row).await.unwrap();
    }
}

async fn drain(mut input: mpsc::Receiver<u64>) {
    while input.recv().await.is_some() {}
}

pub fn run(name: &str, rows: u64) {
    match name {
        "actor" => on_tokio(async {
            let (requests, mut mailbox) = mpsc::channel::<oneshot::Sender<()>>(8);
            let sender = requests.clone();
            spawn(async move {
                // With a sender of its own, it never sees an end.
                let _own = sender;
                while let Some(reply) = mailbox.recv().await {
                    reply.send(()).unwrap();
                }
            });
            for _ in 0..rows {
                let (reply, answer) = oneshot::channel();
                requests.send(reply).await.unwrap();
                answer.await.unwrap();
            }
        }),
        "actor-call" => on_tokio(async {
            let ((progress, _unread), (reply, answer)) = (mpsc::channel(64), oneshot::channel());
            spawn(async move {
                fill(rows / 10, progress).await;
                reply.send(()).unwrap();
            });
            answer.await.unwrap();
        }),
        "unused-permits" => on_tokio(async {
            let (out, results) = mpsc::channel(4);
            spawn(async move {
                for row in 0..rows {
                    drop(out.reserve().await);
                    out.reserve().await.unwrap().send(row);
                }
            });
            drain(results).await;
        }),
        "reserves-many" => on_tokio(async {
            let (out, results) = mpsc::channel(64);
            spawn(async move {
                for _ in 0..rows / 10 {
                    let Ok(permits) = out.reserve_many(10).await else {
                        return;
                    };
                    permits.for_each(|permit| permit.send(0));
                }
            });
            drain(results).await;
        }),
        "stream" => on_tokio(async {
            let (out, results) = mpsc::channel(4);
            spawn(fill(rows, out));
            ReceiverStream::new(results).fold((), |(), _| ()).await;
        }),
        "locked-service" => on_tokio(async {
            let ((out, mut results), total, slots) =
                (mpsc::channel(4), Mutex::new(0), Semaphore::new(8));
            spawn(fill(rows, out));
            while let Some(row) = results.recv().await {
                let _slot = slots.acquire().await;
                *total.lock().await += row;
            }
        }),
        "leaking-permits" => on_tokio(async {
            let slots = Semaphore::new(10_000);
            for _ in 0..rows / 10 {
                slots.acquire().await.unwrap().forget();
            }
        }),
        "async-lock-held" => on_tokio(async {
            let ((out, results), lock, (locked, is_locked)) = (
                mpsc::channel(300),
                Arc::new(Mutex::new(())),
                oneshot::channel(),
            );
            let shared = Arc::clone(&lock);
            spawn(async move {
                let _held = shared.lock().await;
                locked.send(()).unwrap();
                fill(rows, out).await;
            });
            is_locked.await.unwrap();
            drop(lock.lock().await);
            drain(results).await;
        }),
        "blocking-pool" => on_tokio(async {
            let (out, results) = mpsc::channel(4);
            for file in 0..rows / 20 {
                let ((started, has_started), out) = (tokio::sync::oneshot::channel(), out.clone());
                tokio::task::spawn_blocking(move || (started.send(()), out.blocking_send(file)));
                has_started.await.unwrap();
            }
            drop(out);
            tokio::task::spawn_blocking(|| on_tokio(drain(results)))
                .await
                .unwrap();
        }),
        // These two are not recorded.
        "with-io" => Builder::new_multi_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(async {
                let (out, _unread) = tokio::sync::mpsc::channel(200);
                for row in 0..rows {
                    out.send(row).await.unwrap();
                }
            }),
        "one-worker" => Builder::new_multi_thread()
            .build()
            .unwrap()
            .block_on(async {
                let ((out, results), (started, has_started)) = (
                    std::sync::mpsc::sync_channel(100),
                    tokio::sync::oneshot::channel(),
                );
                let writer = spawn(async move {
                    started.send(()).unwrap();
                    (0..rows).for_each(|row| out.send(row).unwrap());
                });
                has_started.await.unwrap();
                spawn(async move { results.iter().count() }).await.unwrap();
                writer.await.unwrap();
            }),
        _ => panic!("no program is called {name}"),
    }
}
