//! One copy of a queue as Promela channels.
//!
//! SPIN reduces its search best where `xr` and `xs` hold, and they forbid looking at a channel's
//! length. So where one thread writes and one reads, the end travels as a buffer of no rows, and
//! the reader reports each buffer taken on a second channel. The sender counts for itself, and its
//! count is only ever late. Any other copy has a global count of the rows waiting.

use forebay_model::process::{Queue, Step};
use forebay_model::{Node, Process};

use super::link::Link;
use super::queries::has_step;
use super::size::{TooLargeForSpin, at_most};
use super::syntax::{atomic, comment_text, guarded, one_of, repeat_while, sequence, when};

/// The default length of the channel of a queue with no limit.
pub(super) const UNLIMITED_SLOTS: u64 = 255;
/// Every state holds every slot, so a longer channel leaves room for too few states.
const MOST_SLOTS: u64 = 65_535;

pub(super) struct Buffers<'a> {
    id: usize,
    /// Whether `xr` and `xs` hold.
    exclusive: bool,
    queue: &'a Queue,
    queue_index: usize,
    /// The first. Where there are more, none has a script.
    reader: &'a Node,
    slots: u64,
}

/// Whether the node's script could notice news of the queue being late.
fn looks_at(node: &Node, queue: &str) -> bool {
    has_step(node, |step| match step {
        Step::CloseInput(name) => name == queue,
        Step::Select { arms, .. } => arms
            .iter()
            .any(|arm| arm.on.queue().is_some_and(|named| named == queue)),
        _ => false,
    })
}

/// The most buffers that can wait, and one more for the end.
fn slots(queue: &Queue, writers: &[&Node]) -> u64 {
    let flushes = |node: &&Node| {
        has_step(
            node,
            |step| matches!(step, Step::Flush(name) if *name == queue.name),
        )
    };
    let partial: u64 = writers.iter().map(|node| u64::from(node.threads)).sum();
    match queue.limit {
        0 => UNLIMITED_SLOTS + queue.initial.div_ceil(queue.bufferlen),
        limit if writers.iter().any(flushes) => limit + 1,
        limit => limit.min(limit / queue.bufferlen + partial + u64::from(queue.initial > 0)) + 1,
    }
}

impl<'a> Buffers<'a> {
    /// `spare_channels` are those that SPIN has left for reporting back.
    pub fn new(
        process: &'a Process,
        id: usize,
        spare_channels: &mut usize,
    ) -> Result<Self, TooLargeForSpin> {
        let copy = &process.copies()[id];
        let (queue, reader) = (process.queue_of(id), &process.nodes()[copy.reader]);
        let writers: Vec<&Node> = queue.writers.iter().map(|&n| &process.nodes()[n]).collect();
        let is_simple = |node: &Node| node.threads == 1 && !looks_at(node, &queue.name);
        let exclusive = matches!(writers[..], [writer] if is_simple(writer))
            && is_simple(reader)
            && !process.is_service()
            && !queue.split
            && !queue.drops
            && queue.initial == 0
            && *spare_channels > 0;
        *spare_channels -= usize::from(exclusive);
        let slots = slots(queue, &writers);
        let what = format!("the number of buffers in queue `{}`", queue.name);
        at_most(&what, slots - 1, MOST_SLOTS - 1)?;
        Ok(Self {
            id,
            exclusive,
            queue,
            queue_index: copy.queue,
            reader,
            slots,
        })
    }

    fn reports_back(&self) -> bool {
        self.exclusive && self.queue.limit > 0
    }

    fn can_be_closed(&self) -> bool {
        has_step(
            self.reader,
            |step| matches!(step, Step::CloseInput(name) if *name == self.queue.name),
        )
    }

    fn admits(&self, rows: &str) -> String {
        match (self.id, self.queue.limit) {
            (_, 0) => "true".into(),
            (id, limit) => format!("(waiting{id} == 0 || waiting{id} + {rows} <= {limit})"),
        }
    }

    fn is_line_clear(&self) -> String {
        match (self.id, self.can_be_closed()) {
            (id, true) => format!("(!has_head{id} || given_up{id})"),
            (id, false) => format!("!has_head{id}"),
        }
    }

    /// A full channel must not pass for a full queue.
    fn put(&self, rows: &str) -> String {
        match (self.id, self.queue.limit) {
            (id, 0) => format!("assert(nfull(copy{id})); copy{id}!{rows}"),
            (id, _) => format!("copy{id}!{rows}"),
        }
    }
}

