//! A process with the plain node keys, written out as real code from the rules alone. The benchmark runs it too.

use std::collections::BTreeMap;

use forebay_model::process::{Draft, Hold, Keep, Node, Passes, Read, Rows, Write};

use super::forebay::{
    self, Buffer, ByKey, Options, Reader, Receiver, Select, Sender, TryRecvError, Writer,
};
use super::{choose, thread};

/// A row is the number of its group.
type Row = u64;
type Key = fn(&Row) -> Row;

/// The sources of any size have so many `rows`.
pub fn run(draft: &Draft, rows: u64) {
    let (mut copies, mut shared) = (BTreeMap::<&str, Vec<Sender<Row>>>::new(), BTreeMap::new());
    let mut inputs = Vec::new();
    for node in &draft.nodes {
        let open = |name| {
            let mut new = || {
                let (tx, rx) = forebay::queue(options(draft, name));
                copies.entry(name).or_default().push(tx);
                rx
            };
            match draft.queues.get(name).is_some_and(|own| own.split) {
                true => shared.entry(name).or_insert_with(new).clone(),
                false => new(),
            }
        };
        inputs.push(Vec::from_iter(
            node.inputs.iter().map(String::as_str).map(open),
        ));
    }
    // A node has finished when its queue of nothing ends.
    let (running, finished): (Vec<_>, Vec<_>) = draft
        .nodes
        .iter()
        .map(|_| forebay::unbounded::<()>())
        .unzip();
    let mut threads = Vec::new();
    for ((node, inputs), running) in draft.nodes.iter().zip(inputs).zip(running) {
        let awaited = (draft.nodes.iter().zip(&finished))
            .filter(|(other, _)| node.after.contains(&other.name));
        let awaited: Vec<_> = awaited.map(|(_, finished)| finished.clone()).collect();
        for _ in 0..node.threads {
            let senders = |name: &String| copies.get(name.as_str()).cloned().unwrap_or_default();
            let held_open = (
                running.clone(),
                Vec::from_iter(node.outputs.iter().map(senders)),
            );
            let outputs = node
                .outputs
                .iter()
                .map(|name| Output::new(draft, name, senders(name)));
            let worker = Worker {
                node: node.clone(),
                outputs: outputs.collect(),
                ..Worker::idle()
            };
            let (inputs, awaited) = (inputs.clone(), awaited.clone());
            let thread = thread::Builder::new()
                .name(node.name.clone())
                .spawn(move || {
                    awaited.iter().for_each(|finished| drop(finished.recv()));
                    worker.work(inputs, rows);
                    drop(held_open);
                });
            threads.push(thread.unwrap());
        }
    }
    drop((copies, shared));
    threads
        .into_iter()
        .for_each(|thread| thread.join().unwrap());
}

fn options(draft: &Draft, queue: &str) -> Options {
    let own = draft.queues.get(queue).cloned().unwrap_or_default();
    Options::new()
        .buffer_len(own.bufferlen.unwrap_or(draft.bufferlen) as usize)
        .limit(own.queuelimit.unwrap_or(draft.queuelimit) as usize)
        .fair(own.fair.unwrap_or(draft.fair))
}

enum Copy {
    Plain(Writer<Row>),
    Grouped(Writer<Row, ByKey<Key, Row>>),
}

struct Output {
    copies: Vec<Copy>,
    groups: Vec<u64>,
    group: Row,
    rows_in_group: u64,
}

impl Output {
    fn new(draft: &Draft, queue: &str, senders: Vec<Sender<Row>>) -> Self {
        let groups = draft
            .queues
            .get(queue)
            .map(|own| own.groups.clone())
            .unwrap_or_default();
        let copy = |sender: Sender<Row>| match groups.is_empty() {
            true => Copy::Plain(sender.into_writer()),
            false => Copy::Grouped(sender.into_grouped_writer(Row::clone)),
        };
        Self {
            copies: senders.into_iter().map(copy).collect(),
            groups,
            group: 0,
            rows_in_group: 0,
        }
    }

    fn write(&mut self) {
        if !self.groups.is_empty()
            && self.rows_in_group == self.groups[self.group as usize % self.groups.len()]
        {
            (self.group, self.rows_in_group) = (self.group + 1, 0);
        }
        self.rows_in_group += 1;
        for copy in &mut self.copies {
            match copy {
                Copy::Plain(writer) => writer.push(self.group).unwrap(),
                Copy::Grouped(writer) => writer.push(self.group).unwrap(),
            }
        }
    }

