//! Rings of nodes, each twice as long as the last, and the table that finds them by their numbers.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::node::{Bulk, Node};
use super::tenure::Tenure;
use super::word::{RINGS, Word, offset_mask};
use crate::sync::TINY;
use crate::sync::atomic::AtomicPtr;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// An entry for each number of five bits, so that a look-up by such a number needs no check.
const TABLE: usize = if TINY { RINGS } else { 32 };

/// The lives start just short of their wrap, so that every test and model crosses it.
const FIRST_LIFE: u64 = u64::MAX - 1;

/// Nodes of which the last is followed by the first. One allocation holds their tenure, them, and their bulks.
pub(super) struct Ring<'a, T, B> {
    nodes: NonNull<Node<T>>,
    number: usize,
    mask: u64,
    lives: PhantomData<&'a (Node<T>, Bulk<B>)>,
}

impl<T, B> Clone for Ring<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, B> Copy for Ring<'_, T, B> {}

impl<'a, T, B> Ring<'a, T, B> {
    /// Where `layout` puts the nodes.
    const NODES_OFFSET: usize = size_of::<Tenure>().next_multiple_of(align_of::<Node<T>>());

    #[inline(always)]
    pub(super) fn tenure(self) -> &'a Tenure {
        // SAFETY: the ring outlives `'a`.
        unsafe { self.start().as_ref() }
    }

    #[inline(always)]
    fn start(self) -> NonNull<Tenure> {
        // SAFETY: that is the start of the nodes' allocation.
        unsafe { self.nodes.byte_sub(Self::NODES_OFFSET).cast() }
    }

    #[inline(always)]
    pub(super) fn number(self) -> usize {
        self.number
    }

    #[inline(always)]
    pub(super) fn len(self) -> u64 {
        self.mask + 1
    }

    #[inline(always)]
    pub(super) fn node(self, position: u64) -> &'a Node<T> {
        // SAFETY: the mask keeps the offset below the length, and the ring outlives `'a`.
        unsafe { self.nodes.add((position & self.mask) as usize).as_ref() }
    }

    #[inline(always)]
    pub(super) fn bulk(self, position: u64) -> &'a Bulk<B> {
        // SAFETY: as in `node`.
        unsafe { self.bulks().add((position & self.mask) as usize).as_ref() }
    }

    #[inline(always)]
    fn bulks(self) -> NonNull<Bulk<B>> {
        let nodes = self.len() as usize * size_of::<Node<T>>();
        let offset = (Self::NODES_OFFSET + nodes).next_multiple_of(align_of::<Bulk<B>>());
        // SAFETY: that is where `layout` puts the bulks.
        unsafe { self.start().byte_add(offset).cast() }
    }

    #[inline(always)]
    fn at(nodes: NonNull<Node<T>>, number: usize) -> Self {
        Self {
            nodes,
            number,
            mask: offset_mask(number),
            lives: PhantomData,
        }
    }

    #[inline(always)]
    fn layout(len: usize) -> Layout {
        let all = || {
            let (start, _) = Layout::new::<Tenure>().extend(Layout::array::<Node<T>>(len)?)?;
            start.extend(Layout::array::<Bulk<B>>(len)?)
        };
        all().expect("a queue cannot hold more buffers").0
    }

    /// # Safety
    ///
    /// It must come from `allocate`, and no thread may use it again.
    #[inline]
    unsafe fn free(self) {
        let len = self.len() as usize;
        // SAFETY: `allocate` made so many of each, with this layout.
        unsafe {
            NonNull::slice_from_raw_parts(self.nodes, len).drop_in_place();
            NonNull::slice_from_raw_parts(self.bulks(), len).drop_in_place();
            self.start().drop_in_place();
            alloc::dealloc(self.start().as_ptr().cast(), Self::layout(len));
        }
    }
}

