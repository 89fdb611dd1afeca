//! The wrappers behave as the real types do: each test's body is compiled for both, and must see the same.

use std::time::Duration;

/// Runs a body with `sync`, `wrappers`, `std_mpsc` and `channel` standing for each in turn. It `see`s
/// whatever is to be compared.
macro_rules! alike {
    ($($test:ident: |$see:ident| $body:block)*) => {$(
        #[tokio::test]
        async fn $test() {
            let (mut real, mut wrapped) = (Vec::new(), Vec::new());
            {
                #[allow(unused_imports)]
                use {crossbeam_channel as channel, std::sync::mpsc as std_mpsc, tokio::sync, tokio_stream::wrappers};
                let mut $see = |seen: &dyn std::fmt::Debug| real.push(format!("{seen:?}"));
                $body
            }
            {
                #[allow(unused_imports)]
                use forebay_record::{crossbeam_channel as channel, sync::mpsc as std_mpsc, tokio as sync, tokio::wrappers};
                let mut $see = |seen: &dyn std::fmt::Debug| wrapped.push(format!("{seen:?}"));
                $body
            }
            assert!(!real.is_empty());
            assert_eq!(wrapped, real);
        }
    )*};
}

/// `None` if it would wait.
async fn now<T>(future: impl Future<Output = T>) -> Option<T> {
    tokio::time::timeout(Duration::ZERO, future).await.ok()
}

fn sendable<T: Send>(value: T) -> T {
    value
}

