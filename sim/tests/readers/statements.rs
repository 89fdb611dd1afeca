//! Each statement and option of a stream file.

use forebay_sim::{Verdict, check};

use crate::support::*;

#[test]
fn the_name_and_the_last_semicolon_are_optional() {
    let loaded = stream("node two(in)(x,y)\nsql select * from x inner join y using(id) into z");
    assert_eq!(loaded.process.name(), "p");
    assert_nodes(
        &loaded,
        "two: {in: in, out: [x, y]}, sql_z: {in: [x, y], out: z, read: join, passes: largest}",
    );
    let named = stream("NAME risk descr 'a \"b\"' label \"c\" Type Report in a -> a");
    assert_eq!(named.process.name(), "risk");
}

#[test]
fn keywords_serve_as_names() {
    assert_nodes(
        &stream("input input -> in node model(in)(output, sql) output output -> out name=name"),
        "in: {out: in}, model: {in: in, out: [output, sql]}, name: {in: output}",
    );
}

#[test]
fn comments_stop_at_urls_and_strings() {
    assert_nodes(
        &stream(
            "in s3://my-bucket/a.csv.gz -> a // node x(a)()
             /* out a -> b
             */ out a -> b descr='// and /*' name = save",
        ),
        "a: {out: a}, save: {in: a}",
    );
}

#[test]
fn every_form_of_source_and_target_is_read() {
    for path in [
        "loans",
        "2026/q-1/loans.csv",
        "loans.sas7bdat db=sas",
        "risk.public.loans db=pg(connection=\"host=a port=1\")",
        "dbo.loans db = MSSQL {connection='a' check_constraints fire_triggers keep_nulls tablock kb=4 rows=9 order=a,b}",
        "s3://my-bucket/${var.run}/a-${opt.a.b.c}.csv.gz compress",
        "var.file",
        "opt.a.b.c",
    ] {
        let (source, options) = path.split_once(' ').unwrap_or((path, ""));
        assert_nodes(
            &stream(&format!("in {source} -> q {options}")),
            "q: {out: q}",
        );
        assert_nodes(&stream(&format!("out q -> {path}")), "out_q: {in: q}");
    }
}

#[test]
fn every_option_is_read() {
    let common = "descr='d' label=\"l\" getfact=f,g";
    assert_nodes(
        &stream(&format!(
            r#"in a -> a name=i {common} db=csv delim="\t" select=x,y where="x>1" compress getsig=s
            node n(a)(b) {common} lang=Python where='y' getsig=s setsig=t setfact=h
            model (b)(c) name=m {common} type="Default" model_name="M 1" scenario=true unit_test=false
            sql select * from c into d; name=q {common} predict=x minimize=memory syntax_version=2 setfact=i
            sas d -> (ds=w.d) (dsn=w.e) -> e name=s {common} sascmd="sas" sasfile="a.sas"
                saswork="/a","/b" scenariods=w.s framework=x getsig=s
            out e -> e name=o {common} db=csv where="z" compress mode=Append exec_when=u,v getsig=s"#
        )),
        "i: {out: a, keep: any}, n: {in: a, out: b, keep: any}, m: {in: b, out: c},
         q: {in: c, out: d}, s: {in: d, out: e, read: concat, hold: all}, o: {in: e, keep: any}",
    );
}

#[test]
fn queue_lists_take_spaces_parameters_and_null() {
    assert_nodes(
        &stream("node n(a b=key, c=\"x, y\")(d, null) node m(d)() node s(null)(a)"),
        "n: {in: [a, b, c], out: d}, m: {in: d}, s: {out: a}",
    );
}

#[test]
fn a_node_without_queues_has_no_size() {
    let loaded = stream("node setup(null)(null) setdyn=f in dyn.f -> a");
    assert_nodes(&loaded, "setup: {script: []}, a: {out: a, after: setup}");
    assert_eq!(loaded.sizes.len(), 1);
    assert_eq!(check(&loaded.process).verdict, Verdict::Safe);
}

#[test]
fn sas_reads_unpartitioned_inputs_first() {
    assert_nodes(
        &stream(
            "sas a -> (dataset=w.a partitioned=4) b -> (ds=w.b) c -> (part ds=w.c) (ds=w.d) -> d",
        ),
        "sas_d: {in: [b, a, c], out: d, read: concat}",
    );
}

#[test]
fn signals_and_facts_become_waits() {
    assert_nodes(
        &stream(
            "node a(q)() setsig=s node b(q)() set_dyn=f node c(q)() setsig=S
             out q -> q name=saved
             node d(q)() getsig=s,saved get_dyn=f
             out q -> s3://b/${dyn.f}/x.csv name=e",
        ),
        "a: {in: q}, b: {in: q}, c: {in: q}, saved: {in: q},
         d: {in: q, after: [a, b, c, saved]}, e: {in: q, after: b}",
    );
}

