//! `forebay export`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use forebay_sim::{Hang, Process, check_with, export};

use super::failure::Failure;
use super::files;
use super::flags::{BudgetFlags, ProcessFlags};
use super::picture::{dot, svg};
use super::status::Status;
use super::terminal::{self, Progress};

const EXAMPLES: &str = "\
Examples:
  forebay export src/exposure.strm                    What was understood, as YAML
  forebay export src/exposure.strm -o exposure.svg    The format follows the extension
  forebay export pipeline.yaml --format dot | dot -Tpdf > pipeline.pdf
  forebay export pipeline.yaml --rows 200 -o model.pml && spin -run -DVECTORSZ=1000000 -m1000000 model.pml";

/// Writes a process as YAML, as Promela for SPIN, or as a picture of its hang
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    /// A stream file or a YAML process
    file: PathBuf,
    /// What to write [default: by the extension of --output, else yaml]
    #[arg(long, short, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Where to write it [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    process: ProcessFlags,
    #[command(flatten)]
    budget: BudgetFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "yml")]
    Yaml,
    #[value(alias = "pml")]
    Promela,
    Svg,
    #[value(alias = "gv")]
    Dot,
}

impl Export {
    pub fn run(&self) -> Result<Status, Failure> {
        let format = self.format()?;
        let loaded = self.process.load(&self.file)?;
        let process = &loaded.process.as_written();
        let text = match format {
            Format::Yaml => export::to_yaml(process),
            Format::Promela => {
                let model = export::to_promela(process)
                    .map_err(|why| Failure::cannot("export", &self.file, why))?;
                if let Some(caveat) = export::promela_caveat(process) {
                    terminal::complain(&format!("warning: {caveat}\n"));
                }
                model
            }
            Format::Svg => self.draw(process, svg::file),
            Format::Dot => self.draw(process, dot::file),
        };
        match &self.output {
            Some(path) => files::save(path, &text, loaded.files())?,
            None => terminal::print_raw(&text)?,
        }
        Ok(Status::Fine)
    }

    fn format(&self) -> Result<Format, Failure> {
        match (self.format, &self.output) {
            (Some(format), _) => Ok(format),
            (None, None) => Ok(Format::Yaml),
            (None, Some(path)) => {
                let extension = path.extension().unwrap_or_default().to_string_lossy();
                Format::from_str(&extension, true).map_err(|_| {
                    Failure::cannot(
                        "tell the format of",
                        path,
                        "it does not end in .yaml, .pml, .svg or .dot",
                    )
                    .help("name the format with `--format`")
                })
            }
        }
    }

    fn draw(&self, process: &Process, render: fn(&Process, Option<&Hang>) -> String) -> String {
        let budget = self.budget.budget();
        let finding = check_with(
            process,
            budget,
            &mut Progress::of_search("checking", budget.steps),
        );
        render(process, finding.hang.as_ref())
    }
}
