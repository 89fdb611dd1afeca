//! A script on a real thread, whose channels are crossbeam's and whose permits are tokio's.
//!
//! The thread asks for a turn before each step. What a send, a receive or a dropped end then does,
//! and whom it wakes, is left to crossbeam.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use crossbeam_channel::{Receiver, Select, Sender, TryRecvError, TrySendError, bounded};
use forebay_reference::{Dice, compare};
use forebay_sim::process::{Arm, Draft, Event, Node, Step};

use super::portable::{arm_for, script_of};
use super::semaphore::Permits;

/// One thread's shares. Closing one drops it.
#[derive(Default)]
pub struct Ends {
    pub senders: BTreeMap<String, Sender<()>>,
    pub receivers: BTreeMap<String, Receiver<()>>,
}

impl Ends {
    /// Clones of those that the node uses, unless one has been closed.
    pub fn for_node(&self, node: &Node) -> Option<Self> {
        fn clones<T: Clone>(
            all: &BTreeMap<String, T>,
            names: &[String],
        ) -> Option<BTreeMap<String, T>> {
            let clone = |name: &String| Some((name.clone(), all.get(name)?.clone()));
            names.iter().map(clone).collect()
        }
        Some(Self {
            senders: clones(&self.senders, &node.outputs)?,
            receivers: clones(&self.receivers, &node.inputs)?,
        })
    }
}

/// What the threads share, apart from channels. Threads go by number, and all else by name.
pub struct World<'a> {
    pub permits: BTreeMap<&'a String, Permits>,
    pub variables: BTreeMap<&'a String, i64>,
    pub unstarted: BTreeSet<&'a String>,
    pub alive: BTreeMap<&'a String, u32>,
    /// The threads that sleep in a select with a timeout.
    pub timed: BTreeSet<usize>,
    /// The threads that the conductor has yet to create.
    pub newborn: Vec<(&'a Node, Ends)>,
    /// The run did what no Rust program can: a spawn needed a share that its spawner had dropped, or
    /// a release gave a waiter more than had been taken.
    pub is_void: bool,
    /// Replaced at each change, which wakes those who wait for one.
    pub changed: (Sender<()>, Receiver<()>),
}

impl<'a> World<'a> {
    pub fn add_thread(&mut self, node: &'a Node, ends: Ends) {
        *self.alive.entry(&node.name).or_default() += 1;
        self.newborn.push((node, ends));
    }

    pub fn has_finished(&self, node: &String) -> bool {
        self.alive.get(node).is_none_or(|&threads| threads == 0)
    }
}

/// A thread's ties to the conductor.
pub struct Ties {
    pub ask: Sender<()>,
    pub turn: Receiver<()>,
    /// It has no room. A sleeping thread waits on it, and a message is its timeout.
    pub alarm: Receiver<()>,
}

/// Why steps were left before their end.
enum Exit {
    Break,
    Stop,
    RunIsOver,
}

pub struct Thread<'a, 'w> {
    pub number: usize,
    pub draft: &'a Draft,
    pub world: &'w Mutex<World<'a>>,
    pub ends: Ends,
    pub ties: Ties,
    pub dice: Dice<'static>,
    /// How many loops it is in.
    pub loops: u32,
}

impl<'a, 'w> Thread<'a, 'w> {
    pub fn live(mut self, node: &Node) {
        let script = [
            vec![Step::Wait(node.after.clone())],
            script_of(node).unwrap(),
        ]
        .concat();
        let ran = self.wait_until(|world| !world.unstarted.contains(&node.name));
        if matches!(ran.and_then(|()| self.steps(&script)), Err(Exit::RunIsOver)) {
            return;
        }
        if let Ok(mut world) = self.change() {
            *world.alive.get_mut(&node.name).unwrap() -= 1;
        }
        // The conductor takes the loss of the ties to mean that the ends are gone.
        drop(self.ends);
    }

    fn world(&self) -> MutexGuard<'w, World<'a>> {
        self.world.lock().unwrap()
    }

    fn take_turn(&self) -> Result<(), Exit> {
        self.ties.ask.send(()).map_err(|_| Exit::RunIsOver)?;
        self.ties.turn.recv().map_err(|_| Exit::RunIsOver)
    }

    fn change(&self) -> Result<MutexGuard<'w, World<'a>>, Exit> {
        self.take_turn()?;
        let mut world = self.world();
        world.changed = bounded(0);
        Ok(world)
    }

