//! Output, progress and Ctrl-C.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use forebay_model::words;
use forebay_read::Counting;
use forebay_sim::Spent;
use forebay_sim::probe::Run;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use super::failure::Failure;
use super::render::json_text;

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED_STATUS: i32 = 130;
/// Work that ends sooner shows no progress bar, which would only flicker.
const QUIET_START: Duration = Duration::from_millis(300);

// Ordering: Relaxed throughout, as the flag publishes no other data.
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Prints a report, in colour only on a terminal and unless `NO_COLOR` is set.
pub fn print(text: &str) -> Result<(), Failure> {
    write_out(anstream::stdout().lock(), text.as_bytes())
}

/// Prints a file's contents, byte for byte.
pub fn print_raw(contents: impl AsRef<[u8]>) -> Result<(), Failure> {
    write_out(io::stdout().lock(), contents.as_ref())
}

/// The same for bytes of the user's own files, which a terminal must only show.
pub fn print_quoted(contents: &[u8]) -> Result<(), Failure> {
    if !io::stdout().is_terminal() {
        return print_raw(contents);
    }
    let text = String::from_utf8_lossy(contents);
    print_raw(String::from_iter(
        text.lines().map(|line| words::printable(line) + "\n"),
    ))
}

/// Prints the one object of `--json`, with its version in front.
pub fn print_json(report: Value) -> Result<(), Failure> {
    let mut versioned = serde_json::json!({"version": 1});
    json_text::extend(&mut versioned, report);
    print_raw(json_text::to_text(&versioned))
}

/// Prints on standard error.
pub fn complain(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn write_out(mut out: impl Write, bytes: &[u8]) -> Result<(), Failure> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        // A reader such as `head` has seen enough. The exit status still tells the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(format!(
            "cannot write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}

fn catch_interrupt() {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Without a handler Ctrl-C still ends the program, only with no report.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED_STATUS);
            }
        });
    });
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

fn unless_interrupted() -> ControlFlow<()> {
    match was_interrupted() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}

/// A progress bar on standard error, if that is a terminal. It is cleared when dropped.
pub struct Progress {
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            bar: None,
        }
    }

    /// The callback for a search of at most `steps`. From now on the first Ctrl-C stops searches,
    /// so that what is known gets reported, and the second ends the program.
    pub fn of_search(task: &'static str, steps: u64) -> impl FnMut(Spent) -> ControlFlow<()> {
        catch_interrupt();
        let mut progress = Self::new();
        move |spent| {
            progress.show(spent.steps, steps, || {
                format!("{task}: {}", words::count(spent.steps, "step"))
            });
            unless_interrupted()
        }
    }

    /// The callback for a run on real threads, whose length is not known. Ctrl-C stops it likewise.
    pub fn of_run() -> impl FnMut(u64) -> ControlFlow<()> {
        catch_interrupt();
        let mut progress = Self::new();
        move |moves| progress.spin(|| format!("running: {}", words::count(moves, "move")))
    }

    /// The callback for the runs of a probe. Ctrl-C stops it likewise.
    pub fn of_probe() -> impl FnMut(usize, &Run) -> ControlFlow<()> {
        // On Unix the probe defers signals itself, so that a second Ctrl-C cannot leave its program running.
        if cfg!(not(unix)) {
            catch_interrupt();
        }
        let mut progress = Self::new();
        move |number, run| progress.spin(|| format!("run {number}: {run}"))
    }

    fn spin(&mut self, task: impl FnOnce() -> String) -> ControlFlow<()> {
        if self.started.elapsed() >= QUIET_START {
            let spinner = self.bar.get_or_insert_with(ProgressBar::new_spinner);
            spinner.set_message(task());
        }
        unless_interrupted()
    }

    /// The callback for counting a file's records, where nothing is known yet to report.
    pub fn counting(&mut self, counting: Counting<'_>) {
        let task = || words::printable(&format!("counting {}", counting.file.display()));
        self.show(counting.done, counting.total, task);
    }

    /// For a check of several files. Ctrl-C stops it as it does a search.
    pub fn of_files() -> Self {
        catch_interrupt();
        Self::new()
    }

    /// Tells how many of the files are `done`, and the `task` in hand.
    pub fn among_files(
        &mut self,
        (done, all): (u64, u64),
        task: impl FnOnce() -> String,
    ) -> ControlFlow<()> {
        self.show(done, all, || {
            let (done, all) = (words::number(done), words::count(all, "file"));
            words::printable(&format!("{done} of {all}; {}", task()))
        });
        unless_interrupted()
    }

    /// Prints above the bar.
    pub fn print(&self, text: &str) -> Result<(), Failure> {
        match &self.bar {
            Some(bar) => bar.suspend(|| print(text)),
            None => print(text),
        }
    }

    fn show(&mut self, done: u64, total: u64, task: impl FnOnce() -> String) {
        if self.started.elapsed() < QUIET_START {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("[{bar:24}] {percent:>3}% {wide_msg}");
            ProgressBar::new(total)
                .with_style(style.expect("the template is valid").progress_chars("=> "))
        });
        bar.set_length(total);
        bar.set_position(done);
        bar.set_message(task());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
