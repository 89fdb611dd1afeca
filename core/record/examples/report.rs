//! Prices loans on eight threads. It hands out every loan before it reads a price, so it passes
//! every small test and hangs in production.

use std::thread;

use forebay_record::crossbeam_channel as channel; // Was: use crossbeam_channel as channel;

fn main() {
    let rows: Option<u64> = std::env::args().nth(1).and_then(|rows| rows.parse().ok());
    let (loans, to_price) = channel::bounded::<u64>(100_000);
    let (priced, prices) = channel::bounded::<u64>(50_000);
    for _ in 0..8 {
        let (to_price, priced) = (to_price.clone(), priced.clone());
        thread::spawn(move || to_price.iter().try_for_each(|loan| priced.send(loan * 3)));
    }
    drop((to_price, priced));
    for loan in 0..rows.expect("a number of rows") {
        loans.send(loan).expect("a worker");
    }
    drop(loans);
    println!("{}", prices.iter().sum::<u64>());
}
