//! Pipelines as data engineers build them, at production size.
//!
//! A pipeline grows by applying patterns to its open streams. Where a pattern needs room in one
//! queue, a careful author gives it, by rule of thumb and not by proof. Half the authors sometimes
//! forget.

use forebay_model::process::{Draft, Hold, Keep, Node, QueueSettings, Read, Rows, Write};

use crate::dice::Dice;

const ROWS: u64 = 1_000_000_000;

/// 20 to 200 nodes, whose main sources have 10^9 rows.
pub fn realistic(dice: &mut Dice) -> Draft {
    pipeline(dice, 175)
}

/// The same shapes, with numbers so small that a plain run is short.
pub fn miniature(dice: &mut Dice) -> Draft {
    let mut draft = pipeline(dice, 45).system(dice.between(1, 2), dice.between(2, 12));
    for queue in draft.queues.values_mut() {
        queue.bufferlen = queue.bufferlen.map(|_| dice.between(1, 3));
        queue.queuelimit = queue.queuelimit.filter(|&limit| limit == 0);
        queue
            .groups
            .iter_mut()
            .for_each(|rows| *rows = dice.between(1, 4));
    }
    for node in &mut draft.nodes {
        (node.threads, node.copies) = (node.threads.min(2), node.copies.min(2));
        if let Rows::Exactly(rows) = &mut node.rows {
            *rows = dice.between(5, 60);
        }
        if let Hold::Rows(rows) = &mut node.hold {
            *rows = dice.between(0, 2).min(*rows);
        }
        if let Write::RoundRobin { chunk } = &mut node.write {
            *chunk = dice.between(1, 2);
        }
    }
    draft
}

fn pipeline(dice: &mut Dice, most_nodes: u64) -> Draft {
    let bufferlen = dice.pick(&[50, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000]);
    let limit = bufferlen * dice.pick(&[2, 4, 10, 20, 20, 50, 100]);
    let nodes = dice.between(20, most_nodes) as usize;
    let mut pipeline = Pipeline {
        forgets: dice.pick(&[0, 25]),
        dice,
        draft: Draft::new("realistic").system(bufferlen, limit),
        queues: 0,
        streams: Vec::new(),
        tables: Vec::new(),
    };
    for _ in 0..pipeline.dice.between(1, 3) {
        let stream = pipeline.source("load", ROWS);
        pipeline.streams.push(stream);
    }
    while pipeline.draft.nodes.len() + pipeline.streams.len() < nodes {
        let stream = pipeline.take_stream();
        let stream = pipeline.pattern(stream, 1);
        pipeline.streams.push(stream);
    }
    for stream in std::mem::take(&mut pipeline.streams) {
        pipeline.add("save", &[stream], 0);
    }
    pipeline.draft
}

struct Pipeline<'a, 'b> {
    dice: &'a mut Dice<'b>,
    draft: Draft,
    /// The chance in percent that a queue which needs room does not get it.
    forgets: u64,
    queues: usize,
    /// The queues that nobody reads yet.
    streams: Vec<String>,
    /// The queues of the lookup tables, and their rows.
    tables: Vec<(String, u64)>,
}

impl Pipeline<'_, '_> {
    fn pattern(&mut self, stream: String, depth: u32) -> String {
        match self.dice.below(if depth > 0 { 100 } else { 58 }) {
            0..=24 => self.transform(stream),
            25..=36 => self.filter(stream),
            37..=41 => self.aggregate(stream),
            42..=43 => self.explode(stream),
            44..=47 => self.by_group(stream),
            48..=57 => self.lookup(stream),
            58..=65 => self.fork_and_zip(stream),
            66..=73 => self.route_and_union(stream),
            74..=76 => self.partition_and_merge(stream),
            77..=82 => self.total_and_join_back(stream),
            83..=86 => self.archive_first(stream),
            87..=93 => self.side_branch(stream),
            _ => self.combine(stream),
        }
    }

    fn transform(&mut self, stream: String) -> String {
        let threads = self.threads();
        self.stage("transform", stream, |node| node.threads = threads)
    }

    fn filter(&mut self, stream: String) -> String {
        let (kept, of) = self
            .dice
            .pick(&[(1, 2), (9, 10), (1, 10), (99, 100), (3, 4), (1, 3)]);
        let keep = self.dice.pick(&[Keep::Any, Keep::Fraction { kept, of }]);
        let threads = self.threads();
        self.stage("filter", stream, |node| {
            (node.keep, node.threads) = (keep, threads)
        })
    }

