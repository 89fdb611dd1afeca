//! Rules out doubts by the shape of the graph, however many readings they have.
//!
//! Without scripts and directed cycles, a cycle of waits passes through a node that refuses one
//! input while it waits for another input or a signal. Those two edges then lie in one biconnected
//! block. So take the graph with every edge that any reading adds, and call a block *risky* if it has
//! two such edges of one node. A reading changes nothing for a block unless it adds an edge inside
//! it or upstream of it: what is downstream can only delay its threads, as a schedule can.

use std::collections::{HashMap, HashSet};

use forebay_model::graph::{blocks, edges};
use forebay_model::process::{Doubt, Read, Scope};
use forebay_model::{Node, Process};

/// The doubts that may turn the verdict of a process which is safe as written.
pub(super) fn those_that_matter(process: &Process) -> Vec<&Doubt> {
    let doubts = process.doubts().iter();
    if !process.is_plain() || doubts.clone().any(|doubt| doubt.scope == Scope::Anything) {
        return doubts.collect();
    }
    let mut graph = Widest::of(process);
    let links = Vec::from_iter(doubts.clone().map(|doubt| graph.widen(&doubt.scope)));
    let risky = graph.in_risky_blocks();
    let bearing = graph.upstream_of(&risky);
    let matters = |link: &Option<Link>| match link {
        Some(link) => risky.contains(&link.hub) || bearing.contains(&link.target),
        None => !risky.is_empty(),
    };
    let doubts = doubts.zip(&links).filter(|(_, link)| matters(link));
    doubts.map(|(doubt, _)| doubt).collect()
}

/// Where the edges of a doubt's readings run. All the nodes that may be at their other end lead to
/// one `hub`, which keeps the graph linear in the number of loose ends.
struct Link {
    hub: usize,
    target: usize,
}

/// Its vertices are the nodes, then the queues, then those that doubts add.
struct Widest {
    vertices: usize,
    edges: Vec<(usize, usize)>,
    /// For each node, whether it may leave an input unread while it waits for something else.
    refuses: Vec<bool>,
    hubs: HashMap<*const usize, usize>,
}

impl Widest {
    fn of(process: &Process) -> Self {
        let nodes = process.nodes();
        let refuses = |node: &Node| node.read != Read::Any || !node.after.is_empty();
        Self {
            vertices: nodes.len() + process.queues().len(),
            edges: edges(process),
            refuses: nodes.iter().map(refuses).collect(),
            hubs: HashMap::new(),
        }
    }

    fn vertex(&mut self) -> usize {
        self.vertices += 1;
        self.vertices - 1
    }

    fn widen(&mut self, scope: &Scope) -> Option<Link> {
        let (from, target) = match scope {
            Scope::Amounts | Scope::Anything => return None,
            Scope::Writers { from, queue } => (from, self.refuses.len() + queue),
            Scope::Awaited { from, nodes } => {
                let signal = self.vertex();
                for &node in nodes {
                    self.edges.push((signal, node));
                    self.refuses[node] = true;
                }
                (from, signal)
            }
        };
        let hub = self.hubs.get(&from.as_ptr()).copied().unwrap_or_else(|| {
            let hub = self.vertex();
            self.edges.extend(from.iter().map(|&node| (node, hub)));
            self.hubs.insert(from.as_ptr(), hub);
            hub
        });
        self.edges.push((hub, target));
        Some(Link { hub, target })
    }

    fn in_risky_blocks(&self) -> HashSet<usize> {
        let blocks = blocks(self.vertices, &self.edges).into_iter();
        let edges = Vec::from_iter(blocks.zip(&self.edges));
        let (mut entered, mut risky) = (HashSet::new(), HashSet::new());
        for &(block, &(_, to)) in edges.iter().filter(|(block, _)| block.is_some()) {
            if self.refuses.get(to) == Some(&true) && !entered.insert((block, to)) {
                risky.insert(block);
            }
        }
        let inside = edges.iter().filter(|(block, _)| risky.contains(block));
        inside.flat_map(|&(_, &(from, to))| [from, to]).collect()
    }

    /// These vertices, and all from which an edge leads towards them.
    fn upstream_of(&self, vertices: &HashSet<usize>) -> HashSet<usize> {
        let mut before = vec![Vec::new(); self.vertices];
        (self.edges.iter()).for_each(|&(from, to)| before[to].push(from));
        let (mut found, mut pending) = (vertices.clone(), Vec::from_iter(vertices.clone()));
        while let Some(vertex) = pending.pop() {
            pending.extend(before[vertex].iter().filter(|&&from| found.insert(from)));
        }
        found
    }
}
