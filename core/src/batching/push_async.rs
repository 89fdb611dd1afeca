//! Writing from a task. These futures do nothing until they are polled, and their waits are in the writer.

use std::borrow::BorrowMut;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::batcher::Batcher;
use super::cursor::Cursor;
use super::grouping::Grouping;
use super::writer::{Writer, observe, push_at_a_glance};
use crate::ends::error::{SendError, in_registers};
use crate::queue::sending::Patience;
use crate::waiting::coop;
use crate::waiting::observer::{Act, Site, here};
use crate::waiting::turns::Kind;

impl<T, G: Grouping<T>> Writer<T, G> {
    /// Like [`push`](Self::push), for a task. As with tokio's `send`, if the future is dropped its row was not
    /// sent, and is dropped with it. To keep the row, use [`push_from`](Self::push_from). A row with a new
    /// key has ended the open group even so.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::unbounded();
    /// let mut out = tx.into_writer();
    /// out.push_async(1).await.unwrap();
    /// drop(out.push_async(2));
    /// out.finish_async().await.unwrap();
    /// assert_eq!(rx.recv().unwrap(), [1]);
    /// # });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn push_async(&mut self, row: T) -> impl Future<Output = Result<(), SendError<T>>> {
        Writing::<_, _, _, PUSH_AND_KEEP>::new(self, Some(row), here())
    }

    /// Like [`push`](Self::push), for a task. The row stays in `row` while the call waits, so it is safe to
    /// cancel and to try again in a `select!` loop.
    ///
    /// In a fair queue it waits with the row in line. `row` is then `None`, and another call goes on
    /// waiting. Either way no row is lost or sent twice.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::unbounded();
    /// let (mut out, mut row) = (tx.into_writer(), Some(1));
    /// drop(out.push_from(&mut row));
    /// assert_eq!(row, Some(1));
    /// out.push_from(&mut row).await.unwrap();
    /// assert_eq!((row, out.len()), (None, 1));
    /// # });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn push_from(
        &mut self,
        row: &mut Option<T>,
    ) -> impl Future<Output = Result<(), SendError<T>>> {
        self.push_from_at(row, here())
    }

    #[inline(always)]
    pub(super) fn push_from_at(
        &mut self,
        row: &mut Option<T>,
        site: Site,
    ) -> impl Future<Output = Result<(), SendError<T>>> {
        Writing::<_, _, _, PUSH>::new(self, row, site)
    }

    /// Like [`push_all`](Self::push_all), for a task. If the future is dropped or fails, the rows that
    /// were not reached are still in `rows`.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::bounded(3);
    /// let mut out = tx.into_writer();
    /// out.push_all_async(&mut (1..=3)).await.unwrap();
    /// assert_eq!(rx.recv().unwrap(), [1, 2, 3]);
    /// # });
    /// ```
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn push_all_async(
        &mut self,
        rows: &mut impl Iterator<Item = T>,
    ) -> impl Future<Output = Result<(), SendError<T>>> {
        let site = here();
        async move {
            loop {
                // A row leaves the iterator only when the writer can keep it.
                if !self.cursor.is_settled() {
                    self.push_from_at(&mut None, site).await?;
                } else if self.cursor.is_at_a_buffers_start() {
                    coop::spend().await;
                }
                match rows.next() {
                    Some(row) => self.accept(row, site)?,
                    None => return Ok(()),
                }
            }
        }
    }

    /// Like [`flush`](Self::flush), for a task. If the future is dropped, the rows that were not
    /// sent stay in the writer, or in a fair queue's line.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn flush_async(&mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.flush_async_at(here())
    }

    pub(super) fn flush_async_at(
        &mut self,
        site: Site,
    ) -> impl Future<Output = Result<(), SendError<T>>> {
        Writing::<_, _, _, FLUSH>::new(self, None, site)
    }

    /// Like [`finish`](Self::finish), for a task. If the future is dropped, so is the writer, with its last
    /// group complete.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn finish_async(mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.end_group();
        let site = here();
        async move {
            let result = self.flush_async_at(site).await;
            self.conclude(result)
        }
    }

    /// Awaits the producer's own `input`, and flushes if the [`flush_deadline`](Self::flush_deadline) comes first.
    /// So the rows join the queue even if no receiver is there to take them. If that fails, `input` is dropped.
    #[cfg(feature = "tokio")]
    pub async fn flushing_while<F: Future>(&mut self, input: F) -> Result<F::Output, SendError<T>> {
        let mut input = std::pin::pin!(input);
        if let Some(deadline) = self.flush_deadline() {
            let mut flushing = std::pin::pin!(async {
                tokio::time::sleep_until(deadline.into()).await;
                self.flush_async().await
            });
            let first = std::future::poll_fn(|context| match input.as_mut().poll(context) {
                Poll::Ready(output) => Poll::Ready(Ok(Some(output))),
                Poll::Pending => flushing.as_mut().poll(context).map_ok(|()| None),
            });
            if let Some(output) = first.await? {
                return Ok(output);
            }
        }
        Ok(input.await)
    }
}

