//! Real programs that show whether daemons wait only for each other.
//!
//! They know nothing of how the engine finds such a deadlock. In a [closed server], a daemon waits
//! for nobody but daemons. So they are deadlocked exactly if the program comes to rest with one of
//! them in the middle of a round. The program counts those, and keeps `main` alive to the end.
//!
//! [closed server]: forebay_reference::services::is_closed_server

use forebay_reference::services::is_closed_server;
use forebay_sim::process::{Arm, Comparison, Draft, Event, Step};

use super::run::AT_WORK;

/// The server, if it is closed, as a program that is stuck if it comes to rest with work in hand.
pub fn counting_work(server: &Draft) -> Option<Draft> {
    let mut program = is_closed_server(server)
        .then(|| server.clone())?
        .variable(AT_WORK, 0);
    for node in &mut program.nodes {
        let script = node.script.as_mut().unwrap();
        match &mut script[..] {
            [Step::Each { body, .. } | Step::Repeat { body, .. }] if node.daemon => {
                body.insert(0, count(1));
                body.push(count(-1));
            }
            _ => {
                script.insert(0, count(1));
                script.extend([count(-1), wait_for_ever()]);
            }
        }
        node.daemon = true;
    }
    Some(program)
}

fn count(amount: i64) -> Step {
    let variable = AT_WORK.into();
    Step::Add { variable, amount }
}

fn wait_for_ever() -> Step {
    let on = Event::When {
        variable: AT_WORK.into(),
        is: Comparison::Less,
        value: 0,
    };
    Step::Select {
        priority: false,
        arms: vec![Arm {
            on,
            then: Vec::new(),
        }],
    }
}
