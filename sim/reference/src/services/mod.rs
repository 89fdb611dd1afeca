//! Seeded services: random scripts, and compositions of the idioms of Go and Rust programs.

mod background;
mod composed;
mod mutation;
mod plan;
mod random;
mod stages;
mod steps;
mod work;

pub use composed::{large, modest, tiny};
pub use mutation::mutated;
pub use random::random;

use forebay_model::process::{Draft, Rows};

use crate::dice::Dice;
use crate::threshold::fit;

/// Idioms at the smallest sizes, most with one thing changed. So a hang, if any, is a narrow one.
pub fn nearly_safe(dice: &mut Dice) -> Draft {
    let draft = tiny(dice);
    match dice.percent(65) {
        true => mutated(dice, &draft),
        false => draft,
    }
}

/// A service of either small family. All sizes are known.
pub fn any_small(dice: &mut Dice) -> Draft {
    dice.pick(&[random, random, nearly_safe])(dice)
}

/// A small service that the unreduced search finishes.
pub fn searchable(dice: &mut Dice) -> Draft {
    let family = dice.pick(&[random, random, nearly_safe]);
    // Searches that give up take most of the time, so few may go all the way.
    let most_states = dice.pick(&[500, 500, 1_000, 1_000, 4_000]);
    loop {
        let mut draft = family(dice);
        if fit(&mut draft, most_states).is_some() {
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
