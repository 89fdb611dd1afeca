//! Puts every fault into the text of the queue, each behind a switch.

use std::collections::HashMap;

use crate::error::Result;
use crate::faults::{ARGUED, LOGIC, Logic};
use crate::original::{files, read};

/// Ends each file that has a fault. The constants let a fault of logic name an ordering that stays.
const SWITCH: &str = r#"
const ACQUIRE: std::sync::atomic::Ordering = std::sync::atomic::Ordering::Acquire;
const RELEASE: std::sync::atomic::Ordering = std::sync::atomic::Ordering::Release;

fn is_seeded(number: usize) -> bool {
    static SEEDED: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| std::env::var("FOREBAY_FAULT").ok()?.parse().ok());
    static REACHED: std::sync::LazyLock<Option<std::sync::Mutex<std::collections::BTreeSet<usize>>>> =
        std::sync::LazyLock::new(|| std::env::var_os("FOREBAY_SHOW_SITES").map(|_| Default::default()));
    if REACHED.as_ref().is_some_and(|reached| reached.lock().unwrap().insert(number)) {
        eprintln!("site {number}");
    }
    *SEEDED == Some(number)
}
"#;

const ORDERING: &str = "std::sync::atomic::Ordering";

/// Each ordering, and what is left when one of its guarantees is taken away.
const WEAKER: [(&str, &[&str]); 4] = [
    ("Acquire", &["Relaxed"]),
    ("Release", &["Relaxed"]),
    ("AcqRel", &["Acquire", "Release"]),
    ("SeqCst", &["Relaxed"]),
];

pub struct Fault {
    /// What turns its switch on.
    pub number: usize,
    /// Its path in the queue's source, with which its name begins.
    pub file: String,
    pub name: String,
    pub weakens_an_ordering: bool,
}

impl Fault {
    pub fn argument(&self) -> Option<&'static str> {
        let argued = ARGUED.iter().find(|(name, _)| *name == self.name);
        argued.map(|(_, argument)| *argument)
    }
}

#[derive(Default)]
pub struct Seeded {
    /// Each path in the workspace, and its text with the switches in it.
    pub sources: Vec<(String, String)>,
    pub faults: Vec<Fault>,
}

impl Seeded {
    /// Fails if a listed fault no longer has its place in the queue.
    pub fn read() -> Result<Self> {
        let mut seeded = Self::default();
        for path in files("core/src")? {
            // The recorder works under one lock, and the models are built without it.
            if path.starts_with("core/src/watch/record/") {
                continue;
            }
            let source = seeded.seed(&path["core/src/".len()..], read(&path)?);
            seeded.sources.push((path, source));
        }
        let argued = ARGUED.iter().map(|(name, _)| name.to_string());
        let mut lost: Vec<String> = LOGIC.iter().map(Logic::name).chain(argued).collect();
        lost.retain(|name| !seeded.faults.iter().any(|fault| fault.name == *name));
        if !lost.is_empty() {
            return Err(format!("the queue has no single place for {lost:#?}").into());
        }
        Ok(seeded)
    }

    fn seed(&mut self, file: &str, mut source: String) -> String {
        let first = self.faults.len();
        for fault in LOGIC.iter().filter(|fault| fault.file == file) {
            if let Some(site) = find(&source, fault.site) {
                let switch = self.switch(fault.name(), fault.instead, &source[site.clone()]);
                source.replace_range(site, &switch);
            }
        }
        let first_ordering = self.faults.len();
        if file.ends_with(".rs") {
            source = self.weaken_orderings(file, &source);
        }
        for fault in &mut self.faults[first..] {
            fault.file = file.into();
            fault.weakens_an_ordering = fault.number >= first_ordering;
        }
        if self.faults.len() > first {
            source = source.replace("const fn ", "fn ") + SWITCH;
        }
        match file {
            "lib.rs" => format!("#![allow(unused)]\n{source}"),
            _ => source,
        }
    }

    fn switch(&mut self, name: String, faulty: &str, sound: &str) -> String {
        let number = self.faults.len();
        self.faults.push(Fault {
            number,
            file: String::new(),
            name,
            weakens_an_ordering: false,
        });
        format!("(if is_seeded({number}) {{ {faulty} }} else {{ {sound} }})")
    }

