//! Why files give no process.

use std::fmt;

use forebay_model::process::{Invalid, Place};

/// Bad input. Its texts quote the user's files as they are, control characters included; the
/// `Display` form escapes those.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// Where. `None` only for a flag, or for a file that cannot be opened.
    pub place: Option<Place>,
    /// What would put it right.
    pub help: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            place: None,
            help: None,
        }
    }

    pub(crate) fn at(place: &Place, message: impl Into<String>) -> Self {
        Self::new(message).or_at(place)
    }

    /// Gives the error this place, unless it has a closer one.
    pub(crate) fn or_at(mut self, place: &Place) -> Self {
        self.place.get_or_insert_with(|| place.clone());
        self
    }

    pub(crate) fn help(self, help: impl Into<Option<String>>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self {
            place: invalid.place,
            ..Self::new(invalid.message)
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place.as_ref().map_or_else(String::new, |place| {
            format!("{}:{}:{}: ", place.file.display(), place.line, place.column)
        });
        let help = self
            .help
            .as_ref()
            .map_or_else(String::new, |help| format!(" (help: {help})"));
        for c in format!("{place}{}{help}", self.message).chars() {
            if c.is_control() {
                write!(f, "{}", c.escape_default())?;
            } else {
                write!(f, "{c}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
