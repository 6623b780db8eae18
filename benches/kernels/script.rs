//! The walking crowd, with and without a script on a hundred of its agents.

use criterion::Criterion;
use teem_core::workload::walking;
use teem_script::{ScriptSettings, Scripts};

use crate::{DT, LARGE_CROWD, group, measure_in_turns, one_thread, timed};

pub fn bench(criterion: &mut Criterion) {
    let [mut plain, mut scripted] =
        [(); 2].map(|()| walking::crowd(&one_thread(), LARGE_CROWD).unwrap().world);
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/wary.lua");
    let mut scripts = Scripts::load(file, &mut scripted, &ScriptSettings::default()).unwrap();
    let chosen: Vec<_> =
        scripted.statuses().step_by(LARGE_CROWD / 100).map(|status| status.handle).collect();
    scripts.attach(&mut scripted, &chosen, "wary").unwrap();
    measure_in_turns(
        &mut group(criterion, "scripts", LARGE_CROWD),
        ["none", "a hundred"],
        30,
        || {
            [
                timed(|| plain.step(DT).unwrap()),
                timed(|| scripted.step(DT).and_then(|()| scripts.step(&mut scripted, DT)).unwrap()),
            ]
        },
    );
    assert_eq!(scripts.problems(), [""; 0]);
}
