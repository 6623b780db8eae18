//! What must not matter to a flow.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glam::Vec2;
use rayon::prelude::*;

use super::experiments::flow_on_stairs;
use super::plan::Plan;
use super::recording::{PATIENCE, Passage, Track, Trials};
use super::setups::{self, Door};
use super::{Outcome, ValidationCase};
use crate::Loader;

pub(super) const ALL: [fn(&Trials) -> Outcome; 3] = [corner, door, stairs];

/// The share by which a flow may change.
const MARGIN: f32 = 0.1;

fn unchanged(name: &str, flow: f32, before: f32) -> ValidationCase {
    ValidationCase::near(name, flow / before, 1.0, MARGIN, "times")
}

/// Each of some plans against a flow.
fn compare(trials: &Trials, plans: &[(&str, Plan)], before: f32) -> Outcome {
    plans.par_iter().map(|(name, plan)| Ok(unchanged(name, trials.flow(plan)?, before))).collect()
}

fn corner(trials: &Trials) -> Outcome {
    // More come than can pass, so that the corner sets the flow.
    let plan = setups::corner(2.4, 250, 10.0);
    let mirrored = plan.clone().moved(|point| Vec2::new(-point.x, point.y));
    let case = unchanged("a corner, mirrored", trials.flow(&mirrored)?, trials.flow(&plan)?);
    // With no time gap, this is what limits how fast people back away.
    Ok(vec![case.fitted_if(trials.movement.time_gap == 0.0)])
}

/// The floors of a door as an OBJ file.
fn mesh(door: Door) -> Loader {
    let mut text = String::new();
    for floor in door.floors() {
        text.extend(floor.iter().rev().map(|[x, z]| format!("v {x} 0 {z}\n")));
        text += "f -4 -3 -2 -1\n";
    }
    Loader::with_source(BTreeMap::from([(PathBuf::from("door.obj"), text.into_bytes())]))
}

fn door(trials: &Trials) -> Outcome {
    let door = Door::new(1.0);
    let plan = door.plan();
    let before = trials.flow(&plan)?;
    let moved = |place: fn(Vec2) -> Vec2| plan.clone().moved(place);
    let plans = [
        ("a door, turned by 37°", moved(|point| Vec2::new(0.8, 0.6).rotate(point))),
        ("a door, moved by 5 cm", moved(|point| point + 0.05)),
        ("a door, moved by 19 km", moved(|point| point + Vec2::new(19_000.0, 0.0))),
    ];
    let mut cases = compare(trials, &plans, before)?;
    let walls = [
        ("a door in a wall of 5 cm", Door { thickness: 0.05, ..door }.plan()),
        ("a door in a wall of 50 cm", Door { thickness: 0.5, ..door }.plan()),
    ];
    // Only the constants of those with a time gap were fitted to these.
    let is_fitted = trials.movement.time_gap > 0.0;
    cases
        .extend(compare(trials, &walls, before)?.into_iter().map(|case| case.fitted_if(is_fitted)));

    let flow = |tracks: &[Track]| [Passage::across(tracks, plan.line).flow()];
    let text = format!("[level]\nfile = 'door.obj'\n{}", plan.groups());
    let [as_mesh] = trials.mean_with_files(&text, &mesh(door), PATIENCE, flow)?;
    cases.push(unchanged("a door, as a mesh", as_mesh, before));
    for rate in [10, 100] {
        let [at_rate] =
            trials.mean(&format!("tick_rate = {rate}\n{}", plan.text()), PATIENCE, flow)?;
        cases.push(unchanged(&format!("a door, at {rate} ticks a second"), at_rate, before));
    }
    let wider = trials.flow(&Door::new(1.1).plan())? / before;
    cases.push(ValidationCase::within(
        "a door, 10 cm wider",
        wider,
        1.0_f32.next_up()..=f32::INFINITY,
        "times",
    ));
    Ok(cases)
}

fn stairs(trials: &Trials) -> Outcome {
    let [treads, ramp] = ["stairs", "ramp"].map(|flight| flow_on_stairs(trials, flight, false));
    Ok(vec![unchanged("treads in place of a ramp", treads?, ramp?)])
}
