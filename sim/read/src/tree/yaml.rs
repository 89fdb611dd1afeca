//! YAML text to a tree. It takes the parser's events one by one, which gives each value its place
//! and stops a file at the first value that is past a limit.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use forebay_model::process::Place;
use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};

use super::value::{Shape, Value};
use crate::error::Error;
use crate::limits;
use crate::text::Text;
use crate::words::quote;

pub(crate) fn parse(text: &Text) -> Result<Value, Error> {
    // The parser may read a whole `[...]` ahead before it gives the first event within.
    let mut signs = text.body.match_indices([',', ':', '?', '[', '{']);
    if let Some((at, _)) = signs.nth(limits::YAML_VALUES) {
        let message = format!(
            "the file is over the limit of {} values",
            limits::YAML_VALUES
        );
        return Err(Error::at(&text.place(at..at), message));
    }
    let mut builder = Builder {
        text,
        parser: Parser::new_from_str(&text.body),
        anchors: HashMap::new(),
        size: Size::default(),
    };
    let mut root = Value {
        place: text.start(),
        shape: Shape::Empty,
    };
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, place) => match builder.value(event, place, 0)? {
                Value {
                    shape: Shape::Empty,
                    ..
                } => {}
                value if matches!(root.shape, Shape::Empty) => root = value,
                value => {
                    return Err(Error::at(
                        &value.place,
                        "the file holds a second YAML document",
                    ));
                }
            },
        }
    }
}

/// How large a tree would be with its aliases written out.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

struct Builder<'a> {
    text: &'a Text,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, (Value, Size)>,
    size: Size,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Place), Error> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.place(span))),
            Some(Err(error)) => {
                let place = self.place(Span::empty(*error.marker()));
                Err(Error::at(&place, format!("bad YAML: {}", error.info())))
            }
            None => Ok((Event::StreamEnd, self.text.start())),
        }
    }

    fn place(&self, Span { start, end }: Span) -> Place {
        let width = if start.line() == end.line() {
            end.col().saturating_sub(start.col())
        } else {
            1
        };
        Place {
            file: self.text.file.clone(),
            line: start.line().max(1),
            column: start.col() + 1,
            width: width.max(1),
        }
    }

    fn grow(&mut self, by: Size, depth: usize, place: &Place) -> Result<(), Error> {
        let size = &mut self.size;
        *size = Size {
            values: size.values + by.values,
            bytes: size.bytes + by.bytes,
            depth: size.depth.max(depth + by.depth),
        };
        let past = [
            (size.values, limits::YAML_VALUES, "values"),
            (size.bytes, limits::YAML_BYTES, "bytes"),
            (size.depth, limits::YAML_DEPTH, "levels of nesting"),
        ];
        match past.iter().find(|(size, limit, _)| size > limit) {
            Some((_, limit, unit)) => Err(Error::at(
                place,
                format!("the file is over the limit of {limit} {unit}, aliases included"),
            )),
            None => Ok(()),
        }
    }

    fn value(&mut self, event: Event<'a>, place: Place, depth: usize) -> Result<Value, Error> {
        let before = self.size;
        self.size.depth = depth;
        let bytes = if let Event::Scalar(text, ..) = &event {
            text.len()
        } else {
            0
        };
        self.grow(
            Size {
                values: 1,
                bytes,
                depth: 0,
            },
            depth,
            &place,
        )?;
        let (anchor, shape) = match event {
            Event::Scalar(text, style, anchor, _) => (anchor, scalar(&text, style)),
            Event::SequenceStart(anchor, _) => (anchor, Shape::List(self.items(depth)?.into())),
            Event::MappingStart(anchor, _) => (anchor, map(self.items(depth)?)?),
            Event::Alias(anchor) => {
                let found = self.anchors.get(&anchor).cloned();
                let (value, size) = found
                    .ok_or_else(|| Error::at(&place, "this alias stands inside its own anchor"))?;
                self.grow(size, depth, &place)?;
                (0, value.shape)
            }
            _ => return Err(Error::at(&place, "bad YAML: expected a value")),
        };
        let value = Value { place, shape };
        if anchor != 0 {
            let Size {
                values,
                bytes,
                depth: deepest,
            } = self.size;
            let size = Size {
                values: values - before.values,
                bytes: bytes - before.bytes,
                depth: deepest - depth,
            };
            self.anchors.insert(anchor, (value.clone(), size));
        }
        self.size.depth = self.size.depth.max(before.depth);
        Ok(value)
    }

    /// The items of a list, or a map's keys and values in turn.
    fn items(&mut self, depth: usize) -> Result<Vec<Value>, Error> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok(items),
                (event, place) => items.push(self.value(event, place, depth + 1)?),
            }
        }
    }
}

fn scalar(text: &str, style: ScalarStyle) -> Shape {
    match (style, text) {
        (ScalarStyle::Plain, "" | "~" | "null" | "Null" | "NULL") => Shape::Empty,
        _ => Shape::Text(text.into()),
    }
}

/// Pairs keys with values, and applies the merge key `<<`.
fn map(items: Vec<Value>) -> Result<Shape, Error> {
    let (mut entries, mut merged) = (Vec::new(), Vec::new());
    let mut seen: HashSet<Rc<str>> = HashSet::new();
    let mut items = items.into_iter();
    while let (Some(key), Some(mut value)) = (items.next(), items.next()) {
        let Shape::Text(name) = &key.shape else {
            return Err(Error::at(&key.place, "a key must be a name")
                .help("put a name such as \"null\" in quotes".to_owned()));
        };
        // A quoted `"<<"` is wider than its text, and is a name like any other.
        if &**name == "<<" && key.place.width == name.len() {
            merged.push(value);
            continue;
        }
        if !seen.insert(name.clone()) {
            return Err(
                Error::at(&key.place, format!("the key {} occurs twice", quote(name)))
                    .help("join the two into one".to_owned()),
            );
        }
        if matches!(value.shape, Shape::Empty) {
            value.place = key.place.clone();
        }
        entries.push((key, value));
    }
    for value in &merged {
        let maps = if let Shape::List(maps) = &value.shape {
            maps
        } else {
            std::slice::from_ref(value)
        };
        for map in maps {
            entries.extend(
                map.entries()?
                    .iter()
                    .filter(|(key, _)| seen.insert(key.text().into()))
                    .cloned(),
            );
        }
    }
    Ok(Shape::Map(entries.into()))
}
