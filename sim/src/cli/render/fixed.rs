//! What `fix` prints.

use annotate_snippets::Level;
use forebay_model::words::{count, printable};
use forebay_read::Loaded;
use forebay_read::edit::Patch;
use forebay_sim::{Verdict, Withheld};

use super::memory::Budgeted;
use super::snippet::Diagnostic;
use super::{advice, prose, text};
use crate::cli::status::Status;
use crate::report::Cures;

/// The changed lines that are shown of one patch.
const LINES_SHOWN: usize = 12;

pub struct Fixed {
    /// Of the process as it is.
    pub verdict: Verdict,
    /// Why it is not called safe, where it is so as written.
    pub withheld: Option<Withheld>,
    pub cures: Cures,
    /// Whether each change that was tried was decided.
    pub complete: bool,
    pub interrupted: bool,
    pub budgeted: Option<Budgeted>,
}

pub fn text(loaded: &Loaded, fixed: &Fixed, status: Status) -> String {
    let mut told = head(loaded, fixed, status).render();
    for ((remedy, patched), number) in fixed.cures.each().zip(1..) {
        let advice = advice::remedy(loaded, &fixed.cures, remedy);
        let mut notes = advice.details;
        let lines = match patched {
            Ok(patch) => {
                notes.extend(where_to_apply(patch));
                notes.push(format!("`--patch {number}` prints this edit:"));
                changed_lines(patch)
            }
            Err(why) => {
                notes.push(format!("no patch: {why}"));
                Vec::new()
            }
        };
        told += &format!("\n{number}. {}\n", printable(&advice.title));
        for (indent, line) in notes
            .iter()
            .map(|note| (3, note))
            .chain(lines.iter().map(|line| (5, line)))
        {
            told += &format!("{:indent$}{}\n", "", printable(line));
        }
    }
    told
}

fn head(loaded: &Loaded, fixed: &Fixed, status: Status) -> Diagnostic {
    let Fixed {
        verdict,
        cures,
        budgeted,
        ..
    } = fixed;
    let level = match status {
        Status::Fine => Level::NOTE,
        Status::Hang => Level::ERROR,
        _ => Level::WARNING,
    };
    let headline = budgeted.as_ref().map_or_else(
        || advice::headline(loaded, *verdict, cures),
        |budgeted| budgeted.headline(loaded),
    );
    let mut head = Diagnostic::new(level.with_name("fix"), &headline);
    let now = match verdict {
        Verdict::Safe => "it is safe",
        Verdict::Hangs | Verdict::MayHang => "it can hang",
        Verdict::Unknown if fixed.withheld.is_some() => "it has no hang as written",
        Verdict::Unknown => "it was not decided",
    };
    let settings = prose::settings(loaded).map(|settings| format!(" with {settings}"));
    head.line("now", &format!("{now}{}", settings.unwrap_or_default()));
    if let Some(withheld) = &fixed.withheld {
        head.line(
            "doubt",
            &format!("{}; {}", withheld.summary(), withheld.help()),
        );
    }
    for (topic, fact) in advice::facts(loaded, cures)
        .into_iter()
        .chain(budgeted.iter().flat_map(Budgeted::facts))
    {
        head.line(topic, &fact);
    }
    for (remedy, why) in &cures.left_out {
        let title = advice::remedy(loaded, cures, remedy).title;
        head.line("left out", &format!("{title}, since {why}"));
    }
    if fixed.interrupted {
        head.line("note", "stopped by Ctrl-C; this is what was known by then");
    } else if !fixed.complete && !cures.remedies.is_empty() {
        head.line(
            "note",
            "some changes were not decided; a larger `--steps` may find more remedies",
        );
    }
    text::remarks(&mut head, loaded);
    if cures.remedies.is_empty() && budgeted.is_none() && fixed.withheld.is_none() {
        head.line("help", advice::no_remedy(*verdict, cures, fixed.complete));
    }
    head
}

pub fn where_to_apply(patch: &Patch) -> Option<String> {
    let folder = patch.folder.display();
    (!patch.folder.as_os_str().is_empty()).then(|| {
        format!("the files are outside this folder, so apply it with `patch -p1 -d {folder}`")
    })
}

/// Each file's name, and the lines that leave it and join it.
fn changed_lines(patch: &Patch) -> Vec<String> {
    let mut lines = Vec::new();
    for file in &patch.files {
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes)
                .replace(['\0', '\u{feff}'], "")
                .replace('\t', " ")
        };
        let before = text(file.before.as_deref().unwrap_or_default());
        let before = Vec::from_iter(before.split('\n'));
        lines.push(file.path.display().to_string());
        for (gone, new) in file.replacements() {
            lines.extend(
                before[gone]
                    .iter()
                    .map(|line| format!("- {}", line.trim_end())),
            );
            lines.extend(text(&new).lines().map(|line| format!("+ {line}")));
        }
    }
    if lines.len() > LINES_SHOWN + 1 {
        let rest = lines.split_off(LINES_SHOWN).len() as u64;
        lines.push(format!("and {}", count(rest, "more line")));
    }
    lines
}
