//! Every cure for a generated service leaves its locks as they were meant.
//!
//! The generator knows which names are locks, so the checks guess nothing: they walk every way through
//! each script, and put the result to the naive interpreter. `SEEDS=FROM..TO` replaces the short range of seeds.

use std::collections::{BTreeMap, BTreeSet};

use forebay_reference::{Dice, explore};
use forebay_sim::fix::{self, Change};
use forebay_sim::process::{Event, Step};
use forebay_sim::{Budget, Draft, Verdict, export, read};

/// `mu` guards the variable `n`, and a thread holds one of `pool` while it changes `busy`.
const GUARDS: [(&str, &str); 2] = [("mu", "n"), ("pool", "busy")];

#[derive(Clone, Copy, PartialEq)]
enum Means {
    Permits,
    Slots,
    Tokens,
}

#[derive(Clone, Copy)]
struct Lock {
    name: &'static str,
    guarded: &'static str,
    means: Means,
}

impl Lock {
    fn verbs(self) -> [&'static str; 2] {
        match self.means {
            Means::Permits => ["acquire", "release"],
            Means::Slots => ["send", "receive"],
            Means::Tokens => ["receive", "send"],
        }
    }

    /// Steps under the lock, which is taken in one of three ways, and may leak.
    fn around(self, dice: &mut Dice, inner: &str, leaks: bool) -> String {
        let [take, give] = self.verbs().map(|verb| format!("{verb}: {}", self.name));
        let change = format!("set: {{{}: 1}}", self.guarded);
        let body = match dice.below(3) {
            0 => format!("{change}, {inner}"),
            1 => format!("{inner}, {change}"),
            _ => format!("{change}, {inner}, {change}"),
        };
        let exit = match (leaks, dice.percent(50)) {
            (false, _) => give,
            (true, true) => format!("choose: [[stop], []], {give}"),
            (true, false) => format!("choose: [[{give}], []]"),
        };
        match dice.below(5) {
            0 => format!("select: [{{{take}, do: [{body}, {exit}]}}, default: []]"),
            1 => format!(
                "{{repeat: forever, do: {{select: [{{{take}, do: break}}, timeout: []]}}}}, {body}, {exit}"
            ),
            _ => format!("{take}, {body}, {exit}"),
        }
    }

    /// By how much a step or an arm changes what the thread holds.
    fn effect(self, verb: &str, name: &str, count: u64) -> i64 {
        let position = self
            .verbs()
            .iter()
            .position(|known| (*known, self.name) == (verb, name));
        position.map_or(0, |position| [1, -1][position] * count as i64)
    }
}

/// Workers report to a `main` that reads only once they have finished, or that may never see the end.
fn service(dice: &mut Dice) -> (String, [Lock; 2], bool) {
    let locks = GUARDS.map(|(name, guarded)| Lock {
        name,
        guarded,
        means: dice.pick(&[Means::Permits, Means::Permits, Means::Slots, Means::Tokens]),
    });
    let (mut permits, mut channels) = (
        vec!["spare: 1".to_owned()],
        vec![format!("out: {}", dice.below(2))],
    );
    for (Lock { name, means, .. }, count) in locks.iter().zip([1, 2]) {
        match means {
            Means::Permits => permits.push(format!("{name}: {count}")),
            Means::Slots => channels.push(format!("{name}: {count}")),
            Means::Tokens => {
                channels.push(format!("{name}: {{capacity: {count}, initial: {count}}}"))
            }
        }
    }
    let ([mu, pool], leaky) = (locks, dice.below(5));
    let idle = "acquire: spare, release: spare";
    let counted = match dice.percent(50) {
        true => mu.around(dice, "send: out", leaky == 0),
        false => mu.around(dice, idle, leaky == 0) + ", send: out",
    };
    let work = match dice.percent(50) {
        true => pool.around(dice, &counted, leaky == 1),
        false => pool.around(dice, idle, leaky == 1) + ", " + &counted,
    };
    let reading = match dice.below(3) {
        0 => "drain: out".to_owned(),
        1 => mu.around(dice, "{each: out, do: {set: {n: 2}}}", false) + ", drain: out",
        _ => {
            let [take, give] = mu.verbs();
            format!("{take}: mu, {{each: out, do: {{set: {{n: 2}}}}}}, {give}: mu")
        }
    };
    let first = dice.pick(&[
        "wait: worker, close: out, ",
        "wait: worker, close: out, ",
        "",
    ]);
    let text = format!(
        "like: {}\npermits: {{{}}}\nchannels: {{{}}}\nvariables: {{n: 0, busy: 0}}\nnodes:
  worker: {{threads: 2, script: {{repeat: {}, do: [{work}]}}}}
  main: {{script: [{first}{reading}]}}\n",
        dice.pick(&["go", "go", "rust"]),
        permits.join(", "),
        channels.join(", "),
        dice.between(1, 2),
    );
    (text, locks, leaky == 1)
}

/// What may be held at each way out of some steps.
#[derive(Default)]
struct Exits {
    ends: BTreeSet<i64>,
    breaks: BTreeSet<i64>,
}

