//! What happened on real threads, as text and as JSON. docs/json.md lists the keys.

use std::time::Duration;

use annotate_snippets::Level;
use forebay_engine::what_if::limits_matter;
use forebay_model::words::{self, count, list, name, number};
use forebay_read::Loaded;
use forebay_sim::{Activity, Cause, Hang, Process};
use serde_json::{Value, json};

use super::snippet::Diagnostic;
use super::{json, json_text, prose, text};
use crate::cli::status::Status;
use crate::run::{Meters, Outcome, Plan, Run, Stop};

const PERCENTILES: [(&str, f64); 5] = [
    ("p50", 50.0),
    ("p90", 90.0),
    ("p99", 99.0),
    ("p99.9", 99.9),
    ("max", 100.0),
];
/// The windows and violators that are spelt out. `--json` has more.
const WINDOWS_SHOWN: usize = 10;
const VIOLATORS_SHOWN: usize = 3;

fn word(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Finished => "finished",
        Outcome::Hung(_) => "hung",
        Outcome::Stopped(_) => "stopped",
    }
}

fn title(process: &Process, run: &Run) -> String {
    let (subject, threads) = (name(process.name()), count(run.threads as u64, "thread"));
    match &run.outcome {
        Outcome::Finished => format!(
            "{subject} ran to its end on {threads} in {}",
            time(run.meters.elapsed)
        ),
        Outcome::Hung(hang) => format!(
            "{subject} hung on {threads}{} ({})",
            prose::with_sizes(hang),
            hang.cause.as_str()
        ),
        Outcome::Stopped(stop) => {
            let why = match stop {
                Stop::Moves => "it may never end",
                Stop::Rows => "it needs more rows in memory than a run may have",
                Stop::Tasks => "it needs more tasks at once than a run may have",
                Stop::Variable => "a variable grew beyond the range of a run",
                Stop::Interrupted => "Ctrl-C",
            };
            format!(
                "{subject} had neither finished nor hung after {}: {why}",
                count(run.moves, "move")
            )
        }
    }
}

fn help(process: &Process, run: &Run, plan: &Plan) -> Option<String> {
    Some(match run.outcome {
        Outcome::Finished if !process.is_determinate() => {
            "another schedule or other data may still hang; `forebay check` covers them all".into()
        }
        Outcome::Hung(_) => "`forebay fix` finds what to change".into(),
        Outcome::Stopped(Stop::Moves) => format!(
            "raise `--moves` from {}, or ask `forebay check`, which tells a long run from a livelock",
            number(plan.most_moves)
        ),
        Outcome::Stopped(Stop::Rows) => format!(
            "{}, lower `--rows`, or raise `--rows-in-memory` from {}",
            if limits_matter(process) {
                "set a `queuelimit`"
            } else {
                "bound each channel and queue"
            },
            number(plan.most_rows)
        ),
        Outcome::Stopped(Stop::Tasks) => {
            "lower `--rows`, or ask `forebay check`, which needs no threads".into()
        }
        _ => return None,
    })
}

pub fn text(loaded: &Loaded, run: &Run, plan: &Plan) -> String {
    let process = &loaded.process;
    let level = match run.outcome {
        Outcome::Finished => Level::NOTE,
        Outcome::Hung(_) => Level::ERROR,
        Outcome::Stopped(_) => Level::WARNING,
    };
    let mut told = Diagnostic::new(level.with_name(word(&run.outcome)), &title(process, run));
    if let Outcome::Hung(hang) = &run.outcome {
        text::waits(&mut told, process, hang);
        the_rest(&mut told, process, hang);
    }
    if let Some(witness) = plan.witness {
        let moves = count(witness.moves() as u64, "move");
        told.line(
            "note",
            &format!("the threads followed a witness of {moves}"),
        );
    } else {
        meters(&mut told, process, &run.meters, plan);
    }
    text::settings(&mut told, loaded);
    text::remarks(&mut told, loaded);
    if let Some(help) = help(process, run, plan) {
        told.line("help", &help);
    }
    told.render()
}

fn the_rest(told: &mut Diagnostic, process: &Process, hang: &Hang) {
    if hang.cause == Cause::Livelock {
        return told.line(
            "note",
            "no thread's state shows a livelock: the simulator proved that this run cannot finish",
        );
    } else if hang.cause == Cause::Panic {
        return told.line("note", "the panic ended every thread");
    }
    for (activity, what) in [
        (Activity::Finished, "finished"),
        (Activity::Unstarted, "never started"),
        (Activity::Running, "could still move"),
    ] {
        let nodes = 0..process.nodes().len();
        let nodes: Vec<usize> = nodes
            .filter(|&node| hang.last.nodes[node] == activity)
            .collect();
        if !nodes.is_empty() {
            told.line("note", &format!("{} {what}", words::nodes(process, &nodes)));
        }
    }
}

