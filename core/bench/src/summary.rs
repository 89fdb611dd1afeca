//! The headline ratios.

use crate::contenders::Style::{self, *};
use crate::tables::{header, over_crossbeam, ratio, shapes};
use crate::throughput::{Measured, Series, Timing};

/// Numbers of senders and receivers. Several give their geometric mean.
type Shapes = &'static [(usize, usize)];

const ONE: Shapes = &[(1, 1)];
const FOUR: Shapes = &[(4, 4)];
const ALL: Shapes = &[(1, 1), (4, 1), (1, 4), (4, 4)];
/// Tokio's channel has only one receiver.
const ONE_RECEIVER: Shapes = &[(1, 1), (4, 1)];

#[rustfmt::skip]
pub fn report(results: &[Measured]) {
    header(
        "In short, for 8-byte rows",
        &["ratio", "length", "shapes", "measured"],
    );
    let lines: [(&str, usize, Style, Style, &[Shapes]); 8] = [
        ("Forebay ÷ best row by row", 50, Plain, RowByRow, &[ONE, FOUR]),
        ("Forebay ÷ best hand-batched", 50, Plain, Batched, &[ONE, FOUR, ALL]),
        ("Forebay ÷ best recycling", 50, Plain, Recycling, &[ONE, ALL]),
        ("Forebay ÷ rtrb", 50, Plain, Ceiling, &[ONE]),
        ("grouped ÷ plain", 50, Grouped, Plain, &[ALL]),
        ("grouped ÷ plain", 5_000, Grouped, Plain, &[ALL]),
        ("async ÷ hand-batched tokio", 50, Async, AsyncBatched, &[ONE, ONE_RECEIVER]),
        ("Forebay ÷ best row by row", 1, Plain, RowByRow, &[ALL]),
    ];
    for (label, buffer_len, ours, theirs, all) in lines {
        for shapes in all {
            line(results, label, buffer_len, shapes, |cell| ratio(cell, ours, theirs));
        }
    }
    line(results, "Forebay ÷ crossbeam-channel", 1, ALL, over_crossbeam);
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
        .filter(|Measured { cell, .. }| {
            wanted.contains(&(cell.shape.senders, cell.shape.receivers))
        })
        .filter_map(|own| compare(&own.timings))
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