impl<T, B: Default> Ring<'_, T, B> {
    /// `node` is given each offset's place.
    #[inline(always)]
    fn allocate(number: usize, tenure: Tenure, node: impl Fn(Word) -> Node<T>) -> Self {
        assert!(number < RINGS, "a queue cannot hold more buffers");
        let len = offset_mask(number) as usize + 1;
        let layout = Self::layout(len);
        // SAFETY: a node is never of size zero.
        let memory = NonNull::new(unsafe { alloc::alloc(layout) });
        let memory = memory.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        // SAFETY: both are within the new allocation.
        let ring = unsafe {
            memory.cast().write(tenure);
            Self::at(memory.add(Self::NODES_OFFSET).cast(), number)
        };
        for offset in 0..len {
            let node = node(Word::place(number, offset as u64, FIRST_LIFE));
            // SAFETY: so are these.
            unsafe {
                ring.nodes.add(offset).write(node);
                ring.bulks().add(offset).write(Bulk::new(B::default()));
            }
        }
        ring
    }
}

/// Owns some rings. Those that it has are numbered in a row.
pub(super) struct Table<T, B> {
    rings: [AtomicPtr<Node<T>>; TABLE],
    owns: PhantomData<(Node<T>, Bulk<B>)>,
}

impl<T, B> Table<T, B> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            rings: std::array::from_fn(|_| AtomicPtr::new(ptr::null_mut())),
            owns: PhantomData,
        }
    }

    #[inline(always)]
    pub(super) fn ring(&self, number: usize) -> Option<Ring<'_, T, B>> {
        // Ordering: pairs with the Release in `grow`, so the nodes are initialised.
        let nodes = self.rings.get(number)?.load(Acquire);
        NonNull::new(nodes).map(|nodes| Ring::at(nodes, number))
    }

    /// Frees the rings from the number `first` on.
    ///
    /// # Safety
    ///
    /// No thread may use the table meanwhile, nor any of those rings again.
    #[inline]
    pub(super) unsafe fn clear(&self, first: usize) {
        let mut number = first;
        while let Some(ring) = self.ring(number) {
            // Ordering: whoever uses the table next has synchronised with the caller.
            self.rings[number].store(ptr::null_mut(), Relaxed);
            // SAFETY: the caller's promise.
            unsafe { ring.free() };
            number += 1;
        }
    }
}

impl<T, B: Default> Table<T, B> {
    /// A table with ring 0, and the place of its first node, which is the last of a list with this `total`.
    #[inline(always)]
    pub(super) fn with_first_node(total: u64) -> (Self, Word) {
        let first = Word::place(0, 0, FIRST_LIFE);
        let ring = Ring::<T, B>::allocate(0, Tenure::common(), |place| match place == first {
            true => Node::new(place.open(), total),
            false => Node::new(place.free(), 0),
        });
        let mut table = Self::new();
        table.rings[0] = AtomicPtr::new(ring.nodes.as_ptr());
        (table, first)
    }

    /// The ring of this `number`, which is added unless another thread already has.
    pub(super) fn ring_or_new(
        &self,
        number: usize,
        tenure: impl FnOnce() -> Tenure,
    ) -> Ring<'_, T, B> {
        self.ring(number)
            .unwrap_or_else(|| self.grow(number, tenure()))
    }

    #[cold]
    fn grow(&self, number: usize, tenure: Tenure) -> Ring<'_, T, B> {
        let ring = Ring::<T, B>::allocate(number, tenure, |place| Node::new(place.free(), 0));
        let (entry, nodes) = (&self.rings[number], ring.nodes.as_ptr());
        // Ordering: pairs with the Acquire in `ring`, through which the loser reaches the nodes too.
        if (entry.compare_exchange(ptr::null_mut(), nodes, Release, Relaxed)).is_err() {
            // SAFETY: it was allocated just above, and no other thread has seen it.
            unsafe { ring.free() };
        }
        self.ring(number).expect("this thread has seen it added")
    }
}
