//! Small playpens as their users write them: subprocess files, signals, comments, overrides and CRLF.

use crate::dice::Dice;

pub struct Playpen {
    /// Each a path and its text. The process is `src/main.strm`.
    pub files: Vec<(String, String)>,
    pub flags: String,
}

struct Statement {
    text: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
}

#[derive(Default)]
struct Author {
    statements: Vec<Statement>,
    queues: Vec<String>,
    /// Lines of the override file.
    overrides: Vec<String>,
}

pub fn playpen(dice: &mut Dice) -> Playpen {
    let (mut author, mut files) = (Author::default(), Vec::new());
    let sources = dice.between(1, 2) as usize;
    for source in 0..sources {
        let outputs = author.new_queues(1);
        let text = format!("in data{source}.csv -> {}", outputs[0]);
        author.statements.push(Statement {
            text,
            inputs: Vec::new(),
            outputs,
        });
        let records = "1,2\n".repeat(dice.between(5, 9) as usize);
        files.push((
            format!("input/data{source}.csv"),
            format!("id,x\n{records}"),
        ));
    }
    (0..dice.between(2, 4)).for_each(|number| author.work(dice, number));
    let workers = sources..author.statements.len();
    author.targets(dice);
    if dice.percent(40) {
        let first = workers.start + dice.index(workers.len());
        let part = first..first + 1 + dice.index(workers.end - first);
        files.extend(
            author
                .subprocess(dice, part)
                .map(|text| ("src/part.strm".into(), text)),
        );
    }
    let lines = author
        .statements
        .iter()
        .map(|statement| match dice.below(6) {
            0 => format!("// a note\n{}\n", statement.text),
            1 => format!("\n{} // why\n", statement.text),
            _ => format!("{}\n", statement.text),
        });
    files.push((
        "src/main.strm".into(),
        format!("name main\n{}", String::from_iter(lines)),
    ));
    if !author.overrides.is_empty() {
        files.push((
            "src/main.forebay.yaml".into(),
            format!("nodes:\n{}", author.overrides.concat()),
        ));
    }
    let (bufferlen, limit) = (dice.between(1, 2), dice.between(2, 3));
    let options =
        format!("{{\n  \"system\": {{\"bufferlen\": {bufferlen}, \"queuelimit\": {limit}}}\n}}\n");
    files.push(("input/joboptions.json".into(), options));
    if dice.percent(20) {
        files
            .iter_mut()
            .for_each(|(_, text)| *text = text.replace('\n', "\r\n"));
    }
    let flags = dice.pick(&[
        "",
        "--rows any",
        "--rows any",
        "--queuelimit 2",
        "--queuelimit 2 --rows any",
    ]);
    Playpen {
        files,
        flags: flags.into(),
    }
}

impl Author {
    fn new_queues(&mut self, count: u64) -> Vec<String> {
        let first = self.queues.len();
        self.queues
            .extend((0..count as usize).map(|offset| format!("q{:02}", first + offset)));
        self.queues[first..].to_vec()
    }

    /// Those that nobody reads yet are the likeliest.
    fn inputs(&self, dice: &mut Dice, count: u64) -> Vec<String> {
        let mut left = self.queues.clone();
        left.sort_by_key(|queue| !self.is_read(queue));
        let mut pick = |_| {
            let among = if dice.percent(60) {
                left.len().min(2)
            } else {
                left.len()
            };
            (among > 0).then(|| left.remove(left.len() - 1 - dice.index(among)))
        };
        (0..count).filter_map(&mut pick).collect()
    }

    fn is_read(&self, queue: &String) -> bool {
        self.statements
            .iter()
            .any(|statement| statement.inputs.contains(queue))
    }

