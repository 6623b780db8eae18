//! The walking crowd, with and without a script on a hundred of its agents.

use criterion::Criterion;
use teem_script::{ScriptSettings, Scripts};
use teem_world::workload::walking;

use crate::{DT, LARGE_CROWD, group, measure_in_turns, one_thread, timed};

pub fn bench(criterion: &mut Criterion) {
    for kind in ["pacing", "wary"] {
        let mut world = walking::crowd(&one_thread(), LARGE_CROWD).unwrap().world;
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/scripted.lua");
        let mut scripts = Scripts::load(file, &mut world, &ScriptSettings::default()).unwrap();
        let chosen: Vec<_> =
            world.statuses().step_by(LARGE_CROWD / 100).map(|status| status.handle).collect();
        scripts.attach(&mut world, &chosen, kind).unwrap();
        // Scripts run apart from the step, so a world with none takes just that.
        let mut group = group(criterion, &format!("scripts/{kind}"), LARGE_CROWD);
        measure_in_turns(&mut group, ["none", "a hundred"], 30, || {
            let stepping = timed(|| world.step(DT).unwrap());
            [stepping, stepping + timed(|| scripts.step(&mut world, DT).unwrap())]
        });
        assert_eq!(scripts.problems(), [""; 0]);
    }
}
