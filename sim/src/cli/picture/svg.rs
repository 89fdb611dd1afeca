//! A scene as SVG.

use forebay_model::words::{self, count, number, printable};
use forebay_sim::{Frame, Hang, Process};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::layout::{self, Layout, Point, Rectangle};
use super::look::Look;
use super::markup::{marked, markup};
use super::parts::{Item, Kind};
use super::scene::Scene;

pub const STYLE: &str = include_str!("picture.css");
/// The widths of a character in the two sizes of picture.css's monospaced text.
const NAME_COLUMN: f64 = 7.9;
const STATE_COLUMN: f64 = 6.7;
const NAME_COLUMNS: usize = 28;
const PADDING: f64 = 9.0;
const CAPTION_LINE: f64 = 18.0;
const CAPTION_LINES: usize = 12;

/// A file that stands alone: the process at its hang, with the waits told below it.
pub fn file(process: &Process, hang: Option<&Hang>) -> String {
    let scene = Scene::drawable(process, hang);
    let sentences = hang
        .map(|hang| words::hang(process, hang))
        .unwrap_or_default();
    let numbered = sentences.iter().zip(1..).take(CAPTION_LINES);
    let mut caption: Vec<String> = numbered
        .map(|((_, sentence), number)| format!("{number}. {sentence}"))
        .collect();
    if let Some(rest @ 1..) = sentences.len().checked_sub(CAPTION_LINES) {
        caption.push(format!("and {}", count(rest as u64, "more wait")));
    }
    caption.extend(left_out(&scene));
    let frames = Vec::from_iter(hang.map(|hang| hang.last.clone()));
    draw(&scene, &frames, "picture", &caption, STYLE)
}

/// Says so if a scene lacks some of the process's nodes.
pub fn left_out(scene: &Scene<'_>) -> Option<String> {
    let (shown, all) = (scene.nodes.len() as u64, scene.process.nodes().len() as u64);
    (!scene.is_whole()).then(|| {
        format!(
            "This shows {} of {}. `forebay export --format dot` has them all.",
            number(shown),
            count(all, "node")
        )
    })
}

/// An `svg` element that shows the last of `frames`, with room for what each of them says. `id`
/// keeps it apart from others on a page.
pub fn draw(
    scene: &Scene<'_>,
    frames: &[Frame],
    id: &str,
    caption: &[String],
    style: &str,
) -> String {
    let layout = layout::of(scene, |item| size(scene, item, frames));
    let widest = caption.iter().map(|line| line.width()).max().unwrap_or(0);
    let width = layout
        .width
        .max((widest as f64 * STATE_COLUMN + 2.0 * CAPTION_LINE).ceil());
    let height = layout.height + CAPTION_LINE * (caption.len() + caption.len().min(1)) as f64;
    let name = markup(scene.process.name());
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" id="{id}" class="picture" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="group" aria-label="The process {name}">
<style>{style}</style>
<rect class="paper" width="{width}" height="{height}"/>
"#
    );
    svg += &arrows(scene, &layout, id);
    for (&item, &place) in &layout.boxes {
        svg += &boxed(
            scene,
            item,
            place,
            &Look::of(scene.process, item, frames.last()),
        );
    }
    for (line, row) in caption.iter().zip(0..) {
        let y = layout.height + CAPTION_LINE * (0.7 + f64::from(row));
        svg += &format!(
            "<text class=\"caption\" x=\"{CAPTION_LINE}\" y=\"{y:.0}\">{}</text>\n",
            marked(line, "tspan")
        );
    }
    svg + "</svg>\n"
}

fn size(scene: &Scene<'_>, item: Item, frames: &[Frame]) -> Point {
    let columns = |frame: Option<&Frame>| Look::of(scene.process, item, frame).text.len();
    let state = frames
        .iter()
        .map(Some)
        .map(columns)
        .max()
        .unwrap_or_else(|| columns(None));
    let name = short_name(scene.process, item).width();
    let width = (name as f64 * NAME_COLUMN).max(state.max(8) as f64 * STATE_COLUMN);
    let height = if item.has_gauge() && !frames.is_empty() {
        52.0
    } else {
        42.0
    };
    ((width + 2.0 * PADDING).ceil(), height)
}

