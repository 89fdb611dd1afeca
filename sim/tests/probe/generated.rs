//! Random pipelines, each with a formula for the size from which it hangs.

use std::sync::{Barrier, Mutex};
use std::thread::{self, Scope};

use fastrand::Rng;
use forebay_record::{crossbeam_channel as crossbeam, sync::mpsc, tokio::mpsc as tokio};
use forebay_sim::probe::Verdict;

use crate::player::{probe, seeds};

type Out = Box<dyn Fn() + Send + Sync>;
/// `false` at the end.
type In = Box<dyn FnMut() -> bool + Send>;

#[derive(Clone, Copy, Debug)]
enum Stage {
    Pool(u64),
    /// One row for so many, and one for the rest.
    Batch(u64),
    Copies(u64),
    /// Drops the last of every so many.
    Filter(u64),
    Sort,
}

#[derive(Clone, Copy, Debug)]
struct Channel {
    capacity: u64,
    library: u8,
}

/// A channel, and stages with the channel after each.
#[derive(Debug)]
struct Chain(Channel, Vec<(Stage, Channel)>);

#[derive(Clone, Copy, Debug)]
enum Shape {
    Straight,
    /// One thread writes it all and then reads.
    WritesFirst,
    Joins,
    JoinsLast,
    /// The writer holds a lock that the reader wants.
    Locks,
    /// Writer and reader meet after one part in so many of the rows.
    Meets(u64),
    /// They meet after every so many rows, which the reader then reads.
    MeetsOften(u64),
    /// The other branch is read to its end first.
    Concat,
    Zip,
    /// The other branch loses the last of every so many rows.
    Drift(u64),
}

#[derive(Debug)]
pub struct Program {
    shape: Shape,
    chain: Chain,
    other: Chain,
}

impl Channel {
    fn new(rng: &mut Rng) -> Self {
        let capacity = [
            rng.u64(1..=16),
            rng.u64(100..=3_000),
            rng.u64(3_000..=40_000),
        ][rng.usize(..3)];
        Self {
            capacity,
            library: rng.u8(..4),
        }
    }

    /// With so many receivers.
    fn open(self, readers: u64) -> (Out, Vec<In>) {
        let capacity = self.capacity as usize;
        match (self.library, readers) {
            (0, 1) => {
                let (out, input) = mpsc::sync_channel(capacity);
                (
                    Box::new(move || out.send(()).unwrap()),
                    vec![Box::new(move || input.recv().is_ok())],
                )
            }
            (1, 1) => {
                let (out, mut input) = tokio::channel(capacity);
                (
                    Box::new(move || out.blocking_send(()).unwrap()),
                    vec![Box::new(move || input.blocking_recv().is_some())],
                )
            }
            (2, 1) => {
                let (out, input) =
                    forebay::queue::<u8>(forebay::Options::new().buffer_len(1).limit(capacity));
                (
                    Box::new(move || out.send([0]).unwrap()),
                    vec![Box::new(move || input.recv().is_ok())],
                )
            }
            _ => {
                let (out, input) = crossbeam::bounded(capacity);
                let reader =
                    |input: crossbeam::Receiver<()>| Box::new(move || input.recv().is_ok()) as In;
                (
                    Box::new(move || out.send(()).unwrap()),
                    (0..readers).map(|_| reader(input.clone())).collect(),
                )
            }
        }
    }
}

impl Stage {
    fn threads(self) -> u64 {
        if let Self::Pool(threads) = self {
            threads
        } else {
            1
        }
    }

    fn work(self, mut input: In, out: &Out) {
        let mut rows = 0;
        while input() {
            rows += 1;
            let copies = match self {
                Self::Pool(_) => 1,
                Self::Batch(length) => u64::from(rows % length == 0),
                Self::Copies(copies) => copies,
                Self::Filter(period) => u64::from(rows % period != 0),
                Self::Sort => 0,
            };
            (0..copies).for_each(|_| out());
        }
        match self {
            Self::Batch(length) if rows % length != 0 => out(),
            Self::Sort => (0..rows).for_each(|_| out()),
            _ => {}
        }
    }
}

