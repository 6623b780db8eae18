//! Figures of real crowds. They were measured from trajectories and tables that Forschungszentrum Jülich and the University
//! of Wuppertal publish. Those of stairs are Fruin's and the IMO's, and the bands for bends and counterflow are our own.

use glam::Vec3Swizzles;
use rayon::prelude::*;

use super::plan::{Plan, SPEEDS};
use super::recording::{PATIENCE, Passage, Track, Trials, mean};
use super::setups::{self, Door, RING, RISE, RUN};
use super::{Outcome, ValidationCase};
use crate::ScenarioError;

pub(super) const BRISK: [fn(&Trials) -> Outcome; 1] = [laboratory];
pub(super) const UNHURRIED: [fn(&Trials) -> Outcome; 6] =
    [single_file, free_stairs, crowded_stairs, doors, bends, counterflow];

/// The shares by which a flow may be off, and a density or a speed.
const FLOW_MARGIN: f32 = 0.15;
const STATE_MARGIN: f32 = 0.2;
/// The cases that were kept out of the fitting.
const UNSEEN: [&str; 6] =
    ["uni_100", "uni_exit120", "corner_300", "bi_360_dense", "file_34", "stair_up"];

fn near(
    case: &str,
    figure: &str,
    measured: f32,
    real: f32,
    margin: f32,
    unit: &str,
) -> ValidationCase {
    ValidationCase::near(format!("{case}: {figure}"), measured, real, margin, unit)
        .fitted_if(!UNSEEN.contains(&case))
}

fn flow_near(case: &str, measured: f32, real: f32) -> ValidationCase {
    near(case, "flow", measured, real, FLOW_MARGIN * real, "people/s")
}

fn laboratory(trials: &Trials) -> Outcome {
    // The flow, and where they are known the density, the speed and where on the line people cross.
    let experiments: [(&str, Plan, &[f32]); 14] = [
        ("gate_050", setups::gate(), &[1.16, 7.5, 0.11]),
        ("lab_door_080", Door::new(0.8).plan(), &[1.39]),
        ("lab_door_100", Door::new(1.0).plan(), &[1.85]),
        ("bottleneck_300", setups::wide_bottleneck(), &[7.16, 5.2, 0.34]),
        ("uni_100", setups::fed_corridor(121, 2.44), &[2.44, 1.12, 1.21]),
        ("uni_180", setups::corridor(220, 1.8), &[2.92, 1.64, 0.98]),
        ("uni_exit120", setups::corridor(170, 1.2), &[2.48, 2.01, 0.69]),
        ("uni_exit070", setups::corridor(148, 0.7), &[1.89, 2.92, 0.37]),
        ("corner_300", setups::corner(3.0, 137, 3.05), &[3.05, 0.92, 1.11, 1.45]),
        ("corner_240", setups::corner(2.4, 250, 3.5), &[3.5]),
        ("tee_240", setups::tee(), &[3.98, 2.35, 0.71]),
        ("bi_400", setups::counterflow([18.0, 4.0], 240, 2.035), &[4.07, 0.99, 1.03]),
        ("bi_360", setups::counterflow([15.0, 3.6], 110, 2.36), &[4.72, 1.47, 0.90]),
        ("bi_360_dense", setups::counterflow([15.0, 3.6], 153, 2.255), &[4.51]),
    ];
    let compare = |(name, plan, real): &(&str, Plan, &[f32])| {
        let [flow, density, speed, metres] = trials.mean(&plan.text(), PATIENCE, |tracks| {
            let passage = Passage::across(tracks, plan.line);
            let [density, speed] = passage.density_and_speed(tracks, plan.zone);
            let metres = mean(tracks.iter().map(|track| track.crossing(plan.line).1));
            [passage.flow(), density, speed, metres]
        })?;
        let states = [
            ("density", density, "people/m²"),
            ("speed", speed, "m/s"),
            ("distance from the inner wall", metres, "m"),
        ];
        let states = states.into_iter().zip(&real[1..]).map(|((figure, measured, unit), &real)| {
            near(name, figure, measured, real, STATE_MARGIN * real, unit)
        });
        Ok(Vec::from_iter([flow_near(name, flow, real[0])].into_iter().chain(states)))
    };
    Ok(experiments.par_iter().map(compare).collect::<Result<Vec<_>, ScenarioError>>()?.concat())
}

