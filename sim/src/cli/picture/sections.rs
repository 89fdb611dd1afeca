//! The text beside the page's picture.

use forebay_engine::fix::Remedy;
use forebay_engine::other_hangs::OtherHang;
use forebay_model::process::Place;
use forebay_model::words;
use forebay_sim::Passage;

use super::markup::{marked, markup};
use super::parts::Item;
use crate::cli::render::{advice, fixed, prose, story, text};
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
    facts.map(|own| format!("<p>{}</p>", fact(own))).collect()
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
    sentences.map(|wait| wait_button(report, wait)).collect()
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
    let entry = |other: &OtherHang| {
        let waits = words::cycle(process, &other.cycle, &other.last).into_iter();
        let waits: String = waits.map(|wait| wait_button(report, wait)).collect();
        format!(
            "<b>{}</b>{waits}",
            sentence(&prose::other_hang(process, other))
        )
    };
    report.other_hangs.iter().map(entry).collect()
}

/// A sentence that leads to its node in the picture.
fn wait_button(report: &Report, (node, told): (usize, String)) -> String {
    let id = Item::Node(node).id();
    format!(
        r#"<button data-show="{id}">{}{}</button>"#,
        sentence(&told),
        place(report.shown().0.nodes()[node].place.as_ref())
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
        let mut advice = advice::remedy(&report.loaded, fix, remedy);
        advice.details.extend(patched.as_ref().map_or_else(
            |why| Some(format!("no patch: {why}")),
            fixed::where_to_apply,
        ));
        let details = advice
            .details
            .iter()
            .map(|detail| format!("<p>{}</p>", sentence(detail)));
        let diff = patched.as_ref().map_or(&[][..], |patch| &patch.diff);
        format!(
            r#"<b>{}</b>{}<pre class="patch">{}</pre>"#,
            sentence(&advice.title),
            String::from_iter(details),
            diff_lines(diff)
        )
    };
    fix.each().map(entry).collect()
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
