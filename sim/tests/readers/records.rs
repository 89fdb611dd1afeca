//! Counting the records of sources.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use forebay_sim::process::Rows;
use forebay_sim::read::{self, Error, Loaded, Settings};

use crate::support::*;

fn counted(statement: &str, name: &str, bytes: &[u8]) -> Result<Loaded, Error> {
    let folder = on_disk(&[
        ("p.strm", statement.as_bytes()),
        (&format!("input/{name}"), bytes),
    ]);
    read::load(folder.path().join("p.strm"), &Settings::default())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn records_are_not_lines() {
    for (csv, rows) in [
        ("a,b\n1,2\n  \n3,4\n", 2),
        ("a,b\n1,\"12 High St,\nLondon, UK\"\n", 1),
        ("a,b", 0),
        ("a,b\n1,2\n3,4", 2),
        ("a,b\r\n1,2\r\n\r\n3,4\r\n\r\n", 2),
        ("a,b\r1,2\r3,4\r", 2),
        ("\u{feff}\"a\nb\",c\n\"1\n\"\"\n\",2\n", 1),
        ("a,b\n5\" disk,2\n3,4\n", 2),
    ] {
        let loaded = counted("in a.csv -> a", "a.csv", csv.as_bytes()).unwrap();
        assert_eq!(loaded.sizes[0].rows, Rows::Exactly(rows), "{csv:?}");
        assert_eq!(codes(&loaded), ["unread-queue"], "{csv:?}");
    }
}

#[test]
fn the_delimiter_says_where_a_quote_opens() {
    for (option, delimiter) in [(";", ';'), ("\\t", '\t'), ("|", '|'), (" ", ' ')] {
        let csv = format!("a{delimiter}b\n1{delimiter}\"x\ny\"\n");
        let loaded = counted(
            &format!("in a -> a delim='{option}'"),
            "a.csv",
            csv.as_bytes(),
        );
        assert_eq!(loaded.unwrap().sizes[0].rows, Rows::Exactly(1));
    }
}

#[test]
fn gzipped_files_are_counted_through_all_their_members() {
    let bytes = [gzip(b"a\n1\n"), gzip(b"2\n")].concat();
    for statement in ["in a -> a", "in a.csv -> a compress", "in a.csv.gz -> a"] {
        assert_eq!(
            counted(statement, "a.csv.gz", &bytes).unwrap().sizes[0].rows,
            Rows::Exactly(2)
        );
    }
    let cut_short = counted("in a -> a", "a.csv.gz", &bytes[..bytes.len() - 9]);
    assert_eq!(cut_short.unwrap().sizes[0].rows, Rows::Any);
}

#[test]
fn a_source_that_is_no_file_of_the_playpen_has_any_size() {
    for statement in [
        "in b -> a",
        "in a -> a db=pg",
        "in s3://a.csv -> a",
        "in var.a -> a",
    ] {
        assert_eq!(
            counted(statement, "a.csv", b"a\n1\n").unwrap().sizes[0].rows,
            Rows::Any
        );
    }
}

#[test]
fn a_count_that_cannot_be_trusted_leaves_any_size_and_names_the_cause() {
    for (csv, line, cause) in [
        ("a\n1\n\"2\n3\n", 3, "never closed"),
        ("a,b\r\n1,\"x\r\n2,y\r\n3,\"z\r\n4,w\r\n", 2, "never closed"),
        ("a,b\n1,\"x\n2,y\n3,\"z\"\n", 2, "never closed"),
        (
            "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
            1,
            "Git LFS",
        ),
        ("<!DOCTYPE html>\n<html>", 1, "web page"),
        ("", 1, "empty"),
        ("\u{feff}\r\n \r\n", 1, "empty"),
        ("a\0\n", 1, "NUL"),
        ("Loans\na,b\n1,2\n", 2, "2 here, but 1 in the header"),
    ] {
        let loaded = counted("in a -> a out a -> b", "a.csv", csv.as_bytes()).unwrap();
        assert_eq!(
            (loaded.sizes[0].rows, codes(&loaded)),
            (Rows::Any, vec!["uncounted-source"]),
            "{csv:?}"
        );
        let remark = &loaded.remarks[0];
        assert!(remark.message.contains(cause), "{remark:?}");
        assert_eq!(remark.place.as_ref().unwrap().line, line, "{csv:?}");
    }
}

#[test]
fn an_empty_record_is_counted_with_a_warning() {
    let loaded = counted("in a -> a out a -> b", "a.csv", b"a,b\n1,2\n,\n").unwrap();
    assert_eq!(
        (loaded.sizes[0].rows, codes(&loaded)),
        (Rows::Exactly(2), vec!["odd-record"])
    );
}

#[test]
fn a_long_file_is_counted_once_and_with_progress() {
    let csv = format!(
        "a,b\n{}1,\"{}\"\n",
        "1,\"\n\"\n".repeat(50_000),
        "x\n".repeat(100_000)
    );
    let folder = on_disk(&[
        ("p.strm", b"in a -> a in a -> b"),
        ("input/a.csv", csv.as_bytes()),
    ]);
    let mut done = Vec::new();
    let loaded = read::load_with(
        folder.path().join("p.strm"),
        &Settings::default(),
        &mut |counting| {
            assert_eq!(counting.total, csv.len() as u64);
            done.push(counting.done);
        },
    );
    assert_eq!(loaded.unwrap().sizes[1].rows, Rows::Exactly(50_001));
    assert!(done.len() > 4 && done.is_sorted() && done.ends_with(&[csv.len() as u64]));
}

#[test]
fn processes_that_are_read_together_read_what_they_share_once() {
    let main = b"in loans.csv -> a\nsubprocess part(a)(b)\nout b -> b.csv";
    let folder = on_disk(&[
        ("input/loans.csv", b"id,x\n1,2\n,\n"),
        ("lib/part.strm", b"node n(a)(b)"),
        ("one/p.strm", main),
        ("two/p.strm", main),
    ]);
    let (loader, mut counts) = (forebay_read::Loader::new(Default::default()), 0);
    for file in ["one/p.strm", "two/p.strm"] {
        let loaded = loader.load(&folder.path().join(file), &mut |_| {
            counts += usize::from(file == "two/p.strm");
            std::ops::ControlFlow::Continue(())
        });
        let loaded = loaded.unwrap();
        assert_eq!(loaded.sizes[0].rows, Rows::Exactly(2));
        assert_eq!(codes(&loaded), ["odd-record"]);
        // Neither the folder nor the file may be looked at again.
        _ = std::fs::remove_dir_all(folder.path().join("lib"));
        assert_eq!(loaded.process.nodes()[1].name, "n");
    }
    assert_eq!(counts, 0);
}
