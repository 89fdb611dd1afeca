//! Where the boxes and arrows of a scene go. The only module that names the layout library.

use std::collections::BTreeMap;

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir, Ranker};

use super::parts::{Item, Kind, Link};
use super::scene::Scene;

const MARGIN: f64 = 18.0;
/// A scene of up to this many boxes reads from left to right. A larger one runs down the page.
const ITEMS_ACROSS: usize = 10;
/// Up to this many boxes get the shortest arrows, which takes time that grows fast with their number.
const ITEMS_RANKED_BEST: usize = 150;

/// The room for the word on a signal.
const LABEL: Point = (36.0, 14.0);

pub type Point = (f64, f64);

#[derive(Clone, Copy)]
pub struct Rectangle {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rectangle {
    /// Where an arrow from `point` meets the side that faces the next or the last rank. The library
    /// aims at a box's middle, which takes a flat arrow through the box's neighbours.
    fn facing(self, (x, y): Point, across: bool) -> Option<Point> {
        let side = |at: f64, start: f64, length: f64| {
            let nearest = at.clamp(start, start + length);
            (nearest != at).then_some(nearest)
        };
        let along =
            |at: f64, start: f64, length: f64| at.clamp(start + 0.3 * length, start + 0.7 * length);
        Some(match across {
            true => (
                side(x, self.left, self.width)?,
                along(y, self.top, self.height),
            ),
            false => (
                along(x, self.left, self.width),
                side(y, self.top, self.height)?,
            ),
        })
    }
}

pub struct Layout {
    pub width: f64,
    pub height: f64,
    pub boxes: BTreeMap<Item, Rectangle>,
    pub arrows: Vec<(Link, Vec<Point>)>,
}

/// `size` gives the width and height of a box.
pub fn of(scene: &Scene<'_>, size: impl Fn(Item) -> Point) -> Layout {
    let mut graph = Graph::with_options(GraphOptions {
        directed: true,
        multigraph: true,
        compound: false,
    });
    for &item in &scene.items {
        let (width, height) = size(item);
        graph.set_node(
            item.id(),
            Some(NodeLabel {
                width,
                height,
                ..NodeLabel::default()
            }),
        );
    }
    for &link in &scene.links {
        // Heavy arrows are kept short, which draws the hang together.
        let weight = if scene.link_stands_out(link) { 8 } else { 1 };
        let (width, height) = if matches!(link.kind, Kind::Signal(_)) {
            LABEL
        } else {
            (0.0, 0.0)
        };
        graph.set_edge(
            link.from.id(),
            link.to.id(),
            Some(EdgeLabel {
                weight,
                width,
                height,
                labelpos: LabelPos::Center,
                ..EdgeLabel::default()
            }),
            edge_name(link),
        );
    }
    let across = scene.items.len() <= ITEMS_ACROSS;
    if !scene.items.is_empty() {
        dagre::layout(&mut graph, Some(options(scene.items.len(), across)));
    }
    let placed = |&item: &Item| {
        let node = graph.node(&item.id())?;
        let (width, height) = size(item);
        let (left, top) = (
            (node.x? - width / 2.0).round(),
            (node.y? - height / 2.0).round(),
        );
        Some((
            item,
            Rectangle {
                left,
                top,
                width,
                height,
            },
        ))
    };
    let boxes: BTreeMap<_, _> = scene.items.iter().filter_map(placed).collect();
    let routed = |&link: &Link| {
        let points = &graph
            .edge(&link.from.id(), &link.to.id(), edge_name(link))?
            .points;
        let mut points: Vec<Point> = points.iter().map(|point| (point.x, point.y)).collect();
        if let [first, second, _, ..] = &mut points[..] {
            *first = boxes[&link.from].facing(*second, across).unwrap_or(*first);
        }
        if let [.., _, before, last] = &mut points[..] {
            *last = boxes[&link.to].facing(*before, across).unwrap_or(*last);
        }
        Some((link, points))
    };
    let arrows: Vec<_> = scene.links.iter().filter_map(routed).collect();
    let corners = boxes.values().map(|rectangle| {
        (
            rectangle.left + rectangle.width,
            rectangle.top + rectangle.height,
        )
    });
    let points = corners.chain(arrows.iter().flat_map(|(_, points)| points).copied());
    let (right, bottom) = points.fold((0.0, 0.0), |(right, bottom): Point, (x, y)| {
        (right.max(x), bottom.max(y))
    });
    Layout {
        width: (right + MARGIN).ceil(),
        height: (bottom + MARGIN).ceil(),
        boxes,
        arrows,
    }
}

/// Two nodes may be joined by several signals.
fn edge_name(link: Link) -> Option<&'static str> {
    match link.kind {
        Kind::Signal(word) => Some(word),
        Kind::Flow | Kind::Use => None,
    }
}

fn options(items: usize, across: bool) -> LayoutOptions {
    LayoutOptions {
        rankdir: if across { RankDir::LR } else { RankDir::TB },
        ranker: if items <= ITEMS_RANKED_BEST {
            Ranker::NetworkSimplex
        } else {
            Ranker::TightTree
        },
        nodesep: 24.0,
        edgesep: 10.0,
        ranksep: if items <= ITEMS_RANKED_BEST {
            36.0
        } else {
            64.0
        },
        marginx: MARGIN,
        marginy: MARGIN,
        ..LayoutOptions::default()
    }
}
