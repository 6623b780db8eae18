//! The crowd of the avoidance bench, with and without a script on a hundred of its agents.

use criterion::Criterion;
use teem_script::{ScriptSettings, Scripts};

use crate::{DT, LARGE_CROWD, avoid, group, measure_in_turns, timed};

pub fn bench(criterion: &mut Criterion) {
    let [mut plain, mut scripted] = [(); 2].map(|()| avoid::teem_world(LARGE_CROWD));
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
