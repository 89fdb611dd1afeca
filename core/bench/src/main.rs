//! Times the Forebay queue beside other channels, and prints Markdown tables.
//!
//! ```sh
//! cargo run --release -p forebay-bench                    # everything
//! cargo run --release -p forebay-bench -- len50/8B latency
//! ```
//!
//! Each argument selects the cells whose name holds it. docs/queue-speed.md has the method.

mod channels;
mod contenders;
mod cores;
mod crowds;
mod latency;
mod load;
mod summary;
mod tables;
mod throughput;

use std::process::ExitCode;

use throughput::Cell;

const ROUNDS: usize = 11;

fn main() -> ExitCode {
    let filters: Vec<String> = std::env::args().skip(1).collect();
    let selected =
        |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    let cells: Vec<Cell> = Cell::all()
        .into_iter()
        .filter(|cell| selected(&cell.name()))
        .collect();
    if cells.is_empty() && !selected("latency") && !selected("crowds") {
        eprintln!("no cell matches: names are `latency`, `crowds`, or like `4x1/len50/8B`");
        return ExitCode::from(2);
    }
    crossfire::detect_backoff_cfg();
    let measure = |cell: Cell| {
        eprintln!("timing {}", cell.name());
        cell.measure(ROUNDS)
    };
    let results: Vec<_> = cells.into_iter().map(measure).collect();
    if !results.is_empty() {
        summary::report(&results);
        tables::against_rivals(&results);
        tables::other_uses(&results);
        tables::every_contender(&results);
    }
    if selected("crowds") {
        crowds::report(ROUNDS);
    }
    if selected("latency") {
        latency::report(ROUNDS);
    }
    ExitCode::SUCCESS
}
