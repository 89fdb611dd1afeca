//! The `forebay` command, run as its users run it.

mod assumptions;
#[cfg(unix)]
mod browser;
mod capacities;
mod check;
#[cfg(unix)]
mod cures;
mod docs;
mod doubts;
mod export;
mod fix;
mod fuzz;
mod help;
mod imports;
mod meant;
#[cfg(unix)]
mod memory;
mod names;
mod other_hangs;
#[cfg(unix)]
mod outputs;
#[cfg(unix)]
mod page;
#[cfg(unix)]
mod patches;
#[cfg(unix)]
mod playpens;
mod remedies;
mod replay;
mod run;
mod sarif;
mod service_runs;
mod services;
mod stored;
mod support;
#[cfg(target_os = "linux")]
mod terminal;
