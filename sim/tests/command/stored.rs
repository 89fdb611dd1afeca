//! Files that users may have saved. Those in the folders `version-*` must never be made anew.

use std::ops::ControlFlow;

use forebay_sim::process::Rows;
use forebay_sim::{Budget, Witness, export, frames, read, replay, replay_with};
use serde_json::{Value, json};

use crate::support::{Folder, repository};

#[test]
fn witnesses_of_version_1_replay() {
    let folder = stored(1);
    for (files, cause) in [
        ("join.yaml join.witness.json", "backpressure"),
        ("router.yaml router.witness.json", "backpressure"),
        ("circle.yaml circle.witness.json", "livelock"),
        ("varied.yaml varied.witness.json", "backpressure"),
        ("service.yaml service.witness.json", "starvation"),
        ("arm.yaml arm.witness.json", "starvation"),
    ] {
        folder.reports(
            &format!("replay {files}"),
            1,
            json!({"outcome": "hung", "cause": cause}),
        );
    }
}

#[test]
fn the_stored_service_tells_of_a_meeting_a_line_and_its_tasks() {
    let folder = stored(1);
    folder.run("replay service.yaml service.witness.json").says(
        1,
        &[
            "`reader` hands an item to `helper` over `go`",
            "`reader` spawns `writer` (task 2)",
            "`helper` joins the line for 1 of the 4 permits of `table`",
            "behind a larger request by `writer`",
        ],
    );
    let (_, replayed) = folder.json("replay service.yaml service.witness.json");
    let wanted = json!({"outcome": "hung", "blocked": replayed["blocked"]});
    folder.reports("run service.yaml --witness service.witness.json", 1, wanted);
}

fn stored(version: u8) -> Folder {
    let folder = Folder::with(&[]);
    folder.copy(
        &repository().join(format!("sim/tests/command/version-{version}")),
        "",
    );
    folder
}

/// Release 0.1.0 saved these. Today's model of each file is another one, and some are now safe.
const OF_EARLIER_MODELS: [(&str, &str, &str); 7] = [
    ("split", "yaml", ""),
    ("dealt", "yaml", ""),
    ("playpen/join", "strm", "fx=50"),
    ("playpen/limit", "strm", ""),
    ("playpen/total", "strm", ""),
    ("playpen/twice", "strm", "loans=2"),
    ("playpen/stale", "strm", ""),
];

#[test]
fn witnesses_of_earlier_models_replay_and_run_with_a_note() {
    let folder = stored(1);
    for (stem, extension, rows) in OF_EARLIER_MODELS {
        let rows = if rows.is_empty() {
            String::new()
        } else {
            format!("--rows {rows}")
        };
        let (file, witness) = (
            format!("{stem}.{extension} {rows}"),
            format!("{stem}.witness.json"),
        );
        folder.run(&format!("replay {file} {witness}")).says(
            1,
            &["follows the rules and hangs", "as release 0.1.0 read them"],
        );
        folder.reports(
            &format!("run {file} --witness {witness}"),
            1,
            json!({"outcome": "hung"}),
        );
        folder
            .run(&format!("replay {file} {witness} --queuelimit 6"))
            .says(2, &["another process"]);
    }
    folder
        .run("replay varied-split.yaml varied-split.witness.json")
        .says(1, &["follows the rules and hangs"]);
    folder.run("check playpen/limit.strm").says(0, &[]);
    folder
        .run("replay split.witness.json")
        .says(2, &["version 1", "replay FILE WITNESS"]);
}

#[test]
fn the_library_turns_version_1_into_todays() {
    let folder = stored(1);
    let others = [("join", "yaml", ""), ("varied", "yaml", "")];
    for (stem, extension, rows) in OF_EARLIER_MODELS.into_iter().chain(others) {
        let mut settings = read::Settings::default();
        let size = |(source, rows): (&str, &str)| {
            (source.to_owned(), Rows::Exactly(rows.parse().unwrap()))
        };
        settings.source_rows.extend(rows.split_once('=').map(size));
        let loaded = read::load(folder.path(format!("{stem}.{extension}")), &settings).unwrap();
        let text = folder.read(&format!("{stem}.witness.json"));
        let (witness, _) = read::witness(&text, &loaded).unwrap();
        let hang = replay(witness.process(), &witness).unwrap().hang;
        let frames = frames(witness.process(), &witness, 5).unwrap();
        assert_eq!(frames.last(), Some(&hang.last), "{stem}");
        let (again, _) = read::witness(&witness.to_json(), &loaded).unwrap();
        assert_eq!(
            replay(again.process(), &again).unwrap().hang.last,
            hang.last,
            "{stem}"
        );
    }
    let process = read::process(folder.path("join.yaml")).unwrap();
    let opened = read::witness(&folder.read("join.witness.json"), &process.into());
    assert_eq!(opened.unwrap().1, None);
}

#[test]
fn an_earlier_reading_excuses_no_change_that_the_user_made() {
    let folder = stored(1);
    folder
        .run("replay playpen/twice.strm playpen/twice.witness.json --rows 3")
        .says(2, &["another process"]);
    folder.write(
        "playpen/limit.forebay.yaml",
        "nodes: {sql_picked: {most: 2}}",
    );
    folder
        .run("replay playpen/limit.strm playpen/limit.witness.json")
        .says(2, &["another process"]);
    let damaged = folder.read("join.witness.json").replace("7142", "7143");
    folder.write("join.witness.json", damaged);
    folder
        .run("replay join.yaml join.witness.json")
        .says(2, &["breaks the rules"]);
}

