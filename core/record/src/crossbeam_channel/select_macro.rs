//! `select!`, as a rewriting into crossbeam's own: each arm gets the real end, and tells the
//! recording before its body runs.

use std::time::Duration;

pub use crossbeam_channel as real;
use forebay::record::{Call, here};

use super::ends::{Receiver, Sender};
use crate::end::Tells;

#[inline(always)]
#[track_caller]
pub fn recv<T>(receiver: &Receiver<T>) -> (&real::Receiver<T>, Call) {
    let (end, real) = receiver.parts();
    (real, end.begin(1, here()))
}

#[inline(always)]
#[track_caller]
pub fn send<T>(sender: &Sender<T>) -> (&real::Sender<T>, Call) {
    let (end, real) = sender.parts();
    (real, end.begin(1, here()))
}

/// A timeout goes through as an end does, with no call.
#[inline(always)]
pub fn default(timeout: &Duration) -> (Duration, ()) {
    (*timeout, ())
}

#[inline(always)]
pub fn won<R: Tells>(call: &mut Call, result: &R) {
    result.tell(call, 1);
}

/// In place of crossbeam's `select!`.
#[doc(hidden)]
#[macro_export]
macro_rules! crossbeam_select {
    ($($arms:tt)*) => { $crate::crossbeam_arms!(split select $($arms)*) };
}

/// In place of crossbeam's `select_biased!`.
#[doc(hidden)]
#[macro_export]
macro_rules! crossbeam_select_biased {
    ($($arms:tt)*) => { $crate::crossbeam_arms!(split select_biased $($arms)*) };
}

/// Crossbeam's macro spends most of the compiler's recursion limit, so this takes few steps.
#[doc(hidden)]
#[macro_export]
macro_rules! crossbeam_arms {
    // First each arm becomes one token tree.
    (split $select:ident $(
        $case:ident $(($($end:expr $(, $row:expr)? $(,)?)?))? $(-> $result:pat)? => $body:expr $(,)?
    )*) => {
        $crate::crossbeam_arms!(
            name $select [] $([$case ($($($end $(, $row)?)?)?) ($(outcome $result)?) $body])*
        )
    };

    // Then each gets names for its real end and its call. Hygiene keeps those of the steps apart.
    (name $select:ident [$($named:tt)*] $a:tt $b:tt $c:tt $d:tt $($rest:tt)*) => {
        $crate::crossbeam_arms!(
            name $select
            [$($named)* (end1 call1 $a) (end2 call2 $b) (end3 call3 $c) (end4 call4 $d)] $($rest)*
        )
    };
    (name $select:ident [$($named:tt)*] $a:tt $($rest:tt)*) => {
        $crate::crossbeam_arms!(name $select [$($named)* (end call $a)] $($rest)*)
    };
    (name $select:ident [$(($real:ident $call:ident $arm:tt))*]) => {
        $crate::crossbeam_arms!(finish $select ($($call,)*) $($real $call $arm)*)
    };

    // Each end is evaluated once, and its call begins.
    (finish $select:ident $calls:tt $(
        $real:ident $call:ident
        [$case:ident ($($end:expr $(, $row:expr)?)?) ($($outcome:ident $result:pat)?) $body:expr]
    )*) => {
        match ($($crate::crossbeam_arms!(begin $case $($end)?),)*) {
            #[allow(unused_mut, unused_variables)]
            ($(($real, mut $call),)*) => $crate::crossbeam_channel::select_macro::real::$select! {$(
                $case ($($crate::crossbeam_arms!(real $real $end) $(, $row)?)?) $(-> $outcome)? => {
                    $($crate::crossbeam_channel::select_macro::won(&mut $call, &$outcome);)?
                    { let _lost = $calls; }
                    $(let $result = $outcome;)?
                    $body
                },
            )*},
        }
    };
    (begin default) => { ((), ()) };
    (begin $case:ident $end:expr) => { $crate::crossbeam_channel::select_macro::$case(&$end) };
    (real $real:ident $end:expr) => { $real };
}
