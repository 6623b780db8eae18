//! One task of posing: it places its characters, finds whose poses have changed, and hands those to the kernels.
//!
//! Most characters play only their matcher's clips. Where the work list runs along a block of rows, they are read from
//! its columns as they are, and known again by a fingerprint. Anyone else's pose is gathered into a recipe.

use std::ops::Range;

use teem_animation::action::{ActionList, Playing, PlayingBlock};
use teem_animation::character;
use teem_animation::pose::kernel::{self, Blocks, Scratch};
use teem_animation::pose::{Blend, Instance, Layer, Output, Recipe};
use teem_simd::{
    CACHE_LINE, Column, LANES, Simd, SimdBase, SimdMask, dispatch, prefetch, set_lanes,
};
use teem_table::{Handle, Location, Row};

use super::batch::{BudgetClaim, CHUNK};
use super::place::{are_upright, place_lanes};
use super::scene::Scene;
use super::work::Work;
use crate::table::Table;

/// In place of a fingerprint: the slot's recipe is what it shows.
pub(super) const FROM_RECIPE: u64 = 0;
/// The same: none has been taken.
pub(super) const FORCED: u64 = 1;

/// One task's share of a batch.
pub(super) struct Slots<'a> {
    pub work: &'a [Work],
    pub claims: &'a [BudgetClaim],
    pub handles: &'a mut [Handle],
    pub instances: &'a mut [Instance],
    pub changed: &'a mut [bool],
    pub fingerprints: &'a mut [u64],
    pub recipes: &'a mut [Recipe],
}

/// What came of a task.
#[derive(Clone, Copy, Default)]
pub(super) struct Posed {
    pub joints: usize,
    /// Whether the compact form is wrong for any.
    pub has_misfit: bool,
}

/// For each slot of a task that has recipes, whether it needs one.
type Waiting = [bool; CHUNK];

/// Whose recipe a slot holds: nobody's, if it was posed straight from a matcher's clips.
#[inline(always)]
pub(super) fn recipe_holder(fingerprint: u64, handle: Handle) -> Handle {
    if fingerprint == FROM_RECIPE { handle } else { Handle::default() }
}

/// How many at the start of a list follow each other within one block.
#[inline(always)]
fn run_length(work: &[Work]) -> usize {
    let Location { table, row } = work[0].location;
    let rows = row..(row + 1).next_multiple_of(LANES as u32);
    work.iter()
        .zip(rows)
        .take_while(|&(work, row)| work.location == Location { table, row })
        .count()
}

/// With no action matched, what is fading out shows alone.
#[inline(always)]
fn layer_of(list: &ActionList, playing: &PlayingBlock, lane: usize) -> Layer {
    let Playing { action, phase, weight } = Playing::get(playing, lane);
    Layer {
        clip: list.actions[action as usize].timing.clip,
        phase,
        weight: if action == 0 { 0.0 } else { weight },
    }
}

/// Tells blends apart in a seventh of their memory. Were two ever to share one, a pose would be a frame late.
#[inline(always)]
fn fingerprint(layers: &[Layer]) -> u64 {
    let mix =
        |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    let hash = layers.iter().fold(1, |hash, layer| {
        mix(
            mix(hash, layer.clip.into()),
            u64::from(layer.phase.to_bits()) << 32 | u64::from(layer.weight.to_bits()),
        )
    });
    hash.max(FORCED + 1)
}

