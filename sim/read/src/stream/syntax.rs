//! From a stream file's text to its statements.

use std::ops::Range;

use forebay_model::process;

use super::options::{self, Options};
use super::paths::{csv_source, facts_in, location};
use super::scanner::{Scanner, Token};
use super::spelling::{Mention, Spelling, names};
use super::sql;
use super::statement::{Body, FACT, Kind, SIGNAL, Signal, Statement, StreamFile};
use super::too_large::{too_deep, too_many_nodes};
use crate::error::Error;
use crate::limits;
use crate::text::Text;
use crate::words::{nearest, quote};

const KEYWORDS: [&str; 14] = [
    "name",
    "descr",
    "label",
    "type",
    "in",
    "input",
    "out",
    "output",
    "node",
    "model",
    "sql",
    "sas",
    "subprocess",
    "process",
];

pub(super) fn parse(text: &Text) -> Result<StreamFile, Error> {
    let parse = || {
        let mut parser = Parser {
            scanner: Scanner::new(text),
            name: None,
            statements: 0,
        };
        let body = parser.body(0)?;
        Ok(StreamFile {
            name: parser.name,
            body,
        })
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(sql::STACK_BYTES)
            .spawn_scoped(scope, parse);
        let thread = thread.map_err(|why| Error::new(format!("cannot start the parser: {why}")))?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    name: Option<String>,
    statements: usize,
}

/// What a statement says before its options are looked at.
struct Head<'a> {
    kind: Kind,
    name: Option<Token<'a>>,
    inputs: Vec<Mention>,
    input_widths: Vec<usize>,
    outputs: Vec<Mention>,
    turn: Option<Vec<(Range<usize>, String)>>,
    /// A source or a target.
    path: Option<Token<'a>>,
}

impl Head<'_> {
    fn new(kind: Kind, inputs: Vec<Mention>, outputs: Vec<Mention>) -> Self {
        Self {
            kind,
            name: None,
            inputs,
            input_widths: Vec::new(),
            outputs,
            turn: None,
            path: None,
        }
    }
}

impl<'a> Parser<'a> {
    /// The statements up to the end of the file or, inside a subprocess, of its body.
    fn body(&mut self, depth: usize) -> Result<Body, Error> {
        let mut statements = Vec::new();
        loop {
            while self.scanner.eat(";") {}
            let is_over = if depth == 0 {
                self.scanner.rest().is_empty()
            } else {
                self.scanner.eat("}")
            };
            if is_over {
                return Ok(statements.into());
            }
            let keyword = self.scanner.name(if depth == 0 {
                "a statement"
            } else {
                "a statement or `}`"
            })?;
            if keyword.is_any(&["name", "descr", "label", "type"]) {
                self.declaration(&keyword, depth)?;
            } else {
                statements.push(self.statement(&keyword, depth)?);
            }
        }
    }

    fn declaration(&mut self, keyword: &Token<'a>, depth: usize) -> Result<(), Error> {
        self.scanner.eat("=");
        let value = self
            .scanner
            .value(&format!("a value for {}", quote(keyword.text)))?;
        if keyword.is("type") && !value.is_any(&["default", "model", "report"]) {
            let message = format!(
                "expected `default`, `model` or `report`, not {}",
                quote(value.text)
            );
            return Err(self.scanner.error(&value, message));
        }
        if keyword.is("name") && depth == 0 {
            let name = self.scanner.short(value)?.text.to_owned();
            if self.name.get_or_insert_with(|| name.clone()).to_lowercase() != name.to_lowercase() {
                let help = "a node's name is an option: `name=...`".to_owned();
                return Err(self
                    .scanner
                    .error(keyword, "the process has a name already".into())
                    .help(help));
            }
        }
        Ok(())
    }

