//! `forebay check`: its verdicts, keys and exit statuses.

use forebay_sim::process::Read;
use forebay_sim::{Draft, Node, assert_safe};
use serde_json::json;

use crate::support::{EXAMPLE, Folder, JOIN, ZIP};
use forebay_reference::mesh;

fn folder() -> Folder {
    let folder = Folder::with_examples();
    folder.write("join.yaml", JOIN);
    folder.write("zip.yaml", ZIP);
    folder
}

#[test]
fn a_hang_says_who_waits_for_whom() {
    let send = json!({"node": "price", "on": "send", "queue": "priced", "nodes": ["share"], "waiting": 100, "limit": 100, "place": {"line": 5, "column": 1}});
    let receive = json!({"node": "share", "on": "receive", "queue": "regional", "nodes": ["price"], "waiting": 0});
    let report = folder().reports(
        &format!("check {EXAMPLE}"),
        1,
        json!({
            "verdict": "hangs",
            "cause": "backpressure",
            "sizes": {"loans": {"kind": "counted", "rows": 245}},
            "settings": {"queuelimit": {"value": 100, "origin": "file"}},
            "other_sizes": {"kind": "hangs-from", "rows": 101},
            "near_limit": false,
        }),
    );
    let cycle = report["cycle"].as_array().unwrap().iter();
    let cycle = cycle.map(|index| report["blocked"][index.as_u64().unwrap() as usize].clone());
    crate::support::assert_has(&cycle.collect(), json!([send, receive]));
    assert_eq!(report.get("hangs_from"), None);
}

#[test]
fn the_first_report_fits_a_screen_and_ends_with_its_remedy() {
    let told = folder().run(&format!("check {EXAMPLE}")).out;
    assert!(
        told.lines().count() <= 20 && told.lines().all(|line| line.len() <= 110),
        "{told}"
    );
    assert!(
        told.lines()
            .last()
            .unwrap()
            .contains("(safe at any input size)"),
        "{told}"
    );
}

#[test]
fn open_sizes_give_the_smallest_that_hangs() {
    let wanted = json!({"verdict": "may-hang", "hangs_from": 101, "sizes": {"load": {"kind": "any"}}, "witness_sizes": {"load": 101}});
    folder().reports("check join.yaml", 1, wanted);
}

#[test]
fn a_wait_for_a_signal_names_the_nodes_awaited() {
    let folder = Folder::with(&[(
        "p.yaml",
        "nodes: {a: {after: b, out: x}, b: {after: a, out: y}}",
    )]);
    let blocked = json!([{"node": "a", "on": "after", "nodes": ["b"]}, {"node": "b", "on": "after", "nodes": ["a"]}]);
    folder.reports(
        "check p.yaml",
        1,
        json!({"verdict": "hangs", "cause": "starvation", "blocked": blocked}),
    );
    folder
        .run("check p.yaml")
        .says(1, &["help: no limit helps"]);
}

