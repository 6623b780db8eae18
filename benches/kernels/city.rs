//! What routes do in the built-in city, beyond the times that `teem bench city` gives. These are too slow to repeat, so
//! each runs once, and only when it is named.

use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem::movement::Progress;
use teem::{
    BarrierId, Command, Event, Goal, Handle, Overrides, PathSettings, Scenario, Simulation,
};

use crate::{is_named, pass_time, timed};

/// One in so many has its way compared with the shortest.
const SAMPLE: usize = 200;
/// Seconds within which those arrive whose times are compared.
const EARLY: f64 = 300.0;

/// How many walk. The city grows with them.
fn people() -> usize {
    std::env::var("TEEM_PEOPLE").map_or(100_000, |count| count.parse().unwrap())
}

fn city(name: &str, people: usize) -> Simulation {
    let mut overrides = Overrides::default();
    overrides.agents = Some(people);
    Simulation::new(&Scenario::built_in(name).unwrap(), &overrides).unwrap()
}

/// Whether it aims at a point by which its way is within 3% of the shortest.
fn is_on_its_way(simulation: &Simulation, handle: Handle) -> bool {
    let world = simulation.world();
    let (Ok(status), Ok(Some(intent))) = (world.status(handle), world.intent(handle)) else {
        return true;
    };
    let (Some(aim), Goal::Exit(area)) = (intent.waypoint, intent.goal) else { return false };
    let [min, max] = area.corners().map(Vec2::from);
    let [aim, end] = [aim.into(), min.midpoint(max)].map(|point: Vec2| [point.x, 0.0, point.y]);
    let length = |from, to| {
        world.level().unwrap().path(from, to, &PathSettings::default()).map(|path| path.length)
    };
    let by_aim = length(status.position, aim).and_then(|first| Ok(first + length(aim, end)?));
    by_aim.is_ok_and(|by_aim| by_aim < 1.03 * length(status.position, end).unwrap() + 1.0)
}

/// The first 30 s: who has set off, what the passes cost, and how long restoring takes.
fn start(name: &str, people: usize) {
    let mut simulation = city(name, people);
    let mut ticks = Vec::new();
    let mut sums = [Duration::ZERO; 2];
    println!("{name}, {people} people");
    for tick in 1..=900 {
        ticks.push(timed(|| simulation.step().unwrap()));
        sums[0] += pass_time(simulation.world(), &["routes", "detours"]);
        sums[1] += pass_time(simulation.world(), &["avoidance"]);
        if tick == 60 || tick == 150 {
            let waiting = simulation
                .world()
                .statuses()
                .filter(|status| status.progress == Progress::Waiting)
                .count();
            let sample = Vec::from_iter(simulation.handles().iter().step_by(SAMPLE));
            let right =
                sample.iter().filter(|handle| is_on_its_way(&simulation, ***handle)).count();
            println!(
                "  after {} s: {waiting} wait; {right} of {} are on the right way",
                tick / 30,
                sample.len()
            );
        }
    }
    ticks.sort();
    let [routes, avoidance] = sums.map(|sum| sum / 900);
    println!(
        "  a step: median {:.1?}, p99 {:.1?}; mean of routes and detours {routes:.2?}, of avoidance {avoidance:.2?}",
        ticks[450], ticks[891]
    );
    let snapshot = simulation.world().snapshot();
    let restoring = timed(|| simulation.world_mut().restore(&snapshot).unwrap());
    println!("  a snapshot of {} bytes each restores in {restoring:.1?}", snapshot.len() / people);
}

/// When each arrives, for up to so many seconds, and whether its track went through any of some boxes.
fn arrivals(
    mut simulation: Simulation,
    step: fn(&mut Simulation),
    seconds: f64,
    gates: &[[Vec2; 2]],
) -> Vec<(Option<f64>, bool)> {
    let mut found = vec![(None, false); people()];
    while !simulation.world().is_empty() && simulation.world().time() < seconds {
        step(&mut simulation);
        let world = simulation.world();
        for event in world.events() {
            if let Event::Arrived { character, .. } = event {
                found[character.slot()].0 = Some(world.time());
            }
        }
        // Nobody walks through a box in less than this.
        if world.tick().is_multiple_of(60) {
            for status in world.statuses() {
                let point = Vec3::from(status.position).xz();
                found[status.handle.slot()].1 |=
                    gates.iter().any(|[min, max]| (point.cmpge(*min) & point.cmple(*max)).all());
            }
        }
    }
    println!("  {} are left after {:.0} s", simulation.world().len(), simulation.world().time());
    for status in simulation.world().statuses().take(3) {
        let intent = simulation.world().intent(status.handle);
        println!("    one is {:?} at {:?}: {intent:?}", status.progress, status.position);
    }
    found
}

/// `city_doors` with no doors. Closed ones change where people are placed, so `city` has other people.
fn open_city() -> Simulation {
    let mut open = city("city_doors", people());
    let barriers = open.world().level().unwrap().0.barriers();
    for barrier in Vec::from_iter(barriers.map(|(id, _)| BarrierId::from_bits(id))) {
        open.world_mut().remove_barrier(barrier).unwrap();
    }
    open
}

/// Compares the times of those who passed no door and arrived early in the `usual` run.
fn compare(usual: &[(Option<f64>, bool)], other: &[(Option<f64>, bool)]) {
    let early = usual.iter().zip(other).filter_map(|(&(time, passes_door), other)| {
        let time = time.filter(|&time| time < EARLY && !passes_door)?;
        Some(other.0.unwrap_or(f64::INFINITY) / time)
    });
    let mut ratios = Vec::from_iter(early);
    ratios.sort_by(f64::total_cmp);
    let count = ratios.len();
    let within = ratios.iter().filter(|ratio| (**ratio - 1.0).abs() <= 0.02).count();
    let [least, median, most] = [1, 50, 99].map(|percent| ratios[count * percent / 100]);
    println!(
        "  of {count} who pass no door, {within} are within 2% of their time; the ratios' median is {median:.4}, and 98% are from {least:.3} to {most:.3}"
    );
}

/// Whether everyone arrives, and what doors cost those who pass none.
fn journeys() {
    let with_doors = city("city_doors", people());
    let barriers = with_doors.world().level().unwrap().0.barriers();
    let gates =
        barriers.map(|(_, gate)| gate.polygon.bounds()).map(|[min, max]| [min - 2.0, max + 2.0]);
    let gates = Vec::from_iter(gates);
    let step_world = |open: &mut Simulation| open.world_mut().step(1.0 / 30.0).unwrap();
    println!("without doors");
    let usual = arrivals(open_city(), step_world, 7200.0, &gates);
    println!("with doors");
    compare(&usual, &arrivals(with_doors, |doors| doors.step().unwrap(), 1.1 * EARLY, &[]));

    // Any change alters who meets whom. This shows how much of the spread is that.
    println!("without doors, and with one in 50 a millimetre broader");
    let mut nudged = open_city();
    for handle in Vec::from_iter(nudged.handles().iter().copied().step_by(50)) {
        let radius = nudged.world().movement().radius + 0.001;
        nudged.world_mut().apply(handle, Command::SetRadius(radius)).unwrap();
    }
    compare(&usual, &arrivals(nudged, step_world, 1.1 * EARLY, &[]));
}

pub fn bench() {
    if is_named("city-start") {
        start("city", people() / 10);
        start("city", people());
        start("city_doors", people());
    }
    if is_named("city-journeys") {
        journeys();
    }
}
