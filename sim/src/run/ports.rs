//! One thread's ends, and how each request is carried out on them.

use fastrand::Rng;
use forebay::monitor::Node;
use forebay::{Buffer, Receiver, Select, Sender, TrySendError};
use forebay_model::Process;
use forebay_model::machine::{Cursor, Decision, Request, Want};

use super::outlet::{Outlet, Row};
use super::shared::Shared;

pub(super) struct Ports<'a> {
    pub process: &'a Process,
    pub shared: &'a Shared,
    pub node: usize,
    pub inputs: Vec<Receiver<Row>>,
    pub outlets: Vec<Outlet<'a>>,
    /// `after` is a wait for the end of a queue that carries nothing, so the monitor sees it too.
    pub awaited: Vec<Receiver<()>>,
    /// This thread's share in keeping such a queue open.
    pub life: Option<Sender<()>>,
    /// What a script waits on when nothing can release it.
    pub silence: Option<(Sender<()>, Receiver<()>)>,
}

/// How to go about one move.
pub(super) struct Attempt<'m> {
    pub cursor: &'m Cursor<'m>,
    pub data: &'m mut Rng,
    /// The one choice to try, where a witness says which.
    pub choice: Option<u64>,
    /// False during a turn, which holds up all others.
    pub may_block: bool,
    /// The time of arrival for a row that a select writes.
    pub arrived: Option<u64>,
}

/// A request that was met.
pub(super) struct Met {
    pub choice: u64,
    /// The input, and the buffer taken from it.
    pub taken: Option<(usize, Buffer<Row>)>,
}

impl Met {
    pub fn by(choice: u64) -> Self {
        Self {
            choice,
            taken: None,
        }
    }
}

impl<'a> Ports<'a> {
    pub fn declare(&self, node: &Node) {
        self.inputs.iter().for_each(|end| _ = node.holds(end));
        let senders = self.outlets.iter().flat_map(|outlet| &outlet.senders);
        senders.for_each(|end| _ = node.holds(end));
        self.awaited.iter().for_each(|end| _ = node.holds(end));
        self.life.iter().for_each(|end| _ = node.holds(end));
        if let Some((sender, receiver)) = &self.silence {
            node.holds(sender).holds(receiver);
        }
    }

    /// Carries a request out, if it can be now. What a halt does to the queues meets no request.
    pub fn meet(&mut self, request: &Request, how: &mut Attempt) -> Option<Met> {
        match *request {
            Request::Decide(decision) => {
                return Some(Met::by(how.choice.unwrap_or_else(|| decide(decision, how))));
            }
            Request::Receive(&[copy]) if how.may_block => {
                return match self.receiver(copy).recv() {
                    Ok(buffer) => Some(self.took(0, copy, buffer)),
                    Err(_) => has_ended(self.receiver(copy)).then(|| Met::by(1)),
                };
            }
            Request::Receive(copies) => {
                return self.select(copies.len(), |arm| Want::Receive(copies[arm]), false, how);
            }
            Request::Select { priority, ref arms } => {
                return self.select(arms.len(), |arm| arms[arm], priority, how);
            }
            Request::Send { copy, rows } => {
                let output = self.output_of(copy);
                let buffer = self.outlets[output].buffer_for(copy, rows, how.cursor.is_flushing());
                if let Err(buffer) = self.hand_over(output, copy, buffer, how.may_block) {
                    self.outlets[output].keep(buffer);
                    return None;
                }
            }
            Request::After(_) => self.awaited.iter().all(has_ended).then_some(())?,
            Request::CloseInput(copy) => {
                let receiver = self.receiver(copy);
                receiver.close();
                (receiver.try_iter()).for_each(|buffer| self.shared.free_room(buffer.len()));
            }
            Request::CloseOutput(queue) => {
                let output = self.output(queue);
                self.outlets[output].senders.clear();
            }
            Request::Finish => {
                (self.outlets.iter_mut()).for_each(|outlet| outlet.senders.clear());
                self.life = None;
            }
            Request::Act(_) => unreachable!("only a service has {request:?}"),
            Request::Done => return None,
        }
        Some(Met::by(0))
    }

    fn select(
        &mut self,
        count: usize,
        arm: impl Fn(usize) -> Want,
        priority: bool,
        how: &mut Attempt,
    ) -> Option<Met> {
        let (first, tries) = match how.choice {
            Some(choice) => (choice as usize, usize::from(choice < count as u64)),
            None if priority => (0, count),
            None => (how.data.usize(..count), count),
        };
        let mut positions = (first..first + tries).map(|position| position % count);
        let met = positions.find_map(|position| self.fire(position as u64, arm(position), how));
        met.or_else(|| {
            let is_over =
                |want| matches!(want, Want::Receive(copy) if has_ended(self.receiver(copy)));
            ((0..count).map(arm).all(is_over)).then(|| Met::by(count as u64))
        })
    }