impl Link for Buffers<'_> {
    fn id(&self) -> usize {
        self.id
    }

    fn is_exclusive(&self) -> bool {
        self.exclusive
    }

    fn bytes(&self) -> u64 {
        2 * (16 + 4 * self.slots)
    }

    fn declaration(&self, _: &Process) -> String {
        let Self { id, queue, .. } = self;
        let rows = match queue.largest_buffer() {
            ..=255 => "byte",
            256..=32_767 => "short",
            _ => "int",
        };
        let slots = match (queue.limit, self.slots - self.slots.min(UNLIMITED_SLOTS)) {
            (0, 0) => "SLOTS".to_owned(),
            (0, initial) => format!("SLOTS + {initial}"),
            _ => self.slots.to_string(),
        };
        let mut code = format!("chan copy{id} = [{slots}] of {{ {rows} }};");
        if self.reports_back() {
            code += &format!(" chan taken{id} = [{slots}] of {{ {rows} }};");
        }
        if !self.exclusive {
            code += &format!(" int waiting{id};");
        }
        if queue.has_line {
            code += &format!(" bool has_head{id};");
        }
        if self.can_be_closed() {
            code += &format!(" bool given_up{id};");
        }
        let others = if queue.split { " and others" } else { "" };
        let (queue, reader) = (comment_text(&queue.name), comment_text(&self.reader.name));
        format!("{code} /* {queue}, for {reader}{others} */")
    }

    fn reader_locals(&self) -> String {
        let id = self.id;
        match (self.exclusive, self.reports_back()) {
            (_, true) => format!("int hand{id}; bool ended{id}; xr copy{id}; xs taken{id}"),
            (true, _) => format!("int hand{id}; bool ended{id}; xr copy{id}"),
            _ => format!("int hand{id}"),
        }
    }

    fn writer_locals(&self) -> String {
        let id = self.id;
        match (self.exclusive, self.reports_back()) {
            (_, true) => format!("int unreported{id}; xs copy{id}; xr taken{id}"),
            (true, _) => format!("xs copy{id}"),
            _ => String::new(),
        }
    }

    fn fill(&self) -> String {
        let (id, initial) = (self.id, self.queue.initial);
        if initial == 0 {
            return String::new();
        }
        let rows = format!("MIN({}, {initial} - waiting{id})", self.queue.bufferlen);
        repeat_while(
            &format!("waiting{id} < {initial}"),
            format!("copy{id}!{rows}; waiting{id} = waiting{id} + {rows}"),
        )
    }

    /// Not for an exclusive channel.
    fn can_send(&self, rows: &str) -> String {
        if self.queue.drops {
            "true".into()
        } else if self.queue.has_line {
            format!("({} && {})", self.is_line_clear(), self.admits(rows))
        } else {
            self.admits(rows)
        }
    }

    fn send(&self, rows: &str) -> String {
        let (id, limit) = (self.id, self.queue.limit);
        if self.reports_back() {
            let wait = repeat_while(
                &format!("unreported{id} > 0 && unreported{id} + {rows} > {limit}"),
                format!("taken{id}?back; unreported{id} = unreported{id} - back; back = 0"),
            );
            return format!("{wait};\ncopy{id}!{rows}; unreported{id} = unreported{id} + {rows}");
        }
        if self.exclusive {
            return self.put(rows);
        }
        let mut put = format!("{}; waiting{id} = waiting{id} + {rows}", self.put(rows));
        if self.queue.drops {
            put = when(&self.admits(rows), put);
        }
        if self.can_be_closed() {
            put = when(&format!("!given_up{id}"), put);
        }
        if self.queue.has_line {
            // Where the buffer does not fit, SPIN lets others run, who find the line taken.
            let head = format!(
                "has_head{id} = true; {}; has_head{id} = false",
                self.admits(rows)
            );
            let wait = when(&format!("!{}", self.admits(rows)), head);
            return atomic(guarded(&self.is_line_clear(), sequence([wait, put])));
        }
        atomic(guarded(&self.can_send(rows), put))
    }

    fn mark_end(&self) -> String {
        if self.exclusive {
            self.put("0")
        } else {
            String::new()
        }
    }

    /// Not for an exclusive channel.
    fn can_receive(&self) -> String {
        format!("waiting{} > 0", self.id)
    }

    fn take(&self, rows: &str) -> String {
        let id = self.id;
        match (self.exclusive, self.reports_back()) {
            (_, true) => format!("copy{id}?{rows}; taken{id}!{rows}; ended{id} = ({rows} == 0)"),
            (true, _) => format!("copy{id}?{rows}; ended{id} = ({rows} == 0)"),
            _ => format!(
                "atomic {{ waiting{id} > 0 -> copy{id}?{rows}; waiting{id} = waiting{id} - {rows} }}"
            ),
        }
    }

    fn has_ended(&self) -> String {
        let (id, queue) = (self.id, self.queue_index);
        match (self.exclusive, self.can_be_closed()) {
            (true, _) => format!("ended{id}"),
            (_, true) => format!("(given_up{id} || waiting{id} == 0 && writers{queue} == 0)"),
            _ => format!("(waiting{id} == 0 && writers{queue} == 0)"),
        }
    }

    fn fetch(&self) -> String {
        let (id, take) = (self.id, self.take(&format!("hand{}", self.id)));
        match self.exclusive {
            true => when(&format!("hand{id} == 0 && !ended{id}"), take),
            false => when(&format!("hand{id} == 0"), one_of([take, self.has_ended()])),
        }
    }

    fn close(&self) -> String {
        let id = self.id;
        atomic(sequence([
            format!("given_up{id} = true; hand{id} = 0"),
            repeat_while(&format!("len(copy{id}) > 0"), format!("copy{id}?_")),
            format!("waiting{id} = 0"),
        ]))
    }
}
