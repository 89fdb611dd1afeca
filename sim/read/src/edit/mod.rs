//! Writes a changed process into the user's own files, as a patch, and reads the result back.
//!
//! Nothing is saved. Whoever offers the patch proves the process that was read back.

mod layout;
mod meaning;
mod options;
mod patch;
mod process;
mod rewrite;
mod wanted;

pub use meaning::spoils;
pub use patch::{FileChange, Patch};
pub use process::{Edited, to};