    /// Names each fault after its function and its rank there, which outlast a change of lines.
    fn weaken_orderings(&mut self, file: &str, source: &str) -> String {
        let (mut function, mut ranks) = ("", HashMap::<String, u32>::new());
        let (mut seeded, mut in_use) = (String::new(), false);
        for line in source.split_inclusive('\n') {
            let (code, comment) = line.split_at(line.find("//").unwrap_or(line.len()));
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let words: Vec<&str> = code
                .split(|c| !is_word(c))
                .filter(|word| !word.is_empty())
                .collect();
            function = words
                .windows(2)
                .find(|pair| pair[0] == "fn")
                .map_or(function, |pair| pair[1]);
            in_use |= words.contains(&"use") && !code.contains("use<");
            let mut name = |what: &str| {
                let site = format!("{file} {function}: {what}");
                let rank = ranks
                    .entry(site.clone())
                    .and_modify(|rank| *rank += 1)
                    .or_insert(1);
                if *rank == 1 {
                    site
                } else {
                    format!("{site} #{rank}")
                }
            };
            // No checker reorders a thread's own steps, as a compiler may.
            if in_use || words.contains(&"compiler_fence") {
                seeded += code;
                in_use = !code.contains(';');
            } else if words.contains(&"fence") {
                let weaker = code.replace("SeqCst", &format!("{ORDERING}::AcqRel"));
                let mut fence = self.switch(name("fence removed"), "", code);
                if weaker != code {
                    fence = self.switch(name("fence SeqCst to AcqRel"), &weaker, &fence);
                }
                seeded += &(fence + ";\n");
            } else {
                for piece in code.split_inclusive(|c| !is_word(c) && c != ':') {
                    seeded += &self.weaken(piece, &mut name);
                }
            }
            seeded += comment;
        }
        seeded
    }

    /// `piece` is a path and the character after it.
    fn weaken(&mut self, piece: &str, name: &mut impl FnMut(&str) -> String) -> String {
        let path = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let mut seeded = path.to_owned();
        for (order, weaker) in WEAKER
            .iter()
            .filter(|(order, _)| path.rsplit(':').next() == Some(order))
        {
            for weak in *weaker {
                let name = name(&format!("{order} to {weak}"));
                seeded = self.switch(name, &format!("{ORDERING}::{weak}"), &seeded);
            }
        }
        seeded + &piece[path.len()..]
    }
}

/// The part between « and » of the only place where `site` occurs, whatever the white space.
fn find(source: &str, site: &str) -> Option<std::ops::Range<usize>> {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let (before, rest) = site.split_once('«')?;
    let (sound, after) = rest.split_once('»')?;
    let [before, sound, after] = [before, sound, after].map(squeeze);
    let (squeezed, whole) = (squeeze(source), format!("{before}{sound}{after}"));
    let start = squeezed
        .find(&whole)
        .filter(|&start| squeezed.rfind(&whole) == Some(start))?;
    let kept = source.char_indices().filter(|(_, c)| !c.is_whitespace());
    let offsets: Vec<usize> = kept
        .flat_map(|(offset, c)| offset..offset + c.len_utf8())
        .collect();
    let start = start + before.len();
    Some(offsets[start]..offsets[start + sound.len() - 1] + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_guarantee_of_an_ordering_is_a_fault() {
        let source = "use a::{\n  Acquire, fence};\nfn f() {\n  fence(SeqCst);\n  \
            x.cas(0, 1, AcqRel, Ordering::Acquire); // Release\n  x.load(Relaxed);\n}\n";
        let mut seeded = Seeded::default();
        seeded.seed("x.rs", source.into());
        let names = Vec::from_iter(
            seeded
                .faults
                .iter()
                .map(|fault| &fault.name["x.rs f: ".len()..]),
        );
        let expected = [
            "fence removed",
            "fence SeqCst to AcqRel",
            "AcqRel to Acquire",
            "AcqRel to Release",
            "Acquire to Relaxed",
        ];
        assert_eq!(names, expected);
    }

    #[test]
    fn a_site_must_be_the_only_one() {
        assert_eq!(find("f(a +\n b) + b", "(«a + b»)"), Some(2..8));
        assert_eq!(find("f(a +\n b) + b", "+ «b»"), None);
    }
}
