//! The poses of one kind, and the cache that tells which need posing again.

use rayon::prelude::*;
use teem_animation::character::{self, Character};
pub(crate) use teem_animation::control::Repertoire;
use teem_animation::pose::kernel::{self, Scratch};
pub(crate) use teem_animation::pose::{Instance, JointMatrix, Recipe, blend_sliders};
use teem_navigation::level::Mesh;
use teem_navigation::level::course::Course;
use teem_simd::resize_large;
use teem_table::workers::Workers;
use teem_table::{Handle, Location};

use super::gather::{gather, instance_of};
use super::{SharedPoses, View, plain};
use crate::KindId;
use crate::table::Table;

/// Characters that one task poses. Each task ends on a few part-filled blocks, so not too few.
pub(crate) const CHUNK: usize = 256;

/// One entry of the work list. Its place in the list is its slot in the output.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub location: Location,
    /// The error that does not show, in the character's own units.
    pub tolerance: f32,
    /// Metres from the eye.
    pub distance: f32,
}

/// One character's claim on a budget of joints.
#[derive(Clone, Copy, Default)]
pub(crate) struct Claim {
    /// 0 if it needs no posing, and infinite if it has no pose.
    pub urgency: f32,
    pub joints: u32,
    /// How many calls have refused it.
    pub waited: u32,
}

/// What a call reads.
pub(crate) struct Scene<'a> {
    pub workers: &'a Workers,
    pub tables: &'a [Table],
    pub repertoire: &'a Repertoire,
    pub mesh: Option<&'a Mesh>,
    pub view: &'a View<'a>,
}

impl Scene<'_> {
    #[inline(always)]
    pub fn find(&self, work: &Work) -> (&Table, usize) {
        (&self.tables[work.location.table as usize], work.location.row as usize)
    }

    /// A loop of its own, so that one character's trigonometry overlaps the next's.
    pub fn place(&self, work: &[Work], instances: &mut [Instance]) {
        for (work, instance) in work.iter().zip(instances) {
            let (table, row) = self.find(work);
            *instance = instance_of(table, row, work.distance).with_look(table.looks.get(row));
            if self.view.rewound > 0.0
                && let Some(past) = table.past_of(row)
            {
                past.rewind(instance, self.view.rewound);
            }
        }
    }

    /// Writes a character's recipe, and tells how urgently it needs posing in a slot that holds `shown` for `holder`.
    #[inline(always)]
    fn review(
        &self,
        work: &Work,
        instance: &Instance,
        (holder, shown): (Handle, &Recipe),
        recipe: &mut Recipe,
    ) -> f32 {
        let (table, row) = self.find(work);
        gather(self, work, instance, recipe);
        if holder != table.handles[row] {
            return f32::INFINITY;
        }
        let rig = &self.repertoire.rig;
        let measure = || recipe.drift(rig, shown).clamp(f32::MIN_POSITIVE, 1e3);
        let drift = (!self.view.force && work.tolerance > 0.0).then(measure);
        let is_good = match drift {
            Some(drift) => drift <= work.tolerance,
            None => !self.view.force && recipe.is_same(rig, shown),
        };
        if is_good {
            0.0
        } else if self.view.budget.is_some() {
            drift.unwrap_or_else(measure).max(1e-6) / work.tolerance.max(1e-4)
        } else {
            1.0
        }
    }
}

