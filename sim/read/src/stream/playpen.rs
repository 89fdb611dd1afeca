//! The folder of a process's settings and sources.

use std::path::{Path, PathBuf};

use forebay_model::process::Place;

use super::finder::Finder;
use super::records;
use super::statement::CsvSource;
use crate::files::folder_of;
use crate::remark::Remark;
use crate::settings::Counting;
use crate::words::quote;

pub(super) struct Playpen<'a> {
    finder: Finder<'a>,
    input: PathBuf,
}

impl<'a> Playpen<'a> {
    pub fn around(mut finder: Finder<'a>, stream: &Path) -> Option<Self> {
        let mut folders = finder.files.upwards(folder_of(stream));
        let input = folders.find_map(|folder| finder.folder(&folder, "input"))?;
        Some(Self { finder, input })
    }

    pub fn root(&self) -> &Path {
        folder_of(&self.input)
    }

    pub fn job_options(&mut self) -> Option<PathBuf> {
        self.finder.file(&self.input, "joboptions.json")
    }

    pub fn input(&self) -> &Path {
        &self.input
    }

    pub fn find(&mut self, source: &CsvSource) -> Option<PathBuf> {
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
        names.find_map(|name| self.finder.file(&self.input, &name))
    }

    /// What is equal for all ways to name the source's file, where that is found.
    pub fn identity(&mut self, source: &CsvSource) -> Option<PathBuf> {
        self.find(source)
            .map(|path| self.finder.files.identity(&path))
    }

    /// The source's records and its file, where that is found and reads cleanly.
    pub fn count(
        &mut self,
        source: &CsvSource,
        statement: &Place,
        remarks: &mut Vec<Remark>,
        progress: &mut dyn FnMut(Counting<'_>),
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
        let (files, delimiter) = (self.finder.files, source.delimiter);
        let key = (path.clone(), delimiter);
        let known = files.seen.borrow().counted.get(&key).copied();
        let records =
            known.unwrap_or_else(|| records::count(files, &path, delimiter, remarks, progress));
        files.seen.borrow_mut().counted.insert(key, records);
        records.map(|records| (records, path))
    }
}
