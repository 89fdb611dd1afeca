//! The `forebay` command.
#![forbid(unsafe_code)]

mod cli;
mod report;
mod run;
mod vary;

/// Its huge pages spare a large check a fifth of its time, for some 40 MB.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
