//! A thread's outputs: their open buffers, the `write` key, and the end.

use forebay_model::process::{Queue, Step};
use forebay_model::routine::Spread;

use super::launch;
use super::link::{Link, Offer};
use super::queries::has_step;
use super::syntax::{atomic, guarded, one_of, repeat_while, sequence, when};
use super::thread::Thread;

pub(super) struct Output<'a> {
    id: usize,
    pub queue: &'a Queue,
    copies: Vec<&'a dyn Link>,
    can_be_closed: bool,
}

impl Thread<'_> {
    pub fn outputs(&self) -> Vec<Output<'_>> {
        let output = |&id: &usize| {
            let queue = &self.process.queues()[id];
            let closes =
                |step: &Step| matches!(step, Step::CloseOutput(name) if *name == queue.name);
            Output {
                id,
                queue,
                copies: queue
                    .copies
                    .iter()
                    .map(|&copy| &*self.links[copy] as _)
                    .collect(),
                can_be_closed: has_step(self.node, closes),
            }
        };
        self.process
            .wiring(self.index)
            .outputs
            .iter()
            .map(output)
            .collect()
    }

    pub fn writing_locals(&self) -> String {
        let takes_turns = matches!(self.routine.spread, Spread::InTurn { .. });
        let turns = takes_turns.then(|| "int turn, rows_of_turn".to_owned());
        sequence(
            turns
                .into_iter()
                .chain(self.outputs().iter().map(Output::locals)),
        )
    }

    /// Writes `todo` rows.
    pub fn emit(&self) -> String {
        let outputs = self.outputs();
        let each = outputs.iter().map(std::slice::from_ref);
        let stretch = match self.routine.spread {
            _ if outputs.is_empty() => return "todo = 0".into(),
            Spread::All => write_stretch(&outputs, "todo"),
            Spread::Routed => one_of(each.map(|output| write_stretch(output, "1"))),
            Spread::InTurn { chunk } => {
                let most = format!("MIN(todo, {chunk} - rows_of_turn)");
                let turn = |(turn, output)| {
                    guarded(&format!("turn == {turn}"), write_stretch(output, &most))
                };
                sequence([
                    one_of(each.enumerate().map(turn)),
                    format!("rows_of_turn = (rows_of_turn + stretch) % {chunk}"),
                    format!("turn = (turn + (rows_of_turn == 0)) % {}", outputs.len()),
                ])
            }
        };
        until_written(stretch)
    }

    /// Whatever a script could see of the end happens at once. The marks on exclusive channels
    /// follow, which is no different from their readers being slow.
    pub fn finish(&self) -> String {
        let outputs = self.outputs();
        let at_once = sequence([
            sequence(outputs.iter().map(Output::count_end)),
            sequence(self.inputs().map(Link::reader_finished)),
            launch::finish(self.process, self.index),
        ]);
        sequence([
            sequence(outputs.iter().map(Output::flush)),
            if at_once.is_empty() {
                at_once
            } else {
                atomic(at_once)
            },
            sequence(outputs.iter().map(Output::mark_end)),
        ])
    }
}

fn until_written(stretch: String) -> String {
    repeat_while(
        "todo > 0",
        sequence([stretch, "todo = todo - stretch; stretch = 0".into()]),
    )
}

/// Writes up to `most` rows to each output, and stops at the first row that sends a buffer.
fn write_stretch(outputs: &[Output], most: &str) -> String {
    sequence([
        format!("stretch = {most}"),
        sequence(outputs.iter().map(Output::shorten_stretch)),
        sequence(outputs.iter().map(Output::add_stretch)),
    ])
}

impl Output<'_> {
    fn locals(&self) -> String {
        let id = self.id;
        let mut code = format!("int open{id}");
        if let Some(first) = self.queue.groups.first() {
            code += &format!("; int group{id}; int rest{id} = {first}; bool due{id}");
        }
        if self.can_be_closed {
            code += &format!("; bool closed{id}");
        }
        sequence(
            [code]
                .into_iter()
                .chain(self.copies.iter().map(|copy| copy.writer_locals())),
        )
    }

    fn unless_closed(&self, code: String) -> String {
        match self.can_be_closed && !code.is_empty() {
            true => when(&format!("!closed{}", self.id), code),
            false => code,
        }
    }

    fn shorten_stretch(&self) -> String {
        let (id, bufferlen) = (self.id, self.queue.bufferlen);
        match self.queue.groups.is_empty() {
            true => format!("stretch = MIN(stretch, {bufferlen} - open{id})"),
            false => format!("stretch = (due{id} -> 1 : MIN(stretch, rest{id}))"),
        }
    }

    fn add_stretch(&self) -> String {
        let (
            id,
            Queue {
                bufferlen, groups, ..
            },
        ) = (self.id, self.queue);
        let add = format!("open{id} = open{id} + stretch");
        if groups.is_empty() {
            return sequence([add, when(&format!("open{id} == {bufferlen}"), self.send())]);
        }
        let size = |(group, size)| format!("group{id} == {group} -> rest{id} = {size}");
        let next_group = sequence([
            format!("due{id} = (open{id} >= {bufferlen})"),
            format!("group{id} = (group{id} + 1) % {}", groups.len()),
            one_of(groups.iter().enumerate().map(size)),
        ]);
        sequence([
            when(
                &format!("due{id}"),
                sequence([format!("due{id} = false"), self.send()]),
            ),
            format!("{add}; rest{id} = rest{id} - stretch"),
            when(&format!("rest{id} == 0"), next_group),
        ])
    }

    fn send(&self) -> String {
        let open = format!("open{}", self.id);
        let copies = self.copies.iter().map(|copy| copy.send(&open));
        sequence(copies.chain([format!("{open} = 0")]))
    }

    pub fn write(&self, rows: u64) -> String {
        let write = until_written(write_stretch(std::slice::from_ref(self), "todo"));
        self.unless_closed(sequence([format!("todo = {rows}"), write]))
    }

    /// The condition that a row can be written without waiting.
    pub fn has_room(&self) -> String {
        let (id, bufferlen) = (self.id, self.queue.bufferlen);
        let admitted = self
            .copies
            .first()
            .map_or("true".into(), |copy| copy.can_send(&bufferlen.to_string()));
        let closed = if self.can_be_closed {
            format!("closed{id} || ")
        } else {
            String::new()
        };
        format!("({closed}open{id} + 1 < {bufferlen} || {admitted})")
    }

    /// See [`Link::meeting`].
    pub fn meeting(&self, allowed: &str, has_default: bool) -> Option<String> {
        let allowed = match self.can_be_closed {
            true => &format!("{allowed} && !closed{}", self.id),
            false => allowed,
        };
        self.copies.first()?.meeting(&Offer {
            sends: true,
            allowed,
            has_default,
        })
    }

    pub fn flush(&self) -> String {
        when(&format!("open{} > 0", self.id), self.send())
    }

    pub fn close(&self) -> String {
        // It is the same from either side, and leaves this thread's `closed` alone: later sends panic.
        if let Some(channel) = self.copies.iter().find(|copy| copy.is_closed_for_all()) {
            return channel.close();
        }
        sequence([
            self.flush(),
            self.count_end(),
            self.mark_end(),
            format!("closed{} = true", self.id),
        ])
    }

    fn count_end(&self) -> String {
        match self.copies.iter().all(|copy| copy.is_exclusive()) {
            true => String::new(),
            false => self.unless_closed(format!("writers{}--", self.id)),
        }
    }

    fn mark_end(&self) -> String {
        self.unless_closed(sequence(self.copies.iter().map(|copy| copy.mark_end())))
    }
}
