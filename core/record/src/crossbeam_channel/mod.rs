//! In place of the crate `crossbeam_channel`.

mod ends;
mod select;
#[doc(hidden)]
pub mod select_macro;

pub use ::crossbeam_channel::{
    ReadyTimeoutError, RecvError, RecvTimeoutError, SelectTimeoutError, SendError,
    SendTimeoutError, TryReadyError, TryRecvError, TrySelectError, TrySendError,
};
pub use ends::{
    IntoIter, Iter, Receiver, Sender, TryIter, after, at, bounded, never, tick, unbounded,
};
pub use select::{Select, SelectedOperation};

#[doc(inline)]
pub use crate::{crossbeam_select as select, crossbeam_select_biased as select_biased};
