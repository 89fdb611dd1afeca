//! The file that a run leaves.

use std::process::Command;

use forebay_read::recording::Recording;

/// The recording of a program, as far as its header says that it goes.
fn recorded(program: &str, rows: u64) -> Vec<u8> {
    let (folder, mut words) = (
        tempfile::tempdir().unwrap(),
        crate::player::command(program),
    );
    *words.last_mut().unwrap() = rows.to_string().into();
    Command::new(&words[0])
        .args(&words[1..])
        .env("FOREBAY_RECORD", folder.path())
        .output()
        .unwrap();
    let file = folder.path().read_dir().unwrap().next().unwrap().unwrap();
    let mut bytes = std::fs::read(file.path()).unwrap();
    bytes.truncate(8 * u64::from_le_bytes(bytes[16..24].try_into().unwrap()) as usize);
    bytes
}

#[test]
fn a_hundred_times_the_rows_take_no_more_room() {
    for program in ["queues-zip", "header-batches-trailer"] {
        let (few, many) = (recorded(program, 60), recorded(program, 6_000));
        assert!(
            many.len() <= few.len() + 400,
            "{program}: {} and {}",
            few.len(),
            many.len()
        );
        assert!(Recording::parse(&many).unwrap().sent().contains(&6_000));
    }
    let (few, many) = (
        recorded("task-for-each", 2_000),
        recorded("task-for-each", 5_000),
    );
    assert!(
        many.len() < 2 * few.len(),
        "{} and {}",
        few.len(),
        many.len()
    );
}

#[test]
fn a_crash_leaves_all_that_was_done() {
    assert_eq!(
        Recording::parse(&recorded("crashes", 1_234))
            .unwrap()
            .sent(),
        [1_234]
    );
}

#[test]
fn another_version_and_a_short_file_are_refused_by_name() {
    let mut bytes = recorded("queues-zip", 60);
    let refusal = |bytes: &[u8]| Recording::parse(bytes).unwrap_err().message;
    assert!(refusal(&bytes[..bytes.len() - 8]).contains("damaged at byte 16"));
    assert_eq!(refusal(b"rows\n1\n"), "this is not a recording");
    for version in [0, 200] {
        bytes[8] = version;
        // Another version may have a shorter header.
        for bytes in [&bytes[..], &bytes[..16]] {
            assert!(refusal(bytes).contains(&format!("recorder writes format {version},")));
        }
    }
}
