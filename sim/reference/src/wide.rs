//! The YAML of processes that are very long or very wide.

fn list(count: u64, item: impl Fn(u64) -> String) -> String {
    Vec::from_iter((0..count).map(item)).join(", ")
}

/// Go channels of capacities 0, 1, 2, 3, 0 and so on, whose feeder reads the last only at its end.
pub fn chain(channels: u64) -> String {
    let last = channels - 1;
    format!(
        "like: go
channels: {{{}}}
queues: {{input: {{}}}}
nodes: {{load: {{out: input}}, main: {{script: [{{each: input, do: {{send: c0}}}}, close: c0, drain: c{last}]}}, {}}}
",
        list(channels, |channel| format!("c{channel}: {}", channel % 4)),
        list(last, |stage| format!("s{stage}: {{in: c{stage}, out: c{}}}", stage + 1)),
    )
}

/// Two nodes with the queues `q0`, `q1` and so on between them.
pub fn parallel(queues: u64, read: &str) -> String {
    let queues = list(queues, |queue| format!("q{queue}"));
    format!(
        "system: {{bufferlen: 50, queuelimit: 1000}}
nodes: {{load: {{out: [{queues}]}}, save: {{in: [{queues}], read: {read}}}}}
"
    )
}

/// A select with a sender for each arm. It stops before they do.
pub fn wide_select(arms: u64) -> String {
    format!(
        "like: go
channels: {{{}}}
nodes: {{main: {{script: {{repeat: {arms}, do: {{select: [{}]}}}}}}, {}}}
",
        list(arms, |arm| format!("c{arm}: 1")),
        list(arms, |arm| format!("receive: c{arm}")),
        list(arms, |arm| format!(
            "p{arm}: {{script: {{repeat: 3, do: {{send: c{arm}}}}}}}"
        )),
    )
}
