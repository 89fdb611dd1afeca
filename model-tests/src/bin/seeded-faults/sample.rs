//! A few faults chosen by a key, such as a commit's hash, each put only to the check that caught it.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::checks::{Check, Checks, DEPTHS};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::seed::Fault;

const SIZE: usize = 8;

/// Loom's models are quick at the ledger's depths, and to keep to them spares a second build.
const SUITE: &str = "loom";

/// Returns whether each chosen fault was caught. It leaves the ledger as it is.
pub fn try_some(checks: &mut Checks, faults: &[&Fault], key: &str) -> Result<bool> {
    let mut candidates = candidates(checks, faults)?;
    candidates.sort_by_cached_key(|(fault, _)| rank(key, &fault.name));
    candidates.truncate(SIZE);
    let mut missed = 0;
    for (fault, check) in &candidates {
        println!("{}", fault.name);
        if let Some(symptom) = checks.catch(check, fault)? {
            println!("    caught by {check}: {symptom}");
        } else {
            println!("    SURVIVED {check}: run with no --sample to look for another check");
            missed += 1;
        }
    }
    println!(
        "{} caught, {missed} unaccounted for",
        candidates.len() - missed
    );
    Ok(missed == 0)
}

/// The faults that may be chosen. A gap in the ledger is an error whatever the key, so that it
/// stops the commit that made it.
fn candidates<'a>(checks: &mut Checks, faults: &[&'a Fault]) -> Result<Vec<(&'a Fault, Check)>> {
    let (ledger, tests) = (Ledger::read()?, checks.of(SUITE, DEPTHS[0])?);
    let mut candidates = Vec::new();
    for &fault in faults.iter().filter(|fault| fault.argument().is_none()) {
        match ledger.catcher(fault) {
            Some(check) if check.suite != SUITE => {}
            Some(check) if tests.iter().any(|known| known.test == check.test) => {
                candidates.push((fault, check.clone()));
            }
            _ => {
                let help = "help: run with no --sample, and commit caught-by.tsv";
                return Err(format!("no known check catches `{}`\n{help}", fault.name).into());
            }
        }
    }
    if candidates.is_empty() {
        return Err(format!("no such fault is caught under {SUITE}").into());
    }
    Ok(candidates)
}

/// The same in every run on one toolchain, since `DefaultHasher::new` has fixed keys.
fn rank(key: &str, name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (key, name).hash(&mut hasher);
    hasher.finish()
}