/// What a [`Writing`] does.
const PUSH: u8 = 0;
const PUSH_AND_KEEP: u8 = 1;
const FLUSH: u8 = 2;

/// Unlike that of an `async` block, its `poll` can be inlined, so that a row costs next to nothing.
struct Writing<'a, T, G, R: BorrowMut<Option<T>>, const STEP: u8> {
    writer: &'a mut Writer<T, G>,
    row: R,
    site: Site,
}

// Nothing in it is ever pinned.
impl<T, G, R: BorrowMut<Option<T>>, const STEP: u8> Unpin for Writing<'_, T, G, R, STEP> {}

impl<'a, T, G, R: BorrowMut<Option<T>>, const STEP: u8> Writing<'a, T, G, R, STEP> {
    #[inline(always)]
    fn new(writer: &'a mut Writer<T, G>, row: R, site: Site) -> Self {
        Self { writer, row, site }
    }
}

impl<T, G: Grouping<T>, R: BorrowMut<Option<T>>, const STEP: u8> Future
    for Writing<'_, T, G, R, STEP>
{
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { writer, row, site } = self.get_mut();
        let (Writer { cursor, grouping }, slot) = (&mut **writer, row.borrow_mut());
        // A row that must first wait for an earlier buffer does not end the open group yet.
        if G::GROUPED && slot.is_some() && !cursor.is_settled() {
            let settled = ready!(poll_with_care(
                cursor.batcher_mut(),
                &mut None,
                (STEP, *site),
                context
            ));
            settled.map_err(|error| error.and(slot.take().into_iter().collect()))?;
        }
        if let Some(row) = slot.take() {
            match cursor.write(row, grouping) {
                None => {
                    // SAFETY: it was emptied just above. To say so after the write, which for all the compiler knows
                    // went to the slot, saves each row a destructor or a second store.
                    #[allow(unsafe_code)]
                    unsafe {
                        std::hint::assert_unchecked(slot.is_none());
                    }
                    return Poll::Ready(Ok(()));
                }
                Some(row)
                    if !G::GROUPED && cursor.batcher().buffer_len == 1 && coop::try_spend() =>
                {
                    let Err(row) = cursor.batcher_mut().send_single(row) else {
                        return Poll::Ready(Ok(()));
                    };
                    *slot = Some(row);
                }
                unwritten => *slot = unwritten,
            }
        }
        if cursor.with_batcher(
            #[inline(always)]
            |batcher| {
                (G::GROUPED || batcher.buffer_len != 1)
                    && slot.is_some()
                    && coop::try_spend()
                    && push_at_a_glance::<T, G>(batcher, slot)
            },
        ) {
            if cursor.is_on() || cursor.batcher().loan.len() != 0 {
                coop::spend_the_rest();
            }
            return Poll::Ready(Ok(()));
        }
        in_registers(
            cursor.with_batcher(|batcher| poll_with_care(batcher, slot, (STEP, *site), context)),
        )
    }
}

#[inline(never)]
fn poll_with_care<T>(
    batcher: &mut Batcher<T>,
    row: &mut Option<T>,
    (step, site): (u8, Site),
    context: &mut Context<'_>,
) -> Poll<Result<(), SendError<T>>> {
    let act = if step == FLUSH { Act::Flush } else { Act::Push };
    let mut call =
        (batcher.pending.take()).unwrap_or_else(|| batcher.queue().observers.begin(act, site));
    let rows = usize::from(row.is_some());
    let polled = coop::budgeted(context, |context| match step {
        PUSH => batcher.push(row, Patience::Poll(context, Kind::Future)),
        PUSH_AND_KEEP => batcher.push(row, Patience::PollAndKeep(context)),
        _ => batcher.flush(|| Patience::Poll(context, Kind::Future)),
    });
    match &polled {
        Poll::Ready(result) => observe(&mut call, rows, result),
        Poll::Pending => batcher.pending = Some(call),
    }
    polled
}

impl<T, G, R: BorrowMut<Option<T>>, const STEP: u8> Drop for Writing<'_, T, G, R, STEP> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn cancel<T>(cursor: &mut Cursor<T>) {
            let batcher = cursor.batcher_mut();
            batcher.pending = None;
            batcher.end_call(true);
        }
        // One that keeps its row has it for as long as it waits.
        let may_wait = STEP != PUSH_AND_KEEP || self.row.borrow().is_some();
        if may_wait && self.writer.cursor.batcher().pending.is_some() {
            cancel(&mut self.writer.cursor);
        }
    }
}
