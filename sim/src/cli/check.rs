//! `forebay check`.

use std::path::{Path, PathBuf};

use clap::Args;
use forebay_model::words;
use forebay_read as read;
use forebay_read::{Loaded, Loader};

use super::checked::Checked;
use super::failure::Failure;
use super::flags::{BudgetFlags, ProcessFlags};
use super::folder::FolderCheck;
use super::picture::html;
use super::render::{json, json_text, sarif, text};
use super::status::Status;
use super::terminal::{self, Progress};
use super::{files, witness_file};
use crate::report::{Depth, Report};

const EXAMPLES: &str = "\
Examples:
  forebay check src/exposure.strm                    With the playpen's settings, at any size
  forebay check src/exposure.strm --rows counted     Only for the sizes of its CSV files
  forebay check pipeline.yaml --rows load=1e9 --queuelimit 1000
  forebay check pipeline.yaml --html hang.html --witness hang.json
  forebay check src --sarif > forebay.sarif

Exit status: 0 safe, 1 hangs or may hang, 2 bad input or usage, or a slip that hides a hang,
3 unknown.";

/// Proves a process safe on every schedule, or shows how it hangs
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Stream files, processes in YAML or JSON, or folders of them
    #[arg(value_name = "FILE", required_unless_present = "html")]
    paths: Vec<PathBuf>,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    /// Prints SARIF 2.1.0, for code scanning
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
    /// Writes a page that draws the process and its hang
    #[arg(long, value_name = "PAGE")]
    html: Option<PathBuf>,
    /// Saves the run that hangs, for `replay` and `run`
    #[arg(long, value_name = "FILE")]
    witness: Option<PathBuf>,
    #[command(flatten)]
    process: ProcessFlags,
    #[command(flatten)]
    budget: BudgetFlags,
}

impl Check {
    pub fn run(&self) -> Result<Status, Failure> {
        let given_process = self
            .html
            .as_deref()
            .filter(|page| files::has_extension(page, files::PROCESS_EXTENSIONS));
        match (self.paths.as_slice(), given_process) {
            ([], Some(file)) => {
                let page = Path::new(file.file_name().unwrap_or_default()).with_extension("html");
                self.one(file, Some(&page))
            }
            (_, Some(page)) => Err(Failure::cannot(
                "write a page to",
                page,
                "it names a process",
            )),
            ([], None) => {
                Err(Failure::new("no process is named").help("forebay check FILE --html PAGE"))
            }
            ([file], None) if !file.is_dir() => self.one(file, self.html.as_deref()),
            _ if self.html.is_some() || self.witness.is_some() => Err(Failure::new(
                "`--html` and `--witness` take one process, not several or a folder",
            )),
            _ => self.many(),
        }
    }

    fn one(&self, file: &Path, page: Option<&Path>) -> Result<Status, Failure> {
        let loaded = self.process.load(file);
        self.spare_inputs(page, loaded.iter().flat_map(Loaded::files))?;
        // A report may speak of other sizes, but a witness is replayed beside the files as they are.
        let written = loaded
            .as_ref()
            .ok()
            .filter(|_| self.witness.is_some())
            .cloned();
        let save = |report: &Report| self.save(report, page, written.as_ref());
        let depth = page.map_or(Depth::Brief, |_| Depth::Full);
        let report = loaded.map(|loaded| {
            Report::new(
                file,
                loaded,
                self.budget.budget(),
                depth,
                &mut |task, steps| Box::new(Progress::of_search(task, steps)),
            )
        });
        if self.sarif {
            let checked = [Checked::alone(file.to_owned(), report)];
            let status = self.conclude(&checked, &[], &[])?;
            return checked[0].report().map_or(Ok(()), save).map(|()| status);
        }
        let report = report?;
        if self.json {
            // A failure must be the only object printed.
            save(&report)?;
            terminal::print_json(json::check(&report))?;
        } else {
            terminal::print(&text::check(&report))?;
            save(&report)?;
        }
        Ok(Status::of(&report.finding))
    }

