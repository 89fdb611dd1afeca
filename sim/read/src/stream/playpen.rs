//! The folder of a process's settings and sources.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use forebay_model::process::Place;

use super::finder::Finder;
use super::records;
use super::statement::CsvSource;
use crate::error::Error;
use crate::files::folder_of;
use crate::remark::Remark;
use crate::settings::Counting;
use crate::words::quote;

pub(super) struct Playpen<'a> {
    finder: Finder<'a>,
    input: PathBuf,
    /// The records of each file that has been counted, with its delimiter.
    counted: HashMap<(PathBuf, u8), u64>,
}

impl<'a> Playpen<'a> {
    pub fn around(mut finder: Finder<'a>, stream: &Path) -> Option<Self> {
        let mut folders = finder.files.upwards(folder_of(stream));
        let input = folders.find_map(|folder| finder.folder(&folder, "input"))?;
        Some(Self {
            finder,
            input,
            counted: HashMap::new(),
        })
    }

    pub fn root(&self) -> &Path {
        folder_of(&self.input)
    }

    pub fn job_options(&mut self) -> Option<PathBuf> {
        self.finder.file(&self.input, "joboptions.json")
    }

    /// The source's records and its file, where that is found.
    pub fn count(
        &mut self,
        source: &CsvSource,
        statement: &Place,
        remarks: &mut Vec<Remark>,
        progress: &mut dyn FnMut(Counting<'_>),
    ) -> Result<Option<(u64, PathBuf)>, Error> {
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
        let Some(path) = endings
            .iter()
            .find_map(|ending| self.finder.file(&self.input, &format!("{name}{ending}")))
        else {
            let message = format!(
                "{} is not in {}, so it may have any size",
                quote(name),
                self.input.display()
            );
            remarks.push(Remark::note("missing-source", Some(statement), message));
            return Ok(None);
        };
        let key = (path.clone(), source.delimiter);
        if !self.counted.contains_key(&key) {
            let records = records::count(
                self.finder.files,
                &path,
                source.delimiter,
                remarks,
                progress,
            );
            let help = "correct the file, or give the source's size with --rows";
            let records = records.map_err(|error| error.or_at(statement).help(help.to_owned()))?;
            self.counted.insert(key.clone(), records);
        }
        Ok(Some((self.counted[&key], path)))
    }
}
