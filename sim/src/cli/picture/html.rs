//! A report as one page that needs no network.

use std::collections::{BTreeSet, HashMap};

use forebay_sim::other_hangs::OtherHang;
use forebay_sim::process::Place;
use forebay_sim::words;
use forebay_sim::{Frame, Node, Process, frames};
use serde_json::{Map, Value, json};

use super::look::Look;
use super::markup::{marked, markup};
use super::parts::Item;
use super::scene::Scene;
use super::svg;
use crate::cli::render::{advice, prose, text};
use forebay_sim::report::Report;

/// The stops of the slider.
const MOMENTS: usize = 101;
/// A process with more nodes opens on those that hang.
const NODES_AT_A_GLANCE: usize = 8;

const PIPELINE_LEGEND: &str = "Rounded boxes are nodes and square ones are queues, drawn once for each reader. Rows follow the arrows; a dashed arrow is a signal.";
const SERVICE_LEGEND: &str = "Rounded boxes are nodes and square ones are channels or queues. Items follow the solid arrows. Dotted arrows lead from permits and variables to those who wait for them, and dashed ones are named.";

pub fn page(report: &Report) -> String {
    let (process, hang) = (&report.loaded.process, report.finding.hang.as_ref());
    let moments = hang.map_or_else(Vec::new, |hang| {
        frames(process, &hang.witness, MOMENTS).expect("the engine's witness follows the rules")
    });
    let mut views = vec![("whole", "Whole process", Scene::drawable(process, hang))];
    if let Some(hang) = hang.filter(|_| process.nodes().len() > NODES_AT_A_GLANCE) {
        views.insert(0, ("hang", "The hang", Scene::of_hang(process, hang)));
    }
    let (mut buttons, mut pictures, mut items) = (String::new(), String::new(), BTreeSet::new());
    for (id, label, scene) in &views {
        let hidden = if pictures.is_empty() { "" } else { " hidden" };
        if views.len() > 1 {
            buttons += &format!(r#"<button data-view="{id}">{label}</button>"#);
        }
        let caption = Vec::from_iter(svg::left_out(scene).filter(|_| *id == "whole"));
        pictures += &format!(
            "<div class=\"view\"{hidden}>{}</div>\n",
            svg::draw(scene, &moments, id, &caption, "")
        );
        items.extend(&scene.items);
    }
    let verdict = report.finding.verdict.as_str();
    let run = run(process, &items, &moments)
        .to_string()
        .replace('<', "\\u003c");
    fill(
        include_str!("page.html"),
        &[
            ("name", &markup(process.name())),
            (
                "style",
                &format!("{}{}", include_str!("page.css"), svg::STYLE),
            ),
            ("verdict", verdict),
            ("title", &sentence(&prose::title(report))),
            ("buttons", &buttons),
            ("pictures", &pictures),
            (
                "legend",
                if process.is_service() {
                    SERVICE_LEGEND
                } else {
                    PIPELINE_LEGEND
                },
            ),
            ("sections", &sections(report)),
            ("run", &run),
            ("script", include_str!("page.js")),
        ],
    )
}

/// Fills each `{{key}}` in one pass, so that users' text is never taken for one.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let values: HashMap<&str, &str> = values.iter().copied().collect();
    let part = |part: &str| match part.split_once("}}") {
        Some((key, rest)) => format!("{}{rest}", values[key]),
        None => part.to_owned(),
    };
    template.split("{{").map(part).collect()
}

/// What page.js calls a `Run`.
fn run(process: &Process, items: &BTreeSet<Item>, moments: &[Frame]) -> Value {
    let (mut looks, mut known) = (Vec::new(), HashMap::new());
    let mut index = |look: Look| {
        *known.entry(look).or_insert_with_key(|look| {
            looks.push(json!({"state": look.state, "text": look.text, "fill": look.fill}));
            looks.len() - 1
        })
    };
    let mut history = |item: Item| -> Value {
        moments
            .iter()
            .map(|frame| index(Look::of(process, item, Some(frame))))
            .collect()
    };
    let items: Map<_, _> = items
        .iter()
        .map(|&item| (item.id(), history(item)))
        .collect();
    let has_source = process.nodes().iter().any(Node::is_source);
    let written = |(position, frame): (usize, &Frame)| {
        if !has_source {
            return format!("moment {} of {}", position + 1, moments.len());
        }
        let rows: u128 = frame.made.iter().map(|&rows| u128::from(rows)).sum();
        format!("{} rows from the sources", words::number(rows))
    };
    json!({"moments": moments.iter().enumerate().map(written).collect::<Value>(), "looks": looks, "items": items})
}

fn sentence(text: &str) -> String {
    marked(text, "code")
}

fn sections(report: &Report) -> String {
    let mut facts = prose::facts(report);
    if let (Some(fix), Some(_)) = (&report.fix, &report.finding.hang) {
        facts.extend(advice::facts(&report.loaded, fix));
    }
    let facts = facts
        .into_iter()
        .map(|(topic, fact)| format!("<b>{topic}:</b> {}", sentence(&fact)));
    let remarks = report.loaded.remarks.iter().map(|remark| {
        format!(
            "<b>{}:</b> {}{}",
            text::remark_level(remark),
            sentence(&remark.message),
            place(remark.place.as_ref())
        )
    });
    [
        section("Who waits for whom", "ol", waits(report)),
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
    let hang = report.finding.hang.iter();
    let sentences = hang.flat_map(|hang| words::hang(&report.loaded.process, hang));
    sentences.map(|wait| wait_button(report, wait)).collect()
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
        place(report.place_of(node))
    )
}

fn remedies(report: &Report) -> Vec<String> {
    let Some(fix) = report.fix.as_ref().filter(|fix| !fix.remedies.is_empty()) else {
        return Vec::from_iter(prose::help(report).map(|help| sentence(&help)));
    };
    let entry = |remedy| {
        let advice = advice::remedy(&report.loaded, fix, remedy);
        let details: String = advice
            .details
            .iter()
            .map(|detail| format!("<p>{}</p>", sentence(detail)))
            .collect();
        let paste: Vec<String> = advice.paste.iter().map(|line| markup(line)).collect();
        format!(
            "<b>{}</b>{details}<pre>{}</pre>",
            sentence(&advice.title),
            paste.join("\n")
        )
    };
    fix.remedies.iter().map(entry).collect()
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
