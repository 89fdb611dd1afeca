//! Groups of rows through a real writer, against the rules for cutting and against the simulator.

mod case;
mod expected;
mod simulated;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use arbitrary::Unstructured;
use std_queue::{Builder, Grouping, Options, Receiver, SendError, TrySendError, Writer};

use crate::Met;
use case::{Case, Kind, Output, Push, Row, Run};

const MOST_GROUPS: usize = 48;

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let mut input = Unstructured::new(bytes);
    let Ok(mut case) = input.arbitrary::<Case>() else {
        return Met::new();
    };
    let runs = std::iter::from_fn(|| (!input.is_empty()).then(|| input.arbitrary().ok())?);
    let mut runs: Vec<Run> = runs.take(MOST_GROUPS).collect();
    let mut met = Met::new();
    assert_eq!(
        write(&case, &runs, &mut met),
        expected::output(&case, &runs, &mut met)
    );

    // The simulator knows no cap, no early flush and no abandoning.
    if case.cap.is_none() && !runs.is_empty() {
        case.abandons = false;
        runs.iter_mut().for_each(|run| run.flushes = false);
        simulated::compare(&case, &runs, &write(&case, &runs, &mut met));
        met.insert("simulated");
    }
    met
}

fn write(case: &Case, runs: &[Run], met: &mut Met) -> Output {
    let options = Options::new()
        .buffer_len(case.buffer_len.into())
        .limit(case.limit.into())
        .size_cap(case.cap_bytes())
        .spare_bytes(if case.keeps_spares { 1 << 20 } else { 0 });
    let mut builder = Builder::new(options);
    if case.cap.is_some_and(|cap| cap.is_measured) {
        builder = builder.row_size(|row: &Row| row.bytes);
    }
    let (sender, receiver) = builder.build();
    let mut reader = Reader {
        case,
        receiver,
        output: Output::default(),
        met,
    };
    match case.kind {
        Kind::Plain => reader.feed(sender.into_writer(), runs),
        Kind::ByKey => reader.feed(sender.into_grouped_writer(|row| row.key), runs),
        Kind::ByPair => reader.feed(sender.into_grouped_writer_by(|a, b| a.key == b.key), runs),
    }
    while !reader.receiver.is_empty() {
        reader.take();
    }
    let end = reader
        .receiver
        .try_recv()
        .expect_err("the queue is drained");
    assert_eq!(
        (end.is_disconnected(), end.is_abandoned()),
        (true, case.abandons)
    );
    reader.output
}

/// Takes a buffer whenever the writer finds no room.
struct Reader<'a> {
    case: &'a Case,
    receiver: Receiver<Row>,
    output: Output,
    met: &'a mut Met,
}

impl Reader<'_> {
    fn feed<G: Grouping<Row>>(&mut self, mut writer: Writer<Row, G>, runs: &[Run]) {
        for (key, run) in runs.iter().enumerate() {
            let refused_before = self.output.refused.len();
            for row in self.case.rows(key, run) {
                self.push(&mut writer, row, run.push);
            }
            let was_refused = self.output.refused.len() > refused_before;
            if run.ends_group || was_refused && self.case.kind == Kind::ByPair {
                writer.end_group();
            }
            if run.flushes {
                self.complete(writer.flush_async());
            }
            // An emptied buffer goes back to the writer, which must not trust what it finds there.
            if run.bytes % 2 == 1 && !self.receiver.is_empty() {
                self.take();
            }
        }
        if !self.case.abandons {
            self.complete(writer.finish_async());
        }
    }

    fn push<G: Grouping<Row>>(&mut self, writer: &mut Writer<Row, G>, row: Row, how: Push) {
        match how {
            Push::Async => self.complete(writer.push_async(row)),
            Push::Blocking if self.case.limit == 0 => self.note(writer.push(row)),
            _ => loop {
                match writer.try_push(row) {
                    Ok(()) => break,
                    Err(TrySendError::Full(back)) => assert_eq!(back, [row]),
                    Err(TrySendError::TooLarge(rows)) => break self.output.refused.extend(rows),
                    Err(other) => panic!("{other}"),
                }
                self.make_room();
            },
        }
    }

    fn complete(&mut self, future: impl Future<Output = Result<(), SendError<Row>>>) {
        let mut future = pin!(future);
        loop {
            match future
                .as_mut()
                .poll(&mut Context::from_waker(Waker::noop()))
            {
                Poll::Ready(result) => return self.note(result),
                Poll::Pending => self.make_room(),
            }
        }
    }

    fn note(&mut self, result: Result<(), SendError<Row>>) {
        if let Err(error) = result {
            assert!(error.is_too_large(), "{error}");
            self.output.refused.extend(error.into_inner());
        }
    }

    fn make_room(&mut self) {
        self.met.insert("full");
        self.take();
    }

    fn take(&mut self) {
        let buffer = self.receiver.try_recv().expect("an empty queue has room");
        let bytes: usize = buffer.iter().map(|row| row.bytes).sum();
        assert!(bytes <= self.case.cap_bytes(), "a buffer is over the cap");
        let groups = buffer.groups().map(<[Row]>::to_vec);
        self.output.buffers.push(groups.collect());
    }
}
