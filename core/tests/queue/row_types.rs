//! A writer puts most rows straight into its buffer's memory, whatever their size and alignment.

use std::cell::Cell;
use std::fmt::Debug;
use std::rc::Rc;

use forebay::{Grouping, Receiver, Writer};

use crate::support::queue;

const ROWS: usize = 700;

/// Pushes rows between the writer's other calls, and moves the writer meanwhile. Gives the lengths of the groups.
fn pass<T: PartialEq + Debug>(
    mut out: Writer<T, impl Grouping<T>>,
    rx: Receiver<T>,
    row: impl Fn(usize) -> T,
) -> Vec<usize> {
    let (mut received, mut lengths) = (0, Vec::new());
    let mut receive = || {
        for buffer in rx.try_iter() {
            lengths.extend(buffer.groups().map(<[T]>::len));
            for got in buffer {
                assert_eq!(got, row(received));
                received += 1;
            }
        }
        received
    };
    for number in 0..ROWS {
        out.push(row(number)).unwrap();
        if number % 211 == 0 {
            out.flush().unwrap();
        }
        out = *Box::new(out);
        assert_eq!(receive() + out.len(), number + 1);
    }
    out.finish().unwrap();
    assert_eq!(receive(), ROWS);
    lengths
}

fn check<T: PartialEq + Debug>(row: impl Fn(usize) -> T) {
    for buffer_len in [1, 2, 50, 64, 65, 200] {
        let (tx, rx) = queue(buffer_len, 0);
        assert_eq!(pass(tx.into_writer(), rx, &row), [1; ROWS]);
        for group in [1, 7, 140] {
            // Rows of no size cannot hold a key, so it counts the rows that it is shown.
            let (seen, (tx, rx)) = (Cell::new(0), queue(buffer_len, 0));
            let out = tx.into_grouped_writer(|_| seen.replace(seen.get() + 1) / group);
            assert_eq!(pass(out, rx, &row), vec![group; ROWS / group]);
        }
    }
}

#[test]
fn rows_of_any_size_arrive_in_their_groups() {
    #[derive(PartialEq, Debug)]
    #[repr(align(256))]
    struct Aligned(usize);

    check(|_| ());
    check(|number| number as u8);
    check(|number| [number as u8; 3]);
    check(|number| [number; 300]);
    check(Aligned);
    check(|number| number.to_string());
}

#[test]
fn each_row_of_a_dropped_writer_is_dropped_once() {
    let alive = Rc::new(());
    for rows in 0..12 {
        let (tx, rx) = queue(5, 0);
        let mut out = tx.into_grouped_writer(|row: &(usize, Rc<()>)| row.0 / 3);
        (0..rows).for_each(|row| out.push((row, alive.clone())).unwrap());
        drop(out);
        let complete = rows.saturating_sub(1) / 3 * 3;
        assert_eq!(
            (rx.len(), Rc::strong_count(&alive)),
            (complete, complete + 1)
        );
        drop(rx);
        assert_eq!(Rc::strong_count(&alive), 1);
    }
}
