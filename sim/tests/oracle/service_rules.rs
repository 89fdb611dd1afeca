//! The rules of services, one small case at a time. The verdicts were worked out from the rules,
//! so they catch a misreading that the interpreter and the engine share.

use forebay_reference::explore;
use forebay_sim::Verdict::{self, Hangs, MayHang, Safe};
use forebay_sim::{check, read};

/// Holds both to the verdicts under `like: go` and under `like: rust`.
#[track_caller]
fn assert_verdicts(declarations: &str, nodes: &[&str], expected: [Verdict; 2]) {
    for (like, expected) in ["go", "rust"].into_iter().zip(expected) {
        let text = format!(
            "like: {like}\n{declarations}\nnodes:\n  {}\n",
            nodes.join("\n  ")
        );
        let process = read::from_yaml(&text).unwrap().process;
        let truth = explore(process.draft(), 10_000).unwrap().verdict;
        assert_eq!([truth, check(&process).verdict], [expected; 2], "{text}");
    }
}

const NO_ROOM: &str = "channels: {c: 0}";
const ROOM: &str = "channels: {c: 1}";
const TWO: &str = "channels: {c: {capacity: 1, initial: 1}, d: 0}";
/// Nothing sets `v`, so waiting for it to be 1 is a way to hang on purpose.
const TRAP: &str = "variables: {v: 0}";

#[test]
fn readers_compete_and_a_thread_cannot_meet_itself() {
    let readers = "b: {threads: 2, script: [receive: c]}";
    assert_verdicts(NO_ROOM, &["a: {script: [send: c]}", readers], [Hangs, Safe]);
    assert_verdicts(
        NO_ROOM,
        &["a: {script: [send: c, send: c]}", readers],
        [Safe; 2],
    );
    assert_verdicts(
        NO_ROOM,
        &["a: {script: [select: [send: c, receive: c]]}"],
        [Hangs; 2],
    );
    let two = "a: {threads: 2, script: [select: [send: c, receive: c]]}";
    assert_verdicts(NO_ROOM, &[two], [Safe; 2]);
}

#[test]
fn a_channel_with_one_side_fills_or_follows_its_language() {
    assert_verdicts(ROOM, &["a: {out: c, rows: 1}"], [Safe; 2]);
    assert_verdicts(ROOM, &["a: {out: c, rows: 2}"], [Hangs; 2]);
    assert_verdicts(ROOM, &["a: {in: c}"], [Hangs, Safe]);
}

#[test]
fn each_language_ends_a_channel_in_its_own_way() {
    let reader = "b: {in: c}";
    assert_verdicts(ROOM, &["a: {out: c, rows: 3}", reader], [Safe; 2]);
    assert_verdicts(ROOM, &["a: {script: [send: c]}", reader], [Hangs, Safe]);
    let lingers = "d: {script: [send: c, wait: b]}";
    assert_verdicts(
        ROOM,
        &["a: {script: [close: c]}", reader, lingers],
        [Safe, Hangs],
    );
    let leaves = "b: {script: [receive: c]}";
    assert_verdicts(ROOM, &["a: {out: c, rows: 3}", leaves], [Hangs, Safe]);
}

#[test]
fn a_receive_arm_of_an_ended_channel_is_ready_only_in_go() {
    let closer = "a: {script: [close: c]}";
    let spins = "b: {script: {repeat: forever, do: {select: [receive: c]}}}";
    assert_verdicts(ROOM, &[closer, spins], [Hangs, Safe]);
    let declared = format!("{ROOM}\n{TRAP}");
    let waits = "b: {script: [select: [receive: c, when: v == 1]]}";
    assert_verdicts(&declared, &[closer, waits], [Safe, Hangs]);
    let ends = "b: {script: [select: [{receive: c, do: [select: [when: v == 1]]}, end: c]]}";
    assert_verdicts(&declared, &[closer, ends], [Safe; 2]);
}

