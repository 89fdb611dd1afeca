//! The default patch holds at any size, and the program still means what it did.

use forebay_needs::test_needing;

use serde_json::{Value, json};

use crate::support::{EXAMPLE, Folder, assert_has, repository};

/// The text after the default patch, which must be a cure for good.
#[track_caller]
fn cured(name: &str, text: &str) -> String {
    let folder = Folder::with(&[(name, text)]);
    let flags = if name.ends_with(".strm") {
        "--queuelimit 100"
    } else {
        ""
    };
    let script = format!(
        "forebay fix '{name}' {flags} --patch > cure.diff && patch -p1 < cure.diff && forebay check '{name}' {flags} --rows any"
    );
    let ran = folder.shell(&script).says(0, &["safe: "]);
    ran.omits("the hang off").omits("removes a bound");
    folder.read(name)
}

/// Asserts what the default patch replaces in a process, and the lines that it adds at the end.
#[track_caller]
fn assert_cure(text: &str, (old, new): (&str, &str), added: &str) {
    assert!(text.contains(old));
    assert_eq!(cured("p.yaml", text), text.replace(old, new) + added);
}

fn case(name: &str) -> String {
    std::fs::read_to_string(repository().join("sim/tests/cases/cures").join(name)).unwrap()
}

fn remedies(name: &str, text: &str, flags: &str) -> Vec<Value> {
    let (_, report) = Folder::with(&[(name, text)]).json(&format!("fix {name} {flags}"));
    report["remedies"].as_array().unwrap().clone()
}

#[test_needing(patch)]
fn the_example_is_cured_beyond_its_sample() {
    let folder = Folder::with_examples();
    let check = folder.run(&format!("check {EXAMPLE}"));
    check.says(1, &["help: read `loans` twice (safe at any input size)"]);
    for flags in ["", "--rows counted", "--rows 245"] {
        let folder = Folder::with_examples();
        folder.cure(&format!("{EXAMPLE} {flags}"), "--patch");
        folder
            .run(&format!("check {EXAMPLE} --rows any"))
            .says(0, &[]);
    }
}

#[test_needing(patch)]
fn a_doubt_leaves_the_status_above_zero_until_a_patch_settles_it() {
    let folder = Folder::with(&[("p.strm", &case("window-over-join.strm"))]);
    folder.run("check p.strm").says(3, &[]);
    folder
        .run("fix p.strm --queuelimit 0")
        .says(0, &["nothing has to change"]);
    folder.cure("p.strm", "--patch");
    // The first hang has a cure, but a misspelt name hides a second.
    let misspelt = "system: {bufferlen: 1, queuelimit: 2}
permits: {mu: 1}
nodes:
  twice: {script: [acquire: mu, acquire: mu, release: mu, release: mu]}
  load: {out: [probe, build]}
  lookup: {in: [probe, biuld], read: join}";
    let told = Folder::with(&[("p.yaml", misspelt)]).run("fix p.yaml");
    told.says(1, &["since after the edit, it can hang if"])
        .omits("proved");
}

#[test_needing(patch)]
fn a_limit_for_all_sizes_comes_before_one_for_this_size() {
    let lagging = "system: {bufferlen: 1, queuelimit: 2}
nodes:
  load: {out: [a, b], rows: 6}
  lag: {in: b, out: c, hold: 40}
  pair: {in: [a, c], read: zip}
";
    assert_cure(lagging, ("queuelimit: 2", "queuelimit: 40"), "");
    let folder = Folder::with(&[("p.yaml", lagging)]);
    folder
        .run("check p.yaml")
        .says(1, &["help: set queuelimit to 40 "]);
    (folder.run("fix p.yaml --patch 2")).says(0, &["queuelimit: 5", "only puts the hang off"]);
}

