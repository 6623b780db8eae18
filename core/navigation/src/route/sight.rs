//! Cutting a way short by what can be seen along it.

use arrayvec::ArrayVec;
use glam::Vec2;

use super::Region;
use super::way::{Stop, Way};
use crate::level::{Girth, Place, Walkable};

/// Gates that a walker looks along: twice as many as it last saw and a few, up to the most.
const LEAST_LOOK_AHEAD: usize = 6;
const MOST_LOOK_AHEAD: usize = 24;
/// Metres. The least way that can be left beyond an aim, as none at all means that the end is in sight.
pub(crate) const LEAST_REST: f32 = 0.01;
/// Gates that are kept behind it, in case it is pushed back.
const KEPT: usize = 4;
/// Triangles that one line of sight may cross.
pub const SIGHT: usize = 64;
/// The share of its radius that a straight line must keep from corners.
pub(crate) const CORNER_SHARE: f32 = 0.9;
/// Metres beyond a body within which a point is underfoot, and gives no direction.
const UNDERFOOT: f32 = 0.1;
/// The cosine beyond which a line runs into a corner, and the metres that it then slides for.
const HEAD_ON: f32 = 0.7;
const SLIDE: f32 = 0.4;
/// Metres beyond the aim at which a way shows where it turns to.
const TURN: f32 = 2.0;
/// How much more than the way a straight line may cost: as a share, and as a share of the crowd's part. The crowd is
/// counted by triangles, which is too rough to follow closely.
const TOLERANCE: f32 = 0.02;
const CROWD_TOLERANCE: f32 = 0.3;
/// What the crowd may add to the cost of a straight line before a search is worth making.
const PETTY_DELAY: f32 = 2.0;

/// Where to walk straight to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bearing {
    pub aim: Vec2,
    /// Metres from there to the end of the way.
    pub rest: f32,
    /// A point that the way goes on to, or else the aim.
    pub onward: Vec2,
}

impl Bearing {
    /// Straight to the end.
    pub fn to(aim: Vec2) -> Self {
        Self { aim, rest: 0.0, onward: aim }
    }
}

/// A straight line that is clear.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub cost: f32,
    /// Whether no other way could be much quicker.
    pub is_quickest: bool,
}

/// The line to a `point`, if nothing is in between and it ends on the floor of any `area`.
pub(crate) fn straight(
    ground: &Walkable,
    from: Place,
    radius: f32,
    point: Vec2,
    area: Option<&Region>,
) -> Option<Line> {
    let sweep = ground.sweep(from, point, Girth::new(radius, CORNER_SHARE), SIGHT);
    let is_on_floor =
        |area: &Region| area.is_on_floor(ground, Place { triangle: sweep.triangle, point });
    let least = point.distance(from.point) * ground.least_toll;
    let is_quickest = sweep.cost - sweep.delay <= 1.01 * least + 1e-3
        && sweep.delay < PETTY_DELAY
        && ground.links.ends() == 0;
    (sweep.clear && area.is_none_or(is_on_floor)).then_some(Line { cost: sweep.cost, is_quickest })
}

/// The cost of walking straight to a stop, if that is clear and on its floor.
#[inline]
pub(super) fn straight_cost(
    ground: &Walkable,
    from: Place,
    to: &Stop,
    girth: Girth,
    limit: usize,
) -> Option<f32> {
    let sweep = ground.sweep(from, to.point, girth, limit);
    (sweep.clear && to.between.contains(&sweep.triangle)).then_some(sweep.cost)
}

/// A stop, and how far along the way it is.
#[derive(Clone, Copy)]
struct Milestone {
    stop: Stop,
    metres: f32,
    /// The most that a straight line should cost to get as far.
    allowance: f32,
}

/// The part of a way that is round its walker.
struct Window<'a> {
    ground: &'a Walkable<'a>,
    from: Place,
    radius: f32,
    milestones: ArrayVec<Milestone, { KEPT + MOST_LOOK_AHEAD }>,
    /// The one that the walker comes to next, and whether it is on the walker's own triangle.
    next: usize,
    is_on_it: bool,
}

