//! The names and numbers of the YAML form.

use std::borrow::Cow;
use std::fmt;

use bytesize::ByteSize;
use forebay_model::process::{Capacity, Comparison, Keep, limits};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use crate::tree::At;
use crate::words::quote;

use serde::de::{self, Deserialize, Deserializer, Visitor};

/// A whole number, also as `1_000`, `1000.0` or `2.5e6`. Exact, where a float would round.
fn whole_number(text: &str) -> Option<i128> {
    let text = text.trim().replace('_', "").to_lowercase();
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    // In much of Europe 1.000 is a thousand.
    if fraction.len() == 3 && digits == text || !fraction.bytes().all(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let shift = exponent
        .parse::<u32>()
        .ok()?
        .checked_sub(fraction.len().try_into().ok()?)?;
    format!("{whole}{fraction}")
        .parse::<i128>()
        .ok()?
        .checked_mul(10_i128.checked_pow(shift)?)
}

fn count(text: &str) -> Option<u64> {
    u64::try_from(whole_number(text)?)
        .ok()
        .filter(|&count| count <= limits::ROWS)
}

/// A number of bytes, also as `64MiB` or `1.5 GB`.
pub fn bytes(text: &str) -> Option<u64> {
    let with_unit = || {
        let size: ByteSize = text.trim().parse().ok()?;
        let has_unit = text.trim().ends_with(char::is_alphabetic);
        Some(size.as_u64()).filter(|&bytes| has_unit && bytes <= limits::ROWS)
    };
    count(text).or_else(with_unit)
}

fn count_or(word: &str, text: &str) -> Option<Option<u64>> {
    if text.eq_ignore_ascii_case(word) {
        Some(None)
    } else {
        count(text).map(Some)
    }
}

fn keep(text: &str) -> Option<Keep> {
    match text.to_lowercase().as_str() {
        "all" => Some(Keep::All),
        "any" => Some(Keep::Any),
        fraction => {
            let (kept, of) = fraction.split_once('/')?;
            let (kept, of) = (count(kept)?, count(of)?);
            (of > 0 && kept <= of).then_some(Keep::Fraction { kept, of })
        }
    }
}

fn show_keep(keep: &Keep) -> Json {
    match keep {
        Keep::All => "all".into(),
        Keep::Any => "any".into(),
        Keep::Fraction { kept, of } => format!("{kept}/{of}").into(),
        other => unreachable!("{other:?} has no YAML"),
    }
}

fn signed(text: &str) -> Option<i64> {
    i64::try_from(whole_number(text)?)
        .ok()
        .filter(|number| number.unsigned_abs() <= limits::ROWS)
}

/// A variable held against a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Test {
    pub variable: String,
    pub is: Comparison,
    pub value: i64,
}

fn test(text: &str) -> Option<Test> {
    use Comparison::{AtLeast, AtMost, Equal, Greater, Less, Unequal};
    // The last sign counts, since a name may hold one and a number cannot.
    let (left, number) = text.split_at(text.rfind(['=', '<', '>'])? + 1);
    let (variable, is) = [Equal, Unequal, AtMost, AtLeast, Less, Greater]
        .into_iter()
        .find_map(|is| Some((left.strip_suffix(is.as_str())?.trim(), is)))?;
    let value = signed(number).filter(|_| !variable.is_empty())?;
    Some(Test {
        variable: variable.to_owned(),
        is,
        value,
    })
}

/// A number, or text that `whole_number` may take.
fn number_schema(minimum: Option<u64>, word: Option<&str>) -> Schema {
    let mut number = json_schema!({"type": "integer"});
    if let Some(minimum) = minimum {
        number.insert("minimum".into(), minimum.into());
    }
    let spelt = json_schema!({"type": "string", "pattern": "^[-+]?[0-9][0-9_.eE+]*$"});
    let choices: Vec<Schema> = [number, spelt]
        .into_iter()
        .chain(word.map(|word| json_schema!({"const": word})))
        .collect();
    json_schema!({"anyOf": choices})
}

struct Spelt<T> {
    expected: &'static str,
    parse: fn(&str) -> Option<T>,
}

impl<T> Visitor<'_> for Spelt<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        // Two names that differ only in such bytes would become one.
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(E::custom(format!(
                "{} is not UTF-8; save the file as UTF-8",
                quote(text)
            )));
        }
        (self.parse)(text)
            .ok_or_else(|| E::custom(format!("expected {}, not {}", self.expected, quote(text))))
    }
}

