//! Finds whether the room that a program needs grows with its rows.
//!
//! A hang with less room proves little, since many right programs need some. So the room starts at
//! its least, and is doubled at each hang while the size goes up eightfold. A need that is constant
//! stops asking for more. One that still asks at the largest size is heading for the real capacity.

use std::ops::Range;
use std::rc::Rc;

use super::growth::Reach;
use super::plan::Plan;
use super::runner::{Ran, Runner};
use super::running::End;
use super::stop::Stop;

/// A trial whose outcome may be luck gets so many chances.
const CHANCES: usize = 3;

#[derive(Default)]
pub(super) struct Need {
    /// The last trial of the largest size that lacked room, if that room had sufficed at a smaller one.
    pub(super) growing: Option<Rc<Ran>>,
    /// The last trial that lacked room at any size.
    pub(super) lacking: Option<Rc<Ran>>,
    /// The largest size that finished with less room than the program's own, and that room.
    pub(super) met: Option<(u64, u64)>,
}

/// `rooms` goes from the least to the program's own, and `plan` takes a size and a room.
pub(super) fn squeeze(
    runner: &mut Runner<'_>,
    rungs: &[u64],
    reach: Reach,
    rooms: Range<u64>,
    plan: &dyn Fn(u64, u64) -> Plan,
) -> Result<Need, Stop> {
    let (mut need, mut room) = (Need::default(), rooms.start);
    for (index, &rows) in rungs.iter().enumerate() {
        let (mut lacked, mut cost) = (None, None);
        while room < rooms.end && cost.is_none() {
            let ran = trial(runner, &plan(rows, room))?;
            if ran.has_passed() {
                (need.met, cost) = (Some((rows, room)), Some(runner.cost(&ran)));
            } else if ran.seen.end == End::TimedOut {
                // More room would be tried at the same price.
                return Ok(Need {
                    growing: Some(ran),
                    ..need
                });
            } else {
                (lacked, need.lacking) = (Some(room), Some(ran));
                room = room.saturating_mul(2);
            }
        }
        match (lacked, index + 1 == rungs.len()) {
            (Some(lacked), true) => {
                // The smaller size may have got through by luck.
                let mut smaller = rungs[..index]
                    .last()
                    .into_iter()
                    .flat_map(|&rows| [rows; CHANCES - 1]);
                let is_old = smaller.try_fold(false, |is_old, rows| {
                    Ok::<_, Stop>(is_old || !trial(runner, &plan(rows, lacked))?.has_passed())
                })?;
                need.growing = need.lacking.clone().filter(|_| !is_old);
            }
            (None, _) if !cost.is_some_and(|cost| reach.affords_more_than(cost)) => break,
            _ => {}
        }
    }
    Ok(need)
}

/// A pipe that fills before it can be shrunk has not been tried.
fn trial(runner: &mut Runner<'_>, plan: &Plan) -> Result<Rc<Ran>, Stop> {
    let mut ran = runner.run(plan)?;
    for _ in 1..CHANCES {
        if ran.has_passed() && ran.seen.missed_a_pipe {
            ran = runner.run(plan)?;
        }
    }
    Ok(ran)
}
