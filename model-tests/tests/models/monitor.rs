//! The monitor reports each hang once, and nothing else. Its handler closes the queues, so a hang
//! that it misses leaves a thread asleep, which fails the model.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use forebay::monitor::Monitor;
use forebay::{Options, Receiver, RecvError, Select, Sender};
use model_sync::thread::parks;

use crate::harness::{Depth, block_on, check, race};

type Part = fn(&Sender<u8>, &Receiver<u8>);

/// A monitor, and the names in each of its reports.
fn monitor() -> (Monitor, impl Fn() -> String) {
    let reports = Arc::new(Mutex::new(String::new()));
    let log = reports.clone();
    let monitor = Monitor::new(move |hang, monitor| {
        let nodes: String = hang.blocked.iter().map(|blocked| &*blocked.node).collect();
        *log.lock().unwrap() += &nodes;
        monitor.close_queues();
    });
    (monitor, move || reports.lock().unwrap().clone())
}

/// Threads a and b each write a queue of one row that the other reads.
fn ring(a: Part, b: Part, report: &'static str, expected: &[&str]) {
    check(2, Depth::StaleLoads(0), expected, move || {
        let (monitor, reports) = monitor();
        let queue = || monitor.queue("q", Options::new().buffer_len(1).limit(1));
        let ((to_b, from_a), (to_a, from_b)) = (queue(), queue());
        let ends = [Rc::new((to_b, from_b)), Rc::new((to_a, from_a))];
        let [a, b] = [("a", a, &ends[0]), ("b", b, &ends[1])].map(|(name, part, ends)| {
            let (monitor, ends) = (monitor.clone(), ends.clone());
            move || {
                let node = monitor.enter(name);
                node.holds(&ends.0).holds(&ends.1);
                part(&ends.0, &ends.1);
                if parks() > 0 { "z" } else { "-" }
            }
        });
        let outcome = race![a(), b()].join(" | ");
        assert_eq!(reports(), report);
        outcome
    });
}

fn wait_in_vain(_: &Sender<u8>, input: &Receiver<u8>) {
    assert!(input.recv().unwrap_err().is_abandoned());
}

fn answer(output: &Sender<u8>, input: &Receiver<u8>) {
    output.send(input.recv().unwrap()).unwrap();
}

#[test]
fn two_receivers_that_wait_for_each_other_are_reported_once() {
    ring(wait_in_vain, wait_in_vain, "ab", &["z | -", "- | z"]);
}

#[test]
fn a_sleeper_whose_wake_up_is_on_its_way_is_not_reported() {
    let ask: Part = |output, input| {
        output.send([1]).unwrap();
        input.recv().unwrap();
    };
    ring(ask, answer, "", &["z | z", "- | z", "z | -"]);
}

#[test]
fn a_timed_wait_is_not_reported() {
    let give_up: Part = |output, input| {
        assert!(input.recv_timeout(Duration::from_secs(1)).is_err());
        output.close();
    };
    ring(
        give_up,
        |_, input| assert!(input.recv().is_err()),
        "",
        &["z | z", "z | -"],
    );
}

/// One thread waits on a queue of which it holds both ends. Until another thread has dropped an
/// undeclared clone of the far end, that is no hang.
fn waits_for_itself(full: bool, wait: Part) {
    check(2, Depth::StaleLoads(0), &["z", "-"], move || {
        let (monitor, reports) = monitor();
        let ends = Rc::new(monitor.queue("q", Options::new().buffer_len(1).limit(1)));
        let far_end = (!full).then(|| ends.0.clone());
        let far_end = (far_end, full.then(|| ends.1.clone()));
        if full {
            ends.0.send([1]).unwrap();
        }
        let (own, reports) = (ends.clone(), Rc::new(reports));
        let reports_so_far = reports.clone();
        let slept = race![
            {
                let node = monitor.enter("a");
                node.holds(&own.0).holds(&own.1);
                wait(&own.0, &own.1);
                if parks() > 0 { "z" } else { "-" }
            },
            {
                // A step, so that the other thread can fall asleep first.
                far_end.0.iter().for_each(|end| assert!(!end.is_closed()));
                far_end.1.iter().for_each(|end| assert!(!end.is_closed()));
                assert_eq!(reports_so_far(), "");
                drop(far_end);
                ""
            }
        ];
        assert_eq!(reports(), "a");
        slept.concat()
    });
}

#[test]
fn the_drop_of_a_sender_completes_a_hang() {
    waits_for_itself(false, wait_in_vain);
}

#[test]
fn the_drop_of_a_receiver_completes_a_hang() {
    waits_for_itself(true, |output, _| assert!(output.send([2]).is_err()));
}

#[test]
fn a_hang_in_a_selection_is_reported() {
    waits_for_itself(false, |_, input| {
        let mut select = Select::new();
        select.recv(input);
        select.ready();
    });
}

