//! A report as one page that needs no network.

use std::collections::{BTreeSet, HashMap};

use forebay_engine::other_hangs::OtherHang;
use forebay_model::replay::frames_of_round;
use forebay_model::words;
use forebay_sim::{Blocked, Cause, Frame, Hang, Node, Passage, Process, frames};
use serde_json::{Map, Value, json};

use super::look::Look;
use super::markup::markup;
use super::parts::{Item, Kind};
use super::scene::Scene;
use super::{sections, svg};
use crate::cli::render::prose;
use crate::report::Report;

/// The stops of the slider.
const MOMENTS: usize = 101;
/// A process with more nodes opens on those that hang.
const NODES_AT_A_GLANCE: usize = 8;

const FOLLOWS_THE_RULES: &str = "the engine's witness follows the rules";

pub fn page(report: &Report) -> String {
    let (process, hang) = report.shown();
    let mut moments = hang.map_or_else(Vec::new, |hang| {
        frames(process, &hang.witness, MOMENTS).expect(FOLLOWS_THE_RULES)
    });
    let (until_the_hang, mut round) = (moments.len(), Vec::new());
    let livelock = hang.filter(|hang| hang.cause == Cause::Livelock);
    if let Some(hang) = livelock {
        let going_round =
            frames_of_round(process, &hang.witness, MOMENTS).expect(FOLLOWS_THE_RULES);
        moments.extend(going_round.into_iter().skip(1));
        round = round_of(process, hang);
    }
    // The picture has room for what the other hangs say too, and is drawn at the last of these.
    let others = report.other_hangs.iter().map(|other| (*other.last).clone());
    let frames = Vec::from_iter(others.chain(moments.iter().cloned()));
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
            svg::draw(scene, &frames, id, &caption, "")
        );
        items.extend(&scene.items);
    }
    let verdict = prose::answer(report);
    let run = run(
        process,
        &items,
        &moments,
        until_the_hang,
        &report.other_hangs,
    );
    let run = run.to_string().replace('<', "\\u003c");
    fill(
        include_str!("page.html"),
        &[
            ("name", &markup(process.name())),
            (
                "style",
                &[
                    include_str!("page.css"),
                    svg::STYLE,
                    include_str!("media.css"),
                ]
                .concat(),
            ),
            ("verdict", verdict),
            ("title", &sections::sentence(&prose::title(report))),
            ("onset", &sections::beside_the_headline(report)),
            ("end", if livelock.is_some() { "Round" } else { "Hang" }),
            ("buttons", &buttons),
            ("pictures", &pictures),
            ("legend", &legend(&views[views.len() - 1].2)),
            ("sections", &sections::all(report, &round)),
            ("run", &run),
            ("script", include_str!("page.js")),
        ],
    )
}

fn round_of(process: &Process, hang: &Hang) -> Vec<Passage> {
    match forebay_model::replay::story(process, &hang.witness)
        .expect(FOLLOWS_THE_RULES)
        .pop()
    {
        Some(Passage::Forever(round)) => round,
        _ => Vec::new(),
    }
}

/// Explains the marks that the picture has, and no others.
fn legend(scene: &Scene<'_>) -> String {
    let has = |is_it: fn(Kind) -> bool| scene.links.iter().any(|link| is_it(link.kind));
    let flow = match scene.process.is_service() {
        true => "Square ones are channels or queues, and items follow the solid arrows.",
        false => {
            "Square ones are queues, drawn once for each reader, and rows follow the solid arrows."
        }
    };
    let cause = scene.hang.map(|hang| hang.cause);
    let sentences = [
        (true, "Rounded boxes are nodes."),
        (has(|kind| kind == Kind::Flow), flow),
        (
            has(|kind| matches!(kind, Kind::Signal(_))),
            "A dashed arrow is a signal, and has its name.",
        ),
        (
            has(|kind| kind == Kind::Use),
            "Dotted arrows lead from permits and variables to those who wait for them.",
        ),
        (
            cause == Some(Cause::Livelock),
            "Thick lines and numbers mark the nodes that never finish. The slider ends with one turn of their round.",
        ),
        (
            cause.is_some_and(|cause| cause != Cause::Livelock && cause != Cause::Panic),
            "Thick lines and numbers mark the waits that never end.",
        ),
    ];
    Vec::from_iter(
        sentences
            .into_iter()
            .filter_map(|(applies, text)| applies.then_some(text)),
    )
    .join(" ")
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
fn run(
    process: &Process,
    items: &BTreeSet<Item>,
    moments: &[Frame],
    until_the_hang: usize,
    others: &[OtherHang],
) -> Value {
    let (mut looks, mut known) = (Vec::new(), HashMap::new());
    let mut index = |look: Look| {
        *known.entry(look).or_insert_with_key(|look| {
            looks.push(json!({"state": look.state, "text": look.text, "fill": look.fill}));
            looks.len() - 1
        })
    };
    let mut history = |item: Item| -> Value {
        (moments
            .iter()
            .chain(others.iter().map(|other| &*other.last)))
        .map(|frame| index(Look::of(process, item, Some(frame))))
        .collect()
    };
    let items: Map<_, _> = items
        .iter()
        .map(|&item| (item.id(), history(item)))
        .collect();
    let rows = |frame: &Frame| {
        frame
            .made
            .iter()
            .map(|&rows| u128::from(rows))
            .sum::<u128>()
    };
    let round = moments.len() - until_the_hang;
    let counts_rows = round == 0
        && process.nodes().iter().any(Node::is_source)
        && moments.last().is_some_and(|last| rows(last) > 0);
    let label = |(frame, number): (&Frame, usize)| match number.saturating_sub(until_the_hang) {
        0 if counts_rows => format!("{} rows from the sources", words::number(rows(frame))),
        0 => format!("moment {number} of {until_the_hang}"),
        step => format!("{step} of {round} in the round that repeats"),
    };
    let labels = Value::from_iter(moments.iter().zip(1..).map(label));
    let boxes = |other: &OtherHang| -> Value {
        let of_wait =
            |blocked: &Blocked| [Some(Item::Node(blocked.node)), Item::awaited(&blocked.on)];
        other
            .cycle
            .iter()
            .flat_map(of_wait)
            .flatten()
            .map(Item::id)
            .collect()
    };
    let others = Value::from_iter(others.iter().map(boxes));
    json!({"moments": labels, "others": others, "hang": until_the_hang.saturating_sub(1), "looks": looks, "items": items})
}
