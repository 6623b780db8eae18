//! Looking from the corner of a wall for the necks that start there.

use arrayvec::ArrayVec;
use glam::Vec2;

use super::Neck;
use super::causes::{ALWAYS, Causes, PossibleWalls};
use crate::level::geometry::offset_to_segment;
use crate::level::{Mesh, ON_GROUND, Side};

/// The most triangles that a neck runs over, and the most necks from one corner.
const MOST_TRIANGLES: usize = 64;
const MOST_FOUND: usize = 16;
/// The sine of the angle by which a neck may lean towards a wall at its corner. One that leans more has a shorter one
/// beside it.
const LEAN: f32 = 0.02;
/// The sine of an angle that is only rounding.
const ROUNDING: f32 = 1e-4;

/// A neck, and the triangles that it lies over.
pub(super) struct Found {
    pub neck: Neck,
    pub triangles: ArrayVec<u32, MOST_TRIANGLES>,
    /// From the corner to its far end.
    offset: Vec2,
    /// Of the wall there.
    causes: Causes,
}

impl Found {
    /// Whether it makes a longer neck from the same corner needless, given that one's offset and causes. Its own wall must
    /// be there whenever the other's is, and reach into the circle on the other. Shorter necks then shut that way.
    fn covers(&self, offset: Vec2, causes: Causes) -> bool {
        causes & !self.causes == 0
            && self.offset.dot(offset) >= (1.0 - ROUNDING) * self.offset.length_squared()
    }
}

struct Look<'a> {
    walls: &'a PossibleWalls<'a>,
    /// The wall that starts at the corner, which is taken to be there, and its causes.
    wall: Side,
    causes: Causes,
    corner: Vec2,
    /// Along the two walls that meet at the corner, of unit length.
    alongs: [Vec2; 2],
    reach: f32,
    /// Those that it is looking through.
    triangles: ArrayVec<u32, MOST_TRIANGLES>,
    found: ArrayVec<Found, MOST_FOUND>,
}

/// The necks under `reach` from the start of an edge, if that can be a wall. It does not allocate.
pub(super) fn necks_from(mesh: &Mesh, wall: Side, reach: f32) -> ArrayVec<Found, MOST_FOUND> {
    let walls = PossibleWalls::of(mesh);
    let causes = walls.causes_of(wall);
    if causes == 0 {
        return ArrayVec::new();
    }
    // The corner's place in each triangle, anticlockwise as far as its other wall.
    let onward = |&(triangle, own): &Side| walls.beyond((triangle, (own + 2) % 3), causes);
    let fan = || std::iter::successors(Some(wall), onward);
    let [corner, ahead] = mesh.edge(wall.0, wall.1);
    let behind = fan().last().map_or(ahead, |(last, own)| mesh.corners(last)[(own + 2) % 3]);
    let mut look = Look {
        walls: &walls,
        wall,
        causes,
        corner,
        alongs: [ahead, behind].map(|end| (end - corner).normalize_or_zero()),
        reach,
        triangles: ArrayVec::new(),
        found: ArrayVec::new(),
    };
    for (triangle, own) in fan() {
        let opposite = (own + 1) % 3;
        look.triangles.push(triangle);
        look.at((triangle, opposite), mesh.edge(triangle, opposite).map(|end| end - corner));
        look.triangles.pop();
    }
    look.found
}

impl Look<'_> {
    /// Looks at an edge and beyond it, between two directions.
    fn at(&mut self, side: Side, [first, last]: [Vec2; 2]) {
        let ends = self.walls.mesh.edge(side.0, side.1);
        let offset = offset_to_segment(self.corner, ends, self.corner);
        let hides = |found: &Found| ends.iter().all(|&end| found.covers(end - self.corner, ALWAYS));
        if offset.length_squared() >= self.reach * self.reach
            || self.all_lean(&[first, last])
            || self.found.iter().any(hides)
        {
            return;
        }
        let is_before = |a: Vec2, b: Vec2| a.perp_dot(b) >= -ROUNDING * a.length() * b.length();
        let causes = self.walls.causes_of(side);
        if causes != 0
            && offset.length() > ON_GROUND
            && is_before(first, offset)
            && is_before(offset, last)
            && !self.all_lean(&[offset])
        {
            self.note(side, offset, causes);
        }
        let Some((other, entry)) = self.walls.beyond(side, self.causes) else { return };
        if self.triangles.try_push(other).is_err() {
            return;
        }
        let cones = self.walls.mesh.cones_through((other, entry), self.corner, [first, last]);
        for (side, directions) in cones.into_iter().flatten() {
            self.at(side, directions);
        }
        self.triangles.pop();
    }

    /// Whether some directions all lean towards the same one of the corner's walls.
    fn all_lean(&self, directions: &[Vec2]) -> bool {
        let leans = |along: Vec2, direction: Vec2| {
            let part = along.dot(direction);
            part > 0.0 && part * part > LEAN * LEAN * direction.length_squared()
        };
        self.alongs.iter().any(|&along| directions.iter().all(|&own| leans(along, own)))
    }

    /// Keeps the neck to a wall, unless one that it has is enough.
    fn note(&mut self, wall: Side, offset: Vec2, causes: Causes) {
        if self.found.iter().any(|found| found.covers(offset, causes)) {
            return;
        }
        let neck = Neck {
            ends: [self.corner, self.corner + offset],
            length: offset.length(),
            walls: [self.wall, wall].map(|(triangle, edge)| (triangle, edge as u8)),
        };
        let new = Found { neck, triangles: self.triangles.clone(), offset, causes };
        self.found.retain(|found| !new.covers(found.offset, found.causes));
        if !self.found.is_full() {
            self.found.push(new);
        }
    }
}
