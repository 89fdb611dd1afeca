//! What `fix --memory` says.

use forebay_engine::fix::memory::Fitted;
use forebay_engine::fix::{Change, Limit, Remedy};
use forebay_model::words::{count, list, name, number};
use forebay_read::Loaded;
use forebay_read::row_sizes::RowSizes;
use serde_json::{Map, Value, json};

pub struct Budgeted {
    pub bytes: u64,
    pub sizes: RowSizes,
    pub fitted: Fitted,
}

/// `1.5 GiB`, rounded up so that it serves as a budget.
pub fn size(bytes: u128) -> String {
    let units = ["KiB", "MiB", "GiB", "TiB", "PiB"].into_iter().zip(1..);
    let unit = units
        .map(|(unit, power)| (unit, 1_u128 << (10 * power)))
        .filter(|&(_, each)| each <= bytes)
        .last();
    match unit.map(|(unit, each)| (unit, bytes.saturating_mul(10).div_ceil(each))) {
        None => count(bytes as u64, "byte"),
        Some((unit, tenths)) if tenths % 10 == 0 => format!("{} {unit}", tenths / 10),
        Some((unit, tenths)) => format!("{}.{} {unit}", tenths / 10, tenths % 10),
    }
}

/// The settings of a [`Change::Memory`], in words.
pub fn settings(bufferlen: u64, queuelimit: u64, limits: &[(String, u64)]) -> String {
    let pair = format!(
        "bufferlen {} and queuelimit {}",
        number(bufferlen),
        number(queuelimit)
    );
    match list(
        limits
            .iter()
            .map(|(queue, rows)| format!("{} for {}", number(*rows), name(queue))),
    ) {
        own if own.is_empty() => pair,
        own => format!("{pair}, with {own}"),
    }
}

/// The keys of a [`Change::Memory`].
pub fn keys(change: &Change) -> Value {
    let Change::Memory {
        bufferlen,
        queuelimit,
        limits,
        bytes,
        longest,
        ..
    } = change
    else {
        return Value::Null;
    };
    let limits = Map::from_iter(
        limits
            .iter()
            .map(|(queue, rows)| (queue.clone(), json!(rows))),
    );
    json!({"kind": "memory", "bufferlen": bufferlen, "queuelimit": queuelimit, "limits": limits, "bytes": large(*bytes), "longest": longest})
}

/// A JSON number past 64 bits is beyond most readers, so it is rounded.
pub fn large(number: u128) -> Value {
    u64::try_from(number).map_or(json!(number as f64), Value::from)
}

impl Budgeted {
    pub fn headline(&self, loaded: &Loaded) -> String {
        let (who, budget) = (name(loaded.process.name()), size(self.bytes.into()));
        match &self.fitted {
            Fitted::Fits(_) => format!("{who} can be safe in {budget}"),
            Fitted::TooSmall(Remedy {
                change: Change::Memory { bytes, .. },
                ..
            }) => {
                format!(
                    "no safe settings for {who} were found that fit {budget}; the least is {}",
                    size(*bytes)
                )
            }
            Fitted::Unsafe(Limit::Outgrown { .. }) => {
                format!("no amount of memory makes {who} safe for all sizes")
            }
            Fitted::Unsafe(Limit::NoneHelps) => format!("{who} hangs with any amount of memory"),
            _ => format!("no safe settings were found that bound the memory of {who}"),
        }
    }

    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let measured = self
            .sizes
            .measured
            .iter()
            .map(|(source, bytes)| format!("{} in {}", count(*bytes, "byte"), name(source)));
        let rows = match list(measured) {
            _ if !self.sizes.is_estimate => "their sizes are those of `rowbytes`".into(),
            none if none.is_empty() => {
                "their sizes are estimated from the queues that have `rowbytes`".into()
            }
            measured => format!(
                "their sizes are estimated from the length of the CSV records ({measured}); `rowbytes` states the real ones"
            ),
        };
        let mut facts = vec![
            ("rows", rows),
            (
                "counted",
                "queues and buffers, but not what nodes hold, such as a join's table".into(),
            ),
        ];
        facts.extend(match &self.fitted {
            Fitted::TooSmall(Remedy { change: Change::Memory { bufferlen, queuelimit, limits, bytes, .. }, .. }) => {
                Some(("help", format!("`--memory {bytes}` is enough for {}", settings(*bufferlen, *queuelimit, limits))))
            }
            Fitted::Unsafe(_) => Some(("help", "give `--rows` the largest size, or first apply a cure from `forebay fix` without `--memory`".into())),
            _ => None,
        });
        facts
    }

    /// The keys that it adds to the report, or replaces there.
    pub fn to_json(&self) -> Value {
        let (fit, least) = match &self.fitted {
            Fitted::Fits(remedy) => (keys(&remedy.change), Value::Null),
            Fitted::TooSmall(remedy) => (Value::Null, keys(&remedy.change)),
            Fitted::Unsafe(_) => (Value::Null, Value::Null),
        };
        let measured = Map::from_iter(
            self.sizes
                .measured
                .iter()
                .map(|(source, bytes)| (source.clone(), json!(bytes))),
        );
        let memory = json!({
            "budget": self.bytes,
            "fits": !fit.is_null(),
            "bytes": fit["bytes"],
            "least": least,
            "estimated": self.sizes.is_estimate,
            "record_bytes": measured,
        });
        json!({"queuelimit": fit["queuelimit"], "bufferlen": fit["bufferlen"], "memory": memory})
    }
}