    fn finish(self) {
        for copy in self.copies {
            match copy {
                Copy::Plain(writer) => writer.finish().unwrap(),
                Copy::Grouped(writer) => writer.finish().unwrap(),
            }
        }
    }
}

struct Worker {
    node: Node,
    outputs: Vec<Output>,
    passed: u64,
    kept: u64,
    held: u64,
    emitted: u64,
}

impl Worker {
    fn idle() -> Self {
        Self {
            node: Node::new(""),
            outputs: Vec::new(),
            passed: 0,
            kept: 0,
            held: 0,
            emitted: 0,
        }
    }

    fn work(mut self, inputs: Vec<Receiver<Row>>, rows: u64) {
        match (self.node.read, self.node.rows) {
            (_, Rows::Exactly(rows)) if inputs.is_empty() => self.pass(rows),
            _ if inputs.is_empty() => self.pass(rows),
            (Read::Any, _) if inputs.len() > 1 => self.read_any(&inputs),
            (Read::Any | Read::Concat, _) => inputs
                .iter()
                .flatten()
                .for_each(|buffer| self.pass_all(buffer)),
            (Read::Join, _) => self.join(&inputs),
            _ => self.read_in_step(inputs),
        }
        (0..self.held).for_each(|_| self.emit());
        self.outputs.into_iter().for_each(Output::finish);
    }

    fn read_any(&mut self, inputs: &[Receiver<Row>]) {
        let mut select = Select::new();
        inputs.iter().for_each(|input| _ = select.recv(input));
        while !select.is_empty() {
            let ready = select.ready();
            match inputs[ready].try_recv() {
                Ok(buffer) => self.pass_all(buffer),
                Err(TryRecvError::Empty) => {}
                Err(_) => select.remove(ready),
            }
        }
    }

    fn join(&mut self, inputs: &[Receiver<Row>]) {
        let size = |input: &Receiver<Row>| input.iter().map(|buffer| buffer.len() as u64).sum();
        let largest: u64 = inputs[1..].iter().rev().map(size).max().unwrap_or(0);
        inputs[0].iter().for_each(|buffer| self.pass_all(buffer));
        if self.node.passes == Passes::Largest {
            self.pass(largest.saturating_sub(self.passed));
        }
    }

    fn read_in_step(&mut self, inputs: Vec<Receiver<Row>>) {
        let mut open: Vec<Reader<Row>> = inputs.into_iter().map(Receiver::into_reader).collect();
        open.retain_mut(|input| input.next().is_some());
        while !open.is_empty() {
            self.pass(1);
            let passed = (self.node.read == Read::Sorted).then(|| choose(open.len()));
            let mut numbers = 0..;
            open.retain_mut(|input| {
                passed.is_some() && numbers.next() != passed || input.next().is_some()
            });
        }
    }

    fn pass_all(&mut self, buffer: Buffer<Row>) {
        self.pass(buffer.len() as u64);
    }

    fn pass(&mut self, rows: u64) {
        for _ in 0..rows {
            self.passed += 1;
            let is_kept = (self.passed - 1)
                .checked_sub(self.node.skip)
                .is_some_and(|index| match self.node.keep {
                    Keep::Fraction { kept, of } => index % of < kept,
                    Keep::Any => choose(2) == 0,
                    _ => true,
                });
            if is_kept && self.node.most.is_none_or(|most| self.kept < most) {
                self.kept += 1;
                (0..self.node.copies).for_each(|_| self.hold());
            }
        }
    }

    fn hold(&mut self) {
        match self.node.hold {
            Hold::Rows(rows) if self.held == rows => self.emit(),
            _ => self.held += 1,
        }
    }

    fn emit(&mut self) {
        let count = self.outputs.len();
        match self.node.write {
            _ if count == 0 => {}
            Write::RoundRobin { chunk } => {
                self.outputs[(self.emitted / chunk) as usize % count].write()
            }
            Write::Any => self.outputs[choose(count)].write(),
            _ => self.outputs.iter_mut().for_each(Output::write),
        }
        self.emitted += 1;
    }
}