    fn statement(&mut self, keyword: &Token<'a>, depth: usize) -> Result<Statement, Error> {
        self.statements += 1;
        if self.statements > process::limits::NODES {
            return Err(too_many_nodes(&self.scanner.place(keyword.bytes.clone())));
        }
        let mut options = Options::default();
        let (head, allowed) = match keyword.text.to_lowercase().as_str() {
            "in" | "input" => (self.input()?, options::IN),
            "out" | "output" => (self.output()?, options::OUT),
            "node" => (self.node()?, options::NODE),
            "model" => (self.model()?, options::MODEL),
            "sql" => (self.sql()?, options::SQL),
            "sas" => (self.sas(&mut options)?, options::SAS),
            "subprocess" | "process" => (self.subprocess()?, options::SUBPROCESS),
            _ => return Err(self.unknown(keyword)),
        };
        options.read(&mut self.scanner, allowed)?;
        let mut statement = self.with_options(head, &options, keyword)?;
        if let Kind::Subprocess(body) = &mut statement.kind
            && self.scanner.eat("{")
        {
            if depth == limits::SUBPROCESS_DEPTH {
                return Err(too_deep(&statement.place));
            }
            *body = Some(self.body(depth + 1)?);
            options.read(&mut self.scanner, allowed)?;
        }
        statement.remarks = options.remarks;
        Ok(statement)
    }

    fn unknown(&self, word: &Token<'_>) -> Error {
        let help = if self.scanner.rest().starts_with('=') {
            Some("an option belongs right after its statement".to_owned())
        } else {
            let known = KEYWORDS.into_iter().chain(["compress"]);
            nearest(word.text, known).map(|near| format!("did you mean `{near}`?"))
        };
        self.scanner
            .error(
                word,
                format!("expected a statement, not {}", quote(word.text)),
            )
            .help(help)
    }

