//! What each node has at stake in the waits of daemons, and the largest set of them that wait only
//! for each other. The rules that the comments number are those of `deadlock`, which fills this in.

use hashbrown::HashMap;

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
    /// The needs of threads that wait for it.
    pub owes: Vec<usize>,
    /// Whether it is in the middle of its work.
    pub is_busy: bool,
}

/// What the scripts alone say, in a process that may have a deadlock.
#[derive(Debug)]
pub(super) struct Stakes {
    pub numbers: HashMap<Need, usize>,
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
            owes: those(&|stake| stake.owes[pc]),
            ..Stand::default()
        }
    }

    /// The positions of the largest set that keeps rules 1 and 2, if it keeps rule 3.
    pub fn deadlock(&self, stands: &[Stand]) -> Vec<usize> {
        let mut waiters = vec![Vec::new(); self.numbers.len()];
        let mut debtors = vec![0_usize; self.numbers.len()];
        for (index, stand) in stands.iter().enumerate() {
            (stand.needs.iter()).for_each(|&need| waiters[need].push(index));
            (stand.owes.iter()).for_each(|&need| debtors[need] += 1);
        }
        let owed = |stand: &Stand| (stand.needs.iter().filter(|&&need| debtors[need] > 0)).count();
        let mut owed: Vec<usize> = stands.iter().map(owed).collect();
        let mut leaving = Vec::from_iter((0..stands.len()).filter(|&index| owed[index] == 0));
        let mut is_member = vec![true; stands.len()];
        while let Some(index) = leaving.pop() {
            if !std::mem::take(&mut is_member[index]) {
                continue;
            }
            for &need in &stands[index].could_meet {
                leaving.append(&mut waiters[need]);
            }
            for &need in &stands[index].owes {
                debtors[need] -= 1;
                for &waiter in waiters[need].iter().filter(|_| debtors[need] == 0) {
                    owed[waiter] -= 1;
                    leaving.extend((owed[waiter] == 0).then_some(waiter));
                }
            }
        }
        let mut members = Vec::from_iter((0..stands.len()).filter(|&index| is_member[index]));
        if !members.iter().any(|&member| stands[member].is_busy) {
            members.clear();
        }
        members
    }
}