#[test_needing(patch)]
fn what_removes_a_bound_comes_last_and_says_so() {
    let text = "like: go
channels: {work: 2}
queues: {input: {bufferlen: 1}}
nodes:
  load: {out: input}
  main: {script: [{each: input, do: {send: work}}, close: work]}
  late: {after: main, in: work}";
    let folder = Folder::with(&[("p.yaml", text)]);
    folder
        .run("fix p.yaml --patch")
        .says(0, &["it removes a bound"]);
    folder
        .run("check p.yaml")
        .says(1, &["but it removes a bound"]);
    // Turned round, this join would keep every loan where it kept one total.
    let share = "in l.csv -> loans\nsql select sum(x) as t from loans into total;
sql select l.x / t.t from loans l cross join total t into s;\nout s -> s.csv\n";
    assert!(cured("p.strm", share).contains(" l cross join total t"));
}

#[test_needing(patch)]
fn a_reading_takes_its_lock_along() {
    let (text, held) = (
        case("count-under-lock.yaml"),
        "acquire: mu, {each: errs, do: {add: {n: 1}}}, release: mu",
    );
    let reader = |patched: String| {
        patched
            .split_once("read_errs: ")
            .unwrap()
            .1
            .replace(['{', '}'], "")
    };
    assert_eq!(
        reader(cured("p.yaml", &text)).trim(),
        format!("script: [{held}]").replace(['{', '}'], "")
    );
    // Senders that need the lock too could never get it from a reader that kept it throughout.
    let contended = text.replace("{send: errs}", "[acquire: mu, release: mu, send: errs]");
    assert!(
        reader(cured("p.yaml", &contended)).contains("do: [acquire: mu, add: n: 1, release: mu]")
    );
    let tried = text.replace(
        "close: errs, acquire: mu",
        "close: errs, {repeat: forever, do: {select: [{acquire: mu, do: break}, default: []]}}",
    );
    assert_cure(&tried, ("errs: 1", "errs: 3"), "");
}

#[test_needing(patch)]
fn only_the_wait_leaves_a_lock() {
    let sender = "like: go
channels: {c: 0}
permits: {mu: 1}
variables: {n: 0}
nodes:
  a: {threads: 2, script: [acquire: mu, send: c, add: {n: 1}, release: mu]}
  b: {script: {repeat: 2, do: [acquire: mu, release: mu, receive: c]}}
";
    let moved = (
        "send: c, add: {n: 1}, release: mu",
        "add: {n: 1}, release: mu, send: c",
    );
    assert_cure(sender, moved, "");
    let orders = "permits: {a: 1, b: 1}
variables: {n: 0}
nodes:
  east: {script: [acquire: a, add: {n: 1}, acquire: b, add: {n: 1}, release: b, release: a]}
  west: {script: [acquire: b, add: {n: 1}, acquire: a, add: {n: 1}, release: a, release: b]}
";
    let hoisted = (
        "acquire: a, add: {n: 1}, acquire: b,",
        "acquire: b, acquire: a, add: {n: 1},",
    );
    assert_cure(orders, hoisted, "");
    assert_eq!(remedies("p.yaml", orders, "").len(), 1);
}

#[test_needing(patch)]
fn a_channel_that_is_a_lock_is_given_back_and_never_raised() {
    let mutex = case("channel-as-mutex.yaml");
    let token = (mutex.replace("{mu: 1}", "{mu: {capacity: 1, initial: 1}}"))
        .replace("[send: mu", "[receive: mu")
        .replace("receive: mu]", "send: mu]");
    let semaphore = "like: go
channels: {slots: 3}
nodes:
  main: {script: [{repeat: 9, do: [send: slots, spawn: task]}, wait: task]}
  task: {script: [choose: [[stop], []], receive: slots]}
";
    for (text, give) in [
        (&*mutex, "receive: mu"),
        (&token, "send: mu"),
        (semaphore, "receive: slots"),
    ] {
        for like in ["like: go", "like: rust"] {
            let text = text.replace("like: go", like);
            assert_cure(&text, ("[stop]", &format!("[{give}, stop]")), "");
            assert_eq!(remedies("p.yaml", &text, "").len(), 1);
        }
    }
}

