//! Figures that are taken once in each round.

#[derive(Clone, Default)]
pub struct Series(pub Vec<f64>);

impl Series {
    fn quantile(&self, share: f64) -> f64 {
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

    /// Round by round.
    pub fn geometric_mean<'a>(all: impl ExactSizeIterator<Item = &'a Series> + Clone) -> Series {
        let rounds = all.clone().next().map_or(0, |first| first.0.len());
        let mean = |round: usize| {
            let logs = all.clone().map(|series| series.0[round].ln());
            (logs.sum::<f64>() / all.len() as f64).exp()
        };
        Series((0..rounds).map(mean).collect())
    }

    /// The median, and the quartiles.
    pub fn spread(&self) -> String {
        let [low, high] = [0.25, 0.75].map(|share| self.quantile(share));
        format!("{:.2} ({low:.2}–{high:.2})", self.median())
    }
}

pub fn header(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |", columns.join(" | "));
    println!("|{}", " --- |".repeat(columns.len()));
}
