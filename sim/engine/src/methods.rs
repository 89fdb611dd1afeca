//! Each of the engine's methods alone, so that tests can hold it against an oracle. This is not
//! part of the released interface.

use forebay_model::graph::Shape;
use forebay_model::machine::{Machine, Sizes};
use forebay_model::{Frame, Process, knot};

use crate::account::Account;
use crate::balance::balance;
use crate::budget::Budget;
use crate::check::is_safe;
use crate::counting::{Counted, count};
use crate::finding::Verdict;
use crate::policy::Policy;
use crate::proofs::{Doubts, by_parts};
use crate::sample::{self, End, Run};
use crate::search::Goal;
use crate::tasks;

/// Where a run comes to rest, if it does within `steps`. Sources of any size have no rows.
/// Schedule 0 drains every buffer before the next is made, and the others are random.
pub fn one_run(process: &Process, schedule: u64, skip_periods: bool, steps: u64) -> Option<Frame> {
    let (machine, shape) = (Machine::new(process), Shape::new(process));
    let mut policy = if schedule == 0 {
        Policy::calm(&machine, &shape)
    } else {
        Policy::random(&machine, &shape, schedule)
    };
    policy.until_rest = true;
    let sizes = machine.sizes(Some(0));
    let run = sample::run(&machine, &sizes, &policy, skip_periods, &mut account(steps)).ok()?;
    at_rest(&machine, &run, &sizes)
}

/// Like [`one_run`] on a random schedule, but overruns each copy that it may. Also names those.
pub fn run_ahead(process: &Process, schedule: u64, steps: u64) -> Option<(Frame, Vec<usize>)> {
    let (machine, shape) = (Machine::new(process), Shape::new(process));
    let mut policy = Policy::random(&machine, &shape, schedule);
    if schedule.is_multiple_of(2) {
        policy.order = shape.downstream_first.iter().rev().copied().collect();
    }
    let may_be_overrun = forebay_model::overrun::may_be_overrun(process, &shape, |_| true);
    policy.overrun = (0..may_be_overrun.len())
        .filter(|&copy| may_be_overrun[copy])
        .collect();
    let sizes = machine.sizes(Some(0));
    let run = sample::run(&machine, &sizes, &policy, true, &mut account(steps)).ok()?;
    at_rest(&machine, &run, &sizes).map(|frame| (frame, run.overrun))
}

fn at_rest(machine: &Machine, run: &Run, sizes: &Sizes) -> Option<Frame> {
    let at_rest = (0..machine.thread_count()).all(|thread| !machine.can_move(&run.state, thread));
    (at_rest && !matches!(run.end, End::Circling(_)))
        .then(|| knot::frame(machine, &run.state, sizes))
}

/// Whether structure and counting prove every size up to the given ones safe.
pub fn counting(process: &Process) -> bool {
    counted_below(process) == u64::MAX
}

/// The equal sizes that they prove safe: those below this, or all for `u64::MAX`.
pub fn counted_below(process: &Process) -> u64 {
    let account = &mut account(Budget::default().steps);
    match count(&Machine::new(process), &Shape::new(process), account) {
        Counted::Safe(_) => u64::MAX,
        Counted::Open { safe_below, .. } => safe_below,
    }
}

/// The sizes that balancing proves safe: those below this, or all for `u64::MAX`. `None` where it does not apply.
pub fn net(process: &Process) -> Option<u64> {
    let whole = crate::apart::whole(&Machine::new(process))?;
    let balanced = balance(&whole.process, &mut account(Budget::default().steps / 3))?;
    Some(if balanced.is_safe {
        u64::MAX
    } else {
        balanced.safe_below
    })
}

/// Whether balancing proves it safe once its sources with buffers are taken out.
pub fn net_unfed(process: &Process) -> bool {
    crate::unfed::unfed(&Machine::new(process)).and_then(|process| net(&process)) == Some(u64::MAX)
}

/// Whether the process has several parts, and each is safe.
pub fn apart(process: &Process) -> bool {
    by_parts(
        &Machine::new(process),
        &mut Doubts::default(),
        &is_safe,
        &mut account(Budget::default().steps / 16),
    )
}

/// The verdict of the reduced search.
pub fn search(process: &Process, steps: u64) -> Verdict {
    let (machine, shape) = (
        Machine::with_tasks(process, tasks::room(process, &[])),
        Shape::new(process),
    );
    let explored = crate::search::search(
        &machine,
        &shape,
        machine.start(&machine.sizes(None)),
        Goal::Both,
        &mut account(steps),
    );
    match (
        explored.hang.is_some(),
        explored.can_finish,
        explored.complete,
    ) {
        (true, true, _) => Verdict::MayHang,
        (true, false, true) => Verdict::Hangs,
        (false, _, true) => Verdict::Safe,
        _ => Verdict::Unknown,
    }
}

fn account(steps: u64) -> Account<'static> {
    Account::new(
        Budget {
            steps,
            ..Budget::default()
        },
        None,
    )
}
