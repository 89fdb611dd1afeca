//! Checks several files, one after another.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use forebay_model::words;
use forebay_read::{Loaded, Loader};
use forebay_sim::Budget;

use super::checked::Checked;
use super::failure::Failure;
use super::render::text;
use super::terminal::{self, Progress};
use crate::report::{Depth, Report, callers};

pub struct FolderCheck<'a> {
    files: &'a [PathBuf],
    loader: Loader,
    budget: Budget,
    /// Whether each result is printed as soon as it is known.
    prints: bool,
    bar: Rc<Bar>,
}

struct Bar {
    progress: RefCell<Progress>,
    done: Cell<u64>,
    all: u64,
}

impl Bar {
    fn show(&self, file: &Path, task: impl FnOnce() -> String) -> ControlFlow<()> {
        let task = || format!("{}: {}", file.display(), task());
        (self.progress.borrow_mut()).among_files((self.done.get(), self.all), task)
    }
}

impl<'a> FolderCheck<'a> {
    pub fn new(files: &'a [PathBuf], loader: Loader, budget: Budget, prints: bool) -> Self {
        let bar = Rc::new(Bar {
            progress: Progress::of_files().into(),
            done: Cell::new(0),
            all: files.len() as u64,
        });
        Self {
            files,
            loader,
            budget,
            prints,
            bar,
        }
    }

    /// A result for each file, or `None` for one that Ctrl-C left unchecked.
    pub fn run(self) -> Result<Vec<Option<Checked>>, Failure> {
        let mut checked = Vec::from_iter(self.files.iter().map(|_| None));
        // A subprocess's file waits until it is known which processes use it.
        let mut parts = Vec::from_iter(self.files.iter().map(|_| None));
        for (index, file) in self.files.iter().enumerate() {
            let Some(loaded) = self.load(file) else {
                return Ok(checked);
            };
            match self.loader.is_only_a_part(file) {
                true => parts[index] = Some(loaded),
                false => checked[index] = Some(self.check(file, loaded)?),
            }
        }
        let loaded = |index: usize| match &checked[index] {
            Some(own) => own.report().ok().map(|report| &report.loaded),
            None => parts[index].as_ref()?.as_ref().ok(),
        };
        let known = (self.files.iter().enumerate()).map(|(index, file)| (&**file, loaded(index)));
        let callers = callers(&Vec::from_iter(known));
        for (index, loaded) in parts.into_iter().enumerate() {
            if let Some(loaded) = loaded
                && callers[index].is_empty()
                && !terminal::was_interrupted()
            {
                checked[index] = Some(self.check(&self.files[index], loaded)?);
            }
        }
        for (index, callers) in callers.iter().enumerate() {
            let callers = callers.iter().map(|&caller| checked[caller].as_ref());
            let callers: Option<Vec<&Checked>> = callers.collect();
            let file = self.files[index].clone();
            if let Some(part) = callers.and_then(|callers| Checked::through(file, &callers)) {
                checked[index] = Some(self.done(part)?);
            }
        }
        Ok(checked)
    }

    /// `None` after Ctrl-C.
    fn load(&self, file: &Path) -> Option<Result<Loaded, Failure>> {
        self.bar.show(file, || "reading".into()).continue_value()?;
        let loaded = self.loader.load(file, &mut |counting| {
            self.bar.show(file, || {
                let percent = counting.done / counting.total.div_ceil(100).max(1);
                format!("counting {}: {percent}%", counting.file.display())
            })
        });
        (!terminal::was_interrupted()).then(|| loaded.map_err(Failure::from))
    }

    fn check(&self, file: &Path, loaded: Result<Loaded, Failure>) -> Result<Checked, Failure> {
        let report = loaded.map(|loaded| {
            Report::new(file, loaded, self.budget, Depth::Brief, &mut |task, _| {
                let (bar, file) = (self.bar.clone(), file.to_owned());
                Box::new(move |spent| {
                    bar.show(&file, || {
                        format!("{task}: {}", words::count(spent.steps, "step"))
                    })
                })
            })
        });
        self.done(Checked::alone(file.to_owned(), report))
    }

    fn done(&self, checked: Checked) -> Result<Checked, Failure> {
        self.bar.done.update(|done| done + 1);
        if self.prints {
            (self.bar.progress.borrow()).print(&text::one_line(&checked))?;
        }
        Ok(checked)
    }
}
