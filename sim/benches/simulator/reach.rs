//! Whether the way a model is written, or its shape, decides whether it is decided.

use std::collections::BTreeMap;
use std::time::Instant;

use forebay_reference::{Dice, chain, natural, parallel, realistic, respelt, wide_select};
use forebay_sim::read::from_yaml;
use forebay_sim::{Process, Verdict, check};

use crate::measure::{Forebay, REPEATS, report_each_answer, row};

const PIPELINES: u64 = 300;
const DRAWS_OF_EACH_MODEL: u64 = 10;

fn timed(process: &Process) -> (Verdict, f64) {
    let start = Instant::now();
    (check(process).verdict, start.elapsed().as_secs_f64())
}

pub fn scripts_for_keys() {
    let (mut same, mut seconds) = (0, [0.0; 2]);
    for seed in 0..PIPELINES {
        let dice = &mut Dice::seeded(seed);
        let keys = realistic(dice);
        let scripts = respelt(dice, &keys, 100);
        let [keys, scripts] = [keys, scripts].map(|draft| timed(&draft.build().unwrap()));
        same += u64::from(keys.0 == scripts.0);
        seconds = [seconds[0] + keys.1, seconds[1] + scripts.1];
    }
    let case = format!("{PIPELINES} realistic processes with scripts for keys");
    let ratio = format!("{:.1}× in all", seconds[1] / seconds[0]);
    row(&case, &format!("{same} the same"), &ratio, "");
}

pub fn natural_models() {
    let mut seconds: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    let models = (0..DRAWS_OF_EACH_MODEL).flat_map(|seed| natural(&mut Dice::seeded(seed)));
    let models = Vec::from_iter(models);
    for model in &models {
        let (verdict, time) = timed(&from_yaml(&model.yaml).unwrap().process);
        let answer = match verdict {
            Verdict::Unknown => format!("unknown: {}", model.name),
            other => other.as_str().to_owned(),
        };
        seconds.entry(answer).or_default().push(time);
    }
    report_each_answer(seconds, &format!("{} natural models", models.len()));
}

pub fn wide_and_long() {
    for (verb, case, yaml) in [
        ("check", "a chain of 200 channels", chain(200)),
        ("check", "500 queues into a zip", parallel(500, "zip")),
        ("check", "500 queues into a join", parallel(500, "join")),
        ("fix", "a select of 300 arms", wide_select(300)),
        ("check", "a select of 3,000 arms", wide_select(3_000)),
    ] {
        Forebay::on_text(format!("`{verb}`, {case}"), verb, &yaml, &[]).report(REPEATS);
    }
}
