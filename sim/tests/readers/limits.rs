//! Input past each stated limit is refused, with its place.

use forebay_model::process::limits::*;
use forebay_read::limits::*;

use crate::support::*;

#[track_caller]
fn assert_refused(files: Files, limit: impl ToString) {
    let Err(error) = try_load(files) else {
        panic!("the files were accepted");
    };
    assert!(
        error.place.is_some() && error.message.contains(&limit.to_string()),
        "{error}"
    );
}

#[track_caller]
fn assert_limit(file: &str, most: usize, text: impl Fn(usize) -> String) {
    load(&[(file, &text(most))]);
    assert_refused(&[(file, &text(most + 1))], most);
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn file_sizes() {
    let large = " ".repeat(YAML_BYTES + 1);
    assert_refused(&[("p.yaml", &large)], "4 MiB");
    assert_refused(
        &[("p.strm", "in a -> a"), ("input/joboptions.json", &large)],
        "4 MiB",
    );
    assert_refused(&[("p.strm", &large[..=STREAM_BYTES])], "2 MiB");
    let mut files = vec![("p.strm", "process lost")];
    files.extend(
        ["a.strm", "b.strm", "c.strm", "d.strm", "e.strm"]
            .map(|name| (name, &large[..STREAM_BYTES])),
    );
    assert_refused(&files, format!("{} MiB", SEARCHED_BYTES >> 20));
}

#[test]
fn yaml_values_nesting_and_aliases() {
    assert_refused(
        &[("p.yaml", &format!("[[{}]]", "a,".repeat(YAML_VALUES)))],
        YAML_VALUES,
    );
    assert_refused(&[("p.yaml", &"- ".repeat(YAML_DEPTH + 2))], YAML_DEPTH);
    let doubling = lines(64, |n| format!("- &a{} [*a{n}, *a{n}]", n + 1));
    assert_refused(&[("p.yaml", &format!("- &a0 x\n{doubling}"))], YAML_VALUES);
    assert_refused(
        &[("p.yaml", &format!("- &a0 {}\n{doubling}", "x".repeat(999)))],
        YAML_BYTES,
    );
}

#[test]
fn deep_json_needs_no_deep_stack() {
    let json = format!("{{\"x\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    load(&[("p.strm", "in a -> a"), ("input/joboptions.json", &json)]);
}

#[test]
fn numbers() {
    let node = |keys: String| format!("nodes: {{n: {{{keys}}}}}");
    assert_limit("p.yaml", THREADS as usize, |n| {
        node(format!("in: q, threads: {n}"))
    });
    yaml(&node(format!("rows: {ROWS}")));
    for rows in [
        (ROWS + 1).to_string(),
        "9".repeat(50),
        "1e4000000000".into(),
    ] {
        assert_refused(&[("p.yaml", &node(format!("rows: {rows}")))], "10^18");
    }
    assert_refused(
        &[("p.yaml", &format!("system: {{bufferlen: {}}}", STRETCH + 1))],
        "10^12",
    );
    let json = format!(r#"{{"system": {{"nodes": {{"n": {THREADS}, "n@a": 1}}}}}}"#);
    assert_refused(
        &[("p.strm", "node n(a)()"), ("input/joboptions.json", &json)],
        THREADS,
    );
}

#[test]
fn nodes() {
    assert_refused(&[("p.strm", &"sas ".repeat(NODES + 1))], NODES);
    let wide = lines(PORTS / THREADS as usize + 1, |n| {
        format!(" n{n}: {{in: q, threads: {THREADS}}}")
    });
    assert_refused(&[("p.yaml", &format!("nodes:\n{wide}"))], PORTS);
}

#[test]
fn groups_and_scripts() {
    assert_limit("p.yaml", GROUPS, |n| {
        format!(
            "nodes: {{n: {{in: q}}}}\nqueues: {{q: {{groups: [{}]}}}}",
            "1,".repeat(n)
        )
    });
    let script = |steps: String| format!("nodes: {{n: {{script: {steps}}}}}");
    assert_limit("p.yaml", SCRIPT_STEPS, |n| {
        script(format!("[{}]", "stop,".repeat(n)))
    });
    assert_limit("p.yaml", SCRIPT_DEPTH, |n| {
        script(format!(
            "{}stop{}",
            "[{repeat: 1, do: ".repeat(n),
            "}]".repeat(n)
        ))
    });
}

#[test]
fn names_and_links() {
    assert_limit("p.strm", NAME_BYTES, |n| {
        format!("in a -> {}", "q".repeat(n))
    });
    assert_refused(
        &[(
            "p.strm",
            &format!("node n({})()", "a ".repeat(STREAM_LINKS + 1)),
        )],
        STREAM_LINKS,
    );
    assert_refused(
        &[("p.strm", &"node n(a)() getsig=s setsig=s\n".repeat(501))],
        STREAM_LINKS,
    );
}

#[test]
fn subprocesses() {
    assert_limit("p.strm", SUBPROCESS_DEPTH, |n| {
        format!(
            "{} in a -> a {}",
            lines(n, |n| format!("process p{n} {{")),
            "}".repeat(n)
        )
    });
    let calls = |times: usize, levels: usize| {
        let level = |n| {
            format!(
                "process p{} {{ {} }}",
                n + 1,
                format!("process p{n} ").repeat(times)
            )
        };
        format!("process p0 {{ in a -> a }}\n{}", lines(levels, level))
    };
    assert_refused(
        &[("p.strm", &calls(1, SUBPROCESS_DEPTH + 1))],
        SUBPROCESS_DEPTH,
    );
    assert_refused(
        &[(
            "p.strm",
            &calls(9, 12).replace("-> a", "-> a descr='a longer statement'"),
        )],
        "2 MiB",
    );
}

#[test]
fn sql() {
    let sum = |terms: usize| format!("sql select {}1 from a into b;", "1+".repeat(terms));
    stream(&sum(SQL_TOKENS / 2 - 5));
    for link in [" is null", " and x", " like x"] {
        let chain = link.repeat(SQL_TOKENS / 2 - 5);
        stream(&format!("sql select x{chain} from a into b;"));
    }
    assert_refused(&[("p.strm", &sum(SQL_TOKENS / 2))], SQL_TOKENS);
    assert_limit("p.strm", SQL_TABLES, |n| {
        format!("sql select * from a{} into b;", ", a".repeat(n - 1))
    });
    for open in ["(", "cast(", "(select "] {
        let nested = format!("sql select {}1 from a into b;", open.repeat(SQL_DEPTH + 1));
        assert_refused(&[("p.strm", &nested)], SQL_DEPTH);
    }
    let doubling = lines(60, |n| {
        format!(", t{} as (select * from t{n}, t{n})", n + 1)
    });
    assert_refused(
        &[(
            "p.strm",
            &format!("sql with t0 as (select * from a) {doubling} select 1;"),
        )],
        SQL_TABLES,
    );
}
