//! Each command's help.

use crate::support::Folder;

#[test]
fn each_help_opens_with_its_own_description_and_its_examples_use_its_flags() {
    let folder = Folder::with(&[]);
    let overview = folder.run("--help").says(0, &[]).out;
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1);
    let commands = listed
        .map_while(|line| line.trim().split_once(' '))
        .filter(|(name, _)| *name != "help");
    let mut names = Vec::new();
    for (name, description) in commands {
        for flag in ["-h", "--help"] {
            let help = folder
                .run(&format!("{name} {flag}"))
                .says(0, &[&format!("Usage: forebay {name} ")])
                .out;
            assert_eq!(
                help.lines().next(),
                Some(description.trim()),
                "{name} {flag}"
            );
            let (options, examples) = help.split_once("Examples:").unwrap();
            let its_examples = examples
                .lines()
                .filter_map(|line| line.trim().strip_prefix(&format!("forebay {name} ")));
            let words = its_examples.flat_map(|line| {
                line.split(' ')
                    .take_while(|word| !["--", "|", "&&"].contains(word))
            });
            for flag in words.filter(|word| word.starts_with("--")) {
                assert!(options.contains(flag), "{name} has no {flag}");
            }
        }
        names.push(name);
    }
    assert_eq!(
        names,
        [
            "check", "fix", "probe", "why", "fuzz", "replay", "run", "export"
        ]
    );
}

#[test]
fn bad_usage_is_an_object_too_where_json_is_wanted() {
    let error = serde_json::json!({"message": "unexpected argument '--row' found"});
    Folder::with(&[]).reports(
        "check p.yaml --row 1",
        2,
        serde_json::json!({"error": error}),
    );
}
