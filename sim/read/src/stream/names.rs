//! One name for each node and each queue. As in SQL, letter case does not tell names apart.

use std::collections::{HashMap, HashSet};

use super::statement::{Kind, Statement};
use super::subprocess::Expanded;
use crate::remark::Remark;
use crate::words::quote;

/// Spells each queue as its first writer does.
pub(super) fn unify_queues(expanded: &mut [Expanded], remarks: &mut Vec<Remark>) {
    let mut spellings: HashMap<String, String> = HashMap::new();
    for queue in expanded.iter().flat_map(|each| &each.statement.outputs) {
        spellings
            .entry(queue.to_lowercase())
            .or_insert_with(|| queue.clone());
    }
    let mut noted = HashSet::new();
    for Expanded { statement, .. } in expanded {
        let place = statement.place.clone();
        for queue in statement.queues_mut() {
            let mut key = queue.to_lowercase();
            // SQL's `schema.table` is a table outside the process, unless a queue has that name.
            if let Some((_, table)) = key.rsplit_once('.')
                && !spellings.contains_key(&key)
                && spellings.contains_key(table)
            {
                key = table.to_owned();
            }
            let usual = spellings.entry(key).or_insert_with(|| queue.clone());
            if queue != usual {
                let spelt = std::mem::replace(queue, usual.clone());
                let message = format!(
                    "{} is taken to be the queue {}",
                    quote(&spelt),
                    quote(usual)
                );
                if noted.insert(spelt) {
                    remarks.push(Remark::note("other-spelling", Some(&place), message));
                }
            }
        }
    }
}

/// The name of each statement's node: its own where it has one, or else one made from its queue.
pub(super) fn of_nodes(expanded: &[Expanded], remarks: &mut Vec<Remark>) -> Vec<String> {
    let mut taken = Taken::default();
    let mut names = vec![String::new(); expanded.len()];
    let mut declared = HashMap::new();
    // A name goes first to the main file's statements, then to those of its subprocesses.
    let mut order: Vec<usize> = (0..expanded.len()).collect();
    order.sort_by_key(|&index| {
        (
            expanded[index].statement.name.is_none(),
            expanded[index].scope.is_some(),
        )
    });
    for index in order {
        let Expanded { statement, scope } = &expanded[index];
        let Some(name) = &statement.name else {
            names[index] = taken.free(made_up(statement));
            continue;
        };
        names[index] = taken.free(match scope {
            Some(scope) if taken.0.contains_key(&name.to_lowercase()) => format!("{scope}.{name}"),
            _ => name.clone(),
        });
        if let Some(other) = declared.insert((scope, name.to_lowercase()), statement.place.line) {
            let message = format!(
                "the node on line {other} is named {} too, so this one goes by {}",
                quote(name),
                quote(&names[index])
            );
            remarks.push(Remark::warning(
                "repeated-name",
                Some(&statement.place),
                message,
            ));
        }
    }
    names
}

fn made_up(statement: &Statement) -> String {
    let keyword = statement.kind.keyword();
    match (
        &statement.kind,
        statement.outputs.first().or(statement.inputs.first()),
    ) {
        (Kind::In(_), Some(queue)) => queue.clone(),
        (_, Some(queue)) => format!("{keyword}_{queue}"),
        (_, None) => keyword.to_owned(),
    }
}

/// Each name in lower case, with the last number that was put after it.
#[derive(Default)]
struct Taken(HashMap<String, usize>);

impl Taken {
    fn free(&mut self, wanted: String) -> String {
        let key = wanted.to_lowercase();
        let mut name = wanted.clone();
        while self.0.contains_key(&name.to_lowercase()) {
            let number = self.0.entry(key.clone()).or_default();
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.0.insert(name.to_lowercase(), 1);
        name
    }
}
