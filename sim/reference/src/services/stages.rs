//! The stages of a service, each with its usual bug.
//!
//! A stage reads one channel and returns another, which ends once the stage is through.

use forebay_model::process::{Capacity, Event, Keep, Node, Step};

use super::plan::Plan;
use super::steps::*;

impl Plan<'_, '_> {
    pub fn stage(&mut self, input: &str) -> String {
        let mut stages = vec![
            Self::pool as fn(&mut Self, &str) -> String,
            Self::pool,
            Self::pool_with_a_wait_group,
            Self::task_for_each_item,
            Self::task_for_each_item,
            Self::batcher,
            Self::router,
        ];
        // These have no way to give up.
        if self.context.is_none() {
            stages.extend([
                Self::plain_pool,
                Self::plain_pool,
                Self::scatter_and_gather,
                Self::requeueing_pool,
                Self::port_and_core,
            ]);
        }
        self.dice.pick(&stages)(self, input)
    }

    /// The bug: the result is sent under the mutex, which a later stage may need.
    fn worker_loop(&mut self, input: &str, output: &str) -> Step {
        let mut body = self.work();
        if self.dice.percent(30) && self.slips() {
            body.extend(holding(&self.mutex(), 1, vec![send(output)]));
        } else if self.dice.percent(25) {
            body.push(either(vec![self.pass_on(output)], vec![]));
        } else {
            body.push(self.pass_on(output));
        }
        match self.context.clone() {
            Some(context) if self.dice.percent(60) => forever(vec![select([
                (Event::Receive(input.into()), body),
                (Event::End(input.into()), vec![Step::Break]),
                (Event::End(context), vec![Step::Break]),
            ])]),
            _ => each(input, body),
        }
    }

    fn add_workers(&mut self, input: &str, output: &str) -> String {
        let (script, threads) = (self.worker_loop(input, output), self.workers());
        self.add(Node::new("worker").script([script]).threads(threads))
    }

    fn pool(&mut self, input: &str) -> String {
        let output = self.channel("results");
        let workers = self.add_workers(input, &output);
        self.close_after(vec![workers], &output);
        output
    }

    fn plain_pool(&mut self, input: &str) -> String {
        let output = self.channel("results");
        let mut node = Node::new("worker").inputs([input]).outputs([&output]);
        match self.dice.below(4) {
            2 => node.keep = Keep::Any,
            3 => node.copies = self.batch(),
            _ => {}
        }
        node.threads = self.workers();
        self.add(node);
        output
    }

    /// The bug: a worker that fails returns without `Done`.
    fn pool_with_a_wait_group(&mut self, input: &str) -> String {
        let (output, threads) = (self.channel("results"), self.workers());
        let group = self.variable("running", threads.into());
        let mut script = vec![self.worker_loop(input, &output), add(&group, -1)];
        if self.slips() {
            script.insert(1, either(vec![], vec![Step::Stop]));
        }
        self.add(Node::new("worker").script(script).threads(threads));
        self.thread("closer", vec![await_zero(&group), close(&output)]);
        output
    }

    /// The bugs: a task that fails keeps its slot, or results are read only after the last task.
    fn task_for_each_item(&mut self, input: &str) -> String {
        let output = self.channel("results");
        let slots = (!self.dice.percent(25)).then(|| self.permits("slots"));
        let group = self.dice.percent(40).then(|| self.variable("pending", 0));
        let mut script = self.work();
        script.push(self.send_or(&output, vec![]));
        if let Some(slots) = &slots {
            script.push(match self.slips() {
                true => either(vec![release(slots, 1)], vec![]),
                false => release(slots, 1),
            });
        }
        script.extend(group.iter().map(|group| add(group, -1)));
        let task = self.thread("task", script);
        let mut launch = Vec::from_iter(slots.iter().map(|slots| acquire(slots, 1)));
        launch.extend(group.iter().map(|group| add(group, 1)));
        launch.push(Step::Spawn(task.clone()));
        let join = group.map_or(wait(&task), |group| await_zero(&group));
        let dispatcher = self.thread(
            "dispatcher",
            vec![each(input, launch), join, close(&output)],
        );
        if !self.slips() {
            return output;
        }
        let collected = self.channel("collected");
        let collect = each(&output, vec![self.pass_on(&collected)]);
        self.thread(
            "collector",
            vec![wait(&dispatcher), collect, close(&collected)],
        );
        collected
    }

