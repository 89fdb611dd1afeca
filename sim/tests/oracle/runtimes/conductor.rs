//! One run of a service on real threads, which take turns in a seeded order.
//!
//! After each turn, every thread has finished, asks for a turn, or sleeps inside crossbeam. So the
//! run is at rest exactly when all that are left sleep, and no timer has to guess that.

use std::sync::Mutex;
use std::thread::Scope;

use crossbeam_channel::{Receiver, Select, Sender, TryRecvError, bounded, unbounded};
use forebay_reference::{Dice, launch, with_ports};
use forebay_sim::process::{Capacity, Draft, Launch, Node};

use super::crossbeam::{Ends, Thread, Ties, World};
use super::run::{AT_WORK, End, Run};
use super::semaphore::Permits;

const MOST_TURNS: u32 = 400;

pub fn run(draft: &Draft, seed: u64) -> Run {
    let draft = &with_ports(draft);
    let (world, _unread) = set_up(draft);
    let world = &Mutex::new(world);
    let mut dice = Dice::seeded(seed);
    let spell = dice.pick(&[1, 3, 10, 50]);
    // Dropping the players ends the threads.
    std::thread::scope(|scope| {
        let (mut players, mut was_done) = (Vec::new(), false);
        for _ in 0..MOST_TURNS {
            settle(&mut players);
            for (node, ends) in std::mem::take(&mut world.lock().unwrap().newborn) {
                let (player, ties) = Player::new();
                let own = (players.len(), dice.below(u64::MAX));
                create(scope, draft, world, node, ends, ties, own);
                players.push(player);
            }
            settle(&mut players);
            let now = world.lock().unwrap();
            if now.is_void {
                break;
            }
            let need_not_finish = |node: &Node| node.daemon || now.unstarted.contains(&node.name);
            let is_done = (draft.nodes.iter())
                .all(|node| need_not_finish(node) || now.has_finished(&node.name))
                && (now.variables.iter()).all(|(name, &value)| *name != AT_WORK || value == 0);
            was_done |= is_done;
            for player in &mut players {
                if player.rank == 0 || dice.below(spell) == 0 {
                    player.rank = dice.between(1, 1_000);
                }
            }
            let can_move = |(number, player): &(usize, &mut Player)| {
                player.status == Status::Asking || now.timed.contains(number)
            };
            let movers = players.iter_mut().enumerate().filter(can_move);
            let Some((_, next)) = movers.max_by_key(|(_, player)| player.rank) else {
                let end = match now.permits.values().any(Permits::has_arm_in_the_way) {
                    _ if is_done => End::Done,
                    true => End::StuckBehindArm,
                    false => End::Stuck,
                };
                return Run { was_done, end };
            };
            drop(now);
            next.wake();
        }
        Run {
            was_done,
            end: End::Cut,
        }
    })
}

/// Also gives the receivers of the channels that nobody reads, which must stay open.
fn set_up(draft: &Draft) -> (World<'_>, Ends) {
    let mut all = Ends::default();
    for (name, channel) in &draft.channels {
        let (sender, receiver) = match channel.capacity {
            Capacity::Items(items) => bounded(items as usize),
            Capacity::Unbounded => unbounded(),
        };
        (0..channel.initial).for_each(|_| sender.try_send(()).unwrap());
        all.senders.insert(name.clone(), sender);
        all.receivers.insert(name.clone(), receiver);
    }
    let launched = |how| (draft.nodes.iter()).filter(move |node| launch(draft, node) == how);
    let mut world = World {
        permits: (draft
            .permits
            .iter()
            .map(|(name, permits)| (name, Permits::new(permits.count))))
        .collect(),
        variables: (draft
            .variables
            .iter()
            .map(|(name, variable)| (name, variable.first)))
        .collect(),
        unstarted: launched(Launch::Started).map(|node| &node.name).collect(),
        alive: Default::default(),
        timed: Default::default(),
        newborn: Vec::new(),
        is_void: false,
        changed: bounded(0),
    };
    for node in launched(Launch::AtOnce).chain(launched(Launch::Started)) {
        (0..node.threads).for_each(|_| world.add_thread(node, all.for_node(node).unwrap()));
    }
    all.senders.clear();
    (all.receivers).retain(|name, _| {
        !world
            .newborn
            .iter()
            .any(|(node, _)| node.inputs.contains(name))
    });
    (world, all)
}

fn create<'scope, 'a>(
    scope: &'scope Scope<'scope, '_>,
    draft: &'a Draft,
    world: &'scope Mutex<World<'a>>,
    node: &'a Node,
    ends: Ends,
    ties: Ties,
    (number, seed): (usize, u64),
) {
    scope.spawn(move || {
        let thread = Thread {
            number,
            draft,
            world,
            ends,
            ties,
            dice: Dice::seeded(seed),
            loops: 0,
        };
        thread.live(node)
    });
}

/// Waits until no thread runs. One that was seen asleep may have been woken since, but only by
/// one whose status then changes.
fn settle(players: &mut [Player]) {
    while players.iter_mut().any(Player::changes) {}
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Running,
    Asking,
    Asleep,
    Finished,
}

/// The conductor's side of a thread's ties.
struct Player {
    status: Status,
    /// Of those who can move, the highest does.
    rank: u64,
    asks: Receiver<()>,
    turn: Sender<()>,
    /// With a receiver, since a channel that has none would always seem ready.
    alarm: (Sender<()>, Receiver<()>),
}

impl Player {
    fn new() -> (Self, Ties) {
        let ((ask, asks), turn, alarm) = (unbounded(), bounded(1), bounded(0));
        let ties = Ties {
            ask,
            turn: turn.1,
            alarm: alarm.1.clone(),
        };
        let player = Self {
            status: Status::Running,
            rank: 0,
            asks,
            turn: turn.0,
            alarm,
        };
        (player, ties)
    }

    fn wake(&mut self) {
        match std::mem::replace(&mut self.status, Status::Running) {
            Status::Asking => self.turn.send(()).unwrap(),
            _ => self.alarm.0.send(()).unwrap(),
        }
    }

    /// Waits until the thread does not run, and says whether its status is a new one.
    fn changes(&mut self) -> bool {
        if matches!(self.status, Status::Asking | Status::Finished) {
            return false;
        }
        let (mut sleeps, mut stops) = (Select::new(), Select::new());
        sleeps.send(&self.alarm.0);
        stops.send(&self.alarm.0);
        stops.recv(&self.asks);
        let status = loop {
            match self.asks.try_recv() {
                Ok(()) => break Status::Asking,
                Err(TryRecvError::Disconnected) => break Status::Finished,
                Err(TryRecvError::Empty) if sleeps.try_ready().is_ok() => break Status::Asleep,
                Err(TryRecvError::Empty) => stops.ready(),
            };
        };
        std::mem::replace(&mut self.status, status) != status
    }
}
