//! Threads that run beside the stages until `main` tells them to stop.

use forebay_model::process::{Capacity, Comparison, Event, Node, Step};

use super::plan::Plan;
use super::steps::*;
use super::work::READERS;

impl Plan<'_, '_> {
    pub fn background(&mut self) {
        let kinds = [Self::janitor, Self::poller, Self::ticker];
        self.dice.pick(&kinds)(self)
    }

    fn upkeep(&mut self) -> Vec<Step> {
        match self.dice.percent(50) {
            true => holding(&self.read_write_lock(), READERS, vec![]),
            false => holding(&self.mutex(), 1, vec![]),
        }
    }

    /// Stops on a signal. The bugs: it is awaited under the mutex, or it can quit before a signal
    /// that is a send.
    fn janitor(&mut self) {
        let (halt, mut upkeep) = (self.channel_of("halt", Capacity::Items(0)), self.upkeep());
        let (heard, signal) = match self.dice.percent(50) {
            true => (Event::Receive(halt.clone()), send(&halt)),
            false => (Event::End(halt.clone()), close(&halt)),
        };
        if self.slips() {
            upkeep.push(either(vec![], vec![Step::Break]));
        }
        let turn = select([(Event::Timeout, upkeep), (heard, vec![Step::Break])]);
        let janitor = self.thread("janitor", vec![forever(vec![turn])]);
        let mut stop = vec![signal, wait(&janitor)];
        if self.slips() {
            stop = holding(&self.mutex(), 1, stop);
        }
        self.shutdown.extend(stop);
    }

    /// Looks at a flag between its rounds.
    fn poller(&mut self) {
        let flag = self.variable("stopping", 0);
        let turn = select([
            (when(&flag, Comparison::Unequal, 0), vec![Step::Break]),
            (Event::Default, self.upkeep()),
        ]);
        let poller = self.thread("poller", vec![forever(vec![turn])]);
        self.shutdown.extend([set(&flag, 1), wait(&poller)]);
    }

    /// A ticker that drops the ticks which nobody awaits, and a loop that they drive. Neither stops.
    fn ticker(&mut self) {
        let ticks = self.channel_of("ticks", Capacity::Items(1));
        let tick = select([
            (Event::Send(ticks.clone()), vec![]),
            (Event::Default, vec![]),
        ]);
        let clock = forever(vec![select([(Event::Timeout, vec![tick])])]);
        self.add(Node::new("ticker").script([clock]).daemon());
        let refresh = each(&ticks, self.upkeep());
        self.add(Node::new("refresher").script([refresh]).daemon());
    }
}
