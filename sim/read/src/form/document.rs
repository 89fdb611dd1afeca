//! The top-level keys, and those of a queue.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use forebay_model::process::QueueSettings;
use forebay_model::{Node, Process};
use schemars::JsonSchema;
use serde_json::Value as Json;

use super::flow;
use super::node::NodeKeys;
use super::scalars::{ByteLimit, Count, Ignored, Length, Limit, Name, Number, Room, Supply, name};
use super::service::{ChannelKeys, LikeWord};
use super::shapes::{Either, List, Named};
use crate::tree::At;

use serde::{Deserialize, Serialize};

/// Nodes joined by bounded queues. Beside a stream file: what its nodes really do.
#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Forebay process", extend("patternProperties" = {"^[xX]-": true}))]
pub(crate) struct Document {
    /// Shown in reports. The default is the file's stem.
    pub(crate) name: Option<Name>,
    /// Any text, for the reader of the file.
    #[serde(rename = "description", skip_serializing)]
    _description: Ignored,
    /// Where an editor finds this schema.
    #[serde(rename = "$schema", skip_serializing)]
    _schema: Ignored,
    /// Whose rules the channels follow. A process with channels must say.
    pub(crate) like: Option<At<LikeWord>>,
    /// The settings of every queue that has none of its own.
    pub(crate) system: SystemKeys,
    /// The settings of single queues, by name.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub(crate) queues: Named<QueueKeys>,
    /// The capacity of each channel, by name. Its items travel singly, and its readers compete for each.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub(crate) channels: Named<Either<Room, ChannelKeys>>,
    /// The count of each mutex (1), semaphore or pool, by name. Waiters are served in order of arrival.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub(crate) permits: Named<Supply>,
    /// The first value of each shared whole number, by name.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub(crate) variables: Named<Number>,
    /// The nodes, by name. A queue's readers are served in this order.
    pub(crate) nodes: Named<NodeKeys>,
}

#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SystemKeys {
    /// The rows in a buffer. The default is 50.
    pub bufferlen: Option<At<Length>>,
    /// The rows that may wait in a queue. Zero (the default) or less means no limit.
    pub queuelimit: Option<At<Limit>>,
    /// The bytes that may wait in a queue. It needs `rowbytes`. Zero (the default) or less means no limit.
    pub bytelimit: Option<ByteLimit>,
    /// The bytes in a row.
    pub rowbytes: Option<At<Length>>,
    /// Whether senders that wait go in order of arrival.
    pub fair: Option<bool>,
}

#[derive(Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct QueueKeys {
    /// The rows in a buffer of this queue.
    bufferlen: Option<Length>,
    /// The rows that may wait in this queue. Zero or less means no limit.
    queuelimit: Option<Limit>,
    /// The sizes of the groups that each writing thread produces, repeated. No group is split.
    groups: Option<List<Length>>,
    /// Whether a buffer that does not fit is discarded, so that its sender never waits.
    drops: Option<bool>,
    /// The rows that wait in the queue at the start.
    initial: Option<Count>,
    /// The bytes that may wait in this queue. It needs `rowbytes`. Zero or less means no limit.
    bytelimit: Option<ByteLimit>,
    /// The bytes in a row.
    pub rowbytes: Option<At<Length>>,
    /// Whether senders that wait go in order of arrival.
    fair: Option<bool>,
    /// Any text, for the reader of the file.
    #[serde(default, skip_serializing)]
    description: Ignored,
}

impl QueueKeys {
    pub fn settings(&self, name: &At<Name>, file: &Arc<Path>) -> QueueSettings {
        let groups = self.groups.iter().flat_map(|groups| &groups.0);
        let mut settings = QueueSettings::default();
        settings.bufferlen = self.bufferlen.as_ref().map(|length| length.0);
        settings.queuelimit = self.queuelimit.as_ref().map(|limit| limit.0);
        settings.bytelimit = self.bytelimit.as_ref().map(|limit| limit.0);
        settings.rowbytes = self.rowbytes.as_ref().map(|bytes| bytes.value.0);
        settings.fair = self.fair;
        settings.groups = groups.map(|size| size.0).collect();
        settings.drops = self.drops.unwrap_or(false);
        settings.initial = self.initial.as_ref().map_or(0, |rows| rows.0);
        settings.place = Some(name.place(file));
        settings
    }

    fn of(settings: &QueueSettings) -> Self {
        Self {
            bufferlen: settings.bufferlen.map(Length),
            queuelimit: settings.queuelimit.map(Limit),
            groups: (!settings.groups.is_empty())
                .then(|| settings.groups.iter().copied().map(Length).collect()),
            drops: settings.drops.then_some(true),
            initial: (settings.initial > 0).then_some(Count(settings.initial)),
            bytelimit: settings.bytelimit.map(ByteLimit),
            rowbytes: settings.rowbytes.map(|bytes| At::nowhere(Length(bytes))),
            fair: settings.fair,
            description: Ignored,
        }
    }
}

impl Document {
    /// The keys that say what the process is. Added sources are left for the reader to add again.
    pub(crate) fn keys_of(process: &Process) -> Json {
        let draft = process.draft();
        let declared = &draft.nodes[..draft.nodes.len() - process.added_sources().len()];
        let of_node = |(index, node): (usize, &Node)| {
            let outputs = process
                .wiring(index)
                .outputs
                .iter()
                .map(|&queue| &process.queues()[queue]);
            let split = outputs.filter(|queue| queue.split && queue.writers[0] == index);
            let split = split.map(|queue| queue.name.clone()).collect();
            (name(&node.name), NodeKeys::of(node, &split))
        };
        let queues: Vec<(At<Name>, QueueKeys)> = (draft.queues.iter())
            .filter(|(_, settings)| {
                !settings.split || QueueKeys::of(settings) != QueueKeys::default()
            })
            .map(|(queue, settings)| (name(queue), QueueKeys::of(settings)))
            .collect();
        stated(&Self {
            like: draft.like.map(|like| At::nowhere(LikeWord::of(like))),
            channels: named(&draft.channels, Either::of),
            permits: named(&draft.permits, |permits| Supply(permits.count)),
            variables: named(&draft.variables, |variable| Number(variable.first)),
            name: Some(Name(draft.name.clone())),
            system: SystemKeys {
                bufferlen: Some(At::nowhere(Length(draft.bufferlen))),
                queuelimit: Some(At::nowhere(Limit(draft.queuelimit))),
                bytelimit: (draft.bytelimit > 0).then_some(ByteLimit(draft.bytelimit)),
                rowbytes: draft.rowbytes.map(|bytes| At::nowhere(Length(bytes))),
                fair: draft.fair.then_some(true),
            },
            queues: Named(queues),
            nodes: Named(declared.iter().enumerate().map(of_node).collect()),
            ..Self::default()
        })
    }
}

fn named<T, K>(declared: &BTreeMap<String, T>, keys: impl Fn(&T) -> K) -> Named<K> {
    Named(
        declared
            .iter()
            .map(|(text, declaration)| (name(text), keys(declaration)))
            .collect(),
    )
}

/// The value without the keys that are not set.
pub(crate) fn stated(value: &impl Serialize) -> Json {
    fn prune(value: &mut Json) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(prune),
            Json::Object(keys) => {
                keys.retain(|_, value| !value.is_null());
                keys.values_mut().for_each(prune);
            }
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).expect("every key of the form is text");
    prune(&mut value);
    value
}

/// The line of an override file that gives a node these keys.
pub(crate) fn line(node: &str, keys: &NodeKeys) -> String {
    format!("{}: {}", flow::scalar(node), flow::value(&stated(keys)))
}
