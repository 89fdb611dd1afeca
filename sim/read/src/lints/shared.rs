//! Permits and variables that are used by halves.

use forebay_model::Process;
use forebay_model::process::Shared;

use crate::form::{Mention, Role};
use crate::keys::Keys;
use crate::remark::Remark;
use crate::words::quote;

pub(super) fn about(process: &Process, keys: &Keys) -> Vec<Remark> {
    let draft = process.draft();
    let permits = process.permits().iter().filter_map(|permits| {
        let (code, message) = idle_permits(permits)?;
        Some(Remark::warning(
            code,
            draft.permits[&permits.name].place.as_ref(),
            message,
        ))
    });
    let variables = process.variables().iter().filter_map(|variable| {
        let (code, message) = idle_variable(variable)?;
        Some(Remark::warning(
            code,
            draft.variables[&variable.name].place.as_ref(),
            message,
        ))
    });
    let mentions = keys.scripts().flat_map(|(_, mentions)| mentions);
    let requests = mentions.filter_map(|mention| oversize(process, keys, &mention));
    permits.chain(variables).chain(requests).collect()
}

pub(crate) fn idle_permits(permits: &Shared) -> Option<(&'static str, String)> {
    let name = quote(&permits.name);
    match (permits.waiters.is_empty(), permits.givers.is_empty()) {
        (true, _) => Some(("unused-permits", format!("nobody acquires {name}"))),
        (_, true) => Some((
            "unreleased-permits",
            format!("nobody releases {name}, and finishing releases nothing"),
        )),
        _ => None,
    }
}

pub(crate) fn idle_variable(variable: &Shared) -> Option<(&'static str, String)> {
    let name = quote(&variable.name);
    match (variable.waiters.is_empty(), variable.givers.is_empty()) {
        (true, _) => Some((
            "unused-variable",
            format!("no `when` tests {name}, so it has no effect"),
        )),
        (_, true) => Some((
            "constant-variable",
            format!("nobody changes {name}, so each `when` on it holds always or never"),
        )),
        _ => None,
    }
}

fn oversize(process: &Process, keys: &Keys, mention: &Mention<'_>) -> Option<Remark> {
    let (count, outcome) = match mention.role {
        Role::Acquires(count) => (count, "can never be acquired"),
        Role::Releases(count) => (count, "are more than can be released"),
        _ => return None,
    };
    let declared = process.draft().permits[mention.name.value].count;
    (count > declared).then(|| {
        let message = format!(
            "{} has a count of {declared}, so {count} permits {outcome}",
            quote(mention.name.value)
        );
        Remark::warning(
            "oversize-request",
            Some(&mention.name.place(&keys.file)),
            message,
        )
    })
}