impl Chain {
    fn new(rng: &mut Rng, keeps_each_row: bool) -> Self {
        let stage = |rng: &mut Rng| match rng.u8(..if keeps_each_row { 4 } else { 11 }) {
            0..2 => Stage::Pool(1),
            2..4 => Stage::Pool(rng.u64(2..=6)),
            4..6 => Stage::Batch(rng.u64(2..=10)),
            6..8 => Stage::Copies(rng.u64(2..=3)),
            8..10 => Stage::Filter(rng.u64(2..=12)),
            _ => Stage::Sort,
        };
        Self(
            Channel::new(rng),
            (0..rng.u8(..=2))
                .map(|_| (stage(rng), Channel::new(rng)))
                .collect(),
        )
    }

    /// The rows that it takes in while nobody reads it.
    fn room(&self) -> Option<u64> {
        let mut room = 0;
        for &(stage, after) in self.1.iter().rev() {
            room += after.capacity;
            room = match stage {
                Stage::Pool(threads) => room + threads,
                Stage::Batch(length) => (room + 1) * length,
                Stage::Copies(copies) => room / copies + 1,
                Stage::Filter(period) => room + 1 + room / (period - 1),
                Stage::Sort => return None,
            };
        }
        Some(room + self.0.capacity)
    }

    fn start<'a>(&self, scope: &'a Scope<'a, '_>) -> (Out, In) {
        let readers = |stage: usize| self.1.get(stage).map_or(1, |entry| entry.0.threads());
        let (first, mut inputs) = self.0.open(readers(0));
        for (index, &(stage, after)) in self.1.iter().enumerate() {
            let (out, next) = after.open(readers(index + 1));
            let out = std::sync::Arc::new(out);
            for input in std::mem::replace(&mut inputs, next) {
                let out = out.clone();
                scope.spawn(move || stage.work(input, &out));
            }
        }
        (first, inputs.remove(0))
    }
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let shape = match rng.u8(..40) {
            0..3 => Shape::Straight,
            3..8 => Shape::WritesFirst,
            8..13 => Shape::Joins,
            13..16 => Shape::JoinsLast,
            16..19 => Shape::Locks,
            19..23 => Shape::Meets(rng.u64(2..=4)),
            23 => Shape::MeetsOften(50),
            24..30 => Shape::Concat,
            30..35 => Shape::Zip,
            _ => Shape::Drift(rng.u64(2..=20)),
        };
        let in_step = matches!(shape, Shape::Zip | Shape::Drift(_) | Shape::MeetsOften(_));
        let (mut chain, mut other) = (Chain::new(rng, in_step), Chain::new(rng, in_step));
        match shape {
            Shape::Drift(period) => other
                .1
                .insert(0, (Stage::Filter(period), Channel::new(rng))),
            Shape::MeetsOften(rows) => chain.0.capacity += rows,
            _ => {}
        }
        Self {
            shape,
            chain,
            other,
        }
    }

    fn hangs_from(&self) -> Option<u64> {
        let too_many = self.chain.room()? + 1;
        match self.shape {
            Shape::Straight | Shape::JoinsLast | Shape::Zip | Shape::MeetsOften(_) => None,
            Shape::WritesFirst | Shape::Joins | Shape::Locks | Shape::Concat => Some(too_many),
            Shape::Meets(parts) => Some(too_many * parts),
            // The reader holds one row of the chain while it waits for the other branch.
            Shape::Drift(period) => Some(too_many * period + 1),
        }
    }

    pub fn run(&self, rows: u64) {
        let (barrier, lock) = (&Barrier::new(2), &Mutex::new(()));
        let write = |out: &Out, rows: u64| (0..rows).for_each(|_| out());
        thread::scope(|scope| {
            let (out, mut input) = self.chain.start(scope);
            let mut writer = None;
            match self.shape {
                Shape::Straight | Shape::JoinsLast => {
                    writer = Some(scope.spawn(move || write(&out, rows)))
                }
                Shape::WritesFirst => write(&{ out }, rows),
                Shape::Joins => scope.spawn(move || write(&out, rows)).join().unwrap(),
                Shape::Locks => {
                    scope.spawn(move || {
                        let _held = lock.lock();
                        barrier.wait();
                        write(&out, rows);
                    });
                    barrier.wait();
                    drop(lock.lock());
                }
                Shape::Meets(parts) => {
                    scope.spawn(move || {
                        write(&out, rows / parts);
                        barrier.wait();
                        write(&out, rows - rows / parts);
                    });
                    barrier.wait();
                }
                Shape::MeetsOften(each) => {
                    scope.spawn(move || {
                        for _ in 0..rows / each {
                            write(&out, each);
                            barrier.wait();
                        }
                    });
                    for _ in 0..rows / each {
                        barrier.wait();
                        (0..each).for_each(|_| _ = input());
                    }
                }
                Shape::Concat | Shape::Zip | Shape::Drift(_) => {
                    let (other_out, mut other) = self.other.start(scope);
                    scope.spawn(move || (0..rows).for_each(|_| _ = (out(), other_out())));
                    let is_zip = !matches!(self.shape, Shape::Concat);
                    while (!is_zip || input()) && other() {}
                }
            }
            while input() {}
            if let (Shape::JoinsLast, Some(writer)) = (self.shape, writer) {
                writer.join().unwrap();
            }
        });
    }
}

