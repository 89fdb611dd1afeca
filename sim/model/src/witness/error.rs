//! Why a witness is of no use.

use std::fmt;

/// Why a witness cannot be read, or does not show a hang of this process.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WitnessError {
    /// What is wrong.
    pub message: String,
    /// The line and column, from 1, where the text is at fault.
    pub position: Option<(usize, usize)>,
    /// Whether the witness may well be true, and only the budget was too small to tell.
    pub out_of_budget: bool,
    /// Whether it was made under the step rules of another release, so that it need not be damaged.
    pub other_rules: bool,
}

impl WitnessError {
    #[doc(hidden)]
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            position: None,
            out_of_budget: false,
            other_rules: false,
        }
    }

    pub(super) fn at(line: usize, column: usize, message: String) -> Self {
        Self {
            position: Some((line.max(1), column.max(1))),
            ..Self::new(message)
        }
    }
}

impl fmt::Display for WitnessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for WitnessError {}
