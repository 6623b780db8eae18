//! The cases after RiMEA and the IMO's guidelines, with the set-ups and the bands that JuPedSim's test suites use.

use super::recording::{Track, Trials, flow_past, mean, time_to_empty, worst};
use super::{Outcome, ValidationCase, weidmann_speed};
use crate::ScenarioError;
use crate::world::Random;

pub(super) const ALL: [fn(&Trials) -> Outcome; 10] = [
    corridor,
    stairs,
    fundamental_diagram,
    exit_flow,
    start_delays,
    corner,
    assigned_speeds,
    counterflow,
    closed_exits,
    bottlenecks,
];

/// Each result must be above the one before.
fn rising(
    results: impl IntoIterator<Item = Result<(String, f32), ScenarioError>>,
    unit: &str,
) -> Outcome {
    let mut cases = Vec::new();
    let mut before = 0.0_f32;
    for result in results {
        let (name, measured) = result?;
        cases.push(ValidationCase::within(name, measured, before.next_up()..=f32::INFINITY, unit));
        before = measured;
    }
    Ok(cases)
}

fn area(min: [f32; 2], max: [f32; 2]) -> String {
    format!("{{ min = {min:?}, max = {max:?} }}")
}

fn hall(length: f32, width: f32) -> String {
    format!("[level]\noutline = [[0, 0], [{length}, 0], [{length}, {width}], [0, {width}]]\n")
}

/// A group that leaves at `goal`.
fn leaving(start: &str, goal: &str) -> String {
    format!("[[group]]\n{start}\ngoal = {goal}\non_arrival = 'leave'\n")
}

fn corridor(trials: &Trials) -> Outcome {
    let text = hall(42.0, 2.0)
        + &leaving("positions = [[0.5, 1]]\nspeed = 1.33", &area([41.0, 0.0], [42.0, 2.0]));
    let [time] =
        trials.mean(&text, 60.0, |tracks| [tracks[0].time_when(|point| point.x >= 40.5)])?;
    Ok(vec![ValidationCase::within("RiMEA 1: time along a 40 m corridor", time, 26.0..=34.0, "s")])
}

fn stairs(trials: &Trials) -> Outcome {
    /// Metres along the flight for each across the map.
    const SLANT: f32 = 10.0 / 8.0;
    let floor = |height: f32, from: f32| {
        format!(
            "[[level.floor]]\nheight = {height}\noutline = {}\n",
            area([from, 0.0], [from + 4.0, 2.0])
        )
    };
    let level = floor(0.0, 0.0)
        + &floor(6.0, 12.0)
        + "[[level.stairs]]\nfrom = [4, 0, 1]\nto = [12, 6, 1]\nwidth = 2\n";
    let case = |(name, start, goal, set): (&str, f32, f32, f32)| {
        let person = format!("positions = [[{start}, 1]]\nspeed = 1.0");
        let text = level.clone() + &leaving(&person, &area([goal, 0.0], [goal + 0.5, 2.0]));
        let on_flight =
            |tracks: &[Track]| [tracks[0].speed_where(|point| (4.0..12.0).contains(&point.x))];
        let [speed] = trials.mean(&text, 300.0, on_flight)?;
        Ok(ValidationCase::near(name, speed * SLANT, set, 0.05 * set, "m/s"))
    };
    let cases = [
        ("RiMEA 2: speed up stairs", 1.0, 15.0, trials.movement.stairs_up),
        ("RiMEA 3: speed down stairs", 15.0, 0.5, trials.movement.stairs_down),
    ];
    cases.into_iter().map(case).collect()
}

