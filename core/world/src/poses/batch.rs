//! The poses of one kind, and the cache that tells which need posing again.

use arrayvec::ArrayVec;
use rayon::prelude::*;
use teem_animation::character::{self, Character};
use teem_animation::control::Repertoire;
use teem_animation::pose::kernel::Scratch;
use teem_animation::pose::{
    CompactJoints, Instance, JointBuffer, JointMatrix, Recipe, blend_sliders,
};
use teem_simd::resize_large;
use teem_table::{Handle, LARGE};

use super::SharedPoses;
use super::frustum::Frustum;
use super::gather::instance_of;
use super::scene::Scene;
use super::settle::settle;
use super::task::{FORCED, Posed, Slots, recipe_holder};
use super::work::{Work, WorkList};
use crate::KindId;
use crate::table::Table;

/// Characters that one task poses. Each task ends on a few part-filled blocks, so not too few.
pub(crate) const CHUNK: usize = 256;

const LARGE_CHUNK: usize = 8 * CHUNK;

/// One character's claim on a budget of joints.
#[derive(Clone, Copy, Default)]
pub(crate) struct BudgetClaim {
    /// 0 if it needs no posing, and infinite if it has no pose.
    pub urgency: f32,
    pub joints: u32,
    /// How many calls have refused it.
    pub waited: u32,
}

/// The posed characters of one kind.
#[derive(Clone)]
pub struct PoseBatch {
    kind: KindId,
    character: Character,
    /// That of the repertoire that the cache is of.
    pub(crate) identity: u64,
    pub(crate) handles: Vec<Handle>,
    instances: Vec<Instance>,
    pub(crate) joints: JointBuffer,
    /// Whether any pose has been wrong in the compact form.
    has_misfit: bool,
    sliders: Vec<f32>,
    changed: Vec<bool>,
    /// What each slot was posed from: a fingerprint of its clips, or `FROM_RECIPE` and its recipe. There are no
    /// recipes while nobody can need one, and then no fingerprints either in a view that poses everyone.
    fingerprints: Vec<u64>,
    recipes: Vec<Recipe>,
    pub(crate) work: WorkList,
    pub(crate) claims: Vec<BudgetClaim>,
    pub(crate) shared: SharedPoses,
    tasks: Vec<Task>,
}

/// One task's scratch, and what came of it.
#[derive(Clone)]
struct Task {
    scratch: Scratch,
    posed: Posed,
}

impl std::fmt::Debug for PoseBatch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "PoseBatch({} of {:?})", self.character_count(), self.kind)
    }
}

impl PoseBatch {
    /// Their kind.
    pub fn kind(&self) -> KindId {
        self.kind
    }

    /// What they look like.
    pub fn character(&self) -> &Character {
        &self.character
    }

    /// Who they are.
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    /// Where each one stands, in the order of [`Self::handles`].
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// The packed pose buffer: [`Character::joint_count`] matrices for each, one after another. It is empty if the
    /// joints are [compact](Self::compact_joints).
    pub fn joints(&self) -> &[JointMatrix] {
        self.joints.matrices()
    }