/// Defines a scalar by what it expects, how it is parsed and shown, and its schema.
macro_rules! scalar {
    ($name:ident($inner:ty), $expected:literal, $parse:expr, $show:expr, $schema:expr) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub(crate) struct $name(pub $inner);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer
                    .deserialize_str(Spelt {
                        expected: $expected,
                        parse: $parse,
                    })
                    .map(Self)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let show: fn(&$inner) -> Json = $show;
                show(&self.0).serialize(serializer)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

scalar!(
    Name(String),
    "a name",
    |text| Some(text.to_owned()),
    |name| name.as_str().into(),
    json_schema!({"type": ["string", "number", "boolean"]})
);
scalar!(
    Count(u64),
    "a whole number from 0 to 10^18",
    count,
    |&count| count.into(),
    number_schema(Some(0), None)
);
scalar!(
    Length(u64),
    "a whole number from 1 to 10^12",
    |text| count(text).filter(|length| (1..=limits::STRETCH).contains(length)),
    |&length| length.into(),
    number_schema(Some(1), None)
);
scalar!(
    Limit(u64),
    "a whole number of rows up to 10^18 (0 for no limit)",
    |text| count(&whole_number(text)?.max(0).to_string()),
    |&limit| limit.into(),
    number_schema(None, None)
);
scalar!(
    ByteLimit(u64),
    "a number of bytes up to 10^18, such as 65536 or 64KiB (0 for no limit)",
    |text| bytes(text).or_else(|| whole_number(text).filter(|&bytes| bytes < 0).map(|_| 0)),
    |&limit| limit.into(),
    json_schema!({"type": ["integer", "string"]})
);
scalar!(
    CountOrAny(Option<u64>),
    "`any` or a whole number from 0 to 10^18",
    |text| count_or("any", text),
    |count| count.map_or("any".into(), Json::from),
    number_schema(Some(0), Some("any"))
);
scalar!(
    CountOrAll(Option<u64>),
    "`all` or a whole number from 0 to 10^18",
    |text| count_or("all", text),
    |count| count.map_or("all".into(), Json::from),
    number_schema(Some(0), Some("all"))
);
scalar!(
    Times(Option<u64>),
    "`forever` or a whole number from 0 to 10^18",
    |text| count_or("forever", text),
    |count| count.map_or("forever".into(), Json::from),
    number_schema(Some(0), Some("forever"))
);
scalar!(
    Share(Keep),
    "`any`, `all` or a fraction of at most 1, such as `9/10`",
    keep,
    show_keep,
    json_schema!({"anyOf": [{"enum": ["any", "all"]}, {"type": "string", "pattern": "^[0-9_.eE ]+/[0-9_.eE ]+$"}]})
);
scalar!(
    Room(Capacity),
    "`unbounded` or a capacity from 0 to 10^18",
    |text| Some(count_or("unbounded", text)?.map_or(Capacity::Unbounded, Capacity::Items)),
    |capacity| match *capacity {
        Capacity::Items(items) => items.into(),
        Capacity::Unbounded => "unbounded".into(),
    },
    number_schema(Some(0), Some("unbounded"))
);
scalar!(
    Supply(u64),
    "a count of permits from 1 to 10^18",
    |text| count(text).filter(|&count| count > 0),
    |&count| count.into(),
    number_schema(Some(1), None)
);
scalar!(
    Number(i64),
    "a whole number from -10^18 to 10^18",
    signed,
    |&number| number.into(),
    number_schema(None, None)
);
scalar!(
    Condition(Test),
    "a variable, one of `==`, `!=`, `<`, `<=`, `>` and `>=`, and a whole number",
    test,
    |test| format!("{} {} {}", test.variable, test.is.as_str(), test.value).into(),
    json_schema!({"type": "string", "pattern": "([=!]=|[<>]=?) *[-+]?[0-9][0-9_.eE+]*$"})
);

/// Text that means nothing to the process.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(inline)]
pub(crate) struct Ignored;

impl From<String> for Ignored {
    fn from(_: String) -> Self {
        Self
    }
}

impl At<Name> {
    pub fn text(&self) -> At<&String> {
        self.with(&self.value.0)
    }
}

pub(crate) fn name(text: &str) -> At<Name> {
    At::nowhere(Name(text.to_owned()))
}
