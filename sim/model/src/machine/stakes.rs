//! What each node has at stake in the waits of daemons, and the largest set of them that wait only
//! for each other. The rules that the comments number are those of `deadlock`, which fills this in.

use hashbrown::HashMap;

use crate::graph::components;

/// What would end a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Need {
    /// Room in a copy, or a receiver.
    Room(usize),
    /// A buffer from a copy, or else its end.
    Rows(usize),
    /// The end of a copy.
    End(usize),
    Permits(usize),
    /// A change of a variable.
    Change(usize),
    /// The end of a node.
    Finish(usize),
}

/// What one node is to one need, for each of its instructions.
#[derive(Debug)]
pub(super) struct Stake {
    /// The need's number.
    pub need: usize,
    pub could_meet: Vec<bool>,
    pub could_leave: Vec<bool>,
    /// Whether a thread with the need waits for one that stands there.
    pub owes: Vec<bool>,
}

/// How a thread bears on a deadlock, from where it stands. What threads need goes by numbers.
#[derive(Clone, Debug, Default)]
pub struct Stand {
    /// Any of these would let it go on. Empty where it can be in no deadlock.
    pub needs: Vec<usize>,
    /// The needs that it could still meet.
    pub could_meet: Vec<usize>,
    /// The needs that are met once it, and all others on its side of a channel, have left that.
    pub could_leave: Vec<usize>,
    /// The needs on whose other side it is now, so that nobody's leaving can meet them.
    pub keeps_open: Vec<usize>,
    /// The needs of threads that wait for it.
    pub owes: Vec<usize>,
    /// Whether it is in the middle of its work.
    pub is_busy: bool,
}

/// What the scripts alone say, in a process that may have a deadlock.
#[derive(Debug)]
pub(super) struct Stakes {
    pub numbers: HashMap<Need, usize>,
    /// For each need, whether it is for rows that a node other than a daemon writes too.
    pub is_fed: Vec<bool>,
    pub of_node: Vec<Vec<Stake>>,
    /// The nodes and instructions at which a member could stand, and whether it is busy there.
    pub sites: HashMap<(usize, usize), bool>,
}

impl Stakes {
    /// What a thread at an instruction is to the others.
    pub fn bearing(&self, node: usize, pc: usize) -> Stand {
        let those = |holds: &dyn Fn(&Stake) -> bool| {
            let stakes = self.of_node[node].iter().filter(|stake| holds(stake));
            stakes.map(|stake| stake.need).collect()
        };
        Stand {
            could_meet: those(&|stake| stake.could_meet[pc]),
            could_leave: those(&|stake| stake.could_leave[pc]),
            owes: those(&|stake| stake.owes[pc]),
            ..Stand::default()
        }
    }

    /// The positions of the largest set that keeps rules 1 and 2, and of those in it that keep rule 3.
    pub fn deadlock(&self, stands: &[Stand]) -> (Vec<usize>, Vec<usize>) {
        let members = self.closed_set(stands, |_| true);
        if !members.iter().any(|&member| stands[member].is_busy) {
            return (members, Vec::new());
        }
        // The vertices are the stands, and then the needs.
        let edges = members.iter().flat_map(|&member| {
            let (Stand { needs, owes, .. }, first) = (&stands[member], stands.len());
            let waits = needs.iter().map(move |&need| (member, first + need));
            waits.chain(owes.iter().map(move |&need| (first + need, member)))
        });
        let cycles = components(stands.len() + self.numbers.len(), edges);
        let on_cycles = cycles.into_iter().filter(|set| set.len() > 1).flatten();
        let unfed = self.closed_set(stands, |stand| {
            !stand.needs.iter().any(|&need| self.is_fed[need])
        });
        let is_busy = |&vertex: &usize| stands.get(vertex).is_some_and(|stand| stand.is_busy);
        (members, on_cycles.chain(unfed).filter(is_busy).collect())
    }

    /// Starts from all that are `allowed`, and takes out one after another that breaks rule 1 or 2.
    fn closed_set(&self, stands: &[Stand], allowed: impl Fn(&Stand) -> bool) -> Vec<usize> {
        let mut waits = vec![Waits::default(); self.numbers.len()];
        for (index, stand) in stands.iter().enumerate() {
            (stand.needs.iter()).for_each(|&need| waits[need].waiters.push(index));
            (stand.owes.iter()).for_each(|&need| waits[need].debtors += 1);
            (stand.keeps_open.iter()).for_each(|&need| waits[need].keepers += 1);
        }
        let is_owed = |need: &&usize| waits[**need].debtors > 0;
        let owed = |stand: &Stand| stand.needs.iter().filter(is_owed).count();
        let mut owed: Vec<usize> = stands.iter().map(owed).collect();
        let is_out = |&index: &usize| owed[index] == 0 || !allowed(&stands[index]);
        let mut going = Vec::from_iter((0..stands.len()).filter(is_out));
        let mut is_member = vec![true; stands.len()];
        while let Some(index) = going.pop() {
            if !std::mem::take(&mut is_member[index]) {
                continue;
            }
            let stand = &stands[index];
            (stand.could_leave.iter()).for_each(|&need| waits[need].has_a_leaver = true);
            (stand.keeps_open.iter()).for_each(|&need| waits[need].keepers -= 1);
            for &need in stand.could_leave.iter().chain(&stand.keeps_open) {
                if waits[need].has_a_leaver && waits[need].keepers == 0 {
                    going.append(&mut waits[need].waiters);
                }
            }
            (stand.could_meet.iter()).for_each(|&need| going.append(&mut waits[need].waiters));
            for &need in &stand.owes {
                waits[need].debtors -= 1;
                for &waiter in (waits[need].waiters.iter()).filter(|_| waits[need].debtors == 0) {
                    owed[waiter] -= 1;
                    going.extend((owed[waiter] == 0).then_some(waiter));
                }
            }
        }
        (0..stands.len())
            .filter(|&index| is_member[index])
            .collect()
    }
}

/// How one need stands with the members of a set.
#[derive(Clone, Default)]
struct Waits {
    waiters: Vec<usize>,
    /// How many owe it, and how many keep it open.
    debtors: usize,
    keepers: usize,
    /// Whether one outside the set could leave.
    has_a_leaver: bool,
}
