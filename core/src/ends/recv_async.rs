//! Receiving from a task, on any runtime. Dropping a future loses no row and no wake-up.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::error::RecvError;
use super::receiver::{Received, Receiver, observe};
use crate::buffer::Buffer;
use crate::list::pop::Miss;
use crate::queue::shared::Queue;
use crate::waiting::coop;
use crate::waiting::observer::{Act, Call, Site, here};
use crate::waiting::task::{Wait, Waiting};
use crate::waiting::turns::Kind;
use crate::waiting::want::Want;

impl<T> Receiver<T> {
    /// Like [`recv`](Self::recv), for a task. If the future is dropped, no buffer was taken.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::unbounded();
    /// std::thread::spawn(move || tx.send([1, 2]));
    /// assert_eq!(rx.recv_async().await.unwrap(), [1, 2]);
    /// # });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_async(&self) -> impl Future<Output = Result<Buffer<T>, RecvError>> {
        // Made at once, so that an observer sees the arms of a `select!` that were never polled.
        self.receiving(
            Some(self.queue.observers.call(Act::Receive, here())),
            here(),
        )
    }

    #[inline(always)]
    pub(super) fn receiving(&self, call: Option<Call>, site: Site) -> Receiving<'_, T> {
        Receiving {
            receiver: self,
            waiting: Waiting::new(&*self.queue),
            call,
            site,
        }
    }

    /// One poll of a receive. Its `call` is made when it is first needed, and ends with it.
    #[inline(always)]
    pub(super) fn poll_receive(
        &self,
        (wait, kind): (&mut Wait, Kind),
        call: (&mut Option<Call>, Site),
        context: &mut Context<'_>,
    ) -> Poll<Received<T>> {
        if !wait.has_begun()
            && coop::try_spend()
            && let Some(buffer) = self.take_at_a_glance()
        {
            if buffer.len() > 1 {
                coop::spend_the_rest();
            }
            return Poll::Ready(Ok(buffer));
        }
        self.poll_with_care((wait, kind), call, context)
    }

    #[inline(never)]
    fn poll_with_care(
        &self,
        wait: (&mut Wait, Kind),
        (call, site): (&mut Option<Call>, Site),
        context: &mut Context<'_>,
    ) -> Poll<Received<T>> {
        let observed = call.get_or_insert_with(|| self.queue.observers.call(Act::Receive, site));
        observed.begin();
        let received =
            ready!(coop::budgeted(context, |context| self.poll_take(None, wait, context)))
                .map_err(Miss::ending);
        observe(observed, &received);
        *call = None;
        Poll::Ready(received)
    }

    /// Takes the next buffer, unless it has more than `at_most` rows.
    #[inline(always)]
    pub(super) fn poll_take(
        &self,
        at_most: Option<u64>,
        (wait, kind): (&mut Wait, Kind),
        context: &mut Context<'_>,
    ) -> Poll<Result<Buffer<T>, Miss>> {
        self.queue.observers.step_to_receive();
        wait.poll(&*self.queue, kind, context, || {
            match self.queue.take(at_most) {
                Err(Miss::Empty) => Err(Want::Buffer),
                taken => Ok(taken),
            }
        })
    }
}

/// Unlike that of an `async` block, its `poll` can be inlined, so the buffer is not copied on its way out.
pub(super) struct Receiving<'a, T> {
    receiver: &'a Receiver<T>,
    waiting: Waiting<'a, Queue<T>>,
    call: Option<Call>,
    site: Site,
}

impl<T> Future for Receiving<'_, T> {
    type Output = Result<Buffer<T>, RecvError>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self {
            receiver,
            waiting,
            call,
            site,
        } = self.get_mut();
        let wait = (&mut waiting.wait, Kind::Future);
        receiver
            .poll_receive(wait, (call, *site), context)
            .map_err(RecvError::of)
    }
}
