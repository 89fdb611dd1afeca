//! Help for keys and words that are right somewhere else, or in another language.

const ARM: &str = "it is an arm, so put it in a list under `select`";

/// `known` are the keys that may stand there.
pub(super) fn for_key(key: &str, known: &[&str]) -> Option<&'static str> {
    let is_in_a_step = known.contains(&"select");
    let is_in_a_script = known.contains(&"acquire");
    Some(match key {
        _ if key.bytes().all(|byte| byte.is_ascii_digit()) => {
            "a comma ends a value, so write a number as 1000 or 1_000"
        }
        _ if key.contains([':', '=']) => "write `key: value`, with a space after the colon",
        "bufferlen" | "queuelimit" if known.contains(&"capacity") => {
            "a channel has only a `capacity`"
        }
        "bufferlen" | "queuelimit" => "it belongs under `system`, or under a queue in `queues`",
        "capacity" if known.contains(&"queuelimit") => {
            "a queue has a `queuelimit`; declare a channel under `channels`"
        }
        "anchors" | "common" | "defaults" | "definitions" | "templates"
            if known.contains(&"nodes") =>
        {
            "a key that only holds anchors must begin with `x-`"
        }
        "end" | "default" | "timeout" if is_in_a_step => ARM,
        "lock" | "rlock" if is_in_a_script => {
            "write `acquire`, and declare the lock under `permits`"
        }
        "unlock" | "runlock" if is_in_a_step => "write `release`",
        "recv" if is_in_a_script => "write `receive`",
        "go" if is_in_a_step => "write `start` or `spawn`",
        "join" if is_in_a_step => "write `wait`",
        "drop" if is_in_a_step => "write `close`",
        "if" if is_in_a_step => {
            "write `select: [{when: ..., do: [...]}, default: []]`, or `choose` where the data decides"
        }
        "sleep" if is_in_a_step => "there is no clock, and any thread may be slow: leave it out",
        _ => return None,
    })
}

/// `known` are the words that may stand there.
pub(super) fn for_word(word: &str, known: &[&str]) -> Option<&'static str> {
    let is_a_step = known.contains(&"break");
    Some(match word {
        "return" if is_a_step => "write `stop`",
        _ if is_a_step && word.starts_with(|c: char| c.is_ascii_digit()) => {
            "steps belong here; a `timeout` has no duration, so write `timeout: []`"
        }
        _ => return None,
    })
}

/// For text that stands where keys with values belong.
pub(super) fn for_text(text: &str) -> Option<&'static str> {
    match text.to_lowercase().as_str() {
        "default" | "timeout" => Some("give the arm its steps, as in `default: []`"),
        _ if text.contains([':', '=']) => Some("write `key: value`, with a space after the colon"),
        _ => None,
    }
}
