//! Where a part of a process was written.

use std::path::Path;
use std::sync::Arc;

/// A stretch of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file, as the user named it.
    pub file: Arc<Path>,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The characters to point at, on that line.
    pub width: usize,
}
