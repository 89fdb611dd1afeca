//! What `forebay fuzz` may vary in a process that was read from files.

use std::collections::HashSet;

use forebay_engine::vary::Doubts;
use forebay_model::Node;
use forebay_read::{Format, Loaded};

pub use forebay_engine::vary::{Dial, Found, Kind, Outcome, run};
pub use forebay_model::witness::Change;

/// `opaque` names further nodes whose code is to count as unknown.
pub fn dials(
    loaded: &Loaded,
    opaque: &[String],
    has_fixed_size: impl Fn(&Node) -> bool,
) -> Vec<Dial> {
    let assumed: HashSet<&String> = loaded
        .assumptions
        .iter()
        .map(|assumption| &assumption.node)
        .collect();
    let is_opaque = |(index, node): (usize, &Node)| {
        opaque.contains(&node.name)
            || (loaded.opaque.contains(&index) && assumed.contains(&node.name))
    };
    let orders = loaded
        .assumptions
        .iter()
        .filter(|assumption| assumption.key == "read-order");
    let unordered: HashSet<&String> = orders
        .map(|assumption| &assumption.node)
        .chain(opaque)
        .collect();
    let nodes = loaded.process.nodes().iter();
    let doubts = Doubts {
        opaque: nodes.clone().enumerate().map(is_opaque).collect(),
        order: nodes
            .clone()
            .map(|node| unordered.contains(&node.name))
            .collect(),
        sizes: nodes
            .map(|node| node.is_source() && !has_fixed_size(node))
            .collect(),
        // A stream file never says which queues have groups.
        groups: matches!(loaded.format, Format::Stream { .. }),
    };
    forebay_engine::vary::dials(&loaded.process, &doubts)
}
