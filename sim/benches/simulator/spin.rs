//! SPIN on the 4×4 mesh. Only its search is timed, not the making of its verifier.

use std::process::Command;

use forebay_sim::{export, read};

use crate::measure::{Forebay, REPEATS, Run, Spread, row};

use forebay_reference::mesh;

const SIDE: u64 = 4;
const MOST_SECONDS: &str = "60";
/// `COLLAPSE` is both faster and smaller here than plain storage. `HC4` and `BITSTATE` prove
/// nothing: the reduced search is one long path, which their first collision cuts short.
const COMPILE: &str =
    "cc -O2 -w -DSAFETY -DNOFAIR -DNOBOUNDCHECK -DSFH -DCOLLAPSE -DMEMLIM=6000 -DVECTORSZ=4096";

pub fn compare() {
    let process = read::from_yaml(&mesh(SIDE, SIDE, 0, 1)).unwrap().process;
    contest("the leanest model", &lean_model(), 10_000_000, 2);
    contest(
        "the exported model",
        &export::to_promela(&process).unwrap(),
        100_000,
        7,
    );
}

/// The least that SPIN could be asked to do: a message for each buffer, no partial buffers, no end
/// of input, and `xr` and `xs` on every channel.
fn lean_model() -> String {
    let copies =
        |layer: u64, column: u64| [format!("a{layer}_{column}"), format!("b{layer}_{column}")];
    let each = |names: &[String], form: &str| -> String {
        names.iter().map(|name| form.replace('@', name)).collect()
    };
    let cells = || (0..SIDE).flat_map(|layer| (0..SIDE).map(move |column| (layer, column)));
    let all: Vec<String> = cells()
        .flat_map(|(layer, column)| copies(layer, column))
        .collect();
    let first = &all[..2 * SIDE as usize];
    let mut model = format!(
        "{}active proctype load() {{ int left = ROWS / 50; {}\n\
         do :: left > 0 -> left--; {} :: else -> break od }}\n",
        each(&all, "chan @ = [20] of { bit };\n"),
        each(first, "xs @; "),
        each(first, "@!1; "),
    );
    for (layer, column) in cells() {
        let inputs = [
            format!("a{layer}_{column}"),
            format!("b{layer}_{}", (column + 1) % SIDE),
        ];
        let outputs = &copies(layer + 1, column)[..if layer + 1 < SIDE { 2 } else { 0 }];
        model += &format!(
            "active proctype n{layer}_{column}() {{ {}{}end: do :: {}{}od }}\n",
            each(&inputs, "xr @; "),
            each(outputs, "xs @; "),
            each(&inputs, "@?1; "),
            each(outputs, "@!1; "),
        );
    }
    model
}

/// Halves the rows until SPIN finishes within its caps. Forebay runs before and after it.
fn contest(name: &str, model: &str, rows: u64, depth_per_row: u64) {
    let forebay = Forebay::on_mesh("check", SIDE, SIDE, 0, rows);
    let mut ours: Vec<Run> = (0..REPEATS).map(|_| forebay.run()).collect();
    let theirs = search(model, rows, rows * depth_per_row);
    ours.extend((0..REPEATS).map(|_| forebay.run()));
    let case = format!("SPIN, {name} of mesh {SIDE}×{SIDE}, {rows:e} rows");
    let (time, memory) = (
        format!("{:.1} s", theirs.seconds),
        format!("{:.0} MB", theirs.megabytes),
    );
    let gave_up = ["too small", "not completed"]
        .iter()
        .any(|sign| theirs.output.contains(sign));
    if gave_up || !theirs.output.contains("errors: 0") {
        row(&case, "none", &time, &memory);
        assert!(rows > 10_000, "SPIN fails at any size:\n{}", theirs.output);
        return contest(name, model, rows / 2, depth_per_row);
    }
    forebay.report_runs(&ours);
    row(&case, "no errors", &time, &memory);
    let ratios = Spread::of(ours.iter().map(|run| theirs.seconds / run.seconds));
    let memory = format!("{:.0}×", theirs.megabytes / ours[0].megabytes);
    row("… against Forebay", "", &ratios.show(0, "×"), &memory);
}

fn search(model: &str, rows: u64, depth: u64) -> Run {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join("model.pml"), model).unwrap();
    let build = format!("spin -DROWS={rows} -a model.pml && {COMPILE} -o pan pan.c");
    let built = Command::new("sh")
        .args(["-c", &build])
        .current_dir(&scratch)
        .status();
    assert!(built.unwrap().success(), "{build}");
    let (depth, table) = (format!("-m{depth}"), format!("-w{}", depth.ilog2() + 1));
    Run::of(
        scratch.path(),
        &["timeout", MOST_SECONDS, "./pan", "-n", &depth, &table],
    )
}
