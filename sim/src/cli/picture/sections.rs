//! The text beside the page's picture.

use forebay_engine::fix::Remedy;
use forebay_engine::other_hangs::OtherHang;
use forebay_model::process::Place;
use forebay_model::words;
use forebay_read::edit::Patch;
use forebay_sim::Passage;
use serde_json::Value;

use super::markup::{marked, markup};
use super::parts::Item;
use crate::cli::render::{advice, json_text, prose, story, text};
use crate::report::{Patched, Report};

/// The facts that stand beside the headline.
const HEADLINE_TOPICS: [&str; 3] = ["size", "headroom", "doubt"];
/// The lines told of the round that a livelock repeats.
const ROUND_LINES: usize = 60;

pub fn sentence(text: &str) -> String {
    marked(text, "code")
}

fn fact((topic, fact): (&str, String)) -> String {
    format!("<b>{topic}:</b> {}", sentence(&fact))
}

pub fn beside_the_headline(report: &Report) -> String {
    let facts = prose::facts(report)
        .into_iter()
        .filter(|(topic, _)| HEADLINE_TOPICS.contains(topic));
    facts
        .map(|entry| format!("<p>{}</p>", fact(entry)))
        .collect()
}

/// `round` is what a livelock repeats.
pub fn all(report: &Report, round: &[Passage]) -> String {
    let mut facts = prose::facts(report);
    facts.retain(|(topic, _)| !HEADLINE_TOPICS.contains(topic));
    if let (Some(fix), Some(_)) = (&report.fix, &report.finding.hang) {
        facts.extend(advice::facts(&report.loaded, fix));
    }
    let facts = facts.into_iter().map(fact);
    let remarks = report.loaded.remarks.iter().map(|remark| {
        format!(
            "<b>{}:</b> {}{}",
            text::remark_level(remark),
            sentence(&remark.message),
            place(remark.place.as_ref())
        )
    });
    [
        section(
            if report.shown().1.is_some_and(|hang| hang.panic.is_some()) {
                "What panics"
            } else if round.is_empty() {
                "Who waits for whom"
            } else {
                "Who never finishes"
            },
            "ol",
            waits(report),
        ),
        section(
            "The round that repeats for ever",
            "ol",
            repeated(report, round),
        ),
        section("Remedies", "ol", remedies(report)),
        section("Other hangs", "ul", other_hangs(report)),
        section("Details", "ul", facts.chain(remarks).collect()),
        section("Assumptions", "ul", assumptions(report)),
    ]
    .concat()
}

fn section(heading: &str, list: &str, entries: Vec<String>) -> String {
    let entries: String = entries
        .iter()
        .map(|entry| format!("<li>{entry}</li>\n"))
        .collect();
    if entries.is_empty() {
        return entries;
    }
    format!("<section><h2>{heading}</h2>\n<{list}>\n{entries}</{list}></section>\n")
}

fn place(place: Option<&Place>) -> String {
    place.map_or_else(String::new, |place| {
        let file = place.file.file_name().unwrap_or_default().to_string_lossy();
        format!(" <small>{}:{}</small>", markup(&file), place.line)
    })
}

fn waits(report: &Report) -> Vec<String> {
    let (process, hang) = report.shown();
    let sentences = hang.into_iter().flat_map(|hang| words::hang(process, hang));
    sentences
        .map(|sentence| wait(report, sentence, None))
        .collect()
}

