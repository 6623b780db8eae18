//! The far crowd: each character is a place, and an index into a small table of poses.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use teem_animation::character;
use teem_animation::pose::kernel::{self, Scratch};
use teem_animation::pose::{
    CompactJoints, Instance, JointBuffer, JointMatrix, Packing, Recipe, Rounded, blend_sliders,
};
use teem_simd::{dispatch, resize_large, set_lanes};
use teem_table::Handle;

use super::batch::CHUNK;
use super::cull::{FarBlock, TableView};
use super::far::FarCrowd;
use super::frustum::Frustum;
use super::scene::Scene;
use super::work::Work;

/// Bytes of poses beyond which the table starts afresh, unless the crowd alone would take more.
const MOST_BYTES: usize = 16 << 20;
/// Characters that one task places.
const TASK: usize = 8 * CHUNK;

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

#[derive(Clone, Default)]
struct Task {
    /// The block that its first character is in, and how many of that block's come before.
    start: (usize, usize),
    /// The indices of those whose poses are not in the table yet, and their blends.
    unposed: Vec<(u32, Rounded)>,
}

/// Distant characters of one kind, from [`View::share_poses`](crate::View::share_poses). Their blends are rounded
/// to what shows, and each different one is posed once.
#[derive(Clone, Default)]
pub struct SharedPoses {
    blocks: Vec<FarBlock>,
    /// How many characters those have.
    count: usize,
    tasks: Vec<Task>,
    /// One for each, if any may have items.
    pub(crate) work: Vec<Work>,
    handles: Vec<Handle>,
    instances: Vec<Instance>,
    pub(crate) joints: JointBuffer,
    sliders: Vec<f32>,
    indices: FxHashMap<Rounded, u32>,
    /// The same again for [single clips](Rounded::as_single), with no hashing.
    singles: Vec<Option<u32>>,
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

    /// The matrices of each pose, one after another. There are none if they are [compact](Self::compact_joints).
    pub fn joints(&self) -> &[JointMatrix] {
        self.joints.matrices()
    }

    /// The same joints in 16 bytes each, if those of [the batch](crate::PoseBatch::compact_joints) are.
    pub fn compact_joints(&self) -> Option<CompactJoints<'_>> {
        self.joints.compact()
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
            let root = joints.matrix(instance.pose as usize * count);
            (instance, root)
        })
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// Starts a call, with nobody.
    pub(crate) fn begin(&mut self) {
        self.blocks.clear();
        self.count = 0;
    }

    pub(super) fn add(&mut self, blocks: &[FarBlock]) {
        for (block, index) in blocks.iter().zip(self.blocks.len()..) {
            let next = self.count.next_multiple_of(TASK);
            let before = next - self.count;
            self.count += block.lanes.count_ones() as usize;
            if self.count > next {
                self.tasks.resize_with(self.tasks.len().max(next / TASK + 1), Task::default);
                self.tasks[next / TASK].start = (index, before);
            }
        }
        self.blocks.extend(blocks);
    }

    pub(crate) fn set_packing(&mut self, packing: Option<Packing>) {
        if self.joints.set_packing(packing) {
            self.start_afresh();
        }
    }

    fn start_afresh(&mut self) {
        self.indices.clear();
        self.singles.clear();
        self.epoch = Epoch::default();
    }

    /// Tells whether every pose fits the table's form.
    pub(crate) fn fill(&mut self, scene: &Scene, frustum: Option<&Frustum>) -> bool {
        if self.joints.bytes() > MOST_BYTES && self.indices.len() > self.count / 4 {
            self.start_afresh();
        }
        resize_large(&mut self.handles, self.count, Handle::default());
        resize_large(&mut self.instances, self.count, Instance::default());
        self.work.clear();
        if let Some(frustum) = frustum {
            self.place(scene, frustum);
            self.list_work(scene, frustum);
        }

        let known = self.indices.len();
        self.recipes.clear();
        for (task, instances) in self.tasks.iter_mut().zip(self.instances.chunks_mut(TASK)) {
            for (index, blend) in task.unposed.drain(..) {
                let pose = *self.indices.entry(blend).or_insert_with(|| {
                    self.recipes.push(blend.into());
                    (known + self.recipes.len() - 1) as u32
                });
                instances[index as usize].pose = pose;
                if let Some(single) = blend.as_single() {
                    self.singles.resize(self.singles.len().max(single + 1), None);
                    self.singles[single] = Some(pose);
                }
            }
        }
        self.pose_new(scene, known)
    }

    fn place(&mut self, scene: &Scene, frustum: &Frustum) {
        let chunks = (
            &mut self.tasks,
            self.handles.par_chunks_mut(TASK),
            self.instances.par_chunks_mut(TASK),
        );
        scene.workers.for_each(chunks.into_par_iter(), |(task, handles, instances)| {
            let (block, skipped) = task.start;
            teem_simd::reserve_untouched(&mut task.unposed, handles.len());
            let crowd = FarCrowd { blocks: &self.blocks[block..], skipped, handles, instances };
            dispatch!(scene.workers.level, simd => crowd.place(simd, (scene, frustum), #[inline(always)] |index, blend| {
                let known = match blend.as_single() {
                    Some(single) => self.singles.get(single).copied().flatten(),
                    None => self.indices.get(&blend).copied(),
                };
                known.unwrap_or_else(|| {
                    task.unposed.push((index as u32, blend));
                    0
                })
            }));
        });
    }

    /// Items are posed from that list.
    fn list_work(&mut self, scene: &Scene, frustum: &Frustum) {
        let Some(first) = self.blocks.first() else { return };
        let own = &scene.tables[first.location.table as usize / 2 * 2..][..2];
        if own.iter().all(|table| table.items.is_none()) {
            return;
        }
        let reach = scene.repertoire.rig.reach();
        dispatch!(scene.workers.level, simd => for &FarBlock { location, lanes } in &self.blocks {
            let sight = TableView::new(scene, frustum, location.table).look(simd, location.row as usize, reach);
            self.work.extend(set_lanes(lanes.into()).map(|lane| sight.work(location, lane)));
        });
    }

    /// Poses the recipes, after the poses that are `known`. Tells whether they fit the table's form.
    fn pose_new(&mut self, scene: &Scene, known: usize) -> bool {
        let rig = &scene.repertoire.rig;
        let style = &character::data(&scene.repertoire.character).style;
        let level = scene.workers.level;
        let joints = rig.joint_count();
        let sliders = rig.slider_count();
        self.joints.resize(self.indices.len() * joints);
        self.sliders.resize(self.indices.len() * sliders, 0.0);
        self.joints_posed = self.recipes.len() * joints;
        let chunks =
            self.recipes.par_chunks(CHUNK).zip(self.joints.outputs(known * joints, CHUNK * joints));
        let fits = AtomicBool::new(true);
        scene.workers.for_each(chunks, |(recipes, joints)| {
            let mut scratch = Scratch::new(rig, recipes.len());
            for (index, recipe) in recipes.iter().enumerate() {
                scratch.enqueue(rig, index, recipe, style);
            }
            let fit = kernel::pose_recipes(level, rig, recipes, |_| style, &mut scratch, joints);
            fits.fetch_and(fit, Ordering::Relaxed);
        });
        for (recipe, sliders) in
            self.recipes.iter().zip(self.sliders[known * sliders..].chunks_mut(sliders.max(1)))
        {
            blend_sliders(level, rig, recipe, style, sliders);
        }
        fits.into_inner()
    }
}
