//! What has been worked out from files that several processes share.
//!
//! Each process of a folder looks through its neighbours, and many name one CSV file. Done afresh
//! for each, that would take time in the square of their number.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

/// Results by their type and their key. Its clones share them.
#[derive(Clone, Default)]
pub(crate) struct Memo(Arc<Mutex<HashMap<TypeId, Box<dyn Any + Send>>>>);

impl Memo {
    /// The result of `work`, which runs only the first time that a `V` is wanted for this key.
    pub fn once<K, V>(&self, key: K, work: impl FnOnce() -> V) -> Arc<V>
    where
        K: Eq + Hash + Send + 'static,
        V: Send + Sync + 'static,
    {
        if let Some(known) = self.table(|table: &mut HashMap<K, Arc<V>>| table.get(&key).cloned()) {
            return known;
        }
        // The lock is not held meanwhile, since `work` may want other results.
        let result = Arc::new(work());
        self.table(|table: &mut HashMap<K, Arc<V>>| table.insert(key, result.clone()));
        result
    }

    fn table<T: Any + Send + Default, R>(&self, with: impl FnOnce(&mut T) -> R) -> R {
        let mut tables = self.0.lock().expect("no holder of the lock panics");
        let table = tables.entry(TypeId::of::<T>());
        let table = table.or_insert_with(|| Box::new(T::default()));
        with(table.downcast_mut().expect("it is filed under its type"))
    }
}

impl fmt::Debug for Memo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memo").finish_non_exhaustive()
    }
}
