//! `fix --patch`: what it edits, what it leaves alone, and when there is none.

use forebay_needs::test_needing;

use serde_json::json;

use crate::support::{BINARY, EXAMPLE, Folder, JOIN, LOCKS, POOL, Ran, assert_has, repository};

const SELF_JOIN: &str = "in loans.csv -> loans\nsql select * from loans a join loans b using(id) into s;\nout s -> s.csv\n";
const LIMITED: &str = "p.strm --queuelimit 100 --rows any";

fn cases() -> Folder {
    let folder = Folder::with(&[]);
    folder.copy(&repository().join("sim/tests/cases"), "");
    folder
}

/// The number of the remedy of this kind, as a flag.
fn patch_of(folder: &Folder, arguments: &str, kind: &str) -> String {
    let (_, report) = folder.json(&format!("fix {arguments}"));
    let position = report["remedies"]
        .as_array()
        .unwrap()
        .iter()
        .position(|value| value["kind"] == kind);
    format!(
        "--patch {}",
        position.unwrap_or_else(|| panic!("{report:#}")) + 1
    )
}

/// The file after the first patch, or after that of one kind.
fn cured(name: &str, text: &str, arguments: &str, kind: Option<&str>) -> String {
    let folder = Folder::with(&[(name, text)]);
    let choice = kind.map_or("--patch".into(), |kind| patch_of(&folder, arguments, kind));
    folder.cure(arguments, &choice);
    folder.read(name)
}

fn why_not(folder: &Folder, arguments: &str, kind: &str, why: &str) {
    let choice = patch_of(folder, arguments, kind);
    let ran = folder
        .run(&format!("fix {arguments} {choice}"))
        .says(1, &[why]);
    assert_eq!(ran.out, "");
}

#[test_needing(patch)]
fn two_commands_cure_each_case() {
    let folder = cases();
    for case in [
        "two-hangs.yaml",
        "encoder-latency.yaml",
        "playpen/src/exposure.strm",
    ] {
        folder.cure(case, "--patch");
    }
    for case in [
        "three-table-join.strm --queuelimit 100",
        "allowance/src/cecl.strm --queuelimit 10000",
    ] {
        folder.cure(&format!("{case} --rows any"), "--patch");
    }
    assert_eq!(
        folder
            .read("three-table-join.strm")
            .matches("in loans.csv")
            .count(),
        3
    );
    assert!(
        folder
            .read("allowance/src/losses.strm")
            .contains("\n  out pd -> cecl_pd_saved.csv name=save_pd\n")
    );
}

#[test_needing(patch)]
fn a_service_gets_the_cure_that_its_authors_chose() {
    let kinds = [
        ("cockroach-10214", "release-earlier"),
        ("cockroach-13197", "close-on-exit"),
        ("cockroach-16167", "lock-once"),
        ("grpc-3017", "release-on-exit"),
        ("grpc-862", "close-on-exit"),
        ("kubernetes-58107", "acquire-later"),
        ("moby-33781", "drain-on-exit"),
        ("moby-4951", "lock-order"),
    ];
    let folder = cases();
    for (case, kind) in kinds {
        let file = format!("go/{case}.yaml");
        assert_has(
            &folder.json(&format!("fix {file}")).1["remedies"][0]["edits"][0],
            json!({"kind": kind}),
        );
        folder.cure(&file, "--patch");
        folder
            .run(&format!("check {file}"))
            .omits("panics in Go")
            .omits("than was acquired");
    }
    let pool = cured("p.yaml", POOL, "p.yaml", None);
    assert_eq!(
        pool,
        POOL.replace("drain: results", "wait: read_results")
            + "  read_results: {script: {drain: results}}\n"
    );
    let forgotten = POOL
        .replace("close: jobs, drain: results", "wait: worker, close: jobs")
        .replace(", out: results", "")
        .replace(", results: 10", "");
    assert!(cured("p.yaml", &forgotten, "p.yaml", None).contains("close: jobs, wait: worker]"));
}

#[test_needing(patch)]
fn one_patch_cures_hangs_of_different_kinds() {
    let both =
        POOL.to_owned() + LOCKS.split_once("nodes:\n").unwrap().1 + "permits: {a: 1, b: 1}\n";
    let folder = Folder::with(&[("p.yaml", &both)]);
    assert_has(
        &folder.json("fix p.yaml").1["remedies"][0],
        json!({"edits": [{}, {}], "any_size": true}),
    );
    folder.cure("p.yaml", "--patch");
}

#[test_needing(patch)]
fn steps_move_with_their_comments_in_any_layout() {
    let head = "# top\npermits: {a: 1, b: 1}\nnodes:\n  west: {script: [acquire: b, acquire: a, release: a, release: b]}\n  east:\n";
    let layouts = [
        (
            "    script:\n    - acquire: a  # outer\n    # why\n    - acquire: 'b'  # inner\n    - release: b\n    - release: a\n",
            "    script:\n    # why\n    - acquire: 'b'  # inner\n    - acquire: a  # outer\n    - release: b\n    - release: a\n",
        ),
        (
            "    script: [ {acquire: a},  # é\n      acquire: \"b\", release: b, release: a ]  # end",
            "    script: [ acquire: \"b\",  # é\n      {acquire: a}, release: b, release: a ]  # end",
        ),
    ];
    for (before, after) in layouts {
        // With `east` first, its edit is the first that is tried.
        let (top, west) = head
            .strip_suffix("  east:\n")
            .unwrap()
            .split_at(head.find("  west").unwrap());
        let file = |east: &str| format!("{top}  east:\n{east}\n{west}");
        assert_eq!(cured("p.yaml", &file(before), "p.yaml", None), file(after));
    }
}

