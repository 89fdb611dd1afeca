//! `forebay export`.

use forebay_needs::test_needing;
use roxmltree::Document;
use serde_json::json;

use crate::support::{EXAMPLE, Folder, JOIN, Ran};
use forebay_reference::mesh;

/// The texts of an SVG file's `text` elements.
pub fn texts(svg: &str) -> Vec<String> {
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..Default::default()
    };
    let document = Document::parse_with_options(svg, options).unwrap();
    let elements = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    let text = |element: roxmltree::Node| {
        element
            .descendants()
            .filter(|node| node.is_text())
            .filter_map(|node| node.text())
            .collect()
    };
    elements.map(text).collect()
}

#[test]
fn yaml_reads_back_with_the_same_verdict() {
    let folder = Folder::with_examples();
    folder
        .run(&format!("export {EXAMPLE} -o p.yaml"))
        .says(0, &[]);
    folder.reports(
        "check p.yaml",
        1,
        json!({"verdict": "hangs", "witness_sizes": {"loans": 245}}),
    );
}

#[test]
fn the_format_follows_the_extension() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    for (file, word) in [
        ("o.SVG", "<svg"),
        ("o.gv", "digraph"),
        ("o.pml", "proctype"),
        ("o.yml", "nodes:"),
    ] {
        folder
            .run(&format!("export p.yaml --rows 5 -o {file}"))
            .says(0, &[]);
        assert!(folder.read(file).contains(word), "{file}");
    }
    folder.run("export p.yaml -o o.png").says(2, &["--format"]);
}

#[test]
fn a_picture_tells_the_hang_in_words_too() {
    let shown = texts(
        &Folder::with(&[("p.yaml", JOIN)])
            .run("export p.yaml -f svg")
            .out,
    );
    for text in [
        "100/100 full",
        "empty",
        "waits for room",
        "waits for rows",
        "2. lookup waits for load to write or end build (empty)",
    ] {
        assert!(
            shown.iter().any(|line| line == text),
            "{text} is not in {shown:?}"
        );
    }
}

#[test]
fn no_two_boxes_overlap_among_200_nodes() {
    let svg = Folder::with(&[("p.yaml", &mesh(20, 10, 5_000, 1))])
        .run("export p.yaml --rows 1e9 -f svg")
        .out;
    let document = Document::parse(&svg).unwrap();
    let corners = |group: roxmltree::Node| {
        let (left, top) = group
            .attribute("transform")?
            .strip_prefix("translate(")?
            .strip_suffix(')')?
            .split_once(' ')?;
        let rect = group.children().find(|child| child.has_tag_name("rect"))?;
        Some(
            [
                left,
                top,
                rect.attribute("width")?,
                rect.attribute("height")?,
            ]
            .map(|text| text.parse::<f64>().unwrap()),
        )
    };
    let boxes: Vec<_> = document
        .descendants()
        .filter(|node| node.has_attribute("data-item"))
        .filter_map(corners)
        .collect();
    assert_eq!(boxes.len(), 201 + 400 + 10);
    for (position, one) in boxes.iter().enumerate() {
        for other in &boxes[..position] {
            let apart = |axis: usize| {
                one[axis] + one[axis + 2] <= other[axis]
                    || other[axis] + other[axis + 2] <= one[axis]
            };
            assert!(apart(0) || apart(1), "{one:?} {other:?}");
        }
    }
}

#[test]
fn every_model_of_the_gallery_is_drawn() {
    let folder = Folder::with(&[]);
    folder.copy(&crate::support::repository().join("sim/gallery"), "");
    for file in std::fs::read_dir(folder.path("")).unwrap() {
        let file = file.unwrap().file_name().into_string().unwrap();
        let svg = folder
            .run(&format!("export {file} -f svg --steps 1e5"))
            .says(0, &[])
            .omits("NaN")
            .out;
        assert!(texts(&svg).len() >= 6, "{file}");
    }
}

#[test_needing(dot)]
fn graphviz_draws_the_dot() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    folder.run("export p.yaml -o p.dot").says(0, &[]);
    let drawn = Ran::of(folder.command("dot").args(["-Tsvg", "p.dot"]));
    assert_eq!(drawn.err, "");
    assert!(texts(&drawn.out).contains(&"100/100 full".into()));
}

#[cfg(unix)]
#[test_needing(spin, cc)]
fn spin_finds_the_hang_at_the_same_size() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    for (rows, errors) in [(100, "errors: 0"), (101, "errors: 1")] {
        let script = format!(
            "forebay export p.yaml --rows {rows} -o p.pml && spin -a p.pml && cc -w -o pan pan.c && ./pan"
        );
        folder.shell(&script).says(0, &[errors]);
    }
}

#[cfg(unix)]
#[test_needing(spin, cc)]
fn the_helps_example_finds_no_error_where_states_are_large_and_runs_long() {
    let wide = "
system: {bufferlen: 1, queuelimit: 500}
nodes:
  load: {out: [a, b], copies: 20}
  pair: {in: [a, b], read: zip}";
    let folder = Folder::with(&[("pipeline.yaml", wide)]);
    let help = folder.run("export --help").out;
    let example = help.lines().find(|line| line.contains("spin -")).unwrap();
    (folder.shell(example).says(0, &["errors: 0"])).omits("too small");
}

#[test]
fn a_model_that_cannot_show_a_deadlock_of_daemons_comes_with_a_warning() {
    for (second, warns) in [("acquire", true), ("release", false)] {
        let process = format!(
            "permits: {{p: 1}}\nnodes:\n  main: {{script: [stop]}}\n  d: {{daemon: true, script: [acquire: p, {second}: p]}}"
        );
        let ran = Folder::with(&[("p.yaml", &process)]).run("export p.yaml -f promela");
        let caveat = "SPIN does not see daemons";
        assert_eq!(
            [&ran.out, &ran.err].map(|text| text.contains(caveat)),
            [warns; 2]
        );
    }
}
