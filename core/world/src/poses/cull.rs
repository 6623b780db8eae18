//! Who is in view. Whole tiles are left out or taken in, and only those at the edge of the view or near the eye are looked at
//! block by block.

use std::ops::Range;

use rayon::prelude::*;
use teem_animation::action::flag;
use teem_animation::pose::Recipe;
use teem_simd::{Column, Floats, LANES, Simd, dispatch, live_lanes, set_lanes};
use teem_table::{CHUNK_ROWS, Location, Row, TILE_ROWS, Tile};

use super::Poses;
use super::frustum::{Frustum, Sight};
use super::gather::{can_share, gather_layers};
use super::scene::Scene;
use super::work::Work;
use crate::table::Table;

/// In place of a table: the slot's character is no longer in view.
const GONE: u32 = u32::MAX;

/// Those of one block who share their poses.
#[derive(Clone, Copy)]
pub(super) struct FarBlock {
    /// That of its first lane.
    pub location: Location,
    /// A bit for each.
    pub lanes: u8,
}

/// Those whom one task has found in view.
#[derive(Clone, Default)]
pub(super) struct Seen {
    near: Vec<Work>,
    far: Vec<FarBlock>,
}

/// One table, as a camera sees it.
pub(super) struct TableView<'a> {
    scene: &'a Scene<'a>,
    frustum: &'a Frustum,
    table: &'a Table,
    index: u32,
    /// The tolerance from which poses are shared.
    grain: f32,
}

impl<'a> TableView<'a> {
    #[inline(always)]
    pub fn new(scene: &'a Scene, frustum: &'a Frustum, index: u32) -> Self {
        let grain = if scene.view.shares { scene.repertoire.rig.grain() } else { f32::INFINITY };
        Self { scene, frustum, table: &scene.tables[index as usize], index, grain }
    }

    /// The box that the feet of a tile's rows are drawn in, if that is known and their skins are within reach of it.
    fn tile(&self, rows: Range<usize>) -> Option<Tile> {
        let table = self.table;
        let index = rows.start / TILE_ROWS;
        let mut tile = table.tiles.get(&table.bodies, index)?;
        if self.scene.view.rewound > 0.0 {
            tile = table.past_tiles.get(index).map_or(tile, |past| tile.join(*past));
        }
        let mut blocks = rows.clone().step_by(LANES);
        let is_apart = |first| self.decoupled(first) | self.unbounded(first) != 0;
        (table.animation.is_empty() || !blocks.any(is_apart)).then_some(tile)
    }

    /// The lanes of a block whose models are not where their bodies are.
    #[inline(always)]
    fn decoupled(&self, first: usize) -> u64 {
        self.table.animation.manners.as_ref().map_or(0, |manners| {
            let flags = manners.block_of(first).flags.as_array();
            (0..LANES).fold(0, |lanes, lane| {
                lanes | u64::from(flags[lane] & flag::DECOUPLED != 0) << lane
            })
        })
    }

    /// Those with a joint that is set from outside, which can be anywhere.
    #[inline(always)]
    fn unbounded(&self, first: usize) -> u64 {
        let styles = self.table.animation.styles_in_block(first);
        let unbounded =
            styles.filter(|(_, style)| style.root.is_some() || !style.overrides.is_empty());
        unbounded.fold(0, |lanes, (lane, _)| lanes | 1 << lane)
    }

    /// Where the models of a block are drawn.
    #[inline(always)]
    fn positions<S: Simd>(&self, simd: S, first: usize) -> [Floats<S>; 3] {
        let table = self.table;
        let rewound = self.scene.view.rewound;
        let mut position = table.bodies.block_of(first).position;
        if let Some(manners) = &table.animation.manners {
            for lane in set_lanes(self.decoupled(first)) {
                manners.get(first + lane).place.set(&mut position, lane);
            }
        }
        if rewound > 0.0 {
            for lane in set_lanes(live_lanes(first / LANES, table.rows())) {
                if let Some(past) = table.past_of(first + lane) {
                    past.position_from(<[f32; 3]>::get(&position, lane), rewound)
                        .set(&mut position, lane);
                }
            }
        }
        position.load(simd)
    }

    /// How a block is seen, if its skins are within `reach` at a scale of 1.
    #[inline(always)]
    pub fn look<S: Simd>(&self, simd: S, first: usize, reach: f32) -> Sight<S> {
        let scale = self.table.bodies.block_of(first).scale.load(simd);
        self.frustum.look(self.positions(simd, first), scale, reach)
    }

