//! Timing the contenders of one job in turn, and comparing them round by round.

use std::time::Duration;

use crate::cores;
use crate::load::Load;
use crate::series::Series;

const SAMPLE: Duration = Duration::from_millis(20);

/// A rival drops out if the first rounds show it at less than this share of the best one's rate.
const HOPELESS: f64 = 0.5;
const FIRST_ROUNDS: usize = 3;

pub type Run = fn(&Load) -> Duration;

pub struct Job {
    pub name: &'static str,
    pub forebay: Run,
    pub rivals: Vec<(&'static str, Run)>,
}

pub fn job(name: &'static str, forebay: Run, rivals: Vec<(&'static str, Run)>) -> Job {
    Job {
        name,
        forebay,
        rivals,
    }
}

pub struct Raced {
    /// Forebay's, in millions of rows a second.
    pub rates: Series,
    pub ratios: Series,
    pub best_rival: &'static str,
    pub hop: Option<f64>,
}

struct Contender {
    name: &'static str,
    run: Run,
    rows: u64,
    rates: Series,
}

impl Contender {
    /// Finds the number of rows that takes it about one sample's time.
    fn new((name, run): (&'static str, Run)) -> Self {
        let mut rows = 1 << 10;
        loop {
            let time = run(&Load::draw(rows));
            if time >= SAMPLE / 4 {
                let rows = (rows as f64 * SAMPLE.div_duration_f64(time)) as u64;
                return Self {
                    name,
                    run,
                    rows,
                    rates: Series::default(),
                };
            }
            rows *= 4;
        }
    }
}

impl Job {
    pub fn race(&self, rounds: usize) -> Raced {
        let all = [("forebay", self.forebay)]
            .into_iter()
            .chain(self.rivals.iter().copied());
        let mut contenders: Vec<Contender> = all.map(Contender::new).collect();
        let mut hops = Series::default();
        for round in 1..=rounds {
            hops.0.extend(cores::hop());
            let (sizes, stretch) = (Load::draw(0), 0.75 + fastrand::f64() / 2.0);
            // The system places new threads by what ran just before, so no contender always comes first.
            let first = round % contenders.len();
            let (later, sooner) = contenders.split_at_mut(first);
            for contender in sooner.iter_mut().chain(later) {
                let load = sizes.with_rows((contender.rows as f64 * stretch) as u64);
                let time = (contender.run)(&load);
                contender
                    .rates
                    .0
                    .push(load.rows as f64 / time.as_secs_f64() / 1e6);
            }
            if round == FIRST_ROUNDS {
                let least = HOPELESS * best(&contenders[1..]).rates.median();
                contenders.retain(|each| each.name == "forebay" || each.rates.median() >= least);
            }
        }
        let (ours, best) = (&contenders[0].rates, best(&contenders[1..]));
        Raced {
            rates: ours.clone(),
            ratios: ours.over(&best.rates),
            best_rival: best.name,
            hop: (!hops.0.is_empty()).then(|| hops.median()),
        }
    }
}

fn best(rivals: &[Contender]) -> &Contender {
    let best = rivals
        .iter()
        .max_by(|a, b| a.rates.median().total_cmp(&b.rates.median()));
    best.expect("a job has a rival")
}
