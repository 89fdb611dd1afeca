//! A part of a state, which the next states share until one changes it.

use std::cell::OnceCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::LazyLock;

use hashbrown::DefaultHashBuilder;

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

/// Remembers its hash, which would otherwise be a third of the search's time.
#[derive(Clone)]
pub struct Shared<T>(Rc<(T, OnceCell<u64>)>);

impl<T: Clone> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Rc::new((value, OnceCell::new())))
    }

    pub fn change(&mut self) -> &mut T {
        let (value, hash) = Rc::make_mut(&mut self.0);
        hash.take();
        value
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T: Eq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl<T: Eq> Eq for Shared<T> {}

impl<T: Hash> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(*self.0.1.get_or_init(|| HASHER.hash_one(&**self)));
    }
}
