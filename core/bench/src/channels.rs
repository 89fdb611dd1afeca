//! The rival channels behind one interface.

use crossfire::{mpmc, spsc};

pub trait Item: Clone + Default + Send + Sync + Unpin + 'static {}
impl<T: Clone + Default + Send + Sync + Unpin + 'static> Item for T {}

pub trait Channel: 'static {
    const NAME: &str;
    type Tx<T: Item>: Send;
    type Rx<T: Item>: Send;

    fn new<T: Item>(capacity: usize) -> (Self::Tx<T>, Self::Rx<T>);
    fn send<T: Item>(tx: &Self::Tx<T>, item: T);
    fn recv<T: Item>(rx: &mut Self::Rx<T>) -> Option<T>;

    /// Waits for one item, and adds those that are there, up to a `most`.
    fn recv_many<T: Item>(rx: &mut Self::Rx<T>, most: usize, into: &mut Vec<T>);

    #[inline(always)]
    fn iter<T: Item>(mut rx: Self::Rx<T>) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || Self::recv(&mut rx))
    }
}

macro_rules! channel {
    ($type:ident, $name:literal, $new:path, $tx:ty, $rx:ty, $send:ident, $recv:ident $(, $recv_many:expr)?) => {
        pub struct $type;

        impl Channel for $type {
            const NAME: &str = $name;
            type Tx<T: Item> = $tx;
            type Rx<T: Item> = $rx;

            #[inline]
            fn new<T: Item>(capacity: usize) -> ($tx, $rx) {
                $new(capacity)
            }

            #[inline]
            fn send<T: Item>(tx: &$tx, item: T) {
                assert!(tx.$send(item).is_ok());
            }

            #[inline]
            fn recv<T: Item>(rx: &mut $rx) -> Option<T> {
                rx.$recv().into_iter().next()
            }

            #[inline]
            fn recv_many<T: Item>(rx: &mut $rx, most: usize, into: &mut Vec<T>) {
                channel!(@many rx, most, into, $rx $(, $recv_many)?)
            }
        }
    };
    (@many $rx:ident, $most:ident, $into:ident, $type:ty) => {{
        $into.extend(Self::recv($rx));
        $into.extend(std::iter::from_fn(|| $rx.try_recv().ok().and_then(Option::from)).take($most - 1).map(|item: T| item));
    }};
    (@many $rx:ident, $most:ident, $into:ident, $type:ty, $recv_many:expr) => {{
        let recv_many: fn(&mut $type, usize, &mut Vec<T>) = $recv_many;
        recv_many($rx, $most, $into)
    }};
}

channel!(
    Crossbeam,
    "crossbeam-channel",
    crossbeam_channel::bounded,
    crossbeam_channel::Sender<T>,
    crossbeam_channel::Receiver<T>,
    send,
    recv
);
channel!(
    Kanal,
    "kanal",
    kanal::bounded,
    kanal::Sender<T>,
    kanal::Receiver<T>,
    send,
    recv
);
channel!(
    CrossfireSpsc,
    "crossfire spsc",
    spsc::bounded_blocking,
    crossfire::Tx<spsc::Array<T>>,
    crossfire::Rx<spsc::Array<T>>,
    send,
    recv
);
channel!(
    CrossfireMpmc,
    "crossfire mpmc",
    mpmc::bounded_blocking,
    crossfire::MTx<mpmc::Array<T>>,
    crossfire::MRx<mpmc::Array<T>>,
    send,
    recv
);
channel!(
    Std,
    "std",
    std::sync::mpsc::sync_channel,
    std::sync::mpsc::SyncSender<T>,
    std::sync::mpsc::Receiver<T>,
    send,
    recv
);
channel!(
    Tokio,
    "tokio",
    tokio::sync::mpsc::channel,
    tokio::sync::mpsc::Sender<T>,
    tokio::sync::mpsc::Receiver<T>,
    blocking_send,
    blocking_recv,
    |rx, most, into| _ = rx.blocking_recv_many(into, most)
);
channel!(
    Thingbuf,
    "thingbuf",
    thingbuf::mpsc::blocking::channel,
    thingbuf::mpsc::blocking::Sender<T>,
    thingbuf::mpsc::blocking::Receiver<T>,
    send,
    recv
);
channel!(
    Batch,
    "batch-channel",
    batch_channel::bounded_sync,
    batch_channel::SyncSender<T>,
    batch_channel::SyncReceiver<T>,
    send,
    recv,
    |rx, most, into| rx.recv_vec(most, into)
);

/// A job's function for each rival that has one end of a kind, or for each that has as `many` as it likes.
macro_rules! rivals {
    ($job:ident) => {
        rivals!($job: Crossbeam, Kanal, CrossfireSpsc, CrossfireMpmc, Std, Tokio, Thingbuf, Batch)
    };
    ($job:ident, many) => {
        rivals!($job: Crossbeam, Kanal, CrossfireMpmc, Batch)
    };
    ($job:ident: $($channel:ident),*) => {{
        use $crate::channels::*;
        vec![$((<$channel as Channel>::NAME, $job::<$channel> as $crate::race::Run)),*]
    }};
}
pub(crate) use rivals;
