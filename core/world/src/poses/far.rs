//! Places the far crowd and rounds its blends, a block at a time.

use teem_animation::character;
use teem_animation::pose::{Instance, Recipe, Rounded};
use teem_simd::{LANES, Simd, prefetch, prefetch_whole, set_lanes};
use teem_table::Handle;

use super::cull::{FarBlock, Watcher};
use super::frustum::Frustum;
use super::gather::gather_clips;
use super::place::{are_upright, place_lanes};
use super::scene::Scene;

/// Blocks by which fetching runs ahead.
const AHEAD: usize = 4;

/// One task's share of those who share their poses.
pub(super) struct FarCrowd<'a> {
    /// From the one that its first character is in.
    pub blocks: &'a [FarBlock],
    /// How many of that block's are another task's.
    pub skipped: usize,
    pub handles: &'a mut [Handle],
    pub instances: &'a mut [Instance],
}

impl FarCrowd<'_> {
    /// Writes them all. `pose_of` is given each one's index and its blend.
    #[inline(always)]
    pub fn place<S: Simd>(
        self,
        simd: S,
        (scene, frustum): (&Scene, &Frustum),
        mut pose_of: impl FnMut(usize, Rounded) -> u32,
    ) {
        let rig = &scene.repertoire.rig;
        let rounder = character::data(&scene.repertoire.character).rounder.as_ref();
        let rounder = rounder.filter(|_| scene.view.shows_matched_clips());
        let mut recipe = Recipe::default();
        let mut skipped = self.skipped;
        let mut index = 0;
        for (number, &FarBlock { location, lanes }) in self.blocks.iter().enumerate() {
            if let Some(later) = self.blocks.get(number + AHEAD) {
                fetch(scene, later);
            }
            let mut lanes = u64::from(lanes);
            for _ in 0..std::mem::take(&mut skipped) {
                lanes &= lanes - 1;
            }
            while lanes.count_ones() as usize > self.handles.len() - index {
                lanes ^= 1 << lanes.ilog2();
            }
            if lanes == 0 {
                return;
            }
            let table = &scene.tables[location.table as usize];
            let first = location.row as usize;
            let sight = Watcher::new(scene, frustum, location.table).look(simd, first, rig.reach());
            let instances = &mut self.instances[index..][..lanes.count_ones() as usize];
            if scene.view.rewound == 0.0 && are_upright(simd, table, first) {
                place_lanes(simd, table, (first, lanes), instances);
            } else {
                for (lane, instance) in set_lanes(lanes).zip(&mut *instances) {
                    *instance = scene.instance(&sight.work(location, lane));
                }
            }
            let mut blends = [Rounded::default(); LANES];
            let mut others = lanes;
            if let Some(rounder) = rounder {
                let matcher = table.animation.matchers.block_of(first);
                blends = rounder.round(simd, matcher, sight.tolerance);
                others = table.lanes_with_recipes(first, lanes);
            }
            for lane in set_lanes(others) {
                let work = sight.work(location, lane);
                gather_clips(scene, &work, 4, &mut recipe);
                blends[lane] = recipe.rounded(rig, work.tolerance);
            }
            for (lane, instance) in set_lanes(lanes).zip(instances) {
                self.handles[index] = table.handles[first + lane];
                instance.pose = pose_of(index, blends[lane]);
                index += 1;
            }
        }
    }
}

#[inline(always)]
fn fetch(scene: &Scene, block: &FarBlock) {
    let table = &scene.tables[block.location.table as usize];
    let first = block.location.row as usize;
    let body = table.bodies.block_of(first);
    prefetch_whole(&body.position);
    prefetch_whole(&body.scale);
    prefetch_whole(table.animation.matchers.block_of(first));
    prefetch(&table.handles, first * size_of::<Handle>());
    prefetch(&table.variations, first * size_of::<u32>());
}
