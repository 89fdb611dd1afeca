//! A mutex whose holder can be frozen: locking and unlocking are steps.

#![expect(missing_docs, reason = "as in std")]

use std::ops::{Deref, DerefMut};
use std::sync::{self, LockResult, TryLockError, TryLockResult};

use crate::running::{Sleeper, step};

#[derive(Debug, Default)]
pub struct Mutex<T> {
    value: sync::Mutex<T>,
    waiting: sync::Mutex<Vec<Sleeper>>,
}

pub struct MutexGuard<'a, T> {
    value: sync::MutexGuard<'a, T>,
    waiting: &'a sync::Mutex<Vec<Sleeper>>,
}

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self {
            value: value.into(),
            waiting: sync::Mutex::default(),
        }
    }

    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        loop {
            if let Ok(guard) = self.try_lock() {
                return Ok(guard);
            }
            let sleeper = Sleeper::current();
            sleeper.sleep();
            self.waiting.lock().unwrap().push(sleeper);
        }
    }

    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        step();
        let value = match self.value.try_lock() {
            Ok(value) => value,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return Err(TryLockError::WouldBlock),
        };
        let waiting = &self.waiting;
        Ok(MutexGuard { value, waiting })
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        step();
        for sleeper in self.waiting.lock().unwrap().drain(..) {
            sleeper.wake();
        }
    }
}