    /// Whether all in a block can share, once they are far enough away.
    #[inline(always)]
    fn is_simple(&self, first: usize) -> bool {
        let animation = &self.table.animation;
        !self.scene.plants_feet()
            && animation.aims.depth() == 0
            && animation.styles_in_block(first).next().is_none()
    }

    #[inline(always)]
    fn find_in_block<S: Simd>(&self, simd: S, first: usize, found: &mut Seen) {
        let Self { scene, table, .. } = *self;
        let rig = &scene.repertoire.rig;
        let sight = self.look(simd, first, rig.reach());
        let sure = sight.plainly | self.unbounded(first);
        let mut seen = (sight.seen | sure) & live_lanes(first / LANES, table.rows());
        // At the edge of the view, what counts is how far its present clips reach.
        for lane in set_lanes(seen & !sure) {
            let mut recipe = Recipe::default();
            gather_layers(table, scene.repertoire, first + lane, &mut recipe);
            seen &= self.look(simd, first, recipe.reach(rig)).seen | !(1 << lane);
        }
        let location = Location { table: self.index, row: first as u32 };
        let mut far = seen & sight.coarser_than(self.grain);
        if !self.is_simple(first) {
            for lane in set_lanes(far) {
                far &= !(u64::from(!can_share(scene, &sight.work(location, lane))) << lane);
            }
        }
        found.near.extend(set_lanes(seen & !far).map(|lane| sight.work(location, lane)));
        if far != 0 {
            found.far.push(FarBlock { location, lanes: far as u8 });
        }
    }

    #[inline(always)]
    fn find<S: Simd>(&self, simd: S, rows: Range<usize>, found: &mut Seen) {
        let reach = self.scene.repertoire.rig.reach();
        for start in rows.clone().step_by(TILE_ROWS) {
            let rows = start..rows.end.min(start + TILE_ROWS);
            let tile = self.tile(rows.clone());
            if tile.is_some_and(|tile| self.frustum.misses(&tile, reach)) {
                continue;
            }
            let is_far = tile.is_some_and(|tile| self.frustum.holds_far(&tile, reach, self.grain));
            for first in rows.step_by(LANES) {
                if is_far && self.is_simple(first) {
                    let lanes = live_lanes(first / LANES, self.table.rows()) as u8;
                    found.far.push(FarBlock {
                        location: Location { table: self.index, row: first as u32 },
                        lanes,
                    });
                } else {
                    self.find_in_block(simd, first, found);
                }
            }
        }
    }
}

impl Poses {
    /// Lists those of a kind whom a camera sees. Each keeps its slot, unless it is moved to fill a gap.
    pub(super) fn cull(&mut self, kind: usize, scene: &Scene, frustum: &Frustum) {
        let batch = &mut self.batches[kind];
        let tables = scene.tables;
        let slots = batch.handles.len();
        batch.work.edit().truncate(slots);
        batch.work.edit().iter_mut().for_each(|work| work.location.table = GONE);
        for (index, table) in tables.iter().enumerate().skip(2 * kind).take(2) {
            let tasks = table.rows().div_ceil(CHUNK_ROWS);
            self.seen.resize_with(self.seen.len().max(tasks), Seen::default);
            let table_view = TableView::new(scene, frustum, index as u32);
            scene.workers.for_each(
                self.seen[..tasks].par_iter_mut().enumerate(),
                |(task, found)| {
                    let rows = task * CHUNK_ROWS..table.rows().min((task + 1) * CHUNK_ROWS);
                    found.near.clear();
                    found.far.clear();
                    teem_simd::reserve_untouched(&mut found.near, rows.len());
                    teem_simd::reserve_untouched(&mut found.far, rows.len().div_ceil(LANES));
                    dispatch!(scene.workers.level, simd => table_view.find(simd, rows, found));
                },
            );
            for Seen { near, far } in &self.seen[..tasks] {
                batch.shared.add(far);
                for &work in near {
                    let handle = table.handles[work.location.row as usize];
                    let slot = self.slots.get(handle.slot()).map(|&slot| slot as usize);
                    match slot.filter(|&slot| batch.handles.get(slot) == Some(&handle)) {
                        Some(slot) => batch.work.edit()[slot] = work,
                        None => batch.work.edit().push(work),
                    }
                }
            }
        }
        for slot in (0..batch.work.len()).rev() {
            if batch.work.get(slot).location.table == GONE {
                batch.move_slot(batch.work.len() - 1, slot);
                batch.work.edit().pop();
            }
        }
        for (work, slot) in batch.work.iter().zip(0..) {
            let (table, row) = scene.find(&work);
            let index = table.handles[row].slot();
            self.slots.resize(self.slots.len().max(index + 1), 0);
            self.slots[index] = slot;
        }
    }
}
