//! The far crowd: each character is a place, and an index into a small table of poses.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use teem_animation::character;
use teem_animation::pose::kernel::{self, Scratch};
pub(crate) use teem_animation::pose::{Instance, JointMatrix, Recipe, Rounded, blend_sliders};
use teem_table::Handle;

use super::batch::CHUNK;
use super::gather::gather_clips;
use super::scene::{Scene, Work};

/// Bytes of poses beyond which the table starts afresh, unless the crowd alone would take more.
const MOST_BYTES: usize = 16 << 20;
const UNKNOWN: u32 = u32::MAX;

/// Tells one filling of a table from every other, even from that of its clone.
struct Epoch(u64);

impl Default for Epoch {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Clone for Epoch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Distant characters of one kind, from [`View::share_poses`](crate::View::share_poses). Their blends are rounded
/// to what shows, and each different one is posed once.
#[derive(Clone, Default)]
pub struct SharedPoses {
    pub(crate) work: Vec<Work>,
    handles: Vec<Handle>,
    instances: Vec<Instance>,
    joints: Vec<JointMatrix>,
    sliders: Vec<f32>,
    indices: FxHashMap<Rounded, u32>,
    epoch: Epoch,
    pub(crate) joints_posed: usize,
    /// Scratch.
    recipes: Vec<Recipe>,
}

impl std::fmt::Debug for SharedPoses {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "SharedPoses({} in {} poses)", self.handles.len(), self.indices.len())
    }
}

impl SharedPoses {
    /// Who they are.
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    /// Where each one stands, and which [`pose`](Instance::pose) it has.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// The matrices of each pose, one after another.
    pub fn joints(&self) -> &[JointMatrix] {
        &self.joints
    }

    /// The weights of each pose's morph targets.
    pub fn sliders(&self) -> &[f32] {
        &self.sliders
    }

    /// While this number stays the same, poses are only added at the end, so only those need uploading.
    pub fn epoch(&self) -> u64 {
        self.epoch.0
    }

    /// Each one's place, and the first of its `count` matrices.
    pub(crate) fn roots(
        &mut self,
        count: usize,
    ) -> impl Iterator<Item = (&mut Instance, JointMatrix)> {
        let joints = &self.joints;
        self.instances.iter_mut().map(move |instance| {
            let root = joints[instance.pose as usize * count];
            (instance, root)
        })
    }

    pub(crate) fn fill(&mut self, scene: &Scene) {
        let rig = &scene.repertoire.rig;
        let count = self.work.len();
        if size_of_val(&self.joints[..]) > MOST_BYTES && self.indices.len() > count / 4 {
            self.indices.clear();
            self.epoch = Epoch::default();
        }
        self.handles.resize(count, Handle::default());
        self.instances.resize(count, Instance::default());
        let round = |work: &Work, recipe: &mut Recipe| {
            gather_clips(scene, work, 4, recipe);
            recipe.rounded(rig, work.tolerance)
        };
        let chunks = (
            self.work.par_chunks(8 * CHUNK),
            self.handles.par_chunks_mut(8 * CHUNK),
            self.instances.par_chunks_mut(8 * CHUNK),
        );
        scene.workers.for_each(chunks.into_par_iter(), |(work, handles, instances)| {
            let mut recipe = Recipe::default();
            scene.place(work, instances);
            for ((work, handle), instance) in work.iter().zip(handles).zip(instances) {
                let (table, row) = scene.find(work);
                *handle = table.handles[row];
                instance.pose =
                    self.indices.get(&round(work, &mut recipe)).copied().unwrap_or(UNKNOWN);
            }
        });

        let known = self.indices.len();
        let mut recipe = Recipe::default();
        self.recipes.clear();
        for (work, instance) in
            self.work.iter().zip(&mut self.instances).filter(|pair| pair.1.pose == UNKNOWN)
        {
            instance.pose =
                *self.indices.entry(round(work, &mut recipe)).or_insert_with_key(|&rounded| {
                    self.recipes.push(rounded.into());
                    (known + self.recipes.len() - 1) as u32
                });
        }
        self.pose_new(scene, known);
    }

    /// Poses the recipes, after the poses that are `known`.
    fn pose_new(&mut self, scene: &Scene, known: usize) {
        let rig = &scene.repertoire.rig;
        let style = &character::data(&scene.repertoire.character).style;
        let level = scene.workers.level;
        let joints = rig.joint_count();
        let sliders = rig.slider_count();
        self.joints.resize(self.indices.len() * joints, JointMatrix::default());
        self.sliders.resize(self.indices.len() * sliders, 0.0);
        self.joints_posed = self.recipes.len() * joints;
        let chunks = self
            .recipes
            .par_chunks(CHUNK)
            .zip(self.joints[known * joints..].par_chunks_mut(CHUNK * joints));
        scene.workers.for_each(chunks, |(recipes, joints)| {
            let mut scratch = Scratch::new(rig, recipes.len());
            recipes
                .iter()
                .enumerate()
                .for_each(|(index, recipe)| scratch.enqueue(rig, index, recipe, style));
            kernel::pose_recipes(level, rig, recipes, |_| style, &mut scratch, joints);
        });
        for (recipe, sliders) in
            self.recipes.iter().zip(self.sliders[known * sliders..].chunks_mut(sliders.max(1)))
        {
            blend_sliders(level, rig, recipe, style, sliders);
        }
    }
}
