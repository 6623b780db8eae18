//! The poses of the items that posed characters carry.

use rayon::prelude::*;
use teem_animation::character::{self, Character};
use teem_animation::pose::kernel::{self, Scratch};
use teem_table::Handle;

use super::{Figures, PoseBatch};
use crate::items::{ARMS, FIRST_PERSON, Item, ItemId};
use teem_animation::pose::{Chain, Instance, JointMatrix, Recipe, Style, blend_sliders};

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
        let inputs = self.holders.par_chunks(CHUNK).zip(self.carriers.par_chunks(CHUNK));
        let outputs = (
            self.instances.par_chunks_mut(CHUNK),
            self.recipes.par_chunks_mut(CHUNK),
            self.joints.par_chunks_mut(CHUNK * rig.joint_count()),
        );
        let chunks = (inputs, outputs, &mut self.tasks).into_par_iter();
        workers.for_each(
            chunks,
            |((holders, carriers), (instances, recipes, joints), (scratch, chain))| {
                for (index, (&(_, slot), &(batch, at))) in holders.iter().zip(carriers).enumerate()
                {
                    let (work, carrier, skins) = batches[batch as usize].member(at as usize);
                    let Some(held) = figures.held(work.location, slot.into(), None) else {
                        continue;
                    };
                    let origin = held.origin(
                        carrier,
                        |_, node| node.posed(&skins).scaled(carrier.scale),
                        chain,
                        Some(now),
                    );
                    instances[index] = Instance::placed(origin, carrier.scale, carrier.variation);
                    if let Some(shape) = &held.item.shapes[self.shape] {
                        held.tracks(self.shape).recipe(
                            shape,
                            &held.show(),
                            now,
                            &mut recipes[index],
                        );
                    }
                    scratch.enqueue(rig, index, &recipes[index], &style);
                }
                kernel::pose_recipes(
                    workers.level,
                    rig,
                    recipes,
                    |_| &style,
                    scratch,
                    joints.into(),
                );
            },
        );
        for (recipe, sliders) in
            self.recipes.iter().zip(self.sliders.chunks_mut(rig.slider_count().max(1)))
        {
            blend_sliders(workers.level, rig, recipe, &style, sliders);
        }
    }
}

impl Figures<'_> {
    /// Whether anyone of a kind may have items.
    fn is_armed(&self, kind: usize) -> bool {
        self.crowd.tables[2 * kind..][..2].iter().any(|table| table.items.is_some())
    }
}

/// Poses the items of everyone in `batches`. There are three places in `posed` for each of the world's items.
pub(crate) fn pose_items(
    figures: Figures,
    now: f64,
    drops_small: bool,
    batches: &[PoseBatch],
    posed: &mut Vec<Option<ItemBatch>>,
) {
    posed.resize(3 * figures.items.len(), None);
    let shapes = figures.items.iter().flat_map(|item: &Item| &item.0.shapes);
    for (index, (batch, shape)) in posed.iter_mut().zip(shapes).enumerate() {
        let character = shape.as_ref().map(|shape| &shape.character);
        if batch.as_ref().map(ItemBatch::character) != character {
            *batch = character
                .map(|character| ItemBatch::new(ItemId(index as u32 / 3), index % 3, character));
        }
        if let Some(batch) = batch {
            batch.holders.clear();
            batch.carriers.clear();
        }
    }
    let size = |batch: &ItemBatch| character::data(&batch.character).rig.size();
    let largest = posed.iter().flatten().map(size).fold(0.0, f32::max);
    for (kind, batch) in batches.iter().enumerate().filter(|batch| figures.is_armed(batch.0)) {
        let carriers = batch.work.iter().chain(batch.shared.work.iter().copied()).enumerate();
        for (at, work) in
            carriers.filter(|(_, work)| !drops_small || SMALLEST * work.tolerance < largest)
        {
            for held in (0..teem_table::limits::ITEM_SLOTS)
                .filter_map(|slot| figures.held(work.location, slot, None))
                .filter(|held| held.item.settings.shows_in_first_person || !held.is_first_person)
            {
                for shape in [held.item.shape(held.is_first_person).0]
                    .into_iter()
                    .chain(held.is_first_person.then_some(ARMS))
                {
                    let Some(batch) = &mut posed[3 * held.id + shape] else { continue };
                    if drops_small && SMALLEST * work.tolerance >= size(batch) {
                        continue;
                    }
                    batch.holders.push((held.table.handles[held.row], held.slot as u8));
                    batch.carriers.push((kind as u32, at as u32));
                }
            }
        }
    }
    posed.iter_mut().flatten().for_each(|batch| batch.fill(figures, now, batches));
}
