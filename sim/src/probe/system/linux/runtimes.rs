//! What is known of the threads that languages' runtimes bring. Housekeepers wake on a clock, and never
//! end a wait of the program's own.

use std::io::Read;

use procfs::process::Process;

/// HotSpot's, as the kernel shortens their names.
const OF_JAVA: [&str; 11] = [
    "C1 CompilerThre",
    "C2 CompilerThre",
    "Common-Cleaner",
    "G1 Refine#",
    "G1 Service",
    "G1 Young RemSet",
    "Monitor Deflati",
    "Sweeper thread",
    "VM Periodic Tas",
    "VM Thread",
    "process reaper",
];
/// Go's monitor sleeps for just so long when all goroutines wait and no timer is due sooner.
const GO_MONITOR_SECONDS: u64 = 60;
/// The type and the name of the ELF note with Go's build ID, which lies in the first page.
const GO_NOTE: &[u8] = b"\x04\0\0\0Go\0\0";

/// For a thread that waits on a futex with a time limit, which may be given in whole `seconds`.
pub(super) fn is_housekeeper(process: &Process, thread: &str, seconds: Option<u64>) -> bool {
    OF_JAVA.iter().any(|name| thread.starts_with(name))
        || (seconds == Some(GO_MONITOR_SECONDS) && is_go(process))
}

/// A Rust condition that has been signalled twice looks like a lock, and tokio's idle workers sleep on one.
pub(super) fn parks_on_a_condition(thread: &str) -> bool {
    thread.starts_with("tokio-r")
}

fn is_go(process: &Process) -> bool {
    let mut start = [0; 4_096];
    let is_read = process
        .open_relative("exe")
        .is_ok_and(|mut file| file.read_exact(&mut start).is_ok());
    is_read && start.windows(GO_NOTE.len()).any(|bytes| bytes == GO_NOTE)
}
