//! Seeds faults in a copy of the queue, one at a time, and demands that a check catches each.
//!
//! The copy is built once, with every fault behind a switch that reads the environment. A fault
//! first meets the check that caught it last time, and only then all the others, shallow ones first.

#![forbid(unsafe_code)]

mod checks;
mod copy;
mod error;
mod faults;
mod ledger;
mod original;
mod sample;
mod seed;

use std::env;
use std::process::ExitCode;

use checks::{Check, Checks, DEPTHS, SUITES};
use error::Result;
use ledger::Ledger;
use seed::{Fault, Seeded};

const USAGE: &str = "\
usage: seeded-faults [--list] [--quick] [--sample=KEY] [--slice=I/N] [PART OF A NAME]...
  --list        only name the faults
  --quick       give up on a fault that no check catches with one preemption below its full bound
  --sample=KEY  try a few faults chosen by KEY, each only with the check that caught it last time
  --slice=I/N   take every Nth fault, starting with the Ith";

#[derive(Default)]
struct Arguments {
    list: bool,
    quick: bool,
    sample: Option<String>,
    slice: Option<(usize, usize)>,
    names: Vec<String>,
}

impl Arguments {
    fn parse() -> Option<Self> {
        let mut arguments = Self::default();
        for argument in env::args().skip(1) {
            match argument.as_str() {
                "--list" => arguments.list = true,
                "--quick" => arguments.quick = true,
                flag if flag.starts_with("--sample=") => {
                    arguments.sample = flag.strip_prefix("--sample=").map(Into::into);
                }
                flag if flag.starts_with('-') => {
                    let (first, step) = flag.strip_prefix("--slice=")?.split_once('/')?;
                    let (first, step) = (first.parse().ok()?, step.parse().ok()?);
                    arguments.slice = Some((1..=step).contains(&first).then_some((first, step))?);
                }
                _ => arguments.names.push(argument),
            }
        }
        Some(arguments)
    }

    fn choose<'a>(&self, faults: &'a [Fault]) -> Vec<&'a Fault> {
        let (first, step) = self.slice.unwrap_or((1, 1));
        let is_named = |fault: &&Fault| {
            self.names.is_empty() || self.names.iter().any(|part| fault.name.contains(part))
        };
        let named = faults.iter().filter(is_named);
        named.skip(first - 1).step_by(step).collect()
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<bool> {
    let arguments = Arguments::parse().ok_or(USAGE)?;
    let seeded = Seeded::read()?;
    let chosen = arguments.choose(&seeded.faults);
    if chosen.is_empty() {
        return Err("no fault has such a name".into());
    }
    if arguments.list {
        chosen.iter().for_each(|fault| println!("{}", fault.name));
        return Ok(true);
    }
    let mut checks = Checks::new(copy::Workspace::make(&seeded)?);
    if let Some(key) = &arguments.sample {
        return sample::try_some(&mut checks, &chosen, key);
    }
    let (mut caught, mut argued, mut wrong) = (0, 0, 0);
    for fault in chosen {
        println!("{}", fault.name);
        let depths = match fault.argument() {
            Some(_) => &DEPTHS[..1],
            None => &DEPTHS[..DEPTHS.len() - usize::from(arguments.quick)],
        };
        let (count, verdict) = match (hunt(&mut checks, fault, depths)?, fault.argument()) {
            (Some((check, symptom)), None) => {
                Ledger::record(&seeded.faults, fault, &check, &symptom)?;
                (&mut caught, format!("caught by {check}: {symptom}"))
            }
            (None, Some(argument)) => (&mut argued, format!("argued: {argument}")),
            (Some((check, _)), Some(_)) => (&mut wrong, format!("ARGUED, BUT CAUGHT by {check}")),
            (None, None) => (&mut wrong, "SURVIVED".into()),
        };
        *count += 1;
        println!("    {verdict}");
    }
    println!("{caught} caught, {argued} argued, {wrong} unaccounted for");
    Ok(wrong == 0)
}

/// Finds a check that fails with the fault and passes without it, and says how it failed.
fn hunt(checks: &mut Checks, fault: &Fault, depths: &[i32]) -> Result<Option<(Check, String)>> {
    let ledger = Ledger::read()?;
    for check in ledger
        .catcher(fault)
        .into_iter()
        .flat_map(Check::and_deeper)
    {
        if let Some(symptom) = checks.catch(&check, fault)? {
            return Ok(Some((check, symptom)));
        }
    }
    // The step scheduler ignores orderings.
    let suites = &SUITES[..if fault.weakens_an_ordering { 1 } else { 2 }];
    for &depth in depths {
        for suite in suites {
            let mut candidates = checks.of(suite, depth)?;
            candidates.sort_by_key(|check| std::cmp::Reverse(ledger.promise(check, fault)));
            for check in candidates {
                if checks.reaches(&check, fault)?
                    && let Some(symptom) = checks.catch(&check, fault)?
                {
                    return Ok(Some((check, symptom)));
                }
            }
        }
    }
    Ok(None)
}