fn repeated(report: &Report, round: &[Passage]) -> Vec<String> {
    let mut lines = Vec::new();
    story::narrate(report.shown().0, round, 0, &mut lines);
    if lines.len() > ROUND_LINES {
        lines.splice(
            ROUND_LINES..,
            ["and more, which `forebay replay --all` tells".to_owned()],
        );
    }
    lines
        .iter()
        .map(|line| format!(r#"<span class="step">{}</span>"#, sentence(line.trim_end())))
        .collect()
}

fn other_hangs(report: &Report) -> Vec<String> {
    let process = &report.loaded.process;
    let entry = |(index, other): (usize, &OtherHang)| {
        let waits = words::cycle(process, &other.cycle, &other.last).into_iter();
        let waits: String = waits
            .map(|sentence| wait(report, sentence, Some(index)))
            .collect();
        format!(
            "<b>{}</b>{waits}",
            sentence(&prose::other_hang(process, other))
        )
    };
    report.other_hangs.iter().enumerate().map(entry).collect()
}

/// A sentence that leads to its node in the picture, at the first hang or at an `other` one. It
/// stands beside its button, since text within one cannot be selected.
fn wait(report: &Report, (node, told): (usize, String), other: Option<usize>) -> String {
    let (id, node) = (Item::Node(node).id(), &report.shown().0.nodes()[node]);
    let other = other.map_or_else(String::new, |index| format!(r#" data-other="{index}""#));
    format!(
        r#"<p class="wait">{}{} <button data-show="{id}"{other} aria-label="Show {}">Show</button></p>"#,
        sentence(&told),
        place(node.place.as_ref()),
        markup(&node.name)
    )
}

fn remedies(report: &Report) -> Vec<String> {
    let is_in_doubt = report.finding.withheld.is_some() && report.finding.hang.is_none();
    let Some(fix) = report
        .fix
        .as_ref()
        .filter(|fix| !fix.remedies.is_empty() && !is_in_doubt)
    else {
        return Vec::from_iter(prose::help(report).map(|help| sentence(&help)));
    };
    let entry = |(remedy, patched): (&Remedy, &Patched)| {
        let advice = advice::remedy(&report.loaded, fix, remedy);
        let no_patch = patched.as_ref().err().map(|why| format!("no patch: {why}"));
        let details = (advice.details.into_iter().chain(no_patch))
            .map(|detail| format!("<p>{}</p>", sentence(&detail)));
        format!(
            "<b>{}</b>{}{}",
            sentence(&advice.title),
            String::from_iter(details),
            patched.as_ref().map(patch).unwrap_or_default()
        )
    };
    fix.each().map(entry).collect()
}

/// What is shown of a patch has its line ends and control characters changed, so the exact text goes
/// with it, as a JSON string.
fn patch(patch: &Patch) -> String {
    let lines = diff_lines(&patch.diff);
    let Ok(exact) = str::from_utf8(&patch.diff) else {
        let why = "A clipboard cannot hold this patch, since its files are not in UTF-8. `forebay fix` lists it, and prints it with `--patch K`.";
        return format!("<pre>{lines}</pre><p>{}</p>", sentence(why));
    };
    format!(
        r#"<pre class="patch" data-text="{}">{lines}</pre><p><button class="copy">Copy</button> <output></output> {}</p>"#,
        markup(&json_text::harmless(&Value::from(exact).to_string())),
        sentence(&where_to_apply(patch))
    )
}

/// The page may be read on another machine, so it names no absolute path.
fn where_to_apply(patch: &Patch) -> String {
    let ran = "where `forebay check` ran";
    let way = match patch.folder.as_os_str().is_empty() {
        true => ran.to_owned(),
        false => format!("`{}` from {ran}", patch.folder.display()),
    };
    let folder = match &patch.landmark {
        Some(landmark) => format!("that holds `{}`, which is {way}", landmark.display()),
        None => way,
    };
    format!("Give it to `git apply` or `patch -p1` in the folder {folder}.")
}

fn diff_lines(diff: &[u8]) -> String {
    let line = |line: &str| {
        let text = Vec::from_iter(line.split('\t').map(markup)).join("\t");
        match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => text + "\n",
            [b'+', ..] => format!("<ins>{text}</ins>\n"),
            [b'-', ..] => format!("<del>{text}</del>\n"),
            _ => text + "\n",
        }
    };
    String::from_utf8_lossy(diff).lines().map(line).collect()
}

fn assumptions(report: &Report) -> Vec<String> {
    let mut entries = Vec::new();
    for relevant in &report.assumptions {
        let turn = prose::turn(report, relevant)
            .map(|turn| format!("<p><b>but {}</b></p>", sentence(&turn)));
        entries.push(format!(
            "{}{}{}<pre>{}</pre>",
            sentence(&relevant.assumption.text),
            place(relevant.assumption.place.as_ref()),
            turn.unwrap_or_default(),
            markup(relevant.override_line()),
        ));
    }
    if !report.alternatives_decided {
        entries.push("not every alternative was decided".into());
    }
    let note = prose::where_to_override(&report.loaded).filter(|_| !entries.is_empty());
    entries.extend(note.map(|note| sentence(&note)));
    entries
}
