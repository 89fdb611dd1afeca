//! Edits of files, as a unified diff.

use std::ops::Range;
use std::path::{Path, PathBuf};

use diffy::{DiffOptions, HunkRange};

use crate::files::{folder_of, or_here};
use crate::sheet::Sheets;

#[derive(Clone, Debug)]
pub struct Patch {
    pub files: Vec<FileChange>,
    /// Where `patch -p1` must run: empty for the current folder, or else so many `..` that it holds every file.
    pub folder: PathBuf,
    /// A file or folder within that one, by which to know it. `None` if the patch makes each anew.
    pub landmark: Option<PathBuf>,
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
            changes.filter(|change| change.before.as_deref().unwrap_or_default() != change.after),
        );
        // `patch` follows no link, and no `..`.
        let real = Vec::from_iter(files.iter().map(|change| resolved(&change.path)));
        let here = resolved(Path::new("."));
        let mut folders = here.ancestors().enumerate();
        let (levels, base) = (folders
            .find(|(_, folder)| real.iter().all(|file| file.starts_with(folder))))
        .ok_or("its files are on another drive")?;
        let (mut diff, mut landmark) = (Vec::new(), None);
        for (file, path) in files.iter().zip(&real) {
            let path = path.strip_prefix(base).expect("it was chosen so");
            file.write_diff(path, &mut diff);
            let first = path.iter().next().map(PathBuf::from);
            landmark = landmark.or(first.filter(|first| base.join(first).exists()));
        }
        Ok(Self {
            files,
            folder: std::iter::repeat_n("..", levels).collect(),
            landmark,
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

/// Each run of old lines that differs, with the new lines in its place, both counted from 0. As to
/// `patch`, only a line feed ends a line.
pub(super) fn changed_lines(old: &[u8], new: &[u8]) -> Vec<[Range<usize>; 2]> {
    // A hunk counts from 1, and an empty one names the line before it.
    let lines = |hunk_range: HunkRange| {
        let start = hunk_range.start() - usize::from(!hunk_range.is_empty());
        start..start + hunk_range.len()
    };
    let patch = (DiffOptions::new().set_context_len(0)).create_patch_bytes(old, new);
    let hunks = patch.hunks().iter();
    Vec::from_iter(hunks.map(|hunk| [hunk.old_range(), hunk.new_range()].map(lines)))
}

impl FileChange {
    /// Each run of old lines, counted from 0, with the bytes that replace it.
    pub fn replacements(&self) -> Vec<(Range<usize>, Vec<u8>)> {
        let new = Vec::from_iter(self.after.split_inclusive(|&byte| byte == b'\n'));
        let changed = changed_lines(self.before.as_deref().unwrap_or_default(), &self.after);
        Vec::from_iter((changed.into_iter()).map(|[was, now]| (was, new[now].concat())))
    }

    fn write_diff(&self, path: &Path, diff: &mut Vec<u8>) {
        let old_name = self
            .before
            .as_ref()
            .map_or_else(|| "/dev/null".to_owned(), |_| label("a", path));
        diff.extend(format!("--- {old_name}\n+++ {}\n", label("b", path)).bytes());
        let before = self.before.as_deref().unwrap_or_default();
        let patch = diffy::create_patch_bytes(before, &self.after).to_bytes();
        // Its own two lines of names would leave a space unquoted, at which `patch` ends a name.
        diff.extend(
            patch
                .split_inclusive(|&byte| byte == b'\n')
                .skip(2)
                .flatten(),
        );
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
