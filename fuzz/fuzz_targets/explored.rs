//! See [`forebay_fuzz::explored`].
#![cfg_attr(fuzzing, no_main)]

forebay_fuzz::target!(explored);
