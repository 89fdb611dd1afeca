//! A `select` or a `prefer` as Promela's `if`.

use forebay_model::process::{Arm, Event};

use super::link::Offer;
use super::permits::Permits;
use super::queries::variable;
use super::syntax::{atomic, guarded, one_of, sequence};
use super::thread::Thread;

/// How an arm is taken with no other thread's part in the move.
struct Alone {
    /// While it holds, the arm shuts out `default` and the later arms of a `prefer`.
    ready: String,
    action: String,
}

impl Thread<'_> {
    /// `steps` gives what follows an arm, and `leave` is for when no arm can be ready again.
    pub fn select(
        &self,
        priority: bool,
        arms: &[Arm],
        steps: impl Fn(&Arm) -> String,
        leave: &str,
    ) -> String {
        let alone: Vec<Option<Alone>> = arms.iter().map(|arm| self.alone(&arm.on, arms)).collect();
        let has_default = arms.iter().any(|arm| arm.on == Event::Default);
        let mut choices = Vec::new();
        for (position, arm) in arms.iter().enumerate() {
            let allowed = none_ready(&alone[..if priority { position } else { 0 }]);
            let take = match &alone[position] {
                Some(Alone { ready, action }) => {
                    atomic(guarded(&format!("{allowed} && {ready}"), action.clone()))
                }
                None if arm.on == Event::Default => none_ready(&alone),
                None => "true".into(),
            };
            let take = match self.meeting(&arm.on, &allowed, has_default) {
                Some(meeting) => one_of([take, meeting]),
                None => take,
            };
            choices.push(sequence([take, steps(arm)]));
        }
        let is_over = |arm: &Arm| match &arm.on {
            Event::Receive(queue) if !self.input(queue).is_ready_when_ended() => {
                Some(self.is_over(queue))
            }
            _ => None,
        };
        if let Some(ends) = arms.iter().map(is_over).collect::<Option<Vec<String>>>() {
            choices.push(guarded(&ends.join(" && "), leave.into()));
        }
        one_of(choices)
    }

    fn is_over(&self, queue: &str) -> String {
        let input = self.input(queue);
        format!("(hand{} == 0 && {})", input.id(), input.has_ended())
    }

    /// `None` for `default` and `timeout`, which shut out nothing.
    fn alone(&self, event: &Event, arms: &[Arm]) -> Option<Alone> {
        let (ready, action) = match event {
            Event::Receive(queue) => {
                let input = self.input(queue);
                let hand = format!("hand{}", input.id());
                let awaits_the_end = arms
                    .iter()
                    .any(|arm| matches!(&arm.on, Event::End(own) if own == queue));
                let ended = match input.is_ready_when_ended() && !awaits_the_end {
                    true => format!(" || {}", input.has_ended()),
                    false => String::new(),
                };
                (
                    format!("({hand} > 0 || {}{ended})", input.can_receive()),
                    sequence([input.fetch(), format!("{hand} = {hand} - ({hand} > 0)")]),
                )
            }
            Event::Send(queue) => {
                let output = self.output(queue);
                (output.has_room(), output.write(1))
            }
            Event::End(queue) => (self.is_over(queue), String::new()),
            Event::Acquire { permits, count } => {
                let permits = Permits::named(self.process, permits);
                (permits.are_free(*count), permits.take(*count))
            }
            Event::When {
                variable: name,
                is,
                value,
            } => (
                format!(
                    "({} {} ({value}))",
                    variable(self.process, name),
                    is.as_str()
                ),
                String::new(),
            ),
            Event::Default | Event::Timeout => return None,
            other => unreachable!("{other:?} has no Promela"),
        };
        Some(Alone { ready, action })
    }

    fn meeting(&self, event: &Event, allowed: &str, has_default: bool) -> Option<String> {
        match event {
            Event::Receive(queue) => self.input(queue).meeting(&Offer {
                sends: false,
                allowed,
                has_default,
            }),
            Event::Send(queue) => self.output(queue).meeting(allowed, has_default),
            _ => None,
        }
    }
}

fn none_ready(arms: &[Option<Alone>]) -> String {
    let terms = Vec::from_iter(arms.iter().flatten().map(|arm| format!("!{}", arm.ready)));
    if terms.is_empty() {
        "true".into()
    } else {
        terms.join(" && ")
    }
}
