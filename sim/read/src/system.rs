//! The `system` settings, from each file that may set them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use forebay_model::process::{Place, limits as process_limits};

use crate::error::Error;
use crate::files::Files;
use crate::form::{Count, Length, Limit, SystemKeys};
use crate::limits;
use crate::loaded::{Origin, Setting};
use crate::remark::Remark;
use crate::settings::Settings;
use crate::tree::{self, Shape, Value};
use crate::words::{distance, quote};

const BUFFERLEN: &str = "bufferlen";
const QUEUELIMIT: &str = "queuelimit";
const POLL_TIME: &str = "queuelimitwt";

/// The settings so far. Each file that is applied overrides those before it.
pub(super) struct System {
    pub bufferlen: Setting,
    pub queuelimit: Setting,
    /// `system.nodes`: the threads for each `name` or `name@machine`, in lower case.
    pub threads: BTreeMap<String, (u64, Place)>,
    /// Keys that look meant for a setting, and that no later file or flag has made harmless.
    doubts: Vec<Doubt>,
    pub remarks: Vec<Remark>,
}

impl System {
    /// The defaults, and the site's `config.yaml` if one is named.
    pub fn of_site(files: Files<'_>, settings: &Settings) -> Result<Self, Error> {
        let default = |value: u64| Setting {
            value,
            origin: Origin::Default,
        };
        let mut system = Self {
            bufferlen: default(forebay::rules::DEFAULT_BUFFER_LEN),
            queuelimit: default(0),
            threads: BTreeMap::new(),
            doubts: Vec::new(),
            remarks: Vec::new(),
        };
        if let Some(path) = &settings.config {
            let root = tree::yaml(&files.text(path, limits::YAML_BYTES)?)?;
            for (key, section) in root.entries()? {
                let home = format!("at the top level, not under {}", quote(key.text()));
                system.doubts.extend(strays(section, &home));
            }
            system.section(&root)?;
            if root.entries()?.is_empty() {
                let message = "the site's configuration is empty".to_owned();
                system
                    .remarks
                    .push(Remark::warning("empty-config", Some(&root.place), message));
            }
        }
        Ok(system)
    }

    /// Applies `joboptions.json`, or a file of its form.
    pub fn job_options(&mut self, files: Files<'_>, path: &Path) -> Result<(), Error> {
        let root = tree::json(&files.text(path, limits::YAML_BYTES)?)?;
        for (key, section) in root.entries()? {
            self.doubts.extend(stray(key, "under `system`"));
            if is(key, "system") {
                continue;
            }
            let home = format!("under `system`, not under {}", quote(key.text()));
            let found = strays(section, &home);
            if distance(key.text().trim(), "system") <= 2 {
                self.doubts.extend(found);
            } else {
                // Another section may have a key of its own by that name.
                self.remarks.extend(found.into_iter().map(ignored));
            }
        }
        let Some((_, section)) = entry(&root, "system")? else {
            return Ok(());
        };
        self.section(section)?;
        for (key, inner) in section
            .entries()?
            .iter()
            .filter(|(key, _)| !is(key, "nodes"))
        {
            let home = format!("under `system` itself, not under {}", quote(key.text()));
            self.remarks
                .extend(strays(inner, &home).into_iter().map(ignored));
        }
        if let Some((key, _)) = entry(section, POLL_TIME)? {
            let message = format!(
                "`{POLL_TIME}` has no effect in a playpen; only the site's config.yaml sets it"
            );
            self.remarks.push(Remark::warning(
                "site-only-setting",
                Some(&key.place),
                message,
            ));
        }
        if let Some((_, nodes)) = entry(section, "nodes")? {
            for (node, threads) in nodes.entries()? {
                self.threads.insert(
                    node.text().to_lowercase(),
                    (threads.parse::<Count>()?.0, node.place.clone()),
                );
            }
        }
        Ok(())
    }

    /// Applies the `system` key of a YAML process or an override file.
    pub fn keys(&mut self, keys: &SystemKeys, file: &Arc<Path>) {
        if let Some(length) = &keys.bufferlen {
            self.set(BUFFERLEN, length.value.0, Origin::File(length.place(file)));
        }
        if let Some(limit) = &keys.queuelimit {
            self.set(QUEUELIMIT, limit.value.0, Origin::File(limit.place(file)));
        }
    }

    /// Applies `--options` and the flags, which come last.
    pub fn flags(&mut self, files: Files<'_>, settings: &Settings) -> Result<(), Error> {
        if let Some(path) = &settings.options {
            self.job_options(files, path)?;
        }
        if let Some(length) = settings.bufferlen {
            if !(1..=process_limits::STRETCH).contains(&length) {
                return Err(Error::new(format!(
                    "--bufferlen must be from 1 to 10^12, not {length}"
                )));
            }
            self.set(BUFFERLEN, length, Origin::Flag);
        }
        if let Some(limit) = settings.queuelimit {
            let limit = u64::try_from(limit).unwrap_or(0);
            if limit > process_limits::ROWS {
                return Err(Error::new(format!(
                    "--queuelimit must be at most 10^18, not {limit}"
                )));
            }
            self.set(QUEUELIMIT, limit, Origin::Flag);
        }
        self.doubts
            .drain(..)
            .next()
            .map_or(Ok(()), |(_, doubt)| Err(doubt))
    }

