//! What the workers of an [`Ordered`](crate::Ordered) stage share, and what each does.
//!
//! Each buffer is numbered as it is taken. A worker leaves its result under that number, and if that is the next
//! one, sends it and all that are ready behind it. A second queue holds a row for each buffer that is on its way,
//! so its limit is the stage's window. To close that queue is to stop the workers.

use std::collections::VecDeque;
use std::error::Error;
use std::fmt;
use std::future::poll_fn;
use std::task::Poll;

use super::receiver::Receiver;
use super::sender::Sender;
use crate::buffer::Buffer;
use crate::builder::bounded;
use crate::list::Ending;
use crate::list::pop::Miss;
use crate::queue::abandoned::{Abandoned, BoxedError, Cause};
use crate::sync::thread::yield_now;
use crate::sync::{Arc, Mutex, MutexGuard, lock};
use crate::waiting::coop;
use crate::waiting::deferral::Deferral;
use crate::waiting::observer::Site;
use crate::waiting::task::Waiting;
use crate::waiting::thread::{self, Interest};
use crate::waiting::want::Want;

/// The file in which a stage makes its own calls.
#[cfg(feature = "explore")]
pub const STAGE_FILE: &str = file!();

pub(super) struct Stage<T, U> {
    state: Mutex<State<T, U>>,
    window: (Sender<()>, Receiver<()>),
}

struct State<T, U> {
    /// `None` once the stage takes no more.
    input: Option<Arc<Receiver<T>>>,
    /// `None` while a worker is sending, and once it has ended.
    output: Option<Sender<U>>,
    /// A place for each buffer that has been taken, and whose result is still to be sent.
    results: VecDeque<Option<Buffer<U>>>,
    /// The number of the first of those.
    sent: u64,
    failure: Option<OrderedError>,
}

/// Why an [`Ordered`](crate::Ordered) stage ended early. Each of its workers that was still running gets the same.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum OrderedError {
    /// Its input was abandoned, or a worker failed, panicked or was cancelled. This has the reason.
    Abandoned(Abandoned),
    /// Its output was closed, or has no receiver left.
    Disconnected,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waits {
    AsThread,
    AsTask,
}

type Numbered<T> = (u64, Buffer<T>);

/// What a worker does once it has left a result.
enum Next<T, U> {
    /// It has the output, and may have to wait for room there.
    Send(Buffer<U>),
    Work(Numbered<T>),
    Wait,
}

/// A worker's hold on the buffer of this number, and on the output while it sends. If it is dropped, the stage fails there.
struct InHand<'a, T, U> {
    stage: &'a Stage<T, U>,
    number: Option<u64>,
    output: Option<Sender<U>>,
}

impl<T, U> Stage<T, U> {
    #[track_caller]
    pub(super) fn new(input: Receiver<T>, output: Sender<U>, window: usize) -> Self {
        let state = State {
            input: Some(Arc::new(input)),
            output: Some(output),
            results: VecDeque::new(),
            sent: 0,
            failure: None,
        };
        Self {
            state: Mutex::new(state),
            window: bounded(window),
        }
    }

    pub(super) async fn work<
        R: Into<Buffer<U>>,
        E: Into<BoxedError>,
        F: Future<Output = Result<R, E>>,
    >(
        &self,
        mut work: impl FnMut(Buffer<T>) -> F,
        waits: Waits,
        site: Site,
    ) -> Result<(), OrderedError> {
        (self.window.0.queue.observers).steer(|steering| steering.works_in_stage(site));
        let mut next = self.next_input(waits).await;
        while let Some((number, buffer)) = next {
            let mut in_hand = InHand {
                stage: self,
                number: Some(number),
                output: None,
            };
            let result = work(buffer)
                .await
                .map(R::into)
                .map_err(|error| Cause::of(error.into()));
            next = match result {
                Ok(result) => in_hand.deliver(result, waits).await,
                Err(cause) => {
                    in_hand.fail(OrderedError::Abandoned(Abandoned::of(cause)));
                    None
                }
            };
            if next.is_none() {
                next = self.next_input(waits).await;
            }
        }
        lock(&self.state).failure.clone().map_or(Ok(()), Err)
    }

    /// Waits for room in the window, and then for a buffer. Gives none once the stage takes no more.
    async fn next_input(&self, waits: Waits) -> Option<Numbered<T>> {
        /// Gives the room back, unless a buffer has used it.
        struct Room<'a>(Option<&'a Receiver<()>>);

