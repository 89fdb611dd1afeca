//! Which files a change belongs in, and the check that they then say what was meant.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use forebay_model::process::Lineage;
use forebay_model::{Node, Process};

use super::patch::Patch;
use super::{options, rewrite, wanted};
use crate::files::{Files, Store};
use crate::load::load_from;
use crate::loaded::{Format, Loaded, Origin, Reading};
use crate::sheet::Sheets;
use crate::words::quote;

/// An edit under a YAML anchor changes its aliases too, and the next round spells those out.
const ROUNDS: usize = 3;
const MISREAD: &str = "the edited files would not mean what was proved";

pub struct Edited {
    pub patch: Patch,
    /// The process that the patched files give, with the same flags.
    pub process: Process,
}

struct Editor<'a> {
    loaded: &'a Loaded,
    reading: &'a Reading,
    changed: &'a Process,
    lineage: &'a Lineage,
    sheets: Sheets,
}

/// The sizes of the changed process's sources are ignored. The error says why there is no patch.
pub fn to(loaded: &Loaded, changed: &Process, lineage: &Lineage) -> Result<Edited, String> {
    let reading = loaded.reading.as_ref().ok_or("the process is in no file")?;
    let mut editor = Editor {
        loaded,
        reading,
        changed,
        lineage,
        sheets: Sheets::default(),
    };
    editor.respect_capacity_flags()?;
    editor.system()?;
    let process = match &loaded.format {
        Format::Yaml => editor.yaml()?,
        Format::Stream { overrides } => editor.stream(overrides)?,
    };
    Ok(Edited {
        patch: Patch::of(editor.sheets)?,
        process,
    })
}

