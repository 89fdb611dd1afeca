//! See [`forebay_fuzz::ends`].
#![cfg_attr(fuzzing, no_main)]

forebay_fuzz::target!(ends);
