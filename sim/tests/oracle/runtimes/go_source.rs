//! A service as a Go function, which sets it up for `support.go`.

use forebay_reference::{launch, needs_close, with_ports};
use forebay_sim::process::{Arm, Capacity, Draft, Event, Launch, Node, Step};

use super::portable::{arm_for, script_of};
use super::run::AT_WORK;

/// More than any run sends. The items are empty, so it takes no memory.
const UNBOUNDED: u64 = 1 << 30;

pub fn function(draft: &Draft) -> String {
    let source = Source(&with_ports(draft));
    let draft = source.0;
    let channels = list(draft.channels.keys().map(|name| source.new_channel(name)));
    let permits = list(
        (draft.permits.values())
            .map(|permits| format!("{{declared: {0}, free: {0}}}", permits.count)),
    );
    let variables = list(
        draft
            .variables
            .values()
            .map(|variable| variable.first.to_string()),
    );
    let nodes = list(draft.nodes.iter().map(|node| source.new_node(node)));
    let at_work = match draft.variables.contains_key(AT_WORK) {
        true => format!("&{}", source.variable(AT_WORK)),
        false => "new(int64)".into(),
    };
    format!(
        "func() {{
channels = []*channel{{{channels}}}
permits = []*semaphore{{{permits}}}
variables = []int64{{{variables}}}
atWork = {at_work}
nodes = []*node{{{nodes}}}
}}"
    )
}

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn element<'a>(slice: &str, mut names: impl Iterator<Item = &'a String>, name: &str) -> String {
    format!(
        "{slice}[{}]",
        names.position(|declared| declared == name).unwrap()
    )
}

struct Source<'a>(&'a Draft);