    fn work(&mut self, dice: &mut Dice, number: u64) {
        let kind = if self.queues.len() == 1 {
            dice.below(4)
        } else {
            dice.below(12)
        };
        let (reads, writes) = match kind {
            0..=2 => (1, if kind == 2 { 2 } else { dice.between(2, 3) }),
            3 => (1, 1),
            4 => (3, 1),
            _ => (2, 1),
        };
        let inputs = self.inputs(dice, reads);
        let outputs = self.new_queues(writes);
        let (first, last, into) = (&inputs[0], &inputs[inputs.len() - 1], &outputs[0]);
        let name = if dice.percent(50) {
            format!(" name=step{number}")
        } else {
            String::new()
        };
        let text = match kind {
            0 | 1 => {
                self.overrides.extend(
                    dice.percent(20)
                        .then(|| format!("  split{number}: {{keep: 1/2}}  # measured\n")),
                );
                format!(
                    "node split{number}({first})({}) lang=go setsig=done{number}",
                    outputs.join(", ")
                )
            }
            2 => format!(
                "model ({first})({into}) exception_queue={}{name}",
                outputs[1]
            ),
            3 => format!("sql select id, sum(x) as x from {first} group by id into {into};{name}"),
            4 | 5 => format!(
                "sql select * from {} using(id) into {into};{name}",
                inputs
                    .join(" using(id) join ")
                    .replacen(" using(id)", "", 1)
            ),
            6 => format!(
                "sql select a.id, b.x\n  from {first} a LEFT JOIN {last} b on a.id = b.id\n  into {into};{name}"
            ),
            7 => format!(
                "sql select {first}.id, {last}.x from {first} join {last} on {first}.id = {last}.id into {into};{name}"
            ),
            8 => format!(
                "sql select * from {first} union all select * from {last} into {into};{name}"
            ),
            9 => format!(
                "sql select * from {first} where id in (select id from {last}) into {into};{name}"
            ),
            10 => format!(
                "sas {first} -> (ds=work.a) {last} -> (ds=work.b) (ds=work.c) -> {into}{name}"
            ),
            _ => {
                self.overrides.push(format!(
                    "  merge{number}:\n    in: [{first}, {last}]\n    read: concat\n"
                ));
                format!("node merge{number}({first}, {last})({into})")
            }
        };

        self.statements.push(Statement {
            text,
            inputs,
            outputs,
        });
    }

    /// An `out` for each queue that is left, which may wait for the one before it.
    fn targets(&mut self, dice: &mut Dice) {
        let mut signal = None;
        for queue in self.queues.clone() {
            if !self.is_read(&queue) {
                let wait = signal
                    .filter(|_| dice.percent(30))
                    .map(|signal| format!(" getsig={signal}"));
                let text = format!(
                    "out {queue} -> result_{queue}.csv{}",
                    wait.unwrap_or_default()
                );
                signal = Some(format!("out_{queue}"));
                self.statements.push(Statement {
                    text,
                    inputs: vec![queue],
                    outputs: Vec::new(),
                });
            }
        }
    }

    /// Moves some statements into a subprocess, and gives its file if it has one.
    fn subprocess(&mut self, dice: &mut Dice, part: std::ops::Range<usize>) -> Option<String> {
        let (at, inside) = (part.start, Vec::from_iter(self.statements.drain(part)));
        let written = Vec::from_iter(
            inside
                .iter()
                .flat_map(|statement| statement.outputs.clone()),
        );
        let reads = |queue: &&String| {
            inside
                .iter()
                .any(|statement| statement.inputs.contains(queue))
        };
        let inputs = Vec::from_iter(
            self.queues
                .iter()
                .filter(reads)
                .filter(|queue| !written.contains(queue))
                .cloned(),
        );
        let outputs = Vec::from_iter(written.into_iter().filter(|queue| self.is_read(queue)));
        let head = format!(
            "subprocess part({})({})",
            inputs.join(", "),
            outputs.join(", ")
        );
        let body = String::from_iter(
            inside
                .iter()
                .map(|statement| format!("  {}\n", statement.text)),
        );
        let whole = format!("{head} {{\n{body}}}");
        // In a file of its own, it may have other names for its inputs.
        let renamed = inputs.iter().filter(|_| dice.percent(50));
        let file = renamed.fold(whole.clone(), |text, queue| {
            text.replace(queue, &queue.replace('q', "arg"))
        });
        let (text, file) = if dice.percent(70) {
            (head, Some(file))
        } else {
            (whole, None)
        };
        self.statements.insert(
            at,
            Statement {
                text,
                inputs,
                outputs,
            },
        );
        file
    }
}
