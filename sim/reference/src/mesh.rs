//! A process that no cut splits: each node reads two nodes of the layer above.

/// The YAML of a mesh. One middle node holds back `hold` rows. With several `threads`, nodes read
/// `any` and not `zip`.
pub fn mesh(layers: u64, width: u64, hold: u64, threads: u64) -> String {
    let first: Vec<String> = (0..width).map(|column| format!("q0_{column}")).collect();
    let mut yaml = format!(
        "system: {{bufferlen: 50, queuelimit: 1000}}\nnodes:\n  load: {{out: [{}]}}\n",
        first.join(", ")
    );
    for (above, layer) in (0..layers).zip(1..) {
        for column in 0..width {
            let mut keys = match threads {
                1 => "read: zip".to_owned(),
                _ => format!("threads: {threads}"),
            };
            if hold > 0 && (layer, column) == (layers / 2, 0) {
                keys += &format!(", hold: {hold}");
            }
            let inputs = format!("q{above}_{column}, q{above}_{}", (column + 1) % width);
            yaml += &format!(
                "  n{layer}_{column}: {{in: [{inputs}], out: q{layer}_{column}, {keys}}}\n"
            );
        }
    }
    yaml
}
