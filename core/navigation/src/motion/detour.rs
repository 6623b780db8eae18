//! The quickest line over the next few metres, for those whom the crowd slows.
//!
//! Ways all touch the inside of a turn, and triangles are too large to tell one side of a corridor from the other. So
//! each who is slowed costs eight lines beside its own by the people who are on them, one line in each lane.

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{Floats, LANES, Simd, SimdBase, dispatch};
use teem_table::workers::Workers;
use teem_table::{Columns, Outbox, Row};

use super::journey::INTERVAL;
use super::{Steering, aim};
use crate::avoid::{Agent, Index, Intent};
use crate::level::geometry::side;
use crate::level::{BODY_HEIGHT, Girth, Limits, Mesh, Place, Walkable};
use crate::route::SIGHT;

/// Metres ahead that lines reach, at least and at most, and to each side.
const LENGTH: [f32; 2] = [1.0, 3.0];
const WIDTH: f32 = 2.0;
/// Metres ahead within which it has moved over to a line.
const RAMP: f32 = 0.7;
/// How far to the side each line is, as a share of the room there. Positive is its own side of the way.
const OFFSETS: [f32; LANES] = [0.0, 0.25, 0.5, 0.75, 1.0, -0.33, -0.67, -1.0];
/// Someone is on a line within this many times their two radii, and holds it up for this many times their own.
const ELBOW_ROOM: f32 = 1.2;
const DEPTH: f32 = 3.0;
/// The least share of its speed that it reckons on keeping behind anyone.
const LEAST_SHARE: f32 = 0.2;
/// How many times more someone who comes the other way holds it up than one who stands.
const OPPOSITION: f32 = 2.0;
/// Radii by which one who comes the other way is taken to be over on its own side, for a `keep_right` of 1.
const CONVENTION: f32 = 4.0;
/// How much quicker than its own a line must be.
const LEAST_GAIN: f32 = 1.1;

/// One whom the crowd slows, and who has just looked along its way.
#[derive(Clone, Copy, Debug)]
pub struct Hindered {
    pub(super) row: u32,
    pub(super) barred: Limits,
    /// Where its way goes after its aim.
    pub(super) onward: Vec2,
    /// The direction that it takes in place of that to its aim.
    pub(super) turned: Option<Vec2>,
}

/// Everyone, as avoidance has them.
#[derive(Clone, Copy)]
struct Others<'a> {
    index: &'a Index,
    agents: &'a [Agent],
    intents: &'a [Intent],
}

/// One walker's view of its lines. Points are metres ahead, and then to its own side.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    pub length: f32,
    pub radius: f32,
    pub pace: f32,
    /// Metres that those who come the other way are moved over by.
    pub convention: f32,
}

/// Someone near, in those axes.
#[derive(Clone, Copy)]
pub(super) struct Passer {
    pub at: Vec2,
    pub radius: f32,
    /// Metres per second ahead.
    pub speed: f32,
    /// From 0 to 1, how much it means to come the other way.
    pub opposition: f32,
}

impl Lines {
    /// What someone adds to the cost of the line that ends so far to the side.
    #[inline(always)]
    pub fn delay<R: Real>(&self, offset: R, passer: &Passer) -> R {
        let share = (passer.speed / self.pace).clamp(LEAST_SHARE, 1.0);
        let full =
            DEPTH * passer.radius * (1.0 / share - 1.0) * (1.0 + OPPOSITION * passer.opposition);
        let aside = passer.at.y - self.convention * passer.opposition;
        let miss = (offset * (passer.at.x / RAMP).min(1.0) - aside).magnitude();
        let width = ELBOW_ROOM * (self.radius + passer.radius);
        (offset.constant(1.0) - miss * (1.0 / width)).at_least(offset.constant(0.0)) * full
    }
}

/// Moves the aims of a table's hindered walkers to the quickest lines, and turns what they want in this step with them.
/// `first` is the number of its first row.
pub fn update(
    workers: &Workers,
    mesh: &Mesh,
    (index, agents, intents): (&Index, &[Agent], &mut [Intent]),
    keep_right: f32,
    (steering, first): (&mut Columns<Steering>, usize),
    hindered: &mut Outbox<Hindered>,
) {
    if hindered.iter_mut().all(|list| list.is_empty()) {
        return;
    }
    let others = Others { index, agents, intents };
    workers.for_each((steering.chunks_mut(), hindered.lists()).into_par_iter(), |(chunk, list)| {
        dispatch!(workers.level, simd => for Hindered { row, barred, onward, turned } in list.iter_mut() {
            let index = *row as usize - chunk.first_row;
            let block = &mut chunk.blocks[index / LANES];
            let mut steering = Steering::get(block, index % LANES);
            if steering.aim_kind == aim::POINT {
                let walker = (first + *row as usize, *onward);
                *turned = choose(simd, &mesh.without(*barred), others, walker, keep_right, &mut steering);
                steering.set(block, index % LANES);
            }
        });
    });
    for Hindered { row, turned, .. } in hindered.drain() {
        if let Some(direction) = turned {
            let wanted = &mut intents[first + row as usize].wanted;
            *wanted = (direction * Vec2::from(*wanted).length()).into();
        }
    }
}

