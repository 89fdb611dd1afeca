//! What is left of a witness, move by move.

use std::sync::Arc;

use forebay_model::Witness;
use forebay_model::machine::Move;
use forebay_model::period::Stretch;

/// How often the round that a livelock never leaves is played.
const ROUNDS_OF_LIVELOCK: u128 = 10;

type Moves = Box<dyn Iterator<Item = Move> + Send>;

pub(super) struct Agenda {
    /// `None` once the threads are free.
    pub next: Option<Move>,
    rest: Moves,
}

impl Agenda {
    pub fn new(witness: Option<&Witness>) -> Self {
        let (run, forever) = witness.map_or((&[][..], &[][..]), |witness| {
            (&witness.run, &witness.forever)
        });
        let mut rest = Box::new(rounds(run.into(), 1).chain(rounds(forever.into(), u64::MAX)));
        Self {
            next: rest.next(),
            rest,
        }
    }

    /// Strikes off the next move, and gives the one after it.
    pub fn advance(&mut self) -> Option<Move> {
        self.next = self.rest.next();
        self.next
    }
}

/// The moves after which a witness has shown its hang.
pub(super) fn moves_to_follow(witness: &Witness) -> u128 {
    let circling = Stretch::moves_in(&witness.forever).saturating_mul(ROUNDS_OF_LIVELOCK);
    witness.moves().saturating_add(circling)
}

/// The moves of so many rounds, spelt out.
fn rounds(body: Arc<[Stretch]>, times: u64) -> Moves {
    let times = if Stretch::moves_in(&body) == 0 {
        0
    } else {
        times
    };
    let len = body.len();
    let positions = (0..times).flat_map(move |_| 0..len);
    Box::new(positions.flat_map(move |position| match &body[position] {
        Stretch::Move(next) => Box::new(std::iter::once(*next)),
        Stretch::Repeat { times, body } => rounds(Arc::clone(body), *times),
    }))
}