fn fundamental_diagram(trials: &Trials) -> Outcome {
    // The ends of the crowd thin out, but not as far in as the measured stretch in the time taken.
    const WIDTH: f32 = 5.0;
    const FILLED: f32 = 110.0;
    let speed = |tracks: &[Track]| {
        let frame_rate = tracks[0].frame_rate;
        let steps =
            tracks.iter().flat_map(|track| track.points.windows(2).skip(10 * frame_rate as usize));
        let measured = steps.filter(|step| (45.0..75.0).contains(&step[0].x));
        [mean(measured.map(|step| (step[1].x - step[0].x) * frame_rate))]
    };
    let case = |density: f32| {
        let start = format!(
            "count = {}\narea = {}",
            (density * WIDTH * FILLED) as usize,
            area([0.0, 0.0], [FILLED, WIDTH])
        );
        let text = hall(160.0, WIDTH) + &leaving(&start, &area([159.0, 0.0], [160.0, WIDTH]));
        let [speed] = trials.mean(&text, 30.0, speed)?;
        let name = format!("RiMEA 4: speed at {density} people/m²");
        let case = ValidationCase::near(name, speed, weidmann_speed(density), 0.15, "m/s");
        Ok(ValidationCase { density: Some(density), ..case.fitted_if(true) })
    };
    [0.5, 1.0, 2.0, 3.0, 4.0].into_iter().map(case).collect()
}

/// The flow of `count` people out of a room, through an opening in the middle of its far wall.
fn flow_through(
    trials: &Trials,
    count: usize,
    [length, width]: [f32; 2],
    [thickness, opening]: [f32; 2],
) -> Result<f32, ScenarioError> {
    let far = length + thickness;
    let end = far + 4.0;
    let jamb = (width - opening) / 2.0;
    let wall = |from: f32, to: f32| [[length, from], [far, from], [far, to], [length, to]];
    let level = hall(end, width)
        + &format!("obstacles = {:?}\n", [wall(0.0, jamb), wall(width - jamb, width)]);
    let start = format!("count = {count}\narea = {}", area([0.0, 0.0], [length, width]));
    let text = level + &leaving(&start, &area([end - 1.0, 0.0], [end, width]));
    Ok(trials.mean(&text, 600.0, |tracks| [flow_past(tracks, length + thickness / 2.0)])?[0])
}

fn exit_flow(trials: &Trials) -> Outcome {
    let flow = flow_through(trials, 100, [8.0, 5.0], [0.2, 1.0])?;
    let case =
        ValidationCase::within("IMO 4: flow through a 1 m exit", flow, 0.9..=1.33, "people/s");
    Ok(vec![case.fitted_if(true)])
}

fn bottlenecks(trials: &Trials) -> Outcome {
    let flow = |width: f32| {
        let name = format!("RiMEA 12: flow through a bottleneck of {width} m");
        Ok((name, flow_through(trials, 150, [10.0, 10.0], [3.0, width])?))
    };
    rising([0.8, 1.0, 1.2].map(flow), "people/s")
}

fn start_delays(trials: &Trials) -> Outcome {
    let person = |number: u8| {
        let start = format!(
            "positions = [[{}, {}]]\ndelay = {}",
            1.0 + 1.3 * f32::from(number % 5),
            1.2 + 2.6 * f32::from(number % 2),
            10 * number
        );
        leaving(&start, &area([7.5, 2.0], [8.0, 3.0]))
    };
    let text = hall(8.0, 5.0) + &(1..=10).map(person).collect::<String>();
    let miss = |(track, number): (&Track, u8)| {
        (track.time_when(|point| point.distance(track.points[0]) > 0.05) - 10.0 * f32::from(number))
            .abs()
    };
    let [miss] = trials.mean(&text, 120.0, |tracks| [worst(tracks.iter().zip(1..).map(miss))])?;
    Ok(vec![ValidationCase::within("RiMEA 5: worst miss of a start time", miss, 0.0..=0.5, "s")])
}

fn corner(trials: &Trials) -> Outcome {
    let level = "[level]\noutline = [[0, 0], [12, 0], [12, 12], [10, 12], [10, 2], [0, 2]]\n";
    let start = format!("count = 20\narea = {}", area([0.0, 0.0], [6.0, 2.0]));
    let text = level.to_owned() + &leaving(&start, &area([10.0, 11.0], [12.0, 12.0]));
    let is_inside =
        |x: f32, z: f32| x > 0.0 && x < 12.0 && z > 0.0 && z < 12.0 && (x > 10.0 || z < 2.0);
    let is_round = |track: &&Track| {
        track.has_left && track.points.iter().all(|point| is_inside(point.x, point.z))
    };
    let [round] =
        trials.mean(&text, 120.0, |tracks| [tracks.iter().filter(is_round).count() as f32])?;
    Ok(vec![ValidationCase::within(
        "RiMEA 6: round a corner, crossing no wall",
        round,
        20.0..=20.0,
        "people",
    )])
}

