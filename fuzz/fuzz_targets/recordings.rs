//! See [`forebay_fuzz::recordings`].
#![cfg_attr(fuzzing, no_main)]

forebay_fuzz::target!(recordings);