#[test_needing(patch)]
fn a_leak_is_mended_and_never_hidden() {
    let handed_on = "like: go
permits: {pool: 4}
channels: {jobs: 2}
nodes:
  main: {script: [{repeat: 30, do: [acquire: pool, send: jobs]}, close: jobs]}
  work: {threads: 2, script: {each: jobs, do: {choose: [[release: pool], []]}}}
";
    for text in [&*case("leaked-permit.yaml"), handed_on] {
        assert_cure(text, (", []]", ", [release: pool]]"), "");
        assert_eq!(remedies("p.yaml", text, "").len(), 1);
    }
    let filtered = handed_on.replace("{jobs: 2}", "{jobs: 2, kept: 2}").replace(
        "work: {threads: 2, script: {each: jobs, do: {choose: [[release: pool], []]}}}",
        "filter: {in: jobs, out: kept, keep: any}\n  work: {script: {each: kept, do: {release: pool}}}",
    );
    assert_eq!(remedies("p.yaml", &filtered, ""), [Value::Null; 0]);
}

#[test_needing(patch)]
fn a_pool_is_raised_only_if_all_of_it_comes_back() {
    let acked = |ack: &str| {
        format!(
            "like: go
channels: {{a: 8}}
permits: {{pool: 2}}
nodes:
  main: {{script: [{{repeat: 6, do: [acquire: pool, send: a]}}, close: a]}}
  ack: {{script: [{ack}]}}
"
        )
    };
    let halves = "permits: {pool: 3}
nodes:
  main: {script: [{repeat: 6, do: [acquire: {from: pool, count: 2}, spawn: t]}, wait: t]}
  t: {script: [release: pool]}
";
    let both = ("[release: pool]", "[release: pool, release: pool]");
    assert_cure(halves, both, "");
    let by_rows = acked("receive: {from: a, rows: 2}, {each: a, do: {receive: pool}}")
        .replace("}\npermits: {", ", ")
        .replace("acquire:", "send:");
    let slots = (halves.replace("permits:", "like: go\nchannels:"))
        .replace("acquire: {from: pool, count: 2}", "send: pool, send: pool")
        .replace("release:", "receive:");
    for text in [
        acked("{each: {from: a, rows: 2}, do: {release: pool}}"),
        acked("receive: {from: a, rows: 2}, {each: a, do: {release: pool}}"),
        acked("{each: a, do: [release: pool, choose: [[stop], []]]}"),
        halves.to_owned(),
        slots,
        by_rows,
    ] {
        for remedy in remedies("p.yaml", &text, "") {
            assert_eq!(remedy["capacities"]["pool"], Value::Null, "{text}");
        }
    }
    let whole = acked("{each: {from: a, rows: 3}, do: {release: {to: pool, count: 3}}}");
    let listed = remedies("p.yaml", &whole, "");
    assert_has(listed.last().unwrap(), json!({"capacities": {"pool": 3}}));
}

#[test_needing(patch)]
fn a_list_of_work_gets_room_and_loses_no_item() {
    let crawler = "like: go
channels: {work: 2}
nodes:
  x: {script: [send: work, {repeat: 7, do: [receive: work, send: work, send: work]}]}
";
    assert_cure(crawler, ("work: 2", "work: 8"), "");
    let two = crawler.replace("x: {", "x: {threads: 2, ");
    assert_cure(&two, ("work: 2", "work: 16"), "");
    let narrow = two.replace("work: 2", "work: 1");
    assert_cure(&narrow, ("work: 1", "work: 16"), "");
}

#[test_needing(patch)]
fn no_thread_is_added_where_room_does_it_all() {
    let text = "like: rust
channels: {stdout: 2, stderr: 2, log: 1}
nodes:
  child: {out: [stdout, stderr], write: any}
  parent: {script: [{each: stdout, do: {send: log}}, {each: stderr, do: {send: log}}]}
  logger: {in: log}
";
    let listed = remedies("p.yaml", text, "");
    assert_has(&listed[0], json!({"capacities": {"stderr": "unbounded"}}));
}

