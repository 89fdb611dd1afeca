//! How long one row takes to reach a waiting receiver, and what the waiting costs.

use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use crate::channels::{Channel, for_each_channel};
use crate::load::ONE_TO_ONE;
use crate::tables::header;
use crate::throughput::Series;

/// The gap between rows and their number: a receiver that is still awake, one that has gone to
/// sleep, and one that is idle.
const PACES: [Pace; 3] = [
    (Duration::from_micros(2), 5_000),
    (Duration::from_micros(500), 100),
    (Duration::from_millis(100), 1),
];

type Pace = (Duration, usize);
type Probe = fn(Pace) -> Sample;

#[derive(Default)]
struct Sample {
    micros: Vec<f64>,
    receiver_cpu: Duration,
    elapsed: Duration,
}

fn probe(
    (gap, rows): Pace,
    send: impl Fn(Instant),
    mut recv: impl FnMut() -> Instant + Send,
) -> Sample {
    thread::scope(|scope| {
        let (ready, is_ready) = std::sync::mpsc::channel();
        let receiver = scope.spawn(move || {
            ready.send(()).unwrap();
            let (cpu, started) = (ThreadTime::now(), Instant::now());
            let micros = (0..rows)
                .map(|_| recv().elapsed().as_secs_f64() * 1e6)
                .collect();
            Sample {
                micros,
                receiver_cpu: cpu.elapsed(),
                elapsed: started.elapsed(),
            }
        });
        is_ready.recv().unwrap();
        for _ in 0..rows {
            let next = Instant::now() + gap;
            while Instant::now() < next {
                std::hint::spin_loop();
            }
            send(Instant::now());
        }
        receiver.join().unwrap()
    })
}

fn probe_forebay(pace: Pace) -> Sample {
    let (tx, rx) = forebay::queue(forebay::Options::new().buffer_len(1).limit(1_000));
    probe(
        pace,
        |sent| tx.send([sent]).unwrap(),
        || rx.recv().unwrap()[0],
    )
}

fn add_channel<C: Channel>(probes: &mut Vec<(&str, Probe)>) {
    if C::suits(ONE_TO_ONE) {
        probes.push((C::NAME, |pace| {
            let (txs, mut rxs) = C::ends(1_000, ONE_TO_ONE);
            probe(
                pace,
                |sent| C::send(&txs[0], sent),
                || C::recv(&mut rxs[0]).unwrap(),
            )
        }));
    }
}

pub fn report(rounds: usize) {
    let mut probes: Vec<(&str, Probe)> = vec![("forebay", probe_forebay)];
    for_each_channel!(add_channel::<_>(&mut probes));
    let mut totals: Vec<[Sample; 3]> = probes.iter().map(|_| Default::default()).collect();
    // The first threads of a run often share a core for some milliseconds.
    probe_forebay(PACES[0]);
    for round in 0..rounds {
        // Each round starts elsewhere, so that nobody always comes first.
        for turn in (0..probes.len()).map(|turn| (turn + round) % probes.len()) {
            for (sample, total) in PACES.map(probes[turn].1).into_iter().zip(&mut totals[turn]) {
                total.micros.extend(sample.micros);
                total.receiver_cpu += sample.receiver_cpu;
                total.elapsed += sample.elapsed;
            }
        }
    }
    let columns = [
        "channel",
        "2 µs apart: p50",
        "p99",
        "500 µs apart: p50",
        "p99",
        "CPU, 500 µs apart",
        "CPU, idle",
    ];
    header(
        "Latency of one row in µs, and the receiver's share of a core",
        &columns,
    );
    for ((name, _), [awake, asleep, idle]) in probes.iter().zip(&totals) {
        let percentiles = |sample: &Sample| {
            let micros = Series(sample.micros.clone());
            format!("{:.1} | {:.1}", micros.median(), micros.quantile(0.99))
        };
        let cpu = |sample: &Sample| 100.0 * sample.receiver_cpu.div_duration_f64(sample.elapsed);
        let (awake, slow) = (percentiles(awake), percentiles(asleep));
        println!(
            "| {name} | {awake} | {slow} | {:.1}% | {:.2}% |",
            cpu(asleep),
            cpu(idle)
        );
    }
}
