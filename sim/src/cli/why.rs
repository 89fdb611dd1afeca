//! `forebay why`.

use clap::Args;
use forebay_sim::probe;

use super::failure::Failure;
use super::render::probed::waits;
use super::status::Status;
use super::terminal;

const EXAMPLES: &str = "\
It only looks, and sends no signal. It needs Linux, and the right to trace the process.

Examples:
  forebay why 4321
  forebay why --json $(pgrep -o pipeline.sh)

Exit status: 0 not stuck, 1 stuck, 2 bad input or usage, 3 unknown.";

/// Says who waits for whom in a process and its relatives that are stuck now
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Why {
    /// Any process of the program
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(i32::MAX)))]
    pid: u32,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Why {
    pub fn run(&self) -> Result<Status, Failure> {
        let explained = probe::why(self.pid)?;
        match self.json {
            true => terminal::print_json(waits::explained_json(&explained))?,
            false => terminal::print(&waits::explained_text(&explained))?,
        }
        Ok(match explained.is_stuck {
            Some(true) => Status::Hang,
            Some(false) => Status::Fine,
            None => Status::Unknown,
        })
    }
}
