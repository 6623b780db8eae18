//! Places the far crowd and rounds its blends, a block at a time.

use teem_animation::action::{Matcher, MatcherBlock};
use teem_animation::character;
use teem_animation::pose::{Instance, LAYERS, Recipe, Rounded};
use teem_simd::{LANES, Simd, prefetch, prefetch_whole, set_lanes};
use teem_table::{Handle, Row};

use super::cull::{FarBlock, TableView};
use super::frustum::Frustum;
use super::gather::gather_clips;
use super::place::{are_upright, place_lanes};
use super::scene::Scene;
use crate::table::Table;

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
        let rounder = if usize::from(scene.view.clips) >= LAYERS { rounder } else { None };
        let mut recipe = Recipe::default();
        let mut skipped = self.skipped;
        let mut index = 0;
        for (number, &FarBlock { location, lanes }) in self.blocks.iter().enumerate() {
            if let Some(later) = self.blocks.get(number + AHEAD) {
                fetch(scene, later);
            }
            // Drops the lanes of the task before, and then those of the task after.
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
            let sight =
                TableView::new(scene, frustum, location.table).look(simd, first, rig.reach());
            let instances = &mut self.instances[index..][..lanes.count_ones() as usize];
            let rewound = scene.view.rewound;
            if are_upright(simd, table, first) {
                place_lanes(simd, table, (first, lanes), instances);
                if rewound > 0.0 {
                    for (lane, instance) in set_lanes(lanes).zip(&mut *instances) {
                        if let Some(past) = table.past_of(first + lane) {
                            past.rewind(instance, rewound);
                        }
                    }
                }
            } else {
                for (lane, instance) in set_lanes(lanes).zip(&mut *instances) {
                    *instance = scene.instance(&sight.work(location, lane));
                }
            }
            let mut blends = [Rounded::default(); LANES];
            let mut others = lanes;
            if let Some(rounder) = rounder {
                let mut matcher = table.animation.matchers.block_of(first);
                let mut earlier;
                others = table.lanes_with_recipes(first, lanes);
                if rewound > 0.0 {
                    earlier = *matcher;
                    others |= rewind_singles(table, (first, lanes), rewound, &mut earlier);
                    matcher = &earlier;
                }
                blends = rounder.round(simd, matcher, sight.tolerance);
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

/// Takes back by a `share` of the step the phases of those lanes that played one clip throughout it. Returns the others.
#[inline(always)]
fn rewind_singles(
    table: &Table,
    (first, lanes): (usize, u64),
    share: f32,
    block: &mut MatcherBlock,
) -> u64 {
    let actions = &character::data(&table.character).actions.actions;
    let mut others = 0;
    for lane in set_lanes(lanes) {
        let Some(past) = table.past_of(first + lane) else { continue };
        let Matcher { current, fading, .. } = Matcher::get(block, lane);
        let is_single = current.weight > 0.0 && fading.iter().all(|old| old.weight == 0.0);
        let clip = actions[current.action as usize].timing.clip;
        match past.layers.phase_of_single(clip, current.phase, share) {
            Some(phase) if is_single => phase.set(&mut block.current.phase, lane),
            _ => others |= 1 << lane,
        }
    }
    others
}

#[inline(always)]
fn fetch(scene: &Scene, block: &FarBlock) {
    let table = &scene.tables[block.location.table as usize];
    let first = block.location.row as usize;
    let body = table.bodies.block_of(first);
    prefetch_whole(&body.position);
    prefetch_whole(&body.scale);
    prefetch_whole(table.animation.matchers.block_of(first));
    if scene.view.rewound > 0.0 {
        teem_simd::prefetch_list(table.past.stored.get(first..first + LANES).unwrap_or_default());
    }
    prefetch(&table.handles, first * size_of::<Handle>());
    prefetch(&table.variations, first * size_of::<u32>());
}