    fn wait_until(&self, holds: impl Fn(&World) -> bool) -> Result<(), Exit> {
        loop {
            self.take_turn()?;
            if holds(&self.world()) {
                return Ok(());
            }
            self.sleep(&[], &[], true)?;
        }
    }

    fn steps(&mut self, steps: &[Step]) -> Result<(), Exit> {
        steps.iter().try_for_each(|step| self.step(step))
    }

    fn step(&mut self, step: &Step) -> Result<(), Exit> {
        match step {
            Step::Receive { queue, rows } => drop(self.receive(queue, *rows)?),
            Step::Drain(queue) => drop(self.receive(queue, u64::MAX)?),
            Step::Send { queue, rows } => {
                for _ in 0..*rows {
                    self.select(false, &[bare(Event::Send(queue.clone()))])?;
                }
            }
            Step::Flush(_) => {}
            Step::CloseOutput(queue) => {
                self.take_turn()?;
                self.ends.senders.remove(queue);
            }
            Step::CloseInput(queue) => {
                self.take_turn()?;
                self.ends.receivers.remove(queue);
            }
            Step::Stop => return Err(Exit::Stop),
            Step::Break => return Err(Exit::Break),
            Step::Repeat { times: None, body } => {
                self.a_loop(body, |thread| thread.take_turn().map(|()| true))?
            }
            Step::Repeat {
                times: Some(times),
                body,
            } => {
                let mut rounds = 0..*times;
                self.a_loop(body, |_| Ok(rounds.next().is_some()))?
            }
            Step::Each { queue, rows, body } => {
                self.a_loop(body, |thread| thread.receive(queue, *rows))?
            }
            Step::Select { priority, arms } => match self.select(*priority, arms)? {
                Some(arm) => self.steps(&arms[arm].then)?,
                None if self.loops > 0 => return Err(Exit::Break),
                None => {}
            },
            Step::Choose(branches) => {
                let branch = self.dice.index(branches.len());
                self.steps(&branches[branch])?
            }
            Step::Wait(nodes) if nodes.is_empty() => {}
            Step::Wait(nodes) => {
                self.wait_until(|world| nodes.iter().all(|node| world.has_finished(node)))?
            }
            Step::Acquire { permits, count } => {
                let (permits, count) = (permits.clone(), *count);
                self.select(false, &[bare(Event::Acquire { permits, count })])?;
            }
            _ => self.alter(&mut *self.change()?, step),
        }
        Ok(())
    }

    fn alter(&self, world: &mut World<'a>, step: &Step) {
        match step {
            Step::Release { permits, count } => {
                world.is_void |= !world.permits.get_mut(permits).unwrap().release(*count)
            }
            Step::Start(node) => drop(world.unstarted.remove(node)),
            Step::Spawn(name) => {
                let task = self
                    .draft
                    .nodes
                    .iter()
                    .find(|node| node.name == *name)
                    .unwrap();
                match self.ends.for_node(task) {
                    Some(ends) => world.add_thread(task, ends),
                    None => world.is_void = true,
                }
            }
            Step::Set { variable, value } => *world.variables.get_mut(variable).unwrap() = *value,
            Step::Add { variable, amount } => *world.variables.get_mut(variable).unwrap() += amount,
            other => panic!("no rule for {other:?}"),
        }
    }

    fn a_loop(
        &mut self,
        body: &[Step],
        mut goes_on: impl FnMut(&mut Self) -> Result<bool, Exit>,
    ) -> Result<(), Exit> {
        let mut ran = Ok(());
        self.loops += 1;
        while ran.is_ok() && goes_on(self)? {
            ran = self.steps(body);
        }
        self.loops -= 1;
        match ran {
            Err(Exit::Break) => Ok(()),
            other => other,
        }
    }

    /// Says whether any row came.
    fn receive(&mut self, queue: &str, rows: u64) -> Result<bool, Exit> {
        for got in 0..rows {
            if self
                .select(false, &[bare(Event::Receive(queue.into()))])?
                .is_none()
            {
                return Ok(got > 0);
            }
        }
        Ok(true)
    }

    /// Gives the arm taken, or none if all receive from channels that have ended.
    fn select(&mut self, priority: bool, arms: &[Arm]) -> Result<Option<usize>, Exit> {
        let taken = self.poll_arms(priority, arms);
        let world = &mut *self.world();
        for permits in world.permits.values_mut() {
            if permits.cancel(self.number) {
                world.changed = bounded(0);
            }
        }
        taken
    }

