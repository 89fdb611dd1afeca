//! Retells a run of a process's [keyed form](Keyed) in the moves of its scripts.
//!
//! The two runs make the same sends and receives. Between those a script has moves of its own, for
//! each round of a loop and each choice. Nothing here bears on soundness: the result is a witness,
//! and is replayed like any other.

use std::sync::Arc;

use forebay_model::Witness;
use forebay_model::machine::{Decision, Keyed, Machine, Move, Request, Sizes, Slot, State, Want};
use forebay_model::period::{Player, Signature, Stretch};

use crate::account::Account;
use crate::sample::{End, Run};
use crate::trace::Trace;

/// `None` for a run that circles for ever, or if the budget does not suffice.
pub(crate) fn retell(
    keyed: &Keyed,
    written: &Machine,
    run: &Run,
    sizes: &Sizes,
    account: &mut Account,
) -> Option<Run> {
    (run.end == End::Stuck).then_some(())?;
    let mut overrun = Vec::from_iter(run.overrun.iter().map(|&copy| keyed.copies[copy]));
    overrun.sort_unstable();
    let keys = &Machine::with_tasks(&keyed.process, written.tasks).overrunning(&run.overrun);
    let scripts = &written.overrunning(&overrun);
    let mut reteller = Reteller {
        copies: &keyed.copies,
        keys,
        scripts,
        leader: Player::new(keys, keys.start(sizes)),
        follower: Player::new(scripts, scripts.start(sizes)),
        account,
    };
    let mut stretches = Vec::new();
    for thread in 0..keys.thread_count() {
        reteller.catch_up(thread, &mut stretches)?;
    }
    reteller.follow(&run.stretches, &mut stretches)?;
    let stretches = stretches.into_iter().map(|entry| entry.0).collect();
    let mut witness = Witness::new(written.process, sizes, stretches, Vec::new());
    (witness.overrun, witness.tasks) = (overrun.clone(), written.tasks);
    let replayed = forebay_model::replay::hang(written, witness).ok()?;
    Some(Run {
        stretches: replayed.witness.run,
        overrun,
        end: End::Stuck,
        state: reteller.follower.state,
    })
}

/// Stretches with their signatures, which tell whether a further round goes the same way.
type Told = Vec<(Stretch, Signature)>;

struct Reteller<'a, 'p> {
    copies: &'a [usize],
    keys: &'a Machine<'a>,
    scripts: &'a Machine<'a>,
    /// Plays the keyed form.
    leader: Player<'a>,
    follower: Player<'a>,
    account: &'a mut Account<'p>,
}

impl Reteller<'_, '_> {
    fn is_keyed(&self, thread: usize) -> bool {
        let node = self.keys.node_of(thread);
        let has_script = |machine: &Machine| machine.process.nodes()[node].script.is_some();
        has_script(self.scripts) && !has_script(self.keys)
    }

    fn charge(&mut self) -> Option<()> {
        let work = self.leader.take_work() + self.follower.take_work();
        self.account.charge(work).ok()
    }

    fn follow(&mut self, stretches: &[Stretch], told: &mut Told) -> Option<()> {
        stretches.iter().try_for_each(|stretch| match stretch {
            Stretch::Move(next) => self.follow_move(*next, told),
            Stretch::Repeat { times, body } => {
                // A script's first round may differ from the later ones.
                let mut left = *times;
                while left > 0 {
                    let mut round = Vec::new();
                    self.follow(body, &mut round)?;
                    let signature =
                        (round.iter()).fold(Signature::default(), |all, entry| all.and(entry.1.0));
                    let moves: Arc<[Stretch]> = round.iter().map(|entry| entry.0.clone()).collect();
                    let most = |next, _: &State| if next == signature { left - 1 } else { 0 };
                    let more = self.follower.repeat_up_to(&moves, most);
                    (self.leader.repeat_up_to(body, |_, _| more) == more).then_some(())?;
                    let times = 1 + more;
                    left -= times;
                    match more {
                        0 => told.append(&mut round),
                        _ => told
                            .push((Stretch::Repeat { times, body: moves }, signature.and(times))),
                    }
                }
                self.charge()
            }
        })
    }

