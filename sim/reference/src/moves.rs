//! The moves that a state allows: those of one thread, and the meetings of two.

use forebay_model::process::Event;

use crate::graph::{Graph, port};
use crate::interpreter::{State, Task};
use crate::script_task::{Script, Steps};

/// A thread, and one of the ways to do its next task.
#[derive(Clone, Copy)]
pub struct Part {
    pub thread: usize,
    pub way: usize,
}

#[derive(Clone, Copy)]
pub struct Move {
    pub mover: Part,
    /// Who takes the item that the mover sends on a channel of capacity 0.
    pub receiver: Option<Part>,
}

/// A way in which a thread would send or receive, if another stood at the other side.
struct Offer {
    way: usize,
    copy: usize,
    sends: bool,
    /// A select with `default` only looks, so nobody ever finds it waiting.
    waits: bool,
}

impl<'a> Graph<'a> {
    /// The moves of one thread. A meeting counts as its sender's.
    pub fn moves(&self, state: &State<'a>, thread: usize) -> Vec<Move> {
        if state.common.has_panicked {
            return Vec::new();
        }
        let mut moves = Vec::from_iter(self.ways(state, thread).into_iter().map(|way| Move {
            mover: Part { thread, way },
            receiver: None,
        }));
        for send in self
            .offers(state, thread)
            .iter()
            .filter(|offer| offer.sends)
        {
            for other in (0..self.node_of.len()).filter(|&other| other != thread) {
                let offers = self.offers(state, other).into_iter();
                let meets = |offer: &Offer| {
                    !offer.sends && offer.copy == send.copy && (offer.waits || send.waits)
                };
                moves.extend(offers.filter(meets).map(|receive| Move {
                    mover: Part {
                        thread,
                        way: send.way,
                    },
                    receiver: Some(Part {
                        thread: other,
                        way: receive.way,
                    }),
                }));
            }
        }
        moves
    }

    /// In a meeting the item lies in the channel between the two halves, where nobody can see it.
    pub fn advance(&self, state: &mut State<'a>, chosen: Move) {
        for Part { thread, way } in [chosen.mover].into_iter().chain(chosen.receiver) {
            self.perform(state, thread, way);
            self.settle(state, thread);
        }
    }

    pub fn waits_to_send(&self, state: &State<'a>, thread: usize) -> bool {
        let sends = match state.threads[thread].tasks.last() {
            Some(Task::HandOver { .. }) => true,
            Some(Task::Script(task)) => task.offers_a_row(),
            _ => false,
        };
        sends && self.moves(state, thread).is_empty()
    }

    fn offers(&self, state: &State<'a>, thread: usize) -> Vec<Offer> {
        if !self.copies.iter().any(|copy| copy.has_no_room()) {
            return Vec::new();
        }
        let (index, shared) = (self.node_of[thread], &state.threads[thread]);
        let offer = |way, copy: usize, sends| {
            let is_live = self.copies[copy].has_no_room() && !self.loses_items(state, copy);
            is_live.then_some(Offer {
                way,
                copy,
                sends,
                waits: true,
            })
        };
        let receive = |way, input: usize| {
            offer(way, self.inputs[index][input], false)
                .filter(|_| !self.has_ended(state, thread, input))
        };
        let send = |way, output: usize| {
            offer(way, *self.outputs[index][output].copies.first()?, true)
                .filter(|_| !shared.open[output].closed)
        };
        match shared.tasks.last().copied() {
            Some(Task::HandOver { copy, .. }) => Vec::from_iter(offer(0, copy, true)),
            Some(Task::Fetch(input)) => Vec::from_iter(receive(0, input)),
            Some(Task::TakeAny) => (0..shared.hand.len())
                .filter_map(|input| receive(input, input))
                .collect(),
            Some(Task::Script(Script::Select(priority, Steps(arms)))) => {
                let node = &self.nodes[index];
                let waits = arms.iter().all(|arm| arm.on != Event::Default);
                (0..self.arms_in_reach(state, thread, priority, arms))
                    .filter_map(|way| match &arms[way].on {
                        Event::Receive(queue) => receive(way, port(&node.inputs, queue)),
                        Event::Send(queue) => send(way, port(&node.outputs, queue)),
                        _ => None,
                    })
                    .map(|offer| Offer { waits, ..offer })
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
