//! The quickest line over the next few metres, for those whom the crowd slows.
//!
//! Ways all touch the inside of a turn, and triangles are too large to tell one side of a corridor from the other. So
//! each who is slowed costs eight lines beside its own by the people who are on them, one line in each lane.

use glam::Vec2;
use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{Floats, LANES, Simd, SimdBase, dispatch};
use teem_table::workers::Workers;
use teem_table::{Columns, Outbox, Row};

use super::journey::INTERVAL;
use super::{Steering, aim, cornered};
use crate::avoid::{Agent, HULL_PRIORITY, Index, Intent};
use crate::level::geometry::{box_of, side};
use crate::level::{BODY_HEIGHT, Girth, Limits, Mesh, Place, Walkable};
use crate::route::{LEAST_REST, SIGHT};

/// Metres ahead that lines reach, at least and at most, and to each side.
const LEAST_LENGTH: f32 = 1.0;
const MOST_LENGTH: f32 = 4.0;
const WIDTH: f32 = 2.0;
/// Metres ahead within which it has moved over to a line.
const RAMP: f32 = 0.6;
/// How far to the side each line is, as a share of the room there. Positive is its own side of the way.
const OFFSETS: [f32; LANES] = [0.0, 0.25, 0.5, 0.75, 1.0, -0.33, -0.67, -1.0];
/// Radii that a line keeps from a wall.
const WALL_ROOM: f32 = 1.2;
/// Someone is on a line within this many times their two radii, and holds it up for this many times their own.
const ELBOW_ROOM: f32 = 2.0;
const DEPTH: f32 = 5.0;
/// The least share of its speed that it reckons on keeping behind anyone.
const LEAST_SHARE: f32 = 0.15;
/// The cosine beyond which someone comes the other way.
pub(super) const ONCOMING: f32 = 0.5;
/// Metres between walls below which there is no going round an oncoming stream, and the two must take sides. To pass
/// someone on the wrong one then costs so many times what walking into them does.
const CORRIDOR: f32 = 5.0;
const CONVENTION: f32 = 2.0;
/// How much quicker than its own a line must seem. In an even crowd some line always does by chance, and weaving would
/// slow everyone. But a way is known to err towards the inside of a turn, and towards an oncoming stream.
const LEAST_GAIN: f32 = 1.35;
const LEAST_LIKELY_GAIN: f32 = 1.03;
/// The best lines that are checked for walls before it keeps to its own.
const TRIES: usize = 3;

/// One whom the crowd slows, and who has just looked along its way.
#[derive(Clone, Copy, Debug)]
pub struct Hindered {
    /// Its row in its table.
    pub row: u32,
    pub(super) barred: Limits,
    /// Where its way goes after its aim.
    pub(super) onward: Vec2,
    /// The seconds for which it has got nowhere.
    pub(super) rut: f32,
    /// The direction that it takes in place of that to its aim.
    pub(super) turned: Option<Vec2>,
}

/// Everyone, as avoidance has them.
#[derive(Clone, Copy)]
pub(super) struct Others<'a> {
    pub index: &'a Index,
    pub agents: &'a [Agent],
    pub intents: &'a [Intent],
}

/// One walker's view of its lines. Points are metres ahead, and then to its own side.
#[derive(Clone, Copy)]
struct Lines {
    radius: f32,
    pace: f32,
    /// What passing someone on the wrong side adds.
    convention: f32,
}

/// Someone near, in those axes.
#[derive(Clone, Copy)]
struct Bystander {
    at: Vec2,
    radius: f32,
    /// Metres per second ahead.
    speed: f32,
    /// From 0 to 1, how much it means to come the other way.
    opposition: f32,
}

impl Lines {
    /// What someone adds to the cost of the line that ends so far to the side.
    #[inline(always)]
    fn delay<R: Real>(&self, offset: R, bystander: &Bystander) -> R {
        let zero = offset.constant(0.0);
        let one = offset.constant(1.0);
        let up_ramp =
            (offset * bystander.at.y + RAMP * bystander.at.x) / (offset * offset + RAMP * RAMP);
        let ahead = up_ramp.within(zero, one) * RAMP - bystander.at.x;
        let aside = up_ramp.within(zero, one) * offset - bystander.at.y;
        let to_ramp = (ahead * ahead + aside * aside).root();
        let beyond = offset - bystander.at.y;
        let miss =
            if bystander.at.x > RAMP { to_ramp.at_most(beyond.magnitude()) } else { to_ramp };
        let per_width = 1.0 / (ELBOW_ROOM * (self.radius + bystander.radius));
        let nearness = (one - miss * per_width).at_least(zero);

        let share = (bystander.speed / self.pace).clamp(LEAST_SHARE, 1.0);
        let wrong_side = (one - beyond * (per_width / 2.0)).within(zero, one) * self.convention;
        (nearness + wrong_side * bystander.opposition)
            * (DEPTH * bystander.radius * (1.0 / share - 1.0))
    }
}

