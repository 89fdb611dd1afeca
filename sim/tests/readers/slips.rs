//! Slips that leave a valid process, and the look-alikes that are none.

use crate::support::*;

#[test]
fn an_odd_name_is_a_slip_where_the_file_shows_a_list() {
    for (nodes, edit) in [
        ("a: {out: 'p, b'}, c: {in: [p, b]}", Some("`out: [p, b]`")),
        ("a: {out: [p b, x]}, c: {in: [p]}", Some("`out: [p, b, x]`")),
        (
            "a: {out: p;b}, c: {in: p;b, read: zip}",
            Some("`in: [p, b]`"),
        ),
        (
            "a: {out: p b, write: any}, c: {in: p b}",
            Some("`out: [p, b]`"),
        ),
        ("a: {out: 'p, b'}, c: {in: b p}", Some("`out: [p, b]`")),
        ("a: {out: raw loans}, c: {in: raw loans}", None),
        (
            "a: {out: [raw loans, new loans]}, c: {in: [raw loans, new loans], read: zip}",
            None,
        ),
    ] {
        let loaded = yaml(&format!("nodes: {{{nodes}}}"));
        assert!(codes(&loaded).contains(&"odd-name"), "{nodes}");
        let help = loaded.slips.first().map(|slip| slip.help.as_ref().unwrap());
        assert_eq!(help.is_some(), edit.is_some(), "{nodes}");
        assert!(
            help.zip(edit)
                .is_none_or(|(help, edit)| help.contains(edit)),
            "{help:?}"
        );
    }
}

#[test]
fn loose_ends_are_a_slip_where_their_names_differ_by_a_letter() {
    let slips = |written: &str, read: &str| {
        yaml(&format!(
            "nodes: {{x: {{out: {written}}}, y: {{in: {read}}}}}"
        ))
        .slips
        .len()
    };
    for (written, read) in [
        ("regional", "reginal"),
        ("loan", "loans"),
        ("loans", "laons"),
        ("Loans", "LOANS"),
        ("a", "A"),
        ("pd", "pf"),
        ("loans", "l0ans"),
        ("risk_score", "riskscore"),
        ("année", "annee"),
    ] {
        assert_eq!(
            (slips(written, read), slips(read, written)),
            (1, 1),
            "{written}"
        );
    }
    for (written, read) in [
        ("a", "b"),
        ("q1", "q2"),
        ("part9", "part10"),
        ("loans", "loans2"),
        ("qa", "q1"),
        ("db_input", "db_output"),
    ] {
        assert_eq!(slips(written, read), 0, "{written}");
    }
    assert!(
        yaml("nodes: {x: {out: loans}, y: {in: [loans, loan]}}")
            .slips
            .is_empty()
    );
}

#[test]
fn a_slip_is_found_among_thousands_of_loose_ends() {
    let ends =
        String::from_iter((0..3_000).map(|n| format!("  n{n}: {{in: from{n}, out: into{n}}}\n")));
    let loaded = yaml(&format!(
        "nodes:\n{ends}  x: {{out: regional}}\n  y: {{in: reginal}}"
    ));
    assert_eq!(loaded.slips.len(), 1);
}
