//! What `probe` asks to be different in one run. docs/recording.md has the lines of a plan.

use std::collections::HashMap;

use super::site::Site;

#[derive(Default)]
pub(super) struct Plan(HashMap<String, usize>);

impl Plan {
    pub(super) fn parse(text: &str) -> Self {
        let entry = |line: &str| {
            let (number, setting) = line.split_once(' ')?;
            Some((setting.to_owned(), number.parse().ok()?))
        };
        Self(text.lines().filter_map(entry).collect())
    }

    fn get(&self, setting: &str, site: Site, ordinal: u64) -> Option<usize> {
        self.0.get(&format!("{setting} {ordinal} {site}")).copied()
    }

    /// The capacity of a channel that asks for `asked`.
    pub(super) fn capacity(&self, site: Site, ordinal: u64, asked: usize) -> usize {
        let roomy = asked.max(self.0.get("room").copied().unwrap_or(0));
        self.get("capacity", site, ordinal).unwrap_or(roomy)
    }

    /// The rows after which a channel holds every sender back.
    pub(super) fn gate(&self, site: Site, ordinal: u64) -> Option<usize> {
        self.get("gate", site, ordinal)
    }
}
