//! Running a comparison over many seeds, and reporting the smallest process that fails it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use forebay_sim::{Draft, export};

use crate::shrink::shrink;
use forebay_reference::Dice;

const SHOWN_OF_A_KIND: usize = 2;
/// The outcomes of a process that could not be held to its judge.
const NOT_COMPARED: [&str; 4] = ["unexplored", "unproved", "unknown", "other"];

/// A word for the tally, or what is wrong.
pub type Outcome = Result<String, String>;

/// Returns from a comparison with a fault, unless the condition holds.
#[macro_export]
macro_rules! require {
    ($holds:expr, $($fault:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($fault)*));
        }
    };
}

/// `SEEDS=FROM..TO` replaces a test's own short range.
pub fn seeds(default: u64) -> Range<u64> {
    let Ok(range) = std::env::var("SEEDS") else {
        return 0..default;
    };
    let (from, to) = range.split_once("..").expect("SEEDS=FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

pub struct Tally(BTreeMap<String, u64>);

impl Tally {
    /// The percentage of processes whose outcome has this word.
    pub fn percent(&self, word: &str) -> f64 {
        let has_word = |(outcome, _): &(&String, &u64)| outcome.split(' ').any(|w| w == word);
        let count: u64 = self.0.iter().filter(has_word).map(|(_, count)| count).sum();
        100.0 * count as f64 / self.0.values().sum::<u64>() as f64
    }

    /// A comparison that never meets a case says nothing about it.
    pub fn assert_common(&self, words: &[&str], percent: f64) {
        for word in words {
            assert!(
                self.percent(word) >= percent,
                "too few `{word}`: {:?}",
                self.0
            );
        }
    }
}

/// Compares on one process for each seed, and prints how often each outcome came. Of each kind of
/// fault, the first few are shrunk and shown.
pub fn campaign(
    default_seeds: u64,
    generate: impl Fn(&mut Dice) -> Draft,
    compare: impl Fn(&Draft) -> Outcome,
) -> Tally {
    let compare = |draft: &Draft| {
        catch_unwind(AssertUnwindSafe(|| compare(draft))).unwrap_or(Err("a panic".into()))
    };
    let mut tally = BTreeMap::new();
    let mut faults: BTreeMap<String, Vec<u64>> = BTreeMap::new();
    for seed in seeds(default_seeds) {
        let draft = generate(&mut Dice::seeded(seed));
        match compare(&draft) {
            Ok(outcome) => *tally.entry(outcome).or_default() += 1,
            Err(fault) => {
                let alike = faults.entry(kind(&fault).to_owned()).or_default();
                alike.push(seed);
                if alike.len() <= SHOWN_OF_A_KIND {
                    let is_alike = |other: String| kind(&other) == kind(&fault);
                    let smallest = shrink(draft, |draft| compare(draft).is_err_and(is_alike));
                    let fault = compare(&smallest).unwrap_err();
                    let yaml = export::to_yaml(&smallest.build().unwrap());
                    println!("# SEEDS={seed}..{}, shrunk: {fault}\n{yaml}", seed + 1);
                }
            }
        }
    }
    for (outcome, count) in &tally {
        println!("{count:>7} {outcome}");
    }
    assert!(faults.is_empty(), "the seeds of each fault: {faults:?}");
    let is_compared = |outcome: &String| !NOT_COMPARED.contains(&outcome.as_str());
    assert!(
        tally.keys().any(is_compared),
        "nothing was compared: {tally:?}"
    );
    Tally(tally)
}

/// A fault's words up to its first particular.
fn kind(fault: &str) -> &str {
    let is_particular = |c: char| c.is_ascii_digit() || "{(\n".contains(c);
    fault.split(is_particular).next().unwrap()
}
