//! The commands, one file each, and what they share.

mod check;
mod checked;
mod export;
mod failure;
mod files;
mod fix;
mod flags;
mod folder;
mod fuzz;
mod picture;
mod probe;
mod render;
mod replay;
mod run;
mod status;
mod terminal;
mod why;
mod witness_file;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Failure;

const AFTER_HELP: &str = "\
Examples:
  forebay check src/exposure.strm              Check it with its playpen's settings and inputs
  forebay check src --queuelimit 1000          Check a folder, under the site's limit
  forebay fix src/exposure.strm                Find what to change
  forebay check pipeline.yaml --html hang.html Draw the hang
  forebay probe -- ./report --rows {rows}      Find where a real program will hang

Exit status: 0 safe, 1 hangs or may hang, 2 bad input or usage, 3 unknown.";

/// Proves that a pipeline of bounded queues cannot hang, or shows the hang and its fix
#[derive(Parser)]
#[command(name = "forebay", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Fix(fix::Fix),
    Probe(probe::Probe),
    Why(why::Why),
    Fuzz(fuzz::Fuzz),
    Replay(replay::Replay),
    Run(run::Run),
    Export(export::Export),
}

pub fn main() -> ExitCode {
    let (ended, json) = match parse().command {
        Command::Check(command) => (command.run(), command.json),
        Command::Fix(command) => (command.run(), command.json),
        Command::Probe(command) => (command.run(), command.json),
        Command::Why(command) => (command.run(), command.json),
        Command::Fuzz(command) => (command.run(), command.json),
        Command::Replay(command) => (command.run(), command.json),
        Command::Run(command) => (command.run(), command.json),
        Command::Export(command) => (command.run(), false),
    };
    let status = ended.unwrap_or_else(|failure: Failure| {
        terminal::complain(&render::text::failure(&failure));
        if json {
            print_as_json(&failure);
        }
        failure.status
    });
    ExitCode::from(status.code())
}

/// Ends the program on bad usage, with an object for whoever asked for one.
fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let mut own_flags = std::env::args_os().take_while(|word| word != "--");
        if error.use_stderr() && own_flags.any(|word| word == "--json") {
            let told = error.to_string();
            let cause = told.split("\n\n").next().unwrap_or_default();
            print_as_json(&Failure::new(cause.trim_start_matches("error: ")));
        }
        error.exit()
    })
}

fn print_as_json(failure: &Failure) {
    // The status tells of a failure already, so a failure to print changes nothing.
    let _ = terminal::print_json(serde_json::json!({"error": render::json::failure(failure)}));
}
