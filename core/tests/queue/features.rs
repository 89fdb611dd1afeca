//! The features `serde`, `tracing` and `meters`.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use forebay::meter::{Latency, Throughput};
use forebay::{Builder, Options};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::support::Task;

#[test]
fn options_come_from_bufferlen_and_queuelimit() {
    let read = |text| serde_json::from_str::<Options>(text).map_err(|error| error.to_string());
    let both = Options::new().buffer_len(20).limit(400);
    assert_eq!(read(r#"{"bufferlen": 20, "queuelimit": 400}"#), Ok(both));
    for no_limit in ["{}", r#"{"queuelimit": 0}"#, r#"{"queuelimit": -1}"#] {
        assert_eq!(read(no_limit), Ok(Options::new()));
    }
    for (text, cause) in [
        (r#"{"bufferlen": 0}"#, "`bufferlen` must be at least 1"),
        (r#"{"bufferlen": -5}"#, "invalid value"),
        (r#"{"queuelimit": "many"}"#, "invalid type"),
        (r#"{"queue_limit": 400}"#, "unknown field `queue_limit`"),
    ] {
        assert!(read(text).unwrap_err().contains(cause), "{text}");
    }
}

/// Keeps the events of the thread `traced`, since other tests run beside this one.
#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Subscriber for Log {
    fn event(&self, event: &Event<'_>) {
        let mut line = event.metadata().level().to_string();
        event.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "blocked" => line.push_str(" blocked"),
            _ => write!(line, " {value:?}").unwrap(),
        });
        self.0.lock().unwrap().push(line);
        // A subscriber's panic must not cut the queue's call short.
        std::panic::resume_unwind(Box::new(()));
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        if std::thread::current().name() == Some("asked") {
            std::panic::resume_unwind(Box::new(()));
        }
        metadata.target() == "forebay" && std::thread::current().name() == Some("traced")
    }

    fn register_callsite(&self, _: &'static Metadata<'static>) -> tracing::subscriber::Interest {
        tracing::subscriber::Interest::sometimes()
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn stalls_and_closing_are_traced_and_plain_traffic_is_not() {
    let log = Arc::new(Log::default());
    tracing::subscriber::set_global_default(log.clone()).unwrap();
    let asked = std::thread::Builder::new().name("asked".into()).spawn(|| {
        let (tx, _rx) = forebay::bounded(1);
        tx.send_one(1).unwrap();
        let mut row = Some(2);
        assert!(!crate::support::is_done(tx.send_one_from(&mut row)));
        row
    });
    assert_eq!(asked.unwrap().join().unwrap(), Some(2));
    let traffic = || {
        let (tx, rx) = Builder::new(Options::new().buffer_len(1).limit(1))
            .name("q")
            .build();
        assert!(
            Task::new()
                .poll(std::pin::pin!(rx.recv_async()))
                .is_pending()
        );
        tx.send([1]).unwrap();
        assert!(
            Task::new()
                .poll(std::pin::pin!(tx.send_async(&mut vec![2, 3])))
                .is_pending()
        );
        rx.recv().unwrap();
        drop(tx.into_writer());
        drop(Builder::<u8>::new(Options::new()).name("other").build());
    };
    let thread = std::thread::Builder::new().name("traced".to_owned());
    thread.spawn(traffic).unwrap().join().unwrap();
    assert_eq!(
        *log.0.lock().unwrap(),
        [
            r#"TRACE receiver stalled "q""#,
            r#"TRACE receiver resumed "q" blocked"#,
            r#"DEBUG sender stalled "q" 2"#,
            r#"DEBUG sender resumed "q" blocked"#,
            r#"WARN closed after a writer was abandoned "q""#,
            r#"DEBUG closed "other""#,
        ]
    );
}

#[test]
fn throughput_shares_a_call_among_windows_and_leaves_out_the_warm_up() {
    let start = Instant::now();
    let at = |seconds| start + Duration::from_secs(seconds);
    let mut meter = Throughput::new(100, start);
    meter.record(0, at(1));
    meter.record(50, at(9));
    assert_eq!((meter.windows().len(), meter.steady_rate()), (0, None));
    meter.record(200, at(13));
    meter.record(60, at(19));
    let windows = meter.windows().iter();
    let windows: Vec<_> = windows
        .map(|w| (w.rows, w.elapsed.as_secs_f64().round(), w.warm_up))
        .collect();
    assert_eq!(
        windows,
        [(100, 10.0, true), (100, 2.0, false), (100, 6.0, false)]
    );
    assert!((meter.steady_rate().unwrap() - 25.0).abs() < 1e-6);
}

#[test]
fn latency_has_percentiles_and_names_only_the_violators() {
    let objective = Duration::from_millis(990);
    let mut halves = [(); 2].map(|()| Latency::with_objective(objective));
    assert_eq!(halves[0].percentile(50.0), None);
    for millis in 1..=1_000 {
        let met = halves[millis as usize % 2].record(Duration::from_millis(millis), || millis);
        assert_eq!(met, millis <= 990);
    }
    let [mut meter, odd] = halves;
    meter.merge(odd);
    for (percent, millis) in [(50.0, 500.0), (99.0, 990.0), (100.0, 1_000.0)] {
        let measured = meter.percentile(percent).unwrap().as_secs_f64() * 1e3;
        assert!((measured / millis - 1.0).abs() < 0.002);
    }
    let mut names: Vec<u64> = meter.violators().iter().map(|(name, _)| *name).collect();
    names.sort();
    assert!(names.into_iter().eq(991..=1_000));
    assert_eq!((meter.rows(), meter.violations()), (1_000, 10));
}

#[test]
fn every_violator_is_counted_and_a_bounded_number_kept() {
    let mut meter = Latency::with_objective(Duration::ZERO);
    for _ in 0..5_000 {
        meter.record_many(2, Duration::MAX, || ());
    }
    assert_eq!(meter.violations(), 10_000);
    assert_eq!(meter.violators().len(), Latency::<()>::KEPT_VIOLATORS);
}
