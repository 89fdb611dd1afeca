//! Seeded services: random scripts, and compositions of the idioms of Go and Rust programs.

mod background;
mod composed;
mod marked;
mod mutation;
mod plan;
mod random;
mod rules;
mod servers;
mod stages;
mod steps;
mod work;

pub use composed::{large, modest, tiny};
pub use marked::marked;
pub use mutation::mutated;
pub use random::random;
pub use rules::{closed_server, closers, contenders, is_closed_server};
pub use servers::servers;

use forebay_model::process::{Draft, Rows};

use crate::dice::Dice;
use crate::threshold::truth_within;

const SMALL: [fn(&mut Dice) -> Draft; 4] = [random, marked, nearly_safe, servers];

/// Idioms at the smallest sizes, most with one thing changed. So a hang, if any, is a narrow one.
pub fn nearly_safe(dice: &mut Dice) -> Draft {
    let draft = tiny(dice);
    match dice.percent(80) {
        true => mutated(dice, &draft),
        false => draft,
    }
}

/// A service of one of the small families. All sizes are known.
pub fn any_small(dice: &mut Dice) -> Draft {
    dice.pick(&SMALL)(dice)
}

/// A small service that the unreduced search finishes.
pub fn searchable(dice: &mut Dice) -> Draft {
    loop {
        // Searches that give up take most of the time, so few may go far.
        let most_states = dice.pick(&[200, 200, 200, 200, 500, 500, 500, 3_000]);
        let draft = any_small(dice);
        // One that has a dozen states has hardly begun.
        if truth_within(&draft, most_states)
            .is_some_and(|truth| truth.states > 12 || dice.percent(15))
        {
            return draft;
        }
    }
}

/// Lets the first source, and most others, have any size.
pub fn opened(dice: &mut Dice, draft: &Draft) -> Draft {
    let mut open = draft.clone();
    let sources = open.nodes.iter_mut().filter(|node| node.is_source());
    for (index, source) in sources.enumerate() {
        if index == 0 || dice.percent(70) {
            source.rows = Rows::Any;
        }
    }
    open
}
