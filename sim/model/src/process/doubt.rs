//! What a process's files leave open, and the other ways to read them.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::draft::Draft;
use super::place::Place;

/// Something that the input leaves open. A process is only safe if it is so as written, and under
/// every combination of its doubts' readings.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Doubt {
    /// What sort of thing is open.
    pub kind: DoubtKind,
    /// A fixed name for it, such as `unwritten-queue`.
    pub code: &'static str,
    /// What is open.
    pub message: String,
    /// Where, unless it is about no line.
    pub place: Option<Place>,
    /// The edit or flag which says that the input is meant as written, as an imperative.
    pub confirm: String,
    #[doc(hidden)]
    pub scope: Scope,
    count: usize,
    nth: Code<dyn Fn(usize) -> Reading + Send + Sync + RefUnwindSafe>,
}

/// What a [`Doubt`] is about, from the least to the most likely to be a fault of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DoubtKind {
    /// Sizes were counted from files, which are samples. Its one reading covers those sizes too.
    Sample,
    /// A limit was not given. Its readings stand for all larger limits too.
    Setting,
    /// The input may not say what its author meant.
    Slip,
}

/// The most that the readings of a doubt can change. It lets a check rule out many at once.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Sizes, limits, buffer lengths or threads.
    Amounts,
    /// Some of the nodes `from` write the queue, which makes no directed cycle.
    Writers {
        from: Arc<[usize]>,
        queue: usize,
    },
    /// The `nodes` await some of the nodes `from`, which makes no directed cycle.
    Awaited {
        from: Arc<[usize]>,
        nodes: Vec<usize>,
    },
    Anything,
}

/// One other way to read what a [`Doubt`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// A clause that can follow "if", such as "`reginal` is `regional`".
    pub condition: String,
    /// The edit or flag that says so, as an imperative.
    pub edit: String,
    amend: Code<dyn Fn(&mut Draft) -> bool + Send + Sync + RefUnwindSafe>,
}

#[doc(hidden)]
impl Doubt {
    /// A slip with no place and no reading so far.
    pub fn new(code: &'static str, message: String, confirm: String) -> Self {
        Self {
            kind: DoubtKind::Slip,
            code,
            message,
            place: None,
            confirm,
            scope: Scope::Anything,
            count: 0,
            nth: Code(Arc::new(|_| unreachable!("it has no reading"))),
        }
    }

    pub fn of_kind(self, kind: DoubtKind) -> Self {
        Self { kind, ..self }
    }

    pub fn at(self, place: Option<&Place>) -> Self {
        let place = place.cloned();
        Self { place, ..self }
    }

    pub fn within(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Gives it a reading for each choice, the likeliest first. They are made on demand, since a
    /// thousand loose ends of each sort can be joined in a million ways.
    pub fn for_each<T: Send + Sync + RefUnwindSafe + 'static>(
        self,
        choices: impl Into<Arc<[T]>>,
        reading: impl Fn(&T) -> Reading + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        let choices = choices.into();
        self.numbered(choices.len(), move |index| reading(&choices[index]))
    }

    /// Gives it a reading for each index below `count`.
    pub fn numbered(
        self,
        count: usize,
        reading: impl Fn(usize) -> Reading + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        let nth = Code(Arc::new(reading) as Arc<_>);
        Self { count, nth, ..self }
    }

    /// Gives it these readings, the likeliest first.
    pub fn or(self, readings: impl IntoIterator<Item = Reading>) -> Self {
        self.for_each(Vec::from_iter(readings), Reading::clone)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Panics unless `index` is below [`Self::count`].
    pub fn reading(&self, index: usize) -> Reading {
        (self.nth.0)(index)
    }
}

#[doc(hidden)]
impl Reading {
    /// `amend` gets a draft without added sources, which the readings of earlier doubts may have
    /// changed. It says whether this reading is possible there.
    pub fn new(
        condition: String,
        edit: String,
        amend: impl Fn(&mut Draft) -> bool + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self {
            condition,
            edit,
            amend: Code(Arc::new(amend)),
        }
    }

    pub fn amend(&self, draft: &mut Draft) -> bool {
        (self.amend.0)(draft)
    }
}

/// A reader's closure. Comparisons go by the words beside it.
struct Code<F: ?Sized>(Arc<F>);

impl<F: ?Sized> Clone for Code<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<F: ?Sized> fmt::Debug for Code<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl<F: ?Sized> PartialEq for Code<F> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<F: ?Sized> Eq for Code<F> {}
