//! A workspace in the build folder, with the seeded queue and the unchanged tests.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::error::Result;
use crate::original::{files, files_in, read};
use crate::seed::Seeded;

/// The whole workspace, though only the models are built. Cargo then gives each dependency the
/// features that it has under the README's test command, and so does not build it again.
const FOLDERS: [&str; 4] = ["core", "fuzz", "model-tests", "sim"];

pub struct Workspace {
    pub root: PathBuf,
    /// The original's build folder, whose dependencies the copy reuses.
    target: PathBuf,
}

impl Workspace {
    pub fn make(seeded: &Seeded) -> Result<Self> {
        let program = env::current_exe()?;
        let target = program.ancestors().nth(2).ok_or("no build folder")?;
        let copy = Self {
            root: target.join("seeded-faults"),
            target: target.into(),
        };
        copy.write("Cargo.toml", &one_folder_down(&read("Cargo.toml")?))?;
        copy.write("Cargo.lock", &read("Cargo.lock")?)?;
        for folder in FOLDERS {
            // A file that has since moved may clash with its successor.
            for path in files_in(&copy.root.join("copy"), folder).unwrap_or_default() {
                if read(&path).is_err() {
                    fs::remove_file(copy.root.join("copy").join(path))?;
                }
            }
            for path in files(folder)? {
                // A copy of this program would be built over the one that is running.
                if path.starts_with("model-tests/src/bin/") {
                    continue;
                }
                let text = match seeded.sources.iter().find(|source| source.0 == path) {
                    Some((_, source)) => source.clone(),
                    None => read(&path)?,
                };
                copy.write(&format!("copy/{path}"), &text)?;
            }
        }
        Ok(copy)
    }

    /// Leaves an unchanged file alone, so that cargo need not build again.
    fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root.join(path);
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
            fs::write(path, text)?;
        }
        Ok(())
    }

    /// Returns the path of the test binary.
    pub fn build(&self, suite: &str) -> Result<PathBuf> {
        let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(["test", "--workspace", "--all-features", "--no-run"])
            .args(["--color=never", "--test", suite])
            .env("CARGO_TARGET_DIR", &self.target)
            .current_dir(&self.root)
            .output()?;
        let log = String::from_utf8(output.stderr)?;
        let line = (log.lines()).find(|line| line.trim_start().starts_with("Executable"));
        let path = line.and_then(|line| line.split_once(" (")?.1.strip_suffix(')'));
        let path = path.ok_or_else(|| format!("the copy does not build:\n{log}"))?;
        Ok(self.root.join(path))
    }
}

/// Points the root manifest at `copy`. At the same relative paths, cargo would take the copy's
/// packages for the original's.
fn one_folder_down(manifest: &str) -> String {
    FOLDERS.iter().fold(manifest.into(), |manifest, folder| {
        manifest
            .replace(&format!("\"{folder}\""), &format!("\"copy/{folder}\""))
            .replace(&format!("\"{folder}/"), &format!("\"copy/{folder}/"))
    })
}
