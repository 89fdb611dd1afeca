//! [`Options`] from a settings file.

use serde::de::{Deserialize, Deserializer, Error};

use super::options::Options;

#[derive(serde::Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a map with `bufferlen` and `queuelimit`"
)]
struct Settings {
    bufferlen: Option<usize>,
    queuelimit: Option<i64>,
    bytelimit: Option<usize>,
    fair: Option<bool>,
}

/// Reads `bufferlen`, which must be positive, and `queuelimit`, where zero or less means no limit.
/// `bytelimit` and `fair` are as their methods. A missing key keeps its default, and any other key is an error, so that a misspelt one cannot
/// mean "no limit".
impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Settings {
            bufferlen,
            queuelimit,
            bytelimit,
            fair,
        } = Settings::deserialize(deserializer)?;
        let limit = usize::try_from(queuelimit.unwrap_or(0).max(0)).unwrap_or(usize::MAX);
        let options = Options::new()
            .limit(limit)
            .byte_limit(bytelimit.unwrap_or(0))
            .fair(fair.unwrap_or(false));
        match bufferlen {
            None => Ok(options),
            Some(0) => Err(D::Error::custom("`bufferlen` must be at least 1")),
            Some(rows) => Ok(options.buffer_len(rows)),
        }
    }
}
