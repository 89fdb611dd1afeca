//! `select!`, as a rewriting into crossbeam's own: each arm gets the real end, and tells the
//! recording before its body runs.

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

#[inline(always)]
pub fn won<R: Tells>(call: &mut Call, result: &R) {
    result.tell(call, 1);
}

/// In place of crossbeam's `select!`.
#[doc(hidden)]
#[macro_export]
macro_rules! crossbeam_select {
    ($($arms:tt)*) => { $crate::crossbeam_arms!(split select [] $($arms)*) };
}

/// In place of crossbeam's `select_biased!`.
#[doc(hidden)]
#[macro_export]
macro_rules! crossbeam_select_biased {
    ($($arms:tt)*) => { $crate::crossbeam_arms!(split select_biased [] $($arms)*) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! crossbeam_arms {
    // First the arms are split apart, each into its head and a block.
    (split $real:ident $arms:tt , $($rest:tt)*) => {
        $crate::crossbeam_arms!(split $real $arms $($rest)*)
    };
    (split $real:ident [$($arms:tt)*]
        $case:ident $(($($given:tt)*))? $(-> $result:pat)? => { $($body:tt)* } $($rest:tt)*
    ) => {
        $crate::crossbeam_arms!(
            split $real [$($arms)* [$case ($($($given)*)?) ($($result)?) { $($body)* }]] $($rest)*
        )
    };
    (split $real:ident [$($arms:tt)*]
        $case:ident $(($($given:tt)*))? $(-> $result:pat)? => $body:expr $(, $($rest:tt)*)?
    ) => {
        $crate::crossbeam_arms!(
            split $real [$($arms)* [$case ($($($given)*)?) ($($result)?) { $body }]] $($($rest)*)?
        )
    };
    (split $real:ident [$($arms:tt)*]) => { $crate::crossbeam_arms!(begin $real [] [] $($arms)*) };

    // Then each end is evaluated once, and its call begins. Hygiene keeps the names apart.
    (begin $real:ident [$($calls:ident)*] [$($arms:tt)*]
        [default ($($time:tt)*) () $body:tt] $($rest:tt)*
    ) => {
        $crate::crossbeam_arms!(begin $real [$($calls)*] [$($arms)* [default ($($time)*) $body]] $($rest)*)
    };
    (begin $real:ident [$($calls:ident)*] [$($arms:tt)*]
        [$case:ident ($end:expr $(, $row:expr)? $(,)?) ($result:pat) $body:tt] $($rest:tt)*
    ) => {
        match $crate::crossbeam_channel::select_macro::$case(&$end) {
            (real, mut call) => $crate::crossbeam_arms!(
                begin $real [$($calls)* call]
                [$($arms)* [$case (real $(, $row)?) $body call $result]] $($rest)*
            ),
        }
    };
    (begin $real:ident $calls:tt [$([$case:ident $given:tt $body:tt $($call:ident $result:pat)?])*]) => {
        $crate::crossbeam_arms!(finish $real $([$case $given $body $calls $(outcome $call $result)?])*)
    };

    (finish $real:ident
        $([$case:ident $given:tt $body:tt [$($calls:ident)*] $($outcome:ident $call:ident $result:pat)?])*
    ) => {
        $crate::crossbeam_channel::select_macro::real::$real! {$(
            $case $given $(-> $outcome)? => {
                $($crate::crossbeam_channel::select_macro::won(&mut $call, &$outcome);)?
                $(::std::mem::drop($calls);)*
                $(let $result = $outcome;)?
                $body
            }
        )*}
    };
}
