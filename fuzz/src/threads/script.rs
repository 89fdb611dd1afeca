//! The calls of each thread, and the turns of a schedule, from a fuzzer's bytes.

use std::sync::LazyLock;

use arbitrary::{Arbitrary, Result, Unstructured};
use step_actor::Op;

const MOST_THREADS: usize = 4;
const MOST_CALLS: usize = 8;
const MOST_ROWS: usize = 3;
/// No call that runs alone takes this many, unless it waits.
pub const STEPS_OF_A_CALL: u64 = 2_000;

/// An actor names a buffer by a letter for each row, so each call has a letter of its own.
static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let letters = ('A'..).take(MOST_THREADS * MOST_CALLS);
    letters
        .map(|letter| letter.to_string().repeat(MOST_ROWS))
        .collect()
});

pub struct Script {
    pub limit: usize,
    /// Whether the end that the main thread keeps is a sender.
    pub main_sends: bool,
    pub threads: Vec<Vec<Op>>,
}

#[derive(Clone, Copy)]
pub struct Turn {
    pub thread: usize,
    /// `None` is to the end of its call.
    pub steps: Option<u64>,
}

impl Arbitrary<'_> for Script {
    fn arbitrary(input: &mut Unstructured) -> Result<Self> {
        let (limit, main_sends) = (input.int_in_range(0..=4)?, bool::arbitrary(input)?);
        let mut threads = Vec::new();
        for names in NAMES
            .chunks(MOST_CALLS)
            .take(input.int_in_range(2..=MOST_THREADS)?)
        {
            let mut ops: Vec<Op> = Vec::new();
            for name in &names[..input.int_in_range(1..=MOST_CALLS)?] {
                let op = call(input.arbitrary()?, name);
                let gone = if op.needs_sender() {
                    Op::DropSender
                } else {
                    Op::DropReceiver
                };
                // The last receiver closes and then discards, so a length could fall between.
                if !ops.contains(&gone) && (op != Op::Len || !main_sends) {
                    ops.push(op);
                }
            }
            threads.push(ops);
        }
        Ok(Self {
            limit,
            main_sends,
            threads,
        })
    }
}

fn call(byte: u8, name: &'static str) -> Op {
    let rows = &name[..=usize::from(byte / 16) % MOST_ROWS];
    let calls: [Op; 16] = [
        Op::TrySend(rows),
        Op::TryRecv,
        Op::Send(rows),
        Op::Recv,
        Op::SendTimeout(rows),
        Op::RecvTimeout,
        Op::SendAsync(rows),
        Op::RecvAsync,
        Op::SendCancelled(rows),
        Op::RecvCancelled,
        Op::SelectOnly,
        Op::Len,
        Op::Close,
        Op::DropSender,
        Op::DropReceiver,
        if byte < 128 {
            Op::RecvBlock(MOST_ROWS)
        } else {
            Op::RecvMoved
        },
    ];
    calls[usize::from(byte % 16)]
}

impl Arbitrary<'_> for Turn {
    fn arbitrary(input: &mut Unstructured) -> Result<Self> {
        let byte: u8 = input.arbitrary()?;
        Ok(Self {
            thread: usize::from(byte) % MOST_THREADS,
            steps: (byte < 128).then_some(u64::from(byte / 8) + 1),
        })
    }
}
