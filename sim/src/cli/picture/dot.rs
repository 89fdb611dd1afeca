//! A scene in Graphviz's language.

use forebay_model::words::printable;
use forebay_sim::{Hang, Process};

use super::look::Look;
use super::parts::{Item, Kind};
use super::scene::Scene;

const STANDS_OUT: &str = r##"color="#b42318" penwidth=3"##;

pub fn file(process: &Process, hang: Option<&Hang>) -> String {
    let scene = Scene::whole(process, hang);
    let mut dot = format!(
        "digraph \"{}\" {{\n  node [shape=box fontname=monospace]\n",
        escaped(process.name())
    );
    for &item in &scene.items {
        let number = scene
            .number(item)
            .map_or_else(String::new, |number| format!("({number}) "));
        let look = Look::of(process, item, hang.map(|hang| &hang.last));
        let label = format!(
            "label=\"{number}{}\\n{}\"",
            escaped(item.name(process)),
            look.text
        );
        let shape = match item {
            Item::Node(_) => Some("style=rounded"),
            Item::Permits(_) => Some("shape=octagon"),
            Item::Variable(_) => Some("shape=note"),
            Item::Copy(_) | Item::Unread(_) => None,
        };
        let hung = scene.stands_out(item).then_some(STANDS_OUT);
        dot += &statement(&item.id(), [Some(&label), shape, hung]);
    }
    for &link in &scene.links {
        let style = match link.kind {
            Kind::Flow => None,
            Kind::Signal(word) => Some(format!("style=dashed label={word}")),
            Kind::Use => Some("style=dotted".into()),
        };
        let hung = scene.link_stands_out(link).then_some(STANDS_OUT);
        dot += &statement(
            &format!("{} -> {}", link.from.id(), link.to.id()),
            [style.as_deref(), hung],
        );
    }
    dot + "}\n"
}

fn statement<const N: usize>(subject: &str, attributes: [Option<&str>; N]) -> String {
    match Vec::from_iter(attributes.into_iter().flatten()).join(" ") {
        none if none.is_empty() => format!("  {subject}\n"),
        attributes => format!("  {subject} [{attributes}]\n"),
    }
}

/// In a label Graphviz expands backslash sequences, such as `\N`, and HTML entities.
fn escaped(text: &str) -> String {
    let text = printable(text).replace('\\', "\\\\");
    text.replace('"', "\\\"").replace('&', "&amp;")
}
