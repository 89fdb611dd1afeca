//! No way to receive takes missing rows for a clean end, and the reason reaches each later stage.

use std::error::Error;
use std::io;
use std::pin::pin;
use std::task::Poll;

use forebay::{Abandoned, Fanout, Options, Receiver, RecvError, Sender};
use futures_util::StreamExt;

use crate::support::{Task, blocked, is_done, panic_of, queue, waiting};

fn unfinished() -> Receiver<u32> {
    let (tx, rx) = queue(2, 0);
    tx.into_writer().push_all([1, 2, 3]).unwrap();
    rx
}

fn reason(rx: &Receiver<u32>) -> Abandoned {
    rx.results()
        .find_map(Result::err)
        .expect("it ended cleanly")
}

fn ready<R>(future: impl Future<Output = R>) -> R {
    let Poll::Ready(result) = Task::new().poll(pin!(future)) else {
        panic!("pending")
    };
    result
}

const ITERATIONS: [fn(Receiver<u32>) -> usize; 6] = [
    |rx| rx.iter().flatten().count(),
    |rx| rx.try_iter().flatten().count(),
    |rx| rx.into_iter().flatten().count(),
    |rx| rx.into_reader().count(),
    |rx| {
        ready(
            rx.into_stream()
                .flat_map(futures_util::stream::iter)
                .count(),
        )
    },
    |rx| ready(rx.into_reader().into_stream().count()),
];

#[test]
fn each_iterator_and_stream_panics_at_an_abandoned_end() {
    for iterate in ITERATIONS {
        assert!(panic_of(|| iterate(unfinished())).contains("dropped without `finish`"));
    }
}

#[test]
fn after_a_close_they_just_end() {
    for iterate in ITERATIONS {
        let rx = unfinished();
        rx.close();
        assert_eq!(iterate(rx), 3);
    }
}

#[test]
fn results_give_the_rows_and_then_one_error() {
    fn oks<R>(results: impl IntoIterator<Item = Result<R, Abandoned>>) -> Vec<bool> {
        results.into_iter().map(|result| result.is_ok()).collect()
    }
    assert_eq!(oks(unfinished().results()), [true, true, false]);
    assert_eq!(
        oks(ready(
            unfinished().into_stream().results().collect::<Vec<_>>()
        )),
        [true, true, false]
    );
    assert_eq!(
        oks(unfinished().into_reader().results()),
        [true, true, true, false]
    );
    let rows = unfinished().into_reader().into_stream();
    assert_eq!(
        oks(ready(rows.results().collect::<Vec<_>>())),
        [true, true, true, false]
    );
    let (_, finished) = queue::<u8>(1, 1);
    assert_eq!(finished.results().count(), 0);
}

#[test]
fn a_sender_that_is_dropped_in_a_panic_abandons_the_queue() {
    let (tx, rx) = queue(1, 0);
    panic_of(move || {
        tx.send([1]).unwrap();
        panic!("bad row");
    });
    assert_eq!(
        (waiting(&rx), rx.recv()),
        (vec![vec![1]], Err(RecvError::Abandoned))
    );
    assert!(rx.abandoned().unwrap().to_string().contains("panicked"));
}

#[test]
fn a_writer_that_is_finished_during_a_panic_does_not() {
    struct Finishes(Option<forebay::Writer<u32>>);
    impl Drop for Finishes {
        fn drop(&mut self) {
            self.0.take().unwrap().finish().unwrap();
        }
    }
    let (tx, rx) = queue(1, 0);
    panic_of(move || {
        let _guard = Finishes(Some(tx.into_writer()));
        panic!("elsewhere");
    });
    assert_eq!(rx.recv(), Err(RecvError::Disconnected));
}

#[test]
fn a_close_abandons_the_queue_exactly_if_a_writer_holds_rows() {
    for (rows, fair, lends, is_grouped) in
        (0..56).map(|n| (n % 7, n / 7 % 2 == 1, n / 14 % 2 == 1, n >= 28))
    {
        let (tx, rx) = forebay::queue(Options::new().buffer_len(2).limit(4).fair(fair));
        let mut out = tx.into_grouped_writer_by(|_, _| false);
        let mut plain = out.sender().clone().into_writer();
        if lends {
            let hour = std::time::Duration::from_secs(3_600);
            (out, plain) = (out.max_wait(hour), plain.max_wait(hour));
        }
        for row in 0..rows {
            assert!(
                if is_grouped {
                    out.try_push(row)
                } else {
                    plain.try_push(row)
                }
                .is_ok()
            );
        }
        rx.close();
        assert_eq!(
            rx.is_abandoned(),
            out.len() + plain.len() > 0,
            "{rows} rows"
        );
        assert_eq!(rx.iter().flatten().count() + out.len() + plain.len(), rows);
    }
}