fn single_file(trials: &Trials) -> Outcome {
    /// Seconds that the file takes to settle.
    const SETTLING: f32 = 20.0;
    let speed_round = |track: &Track| {
        let steps = track.points.windows(2).skip((SETTLING * track.frame_rate) as usize);
        let turn =
            |step: &[glam::Vec3]| step[0].xz().normalize().perp_dot(step[1].xz().normalize());
        mean(steps.map(turn)) * RING * track.frame_rate
    };
    let case = |(count, real): (usize, f32)| {
        let [speed] = trials
            .mean(&setups::ring(count), 80.0, |tracks| [mean(tracks.iter().map(speed_round))])?;
        Ok(near(
            &format!("file_{count}"),
            "speed",
            speed,
            real,
            (STATE_MARGIN * real).max(0.1),
            "m/s",
        ))
    };
    [(20, 0.93), (34, 0.48), (45, 0.23), (56, 0.14)].into_iter().map(case).collect()
}

fn free_stairs(trials: &Trials) -> Outcome {
    let case = |(name, goes_up, band)| {
        let text = setups::stairwell("stairs", goes_up, "count = 1\nspeed = 1.34");
        let on_flight =
            |tracks: &[Track]| [tracks[0].speed_where(|point| (0.0..RUN).contains(&point.x))];
        let [speed] = trials.mean(&text, PATIENCE, on_flight)?;
        Ok(ValidationCase::within(format!("{name}: level speed"), speed, band, "m/s")
            .fitted_if(true))
    };
    [("stair_free_down", false, 0.60..=1.01), ("stair_free_up", true, 0.49..=0.67)]
        .into_iter()
        .map(case)
        .collect()
}

/// The flow of 100 people half way along a stairwell of `stairs` or of `ramp`s.
pub(super) fn flow_on_stairs(
    trials: &Trials,
    flight: &str,
    goes_up: bool,
) -> Result<f32, ScenarioError> {
    let text = setups::stairwell(flight, goes_up, &format!("count = 100\n{SPEEDS}"));
    let half_way = |track: &Track| track.time_when(|point| (point.y - 2.0 * RISE).abs() < 0.1);
    Ok(trials.mean(&text, PATIENCE, |tracks| [Passage::new(tracks, half_way).flow()])?[0])
}

fn crowded_stairs(trials: &Trials) -> Outcome {
    let case = |(name, goes_up, real)| {
        Ok(flow_near(name, flow_on_stairs(trials, "stairs", goes_up)?, real))
    };
    [("stair_down", false, 1.32), ("stair_up", true, 1.06)].into_iter().map(case).collect()
}

fn doors(trials: &Trials) -> Outcome {
    let middle = trials.flow(&Door::new(1.0).plan())?;
    let corner = trials.flow(&Door { middle: 0.5, ..Door::new(1.0) }.plan())?;
    Ok(vec![
        ValidationCase::within("door_100: flow", middle, 0.9..=1.33, "people/s").fitted_if(true),
        near("door_corner", "flow against door_100", corner / middle, 1.0, FLOW_MARGIN, "times"),
    ])
}

fn bends(trials: &Trials) -> Outcome {
    let [straight, turn, back] = setups::bends();
    let straight = trials.flow(&straight)?;
    let case = |(name, plan, least): (&str, Plan, f32)| {
        let name = format!("{name}: flow against straight_240");
        Ok(ValidationCase::within(
            name,
            trials.flow(&plan)? / straight,
            least..=f32::INFINITY,
            "times",
        )
        .fitted_if(true))
    };
    [("turn_240", turn, 0.8), ("uturn_240", back, 0.7)].into_iter().map(case).collect()
}

fn counterflow(trials: &Trials) -> Outcome {
    Ok(vec![flow_near(
        "counterflow_400",
        trials.flow(&setups::counterflow([18.0, 4.0], 180, 1.5))?,
        3.0,
    )])
}