#[test_needing(patch)]
fn a_source_whose_options_may_give_other_rows_is_read_once() {
    let is_read_again = |option: &str| {
        let text = format!(
            "in risk.v -> loans db=pg {option}
node price(loans)(priced, regional)
sql select * from priced join regional using(id) into shares; name=share
out shares -> risk.done db=pg mode=append
"
        );
        cured("p.strm", &text).contains("_again")
    };
    for option in [
        r#"select="select * from risk.done""#,
        r#"where="id not in (select id FROM other, [Done])""#,
        r#"where="random() < 0.1""#,
        r#"where="due < CURRENT_DATE""#,
        r#"where="risk.is_new (id)""#,
        r#"select="select * from risk.v limit 9""#,
    ] {
        assert!(!is_read_again(option), "{option}");
    }
    for option in [
        r#"where="done = 0 and (abs(v) > 1 or k in (1, 2))""#,
        r#"select="select id from risk.loans""#,
    ] {
        assert!(is_read_again(option), "{option}");
    }
}

#[test_needing(patch)]
fn each_pipe_of_a_child_gets_a_thread() {
    let two = case("child-pipes.yaml");
    let three = (two.replace("drain: stderr]", "drain: stderr, drain: log, wait: child]"))
        .replace("[send: stderr],", "[send: stderr], [send: log],");
    for (text, pipes) in [
        (two, &["stdout", "stderr"][..]),
        (three, &["stdout", "stderr", "log"]),
    ] {
        let patched = cured("p.yaml", &text);
        for pipe in pipes {
            let reader = format!("  read_{pipe}: {{script: {{drain: {pipe}}}}}\n");
            assert!(patched.contains(&reader), "{patched}");
        }
    }
}

#[test_needing(patch)]
fn a_channel_is_closed_behind_all_its_senders() {
    let closer = "  close_jobs: {script: [wait: [p1, p2], close: jobs]}\n";
    assert_cure(&case("two-producers.yaml"), ("", ""), closer);
    let spawner = "like: go
channels: {results: 2}
nodes:
  main: {script: [{repeat: 3, do: {spawn: task}}, drain: results]}
  task: {script: {send: results}}
";
    let cure = spawner.replace("drain:", "start: close_results, drain:")
        + "  close_results: {script: [wait: task, close: results]}\n";
    assert_eq!(cured("p.yaml", spawner), cure);
    let too_soon = spawner.replace("[{repeat", "[close: results, {repeat");
    assert_eq!(cured("p.yaml", &too_soon), cure);
}

#[test_needing(patch)]
fn a_count_that_a_constant_mends_is_found() {
    let text = case("chunk-permits.yaml");
    assert_has(
        &remedies("p.yaml", &text, "").into(),
        json!([{"edits": [{"kind": "acquire-at-once"}]}, {"capacities": {"pending": 26}, "lowest": true}]),
    );
    assert!(cured("p.yaml", &text).contains("count: 6"));
    // `main` receives from `errs` after `done`, but not once for each, so `errs` is no semaphore.
    let first_error = "like: go
channels: {errs: 1, done: 0}
nodes:
  shard: {threads: 30, script: [choose: [[send: errs], []], send: done]}
  main: {script: [{repeat: 30, do: {receive: done}}, select: [receive: errs, default: []]]}
";
    let listed = remedies("p.yaml", first_error, "");
    assert_has(listed.last().unwrap(), json!({"capacities": {"errs": 30}}));
}

#[test_needing(patch)]
fn a_source_that_the_process_writes_is_read_once() {
    let text = case("appends-to-its-source.strm");
    let spelt = |source: &str, target: &str| {
        (text.replace(
            "in risk.loans -> loans db=pg",
            &source.replace('*', "-> loans"),
        ))
        .replace("risk.loans db=pg mode", &format!("{target} mode"))
    };
    let same = [
        ("in risk.loans * db=pg", "risk.loans db=pg"),
        ("in risk.loans * db=pg", "prod.RISK.Loans db=pg"),
        ("in loans * db=mssql", "dbo.loans db=mssql"),
        ("in data/loans.csv *", "../input/data/loans"),
        ("in s3://b/loans.csv.gz *", "s3://b/${var.name}.csv.gz"),
    ];
    for (source, target) in same {
        let patched = cured("p.strm", &spelt(source, target));
        assert!(!patched.contains("_again"), "{patched}");
    }
    assert!(
        cured(
            "p.strm",
            &spelt("in risk.loans * db=pg", "risk.shares db=pg")
        )
        .contains("_again")
    );
    let folder = Folder::with(&[("p.strm", &text)]);
    let left_out = json!({"left_out": [{"message": "read `loans` twice"}]});
    folder.reports("fix p.strm --queuelimit 100", 0, left_out);
    (folder.run("fix p.strm --queuelimit 100")).says(0, &["left out: read `loans` twice, since "]);
}