    fn input(&mut self) -> Result<Head<'a>, Error> {
        let path = Some(self.scanner.value("a source")?);
        self.scanner.expect("->")?;
        let outputs = self.queue()?.into_iter().collect();
        Ok(Head {
            path,
            ..Head::new(Kind::In(None), Vec::new(), outputs)
        })
    }

    fn output(&mut self) -> Result<Head<'a>, Error> {
        let inputs = self.queue()?.into_iter().collect();
        self.scanner.expect("->")?;
        let path = Some(self.scanner.value("a target")?);
        Ok(Head {
            path,
            ..Head::new(Kind::Out, inputs, Vec::new())
        })
    }

    fn node(&mut self) -> Result<Head<'a>, Error> {
        let name = Some(self.scanner.name("the node's name")?);
        self.with_lists(Kind::Node, name)
    }

    fn model(&mut self) -> Result<Head<'a>, Error> {
        let name = self.scanner.word();
        self.with_lists(
            Kind::Model {
                has_exception_queue: false,
            },
            name,
        )
    }

    fn with_lists(&mut self, kind: Kind, name: Option<Token<'a>>) -> Result<Head<'a>, Error> {
        let inputs = self.queues()?;
        Ok(Head {
            name,
            input_widths: inputs.iter().map(Vec::len).collect(),
            ..Head::new(kind, inputs.concat(), self.queues()?.concat())
        })
    }

    fn sql(&mut self) -> Result<Head<'a>, Error> {
        let sql::Sql { into, query } = sql::read(&mut self.scanner)?;
        Ok(match query {
            Ok(query) => Head {
                turn: query.turn,
                ..Head::new(Kind::Sql(query.shape), query.tables, into)
            },
            Err(why) => Head::new(
                Kind::Unreadable {
                    keyword: "sql",
                    why: Box::new(why),
                },
                Vec::new(),
                into,
            ),
        })
    }

    fn sas(&mut self, options: &mut Options<'a>) -> Result<Head<'a>, Error> {
        let (mut whole, mut partitioned, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            if self.scanner.eat("(") {
                Options::dataset(&mut self.scanner)?;
                self.scanner.expect("->")?;
                outputs.extend(self.queue()?);
            } else if self.scanner.is_before_an_arrow() {
                let queue = self.queue()?;
                self.scanner.expect("->")?;
                self.scanner.expect("(")?;
                let dataset = Options::dataset(&mut self.scanner)?;
                if dataset.get("part").is_some() {
                    &mut partitioned
                } else {
                    &mut whole
                }
                .extend(queue);
            } else if !self.scanner.eat(",") {
                let before = self.scanner.at;
                options.read(&mut self.scanner, options::SAS)?;
                if self.scanner.at == before {
                    break;
                }
            }
        }
        let kind = Kind::Sas {
            is_partitioned: !partitioned.is_empty(),
        };
        whole.append(&mut partitioned);
        Ok(Head::new(kind, whole, outputs))
    }

    fn subprocess(&mut self) -> Result<Head<'a>, Error> {
        let name = Some(self.scanner.name("the subprocess's name")?);
        let mut list = || {
            if self.scanner.rest().starts_with('(') {
                self.queues().map(|groups| groups.concat())
            } else {
                Ok(Vec::new())
            }
        };
        Ok(Head {
            name,
            ..Head::new(Kind::Subprocess(None), list()?, list()?)
        })
    }

    /// A list of queues in brackets, in the groups that its commas make.
    fn queues(&mut self) -> Result<Vec<Vec<Mention>>, Error> {
        self.scanner.expect("(")?;
        let (mut groups, mut group) = (Vec::new(), Vec::new());
        while !self.scanner.eat(")") {
            if self.scanner.peek_word().is_none() {
                return Err(self.scanner.expected("a queue or `)`"));
            }
            group.extend(self.queue()?);
            if self.scanner.eat(",") {
                groups.push(std::mem::take(&mut group));
            }
        }
        groups.push(group);
        groups.retain(|group| !group.is_empty());
        Ok(groups)
    }

    /// A queue with any parameter.
    fn queue(&mut self) -> Result<Option<Mention>, Error> {
        let queue = self.scanner.name("a queue")?;
        if self.scanner.eat("=") {
            self.scanner.value("the queue's parameter")?;
        }
        Ok(unless_null(&queue))
    }

    fn with_options(
        &self,
        head: Head<'a>,
        options: &Options<'a>,
        keyword: &Token<'a>,
    ) -> Result<Statement, Error> {
        let Head {
            mut kind,
            name,
            inputs,
            input_widths,
            mut outputs,
            turn,
            path,
        } = head;
        let short = |name: &Token<'a>| self.scanner.short(name.clone());
        if let (Kind::In(source), Some(path)) = (&mut kind, &path) {
            *source = csv_source(path.text, options);
        }
        let exceptions = options.get("exception_queue").map(short).transpose()?;
        if let Some(queue) = exceptions.as_ref().and_then(unless_null) {
            outputs.retain(|output| output.name.to_lowercase() != queue.name.to_lowercase());
            outputs.push(queue);
            kind = Kind::Model {
                has_exception_queue: true,
            };
        }
        let signal = |noun: &'static str, name: &Token<'a>| {
            let place = self.scanner.place(name.bytes.clone());
            short(name).map(|name| Signal {
                noun,
                name: name.text.to_owned(),
                place,
            })
        };
        let signals = |signals: &str, facts: &str| -> Result<Vec<Signal>, Error> {
            let signals = options.all(signals).map(|name| signal(SIGNAL, name));
            signals
                .chain(options.all(facts).map(|name| signal(FACT, name)))
                .collect()
        };
        let mut gets = signals("getsig", "getfact")?;
        for fact in path.iter().flat_map(facts_in) {
            gets.push(signal(FACT, &fact)?);
        }
        let name = options
            .get("name")
            .or(name.as_ref())
            .map(short)
            .transpose()?;
        let bytes = keyword.bytes.start..self.scanner.behind;
        Ok(Statement {
            kind,
            name: name.as_ref().map(|name| name.text.to_owned()),
            place: self.scanner.place(bytes.clone()),
            inputs: names(&inputs),
            input_widths,
            outputs: names(&outputs),
            spelling: Spelling {
                bytes,
                name: name.map(|name| name.bytes),
                inputs,
                outputs,
                setters: options.setters.clone(),
                turn,
            },
            location: path.map(|path| location(path.text, options)),
            remarks: Vec::new(),
            filters: options.get("where").is_some(),
            clauses: (options.all("select").chain(options.all("where")))
                .map(|token| token.text.to_owned())
                .collect(),
            gets,
            sets: signals("setsig", "setfact")?,
        })
    }
}

fn unless_null(queue: &Token<'_>) -> Option<Mention> {
    (!queue.is("null")).then(|| Mention::new(queue.text, queue.bytes.clone()))
}
