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
        let process = read::from_yaml(&text).unwrap().process.as_written();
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
    let lingers = "d: {out: c, script: [wait: b]}";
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
fn go_panics_at_a_closed_channel_until_the_rest_have_finished() {
    assert_verdicts(ROOM, &["a: {script: [close: c, send: c]}"], [Hangs, Safe]);
    assert_verdicts(ROOM, &["a: {script: [close: c, close: c]}"], [Hangs, Safe]);
    let closer = "a: {script: [close: c]}";
    assert_verdicts(ROOM, &[closer, "b: {out: c, rows: 1}"], [MayHang, Safe]);
    let tries = "b: {script: [wait: a, select: [send: c, default: []]]}";
    assert_verdicts(ROOM, &[closer, tries], [Hangs, Safe]);
    let daemon = "b: {daemon: true, script: [send: c]}";
    assert_verdicts(ROOM, &[closer, daemon], [MayHang, Safe]);
    let late = "b: {daemon: true, script: [wait: a, send: c]}";
    assert_verdicts(ROOM, &[closer, late], [Safe; 2]);
    let elsewhere = "d: {script: [stop]}";
    assert_verdicts(ROOM, &[closer, late, elsewhere], [MayHang, Safe]);
}

#[test]
fn an_acquire_arm_waits_in_line_and_leaves_it() {
    let declared = "permits: {p: 3}\nchannels: {quit: 1}";
    let reads_twice =
        "a: {script: [acquire: p, acquire: p, release: {to: p, count: 2}, close: quit]}";
    let writes = |other| {
        let arm = "{acquire: {from: p, count: 3}, do: {release: {to: p, count: 3}}}";
        format!("b: {{script: [select: [{arm}, {other}]]}}")
    };
    assert_verdicts(declared, &[reads_twice, &writes("end: quit")], [MayHang; 2]);
    assert_verdicts(declared, &[reads_twice, &writes("timeout: []")], [Safe; 2]);
    assert_verdicts(declared, &[reads_twice, &writes("default: []")], [Safe; 2]);
}

#[test]
fn a_try_lock_fails_while_an_arm_that_will_leave_has_the_lock() {
    let declared = format!("permits: {{p: 1}}\n{TRAP}");
    let tries = "a: {script: [acquire: p, release: p, select: [{acquire: p, do: [release: p]}, default: [when: v == 1]]]}";
    // Whenever this one takes the lock, it also disarms the trap.
    let waits = |other| {
        format!(
            "b: {{script: [select: [{{acquire: p, do: [set: {{v: 1}}, release: p]}}, {other}: []]]}}"
        )
    };
    assert_verdicts(&declared, &[tries, &waits("timeout")], [MayHang; 2]);
    assert_verdicts(&declared, &[tries, &waits("default")], [Safe; 2]);
}

/// The verdict beside a `main` that may finish at any time.
#[track_caller]
fn assert_daemons(declarations: &str, main: &str, loops: &[&str], expected: Verdict) {
    let daemon = |(number, steps)| {
        format!("d{number}: {{daemon: true, script: {{repeat: forever, do: [{steps}]}}}}")
    };
    let mut nodes = Vec::from_iter(loops.iter().enumerate().map(daemon));
    nodes.push(format!("main: {{script: [{main}]}}"));
    nodes.push("last: {script: [wait: main]}".into());
    let nodes = Vec::from_iter(nodes.iter().map(String::as_str));
    assert_verdicts(declarations, &nodes, [expected; 2]);
}

#[test]
fn daemons_hang_on_each_others_locks_whoever_else_uses_them() {
    let locks = "permits: {a: 1, b: 1}\nvariables: {v: 0}";
    let (a_then_b, b_then_a) = (
        "acquire: a, acquire: b, release: b, release: a",
        "acquire: b, acquire: a, release: a, release: b",
    );
    assert_daemons(locks, "stop", &[a_then_b, b_then_a], MayHang);
    assert_daemons(locks, "stop", &[a_then_b, a_then_b], Safe);
    let idle = "when: v == 1, acquire: a, release: a";
    assert_daemons(locks, "stop", &[a_then_b, b_then_a, idle], MayHang);
    let tries = "select: [{acquire: a, do: [release: a]}, default: []]";
    assert_daemons(locks, tries, &[a_then_b, b_then_a], MayHang);
    assert_daemons(
        locks,
        "stop",
        &["acquire: a, choose: [[release: a], []]"],
        MayHang,
    );
    let gives_up = "acquire: b, select: [{acquire: a, do: [release: a]}, timeout: []], release: b";
    assert_daemons(locks, "stop", &[a_then_b, gives_up], Safe);
}

