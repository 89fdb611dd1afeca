//! The counters of one set of permits, and whether it needs a line.

use super::counters::Slot;
use super::op::{Op, Trigger};
use super::program::Program;
use super::request::{Act, Want};
use crate::process::Process;

#[derive(Debug)]
pub(super) struct Pool {
    pub count: u64,
    pub free: Slot,
    /// The counter of the threads that wait in line, if their order can matter.
    pub line: Option<Slot>,
    /// The nodes with an arm that waits in that line.
    pub leavers: Vec<usize>,
    /// Whether a thread can tell permits that are handed to an arm from permits that are free.
    pub shows_handing: bool,
}

impl Pool {
    /// `take` gives so many new counters.
    ///
    /// Where all ask for the same number, their order changes no verdict. Any thread that could go
    /// may as well be the one that arrived first, and any run that finishes with no line can begin
    /// by serving those in it. But an arm may be served and then leave. A try-lock or a `prefer` can
    /// notice that, which no run without a line would show.
    pub fn new(
        process: &Process,
        programs: &[Program],
        wanted: usize,
        take: &mut impl FnMut(usize) -> Slot,
    ) -> Self {
        let shared = &process.permits()[wanted];
        let (mut counts, mut is_tested) = (Vec::new(), false);
        for op in shared.waiters.iter().flat_map(|&node| &programs[node].ops) {
            match op {
                &Op::Act(Act::Acquire { permits, count }) if permits == wanted => {
                    counts.push(count)
                }
                Op::Select { priority, arms, .. } => {
                    for (arm, _) in arms {
                        let (permits, count, tests) = match *arm {
                            Trigger::InLine { permits, count, .. } => (permits, count, *priority),
                            Trigger::Fixed(Want::Acquire { permits, count }) => {
                                (permits, count, true)
                            }
                            _ => continue,
                        };
                        counts.extend((permits == wanted).then_some(count));
                        is_tested |= permits == wanted && tests;
                    }
                }
                _ => {}
            }
        }
        let mut leavers = shared.waiters.clone();
        leavers.retain(|&node| programs[node].lines.contains(&wanted));
        let shows_handing = is_tested && !leavers.is_empty();
        let has_line = shows_handing || counts.windows(2).any(|pair| pair[0] != pair[1]);
        leavers.retain(|_| has_line);
        Self {
            count: process.draft().permits[&shared.name].count,
            free: take(1),
            line: has_line.then(|| take(1)),
            leavers,
            shows_handing,
        }
    }
}
