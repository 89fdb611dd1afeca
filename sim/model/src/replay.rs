//! Checks a witness against the plain step rules, and tells what happens in it.

use std::collections::BTreeSet;

use crate::hang::{Cause, Frame, Hang};
use crate::holdings::Holdings;
use crate::machine::{Effect, Machine, Move, State};
use crate::period::{Audience, Continued, Player, Stretch};
use crate::process::Process;
use crate::story::{Passage, Replay};
use crate::witness::{Witness, WitnessError};
use crate::{knot, overrun};

/// Checks that a witness is a legal run of this process that ends in waits or circles for ever.
///
/// Circling alone is no hang. So a livelock comes with the state in which it circles, and the caller
/// has yet to prove that no run finishes from there.
pub fn narrate(
    machine: &Machine,
    witness: &Witness,
) -> Result<(Replay, Option<State>), WitnessError> {
    let mut narrator = Narrator {
        machine,
        open: vec![Vec::new()],
    };
    let (hang, state) = play(machine, witness.clone(), &mut narrator)?;
    let mut story = narrator.open.swap_remove(0);
    story.extend(narrator.open.pop().map(Passage::Forever));
    let circling = (hang.cause == Cause::Livelock).then_some(state);
    Ok((Replay { hang, story }, circling))
}

/// What happens in a witness that is known to be true.
pub fn story(process: &Process, witness: &Witness) -> Result<Vec<Passage>, WitnessError> {
    Ok(narrate(&witness.machine(process)?, witness)?.0.story)
}

/// Describes the end of a run that the engine has already proved hopeless.
pub fn hang(machine: &Machine, witness: Witness) -> Result<Hang, WitnessError> {
    Ok(play(machine, witness, &mut ())?.0)
}

fn play(
    machine: &Machine,
    witness: Witness,
    audience: &mut impl Audience,
) -> Result<(Hang, State), WitnessError> {
    let sizes = witness.sizes_in(machine.process)?;
    let overrun = overrunning_machine(machine, &witness)?;
    let audience = &mut Accounting {
        machine,
        holdings: Holdings::default(),
        audience,
    };
    let mut player = Player::new(overrun.as_ref().unwrap_or(machine), machine.start(&sizes));
    for (position, stretch) in witness.run.iter().enumerate() {
        if player.play(stretch, audience).is_none() || player.state.overflowed {
            return Err(illegal(position));
        }
    }
    if !witness.overrun.is_empty()
        && overrun::rightly_overrun(machine, &player, &witness.overrun) != witness.overrun
    {
        return Err(WitnessError::new(
            "the run ignores a limit that could change where it ends",
        ));
    }
    let circling = movers(machine, &witness.forever);
    let mut blocked = knot::endless_waits(machine, &player.state);
    audience
        .holdings
        .name_holders(machine.process, &mut blocked);

    let hang = knot::hang(machine, &player.state, &sizes, blocked, circling, witness);
    let forever = &hang.witness.forever;
    if forever.is_empty() {
        if hang.blocked.is_empty() && hang.panic.is_none() {
            return Err(WitnessError::new(
                "the run is legal, but no node waits for ever at its end",
            ));
        }
    } else {
        audience.repeat_starts();
        if Stretch::moves_in(forever) == 0
            || player.continue_period(forever, None, audience) != Continued::Forever
        {
            return Err(WitnessError::new(
                "the part called `forever` cannot go on for ever",
            ));
        }
    }
    Ok((hang, player.state))
}

/// Passes a run on to an audience, and notes who holds permits.
struct Accounting<'a, A> {
    machine: &'a Machine<'a>,
    holdings: Holdings,
    audience: &'a mut A,
}

impl<A: Audience> Audience for Accounting<'_, A> {
    fn moved(&mut self, next: Move, effect: Effect) {
        self.holdings
            .note(self.machine.node_of(next.thread), effect);
        self.audience.moved(next, effect);
    }

    fn repeat_starts(&mut self) {
        self.holdings.repeat_starts();
        self.audience.repeat_starts();
    }

    fn repeat_ends(&mut self, times: u64) {
        self.holdings.repeat_ends(times);
        self.audience.repeat_ends(times);
    }
}

/// The machine for a witness that ignores some limits.
fn overrunning_machine<'p>(
    machine: &Machine<'p>,
    witness: &Witness,
) -> Result<Option<Machine<'p>>, WitnessError> {
    let copies = machine.process.copies().len();
    match witness.overrun.iter().max() {
        None => Ok(None),
        Some(&last) if last < copies => Ok(Some(machine.overrunning(&witness.overrun))),
        Some(last) => Err(WitnessError::new(format!(
            "`lifted` names copy {last}, and this process has {copies}, counted from 0"
        ))),
    }
}

fn illegal(position: usize) -> WitnessError {
    WitnessError::new(format!(
        "entry {} of the run breaks the rules of the process",
        position + 1
    ))
}

