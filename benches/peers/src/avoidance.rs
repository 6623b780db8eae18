//! One agent a square metre, going opposite ways at random. Both sides search, avoid and move.

use std::time::Duration;

use anyhow::{Result, ensure};
use dodgy_2d::Vec2;
use teem::{
    Character, Goal, Machine, Overrides, Poses, Scenario, Simulation, Spawn, View, World,
    WorldSettings,
};
use teem_world::workload::DT;
use teem_world::workload::walking::{self, HORIZON, SPEED};

use crate::dodgy::Crowd;
use crate::{Outcome, middle_turn, timed};

/// Each side takes this many turns, of so many ticks.
const TURNS: u32 = 30;
const TICKS: u32 = 10;
/// Teem lets agents go this much faster than they want to, to get out of the way.
const HURRY: f32 = 1.25;
const TOP_SPEEDS: [f32; 2] = [SPEED, SPEED * HURRY];
/// Metres per second within which two velocities agree.
const CLOSE: f32 = 0.001;
const PAIRS: usize = 200;
/// Metres between two centres within which they count as overlapping.
const OVERLAP: f32 = 0.45;

fn flat([x, _, z]: [f32; 3]) -> [f32; 2] {
    [x, z]
}

/// The peer's copy of a world.
fn copy(world: &World, ways: impl Iterator<Item = f32>, horizon: f32, top_speed: f32) -> Crowd {
    let starts = world
        .statuses()
        .zip(ways)
        .map(|(status, way)| (flat(status.position), flat(status.velocity), way));
    Crowd::new(starts, horizon, top_speed)
}

fn ways(count: usize) -> impl Iterator<Item = f32> {
    walking::starts(count).map(|start| start.1)
}

/// By how much the two differ, at most, in the velocities with which pairs on course to collide get past each other.
///
/// Only there do both follow ORCA to the letter. Elsewhere dodgy_2d lets each agent take all the room between two, and
/// Teem half, so crowds are compared by how they fare. Teem's easing and its keeping to the right are off for this.
fn difference(settings: &WorldSettings) -> Result<f32> {
    let mut settings = settings.clone();
    (settings.movement.response, settings.movement.keep_right, settings.movement.horizon) =
        (0.0, 0.0, HORIZON);
    let mut world = World::new(&settings)?;
    let kind = world.add_kind(&Character::person(), &Machine::travel())?;
    let way = |index: usize| if index.is_multiple_of(2) { 1.0 } else { -1.0 };
    let spawn = |index: usize| {
        let pair = (index / 2) as f32;
        let side = (index % 2) as f32;
        let aside = 0.8 * (pair + 0.5) / PAIRS as f32 - 0.4;
        let position =
            [3.25 * side + 10.0 * (pair % 10.0), 0.0, aside * side + 10.0 * (pair / 10.0).floor()];
        Spawn::at(position).speed(SPEED).goal(Goal::Direction([way(index), 0.0]))
    };
    world.spawn(kind, (0..2 * PAIRS).map(spawn))?;
    // This brings them into range.
    (0..3).try_for_each(|_| world.step(DT))?;
    let mut peer = copy(&world, (0..).map(way), HORIZON, SPEED * HURRY);
    world.step(DT)?;
    peer.step();
    let ours: Vec<Vec2> = world.statuses().map(|status| flat(status.velocity).into()).collect();
    ensure!(ours.iter().all(|velocity| velocity.y != 0.0), "some did not step aside");
    Ok(peer
        .walkers
        .iter()
        .map(|walker| walker.agent.velocity.distance(ours[walker.number as usize]))
        .fold(0.0, f32::max))
}

/// The mean speed along each one's way since the start, and how many pairs overlap.
fn quality(mut positions: Vec<Vec2>) -> (f32, usize) {
    let gains = walking::starts(positions.len())
        .zip(&positions)
        .map(|((start, way), end)| (end.x - start[0]) * way);
    let speed = gains.sum::<f32>() / (positions.len() as f32 * (TURNS * TICKS) as f32 * DT);
    positions.sort_by(|a, b| a.x.total_cmp(&b.x));
    let overlaps = |(index, own): (usize, &Vec2)| {
        let beside = positions[index + 1..].iter().take_while(|other| other.x - own.x < OVERLAP);
        beside.filter(|other| other.distance(*own) < OVERLAP).count()
    };
    (speed, positions.iter().enumerate().map(overlaps).sum())
}

