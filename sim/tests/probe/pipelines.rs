//! Random shell pipelines. The truth about each follows from its shape, and a hang that is reported
//! is run again without the probe.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use forebay_sim::probe::Verdict;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::player::{probe_script, seeds};

/// Each of these passes on one line for each that it reads.
const RELAYS: [&str; 5] = ["cat", "tr 1 2", "sed s/3/4/", "cut -c1-", "grep ."];

struct Pipeline {
    script: String,
    /// At some size.
    hangs: bool,
    up_to: u64,
}

impl Pipeline {
    fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let width = rng.u64(15..=63);
        let mut relays = || {
            String::from_iter(
                (0..rng.u8(..=2)).map(|_| format!(" | {}", RELAYS[rng.usize(..RELAYS.len())])),
            )
        };
        let (rows, left, right) = (
            format!("seq -f %0{width}.0f $1{}", relays()),
            relays(),
            relays(),
        );
        let fork = |branch: &str, reader: &str| {
            format!("mkfifo a b; {rows} | tee a{left} | {branch} > b & {reader}{right}; wait")
        };
        let lost = ["[0-4]$", "[01]$", "0$"][rng.usize(..3)];
        let (script, hangs) = match rng.u8(..12) {
            0 => (format!("{rows}{left} | sort{right}"), false),
            1 => (fork("cat", "paste a b"), false),
            2 => (fork(&format!("sed 's/.*{lost}//'"), "paste a b"), false),
            3 => (
                fork("sort", "{ cat <&3 > f & cat <&4; wait; } 3<a 4<b"),
                false,
            ),
            4 => (
                format!("{rows} > f; paste <(cat f{left}) <(sort f{right})"),
                false,
            ),
            5 => (
                format!("mkfifo a; {rows} > a & exec 3<a; cat <&3{left}; wait"),
                false,
            ),
            6 => (fork("sort", "paste a b"), true),
            7 => (fork("tail -1", "paste a b"), true),
            8 => (fork(&format!("sed '/{lost}/d'"), "paste a b"), true),
            9 => (fork("cat", "{ cat <&3; cat <&4; } 3<a 4<b"), true),
            10 => (
                format!("mkfifo a; {rows} > a & exec 3<a; wait; cat <&3{left}"),
                true,
            ),
            _ => (
                format!(
                    "mkfifo a b; cat a{left} > b & exec 4<b 3>a; {rows} >&3; exec 3>&-; cat <&4; wait"
                ),
                true,
            ),
        };
        let script = format!("export LC_ALL=C; cd $(mktemp -d); {script}");
        // Some of the slower drifts hang only beyond the smaller of these.
        let bytes = if rng.bool() { 1 << 22 } else { 1 << 20 };
        Self {
            script,
            hangs,
            up_to: bytes / (width + 1),
        }
    }

    fn ends_within(&self, rows: u64, time: Duration) -> bool {
        let (folder, started) = (tempfile::tempdir().unwrap(), Instant::now());
        let mut command = Command::new("bash");
        command
            .args(["-c", &self.script, "bash", &rows.to_string()])
            .env("TMPDIR", folder.path());
        let mut child = command
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        while child.try_wait().unwrap().is_none() {
            if started.elapsed() > time {
                kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
                child.wait().unwrap();
                return false;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        true
    }
}

#[test]
fn no_pipeline_is_wrongly_passed_or_said_to_hang() {
    let (mut passed, mut hanging, mut unknown, mut again) = (0, 0, 0, 0);
    for seed in seeds(0..4) {
        let pipeline = Pipeline::new(seed);
        let probed = probe_script(&pipeline.script, pipeline.up_to)
            .run()
            .unwrap();
        let told = format!("seed {seed}: {}\n{probed}", pipeline.script);
        match (pipeline.hangs, probed.verdict) {
            (false, Verdict::Passed) => passed += 1,
            (true, Verdict::MayHang) => {
                assert!(
                    probed
                        .blocked
                        .iter()
                        .any(|blocked| blocked.on.as_str() == "send"),
                    "{told}"
                );
                hanging += 1;
                again += u32::from(
                    !pipeline.ends_within(probed.hangs_from.unwrap(), Duration::from_millis(500)),
                );
            }
            (_, Verdict::Unknown) => {
                println!("{told}");
                unknown += 1;
            }
            _ => panic!("{told}"),
        }
    }
    println!(
        "{passed} passed, {hanging} hung ({again} again without the probe), {unknown} unknown"
    );
    assert!(passed > 0 && again > 0, "nothing was compared");
    assert!(4 * unknown <= passed + hanging);
}
