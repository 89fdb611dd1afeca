//! What node a query becomes.

use crate::support::*;

#[track_caller]
fn assert_shapes(shapes: &[(&str, &str)]) {
    for (query, keys) in shapes {
        let loaded = stream(&format!("sql {query} into q; name=n"));
        assert_nodes(&loaded, &format!("n: {{out: q, {keys}}}"));
    }
}

#[test]
fn joined_tables_are_read_from_last_to_first() {
    assert_shapes(&[
        ("select * from a", "in: a"),
        (
            "SELECT * FROM a x LEFT OUTER JOIN b AS y ON x.i = y.i",
            "in: [a, b], read: join, passes: largest",
        ),
        (
            "select * from a join b using(i) full join c using(i)",
            "in: [a, b, c], read: join, passes: largest",
        ),
        (
            "select * from a, b cross join c",
            "in: [a, b, c], read: join, passes: largest",
        ),
        (
            "select * from a join (b natural join c) using(i)",
            "in: [a, b, c], read: join, passes: largest",
        ),
        (
            "select * from a e join a m on e.boss = m.id",
            "in: [a, a], read: join, passes: largest",
        ),
        (
            "select * from a anti join b using(i)",
            "in: [a, b], read: join, keep: any",
        ),
        (
            "select * from in join output on in.i = output.i",
            "in: [in, output], read: join, passes: largest",
        ),
        (
            "select * from model input join left output using(i)",
            "in: [model, left], read: join, passes: largest",
        ),
        (
            "select * from \"a b\" join `c` using(i)",
            "in: [a b, c], read: join, passes: largest",
        ),
    ]);
}

#[test]
fn filters_and_aggregates_change_the_rows() {
    assert_shapes(&[
        (
            "select round(x), case when y then 'a;b' else '//' end from a",
            "in: a",
        ),
        ("select * from a where x > ${var.floor}", "in: a, keep: any"),
        ("select distinct x from a", "in: a, keep: any"),
        ("select * from a limit 5", "in: a, most: 5"),
        ("select * from a order by x", "in: a, hold: all"),
        (
            "select sum(x) over (partition by y) from a",
            "in: a, hold: all",
        ),
        (
            "select 1 + COUNT(*) from a",
            "in: a, keep: any, most: 1, hold: all",
        ),
        (
            "select x from a group by x having x > 1",
            "in: a, keep: any, hold: all",
        ),
        ("select max(x, y) from a", "in: a, keep: any"),
        ("select our_own(x) from a", "in: a, keep: any"),
        ("values (1), (2)", "rows: 2"),
        ("select 1 from null", "rows: 0"),
    ]);
}

#[test]
fn subqueries_and_ctes_are_expanded() {
    assert_shapes(&[
        (
            "select * from a where x in (select x from b)",
            "in: [a, b], read: join, keep: any",
        ),
        (
            "select x / (select sum(x) from a) from a",
            "in: [a, a], read: join",
        ),
        (
            "select * from a join b on x = (select max(x) from c)",
            "in: [a, b, c], read: join, passes: largest",
        ),
        (
            "select * from a order by (select 1 from b)",
            "in: [a, b], read: join, hold: all",
        ),
        (
            "select * from a join (select sum(x) from b) t",
            "in: [a, b], read: join",
        ),
        (
            "select * from (select sum(x) from a) t join b",
            "in: [a, b], read: join, passes: largest, keep: any, hold: all",
        ),
        (
            "with t as (select * from a join b) select * from t join T u",
            "in: [a, b, a, b], read: join, passes: largest",
        ),
        (
            "with a as (select * from a where x) select * from a",
            "in: a, keep: any",
        ),
        ("with t as (select * from b) select * from a", "in: a"),
        (
            "with\nnode as (select * from a) select * from node",
            "in: a",
        ),
    ]);
}

#[test]
fn a_union_reads_its_parts_in_order() {
    assert_shapes(&[
        (
            "select * from a union all select * from b",
            "in: [a, b], read: concat",
        ),
        (
            "select * from a union select * from b",
            "in: [a, b], read: concat, keep: any",
        ),
        (
            "select * from a except select * from b",
            "in: [a, b], read: join, keep: any",
        ),
        (
            "select * from a join b union all select * from c",
            "in: [b, a, c], read: concat, keep: any",
        ),
        (
            "select sum(x) from a union all select x from b",
            "in: [a, b], read: concat, keep: any",
        ),
        (
            "select sum(x) from a union all select sum(x) from b",
            "in: [a, b], read: concat, keep: any, most: 2, hold: all",
        ),
    ]);
}

