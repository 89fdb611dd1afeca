//! What `probe` asks to be different in one run. docs/recording.md has the lines of a plan.

use std::collections::HashMap;

use super::format::Sort;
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
    pub(super) fn capacity(
        &self,
        site: Site,
        sort: Sort,
        ordinal: u64,
        asked: usize,
        buffer_len: usize,
    ) -> usize {
        let for_all = match (sort, self.0.get("room"), self.0.get("most")) {
            (Sort::Channel, Some(&room), _) => asked.max(room),
            (Sort::Channel | Sort::Semaphore, _, Some(&most))
                if self.get("spare", site, 0).is_none() =>
            {
                asked.min(most.max(buffer_len))
            }
            _ => asked,
        };
        self.get("capacity", site, ordinal).unwrap_or(for_all)
    }

    /// The rows after which a channel holds every sender back.
    pub(super) fn gate(&self, site: Site, ordinal: u64) -> Option<usize> {
        self.get("gate", site, ordinal)
    }
}
