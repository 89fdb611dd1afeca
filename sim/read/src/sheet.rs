//! Files that are being edited: text to work on, which turns back into the same bytes wherever it is left alone.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// Some bytes of a text, and what replaces them.
pub(crate) type Splice = (Range<usize>, String);

/// A part of a text with splices made. One that overlaps an earlier one is left out.
pub(crate) fn spliced(text: &str, part: Range<usize>, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut result, mut done) = (String::new(), part.start);
    for (bytes, with) in splices {
        if bytes.start >= done {
            result.extend([&text[done..bytes.start], &with]);
            done = bytes.end;
        }
    }
    result + &text[done..part.end]
}

pub(crate) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind(['\r', '\n']).map_or(0, |end| end + 1)
}

pub(crate) fn line_end(text: &str, at: usize) -> usize {
    text[at..]
        .find(['\r', '\n'])
        .map_or(text.len(), |end| at + end)
}

/// How the text's first line ends.
pub(crate) fn newline(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

pub(crate) struct Sheet {
    /// `None` for a file that does not exist yet.
    pub bytes: Option<Vec<u8>>,
    /// Its offsets are those that the readers see.
    pub text: String,
    encoding: &'static Encoding,
    byte_order_mark: usize,
    /// Bytes that are no UTF-8, such as Latin-1 in a comment, each with the character that stands for them.
    strays: Vec<(char, Vec<u8>)>,
}

impl Sheet {
    fn new(bytes: Option<Vec<u8>>) -> Option<Self> {
        let all = bytes.as_deref().unwrap_or_default();
        let (encoding, byte_order_mark) = Encoding::for_bom(all).unwrap_or((UTF_8, 0));
        let (mut text, mut strays) = (UTF_8.decode(all).0.into_owned(), Vec::new());
        if encoding == UTF_8 {
            // Those for private use are as long as the replacement character that the readers see.
            let seen = std::mem::take(&mut text);
            let mut unused = ('\u{e000}'..='\u{f8ff}').filter(|&c| !seen.contains(c));
            for chunk in all[byte_order_mark..].utf8_chunks() {
                text += chunk.valid();
                if !chunk.invalid().is_empty()
                    && strays.iter().all(|(_, bytes)| bytes != chunk.invalid())
                {
                    strays.push((unused.next()?, chunk.invalid().to_vec()));
                }
                text.extend(
                    strays
                        .iter()
                        .find(|(_, bytes)| bytes == chunk.invalid())
                        .map(|&(c, _)| c),
                );
            }
        }
        let sheet = Self {
            bytes,
            text,
            encoding,
            byte_order_mark,
            strays,
        };
        (sheet.encoded() == sheet.bytes.as_deref().unwrap_or_default()).then_some(sheet)
    }

    pub fn encoded(&self) -> Vec<u8> {
        let mut bytes = self.bytes.as_deref().unwrap_or_default()[..self.byte_order_mark].to_vec();
        if self.encoding != UTF_8 {
            let to_bytes = if self.encoding == UTF_16LE {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            };
            bytes.extend(self.text.encode_utf16().flat_map(to_bytes));
            return bytes;
        }
        for c in self.text.chars() {
            match self.strays.iter().find(|(stand_in, _)| *stand_in == c) {
                Some((_, stray)) => bytes.extend(stray),
                None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        bytes
    }
}

#[derive(Default)]
pub(crate) struct Sheets(pub BTreeMap<PathBuf, Sheet>);

impl Sheets {
    /// The text of a file to edit, which is empty if there is none.
    pub fn text(&mut self, path: &Path) -> Result<&mut String, String> {
        if !self.0.contains_key(path) {
            let cannot =
                |why: &dyn std::fmt::Display| format!("cannot edit {}: {why}", path.display());
            // A pipe has been read to its end already.
            let bytes = match path.metadata() {
                Ok(found) if !found.is_file() => return Err(cannot(&"it is no regular file")),
                Ok(_) => Some(std::fs::read(path).map_err(|why| cannot(&why))?),
                Err(_) => None,
            };
            let sheet = Sheet::new(bytes).ok_or_else(|| cannot(&"its encoding is broken"))?;
            self.0.insert(path.to_owned(), sheet);
        }
        Ok(&mut self.0.get_mut(path).expect("it was just added").text)
    }
}
