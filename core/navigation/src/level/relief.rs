//! The exact ground under a baked level, whose own triangles follow only its walls.

use glam::{Vec2, Vec3};

use super::geometry::{nearest_in_triangle, side};
use super::tree::{Bounds, Tree};

/// How a piece of a flight of stairs climbs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Climb {
    /// Which flight it is part of.
    pub flight: u32,
    /// Rise over run, along x and z.
    pub rise: Vec2,
    /// Metres from one tread to the next.
    pub riser: f32,
}

/// A flat piece of ground.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tile {
    pub corners: [Vec2; 3],
    /// At the first corner.
    pub height: f32,
    pub gradient: Vec2,
    pub climb: Option<Climb>,
}

impl Tile {
    fn height_at(&self, point: Vec2) -> f32 {
        self.height + self.gradient.dot(point - self.corners[0])
    }

    fn bounds(&self) -> Bounds {
        Bounds::of(self.corners.map(|corner| Vec3::new(corner.x, self.height_at(corner), corner.y)))
    }
}

/// The ground at a point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub height: f32,
    pub climb: Option<Climb>,
}

/// Ground that has one height at each point: a floor, a flight of stairs, a hillside with its kerbs.
#[derive(Debug)]
pub(super) struct Sheet {
    /// None, if it is level.
    tiles: Vec<Tile>,
    tree: Tree,
    pub bounds: Bounds,
    /// That which it is part of, if it is stairs.
    pub flight: Option<u32>,
}

impl Sheet {
    pub fn new(mut tiles: Vec<Tile>) -> Self {
        let bounds = tiles.iter().map(Tile::bounds).fold(Bounds::EMPTY, Bounds::join);
        let flight = tiles.iter().find_map(|tile| tile.climb).map(|climb| climb.flight);
        if bounds.min.y == bounds.max.y && flight.is_none() {
            tiles = Vec::new();
        }
        Self { tree: Tree::in_parallel(tiles.iter().map(Tile::bounds)), tiles, bounds, flight }
    }

    pub fn is_level(&self) -> bool {
        self.tiles.is_empty()
    }

    /// The ground at the nearest point that it has.
    #[inline]
    pub fn sample(&self, point: Vec2) -> Sample {
        let level = Sample { height: self.bounds.min.y, climb: None };
        if self.is_level() {
            return level;
        }
        let mut reaches = [0.002, 0.02, 0.2, 2.0, f32::MAX].into_iter();
        reaches.find_map(|reach| self.sample_within(point, reach)).unwrap_or(level)
    }

    fn sample_within(&self, point: Vec2, reach: f32) -> Option<Sample> {
        let column = Bounds::column([point - reach, point + reach]);
        let mut least = reach;
        let mut sample = None;
        let is_under = |tile: usize| {
            let tile = &self.tiles[tile];
            // The box of a long, thin tile holds far more than it does.
            let is_beyond = |ends: [Vec2; 2]| {
                let side = side(ends, point);
                side < 0.0 && side * side > 4.0 * least * least * ends[0].distance_squared(ends[1])
            };
            let [a, b, c] = tile.corners;
            if is_beyond([a, b]) || is_beyond([b, c]) || is_beyond([c, a]) {
                return false;
            }
            let nearest = nearest_in_triangle(tile.corners, point);
            if nearest.distance(point) < least {
                least = nearest.distance(point);
                sample = Some(Sample { height: tile.height_at(nearest), climb: tile.climb });
            }
            least == 0.0
        };
        self.tree.any(|bounds| bounds.meets(&column), is_under);
        sample
    }
}

/// All the sheets of a level.
#[derive(Debug)]
pub(super) struct Relief(pub Vec<Sheet>);

impl Relief {
    #[inline]
    pub fn sample(&self, sheet: u32, point: Vec2) -> Sample {
        self.0[sheet as usize].sample(point)
    }

    #[inline]
    pub fn is_stairs(&self, sheet: u32) -> bool {
        self.0[sheet as usize].flight.is_some()
    }
}
