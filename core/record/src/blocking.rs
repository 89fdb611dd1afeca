//! The iterators of a receiver, which std and crossbeam have alike.

/// Declares them for the `Receiver` in scope. Each keeps the place where it was made, since `next`
/// is mostly called from inside the standard library.
macro_rules! iterators {
    () => {
        #[derive(Debug)]
        pub struct Iter<'a, T>(&'a Receiver<T>, forebay::record::Site);

        #[derive(Debug)]
        pub struct TryIter<'a, T>(&'a Receiver<T>, forebay::record::Site);

        #[derive(Debug)]
        pub struct IntoIter<T>(Receiver<T>, forebay::record::Site);

        impl<T> Receiver<T> {
            #[track_caller]
            pub fn iter(&self) -> Iter<'_, T> {
                Iter(self, forebay::record::here())
            }

            #[track_caller]
            pub fn try_iter(&self) -> TryIter<'_, T> {
                TryIter(self, forebay::record::here())
            }
        }

        impl<'a, T> IntoIterator for &'a Receiver<T> {
            type Item = T;
            type IntoIter = Iter<'a, T>;

            #[track_caller]
            fn into_iter(self) -> Iter<'a, T> {
                self.iter()
            }
        }

        impl<T> IntoIterator for Receiver<T> {
            type Item = T;
            type IntoIter = IntoIter<T>;

            #[track_caller]
            fn into_iter(self) -> IntoIter<T> {
                IntoIter(self, forebay::record::here())
            }
        }

        crate::blocking::iterators!(Iter<'_, T>, recv);
        crate::blocking::iterators!(TryIter<'_, T>, try_recv);
        crate::blocking::iterators!(IntoIter<T>, recv);
    };
    ($iterator:ty, $receive:ident) => {
        impl<T> Iterator for $iterator {
            type Item = T;

            #[inline]
            fn next(&mut self) -> Option<T> {
                self.0.end.run(self.1, || self.0.real.$receive()).ok()
            }
        }
    };
}
pub(crate) use iterators;
