//! No setting that is accepted gives NaN, or takes anyone out of the world's range.

use teem::{Character, Goal, Machine, Overrides, Poses, Scenario, Simulation, Spawn, View, World};
use teem_table::limits::EXTENT;

/// Each number that is marked `~` is replaced in turn.
const SCENARIO: &str = "tick_rate = ~30
water_level = ~0
movement = { radius = ~0.2, horizon = ~1, range = ~2, response = ~0.5, time_gap = ~0.5, keep_right = ~0.4 }
filter = { latency_intervals = ~2, minimum_latency = ~0.1, initial_latency = ~0.2, latency_rate = ~1, latency_curve_power = ~2, snap_distance = ~9 }
trap = [{ name = 't', at = [0, 0], radii = [~1, 1, ~1], yaw = ~0 }, { name = 'u', at = [0, 0], radius = ~1 }]
[[behaviour]]
name = 'chase'
energy = { input = 1, capacity = ~9, minimum = ~1, recharge = ~1 }
state = [
    { name = 'a', own_goal = true, pace = ~1, timeout = ~0.1, then = 'b', drain = ~1 },
    { name = 'b', speed = ~2, target = { near = 'one', within = ~9 }, pursue = ~1, face = true },
]
[[group]]
name = 'one'
positions = [[0, 0], [0.3, 0], [0, ~0.3]]
direction = [~1, ~0]
speed = ~1.3
radius = ~0.25
priority = ~1
delay = ~0
size = ~1
scale = ~1
clip_speeds = { walk = ~1, run = ~4 }
matching = { turn_rate = ~90, twist_rate = ~90, move_scale = ~1, action_scale = ~1, patience = ~1 }
items = ['rifle']
carrier = { energy = ~9, recharge = ~1, mass = ~9 }
animation = [{ name = 'slow', clip = 'wave', frame_rate = ~30 }]
action = [{ name = 'go', clip = 'slow', fades = [~0.1, ~0.1], natural_speed = ~1, turn_rate = ~9 }]
tracker = [{ name = 'look', look = 'head', rate = ~90, ease = [~9, ~0.1], target = { scan = { amplitude = ~9, period = ~1 } } }]
order = [{ action = 'go', at = ~0, every = ~0.1, spread = ~0.1 }, { play = 'wave', rate = ~1, weight = ~1 }]
[[group]]
positions = [[1, 0], [1, 0.3]]
goal = { min = [~-3, -1], max = [~-2, 1] }
behaviour = 'chase'
[[group]]
positions = [[0, 1]]
follow = { id = 1, distance = ~1 }
[[group]]
positions = [[0, 2]]
direction = [1, 0]
feed = { rate = ~20, delay = ~0.05, jitter = ~0.01, loss = ~0, precision = ~0.01 }
[[group]]
positions = [[0, 3], [1, 3]]
flock = { id = 1, speed = ~2, influence_radius = ~5, collision_fraction = ~0.5 }";

fn is_sound(simulation: &mut Simulation) -> bool {
    crate::run(simulation, 12);
    let mut poses = Poses::default();
    simulation.world().pose(&View::default(), &mut poses).unwrap();
    let mut joints = poses.batches().flat_map(|batch| batch.joints());
    let mut statuses = simulation.world().statuses();
    joints.all(|joint| joint.rows.as_flattened().iter().all(|value| value.is_finite()))
        && statuses.all(|status| {
            status.position.iter().all(|metres| metres.abs() <= EXTENT)
                && status.velocity.iter().chain([&status.yaw]).all(|value| value.is_finite())
        })
}

#[test]
fn no_accepted_setting_gives_nan() {
    assert!(is_sound(&mut crate::start(&SCENARIO.replace('~', ""))));
    let mut overrides = Overrides::default();
    overrides.threads = 1;
    let mut faults = Vec::new();
    let mut accepted = 0;
    for (place, _) in SCENARIO.match_indices('~') {
        let (before, rest) = SCENARIO.split_at(place);
        let after = rest.trim_start_matches(|letter| "~-.0123456789".contains(letter));
        for value in ["0", "1e-45", "1e-30", "2e-9", "1e3", "3e38", "-1e-40", "inf", "nan"] {
            let text = format!("{before}{value}{after}").replace('~', "");
            let Ok(scenario) = Scenario::parse(&text, "extreme.toml") else { continue };
            let Ok(mut simulation) = Simulation::new(&scenario, &overrides) else { continue };
            accepted += 1;
            if !is_sound(&mut simulation) {
                faults.push(format!("{}{value}", before.lines().last().unwrap()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(accepted >= SCENARIO.matches('~').count(), "{accepted}");
}

#[test]
fn nobody_walks_past_the_limit_of_distance() {
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let runner = |[x, z]: [f32; 2]| {
        Spawn::at([19_900.0 * x, 0.0, 19_900.0 * z]).goal(Goal::Direction([x, z])).speed(30.0)
    };
    world.spawn(kind, [[1.0, 0.0], [0.0, -1.0], [-1.0, 1.0]].map(runner)).unwrap();
    for _ in 0..300 {
        world.step(1.0 / 30.0).unwrap();
    }
    for status in world.statuses() {
        let farthest = status.position.iter().fold(0.0, |most, metres| metres.abs().max(most));
        assert!((EXTENT - 2.0..=EXTENT).contains(&farthest), "{status:?}");
    }
}

#[test]
fn the_timers_of_those_who_leave_go_with_them() {
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let exit = Goal::Exit(teem::Area::new([-1.0; 2], [1.0; 2]));
    let spawns =
        [Spawn::at([0.0; 3]).goal(exit), Spawn::at([5.0, 0.0, 0.0]), Spawn::at([9.0, 0.0, 0.0])];
    let handles = world.spawn(kind, spawns).unwrap();
    let timers: Vec<_> =
        handles.iter().map(|&handle| world.set_timer(1e6, 0, Some(handle)).unwrap()).collect();
    world.despawn(&[handles[1]]).unwrap();
    for _ in 0..30 {
        world.step(1.0 / 30.0).unwrap();
    }
    assert_eq!(world.timer_count(), 1);
    assert_eq!(
        Vec::from_iter(timers.iter().map(|&timer| world.cancel_timer(timer))),
        [false, false, true]
    );
}
