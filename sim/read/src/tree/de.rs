//! A tree to typed values, through serde. Each error gets the place of the value at fault.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use forebay_model::process::Place;
use serde::de::value::{MapDeserializer, SeqDeserializer};

use super::hints;
use super::value::{Shape, Value};
use crate::error::Error;
use crate::words::{quote, suggest};

use serde::de::{self, Deserialize, Deserializer, IntoDeserializer, SeqAccess, Visitor};

/// An [`Error`], kept apart so that serde is no part of the public interface.
#[derive(Debug)]
pub(crate) struct Fault(pub Error);

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Error::new(message.to_string()))
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let found = match found {
            de::Unexpected::Seq => "a list".to_owned(),
            de::Unexpected::Map => "keys with values".to_owned(),
            de::Unexpected::Str(text) => quote(text),
            _ => "this value".to_owned(),
        };
        Self::custom(format!("expected {expected}, not {found}"))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("the key `{key}` is missing"))
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::custom(format!(
            "the key `{key}` occurs twice, whatever its letter case"
        ))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        let help = (hints::for_key(key, known).map(str::to_owned))
            .or_else(|| suggest(key, known.iter().copied()));
        Self(Error::new(format!("unknown key {}", quote(key))).help(help))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        let help = (hints::for_word(word, known).map(str::to_owned))
            .or_else(|| suggest(word, known.iter().copied()));
        Self(Error::new(format!("unknown word {}", quote(word))).help(help))
    }
}

impl Value {
    fn blame<T>(&self, result: Result<T, Fault>) -> Result<T, Fault> {
        result.map_err(|fault| Fault(fault.0.or_at(&self.place)))
    }
}

impl<'de> IntoDeserializer<'de, Fault> for &Value {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for &Value {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.shape {
            // An empty `queuelimit:` must not pass for "no limit", nor an empty `in:` for a source.
            Shape::Empty => self.blame(Err(de::Error::custom("a value is missing"))),
            Shape::Text(text) => self.blame(visitor.visit_str(text)),
            Shape::List(items) => self.blame(visitor.visit_seq(SeqDeserializer::new(items.iter()))),
            Shape::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let entries = self
            .entries()
            .map_err(Fault)?
            .iter()
            .map(|(key, value)| (key, value));
        self.blame(visitor.visit_map(MapDeserializer::new(entries)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if name != AT {
            return self.deserialize_map(visitor);
        }
        visitor.visit_seq(Located {
            value: self,
            served: 0,
        })
    }

    /// One item may stand for a list of it.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.shape {
            Shape::List(_) => self.deserialize_any(visitor),
            _ => visitor.visit_seq(SeqDeserializer::new(std::iter::once(self))),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.blame(visitor.visit_some(self))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.blame(visitor.visit_str(&self.text().to_lowercase()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        words: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Shape::Text(word) = &self.shape else {
            return Err(Fault(
                Error::at(&self.place, "expected one word")
                    .help(suggest("", words.iter().copied())),
            ));
        };
        self.blame(visitor.visit_enum(word.to_lowercase().into_deserializer()))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.text().to_lowercase().as_str() {
            "true" | "yes" => visitor.visit_bool(true),
            "false" | "no" => visitor.visit_bool(false),
            _ => self.blame(Err(de::Error::custom("expected `true` or `false`"))),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct tuple
        tuple_struct ignored_any
    }
}

/// The name under which [`At`] asks for a value's line, column and width, and then the value.
const AT: &str = "forebay::At";

/// A value with its position in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct At<T> {
    pub value: T,
    position: [usize; 3],
}

impl<T> At<T> {
    /// A value that comes from no file.
    pub fn nowhere(value: T) -> Self {
        Self {
            value,
            position: [1; 3],
        }
    }

    /// Another value at this position.
    pub fn with<U>(&self, value: U) -> At<U> {
        At {
            value,
            position: self.position,
        }
    }

    pub fn place(&self, file: &Arc<Path>) -> Place {
        let [line, column, width] = self.position;
        Place {
            file: file.clone(),
            line,
            column,
            width,
        }
    }
}

struct Located<'a> {
    value: &'a Value,
    served: usize,
}

impl<'de> SeqAccess<'de> for Located<'_> {
    type Error = Fault;

    fn next_element_seed<S: de::DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Place {
            line,
            column,
            width,
            ..
        } = self.value.place;
        self.served += 1;
        let element = match self.served {
            1 => seed.deserialize(SeqDeserializer::new([line, column, width].into_iter())),
            _ => seed.deserialize(self.value),
        };
        self.value.blame(element).map(Some)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Parts<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Parts<T> {
            type Value = At<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a position and a value")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<At<T>, A::Error> {
                match (parts.next_element()?, parts.next_element()?) {
                    (Some(position), Some(value)) => Ok(At { value, position }),
                    _ => Err(de::Error::invalid_length(0, &self)),
                }
            }
        }

        deserializer.deserialize_struct(AT, &[], Parts(PhantomData))
    }
}

impl<T: serde::Serialize> serde::Serialize for At<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<T: schemars::JsonSchema> schemars::JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        generator.subschema_for::<T>()
    }
}
