//! Looks for the programs that tests may need, and has Cargo look again when that could change.

use std::env;
use std::path::{Path, PathBuf};

/// `.ci/setup` installs these.
const PROGRAMS: [&str; 8] = [
    "cc", "chromium", "dot", "git", "go", "patch", "script", "spin",
];

fn main() {
    let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    println!("cargo::rerun-if-env-changed=PATH");
    let mut missing = Vec::new();
    for program in PROGRAMS {
        let file = format!("{program}{}", env::consts::EXE_SUFFIX);
        let mut places = folders.iter().map(|folder| folder.join(&file));
        match places.find(|place| place.is_file()) {
            Some(place) => watch(place),
            None => missing.push(program),
        }
    }
    if !missing.is_empty() {
        println!("cargo::rerun-if-env-changed=FOREBAY_REQUIRE_TOOLS");
        folders
            .into_iter()
            .filter(|folder| can_watch(folder))
            .for_each(watch);
    }
    let are_required = env::var_os("FOREBAY_REQUIRE_TOOLS").is_some();
    println!("cargo::rustc-env=KNOWN={}", PROGRAMS.join(" "));
    println!("cargo::rustc-env=MISSING={}", missing.join(" "));
    println!("cargo::rustc-env=ARE_REQUIRED={are_required}");
}

fn watch(path: PathBuf) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// Cargo rebuilds every time for a path that does not exist. And it walks the whole of a folder,
/// which takes minutes for one like `C:\Windows`.
fn can_watch(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|entries| {
        folder.ends_with("bin") || entries.flatten().all(|entry| !entry.path().is_dir())
    })
}