#[test_needing(patch)]
fn an_alias_of_what_changes_keeps_its_meaning() {
    let text = "like: go\nchannels:\n  c: &room 1\n  d: *room\nnodes:\n  a: {script: [{send: {to: c, rows: 2}}, send: d, receive: c, receive: d]}\n";
    assert_eq!(
        cured("p.yaml", text, "p.yaml", Some("capacities")),
        text.replace("&room 1", "&room 2").replace("*room", "1")
    );
}

#[test_needing(patch)]
fn own_keys_and_descriptions_stay_where_aliased_steps_change() {
    let text = "description: d
x-free: &free [release: a, release: b]
permits: {a: 1, b: 1}
nodes:
  east: {description: e, script: [acquire: a, acquire: b, *free]}
  west: {script: [acquire: b, acquire: a, *free]}
";
    let swapped = text.replace(
        "[acquire: a, acquire: b, *free]",
        "[acquire: b, acquire: a, *free]",
    );
    assert_eq!(cured("p.yaml", text, "p.yaml", None), swapped);
    let aliased = (text.replace("[acquire: a, acquire: b, *free]", "[*take, *free]"))
        .replace("permits", "x-take: &take [acquire: a, acquire: b]\npermits");
    let spelt_out = aliased.replace("*take", "acquire: b, acquire: a");
    assert_eq!(cured("p.yaml", &aliased, "p.yaml", None), spelt_out);
}

#[test_needing(patch)]
fn yaml_gets_second_readings_and_files_too() {
    let text = JOIN.replace("build]}", "build], rows: 500}");
    let twice = text.replace(
        "out: [probe, build], rows: 500}",
        "out: [build], rows: 500, dataset: load}\n  load_again: {out: probe, dataset: load}",
    );
    assert_eq!(cured("p.yaml", &text, "p.yaml", Some("read-twice")), twice);
    assert!(
        cured("p.yaml", &text, "p.yaml", Some("spill"))
            .contains("  load_probe: {out: probe_saved, after: save_probe}\n")
    );
}

#[test_needing(patch, git)]
fn line_endings_and_encodings_stay() {
    let utf16 = |text: &str| {
        Vec::from_iter(
            "\u{feff}"
                .encode_utf16()
                .chain(text.encode_utf16())
                .flat_map(u16::to_le_bytes),
        )
    };
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 6] = [
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.trim_end().into(),
        &|text| text.chars().map(|c| c as u8).collect(),
        &|text| utf16(&text.replace('\n', "\r\n")),
    ];
    let stream = SELF_JOIN.replace("s;", "s; // café");
    for (name, text, arguments) in [
        ("p.strm", stream, LIMITED),
        ("p.yaml", POOL.replace("4}", "4} # café"), "p.yaml"),
    ] {
        let clean = cured(name, &text, arguments, None);
        for (form, tool) in forms
            .iter()
            .flat_map(|form| [(form, "patch -p1"), (form, "git apply")])
        {
            let folder = Folder::with(&[]);
            folder.write(name, form(&text));
            folder
                .shell(&format!("forebay fix {arguments} --patch | {tool}"))
                .says(0, &[]);
            assert_eq!(
                std::fs::read(folder.path(name)).unwrap(),
                form(&clean),
                "{tool}"
            );
        }
    }
}

#[test_needing(patch, git)]
fn a_files_name_stays_a_name() {
    for name in ["a b.yaml", "it's \"é\"\\.yaml", "x\n+++ b/y.yaml"] {
        for tool in ["patch -p1", "git apply"] {
            let folder = Folder::with(&[(name, POOL)]);
            let ran = Ran::of(
                folder
                    .command(BINARY)
                    .args(["fix", "--patch"])
                    .arg(folder.path(name)),
            );
            folder.write("cure.diff", ran.says(0, &[]).out);
            folder.shell(&format!("{tool} < cure.diff")).says(0, &[]);
            assert!(folder.read(name).contains("read_results"));
        }
    }
}

#[test_needing(patch)]
fn a_patch_for_files_above_says_where_to_apply_it() {
    let script = "cd two-output-join/input && forebay fix ../src/exposure.strm --patch | patch -p1 -d .. && forebay check ../src/exposure.strm";
    Folder::with_examples()
        .shell(script)
        .says(0, &["apply it with `patch -p1 -d ..`"]);
}

