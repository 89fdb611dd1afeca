//! The keys that a YAML file has, and those that it should have.

use std::collections::HashMap;
use std::path::Path;

use forebay_model::process::Lineage;
use forebay_model::{Node, Process};
use serde_json::{Map, Value as Json, json};

use crate::form::{Document, stated};
use crate::keys::Keys;
use crate::text::Text;

fn stated_in(text: &str) -> Result<Json, String> {
    let keys = Keys::parse(&Text::new(Path::new(""), text.to_owned()));
    keys.map(|keys| stated(&keys.document))
        .map_err(|error| error.message)
}

/// For a YAML process whose `text` gives the process `now`, and first gave `old`.
pub(super) fn process(
    text: &str,
    old: &Process,
    now: &Process,
    changed: &Process,
    lineage: &Lineage,
) -> Result<(Json, Json), String> {
    let olds: HashMap<&String, &Node> = old.nodes().iter().map(|node| (&node.name, node)).collect();
    let mut draft = changed.to_draft();
    for node in &mut draft.nodes {
        node.rows = olds.get(&node.name).map_or(node.rows, |old| old.rows);
    }
    draft
        .nodes
        .retain(|node| !old.added_sources().contains(node));
    // A new thread can make it a service, in which an unlisted queue might be a forgotten channel.
    if changed.is_service() && draft.like.is_none() && changed.nodes().len() > old.nodes().len() {
        let plain =
            (changed.queues().iter()).filter(|queue| !old.is_service() || queue.can_block());
        plain.for_each(|queue| _ = draft.queues.entry(queue.name.clone()).or_default());
    }
    let changed = draft.build().map_err(|invalid| invalid.message)?;
    let written = stated_in(text)?;
    let keys = |process: &Process| {
        let mut keys = Document::keys_of(process);
        for (name, node) in keys["nodes"].as_object_mut().into_iter().flatten() {
            let Some(node) = node.as_object_mut() else {
                continue;
            };
            // What the reader works out for itself stays unwritten: a script's queues, and a new source's size.
            let has_script = node.contains_key("script");
            node.retain(|key, _| match key.as_str() {
                "in" | "out" if has_script => written["nodes"][name].get(key).is_some(),
                "rows" => !lineage.nodes.contains_key(name),
                _ => true,
            });
        }
        keys
    };
    Ok((keys(now), keys(&changed)))
}

/// For an override file, which goes on saying of each node, its twins and their queues what it said before.
pub(super) fn overrides(
    text: &str,
    old: &Process,
    changed: &Process,
    lineage: &Lineage,
) -> Result<(Json, Json), String> {
    let has = stated_in(text)?;
    let (was, now) = (Document::keys_of(old), Document::keys_of(changed));
    let mut nodes = has["nodes"].as_object().cloned().unwrap_or_default();
    for Node { name, .. } in changed.nodes() {
        let origin = lineage.node(name);
        let Some(mut keys) = has["nodes"][origin].as_object().cloned() else {
            continue;
        };
        for key in ["in", "out", "script"] {
            let value = &now["nodes"][name][key];
            if keys.contains_key(key)
                && was["nodes"]
                    .get(origin)
                    .is_some_and(|entry| entry[key] != *value)
            {
                keys[key] = if value.is_null() {
                    json!([])
                } else {
                    value.clone()
                };
            }
        }
        keys.retain(|key, _| name == origin || key != "split");
        nodes.insert(name.clone(), keys.into());
    }
    let mut queues: Map<String, Json> = has["queues"].as_object().cloned().unwrap_or_default();
    queues.extend(
        lineage
            .queues
            .keys()
            .filter_map(|name| Some((name.clone(), now["queues"].get(name)?.clone()))),
    );
    let mut wants = has.clone();
    for (key, entries) in [("nodes", nodes), ("queues", queues)] {
        if !entries.is_empty() {
            wants[key] = entries.into();
        }
    }
    Ok((has, wants))
}
