//! Inputs that leave something open: `safe` is withheld exactly where another reading can hang.

use std::collections::BTreeMap;

use forebay_sim::{Verdict, assert_safe, check, read};
use serde_json::json;

use crate::support::{Folder, JOIN, repository};

/// Runs one case of `doubts.txt`, whose first lines explain the form, and returns what went wrong.
fn faults_of(case: &str) -> Vec<String> {
    let (title, lines) = case.split_once('\n').unwrap();
    let folder = Folder::with(&[]);
    let (mut files, mut last) = (BTreeMap::<&str, String>::new(), "");
    let (mut edited, mut faults) = (None, Vec::new());
    for line in lines.lines().filter(|line| !line.is_empty()) {
        if let Some(name) = line.strip_prefix("--- ") {
            last = name;
        } else if let Some((name, edit)) = line
            .strip_prefix("~ ")
            .and_then(|rest| rest.split_once(':'))
        {
            let edit = edit.replace("\\n", "\n");
            let (old, new) = edit.split_once(" =>").unwrap();
            let [old, new] = [old, new].map(|text| text.strip_prefix(' ').unwrap_or(text));
            let text = edited
                .get_or_insert_with(|| files.clone())
                .entry(name)
                .or_default();
            assert!(text.contains(old), "{line}");
            *text = match old {
                "" => format!("{text}{new}\n"),
                _ => text.replacen(old, new, 1),
            };
        } else if let Some((arguments, wanted)) = line
            .strip_prefix("? ")
            .and_then(|rest| rest.split_once(" => "))
        {
            let now = edited.take().unwrap_or_else(|| files.clone());
            now.iter().for_each(|(name, text)| folder.write(name, text));
            let (ran, mut wanted) = (folder.run(arguments), wanted.split(" | "));
            let printed = ran.out + &ran.err;
            if wanted.next() != Some(&*ran.status.to_string())
                || !wanted.all(|line| printed.contains(line))
            {
                faults.push(format!("{title}: {line}\ngave {}: {printed}", ran.status));
            }
            for name in now.keys().filter(|name| !files.contains_key(*name)) {
                std::fs::remove_file(folder.path(name)).unwrap();
            }
        } else {
            *files.entry(last).or_default() += &format!("{line}\n");
        }
    }
    faults
}

#[test]
fn each_doubt_withholds_safe_until_it_is_settled_either_way() {
    let text = std::fs::read_to_string(repository().join("sim/tests/cases/doubts.txt")).unwrap();
    let cases = Vec::from_iter(text.split("\n\n== ").skip(1));
    assert!(cases.len() > 20);
    let faults = Vec::from_iter(cases.into_iter().flat_map(faults_of));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn half_renamed() -> String {
    JOIN.replace("in: [probe, build]", "in: [probe, side]")
}

#[test]
fn the_library_gives_no_all_clear_either() {
    let process = read::from_yaml(&half_renamed()).unwrap().process;
    let finding = check(&process);
    assert_eq!(finding.verdict, Verdict::Unknown);
    assert_eq!(
        finding.withheld.unwrap().hanging.unwrap().1.hangs_from,
        Some(101)
    );
    let panic = std::panic::catch_unwind(|| assert_safe(&process)).unwrap_err();
    let message = panic.downcast_ref::<String>().unwrap();
    for words in ["if `side` is `build`", "`lookup` waits", "add `side: {}`"] {
        assert!(message.contains(words), "{message}");
    }
    assert_safe(&process.as_written());

    let playpen = repository().join("sim/tests/cases/playpen/src/exposure.strm");
    let mut settings = read::Settings::default();
    settings.queuelimit = Some(130);
    let finding = check(&read::load(&playpen, &settings).unwrap().process);
    assert_eq!(
        (finding.verdict, finding.hangs_from),
        (Verdict::MayHang, Some(131))
    );
    settings.rows_counted = true;
    assert_safe(&read::load(&playpen, &settings).unwrap().process);
}

#[test]
fn every_kind_of_report_has_the_doubt_and_the_hang_that_it_hides() {
    let folder = Folder::with(&[("p.yaml", &half_renamed())]);
    let doubt = json!({"code": "unwritten-queue", "place": {"line": 4}, "if_so": "change `side` to `build`"});
    let withheld = json!({"doubts": [doubt], "hang": {"cause": "backpressure", "hangs_from": 101}});
    let remarks = json!([{"code": "unread-queue"}]);
    folder.reports(
        "check p.yaml",
        2,
        json!({"verdict": "unknown", "withheld": withheld, "error": {"place": {"line": 4}}, "remarks": remarks}),
    );
    folder
        .run("check p.yaml --html p.html --witness w.json")
        .says(2, &[]);
    let page = folder.read("p.html");
    for words in [
        "verdict error",
        "<b>doubt:</b> nobody writes",
        "to make room in",
        "if so, change",
    ] {
        assert!(page.contains(words), "{words}");
    }
    folder.run("replay w.json").says(1, &["101 rows"]);
}

#[test]
fn there_is_no_safe_once_the_budget_has_run_out() {
    // Each of the 8! ways to pair these ends is safe, and so is each part of one.
    let (outs, ins) = ("a, b, c, d, e, f, g, h", "s, t, u, v, w, x, y, z");
    let nodes = format!("nodes: {{load: {{out: [{outs}]}}, pair: {{in: [{ins}], read: zip}}}}");
    let folder = Folder::with(&[("p.yaml", &nodes)]);
    let words = [
        "the budget ran out before every other way",
        "if that is meant, add `s: {}`",
    ];
    folder.run("check p.yaml --steps 1e5").says(3, &words);
    let listed = ins.replace(',', ": {},");
    folder.write("p.yaml", format!("{nodes}\nqueues: {{{listed}: {{}}}}"));
    folder.run("check p.yaml --steps 1e5").says(0, &[]);
}

#[test]
fn thousands_of_loose_ends_cost_nothing_where_none_can_matter() {
    let ends = (0..3_000).map(|n| format!("  n{n}: {{in: from{n}, out: into{n}}}\n"));
    let process = JOIN.replace("read: join", "read: zip") + &String::from_iter(ends);
    assert_safe(&read::from_yaml(&process).unwrap().process);
}

#[test]
fn a_hang_with_unequal_sizes_claims_safety_only_for_equal_ones() {
    let process = "system: {bufferlen: 1, queuelimit: 2}
nodes:
  long: {out: [a, b]}
  short: {out: c}
  gate: {in: [b, c], out: d, script: {each: c, do: [receive: b, send: d]}}
  save: {in: [a, d]}
";
    let words = ["while `long` and `short` have equal sizes"];
    let folder = Folder::with(&[("p.yaml", process)]);
    folder
        .run("check p.yaml --steps 1e6")
        .says(1, &words)
        .omits("safe below");
}

#[test]
fn fuzz_checks_the_unchanged_process_in_full() {
    let folder = Folder::with(&[("p.yaml", include_str!("../cases/doubt/nested-tasks.yaml"))]);
    folder.reports("fuzz p.yaml", 1, json!({"changes": [], "trials": 1}));
    folder.reports(
        "fuzz p.yaml --steps 1e4",
        3,
        json!({"unchanged_decided": false}),
    );
}