        impl Drop for Room<'_> {
            fn drop(&mut self) {
                drop(self.0.map(Receiver::try_recv));
            }
        }

        match waits {
            Waits::AsThread => self.window.0.send_one(()).ok()?,
            Waits::AsTask => self.window.0.send_one_async(()).await.ok()?,
        }
        let mut room = Room(Some(&self.window.1));
        self.window.0.queue.observers.steer(|_| {
            let input = lock(&self.state).input.clone();
            input.inspect(|input| input.queue.observers.step_to_receive());
        });
        let taken = match self.try_take() {
            Some(taken) => taken,
            None => self.wait_to_take(waits).await,
        };
        room.0 = None;
        taken
    }

    async fn wait_to_take(&self, waits: Waits) -> Option<Numbered<T>> {
        let input = Arc::clone(lock(&self.state).input.as_ref()?);
        let window = &*self.window.0.queue;
        if waits == Waits::AsThread {
            let stop = Interest {
                queue: window,
                want: Want::End,
            };
            return thread::block(&[input.interest(), stop], None, || self.try_take())?;
        }
        let (mut for_input, mut for_stop) = (Waiting::new(&*input.queue), Waiting::new(window));
        poll_fn(
            |context| match for_input.poll(context, || self.try_take().ok_or(Want::Buffer)) {
                Poll::Pending => {
                    for_stop.poll(context, || window.ending().map(|_| None).ok_or(Want::End))
                }
                taken => taken,
            },
        )
        .await
    }

    /// Gives no result while the input is empty.
    fn try_take(&self) -> Option<Option<Numbered<T>>> {
        let deferral = Deferral::begin();
        let mut state = lock(&self.state);
        let Some(input) = &state.input else {
            return Some(None);
        };
        let failure = match input.queue.take(None) {
            Ok(buffer) => return Some(Some(state.number(buffer))),
            Err(Miss::Ended(Ending::Clean)) => None,
            Err(Miss::Ended(Ending::Abandoned)) => {
                Some(OrderedError::Abandoned(input.queue.abandoned()))
            }
            Err(Miss::Empty | Miss::TooHeavy) => return None,
        };
        drop((state, deferral));
        self.stop(u64::MAX, failure, None);
        Some(None)
    }

    /// Takes no more input, and forgets the buffers from the number `at` on. A worker that had the `output` hands it in.
    fn stop(&self, at: u64, mut failure: Option<OrderedError>, output: Option<Sender<U>>) {
        let mut state = lock(&self.state);
        let kept = usize::try_from(at.saturating_sub(state.sent)).unwrap_or(usize::MAX);
        // The first failure in the order of the input is the reason.
        if kept < state.results.len() || state.failure.is_none() {
            std::mem::swap(&mut state.failure, &mut failure);
        }
        let kept = kept.min(state.results.len());
        let (_forgotten, input) = (state.results.split_off(kept), state.input.take());
        state.output = state.output.take().or(output);
        let ended = state.take_ended_output();
        // Ends, rows and errors run the user's code as they go, so they wait for the lock to go first.
        drop(state);
        self.window.0.close();
        drop((input, ended));
    }
}

impl<T, U> State<T, U> {
    /// Keeps a place for its result.
    #[inline(always)]
    fn number(&mut self, buffer: Buffer<T>) -> Numbered<T> {
        self.results.push_back(None);
        (self.sent + self.results.len() as u64 - 1, buffer)
    }

    #[inline(always)]
    fn take_at_a_glance(&mut self) -> Option<Numbered<T>> {
        let buffer = self.input.as_ref()?.take_at_a_glance()?;
        Some(self.number(buffer))
    }

    /// Sends the results that are next in turn, and gives the first for which there is not plainly room.
    #[inline(always)]
    fn send_at_a_glance(&mut self) -> Option<Buffer<U>> {
        loop {
            let output = self.output.as_mut()?;
            let (rows, company) = (self.results.front_mut()?.take()?, output.company());
            if let Err(rows) = output.send_at_a_glance(rows, company) {
                return Some(rows);
            }
            self.pass_first();
        }
    }

    #[inline(always)]
    fn pass_first(&mut self) {
        self.results.pop_front();
        self.sent += 1;
    }

