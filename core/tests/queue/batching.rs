//! Every kind of writer and of push, against batching that knows each group beforehand.

use std::mem::take;
use std::pin::pin;
use std::task::Poll;

use forebay::{Buffer, Builder, Grouping, Options, Receiver, TrySendError, Writer};
use proptest::prelude::*;

use crate::support::{Task, groups, seeded};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Row {
    group: usize,
    bytes: usize,
}

#[derive(Clone, Debug)]
struct Group {
    rows: Vec<Row>,
    flush_after_first_row: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Plain,
    ByKey,
    ByPair,
}

#[derive(Clone, Copy, Debug)]
enum Push {
    Blocking,
    Try,
    Async,
}

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    buffers: Vec<Vec<Vec<Row>>>,
    refused: Vec<Row>,
}

fn expect(input: &[Group], kind: Kind, buffer_len: usize, cap: usize) -> Outcome {
    let bytes = |rows: &[Row]| rows.iter().map(|row| row.bytes).sum::<usize>();
    let (mut outcome, mut open) = (Outcome::default(), Vec::<Vec<Row>>::new());
    for group in input {
        let held = open.concat();
        if held.len() >= buffer_len
            || bytes(&held) + bytes(&group.rows) > cap
            || (group.flush_after_first_row && kind != Kind::Plain)
        {
            outcome.buffers.push(take(&mut open));
        }
        if bytes(&group.rows) > cap {
            outcome.refused.extend(&group.rows);
        } else {
            open.push(group.rows.clone());
        }
        if group.flush_after_first_row && kind == Kind::Plain {
            outcome.buffers.push(take(&mut open));
        }
    }
    outcome.buffers.push(open);
    outcome.buffers.retain(|buffer| !buffer.is_empty());
    outcome
}

/// Receives only when the writer is stuck, so that it must hold buffers back.
struct Driver {
    rx: Receiver<Row>,
    outcome: Outcome,
}

impl Driver {
    fn receive(&mut self) {
        let buffer = self.rx.try_recv().expect("a full queue has a buffer");
        self.outcome.buffers.push(groups(&buffer));
    }

    fn complete<R>(&mut self, future: impl Future<Output = R>) -> R {
        let (task, mut future) = (Task::new(), pin!(future));
        loop {
            let wakes = task.wakes();
            if let Poll::Ready(result) = task.poll(future.as_mut()) {
                return result;
            }
            while task.wakes() == wakes {
                self.receive();
            }
        }
    }

    fn push(&mut self, out: &mut Writer<Row, impl Grouping<Row>>, row: Row, push: Push) {
        let refused = match push {
            Push::Blocking => out.push(row).map_err(TrySendError::from),
            Push::Async => self.complete(out.push_async(row)).map_err(Into::into),
            Push::Try => loop {
                match out.try_push(row) {
                    Err(TrySendError::Full(rows)) => assert_eq!(rows, [row]),
                    result => break result,
                }
                self.receive();
            },
        };
        if let Err(error) = refused {
            assert!(error.is_too_large());
            self.outcome.refused.extend(error.into_inner());
        }
    }

    fn run(
        mut self,
        mut out: Writer<Row, impl Grouping<Row>>,
        input: &[Group],
        (kind, push, lends): (Kind, Push, bool),
    ) -> Outcome {
        if lends {
            out = out.max_wait(std::time::Duration::from_secs(3_600));
        }
        for group in input {
            let refused = self.outcome.refused.len();
            for (place, &row) in group.rows.iter().enumerate() {
                self.push(&mut out, row, push);
                if place == 0 && group.flush_after_first_row {
                    self.complete(out.flush_async()).unwrap();
                }
            }
            if kind == Kind::ByPair && self.outcome.refused.len() > refused {
                out.end_group();
            }
        }
        self.complete(out.finish_async()).unwrap();
        let rest: Vec<Buffer<Row>> = self.rx.iter().collect();
        self.outcome.buffers.extend(rest.iter().map(groups));
        assert!(!self.rx.is_abandoned());
        self.outcome
    }
}

fn group_shapes() -> impl Strategy<Value = Vec<(Vec<usize>, bool)>> {
    let sizes = |rows| prop::collection::vec(0..32usize, rows);
    let group = prop_oneof![8 => sizes(1..6), 1 => sizes(50..200)];
    prop::collection::vec((group, prop::bool::weighted(0.05)), 0..60)
}

proptest! {
    #![proptest_config(seeded(1_500))]

    #[test]
    fn writers_cut_the_expected_buffers(
        shapes in group_shapes(),
        kind in prop::sample::select(&[Kind::Plain, Kind::ByKey, Kind::ByPair][..]),
        push in prop::sample::select(&[Push::Blocking, Push::Try, Push::Async][..]),
        buffer_len in prop_oneof![1..10usize, 50..200usize],
        limit in 0..300usize,
        cap in prop_oneof![Just(usize::MAX), 0..100usize, 100..4_000usize],
        own_sizes: bool,
        lends: bool,
        fair: bool,
    ) {
        let mut input = Vec::new();
        for (group, (sizes, flush_after_first_row)) in shapes.into_iter().enumerate() {
            let size = |bytes| if own_sizes { bytes } else { size_of::<Row>() };
            let rows: Vec<_> = sizes.into_iter().map(|n| Row { group, bytes: size(n) }).collect();
            let parts = rows.chunks(if kind == Kind::Plain { 1 } else { usize::MAX });
            input.extend(parts.map(|rows| Group { rows: rows.to_vec(), flush_after_first_row }));
        }
        let limit = if matches!(push, Push::Blocking) { 0 } else { limit };
        let mut builder = Builder::new(Options::new().buffer_len(buffer_len).limit(limit).size_cap(cap).fair(fair));
        if own_sizes {
            builder = builder.row_size(|row: &Row| row.bytes);
        }
        let (tx, rx) = builder.build();
        let (driver, how) = (Driver { rx, outcome: Outcome::default() }, (kind, push, lends));
        let outcome = match kind {
            Kind::Plain => driver.run(tx.into_writer(), &input, how),
            Kind::ByKey => driver.run(tx.into_grouped_writer(|row| row.group), &input, how),
            Kind::ByPair => driver.run(tx.into_grouped_writer_by(|a, b| a.group == b.group), &input, how),
        };
        prop_assert_eq!(outcome, expect(&input, kind, buffer_len, cap));
    }
}
