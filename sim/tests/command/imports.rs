//! No module of any crate imports one that imports it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use crate::support::{Folder, repository};

type Module = Vec<String>;

/// Each path in the tokens, with the braces of a `use` spelt out. Inline modules are left out.
fn paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<Vec<String>>) {
    let (mut path, mut goes_on) = (prefix.to_vec(), true);
    for token in tokens {
        let text = match &token {
            TokenTree::Group(_) => String::new(),
            other => other.to_string(),
        };
        match token {
            TokenTree::Punct(sign)
                if text == ":" && (goes_on || sign.spacing() == Spacing::Joint) =>
            {
                goes_on = true;
                continue;
            }
            TokenTree::Ident(_) if goes_on || path == ["mod"] => path.push(text),
            TokenTree::Ident(_) => found.push(std::mem::replace(&mut path, vec![text])),
            TokenTree::Group(_)
                if path == ["pub"] || path.first().is_some_and(|word| word == "mod") =>
            {
                path.clear()
            }
            TokenTree::Group(inner) if goes_on && inner.delimiter() == Delimiter::Brace => {
                paths(inner.stream(), &std::mem::take(&mut path), found)
            }
            other => {
                found.push(std::mem::replace(&mut path, prefix.to_vec()));
                if let TokenTree::Group(inner) = other {
                    paths(inner.stream(), &[], found);
                }
                goes_on = true;
                continue;
            }
        }
        goes_on = false;
    }
    found.push(path);
}

/// The paths in each module's file.
fn read(
    module: Module,
    file: &Path,
    folder: PathBuf,
    all: &mut BTreeMap<Module, Vec<Vec<String>>>,
) {
    let mut found = Vec::new();
    paths(
        std::fs::read_to_string(file).unwrap().parse().unwrap(),
        &[],
        &mut found,
    );
    for path in &found {
        if let [word, name] = &path[..]
            && word == "mod"
        {
            let files = [
                folder.join(format!("{name}.rs")),
                folder.join(name).join("mod.rs"),
            ];
            if let Some(file) = files.iter().find(|file| file.is_file()) {
                read(
                    [&module[..], &path[1..]].concat(),
                    file,
                    folder.join(name),
                    all,
                );
            }
        }
    }
    all.insert(module, found);
}

/// The modules of the crate with this root that lie on a circle.
fn circles(root: &Path) -> Vec<String> {
    let mut all = BTreeMap::new();
    read(
        Vec::new(),
        root,
        root.parent().unwrap().to_owned(),
        &mut all,
    );
    let imported = |from: &Module, path: &Vec<String>| {
        let mut module = from.clone();
        for part in path.iter().filter(|_| path.len() > 1) {
            match part.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if all.contains_key(&[&module[..], std::slice::from_ref(part)].concat()) => {
                    module.push(part.clone())
                }
                _ => break,
            }
        }
        (module != *from).then_some(module)
    };
    let is_on_a_circle = |start: &&Module| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![(*start).clone()]);
        while let Some(from) = open.pop() {
            let next = all[&from].iter().filter_map(|path| imported(&from, path));
            open.extend(next.filter(|next| seen.insert(next.clone())));
        }
        seen.contains(*start)
    };
    all.keys()
        .filter(is_on_a_circle)
        .map(|module| module.join("::"))
        .collect()
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let entries = walkdir::WalkDir::new(repository())
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target");
    let files = entries.map(|entry| entry.unwrap().into_path());
    let roots: Vec<PathBuf> = files
        .filter(|file| file.ends_with("lib.rs") || file.ends_with("main.rs"))
        .collect();
    assert!(roots.len() > 10, "{roots:?}");
    let found = roots.iter().map(|root| (root, circles(root)));
    assert_eq!(
        Vec::from_iter(found.filter(|(_, cycle)| !cycle.is_empty())),
        []
    );
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    for (back, is_circle) in [
        ("use crate::{a::{self, A}, c};", true),
        ("fn f(x: u8) -> u8 { super::a::f(x) }", true),
        ("use crate::A;", true),
        (
            "pub(super) fn f(a: u8) {} /* crate::a::f */ mod tests { use crate::a::f; }",
            false,
        ),
    ] {
        let folder = Folder::with(&[
            ("lib.rs", "mod a; pub mod b; pub use a::A;"),
            ("a.rs", "use super::b;"),
            ("b.rs", back),
        ]);
        assert_eq!(
            !circles(&folder.path("lib.rs")).is_empty(),
            is_circle,
            "{back}"
        );
    }
}