impl Source<'_> {
    fn channel(&self, name: &str) -> String {
        element("channels", self.0.channels.keys(), name)
    }

    fn permits(&self, name: &str) -> String {
        element("permits", self.0.permits.keys(), name)
    }

    fn variable(&self, name: &str) -> String {
        element("variables", self.0.variables.keys(), name)
    }

    fn node(&self, name: &str) -> String {
        element("nodes", self.0.nodes.iter().map(|node| &node.name), name)
    }

    fn indices(&self, is_meant: impl Fn(&Node) -> bool) -> String {
        let nodes = self.0.nodes.iter().enumerate();
        list((nodes.filter(|(_, node)| is_meant(node))).map(|(index, _)| index.to_string()))
    }

    fn new_channel(&self, name: &String) -> String {
        let channel = &self.0.channels[name];
        let capacity = match channel.capacity {
            Capacity::Items(items) => items,
            Capacity::Unbounded => UNBOUNDED,
        };
        let closers =
            self.indices(|node| node.outputs.contains(name) && !needs_close(self.0, name));
        format!("newChannel({capacity}, {}, {closers})", channel.initial)
    }

    fn new_node(&self, node: &Node) -> String {
        let launch = launch(self.0, node);
        let mut steps = script_of(node).unwrap();
        if !node.after.is_empty() {
            steps.insert(0, Step::Wait(node.after.clone()));
        }
        format!(
            "{{threads: {}, daemon: {}, runsAtOnce: {}, hasStarted: {}, script: func(t *thread) {{\n{}}}}}",
            node.threads,
            node.daemon,
            launch == Launch::AtOnce,
            launch == Launch::Spawned,
            self.steps(&steps, 0, &mut 0)
        )
    }

    /// Loops are numbered: `inside` is the innermost, and `loops` counts them.
    fn steps(&self, steps: &[Step], inside: u32, loops: &mut u32) -> String {
        (steps
            .iter()
            .map(|step| self.step(step, inside, loops) + "\n"))
        .collect()
    }

    fn step(&self, step: &Step, inside: u32, loops: &mut u32) -> String {
        let change = |action: String| format!("t.change(func() {{ {action} }})");
        let receive = |queue, rows| format!("t.receive({}, {rows})", self.channel(queue));
        match step {
            Step::Receive { queue, rows } => receive(queue, *rows),
            Step::Drain(queue) => format!("for {} {{}}", receive(queue, 1)),
            Step::Send { queue, rows } => format!("t.send({}, {rows})", self.channel(queue)),
            Step::Flush(_) => String::new(),
            Step::CloseInput(queue) | Step::CloseOutput(queue) => {
                change(format!("close({}.items)", self.channel(queue)))
            }
            Step::Stop => "return".into(),
            Step::Break => format!("break loop{inside}"),
            Step::Repeat { times: None, body } => self.a_loop("; ; t.pause()", body, loops),
            Step::Repeat {
                times: Some(times),
                body,
            } => self.a_loop(&format!("i := 0; i < {times}; i++"), body, loops),
            Step::Each { queue, rows, body } => self.a_loop(&receive(queue, *rows), body, loops),
            Step::Select { arms, .. } => {
                let bodies = arms.iter().map(|arm| &arm.then);
                self.switch(&self.pick(arms), bodies, inside, loops)
            }
            Step::Choose(branches) => {
                let roll = format!("t.below({})", branches.len());
                self.switch(&roll, branches.iter(), inside, loops)
            }
            Step::Acquire { permits, count } => {
                format!("t.acquire({}, {count})", self.permits(permits))
            }
            Step::Release { permits, count } => {
                change(format!("{}.release({count})", self.permits(permits)))
            }
            Step::Start(node) => change(format!("{}.start()", self.node(node))),
            Step::Spawn(node) => change(format!("{}.spawn()", self.node(node))),
            Step::Wait(names) => {
                format!(
                    "t.wait({})",
                    self.indices(|node| names.contains(&node.name))
                )
            }
            Step::Set { variable, value } => {
                change(format!("{} = {value}", self.variable(variable)))
            }
            Step::Add { variable, amount } => {
                change(format!("{} += {amount}", self.variable(variable)))
            }
            other => panic!("no Go for {other:?}"),
        }
    }

    /// Go refuses a label that nothing uses.
    fn a_loop(&self, header: &str, body: &[Step], loops: &mut u32) -> String {
        *loops += 1;
        let this_loop = *loops;
        let body = self.steps(body, this_loop, loops);
        format!("loop{this_loop}: for {header} {{\nif false {{ break loop{this_loop} }}\n{body}}}")
    }

    fn switch<'a>(
        &self,
        on: &str,
        bodies: impl Iterator<Item = &'a Vec<Step>>,
        inside: u32,
        loops: &mut u32,
    ) -> String {
        let case = |(index, body): (usize, &Vec<Step>)| {
            format!("case {index}:\n{}", self.steps(body, inside, loops))
        };
        let cases: String = bodies.enumerate().map(case).collect();
        format!("switch ({on}) {{\n{cases}}}")
    }

    fn pick(&self, arms: &[Arm]) -> String {
        let (mut waits, mut conditions) = (String::new(), String::new());
        for (index, arm) in arms.iter().enumerate() {
            match &arm.on {
                Event::Receive(queue) | Event::End(queue) => {
                    let or_first = |event: Event| match arm.on == event {
                        true => index,
                        false => arm_for(arms, &event).unwrap_or(index),
                    };
                    waits += &format!(
                        "case _, ok := <-{}.items: if ok {{ return {} }}; return {}\n",
                        self.channel(queue),
                        or_first(Event::Receive(queue.clone())),
                        or_first(Event::End(queue.clone()))
                    )
                }
                Event::Send(queue) => {
                    let channel = self.channel(queue);
                    waits += &format!("case {channel}.items <- struct{{}}{{}}: return {index}\n");
                }
                Event::Timeout => waits += &format!("case <-t.timeout(): return {index}\n"),
                Event::Acquire { permits, count } => {
                    let semaphore = self.permits(permits);
                    conditions += &format!(
                        "case <-onlyIf({semaphore}.fits({count})): {semaphore}.free -= {count}; return {index}\n"
                    )
                }
                Event::When {
                    variable,
                    is,
                    value,
                } => {
                    let holds = format!("{} {} {value}", self.variable(variable), is.as_str());
                    conditions += &format!("case <-onlyIf({holds}): return {index}\n")
                }
                Event::Default => {}
                other => panic!("no Go for {other:?}"),
            }
        }
        let default = arm_for(arms, &Event::Default).map(|index| index.to_string());
        let poll = match default.or((!conditions.is_empty()).then(|| "noArm".into())) {
            Some(default) => {
                format!(
                    "func() int {{ select {{\n{conditions}{waits}default: return {default}\n}} }}"
                )
            }
            None => "nil".into(),
        };
        let block = format!(
            "func(wake <-chan struct{{}}) int {{ select {{\n{waits}case <-wake: return noArm\n}} }}"
        );
        format!("t.pick({poll}, {block})")
    }
}
