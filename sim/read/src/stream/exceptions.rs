//! A model's exception queue, which may get any of its rows.

use std::collections::{HashMap, HashSet};

use forebay_model::Node;
use forebay_model::process::{Read, Step};
use petgraph::algo::bridges;
use petgraph::visit::EdgeRef;

use super::nodes::Made;
use super::scripts;
use super::statement::Kind;

use petgraph::graph::UnGraph;

/// Lets the data decide which rows go to a model's exception queue.
///
/// That takes a script, which is harder to check and has no threads and no row keys. So a model
/// keeps sending it every row where it has those, or where their number cannot matter.
pub(super) fn route(made: &mut [Made<'_>]) {
    let has_queue = |each: &Made<'_>| {
        matches!(
            each.statement.kind,
            Kind::Model {
                has_exception_queue: true
            }
        )
    };
    if !made.iter().any(has_queue) {
        return;
    }
    let stalling = queues_that_may_stall(made);
    for each in made.iter_mut().filter(|each| has_queue(each)) {
        let may_stall = each
            .node
            .outputs
            .last()
            .is_some_and(|queue| stalling.contains(queue));
        if may_stall && scripts::fits(&each.node, each.statement) {
            each.node.script = Some(script_with_exceptions(&each.node));
        }
    }
}

/// The queues from which rows can reach a node that may refuse them for ever.
fn queues_that_may_stall(made: &[Made<'_>]) -> HashSet<String> {
    let nodes = || made.iter().map(|each| &each.node);
    let mut writers: HashMap<&String, Vec<&Node>> = HashMap::new();
    for node in nodes() {
        for queue in &node.outputs {
            writers.entry(queue).or_default().push(node);
        }
    }
    let on_cycles = with_an_input_on_a_cycle(made);
    let may_stall = |(index, node): &(usize, &Node)| {
        let is_ordered = node.read != Read::Any && node.inputs.len() > 1;
        node.script.is_some() || on_cycles.contains(index) && (is_ordered || !node.after.is_empty())
    };
    let stalled = nodes().enumerate().filter(may_stall);
    let mut pending: Vec<&Node> = stalled.map(|(_, node)| node).collect();
    let (mut stalling, mut seen) = (HashSet::new(), HashSet::new());
    while let Some(node) = pending.pop() {
        if seen.insert(&node.name) {
            for queue in &node.inputs {
                pending.extend(writers.remove(queue).unwrap_or_default());
                stalling.insert(queue.clone());
            }
        }
    }
    stalling
}

/// The nodes with an input on a cycle of the undirected graph. Only there can waits close a circle.
fn with_an_input_on_a_cycle(made: &[Made<'_>]) -> HashSet<usize> {
    let mut graph = UnGraph::<(), ()>::default();
    let mut vertices = HashMap::new();
    let mut inputs = HashMap::new();
    for (index, Made { node, .. }) in made.iter().enumerate() {
        let ports = [
            ("in", &node.inputs),
            ("out", &node.outputs),
            ("after", &node.after),
        ];
        for (side, names) in ports {
            for name in names {
                let ends = [(true, &node.name), (side == "after", name)]
                    .map(|end| *vertices.entry(end).or_insert_with(|| graph.add_node(())));
                // `bridges` takes no parallel edges, so each link has a vertex in its middle.
                let middle = graph.add_node(());
                let [edge, _] = ends.map(|end| graph.add_edge(end, middle, ()));
                inputs.extend((side == "in").then_some((edge, index)));
            }
        }
    }
    for bridge in bridges(&graph) {
        inputs.remove(&bridge.id());
    }
    inputs.into_values().collect()
}

fn script_with_exceptions(node: &Node) -> Vec<Step> {
    let mut body = scripts::sends(&node.outputs);
    let exception = body.pop();
    body.push(Step::Choose(vec![
        exception.into_iter().collect(),
        Vec::new(),
    ]));
    vec![scripts::for_each_row(&node.inputs, body)]
}
