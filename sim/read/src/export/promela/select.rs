//! A `select` or a `prefer` as Promela's `if`.

use forebay_model::process::{Arm, Event};

use super::link::Offer;
use super::permits::Permits;
use super::queries::{claims, variable};
use super::syntax::{atomic, guarded, one_of, repeat, sequence, when};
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
        let (alone, claims) = (self.alone_arms(arms), claims(arms));
        let has_default = arms.iter().any(|arm| arm.on == Event::Default);
        let allowed = |position: usize| none_ready(&alone[..if priority { position } else { 0 }]);
        let leave_lines = sequence(claims.iter().map(|&(position, permits, count)| {
            let leave = Permits::named(self.process, permits).leave(position, count);
            let joined = format!("joined[{position}]");
            when(&joined, sequence([leave, format!("{joined} = false")]))
        }));
        // SPIN lets others move just after a rendezvous send, so its thread may leave its lines late.
        // That only adds runs, in which a try-lock fails.
        let take = |(position, arm): (usize, &Arm)| {
            let allowed = allowed(position);
            let take = match &alone[position] {
                Some(Alone { ready, action }) => {
                    guarded(&format!("{allowed} && {ready}"), action.clone())
                }
                None if arm.on == Event::Default => none_ready(&alone),
                None => "true".into(),
            };
            let meeting = self.meeting(&arm.on, &allowed, has_default);
            let meeting = meeting.map(|meeting| match claims.is_empty() {
                true => meeting,
                false => atomic(sequence([meeting, leave_lines.clone()])),
            });
            let take = atomic(sequence([take, leave_lines.clone()]));
            match meeting {
                Some(meeting) => one_of([take, meeting]),
                None => take,
            }
        };
        let takes = arms.iter().enumerate().map(take);
        if !claims.is_empty() {
            let joins = claims.iter().map(|&(position, permits, count)| {
                let (permits, joined) = (
                    Permits::named(self.process, permits),
                    format!("joined[{position}]"),
                );
                let must_wait = format!("!{joined} && !{}", permits.are_free(count));
                atomic(guarded(
                    &format!("{} && {must_wait}", allowed(position)),
                    format!("{}; {joined} = true", permits.join(position, count)),
                ))
            });
            return after_joining(joins, takes, arms.iter().map(steps));
        }
        let mut choices = Vec::from_iter(
            takes
                .zip(arms)
                .map(|(take, arm)| sequence([take, steps(arm)])),
        );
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

    /// An arm that has joined a line is ready once it has been served, and has nothing left to take.
    fn alone_arms(&self, arms: &[Arm]) -> Vec<Option<Alone>> {
        let mut alone = Vec::from_iter(arms.iter().map(|arm| self.alone(&arm.on, arms)));
        for (position, permits, _) in claims(arms) {
            let is_waiting = Permits::named(self.process, permits).is_waiting(position);
            let joined = format!("joined[{position}]");
            alone[position] = alone[position].take().map(|Alone { ready, action }| Alone {
                ready: format!("({joined} && !{is_waiting} || !{joined} && {ready})"),
                action: one_of([
                    format!("{joined} -> {joined} = false"),
                    guarded("else", action),
                ]),
            });
        }
        alone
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

/// Joins lines until an arm is taken. That arm's steps follow the loop, since they may `break` another.
fn after_joining(
    joins: impl Iterator<Item = String>,
    takes: impl Iterator<Item = String>,
    steps: impl Iterator<Item = String>,
) -> String {
    let take = |(position, take)| sequence([take, format!("todo = {position}; break")]);
    let go_on = |(position, steps)| sequence([format!("todo == {position} -> todo = 0"), steps]);
    sequence([
        repeat(joins.chain(takes.enumerate().map(take))),
        one_of(steps.enumerate().map(go_on)),
    ])
}

fn none_ready(arms: &[Option<Alone>]) -> String {
    let terms = Vec::from_iter(arms.iter().flatten().map(|arm| format!("!{}", arm.ready)));
    if terms.is_empty() {
        "true".into()
    } else {
        terms.join(" && ")
    }
}
