//! Many tasks log events, and one ships them in blocks: 100 at a time, or what has come within 50 ms.
//!
//! While the shipper is behind, the queue fills and the tasks wait, so memory stays bounded and nothing is dropped.

use std::time::Duration;

use forebay::{Receiver, RecvError, SendError, Sender};
use tokio::time::sleep;

const BLOCK: usize = 100;
const LINGER: Duration = Duration::from_millis(50);

async fn handle(request: u64, log: Sender<String>) -> Result<(), SendError<String>> {
    sleep(Duration::from_millis(request / 4)).await;
    log.send_one_async(format!("request {request} served"))
        .await
}

/// Stands for a call to the collector, which costs the same for few events as for many.
async fn post(events: &[String]) -> usize {
    sleep(Duration::from_millis(10)).await;
    events.len()
}

/// The size of each block that it shipped.
async fn ship(events: Receiver<String>) -> Result<Vec<usize>, RecvError> {
    let mut shipped = Vec::new();
    loop {
        match events.recv_block_within_async(BLOCK, LINGER).await {
            Ok(block) => shipped.push(post(&block).await),
            Err(RecvError::Disconnected) => return Ok(shipped),
            // A task panicked, so its events may be missing.
            Err(error) => return Err(error),
        }
    }
}

async fn serve(requests: u64) -> Result<Vec<usize>, RecvError> {
    let (log, events) = forebay::bounded(500);
    for request in 0..requests {
        tokio::spawn(handle(request, log.clone()));
    }
    drop(log);
    ship(events).await
}

#[tokio::main]
async fn main() -> Result<(), RecvError> {
    println!("1,050 events went in blocks of {:?}", serve(1_050).await?);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn the_events_go_in_full_blocks() {
    assert_eq!(serve(1_050).await, Ok([&[100; 10][..], &[50]].concat()));
}