    fn aggregate(&mut self, stream: String) -> String {
        let of = self.dice.pick(&[10, 100, 1_000, 100_000]);
        let keep = self
            .dice
            .pick(&[Keep::Fraction { kept: 1, of }, Keep::Any, Keep::All]);
        self.stage("aggregate", stream, |node| {
            (node.keep, node.hold) = (keep, Hold::All)
        })
    }

    fn explode(&mut self, stream: String) -> String {
        // Many in a row would pass any count of rows that a machine could process.
        let so_far = self
            .draft
            .nodes
            .iter()
            .filter(|node| node.copies > 1)
            .count();
        let copies = if so_far < 3 {
            self.dice.pick(&[2, 3, 12])
        } else {
            1
        };
        let threads = self.threads();
        self.stage("explode", stream, |node| {
            (node.copies, node.threads) = (copies, threads)
        })
    }

    fn by_group(&mut self, stream: String) -> String {
        let grouped = self.stage("group", stream, |_| {});
        let largest = self.dice.pick(&[12, 360, 5_000]);
        let groups = (0..self.dice.between(1, 4))
            .map(|_| self.dice.between(1, largest))
            .collect();
        self.settings(&grouped).groups = groups;
        self.transform(grouped)
    }

    /// A table may serve several joins, each of which reads it before its main input.
    fn lookup(&mut self, stream: String) -> String {
        let table = if !self.tables.is_empty() && self.dice.percent(30) {
            let (table, rows) = self.dice.pick(&self.tables);
            self.make_room(&table, rows);
            table
        } else {
            let rows = self.dice.pick(&[200, 5_000, 100_000, 3_000_000]);
            let mut table = self.source("table", rows);
            if self.dice.percent(30) {
                table = self.filter(table);
            }
            self.tables.push((table.clone(), rows));
            table
        };
        self.merge("lookup", &[stream, table], Read::Join)
    }

    /// Columns computed side by side. The short branches must cover what the long ones hold.
    fn fork_and_zip(&mut self, stream: String) -> String {
        let width = self.dice.pick(&[2, 2, 3]);
        let branches = self.add("fork", &[stream], width).outputs.clone();
        let (mut ends, mut inside) = (Vec::new(), 0);
        for (index, mut branch) in branches.into_iter().enumerate() {
            for _ in 0..self.dice.between(index.min(1) as u64, 2) {
                let threads = if self.dice.percent(35) {
                    self.threads()
                } else {
                    1
                };
                let hold = self.dice.pick(&[0, 0, 0, 0, 1, 30, 250]);
                branch = self.stage("column", branch, |node| {
                    (node.threads, node.hold) = (threads, Hold::Rows(hold))
                });
                let bufferlen = self.bufferlen(&branch).max(self.draft.bufferlen);
                inside += u64::from(threads) * (hold + 2 * bufferlen);
            }
            ends.push(branch);
        }
        for end in &ends {
            self.make_room(end, inside);
        }
        self.merge("zip", &ends, Read::Zip)
    }

    fn route_and_union(&mut self, stream: String) -> String {
        let write = self.dice.pick(&[Write::Any, Write::Any, Write::All]);
        let width = self.dice.between(2, 3);
        let router = self.add("route", &[stream], width);
        router.write = write;
        let branches = router.outputs.clone();
        let ends: Vec<String> = branches
            .into_iter()
            .map(|branch| self.branch(branch))
            .collect();
        self.merge("union", &ends, Read::Any)
    }

    /// Partitions by key come back by an ordered merge, and those dealt in turn by a zip.
    fn partition_and_merge(&mut self, stream: String) -> String {
        let by_key = self.dice.percent(50);
        let chunk = self.dice.pick(&[1, self.draft.bufferlen]);
        let width = self.dice.between(2, 4);
        let splitter = self.add("partition", &[stream], width);
        splitter.write = if by_key {
            Write::Any
        } else {
            Write::RoundRobin { chunk }
        };
        let mut ends = splitter.outputs.clone();
        for end in &mut ends {
            *end = self.stage("part", end.clone(), |_| {});
            self.make_room(end, if by_key { ROWS } else { 2 * chunk });
        }
        self.merge(
            "merge",
            &ends,
            if by_key { Read::Sorted } else { Read::Zip },
        )
    }

    fn total_and_join_back(&mut self, stream: String) -> String {
        let [main, side] = self.fork(stream);
        let totals = self.aggregate(side);
        self.make_room(&main, ROWS);
        let main = if self.dice.percent(40) {
            self.transform(main)
        } else {
            main
        };
        self.merge("join_back", &[main, totals], Read::Join)
    }

