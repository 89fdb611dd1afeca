//! The `forebay` command, run as its users run it.

mod assumptions;
#[cfg(unix)]
mod browser;
mod check;
#[cfg(unix)]
mod docs;
mod export;
mod fix;
mod fuzz;
mod imports;
mod meant;
mod names;
#[cfg(unix)]
mod page;
mod remedies;
mod replay;
mod run;
mod sarif;
mod support;
#[cfg(target_os = "linux")]
mod terminal;