#[test_needing(patch)]
fn a_join_stays_as_it_is_where_its_order_shows() {
    let (text, window) = (case("window-over-join.strm"), "lag(l.v) over ()");
    let later = |query: &str| {
        let plain = text.replace(window, "l.v");
        plain.replace(
            "out shares",
            &format!("sql select {query} into last;\nout last"),
        )
    };
    let seers = [
        text.clone(),
        text.replace(window, "row_number() over (order by s.v)"),
        later("first_value(n) over (partition by id) from shares"),
        later("id, string_agg(n, ',') from shares group by id"),
        later("* from (select array_agg(n) from shares) t"),
        later("id from shares limit 5"),
        later("distinct on (id) id, n from shares"),
    ];
    for text in seers {
        let patched = cured("p.strm", &text);
        assert!(patched.contains(" l left join srt s"), "{patched}");
    }
    let blind = later("id, sum(n), max(abs(n)) from shares group by id");
    assert!(cured("p.strm", &blind).contains("srt s right join loans l"));
}

#[test_needing(patch)]
fn a_new_file_has_a_name_that_the_vendor_accepts() {
    let patched = cured("2024 q1-résumé.strm", &case("appends-to-its-source.strm"));
    assert!(
        patched.contains("-> p_2024_q1_rue9sumue9_priced_saved.csv "),
        "{patched}"
    );
}

#[test_needing(patch)]
fn the_new_ways_to_fail_get_a_cure_or_advice_that_fits() {
    let daemons = "like: go
channels: {sigterm: 0}
permits: {a: 1, b: 1}
nodes:
  api: {daemon: true, script: {repeat: forever, do: [acquire: a, acquire: b, release: b, release: a]}}
  gc: {daemon: true, script: {repeat: forever, do: [acquire: b, acquire: a, release: a, release: b]}}
  os: {script: {close: sigterm}}
  main: {script: {drain: sigterm}}
";
    let order = ("acquire: a, acquire: b,", "acquire: b, acquire: a,");
    assert_cure(daemons, order, "");
    let twice = "like: go\nchannels: {quit: 0}\nnodes:\n  a: {threads: 2, script: {close: quit}}\n  b: {script: {drain: quit}}\n";
    let folder = Folder::with(&[("p.yaml", twice)]);
    folder
        .run("check p.yaml")
        .says(1, &["help: close `quit` only once"]);
}

#[test]
fn advice_does_not_contradict_itself() {
    let own_limit = "system: {bufferlen: 1, queuelimit: 5}
queues: {a: {queuelimit: 2}}
nodes:
  load: {out: [a, b], rows: 9}
  lookup: {in: [a, b], read: join}";
    let livelock = "system: {bufferlen: 1, queuelimit: 5}
nodes:
  load: {out: q}
  spin: {script: [drain: q, {repeat: forever, do: {choose: [[send: r], []]}}]}
  save: {in: r}";
    let folder = Folder::with(&[("own.yaml", own_limit), ("spin.yaml", livelock)]);
    let told = folder.run("fix own.yaml");
    let told = told.says(
        0,
        &[
            "no `system` queuelimit cures",
            "raise the limit of `a` to 9",
        ],
    );
    told.omits("at every queuelimit").omits("does not help");
    for (command, advice) in [
        ("fix", "more room does not help"),
        ("check", "no limit helps"),
    ] {
        let told = folder.run(&format!("{command} spin.yaml"));
        let told = told.says(1, &[advice]);
        told.omits("grow").omits("--steps").omits("safe queuelimit");
    }
}