    /// A stage that waits until its rows are archived, or until a table has been refreshed.
    fn archive_first(&mut self, stream: String) -> String {
        let (main, side) = if self.dice.percent(50) {
            let [main, side] = self.fork(stream);
            self.make_room(&main, ROWS);
            (main, side)
        } else {
            (stream, self.source("refresh", 100_000))
        };
        let awaited = self.add("archive", &[side], 0).name.clone();
        self.stage("report", main, |node| node.after = vec![awaited])
    }

    fn side_branch(&mut self, stream: String) -> String {
        let [main, side] = self.fork(stream);
        self.streams.push(side);
        main
    }

    /// Two streams meet, which may have forked long before.
    fn combine(&mut self, stream: String) -> String {
        let other = match self.streams.is_empty() {
            true => self.source("load", ROWS),
            false => self.take_stream(),
        };
        match self.dice.below(5) {
            0 | 1 => self.merge("union", &[stream, other], Read::Any),
            2 => {
                let shared = self.transform(stream);
                self.add("append", &[other], 0).outputs.push(shared.clone());
                shared
            }
            _ => {
                self.make_room(&stream, ROWS);
                match self.dice.percent(25) {
                    true => self.merge("concat", &[other, stream], Read::Concat),
                    false => self.merge("join", &[stream, other], Read::Join),
                }
            }
        }
    }

    fn branch(&mut self, stream: String) -> String {
        (0..self.dice.between(0, 2)).fold(stream, |stream, _| self.pattern(stream, 0))
    }

    fn make_room(&mut self, queue: &str, rows: u64) {
        if rows <= self.draft.queuelimit || self.dice.percent(self.forgets) {
            return;
        }
        let is_unlimited = rows >= ROWS || self.dice.percent(30);
        let limit = rows.next_multiple_of(self.draft.bufferlen) * self.dice.pick(&[1, 2, 10]);
        self.settings(queue).queuelimit = Some(if is_unlimited { 0 } else { limit });
    }

    fn take_stream(&mut self) -> String {
        self.streams
            .swap_remove(self.dice.index(self.streams.len()))
    }

    fn threads(&mut self) -> u32 {
        self.dice.pick(&[1, 1, 1, 1, 2, 4, 4, 8, 8, 12, 16, 30])
    }

    fn settings(&mut self, queue: &str) -> &mut QueueSettings {
        self.draft.queues.entry(queue.to_owned()).or_default()
    }

    fn bufferlen(&self, queue: &str) -> u64 {
        let given = self
            .draft
            .queues
            .get(queue)
            .and_then(|queue| queue.bufferlen);
        given.unwrap_or(self.draft.bufferlen)
    }

    fn source(&mut self, kind: &str, rows: u64) -> String {
        let node = self.add(kind, &[], 1);
        *node = node.clone().rows(rows);
        node.outputs[0].clone()
    }

    fn fork(&mut self, stream: String) -> [String; 2] {
        let threads = self.threads();
        let node = self.add("fork", &[stream], 2);
        node.threads = threads;
        [node.outputs[0].clone(), node.outputs[1].clone()]
    }

    fn stage(&mut self, kind: &str, stream: String, set: impl FnOnce(&mut Node)) -> String {
        let node = self.add(kind, &[stream], 1);
        set(node);
        node.outputs[0].clone()
    }

    fn merge(&mut self, kind: &str, inputs: &[String], read: Read) -> String {
        let threads = if read == Read::Any { self.threads() } else { 1 };
        let node = self.add(kind, inputs, 1);
        (node.read, node.threads) = (read, threads);
        node.outputs[0].clone()
    }

    fn add(&mut self, kind: &str, inputs: &[String], outputs: u64) -> &mut Node {
        let name = format!("{kind}{}", self.draft.nodes.len());
        let outputs: Vec<String> = (0..outputs).map(|_| self.queue()).collect();
        self.draft
            .nodes
            .push(Node::new(name).inputs(inputs).outputs(outputs));
        self.draft.nodes.last_mut().unwrap()
    }

    fn queue(&mut self) -> String {
        self.queues += 1;
        let name = format!("q{}", self.queues);
        if self.dice.percent(8) {
            let bufferlen = self.dice.pick(&[50, 100, 128, 250, 1_000, 4_096, 10_000]);
            self.settings(&name).bufferlen = Some(bufferlen);
        }
        if self.dice.percent(3) {
            self.settings(&name).queuelimit = Some(0);
        }
        name
    }
}
