//! A node as a proctype: its intake, its stages and what it holds.
//!
//! `rows` counts the rows that have passed and await the stages, and `todo` those to be written.

use forebay_model::process::Rows;
use forebay_model::routine::{Holding, Intake, Phase, Routine, Stage, Use, Window};
use forebay_model::{Node, Process};

use super::launch;
use super::link::Link;
use super::size::LARGEST_COUNT;
use super::syntax::{
    comment_text, guarded, indent, one_of, proctype_name, repeat, repeat_while, sequence, when,
};

pub(super) struct Thread<'a> {
    pub process: &'a Process,
    pub links: &'a [Box<dyn Link + 'a>],
    pub index: usize,
    pub node: &'a Node,
    pub routine: Routine,
}

impl Thread<'_> {
    pub fn inputs(&self) -> impl DoubleEndedIterator<Item = &dyn Link> {
        let copies = self.process.wiring(self.index).inputs.iter();
        copies.map(|&copy| &*self.links[copy] as _)
    }

    pub fn proctype(&self) -> String {
        let awaited = self.process.wiring(self.index).after.iter();
        let work = match &self.node.script {
            Some(steps) => self.script(steps),
            None => sequence([self.read(), self.release()]),
        };
        let work = sequence([
            sequence(awaited.copied().map(launch::has_finished)),
            work,
            self.finish(),
        ]);
        let (parameters, body) = launch::proctype(self.process, self.index, self.locals(), work);
        let (name, text) = (
            proctype_name(self.index, self.node),
            comment_text(&self.node.name),
        );
        // The preprocessor wants its lines at the margin.
        let body = indent(&body).replace("\n  #", "\n#");
        format!("/* {text} */\nproctype {name}({parameters}) {{\n{body}\n}}")
    }

    fn locals(&self) -> String {
        let stages = (0..self.routine.stages.len()).map(|stage| format!("int stage{stage}"));
        let held = (self.routine.holding != Holding::Rows(0)).then(|| "int held".to_owned());
        sequence([
            "int rows, todo, stretch, back".into(),
            sequence(stages.chain(held)),
            self.if_measuring("int measured, surplus".into()),
            self.script_locals(),
            sequence(self.inputs().map(Link::reader_locals)),
            self.writing_locals(),
        ])
    }

    fn read(&self) -> String {
        match &self.routine.intake {
            Intake::Make => self.make(),
            Intake::Phases(phases) => sequence([
                sequence(phases.list().iter().map(|phase| self.phase(phase))),
                self.if_measuring(sequence([
                    "rows = surplus; surplus = 0".into(),
                    self.pass(),
                ])),
            ]),
            Intake::Zip => self.rounds(sequence([
                format!("rows = {LARGEST_COUNT}"),
                self.for_hands(|hand| {
                    format!("rows = ({hand} > 0 && {hand} < rows -> {hand} : rows)")
                }),
                self.for_hands(|hand| format!("{hand} = {hand} - MIN({hand}, rows)")),
            ])),
            Intake::Merge => self.rounds(one_of(
                self.inputs()
                    .map(Link::id)
                    .map(|id| format!("hand{id} > 0 -> hand{id}--; rows = 1")),
            )),
        }
    }

    fn phase(&self, Phase { inputs, rows }: &Phase) -> String {
        let inputs = || self.inputs().take(inputs.end).skip(inputs.start);
        let ends: Vec<String> = inputs().map(Link::has_ended).collect();
        let end = guarded(&ends.join(" && "), "break".into());
        let take = one_of(inputs().map(|input| input.take("rows")).chain([end]));
        let offset = self.if_measuring("surplus = surplus - MIN(surplus, rows)".into());
        let (each, last) = match rows {
            Use::Pass => (sequence([offset, self.pass()]), ""),
            Use::Discard => ("rows = 0".into(), ""),
            Use::Measure => {
                let add = format!(
                    "assert(rows <= {LARGEST_COUNT} - measured); measured = measured + rows; rows = 0"
                );
                (
                    sequence([offset, add]),
                    "surplus = surplus + measured; measured = 0",
                )
            }
        };
        sequence([repeat([sequence([take, each])]), last.into()])
    }

    /// The code, if some phase measures its rows.
    fn if_measuring(&self, code: String) -> String {
        let mut inputs = 0..self.node.inputs.len();
        match inputs.any(|input| self.routine.intake.use_of(input) == Use::Measure) {
            true => code,
            false => String::new(),
        }
    }

    fn for_hands(&self, statement: impl Fn(String) -> String) -> String {
        sequence(
            self.inputs()
                .map(|input| statement(format!("hand{}", input.id()))),
        )
    }

    /// Gets a row from each input that has not ended, and lets `pick` say how many pass.
    fn rounds(&self, pick: String) -> String {
        let empty: Vec<String> = self
            .inputs()
            .map(|input| format!("hand{} == 0", input.id()))
            .collect();
        repeat([sequence([
            sequence(self.inputs().map(Link::fetch)),
            leave_if(&empty.join(" && ")),
            pick,
            self.pass(),
        ])])
    }

    fn make(&self) -> String {
        let make = |rows: &str| sequence([format!("rows = {rows}"), self.pass()]);
        match self.node.rows {
            Rows::Exactly(rows) => make(&rows.to_string()),
            Rows::Any => format!(
                "skip;\n#ifdef ROWS\n{};\n#else\n{};\n#endif\nskip",
                make("ROWS"),
                repeat([make("1"), "true -> break".into()])
            ),
        }
    }

    fn pass(&self) -> String {
        self.stages(0, "rows")
    }

    /// Empties the variable `rows` into the stages from number `first` on.
    fn stages(&self, first: usize, rows: &str) -> String {
        let Some(&stage) = self.routine.stages.get(first) else {
            return sequence([format!("todo = {rows}; {rows} = 0"), self.hold()]);
        };
        let label = format!("stage{first}");
        let at_once =
            |code: String| sequence([code, "stretch = 0".into(), self.stages(first + 1, rows)]);
        // This keeps the counts within an `int`, and the choices apart.
        let row_by_row = |code: String| {
            let round = sequence([format!("{rows}--"), code, self.stages(first + 1, &label)]);
            repeat_while(&format!("{rows} > 0"), round)
        };
        match stage {
            Stage::Skip(most) => at_once(format!(
                "stretch = MIN({rows}, {most} - {label}); {label} = {label} + stretch; {rows} = {rows} - stretch"
            )),
            Stage::Take(most) => at_once(format!(
                "{rows} = MIN({rows}, {most} - {label}); {label} = {label} + {rows}"
            )),
            Stage::Pick(Window { start, len, period }) => {
                let within = |position: String| {
                    format!(
                        "MIN({position}, {}) - MIN({position}, {start})",
                        start + len
                    )
                };
                let (before, after) =
                    (within(label.clone()), within(format!("stretch % {period}")));
                at_once(sequence([
                    format!("stretch = {label} + {rows}"),
                    format!("{rows} = stretch / {period} * {len} + {after} - ({before})"),
                    format!("{label} = stretch % {period}"),
                ]))
            }
            Stage::Sift => row_by_row(one_of([format!("{label} = 1"), "skip".into()])),
            Stage::Times(factor) => row_by_row(format!("{label} = {factor}")),
        }
    }

    fn hold(&self) -> String {
        match self.routine.holding {
            Holding::Rows(0) => self.emit(),
            Holding::Rows(most) => sequence([
                format!("stretch = MIN(todo, {most} - held)"),
                "held = held + stretch; todo = todo - stretch; stretch = 0".into(),
                self.emit(),
            ]),
            Holding::All => format!(
                "assert(todo <= {} - held); held = held + todo; todo = 0",
                i32::MAX
            ),
        }
    }

    fn release(&self) -> String {
        match self.routine.holding {
            Holding::Rows(0) => String::new(),
            Holding::Rows(_) | Holding::All => {
                sequence(["todo = held; held = 0".into(), self.emit()])
            }
        }
    }
}

pub(super) fn leave_if(condition: &str) -> String {
    when(condition, "break".into())
}
