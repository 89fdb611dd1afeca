//! Scripts that know nothing of Forebay, under `probe` and `why`.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use forebay_sim::probe::{Probe, Verdict};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::{Value, json};

use crate::player::{assert_says, probe_script};

const IN_A_FOLDER: &str = "export LC_ALL=C; cd $(mktemp -d); mkfifo a b;";
/// Rows of 16 bytes, of which a pipe holds 4,096.
const ROWS: &str = "seq -f %015.0f $1";

fn assert_told(script: &str, up_to: u64, verdict: Verdict, words: &[&str]) {
    let probed = probe_script(&format!("{IN_A_FOLDER} {script}"), up_to)
        .run()
        .unwrap();
    assert_eq!(probed.verdict, verdict, "{probed}");
    assert_says(&probed.to_string(), words);
}

#[test]
fn a_child_that_is_awaited_before_it_is_read() {
    let words = [
        "from 4,097 rows",
        "`seq` waits for `bash` to make room in `$TMPDIR/",
        "/a` (65,536 of 65,536 bytes)",
        "`bash` waits for `seq` to exit",
        "before it waits for the child",
        "(not tried)",
    ];
    assert_told(
        &format!("{ROWS} > a & exec 3<a; wait; cat <&3"),
        10_000,
        Verdict::MayHang,
        &words,
    );
}

#[test]
fn a_hang_at_the_first_size_is_bisected() {
    let script = "head -c $(($1 * 4096)) /dev/zero > a & exec 3<a; wait; cat <&3";
    assert_told(script, 10_000, Verdict::MayHang, &["from 17 rows"]);
}

#[test]
fn a_pipe_that_nobody_closed() {
    let words = [
        "from 0 rows",
        "`sort` waits for `bash` to write to or close",
        "let `bash` close",
    ];
    assert_told(
        &format!("sort a & exec 3>a; {ROWS} >&3; wait"),
        1_000,
        Verdict::MayHang,
        &words,
    );
}

#[test]
fn fifos_that_are_opened_in_another_order() {
    let words = [
        "waits for a reader to open `b`",
        "waits for a writer to open `a`",
        "same order",
    ];
    assert_told(
        &format!("{ROWS} | tee b a & paste a b"),
        1_000,
        Verdict::MayHang,
        &words,
    );
}

#[test]
fn a_lock_on_a_file() {
    let script = "exec 3>lock; flock 3; [ $1 -lt 150 ] || flock lock true 3>&-";
    assert_told(
        script,
        1_000,
        Verdict::MayHang,
        &[
            "from 150 rows",
            "`flock` waits for the lock `$TMPDIR/",
            "held by `bash`",
        ],
    );
}

#[test]
fn a_drift_is_seen_long_before_it_hangs() {
    // The pause leaves time to shrink the pipes, however busy the machine is.
    let script = format!("(sleep 0.1; {ROWS}) | tee a | sed '/00$/d' > b & paste a b; wait");
    assert_told(
        &script,
        150_000,
        Verdict::Unknown,
        &["what a pipe must hold grows", "`tee` waits for `paste`"],
    );
}

#[test]
fn a_wait_with_a_time_limit_is_no_hang() {
    assert_told(
        "exec 3<>a; read -t 0.05 <&3; sleep 0.05 | cat",
        100,
        Verdict::Passed,
        &["up to 100 rows"],
    );
}

#[test]
fn a_run_that_neither_ends_nor_hangs_is_unknown() {
    let probed = probe_script("sleep 600 | cat", 1_000)
        .timeout(Duration::from_millis(300))
        .run()
        .unwrap();
    assert_eq!(probed.verdict, Verdict::Unknown);
    assert_says(
        &probed.to_string(),
        &["neither ended nor was seen to hang", "must exit"],
    );
}

/// Starts a child, one that leaves the group, and one that also loses its parent. Each leaves its
/// number in `$0`, and then a temporary file is made.
const SPRAWLS: &str = r#"sleep 600 & echo $! >> "$0"; setsid sleep 600 & echo $! >> "$0"
    (setsid sleep 600 & echo $! >> "$0"); mktemp > "$0.new"; mv "$0.new" "$0.file"; wait"#;

