//! Extract, transform and load: four workers price loans, and the report keeps the order of the file.
//!
//! Each account is one group, so a worker sees all its loans. A bad line stops every stage with its reason.

use std::error::Error;
use std::thread;

use forebay::{Buffer, Ordered, Receiver, Sender};

const WORKERS: usize = 4;

struct Loan {
    account: u32,
    amount: u64,
}

fn parse(line: &str) -> Option<Loan> {
    let (account, amount) = line.split_once(',')?;
    Some(Loan {
        account: account.parse().ok()?,
        amount: amount.parse().ok()?,
    })
}

fn extract(file: &str, loans: Sender<Loan>) {
    let mut out = loans.into_grouped_writer(|loan| loan.account);
    for (line, number) in file.lines().zip(1..) {
        let Some(loan) = parse(line) else {
            return out.abort(format!("line {number} is no loan"));
        };
        // A push fails only if a later stage has, and that one reports it.
        if out.push(loan).is_err() {
            return;
        }
    }
    drop(out.finish());
}

fn transform(loans: Buffer<Loan>) -> Vec<String> {
    let line = |loans: &[Loan]| {
        let interest = loans.iter().map(|loan| loan.amount).sum::<u64>() / 20;
        format!("account {} owes {interest}\n", loans[0].account)
    };
    loans.groups().map(line).collect()
}

fn load(lines: Receiver<String>) -> Result<String, forebay::Abandoned> {
    lines.into_reader().results().collect()
}

fn report(file: &str) -> Result<String, forebay::Abandoned> {
    let ((loans, loans_rx), (lines, lines_rx)) = (forebay::bounded(1_000), forebay::bounded(1_000));
    let stage = Ordered::new(loans_rx, lines, 4 * WORKERS);
    thread::scope(|scope| {
        scope.spawn(|| extract(file, loans));
        for _ in 0..WORKERS {
            scope.spawn(|| stage.run(transform));
        }
        load(lines_rx)
    })
}

/// Three loans for each account.
fn file(accounts: u32) -> String {
    (0..3 * accounts)
        .map(|loan| format!("{},{}\n", loan / 3, loan / 3 * 20))
        .collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    report(&file(100_000))?
        .lines()
        .step_by(25_000)
        .for_each(|line| println!("{line}"));
    println!("{}", report("1,500\n2,five\n").unwrap_err());
    Ok(())
}

#[test]
fn the_report_is_in_order_or_says_what_went_wrong() {
    let expected = (0..5_000).map(|account| format!("account {account} owes {}\n", 3 * account));
    assert_eq!(report(&file(5_000)).unwrap(), expected.collect::<String>());
    let error = report(&(file(5_000) + "torn\n")).unwrap_err();
    assert_eq!(error.source().unwrap().to_string(), "line 15001 is no loan");
}
