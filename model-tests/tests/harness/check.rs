//! Explores a model within its bounds, and shows that it was not empty.

use std::cell::RefCell;
use std::collections::BTreeSet;

thread_local! {
    static OUTCOMES: RefCell<BTreeSet<String>> = RefCell::default();
}

/// What a model asks of loom. The step scheduler looks only at the number of threads.
#[derive(Clone, Copy)]
pub enum Depth {
    Usual,
    /// The same, for a model that needs its last preemption for a named outcome or a seeded fault.
    Deep,
    /// One preemption fewer, for long calls whose fault needs no race.
    Shallow,
    /// One preemption, for threads that each make many calls.
    Long,
    /// No preemption, for threads that make many calls one after another, and see each other's late.
    OnlyStaleLoads(usize),
    StaleLoads(usize),
    Exhaustive,
}

/// The full bounds on the preemptions and stale loads of one execution. `None` is no bound.
fn bounds(threads: usize, depth: Depth) -> (Option<usize>, Option<usize>) {
    let preemptions = Some(if threads < 4 { 3 } else { 2 });
    match depth {
        Depth::Long => (Some(1), Some(0)),
        Depth::OnlyStaleLoads(bound) => (Some(0), Some(bound)),
        Depth::Shallow => (Some(4 - threads), Some(0)),
        _ if crate::CHECKER == "steps" => (Some(5 - threads), Some(0)),
        Depth::Usual | Depth::Deep => (preemptions, Some(usize::from(threads == 2))),
        Depth::StaleLoads(bound) => (preemptions, Some(bound)),
        Depth::Exhaustive => (None, None),
    }
}

/// Explores `model`, which returns a line that describes how its execution went. Each of the
/// `expected` lines must begin some outcome, where `*` stands for any one part between bars.
///
/// The last preemption costs about ten times as much as all before it. So it is left out, unless the
/// model is deep, shallow or long.
///
/// If `FOREBAY_EXTRA_PREEMPTIONS` is set, it is added to the full bound instead.
/// The seeded faults make it negative for a quick look, in which outcomes may be missing.
/// `FOREBAY_EXTRA_STALE_LOADS` is added to the other bound.
pub fn check(
    threads: usize,
    depth: Depth,
    expected: &[&str],
    model: impl Fn() -> String + Clone + Send + Sync + 'static,
) {
    assert!(!expected.is_empty(), "a model must name an outcome");
    let (preemptions, stale_loads) = bounds(threads, depth);
    let extra_stale = setting("FOREBAY_EXTRA_STALE_LOADS").unwrap_or(0);
    let stale_loads = stale_loads.map(|bound| bound.saturating_add_signed(extra_stale));
    let asked = setting("FOREBAY_EXTRA_PREEMPTIONS");
    let extra = asked.unwrap_or(match depth {
        Depth::Deep | Depth::Shallow | Depth::Long => 0,
        _ => -1,
    });
    let preemptions = preemptions.or((extra < 0).then_some(3));
    let preemptions = preemptions.map(|bound| bound.saturating_add_signed(extra));
    let executions = model_sync::explore(preemptions, stale_loads, move || {
        let outcome = model();
        OUTCOMES.with_borrow_mut(|outcomes| outcomes.insert(outcome));
    });
    let outcomes = OUTCOMES.take();
    let show = |bound: Option<usize>| bound.map_or("any".into(), |bound| bound.to_string());
    report(&format!(
        "{threads} threads, {} preemptions, {} stale loads, {executions} executions",
        show(preemptions),
        show(stale_loads)
    ));
    if asked.is_none_or(|extra| extra >= 0) {
        let never = |line: &&&str| !outcomes.iter().any(|outcome| matches(line, outcome));
        let missing: Vec<_> = expected.iter().filter(never).collect();
        assert!(
            missing.is_empty(),
            "never saw {missing:#?} among {outcomes:#?}"
        );
    }
}

fn setting(name: &str) -> Option<isize> {
    let parse = |value: String| {
        value
            .parse()
            .unwrap_or_else(|_| panic!("{name} must be a number"))
    };
    std::env::var(name).ok().map(parse)
}

/// Prints the figures of the running test, which `--nocapture` shows.
pub fn report(figures: &str) {
    let test = std::thread::current();
    println!(
        "{} {}: {figures}",
        crate::CHECKER,
        test.name().unwrap_or_default()
    );
}

fn matches(pattern: &str, outcome: &str) -> bool {
    let mut parts = outcome.split(" | ");
    let fits = |wanted| (parts.next()).is_some_and(|part| wanted == "*" || wanted == part);
    pattern.split(" | ").all(fits)
}
