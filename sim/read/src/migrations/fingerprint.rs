//! The hash by which a witness of version 1 names its process.
//!
//! Stored witnesses hold this value, so it must never change. What release 0.1.0 did not know needs
//! no place in it, since nothing is proved by it: a replay checks every move.

use forebay_model::process::{
    Capacity, Event, Hold, Keep, Like, Node, Passes, Process, Read, Step, Write,
};

/// The 64-bit FNV-1a hash, whose definition does not vary with the release or the machine.
struct Hash(u64);

/// Leaves out the process's name, its sizes and where its settings came from.
pub(super) fn of(process: &Process) -> String {
    let mut hash = Hash(0xcbf2_9ce4_8422_2325);
    for queue in process.queues() {
        hash.text(&queue.name)
            .numbers(&[
                queue.bufferlen,
                queue.limit,
                queue.drops.into(),
                queue.initial,
            ])
            .numbers(&queue.groups);
        if queue.split {
            hash.text("split");
        }
        if queue.has_line {
            hash.text("fair");
        }
        if let Some(capacity) = queue.capacity {
            let like = process.draft().like == Some(Like::Go);
            hash.text("channel")
                .numbers(&[like.into(), (capacity == Capacity::Unbounded).into()]);
        }
    }
    for (name, permits) in &process.draft().permits {
        hash.text("permits").text(name).numbers(&[permits.count]);
    }
    for (name, variable) in &process.draft().variables {
        hash.text("variable")
            .text(name)
            .numbers(&[variable.first as u64]);
    }
    process.nodes().iter().for_each(|node| hash.node(node));
    format!("{:016x}", hash.0)
}

impl Hash {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
        self
    }

    fn numbers(&mut self, numbers: &[u64]) -> &mut Self {
        [numbers.len() as u64]
            .iter()
            .chain(numbers)
            .fold(self, |hash, number| hash.bytes(&number.to_le_bytes()))
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.numbers(&[text.len() as u64]).bytes(text.as_bytes())
    }

    fn node(&mut self, node: &Node) {
        self.text(&node.name);
        for names in [&node.inputs, &node.outputs, &node.after] {
            names
                .iter()
                .fold(self.numbers(&[names.len() as u64]), |hash, name| {
                    hash.text(name)
                });
        }
        let read = match node.read {
            Read::Any => 0,
            Read::Concat => 1,
            Read::Join => 2,
            Read::Zip => 3,
            Read::Sorted => 4,
            _ => 5,
        };
        self.numbers(&[read, node.threads.into(), node.skip, node.copies]);
        match node.keep {
            Keep::All => self.numbers(&[]),
            Keep::Any => self.numbers(&[0]),
            Keep::Fraction { kept, of } => self.numbers(&[kept, of]),
            _ => self,
        };
        match node.hold {
            Hold::All => self.numbers(&[]),
            Hold::Rows(rows) => self.numbers(&[rows]),
            _ => self,
        };
        match node.write {
            Write::All => self.numbers(&[]),
            Write::Any => self.numbers(&[0]),
            Write::RoundRobin { chunk } => self.numbers(&[chunk]),
            _ => self,
        };
        if node.daemon {
            self.text("daemon");
        }
        if let Some(most) = node.most {
            self.text("most").numbers(&[most]);
        }
        if (node.read, node.passes) == (Read::Join, Passes::Largest) {
            self.text("passes largest");
        }
        node.script.iter().for_each(|steps| _ = self.steps(steps));
    }

    fn steps(&mut self, steps: &[Step]) -> &mut Self {
        steps
            .iter()
            .fold(self.numbers(&[steps.len() as u64]), Self::step)
    }

    fn event(&mut self, event: &Event) -> &mut Self {
        match event {
            Event::Receive(queue) => self.numbers(&[0]).text(queue),
            Event::Send(queue) => self.numbers(&[1]).text(queue),
            Event::End(queue) => self.numbers(&[2]).text(queue),
            Event::Acquire { permits, count } => self.numbers(&[3, *count]).text(permits),
            Event::When {
                variable,
                is,
                value,
            } => self
                .numbers(&[4, *value as u64])
                .text(variable)
                .text(is.as_str()),
            Event::Default => self.numbers(&[5]),
            Event::Timeout => self.numbers(&[6]),
            _ => self,
        }
    }

    fn step(&mut self, step: &Step) -> &mut Self {
        match step {
            Step::Receive { queue, rows } => self.numbers(&[0, *rows]).text(queue),
            Step::Drain(queue) => self.numbers(&[1]).text(queue),
            Step::Send { queue, rows } => self.numbers(&[2, *rows]).text(queue),
            Step::Flush(queue) => self.numbers(&[3]).text(queue),
            Step::CloseOutput(queue) => self.numbers(&[4]).text(queue),
            Step::CloseInput(queue) => self.numbers(&[5]).text(queue),
            Step::Acquire { permits, count } => self.numbers(&[12, *count]).text(permits),
            Step::Release { permits, count } => self.numbers(&[13, *count]).text(permits),
            Step::Start(node) => self.numbers(&[14]).text(node),
            Step::Spawn(node) => self.numbers(&[15]).text(node),
            Step::Wait(nodes) => nodes
                .iter()
                .fold(self.numbers(&[16, nodes.len() as u64]), |hash, node| {
                    hash.text(node)
                }),
            Step::Set { variable, value } => self.numbers(&[17, *value as u64]).text(variable),
            Step::Add { variable, amount } => self.numbers(&[18, *amount as u64]).text(variable),
            Step::Stop => self.numbers(&[6]),
            Step::Break => self.numbers(&[7]),
            Step::Repeat { times, body } => {
                self.numbers(&[8]).numbers(times.as_slice()).steps(body)
            }
            Step::Each { queue, rows, body } => self.numbers(&[9, *rows]).text(queue).steps(body),
            Step::Select { priority, arms } => arms.iter().fold(
                self.numbers(&[10, (*priority).into(), arms.len() as u64]),
                |hash, arm| hash.event(&arm.on).steps(&arm.then),
            ),
            Step::Choose(branches) => branches
                .iter()
                .fold(self.numbers(&[11, branches.len() as u64]), |hash, steps| {
                    hash.steps(steps)
                }),
            _ => self,
        }
    }
}
