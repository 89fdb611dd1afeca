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

pub(super) const BUFFERLEN: &str = "bufferlen";
pub(super) const QUEUELIMIT: &str = "queuelimit";
const POLL_TIME: &str = "queuelimitwt";
const TOP_LEVEL: &str = "at the top level";
const UNDER_SYSTEM: &str = "under `system`";

/// The settings so far. Each file that is applied overrides those before it.
pub(super) struct System {
    pub bufferlen: Setting,
    pub queuelimit: Setting,
    /// `system.nodes`: the threads for each `name` or `name@machine`, in lower case.
    pub threads: BTreeMap<String, (u64, Place)>,
    /// Every number in the job options that may be a count of threads.
    pub thread_counts: Vec<ThreadCount>,
    /// Keys that may be meant for a setting, and that no later file or flag has made harmless.
    ignored: Vec<IgnoredKey>,
    pub remarks: Vec<Remark>,
}

/// A number in the job options, under a key that may be a node's name.
#[derive(Clone)]
pub(super) struct ThreadCount {
    /// In lower case, without any machine.
    pub node: String,
    pub threads: u64,
    pub place: Place,
    /// Whether it stands under `system.nodes`.
    pub is_in_force: bool,
}

/// A key that has no effect, and the setting that it may be meant for.
pub(super) struct IgnoredKey {
    pub name: String,
    pub place: Place,
    pub message: String,
    pub setting: &'static str,
    pub value: u64,
    /// Where the setting belongs, such as "under `system`".
    pub home: String,
    /// Whether its name is that of the setting, or nearly.
    is_alike: bool,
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
            thread_counts: Vec::new(),
            ignored: Vec::new(),
            remarks: Vec::new(),
        };
        if let Some(path) = &settings.config {
            let root = tree::yaml(&files.document(path)?)?;
            for (_, section) in root.entries()? {
                system.strays(section, TOP_LEVEL);
            }
            system.section(&root, TOP_LEVEL)?;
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
        let root = tree::json(&files.document(path)?)?;
        for (key, value) in root.entries()?.iter().filter(|(key, _)| !is(key, "system")) {
            self.stray(key, value, UNDER_SYSTEM);
        }
        let Some((_, section)) = entry(&root, "system")? else {
            return Ok(());
        };
        let is_known = |key: &Value| {
            [BUFFERLEN, QUEUELIMIT, POLL_TIME, "nodes"]
                .iter()
                .any(|setting| is(key, setting))
        };
        for (key, value) in section.entries()?.iter().filter(|(key, _)| !is_known(key)) {
            self.strays(value, UNDER_SYSTEM);
            self.note_count(key, value, false);
            // Any number here may be a setting under a wrong name.
            if meant_by(key).is_none() && value.parse::<Length>().is_ok() {
                let message = format!("{} has no effect on queues", quote(key.text()));
                let as_each = [BUFFERLEN, QUEUELIMIT].map(|setting| {
                    IgnoredKey::new(setting, (key, value), message.clone(), UNDER_SYSTEM)
                });
                self.ignored.extend(as_each);
            }
        }
        self.section(section, UNDER_SYSTEM)?;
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
                self.note_count(node, threads, true);
                self.threads.insert(
                    node.text().to_lowercase(),
                    (threads.parse::<Count>()?.0, node.place.clone()),
                );
            }
        }
        Ok(())
    }

    /// Notes the settings of a file that would be the job options, if it were at `home`.
    pub fn misplaced(&mut self, files: Files<'_>, path: &Path, home: &Path) {
        let root = (files.text(path, limits::YAML_BYTES)).and_then(|text| tree::json(&text));
        // With `nodes` beside it, a `system` is that of a process in JSON.
        if let Ok(root) = root
            && let (Ok(Some((_, section))), Ok(None)) =
                (entry(&root, "system"), entry(&root, "nodes"))
        {
            self.strays(section, &format!("{UNDER_SYSTEM} in {}", home.display()));
        }
    }

    /// The keys that may be meant for a setting, the likeliest first. Where a stream file has no limit,
    /// a key that is named quite unlike it is no more reason for doubt than the site's settings are.
    pub fn ignored_keys(&self, setting: &str, is_yaml: bool) -> Vec<&IgnoredKey> {
        let is_unlimited =
            !is_yaml && setting == QUEUELIMIT && self.queuelimit.origin == Origin::Default;
        let is_meant =
            |key: &&IgnoredKey| key.setting == setting && (key.is_alike || !is_unlimited);
        let mut keys = Vec::from_iter(self.ignored.iter().filter(is_meant));
        keys.sort_by_key(|key| !key.is_alike);
        keys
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
        Ok(())
    }

    fn set(&mut self, name: &'static str, value: u64, origin: Origin) {
        let setting = if name == BUFFERLEN {
            &mut self.bufferlen
        } else {
            &mut self.queuelimit
        };
        *setting = Setting { value, origin };
        self.ignored.retain(|key| key.setting != name);
    }

    fn ignore(&mut self, key: IgnoredKey) {
        let message = key.message.clone();
        self.remarks
            .push(Remark::warning("ignored-key", Some(&key.place), message));
        self.ignored.push(key);
    }

    fn note_count(&mut self, key: &Value, value: &Value, is_in_force: bool) {
        let node = key.text().split('@').next().unwrap_or_default();
        self.thread_counts
            .extend(value.parse::<Count>().ok().map(|count| ThreadCount {
                node: node.trim().to_lowercase(),
                threads: count.0,
                place: key.place.clone(),
                is_in_force,
            }));
    }

    /// Notes an entry that stands where nothing has an effect, and those within it.
    fn stray(&mut self, key: &Value, value: &Value, home: &str) {
        if let Some(meant) = meant_by(key) {
            let message = format!(
                "{} has no effect here: `{meant}` belongs {home}",
                quote(key.text())
            );
            self.ignore(IgnoredKey::new(meant, (key, value), message, home));
        }
        self.note_count(key, value, false);
        self.strays(value, home);
    }

    fn strays(&mut self, value: &Value, home: &str) {
        match &value.shape {
            Shape::Map(entries) => {
                (entries.iter()).for_each(|(key, value)| self.stray(key, value, home))
            }
            Shape::List(items) => items.iter().for_each(|item| self.strays(item, home)),
            Shape::Empty | Shape::Text(_) => {}
        }
    }

    /// Applies the map in which the settings belong.
    fn section(&mut self, section: &Value, home: &str) -> Result<(), Error> {
        for (key, value) in section.entries()? {
            if let Some(meant) = meant_by(key).filter(|meant| !is(key, meant)) {
                let message = format!(
                    "{} is no setting, but is close to `{meant}`",
                    quote(key.text())
                );
                self.ignore(IgnoredKey::new(meant, (key, value), message, home));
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

impl IgnoredKey {
    fn new(
        setting: &'static str,
        (key, value): (&Value, &Value),
        message: String,
        home: &str,
    ) -> Self {
        Self {
            name: key.text().to_owned(),
            place: key.place.clone(),
            message,
            setting,
            // What is no number stands for the tightest setting.
            value: value.parse::<Limit>().map_or(1, |limit| limit.0),
            home: home.to_owned(),
            is_alike: meant_by(key).is_some(),
        }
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