impl Slots<'_> {
    /// Poses those who have changed.
    pub fn pose(mut self, scene: &Scene, scratch: &mut Scratch, mut joints: Output) -> Posed {
        let level = scene.workers.level;
        let rig = &scene.repertoire.rig;
        let mut blocks = Blocks::new(level, rig, scratch, joints.lend());
        let mut waiting = [!scene.allows_plain(); CHUNK];
        if scene.allows_plain() {
            dispatch!(level, simd => {
                let mut first = 0;
                while first < self.work.len() {
                    let slots = first..first + run_length(&self.work[first..]);
                    first = slots.end;
                    self.show_run(simd, scene, slots, &mut blocks, &mut waiting);
                }
            });
        } else {
            scene.place(self.work, self.instances);
        }
        let mut joints_posed = blocks.finish() * rig.joint_count();
        if !self.recipes.is_empty() {
            joints_posed += self.show_recipes(scene, &waiting, scratch);
        }
        let style = |slot: usize| {
            let (table, row) = scene.find(&self.work[slot]);
            table.style(row)
        };
        let fits = kernel::pose_recipes(level, rig, self.recipes, style, scratch, joints);
        Posed { joints: joints_posed, has_misfit: !fits }
    }

    /// Takes slots whose rows follow each other in one block. Those who need recipes are left `waiting`.
    #[inline(always)]
    fn show_run<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        slots: Range<usize>,
        blocks: &mut Blocks,
        waiting: &mut Waiting,
    ) {
        let (table, first_row) = scene.find(&self.work[slots.start]);
        let rows = first_row..first_row + slots.len();
        if are_upright(simd, table, first_row) {
            let lanes = ((1 << rows.len()) - 1) << (first_row % LANES);
            place_lanes(
                simd,
                table,
                (first_row - first_row % LANES, lanes),
                &mut self.instances[slots.clone()],
            );
        } else {
            scene.place(&self.work[slots.clone()], &mut self.instances[slots.clone()]);
        }
        let list = &character::data(&scene.repertoire.character).actions;
        let matcher = table.animation.matchers.block_of(first_row);
        let [first, second, third] = &matcher.fading;
        let are_few = (second.weight.load(simd) + third.weight.load(simd)).simd_eq(0.0).all_true();
        let has_recipes = !self.recipes.is_empty();
        let is_forced = scene.view.force;
        for (row, slot) in rows.zip(slots) {
            if has_recipes && table.needs_recipe(row) {
                waiting[slot] = true;
                continue;
            }
            self.fetch_ahead(table, row, slot);
            let lane = row % LANES;
            let handle = table.handles[row];
            let current = layer_of(list, &matcher.current, lane);
            let fading = layer_of(list, first, lane);
            // Where the number of layers is known here, no list of them is built.
            match (are_few && current.weight > 0.0, fading.weight > 0.0) {
                (true, false) => self.show_layers(slot, handle, &[current], is_forced, blocks),
                (true, true) => {
                    self.show_layers(slot, handle, &[current, fading], is_forced, blocks)
                }
                _ => {
                    let second = layer_of(list, second, lane);
                    let blend = Blend::new([current, fading, second, layer_of(list, third, lane)]);
                    self.show_layers(slot, handle, blend.layers(), is_forced, blocks);
                }
            }
        }
    }

    /// Starts fetching one character's share of all that a later block needs. The poses that are written in between
    /// hide these streams from the CPU.
    #[inline(always)]
    fn fetch_ahead(&self, table: &Table, row: usize, slot: usize) {
        #[inline(always)]
        fn fetch<T>(values: &[T], index: usize, to_each: usize) {
            const AHEAD: usize = 3 * LANES;
            for offset in (0..size_of::<T>() / to_each).step_by(CACHE_LINE) {
                prefetch(values, (index + AHEAD) * size_of::<T>() / to_each + offset);
            }
        }
        fetch(table.bodies.blocks(), row, LANES);
        fetch(table.animation.matchers.blocks(), row, LANES);
        fetch(self.instances, slot, 1);
        if row.is_multiple_of(LANES) {
            fetch(&table.handles, row, 1);
            fetch(&table.variations, row, 1);
            fetch(self.handles, slot, 1);
            fetch(self.changed, slot, 1);
            fetch(self.fingerprints, slot, 1);
        }
    }

    /// Has a character posed, unless its slot shows these layers already.
    #[inline(always)]
    fn show_layers(
        &mut self,
        slot: usize,
        handle: Handle,
        layers: &[Layer],
        is_forced: bool,
        blocks: &mut Blocks,
    ) {
        let new = if is_forced { FORCED } else { fingerprint(layers) };
        let is_new = std::mem::replace(&mut self.handles[slot], handle) != handle;
        let is_stale =
            self.fingerprints.get_mut(slot).is_none_or(|old| std::mem::replace(old, new) != new);
        self.changed[slot] = is_forced | is_new | is_stale;
        if self.changed[slot] {
            blocks.add(slot, layers);
        }
    }

    /// Has those posed whose slots are not near enough to their recipes, and tells how many joints that is.
    fn show_recipes(&mut self, scene: &Scene, waiting: &Waiting, scratch: &mut Scratch) -> usize {
        let rig = &scene.repertoire.rig;
        let mut recipe = Recipe::default();
        let mut joints_posed = 0;
        for slot in (0..self.work.len()).filter(|&slot| waiting[slot]) {
            if scene.view.budget.is_some() && self.claims[slot].urgency == 0.0 {
                continue;
            }
            let work = &self.work[slot];
            let holder = recipe_holder(self.fingerprints[slot], self.handles[slot]);
            let shown = (holder, &self.recipes[slot]);
            if scene.review(work, &self.instances[slot], shown, &mut recipe) > 0.0 {
                let (table, row) = scene.find(work);
                self.handles[slot] = table.handles[row];
                self.changed[slot] = true;
                self.fingerprints[slot] = FROM_RECIPE;
                self.recipes[slot].assign(rig, &recipe);
                scratch.enqueue(rig, slot, &recipe, table.style(row));
                joints_posed += recipe.joint_cost(rig, table.style(row));
            }
        }
        joints_posed
    }
}

impl Table {
    /// Whether any row may have more than its matcher's clips.
    pub(super) fn may_need_recipes(&self) -> bool {
        !self.animation.is_empty() || self.items.as_ref().is_some_and(|items| items.has_stances())
    }

    /// Those of some lanes that have, in the block that starts at `first`.
    #[inline(always)]
    pub(super) fn lanes_with_recipes(&self, first: usize, lanes: u64) -> u64 {
        let lanes = set_lanes(if self.may_need_recipes() { lanes } else { 0 });
        lanes.fold(0, |found, lane| found | u64::from(self.needs_recipe(first + lane)) << lane)
    }

    /// Whether this one has.
    #[inline(always)]
    fn needs_recipe(&self, row: usize) -> bool {
        self.animation.has_more_than_matcher(row)
            || self.items.as_ref().is_some_and(|items| items.stance(row).is_some())
    }
}
