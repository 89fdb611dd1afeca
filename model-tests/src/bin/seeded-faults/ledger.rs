//! The check that caught each fault last time. It only says what to try, and proves nothing.

use std::fs;

use crate::checks::Check;
use crate::error::Result;
use crate::seed::Fault;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/caught-by.tsv");

struct Entry {
    fault: String,
    check: Check,
    symptom: String,
}

pub struct Ledger(Vec<Entry>);

impl Ledger {
    pub fn read() -> Result<Self> {
        let entry = |line: &str| {
            let mut fields = line.split('\t');
            Some(Entry {
                fault: fields.next()?.into(),
                check: Check::parse(fields.next()?)?,
                symptom: fields.next()?.into(),
            })
        };
        let text = fs::read_to_string(PATH)?;
        Ok(Self(text.lines().filter_map(entry).collect()))
    }

    pub fn catcher(&self, fault: &Fault) -> Option<&Check> {
        let entry = self.0.iter().find(|entry| entry.fault == fault.name)?;
        Some(&entry.check)
    }

    /// How many faults in the same file the test of `check` has caught.
    pub fn promise(&self, check: &Check, fault: &Fault) -> usize {
        let is_alike =
            |entry: &&Entry| entry.check.test == check.test && entry.fault.starts_with(&fault.file);
        self.0.iter().filter(is_alike).count()
    }

    /// Notes a catch, and forgets the faults that are no longer among `all`.
    pub fn record(all: &[Fault], fault: &Fault, check: &Check, symptom: &str) -> Result<()> {
        let Self(entries) = Self::read()?;
        let line = |Fault { name, .. }: &Fault| {
            let (check, symptom) = if *name == fault.name {
                (check, symptom)
            } else {
                let entry = entries.iter().find(|entry| entry.fault == *name)?;
                (&entry.check, &*entry.symptom)
            };
            Some(format!("{name}\t{check}\t{symptom}\n"))
        };
        Ok(fs::write(
            PATH,
            all.iter().filter_map(line).collect::<String>(),
        )?)
    }
}