    /// Passes on one item for each batch, or whenever its ticker fires.
    fn batcher(&mut self, input: &str) -> String {
        let output = self.channel("batches");
        let flush = [self.work(), vec![self.pass_on(&output)]].concat();
        let gather = match self.dice.percent(50) {
            true => each_rows(input, self.batch(), flush),
            false => forever(vec![select([
                (
                    Event::Receive(input.into()),
                    vec![select([(Event::Timeout, flush), (Event::Default, vec![])])],
                ),
                (
                    Event::End(input.into()),
                    vec![self.pass_on(&output), Step::Break],
                ),
            ])]),
        };
        let script = [vec![gather], self.closing(&output)].concat();
        self.thread("batcher", script);
        output
    }

    /// Two pools that share an output. Each item goes to one of them, or to both.
    fn router(&mut self, input: &str) -> String {
        let [left, right, output] = ["left", "right", "merged"].map(|role| self.channel(role));
        let (to_left, to_right) = (self.pass_on(&left), self.pass_on(&right));
        let route = match self.dice.percent(35) {
            true => vec![to_left, to_right],
            false => vec![either(vec![to_left], vec![to_right])],
        };
        let script = [
            vec![each(input, route)],
            self.closing(&left),
            self.closing(&right),
        ];
        self.thread("router", script.concat());
        let pools = [left, right].map(|branch| self.add_workers(&branch, &output));
        self.close_after(pools.into(), &output);
        output
    }

    /// One thread hands out the parts of an item and collects them. The bug: it has more parts
    /// than fit, or hands out every item before it collects any.
    fn scatter_and_gather(&mut self, input: &str) -> String {
        let (parts, output) = (self.batch(), self.channel("gathered"));
        let jobs = self.channel("jobs");
        let results = match self.slips() {
            true => self.channel("results"),
            false => self.channel_of("results", Capacity::Items(parts)),
        };
        let (work, threads) = ([self.work(), vec![send(&results)]].concat(), self.workers());
        let workers = Node::new("worker").script([each(&jobs, work)]);
        let workers = self.add(workers.threads(threads));
        let mut script = if self.slips() {
            self.close_after(vec![workers], &results);
            let collect = each(&results, vec![send(&output)]);
            vec![each(input, vec![send(&jobs)]), close(&jobs), collect]
        } else {
            let round = vec![
                send_rows(&jobs, parts),
                receive_rows(&results, parts),
                send(&output),
            ];
            vec![each(input, round), close(&jobs)]
        };
        script.extend(self.closing(&output));
        self.thread("coordinator", script);
        output
    }

    /// A failed job goes back to the workers' own channel. The bug: a worker waits for room there.
    fn requeueing_pool(&mut self, input: &str) -> String {
        let (jobs, output) = (self.channel("jobs"), self.channel("results"));
        let pending = self.variable("pending", 0);
        let succeed = vec![send(&output), add(&pending, -1)];
        let requeue = match self.slips() {
            true => send(&jobs),
            false => select([
                (Event::Send(jobs.clone()), vec![]),
                (Event::Default, vec![add(&pending, -1)]),
            ]),
        };
        let body = [self.work(), vec![either(succeed, vec![requeue])]].concat();
        // Rust's workers hold senders, so the channel cannot end for them.
        let mut worker = Node::new("worker").script([each(&jobs, body)]);
        (worker.threads, worker.daemon) = (self.workers(), !self.is_go());
        let results = self.channel("forwarded");
        let stop = self.channel_of("stop", Capacity::Items(0));
        self.add(worker);
        let feed = each(input, vec![add(&pending, 1), send(&jobs)]);
        self.thread(
            "feeder",
            vec![feed, await_zero(&pending), close(&jobs), close(&stop)],
        );
        let forward = forever(vec![select([
            (Event::Receive(output), vec![send(&results)]),
            (Event::End(stop), vec![Step::Break]),
        ])]);
        self.thread("forwarder", vec![forward, close(&results)]);
        results
    }

    /// Two loops that send to each other. The bug: both directions are bounded.
    fn port_and_core(&mut self, input: &str) -> String {
        let (to_core, output) = (self.channel("to_core"), self.channel("routed"));
        let to_port = match self.slips() {
            true => self.channel("to_port"),
            false => self.channel_of("to_port", Capacity::Unbounded),
        };
        let route = [self.work(), vec![send(&to_port)]].concat();
        self.thread("core", vec![each(&to_core, route), close(&to_port)]);
        let serve = forever(vec![select([
            (Event::Receive(input.into()), vec![send(&to_core)]),
            (Event::Receive(to_port.clone()), vec![send(&output)]),
            (Event::End(input.into()), vec![Step::Break]),
        ])]);
        let rest = each(&to_port, vec![send(&output)]);
        self.thread("port", vec![serve, close(&to_core), rest, close(&output)]);
        output
    }
}
