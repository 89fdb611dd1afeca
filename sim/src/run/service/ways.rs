//! How a thread's request can be met now.

use fastrand::Rng;
use forebay_model::machine::{Act, Meeting, Request, Want};

use super::benches::Benches;
use super::commons::Commons;

/// One in so many selects times out at once, and one in so many overlooks a partner. The rules
/// allow both, and a loop may have no other way out.
const ODDS: u8 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum Way {
    /// By this choice of its own.
    Alone(u64),
    /// Over a channel of capacity 0. The thread may be on either side.
    Together { sender: usize, meeting: Meeting },
}

/// All that decides it.
#[derive(Clone, Copy)]
pub(super) struct Ways<'f, 'a> {
    pub commons: &'f Commons<'a>,
    pub benches: &'f Benches<'a>,
}

pub(super) fn has_arm(request: &Request, wanted: Want) -> bool {
    request.wants().any(|arm| arm == wanted)
}

impl Ways<'_, '_> {
    /// A random one of the ways for a thread that is awake. `is_late` if a timeout is due.
    pub fn pick(
        self,
        thread: usize,
        request: &Request,
        is_late: bool,
        data: &mut Rng,
    ) -> Option<Way> {
        let arms = match request {
            Request::Receive(copies) => copies.len(),
            Request::Select { arms, .. } => arms.len(),
            _ => return self.first(thread, request),
        };
        let start = data.usize(..arms);
        let shuffled = (start..arms).chain(0..start);
        let named = |wanted: Want| {
            let arm = shuffled
                .clone()
                .find(|&arm| request.want(arm) == Some(wanted));
            arm.map(|arm| Way::Alone(arm as u64))
        };
        let ready = |may_meet: bool| match request {
            Request::Select { priority: true, .. } => {
                self.by_arms(thread, request, 0..arms, may_meet)
            }
            _ => self.by_arms(thread, request, shuffled.clone(), may_meet),
        };
        let timeout = |is_due: bool| named(Want::Timeout).filter(|_| is_due);
        timeout(data.u8(..ODDS) == 0)
            .or_else(|| ready(data.u8(..ODDS) > 0))
            .or_else(|| named(Want::Default))
            .or_else(|| self.first(thread, request))
            .or_else(|| timeout(is_late))
    }

    /// The first way other than a `default` or a `timeout`. A thread with none has to wait.
    pub fn first(self, thread: usize, request: &Request) -> Option<Way> {
        let by_arms = match request {
            Request::Act(Act::Acquire { .. }) => None,
            _ => self.by_arms(thread, request, 0..request.wants().count(), true),
        };
        by_arms.or_else(|| self.without_arms(thread, request).map(Way::Alone))
    }

    /// Whether a witness may make this choice for a thread, other than a decision or a meeting.
    pub fn allows(self, thread: usize, request: &Request, choice: u64) -> bool {
        let arm = choice as usize;
        match (request, request.want(arm)) {
            (Request::Act(Act::Spawn(node)), _) => {
                let first = self.commons.machine.threads_of(*node).start;
                self.commons.idle[*node].contains(&(first + arm))
            }
            (Request::Act(_), _) | (_, None) => self.without_arms(thread, request) == Some(choice),
            (Request::Send { .. }, _) if self.without_arms(thread, request).is_some() => true,
            (_, Some(Want::Timeout)) => true,
            (_, Some(Want::Default)) => !request.wants().any(|arm| self.commons.is_ready(arm)),
            (_, Some(want)) => self.commons.is_ready(want) && !self.is_shut_out(request, arm),
        }
    }

    /// Whether two different threads can meet by these arms, the sender's first.
    pub fn may_meet(self, sides: [(&Request, usize); 2]) -> bool {
        let [
            Some(Want::Send { copy, .. }),
            Some(Want::Receive(read) | Want::ReceiveOrEnd(read)),
        ] = sides.map(|(request, arm)| request.want(arm))
        else {
            return false;
        };
        copy == read
            && self.commons.channels[copy].needs_meeting()
            && !sides
                .iter()
                .all(|(request, _)| has_arm(request, Want::Default))
            && !sides
                .iter()
                .any(|&(request, arm)| self.is_shut_out(request, arm))
    }

    fn is_shut_out(self, request: &Request, arm: usize) -> bool {
        matches!(request, Request::Select { priority: true, .. })
            && request
                .wants()
                .take(arm)
                .any(|earlier| self.commons.is_ready(earlier))
    }

    fn by_arms(
        self,
        thread: usize,
        request: &Request,
        mut arms: impl Iterator<Item = usize>,
        may_meet: bool,
    ) -> Option<Way> {
        arms.find_map(|arm| match self.commons.is_ready(request.want(arm)?) {
            true => Some(Way::Alone(arm as u64)),
            false => may_meet.then(|| self.meeting(thread, request, arm))?,
        })
    }

    /// With a thread that sleeps at the other side of an arm's channel.
    fn meeting(self, thread: usize, request: &Request, arm: usize) -> Option<Way> {
        let machine = self.commons.machine;
        let (copy, sends) = match request.want(arm)? {
            Want::Send { copy, .. } => (copy, true),
            Want::Receive(copy) | Want::ReceiveOrEnd(copy) => (copy, false),
            _ => return None,
        };
        let nodes = match (self.commons.channels[copy].needs_meeting(), sends) {
            (false, _) => return None,
            (true, true) => machine.readers(copy),
            (true, false) => machine.writers(copy),
        };
        nodes
            .iter()
            .flat_map(|&node| self.benches.of(node))
            .find_map(|bench| {
                let other = *bench.threads.iter().find(|&&other| other != thread)?;
                bench.request.wants().enumerate().find_map(|(theirs, _)| {
                    let mut sides = [(thread, request, arm), (other, &bench.request, theirs)];
                    sides.rotate_left(usize::from(!sends));
                    let [(sender, _, arm), (receiver, _, receivers_arm)] = sides;
                    let meeting = Meeting {
                        arm,
                        receiver,
                        receivers_arm,
                    };
                    let may_meet = self.may_meet(sides.map(|(_, request, arm)| (request, arm)));
                    may_meet.then_some(Way::Together { sender, meeting })
                })
            })
    }

    /// The choice that meets a request other than by one of its arms. To join a line is always a move.
    fn without_arms(self, thread: usize, request: &Request) -> Option<u64> {
        let (commons, machine) = (self.commons, self.commons.machine);
        let is_over = |arm: Want| match arm {
            Want::Receive(copy) => commons.channels[copy].has_ended(),
            other => other == Want::GivenUp,
        };
        match *request {
            Request::Receive(_) | Request::Select { .. } => {
                request.wants().all(is_over).then(|| request.arms() - 1)
            }
            Request::Send { copy, .. } => machine.process.queue_of(copy).has_line.then_some(0),
            Request::Done => None,
            Request::After(nodes) => nodes
                .iter()
                .all(|&node| commons.has_finished(node))
                .then_some(0),
            Request::Act(Act::Begin) => commons.is_started(machine.node_of(thread)).then_some(0),
            Request::Act(Act::Spawn(node)) => commons.idle[node]
                .first()
                .map(|task| (task - machine.threads_of(node).start) as u64),
            _ => Some(0),
        }
    }
}