#[test]
fn an_exception_queue_may_get_any_of_the_rows() {
    let model = "model (a)(b) name=m exception_queue=e";
    let stalled = stream(&format!(
        "{model} node n(e)(f) sql select * from f join b into c;"
    ));
    assert_nodes(
        &stalled,
        "m: {in: a, out: [b, e], script: {each: a, do: [send: b, choose: [[send: e], []]]}},
         n: {in: e, out: f}, sql_c: {in: [f, b], out: c, read: join, passes: largest}",
    );
    for (rest, matters) in [
        ("node n(e)(f) out f -> f", false),
        ("sql select * from e join rates into f;", false),
        ("node n(e, b)(f)", false),
        ("sql select * from e join e into f;", true),
        ("node n(e)(f, g) sql select * from f join g into h;", true),
        ("out b -> b name=saved node n(e)() getsig=saved", true),
    ] {
        let process = stream(&format!("{model} {rest}")).process;
        assert_eq!(process.nodes()[0].script.is_some(), matters, "{rest}");
    }
}

#[test]
fn queues_ignore_letter_case_and_nodes_stay_apart() {
    let loaded = stream("in a -> Loans node n(LOANS)() node N(loans)()");
    assert_nodes(
        &loaded,
        "Loans: {out: Loans}, n: {in: Loans}, N_2: {in: Loans}",
    );
    assert_eq!(
        codes(&loaded),
        ["repeated-name", "other-spelling", "other-spelling"]
    );
}

#[test]
fn errors_name_their_place() {
    for (text, place, words) in [
        ("", "1:1", "no nodes"),
        ("in a -> a\n  nod n(a)()", "2:3", "did you mean `node`?"),
        ("in a q", "1:6", "expected `->`"),
        ("in a → q", "1:6", "an arrow is written `->`"),
        ("node n(a)(b", "1:12", "the file ends"),
        ("node n(a)(b) getsgi=s", "1:14", "did you mean `getsig`?"),
        ("node n(a)(b) lang=rust", "1:19", "`lang` cannot be `rust`"),
        ("node n(a)(b) lang=go lang=python", "1:22", "twice"),
        ("node n(a)(b, b)", "1:1", "twice"),
        (
            "descr \"é\" node é(a)(b) #",
            "1:24",
            "a comment starts with `//`",
        ),
        ("in a -> a where=\"x", "1:17", "never closed"),
        ("in a -> a /* x", "1:11", "never closed"),
        ("name a name b", "1:8", "a name already"),
        ("type batch", "1:6", "`batch`"),
    ] {
        assert_error(
            try_load(&[("p.strm", text)]),
            &format!("p.strm:{place}"),
            words,
        );
    }
}

#[test]
fn what_the_vendor_accepts_reads_like_its_plain_form() {
    for (accepted, plain) in [
        (
            "sas a=x -> (ds=w.a) name=s b=\"y z\" -> (ds=w.b) (ds=w.c) -> c=out label=l",
            "sas a -> (ds=w.a) b -> (ds=w.b) (ds=w.c) -> c name=s",
        ),
        (
            "model (a)(b) modelname=\"m\" unittest=true exceptq=e",
            "model (a)(b) exception_queue=e",
        ),
        (
            "model (a)(b) exceptq=e exception_queue=E",
            "model (a)(b) exception_queue=e",
        ),
        (
            "node n(a)(b) lang=go lang=Go label='x' label=x",
            "node n(a)(b)",
        ),
        ("name p name p out a -> a compress compress", "out a -> a"),
        (
            "sql select x,\nmodel(x, y) as z from a into b;",
            "sql select x, model(x, y) as z from a into b;",
        ),
        (
            "sql select x,\nmodel(x) from a into b\nmodel (b)(c)",
            "sql select x, model(x) from a into b; model (b)(c)",
        ),
        (
            "sql select * into b from a where\nmodel(x) > 1;",
            "sql select * from a where x > 1 into b;",
        ),
        (
            "sql select * from a join\nprocess p on (x) into b;",
            "sql select * from a join process p on (x) into b;",
        ),
        (
            "sql select * from a\nmodel (a)(c);",
            "sql select * from a; model (a)(c)",
        ),
        (
            "sql select * from a\nout a=p -> c;",
            "sql select * from a; out a -> c",
        ),
    ] {
        let [accepted, plain] = [accepted, plain].map(stream);
        assert_eq!(meaning(&accepted.process), meaning(&plain.process));
        assert_eq!(codes(&accepted), codes(&plain));
    }
}

#[test]
fn only_a_caption_may_contradict_itself() {
    let loaded = stream("node n()() label=\"one\" descr=a label=\"two\"");
    assert_eq!(codes(&loaded), ["repeated-option"]);
    for options in [
        "name=a name=b",
        "where=\"c = 'x'\" where=\"c = 'X'\"",
        "db=pg(connection=a) db=pg(connection=b)",
    ] {
        let error = try_load(&[("p.strm", &format!("in a -> a {options}"))]).unwrap_err();
        assert!(error.message.contains("occurs twice"), "{error}");
    }
}
