//! The line that a formation follows, with the room that it has on either side.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_navigation::level::{Place, Walkable};
use teem_simd::maths::atan2;

use crate::snapshot::plausible::are_moderate;

/// Metres between crumbs.
pub(super) const STEP: f32 = 0.5;
/// Stands for more room than was looked for.
const OPEN: f32 = 1e5;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Crumb {
    position: Vec3,
    /// Metres to the walls on the right and on the left.
    room: [f32; 2],
}

/// Points along it are given by their *arc*: the metres from its start. Beyond its ends it goes straight on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Trail {
    /// At least two.
    crumbs: Vec<Crumb>,
    /// Metres from the last to the [`Tip`].
    spare: f32,
}

/// The end of a trail that is being laid.
#[derive(Clone, Copy)]
pub(super) struct Tip<'a> {
    pub position: Vec3,
    pub triangle: u32,
    pub ground: Option<Walkable<'a>>,
    /// That of the bodies that follow.
    pub radius: f32,
    /// Metres to each side that walls are looked for.
    pub reach: f32,
}

impl Tip<'_> {
    pub fn place(&self) -> Place {
        Place { triangle: self.triangle, point: self.position.xz() }
    }

    /// Goes towards a point as far as the walls allow. Only if it `slides` does it keep its radius from them.
    fn advance(&mut self, to: Vec2, slides: bool) {
        let Some(ground) = self.ground else {
            let limit = Vec2::splat(teem_table::limits::EXTENT);
            let point = to.clamp(-limit, limit);
            self.position = Vec3::new(point.x, self.position.y, point.y);
            return;
        };
        let place = if slides {
            ground.slide(self.place(), to, self.radius)
        } else {
            ground.advance(self.place(), to)
        };
        self.position = ground.position(place).into();
        self.triangle = place.triangle;
    }

    fn crumb(&self, direction: Vec2) -> Crumb {
        let room = self
            .ground
            .map(|ground| ground.room_beside(self.place(), direction, 0.6 * STEP, self.reach));
        let room =
            room.unwrap_or([OPEN; 2]).map(|room| if room < self.reach { room } else { OPEN });
        Crumb { position: self.position, room }
    }
}

impl Trail {
    pub fn reserve(&mut self, metres: f32) {
        let more = ((metres / STEP) as usize).saturating_sub(self.crumbs.len());
        teem_simd::reserve_untouched(&mut self.crumbs, more);
    }

    /// Starts afresh, as a straight line that ends at the tip and reaches back so many metres, or to a wall.
    pub fn restart(&mut self, tip: &Tip, direction: Vec2, metres: f32) {
        self.crumbs.clear();
        self.crumbs.push(tip.crumb(-direction));
        self.spare = 0.0;
        let mut back = *tip;
        self.lay(&mut back, tip.position.xz() - direction * metres, metres, false);
        if self.crumbs.len() < 2 {
            let position = tip.position - Vec3::new(direction.x, 0.0, direction.y) * STEP;
            let room = self.crumbs[0].room;
            self.crumbs.push(Crumb { position, room });
        }
        self.reverse();
    }

    pub fn prefetch(&self) {
        teem_simd::prefetch_list(&self.crumbs);
    }

    /// Makes its start its end.
    pub fn reverse(&mut self) {
        self.crumbs.reverse();
        self.crumbs.iter_mut().for_each(|crumb| crumb.room.reverse());
        self.spare = 0.0;
    }

    /// Moves the tip up to so many metres towards a point. Returns whether it got anywhere.
    pub fn lay(&mut self, tip: &mut Tip, to: Vec2, metres: f32, slides: bool) -> bool {
        let end = self.length() + metres;
        let start = tip.position;
        while self.length() < end {
            let before = tip.position.xz();
            let (direction, distance) = (to - before).normalize_and_length();
            let step = distance.min(STEP - self.spare);
            tip.advance(if step == distance { to } else { before + direction * step }, slides);
            let (way, moved) = (tip.position.xz() - before).normalize_and_length();
            self.spare += moved;
            // Far from the origin, rounding takes some millimetres from a step.
            if self.spare > 0.98 * STEP {
                self.crumbs.push(tip.crumb(way));
                self.spare = 0.0;
            } else if step == distance || moved < 0.2 * step {
                break;
            }
        }
        tip.position != start
    }

