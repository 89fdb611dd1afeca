//! Tasks feed a blocking thread, which feeds a task. Any end of a queue may be of either kind.

use std::thread;

use forebay::{Receiver, RecvError, SendError, Sender};

const CONNECTIONS: u32 = 4;
const NUMBERS: u32 = 100_000;

/// Stands for a connection. While the queue is full its task waits, and reads no more.
async fn read(connection: u32, lines: Sender<String>) -> Result<(), SendError<String>> {
    let mut out = lines.into_writer();
    for number in (connection..NUMBERS).step_by(CONNECTIONS as usize) {
        out.push_async(number.to_string()).await?;
    }
    out.finish_async().await
}

/// Heavy work has a thread of its own, off the runtime.
fn keep_primes(lines: Receiver<String>, primes: Sender<u32>) -> Result<(), SendError<u32>> {
    let mut out = primes.into_writer();
    for number in lines
        .into_reader()
        .filter_map(|line| line.parse::<u32>().ok())
    {
        if number > 1 && (2..=number.isqrt()).all(|divisor| number % divisor != 0) {
            out.push(number)?;
        }
    }
    out.finish()
}

async fn count_primes() -> Result<usize, RecvError> {
    let ((lines, lines_rx), (primes, output)) = (forebay::bounded(1_000), forebay::bounded(1_000));
    for connection in 0..CONNECTIONS {
        tokio::spawn(read(connection, lines.clone()));
    }
    drop(lines);
    thread::spawn(|| keep_primes(lines_rx, primes));
    let mut count = 0;
    loop {
        match output.recv_async().await {
            Ok(primes) => count += primes.len(),
            Err(RecvError::Disconnected) => return Ok(count),
            Err(error) => return Err(error),
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), RecvError> {
    println!("{} primes below {NUMBERS}", count_primes().await?);
    Ok(())
}

#[tokio::test]
async fn every_prime_is_counted() {
    assert_eq!(count_primes().await, Ok(9_592));
}
