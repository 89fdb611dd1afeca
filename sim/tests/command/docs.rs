//! Holds the manual to what the command prints. `UPDATE_DOCS=1` rewrites what differs.
//!
//! In a `console` block, each line that starts with `$ ` is run by `sh`, in a copy of the
//! repository's examples, and the lines below it are its output. A line `...` stands for any lines.
//! An earlier block of the page whose first line is a comment with only a file's name, such as
//! `# shares.yaml`, is saved as that file.

use std::path::{Path, PathBuf};

use forebay_needs::test_needing;

use crate::support::{EXAMPLE, Folder, repository};

const COPIED: [&str; 3] = ["sim/examples", "sim/gallery", "docs"];
const THROUGH_CARGO: [&str; 3] = [
    "cargo run --release -- ",
    "cargo run -q --release -- ",
    "cargo run --release -q -- ",
];

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap();
    let mut pages: Vec<_> = docs.map(|entry| entry.unwrap().path()).collect();
    pages.push(repository().join("README.md"));
    pages.retain(|page| page.extension().is_some_and(|end| end == "md") && page.exists());
    pages
}

#[test_needing(patch)]
fn console_blocks_show_what_the_command_prints() {
    let mut pages = pages();
    let only = std::env::var("PAGE").unwrap_or_default();
    pages.retain(|page| page.to_string_lossy().contains(&only));
    assert!(!pages.is_empty());
    let stale: Vec<String> = pages
        .iter()
        .filter_map(|page| difference(page, &current(page)))
        .collect();
    assert!(stale.is_empty(), "{}", stale.join("\n"));
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let (mut followed, mut broken) = (0, Vec::new());
    for page in pages() {
        let text = prose(&page);
        let links = (text.split("](").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (path, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = match path {
                "" => page.clone(),
                _ => page.with_file_name(path),
            };
            let has_heading = || (prose(&target).lines()).any(|line| is_anchor_of(wanted, line));
            if !target.exists() || !(wanted.is_empty() || has_heading()) {
                broken.push(format!("{}: {link}", page.display()));
            }
            followed += 1;
        }
    }
    assert!(followed > 50 && broken.is_empty(), "{broken:#?}");
}

/// A page without its fenced blocks.
fn prose(page: &Path) -> String {
    let text = std::fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).collect()
}

/// Whether a line is a heading to which GitHub gives this anchor.
fn is_anchor_of(anchor: &str, line: &str) -> bool {
    let words = line.trim_start_matches('#').trim().replace(' ', "-");
    let kept = words.replace(
        |sign: char| !sign.is_alphanumeric() && !"-_".contains(sign),
        "",
    );
    line.starts_with('#') && kept.to_lowercase() == anchor
}

#[test]
fn the_manuals_picture_is_what_the_command_draws() {
    let drawn = Folder::with_examples().run(&format!("export {EXAMPLE} --format svg"));
    let picture = repository().join("docs/two-output-join.svg");
    assert_eq!(difference(&picture, &drawn.says(0, &["<svg"]).out), None);
}

#[test]
fn three_dots_stand_for_any_lines_and_nothing_else_does() {
    assert!(shows(&["a", "...", "d"], &["a", "b", "c", "d"]));
    assert!(!shows(&["a", "...", "d"], &["a", "b"]));
    assert!(!shows(&["a"], &["a", "b"]));
}

/// The first line at which a file differs from what it should hold, unless it is to be rewritten.
fn difference(file: &Path, wanted: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    if text.lines().eq(wanted.lines()) {
        return None;
    } else if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(file, wanted).unwrap();
        return None;
    }
    let same = text
        .lines()
        .zip(wanted.lines())
        .take_while(|(one, other)| one == other)
        .count();
    let line = wanted.lines().nth(same).unwrap_or_default();
    Some(format!(
        "{}:{} should be (UPDATE_DOCS=1 rewrites it): {line}",
        file.display(),
        same + 1
    ))
}

/// A page with the output of its commands brought up to date.
fn current(page: &Path) -> String {
    let (text, folder) = (std::fs::read_to_string(page).unwrap(), Folder::with(&[]));
    for part in COPIED
        .iter()
        .filter(|part| repository().join(part).exists())
    {
        folder.copy(&repository().join(part), part);
    }
    let (mut lines, mut current) = (text.lines(), String::new());
    while let Some(line) = lines.next() {
        current += &format!("{line}\n");
        let Some(language) = line.strip_prefix("```") else {
            continue;
        };
        let block: Vec<&str> = lines.by_ref().take_while(|line| *line != "```").collect();
        let text: String = block.iter().map(|line| format!("{line}\n")).collect();
        if let Some(name) = block.first().and_then(|line| file_name(line)) {
            folder.write(name, &text);
        }
        current += &if language == "console" {
            session(&folder, &block)
        } else {
            text
        };
        current += "```\n";
    }
    current
}

fn file_name(line: &str) -> Option<&str> {
    let name = line.strip_prefix("# ").or(line.strip_prefix("// "))?;
    ([".yaml", ".strm"].iter().any(|end| name.ends_with(end)) && !name.contains(' '))
        .then_some(name)
}

fn session(folder: &Folder, block: &[&str]) -> String {
    let (mut told, mut moves) = (String::new(), String::new());
    for exchange in block.chunk_by(|_, next| !next.starts_with("$ ")) {
        let typed = exchange[0]
            .strip_prefix("$ ")
            .expect("a console block starts with a command");
        let command = THROUGH_CARGO
            .iter()
            .fold(typed.to_owned(), |command, cargo| {
                command.replace(cargo, "forebay ")
            });
        assert!(
            !command.starts_with("cargo "),
            "`{typed}` is not run: put it in an `sh` block"
        );
        let output = folder.shell(&format!("exec 2>&1\n{moves}{command}")).out;
        if command.starts_with("cd ") {
            moves += &format!("{command}\n");
        }
        let (shown, printed) = (
            &exchange[1..],
            Vec::from_iter(output.lines().map(str::trim_end)),
        );
        let lines = if shows(shown, &printed) {
            shown
        } else {
            &printed
        };
        told.extend(
            exchange[..1]
                .iter()
                .chain(lines)
                .map(|line| format!("{line}\n")),
        );
    }
    told
}

fn shows(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] | [""] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| shows(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && shows(rest, &printed[1..]),
    }
}