    fn follow_move(&mut self, next: Move, told: &mut Told) -> Option<()> {
        let Move { thread, choice } = next;
        let own_choice = match self.keys.request(&self.leader.state, thread) {
            _ if !self.is_keyed(thread) => Some(choice),
            Request::Decide(_) => None,
            // A script finds out by itself that an input has ended.
            Request::Receive(copies) => match copies.get(choice as usize) {
                Some(&copy) => {
                    let request = self.scripts.request(&self.follower.state, thread);
                    let wanted = Want::Receive(self.copies[copy]);
                    Some(request.wants().position(|arm| arm == wanted)? as u64)
                }
                None => None,
            },
            _ => Some(choice),
        };
        self.leader.play(&Stretch::Move(next), &mut ())?;
        if let Some(choice) = own_choice {
            let stretch = Stretch::Move(Move { thread, choice });
            let signature = self.follower.play(&stretch, &mut ())?;
            told.push((stretch, signature));
        }
        self.charge()?;
        self.catch_up(thread, told)
    }

    /// Makes the moves of a script that its keys have no need of, and folds their periods.
    fn catch_up(&mut self, thread: usize, told: &mut Told) -> Option<()> {
        if !self.is_keyed(thread) {
            return Some(());
        }
        let (mut trace, mut has_chosen) = (Trace::default(), false);
        while let Some(choice) = self.own_move(thread, &mut has_chosen) {
            let next = Stretch::Move(Move { thread, choice });
            let signature = self.follower.play(&next, &mut ())?;
            trace.push(next, signature);
            while let Some(len) = trace.doubled_tail() {
                let (body, signature) = trace.take_period(len);
                let lags = Vec::from_iter(self.lags(thread).filter(|_| has_chosen));
                // The rounds that stay within what the keys have written.
                let most = |next: Signature, after_one: &State| {
                    let fitting = lags.iter().filter_map(|lag| {
                        lag.rows
                            .checked_div(after_one.values[lag.slot].saturating_sub(lag.open))
                    });
                    if next == signature {
                        fitting.min().unwrap_or(u64::MAX)
                    } else {
                        0
                    }
                };
                let times = 2 + self.follower.repeat_up_to(&body, most);
                trace.push(Stretch::Repeat { times, body }, signature.and(times));
            }
            self.charge()?;
        }
        told.extend(trace.into_signed());
        Some(())
    }

    /// For each output.
    fn lags(&self, thread: usize) -> impl Iterator<Item = Lag> {
        let slots = self.scripts.thread(thread).open_buffers();
        (slots.zip(self.keys.thread(thread).open_buffers())).map(|(slot, theirs)| {
            let open = self.follower.state.values[slot];
            let rows = self.leader.state.values[theirs].saturating_sub(open);
            Lag { slot, open, rows }
        })
    }

    /// The script's next move, unless that must wait for a move of the keys.
    fn own_move(&self, thread: usize, has_chosen: &mut bool) -> Option<u64> {
        let (machine, state) = (self.scripts, &self.follower.state);
        let request = machine.request(state, thread);
        match request {
            Request::Decide(Decision::Branch { branches: 2.. }) => {
                *has_chosen = true;
                self.branch(thread)
            }
            Request::Decide(_) | Request::CloseInput(_) | Request::CloseOutput(_) => Some(0),
            Request::Receive(_) | Request::Select { .. } => {
                let takes = |choice| matches!(request.want(choice), Some(Want::Receive(_)));
                let mut choices = machine.choices(state, thread, &request);
                choices.find(|&choice| !takes(choice as usize))
            }
            _ => None,
        }
    }

    /// A branch that writes where the keys have written more. Once they have dealt with all their
    /// rows, one that writes nothing.
    fn branch(&self, thread: usize) -> Option<u64> {
        let (script, state) = (self.scripts.thread(thread), &self.follower.state);
        let lagging = self.lags(thread).position(|lag| lag.rows > 0);
        let is_deciding = match self.keys.request(&self.leader.state, thread) {
            Request::Decide(_) => true,
            Request::Receive(copies) => {
                (copies.iter()).all(|&copy| self.keys.has_ended(&self.leader.state, copy))
            }
            _ => false,
        };
        (lagging.is_some() || !is_deciding).then(|| script.branch_writing(state, lagging))?
    }
}

/// How far a script's open buffer is behind that of its keys.
struct Lag {
    slot: Slot,
    open: u64,
    rows: u64,
}
