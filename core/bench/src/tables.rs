//! The throughput results as Markdown.

use crate::contenders::Style;
use crate::throughput::{Measured, Series, Timing};

pub fn header(title: &str, columns: &[&str]) {
    println!(
        "\n### {title}\n\n| {} |\n|{}",
        columns.join(" | "),
        " --- |".repeat(columns.len())
    );
}

/// The contender of a style with the highest median.
fn fastest(timings: &[Timing], style: Style) -> Option<&Timing> {
    let of_style = timings.iter().filter(|timing| timing.style == style);
    of_style.max_by(|a, b| a.rates.median().total_cmp(&b.rates.median()))
}

pub fn ratio(timings: &[Timing], ours: Style, theirs: Style) -> Option<Series> {
    Some(
        fastest(timings, ours)?
            .rates
            .over(&fastest(timings, theirs)?.rates),
    )
}

pub fn over_crossbeam(timings: &[Timing]) -> Option<Series> {
    let is_crossbeam =
        |timing: &&Timing| timing.name == "crossbeam-channel" && timing.style == Style::RowByRow;
    Some(
        timings[0]
            .rates
            .over(&timings.iter().find(is_crossbeam)?.rates),
    )
}

/// A ratio below 1, which Forebay loses, is in bold.
fn judged(ratio: Option<Series>) -> String {
    match ratio {
        Some(ratio) if ratio.median() < 1.0 => format!("**{}**", ratio.spread()),
        Some(ratio) => ratio.spread(),
        None => String::new(),
    }
}

pub fn against_rivals(results: &[Measured]) {
    let columns = [
        "cell",
        "hop, ns",
        "M rows/s",
        "÷ best row by row",
        "÷ best hand-batched",
        "÷ best recycling",
        "÷ rtrb",
    ];
    header("Against the fastest rival of each style", &columns);
    for Measured {
        cell,
        timings,
        hops,
    } in results
    {
        let against = |style| match fastest(timings, style) {
            Some(rival) => format!(
                "{} {}",
                judged(ratio(timings, Style::Plain, style)),
                rival.name
            ),
            None => String::new(),
        };
        let rivals = [Style::RowByRow, Style::Batched, Style::Recycling]
            .map(against)
            .join(" | ");
        let rtrb = judged(ratio(timings, Style::Plain, Style::Ceiling));
        println!(
            "| {} | {:.0} | {:.0} | {rivals} | {rtrb} |",
            cell.name(),
            hops.median(),
            timings[0].rates.median()
        );
    }
}

pub fn other_uses(results: &[Measured]) {
    let columns = [
        "cell",
        "grouped ÷ plain",
        "async ÷ hand-batched tokio",
        "÷ crossbeam-channel row by row",
    ];
    header("Grouped writers, tasks, and crossbeam-channel", &columns);
    for Measured { cell, timings, .. } in results {
        let grouped = ratio(timings, Style::Grouped, Style::Plain).map(|ratio| ratio.spread());
        let tasks = judged(ratio(timings, Style::Async, Style::AsyncBatched));
        let crossbeam = judged(over_crossbeam(timings));
        println!(
            "| {} | {} | {tasks} | {crossbeam} |",
            cell.name(),
            grouped.unwrap_or_default()
        );
    }
}

/// The cells with 8-byte rows and one buffer length.
pub fn shapes(results: &[Measured], buffer_len: usize) -> Vec<&Measured> {
    results
        .iter()
        .filter(|Measured { cell, .. }| cell.buffer_len == buffer_len && cell.row_bytes == 8)
        .collect()
}

pub fn every_contender(results: &[Measured]) {
    let cells = shapes(results, 50);
    let Some(Measured { timings: first, .. }) = cells.first() else {
        return;
    };
    let names: Vec<String> = cells.iter().map(|own| own.cell.name()).collect();
    let columns: Vec<&str> = ["contender"]
        .into_iter()
        .chain(names.iter().map(String::as_str))
        .collect();
    header("Every contender, in millions of rows a second", &columns);
    for &Timing { name, style, .. } in first {
        let rate = |Measured { timings, .. }: &&Measured| {
            let timing = timings
                .iter()
                .find(|timing| (timing.name, timing.style) == (name, style));
            timing.map_or(String::new(), |timing| {
                format!("{:.0}", timing.rates.median())
            })
        };
        let rates: Vec<String> = cells.iter().map(rate).collect();
        println!("| {name}, {} | {} |", describe(style), rates.join(" | "));
    }
}

fn describe(style: Style) -> &'static str {
    match style {
        Style::Plain => "plain writer",
        Style::Grouped => "grouped writer",
        Style::Async => "tasks",
        Style::RowByRow => "row by row",
        Style::Batched => "hand-batched",
        Style::Recycling => "recycling",
        Style::AsyncBatched => "hand-batched tasks",
        Style::Ceiling => "spinning chunks",
    }
}
