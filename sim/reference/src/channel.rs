//! How a channel ends, and when it loses an item.

use forebay_model::process::Like;

use crate::graph::Graph;
use crate::interpreter::State;

fn close_for_all(state: &mut State, copy: usize) {
    let common = state.common.change();
    common.has_panicked |= !common.closed.insert(copy);
}

impl<'a> Graph<'a> {
    /// Whether nothing more will be sent to this copy.
    fn is_shut(&self, state: &State, copy: usize) -> bool {
        let is_done = |&(thread, output): &(usize, usize)| {
            let writer = &state.threads[thread];
            writer.tasks.is_empty() || writer.open[output].closed
        };
        let writers_are_done = || self.copies[copy].writers.iter().all(is_done);
        match &self.copies[copy].channel {
            Some(channel) if channel.like == Like::Go => {
                state.common.closed.contains(&copy) || !channel.needs_close && writers_are_done()
            }
            _ => writers_are_done(),
        }
    }

    /// Whether this input has ended, as the thread sees it. It may still have rows in hand.
    pub fn has_ended(&self, state: &State, thread: usize, input: usize) -> bool {
        let copy = self.inputs[self.node_of[thread]][input];
        state.copies[copy].is_none()
            || state.threads[thread].given_up.contains(&input)
            || state.waiting(copy) == 0 && self.is_shut(state, copy)
    }

    /// Whether a buffer waits that the thread may take.
    pub fn can_fetch(&self, state: &State, thread: usize, input: usize) -> bool {
        let buffers = &state.copies[self.inputs[self.node_of[thread]][input]];
        !state.threads[thread].given_up.contains(&input)
            && buffers.as_ref().is_some_and(|buffers| !buffers.is_empty())
    }

    /// Whether a send to this copy never waits: it loses its item, or in Go it panics.
    pub fn loses_items(&self, state: &State, copy: usize) -> bool {
        let has_given_up = |(thread, input): &(usize, usize)| {
            let reader = &state.threads[*thread];
            reader.tasks.is_empty() || reader.given_up.contains(input)
        };
        match &self.copies[copy].channel {
            None => false,
            Some(channel) if channel.like == Like::Go => state.common.closed.contains(&copy),
            Some(channel) => channel.is_read && channel.readers.iter().all(has_given_up),
        }
    }

    pub fn close_output(&self, state: &mut State<'a>, thread: usize, output: usize) {
        match self.outputs[self.node_of[thread]][output].copies[..] {
            [copy] if self.like(copy) == Some(Like::Go) => close_for_all(state, copy),
            _ => state.thread(thread).open[output].closed = true,
        }
    }

    pub fn close_input(&self, state: &mut State<'a>, thread: usize, input: usize) {
        let copy = self.inputs[self.node_of[thread]][input];
        state.thread(thread).hand[input] = 0;
        match self.like(copy) {
            None => state.copies[copy] = None,
            Some(Like::Go) => close_for_all(state, copy),
            Some(_) => drop(state.thread(thread).given_up.insert(input)),
        }
    }
}