    /// The same joints in 16 bytes each, if the view [asked for that](crate::View::compact) and the kind allows it.
    pub fn compact_joints(&self) -> Option<CompactJoints<'_>> {
        self.joints.compact()
    }

    /// The weights of the morph targets: [`Character::slider_count`] for each, one after another.
    pub fn sliders(&self) -> &[f32] {
        &self.sliders
    }

    /// For each, whether the last call wrote its joints and sliders. Where it did not, they are as they were.
    pub fn changed(&self) -> &[bool] {
        &self.changed
    }

    /// Those of the kind who [share their poses](crate::View::share_poses). They are in none of the lists above.
    pub fn shared(&self) -> &SharedPoses {
        &self.shared
    }

    /// The work, the place and the matrices of one, counting on through those who share.
    pub(crate) fn member(&self, index: usize) -> (Work, &Instance, impl Fn(usize) -> JointMatrix) {
        let shared = &self.shared;
        let count = self.character.joint_count();
        let (work, instance, joints, pose) = match index.checked_sub(self.work.len()) {
            None => (self.work.get(index), &self.instances[index], &self.joints, index),
            Some(index) => {
                let instance = &shared.instances()[index];
                (shared.work[index], instance, &shared.joints, instance.pose as usize)
            }
        };
        (work, instance, move |joint| joints.matrix(pose * count + joint))
    }

    pub(crate) fn new(kind: KindId, repertoire: &Repertoire) -> Self {
        Self {
            kind,
            character: repertoire.character.clone(),
            identity: repertoire.identity,
            handles: Vec::new(),
            instances: Vec::new(),
            joints: JointBuffer::default(),
            has_misfit: false,
            sliders: Vec::new(),
            changed: Vec::new(),
            fingerprints: Vec::new(),
            recipes: Vec::new(),
            work: WorkList::default(),
            claims: Vec::new(),
            tasks: Vec::new(),
            shared: SharedPoses::default(),
        }
    }

    /// With those who share their poses.
    pub(crate) fn character_count(&self) -> usize {
        self.handles.len() + self.shared.count()
    }

    pub(crate) fn joints_posed(&self) -> usize {
        self.tasks.iter().map(|task| task.posed.joints).sum::<usize>() + self.shared.joints_posed
    }

    /// Gives slot `to` what slot `from` holds, which may be nothing yet.
    pub(crate) fn move_slot(&mut self, from: usize, to: usize) {
        self.work.edit()[to] = self.work.get(from);
        if from >= self.recipes.len() {
            if let Some(handle) = self.handles.get_mut(to) {
                *handle = Handle::default();
            }
            return;
        }
        let joints = self.character.joint_count();
        let sliders = self.character.slider_count();
        self.joints.copy_within(from * joints..(from + 1) * joints, to * joints);
        self.sliders.copy_within(from * sliders..(from + 1) * sliders, to * sliders);
        self.handles[to] = self.handles[from];
        self.fingerprints[to] = self.fingerprints[from];
        self.recipes[to] = self.recipes[from];
        self.claims[to] = self.claims[from];
        self.changed[to] = true;
    }

    /// Starts a call.
    pub(crate) fn begin(&mut self, scene: &Scene) {
        self.changed.fill(false);
        self.shared.begin();
        self.choose_form(scene);
    }

    /// In another form than before, no slot holds anyone's pose.
    fn choose_form(&mut self, scene: &Scene) {
        let rig = &scene.repertoire.rig;
        let packing = if scene.view.is_compact && !self.has_misfit { rig.packing() } else { None };
        self.shared.set_packing(packing);
        if self.joints.set_packing(packing) {
            self.handles.fill(Handle::default());
            self.joints.resize(self.handles.len() * rig.joint_count());
        }
    }

    /// Makes everyone of its kind its work. `tables` are the world's.
    pub(crate) fn list_everyone(&mut self, tables: &[Table]) {
        let first = 2 * self.kind.index();
        let rows = [tables[first].rows(), tables[first + 1].rows()];
        self.work.take_everyone(first as u32, rows);
    }

    /// Fits the buffers to the work list.
    pub(crate) fn resize(&mut self, scene: &Scene) {
        let count = self.work.len();
        let rig = &scene.repertoire.rig;
        let tables = &scene.tables[2 * self.kind.index()..][..2];
        let needs_recipes = !scene.allows_plain() || tables.iter().any(Table::may_need_recipes);
        self.handles.resize(count, Handle::default());
        resize_large(&mut self.instances, count, Instance::default());
        self.joints.resize(count * rig.joint_count());
        self.sliders.resize(count * rig.slider_count(), 0.0);
        self.changed.resize(count, false);
        let has_fingerprints = needs_recipes || !scene.view.force;
        self.fingerprints.resize(if has_fingerprints { count } else { 0 }, FORCED);
        self.recipes.resize(if needs_recipes { count } else { 0 }, Recipe::default());
        self.claims.resize(self.recipes.len(), BudgetClaim::default());
        let tasks = count.div_ceil(self.chunk()).max(self.tasks.len());
        self.tasks.resize_with(tasks, || Task {
            scratch: Scratch::new(rig, CHUNK),
            posed: Posed::default(),
        });
        for task in &mut self.tasks {
            task.posed = Posed::default();
        }
    }

    /// Characters to a task. In a large crowd with no recipes, the scratch of many small tasks would be most of the cache.
    fn chunk(&self) -> usize {
        if self.recipes.is_empty() && self.work.len() >= LARGE / 2 { LARGE_CHUNK } else { CHUNK }
    }

    /// Works out what each would take of a budget.
    pub(crate) fn claim(&mut self, scene: &Scene) {
        let slots = self.claims.par_iter_mut().enumerate().with_min_len(CHUNK);
        scene.workers.for_each(slots, |(slot, claim)| {
            let work = &self.work.get(slot);
            let shown = &self.recipes[slot];
            let holder = recipe_holder(self.fingerprints[slot], self.handles[slot]);
            let (table, row) = scene.find(work);
            let mut recipe = Recipe::default();
            let urgency = scene.review(
                work,
                &instance_of(table, row, work.distance),
                (holder, shown),
                &mut recipe,
            );
            let joints = recipe.joint_cost(&scene.repertoire.rig, table.style(row)) as u32;
            // Waiting counts for ever more, so that the nearest cannot starve the rest.
            *claim = BudgetClaim {
                urgency: urgency * (1.0 + claim.waited as f32).powi(3),
                joints,
                waited: claim.waited,
            };
        });
    }

    pub(crate) fn fill(&mut self, scene: &Scene, frustum: Option<&Frustum>) {
        let shared_fit = self.shared.fill(scene, frustum);
        self.pose_joints(scene);
        if !shared_fit || self.tasks.iter().any(|task| task.posed.has_misfit) {
            self.has_misfit = true;
            self.choose_form(scene);
            self.claims.iter_mut().for_each(|claim| claim.urgency = f32::INFINITY);
            return self.fill(scene, frustum);
        }
        self.blend_sliders(scene);
        if let Some(cover) = scene.mesh.and_then(|mesh| mesh.cover.as_ref()) {
            let count = self.character.joint_count();
            let root_roams = character::data(&self.character).model.root_roams;
            let roots = (0..).map(|slot| self.joints.matrix(slot * count));
            let own = self.instances.iter_mut().zip(roots);
            for (instance, root) in own.chain(self.shared.roots(count)) {
                settle(cover, instance, root_roams.then_some(root));
            }
        }
    }

    fn pose_joints(&mut self, scene: &Scene) {
        let size = self.chunk();
        let tasks = self.tasks.len();
        let columns = (
            self.handles.par_chunks_mut(size),
            self.instances.par_chunks_mut(size),
            self.changed.par_chunks_mut(size),
            chunks_or_none(&mut self.fingerprints, size, tasks),
            chunks_or_none(&mut self.recipes, size, tasks),
        );
        let joints = self.joints.outputs(0, size * scene.repertoire.rig.joint_count());
        let tasks = (columns, joints, &mut self.tasks).into_par_iter().enumerate();
        scene.workers.for_each(tasks, |(index, (columns, joints, task))| {
            let first = index * size;
            let (handles, instances, changed, fingerprints, recipes) = columns;
            let mut room = ArrayVec::<_, LARGE_CHUNK>::new();
            let work = self.work.part(first..first + handles.len(), &mut room);
            let claims = self.claims.get(first..).unwrap_or_default();
            let slots = Slots { work, claims, handles, instances, changed, fingerprints, recipes };
            task.posed = slots.pose(scene, &mut task.scratch, joints);
        });
    }

    /// A kind that has sliders is never plain, so everyone has a recipe.
    fn blend_sliders(&mut self, scene: &Scene) {
        let rig = &scene.repertoire.rig;
        if rig.slider_count() == 0 {
            return;
        }
        let slots = self.sliders.par_chunks_mut(rig.slider_count()).enumerate().with_min_len(CHUNK);
        scene.workers.for_each(slots, |(slot, sliders)| {
            if self.changed[slot] {
                let (table, row) = scene.find(&self.work.get(slot));
                let recipe = &self.recipes[slot];
                blend_sliders(scene.workers.level, rig, recipe, table.style(row), sliders);
            }
        });
    }
}

/// A list in chunks, and then `more` that are empty.
fn chunks_or_none<T: Send>(
    list: &mut [T],
    size: usize,
    more: usize,
) -> impl IndexedParallelIterator<Item = &mut [T]> {
    list.par_chunks_mut(size).chain((0..more).into_par_iter().map(|_| &mut [][..]))
}
