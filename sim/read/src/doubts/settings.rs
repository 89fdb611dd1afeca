//! Sizes that are only samples, and keys that may have been meant for a `system` setting.

use std::collections::HashMap;

use forebay_model::process::{Doubt, DoubtKind, Reading, Rows, Scope};
use forebay_model::words;

use crate::loaded::{Size, SizeBasis};
use crate::system::{BUFFERLEN, IgnoredKey, QUEUELIMIT, System};
use crate::words::quote;

pub(super) fn samples(sizes: &[Size]) -> Option<Doubt> {
    let counted = sizes
        .iter()
        .filter_map(|size| match (&size.basis, size.rows) {
            (SizeBasis::Counted(_), Rows::Exactly(rows)) => Some((size.node.clone(), rows)),
            _ => None,
        });
    let counted = Vec::from_iter(counted);
    counted.first()?;
    let message = format!(
        "a file is only a sample, and the count on disk is {}",
        words::sizes(counted.iter().map(|(name, rows)| (name, rows)))
    );
    let counted: HashMap<String, u64> = counted.into_iter().collect();
    let any_size = Reading::new(
        "its input has another size".into(),
        "give `--rows any`".into(),
        move |draft| {
            for node in &mut draft.nodes {
                if counted
                    .get(&node.name)
                    .is_some_and(|&rows| node.rows == Rows::Exactly(rows))
                {
                    node.rows = Rows::Any;
                }
            }
            true
        },
    );
    let doubt = Doubt::new("counted-size", message, "give `--rows counted`".into());
    Some(
        doubt
            .of_kind(DoubtKind::Sample)
            .within(Scope::Amounts)
            .or([any_size]),
    )
}

/// One doubt for each setting, since only one of the keys can be in force.
pub(super) fn ignored_keys(system: &System, is_yaml: bool) -> impl Iterator<Item = Doubt> {
    [BUFFERLEN, QUEUELIMIT]
        .into_iter()
        .filter_map(move |setting| {
            let keys = system.ignored_keys(setting, is_yaml);
            let confirm = format!("give `--{setting}` to say what is in force");
            let doubt = Doubt::new("ignored-key", keys.first()?.message.clone(), confirm);
            let doubt = doubt.at(Some(&keys[0].place)).within(Scope::Amounts);
            Some(doubt.or(keys.into_iter().map(in_force)))
        })
}

fn in_force(key: &IgnoredKey) -> Reading {
    let (setting, value) = (key.setting, key.value);
    Reading::new(
        format!(
            "{} is meant as a {setting} of {}",
            quote(&key.name),
            words::number(value)
        ),
        format!("write it as `{setting}` {}", key.home),
        move |draft| {
            match setting {
                BUFFERLEN => draft.bufferlen = value,
                _ => draft.queuelimit = value,
            }
            true
        },
    )
}
