//! Users' text inside HTML and SVG.

use forebay_model::words::printable;

/// Users' text as the content or a quoted attribute of an HTML or SVG element.
pub(super) fn markup(text: &str) -> String {
    let text = printable(text).replace('&', "&amp;").replace('"', "&quot;");
    text.replace('<', "&lt;").replace('>', "&gt;")
}

/// A sentence as markup, with each name in backticks as an `element`, if the backticks pair up.
pub(super) fn marked(text: &str, element: &str) -> String {
    let parts: Vec<String> = text.split('`').map(markup).collect();
    if parts.len().is_multiple_of(2) {
        return markup(text);
    }
    let pair = |pair: &[String]| match pair {
        [plain, name] => format!("{plain}<{element}>{name}</{element}>"),
        _ => pair.concat(),
    };
    parts.chunks(2).map(pair).collect()
}
