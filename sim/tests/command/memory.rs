//! `fix --memory`.

use forebay_needs::test_needing;

use serde_json::json;

use crate::support::{EXAMPLE, Folder, JOIN, ZIP};

fn sized(process: &str) -> Folder {
    Folder::with(&[(
        "p.yaml",
        &process.replace("system: {", "system: {rowbytes: 100, "),
    )])
}

#[test_needing(patch)]
fn the_longest_buffers_fill_the_budget() {
    // Each of two queues holds a buffer, and has one at either end.
    let folder = sized(ZIP);
    let remedy = json!({"kind": "memory", "longest": true, "any_size": true, "bytes": 1_048_200});
    let wanted = json!({"bufferlen": 1_747, "queuelimit": 1_747, "memory": {"estimated": false}, "remedies": [remedy]});
    folder.reports("fix p.yaml --memory 1MiB", 0, wanted);
    folder.cure("p.yaml", "--memory 1MiB --patch");
    assert!(
        folder
            .read("p.yaml")
            .starts_with("system: {rowbytes: 100, bufferlen: 1747, queuelimit: 1747}\n")
    );
}

#[test_needing(patch)]
fn a_yaml_process_gets_room_only_where_it_is_needed() {
    let folder = sized(JOIN);
    let (_, report) = folder.json("fix p.yaml --rows 1e6 --memory 110MB");
    assert_eq!(
        report["remedies"][0]["limits"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["probe"]
    );
    assert!(report["bufferlen"].as_u64().unwrap() >= 20_000, "{report}");
    assert!(report["memory"]["bytes"].as_u64().unwrap() <= 110_000_000);
    folder.cure("p.yaml --rows 1e6", "--memory 110MB --patch");
}

#[test_needing(patch)]
fn where_nothing_fits_the_least_that_does_is_given() {
    let folder = Folder::with_examples();
    let wanted =
        json!({"queuelimit": null, "remedies": [], "memory": {"fits": false, "estimated": true}});
    let least = folder.reports(
        &format!("fix {EXAMPLE} --rows 1e6 --memory 1KiB"),
        1,
        wanted,
    )["memory"]["least"]["bytes"]
        .as_u64()
        .unwrap();
    folder
        .run(&format!("fix {EXAMPLE} --rows 1e6 --memory {}", least - 1))
        .says(
            1,
            &[
                "estimated from the length of the CSV records",
                &least.to_string(),
            ],
        );
    folder.cure(
        &format!("{EXAMPLE} --rows 1e6"),
        &format!("--memory {least} --patch"),
    );
}

#[test_needing(patch)]
fn a_record_is_measured_and_a_join_is_as_wide_as_its_tables() {
    let stream = "in a.csv -> a\nin b.csv -> b\nsql select * from a join b using(id) into c;\nout c -> c.csv\n";
    let folder = Folder::with(&[
        ("p.strm", stream),
        ("input/a.csv", "a_long_header\n123456789\n"),
        ("input/b.csv", "id\n1234\n1234\n"),
    ]);
    let wanted = json!({"bufferlen": 7, "memory": {"record_bytes": {"a": 10, "b": 5}, "bytes": 3 * 7 * (10 + 5 + 15)}});
    folder.reports("fix p.strm --memory 700", 0, wanted);
    folder.cure("p.strm", "--memory 700 --patch");
    assert_eq!(
        folder.read("input/joboptions.json"),
        "{\"system\": {\"bufferlen\": 7, \"queuelimit\": 7}}\n"
    );
}

#[test]
fn it_needs_row_sizes_and_a_need_that_is_bounded() {
    Folder::with(&[("p.yaml", JOIN)])
        .run("fix p.yaml --memory 1GiB")
        .says(2, &["rowbytes: 200"]);
    sized(JOIN)
        .run("fix p.yaml --memory 1GiB")
        .says(1, &["no amount of memory"]);
    sized(JOIN)
        .run("fix p.yaml --memory lots")
        .says(2, &["such as 2GiB"]);
}
