//! Each case: its scenario, and what is measured.

use std::ops::RangeInclusive;

use crate::world::Random;

use super::recording::{FRAME_RATE, Setup, flow_past, mean, time_to_empty, worst};
use super::{ValidationCase, weidmann_speed};
use crate::ScenarioError;

type Outcome = Result<Vec<ValidationCase>, ScenarioError>;

pub(super) const ALL: [fn(&Setup) -> Outcome; 10] = [
    corridor,
    slopes,
    fundamental_diagram,
    exit_flow,
    start_delays,
    corner,
    assigned_speeds,
    counterflow,
    closed_exits,
    bottlenecks,
];

fn check(
    name: impl Into<String>,
    measured: f32,
    range: RangeInclusive<f32>,
    unit: &str,
) -> ValidationCase {
    let short = |value: &f32| (value * 1000.0).round() / 1000.0;
    let expected = match (range.start(), range.end()) {
        (low, &f32::INFINITY) => format!("over {} {unit}", short(low)),
        (low, high) if low == high => format!("{} {unit}", short(low)),
        (low, high) => format!("{} to {} {unit}", short(low), short(high)),
    };
    ValidationCase {
        name: name.into(),
        measured,
        expected,
        pass: range.contains(&measured),
        density: None,
    }
}

/// Each result must be above the one before.
fn rising(results: impl Iterator<Item = (String, f32)>, unit: &str) -> Vec<ValidationCase> {
    let above = |before: &mut f32, (name, measured): (String, f32)| {
        Some(check(
            name,
            measured,
            std::mem::replace(before, measured).next_up()..=f32::INFINITY,
            unit,
        ))
    };
    results.scan(0.0, above).collect()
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

fn corridor(setup: &Setup) -> Outcome {
    let text = hall(42.0, 2.0)
        + &leaving("positions = [[0.5, 1]]\nspeed = 1.33", &area([41.0, 0.0], [42.0, 2.0]));
    let time = setup.record(&text, 60.0)?[0].time_when(|point| point.x >= 40.5);
    Ok(vec![check("RiMEA 1: time along a 40 m corridor", time, 26.0..=34.0, "s")])
}

fn slopes(setup: &Setup) -> Outcome {
    let heights = [0.0, 0.0, 0.0, 1.5, 3.0, 4.5, 6.0, 6.0, 6.0];
    let case = |(name, start, goal): (&str, f32, f32)| {
        let level = format!("[level]\ncell_size = 2\nheights = [{heights:?}, {heights:?}]\n");
        let text = level
            + &leaving(
                &format!("positions = [[{start}, 1]]\nspeed = 1.0"),
                &area([goal, 0.0], [goal + 0.5, 2.0]),
            );
        let speed =
            setup.record(&text, 40.0)?[0].speed_where(|point| (4.0..12.0).contains(&point.x));
        Ok(check(name, speed, 0.95..=1.05, "m/s"))
    };
    [("RiMEA 2: speed up a slope", 1.0, 15.0), ("RiMEA 3: speed down a slope", 15.0, 0.5)]
        .into_iter()
        .map(case)
        .collect()
}

fn fundamental_diagram(setup: &Setup) -> Outcome {
    // The ends of the crowd thin out, but not as far in as the measured stretch in the time taken.
    const WIDTH: f32 = 5.0;
    const FILLED: f32 = 110.0;
    let case = |density: f32| {
        let start = format!(
            "count = {}\narea = {}",
            (density * WIDTH * FILLED) as usize,
            area([0.0, 0.0], [FILLED, WIDTH])
        );
        let tracks = setup.record(
            &(hall(160.0, WIDTH) + &leaving(&start, &area([159.0, 0.0], [160.0, WIDTH]))),
            30.0,
        )?;
        let steps =
            tracks.iter().flat_map(|track| track.points.windows(2).skip(10 * FRAME_RATE as usize));
        let speed = mean(
            steps
                .filter(|step| (45.0..75.0).contains(&step[0].x))
                .map(|step| (step[1].x - step[0].x) * FRAME_RATE),
        );
        let (name, expected) =
            (format!("RiMEA 4: speed at {density} people/m²"), weidmann_speed(density));
        Ok(ValidationCase {
            density: Some(density),
            ..check(name, speed, expected - 0.15..=expected + 0.15, "m/s")
        })
    };
    [0.5, 1.0, 2.0, 3.0, 4.0].into_iter().map(case).collect()
}

/// The flow of `count` people out of a room, through an opening in the middle of its far wall.
fn flow_through(
    setup: &Setup,
    count: usize,
    [length, width]: [f32; 2],
    [thickness, opening]: [f32; 2],
) -> Result<f32, ScenarioError> {
    let (far, end, jamb) = (length + thickness, length + thickness + 4.0, (width - opening) / 2.0);
    let wall = |from: f32, to: f32| [[length, from], [far, from], [far, to], [length, to]];
    let level = hall(end, width)
        + &format!("obstacles = {:?}\n", [wall(0.0, jamb), wall(width - jamb, width)]);
    let start = format!("count = {count}\narea = {}", area([0.0, 0.0], [length, width]));
    Ok(flow_past(
        &setup.record(&(level + &leaving(&start, &area([end - 1.0, 0.0], [end, width]))), 600.0)?,
        length + thickness / 2.0,
    ))
}

fn exit_flow(setup: &Setup) -> Outcome {
    Ok(vec![check(
        "IMO 4: flow through a 1 m exit",
        flow_through(setup, 100, [8.0, 5.0], [0.2, 1.0])?,
        0.9..=1.33,
        "people/s",
    )])
}

fn bottlenecks(setup: &Setup) -> Outcome {
    let flow = |width: f32| {
        Ok((
            format!("RiMEA 12: flow through a bottleneck of {width} m"),
            flow_through(setup, 150, [10.0, 10.0], [3.0, width])?,
        ))
    };
    Ok(rising(
        [0.8, 1.0, 1.2]
            .into_iter()
            .map(flow)
            .collect::<Result<Vec<_>, ScenarioError>>()?
            .into_iter(),
        "people/s",
    ))
}

fn start_delays(setup: &Setup) -> Outcome {
    let person = |number: u8| {
        let start = format!(
            "positions = [[{}, {}]]\ndelay = {}",
            1.0 + 1.3 * f32::from(number % 5),
            1.2 + 2.6 * f32::from(number % 2),
            10 * number
        );
        leaving(&start, &area([7.5, 2.0], [8.0, 3.0]))
    };
    let tracks =
        setup.record(&(hall(8.0, 5.0) + &(1..=10).map(person).collect::<String>()), 120.0)?;
    let lateness = tracks.iter().zip(1..).map(|(track, number)| {
        track.time_when(|point| point.distance(track.points[0]) > 0.05) - 10.0 * number as f32
    });
    Ok(vec![check(
        "RiMEA 5: worst miss of a start time",
        worst(lateness.map(f32::abs)),
        0.0..=0.5,
        "s",
    )])
}

fn corner(setup: &Setup) -> Outcome {
    let level =
        "[level]\noutline = [[0, 0], [12, 0], [12, 12], [10, 12], [10, 2], [0, 2]]\n".to_owned();
    let tracks = setup.record(
        &(level
            + &leaving(
                &format!("count = 20\narea = {}", area([0.0, 0.0], [6.0, 2.0])),
                &area([10.0, 11.0], [12.0, 12.0]),
            )),
        120.0,
    )?;
    let is_inside =
        |x: f32, z: f32| x > 0.0 && x < 12.0 && z > 0.0 && z < 12.0 && (x > 10.0 || z < 2.0);
    let round = tracks.iter().filter(|track| {
        track.has_left && track.points.iter().all(|point| is_inside(point.x, point.z))
    });
    Ok(vec![check(
        "RiMEA 6: round a corner, crossing no wall",
        round.count() as f32,
        20.0..=20.0,
        "people",
    )])
}

fn assigned_speeds(setup: &Setup) -> Outcome {
    let mut random = Random::new(setup.seed, 0);
    let speeds = [0; 50].map(|_| (random.between(0.7, 1.6) + random.between(0.7, 1.6)) / 2.0);
    let person = |(lane, speed): (usize, &f32)| {
        leaving(
            &format!("positions = [[1, {}]]\nspeed = {speed}", 1 + 2 * lane),
            &area([29.0, 0.0], [30.0, 100.0]),
        )
    };
    let tracks = setup.record(
        &(hall(30.0, 100.0) + &speeds.iter().enumerate().map(person).collect::<String>()),
        60.0,
    )?;
    let misses = tracks.iter().zip(speeds).map(|(track, speed)| {
        (track.speed_where(|point| (5.0..25.0).contains(&point.x)) - speed).abs()
    });
    Ok(vec![check("RiMEA 7: worst miss of a set speed", worst(misses), 0.0..=0.03, "m/s")])
}

fn counterflow(setup: &Setup) -> Outcome {
    const RUNS: u64 = 3;
    let level = hall(30.0, 10.0)
        + "obstacles = [[[10, 0], [20, 0], [20, 4], [10, 4]], [[10, 6], [20, 6], [20, 10], [10, 10]]]\n";
    let time = |against: usize| {
        let going = leaving(
            &format!("count = 100\narea = {}", area([0.0, 0.0], [5.0, 10.0])),
            &area([29.0, 0.0], [30.0, 10.0]),
        );
        let coming = leaving(
            &format!("count = {against}\narea = {}", area([25.0, 0.0], [30.0, 10.0])),
            &area([0.0, 0.0], [1.0, 10.0]),
        );
        // Which side takes the corridor first is a matter of chance, so one run says little.
        let run = |turn: u64| {
            let setup = Setup { seed: setup.seed.wrapping_mul(RUNS).wrapping_add(turn), ..*setup };
            setup
                .record(&format!("{level}{going}{coming}"), 900.0)
                .map(|tracks| time_to_empty(&tracks))
        };
        let times = (0..RUNS).map(run).collect::<Result<Vec<_>, _>>()?;
        Ok((
            format!("IMO 8: time until all are through, 100 against {against}"),
            mean(times.into_iter()),
        ))
    };
    Ok(rising(
        [0, 10, 50, 100]
            .into_iter()
            .map(time)
            .collect::<Result<Vec<_>, ScenarioError>>()?
            .into_iter(),
        "s",
    ))
}

fn closed_exits(setup: &Setup) -> Outcome {
    let doors = |wall: f32, out: f32| {
        [7.5, 22.5].map(|x: f32| {
            [[x - 0.5, wall], [x - 0.5, wall + out], [x + 0.5, wall + out], [x + 0.5, wall]]
        })
    };
    let time = |both_walls: bool| {
        let far_doors = doors(20.0, 1.0).into_iter().flatten().rev().filter(|_| both_walls);
        let outline: Vec<[f32; 2]> = [[0.0, 0.0]]
            .into_iter()
            .chain(doors(0.0, -1.0).into_iter().flatten())
            .chain([[30.0, 0.0], [30.0, 20.0]])
            .chain(far_doors)
            .chain([[0.0, 20.0]])
            .collect();
        let exits = [area([0.0, -1.0], [30.0, -0.5]), area([0.0, 20.5], [30.0, 21.0])]
            [..1 + usize::from(both_walls)]
            .join(", ");
        let text = format!(
            "[level]\noutline = {outline:?}\n[[group]]\ncount = 1000\narea = {}\nexits = [{exits}]",
            area([0.0, 0.0], [30.0, 20.0])
        );
        setup.record(&text, 1200.0).map(|tracks| time_to_empty(&tracks))
    };
    let (four, two) = rayon::join(|| time(true), || time(false));
    Ok(vec![check("RiMEA 9: two exits against four", two? / four?, 1.6..=2.4, "times as long")])
}
