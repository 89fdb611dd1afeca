//! A selection that is put together at run time. Each operation is a call of the recording, and
//! those that lose count as missed.

use std::fmt;
use std::time::{Duration, Instant};

use crossbeam_channel as real;
use forebay::record::{Call, here};
use real::{
    ReadyTimeoutError, RecvError, SelectTimeoutError, SendError, TryReadyError, TrySelectError,
};

use super::ends::{Receiver, Sender};
use crate::end::{End, Tells};

#[derive(Clone, Default)]
pub struct Select<'a> {
    real: real::Select<'a>,
    /// The operations that are being recorded, with their indices.
    ends: Vec<(usize, &'a End)>,
}

#[must_use]
pub struct SelectedOperation<'a> {
    real: real::SelectedOperation<'a>,
    calls: Calls,
}

struct Calls(Vec<(usize, Call)>);

impl Calls {
    fn of(&mut self, index: usize) -> Option<&mut Call> {
        let own = self.0.iter_mut().find(|(own, _)| *own == index);
        own.map(|(_, call)| call)
    }

    fn end<R: Tells>(mut self, index: usize, result: R) -> R {
        if let Some(call) = self.of(index) {
            result.tell(call, 1);
        }
        result
    }

    /// The caller's own send or receive will stand for the operation that is ready.
    fn ready(mut self, index: usize) -> usize {
        self.of(index).map(Call::forget);
        index
    }
}

impl<'a> Select<'a> {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn new_biased() -> Self {
        let real = real::Select::new_biased();
        Self {
            real,
            ends: Vec::new(),
        }
    }

    pub fn send<T>(&mut self, sender: &'a Sender<T>) -> usize {
        let (end, real) = sender.parts();
        let index = self.real.send(real);
        self.add(index, end)
    }

    pub fn recv<T>(&mut self, receiver: &'a Receiver<T>) -> usize {
        let (end, real) = receiver.parts();
        let index = self.real.recv(real);
        self.add(index, end)
    }

    fn add(&mut self, index: usize, end: &'a End) -> usize {
        self.ends.extend(end.tap.is_on().then_some((index, end)));
        index
    }

    pub fn remove(&mut self, index: usize) {
        self.real.remove(index);
        self.ends.retain(|&(own, _)| own != index);
    }

    #[inline]
    #[track_caller]
    fn begin(&self) -> Calls {
        let site = here();
        Calls(
            self.ends
                .iter()
                .map(|&(index, end)| (index, end.begin(1, site)))
                .collect(),
        )
    }

    #[track_caller]
    pub fn select(&mut self) -> SelectedOperation<'a> {
        let (calls, real) = (self.begin(), self.real.select());
        SelectedOperation { real, calls }
    }

    #[track_caller]
    pub fn try_select(&mut self) -> Result<SelectedOperation<'a>, TrySelectError> {
        let (calls, real) = (self.begin(), self.real.try_select()?);
        Ok(SelectedOperation { real, calls })
    }

    #[track_caller]
    pub fn select_timeout(
        &mut self,
        timeout: Duration,
    ) -> Result<SelectedOperation<'a>, SelectTimeoutError> {
        let (calls, real) = (self.begin(), self.real.select_timeout(timeout)?);
        Ok(SelectedOperation { real, calls })
    }

    #[track_caller]
    pub fn select_deadline(
        &mut self,
        deadline: Instant,
    ) -> Result<SelectedOperation<'a>, SelectTimeoutError> {
        let (calls, real) = (self.begin(), self.real.select_deadline(deadline)?);
        Ok(SelectedOperation { real, calls })
    }

    #[track_caller]
    pub fn ready(&mut self) -> usize {
        self.begin().ready(self.real.ready())
    }

    #[track_caller]
    pub fn try_ready(&mut self) -> Result<usize, TryReadyError> {
        Ok(self.begin().ready(self.real.try_ready()?))
    }

    #[track_caller]
    pub fn ready_timeout(&mut self, timeout: Duration) -> Result<usize, ReadyTimeoutError> {
        Ok(self.begin().ready(self.real.ready_timeout(timeout)?))
    }

    #[track_caller]
    pub fn ready_deadline(&mut self, deadline: Instant) -> Result<usize, ReadyTimeoutError> {
        Ok(self.begin().ready(self.real.ready_deadline(deadline)?))
    }
}

impl SelectedOperation<'_> {
    pub fn index(&self) -> usize {
        self.real.index()
    }

    pub fn send<T>(self, sender: &Sender<T>, row: T) -> Result<(), SendError<T>> {
        self.calls
            .end(self.real.index(), self.real.send(sender.parts().1, row))
    }

    pub fn recv<T>(self, receiver: &Receiver<T>) -> Result<T, RecvError> {
        self.calls
            .end(self.real.index(), self.real.recv(receiver.parts().1))
    }
}

impl fmt::Debug for Select<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

impl fmt::Debug for SelectedOperation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