    fn set(&mut self, name: &'static str, value: u64, origin: Origin) {
        let setting = if name == BUFFERLEN {
            &mut self.bufferlen
        } else {
            &mut self.queuelimit
        };
        *setting = Setting { value, origin };
        let harmless = self.doubts.extract_if(.., |(meant, _)| *meant == name);
        self.remarks.extend(harmless.map(ignored));
    }

    /// Applies the map in which the settings belong.
    fn section(&mut self, section: &Value) -> Result<(), Error> {
        for (key, _) in section.entries()? {
            if let Some(meant) = meant_by(key).filter(|meant| !is(key, meant)) {
                let message = format!(
                    "{} is no setting, but is close to `{meant}`",
                    quote(key.text())
                );
                self.doubts.push(doubt(meant, key, message));
            }
        }
        if let Some((_, length)) = entry(section, BUFFERLEN)? {
            self.set(
                BUFFERLEN,
                length.parse::<Length>()?.0,
                Origin::File(length.place.clone()),
            );
        }
        if let Some((_, limit)) = entry(section, QUEUELIMIT)? {
            self.set(
                QUEUELIMIT,
                limit.parse::<Limit>()?.0,
                Origin::File(limit.place.clone()),
            );
        }
        Ok(())
    }
}

/// The setting that a key looks meant for, and why it does not set it.
type Doubt = (&'static str, Error);

fn doubt(meant: &'static str, key: &Value, message: String) -> Doubt {
    let help = format!("correct it, or give --{meant} to say what is in force");
    (meant, Error::at(&key.place, message).help(help))
}

fn ignored((_, doubt): Doubt) -> Remark {
    Remark::warning("ignored-key", doubt.place.as_ref(), doubt.message)
}

/// A setting that stands where it has no effect.
fn stray(key: &Value, home: &str) -> Option<Doubt> {
    let meant = meant_by(key)?;
    let message = format!(
        "{} has no effect here: `{meant}` belongs {home}",
        quote(key.text())
    );
    Some(doubt(meant, key, message))
}

/// The settings at any depth within a value.
fn strays(value: &Value, home: &str) -> Vec<Doubt> {
    match &value.shape {
        Shape::Map(entries) => entries
            .iter()
            .flat_map(|(key, value)| stray(key, home).into_iter().chain(strays(value, home)))
            .collect(),
        Shape::List(items) => items.iter().flat_map(|item| strays(item, home)).collect(),
        Shape::Empty | Shape::Text(_) => Vec::new(),
    }
}

fn is(key: &Value, name: &str) -> bool {
    key.text().eq_ignore_ascii_case(name)
}

fn entry<'a>(map: &'a Value, name: &str) -> Result<Option<&'a (Value, Value)>, Error> {
    let mut found = map.entries()?.iter().filter(|(key, _)| is(key, name));
    match (found.next(), found.next()) {
        (_, Some((again, _))) => Err(Error::at(
            &again.place,
            format!("the key `{name}` occurs twice"),
        )),
        (first, None) => Ok(first),
    }
}

/// The setting that this key is, or is a near miss of.
fn meant_by(key: &Value) -> Option<&'static str> {
    const SPELLINGS: [(&str, &str); 10] = [
        (QUEUELIMIT, QUEUELIMIT),
        (BUFFERLEN, BUFFERLEN),
        (POLL_TIME, POLL_TIME),
        ("bufferlength", BUFFERLEN),
        ("buflen", BUFFERLEN),
        ("buffersize", BUFFERLEN),
        ("qlimit", QUEUELIMIT),
        ("queuelen", QUEUELIMIT),
        ("queuelength", QUEUELIMIT),
        ("queuesize", QUEUELIMIT),
    ];
    let name = key.text().strip_prefix("system.").unwrap_or(key.text());
    let letters: String = name.chars().filter(|c| c.is_alphabetic()).collect();
    let near = SPELLINGS.iter().filter_map(|&(spelling, meant)| {
        let allowed = spelling.len() / 4;
        let edits = (letters.len().abs_diff(spelling.len()) <= allowed)
            .then(|| distance(&letters, spelling))?;
        (edits <= allowed.min(2) && (edits == 0 || spelling.len() > 6)).then_some((edits, meant))
    });
    near.min_by_key(|&(edits, _)| edits)
        .map(|(_, meant)| meant)
        .filter(|&meant| meant != POLL_TIME)
}