/// Counts the changes of the guarded variable, and panics at one that some way reaches without the lock.
fn walk(lock: Lock, steps: &[Step], held: BTreeSet<i64>, changes: &mut u64, about: &str) -> Exits {
    let mut exits = Exits {
        ends: held,
        ..Exits::default()
    };
    for step in steps {
        let held = std::mem::take(&mut exits.ends);
        let after = |verb: &str, name: &str, count: u64| {
            BTreeSet::from_iter(
                held.iter()
                    .map(|before| before + lock.effect(verb, name, count)),
            )
        };
        let mut branch = |steps: &[Step], held: BTreeSet<i64>| {
            let inner = walk(lock, steps, held, changes, about);
            exits.breaks.extend(inner.breaks);
            inner.ends
        };
        exits.ends = match step {
            Step::Acquire { permits, count } => after("acquire", permits, *count),
            Step::Release { permits, count } => after("release", permits, *count),
            Step::Send { queue, rows } => after("send", queue, *rows),
            Step::Receive { queue, rows } => after("receive", queue, *rows),
            Step::Stop => BTreeSet::new(),
            Step::Break => {
                exits.breaks.extend(held);
                BTreeSet::new()
            }
            Step::Choose(lists) => {
                (lists.iter().flat_map(|list| branch(list, held.clone()))).collect()
            }
            Step::Select { arms, .. } => BTreeSet::from_iter(arms.iter().flat_map(|arm| {
                let held = match &arm.on {
                    Event::Acquire { permits, count } => after("acquire", permits, *count),
                    Event::Send(queue) => after("send", queue, 1),
                    Event::Receive(queue) => after("receive", queue, 1),
                    _ => held.clone(),
                };
                branch(&arm.then, held)
            })),
            Step::Drain(name)
            | Step::Each { queue: name, .. }
            | Step::CloseInput(name)
            | Step::CloseOutput(name)
                if name == lock.name =>
            {
                panic!("{name} is drained or closed: {about}")
            }
            Step::Repeat { body, .. } | Step::Each { body, .. } => {
                let once = walk(lock, body, held.clone(), changes, about);
                let twice = walk(lock, body, once.ends.clone(), &mut 0, about);
                let ends = [held, once.ends, twice.ends].into_iter().flatten();
                let can_end = !matches!(step, Step::Repeat { times: None, .. });
                (ends
                    .filter(|_| can_end)
                    .chain(once.breaks)
                    .chain(twice.breaks))
                .collect()
            }
            Step::Set { variable, .. } if variable == lock.guarded => {
                assert!(
                    held.iter().all(|&count| count > 0),
                    "{variable} is unguarded: {about}"
                );
                *changes += 1;
                held
            }
            _ => held,
        };
    }
    exits
}

fn guarded_changes(lock: Lock, draft: &Draft, about: &str) -> u64 {
    let mut changes = 0;
    for script in draft.nodes.iter().flat_map(|node| &node.script) {
        walk(lock, script, [0].into(), &mut changes, about);
    }
    changes
}

#[test]
fn no_cure_takes_code_from_its_lock_or_gives_a_lock_or_a_leak_more_room() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..30".into());
    let (from, to) = seeds.split_once("..").expect("SEEDS=FROM..TO");
    let (mut tally, mut budget) = (BTreeMap::<&str, u64>::new(), Budget::default());
    budget.steps = 1_000_000;
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        let (text, locks, pool_leaks) = service(&mut Dice::seeded(seed));
        let process = read::from_yaml(&text).expect(&text).process;
        let (before, mut met) = (process.draft(), Vec::new());
        for remedy in fix::search(&process, budget).remedies {
            let after = remedy.process.draft();
            let about = &format!("seed {seed}\n{text}\n{}", export::to_yaml(&remedy.process));
            for lock in locks {
                let changes = |draft: &Draft| guarded_changes(lock, draft, about);
                assert_eq!(changes(after), changes(before), "{about}");
                assert_eq!(
                    after.channels.get(lock.name),
                    before.channels.get(lock.name),
                    "{about}"
                );
                if lock.name == "mu" || pool_leaks {
                    assert_eq!(
                        after.permits.get(lock.name),
                        before.permits.get(lock.name),
                        "{about}"
                    );
                }
            }
            if let Some(truth) = explore(after, 5_000) {
                assert_eq!(truth.verdict, Verdict::Safe, "{about}");
                met.push("safe by the interpreter");
            }
            match &remedy.change {
                Change::Scripts(edits) => met.extend(edits.iter().map(|edit| edit.kind.as_str())),
                _ => met.push("room"),
            }
        }
        met.into_iter()
            .for_each(|word| *tally.entry(word).or_default() += 1);
    }
    println!("{tally:#?}");
    for word in [
        "safe by the interpreter",
        "room",
        "drain-apart",
        "release-on-exit",
        "close-behind",
    ] {
        assert!(tally.contains_key(word), "nothing was compared for {word}");
    }
}