/// Sinks one who is on a course into its ground. A figure whose clip takes its `root` away follows the ground there.
fn settle(course: &Course, instance: &mut Instance, root: Option<JointMatrix>) {
    let [x, y, z] = instance.position;
    let mut footing = course.footing([x, z]);
    // Less and less, as it leaves the ground.
    let share = (1.0 - 2.0 * (y - footing.height).abs()).max(0.0);
    let mut height = footing.height;
    if let Some(JointMatrix { rows }) = root {
        let under = instance.transform_point([rows[0][3], 0.0, rows[2][3]]);
        footing = course.footing([under[0], under[2]]);
        height = height + under[1] - y;
    }
    instance.position[1] += share * (footing.height - footing.depth - height);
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
    pub(crate) joints: Vec<JointMatrix>,
    sliders: Vec<f32>,
    changed: Vec<bool>,
    is_plain: bool,
    /// What each slot was posed from, if it is plain and if not.
    fingerprints: Vec<u64>,
    recipes: Vec<Recipe>,
    pub(crate) work: Vec<Work>,
    pub(crate) claims: Vec<Claim>,
    pub(crate) shared: SharedPoses,
    /// Each task's scratch, and the joints that it posed.
    tasks: Vec<(Scratch, usize)>,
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

    /// The packed pose buffer: [`Character::joint_count`] matrices for each, one after another.
    pub fn joints(&self) -> &[JointMatrix] {
        &self.joints
    }

    /// The weights of the morph targets: [`Character::slider_count`] for each, one after another.
    pub fn sliders(&self) -> &[f32] {
        &self.sliders
    }

    /// For each, whether the last call wrote its joints and sliders. Where it did not, they are as they were.
    pub fn changed(&self) -> &[bool] {
        &self.changed
    }

    /// Those of the kind who [share their poses](View::share_poses). They are in none of the lists above.
    pub fn shared(&self) -> &SharedPoses {
        &self.shared
    }

    /// The place and the matrices of one, counting on through those who share.
    pub(crate) fn member(&self, index: usize) -> (&Work, &Instance, &[JointMatrix]) {
        let shared = &self.shared;
        let count = self.character.joint_count();
        match index.checked_sub(self.work.len()) {
            None => (&self.work[index], &self.instances[index], &self.joints[index * count..]),
            Some(index) => {
                let instance = &shared.instances()[index];
                (&shared.work[index], instance, &shared.joints()[instance.pose as usize * count..])
            }
        }
    }

    pub(crate) fn new(kind: KindId, repertoire: &Repertoire) -> Self {
        Self {
            kind,
            character: repertoire.character.clone(),
            identity: repertoire.identity,
            handles: Vec::new(),
            instances: Vec::new(),
            joints: Vec::new(),
            sliders: Vec::new(),
            changed: Vec::new(),
            fingerprints: Vec::new(),
            recipes: Vec::new(),
            work: Vec::new(),
            claims: Vec::new(),
            tasks: Vec::new(),
            is_plain: false,
            shared: SharedPoses::default(),
        }
    }

    /// With those who share their poses.
    pub(crate) fn character_count(&self) -> usize {
        self.handles.len() + self.shared.work.len()
    }

    pub(crate) fn joints_posed(&self) -> usize {
        self.tasks.iter().map(|task| task.1).sum::<usize>() + self.shared.joints_posed
    }

    /// Gives slot `to` what slot `from` holds, which may be nothing yet.
    pub(crate) fn move_slot(&mut self, from: usize, to: usize) {
        self.work[to] = self.work[from];
        if from >= self.recipes.len() {
            return self
                .handles
                .get_mut(to)
                .into_iter()
                .for_each(|handle| *handle = Handle::from_bits(0));
        }
        let joints = self.character.joint_count();
        let sliders = self.character.slider_count();
        self.joints.copy_within(from * joints..(from + 1) * joints, to * joints);
        self.sliders.copy_within(from * sliders..(from + 1) * sliders, to * sliders);
        (self.handles[to], self.recipes[to], self.claims[to], self.changed[to]) =
            (self.handles[from], self.recipes[from], self.claims[from], true);
    }

    /// Starts a call. The cache is dropped if it is of the other form.
    pub(crate) fn begin(&mut self, is_plain: bool) {
        if std::mem::replace(&mut self.is_plain, is_plain) != is_plain {
            self.handles.clear();
            self.fingerprints.clear();
            self.recipes.clear();
        }
        self.changed.fill(false);
        self.shared.work.clear();
    }

    /// Fits the buffers to the work list, or if it is plain to all the rows of the kind.
    pub(crate) fn resize(&mut self, scene: &Scene) {
        let rows = scene.tables[2 * self.kind.index()..][..2].iter().map(Table::rows).sum();
        let count = if self.is_plain { rows } else { self.work.len() };
        let rig = &scene.repertoire.rig;
        self.handles.resize(count, Handle::from_bits(0));
        resize_large(&mut self.instances, count, Instance::default());
        resize_large(&mut self.joints, count * rig.joint_count(), JointMatrix::default());
        self.sliders.resize(count * rig.slider_count(), 0.0);
        self.changed.resize(count, false);
        self.fingerprints.resize(if self.is_plain && !scene.view.force { count } else { 0 }, 0);
        self.recipes.resize(if self.is_plain { 0 } else { count }, Recipe::default());
        self.claims.resize(self.recipes.len(), Claim::default());
        let tasks = count.div_ceil(self.chunk()).max(self.tasks.len());
        self.tasks.resize_with(tasks, || (Scratch::new(rig, CHUNK), 0));
        self.tasks.iter_mut().for_each(|task| task.1 = 0);
    }

    fn chunk(&self) -> usize {
        if self.is_plain { plain::chunk(self.handles.len()) } else { CHUNK }
    }

    /// Works out what each would take of a budget.
    pub(crate) fn claim(&mut self, scene: &Scene) {
        let slots = (&self.work, &self.handles, &self.recipes, &mut self.claims)
            .into_par_iter()
            .with_min_len(CHUNK);
        scene.workers.for_each(slots, |(work, &holder, shown, claim)| {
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
            *claim = Claim {
                urgency: urgency * (1.0 + claim.waited as f32).powi(3),
                joints,
                waited: claim.waited,
            };
        });
    }

    pub(crate) fn fill(&mut self, scene: &Scene) {
        self.shared.fill(scene);
        self.pose_own(scene);
        if let Some(course) = scene.mesh.and_then(Mesh::course) {
            let count = self.character.joint_count();
            let is_figure = character::data(&self.character).model.lift.is_some();
            let own =
                self.instances.iter_mut().zip(self.joints.chunks(count).map(|joints| joints[0]));
            for (instance, root) in own.chain(self.shared.roots(count)) {
                settle(course, instance, Some(root).filter(|_| is_figure));
            }
        }
    }

    fn pose_own(&mut self, scene: &Scene) {
        let rig = &scene.repertoire.rig;
        let level = scene.workers.level;
        let joint_count = rig.joint_count();
        let slider_count = rig.slider_count();
        let size = self.chunk();
        let outputs = (
            self.handles.par_chunks_mut(size),
            self.instances.par_chunks_mut(size),
            self.changed.par_chunks_mut(size),
        );
        let joints = self.joints.par_chunks_mut(size * joint_count);
        if self.is_plain {
            let none = (0..self.tasks.len()).into_par_iter().map(|_| &mut [][..]);
            let tables = &scene.tables[2 * self.kind.index()..][..2];
            let chunks = (
                outputs,
                self.fingerprints.par_chunks_mut(size).chain(none),
                joints,
                &mut self.tasks,
            )
                .into_par_iter();
            return scene.workers.for_each(
                chunks.enumerate(),
                |(chunk, ((handles, instances, changed), fingerprints, joints, task))| {
                    let slots = plain::Slots {
                        first: chunk * size,
                        handles,
                        instances,
                        changed,
                        fingerprints,
                    };
                    task.1 = joint_count * plain::pose(scene, tables, slots, &mut task.0, joints);
                },
            );
        }
        let chunks =
            (self.work.par_chunks(CHUNK), outputs, joints, &mut self.tasks).into_par_iter();
        let caches = (self.recipes.par_chunks_mut(CHUNK), self.claims.par_chunks(CHUNK));
        scene.workers.for_each(
            chunks.zip(caches),
            |((work, (handles, instances, changed), joints, task), (recipes, claims))| {
                let style =
                    |slot: usize| scene.find(&work[slot]).0.style(work[slot].location.row as usize);
                let mut recipe = Recipe::default();
                scene.place(work, instances);
                for (slot, work) in work.iter().enumerate() {
                    let (table, row) = scene.find(work);
                    let is_granted = scene.view.budget.is_none() || claims[slot].urgency > 0.0;

                    if is_granted
                        && scene.review(
                            work,
                            &instances[slot],
                            (handles[slot], &recipes[slot]),
                            &mut recipe,
                        ) > 0.0
                    {
                        handles[slot] = table.handles[row];
                        changed[slot] = true;
                        recipes[slot].assign(rig, &recipe);
                        task.0.enqueue(rig, slot, &recipe, table.style(row));
                        task.1 += recipe.joint_cost(rig, table.style(row));
                    }
                }
                kernel::pose_recipes(level, rig, recipes, style, &mut task.0, joints);
            },
        );
        if slider_count > 0 {
            let slots = (
                &self.work,
                &self.recipes,
                &self.changed,
                self.sliders.par_chunks_mut(slider_count),
            )
                .into_par_iter()
                .with_min_len(CHUNK);
            scene.workers.for_each(slots, |(work, recipe, &changed, sliders)| {
                if changed {
                    blend_sliders(
                        level,
                        rig,
                        recipe,
                        scene.find(work).0.style(work.location.row as usize),
                        sliders,
                    );
                }
            });
        }
    }
}