fn meters(told: &mut Diagnostic, process: &Process, meters: &Meters, plan: &Plan) {
    if meters.rows == 0 {
        // The items of a service tend to end in a script that also sends, which is not metered.
        if !process.is_service() {
            told.line("throughput", "no row left the process");
        }
    } else {
        throughput(told, meters);
        let shown =
            PERCENTILES.map(|(label, percent)| format!("{label} {}", latency(meters, percent)));
        told.line("latency", &shown.join(", "));
        if let Some(objective) = plan.objective {
            violators(told, process, meters, objective);
        }
    }
    let (unit, holders) = match process.draft().channels.len() {
        0 => ("row", "queues"),
        _ => ("item", "channels, queues"),
    };
    let peak = count(meters.peak_rows, unit);
    told.line(
        "memory",
        &format!("at most {peak} in {holders} and open buffers"),
    );
    let fullest = meters
        .copies
        .iter()
        .enumerate()
        .rev()
        .max_by_key(|(_, stats)| stats.high_water);
    if let Some((copy, stats)) = fullest.filter(|(_, stats)| stats.high_water > 0) {
        let queue = process.queue_of(copy);
        let kind = if queue.capacity.is_some() {
            "channel"
        } else {
            "queue"
        };
        let (queue_name, rows) = (name(&queue.name), number(stats.high_water as u64));
        told.continued(&format!("the fullest {kind} was {queue_name}, with {rows}"));
    }
}

fn throughput(told: &mut Diagnostic, meters: &Meters) {
    let (rows, windows) = (count(meters.rows, "row"), meters.throughput.windows());
    let Some(steady) = meters.throughput.steady_rate() else {
        return told.line(
            "throughput",
            &format!("{rows} left, too few to time after a warm-up"),
        );
    };
    told.line(
        "throughput",
        &format!(
            "{} rows a second after the warm-up; {rows} left",
            rate(steady)
        ),
    );
    for (index, window) in windows.iter().enumerate().take(WINDOWS_SHOWN) {
        told.continued(&format!(
            "window {}: {} in {}, {} a second{}",
            index + 1,
            count(window.rows, "row"),
            time(window.elapsed),
            rate(window.rate()),
            if window.warm_up { " (warm-up)" } else { "" }
        ));
    }
    if windows.len() > WINDOWS_SHOWN {
        let rest = count((windows.len() - WINDOWS_SHOWN) as u64, "more window");
        told.continued(&format!("and {rest}; `--json` has all"));
    }
}

fn violators(told: &mut Diagnostic, process: &Process, meters: &Meters, objective: Duration) {
    let (late, objective) = (meters.latency.violations(), time(objective));
    if late == 0 {
        return told.line("objective", &format!("every row left within {objective}"));
    }
    let all = count(meters.rows, "row");
    told.line(
        "objective",
        &format!("{} of {all} took longer than {objective}", number(late)),
    );
    let first = meters.latency.violators().iter().take(VIOLATORS_SHOWN);
    let first = first.map(|(exit, took)| {
        format!(
            "row {} of {} ({})",
            number(exit.row),
            words::nodes(process, &[exit.node]),
            time(*took)
        )
    });
    told.continued(&format!("among them {}", list(first)));
}

fn time(time: Duration) -> String {
    format!("{time:.1?}")
}

fn latency(meters: &Meters, percent: f64) -> String {
    meters.latency.percentile(percent).map_or("-".into(), time)
}

fn rate(rate: f64) -> String {
    match rate {
        ..100.0 => format!("{rate:.1}"),
        _ if rate.is_finite() => number(rate.round() as u64),
        _ => "-".into(),
    }
}

