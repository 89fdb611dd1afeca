//! The simulator's speed and reach, as a Markdown table.
//!
//! `cargo bench -p forebay-sim --bench simulator [-- PART...]`, where a part is `mesh`, `scaling`,
//! `fix`, `spin`, `realistic`, `scripts`, `natural`, `wide`, `pools`, `gallery` or `services`.
//! Needs GNU time, and for `spin` also SPIN and a C compiler.

mod measure;
mod reach;
mod services;
mod spin;

use std::collections::BTreeMap;
use std::time::Instant;

use forebay_sim::{Basis, Verdict, check};

use forebay_reference::{Dice, realistic};
use measure::{Forebay, REPEATS, report_each_answer};

const ROWS: u64 = 1_000_000_000;
const REALISTIC_PROCESSES: u64 = 1_000;

fn main() {
    let parts: [(&str, fn()); 11] = [
        ("mesh", mesh),
        ("scaling", scaling),
        ("fix", fix),
        ("spin", spin::compare),
        ("realistic", realistic_processes),
        ("scripts", reach::scripts_for_keys),
        ("natural", reach::natural_models),
        ("wide", reach::wide_and_long),
        ("pools", services::pools),
        ("gallery", services::gallery),
        ("services", services::large),
    ];
    let arguments = std::env::args().skip(1);
    let wanted: Vec<String> = arguments.filter(|word| word != "--bench").collect();
    for word in &wanted {
        assert!(
            parts.iter().any(|(name, _)| name == word),
            "no part is called `{word}`"
        );
    }
    println!(
        "| case | answer | time: median (least to most) | peak memory |\n| --- | --- | --- | --- |"
    );
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            part();
        }
    }
}

fn mesh() {
    for hold in [0, 1_500, 5_000] {
        Forebay::on_mesh("check", 40, 25, hold, ROWS).report(REPEATS);
    }
}

fn fix() {
    Forebay::on_mesh("fix", 40, 25, 5_000, ROWS).report(3);
    let cases = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    for (file, limit) in [
        ("three-table-join.strm", "100"),
        ("allowance/src/cecl.strm", "10000"),
    ] {
        let (case, flags) = (
            format!("`fix`, {file}, limit {limit}, any size"),
            ["--queuelimit", limit, "--rows", "any"],
        );
        Forebay::on_file(case, "fix", &cases.join(file), &flags).report(REPEATS);
    }
}

fn scaling() {
    for (layers, width, hold) in [
        (400, 25, 0),
        (40, 250, 0),
        (400, 25, 5_000),
        (40, 250, 5_000),
    ] {
        let base = Forebay::on_mesh("check", 40, 25, hold, ROWS);
        Forebay::on_mesh("check", layers, width, hold, ROWS).report_against(&base, "mesh 40×25");
    }
}

fn realistic_processes() {
    let mut seconds: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for seed in 0..REALISTIC_PROCESSES {
        let process = realistic(&mut Dice::seeded(seed)).build().unwrap();
        let start = Instant::now();
        let finding = check(&process);
        let answer = match finding.verdict {
            Verdict::Safe if finding.basis == Basis::Structure => "safe, by structure",
            Verdict::Safe if process.is_determinate() => "safe, determinate",
            Verdict::Safe => "safe, neither determinate nor by structure",
            other => other.as_str(),
        };
        seconds
            .entry(answer)
            .or_default()
            .push(start.elapsed().as_secs_f64());
    }
    seconds.entry(Verdict::Unknown.as_str()).or_default();
    report_each_answer(
        seconds,
        &format!("{REALISTIC_PROCESSES} realistic processes"),
    );
}
