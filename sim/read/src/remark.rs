//! Something that the user should know of a file.

use forebay_model::process::Place;

/// Something that the user should know, but that does not stop the check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// How much it matters.
    pub level: Level,
    /// A fixed name for its kind, such as `unread-queue`.
    pub code: &'static str,
    /// What was noticed.
    pub message: String,
    /// Where, unless it is about a flag.
    pub place: Option<Place>,
}

impl Remark {
    #[doc(hidden)]
    pub fn warning(code: &'static str, place: Option<&Place>, message: String) -> Self {
        Self {
            level: Level::Warning,
            code,
            message,
            place: place.cloned(),
        }
    }

    #[doc(hidden)]
    pub fn note(code: &'static str, place: Option<&Place>, message: String) -> Self {
        Self {
            level: Level::Note,
            ..Self::warning(code, place, message)
        }
    }
}

/// How much a [`Remark`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// Probably a mistake.
    Warning,
    /// How something was understood.
    Note,
}
