//! The box round each run of rows. Where rows are in an order of place those are small, and a pass can leave out a whole run
//! that is far from what it looks for.

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use teem_simd::{Column, Floats, LANES, Simd, SimdBase, dispatch, prefetch_later};

use crate::body::{Body, BodyBlock};
use crate::workers::Workers;
use crate::{CHUNK_BLOCKS, Columns, Marks, Reader, Row};

/// Blocks in a tile.
pub const TILE_BLOCKS: usize = 8;
/// Rows in a tile.
pub const TILE_ROWS: usize = TILE_BLOCKS * LANES;

/// The least and the greatest position of some rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tile {
    /// Metres.
    pub min: Vec3,
    /// Metres.
    pub max: Vec3,
    /// Their greatest scale.
    pub scale: f32,
    /// Their greatest radius.
    pub radius: f32,
    /// The x and z of the first, which is a fair sample of the crowd.
    pub first: Vec2,
    /// Whether any has a velocity along the ground.
    pub is_moving: bool,
}

impl Tile {
    /// The tile round the rows of both.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            scale: self.scale.max(other.scale),
            radius: self.radius.max(other.radius),
            first: self.first,
            is_moving: self.is_moving | other.is_moving,
        }
    }

    fn of_body(Body { position, velocity, scale, radius, .. }: Body) -> Self {
        let position = Vec3::from(position);
        let is_moving = [velocity[0], velocity[2]] != [0.0; 2];
        Self { min: position, max: position, scale, radius, first: position.xz(), is_moving }
    }

    /// The tile round the first `rows` lanes of some blocks.
    #[inline(always)]
    fn of<S: Simd>(simd: S, blocks: &[BodyBlock], rows: usize) -> Self {
        let mut tile = Self::of_body(Row::get(&blocks[0], 0));
        let mut min = [Floats::splat(simd, f32::MAX); 3];
        let mut max = [Floats::splat(simd, f32::MIN); 3];
        let [mut scale, mut radius, mut speed] = [Floats::splat(simd, 0.0); 3];
        let (whole, rest) = blocks.split_at((rows / LANES).min(blocks.len()));
        for block in whole {
            prefetch_later(block);
            let position = block.position.load(simd);
            for axis in 0..3 {
                min[axis] = min[axis].min(position[axis]);
                max[axis] = max[axis].max(position[axis]);
            }
            scale = scale.max(block.scale.load(simd));
            radius = radius.max(block.radius.load(simd));
            speed += block.velocity[0].load(simd).abs() + block.velocity[2].load(simd).abs();
        }
        tile = tile.join(Self {
            min: Vec3::new(min[0].reduce_min(), min[1].reduce_min(), min[2].reduce_min()),
            max: Vec3::new(max[0].reduce_max(), max[1].reduce_max(), max[2].reduce_max()),
            scale: scale.reduce_max(),
            radius: radius.reduce_max(),
            is_moving: speed.reduce_max() > 0.0,
            ..tile
        });
        let bodies =
            rest.iter().flat_map(|block| (0..rows % LANES).map(|lane| Row::get(block, lane)));
        bodies.map(Self::of_body).fold(tile, Self::join)
    }
}

/// The tiles of a table.
#[derive(Default)]
pub struct Tiles(Vec<Tile>);

impl Tiles {
    /// Measures the tiles whose bodies have changed.
    pub fn update(&mut self, workers: &Workers, bodies: &mut Columns<Body>) {
        self.0.resize(bodies.rows().div_ceil(TILE_ROWS), Tile::default());
        let tiles = self.0.par_chunks_mut(CHUNK_BLOCKS / TILE_BLOCKS);
        workers.for_each(tiles.zip(bodies.marked_chunks()), |(tiles, bodies)| {
            let parts = bodies.blocks.chunks(TILE_BLOCKS).zip(bodies.marks.chunks_mut(TILE_BLOCKS));
            dispatch!(workers.level, simd => for (index, (blocks, marks)) in parts.enumerate() {
                if Marks::any_for(marks, Reader::Tiles) {
                    tiles[index] = Tile::of(simd, blocks, bodies.rows - index * TILE_ROWS);
                    marks.iter_mut().for_each(|marks| marks.set_for(Reader::Tiles, false));
                }
            });
        });
    }

    /// As they were at the last update. Each still holds the bodies that have not been written since.
    pub fn all(&self) -> &[Tile] {
        &self.0
    }

    /// One of them, unless its bodies have changed since.
    #[inline]
    pub fn get(&self, bodies: &Columns<Body>, index: usize) -> Option<Tile> {
        let marks = bodies.marks().chunks(TILE_BLOCKS).nth(index)?;
        if Marks::any_for(marks, Reader::Tiles) {
            return None;
        }
        self.0.get(index).copied()
    }
}

/// What a tile does in one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    /// How many steps' worth of its rarer work it does: 1 in full detail, and otherwise 0 or several.
    pub steps: u8,
    /// Whether nobody in it or near it avoids anyone, so that it only moves on.
    pub is_idle: bool,
}

impl Turn {
    /// The turn of every step in full detail.
    pub const FULL: Self = Self { steps: 1, is_idle: false };
}

/// The turns of a table's tiles. With none, it has full detail.
#[derive(Clone, Copy, Default)]
pub struct Turns<'a>(pub &'a [Turn]);

impl Turns<'_> {
    /// The turn of a row's tile.
    #[inline(always)]
    pub fn at(self, row: usize) -> Turn {
        self.0.get(row / TILE_ROWS).copied().unwrap_or(Turn::FULL)
    }
}
