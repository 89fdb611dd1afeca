//! The threads that sleep until their request can be met.

use std::collections::VecDeque;

use forebay_model::machine::Request;

/// Threads of one node that wait for the same, in order of arrival. Whether the first could go on
/// tells of them all, so a move costs no more with 1,000 workers asleep than with one.
pub(super) struct Bench<'a> {
    pub request: Request<'a>,
    /// Never empty.
    pub threads: VecDeque<usize>,
}

/// For each node.
pub(super) struct Benches<'a>(Vec<Vec<Bench<'a>>>);

impl<'a> Benches<'a> {
    pub fn new(nodes: usize) -> Self {
        Self((0..nodes).map(|_| Vec::new()).collect())
    }

    pub fn of(&self, node: usize) -> &[Bench<'a>] {
        &self.0[node]
    }

    pub fn all(&self) -> impl Iterator<Item = &Bench<'a>> {
        self.0.iter().flatten()
    }

    pub fn add(&mut self, node: usize, thread: usize, request: &Request<'a>) {
        match self.0[node]
            .iter_mut()
            .find(|bench| bench.request == *request)
        {
            Some(bench) => bench.threads.push_back(thread),
            None => self.0[node].push(Bench {
                request: request.clone(),
                threads: [thread].into(),
            }),
        }
    }

    pub fn remove(&mut self, node: usize, thread: usize) {
        self.0[node].retain_mut(|bench| {
            if let Some(position) = bench.threads.iter().position(|&own| own == thread) {
                bench.threads.remove(position);
            }
            !bench.threads.is_empty()
        });
    }
}