#[test]
fn none_is_wrongly_passed_or_said_to_hang_and_most_are_decided() {
    let (mut passed, mut covered, mut hanging, mut unknown, mut off) = (0, 0, 0, 0, 0);
    for seed in seeds(2..10) {
        let (program, probed) = (Program::new(seed), probe(&seed.to_string()).run().unwrap());
        let told = format!(
            "seed {seed}: {program:?}\nhangs from {:?}, but {probed}",
            program.hangs_from()
        );
        match (program.hangs_from(), probed.verdict, probed.hangs_from) {
            (None, Verdict::Passed, _) => {
                passed += 1;
                covered += u32::from(probed.model_covers_beyond());
            }
            (Some(_), Verdict::Passed, _) | (None, Verdict::MayHang, _) => panic!("{told}"),
            (Some(truth), _, Some(found)) if truth.abs_diff(found) <= truth / 1_000 => hanging += 1,
            (_, verdict, _) => {
                println!("{told}");
                *(if verdict == Verdict::Unknown {
                    &mut unknown
                } else {
                    &mut off
                }) += 1;
            }
        }
    }
    println!(
        "{passed} passed ({covered} with a model), {hanging} within 0.1%, {unknown} unknown, {off} otherwise"
    );
    assert!(passed + hanging > 0, "nothing was compared");
    assert!(9 * (unknown + off) <= passed + hanging);
}

#[test]
fn the_formulas_are_true_of_the_programs() {
    let truths = seeds(0..12).filter_map(|seed| Some((seed, Program::new(seed).hangs_from()?)));
    let (mut truths, mut hung) = (Vec::from_iter(truths), 0);
    // A program runs as far as its hang, so the plain tests take those that hang soonest.
    if std::env::var_os("SEEDS").is_none() {
        truths.sort_by_key(|&(_, truth)| truth);
        truths.truncate(2);
    }
    for (seed, truth) in truths {
        let probed = probe(&seed.to_string()).confirm(true).run().unwrap();
        let as_written = probed
            .runs
            .iter()
            .filter(|run| run.purpose == forebay_sim::probe::Purpose::AsWritten);
        for run in as_written {
            assert_eq!(run.hung, run.rows >= truth, "seed {seed} with {run}");
            hung += u32::from(run.hung);
        }
    }
    assert!(hung > 0, "no run reached its hang");
}
