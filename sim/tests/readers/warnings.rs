//! What looks like a mistake in a valid process.

use forebay_sim::read::{Level, Loaded};

use crate::support::*;

#[track_caller]
fn assert_warns(loaded: Loaded, code: &str, line: usize, words: &str) {
    assert_eq!(codes(&loaded), [code]);
    let remark = &loaded.remarks[0];
    assert_eq!(
        (remark.level, remark.place.as_ref().unwrap().line),
        (Level::Warning, line)
    );
    assert!(remark.message.contains(words), "{}", remark.message);
}

fn pair(settings: &str) -> Loaded {
    yaml(&format!(
        "nodes: {{a: {{out: q}}, b: {{in: q}}}}\n{settings}"
    ))
}

fn playpen(system: &str) -> Loaded {
    let json = format!("{{\"system\":\n{{{system}}}}}");
    load(&[
        ("p.strm", "node make()(q) node save(q)()"),
        ("input/joboptions.json", &json),
    ])
}

#[test]
fn limits_that_do_not_suit_the_buffer_length() {
    assert_warns(
        playpen(r#""queuelimit": 10"#),
        "raised-limit",
        2,
        "raised to the buffer length, 50",
    );
    assert_warns(
        playpen(r#""queuelimit": 120"#),
        "uneven-limit",
        2,
        "120 is no multiple",
    );
    assert_warns(
        pair("queues: {q: {queuelimit: 7}}"),
        "raised-limit",
        2,
        "`q`'s limit of 7",
    );
    assert!(playpen(r#""queuelimit": 150"#).remarks.is_empty());
}

#[test]
fn keys_that_have_no_effect() {
    assert_warns(
        playpen(r#""queuelimitwt": 5"#),
        "site-only-setting",
        2,
        "config.yaml",
    );
    assert_warns(
        playpen(r#""nodes": {"svae": 4, "elsewhere": 2}"#),
        "unknown-node",
        2,
        "`save`",
    );
}

#[test]
fn buffers_and_groups_over_the_cap() {
    let mebibyte = "rowbytes: 1048576";
    assert!(
        pair(&format!("system: {{bufferlen: 512, {mebibyte}}}"))
            .remarks
            .is_empty()
    );
    let long = pair(&format!("system: {{bufferlen: 513, {mebibyte}}}"));
    assert_warns(
        long,
        "oversize-buffer",
        2,
        "a buffer of `q` can reach 513 MiB",
    );
    let grouped = pair(&format!("queues: {{q: {{groups: [1, 600], {mebibyte}}}}}"));
    assert_warns(
        grouped,
        "oversize-buffer",
        2,
        "a group of `q` can reach 600 MiB",
    );
}

#[test]
fn loose_ends() {
    assert_warns(stream("\nin a -> a"), "unread-queue", 2, "nobody reads `a`");
    let unset = stream("node a()(q) setsig=ready node b(q)()\ngetsig=raedy");
    assert_warns(unset, "unset-signal", 2, "did you mean `ready`?");
    let cut = stream("in a -> loans out laons -> b");
    assert_eq!(codes(&cut), ["unread-queue", "unwritten-queue"]);
    assert_eq!(cut.remarks[1].level, Level::Warning);
    assert_eq!(stream("out a -> b").remarks[0].level, Level::Note);
}

#[test]
fn initial_rows_that_each_reader_gets_are_warned_of() {
    let readers = "nodes: {a: {in: q}, b: {in: q}}\nqueues: {q: {initial: 3}}";
    assert_warns(yaml(readers), "copied-initial-rows", 2, "do not compete");
    assert!(codes(&pair("queues: {q: {initial: 3}}")).is_empty());
}

#[test]
fn an_override_file_that_is_nearly_named_right_is_not_ignored_in_silence() {
    let with = |name: &str| {
        let stream = "name risk in a -> a subprocess part(a)()";
        let others = [
            ("src/part.strm", "out a -> b"),
            ("src/loan.strm", ""),
            ("input/a.csv", "a"),
        ];
        load(&[&[("src/loans.strm", stream), (name, "")][..], &others].concat())
    };
    for name in [
        "src/loans.strm.forebay.yaml",
        "src/.forebay.yaml",
        "src/forebay.yml",
        "src/loans_forebay.yaml",
        "src/loans.forbay.yaml",
        "src/Loans.forebay.yaml.txt",
        "src/loans.forebay",
        "src/laons.forebay.yaml",
        "src/risk.forebay.yaml",
        "src/part.forebay.yaml",
        "loans.forebay.yaml",
    ] {
        assert_warns(with(name), "ignored-override", 1, name);
    }
    for name in [
        "src/LOANS.forebay.yml",
        "src/loan.forebay.yaml",
        "src/loans.yaml",
        "src/loans.forebay.html",
        "forebay.sarif",
    ] {
        assert!(codes(&with(name)).is_empty(), "{name}");
    }
}