    /// Moves the tip along a link, on which there is room for only one.
    pub fn leap(&mut self, tip: &mut Tip, to: Place) {
        let Some(ground) = tip.ground else { return };
        let end = Vec3::from(ground.position(to));
        let count = (tip.position.distance(end) / STEP).ceil().max(1.0);
        let crumb = |index| Crumb {
            position: tip.position.lerp(end, index as f32 / count),
            room: [0.0; 2],
        };
        self.crumbs.extend((1..=count as usize).map(crumb));
        self.spare = 0.0;
        tip.position = end;
        tip.triangle = to.triangle;
    }

    /// The arc of its tip.
    pub fn length(&self) -> f32 {
        (self.crumbs.len() - 1) as f32 * STEP + self.spare
    }

    /// Ends it at the last crumb before an arc, and tells where that is.
    pub fn cut_after(&mut self, arc: f32) -> Vec3 {
        let last = ((arc / STEP) as usize).clamp(1, self.crumbs.len() - 1);
        self.crumbs.truncate(last + 1);
        self.spare = 0.0;
        self.crumbs[self.crumbs.len() - 1].position
    }

    /// Drops what is before an arc, and tells by how many metres all arcs are now less.
    pub fn cut_before(&mut self, arc: f32) -> f32 {
        let count = ((arc / STEP) as usize).min(self.crumbs.len() - 2);
        self.crumbs.drain(..count);
        count as f32 * STEP
    }

    #[inline]
    pub fn position(&self, arc: f32) -> Vec3 {
        let index = ((arc * (1.0 / STEP)) as usize).min(self.crumbs.len() - 2);
        let [from, to] = [index, index + 1].map(|index| self.crumbs[index].position);
        from + (to - from) * (arc * (1.0 / STEP) - index as f32)
    }

    /// The same, with the corners within so many metres rounded off.
    pub fn rounded(&self, arc: f32, metres: f32) -> Vec3 {
        let own = self.position(arc);
        let ends = self.position(arc - metres) + self.position(arc + metres);
        (own / 2.0 + ends / 4.0).with_y(own.y)
    }

    /// The way that it runs over so many metres either side of an arc, unless that is straight up or down.
    #[inline]
    pub fn heading(&self, arc: f32, metres: f32) -> Option<f32> {
        let way = (self.position(arc + metres) - self.position(arc - metres)).xz();
        (way.length_squared() > 1e-4).then(|| atan2(way.x, way.y))
    }

    /// The least room on the right and on the left, between two arcs.
    pub fn room(&self, from: f32, to: f32) -> [f32; 2] {
        let [first, last] =
            [from, to + STEP].map(|arc| ((arc / STEP) as usize).min(self.crumbs.len() - 1));
        let crumbs = self.crumbs[first..=last.max(first)].iter();
        crumbs.fold([OPEN; 2], |[right, left], crumb| {
            [right.min(crumb.room[0]), left.min(crumb.room[1])]
        })
    }

    /// The first arc from this one on at which a barrier now covers it.
    pub fn first_closed(&self, ground: &Walkable, from: f32) -> Option<f32> {
        let first = ((from / STEP) as usize).min(self.crumbs.len() - 1);
        let is_closed = |[from, to]: &[Crumb; 2]| {
            let is_on_link = from.room == [0.0; 2] || to.room == [0.0; 2];
            let start = ground.locate(from.position.xz(), Some(from.position.y), 0.01);
            let gets_there = |start| {
                ground.advance(start, to.position.xz()).point.distance(to.position.xz()) < 0.01
            };
            !is_on_link && !start.is_some_and(gets_there)
        };
        let index = self.crumbs[first..].array_windows().position(is_closed)?;
        Some((first + index) as f32 * STEP)
    }

    pub fn is_plausible(&self) -> bool {
        self.crumbs.len() >= 2
            && (0.0..=STEP).contains(&self.spare)
            && self
                .crumbs
                .iter()
                .all(|crumb| are_moderate(&[&crumb.position.to_array(), &crumb.room]))
    }
}