fn allowance(ground: &Walkable, triangle: u32) -> f32 {
    (1.0 + TOLERANCE) * ground.toll(triangle) + CROWD_TOLERANCE * ground.delay(triangle)
}

impl<'a> Window<'a> {
    /// It ends at a closed door.
    fn new(way: &Way, ground: &'a Walkable<'a>, from: Place, radius: f32) -> Option<Self> {
        let [next, aim] = [way.next, way.aim].map(|gate| (gate - way.first) as usize);
        let length = next + (2 * (aim - next) + LEAST_LOOK_AHEAD);
        let mut milestones = ArrayVec::<Milestone, _>::new();
        for (stop, _) in way.stops(ground, radius).take(length.min(milestones.capacity())) {
            let triangle = stop.between[0];
            if milestones.len() > next && !ground.is_open(triangle) {
                break;
            }
            let mut milestone = Milestone { stop, metres: 0.0, allowance: 0.0 };
            if let Some(last) = milestones.last() {
                let metres = stop.point.distance(last.stop.point);
                milestone.metres = last.metres + metres;
                milestone.allowance = last.allowance + metres * allowance(ground, triangle);
            }
            milestones.push(milestone);
        }
        if next >= milestones.len() {
            return None;
        }
        let own =
            milestones.iter().rposition(|milestone| milestone.stop.between[0] == from.triangle);
        // A gap that is too narrow may run across its own triangle.
        let width = Girth::width(radius);
        let is_clear = |&own: &usize| {
            milestones[own].stop.between[1] == from.triangle
                || !ground.is_pinched(
                    from.triangle,
                    [from.point, milestones[own].stop.point],
                    width,
                )
        };
        let is_on_it = own.as_ref().is_some_and(is_clear);
        let away = |&index: &usize| milestones[index].stop.point.distance_squared(from.point);
        let nearest =
            || (0..milestones.len().min(aim + 1)).min_by(|a, b| away(a).total_cmp(&away(b)));
        let next = own.or_else(nearest)?;
        Some(Self { ground, from, radius, milestones, next, is_on_it })
    }

    /// The most that a straight line to a stop should cost.
    fn allowance(&self, index: usize) -> f32 {
        let next = &self.milestones[self.next];
        let first =
            next.stop.point.distance(self.from.point) * allowance(self.ground, self.from.triangle);
        first + (self.milestones[index].allowance - next.allowance) + 0.05
    }

    /// The cost of a straight line to a stop, for a body that keeps a `share` of its radius from corners.
    fn cost(&self, index: usize, share: f32) -> Option<f32> {
        let girth = Girth::new(self.radius, share);
        straight_cost(self.ground, self.from, &self.milestones[index].stop, girth, SIGHT)
    }

    fn is_good(&self, index: usize, share: f32) -> bool {
        self.cost(index, share).is_some_and(|cost| cost <= self.allowance(index))
    }

    /// The furthest stop that it can walk straight to without losing time. It last saw as far as `before`. Also
    /// tells whether it would brush a corner.
    fn furthest(&self, before: usize) -> Option<(usize, bool)> {
        let count = self.milestones.len();
        let mut seen = self.next;
        let mut hidden = count;
        // What is in sight is mostly one run from the start, and mostly ends where it did.
        let mut guesses = [count - 1, before, before + 1].into_iter();
        while hidden - seen > 1 {
            let guess = guesses.find(|guess| (seen + 1..hidden).contains(guess));
            let probe = guess.unwrap_or((seen + hidden) / 2);
            if self.is_good(probe, CORNER_SHARE) {
                seen = probe;
            } else {
                hidden = probe;
            }
        }
        let mut brushes = seen == self.next;
        if seen == self.next && !self.is_on_it {
            // It has been pushed off its way, and any stop that it can get to will do.
            let near = [seen + 1, seen, seen.wrapping_sub(1), seen.wrapping_sub(2)];
            seen =
                near.into_iter().find(|&index| index < count && self.cost(index, 0.0).is_some())?;
        }
        // Past a point that is underfoot, or already behind, sliding round a corner does better than stopping.
        let is_passed = |index: usize| {
            let [own, next] = [index, index + 1].map(|index| self.milestones[index].stop.point);
            own.distance(self.from.point) < self.radius + UNDERFOOT
                || (self.from.point - own).dot(next - own) > 0.0
        };
        while seen + 1 < count && is_passed(seen) && self.cost(seen + 1, 0.0).is_some() {
            seen += 1;
            brushes = true;
        }
        Some((seen, brushes))
    }

