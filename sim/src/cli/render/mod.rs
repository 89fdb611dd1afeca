//! From what a command found to what it prints. Nothing here decides anything.

pub mod advice;
pub mod capacities;
pub mod change;
pub mod doubt;
mod edits;
pub mod fixed;
pub mod json;
pub mod json_text;
pub mod memory;
pub mod probed;
pub mod prose;
pub mod ran;
pub mod sarif;
pub mod snippet;
pub mod story;
pub mod text;
