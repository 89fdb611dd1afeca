//! A workspace in the build folder, with the seeded queue and the unchanged tests.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::error::Result;
use crate::original::{files, read};
use crate::seed::Seeded;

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
        // One folder down, or cargo would take the copy's packages for the original's.
        let members = |line: &str| match line.split_once(" = ") {
            Some((key @ ("members" | "default-members"), _)) => {
                format!("{key} = ['copy/model-tests']\n")
            }
            _ => line.to_owned() + "\n",
        };
        let manifest: String = read("Cargo.toml")?.lines().map(members).collect();
        copy.write("Cargo.toml", &manifest)?;
        copy.write("Cargo.lock", &read("Cargo.lock")?)?;
        // The queue's source includes its README.
        copy.write("copy/core/README.md", &read("core/README.md")?)?;
        for path in files("model-tests")? {
            if !path.contains("/bin/") {
                copy.write(&format!("copy/{path}"), &read(&path)?)?;
            }
        }
        for (path, source) in &seeded.sources {
            copy.write(&format!("copy/{path}"), source)?;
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
            .args(["test", "--no-run", "--color=never", "--test", suite])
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
