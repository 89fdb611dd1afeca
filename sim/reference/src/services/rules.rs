//! A family for each rule that random scripts seldom make decisive. All sizes are known.

use forebay_model::process::{Capacity, Draft, Event, Like, Node, Step};

use super::steps::*;
use crate::dice::Dice;
use crate::ports::{has_step, sends_to, with_ports};

/// Goroutines that send on one channel and close it, in an order that may be left to chance.
pub fn closers(dice: &mut Dice) -> Draft {
    let sending = match dice.percent(70) {
        true => send("c"),
        false => select([(Event::Send("c".into()), vec![]), (Event::Default, vec![])]),
    };
    let mut producer = Node::new("producer").script([repeat(dice.between(1, 2), vec![sending])]);
    producer.daemon = dice.percent(30);
    let closing = Vec::from_iter(dice.percent(70).then(|| wait("producer")));
    let closer = Node::new("closer").script([closing, vec![close("c")]].concat());
    let mut draft = (Draft::new("closers").like(Like::Go))
        .channel("c", Capacity::Items(dice.below(3)))
        .node(producer.threads(dice.between(1, 2) as u32))
        .node(closer.threads(dice.pick(&[1, 1, 1, 2])))
        .node(Node::new("consumer").script([drain("c")]));
    if dice.percent(60) {
        let awaited = &["consumer", "closer", "producer"][..dice.pick(&[1, 3, 3])];
        let last = dice.pick(&[send, close])("c");
        let script = awaited.iter().map(|node| wait(node)).chain([last]);
        draft = draft.node(Node::new("straggler").script(script).daemon());
    }
    draft
}

/// A select that waits for permits, beside a thread that holds some and wants more.
pub fn contenders(dice: &mut Dice) -> Draft {
    let all = dice.between(2, 4);
    let acquiring = |count| {
        let permits = "p".into();
        (Event::Acquire { permits, count }, vec![release("p", count)])
    };
    let more = match dice.percent(70) {
        true => holding("p", 1, vec![]),
        // It never finishes if it finds the permits taken.
        false => vec![select([
            acquiring(1),
            (Event::Default, vec![receive("quit")]),
        ])],
    };
    let holder = [holding("p", 1, more), vec![close("quit")]].concat();
    let quit = Event::End("quit".into());
    let other = dice.pick(&[
        quit.clone(),
        quit.clone(),
        quit,
        Event::Timeout,
        Event::Default,
    ]);
    let mut arms = [acquiring(dice.between(all - 1, all)), (other, vec![])];
    dice.shuffle(&mut arms);
    let waiter = Node::new("waiter").script([select(arms)]);
    (Draft::new("contenders").like(Like::Rust))
        .permits("p", all)
        .channel("quit", Capacity::Items(1))
        .node(Node::new("holder").script(holder))
        .node(waiter.threads(dice.pick(&[1, 1, 2])))
}

/// A server that [is closed](is_closed_server). `main` offers it a few items.
pub fn closed_server(dice: &mut Dice) -> Draft {
    loop {
        let mut draft = Draft::new("closed").like(dice.pick(&[Like::Go, Like::Rust]));
        for name in LOCKS {
            draft = draft.permits(name, 1);
        }
        for name in CHANNELS {
            draft = draft.channel(name, Capacity::Items(dice.below(3)));
        }
        for name in &["p", "q", "r"][..dice.pick(&[2, 2, 3])] {
            let work = work(dice, 2);
            let script = match begins_at_work(&work) && dice.percent(25) {
                true => forever(work),
                false => each(dice.pick(&CHANNELS), work),
            };
            draft = draft.node(Node::new(*name).script([script]).daemon());
        }
        let offer = [Event::Send(dice.pick(&CHANNELS).into()), Event::Timeout];
        let offer = select(offer.map(|on| (on, vec![])));
        draft = draft.node(Node::new("main").script([repeat(dice.between(1, 4), vec![offer])]));
        if is_closed_server(&draft) {
            return draft;
        }
    }
}

/// Whether it can fail only by a deadlock of daemons, and they wait for nobody else.
///
/// Each daemon is one loop: an `each`, or an endless one that begins with a send or an acquire.
/// Each channel has a daemon at both ends. Another node waits only with a timeout.
pub fn is_closed_server(draft: &Draft) -> bool {
    let may_wait = |step: &Step| match step {
        Step::Select { arms, .. } => arms.iter().all(|arm| arm.on != Event::Timeout),
        _ => !matches!(step, Step::Repeat { .. }),
    };
    let fits = |node: &Node| match node.script.as_deref() {
        Some(_) if !node.daemon => !has_step(node, may_wait),
        Some([Step::Each { .. }]) => true,
        Some([Step::Repeat { times: None, body }]) => begins_at_work(body),
        _ => false,
    };
    let nodes = with_ports(draft).nodes;
    let daemons = || nodes.iter().filter(|node| node.daemon);
    let has_both_ends = |name: &String| {
        daemons().any(|node| node.inputs.contains(name))
            && daemons().any(|node| sends_to(node, name))
    };
    nodes.iter().all(fits)
        && daemons().count() < nodes.len()
        && draft.channels.keys().all(has_both_ends)
        && daemons().all(|node| has_no_idle_ring(node, &Vec::from_iter(daemons())))
}

/// Whether those that feed this daemon, and theirs in turn, are all the daemons or cannot all be idle.
/// To be stuck behind a smaller ring of idle daemons is no deadlock.
fn has_no_idle_ring(first: &Node, daemons: &[&Node]) -> bool {
    let (mut ring, mut done) = (vec![first], 0);
    while let Some(node) = ring.get(done) {
        let Some([Step::Each { queue, .. }]) = node.script.as_deref() else {
            return true;
        };
        let is_new = |node: &&Node| sends_to(node, queue) && !ring.contains(node);
        ring.extend(Vec::from_iter(daemons.iter().copied().filter(is_new)));
        done += 1;
    }
    ring.len() == daemons.len()
}

fn begins_at_work(round: &[Step]) -> bool {
    matches!(
        round.first(),
        Some(Step::Send { .. } | Step::Acquire { .. })
    )
}

const LOCKS: [&str; 2] = ["a", "b"];
const CHANNELS: [&str; 2] = ["x", "y"];

fn work(dice: &mut Dice, depth: u32) -> Vec<Step> {
    let rest = match depth > 0 && dice.percent(55) {
        true => work(dice, depth - 1),
        false => Vec::new(),
    };
    match dice.below(10) {
        0..=2 => holding(dice.pick(&LOCKS), 1, rest),
        3..=5 => [vec![send(dice.pick(&CHANNELS))], rest].concat(),
        6 => [vec![receive(dice.pick(&CHANNELS))], rest].concat(),
        _ => vec![either(vec![send(dice.pick(&CHANNELS))], rest)],
    }
}