/// Returns the direction of its new aim, if it has one.
#[inline(always)]
fn choose<S: Simd>(
    simd: S,
    ground: &Walkable,
    others: Others,
    (number, onward): (usize, Vec2),
    keep_right: f32,
    steering: &mut Steering,
) -> Option<Vec2> {
    let Agent { position, radius, .. } = others.agents[number];
    let height = others.intents[number].height;
    let from = Place { triangle: steering.surface, point: position.into() };
    let aim = Vec2::from(steering.aim);
    let (ahead, distance) = (aim - from.point).normalize_and_length();
    let length =
        if onward == aim { distance - LENGTH[0] } else { distance + 2.0 * radius }.min(LENGTH[1]);
    if radius < 0.0 || distance < radius || length < LENGTH[0] {
        return None;
    }
    let aside = if keep_right < 0.0 { -ahead.perp() } else { ahead.perp() };
    let room = [1.0, -1.0].map(|hand| {
        let reach = WIDTH + 1.2 * radius;
        let sweep = ground.sweep(from, from.point + aside * (hand * reach), Girth::POINT, SIGHT);
        (sweep.share * reach - 1.2 * radius).max(0.0)
    });
    let offsets = OFFSETS.map(|share| share * room[usize::from(share < 0.0)]);

    let pace = (steering.speed * steering.pace * steering.footing).max(0.01);
    let lines = Lines { length, radius, pace, convention: CONVENTION * radius * keep_right.abs() };
    let lanes = Floats::load_array(simd, offsets);
    let mut delays = lanes.constant(0.0);
    let middle = from.point + ahead * (length / 2.0);
    let reach = Vec2::new(length / 2.0, room[0].max(room[1]) + 2.0 * radius).length();
    others.index.near(
        Vec3::new(middle.x, height, middle.y),
        reach,
        #[inline(always)]
        |other, agent, other_height| {
            let offset = Vec2::from(agent.position) - from.point;
            let at = Vec2::new(offset.dot(ahead), offset.dot(aside));
            if at.x > 0.0 && at.x < lines.length && (other_height - height).abs() < BODY_HEIGHT {
                let wanted = Vec2::from(others.intents[other].wanted).normalize_or_zero();
                let speed = ahead.dot(agent.velocity.into());
                let opposition = (-wanted.dot(ahead)).max(0.0);
                delays +=
                    lines.delay(lanes, &Passer { at, radius: agent.radius, speed, opposition });
            }
        },
    );
    let mut costs = [0.0; LANES];
    delays.store_array(&mut costs);

    // From beyond the line that it turns on to, its way no longer goes by the aim.
    let turn = [aim, onward];
    let left = |point: Vec2| match side(turn, point) * side(turn, from.point) < 0.0 {
        true => point.distance(onward),
        false => point.distance(aim) + aim.distance(onward),
    };
    let bend = |lane: usize| from.point + ahead * RAMP + aside * offsets[lane];
    let end = |lane: usize| from.point + ahead * length + aside * offsets[lane];
    let mut rates: [f32; LANES] = std::array::from_fn(|lane| {
        let metres = Vec2::new(RAMP, offsets[lane]).length() + (length - RAMP);
        (left(from.point) - left(end(lane))) / (metres + costs[lane])
    });
    let least = LEAST_GAIN * rates[0].max(0.0);
    for _ in 0..3 {
        let best =
            (1..LANES).fold(0, |best, lane| if rates[lane] > rates[best] { lane } else { best });
        if rates[best] <= least {
            return None;
        }
        let girth = Girth::new(radius, 1.0);
        let over = ground.sweep(from, bend(best), girth, SIGHT);
        let at_bend = Place { triangle: over.triangle, point: bend(best) };
        if over.clear && ground.sweep(at_bend, end(best), girth, SIGHT).clear {
            // The whole way counts as no longer, so its turn in a jam stays. A rest of 0 would mean that the goal is in sight.
            let direction = (bend(best) - from.point).normalize();
            let stride = (2.0 * INTERVAL * pace).max(RAMP);
            let shortened = distance - stride;
            steering.aim = (from.point + direction * stride).into();
            steering.rest = (steering.rest + shortened).max(0.01);
            steering.run_out += shortened;
            return Some(direction);
        }
        rates[best] = 0.0;
    }
    None
}