    /// The output, with its ending settled, if nothing more will be sent to it.
    fn take_ended_output(&mut self) -> Option<Sender<U>> {
        let mut output =
            (self.output).take_if(|_| self.input.is_none() && self.results.is_empty())?;
        if let Some(OrderedError::Abandoned(abandoned)) = &self.failure {
            output.queue.abandon(abandoned.reason());
        }
        output.finish();
        Some(output)
    }
}

impl<T, U> InHand<'_, T, U> {
    /// Leaves the result in its place, and sends those that are then next, unless another worker is at that. Gives
    /// the next buffer to work on, if that took no wait.
    async fn deliver(&mut self, result: Buffer<U>, waits: Waits) -> Option<Numbered<T>> {
        let mut next = self.leave(result, waits);
        loop {
            let (mut rows, output) = match (next, &self.output) {
                (Next::Send(rows), Some(output)) => (rows, output),
                (Next::Work(input), _) => return Some(input),
                _ => return None,
            };
            let sent = match waits {
                Waits::AsThread => output.send(rows),
                Waits::AsTask => output.send_async(&mut rows).await,
            };
            let failure = match sent {
                Ok(()) => {
                    next = self.advance(waits);
                    continue;
                }
                Err(error) if error.is_disconnected() => OrderedError::Disconnected,
                Err(error) => {
                    OrderedError::Abandoned(Abandoned::of(Cause::of(error.to_string().into())))
                }
            };
            self.fail(failure);
            return None;
        }
    }

    #[inline(always)]
    fn leave(&mut self, result: Buffer<U>, waits: Waits) -> Next<T, U> {
        let mut state = lock(&self.stage.state);
        let index = (self.number.take()).and_then(|number| number.checked_sub(state.sent));
        // After a failure, a later buffer has no place.
        let Some(place) = index.and_then(|index| state.results.get_mut(index as usize)) else {
            return Next::Wait;
        };
        *place = Some(result);
        let sent = state.sent;
        self.go_on(state, sent, waits)
    }

    /// Follows a result that it has waited to send.
    fn advance(&mut self, waits: Waits) -> Next<T, U> {
        let mut state = lock(&self.stage.state);
        let sent = state.sent;
        (state.output, self.number) = (self.output.take(), None);
        state.pass_first();
        self.go_on(state, sent, waits)
    }

    /// Does all that takes no wait, under one lock. Each result that has gone since the number `sent` frees its
    /// room in the window, but for one that a new buffer takes over.
    #[inline(always)]
    fn go_on(
        &mut self,
        mut state: MutexGuard<'_, State<T, U>>,
        sent: u64,
        waits: Waits,
    ) -> Next<T, U> {
        let deferral = Deferral::begin();
        let next = match state.send_at_a_glance() {
            Some(rows) => {
                (self.number, self.output) = (Some(state.sent), state.output.take());
                Next::Send(rows)
            }
            None if state.sent != sent
                && (waits == Waits::AsThread || coop::try_spend_a_unit()) =>
            {
                state.take_at_a_glance().map_or(Next::Wait, Next::Work)
            }
            None => Next::Wait,
        };
        let freed = state.sent - sent - u64::from(matches!(next, Next::Work(_)));
        let is_held_up = state.output.is_none() && self.output.is_none();
        let ended = state.take_ended_output();
        drop((state, deferral, ended));
        (0..freed).for_each(|_| drop(self.stage.window.1.try_recv()));
        // Another worker waits for room in the output, so those who make room need this core more.
        if is_held_up
            && waits == Waits::AsThread
            && self.stage.window.0.queue.observers.have_real_time()
        {
            yield_now();
        }
        next
    }

    fn fail(&mut self, failure: OrderedError) {
        if let Some(number) = self.number.take() {
            self.stage.stop(number, Some(failure), self.output.take());
        }
    }
}

impl<T, U> Drop for InHand<'_, T, U> {
    fn drop(&mut self) {
        if self.number.is_some() {
            self.fail(OrderedError::Abandoned(Abandoned::of(Cause::of_a_worker())));
        }
    }
}

impl<T, U> Drop for Stage<T, U> {
    /// With no worker left, rows that are still to come would go missing.
    fn drop(&mut self) {
        if let Some(output) = &lock(&self.state).output {
            output.queue.abandon(Cause::of_a_worker());
        }
    }
}

impl fmt::Display for OrderedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Abandoned(reason) => reason.fmt(f),
            Self::Disconnected => f.write_str("the stage's output is closed"),
        }
    }
}

impl Error for OrderedError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Abandoned(reason) => reason.source(),
            Self::Disconnected => None,
        }
    }
}
