//! The inputs and outputs that a scripted node has without listing them.

use std::collections::{HashMap, HashSet, VecDeque};

use super::draft::Draft;
use super::script::Mention;
use super::service::Like;

impl Draft {
    /// Fills the lists that scripts leave empty. Under `like: rust`, also gives each spawner the
    /// channels of its tasks, since it holds their shares too.
    #[doc(hidden)]
    pub fn complete_ports(&mut self) {
        let mut spawns: Vec<(usize, String)> = Vec::new();
        for (index, node) in self
            .nodes
            .iter_mut()
            .enumerate()
            .filter(|(_, node)| node.script.is_some())
        {
            let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
            for mention in node.mentions() {
                match mention {
                    Mention::Reads(queue) | Mention::Closes(queue, true) => {
                        inputs.push(queue.clone())
                    }
                    Mention::Writes(queue) | Mention::Closes(queue, false) => {
                        outputs.push(queue.clone())
                    }
                    Mention::Spawns(task) => spawns.push((index, task.clone())),
                    _ => {}
                }
            }
            for (listed, used) in [(&mut node.inputs, inputs), (&mut node.outputs, outputs)] {
                if listed.is_empty() {
                    add_new(listed, used);
                }
            }
        }
        if self.like == Some(Like::Rust) && !spawns.is_empty() {
            self.share_with_spawners(&spawns);
        }
    }

    fn share_with_spawners(&mut self, spawns: &[(usize, String)]) {
        let mut spawners: HashMap<&String, Vec<usize>> = HashMap::new();
        for (spawner, task) in spawns {
            spawners.entry(task).or_default().push(*spawner);
        }
        // A spawner may be a task itself, so it passes on what it gains.
        let mut changed: VecDeque<usize> = (0..self.nodes.len()).collect();
        while let Some(task) = changed.pop_front() {
            for &spawner in spawners.get(&self.nodes[task].name).into_iter().flatten() {
                let channels = |names: &[String]| {
                    Vec::from_iter(
                        names
                            .iter()
                            .filter(|name| self.channels.contains_key(*name))
                            .cloned(),
                    )
                };
                let (inputs, outputs) = (
                    channels(&self.nodes[task].inputs),
                    channels(&self.nodes[task].outputs),
                );
                let node = &mut self.nodes[spawner];
                if add_new(&mut node.inputs, inputs) | add_new(&mut node.outputs, outputs) {
                    changed.push_back(spawner);
                }
            }
        }
    }
}

/// Says whether any name was new.
fn add_new(list: &mut Vec<String>, names: Vec<String>) -> bool {
    let (before, mut seen): (usize, HashSet<String>) = (list.len(), list.iter().cloned().collect());
    list.extend(names.into_iter().filter(|name| seen.insert(name.clone())));
    list.len() > before
}