#[test_needing(patch)]
fn the_limit_goes_where_it_takes_effect() {
    let files = [
        ("p.strm", SELF_JOIN),
        ("site.yaml", "queuelimit: 100\n"),
        ("run.json", "{\n\t\"System\": {\"QueueLimit\": \"100\"}\n}"),
    ];
    let folder = Folder::with(&files);
    let set_limit =
        |arguments: &str| folder.cure(arguments, &patch_of(&folder, arguments, "system-limit"));
    set_limit("p.strm --rows 500 --config site.yaml");
    assert_eq!(
        folder.read("input/joboptions.json"),
        "{\"system\": {\"queuelimit\": 500}}\n"
    );
    set_limit("p.strm --rows 700 --options run.json");
    assert_eq!(
        folder.read("run.json"),
        files[2].1.replace("\"100\"", "700")
    );
    folder.write(
        "input/joboptions.json",
        "{\n  \"system\": {\n    \"bufferlen\": 10\n  }\n}\n",
    );
    set_limit("p.strm --rows 500 --config site.yaml");
    assert!(
        folder
            .read("input/joboptions.json")
            .contains("{\n    \"queuelimit\": 500,\n    \"bufferlen\": 10\n")
    );
    assert_eq!(folder.read("site.yaml"), files[1].1);
}

#[test]
fn what_no_file_can_say_or_a_flag_overrides_has_no_patch() {
    let folder = Folder::with_examples();
    folder.write("p.yaml", POOL);
    why_not(&folder, EXAMPLE, "queue-limits", "VOR Stream has one limit");
    why_not(
        &folder,
        &format!("{EXAMPLE} --queuelimit 100 --rows counted"),
        "system-limit",
        "give it 250, or leave it out",
    );
    why_not(
        &folder,
        "p.yaml --capacity jobs=5",
        "capacities",
        "`--capacity` sets `jobs`",
    );
    folder.write(
        "two-output-join/src/exposure.forebay.yaml",
        "system: {queuelimit: 100}\n",
    );
    why_not(
        &folder,
        &format!("{EXAMPLE} --rows counted"),
        "system-limit",
        "VOR Stream does not read that file",
    );
    folder
        .run(&format!("fix {EXAMPLE} --patch 99"))
        .says(2, &["there is no remedy 99"]);
    folder
        .run(&format!("fix {EXAMPLE} --patch 0"))
        .says(2, &["from 1"]);
    folder
        .run(&format!("fix {EXAMPLE} --rows 5 --patch"))
        .says(1, &["nothing has to change"]);
}

#[test_needing(patch)]
fn a_join_is_turned_only_where_that_keeps_its_meaning() {
    let stream = |columns: &str, from: &str| {
        format!(
            "in l.csv -> loans\nsql select id, sum(x) as t from loans group by id into totals;\nsql select {columns} from {from} using(id) into s;\nout s -> s.csv\n"
        )
    };
    let before = stream("l.x / totals.t", "loans AS l LEFT JOIN totals");
    assert_eq!(
        cured("p.strm", &before, LIMITED, None),
        stream("l.x / totals.t", "totals RIGHT JOIN loans AS l")
    );
    why_not(
        &Folder::with(&[("p.strm", &stream("*", "loans join totals"))]),
        LIMITED,
        "turn-joins",
        "neither `*` nor a limit",
    );
    let spilled = cured(
        "p.strm",
        &stream("loans.x", "loans join totals"),
        LIMITED,
        Some("spill"),
    );
    assert!(
        spilled.contains("select loans.x from loans_saved loans join totals"),
        "{spilled}"
    );
}

#[test_needing(patch)]
fn an_override_file_stays_true_and_a_twin_sets_no_signal() {
    let stream = "in l.csv -> l\nnode fork(l)(a, b) setsig=done lang=go\nnode merge(a, b)(c)\nout c -> c.csv\n";
    let keys = "nodes:\n  fork: {hold: 3}  # measured\n  merge: {in: [b, a], read: concat}\nqueues:\n  a: {groups: 2}\n";
    let cure = |kind: &str| {
        let folder = Folder::with(&[("p.strm", stream), ("p.forebay.yaml", keys)]);
        folder.cure(LIMITED, &patch_of(&folder, LIMITED, kind));
        (folder.read("p.strm"), folder.read("p.forebay.yaml"))
    };
    let (stream, twice) = cure("read-twice");
    assert!(
        stream.contains("\nnode fork_again(l_again)(a, null) lang=go\n"),
        "{stream}"
    );
    assert_eq!(
        twice,
        keys.replace("queues:", "  fork_again: {hold: 3}\nqueues:")
    );
    assert_eq!(
        cure("spill").1,
        keys.replace("[b, a]", "[b, a_saved]") + "  a_saved: {groups: 2}\n"
    );
}

#[test]
fn a_subprocess_that_is_used_twice_is_not_given_one_file_for_both() {
    let main = "in a.csv -> a\nin b.csv -> b\nsubprocess pair(a)(x)\nsubprocess pair(b)(y)\nout x -> x.csv\nout y -> y.csv\n";
    let pair = "subprocess pair(rows)(pairs) {\n  sql select * from rows l join rows r using(id) into pairs;\n}\n";
    why_not(
        &Folder::with(&[("p.strm", main), ("pair.strm", pair)]),
        LIMITED,
        "spill",
        "used more than once",
    );
}
