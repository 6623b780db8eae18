//! Reading the crowd's joints into a buffer that the caller owns.

mod batch;
mod budget;
mod cull;
mod far;
mod figure;
mod frustum;
mod gather;
mod items;
mod past;
mod place;
mod scene;
mod settle;
mod shared;
mod task;
mod view;
mod work;

pub use batch::PoseBatch;
use scene::Scene;
use teem_table::error::Error;
use work::Work;

use super::World;
use super::movement::mesh_of;
pub(crate) use figure::Figures;
pub use figure::layers_of;
pub(crate) use gather::gather_layers;
pub use items::ItemBatch;
pub(crate) use past::{Past, PastAims};
pub use shared::SharedPoses;
pub use view::View;

/// Where [`World::pose`] writes. Keep one per view from frame to frame: it stops allocating, and poses only what has changed.
#[derive(Clone, Default)]
pub struct Poses {
    batches: Vec<PoseBatch>,
    /// By handle, the slot that each character had in its batch. It is checked before it is trusted.
    slots: Vec<u32>,
    items: Vec<Option<ItemBatch>>,
    /// Scratch.
    seen: Vec<cull::Seen>,
}

impl Poses {
    /// One batch for each kind that has anyone posed.
    pub fn batches(&self) -> impl Iterator<Item = &PoseBatch> {
        self.batches.iter().filter(|batch| batch.character_count() > 0)
    }

    /// How many characters there are, with those who share their poses.
    pub fn character_count(&self) -> usize {
        self.batches.iter().map(PoseBatch::character_count).sum()
    }

    /// One batch for each model of each item that anyone who is posed carries.
    pub fn items(&self) -> impl Iterator<Item = &ItemBatch> {
        self.items.iter().flatten().filter(|batch| !batch.carriers().is_empty())
    }

    /// How many joints there are in all, in either form, leaving out shared ones.
    pub fn matrix_count(&self) -> usize {
        self.batches.iter().map(|batch| batch.joints.count()).sum()
    }

    /// The bytes that those take.
    pub fn joint_bytes(&self) -> usize {
        self.batches.iter().map(|batch| batch.joints.bytes()).sum()
    }

    /// How many joints the last call had to blend. It is 0 if nothing changed.
    pub fn joints_posed(&self) -> usize {
        self.batches.iter().map(PoseBatch::joints_posed).sum()
    }
}

impl std::fmt::Debug for Poses {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Poses({} joints)", self.matrix_count())
    }
}

impl World {
    /// Blends the clips of everyone in `view` into `poses`. It never changes the world.
    pub fn pose(&self, view: &View, poses: &mut Poses) -> Result<(), Error> {
        let mut result = Ok(());
        self.workers.enter(|| self.workers.pass("pose", || result = self.pose_here(view, poses)));
        result
    }

    fn pose_here(&self, view: &View, poses: &mut Poses) -> Result<(), Error> {
        let floor = mesh_of(&self.movement.level).map_or(0.0, |mesh| mesh.lowest);
        let frustum = view.frustum(floor)?;
        let workers = &self.workers;
        let tables = &self.crowd.tables[..];
        let slots = &self.crowd.slots;
        let repertoires = &self.animation.repertoires;
        for &handle in view.only.unwrap_or_default() {
            slots.find(handle)?;
        }

        let kept = poses
            .batches
            .iter()
            .zip(repertoires)
            .take_while(|(batch, repertoire)| batch.identity == repertoire.identity)
            .count();
        poses.batches.truncate(kept);
        poses.batches.extend(
            (kept..repertoires.len())
                .map(|kind| PoseBatch::new(tables[2 * kind].kind, &repertoires[kind])),
        );

        let scene = |kind: usize| Scene {
            workers,
            tables,
            repertoire: &repertoires[kind],
            mesh: mesh_of(&self.movement.level),
            view,
        };
        for kind in 0..repertoires.len() {
            poses.batches[kind].begin(&scene(kind));
            match (&frustum, view.only) {
                (Some(frustum), _) => poses.cull(kind, &scene(kind), frustum),
                (None, Some(_)) => poses.batches[kind].work.edit().clear(),
                (None, None) => poses.batches[kind].list_everyone(tables),
            }
        }
        for &handle in view.only.unwrap_or_default() {
            let location = slots.find(handle)?;
            poses.batches[location.table as usize / 2].work.edit().push(Work::in_full(location));
        }

        for (kind, batch) in poses.batches.iter_mut().enumerate() {
            batch.resize(&scene(kind));
        }
        if let Some(budget) = view.budget {
            for (kind, batch) in poses.batches.iter_mut().enumerate() {
                batch.claim(&scene(kind));
            }
            poses.ration(budget);
        }
        for (kind, batch) in poses.batches.iter_mut().enumerate() {
            batch.fill(&scene(kind), frustum.as_ref());
        }
        items::pose_items(
            self.figures(),
            self.clock.time - f64::from(view.rewound * self.crowd.past_step),
            view.shares,
            &poses.batches,
            &mut poses.items,
        );
        Ok(())
    }
}