fn assigned_speeds(trials: &Trials) -> Outcome {
    let mut random = Random::new(trials.seeds[0], 0);
    let speeds = [0; 50].map(|_| (random.between(0.7, 1.6) + random.between(0.7, 1.6)) / 2.0);
    let person = |(lane, speed): (usize, &f32)| {
        leaving(
            &format!("positions = [[1, {}]]\nspeed = {speed}", 1 + 2 * lane),
            &area([29.0, 0.0], [30.0, 100.0]),
        )
    };
    let text = hall(30.0, 100.0) + &speeds.iter().enumerate().map(person).collect::<String>();
    let miss = |(track, speed): (&Track, f32)| {
        (track.speed_where(|point| (5.0..25.0).contains(&point.x)) - speed).abs()
    };
    let [miss] = trials.mean(&text, 60.0, |tracks| [worst(tracks.iter().zip(speeds).map(miss))])?;
    Ok(vec![ValidationCase::within("RiMEA 7: worst miss of a set speed", miss, 0.0..=0.03, "m/s")])
}

fn counterflow(trials: &Trials) -> Outcome {
    // Which side takes the corridor first is a matter of chance, so one run says little.
    const RUNS: u64 = 5;
    let seeds = (0..RUNS).map(|turn| trials.seeds[0].wrapping_mul(RUNS).wrapping_add(turn));
    let trials = Trials { seeds: seeds.collect(), ..*trials };
    let level = hall(30.0, 10.0)
        + "obstacles = [[[10, 0], [20, 0], [20, 4], [10, 4]], [[10, 6], [20, 6], [20, 10], [10, 10]]]\n";
    let through = |tracks: &[Track]| {
        let times = tracks[..100].iter().map(|track| track.time_when(|point| point.x >= 20.0));
        [if time_to_empty(tracks).is_nan() { f32::NAN } else { worst(times) }]
    };
    let time = |against: usize| {
        let going = leaving(
            &format!("count = 100\narea = {}", area([0.0, 0.0], [5.0, 10.0])),
            &area([29.0, 0.0], [30.0, 10.0]),
        );
        let coming = leaving(
            &format!("count = {against}\narea = {}", area([25.0, 0.0], [30.0, 10.0])),
            &area([0.0, 0.0], [1.0, 10.0]),
        );
        let [time] = trials.mean(&format!("{level}{going}{coming}"), 900.0, through)?;
        Ok((format!("IMO 8: time until the first 100 are through, against {against}"), time))
    };
    let cases = rising([0, 10, 50, 100].map(time), "s")?;
    Ok(cases.into_iter().map(|case| case.fitted_if(true)).collect())
}

fn closed_exits(trials: &Trials) -> Outcome {
    let doors = |wall: f32, out: f32| {
        [7.5, 22.5].map(|x: f32| {
            [[x - 0.5, wall], [x - 0.5, wall + out], [x + 0.5, wall + out], [x + 0.5, wall]]
        })
    };
    let time = |both_walls: bool| {
        let mut outline = vec![[0.0, 0.0]];
        let mut exits = area([0.0, -1.0], [30.0, -0.5]);
        outline.extend(doors(0.0, -1.0).into_iter().flatten());
        outline.extend([[30.0, 0.0], [30.0, 20.0]]);
        if both_walls {
            outline.extend(doors(20.0, 1.0).into_iter().flatten().rev());
            exits = format!("{exits}, {}", area([0.0, 20.5], [30.0, 21.0]));
        }
        outline.push([0.0, 20.0]);
        let text = format!(
            "[level]\noutline = {outline:?}\n[[group]]\ncount = 1000\narea = {}\nexits = [{exits}]",
            area([0.0, 0.0], [30.0, 20.0])
        );
        trials.mean(&text, 1200.0, |tracks| [time_to_empty(tracks)])
    };
    let (four, two) = rayon::join(|| time(true), || time(false));
    let name = "RiMEA 9: two exits against four";
    Ok(vec![ValidationCase::within(name, two?[0] / four?[0], 1.6..=2.4, "times as long")])
}
