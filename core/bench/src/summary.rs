//! The headline ratios.

use crate::contenders::Style::{self, *};
use crate::tables::{Measured, header, over_crossbeam, ratio, shapes};
use crate::throughput::{Series, Timing};

/// Numbers of senders and receivers. Several give their geometric mean.
type Shapes = &'static [(usize, usize)];

const ONE: Shapes = &[(1, 1)];
const FOUR: Shapes = &[(4, 4)];
const ALL: Shapes = &[(1, 1), (4, 1), (1, 4), (4, 4)];
/// Tokio's channel has only one receiver.
const ONE_RECEIVER: Shapes = &[(1, 1), (4, 1)];

pub fn report(results: &[Measured]) {
    header(
        "In short, for 8-byte rows",
        &["ratio", "length", "shapes", "measured"],
    );
    let styles = |label: &str, ours: Style, theirs: Style, all: &[Shapes]| {
        for &shapes in all {
            line(results, label, 50, shapes, |cell| ratio(cell, ours, theirs));
        }
    };
    styles("Forebay ÷ best row by row", Plain, RowByRow, &[ONE, FOUR]);
    styles(
        "Forebay ÷ best hand-batched",
        Plain,
        Batched,
        &[ONE, FOUR, ALL],
    );
    styles("Forebay ÷ best recycling", Plain, Recycling, &[ONE, ALL]);
    styles("Forebay ÷ rtrb", Plain, Ceiling, &[ONE]);
    styles("grouped ÷ plain", Grouped, Plain, &[ONE, ALL]);
    styles(
        "async ÷ hand-batched tokio",
        Async,
        AsyncBatched,
        &[ONE, ONE_RECEIVER],
    );
    for shapes in [ONE, ALL] {
        line(
            results,
            "Forebay ÷ crossbeam-channel",
            1,
            shapes,
            over_crossbeam,
        );
    }
}

/// Prints one line, if all of the `wanted` shapes were measured.
fn line(
    results: &[Measured],
    label: &str,
    buffer_len: usize,
    wanted: Shapes,
    compare: impl Fn(&[Timing]) -> Option<Series>,
) {
    let ratios: Vec<Series> = shapes(results, buffer_len)
        .iter()
        .filter(|(cell, _)| wanted.contains(&(cell.shape.senders, cell.shape.receivers)))
        .filter_map(|(_, timings)| compare(timings))
        .collect();
    if ratios.len() < wanted.len() {
        return;
    }
    let mean = geometric_mean(&ratios);
    let names: Vec<String> = wanted.iter().map(|(s, r)| format!("{s}x{r}")).collect();
    let (names, measured) = (names.join(", "), mean.spread());
    println!("| {label} | {buffer_len} | {names} | {measured} |");
}

fn geometric_mean(all: &[Series]) -> Series {
    let product = |round: usize| all.iter().map(|series| series.0[round]).product::<f64>();
    Series(
        (0..all[0].0.len())
            .map(|round| product(round).powf(1.0 / all.len() as f64))
            .collect(),
    )
}