impl Editor<'_> {
    fn respect_capacity_flags(&self) -> Result<(), String> {
        let room = |process: &Process, name: &String| {
            let draft = process.draft();
            (
                draft.channels.get(name).map(|channel| channel.capacity),
                draft.permits.get(name).map(|permits| permits.count),
            )
        };
        let mut flagged = self
            .reading
            .settings
            .capacities
            .iter()
            .map(|(name, _)| name);
        match flagged.find(|name| room(&self.loaded.process, name) != room(self.changed, name)) {
            Some(name) => Err(format!(
                "`--capacity` sets {}, whatever the file says; change that flag",
                quote(name)
            )),
            None => Ok(()),
        }
    }

    /// Writes the `system` values that belong in a JSON file.
    fn system(&mut self) -> Result<(), String> {
        let draft = self.changed.draft();
        let values = [
            ("queuelimit", &self.loaded.queuelimit, draft.queuelimit),
            ("bufferlen", &self.loaded.bufferlen, draft.bufferlen),
        ];
        for (key, setting, value) in values
            .into_iter()
            .filter(|(_, setting, value)| setting.value != *value)
        {
            let is_in = |file: &Path| matches!(&setting.origin, Origin::File(place) if *place.file == *file);
            let file = match (&self.loaded.format, &self.reading.settings.options) {
                _ if setting.origin == Origin::Flag => {
                    return Err(format!(
                        "`--{key}` overrides every file; give it {value}, or leave it out"
                    ));
                }
                (_, Some(options)) if is_in(options) => options.clone(),
                (Format::Yaml, _) => continue,
                (Format::Stream { overrides }, _) if is_in(overrides) => {
                    return Err(format!(
                        "{} sets `{key}`, and VOR Stream does not read that file; take it out there",
                        overrides.display()
                    ));
                }
                (Format::Stream { .. }, _) => self.job_options(),
            };
            options::set(&file, self.sheets.text(&file)?, key, value)
                .map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    fn read_back(&self) -> Result<Process, String> {
        let encoded = Vec::from_iter(
            self.sheets
                .0
                .iter()
                .map(|(path, sheet)| (&**path, sheet.encoded())),
        );
        let edited = &Vec::from_iter(encoded.iter().map(|(path, bytes)| (*path, &bytes[..])));
        let files = Files {
            store: Store::Disk,
            edited,
            seen: &RefCell::default(),
            memo: &self.reading.memo,
        };
        let loaded = load_from(
            files,
            &self.reading.file,
            &self.reading.settings,
            &mut |_| ControlFlow::Continue(()),
        );
        let loaded = loaded
            .map_err(|error| format!("the edited files would be refused: {}", error.message))?;
        // A subprocess must go on using the queues that it lists.
        let unused = |loaded: &Loaded| {
            Vec::from_iter(
                loaded
                    .remarks
                    .iter()
                    .filter(|remark| remark.code == "unused-queue")
                    .map(|remark| remark.message.clone()),
            )
        };
        match unused(&loaded)
            .into_iter()
            .find(|newly| !unused(self.loaded).contains(newly))
        {
            Some(message) => Err(format!("after the edit, {message}")),
            None => Ok(loaded.process),
        }
    }

    fn yaml(&mut self) -> Result<Process, String> {
        let mut now = match self.sheets.0.is_empty() {
            true => self.loaded.process.clone(),
            false => self.read_back()?,
        };
        for _ in 0..ROUNDS {
            let text = self.sheets.text(&self.reading.file)?;
            let (has, wants) =
                wanted::process(text, &self.loaded.process, &now, self.changed, self.lineage)?;
            if has == wants {
                return Ok(now);
            }
            *text = rewrite::document(text, &has, &wants).ok_or(MISREAD)?;
            now = self.read_back()?;
        }
        Err(MISREAD.to_owned())
    }

    fn stream(&mut self, overrides: &Path) -> Result<Process, String> {
        let (old, changed) = (&self.loaded.process, self.changed);
        if old
            .draft()
            .queues
            .iter()
            .any(|(name, queue)| changed.draft().queues.get(name) != Some(queue))
            || (changed.draft().queues.keys())
                .any(|name| !old.draft().queues.contains_key(self.lineage.queue(name)))
        {
            return Err(
                "VOR Stream has one limit for all queues, but this shows where the room is needed"
                    .to_owned(),
            );
        }
        let is_rescripted = |(was, now): (&Node, &Node)| was.script != now.script;
        if self.lineage.nodes.is_empty()
            && (old.nodes().len() != changed.nodes().len()
                || old.nodes().iter().zip(changed.nodes()).any(is_rescripted))
        {
            return Err(
                "it is a change to a node's own code; make it there, and then in the override file"
                    .to_owned(),
            );
        }
        self.rewire()?;
        if overrides.is_file() {
            let text = self.sheets.text(overrides)?;
            let (has, wants) = wanted::overrides(text, old, changed, self.lineage)?;
            *text = rewrite::document(text, &has, &wants).ok_or(MISREAD)?;
        }
        let now = self.read_back()?;
        // The readers guess a script for some nodes, and threads go by a node's name.
        let outline = |process: &Process| {
            let node = |node: &Node| {
                (
                    node.name.clone(),
                    node.inputs.clone(),
                    node.outputs.clone(),
                    node.after.clone(),
                    node.read,
                    node.keep,
                    node.hold,
                )
            };
            Vec::from_iter(process.nodes().iter().map(node))
        };
        (outline(&now) == outline(changed))
            .then_some(now)
            .ok_or_else(|| MISREAD.to_owned())
    }
}

#[cfg(feature = "stream")]
impl Editor<'_> {
    fn job_options(&self) -> PathBuf {
        Files::on_disk(&self.reading.memo, |files| {
            crate::stream::outline::job_options(files, &self.reading.file)
        })
    }

    fn rewire(&mut self) -> Result<(), String> {
        let (main, processes) = (&self.reading.file, (&self.loaded.process, self.changed));
        Files::on_disk(&self.reading.memo, |files| {
            crate::stream::rewire::apply(files, main, processes, self.lineage, &mut self.sheets)
        })
    }
}

#[cfg(not(feature = "stream"))]
impl Editor<'_> {
    fn job_options(&self) -> PathBuf {
        unreachable!("this build reads no stream file")
    }

    fn rewire(&mut self) -> Result<(), String> {
        unreachable!("this build reads no stream file")
    }
}