/// The peer runs with each of [`TOP_SPEEDS`], and the quicker counts. That one is returned with the times.
fn take_turns(
    mut peers: [Crowd; 2],
    mut tick: impl FnMut() -> Result<Duration>,
) -> Result<(Crowd, [f64; 2])> {
    let mut turns = [Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        let theirs = peers.each_mut().map(|peer| timed(|| (0..TICKS).for_each(|_| peer.step())));
        let ours = (0..TICKS).map(|_| tick()).sum::<Result<Duration>>()?;
        turns.iter_mut().zip(theirs).for_each(|(turns, theirs)| turns.push([theirs, ours]));
    }
    let units = peers[0].walkers.len() * TICKS as usize;
    let ([first, second], times) = (peers, turns.map(|turns| middle_turn(turns, units)));
    Ok(if times[0][0] / times[0][1] < times[1][0] / times[1][1] {
        (first, times[0])
    } else {
        (second, times[1])
    })
}

pub fn run(settings: &WorldSettings, count: usize) -> Result<Outcome> {
    let difference = difference(settings)?;
    ensure!(difference < CLOSE, "the velocities of pairs differ by {difference} m/s");
    let mut crowd = walking::crowd(settings, count)?;
    let peers = TOP_SPEEDS.map(|speed| copy(&crowd.world, ways(count), HORIZON, speed));
    let (mut peer, [peer_ns, teem_ns]) = take_turns(peers, || Ok(crowd.step()?))?;

    peer.walkers.sort_by_key(|walker| walker.number);
    let theirs = quality(peer.walkers.iter().map(|walker| walker.agent.position).collect());
    let ours = quality(crowd.world.statuses().map(|status| flat(status.position).into()).collect());
    ensure!(
        ours.0 > 0.95 * theirs.0,
        "Teem's crowd gains {} m/s, and the peer's {}",
        ours.0,
        theirs.0
    );
    ensure!(
        ours.1 <= theirs.1 + count / 10_000,
        "{} of Teem's pairs overlap, and {} of the peer's",
        ours.1,
        theirs.1
    );
    let agreement = format!(
        "pairs agree within {:.2} mm/s; the peer's and Teem's crowds gain {:.2} and {:.2} m/s, with {} and {} overlaps",
        difference * 1000.0,
        theirs.0,
        ours.0,
        theirs.1,
        ours.1
    );
    Ok(Outcome { peer: "dodgy_2d", unit: "agent", peer_ns, teem_ns, agreement })
}

/// A whole tick of `streams`, with everyone posed, against the peer's avoidance alone for the same people.
pub fn whole_tick(settings: &WorldSettings, count: usize) -> Result<Outcome> {
    let mut overrides = Overrides::default();
    (overrides.agents, overrides.threads, overrides.simd) = (Some(count), 1, settings.simd);
    let mut simulation =
        Simulation::new(&Scenario::built_in("streams").expect("it is built in"), &overrides)?;
    // The first group goes along +x.
    let ways = (0..count).map(|index| if 2 * index < count { 1.0 } else { -1.0 });
    let peers = TOP_SPEEDS
        .map(|speed| copy(simulation.world(), ways.clone(), settings.movement.horizon, speed));
    let mut poses = Poses::default();
    let view = View::default().force();
    let (_, [peer_ns, teem_ns]) = take_turns(peers, || {
        let mut done = Ok(());
        let time = timed(|| {
            done = simulation.step().and_then(|()| simulation.world().pose(&view, &mut poses))
        });
        Ok(done.map(|()| time)?)
    })?;
    let agreement = format!("Teem also poses {} joints", poses.joints_posed());
    Ok(Outcome { peer: "dodgy_2d", unit: "agent", peer_ns, teem_ns, agreement })
}