/// A long name keeps its end, where nested names differ.
fn short_name(process: &Process, item: Item) -> String {
    let name = printable(item.name(process));
    if name.width() <= NAME_COLUMNS {
        return name;
    }
    let mut columns = 0;
    let fits = |&(_, c): &(usize, char)| {
        columns += c.width().unwrap_or(0);
        columns < NAME_COLUMNS
    };
    let start = name.char_indices().rev().take_while(fits).last();
    format!("…{}", &name[start.map_or(0, |(at, _)| at)..])
}

fn boxed(scene: &Scene<'_>, item: Item, place: Rectangle, look: &Look) -> String {
    let Rectangle {
        left,
        top,
        width,
        height,
    } = place;
    let (kind, corner) = match item {
        Item::Node(_) => ("node", 12),
        Item::Copy(_) | Item::Unread(_) => ("queue", 0),
        Item::Permits(_) => ("permits", 4),
        Item::Variable(_) => ("variable", 4),
    };
    let hung = if scene.stands_out(item) { " hung" } else { "" };
    let (middle, inner) = (width / 2.0, width - 2.0 * PADDING);
    let mut svg = format!(
        r#"<g class="{kind}{hung}" data-item="{}" data-state="{}" transform="translate({left} {top})"><title>{}</title><rect class="box" width="{width}" height="{height}" rx="{corner}"/><text class="name" x="{middle}" y="17">{}</text><text class="state" x="{middle}" y="{}">{}</text>"#,
        item.id(),
        look.state,
        markup(item.name(scene.process)),
        markup(&short_name(scene.process, item)),
        height - 9.0,
        look.text,
    );
    if item.has_gauge() && scene.hang.is_some() {
        svg += &format!(
            r#"<g transform="translate({PADDING} 23) scale({:.2} 1)"><rect class="gauge" width="100" height="8"/><rect class="fill" width="{}" height="8"/></g>"#,
            inner / 100.0,
            look.fill,
        );
    }
    if let Some(number) = scene.number(item) {
        svg += &format!(
            r#"<g class="badge" transform="translate({width} 0)"><circle r="10"/><text y="4">{number}</text></g>"#
        );
    }
    svg + "</g>\n"
}

fn arrows(scene: &Scene<'_>, layout: &Layout, id: &str) -> String {
    let mut svg = String::new();
    // Those of the hang come last, to lie on top.
    for (class, length, hung) in [("flow", 8, false), ("hung", 12, true)] {
        svg += &format!(
            r#"<marker id="{id}-{class}" class="{class}" viewBox="0 0 10 10" refX="8" refY="5" markerUnits="userSpaceOnUse" markerWidth="{length}" markerHeight="{length}" orient="auto"><path d="M0 0L10 5L0 10z"/></marker>"#
        );
        svg.push('\n');
        for (link, points) in layout
            .arrows
            .iter()
            .filter(|(link, _)| scene.link_stands_out(*link) == hung)
        {
            let kind = match link.kind {
                Kind::Flow => "",
                Kind::Signal(_) => " signal",
                Kind::Use => " use",
            };
            svg += &format!(
                "<path class=\"arrow {class}{kind}\" marker-end=\"url(#{id}-{class})\" d=\"{}\"/>\n",
                curve(points)
            );
            if let (Kind::Signal(word), Some((x, y))) = (link.kind, points.get(points.len() / 2)) {
                svg += &format!(
                    "<text class=\"word\" x=\"{x:.0}\" y=\"{:.0}\">{word}</text>\n",
                    y + 4.0
                );
            }
        }
    }
    svg
}

/// A path along the points, with its corners rounded.
fn curve(points: &[Point]) -> String {
    let at = |(x, y): Point| format!("{x:.0} {y:.0}");
    let mut path = points
        .first()
        .map_or_else(String::new, |&start| format!("M{}", at(start)));
    for (position, pair) in points.windows(2).enumerate().skip(1) {
        let ((x, y), next) = (pair[0], pair[1]);
        let is_last = position + 2 == points.len();
        let end = if is_last {
            next
        } else {
            ((x + next.0) / 2.0, (y + next.1) / 2.0)
        };
        path += &format!("Q{} {}", at((x, y)), at(end));
    }
    path
}
