//! The keys of steps and arms.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::form::scalars::{Condition, Count, Name, Number, Times};
use crate::form::shapes::{Either, Flat, List, Named};
use crate::tree::At;

pub(crate) type Steps = Flat<Either<Jump, Box<StepKeys>>>;

/// A name, or keys that hold one.
pub(super) type NameOr<K> = At<Either<Name, K>>;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Jump {
    /// Goes to the end of the script.
    Stop,
    /// Leaves the innermost `repeat` or `each`.
    Break,
}

/// One step: exactly one of these keys, and `do` with `repeat` or `each`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StepKeys {
    /// Receives a row, or `rows` rows, or as many as come before the input ends.
    pub(super) receive: Option<NameOr<RowsFrom>>,
    /// Receives rows until the input ends.
    pub(super) drain: Option<At<Name>>,
    /// Writes a row, or `rows` rows, through the output's open buffer.
    pub(super) send: Option<NameOr<RowsTo>>,
    /// Sends the output's partial buffer.
    pub(super) flush: Option<At<Name>>,
    /// Ends an output, or gives up an input so that no sender waits for it. Closes a channel as `like` says.
    pub(super) close: Option<NameOr<Side>>,
    /// Runs `do` this many times, or `forever`.
    pub(super) repeat: Option<Times>,
    /// Runs `do` for each row, or each `rows` rows, until the input ends.
    pub(super) each: Option<NameOr<RowsFrom>>,
    /// Waits until some arm is ready, and takes any that is.
    pub(super) select: Option<List<At<ArmKeys>>>,
    /// Waits until some arm is ready, and takes the first that is.
    pub(super) prefer: Option<List<At<ArmKeys>>>,
    /// Runs one of these lists of steps. The data decides.
    pub(super) choose: Option<Vec<Steps>>,
    /// Waits its turn, until it can take a permit, or `count` permits at once.
    pub(super) acquire: Option<NameOr<PermitsFrom>>,
    /// Gives back a permit, or `count` permits. Any thread may.
    pub(super) release: Option<NameOr<PermitsTo>>,
    /// Lets a node run, which does nothing until then.
    pub(super) start: Option<At<Name>>,
    /// Starts one more thread of a node that has none at first.
    pub(super) spawn: Option<At<Name>>,
    /// Waits until these nodes have finished.
    pub(super) wait: Option<List<At<Name>>>,
    /// Gives one variable a value.
    pub(super) set: Option<Named<Number>>,
    /// Adds to one variable, in one move. The number may be negative.
    pub(super) add: Option<Named<Number>>,
    /// Waits until a variable compares so with a number, as in `pending == 0`.
    pub(super) when: Option<At<Condition>>,
    /// The steps of one round of `repeat` or `each`.
    #[serde(rename = "do")]
    pub(super) body: Option<Steps>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RowsFrom {
    /// The input.
    pub from: At<Name>,
    /// How many rows. The default is 1.
    pub rows: Option<Count>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RowsTo {
    /// The output.
    pub to: At<Name>,
    /// How many rows. The default is 1.
    pub rows: Option<Count>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PermitsFrom {
    /// A name under `permits`.
    pub from: At<Name>,
    /// How many. The default is 1.
    pub count: Option<Count>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PermitsTo {
    /// A name under `permits`.
    pub to: At<Name>,
    /// How many. The default is 1.
    pub count: Option<Count>,
}

/// For a queue or a channel that the node both reads and writes: one of these keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Side {
    /// The input to give up.
    #[serde(rename = "in")]
    pub input: Option<At<Name>>,
    /// The output to end.
    #[serde(rename = "out")]
    pub output: Option<At<Name>>,
}

/// One way to go on: exactly one of these keys, and `do` with any but `default` and `timeout`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ArmKeys {
    /// Ready when this input has a row, which the arm receives.
    pub receive: Option<At<Name>>,
    /// Ready when this output takes a row without waiting, which the arm writes.
    pub send: Option<At<Name>>,
    /// Ready when this input has ended.
    pub end: Option<At<Name>>,
    /// Ready when the permits are free and nobody waits for them. The arm takes them.
    pub acquire: Option<NameOr<PermitsFrom>>,
    /// Ready while a variable compares so with a number, as in `pending == 0`.
    pub when: Option<At<Condition>>,
    /// Steps that may be taken when no other arm is ready.
    pub default: Option<Steps>,
    /// Steps that may be taken at any moment, since there is no clock.
    pub timeout: Option<Steps>,
    /// The steps that follow.
    #[serde(rename = "do")]
    pub then: Option<Steps>,
}

/// Keys that name something and say how many of it.
pub(super) trait Counted {
    /// The key of the number.
    const KEY: &'static str;

    fn new(name: At<Name>, count: Option<Count>) -> Self;

    fn parts(&self) -> (&At<Name>, &Option<Count>);
}

macro_rules! counted {
    ($keys:ident, $name:ident, $count:ident) => {
        impl Counted for $keys {
            const KEY: &'static str = stringify!($count);

            fn new($name: At<Name>, $count: Option<Count>) -> Self {
                Self { $name, $count }
            }

            fn parts(&self) -> (&At<Name>, &Option<Count>) {
                (&self.$name, &self.$count)
            }
        }
    };
}

counted!(RowsFrom, from, rows);
counted!(RowsTo, to, rows);
counted!(PermitsFrom, from, count);
counted!(PermitsTo, to, count);

/// The name and the number, in either form.
pub(super) fn counted<K: Counted>(value: &NameOr<K>) -> (At<&String>, u64) {
    match &value.value {
        Either::Word(name) => (value.with(&name.0), 1),
        Either::Keys(keys) => {
            let (name, count) = keys.parts();
            (name.text(), count.as_ref().map_or(1, |count| count.0))
        }
    }
}
