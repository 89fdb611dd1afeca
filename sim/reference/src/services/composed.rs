//! Whole services made of idioms: a producer, stages, a consumer and background threads.

use forebay_model::process::{Capacity, Draft, Event, Node, Rows, Step};

use super::plan::{Plan, Scale};
use super::steps::*;
use crate::dice::Dice;

/// Small enough that the unreduced search mostly finishes. All sizes are known.
pub fn tiny(dice: &mut Dice) -> Draft {
    let scale = Scale {
        capacities: &[0, 0, 1, 1, 2],
        workers: &[1, 2, 2],
        permits: &[1, 2, 2],
        batches: &[1, 2, 2],
        extras: 22,
        threads: 5,
    };
    let (rows, stages) = (dice.pick(&[1, 2, 2, 3, 4]), dice.pick(&[1, 1, 1, 0]));
    compose(Plan::new(dice, scale, 40), Rows::Exactly(rows), stages, 0)
}

/// Beyond the unreduced search, though a short run fills its channels. It has any number of rows.
pub fn modest(dice: &mut Dice) -> Draft {
    let scale = Scale {
        capacities: &[0, 0, 1, 2, 3],
        workers: &[1, 2, 3, 4],
        permits: &[1, 2, 3],
        batches: &[2, 3],
        extras: 35,
        threads: 12,
    };
    let stages = dice.pick(&[1, 2, 2, 3]);
    compose(Plan::new(dice, scale, 100), Rows::Any, stages, 0)
}

/// A service of 10 to 100 threads, not counting tasks, with capacities up to 10,000.
pub fn large(dice: &mut Dice) -> Draft {
    let scale = Scale {
        capacities: &[0, 0, 1, 8, 16, 64, 100, 256, 1_000, 1_024, 4_096, 10_000],
        workers: &[2, 4, 4, 8, 8, 10, 16, 20, 32, 50, 64],
        permits: &[2, 4, 8, 10, 25, 32, 100],
        batches: &[2, 3, 10, 50, 100],
        extras: 45,
        threads: 72,
    };
    let rows = match dice.percent(50) {
        true => Rows::Exactly(dice.pick(&[1_000, 100_000, 1_000_000, 1_000_000_000])),
        false => Rows::Any,
    };
    let stages = dice.pick(&[1, 1, 2, 2, 3, 4]);
    compose(Plan::new(dice, scale, 55), rows, stages, 10)
}

/// Adds stages beyond `stages` until there are `least_threads`.
fn compose(mut plan: Plan, rows: Rows, stages: u32, least_threads: u32) -> Draft {
    if plan.dice.percent(30) {
        plan.context = Some(plan.channel_of("context", Capacity::Items(0)));
    }
    let mut stream = produce(&mut plan, rows);
    for _ in 0..stages {
        stream = plan.stage(&stream);
    }
    while plan.threads() < least_threads {
        stream = plan.stage(&stream);
    }
    consume(&mut plan, &stream);
    for _ in 0..2 {
        if plan.wants_extra() {
            plan.background();
        }
    }
    if !plan.shutdown.is_empty() {
        let join = Step::Wait(plan.joined.clone());
        let script = [vec![join], plan.shutdown.clone()].concat();
        plan.thread("main", script);
    }
    plan.draft
}

fn produce(plan: &mut Plan, rows: Rows) -> String {
    let items = plan.channel("items");
    let mut source = Node::new("load");
    source.rows = rows;
    if plan.context.is_none() && plan.dice.percent(60) {
        plan.add(source.outputs([&items]));
        return items;
    }
    plan.add(source.outputs(["input"]));
    let feed = each("input", vec![plan.pass_on(&items)]);
    let script = [vec![feed], plan.closing(&items)].concat();
    plan.thread("producer", script);
    items
}

/// The bug: it leaves at the first error, and tells nobody.
fn consume(plan: &mut Plan, stream: &str) {
    let mut body = plan.work();
    // In Rust it may, as that drops its receiver.
    let may_leave = plan.context.is_some() || !plan.is_go() && plan.dice.percent(15);
    if may_leave || plan.slips() {
        body.push(either(vec![], vec![Step::Break]));
    }
    let mut script = vec![match &plan.context {
        Some(_) if plan.dice.percent(40) => forever(vec![select([
            (Event::Receive(stream.into()), body),
            (Event::End(stream.into()), vec![Step::Break]),
            (Event::Timeout, vec![Step::Break]),
        ])]),
        _ if body.is_empty() => drain(stream),
        _ => each(stream, body),
    }];
    script.extend(plan.context.iter().map(|context| close(context)));
    let consumer = plan.thread("consumer", script);
    plan.joined.push(consumer);
}