#[test]
fn a_writers_buffer_in_a_fair_line_outlasts_a_close() {
    let (tx, rx) = forebay::queue(Options::new().buffer_len(2).limit(2).fair(true));
    let mut out = tx.into_writer();
    let pushing = blocked(move || out.push_all([1, 2, 3, 4]).and_then(|()| out.finish()));
    while rx.len() < 4 {
        std::thread::yield_now();
    }
    rx.close();
    pushing.result().unwrap();
    assert!(rx.iter().flatten().eq(1..=4) && !rx.is_abandoned());
}

#[test]
fn after_one_failure_every_push_fails() {
    let mut out = queue(50, 0).0.into_writer();
    let results = Vec::from_iter(
        (0..1_000).map(|row| out.push(row).map_err(|error| error.into_inner().len())),
    );
    assert!(results[..49].iter().all(Result::is_ok) && results[49] == Err(50));
    assert!(results[50..].iter().all(|result| *result == Err(1)));
    assert!(ready(out.push_async(0)).is_err() && ready(out.push_from(&mut Some(0))).is_err());
}

type Stage = fn(Receiver<u32>, Sender<u32>);

const STAGES: [Stage; 6] = [
    |rx, tx| {
        let mut out = tx.into_writer();
        let mut copy = || -> Result<(), Box<dyn Error>> {
            loop {
                out.push_all(rx.recv_block(9)?)?;
            }
        };
        copy().unwrap_err();
    },
    |rx, tx| _ = panic_of(move || rx.iter().for_each(|buffer| tx.send(buffer).unwrap())),
    |rx, tx| {
        panic_of(move || {
            let mut out = tx.into_writer();
            rx.into_reader().for_each(|row| out.push(row).unwrap());
            out.finish()
        });
    },
    |rx, tx| {
        let copy = move || -> Result<(), Box<dyn Error>> {
            let mut out = tx.into_writer();
            for buffer in rx.results() {
                out.push_all(buffer?)?;
            }
            Ok(out.finish()?)
        };
        copy().unwrap_err();
    },
    |rx, tx| {
        for buffer in rx.results() {
            match buffer {
                Ok(buffer) => tx.send(buffer).unwrap(),
                Err(error) => return tx.abort(error),
            }
        }
    },
    |rx, tx| {
        _ = forebay::Ordered::new(rx, tx, 2)
            .run(|buffer| buffer)
            .unwrap_err()
    },
];

#[test]
fn the_reason_of_an_abort_reaches_every_later_stage() {
    let (tx, mut rx) = queue(2, 0);
    let mut out = tx.into_writer();
    out.push_all([1, 2, 3]).unwrap();
    out.abort(io::Error::new(io::ErrorKind::InvalidData, "line 4 is torn"));
    for stage in STAGES {
        let (tx, next) = queue(2, 0);
        std::thread::spawn(move || stage(rx, tx)).join().unwrap();
        rx = next;
    }
    assert_eq!(waiting(&rx).concat(), [1, 2, 3]);
    let error = reason(&rx);
    assert!(error.to_string().ends_with(": line 4 is torn"));
    assert_eq!(
        error
            .source()
            .unwrap()
            .downcast_ref::<io::Error>()
            .unwrap()
            .kind(),
        io::ErrorKind::InvalidData
    );
}

#[test]
fn a_failure_that_was_handled_is_not_the_reason_for_a_later_one() {
    for stage in STAGES {
        let ((tx, rx), (next, _kept)) = (queue(2, 0), queue(2, 0));
        tx.abort("handled");
        stage(rx, next);
        assert!(!reason(&unfinished()).to_string().contains("handled"));
        let (tx, rx) = queue(2, 0);
        panic_of(move || {
            let _tx = tx;
            panic!("later")
        });
        assert!(!reason(&rx).to_string().contains("handled"));
    }
}

#[test]
fn an_abort_lets_the_other_writers_finish_and_outranks_their_silence() {
    let [(left, lefts), (right, rights)] = [(); 2].map(|()| queue(2, 0));
    let mut other = left.clone().into_writer();
    drop(left.clone().into_writer());
    Fanout::new([left.into_writer(), right.into_writer()]).abort("no input");
    assert!(is_done(other.push_async(7)) && is_done(other.finish_async()));
    assert_eq!(lefts.recv().unwrap(), [7]);
    assert!(
        [lefts, rights]
            .iter()
            .all(|rx| reason(rx).to_string().ends_with("no input"))
    );
}

#[test]
fn a_senders_close_does_not_hide_an_abort() {
    let (tx, rx) = queue::<u32>(2, 0);
    tx.clone().abort("no input");
    tx.close();
    assert!(panic_of(|| rx.iter().count()).ends_with("no input"));
}

#[test]
fn rows_in_a_fair_line_that_a_clean_close_counted_on_outlast_their_writer() {
    let (tx, rx) = forebay::queue(Options::new().buffer_len(2).limit(2).fair(true));
    let mut out = tx.into_writer();
    out.push_all([1, 2, 3]).unwrap();
    assert!(!is_done(out.flush_async()));
    rx.close();
    drop(out);
    assert!(rx.iter().flatten().eq(1..=3) && !rx.is_abandoned());
}
