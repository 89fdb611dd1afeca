//! The manual's program, with its switch set as it is in a user's tests.

mod report;

use crate::{assert_says, hang};

#[test]
fn the_manual_shows_this_program_and_its_report() {
    let found = hang(report::report).to_string();
    let (report, _) = found.split_once("FOREBAY_REPLAY").unwrap();
    let report = report.replace(&file!().replace("mod.rs", "report.rs"), "src/lib.rs");
    let manual = include_str!("../../../GUIDE.md");
    assert_says(manual, &[include_str!("report.rs"), &report]);
}
