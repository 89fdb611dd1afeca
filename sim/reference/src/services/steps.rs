//! Short names for the steps of a script.

use forebay_model::process::{Arm, Comparison, Event, Step};

pub fn send(queue: &str) -> Step {
    send_rows(queue, 1)
}

pub fn send_rows(queue: &str, rows: u64) -> Step {
    let queue = queue.into();
    Step::Send { queue, rows }
}

pub fn receive(queue: &str) -> Step {
    receive_rows(queue, 1)
}

pub fn receive_rows(queue: &str, rows: u64) -> Step {
    let queue = queue.into();
    Step::Receive { queue, rows }
}

pub fn drain(queue: &str) -> Step {
    Step::Drain(queue.into())
}

pub fn close(queue: &str) -> Step {
    Step::CloseOutput(queue.into())
}

pub fn each(queue: &str, body: Vec<Step>) -> Step {
    each_rows(queue, 1, body)
}

pub fn each_rows(queue: &str, rows: u64, body: Vec<Step>) -> Step {
    let queue = queue.into();
    Step::Each { queue, rows, body }
}

pub fn repeat(times: u64, body: Vec<Step>) -> Step {
    let times = Some(times);
    Step::Repeat { times, body }
}

pub fn forever(body: Vec<Step>) -> Step {
    Step::Repeat { times: None, body }
}

pub fn either(first: Vec<Step>, second: Vec<Step>) -> Step {
    Step::Choose(vec![first, second])
}

pub fn select(arms: impl IntoIterator<Item = (Event, Vec<Step>)>) -> Step {
    let arms = arms.into_iter().map(|(on, then)| Arm { on, then });
    Step::Select {
        priority: false,
        arms: arms.collect(),
    }
}

pub fn acquire(permits: &str, count: u64) -> Step {
    let permits = permits.into();
    Step::Acquire { permits, count }
}

pub fn release(permits: &str, count: u64) -> Step {
    let permits = permits.into();
    Step::Release { permits, count }
}

/// The steps between an acquire and its release.
pub fn holding(permits: &str, count: u64, steps: Vec<Step>) -> Vec<Step> {
    let (first, last) = (acquire(permits, count), release(permits, count));
    [vec![first], steps, vec![last]].concat()
}

pub fn wait(node: &str) -> Step {
    Step::Wait(vec![node.into()])
}

pub fn set(variable: &str, value: i64) -> Step {
    let variable = variable.into();
    Step::Set { variable, value }
}

pub fn add(variable: &str, amount: i64) -> Step {
    let variable = variable.into();
    Step::Add { variable, amount }
}

pub fn when(variable: &str, is: Comparison, value: i64) -> Event {
    Event::When {
        variable: variable.into(),
        is,
        value,
    }
}

pub fn await_zero(variable: &str) -> Step {
    select([(when(variable, Comparison::Equal, 0), vec![])])
}