#[test]
fn the_first_line_says_which_sizes_are_safe() {
    let first_line = |arguments: &str| {
        folder()
            .run(arguments)
            .says(0, &[])
            .out
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert!(first_line("check join.yaml --rows 60").contains("proved only for the given size"));
    assert!(
        first_line(&format!("check {EXAMPLE} --queuelimit 300 --rows counted"))
            .contains("proved only for the counted size")
    );
    assert!(first_line("check zip.yaml --rows 60").ends_with("at any input size"));
}

#[test]
fn headroom_is_the_growth_that_is_still_safe() {
    let folder = folder();
    folder
        .run("check join.yaml --rows 60")
        .says(0, &["headroom: 40 more rows"]);
    folder
        .run("check join.yaml --rows 100")
        .says(0, &["headroom: 0 more rows"]);
    folder.run("check join.yaml --rows 101").says(1, &[]);
}

#[test]
fn there_is_no_headroom_where_a_smaller_input_hangs() {
    let window = include_str!("../cases/hang-window.yaml");
    let ran = Folder::with(&[("p.yaml", window)]).run("check p.yaml --rows 120");
    ran.says(0, &["headroom: none to rely on", "101 rows"]);
}

#[test]
fn with_no_limit_it_says_whether_one_could_hang() {
    let folder = folder();
    folder
        .run("check join.yaml --queuelimit 0")
        .says(0, &["any limit would hang it"]);
    folder
        .run("check join.yaml --queuelimit -1 --rows 75")
        .says(0, &["a limit below 75 can hang it"]);
    folder
        .run("check zip.yaml --queuelimit 0")
        .says(0, &["no limit could hang it"]);
    folder.run("check zip.yaml").omits("limit:");
}

#[test]
fn a_hang_near_vors_soft_limit_says_so() {
    let near = |rows: u64| {
        folder().json(&format!("check {EXAMPLE} --rows {rows}")).1["near_limit"].clone()
    };
    assert_eq!([near(130), near(131)], [true, false]);
}

#[test]
fn a_spent_budget_is_unknown_and_says_what_would_settle_it() {
    let folder = Folder::with(&[("p.yaml", &mesh(4, 4, 5_000, 1))]);
    folder.reports(
        "check p.yaml --steps 10",
        3,
        json!({"verdict": "unknown", "basis": null}),
    );
    folder
        .run("check p.yaml --steps 10")
        .says(3, &["covered:", "help: raise the budget"]);
}

#[test]
fn a_repeated_warning_is_told_once() {
    let folder = Folder::with(&[("p.yaml", &mesh(2, 9, 0, 1))]);
    let told = folder
        .run("check p.yaml")
        .says(0, &["and 8 more like it"])
        .out;
    assert_eq!(told.matches("nobody reads").count(), 1);
    assert_eq!(
        folder.json("check p.yaml").1["remarks"]
            .as_array()
            .unwrap()
            .len(),
        9
    );
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let folder = Folder::with(&[("p.yaml", include_str!("../cases/two-writers.yaml"))]);
    let once = || {
        let ran = folder.run("check p.yaml --json --html p.html --witness w.json --steps 3e6");
        (ran, folder.read("p.html"), folder.read("w.json"))
    };
    assert_eq!(once(), once());
}

#[test]
fn a_folder_gets_a_line_for_each_process_and_the_worst_status() {
    let folder = folder();
    let lines = [
        "may-hang: ./join.yaml",
        "safe: ./zip.yaml",
        "exposure.strm",
        "3 files: 1 safe, 1 hangs, 1 may-hang",
    ];
    folder.run("check .").says(1, &lines);
    folder
        .run("check . --queuelimit 0")
        .says(0, &["3 files: 3 safe", "setting a limit can hang it"]);
    folder.write("bad.yaml", "nodes:\n  a: {outt: q}\n");
    let files =
        json!([{"error": {"place": {"line": 2}}}, {"verdict": "may-hang"}, {"verdict": "safe"}]);
    let summary = json!({"safe": 1, "hangs": 0, "may-hang": 1, "unknown": 0, "error": 1});
    folder.reports(
        "check bad.yaml join.yaml zip.yaml zip.yaml",
        2,
        json!({"summary": summary, "files": files}),
    );
}

#[test]
fn bad_input_has_a_place_in_every_command() {
    let folder = Folder::with(&[("bad.yaml", "nodes:\n  a: {outt: q}\n")]);
    for command in [
        "check bad.yaml",
        "fix bad.yaml",
        "fuzz bad.yaml",
        "replay bad.yaml w.json",
    ] {
        folder.reports(
            command,
            2,
            json!({"error": {"place": {"file": "bad.yaml", "line": 2, "column": 7}}}),
        );
        assert_eq!(
            folder
                .run(command)
                .says(2, &["bad.yaml:2:7", "a: {outt: q}"])
                .out,
            ""
        );
    }
}

#[test]
fn bad_usage_names_its_cause() {
    let folder = folder();
    std::fs::create_dir(folder.path("empty")).unwrap();
    for (arguments, cause) in [
        ("check", "FILE"),
        ("check missing.yaml", "missing.yaml"),
        ("check empty", "holds no"),
        ("check join.yaml --rows many", "whole number"),
        ("check join.yaml --rows lod=5", "lod"),
        ("check join.yaml --bufferlen 0", "bufferlen"),
        ("check join.yaml --json --sarif", "--sarif"),
        ("check join.yaml zip.yaml --witness w.json", "one process"),
        ("check join.yaml --html no/such/folder.html", "cannot write"),
        ("fix empty", "folder"),
    ] {
        folder.run(arguments).says(2, &[cause]);
    }
}

#[test]
fn no_output_is_written_over_a_process() {
    let folder = folder();
    for arguments in [
        "check join.yaml --witness join.yaml",
        "check --witness zip.yaml join.yaml",
        "check --html zip.yaml join.yaml",
        "export join.yaml -o ./join.yaml",
        "fuzz join.yaml --witness zip.yaml",
    ] {
        folder.run(arguments).says(2, &["names a process"]);
    }
    assert_eq!(
        [folder.read("join.yaml"), folder.read("zip.yaml")],
        [JOIN, ZIP]
    );
}

#[test]
fn html_alone_takes_the_process_and_names_the_page_after_it() {
    let folder = folder();
    folder.run("check --html join.yaml").says(1, &["join.html"]);
    assert!(folder.read("join.html").starts_with("<!DOCTYPE html>"));
}

#[test]
fn every_help_has_examples() {
    for command in ["", "check", "fix", "fuzz", "replay", "export"] {
        let example = format!("  forebay {command}");
        Folder::with(&[])
            .run(&format!("{command} --help"))
            .says(0, &["Examples:", &example]);
    }
}

#[test]
#[should_panic(
    expected = "with 101 rows in `load`\n  `load` waits for `lookup` to make room in `probe`"
)]
fn the_assertion_tells_the_hang() {
    let load = Node::new("load").outputs(["probe", "build"]);
    let lookup = Node::new("lookup")
        .inputs(["probe", "build"])
        .read(Read::Join);
    assert_safe(
        &Draft::new("p")
            .system(10, 100)
            .node(load)
            .node(lookup)
            .build()
            .unwrap(),
    );
}
