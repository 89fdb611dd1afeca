//! The reader of recordings, and the inference behind it, on a few recordings laid end to end.

use forebay_read::recording::{Recording, Sample, Study};
use forebay_sim::{export, read};

use crate::Met;

const MAGIC: &[u8] = b"FOREBAYR";
/// The sizes at which the corpus was recorded.
const SIZES: [u64; 3] = [13, 24, 41];
/// A changed count can make millions of calls, which only the reader is put to.
const MOST_CALLS: usize = 5_000;

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let starts = (0..bytes.len()).filter(|&at| at == 0 || bytes[at..].starts_with(MAGIC));
    let mut samples = Vec::new();
    for (rows, start) in SIZES.into_iter().zip(starts) {
        let Ok(recording) = Recording::parse(&bytes[start..]) else {
            return Met::from(["refused"]);
        };
        let histories = recording
            .actors
            .iter()
            .map(|actor| actor.history.len() as u64);
        if histories
            .chain(recording.events.iter().map(|event| event.rows))
            .any(|calls| calls > MOST_CALLS as u64)
        {
            return Met::from(["large"]);
        }
        samples.push(Sample { rows, recording });
    }
    let model = Study::new(&samples).and_then(|study| {
        for sample in &samples {
            study.standings(sample.rows, &sample.recording);
        }
        study.model("program", &[])
    });
    let Ok(model) = model else {
        return Met::from(["gap"]);
    };
    let yaml = export::to_yaml(&model.process);
    let again = read::from_yaml(&yaml).unwrap_or_else(|why| panic!("{why}\n{yaml}"));
    assert_eq!(export::to_yaml(&again.process), yaml);
    Met::from([if model.leaves_to_data {
        "varied"
    } else {
        "steady"
    }])
}
