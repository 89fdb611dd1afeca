//! Promela's statements and names, as text.

use forebay_model::Node;

/// The number keeps it unique, and the rest makes SPIN's trails readable.
pub(super) fn proctype_name(index: usize, node: &Node) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let name: String = node.name.chars().take(32).map(plain).collect();
    format!("node{index}_{name}")
}

/// Escapes whatever could end a comment or a line, or mean something to a terminal.
pub(super) fn comment_text(name: &str) -> String {
    let escape = |c: char| match c.is_alphanumeric() || " _-.,:".contains(c) {
        true => c.to_string(),
        false => c.escape_unicode().to_string(),
    };
    name.chars().map(escape).collect()
}

pub(super) fn indent(code: &str) -> String {
    let lines: Vec<String> = code.lines().map(|line| format!("  {line}")).collect();
    lines.join("\n")
}

/// Statements one after another. Empty ones are left out.
pub(super) fn sequence(statements: impl IntoIterator<Item = String>) -> String {
    let statements: Vec<String> = statements.into_iter().filter(|s| !s.is_empty()).collect();
    statements.join(";\n")
}

pub(super) fn guarded(guard: &str, body: String) -> String {
    match (body.is_empty(), body.contains('\n')) {
        (true, _) => guard.to_owned(),
        (_, true) => format!("{guard} ->\n{body}"),
        (_, false) => format!("{guard} -> {body}"),
    }
}

pub(super) fn atomic(body: String) -> String {
    format!("atomic {{\n{}\n}}", indent(&body))
}

pub(super) fn options(options: impl IntoIterator<Item = String>) -> String {
    let option = |code: String| format!(":: {}\n", code.replace('\n', "\n   "));
    options.into_iter().map(option).collect()
}

pub(super) fn one_of(choices: impl IntoIterator<Item = String>) -> String {
    format!("if\n{}fi", options(choices))
}

pub(super) fn repeat(choices: impl IntoIterator<Item = String>) -> String {
    format!("do\n{}od", options(choices))
}

pub(super) fn when(condition: &str, body: String) -> String {
    one_of([guarded(condition, body), "else".into()])
}

pub(super) fn repeat_while(condition: &str, body: String) -> String {
    repeat([guarded(condition, body), "else -> break".into()])
}