#[test]
fn a_thread_that_waits_at_the_other_side_rules_out_nothing() {
    let declared = format!("{NO_ROOM}\n{TRAP}");
    let tries = "a: {script: [select: [send: c, default: []]]}";
    assert_verdicts(
        NO_ROOM,
        &[tries, "b: {script: [receive: c]}"],
        [MayHang, Safe],
    );
    let looks = "b: {script: [select: [{receive: c, do: [select: [when: v == 1]]}, default: []]]}";
    assert_verdicts(&declared, &[tries, looks], [Safe; 2]);
    let sender = "a: {script: [send: d]}";
    assert_verdicts(
        TWO,
        &[sender, "b: {script: [prefer: [receive: d, receive: c]]}"],
        [MayHang, Safe],
    );
    assert_verdicts(
        TWO,
        &[sender, "b: {script: [prefer: [receive: c, receive: d]]}"],
        [Hangs, Safe],
    );
}

#[test]
fn a_ready_arm_rules_out_default_but_no_timeout() {
    let choose =
        |arm| format!("a: {{script: [select: [when: v == 0, {arm}: [select: [when: v == 1]]]]}}");
    assert_verdicts(TRAP, &[&choose("default")], [Safe; 2]);
    assert_verdicts(TRAP, &[&choose("timeout")], [MayHang; 2]);
}

#[test]
fn permits_are_served_in_order_and_never_exceed_their_count() {
    let declared = "permits: {p: 3}";
    let reads_twice = "a: {script: [acquire: p, acquire: p, release: {to: p, count: 2}]}";
    let writes = "b: {script: [acquire: {from: p, count: 3}, release: {to: p, count: 3}]}";
    assert_verdicts(declared, &[reads_twice, writes], [MayHang; 2]);
    let tries = "a: {script: [acquire: p, select: [{acquire: p, do: [release: p]}, default: []], release: p]}";
    assert_verdicts(declared, &[tries, writes], [Safe; 2]);
    let adds = "a: {script: [release: p, acquire: {from: p, count: 3}, acquire: p]}";
    assert_verdicts(declared, &[adds], [Hangs; 2]);
}

#[test]
fn daemons_and_unstarted_nodes_need_not_finish() {
    let stuck = "b: {script: [select: [when: v == 1]]}";
    assert_verdicts(
        TRAP,
        &["a: {script: [choose: [[], [start: b]]]}", stuck],
        [MayHang; 2],
    );
    let daemon = "b: {daemon: true, script: [select: [when: v == 1]]}";
    assert_verdicts(TRAP, &["a: {script: [start: b]}", daemon], [Safe; 2]);
    let early = "a: {script: [wait: b, start: b]}";
    assert_verdicts(TRAP, &[early, "b: {script: [set: {v: 1}]}"], [Hangs; 2]);
}

#[test]
fn a_spawner_holds_the_shares_of_its_tasks() {
    let task = "t: {script: [send: c]}";
    assert_verdicts(ROOM, &["a: {script: [wait: t, spawn: t]}", task], [Safe; 2]);
    assert_verdicts(
        ROOM,
        &["a: {script: [spawn: t, spawn: t, wait: t]}", task],
        [Hangs; 2],
    );
    let keeps = "a: {script: [spawn: t, wait: b]}";
    assert_verdicts(ROOM, &[keeps, task, "b: {in: c}"], [Hangs; 2]);
    assert_verdicts(
        ROOM,
        &["a: {script: [spawn: t]}", task, "b: {in: c}"],
        [Hangs, Safe],
    );
}

#[test]
fn two_senders_can_both_be_between_two_copies() {
    let nodes = [
        "produce: {threads: 2, script: [send: q]}",
        "first: {script: [{each: q, do: {add: {v: 1}}}, add: {v: 10}]}",
        "second: {script: [when: v >= 2, select: [receive: q, end: q, default: [when: v < 0]]]}",
    ];
    assert_verdicts(
        &format!("system: {{bufferlen: 1}}\n{TRAP}"),
        &nodes,
        [MayHang; 2],
    );
}

#[test]
fn a_variable_may_fall_without_end() {
    let text = "
system: {bufferlen: 1}
variables: {v: 0}
queues: {q: {queuelimit: 1}}
nodes:
  a: {script: [set: {v: 0}]}
  b:
    daemon: true
    script: {repeat: forever, do: [drain: q, add: {v: -1}, choose: [[break], [drain: q, receive: q]]]}";
    assert_eq!(check(&read::from_yaml(text).unwrap().process).hang, None);
}
