//! The manual's examples and the committed schema are those of this code.

use std::collections::BTreeMap;
use std::path::Path;

use forebay_sim::{check, read};
use serde_json::Value;

use crate::support::*;

fn file(path: &str) -> String {
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path));
    text.unwrap().replace("\r\n", "\n")
}

#[test]
fn the_committed_schema_is_current() {
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(
            concat!(env!("CARGO_MANIFEST_DIR"), "/process.schema.json"),
            read::schema(),
        )
        .unwrap();
    }
    assert!(
        file("process.schema.json") == read::schema(),
        "run this test with UPDATE_SCHEMA=1"
    );
}

#[test]
fn the_schema_takes_the_gallery_and_refuses_slips() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let schema = serde_json::from_str(&read::schema()).unwrap();
    compiler.add_resource("urn:process", schema).unwrap();
    let index = compiler.compile("urn:process", &mut schemas).unwrap();
    let fits = |text: &str| {
        schemas
            .validate(&serde_yaml::from_str(text).unwrap(), index)
            .is_ok()
    };
    for path in read::find_processes(concat!(env!("CARGO_MANIFEST_DIR"), "/gallery")).unwrap() {
        assert!(fits(&file(path.to_str().unwrap())), "{}", path.display());
    }
    assert!(fits(crate::yaml::EVERY_KEY) && fits(crate::yaml::EVERY_STEP));
    assert!(fits(crate::services::EVERY_PART) && fits(crate::habits::ANNOTATED));
    for slip in [
        "system: {queuelimt: 9}",
        "system: {queuelimit: }",
        "system: {bufferlen: 0}",
        "nodes: {n: {read: zap}}",
        "like: java",
        "channels: {c: -1}",
        "channels: {c: {initial: 1}}",
        "permits: {p: 0}",
        "nodes: {n: {script: {select: {when: v = 1}}}}",
        "nodes: {n: {script: [recieve: q]}}",
    ] {
        assert!(!fits(slip), "{slip}");
    }
}

#[test]
fn the_reference_names_every_key_and_word_of_the_schema() {
    fn collect<'a>(schema: &'a Value, words: &mut Vec<&'a str>) {
        words.extend(schema["const"].as_str());
        words.extend(
            schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(|keys| keys.keys().map(String::as_str)),
        );
        let inside = schema
            .as_object()
            .into_iter()
            .flat_map(|keys| keys.values());
        inside
            .chain(schema.as_array().into_iter().flatten())
            .for_each(|part| collect(part, words));
    }
    let schema = serde_json::from_str(&read::schema()).unwrap();
    let mut words = Vec::new();
    collect(&schema, &mut words);
    assert!(words.len() > 40);
    let page = file("../docs/yaml.md");
    let code = page
        .lines()
        .flat_map(|line| line.split('`').skip(1).step_by(2));
    let named: Vec<&str> = code
        .flat_map(|code| code.split(|c: char| !c.is_alphabetic() && !"-$".contains(c)))
        .collect();
    words.retain(|word| !named.contains(word));
    assert_eq!(words, [""; 0]);
}

/// Each example is a fenced block. Its fence may name a file, and a verdict with its `hangs_from`
/// for the page's files so far: `yaml p.yaml may-hang 4`.
#[test]
fn the_examples_have_the_verdicts_that_they_claim() {
    for page in [
        "../docs/yaml.md",
        "../docs/services.md",
        "../docs/vor-stream.md",
    ] {
        let page = file(page);
        let (mut files, mut process, mut checked) = (BTreeMap::new(), "", 0);
        for block in page.split("```").skip(1).step_by(2) {
            let (fence, text) = block.split_once('\n').unwrap();
            let [_, name, claim @ ..] = &fence.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            files.insert(*name, text);
            if !name.ends_with(".json") && !name.contains(".forebay.") {
                process = *name;
            }
            if claim.is_empty() {
                continue;
            }
            let mut all = vec![(process, files[process])];
            all.extend(files.clone());
            let loaded = load(&all);
            let finding = check(&loaded.process);
            let from = finding
                .hangs_from
                .map(|rows| format!(" {rows}"))
                .unwrap_or_default();
            assert_eq!(
                finding.verdict.as_str().to_owned() + &from,
                claim.join(" "),
                "{text}"
            );
            checked += 1;
        }
        assert!(checked >= 2);
    }
}