    /// Refuses bad outputs before any is written.
    fn spare_inputs<'a>(
        &self,
        page: Option<&Path>,
        inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<(), Failure> {
        let (inputs, witness) = (Vec::from_iter(inputs), self.witness.as_deref());
        if let Some((page, witness)) = page.zip(witness)
            && files::are_one(page, witness)
        {
            return Err(Failure::cannot(
                "write",
                page,
                "it is named for both the page and the witness",
            ));
        }
        page.into_iter()
            .chain(witness)
            .try_for_each(|output| files::spare(output, inputs.iter().copied()))
    }

    fn save(
        &self,
        report: &Report,
        page: Option<&Path>,
        written: Option<&Loaded>,
    ) -> Result<(), Failure> {
        let tell = |what: String| terminal::complain(&(words::printable(&what) + "\n"));
        if let Some(page) = page {
            files::save(page, &html::page(report), report.loaded.files())?;
            tell(format!("wrote the page to {}", page.display()));
        }
        match (self.witness.as_ref().zip(written), report.shown().1) {
            (Some((path, written)), Some(hang)) => {
                witness_file::save(path, &hang.witness, written)?;
                tell(format!("wrote the witness to {}", path.display()));
            }
            (Some((path, _)), None) => tell(format!(
                "no hang was found, so {} was not written",
                path.display()
            )),
            (None, _) => {}
        }
        Ok(())
    }

    fn many(&self) -> Result<Status, Failure> {
        let files = self.files()?;
        let loader = Loader::new(self.process.settings());
        let prints = !self.json && !self.sarif;
        let results = FolderCheck::new(&files, loader, self.budget.budget(), prints).run()?;
        let unchecked = files
            .iter()
            .zip(&results)
            .filter(|(_, result)| result.is_none());
        let unchecked = Vec::from_iter(unchecked.map(|(file, _)| file.clone()));
        let checked = Vec::from_iter(results.into_iter().flatten());
        let status = self.conclude(&checked, &self.skipped(&files), &unchecked)?;
        if unchecked.is_empty() {
            return Ok(status);
        }
        terminal::complain(&format!(
            "stopped by Ctrl-C with {} unchecked\n",
            words::count(unchecked.len() as u64, "file")
        ));
        Ok(status.max(Status::Unknown))
    }

    /// Prints what stands for all the files together, and gives the worst status among them.
    fn conclude(
        &self,
        checked: &[Checked],
        skipped: &[PathBuf],
        unchecked: &[PathBuf],
    ) -> Result<Status, Failure> {
        if self.sarif {
            for each in checked {
                terminal::complain(&text::one_line(each));
            }
            terminal::complain(&text::skipped(skipped));
            terminal::print_raw(json_text::to_text(&sarif::log(
                checked,
                skipped,
                !terminal::was_interrupted(),
            )))?;
        } else if self.json {
            terminal::print_json(json::many(checked, skipped, unchecked))?;
        } else {
            terminal::print(&(text::skipped(skipped) + &text::summary(checked)))?;
        }
        Ok(checked
            .iter()
            .map(Checked::status)
            .max()
            .unwrap_or(Status::Fine))
    }

    /// What looks like a process in the folders, and is not among the `files`.
    fn skipped(&self, files: &[PathBuf]) -> Vec<PathBuf> {
        let folders = self.paths.iter().filter(|path| path.is_dir());
        folders
            .flat_map(|folder| read::find_skipped(folder, files))
            .collect()
    }

    fn files(&self) -> Result<Vec<PathBuf>, Failure> {
        let mut files = Vec::new();
        for path in &self.paths {
            let found = if path.is_dir() {
                read::find_processes(path)?
            } else {
                vec![path.clone()]
            };
            if found.is_empty() {
                terminal::complain(&text::skipped(&read::find_skipped(path, &[])));
                return Err(Failure::cannot(
                    "check",
                    path,
                    "it holds no stream file, and no process in YAML or JSON",
                ));
            }
            files.extend(found);
        }
        let mut seen = std::collections::HashSet::new();
        files.retain(|file| seen.insert(file.clone()));
        Ok(files)
    }
}
