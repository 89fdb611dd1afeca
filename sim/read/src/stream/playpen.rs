//! The folder of a process's settings and sources.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use forebay_model::process::Place;

use super::records;
use super::statement::CsvSource;
use crate::files::{Files, folder_of};
use crate::remark::Remark;
use crate::settings::Progress;
use crate::words::quote;

pub(super) struct Playpen<'a> {
    files: Files<'a>,
    input: PathBuf,
    /// The files whose count has been remarked on.
    counted: HashSet<(PathBuf, u8)>,
}

impl<'a> Playpen<'a> {
    pub fn around(files: Files<'a>, stream: &Path) -> Option<Self> {
        let mut folders = files.upwards(folder_of(stream));
        let input = folders.find_map(|folder| files.find_folder(&folder, "input"))?;
        Some(Self {
            files,
            input,
            counted: HashSet::new(),
        })
    }

    pub fn root(&self) -> &Path {
        folder_of(&self.input)
    }

    pub fn job_options(&self) -> Option<PathBuf> {
        self.files.find_file(&self.input, "joboptions.json")
    }

    pub fn input(&self) -> &Path {
        &self.input
    }

    pub fn find(&self, source: &CsvSource) -> Option<PathBuf> {
        let name = &source.path;
        let has_extension = [".csv", ".gz"]
            .iter()
            .any(|end| name.to_lowercase().ends_with(end));
        let mut endings = if has_extension {
            vec!["", ".gz"]
        } else {
            vec![".csv", ".csv.gz", ""]
        };
        if source.is_compressed {
            endings.swap(0, 1);
        }
        let mut names = endings.iter().map(|ending| format!("{name}{ending}"));
        names.find_map(|name| self.files.find_file(&self.input, &name))
    }

    /// What is equal for all ways to name the source's file, where that is found.
    pub fn identity(&self, source: &CsvSource) -> Option<PathBuf> {
        self.find(source).map(|path| self.files.identity(&path))
    }

    /// The source's records and its file, where that is found and reads cleanly.
    pub fn count(
        &mut self,
        source: &CsvSource,
        statement: &Place,
        remarks: &mut Vec<Remark>,
        progress: &mut Progress<'_>,
    ) -> Option<(u64, PathBuf)> {
        let Some(path) = self.find(source) else {
            let message = format!(
                "{} is not in {}, so it may have any size",
                quote(&source.path),
                self.input.display()
            );
            remarks.push(Remark::note("missing-source", Some(statement), message));
            return None;
        };
        let (files, delimiter) = (self.files, source.delimiter);
        let key = (files.identity(&path), delimiter);
        let (records, remark) = &*files.memo.once(key.clone(), || {
            records::count(files, &path, delimiter, progress)
        });
        if self.counted.insert(key) {
            remarks.extend(remark.clone());
        }
        records.map(|records| (records, path))
    }
}