#[test]
fn a_run_that_the_rules_no_longer_allow_opens_and_says_so() {
    let folder = stored(1);
    for stem in ["closed-send", "closed-twice", "arm-late"] {
        for command in ["replay FILE", "run FILE --witness"] {
            let command = command.replace("FILE", &format!("{stem}.yaml"));
            let command = format!("{command} {stem}.witness.json");
            folder
                .run(&command)
                .says(3, &["rules of an earlier release", "`forebay check`"])
                .omits("error");
            folder.reports(
                &command,
                3,
                json!({"outcome": "other-rules", "process": stem}),
            );
        }
    }
    let damaged = folder
        .read("service.witness.json")
        .replace("[0,0,1,", "[0,0,9,");
    folder.write("service.witness.json", damaged);
    folder
        .run("replay service.yaml service.witness.json")
        .says(2, &["breaks the rules"]);
}

#[test]
fn settings_for_the_queues_of_a_dealer_change_nothing() {
    let yaml = "nodes: {a: {out: q, split: q}, b: {in: q}, c: {in: q}}\n";
    let stream = "in a.csv -> q name=a node b(q)() node c(q)()";
    let overrides = "system: {queuelimit: 100}\nnodes: {a: {split: q}}\n";
    for (file, keys_file, keys) in [
        ("p.yaml", "p.yaml", yaml),
        ("p.strm", "p.forebay.yaml", overrides),
    ] {
        let folder = Folder::with(&[("p.strm", stream), (keys_file, keys)]);
        let export = format!("export {file} -f yaml");
        let todays = folder.run(&export).says(0, &[]).out;
        let with = |queue: &str| {
            let settings =
                format!("queues: {{{queue}: {{queuelimit: 50, bufferlen: 2, drops: true}}}}");
            folder.write(keys_file, keys.to_owned() + &settings);
        };
        with("q.b");
        assert_eq!(folder.run(&export).out, todays);
        folder
            .run(&format!("check {file}"))
            .says(0, &["safe: ", "there is no queue `q.b`"]);
        with("q.d");
        folder.run(&format!("check {file}")).says(2, &["`q.d`"]);
    }
}

#[test]
fn a_queue_that_is_only_named_like_a_dealers_keeps_its_settings() {
    for writer in ["{out: q.b}", "{script: [send: q.b]}"] {
        let text = format!(
            "nodes: {{a: {{out: q, split: q}}, b: {{in: q}}, c: {{in: q}}, d: {writer}}}
queues: {{q.b: {{queuelimit: 70}}}}"
        );
        let process = read::from_yaml(&text).unwrap().process;
        assert_eq!(process.draft().queues["q.b"].queuelimit, Some(70));
    }
}

/// Between them, they have every key of a process and of a witness.
const OF_VERSION_2: [&str; 4] = ["pipeline", "service", "circle", "varied"];

#[test]
fn witnesses_of_version_2_replay_alone_and_beside_their_files() {
    let folder = stored(2);
    for stem in OF_VERSION_2 {
        let (file, witness) = (format!("{stem}.yaml"), format!("{stem}.witness.json"));
        for command in [
            "replay".into(),
            format!("replay {file}"),
            "run --witness".into(),
            format!("run {file} --witness"),
        ] {
            folder.reports(
                &format!("{command} {witness}"),
                1,
                json!({"outcome": "hung"}),
            );
        }
        let held = Witness::from_json(&folder.read(&witness)).unwrap();
        let read = read::process(folder.path(file)).unwrap();
        let is_same = export::to_yaml(held.process()) == export::to_yaml(&read);
        assert_eq!(is_same, stem != "varied", "{stem}");
    }
}

/// The JSON pointer of every value within this one.
fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        pointers(inner, format!("{own}/{key}"), all);
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        pointers(inner, format!("{own}/{index}"), all);
    }
    all.push(own);
}

#[test]
fn no_value_in_a_witness_makes_the_replay_panic() {
    let values = json!([
        0,
        1,
        10_001,
        1_000_000_000_000_000_000_u64,
        u64::MAX,
        -1,
        "",
        "load",
        null,
        [],
        true
    ]);
    let mut budget = Budget::default();
    budget.steps = 10_000;
    let (mut refused, mut replayed) = (0, 0);
    let samples = OF_VERSION_2.map(|stem| (2, stem));
    for (version, stem) in samples
        .into_iter()
        .chain([(1, "dealt"), (1, "varied-split")])
    {
        let folder = stored(version);
        let loaded = read::load(folder.path(format!("{stem}.yaml")), &Default::default()).unwrap();
        let whole: Value =
            serde_json::from_str(&folder.read(&format!("{stem}.witness.json"))).unwrap();
        let mut all = Vec::new();
        pointers(&whole, String::new(), &mut all);
        for pointer in all {
            for value in values.as_array().unwrap() {
                let mut damaged = whole.clone();
                *damaged.pointer_mut(&pointer).unwrap() = value.clone();
                let opened = match version {
                    1 => read::witness(&damaged.to_string(), &loaded).map(|(witness, _)| witness),
                    _ => Witness::from_json(&damaged.to_string()),
                };
                let go_on = &mut |_| ControlFlow::Continue(());
                match opened
                    .and_then(|witness| replay_with(witness.process(), &witness, budget, go_on))
                {
                    Ok(_) => replayed += 1,
                    Err(_) => refused += 1,
                }
            }
        }
    }
    assert!(
        refused > 1_000 && replayed > 100,
        "{refused} and {replayed}"
    );
}

#[test]
fn the_limits_of_a_process_hold_in_a_witness() {
    let folder = stored(2);
    let text = folder.read("pipeline.witness.json");
    folder.write("w.json", text.replace("\"threads\":3", "\"threads\":10001"));
    folder
        .run("replay w.json")
        .says(2, &["`threads` must be from 1 to 10000", "w.json:1"]);
}
