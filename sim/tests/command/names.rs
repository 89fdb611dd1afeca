//! Names that hold markup, quotes or control characters stay text in every output.

use forebay_needs::test_needing;
use serde_json::json;

use crate::support::{BINARY, Folder, Ran};
use crate::{export, sarif};

pub const NODE: &str = "</script><img id=x>\"'&amp;";
const QUEUE: &str = "a\u{1b}[31m\n\u{9b}\u{202e}\\";
const OTHER: &str = "{{run}}`]]>*/\\N[a](1)";

/// A join that hangs from 3 rows. JSON's strings are YAML's too.
pub fn folder() -> Folder {
    let process = json!({
        "name": NODE,
        "system": {"bufferlen": 1, "queuelimit": 2},
        "nodes": {NODE: {"out": [QUEUE, OTHER]}, OTHER: {"in": [QUEUE, OTHER], "read": "join", "out": "<b>"}},
    });
    Folder::with(&[(
        "p.yaml",
        &format!("{process:#}").replace('\u{9b}', "\\u009b"),
    )])
}

/// A service that hangs twice: on a channel and permits, and on a variable.
fn service() -> Folder {
    let process = json!({
        "like": "go",
        "channels": {QUEUE: 0},
        "permits": {OTHER: 1},
        "variables": {NODE: 0},
        "nodes": {
            "<b>": {"script": [{"acquire": OTHER}, {"start": "b"}, {"send": QUEUE}, {"release": OTHER}]},
            "b": {"script": [{"acquire": OTHER}, {"receive": QUEUE}]},
            "c": {"script": [{"set": {NODE: 2}}, {"select": {"when": format!("{NODE} == 1")}}]},
        },
    });
    Folder::with(&[(
        "p.yaml",
        &format!("{process:#}").replace('\u{9b}', "\\u009b"),
    )])
}

#[test]
fn the_names_in_a_service_stay_text() {
    let folder = service();
    for arguments in [
        "check p.yaml --witness w.json --html p.html",
        "check p.yaml --json",
        "check p.yaml --sarif",
        "fix p.yaml",
        "replay p.yaml w.json",
        "run p.yaml",
    ] {
        assert_prints_harmlessly(&folder, arguments, 1);
    }
    let page = folder.read("p.html");
    assert_harmless(&page);
    assert!(page.contains("Other hangs") && !page.contains("<img") && !page.contains("<code><b>"));
    assert_shows_the_names(&folder.run("export p.yaml -f svg").out);
}

#[track_caller]
fn assert_harmless(text: &str) {
    let acts = |c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{202e}';
    assert!(!text.contains(acts), "{text:?}");
}

#[track_caller]
fn assert_prints_harmlessly(folder: &Folder, arguments: &str, status: i32) {
    // With colour forced, nothing strips an escape on its way out. Only the reports' own may remain.
    let ran = Ran::of(
        folder
            .command(BINARY)
            .env("CLICOLOR_FORCE", "1")
            .args(arguments.split_whitespace()),
    )
    .says(status, &[]);
    assert_harmless(&anstream::adapter::strip_str(&ran.out).to_string());
    ran.omits("a\u{1b}[31m")
        .omits("\u{1b}[2J")
        .omits("\u{9b}")
        .omits("\u{202e}");
}

#[test]
fn nothing_acts_on_a_terminal() {
    let folder = folder();
    for (arguments, status) in [
        ("check p.yaml --witness w.json --html p.html", 1),
        ("check . ", 1),
        ("check p.yaml --json", 1),
        ("check p.yaml --sarif", 1),
        ("fix p.yaml --rows 9", 0),
        ("fuzz p.yaml", 1),
        ("replay p.yaml w.json", 1),
        ("replay p.yaml w.json --json", 1),
        ("export p.yaml", 0),
        ("export p.yaml -f svg", 0),
        ("export p.yaml -f dot", 0),
        ("export p.yaml -f promela --rows 3", 0),
        ("check p.yaml --rows \u{1b}[2J=5", 2),
        ("check \u{1b}[2J.yaml", 2),
    ] {
        assert_prints_harmlessly(&folder, arguments, status);
    }
    for file in ["p.html", "w.json", "p.witness.json"] {
        assert_harmless(&folder.read(file));
    }
}

#[test]
fn json_and_yaml_keep_the_names_exactly() {
    let folder = folder();
    let blocked =
        json!({"blocked": [{"node": NODE, "queue": QUEUE}, {"node": OTHER, "queue": OTHER}]});
    folder.reports("check p.yaml", 1, blocked.clone());
    folder.run("export p.yaml -o again.yaml").says(0, &[]);
    folder.reports("check again.yaml", 1, blocked);
    let (_, fix) = folder.json("fix p.yaml --rows 9");
    let lines = fix["remedies"][3]["paste"].as_array().unwrap().iter();
    let lines: String = lines
        .map(|line| format!("{}\n", line.as_str().unwrap()))
        .collect();
    folder.write("again.yaml", folder.read("again.yaml") + &lines);
    folder.run("check again.yaml --rows 9").says(0, &[]);
}

#[test]
fn sarif_makes_no_link_or_placeholder_of_a_name() {
    let run = sarif::run_of(&folder().run("check p.yaml --sarif"));
    let message = run["results"][0]["message"]["text"].as_str().unwrap();
    assert!(
        message.contains(r"\[a\](1)") && message.contains("{{{{run}}}}"),
        "{message}"
    );
}

#[track_caller]
fn assert_shows_the_names(svg: &str) {
    let shown = export::texts(svg);
    for name in [NODE, OTHER, "<b>"] {
        assert!(
            shown.iter().any(|text| text.ends_with(name)),
            "{name} is not in {shown:?}"
        );
    }
}

#[test]
fn svg_shows_the_names() {
    assert_shows_the_names(&folder().run("export p.yaml -f svg").out);
}

#[test_needing(dot)]
fn graphviz_shows_the_names() {
    for folder in [folder(), service()] {
        folder.run("export p.yaml -o p.dot").says(0, &[]);
        assert_shows_the_names(&Ran::of(folder.command("dot").args(["-Tsvg", "p.dot"])).out);
    }
}

#[test_needing(spin, cc)]
fn spin_reads_the_model() {
    let folder = folder();
    folder.run("export p.yaml --rows 3 -o p.pml").says(0, &[]);
    Ran::of(folder.command("spin").args(["-a", "p.pml"]))
        .says(0, &[])
        .omits("rror");
}
