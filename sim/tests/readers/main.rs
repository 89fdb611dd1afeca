//! The readers, through the library's public interface.

mod assumptions;
mod docs;
mod export;
mod habits;
mod limits;
mod overrides;
mod records;
mod saved;
mod service_remarks;
mod services;
mod settings;
mod sql;
mod statements;
mod subprocesses;
mod support;
mod warnings;
mod yaml;
