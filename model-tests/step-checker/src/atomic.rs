//! Atomics whose every access is one step.

#![expect(missing_docs, reason = "as in std and loom")]

use std::sync::atomic;
pub use std::sync::atomic::{Ordering, fence};

use crate::running::step;

macro_rules! stepped {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub fn $name(&self, $($argument: $type),*) -> $result {
            step();
            self.0.$name($($argument),*)
        }
    )*};
}

macro_rules! atomic {
    ($name:ident , $value:ty $(, $update:ident)*) => {
        #[derive(Debug, Default)]
        pub struct $name(atomic::$name);

        impl $name {
            pub fn new(value: $value) -> Self {
                Self(atomic::$name::new(value))
            }

            stepped! {
                fn load(order: Ordering) -> $value;
                fn store(value: $value, order: Ordering) -> ();
                fn swap(value: $value, order: Ordering) -> $value;
                fn compare_exchange(old: $value, new: $value, success: Ordering, failure: Ordering)
                    -> Result<$value, $value>;
                $(fn $update(value: $value, order: Ordering) -> $value;)*
            }
        }
    };
}

atomic!(AtomicBool, bool, fetch_or, fetch_and);
atomic!(
    AtomicU32, u32, fetch_add, fetch_sub, fetch_or, fetch_and, fetch_max
);
atomic!(
    AtomicU64, u64, fetch_add, fetch_sub, fetch_or, fetch_and, fetch_min
);
atomic!(
    AtomicUsize,
    usize,
    fetch_add,
    fetch_sub,
    fetch_or,
    fetch_and,
    fetch_max
);

/// Loom shows that no access comes after this.
pub fn retire(_: &mut AtomicU64) {}

/// A pointer that is set once, until it is cleared. To read it meanwhile races with nothing, so is not a step.
#[derive(Debug)]
pub struct AtomicPtr<T>(atomic::AtomicPtr<T>);

impl<T> AtomicPtr<T> {
    pub fn new(value: *mut T) -> Self {
        Self(value.into())
    }

    pub fn load(&self, order: Ordering) -> *mut T {
        if self.0.load(order).is_null() {
            step();
        }
        self.0.load(order)
    }

    pub fn store(&self, null: *mut T, order: Ordering) {
        assert!(null.is_null(), "`load` relies on a pointer being set once");
        step();
        self.0.store(null, order);
    }

    pub fn compare_exchange(
        &self,
        old: *mut T,
        new: *mut T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<*mut T, *mut T> {
        assert!(old.is_null(), "`load` relies on a pointer being set once");
        step();
        self.0.compare_exchange(old, new, success, failure)
    }
}

/// An access is not a step: loom shows that none races with another.
#[derive(Debug, Default)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}
