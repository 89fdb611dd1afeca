//! A message that quotes the lines which it is about, as a compiler's does.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use forebay_model::process::Place;
use forebay_model::words::{acts, printable};
use forebay_read::limits::YAML_BYTES;

/// Quoted lines are cut to about this width. It is fixed, so that every terminal gets the same text.
const WIDTH: usize = 200;

/// A title, the places that it points at, and named lines below them.
pub struct Diagnostic {
    level: Level<'static>,
    title: String,
    points: Vec<(Place, String)>,
    lines: Vec<(&'static str, String)>,
}

impl Diagnostic {
    pub fn new(level: Level<'static>, title: &str) -> Self {
        Self {
            level,
            title: printable(title),
            points: Vec::new(),
            lines: Vec::new(),
        }
    }

    /// Labels a place. Without one, the label becomes a line.
    pub fn point(&mut self, place: Option<&Place>, label: &str) {
        match place {
            Some(place) => self.points.push((place.clone(), printable(label))),
            None if label.is_empty() => {}
            None => self.line("note", label),
        }
    }

    pub fn line(&mut self, name: &'static str, text: &str) {
        self.lines.push((name, printable(text)));
    }

    /// Adds a row to the last line.
    pub fn continued(&mut self, text: &str) {
        if let Some((_, line)) = self.lines.last_mut() {
            *line += &format!("\n{}", printable(text));
        }
    }

    /// The text with its colours, which [`terminal`](crate::cli::terminal) strips where they are
    /// not wanted.
    pub fn render(&self) -> String {
        let mut group = Group::with_title(self.level.clone().primary_title(&self.title));
        let mut files: Vec<&Path> = Vec::new();
        for (place, _) in &self.points {
            if !files.contains(&&*place.file) {
                files.push(&place.file);
                group = self.quote(&place.file, group);
            }
        }
        let lines = self.lines.iter();
        group =
            group.elements(lines.map(|(name, text)| Level::NOTE.with_name(*name).message(text)));
        Renderer::styled().term_width(WIDTH).render(&[group]) + "\n"
    }

    fn quote<'a>(&'a self, file: &Path, mut group: Group<'a>) -> Group<'a> {
        let (source, path) = (source(file), printable(&file.to_string_lossy()));
        let mut annotations = Vec::new();
        for (place, label) in self.points.iter().filter(|(place, _)| *place.file == *file) {
            if let Some(mut span) = span(&source, place) {
                let label = Some(label).filter(|label| !label.is_empty());
                // A label follows its mark, so only a statement's first word is marked.
                if let (Some(_), Some(word)) = (label, source[span.clone()].find([' ', '\t', '(']))
                {
                    span.end = span.start + word;
                }
                annotations.push(AnnotationKind::Primary.span(span).label(label));
                continue;
            }
            let origin = Origin::path(path.clone()).line(place.line);
            group = group.element(origin.char_column(place.column));
            if !label.is_empty() {
                group = group.element(Level::NOTE.message(label));
            }
        }
        if annotations.is_empty() {
            return group;
        }
        group.element(Snippet::source(source).path(path).annotations(annotations))
    }
}

/// A file's text as the readers decode it, with one harmless character for each that would act.
/// Empty for what cannot be read a second time, such as a pipe.
fn source(file: &Path) -> String {
    let mut bytes = Vec::new();
    if file.is_file() {
        // A message without its quotation is still worth printing.
        let _ = std::fs::File::open(file)
            .and_then(|file| file.take(YAML_BYTES as u64).read_to_end(&mut bytes));
    }
    let harmless = |c: char| match c {
        '\r' | '\n' => '\n',
        c if c != '\t' && acts(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
    text.chars().map(harmless).collect()
}

/// The bytes of a place, unless the text has no such line.
fn span(source: &str, place: &Place) -> Option<Range<usize>> {
    let mut lines = source.split('\n');
    let before = lines.by_ref().take(place.line.checked_sub(1)?);
    let start: usize = before.map(|line| line.len() + 1).sum();
    let line = lines.next().filter(|_| !source.is_empty())?;
    let offset = |chars: usize| {
        line.char_indices()
            .nth(chars)
            .map_or(line.len(), |(at, _)| at)
    };
    let first = place.column.saturating_sub(1);
    Some(start + offset(first)..start + offset(first.saturating_add(place.width)))
}
