//! The file that one run of a program leaves. docs/recording.md has its layout.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use forebay::record::format::{self, Act, Outcome, Sort, actor, given_up, header, kind, tally};
use forebay_model::process::Place;
use forebay_model::words::number;

use crate::error::Error;
use crate::limits;

const WORD: usize = size_of::<u64>();
/// A reader that comes so many calls after its channel was made is not late, however short the run.
const FEW_CALLS: u64 = 8;

/// A place in the program's source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub file: Arc<str>,
    pub line: u64,
    pub column: u64,
}

/// A channel or a queue, as one run made it.
#[derive(Clone, Debug)]
pub struct Made {
    pub site: Site,
    /// How many were made at that site before it.
    pub ordinal: u64,
    /// What the program asked for, whatever the run's plan gave it. `None` is unbounded.
    pub capacity: Option<u64>,
    /// 0 unless it is Forebay's own queue.
    pub buffer_len: u64,
    pub name: Arc<str>,
    pub sort: Sort,
    pub totals: Totals,
}

/// What a channel saw in a whole run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub sent: u64,
    pub received: u64,
    /// The sends that gave up for want of room.
    pub shed: u64,
    /// The most sends that were under way at once.
    pub most_sending: u64,
    /// No receiver turned to it until its senders were done, or for most of the run.
    pub was_unread: bool,
}

/// One call of a channel.
#[derive(Clone, Debug)]
pub struct Event {
    /// An index into [`Recording::channels`].
    pub channel: usize,
    pub act: Act,
    pub outcome: Outcome,
    pub rows: u64,
    pub site: Option<Site>,
}

/// A thread or a task.
#[derive(Clone, Debug)]
pub struct Actor {
    pub name: Arc<str>,
    pub is_task: bool,
    /// The system's number for its thread, or 0.
    pub thread: u64,
    pub has_ended: bool,
    /// It ran several futures side by side.
    pub is_concurrent: bool,
    /// How many actors did just this.
    pub copies: u64,
    /// The call that it was in when the run ended, as an index into [`Recording::events`].
    pub waiting: Option<usize>,
    /// What it did, likewise. Of misses that repeat, one round is kept.
    pub history: Vec<usize>,
}

/// What the threads and tasks of one run did to its channels.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub channels: Vec<Made>,
    pub events: Vec<Event>,
    pub actors: Vec<Actor>,
}

impl Site {
    pub fn place(&self) -> Place {
        Place {
            file: Path::new(&*self.file).into(),
            line: self.line as usize,
            column: self.column as usize,
            width: 1,
        }
    }

    /// The file's own name and the line, which names a channel or a thread.
    pub fn short(&self) -> String {
        let file = self.file.rsplit(['/', '\\']).next().unwrap_or_default();
        format!("{file}:{}", self.line)
    }
}