    /// A point to slide to, if the line to `aim` runs into a corner that the body touches. Avoidance would slide there
    /// too, but only as fast as the line misses the corner.
    fn round_corner(&self, aim: Vec2) -> Option<Vec2> {
        let ([wall], 1) = self.ground.nearest_walls::<1>(self.from, self.radius + UNDERFOOT) else {
            return None;
        };
        let (direction, distance) = (aim - self.from.point).normalize_and_length();
        let into = -direction.dot(wall.normal);
        let along = (direction + wall.normal * into).try_normalize()?;
        (into > HEAD_ON && distance > SLIDE).then_some(self.from.point + along * SLIDE)
    }
}

impl Way {
    /// The next few places that it goes by, from a little beyond the walker's aim or else at its end.
    pub fn beyond_aim<'a>(
        &'a self,
        ground: &'a Walkable,
        radius: f32,
        aim: Vec2,
    ) -> impl Iterator<Item = Place> + 'a {
        let stops =
            self.stops(ground, radius).skip((self.aim - self.first) as usize).take(MOST_LOOK_AHEAD);
        let places = stops.map(|(stop, _)| Place { triangle: stop.between[0], point: stop.point });
        places.skip_while(move |place| {
            place.point.distance(aim) < TURN && place.point != self.end.into()
        })
    }

    /// Moves along it, and aims as far as can be seen. Also gives the most that a straight line to its end should cost,
    /// if that is near. `None` if the walker has lost sight of it.
    pub(crate) fn look(
        &mut self,
        ground: &Walkable,
        from: Place,
        radius: f32,
    ) -> Option<(Bearing, f32)> {
        let window = Window::new(self, ground, from, radius)?;
        let milestones = &window.milestones;
        let (seen, brushes) = window.furthest((self.aim - self.first) as usize)?;
        let next = window.next.min(seen);
        let has_end = self.first as usize + milestones.len() > self.count as usize;
        let whole = if has_end { window.allowance(milestones.len() - 1) } else { 0.0 };

        self.left -= milestones[next].metres - milestones[(self.next - self.first) as usize].metres;
        self.next = self.first + next as u32;
        self.aim = self.first + seen as u32;
        self.first += next.saturating_sub(KEPT) as u32;
        self.triangle = milestones[next.saturating_sub(KEPT)].stop.between[0];

        let aim = &milestones[seen];
        let rest = if self.aim == self.count {
            0.0
        } else {
            (self.left - (aim.metres - milestones[next].metres)).max(LEAST_REST)
        };
        let onward =
            milestones[seen..].iter().find(|milestone| milestone.metres > aim.metres + TURN);
        let onward =
            onward.or(milestones.last()).map_or(aim.stop.point, |milestone| milestone.stop.point);
        let mut bearing = Bearing { aim: aim.stop.point, rest, onward };
        if brushes && let Some(slide) = window.round_corner(bearing.aim) {
            bearing = Bearing {
                aim: slide,
                rest: rest + bearing.aim.distance(from.point) - SLIDE,
                onward: bearing.aim,
            };
        }
        Some((bearing, whole))
    }
}