#[test]
fn a_query_ends_where_the_next_statement_starts() {
    for text in [
        "sql select * from a into q name=n out q -> q",
        "sql select * into q from a; name=n out q -> q",
        "sql select * -- it's all;\n from /* b */ a // join c\n into q; name=n\nout q -> q",
    ] {
        assert_nodes(&stream(text), "n: {in: a, out: q}, out_q: {in: q}");
    }
    assert_nodes(
        &stream("sql select * from a\nout a -> a"),
        "sql_a: {in: a}, out_a: {in: a}",
    );
}

#[test]
fn nothing_is_guessed_of_a_query_that_is_not_understood() {
    for query in [
        "select * form a",
        "select x from_a",
        "select * from a jion b using(i)",
        "select * from a cross apply b",
        "select * from a, unnest(x)",
        "select * from a, lateral (select * from b) t",
        "select * from a pivot(sum(x) for y in (1, 2))",
        "select * from ${var.table}",
        "select explode(x) from a",
        "with recursive t as (select * from t) select * from t",
        "with t as (select * from a union all select * from t) select * from t",
        "delete from a",
    ] {
        let error = try_load(&[("p.strm", &format!("sql {query} into q;"))]).expect_err(query);
        assert!(error.message.contains("not understood"), "{error}");
        assert!(error.help.unwrap().contains("p.forebay.yaml"));
    }
    let text = "in a -> a\nsql select 'é'\n  from a b c into q;";
    assert_error(try_load(&[("p.strm", text)]), "p.strm:3:12", "not c");
}

#[test]
fn an_override_describes_a_query_that_is_not_understood() {
    let query = ("p.strm", "sql select * from a cross apply b into q; name=n");
    let described = load(&[
        query,
        ("p.forebay.yaml", "nodes: {n: {in: [a, b], read: zip}}"),
    ]);
    assert_nodes(&described, "n: {in: [a, b], out: q, read: zip}");
    let without_inputs = try_load(&[query, ("p.forebay.yaml", "nodes: {n: {keep: any}}")]);
    assert_error(without_inputs, "p.strm:1:5", "not understood");
}

#[test]
fn a_query_has_a_most_only_where_sql_promises_one() {
    for (query, most) in [
        (
            "count(*), round(avg(x) / 2) as y from a where x > 0",
            Some(1),
        ),
        ("* from a order by x limit 10", Some(10)),
        ("* from a limit 5, 10", Some(10)),
        ("top 3 * from a", Some(3)),
        ("* from a fetch first row only", Some(1)),
        ("* from (select * from a limit 5) t limit 10", Some(5)),
        ("sum(x) from a union all select sum(x) from b", Some(2)),
        (
            "* from (select * from a limit 5) s, (select * from b limit 3) t",
            Some(15),
        ),
        ("sum(x) from a group by y", None),
        ("y, sum(x) from a", None),
        ("*, sum(x) from a", None),
        ("sum(x) over () from a", None),
        ("max(x, y) from a", None),
        ("var_95(x) from a", None),
        ("(select sum(x) from b) from a", None),
        ("top 3 percent * from a", None),
        ("* from a order by x fetch first 3 rows with ties", None),
        ("* from a limit ${var.n}", None),
        ("* from (select * from a limit 5) t join b using(id)", None),
        ("sum(x) from a union all select x from b", None),
    ] {
        let loaded = stream(&format!("sql select {query} into q;"));
        assert_eq!(loaded.process.nodes()[0].most, most, "{query}");
    }
}

#[test]
fn an_override_that_says_what_is_kept_replaces_the_most() {
    for (keys, most) in [
        ("keep: all", None),
        ("most: all", None),
        ("keep: 1/2, most: 4", Some(4)),
        ("hold: 0", Some(1)),
    ] {
        let overrides = format!("nodes: {{sql_q: {{{keys}}}}}");
        let loaded = load(&[
            ("p.strm", "sql select sum(x) from a into q;"),
            ("p.forebay.yaml", &overrides),
        ]);
        assert_eq!(loaded.process.nodes()[0].most, most, "{keys}");
    }
}
