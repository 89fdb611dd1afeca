//! Puts off the signals that would end the command, until it has ended the program that it runs.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

#[cfg(unix)]
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
#[cfg(unix)]
use signal_hook::{flag, low_level};

/// Dropping it lets a signal that has come take its course, unless it is Ctrl-C, which asks for a report.
#[derive(Default)]
pub struct Signals {
    /// The signal's number, or 0.
    pending: Arc<AtomicUsize>,
    is_over: Arc<AtomicBool>,
}

impl Signals {
    pub fn defer() -> Self {
        let signals = Self::default();
        #[cfg(unix)]
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
            .into_iter()
            .filter(|&signal| !is_ignored(signal))
        {
            // These fail only for signals that cannot be caught.
            let _ = flag::register_usize(signal, signals.pending.clone(), signal as usize);
            let _ = flag::register_conditional_default(signal, signals.is_over.clone());
        }
        signals
    }

    pub fn is_pending(&self) -> bool {
        self.pending.load(SeqCst) != 0
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
        #[cfg(unix)]
        if let signal @ (SIGHUP | SIGQUIT | SIGTERM) = self.pending.load(SeqCst) as i32 {
            let _ = low_level::emulate_default_handler(signal);
        }
    }
}

/// As SIGHUP is under `nohup`.
#[cfg(target_os = "linux")]
fn is_ignored(signal: i32) -> bool {
    let status = procfs::process::Process::myself().and_then(|process| process.status());
    status.is_ok_and(|status| status.sigign >> (signal - 1) & 1 == 1)
}

#[cfg(all(unix, not(target_os = "linux")))]
fn is_ignored(_: i32) -> bool {
    false
}
