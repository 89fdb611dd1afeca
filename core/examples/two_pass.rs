//! Each loan's share of its account, on several threads.
//!
//! A share needs the account's total first. Each account reaches one thread whole, which reads it
//! twice, so no total travels on a second queue and there is no join that could hang.

use std::thread;

use forebay::{Receiver, Sender};

const ACCOUNTS: u32 = 2_000;
const THREADS: usize = 4;

struct Loan {
    account: u32,
    amount: f64,
    share: f64,
}

/// Account `n` has loans of 1 to `n`, so the later accounts are larger than the queue's limit.
fn load(loans: Sender<Loan>) {
    let mut out = loans.into_grouped_writer(|loan| loan.account);
    for account in 1..=ACCOUNTS {
        for amount in (1..=account).map(f64::from) {
            out.push(Loan {
                account,
                amount,
                share: 0.0,
            })
            .unwrap();
        }
    }
    out.finish().unwrap();
}

fn share(loans: Receiver<Loan>, shares: Sender<Loan>) {
    for mut buffer in loans {
        for account in buffer.groups_mut() {
            let total: f64 = account.iter().map(|loan| loan.amount).sum();
            account
                .iter_mut()
                .for_each(|loan| loan.share = loan.amount / total);
        }
        // A buffer that is sent on keeps its groups.
        shares.send(buffer).unwrap();
    }
}

/// Each account's number and its largest share, in the order of the numbers.
fn largest_shares() -> Vec<(u32, f64)> {
    let ((loans, loans_rx), (shares, output)) = (forebay::bounded(1_000), forebay::bounded(1_000));
    let mut largest = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| load(loans));
        for (loans, shares) in vec![(loans_rx, shares); THREADS] {
            scope.spawn(|| share(loans, shares));
        }
        for buffer in output {
            largest.extend(buffer.groups().map(|account| {
                let shares = account.iter().map(|loan| loan.share);
                (account[0].account, shares.fold(0.0, f64::max))
            }));
        }
    });
    largest.sort_by_key(|&(account, _)| account);
    largest
}

fn main() {
    for (account, share) in largest_shares().into_iter().skip(399).step_by(400) {
        println!(
            "the largest loan is {:.3}% of account {account}",
            100.0 * share
        );
    }
}

#[test]
fn each_share_is_of_a_whole_account() {
    let expected = (1..=ACCOUNTS).map(|account| (account, 2.0 / f64::from(account + 1)));
    assert_eq!(largest_shares(), expected.collect::<Vec<_>>());
}
