//! The command's answers on processes whose verdicts and thresholds are known.

use std::path::Path;
use std::process::Command;

use forebay_reference::mesh;

/// What is wrong with the answer to one line of `expected.txt`.
fn fault(folder: &Path, line: &str) -> Option<String> {
    let (command, wanted) = line.split_once("=>").unwrap();
    let mut words: Vec<String> = command.split_whitespace().map(String::from).collect();
    let scratch = tempfile::tempdir().unwrap();
    if let Some(numbers) = words[1].strip_prefix("MESH(") {
        let n: Vec<u64> = numbers
            .trim_end_matches(')')
            .split(',')
            .map(|n| n.parse().unwrap())
            .collect();
        words[1] = scratch.path().join("mesh.yaml").display().to_string();
        std::fs::write(&words[1], mesh(n[0], n[1], n[2], n[3])).unwrap();
    }
    let mut forebay = Command::new(env!("CARGO_BIN_EXE_forebay"));
    let done = forebay
        .args(words)
        .arg("--json")
        .current_dir(folder)
        .output()
        .unwrap();
    let Ok(mut report) = serde_json::from_slice::<serde_json::Value>(&done.stdout) else {
        return Some(format!("{line}: {}", String::from_utf8_lossy(&done.stderr)));
    };
    report["exit"] = done.status.code().into();
    let status = match report["verdict"].as_str() {
        Some("safe") => 0,
        Some("unknown") => 3,
        _ => 1,
    };
    if !wanted.contains("exit=") && done.status.code() != Some(status) {
        return Some(format!(
            "{line}: {} with {}",
            report["verdict"], done.status
        ));
    }
    wanted.split_whitespace().find_map(|pair| {
        let (key, values) = pair.split_once('=').unwrap();
        let got = match key.strip_prefix('#') {
            Some(list) => report[list]
                .as_array()
                .map_or("missing".into(), |items| items.len().to_string()),
            None => report[key].to_string(),
        };
        let is_right = values
            .split('|')
            .any(|value| value == got.trim_matches('"'));
        (!is_right).then(|| format!("{line}: {key} is {got}"))
    })
}

#[test]
fn check_gives_every_known_answer() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let expected = std::fs::read_to_string(folder.join("expected.txt")).unwrap();
    let lines: Vec<&str> = expected
        .lines()
        .filter(|line| line.starts_with("check"))
        .collect();
    assert!(lines.len() > 100);
    let faults: Vec<String> = lines
        .iter()
        .filter_map(|line| fault(&folder, line))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
