//! Programs that hang at production's limits, each with its cure. The benchmark runs them too.

use super::forebay::{self, Fanout, Options, Receiver, Sender, queue};
use super::sync::{Arc, Mutex};
use super::thread;

pub struct Program {
    pub name: &'static str,
    /// It takes the rows, the limit, and whether its cure is on.
    pub run: fn(u64, u64, bool),
    /// The limit that it would have in production.
    pub limit: u64,
    /// The fewest rows with which it can hang under a limit, if any can.
    pub least: fn(u64) -> Option<u64>,
}

pub const PROGRAMS: [Program; 6] = [
    Program {
        name: "join",
        run: join,
        limit: 100_000,
        least: |limit| Some(limit + 1),
    },
    Program {
        name: "lock across send",
        run: lock_across_send,
        limit: 10_000,
        least: |limit| Some(limit + 1),
    },
    Program {
        name: "lock order",
        run: lock_order,
        limit: 1_000,
        least: |_| Some(1),
    },
    Program {
        name: "two mailboxes",
        run: two_mailboxes,
        limit: 4_096,
        least: |limit| Some(limit + 1),
    },
    Program {
        name: "window",
        run: window,
        limit: 512,
        least: |_| None,
    },
    Program {
        name: "slow drift",
        run: slow_drift,
        limit: 1_000,
        // It is stuck once the lost rows and the nine in the writer of `kept` come to the limit.
        least: |limit| Some(100 * (limit - 9) + 1),
    },
];

fn singles(limit: u64) -> (Sender<u64>, Receiver<u64>) {
    queue(Options::new().buffer_len(1).limit(limit as usize))
}

/// The reader wants the total before the rows.
fn join(rows: u64, limit: u64, cured: bool) {
    let (priced, priced_rx) = forebay::bounded::<u64>(limit as usize);
    let (total, total_rx) = forebay::bounded::<u64>(limit as usize);
    let price = thread::spawn(move || {
        let mut priced = priced.into_writer();
        (0..rows).for_each(|row| priced.push(row).unwrap());
        priced.finish().unwrap();
        total.send([rows]).unwrap();
    });
    let early = if cured { priced_rx.iter().count() } else { 0 };
    total_rx.recv().unwrap();
    assert!(early + priced_rx.iter().count() <= rows as usize);
    price.join().unwrap();
}

/// The reader needs the lock that the writer holds while it sends. It hangs only if the reader falls far behind.
fn lock_across_send(rows: u64, limit: u64, cured: bool) {
    let (tx, rx) = singles(limit);
    let sent = Arc::new(Mutex::new(0));
    let seen = Arc::clone(&sent);
    let reader = thread::spawn(move || {
        loop {
            drop(seen.lock().unwrap());
            if rx.recv().is_err() {
                break;
            }
        }
    });
    for row in 0..rows {
        let mut count = sent.lock().unwrap();
        *count += 1;
        let held = (!cured).then_some(count);
        tx.send([row]).unwrap();
        drop(held);
    }
    drop(tx);
    reader.join().unwrap();
}

/// A plain race, which needs no full queue.
fn lock_order(rows: u64, limit: u64, cured: bool) {
    let (tx, rx) = singles(limit);
    let locks = Arc::new([Mutex::new(()), Mutex::new(())]);
    let theirs = Arc::clone(&locks);
    let audit = thread::spawn(move || {
        for _ in rx.iter() {
            let _first = theirs[usize::from(!cured)].lock().unwrap();
            let _second = theirs[usize::from(cured)].lock().unwrap();
        }
    });
    for row in 0..rows {
        tx.send([row]).unwrap();
        let _first = locks[0].lock().unwrap();
        let _second = locks[1].lock().unwrap();
    }
    drop(tx);
    audit.join().unwrap();
}

/// Two peers send all that they have, and read afterwards.
fn two_mailboxes(rows: u64, limit: u64, cured: bool) {
    let (east, west) = (singles(limit), singles(limit));
    let peers = [(east.0, west.1), (west.0, east.1)].map(|(tx, rx)| {
        thread::spawn(move || {
            let send = move || (0..rows).for_each(|row| tx.send([row]).unwrap());
            let sender = if cured {
                Some(thread::spawn(send))
            } else {
                send();
                drop(send);
                None
            };
            assert_eq!(rx.iter().count() as u64, rows);
            sender.into_iter().for_each(|sender| sender.join().unwrap());
        })
    });
    peers.into_iter().for_each(|peer| peer.join().unwrap());
}

/// Right as it stands, though it hangs with a limit that is only a little lower.
fn window(rows: u64, limit: u64, _: bool) {
    let ((ask, asked), (answer, answers)) = (singles(limit), singles(limit));
    let server = thread::spawn(move || {
        asked
            .iter()
            .for_each(|question| answer.send(question).unwrap())
    });
    let open_at_once = 2 * limit - limit / 20;
    for start in (0..rows).step_by(open_at_once as usize) {
        let open = start..rows.min(start + open_at_once);
        open.clone().for_each(|row| ask.send([row]).unwrap());
        open.for_each(|_| drop(answers.recv().unwrap()));
    }
    drop(ask);
    server.join().unwrap();
}

/// One branch of a diamond loses a row in a hundred, so the other's queue fills slowly.
fn slow_drift(rows: u64, limit: u64, cured: bool) {
    let [(all, all_rx), (checked, checked_rx), (kept, kept_rx)] =
        [(); 3].map(|()| queue::<u64>(Options::new().buffer_len(10).limit(limit as usize)));
    let load = thread::spawn(move || {
        let mut both = Fanout::new([all.into_writer(), checked.into_writer()]);
        (0..rows).for_each(|row| both.push(row).unwrap());
        both.finish().unwrap();
    });
    let check = thread::spawn(move || {
        let mut out = kept.into_writer();
        let rows = checked_rx
            .into_reader()
            .filter(|row| cured || row % 100 != 99);
        rows.for_each(|row| out.push(row).unwrap());
        out.finish().unwrap();
    });
    let mut all = all_rx.into_reader();
    kept_rx
        .into_reader()
        .for_each(|_| assert!(all.next().is_some()));
    all.for_each(drop);
    load.join().unwrap();
    check.join().unwrap();
}