alike! {
    std_channels: |see| {
        let (out, input) = std_mpsc::sync_channel(2);
        (0..3).for_each(|row| see(&out.try_send(row)));
        see(&(input.recv(), Vec::from_iter(input.try_iter()), input.recv_timeout(Duration::ZERO)));
        drop(out);
        see(&(input.try_recv(), input.recv()));
        let (out, _) = std_mpsc::channel();
        see(&out.send(7).map_err(|why| why.0));
    }

    crossbeam_channels: |see| {
        let (out, input) = channel::bounded(1);
        see(&(out.try_send(1), out.try_send(2), out.send_timeout(3, Duration::ZERO), out.is_full(), input.len()));
        let mut select = channel::Select::new();
        let arms = (select.send(&out), select.recv(&input));
        let ready = select.select();
        see(&(arms, ready.index(), ready.recv(&input)));
        drop(out);
        see(&(input.recv(), input.capacity()));
    }

    every_form_of_select_arm: |see| {
        let ((out, input), mut evaluated) = (channel::bounded(1), 0);
        for round in 0..3 {
            see(&channel::select_biased! {
                recv((evaluated += 1, &input).1) -> row => { let told = format!("got {row:?}"); told + "!" }
                send(out, round,) -> sent => format!("sent {sent:?}"),
                default => unreachable!()
            });
        }
        channel::select! { send(out, 9) -> _ => see(&"sent"), default(Duration::ZERO) => { see(&"late"); }, }
        channel::select! { send(out, 9) -> _ => {} default() => see(&evaluated) }
        channel::select! { recv(input) -> mut row => see(&row.as_mut()) }
    }

    a_select_of_twenty_arms: |see| {
        let ends = [(); 20].map(|()| channel::bounded::<u8>(1));
        ends[17].0.send(5).unwrap();
        see(&channel::select! {
            recv(ends[0].1) -> row => (0, row.ok()),
            recv(ends[1].1) -> row => (1, row.ok()),
            recv(ends[2].1) -> row => (2, row.ok()),
            recv(ends[3].1) -> row => (3, row.ok()),
            recv(ends[4].1) -> row => (4, row.ok()),
            recv(ends[5].1) -> row => (5, row.ok()),
            recv(ends[6].1) -> row => (6, row.ok()),
            recv(ends[7].1) -> row => (7, row.ok()),
            recv(ends[8].1) -> row => (8, row.ok()),
            recv(ends[9].1) -> row => (9, row.ok()),
            recv(ends[10].1) -> row => (10, row.ok()),
            recv(ends[11].1) -> row => (11, row.ok()),
            recv(ends[12].1) -> row => (12, row.ok()),
            recv(ends[13].1) -> row => (13, row.ok()),
            recv(ends[14].1) -> row => (14, row.ok()),
            recv(ends[15].1) -> row => (15, row.ok()),
            recv(ends[16].1) -> row => (16, row.ok()),
            recv(ends[17].1) -> row => (17, row.ok()),
            recv(ends[18].1) -> row => (18, row.ok()),
            recv(ends[19].1) -> row => (19, row.ok()),
        });
    }

    tokio_channels_and_their_permits: |see| {
        let (out, mut input) = sync::mpsc::channel(3);
        let mut permits = sendable(out.reserve_many(2)).await.unwrap();
        see(&(permits.len(), out.capacity(), out.try_reserve_many(2).is_err(), out.reserve_many(4).await.is_err()));
        permits.next().unwrap().send(1);
        drop(permits);
        let weak = out.clone().reserve_owned().await.unwrap().send(2).downgrade();
        out.try_reserve().unwrap().send(3);
        see(&(out.try_send(4), now(out.send(5)).await, weak.upgrade().is_some()));
        let mut rows = Vec::new();
        see(&(input.recv_many(&mut rows, 2).await, &rows, input.try_recv(), now(input.recv()).await));
        input.close();
        see(&(out.send(6).await, input.recv().await));
    }

    oneshots: |see| {
        let (out, mut input) = sync::oneshot::channel();
        see(&(input.try_recv(), now(&mut input).await, out.is_closed(), out.send(1), input.is_empty()));
        see(&(sendable(&mut input).await, input.is_terminated()));
        let (out, input) = sync::oneshot::channel::<u8>();
        drop(out);
        see(&input.await);
        let (mut out, mut input) = sync::oneshot::channel();
        input.close();
        see(&(now(out.closed()).await, out.send(2)));
    }

    semaphores: |see| {
        let fixed = const { sync::Semaphore::const_new(2) };
        see(&(fixed.try_acquire_many(3).err(), fixed.acquire().await.map(|semaphore_permit| semaphore_permit.num_permits())));
        let slots = std::sync::Arc::new(sync::Semaphore::new(5));
        let mut three = sendable(slots.clone().acquire_many_owned(3)).await.unwrap();
        let one = three.split(1).unwrap();
        see(&(three.num_permits(), three.split(9).is_none(), one.semaphore().available_permits()));
        three.merge(slots.clone().try_acquire_owned().unwrap());
        one.forget();
        see(&now(slots.acquire_many(2)).await.is_none());
        drop(three);
        slots.add_permits(2);
        see(&(slots.available_permits(), slots.forget_permits(9)));
        slots.close();
        see(&(slots.is_closed(), slots.acquire().await.err(), slots.try_acquire().err()));
    }

    mutexes: |see| {
        let mut fixed = const { sync::Mutex::const_new((1, 2)) };
        fixed.get_mut().0 = 3;
        let guard = sendable(fixed.lock()).await;
        see(&(sync::MutexGuard::mutex(&guard).try_lock().is_err(), now(fixed.lock()).await.is_none(), &fixed));
        let guard = sync::MutexGuard::try_map(guard, |_| None::<&mut u8>).unwrap_err();
        *sync::MutexGuard::map(guard, |pair| &mut pair.1) = 4;
        see(&fixed.into_inner());
        let shared = std::sync::Arc::new(sync::Mutex::from([5, 6]));
        let part = sync::OwnedMutexGuard::map(shared.clone().lock_owned().await, |all| &mut all[1]);
        see(&(part.to_string(), shared.clone().try_lock_owned().is_err(), std::sync::Arc::strong_count(&shared)));
        drop(part);
        see(&shared);
    }

    streams: |see| {
        use tokio_stream::{Stream, StreamExt};
        let (out, input) = sync::mpsc::channel(4);
        let mut stream = wrappers::ReceiverStream::new(input);
        out.send(1).await.unwrap();
        let permit = out.reserve().await.unwrap();
        see(&stream.size_hint());
        stream.close();
        see(&stream.size_hint());
        permit.send(2);
        see(&stream.collect::<Vec<_>>().await);
        let (out, input) = sync::mpsc::unbounded_channel();
        out.send(3).unwrap();
        drop(out);
        let mut stream = wrappers::UnboundedReceiverStream::from(input);
        see(&(stream.size_hint(), stream.next().await, stream.into_inner().recv().await));
    }

    the_rest_of_tokio_sync: |see| {
        let (lock, (out, input)) = (sync::RwLock::new(1), sync::watch::channel(2));
        out.send(*lock.read().await).unwrap();
        see(&(*input.borrow(), now(sync::Notify::new().notified()).await));
    }
}