    fn poll_arms(&mut self, priority: bool, arms: &[Arm]) -> Result<Option<usize>, Exit> {
        let mut order = Vec::from_iter(0..arms.len());
        let is_condition = |arm: &Arm| matches!(arm.on, Event::Acquire { .. } | Event::When { .. });
        loop {
            self.take_turn()?;
            if !priority {
                self.dice.shuffle(&mut order);
            }
            let mut live = Vec::new();
            for &arm in &order {
                match self.attempt(arms, arm) {
                    Attempt::Took(arm) => return Ok(Some(arm)),
                    Attempt::NotYet => live.push(arm),
                    Attempt::Never => {}
                }
            }
            let default = arm_for(arms, &Event::Default);
            if live.is_empty() || default.is_some() {
                return Ok(default);
            }
            if let Some(arm) = self.sleep(arms, &live, arms.iter().any(is_condition))? {
                return Ok(Some(arm));
            }
        }
    }

    fn attempt(&mut self, arms: &[Arm], arm: usize) -> Attempt {
        let is_ready = match &arms[arm].on {
            event @ (Event::Receive(queue) | Event::End(queue)) => {
                match self.ends.receivers.get(queue).map(Receiver::try_recv) {
                    Some(Ok(())) => return Attempt::Took(taker(arms, arm)),
                    Some(Err(TryRecvError::Empty)) => false,
                    _ if matches!(event, Event::End(_)) => true,
                    _ => return Attempt::Never,
                }
            }
            Event::Send(queue) => {
                let sent = self
                    .ends
                    .senders
                    .get(queue)
                    .map(|sender| sender.try_send(()));
                sent != Some(Err(TrySendError::Full(())))
            }
            Event::Acquire { permits, count } => {
                let mut world = self.world();
                let permits = world.permits.get_mut(permits).unwrap();
                match arm_for(arms, &Event::Default) {
                    Some(_) => permits.try_acquire(*count),
                    None => permits.poll((self.number, arm), *count, arms.len() > 1),
                }
            }
            Event::When {
                variable,
                is,
                value,
            } => compare(self.world().variables[variable], *is, *value),
            Event::Timeout => self.dice.percent(25),
            Event::Default => false,
            other => panic!("no rule for {other:?}"),
        };
        match is_ready {
            true => Attempt::Took(arm),
            false => Attempt::NotYet,
        }
    }

    /// Blocks in crossbeam on the `live` arms. Gives none if a channel has lost a side or the
    /// world has changed, so that the caller must look again.
    fn sleep(&self, arms: &[Arm], live: &[usize], watches: bool) -> Result<Option<usize>, Exit> {
        let changed = self.world().changed.1.clone();
        let timeout = arm_for(arms, &Event::Timeout);
        self.world().timed.extend(timeout.map(|_| self.number));
        let (mut select, mut waits) = (Select::new_biased(), Vec::new());
        for &arm in live {
            match &arms[arm].on {
                Event::Receive(queue) | Event::End(queue) => {
                    select.recv(&self.ends.receivers[queue])
                }
                Event::Send(queue) => select.send(&self.ends.senders[queue]),
                _ => continue,
            };
            waits.push(arm);
        }
        let change = watches.then(|| select.recv(&changed));
        // A biased select signs up in order, so whoever finds the thread here knows that it sleeps.
        select.recv(&self.ties.alarm);
        let woken = select.select();
        self.world().timed.remove(&self.number);
        Ok(
            match waits.get(woken.index()).map(|&arm| (arm, &arms[arm].on)) {
                Some((arm, Event::Send(queue))) => {
                    woken.send(&self.ends.senders[queue], ()).ok().map(|()| arm)
                }
                Some((arm, event)) => {
                    let received = woken.recv(&self.ends.receivers[event.queue().unwrap()]);
                    received.ok().map(|()| taker(arms, arm))
                }
                None if Some(woken.index()) == change => woken.recv(&changed).ok().and(None),
                None => {
                    (woken.recv(&self.ties.alarm).map(|()| timeout)).map_err(|_| Exit::RunIsOver)?
                }
            },
        )
    }
}

enum Attempt {
    Took(usize),
    NotYet,
    Never,
}

fn bare(on: Event) -> Arm {
    Arm {
        on,
        then: Vec::new(),
    }
}

/// The arm that gets an item which this one came upon. An `end` arm cannot help taking it.
fn taker(arms: &[Arm], arm: usize) -> usize {
    match &arms[arm].on {
        Event::End(queue) => arm_for(arms, &Event::Receive(queue.clone())).unwrap(),
        _ => arm,
    }
}
