//! What the shape of a process says, before any row is counted.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::process::{Node, Process};

/// The strongly connected components of a graph, each before any that has an edge into it.
pub fn components(
    vertices: usize,
    edges: impl IntoIterator<Item = (usize, usize)>,
) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(vertices, 0);
    for _ in 0..vertices {
        graph.add_node(());
    }
    graph.extend_with_edges(edges);
    kosaraju_scc(&graph)
        .into_iter()
        .map(|component| component.into_iter().map(|vertex| vertex.index()).collect())
        .collect()
}

/// An edge for each entry of `in`, `out` and `after`. The vertices are the nodes, then the queues.
pub fn edges(process: &Process) -> Vec<(usize, usize)> {
    let nodes = process.nodes();
    let mut edges = Vec::new();
    for node in 0..nodes.len() {
        let wiring = process.wiring(node);
        edges.extend(
            wiring
                .inputs
                .iter()
                .map(|&copy| (nodes.len() + process.copies()[copy].queue, node)),
        );
        edges.extend(
            wiring
                .outputs
                .iter()
                .map(|&queue| (node, nodes.len() + queue)),
        );
        edges.extend(wiring.after.iter().map(|&awaited| (awaited, node)));
    }
    edges
}

pub struct Shape {
    /// The nodes, each before those that it reads from or awaits, as far as cycles allow.
    pub downstream_first: Vec<usize>,
    /// Whether every run ends: there is neither a script nor a cycle of queues and `after`.
    pub always_stops: bool,
    /// Whether nodes without scripts form such a cycle. None of them can finish first.
    pub never_finishes: bool,
}

impl Shape {
    pub fn new(process: &Process) -> Self {
        let nodes = process.nodes();
        // A channel can be closed under a plain node, and one that never starts need not finish.
        let is_plain = |node: &Node| !process.is_service() && node.is_plain();
        let plain: Vec<bool> = nodes.iter().map(is_plain).collect();
        let plain = |vertex: usize| plain.get(vertex) != Some(&false);
        let mut edges = edges(process);
        let vertices = nodes.len() + process.queues().len();
        let order = components(vertices, edges.iter().copied());
        edges.retain(|&(from, to)| plain(from) && plain(to));
        let never_finishes = edges.iter().any(|(from, to)| from == to)
            || components(vertices, edges).len() < vertices;
        Self {
            downstream_first: order
                .into_iter()
                .flatten()
                .filter(|&vertex| vertex < nodes.len())
                .collect(),
            always_stops: !never_finishes && process.is_plain(),
            never_finishes,
        }
    }
}

/// For each edge of an undirected multigraph, the number of its biconnected block, or `None` for a
/// bridge. This is Hopcroft and Tarjan's search, with a stack of its own since paths can be long.
pub fn blocks(vertices: usize, edges: &[(usize, usize)]) -> Vec<Option<usize>> {
    let mut adjacent = vec![Vec::new(); vertices];
    for (edge, &(one, other)) in edges.iter().enumerate() {
        adjacent[one].push((other, edge));
        adjacent[other].push((one, edge));
    }
    let (mut depth, mut low) = (vec![usize::MAX; vertices], vec![0; vertices]);
    let (mut block_of, mut blocks, mut open_edges) = (vec![None; edges.len()], 0, Vec::new());
    for root in 0..vertices {
        if depth[root] != usize::MAX {
            continue;
        }
        depth[root] = 0;
        let mut path = vec![(root, usize::MAX, 0)];
        while let Some(&(vertex, entered_by, edges_before)) = path.last() {
            match adjacent[vertex].pop() {
                Some((next, edge)) if depth[next] == usize::MAX => {
                    (depth[next], low[next]) = (path.len(), path.len());
                    path.push((next, edge, open_edges.len()));
                    open_edges.push(edge);
                }
                Some((next, edge)) if edge != entered_by && depth[next] < depth[vertex] => {
                    low[vertex] = low[vertex].min(depth[next]);
                    open_edges.push(edge);
                }
                Some(_) => {}
                None => {
                    path.pop();
                    let Some(&(parent, ..)) = path.last() else {
                        break;
                    };
                    low[parent] = low[parent].min(low[vertex]);
                    if low[vertex] >= depth[parent] {
                        let block = (open_edges.len() - edges_before > 1).then_some(blocks);
                        open_edges
                            .drain(edges_before..)
                            .for_each(|edge| block_of[edge] = block);
                        blocks += 1;
                    }
                }
            }
        }
    }
    block_of
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_part_at_cut_vertices_and_bridges() {
        let edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 2), (3, 4)];
        let blocks = super::blocks(5, &edges);
        assert!(blocks[0].is_some() && blocks[0] == blocks[1] && blocks[1] == blocks[2]);
        assert!(blocks[3].is_some() && blocks[3] == blocks[4] && blocks[3] != blocks[0]);
        assert_eq!(blocks[5], None);
    }
}
