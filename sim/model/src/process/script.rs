//! The steps of a scripted node.

/// One step of a script. Queues go by name and must be among the node's inputs or outputs.
///
/// At the end of its script a node sends its partial buffers in the order of its outputs, and
/// finishes. Inputs that it has neither read to the end nor closed stay open, and can fill up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Step {
    /// Receives `rows` rows, or as many as come before the input ends.
    Receive {
        /// The input.
        queue: String,
        /// At least 1.
        rows: u64,
    },
    /// Receives rows until the input ends.
    Drain(String),
    /// Writes `rows` rows through the output's open buffer. After `Close` they are discarded.
    Send {
        /// The output.
        queue: String,
        /// At least 1.
        rows: u64,
    },
    /// Sends the partial buffer of an output that has no groups.
    Flush(String),
    /// Sends an output's partial buffer, then counts as finished for that queue alone.
    CloseOutput(String),
    /// Gives up an input. Rows in hand, waiting or sent later are discarded, no sender waits for
    /// it any more, and to this node it has ended.
    CloseInput(String),
    /// Goes to the end of the script.
    Stop,
    /// Leaves the innermost `Repeat` or `Each`.
    Break,
    /// Runs `body` again and again.
    Repeat {
        /// How often; `None` is until a `Break` or `Stop`.
        times: Option<u64>,
        /// The steps of one round.
        body: Vec<Step>,
    },
    /// Until the input ends: receives as `Receive` does and, if any row came, runs `body`.
    Each {
        /// The input.
        queue: String,
        /// The rows for each round, at least 1.
        rows: u64,
        /// The steps of one round.
        body: Vec<Step>,
    },
    /// Waits until an arm is ready, does what it names for one row, and runs its steps.
    ///
    /// If every arm is a `Receive` from an input that has ended, none can become ready. The step
    /// then leaves the innermost loop or, outside loops, does nothing.
    Select {
        /// Whether the first ready arm is taken, rather than any.
        priority: bool,
        /// At least one.
        arms: Vec<Arm>,
    },
    /// Runs one of the lists of steps: the data decides.
    Choose(Vec<Vec<Step>>),
}

/// One way for a [`Step::Select`] to go on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arm {
    /// What the arm waits for.
    pub on: Event,
    /// What follows it.
    pub then: Vec<Step>,
}

/// What an [`Arm`] waits for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Event {
    /// A row of this input is in hand or waiting. The arm receives it.
    Receive(String),
    /// A row can be written without waiting. The arm writes it. The output must have no groups
    /// and at most one reader.
    Send(String),
    /// This input has ended, with no row left in hand.
    End(String),
}

impl Event {
    /// The queue that it is about.
    #[doc(hidden)]
    pub fn queue(&self) -> &String {
        let (Self::Receive(queue) | Self::Send(queue) | Self::End(queue)) = self;
        queue
    }
}

/// Calls `visit` on each step, nested ones included, with the number of steps around it.
pub fn walk<'a>(steps: &'a [Step], depth: usize, visit: &mut impl FnMut(&'a Step, usize)) {
    for step in steps {
        visit(step, depth);
        match step {
            Step::Repeat { body, .. } | Step::Each { body, .. } => walk(body, depth + 1, visit),
            Step::Select { arms, .. } => arms
                .iter()
                .for_each(|arm| walk(&arm.then, depth + 1, visit)),
            Step::Choose(branches) => branches
                .iter()
                .for_each(|steps| walk(steps, depth + 1, visit)),
            _ => {}
        }
    }
}
