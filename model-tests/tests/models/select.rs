//! Waiting on two queues at once.

use std::rc::Rc;
use std::time::Duration;

use std::pin::pin;

use forebay::{Options, Receiver, Select, Sender};
use model_actor::poll_once;
use model_sync::thread::parks;

use crate::harness::Op::*;
use crate::harness::{Depth, Script, check, race};

fn queue() -> (Sender<u8>, Receiver<u8>) {
    forebay::queue(Options::new().buffer_len(1).limit(1))
}

/// Selects between a receive from an empty queue and a send to a full one, while another thread
/// does `act` with their other ends. The operation chosen must then not need to wait.
fn selects(timeout: Duration, act: fn(&Sender<u8>, &Receiver<u8>), expected: &[&str]) {
    check(2, Depth::Usual, expected, move || {
        let ((feed, input), (output, drain)) = (queue(), queue());
        output.send([1]).unwrap();
        let (own, others) = (Rc::new((input, output)), Rc::new((feed, drain)));
        let _dropped_after_the_race = (own.clone(), others.clone());
        race![choose(&own.0, &own.1, timeout), {
            act(&others.0, &others.1);
            String::new()
        }]
        .concat()
    });
}

fn choose(input: &Receiver<u8>, output: &Sender<u8>, timeout: Duration) -> String {
    let mut select = Select::new();
    let receive = select.recv(input);
    select.send(output, 1);
    let chosen = match select.ready_timeout(timeout) {
        Some(number) if number == receive => {
            assert!(!input.try_recv().is_err_and(|error| error.is_empty()));
            "receive"
        }
        Some(_) => {
            assert!(!output.try_send([2]).is_err_and(|error| error.is_full()));
            "send"
        }
        None => "timeout",
    };
    format!("{}{chosen}", if parks() > 0 { "z " } else { "" })
}

#[test]
fn a_buffer_wakes_a_selection() {
    selects(
        Duration::MAX,
        |feed, _| feed.send([3]).unwrap(),
        &["receive", "z receive"],
    );
}

#[test]
fn room_wakes_a_selection() {
    selects(
        Duration::MAX,
        |_, drain| drop(drain.recv()),
        &["send", "z send"],
    );
}

#[test]
fn the_end_of_its_input_wakes_a_selection() {
    selects(
        Duration::MAX,
        |feed, _| assert!(feed.close()),
        &["receive", "z receive"],
    );
}

#[test]
fn the_end_of_its_output_wakes_a_selection() {
    selects(
        Duration::MAX,
        |_, drain| assert!(drain.close()),
        &["send", "z send"],
    );
}

#[test]
fn a_selection_times_out_or_is_woken() {
    selects(
        Duration::from_secs(1),
        |_, drain| drop(drain.recv()),
        &["z timeout", "z send"],
    );
}

#[test]
fn a_selection_swallows_no_wake_up() {
    Script::limit(1)
        .sleeper(&[SelectOnly])
        .sleeper(&[Recv, Close])
        .thread(&[Send("a")])
        .sees(&["z | z a ok"]);
}

#[test]
fn rows_that_were_taken_back_from_a_line_leave_it_room() {
    check(1, Depth::Usual, &["ready"], || {
        let (sender, receiver) = forebay::queue(Options::new().buffer_len(1).limit(1).fair(true));
        sender.send_one('a').unwrap();
        assert!(poll_once(pin!(sender.send_async(&mut vec!['b']))).is_none());
        receiver.try_recv().unwrap();
        let mut select = Select::new();
        let index = select.send(&sender, 1);
        assert_eq!(select.try_ready(), Some(index));
        "ready".to_owned()
    });
}
