//! The waits of a program that is running now.

use std::collections::BTreeSet;
use std::time::Duration;

use forebay_read::recording::Recording;

use super::account::account;
use super::advice::usual_cure;
use super::blocked::Blocked;
use super::stop::Error;
use super::system::Family;

const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

/// The answer of [`why`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explained {
    /// The name of the process's command.
    pub command: String,
    /// Whether it is stuck, or some of its relatives wait only for each other. `None` if the system
    /// hides what that depends on.
    pub is_stuck: Option<bool>,
    /// The waits of those that are stuck, or of all if none is.
    pub blocked: Vec<Blocked>,
    /// What usually cures a hang of that shape.
    pub cure: Option<String>,
}

/// Tells what a process and its relatives wait for. It only looks, and sends no signal.
pub fn why(process: u32) -> Result<Explained, Error> {
    let refusal = |why: &str| {
        Error::new(
            format!("cannot look at process {process}: {why}"),
            "give the number of a running process, on Linux",
        )
    };
    let mut family = Family::around(process).map_err(|why| refusal(&why))?;
    let before = family.look();
    std::thread::sleep(BETWEEN_LOOKS);
    family.refresh();
    let mut scene = family.look();
    // Its first thread may have ended, or the number may be that of a thread.
    let found = scene.threads.get(&process).or_else(|| {
        scene
            .threads
            .values()
            .find(|thread| thread.process == process)
    });
    let found = found.ok_or_else(|| refusal("it has ended"))?.clone();
    let its_threads = BTreeSet::from_iter(
        scene
            .threads
            .iter()
            .filter(|entry| entry.1.process == found.process)
            .map(|entry| *entry.0),
    );
    let (stuck, all) = (
        scene.stuck_since(&before),
        account(&scene, &Recording::default()),
    );
    scene.threads.retain(|id, _| stuck.contains(id));
    let blocked = account(&scene, &Recording::default());
    let is_stuck = its_threads.is_subset(&stuck) || !Blocked::cycle(&blocked).is_empty();
    Ok(Explained {
        command: found.command,
        is_stuck: (is_stuck || !scene.is_partial).then_some(is_stuck),
        cure: usual_cure(&blocked).filter(|_| is_stuck),
        blocked: if is_stuck { blocked } else { all },
    })
}
