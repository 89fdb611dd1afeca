//! Edits of files, as a unified diff.

use std::ops::Range;
use std::path::{Path, PathBuf};

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use crate::files::{folder_of, or_here};
use crate::sheet::Sheets;

const CONTEXT_LINES: usize = 3;

#[derive(Clone, Debug)]
pub struct Patch {
    pub files: Vec<FileChange>,
    /// Where `patch -p1` must run: empty for the current folder, or else so many `..` that it holds every file.
    pub folder: PathBuf,
    /// It is no UTF-8 where the files are none.
    pub diff: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    /// As the user named it.
    pub path: PathBuf,
    /// `None` for a new file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

impl Patch {
    pub(super) fn of(sheets: Sheets) -> Result<Self, String> {
        let changes = sheets.0.into_iter().map(|(path, sheet)| FileChange {
            path,
            after: sheet.encoded(),
            before: sheet.bytes,
        });
        let files = Vec::from_iter(
            changes.filter(|own| own.before.as_deref().unwrap_or_default() != own.after),
        );
        // `patch` follows no link, and no `..`.
        let real = Vec::from_iter(files.iter().map(|own| resolved(&own.path)));
        let here = resolved(Path::new("."));
        let mut folders = here.ancestors().enumerate();
        let (levels, base) = (folders
            .find(|(_, folder)| real.iter().all(|file| file.starts_with(folder))))
        .ok_or("its files are on another drive")?;
        let mut diff = Vec::new();
        for (file, path) in files.iter().zip(&real) {
            file.write_diff(
                path.strip_prefix(base).expect("it was chosen so"),
                &mut diff,
            );
        }
        Ok(Self {
            files,
            folder: std::iter::repeat_n("..", levels).collect(),
            diff,
        })
    }
}

/// The absolute path without links, of a file that may not exist yet.
fn resolved(path: &Path) -> PathBuf {
    match (or_here(path).canonicalize(), path.file_name()) {
        (Ok(real), _) => real,
        (Err(_), Some(name)) => resolved(folder_of(path)).join(name),
        (Err(_), None) => path.to_owned(),
    }
}

impl FileChange {
    /// The lines before and after, and how they differ. To `patch`, only a line feed ends a line.
    fn compare(&self) -> ([Vec<&[u8]>; 2], Vec<DiffOp>) {
        let texts = [self.before.as_deref().unwrap_or_default(), &self.after];
        let lines = texts.map(|bytes| Vec::from_iter(bytes.split_inclusive(|&byte| byte == b'\n')));
        let ops = capture_diff_slices(Algorithm::Myers, &lines[0], &lines[1]);
        (lines, ops)
    }

    /// Each run of old lines, counted from 0, with the bytes that replace it.
    pub fn replacements(&self) -> Vec<(Range<usize>, Vec<u8>)> {
        let ([_, new], ops) = self.compare();
        let changed = ops
            .iter()
            .map(DiffOp::as_tag_tuple)
            .filter(|op| op.0 != DiffTag::Equal);
        changed
            .map(|(_, was, now)| (was, new[now].concat()))
            .collect()
    }

    fn write_diff(&self, path: &Path, diff: &mut Vec<u8>) {
        let old_name = self
            .before
            .as_ref()
            .map_or_else(|| "/dev/null".to_owned(), |_| label("a", path));
        diff.extend(format!("--- {old_name}\n+++ {}\n", label("b", path)).bytes());
        let ([old, new], ops) = self.compare();
        for hunk in group_diff_ops(ops, CONTEXT_LINES) {
            diff.extend(format!("{}\n", UnifiedHunkHeader::new(&hunk)).bytes());
            for (tag, was, now) in hunk.iter().map(DiffOp::as_tag_tuple) {
                let parts = match tag {
                    DiffTag::Equal => [(b' ', &old[was]), (b' ', &[][..])],
                    _ => [(b'-', &old[was]), (b'+', &new[now])],
                };
                for (sign, line) in parts
                    .into_iter()
                    .flat_map(|(sign, lines)| lines.iter().map(move |line| (sign, line)))
                {
                    diff.push(sign);
                    diff.extend(*line);
                    if !line.ends_with(b"\n") {
                        diff.extend(b"\n\\ No newline at end of file\n");
                    }
                }
            }
        }
    }
}

/// A name with anything odd in it is quoted as in C, which GNU patch and git both read.
fn label(side: &str, path: &Path) -> String {
    let parts = path.iter().flat_map(|part| [b"/", part.as_encoded_bytes()]);
    let name = Vec::from_iter(side.bytes().chain(parts.flatten().copied()));
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !br#""\"#.contains(byte);
    let escaped = name
        .iter()
        .map(|&byte| match is_plain(&byte) || byte == b' ' {
            true => char::from(byte).to_string(),
            false => format!("\\{byte:03o}"),
        });
    let mark = if name.iter().all(is_plain) { "" } else { "\"" };
    format!("{mark}{}{mark}", String::from_iter(escaped))
}