/// The nodes that move in these stretches.
pub fn movers(machine: &Machine, stretches: &[Stretch]) -> Vec<usize> {
    let mut nodes = BTreeSet::new();
    add_movers(machine, stretches, &mut nodes);
    Vec::from_iter(nodes)
}

fn add_movers(machine: &Machine, stretches: &[Stretch], nodes: &mut BTreeSet<usize>) {
    for stretch in stretches {
        match stretch {
            Stretch::Move(next) if next.thread < machine.thread_count() => {
                _ = nodes.insert(machine.node_of(next.thread))
            }
            // Playing it will refuse it.
            Stretch::Move(_) => {}
            Stretch::Repeat { body, .. } => add_movers(machine, body, nodes),
        }
    }
}

struct Narrator<'m> {
    machine: &'m Machine<'m>,
    /// The story, and then each repeat being played.
    open: Vec<Vec<Passage>>,
}

impl Narrator<'_> {
    fn tell(&mut self, passage: Passage) {
        self.open
            .last_mut()
            .expect("the story itself stays open")
            .push(passage);
    }
}

impl Audience for Narrator<'_> {
    fn moved(&mut self, next: Move, effect: Effect) {
        let node = self.machine.node_of(next.thread);
        if effect != Effect::Internal {
            self.tell(Passage::Event {
                node,
                thread: next.thread - self.machine.threads_of(node).start,
                effect,
            });
        }
    }

    fn repeat_starts(&mut self) {
        self.open.push(Vec::new());
    }

    fn repeat_ends(&mut self, times: u64) {
        if let Some(passages) = self.open.pop().filter(|passages| !passages.is_empty()) {
            self.tell(Passage::Repeat { times, passages });
        }
    }
}

/// Up to `most` moments of a witness's run, evenly spaced in moves, from its start to its end.
/// At least those two are given. Moments at which a run that is told [out of
/// order](Witness::out_of_order) is over a limit are left out.
pub fn frames(
    process: &Process,
    witness: &Witness,
    most: usize,
) -> Result<Vec<Frame>, WitnessError> {
    frames_after(process, witness, &[], &witness.run, most)
}

/// The same for one round of a livelock, from the end of its run.
pub fn frames_of_round(
    process: &Process,
    witness: &Witness,
    most: usize,
) -> Result<Vec<Frame>, WitnessError> {
    frames_after(process, witness, &witness.run, &witness.forever, most)
}

fn frames_after(
    process: &Process,
    witness: &Witness,
    before: &[Stretch],
    shown: &[Stretch],
    most: usize,
) -> Result<Vec<Frame>, WitnessError> {
    let sizes = witness.sizes_in(process)?;
    let machine = witness.machine(process)?;
    let machine = overrunning_machine(&machine, witness)?.unwrap_or(machine);
    let mut player = Player::new(&machine, machine.start(&sizes));
    player.play_all(before, &mut ()).ok_or_else(|| illegal(0))?;
    let total = Stretch::moves_in(shown);
    let gaps = total.min(most.saturating_sub(1) as u128).max(1);
    let mut moments = (0..gaps)
        .map(|gap| {
            total
                .strict_div(gaps)
                .strict_mul(gap)
                .strict_add(total.strict_rem(gaps).saturating_mul(gap).strict_div(gaps))
        })
        .peekable();
    let (mut frames, mut played) = (Vec::new(), 0_u128);
    for (position, stretch) in shown.iter().enumerate() {
        let end = played.saturating_add(stretch.moves());
        while let Some(moment) = moments.next_if(|&moment| moment < end) {
            let before = player.state.values.clone();
            play_part(
                &mut player,
                std::slice::from_ref(stretch),
                moment.strict_sub(played),
            )
            .ok_or_else(|| illegal(position))?;
            if machine.is_within_limits(&player.state, &witness.overrun) {
                frames.push(knot::frame(&machine, &player.state, &sizes));
            }
            player.state.values = before;
        }
        player
            .play(stretch, &mut ())
            .ok_or_else(|| illegal(position))?;
        played = end;
    }
    frames.push(knot::frame(&machine, &player.state, &sizes));
    Ok(frames)
}

/// Plays the first `moves` of some stretches.
fn play_part(player: &mut Player, stretches: &[Stretch], mut moves: u128) -> Option<()> {
    for stretch in stretches {
        match (moves.checked_sub(stretch.moves()), stretch) {
            (Some(left), _) => {
                player.play(stretch, &mut ())?;
                moves = left;
            }
            (None, Stretch::Move(_)) => break,
            (None, Stretch::Repeat { body, .. }) => {
                let round = Stretch::moves_in(body);
                if moves >= round {
                    player.play(
                        &Stretch::Repeat {
                            times: moves.strict_div(round) as u64,
                            body: body.clone(),
                        },
                        &mut (),
                    )?;
                }
                return play_part(player, body, moves.strict_rem(round));
            }
        }
    }
    Some(())
}
