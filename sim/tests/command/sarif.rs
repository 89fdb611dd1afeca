//! SARIF, held against OASIS's schema of version 2.1.0.

use serde_json::{Value, json};

use crate::support::{EXAMPLE, Folder, JOIN, Ran, ZIP, assert_has};

fn is_valid(log: &Value) -> Result<(), String> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let schema = serde_json::from_str(include_str!("sarif-schema-2.1.0.json")).unwrap();
    compiler.enable_format_assertions();
    compiler.add_resource("urn:sarif", schema).unwrap();
    let index = compiler.compile("urn:sarif", &mut schemas).unwrap();
    schemas
        .validate(log, index)
        .map_err(|error| format!("{error:#}"))
}

/// The one run of a valid log.
pub fn run_of(ran: &Ran) -> Value {
    let log: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(is_valid(&log), Ok(()));
    log["runs"][0].clone()
}

fn at(uri: &str, line: u64) -> Value {
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}})
}

#[test]
fn the_schema_refuses_a_wrong_log() {
    let ran = Folder::with_examples().run(&format!("check {EXAMPLE} --sarif"));
    let wrong = ran
        .out
        .replace(r#""level": "error""#, r#""level": "fatal""#);
    assert!(is_valid(&serde_json::from_str(&wrong).unwrap()).is_err());
}

#[test]
fn a_hang_points_at_its_statements() {
    let ran = Folder::with_examples()
        .run(&format!("check ./{EXAMPLE} --rows any --sarif"))
        .says(1, &[]);
    let result = json!({"ruleId": "may-hang", "level": "error", "locations": [at(EXAMPLE, 5)], "relatedLocations": [at(EXAMPLE, 5), at(EXAMPLE, 6)]});
    assert_has(
        &run_of(&ran),
        json!({"results": [result], "tool": {"driver": {"rules": [{"id": "may-hang"}]}}}),
    );
    assert!(
        ran.err.contains("can hang from 101 rows"),
        "a CI log shows why it failed"
    );
}

#[test]
fn the_message_links_each_related_location_and_the_fix_cures_the_file() {
    let folder = Folder::with_examples();
    let text = folder.read(EXAMPLE).trim_end().to_owned();
    folder.write(EXAMPLE, &text);
    let result = &run_of(&folder.run(&format!("check {EXAMPLE} --rows any --sarif")))["results"][0];
    for related in result["relatedLocations"].as_array().unwrap() {
        let link = format!(
            "[{}]({})",
            related["message"]["text"].as_str().unwrap(),
            related["id"]
        );
        assert!(
            result["message"]["text"].as_str().unwrap().contains(&link),
            "{result:#}"
        );
        assert_eq!(
            related["physicalLocation"]["region"]
                .as_object()
                .unwrap()
                .len(),
            4
        );
    }
    let change = &result["fixes"][0]["artifactChanges"][0];
    assert_eq!(change["artifactLocation"]["uri"], EXAMPLE);
    let mut fixed = text.clone();
    for replacement in change["replacements"].as_array().unwrap().iter().rev() {
        let offset = |end: &str| {
            let [line, column] = ["Line", "Column"].map(|unit| {
                replacement["deletedRegion"][format!("{end}{unit}")]
                    .as_u64()
                    .unwrap() as usize
                    - 1
            });
            text.split_inclusive('\n')
                .take(line)
                .map(str::len)
                .sum::<usize>()
                + column
        };
        fixed.replace_range(
            offset("start")..offset("end"),
            replacement["insertedContent"]["text"].as_str().unwrap(),
        );
    }
    folder.write(EXAMPLE, fixed);
    folder
        .run(&format!("check {EXAMPLE} --rows any"))
        .says(0, &[]);
}

#[test]
fn several_files_share_one_log() {
    let folder = Folder::with(&[
        ("in/a b#ü.yaml", "nodes:\n  a: {out: q, rowz: 1}\n"),
        ("in/safe.yaml", ZIP),
        ("in/unread.yaml", "nodes:\n  a: {out: q}\n"),
    ]);
    let results = json!([
        {"ruleId": "bad-input", "locations": [at("in/a%20b%23%C3%BC.yaml", 2)]},
        {"ruleId": "unread-queue", "level": "warning", "locations": [at("in/unread.yaml", 2)]},
    ]);
    let run = run_of(&folder.run("check in --sarif").says(2, &[]));
    assert_has(
        &run,
        json!({"results": results, "invocations": [{"executionSuccessful": true}]}),
    );
}

#[test]
fn safe_has_no_result_and_unknown_is_a_warning() {
    let folder = Folder::with(&[("p.yaml", ZIP)]);
    assert_eq!(
        run_of(&folder.run("check p.yaml --sarif").says(0, &[]))["results"],
        json!([])
    );
    let unknown = run_of(&folder.run("check p.yaml --sarif --steps 1").says(3, &[]));
    assert_has(
        &unknown,
        json!({"results": [{"ruleId": "unknown", "level": "warning"}]}),
    );
}

#[test]
fn a_log_keeps_to_githubs_limit_and_loses_no_verdict() {
    let outputs = Vec::from_iter((0..2_600).map(|queue| format!("q{queue}"))).join(", ");
    let unread = format!("nodes: {{load: {{out: [{outputs}]}}}}");
    let folder = Folder::with(&[("a.yaml", &unread), ("b.yaml", &unread), ("z.yaml", JOIN)]);
    let log: Value = serde_json::from_str(&folder.run("check . --sarif").says(1, &[]).out).unwrap();
    let run = &log["runs"][0];
    assert_eq!(run["results"].as_array().unwrap().len(), 5_000);
    assert_eq!(run["results"][0]["ruleId"], "may-hang");
    let told = &run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"];
    assert!(told.as_str().unwrap().starts_with("201 results"), "{told}");
    let mut short = log.clone();
    short["runs"][0]["results"] = json!([]);
    assert_eq!(is_valid(&short), Ok(()));
}
