//! See [`forebay_fuzz::crowds`].
#![cfg_attr(fuzzing, no_main)]

forebay_fuzz::target!(crowds);
