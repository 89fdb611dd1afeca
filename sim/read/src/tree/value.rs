//! A value of either format, with its place.

use std::rc::Rc;

use forebay_model::process::Place;

use crate::error::Error;

/// Cheap to clone, so an alias costs no more than a name.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub place: Place,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Empty,
    /// Any scalar, as it is spelt. Whoever wants a number parses one.
    Text(Rc<str>),
    List(Rc<[Value]>),
    Map(Rc<[(Value, Value)]>),
}

impl Value {
    /// The scalar's text, or nothing.
    pub fn text(&self) -> &str {
        match &self.shape {
            Shape::Text(text) => text,
            _ => "",
        }
    }

    /// The map's keys and values. An empty value counts as an empty map.
    pub fn entries(&self) -> Result<&[(Value, Value)], Error> {
        match &self.shape {
            Shape::Map(entries) => Ok(entries),
            Shape::Empty => Ok(&[]),
            Shape::Text(text) => {
                let message = format!(
                    "expected keys with values, not {}",
                    crate::words::quote(text)
                );
                let help = super::hints::for_text(text).map(str::to_owned);
                Err(Error::at(&self.place, message).help(help))
            }
            Shape::List(_) => Err(Error::at(
                &self.place,
                "expected keys with values, not a list",
            )),
        }
    }

    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(self).map_err(|error| error.0.or_at(&self.place))
    }
}
