//! Characters that look like a space and are none to YAML or JSON. They come with text that is
//! pasted from a web page or a document.

use forebay_model::process::Place;

use crate::error::Error;
use crate::remark::Remark;
use crate::text::Text;

const CURE: &str = "retype it, and any others, as a plain space";

#[derive(Clone, Debug)]
pub(crate) struct OddSpace {
    pub place: Place,
    character: char,
}

impl OddSpace {
    /// The first that stands where a space would part things. One between two words is only text,
    /// and so is one in a comment.
    pub fn first_in(text: &Text) -> Option<Self> {
        let is_sign =
            |c: Option<char>, signs: &str| c.is_none_or(|c| c.is_whitespace() || signs.contains(c));
        let (mut before, mut is_comment) = (None, false);
        for (at, c) in text.body.char_indices() {
            match c {
                '\r' | '\n' => is_comment = false,
                '#' if is_sign(before, "") => is_comment = true,
                _ if is_comment || name_of(c).is_none() => {}
                _ => {
                    let after = text.body[at..].chars().nth(1);
                    if is_sign(before, ":,-[{") || is_sign(after, "#,]}") {
                        let place = text.place(at..at);
                        return Some(Self {
                            place,
                            character: c,
                        });
                    }
                }
            }
            before = Some(c);
        }
        None
    }

    fn message(&self) -> String {
        let name = name_of(self.character).unwrap_or_default();
        let code = u32::from(self.character);
        format!("a {name} (U+{code:04X}) is read as a letter, not as a space")
    }

    /// For a file that does not open.
    pub fn error(&self) -> Error {
        Error::at(&self.place, self.message()).help(CURE.to_owned())
    }

    /// For a file that opens, although perhaps with other names than were meant.
    pub fn warning(&self) -> Remark {
        let message = format!("{}; {CURE}", self.message());
        Remark::warning("odd-space", Some(&self.place), message)
    }
}

fn name_of(c: char) -> Option<&'static str> {
    match c {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => Some("no-break space"),
        '\u{200b}' | '\u{2060}' | '\u{feff}' => Some("zero-width space"),
        '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' => Some("typographic space"),
        _ => None,
    }
}
