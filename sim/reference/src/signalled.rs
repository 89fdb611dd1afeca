//! Condition variables that count their waiters, written rightly and with the usual slips.

use crate::dice::Dice;

/// The YAML of a service that is small enough to search.
pub fn signalled(dice: &mut Dice) -> String {
    let mut usually = |right: &'static str, others: &[&'static str]| match dice.percent(80) {
        true => right,
        false => dice.pick(others),
    };
    let sleep = usually(
        "add: {waiters: 1}, release: mu, receive: signal, acquire: mu",
        &[
            "release: mu, add: {waiters: 1}, receive: signal, acquire: mu",
            "release: mu, acquire: mu, add: {waiters: 1}, release: mu, receive: signal, acquire: mu",
            "add: {waiters: 1}, release: mu, receive: signal, acquire: mu, add: {waiters: -1}",
            "add: {waiters: 2}, release: mu, receive: signal, acquire: mu",
            "set: {waiters: 1}, release: mu, receive: signal, acquire: mu",
        ],
    );
    let wake = usually(
        "add: {waiters: -1}, send: signal",
        &[
            "send: signal",
            "add: {waiters: -2}, send: signal",
            "set: {waiters: 0}, send: signal",
        ],
    );
    let some = usually("waiters > 0", &["waiters > 1", "waiters == 1", "free == 1"]);
    let enough = usually("free > 0", &["free > 1"]);
    let (given, first) = (usually("1", &["2"]), usually("0", &["1", "-1"]));
    let wait = format!("select: [{{when: {enough}, do: break}}, default: [{sleep}]]");
    let take =
        format!("acquire: mu, {{repeat: forever, do: {{{wait}}}}}, add: {{free: -1}}, release: mu");
    let notify = format!("select: [{{when: {some}, do: [{wake}]}}, default: []]");
    let add = format!("add: {{free: {given}}}");
    let give = match dice.below(6) {
        0 => format!("acquire: mu, {add}, release: mu, {notify}"),
        1 => format!("acquire: mu, {notify}, release: mu, {add}"),
        _ => format!("acquire: mu, {add}, {notify}, release: mu"),
    };
    let (threads, rounds) = (dice.between(2, 3), dice.between(1, 2));
    let (free, nodes) = match dice.percent(60) {
        true => (
            dice.between(1, 2),
            format!(
                "work: {{threads: {threads}, script: {{repeat: {rounds}, do: [{take}, {give}]}}}}"
            ),
        ),
        false => (
            0,
            format!(
                "take: {{threads: {threads}, script: [{take}]}}, give: {{script: {{repeat: {}, do: [{give}]}}}}",
                dice.between(threads - 1, threads + 1)
            ),
        ),
    };
    format!(
        "like: go
channels: {{signal: unbounded}}
permits: {{mu: 1}}
variables: {{free: {free}, waiters: {first}}}
nodes: {{{nodes}}}
"
    )
}
