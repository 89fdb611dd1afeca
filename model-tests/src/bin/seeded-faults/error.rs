//! What stops the command. Each error is only printed.

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
