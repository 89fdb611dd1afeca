//! Which file or flag sets what, and keys that only look like settings.

use forebay_sim::process::Rows;
use forebay_sim::read::{self, Error, Level, Loaded, Origin, SizeBasis};

use crate::support::*;

const STREAM: (&str, &str) = ("src/p.strm", "in a -> a node n(a)(b) out b -> b name=o");

fn with_options(json: &str) -> Result<Loaded, Error> {
    try_load(&[STREAM, ("input/joboptions.json", json)])
}

fn with_config(yaml: &str) -> Result<Loaded, Error> {
    let settings = flags(|flags| flags.config = Some("config.yaml".into()));
    read::from_texts(&[STREAM, ("config.yaml", yaml)], &settings)
}

#[test]
fn each_layer_overrides_those_before_it() {
    let layers = [
        (
            "config.yaml",
            "bufferlen: 10\nqueuelimit: 100\nqueuelimitwt: 5\nport: 1",
        ),
        (
            "input/joboptions.json",
            r#"{"system": {"queuelimit": 200, "x": [1]}, "y": null}"#,
        ),
        ("src/p.forebay.yaml", "system: {queuelimit: 300}"),
        ("other.json", r#"{"system": {"queuelimit": 400}}"#),
    ];
    for count in 1..=layers.len() {
        let files = [&[STREAM], &layers[..count]].concat();
        let mut settings = flags(|flags| {
            flags.config = Some("config.yaml".into());
            flags.options = (count == 4).then(|| "other.json".into());
        });
        let loaded = read::from_texts(&files, &settings).unwrap();
        let queue = &loaded.process.queues()[0];
        assert_eq!((queue.bufferlen, queue.limit), (10, 100 * count as u64));
        assert!(
            matches!(&loaded.queuelimit.origin, Origin::File(at) if &*at.file == layers[count - 1].0)
        );

        (settings.bufferlen, settings.queuelimit) = (Some(7), Some(-1));
        let loaded = read::from_texts(&files, &settings).unwrap();
        let queue = &loaded.process.queues()[0];
        assert_eq!(
            (queue.bufferlen, queue.limit, loaded.queuelimit.origin),
            (7, 0, Origin::Flag)
        );
    }
}

#[test]
fn a_playpen_switches_the_limit_of_the_site_off() {
    for limit in [0, -1] {
        let json = format!(r#"{{"system": {{"queuelimit": {limit}}}}}"#);
        let files = [
            STREAM,
            ("input/joboptions.json", &json),
            ("c.yaml", "queuelimit: 400"),
        ];
        let settings = flags(|flags| flags.config = Some("c.yaml".into()));
        assert_eq!(
            read::from_texts(&files, &settings)
                .unwrap()
                .queuelimit
                .value,
            0
        );
    }
}

#[test]
fn flags_leave_single_queues_alone() {
    let text = "{queues: {a: {bufferlen: 2, queuelimit: 4}}, nodes: {n: {in: [a, b]}}}";
    let settings = flags(|flags| (flags.bufferlen, flags.queuelimit) = (Some(5), Some(10)));
    let process = read::from_texts(&[("p.yaml", text)], &settings)
        .unwrap()
        .process;
    let queues = process
        .queues()
        .iter()
        .map(|queue| (queue.bufferlen, queue.limit));
    assert_eq!(queues.collect::<Vec<_>>(), [(2, 4), (5, 10)]);
}

#[test]
fn the_nearest_input_folder_counts_in_any_letter_case() {
    let folder = on_disk(&[
        (
            "input/joboptions.json",
            br#"{"system": {"queuelimit": 100}}"#,
        ),
        (
            "pen/Input/JobOptions.JSON",
            br#"{"system": {"queuelimit": 200}}"#,
        ),
        ("pen/Input/Year/A.CSV", b"x\n1\n"),
        ("pen/src/deep/p.STRM", b"in year/a.csv -> a"),
        ("pen/src/deep/P.Forebay.yml", b"system: {bufferlen: 4}"),
    ]);
    let process = read::process(folder.path().join("pen/src/deep/p.STRM")).unwrap();
    let draft = process.draft();
    assert_eq!((draft.bufferlen, draft.queuelimit), (4, 200));
    assert_eq!(draft.nodes[0].rows, Rows::Exactly(1));
}

/// Asserts that a key at this place gets a warning with these words, and is in doubt.
#[track_caller]
fn assert_in_doubt(loaded: Result<read::Loaded, read::Error>, place: &str, words: &str) {
    let loaded = loaded.unwrap();
    let doubt = &loaded.process.doubts()[0];
    let at = doubt.place.as_ref().unwrap();
    let at = format!("{}:{}:{}", at.file.display(), at.line, at.column);
    assert!(
        at.ends_with(place) && doubt.message.contains(words),
        "{doubt:?}"
    );
    assert_eq!(loaded.remarks[0].message, doubt.message);
}

#[test]
fn a_near_miss_is_a_doubt() {
    for key in [
        "queuelimt",
        "queue_limit",
        "queue-limits",
        "queuelimit ",
        "qlimit",
        "queuesize",
    ] {
        let json = format!(r#"{{"system": {{"{key}": 9}}}}"#);
        assert_in_doubt(
            with_options(&json),
            "joboptions.json:1:13",
            "close to `queuelimit`",
        );
        assert_in_doubt(
            with_config(&format!("'{key}': 9")),
            "config.yaml:1:1",
            "`queuelimit`",
        );
    }
    for key in ["buferlen", "buffer_length", "bufferSize"] {
        assert_in_doubt(
            with_config(&format!("{key}: 9")),
            "config.yaml:1:1",
            "`bufferlen`",
        );
    }
}

#[test]
fn a_setting_in_the_wrong_place_is_never_silent() {
    for (json, column) in [
        (r#"{"queuelimit": 9}"#, 2),
        (r#"{"system.queuelimit": 9}"#, 2),
        (r#"{"sytem": {"queuelimit": 9}}"#, 12),
    ] {
        let place = format!("joboptions.json:1:{column}");
        assert_in_doubt(with_options(json), &place, "belongs under `system`");
    }
    assert_in_doubt(
        with_config("a:\n  b:\n    queuelimit: 9"),
        "config.yaml:3:5",
        "top level",
    );
    for json in [
        r#"{"processoptions": {"queuelimit": 9}}"#,
        r#"{"system": {"queues": {"queuelimit": 9}}}"#,
        r#"{"system": {"queuelimit": 100, "queuelimit2": 9}}"#,
    ] {
        let remark = &with_options(json).unwrap().remarks[0];
        assert_eq!(
            (remark.code, remark.level),
            ("ignored-key", Level::Warning),
            "{json}"
        );
    }
}

#[test]
fn a_site_file_that_sets_nothing_by_accident_says_so() {
    assert!(codes(&with_config("\n").unwrap()).contains(&"empty-config"));
    let pasted = with_config("bufferlen:\u{a0}20\nqueuelimit: 400");
    assert_error(pasted, "config.yaml:1:11", "no-break space");
}

#[test]
fn a_limit_is_a_whole_number_however_it_is_spelt() {
    let limit = |value: &str| with_options(&format!(r#"{{"System": {{"QueueLimit": {value}}}}}"#));
    for value in ["1000", "1e3", "1000.0", "\"1000\""] {
        assert_eq!(limit(value).unwrap().queuelimit.value, 1000);
    }
    for value in [
        "null",
        "true",
        "0.5",
        "1.000",
        "\"1,000\"",
        "\"\"",
        "[1]",
        "1e19",
    ] {
        assert_error(limit(value), "joboptions.json:1:27", "");
    }
}

#[test]
fn broken_json_is_an_error_with_its_cause() {
    for (json, place, words) in [
        ("", "1:1", "empty"),
        ("{\"system\": {},\n}", "1:14", "trailing comma"),
        ("{\n// limit\n}", "2:1", "a comment"),
        ("{'system': 1}", "1:2", "double quotes"),
        ("[]", "1:1", "not a list"),
        (
            r#"{"system": {"bufferlen": 1, "bufferlen": 2}}"#,
            "1:29",
            "twice",
        ),
    ] {
        assert_error(
            with_options(json),
            &format!("joboptions.json:{place}"),
            words,
        );
    }
}

#[test]
fn threads_are_summed_over_machines_and_overridden_by_key() {
    let files = [
        (
            "p.strm",
            "in a -> a node n(a)(b) sql select * from b join c into d; name=j out d -> d name=o",
        ),
        ("input/a.csv", "x"),
        (
            "input/joboptions.json",
            r#"{"system": {"nodes": {"n": 5, "N@big": 30, "a": 2, "j": 2, "o": 3}}}"#,
        ),
        ("other.json", r#"{"system": {"nodes": {"n@big": 10}}}"#),
    ];
    let settings = flags(|flags| flags.options = Some("other.json".into()));
    let loaded = read::from_texts(&files, &settings).unwrap();
    let threads: Vec<u32> = loaded
        .process
        .nodes()
        .iter()
        .map(|node| node.threads)
        .collect();
    assert_eq!(threads, [1, 15, 1, 3, 1]);
    assert_eq!(
        codes(&loaded),
        ["one-thread", "one-thread", "unwritten-queue"]
    );
}

#[test]
fn sizes_come_from_flags_then_keys_then_files() {
    let files = [
        (
            "p.strm",
            "in a -> a name=load in b -> b in c -> c in lost -> d",
        ),
        ("p.forebay.yaml", "nodes: {b: {rows: 7}}"),
        ("input/c.csv", "x\n1\n2\n"),
    ];
    let sizes = |all: Option<Rows>, name: &str| {
        let named = vec![(name.to_owned(), Rows::Exactly(9))];
        let loaded = read::from_texts(
            &files,
            &flags(|flags| (flags.rows, flags.source_rows) = (all, named)),
        );
        loaded.map(|loaded| {
            loaded
                .sizes
                .into_iter()
                .map(|size| (size.rows, size.basis))
                .collect::<Vec<_>>()
        })
    };
    let given = |rows| (Rows::Exactly(rows), SizeBasis::Given);
    let counted = (Rows::Exactly(2), SizeBasis::Counted("input/c.csv".into()));
    let any = || (Rows::Any, SizeBasis::Any);
    assert_eq!(
        sizes(None, "load").unwrap(),
        [given(9), given(7), counted, any()]
    );
    assert_eq!(
        sizes(Some(Rows::Any), "a").unwrap(),
        [given(9), any(), any(), any()]
    );
    assert_eq!(
        sizes(None, "laod").unwrap_err().help.unwrap(),
        "did you mean `load`?"
    );
}

#[test]
fn a_folder_holds_its_processes_broken_ones_included() {
    let folder = on_disk(&[
        ("a.strm", b"?"),
        ("a.forebay.yaml", b"nodes: {n: {in: q}}"),
        ("config.yaml", b"queuelimit: 1\nnodes: {n: {host: a}}"),
        ("sub/b.yml", b"node: {n: {in: q}}"),
        ("sub/c.yaml", b"nodes: {n: ["),
        (".git/d.strm", b""),
    ]);
    let expected = ["a.strm", "sub/b.yml", "sub/c.yaml"].map(|name| folder.path().join(name));
    assert_eq!(read::find_processes(folder.path()).unwrap(), expected);
}
