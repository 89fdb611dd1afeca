//! Timing the contenders of one cell in turn, and comparing them round by round.

use std::time::Duration;

use crate::contenders::{self, Contender, Style};
use crate::cores;
use crate::load::{Load, Shape};

const SAMPLE: Duration = Duration::from_millis(35);

/// One value for each round.
#[derive(Clone)]
pub struct Series(pub Vec<f64>);

impl Series {
    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share).round() as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn over(&self, other: &Series) -> Series {
        Series(self.0.iter().zip(&other.0).map(|(a, b)| a / b).collect())
    }

    /// The median, and the quartiles.
    pub fn spread(&self) -> String {
        format!(
            "{:.2} ({:.2}–{:.2})",
            self.median(),
            self.quantile(0.25),
            self.quantile(0.75)
        )
    }
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub shape: Shape,
    pub buffer_len: usize,
    pub row_bytes: usize,
}

pub struct Timing {
    pub name: &'static str,
    pub style: Style,
    /// In millions of rows a second.
    pub rates: Series,
}

pub struct Measured {
    pub cell: Cell,
    pub timings: Vec<Timing>,
    /// [`cores::hop`] before each round.
    pub hops: Series,
}

impl Cell {
    pub fn all() -> Vec<Cell> {
        let mut cells = Vec::new();
        for buffer_len in [50, 1, 5_000] {
            for row_bytes in [8, 64] {
                for (senders, receivers) in [(1, 1), (4, 1), (1, 4), (4, 4)] {
                    let shape = Shape { senders, receivers };
                    cells.push(Cell {
                        shape,
                        buffer_len,
                        row_bytes,
                    });
                }
            }
        }
        cells
    }

    pub fn name(&self) -> String {
        let Shape { senders, receivers } = self.shape;
        format!(
            "{senders}x{receivers}/len{}/{}B",
            self.buffer_len, self.row_bytes
        )
    }

    pub fn measure(&self, rounds: usize) -> Measured {
        let load = Load {
            shape: self.shape,
            buffer_len: self.buffer_len,
            limit: (20 * self.buffer_len).max(1_000),
            rows_per_sender: 10_000,
        };
        let contenders = match self.row_bytes {
            8 => contenders::all::<u64>(&load),
            _ => contenders::all::<[u64; 8]>(&load),
        };
        let loads: Vec<Load> = contenders
            .iter()
            .map(|contender| calibrate(contender, load))
            .collect();
        let mut rates = vec![Series(Vec::new()); contenders.len()];
        let mut hops = Series(Vec::new());
        for round in 0..rounds {
            hops.0.push(cores::hop().unwrap_or(0.0));
            // Each round starts elsewhere, so that nobody always follows the same contender.
            for turn in (0..contenders.len()).map(|turn| (turn + 7 * round) % contenders.len()) {
                let elapsed = (contenders[turn].run)(&loads[turn]);
                rates[turn]
                    .0
                    .push(loads[turn].rows() as f64 / elapsed.as_secs_f64() / 1e6);
            }
        }
        let timing = |(Contender { name, style, .. }, rates)| Timing { name, style, rates };
        Measured {
            cell: *self,
            timings: contenders.into_iter().zip(rates).map(timing).collect(),
            hops,
        }
    }
}

/// Sizes `load` so that `contender` takes about one sample's time over it.
fn calibrate(contender: &Contender, mut load: Load) -> Load {
    loop {
        let scale = SAMPLE.div_duration_f64((contender.run)(&load));
        load.rows_per_sender = ((load.rows_per_sender as f64 * scale.min(8.0)) as u64).max(1_000);
        if scale < 3.0 {
            return load;
        }
    }
}
