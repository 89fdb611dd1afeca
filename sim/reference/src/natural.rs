//! Services and pipelines as a user would model them, each with the answer that it should get.

use crate::dice::Dice;

/// Each begins with a comment that gives its answer and its name. Its numbers are words in capitals.
const MODELS: &str = include_str!("natural.yaml");

pub struct Natural {
    pub name: &'static str,
    pub is_safe: bool,
    pub yaml: String,
}

/// Each model once, with numbers as in production.
pub fn natural(dice: &mut Dice) -> Vec<Natural> {
    models(|| {
        let buffer = dice.pick(&[50, 100, 1_000]);
        let rows = dice.pick(&["any", "any", "1000000", "1000000000"]);
        let numbers = [
            dice.pick(&[2, 8, 32, 100]),
            dice.pick(&[1, 10, 50, 1_000]),
            dice.pick(&[1, 10, 100]),
            buffer,
            buffer * dice.pick(&[10, 50, 100]),
        ];
        (rows, numbers)
    })
}

/// The same with numbers so small that the interpreter can search them. The answers may differ.
pub fn natural_in_miniature(dice: &mut Dice) -> Vec<Natural> {
    models(|| {
        let numbers = [2, 2, 3, 2, 4].map(|most| dice.between(1, most));
        (dice.pick(&["any", "2", "3"]), numbers)
    })
}

fn models(mut draw: impl FnMut() -> (&'static str, [u64; 5])) -> Vec<Natural> {
    let model = |text: &'static str| {
        let (answer, name) = text.lines().next().unwrap().split_once(": ").unwrap();
        let (rows, numbers) = draw();
        let words = ["THREADS", "CAPACITY", "COUNT", "BUFFER", "LIMIT"];
        let fill =
            |yaml: String, (word, number): (&str, u64)| yaml.replace(word, &number.to_string());
        Natural {
            name,
            is_safe: answer == "# safe",
            yaml: (words.into_iter().zip(numbers)).fold(text.replace("ROWS", rows), fill),
        }
    };
    MODELS.split("---\n").map(model).collect()
}