    fn fire(&mut self, choice: u64, arm: Want, how: &Attempt) -> Option<Met> {
        let fired = match arm {
            Want::Receive(copy) => {
                let buffer = self.receiver(copy).try_recv().ok()?;
                return Some(self.took(choice, copy, buffer));
            }
            Want::Ready => true,

            Want::End(copy) => has_ended(self.receiver(copy)),
            Want::Send { copy, rows } => self.send_last_row(copy, rows, how.arrived),
            Want::Never(_) => false,
            _ => unreachable!("only a service has {arm:?}"),
        };
        fired.then(|| Met::by(choice))
    }

    /// Writes the row that fills a buffer, if that can be sent at once.
    fn send_last_row(&mut self, copy: usize, rows: u64, arrived: Option<u64>) -> bool {
        let output = self.output_of(copy);
        if !self.shared.make_room(1) {
            self.shared.halt();
            return false;
        }
        self.outlets[output].write(arrived.unwrap_or_else(|| self.shared.now()), 1);
        let buffer = self.outlets[output].buffer_for(copy, rows, false);
        let Err(buffer) = self.hand_over(output, copy, buffer, false) else {
            return true;
        };
        self.outlets[output].reopen(&buffer);
        self.shared.free_room(1);
        false
    }

    /// Gives the buffer back unless the copy admits or discards it.
    fn hand_over(
        &mut self,
        output: usize,
        copy: usize,
        buffer: Buffer<Row>,
        may_block: bool,
    ) -> Result<(), Buffer<Row>> {
        let (drops, rows) = (self.process.queue_of(copy).drops, buffer.len());
        let sender = self.outlets[output].sender(copy);
        let result = if may_block && !drops {
            sender.send(buffer).map_err(TrySendError::from)
        } else {
            sender.try_send(buffer)
        };
        match result {
            Ok(()) => {}
            Err(error) if self.shared.is_halted() || (error.is_full() && !drops) => {
                return Err(error.into_inner());
            }
            Err(_) => self.shared.free_room(rows),
        }
        self.outlets[output].sent(copy, rows as u64);
        Ok(())
    }

    fn took(&self, choice: u64, copy: usize, buffer: Buffer<Row>) -> Met {
        self.shared.free_room(buffer.len());
        Met {
            choice,
            taken: Some((self.process.input_of(self.node, copy), buffer)),
        }
    }

    /// Sleeps until a request that was not met might be.
    pub fn wait(&self, request: &Request) {
        let arms = match *request {
            Request::Receive(copies) => copies.iter().copied().map(Want::Receive).collect(),
            Request::Select { ref arms, .. } => arms.clone(),
            Request::Send { copy, rows } => vec![Want::Send { copy, rows }],
            _ => return self.awaited.iter().for_each(|end| _ = end.recv()),
        };
        let (mut select, mut ended_receives) = (Select::new(), 0);
        for &arm in &arms {
            match arm {
                Want::Receive(copy) if has_ended(self.receiver(copy)) => ended_receives += 1,
                // Only this thread could take the rows that stand before the end.
                Want::End(copy) if !self.receiver(copy).is_empty() => {}
                Want::Receive(copy) | Want::End(copy) => _ = select.recv(self.receiver(copy)),
                Want::Send { copy, rows } => {
                    let sender = self.outlets[self.output_of(copy)].sender(copy);
                    select.send(sender, rows as usize);
                }
                _ => {}
            }
        }
        if !select.is_empty() {
            select.ready();
        } else if ended_receives < arms.len() {
            self.sleep_until_halted();
        }
    }

    /// A script that leaves an input open stays its holder, asleep, so that the monitor knows that
    /// nobody will make room in it.
    pub fn linger(&self) {
        if !self.inputs.iter().all(Receiver::is_closed) {
            self.sleep_until_halted();
        }
    }

    fn sleep_until_halted(&self) {
        self.silence.iter().for_each(|(_, end)| _ = end.recv());
    }

    fn receiver(&self, copy: usize) -> &Receiver<Row> {
        &self.inputs[self.process.input_of(self.node, copy)]
    }

    fn output_of(&self, copy: usize) -> usize {
        self.output(self.process.copies()[copy].queue)
    }

    fn output(&self, queue: usize) -> usize {
        let outputs = &self.process.wiring(self.node).outputs;
        let position = outputs.iter().position(|&other| other == queue);
        position.expect("a thread writes only its own outputs")
    }
}

/// Whether a queue was closed, other than by a halt, and has been drained since.
pub(super) fn has_ended<T>(receiver: &Receiver<T>) -> bool {
    receiver.is_closed() && !receiver.is_abandoned() && receiver.is_empty()
}

/// Any of the choices that the data could make.
pub(super) fn decide(decision: Decision, how: &mut Attempt) -> u64 {
    let choices = match decision {
        Decision::Drop { rows } => rows + 1,
        Decision::Route { outputs: ports } | Decision::Merge { inputs: ports } => 2 * ports as u64,
        Decision::Branch { branches } => branches as u64,
        Decision::More => unreachable!("a cursor knows its size"),
    };
    std::iter::repeat_with(|| how.data.u64(..choices))
        .find(|&choice| how.cursor.allows(decision, choice))
        .expect("the draws never run out")
}