impl Actor {
    /// Its thread's name, or else one from the `first` line at which it works.
    pub fn title(&self, first: Option<&Site>) -> String {
        let at = first.map(Site::short).unwrap_or_default();
        match self.name.trim() {
            "" if self.is_task => format!("task@{at}"),
            "" => format!("thread@{at}"),
            given => given.to_owned(),
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The first `count` words of a file.
fn read_words(path: &Path, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let most = count.saturating_mul(WORD as u64);
    File::open(path)?
        .take(most.min(format::MOST_BYTES as u64))
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn header_word(path: &Path, index: usize) -> io::Result<u64> {
    let words = words(&read_words(path, header::WORDS as u64)?);
    Ok(words.get(index).copied().unwrap_or(0))
}

/// As much of a file as its header says is in use.
fn read_used(path: &Path) -> Result<Vec<u8>, Error> {
    header_word(path, header::USED)
        .and_then(|used| read_words(path, used.max(header::WORDS as u64)))
        .map_err(|why| Error::new(format!("cannot read {}: {why}", path.display())))
}

fn words(bytes: &[u8]) -> Vec<u64> {
    let whole = bytes.as_chunks::<WORD>().0.iter();
    whole.copied().map(u64::from_le_bytes).collect()
}

impl Recording {
    /// A number that grows for as long as a running program gets anything through a channel.
    pub fn progress(path: &Path) -> u64 {
        header_word(path, header::PROGRESS).unwrap_or(0)
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::parse(&read_used(path)?)
    }

    /// With one round of each loop in its histories, so that the length of the run is no limit.
    pub fn outline(path: &Path) -> Result<Self, Error> {
        Self::read(&read_used(path)?, true)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::read(bytes, false)
    }

    fn read(bytes: &[u8], is_outline: bool) -> Result<Self, Error> {
        let words = words(bytes);
        let is_recording = words.get(header::MAGIC) == Some(&format::MAGIC);
        let version = words.get(header::VERSION).filter(|_| is_recording);
        if let Some(other) = version.filter(|&&version| version != format::VERSION) {
            let message = format!(
                "the program's recorder writes format {other}, and this release reads only format {}",
                format::VERSION
            );
            return Err(Error::new(message).help(format!(
                "build the program with version {} of `forebay` and `forebay-record`",
                env!("CARGO_PKG_VERSION")
            )));
        } else if !is_recording || words.len() < header::WORDS {
            return Err(Error::new("this is not a recording"));
        } else if words[header::GIVEN_UP] == given_up::FOR_AN_OPTION {
            let message = "a queue has `fair` or `byte_limit`, which a model cannot have yet";
            return Err(
                Error::new(message).help("probe it with a `limit` in rows instead".to_owned())
            );
        } else if words[header::GIVEN_UP] != 0 {
            return Err(too_large(&format!(
                "{} MiB or {} channels",
                format::MOST_BYTES >> 20,
                number(format::MOST_CHANNELS as u64)
            )));
        }
        let used = usize::try_from(words[header::USED]).ok();
        let words = used
            .filter(|&used| used <= format::MOST_BYTES / WORD)
            .and_then(|used| words.get(..used))
            .ok_or_else(|| damaged(header::USED))?;
        Parser {
            is_outline,
            progress: words.get(header::PROGRESS).copied().unwrap_or(0),
            ..Parser::default()
        }
        .all(words)
    }

    /// The rows that have been sent to each channel.
    pub fn sent(&self) -> Vec<u64> {
        self.rows_where(|event| matches!(event.act, Act::Send | Act::SendBuffer))
    }

    pub(super) fn received(&self) -> Vec<u64> {
        self.rows_where(|event| event.act == Act::Receive)
    }

    fn rows_where(&self, counts: impl Fn(&Event) -> bool) -> Vec<u64> {
        let mut rows = vec![0; self.channels.len()];
        for actor in &self.actors {
            for event in self.history(actor) {
                if event.outcome == Outcome::Done && counts(event) {
                    rows[event.channel] += event.rows * actor.copies;
                }
            }
        }
        rows
    }

    pub fn history<'a>(&'a self, actor: &'a Actor) -> impl DoubleEndedIterator<Item = &'a Event> {
        actor.history.iter().map(|&event| &self.events[event])
    }

    /// The call that an actor was in, or the last that it tried in vain.
    pub fn held_at(&self, actor: &Actor) -> Option<&Event> {
        let last = actor.history.last().filter(|_| !actor.has_ended);
        let event = &self.events[*actor.waiting.as_ref().or(last)?];
        (event.outcome == Outcome::Missed).then_some(event)
    }
}

fn damaged(word: usize) -> Error {
    Error::new(format!("the recording is damaged at byte {}", word * WORD))
}

fn too_large(limit: &str) -> Error {
    Error::new(format!("the recording would have more than {limit}"))
        .help("use smaller sizes".to_owned())
}

/// What an item stands for.
#[derive(Clone, Copy)]
struct Part {
    /// An index into the events or, for a loop, into the bodies.
    index: usize,
    /// 0 for an event.
    depth: usize,
    /// Its rows and calls, unfolded.
    weight: u64,
    only_misses: bool,
}

/// Each map is by the place of a record's first word.
#[derive(Default)]
struct Parser {
    is_outline: bool,
    /// At the end of the run.
    progress: u64,
    recording: Recording,
    texts: HashMap<u64, Arc<str>>,
    sites: HashMap<u64, Site>,
    channels: HashMap<u64, usize>,
    parts: HashMap<u64, Part>,
    bodies: Vec<Vec<(Part, u64)>>,
    /// Of all actors so far.
    weight: u64,
}

impl Parser {
    fn all(mut self, words: &[u64]) -> Result<Recording, Error> {
        let (mut at, mut actors, mut stacks) = (header::WORDS, Vec::new(), HashMap::new());
        while let Some(&head) = words.get(at) {
            let length = usize::try_from(head >> 8).ok();
            let body = length.and_then(|length| words[at + 1..].get(..length));
            let body = body.ok_or_else(|| damaged(at))?;
            match head & 0xff {
                // These two refer to later records.
                kind::ACTOR if body.len() == actor::HEIGHT => actors.push(at),
                kind::STACK => drop(stacks.insert(at as u64, body)),
                kind => self
                    .record(at as u64, kind, body)
                    .ok_or_else(|| damaged(at))?,
            }
            at += 1 + body.len();
        }
        for at in actors {
            let record = &words[at..=at + actor::HEIGHT];
            let stack = stacks.get(&record[actor::STACK]).copied();
            let stack = stack.unwrap_or_default();
            let items = (stack.get(..record[actor::HEIGHT] as usize))
                .and_then(|items| self.items(items))
                .ok_or_else(|| damaged(at))?;
            if record[actor::COPIES] > 0 {
                // Each item counts for something, so that empty actors cannot pile up either.
                let copies = if self.is_outline {
                    1
                } else {
                    record[actor::COPIES]
                };
                let all = weigh(&items).max(1).saturating_mul(copies);
                self.weight = self.weight.saturating_add(all);
                if self.weight > limits::RECORDED_ROWS {
                    let most = number(limits::RECORDED_ROWS);
                    return Err(too_large(&format!("{most} calls and rows")));
                }
                let actor = self.actor(record, &items).ok_or_else(|| damaged(at))?;
                self.recording.actors.push(actor);
            }
        }
        Ok(self.recording)
    }

    fn record(&mut self, at: u64, kind: u64, body: &[u64]) -> Option<()> {
        match (kind, body) {
            (kind::TEXT, [length, rest @ ..]) => {
                let bytes = Vec::from_iter(rest.iter().flat_map(|word| word.to_le_bytes()));
                let text = String::from_utf8_lossy(bytes.get(..usize::try_from(*length).ok()?)?);
                // A model names its nodes after these, and the YAML reader refuses that character.
                self.texts
                    .insert(at, text.replace(char::REPLACEMENT_CHARACTER, "?").into());
            }
            (kind::SITE, &[file, line, column]) => {
                let file = self.texts.get(&file)?.clone();
                self.sites.insert(at, Site { file, line, column });
            }
            (kind::CHANNEL, &[site, ordinal, capacity, buffer_len, name]) => {
                let channels = &mut self.recording.channels;
                if channels.len() == format::MOST_CHANNELS || ordinal > format::MOST_ORDINAL {
                    return None;
                }
                self.channels.insert(at, channels.len());
                channels.push(Made {
                    site: self.sites.get(&site)?.clone(),
                    ordinal,
                    capacity: (capacity != format::UNBOUNDED).then_some(capacity),
                    buffer_len,
                    name: self.texts.get(&name)?.clone(),
                    sort: Sort::default(),
                    totals: Totals::default(),
                });
            }
            (kind::TALLY, _) if body.len() == tally::MOST_SENDING => {
                let word = |index: usize| body[index - 1];
                let read_at = word(tally::READ_AT).checked_sub(1).unwrap_or(self.progress);
                let is_late = read_at.saturating_sub(word(tally::MADE_AT))
                    > (self.progress / 2).max(FEW_CALLS);
                let made = self.recording.channels.last_mut()?;
                made.sort = *Sort::ALL.get(usize::try_from(word(tally::SORT)).ok()?)?;
                made.totals = Totals {
                    sent: word(tally::SENT),
                    received: word(tally::RECEIVED),
                    shed: word(tally::SHED),
                    most_sending: word(tally::MOST_SENDING),
                    was_unread: is_late || word(tally::WAS_AWAITED) == 0,
                };
            }
            (kind::EVENT, &[channel, act, outcome, rows, site]) => {
                let event = Event {
                    channel: *self.channels.get(&channel)?,
                    act: *Act::ALL.get(usize::try_from(act).ok()?)?,
                    outcome: *Outcome::ALL.get(usize::try_from(outcome).ok()?)?,
                    rows,
                    site: match site {
                        0 => None,
                        site => Some(self.sites.get(&site)?.clone()),
                    },
                };
                let part = Part {
                    index: self.recording.events.len(),
                    depth: 0,
                    weight: if self.is_outline { 1 } else { rows.max(1) },
                    only_misses: event.outcome == Outcome::Missed,
                };
                self.parts.insert(at, part);
                self.recording.events.push(event);
            }
            (kind::LOOP, body) => {
                let items = self.items(body)?;
                let depths = items.iter().map(|(part, _)| part.depth + 1);
                let part = Part {
                    index: self.bodies.len(),
                    depth: depths
                        .max()
                        .filter(|&depth| depth <= limits::RECORDED_DEPTH)?,
                    weight: weigh(&items),
                    only_misses: items.iter().all(|(part, _)| part.only_misses),
                };
                self.parts.insert(at, part);
                self.bodies.push(items);
            }
            _ => return None,
        }
        Some(())
    }

    fn items(&self, words: &[u64]) -> Option<Vec<(Part, u64)>> {
        let item = |word: &u64| {
            let part = *self.parts.get(&(word >> format::COUNT_BITS))?;
            let count = word & format::MOST_COUNT;
            (count > 0).then_some((
                part,
                if part.only_misses || self.is_outline {
                    1
                } else {
                    count
                },
            ))
        };
        words.iter().map(item).collect()
    }

    fn actor(&self, record: &[u64], items: &[(Part, u64)]) -> Option<Actor> {
        let has = |flag: u64| record[actor::FLAGS] & flag != 0;
        let mut history = Vec::new();
        self.unfold(items, &mut history);
        Some(Actor {
            name: match record[actor::NAME] {
                0 => "".into(),
                name => self.texts.get(&name)?.clone(),
            },
            is_task: has(actor::IS_TASK),
            thread: record[actor::FLAGS] >> actor::FLAG_BITS,
            has_ended: has(actor::HAS_ENDED),
            is_concurrent: has(actor::IS_CONCURRENT),
            copies: record[actor::COPIES],
            waiting: match record[actor::WAITING] {
                0 => None,
                event => Some(self.parts.get(&event).filter(|part| part.depth == 0)?.index),
            },
            history,
        })
    }

    fn unfold(&self, items: &[(Part, u64)], history: &mut Vec<usize>) {
        for &(part, count) in items {
            for _ in 0..count {
                match part.depth {
                    0 => history.push(part.index),
                    _ => self.unfold(&self.bodies[part.index], history),
                }
            }
        }
    }
}

fn weigh(items: &[(Part, u64)]) -> u64 {
    let weights = items
        .iter()
        .map(|(part, count)| part.weight.saturating_mul(*count));
    weights.fold(0, u64::saturating_add)
}