#[test]
fn daemons_hang_on_each_others_channels_unless_all_are_idle() {
    let two = "channels: {c: 1, d: 1}";
    let (there, back) = ("receive: c, send: d", "receive: d, send: c");
    assert_daemons(two, "send: c", &[there, back], Safe);
    assert_daemons(
        two,
        "send: c",
        &["receive: c, send: {to: d, rows: 2}", back],
        MayHang,
    );
    let drops = "receive: d, choose: [[], [send: c]]";
    assert_daemons(two, "send: c", &[there, drops], Safe);
    assert_daemons(two, "stop", &["send: d, receive: c", drops], MayHang);
    assert_daemons(two, "stop", &["send: d, receive: c", back], Safe);
    let in_time = "select: [{send: d, do: [receive: c]}, timeout: []]";
    assert_daemons(two, "stop", &[in_time, drops], MayHang);
}

#[test]
fn a_daemon_hangs_behind_an_idle_one_that_only_feeds_itself() {
    let loops = ["receive: c, receive: d", "receive: d, send: c, send: d"];
    assert_daemons("channels: {c: 1, d: 1}", "send: c", &loops, MayHang);
}

#[test]
fn a_share_that_main_still_holds_hides_no_deadlock() {
    let nodes = [
        "main: {script: [spawn: task]}",
        "task: {daemon: true, script: [send: asks, receive: replies]}",
        "store: {daemon: true, script: {each: asks, do: {choose: [[send: replies], []]}}}",
    ];
    assert_verdicts("channels: {asks: 1, replies: 1}", &nodes, [MayHang; 2]);
}

#[test]
fn a_daemon_behind_a_node_that_has_finished_is_no_hang() {
    let declared = "channels: {c: 1}\npermits: {a: 1}";
    let user = "acquire: a, release: a";
    assert_daemons(declared, "acquire: a", &[user, user], Safe);
    let sends_under_lock = "acquire: a, send: c, release: a";
    assert_daemons(
        declared,
        "receive: c",
        &[sends_under_lock, user, user],
        Safe,
    );
    assert_daemons(declared, "release: a", &["acquire: a"], Safe);
    let generator = "g: {daemon: true, script: [send: {to: c, rows: 5}, close: c]}";
    assert_verdicts(
        ROOM,
        &[generator, "main: {script: [receive: c]}"],
        [Safe; 2],
    );
    let (retries, pairs) = (
        "receive: c, choose: [[send: c], [send: d]]",
        "receive: d, receive: d",
    );
    assert_daemons("channels: {c: 1, d: 1}", "send: c", &[retries, pairs], Safe);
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

#[test]
fn a_read_write_lock_is_proved_for_many_readers() {
    let text = "
like: go
channels: {requests: 100}
permits: {mu: 1000}
queues: {input: {bufferlen: 1}}
nodes:
  load: {out: input}
  main: {script: [{each: input, do: {send: requests}}, close: requests]}
  handler: {threads: 200, script: {each: requests, do: [acquire: mu, release: mu]}}
  reload:
    daemon: true
    script:
      repeat: forever
      do: {select: [{acquire: {from: mu, count: 1000}, do: {release: {to: mu, count: 1000}}}, timeout: []]}";
    assert_eq!(check(&read::from_yaml(text).unwrap().process).verdict, Safe);
}

#[test]
fn a_long_chain_of_daemons_is_no_suspect() {
    let channels = String::from_iter((0..=500).map(|link| format!("c{link}: 1, ")));
    let stage = |link| {
        format!(
            "  d{link}: {{daemon: true, in: c{link}, out: c{}}}\n",
            link + 1
        )
    };
    let text = format!(
        "like: go\nchannels: {{{channels}}}\nnodes:\n  main: {{script: [send: c0]}}\n  \
         last: {{daemon: true, in: c500}}\n{}",
        String::from_iter((0..500).map(stage))
    );
    let finding = check(&read::from_yaml(&text).unwrap().process);
    assert_eq!(finding.verdict, Safe);
}
