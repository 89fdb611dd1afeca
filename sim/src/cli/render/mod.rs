//! From what a command found to what it prints. Nothing here decides anything.

pub mod advice;
pub mod capacities;
pub mod change;
pub mod json;
pub mod json_text;
pub mod probed;
pub mod prose;
pub mod ran;
pub mod sarif;
pub mod snippet;
pub mod story;
pub mod text;