pub fn json(process: &Process, run: &Run, plan: &Plan) -> Value {
    let mut keys = json!({"outcome": word(&run.outcome), "message": title(process, run)});
    match &run.outcome {
        Outcome::Finished => {}
        Outcome::Hung(hang) => json_text::extend(&mut keys, json::hang(process, hang)),
        Outcome::Stopped(Stop::Moves) => keys["stopped_by"] = "moves".into(),
        Outcome::Stopped(Stop::Rows) => keys["stopped_by"] = "rows-in-memory".into(),
        Outcome::Stopped(Stop::Tasks) => keys["stopped_by"] = "tasks".into(),
        Outcome::Stopped(Stop::Variable) => keys["stopped_by"] = "variable".into(),
        Outcome::Stopped(Stop::Interrupted) => keys["stopped_by"] = "interrupt".into(),
    }
    let meters = &run.meters;
    let windows = meters.throughput.windows().iter().map(|window| {
        json!({"rows": window.rows, "seconds": window.elapsed.as_secs_f64(), "warm_up": window.warm_up})
    });
    let percentiles = PERCENTILES.iter().map(|&(label, percent)| {
        (
            label,
            meters
                .latency
                .percentile(percent)
                .map(|time| time.as_secs_f64()),
        )
    });
    let rest = json!({
        "threads": run.threads,
        "moves": run.moves,
        "seed": plan.seed,
        "seconds": meters.elapsed.as_secs_f64(),
        "throughput": {
            "rows": meters.rows,
            "rows_per_second": meters.throughput.steady_rate(),
            "windows": windows.collect::<Value>(),
        },
        "latency": percentiles.collect::<Value>(),
        "objective": plan.objective.map(|objective| objective_json(process, meters, objective)),
        "rows_in_memory": meters.peak_rows,
        "queues": queues_json(process, meters),
        "help": help(process, run, plan),
    });
    json_text::extend(&mut keys, rest);
    keys
}

fn objective_json(process: &Process, meters: &Meters, objective: Duration) -> Value {
    let violators = meters.latency.violators().iter().map(|(exit, took)| {
        json!({"node": process.nodes()[exit.node].name, "row": exit.row, "seconds": took.as_secs_f64()})
    });
    json!({
        "seconds": objective.as_secs_f64(),
        "violations": meters.latency.violations(),
        "violators": violators.collect::<Value>(),
    })
}

fn queues_json(process: &Process, meters: &Meters) -> Value {
    let copies = process.copies().iter().zip(&meters.copies);
    let entries = copies.enumerate().map(|(index, (copy, stats))| {
        json!({
            "queue": process.queues()[copy.queue].name,
            "reader": process.readers(index).first().map(|&node| &process.nodes()[node].name),
            "readers": json::names(process, process.readers(index)),
            "high_water": stats.high_water,
            "send_blocked": stats.send_blocked.as_secs_f64(),
            "receive_blocked": stats.recv_blocked.as_secs_f64(),
        })
    });
    entries.collect()
}

pub fn sweep_json(runs: &[(&Process, Run)], plan: &Plan, worst: Status) -> Value {
    let entries = runs.iter().map(|(process, run)| {
        let draft = process.draft();
        let mut keys = json!({"bufferlen": draft.bufferlen, "queuelimit": draft.queuelimit});
        json_text::extend(&mut keys, json(process, run, plan));
        keys
    });
    let outcome = match worst {
        Status::Fine => "finished",
        Status::Hang => "hung",
        _ => "stopped",
    };
    json!({"outcome": outcome, "sweep": entries.collect::<Value>()})
}

/// A Markdown table with a line for each run.
pub fn sweep_table(runs: &[(&Process, Run)], plan: &Plan) -> String {
    let heads = [
        "bufferlen",
        "queuelimit",
        "outcome",
        "rows a second",
        "p50",
        "p99",
        "rows in memory",
        "late rows",
    ];
    let columns = heads.len() - usize::from(plan.objective.is_none());
    let mut lines = vec![heads.map(String::from)];
    lines.extend(runs.iter().map(|(process, run)| {
        let (draft, meters) = (process.draft(), &run.meters);
        [
            number(draft.bufferlen),
            if draft.queuelimit == 0 {
                "none".into()
            } else {
                number(draft.queuelimit)
            },
            word(&run.outcome).into(),
            meters.throughput.steady_rate().map_or("-".into(), rate),
            latency(meters, 50.0),
            latency(meters, 99.0),
            number(meters.peak_rows),
            number(meters.latency.violations()),
        ]
    }));
    let widths: [usize; 8] = std::array::from_fn(|column| {
        lines
            .iter()
            .map(|line| line[column].chars().count())
            .fold(0, usize::max)
    });
    lines.insert(1, widths.map(|width| "-".repeat(width - 1) + ":"));
    let render = |line: &[String; 8]| {
        let cells = line.iter().zip(widths).take(columns);
        cells
            .map(|(cell, width)| format!("| {cell:>width$} "))
            .collect::<String>()
            + "|\n"
    };
    lines.iter().map(render).collect()
}
