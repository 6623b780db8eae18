//! The poses of the items that posed characters carry.

use rayon::prelude::*;
use teem_animation::character::{self, Character};
use teem_animation::model::Node;
use teem_animation::pose::kernel::{self, Scratch};
use teem_animation::pose::{Chain, Instance, JointMatrix, Recipe, Style, blend_sliders};
use teem_table::Handle;

use super::{Figures, PoseBatch};
use crate::items::{ARMS, FIRST_PERSON, Item, ItemId, SHAPES};

/// Items that one task poses.
const CHUNK: usize = 256;
/// The size, in tolerances, under which a view that shares poses leaves an item out.
const SMALLEST: f32 = 6.0;

/// The posed copies of one model of one item.
#[derive(Clone)]
pub struct ItemBatch {
    item: ItemId,
    shape: usize,
    character: Character,
    holders: Vec<(Handle, u8)>,
    /// For each, its carrier's batch, and its place in that.
    carriers: Vec<(u32, u32)>,
    instances: Vec<Instance>,
    carrier_positions: Vec<[f32; 3]>,
    joints: Vec<JointMatrix>,
    sliders: Vec<f32>,
    recipes: Vec<Recipe>,
    tasks: Vec<(Scratch, Chain)>,
}

impl std::fmt::Debug for ItemBatch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ItemBatch({} of {:?})", self.holders.len(), self.item)
    }
}

impl ItemBatch {
    /// What they are.
    pub fn item(&self) -> ItemId {
        self.item
    }

    /// Whether this is the item's first-person model, or its arms.
    pub fn is_first_person(&self) -> bool {
        self.shape >= FIRST_PERSON
    }

    /// What they look like.
    pub fn character(&self) -> &Character {
        &self.character
    }

    /// Each one's carrier and slot.
    pub fn carriers(&self) -> &[(Handle, u8)] {
        &self.holders
    }

    /// Where each one's carrier stands.
    pub fn carrier_positions(&self) -> &[[f32; 3]] {
        &self.carrier_positions
    }

    /// Where each one is.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// As [`PoseBatch::joints`].
    pub fn joints(&self) -> &[JointMatrix] {
        &self.joints
    }

    /// As [`PoseBatch::sliders`].
    pub fn sliders(&self) -> &[f32] {
        &self.sliders
    }

    fn new(item: ItemId, shape: usize, character: &Character) -> Self {
        Self {
            item,
            shape,
            character: character.clone(),
            holders: Vec::new(),
            carriers: Vec::new(),
            instances: Vec::new(),
            carrier_positions: Vec::new(),
            joints: Vec::new(),
            sliders: Vec::new(),
            recipes: Vec::new(),
            tasks: Vec::new(),
        }
    }

    fn fill(&mut self, figures: Figures, now: f64, batches: &[PoseBatch]) {
        let workers = figures.workers;
        let rig = &character::data(&self.character).rig;
        let count = self.holders.len();
        let style = Style::default();
        self.instances.resize(count, Instance::default());
        self.joints.resize(count * rig.joint_count(), JointMatrix::default());
        self.sliders.resize(count * rig.slider_count(), 0.0);
        self.recipes.resize(count, Recipe::default());
        self.tasks.resize_with(self.tasks.len().max(count.div_ceil(CHUNK)), || {
            (Scratch::new(rig, CHUNK), Chain::default())
        });
        let position =
            |&(batch, at): &(u32, u32)| batches[batch as usize].member(at as usize).1.position;
        self.carrier_positions.clear();
        self.carrier_positions.extend(self.carriers.iter().map(position));
        let chunks = (
            self.instances.par_chunks_mut(CHUNK),
            self.recipes.par_chunks_mut(CHUNK),
            self.joints.par_chunks_mut(CHUNK * rig.joint_count()),
            &mut self.tasks,
        );
        workers.for_each(chunks.into_par_iter().enumerate(), |(task, chunk)| {
            let (instances, recipes, joints, (scratch, chain)) = chunk;
            for index in 0..instances.len() {
                let (_, slot) = self.holders[task * CHUNK + index];
                let (batch, at) = self.carriers[task * CHUNK + index];
                let (work, carrier, skins) = batches[batch as usize].member(at as usize);
                let Some(held) = figures.held(work.location, slot.into(), None) else { continue };
                let find_node =
                    |_: &mut Chain, node: &Node| node.posed(&skins).scaled(carrier.scale);
                let origin = held.origin(carrier, find_node, chain, Some(now));
                instances[index] = Instance::placed(origin, carrier.scale, carrier.variation);
                if let Some(shape) = &held.item.shapes[self.shape] {
                    held.tracks(self.shape).recipe(shape, &held.show(), now, &mut recipes[index]);
                }
                scratch.enqueue(rig, index, &recipes[index], &style);
            }
            kernel::pose_recipes(workers.level, rig, recipes, |_| &style, scratch, joints.into());
        });
        for (recipe, sliders) in
            self.recipes.iter().zip(self.sliders.chunks_mut(rig.slider_count().max(1)))
        {
            blend_sliders(workers.level, rig, recipe, &style, sliders);
        }
    }
}

impl Figures<'_> {
    /// Whether anyone of a kind may have items.
    fn has_items(&self, kind: usize) -> bool {
        self.crowd.tables[2 * kind..][..2].iter().any(|table| table.items.is_some())
    }
}

/// Poses the items of everyone in `batches`. `posed` has a place for each shape of each of the world's items.
pub(crate) fn pose_items(
    figures: Figures,
    now: f64,
    drops_small: bool,
    batches: &[PoseBatch],
    posed: &mut Vec<Option<ItemBatch>>,
) {
    posed.resize(SHAPES * figures.items.len(), None);
    let shapes = figures.items.iter().flat_map(|item: &Item| &item.0.shapes);
    for (index, (batch, shape)) in posed.iter_mut().zip(shapes).enumerate() {
        let character = shape.as_ref().map(|shape| &shape.character);
        if batch.as_ref().map(ItemBatch::character) != character {
            *batch = character.map(|character| {
                ItemBatch::new(ItemId((index / SHAPES) as u32), index % SHAPES, character)
            });
        }
        if let Some(batch) = batch {
            batch.holders.clear();
            batch.carriers.clear();
        }
    }
    let size = |batch: &ItemBatch| character::data(&batch.character).rig.size();
    let largest = posed.iter().flatten().map(size).fold(0.0, f32::max);
    for (kind, batch) in batches.iter().enumerate() {
        if !figures.has_items(kind) {
            continue;
        }
        let carriers = batch.work.iter().chain(batch.shared.work.iter().copied()).enumerate();
        for (at, work) in carriers {
            let is_too_small = |size: f32| drops_small && SMALLEST * work.tolerance >= size;
            if is_too_small(largest) {
                continue;
            }
            for slot in 0..teem_table::limits::ITEM_SLOTS {
                let Some(held) = figures.held(work.location, slot, None) else { continue };
                if held.is_first_person && !held.item.settings.shows_in_first_person {
                    continue;
                }
                let (shown, _) = held.item.shape(held.is_first_person);
                let shapes: &[usize] = if held.is_first_person { &[shown, ARMS] } else { &[shown] };
                for shape in shapes {
                    let Some(batch) = &mut posed[SHAPES * held.id + shape] else { continue };
                    if is_too_small(size(batch)) {
                        continue;
                    }
                    batch.holders.push((held.table.handles[held.row], held.slot as u8));
                    batch.carriers.push((kind as u32, at as u32));
                }
            }
        }
    }
    for batch in posed.iter_mut().flatten() {
        batch.fill(figures, now, batches);
    }
}
