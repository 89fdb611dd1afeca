//! Which arms are ready, and which of them a thread may take.

use std::ops::Deref;

use super::counters::{Counters, State, Watch};
use super::layout::{Machine, ZERO};
use super::request::{Request, Ticket, Want};
use crate::process::Comparison;

impl Machine<'_> {
    /// Whether a thread can take an arm by itself. Such an arm shuts out `default`, and later arms of `prefer`.
    #[inline]
    pub(super) fn is_ready<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        arm: Want,
    ) -> bool {
        match arm {
            Want::Ready => true,
            Want::Never(_) | Want::GivenUp | Want::Default | Want::Timeout => false,
            Want::Receive(copy) => self.copies[copy].has_rows(at),
            Want::ReceiveOrEnd(copy) => {
                self.copies[copy].has_rows(at) || self.copies[copy].has_ended(at)
            }
            Want::End(copy) => self.copies[copy].has_ended(at),
            Want::Send { copy, rows } => {
                self.is_line_clear(at, copy) && self.copies[copy].lets_send(at, rows)
            }
            Want::Acquire { permits, count } => self.are_free(at, permits, count),
            Want::InLine {
                permits,
                count,
                ticket,
                ..
            } => match ticket {
                Ticket::None => self.are_free(at, permits, count),
                Ticket::Served => true,
                Ticket::InLine => false,
            },
            Want::When {
                variable,
                is,
                value,
            } => {
                let (slot, value) = (
                    self.variables.start + variable,
                    ZERO.strict_add_signed(value),
                );
                let above = value.strict_add(1);
                match is {
                    Comparison::Equal => at.at_least(slot, value) && !at.at_least(slot, above),
                    Comparison::Unequal => !at.at_least(slot, value) || at.at_least(slot, above),
                    Comparison::Less => !at.at_least(slot, value),
                    Comparison::AtMost => !at.at_least(slot, above),
                    Comparison::Greater => at.at_least(slot, above),
                    Comparison::AtLeast => at.at_least(slot, value),
                }
            }
        }
    }

    /// Whether an earlier arm of a `prefer` is ready.
    pub(super) fn is_shut_out<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        request: &Request,
        arm: usize,
    ) -> bool {
        matches!(request, Request::Select { priority: true, arms } if arms[..arm].iter().any(|&arm| self.is_ready(at, arm)))
    }

    /// Whether a select, with these `arms`, may go on by one of them, or by their number once all have ended.
    pub(super) fn may_select<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        request: &Request,
        arms: &[Want],
        choice: usize,
    ) -> bool {
        match arms.get(choice) {
            Some(Want::Timeout) => true,
            Some(Want::Default) => !arms.iter().any(|&arm| self.is_ready(at, arm)),
            Some(&Want::InLine {
                permits,
                ticket: Ticket::None,
                ..
            }) if self.has_line(permits) => !self.is_shut_out(at, request, choice),
            Some(&arm) => self.is_ready(at, arm) && !self.is_shut_out(at, request, choice),
            None => {
                let is_receive = |arm: &Want| matches!(arm, Want::Receive(_) | Want::GivenUp);
                choice == arms.len()
&& arms.iter().all(is_receive)
&& arms.iter().all(|arm| !matches!(arm, Want::Receive(copy) if !self.copies[*copy].has_ended(at)))
            }
        }
    }
}