/// Moves the aims of a table's hindered walkers to the quickest lines, or out of a corner, and turns what they
/// want in this step with them. `first` is the number of its first row.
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
    workers.for_each((steering.marked_chunks(), hindered.lists()).into_par_iter(), |(mut chunk, list)| {
        dispatch!(workers.level, simd => for Hindered { row, barred, onward, rut, turned } in list.iter_mut() {
            let index = *row as usize - chunk.first_row;
            let block = chunk.block_mut(index / LANES);
            let mut steering = Steering::get(block, index % LANES);
            if steering.aim_kind == aim::POINT {
                let number = first + *row as usize;
                let ground = mesh.without(*barred);
                *turned = cornered::break_free(&ground, others, number, *rut, &mut steering);
                // A hull cannot step aside.
                if turned.is_none() && others.agents[number].priority < HULL_PRIORITY {
                    *turned = choose(simd, &ground, others, number, *onward, keep_right, &mut steering);
                }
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

/// The lines beside one walker's own.
struct Fan {
    from: Place,
    height: f32,
    radius: f32,
    /// Unit directions: to its aim, and to its own side of that.
    ahead: Vec2,
    aside: Vec2,
    /// Metres to its aim, and that the lines reach.
    distance: f32,
    length: f32,
    /// Metres to the walls on its own side and on the other, as far as it looks.
    walls: [f32; 2],
    offsets: [f32; LANES],
}

impl Fan {
    /// `None` where the aim is too near for there to be a choice.
    #[inline(always)]
    fn new(
        ground: &Walkable,
        agent: &Agent,
        intent: &Intent,
        [aim, onward]: [Vec2; 2],
        keep_right: f32,
    ) -> Option<Self> {
        let radius = agent.radius;
        let from = Place { triangle: intent.surface, point: agent.position.into() };
        let (ahead, distance) = (aim - from.point).normalize_and_length();
        let length = if onward == aim { distance - LEAST_LENGTH } else { distance + 2.0 * radius };
        if radius < 0.0 || distance < radius || length < LEAST_LENGTH {
            return None;
        }
        let aside = if keep_right < 0.0 { -ahead.perp() } else { ahead.perp() };
        let wall = |hand: f32| {
            ground.sweep(from, from.point + aside * (hand * CORRIDOR), Girth::POINT, SIGHT).share
                * CORRIDOR
        };
        let walls = [wall(1.0), wall(-1.0)];
        let room = walls.map(|wall| (wall - WALL_ROOM * radius).clamp(0.0, WIDTH));
        let offsets = OFFSETS.map(|share| share * room[usize::from(share < 0.0)]);
        let length = length.min(MOST_LENGTH);
        Some(Self {
            from,
            height: intent.height,
            radius,
            ahead,
            aside,
            distance,
            length,
            walls,
            offsets,
        })
    }

    fn is_in_corridor(&self) -> bool {
        self.walls[0] + self.walls[1] < CORRIDOR
    }

    /// The point of a line that is so many metres ahead, from the end of its ramp on.
    fn point(&self, lane: usize, metres: f32) -> Vec2 {
        self.from.point + self.ahead * metres + self.aside * self.offsets[lane]
    }

    /// What the crowd adds to the cost of each line, and whether any of it comes the other way.
    #[inline(always)]
    fn delays<S: Simd>(
        &self,
        simd: S,
        ground: &Walkable,
        others: Others,
        lines: Lines,
    ) -> ([f32; LANES], bool) {
        let offsets = Floats::load_array(simd, self.offsets);
        let mut delays = offsets.constant(0.0);
        let mut is_opposed = false;
        let sides = self.walls.map(|wall| wall.min(WIDTH + 3.0 * self.radius));
        let corners = [0.0, self.length].map(|metres| self.from.point + self.ahead * metres);
        let corners =
            corners.map(|middle| [middle + self.aside * sides[0], middle - self.aside * sides[1]]);
        others.index.in_box(
            box_of(corners.into_iter().flatten()),
            #[inline(always)]
            |number, agent, height| {
                let offset = Vec2::from(agent.position) - self.from.point;
                let at = Vec2::new(offset.dot(self.ahead), offset.dot(self.aside));
                let is_inside =
                    (at.x > 0.0) & (at.x < self.length) & (at.y < sides[0]) & (at.y > -sides[1]);
                if !is_inside || (height - self.height).abs() >= BODY_HEIGHT {
                    return;
                }
                let wanted = Vec2::from(others.intents[number].wanted);
                let against = -wanted.dot(self.ahead);
                let mut opposition = 0.0;
                if against > 0.0 && at.x < self.distance {
                    opposition =
                        ((against / wanted.length() - ONCOMING) / (1.0 - ONCOMING)).max(0.0);
                }
                // Round a sharp turn, its own stream comes the other way behind the wall.
                if opposition > 0.0
                    && !ground.sweep(self.from, agent.position.into(), Girth::POINT, SIGHT).clear
                {
                    return;
                }
                is_opposed |= opposition > 0.0;
                let speed = self.ahead.dot(agent.velocity.into());
                delays += lines
                    .delay(offsets, &Bystander { at, radius: agent.radius, speed, opposition });
            },
        );
        let mut each = [0.0; LANES];
        delays.store_array(&mut each);
        (each, is_opposed)
    }

    /// For each line, the metres that it gains on the way for each that it costs, less what it must be quicker by.
    fn rates(
        &self,
        [aim, onward]: [Vec2; 2],
        delays: [f32; LANES],
        takes_sides: bool,
    ) -> [f32; LANES] {
        // From beyond the line that it turns on to, its way no longer goes by the aim.
        let own_side = side([aim, onward], self.from.point);
        let left = |point: Vec2| {
            if side([aim, onward], point) * own_side < 0.0 {
                point.distance(onward)
            } else {
                point.distance(aim) + aim.distance(onward)
            }
        };
        let outward = -self.ahead.perp_dot(onward - aim) * self.ahead.perp_dot(self.aside);
        let before = left(self.from.point);
        std::array::from_fn(|lane| {
            let offset = self.offsets[lane];
            let metres = Vec2::new(RAMP, offset).length() + (self.length - RAMP);
            let is_likely = outward * offset > 0.0 || takes_sides && offset > 0.0;
            let least_gain = match lane {
                0 => 1.0,
                _ if is_likely => LEAST_LIKELY_GAIN,
                _ => LEAST_GAIN,
            };
            (before - left(self.point(lane, self.length))).max(0.0)
                / ((metres + delays[lane]) * least_gain)
        })
    }

    /// Whether no wall is on a line, or between its end and the way. From out of sight of that, it would have to come back.
    fn is_clear(&self, ground: &Walkable, lane: usize, way: [Vec2; 2]) -> bool {
        let girth = Girth::new(self.radius, 1.0);
        let reach = |from: Place, point: Vec2, girth: Girth| {
            let sweep = ground.sweep(from, point, girth, SIGHT);
            sweep.clear.then_some(Place { triangle: sweep.triangle, point })
        };
        let bend = reach(self.from, self.point(lane, RAMP), girth);
        let end = bend.and_then(|bend| reach(bend, self.point(lane, self.length), girth));
        end.is_some_and(|end| way.iter().any(|&point| reach(end, point, Girth::POINT).is_some()))
    }
}

/// Returns the direction of its new aim, if it has one.
#[inline(always)]
fn choose<S: Simd>(
    simd: S,
    ground: &Walkable,
    others: Others,
    number: usize,
    onward: Vec2,
    keep_right: f32,
    steering: &mut Steering,
) -> Option<Vec2> {
    let way = [steering.aim.into(), onward];
    let fan = Fan::new(ground, &others.agents[number], &others.intents[number], way, keep_right)?;
    let pace = steering.free_speed().max(0.01);
    let convention = if fan.is_in_corridor() { CONVENTION } else { 0.0 };
    let (delays, is_opposed) =
        fan.delays(simd, ground, others, Lines { radius: fan.radius, pace, convention });
    let mut rates = fan.rates(way, delays, is_opposed && convention > 0.0);
    for _ in 0..TRIES {
        let best =
            (1..LANES).fold(0, |best, lane| if rates[lane] > rates[best] { lane } else { best });
        if best == 0 {
            break;
        }
        if fan.is_clear(ground, best, way) {
            let direction = (fan.point(best, RAMP) - fan.from.point).normalize();
            let stride = (2.0 * INTERVAL * pace).max(RAMP);
            steering.aim = (fan.from.point + direction * stride).into();
            // The whole way counts as no longer, so its turn in a jam stays.
            steering.rest = (steering.rest + (fan.distance - stride)).max(LEAST_REST);
            steering.run_out += fan.distance - stride;
            return Some(direction);
        }
        rates[best] = 0.0;
    }
    None
}

#[cfg(test)]
mod tests {
    use teem_table::random::Random;
    use teem_table::testing::every_level;

    use super::*;

    #[test]
    fn lanes_give_the_delays_that_each_line_has_alone() {
        let mut random = Random(1);
        let lines = Lines { radius: 0.25, pace: 1.3, convention: 2.0 };
        for workers in every_level() {
            for _ in 0..200 {
                let at = Vec2::new(random.between(0.0, 4.0), random.between(-2.0, 2.0));
                let bystander = Bystander {
                    at,
                    radius: 0.2,
                    speed: random.between(-1.0, 2.0),
                    opposition: random.unit(),
                };
                let mut found = [0.0; LANES];
                dispatch!(workers.level, simd => lines.delay(Floats::load_array(simd, OFFSETS), &bystander).store_array(&mut found));
                assert_eq!(found, OFFSETS.map(|offset| lines.delay(offset, &bystander)));
            }
        }
    }
}