fn wait_until(holds: impl Fn() -> bool) {
    while !holds() {
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn assert_nothing_is_left(list: &Path) {
    let children = std::fs::read_to_string(list).unwrap();
    assert_eq!(children.lines().count(), 3);
    for child in children.lines() {
        assert!(!Path::new("/proc").join(child).exists(), "{child} lives on");
    }
    let made = std::fs::read_to_string(list.with_extension("file")).unwrap();
    let folder = Path::new(made.trim()).ancestors().nth(2).unwrap();
    assert!(!folder.exists(), "{} is left", folder.display());
}

#[test]
fn a_signal_leaves_no_process_and_no_file_and_ends_no_stranger() {
    let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let folder = tempfile::tempdir().unwrap();
        let list = folder.path().join("children");
        // `env` undoes a `nohup` that the tests may run under.
        let mut command = Command::new("env");
        command
            .args([
                "--default-signal",
                env!("CARGO_BIN_EXE_forebay"),
                "probe",
                "--",
                "bash",
                "-c",
                SPRAWLS,
            ])
            .arg(&list)
            .arg("{rows}");
        let mut probe = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| list.with_extension("file").exists());
        kill_process(Pid::from_child(&probe), signal).unwrap();
        let status = probe.wait().unwrap();
        let wanted = if signal == Signal::INT {
            (Some(3), None)
        } else {
            (None, Some(signal.as_raw()))
        };
        assert_eq!((status.code(), status.signal()), wanted);
        assert_nothing_is_left(&list);
    }
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
}

#[test]
fn nor_does_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("children");
    let probe = Probe::new("bash").args(["-c", SPRAWLS, list.to_str().unwrap(), "{rows}"]);
    let panicked = std::panic::catch_unwind(|| {
        probe.run_with(&mut |_, _| {
            assert!(
                !list.with_extension("file").exists(),
                "this is meant to panic"
            );
            std::ops::ControlFlow::Continue(())
        })
    });
    assert!(panicked.is_err());
    assert_nothing_is_left(&list);
}

fn why(process: &str) -> (i32, Value) {
    let output = Command::new(env!("CARGO_BIN_EXE_forebay"))
        .args(["why", "--json", process])
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        serde_json::from_slice(&output.stdout).unwrap(),
    )
}

#[test]
fn why_tells_of_a_process_and_its_relatives_and_leaves_them_be() {
    let folder = tempfile::tempdir().unwrap();
    let script = "mkfifo a b; seq 100000 | tee a | sort > b & read; paste a b; wait";
    let mut command = Command::new("bash");
    command
        .args(["-c", script])
        .current_dir(folder.path())
        .stdin(Stdio::piped())
        .process_group(0);
    let mut shell = command.spawn().unwrap();
    let id = shell.id().to_string();
    let waiting = why(&id);
    drop(shell.stdin.take());
    let stuck = (0..100)
        .map(|_| why(&id))
        .find(|answer| answer.0 != 0)
        .unwrap_or_default();
    let cycle = stuck.1["cycle"].as_array().into_iter().flatten();
    let cycle =
        Vec::from_iter(cycle.map(|index| &stuck.1["blocked"][index.as_u64().unwrap() as usize]));
    let of_a_child = cycle.last().map(|value| why(&value["pids"][0].to_string()));
    let is_alive = shell.try_wait().unwrap().is_none();
    kill_process_group(Pid::from_child(&shell), Signal::KILL).unwrap();
    shell.wait().unwrap();

    assert_eq!((waiting.0, &waiting.1["verdict"]), (0, &json!("moving")));
    assert_eq!((stuck.0, is_alive), (1, true));
    let told = Vec::from_iter(
        cycle
            .iter()
            .map(|value| json!([value["node"], value["on"], value["nodes"]])),
    );
    assert_eq!(
        json!(told),
        json!([
            ["tee", "send", ["paste"]],
            ["paste", "receive", ["sort"]],
            ["sort", "receive", ["tee"]]
        ])
    );
    assert_eq!(of_a_child.unwrap().1["blocked"], stuck.1["blocked"]);
    assert_eq!(why(&id).0, 2);
}