/// While the last buffer waits, a may get it and is not hung. So its taker must look.
#[test]
fn taking_the_last_buffer_completes_a_hang() {
    check(3, Depth::Usual, &["a", "none"], || {
        let (monitor, reports) = monitor();
        let ends = Rc::new(monitor.queue("q", Options::new()));
        let (last_sender, rival) = (ends.0.clone(), Rc::new(ends.1.clone()));
        let _dropped_after_the_race = (ends.clone(), rival.clone());
        let waits_for_itself = move || {
            let node = monitor.enter("a");
            node.holds(&ends.0).holds(&ends.1);
            ends.1.recv().is_ok() && ends.0.close()
        };
        let served = model_sync::race(
            2,
            vec![
                Box::new(waits_for_itself),
                Box::new(move || rival.recv().is_ok()),
                Box::new(move || last_sender.send([1]).is_ok()),
            ],
        );
        assert_eq!(reports(), if served[0] { "" } else { "a" });
        if served[0] { "none" } else { "a" }.into()
    });
}

#[test]
fn a_task_and_a_thread_that_wait_for_each_other_are_reported_once() {
    check(2, Depth::StaleLoads(0), &["ab"], || {
        let (monitor, reports) = monitor();
        let [(to_b, from_a), (to_a, from_b)] =
            [(); 2].map(|()| monitor.queue::<u8>("q", Options::new()));
        let task = monitor.task("a");
        task.holds(&to_b).holds(&from_b);
        let (a, b) = (Rc::new((to_b, from_b)), Rc::new((to_a, from_a)));
        let _dropped_after_the_race = (a.clone(), b.clone());
        race![assert!(block_on(task.run(a.1.recv_async())).is_err()), {
            let node = monitor.enter("b");
            node.holds(&b.0).holds(&b.1);
            wait_in_vain(&b.0, &b.1);
        }];
        reports()
    });
}

#[test]
fn a_task_that_one_of_its_queues_has_woken_is_not_reported() {
    check(2, Depth::StaleLoads(0), &[""], || {
        let (monitor, reports) = monitor();
        let [own, fed] = [(); 2].map(|()| Rc::new(monitor.queue::<u8>("q", Options::new())));
        let (task, feeder) = (monitor.task("a"), fed.clone());
        task.holds(&own.0).holds(&own.1);
        let _dropped_after_the_race = (own.clone(), fed.clone());
        let either = async move {
            let (mut never, mut soon) = (pin!(own.1.recv_async()), pin!(fed.1.recv_async()));
            poll_fn(|context| {
                assert!(never.as_mut().poll(context).is_pending());
                soon.as_mut().poll(context)
            })
            .await
        };
        race![assert!(block_on(task.run(either)).is_ok()), {
            feeder.0.send([1]).unwrap();
            assert_eq!(monitor.hang(), None);
        }];
        reports()
    });
}

#[test]
fn a_task_is_reported_only_once_nothing_else_can_wake_it() {
    check(1, Depth::Usual, &["a"], || {
        let (monitor, reports) = monitor();
        let (sender, receiver) = monitor.queue::<u8>("q", Options::new());
        let (task, timer) = (monitor.task("a"), std::cell::Cell::new(None));
        task.holds(&sender).holds(&receiver);
        let (mut receive, mut is_set) = (pin!(receiver.recv_async()), false);
        let mut running = pin!(task.run(poll_fn(|context| {
            timer.set((!std::mem::replace(&mut is_set, true)).then(|| context.waker().clone()));
            receive.as_mut().poll(context)
        })));
        let mut poll = || {
            running
                .as_mut()
                .poll(&mut Context::from_waker(Waker::noop()))
        };
        assert!(poll().is_pending() && reports().is_empty());
        timer.take().unwrap().wake();
        assert!(poll().is_pending() && matches!(poll(), Poll::Ready(Err(_))));
        reports()
    });
}

/// As for a relay: the buffer that kept a from being hung goes to another of the crowd.
#[test]
fn leaving_a_crowd_with_the_last_buffer_completes_a_hang() {
    check(1, Depth::Usual, &["a"], || {
        let (monitor, reports) = monitor();
        let (sender, receiver) = monitor.queue::<u8>("q", Options::new());
        let context = &mut Context::from_waker(Waker::noop());
        let mut others = [(); 4].map(|()| Box::pin(receiver.recv_async()));
        others
            .iter_mut()
            .for_each(|other| assert!(other.as_mut().poll(context).is_pending()));
        let (task, last_sender) = (monitor.task("a"), sender.clone());
        task.holds(&sender);
        let mut running = pin!(task.run(receiver.recv_async()));
        assert!(running.as_mut().poll(context).is_pending());
        last_sender.send([1]).unwrap();
        drop(last_sender);
        assert_eq!(reports(), "");
        assert!(others[3].as_mut().poll(context).is_ready());
        assert_eq!(reports(), "a");
        reports()
    });
}

/// A stage whose iterator just ends goes on to end its output, which must be marked by then.
#[test]
fn closing_the_queues_hides_no_failure_from_a_later_stage() {
    check(2, Depth::Usual, &["ended", "panicked"], || {
        let (monitor, _) = monitor();
        let queue = || monitor.queue::<u8>("q", Options::new());
        let ((failed, input), (output, last)) = (queue(), queue());
        drop(failed.into_writer());
        // The queues outlive the race, since loom does not see the `Arc` by which the monitor holds them.
        let receivers = Rc::new((input, last));
        let ends = receivers.clone();
        let stage = move || {
            if catch_unwind(AssertUnwindSafe(|| ends.0.iter().count())).is_err() {
                return "panicked";
            }
            drop(output);
            assert_eq!(ends.1.recv().err(), Some(RecvError::Abandoned));
            "ended"
        };
        let close = move || (monitor.close_queues(), "").1;
        race![stage(), close()].concat()
    });
}
