//! The explorer against the engine, with which it shares no schedule.

use forebay_engine::Verdict;
use forebay_explore::{Cause, Explorer};

use crate::{generated, written};

/// It takes the first so many processes that the engine decides, apart from those that hang only with more rows.
fn campaign(processes: usize, most_rows: u64, effort: f64) {
    let explorer = Explorer::new().up_to(most_rows).effort(effort);
    let (mut safe, mut hanging, mut missed, mut sized, mut too_large) =
        (0, 0, Vec::new(), 0, Vec::new());
    let decided = (0..).filter_map(|seed| {
        let draft = generated::draw(seed);
        Some((
            seed,
            generated::verdict(&draft).filter(|finding| finding.hangs_from <= Some(most_rows))?,
            draft,
        ))
    });
    for (seed, finding, draft) in decided.take(processes) {
        let found = explorer
            .explore(move |rows| written::run(&draft, rows))
            .err();
        if finding.verdict == Verdict::Safe {
            assert!(found.is_none(), "seed {seed} is safe, but {found:?}");
            safe += 1;
            continue;
        }
        hanging += 1;
        let Some(found) = found else {
            missed.push((seed, finding.hangs_from));
            continue;
        };
        assert_eq!(found.cause(), Cause::Deadlock, "seed {seed}: {found}");
        if let Some(least) = finding.hangs_from {
            assert!(
                found.rows() >= least,
                "seed {seed} is safe below {least}, but {found}"
            );
            sized += 1;
            too_large.extend((found.rows() > 2 * least).then_some((seed, least, found.rows())));
        }
    }
    println!("{safe} safe and {hanging} hanging; missed: {missed:?}");
    println!("of {sized} with a known least size, more than twice that: {too_large:?}");
    assert!(safe.min(hanging) >= processes / 10);
    assert!(50 * missed.len() <= hanging && 50 * too_large.len() <= sized);
}

#[test]
fn a_slice_of_the_campaign() {
    campaign(20, 100, 0.1);
}

#[test]
#[ignore = "it takes minutes"]
fn a_thousand_processes() {
    campaign(1_000, u64::MAX, 1.0);
}
