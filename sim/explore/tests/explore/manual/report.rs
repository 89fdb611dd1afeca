#[cfg(test)]
use forebay_explore::thread;
#[cfg(not(test))]
use std::thread;

pub fn report(rows: u64) {
    let (priced, prices) = forebay::bounded(100_000);
    let (total, totals) = forebay::bounded(1);
    let price = thread::spawn(move || {
        let mut out = priced.into_writer();
        (0..rows).for_each(|_| out.push(1.0).unwrap());
        out.finish().unwrap();
        total.send_one(rows as f64).unwrap();
    });
    let sum = totals.recv().unwrap()[0];
    assert!(prices.into_reader().all(|price| price <= sum));
    price.join().unwrap();
}
