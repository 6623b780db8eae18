//! Reading the crowd's joints into a buffer that the caller owns.

mod batch;
mod cull;
mod figure;
mod gather;
mod items;
mod past;
mod plain;
mod shared;
mod view;

pub use batch::PoseBatch;
use batch::{Scene, Work};
use teem_animation::character;
use teem_animation::pose::LAYERS;
use teem_table::Location;
use teem_table::error::Error;

use super::World;
use super::items::ItemColumns;
use super::movement::mesh_of;
pub(crate) use figure::Figures;
pub use figure::layers_of;
pub(crate) use gather::gather_layers;
pub use items::ItemBatch;
pub(crate) use past::Past;
pub use shared::SharedPoses;
pub use view::View;

/// Where [`World::pose`] writes. Keep one per view from frame to frame: it stops allocating, and poses only what has changed.
#[derive(Clone, Default)]
pub struct Poses {
    batches: Vec<PoseBatch>,
    /// By handle, the slot that each character had in its batch. It is checked before it is trusted.
    slots: Vec<u32>,
    items: Vec<Option<ItemBatch>>,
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

    /// How many matrices there are in all, leaving out shared ones.
    pub fn matrix_count(&self) -> usize {
        self.batches.iter().map(|batch| batch.joints.len()).sum()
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
        view.only.into_iter().flatten().try_for_each(|&handle| slots.find(handle).map(drop))?;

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

        let is_plain = |kind: usize| {
            let is_bare = tables[2 * kind..][..2].iter().all(|table| {
                table.animation.is_empty()
                    && !table.items.as_ref().is_some_and(ItemColumns::has_stances)
            });
            is_bare
                && character::data(&repertoires[kind].character).is_plain
                && frustum.is_none()
                && view.only.is_none()
                && view.budget.is_none()
                && view.rewound == 0.0
                && usize::from(view.clips) >= LAYERS
        };
        let scene = |kind: usize| Scene {
            workers,
            tables,
            repertoire: &repertoires[kind],
            mesh: mesh_of(&self.movement.level),
            view,
        };
        let in_full = |location| Work { location, tolerance: 0.0, distance: 0.0 };
        for kind in 0..repertoires.len() {
            poses.batches[kind].begin(is_plain(kind));
            if let Some(frustum) = &frustum {
                poses.cull(kind, &scene(kind), frustum);
                continue;
            }
            let work = &mut poses.batches[kind].work;
            work.clear();
            // Items find their carriers by the list.
            let is_listed =
                view.only.is_none() && (self.figures().is_armed(kind) || !is_plain(kind));
            for table in [2 * kind, 2 * kind + 1].into_iter().filter(|_| is_listed) {
                work.extend(
                    (0..tables[table].rows() as u32)
                        .map(|row| in_full(Location { table: table as u32, row })),
                );
            }
        }
        for location in
            view.only.into_iter().flatten().filter_map(|&handle| slots.find(handle).ok())
        {
            poses.batches[location.table as usize / 2].work.push(in_full(location));
        }

        poses.batches.iter_mut().enumerate().for_each(|(kind, batch)| batch.resize(&scene(kind)));
        if let Some(budget) = view.budget {
            poses
                .batches
                .iter_mut()
                .enumerate()
                .for_each(|(kind, batch)| batch.claim(&scene(kind)));
            poses.ration(budget);
        }
        poses.batches.iter_mut().enumerate().for_each(|(kind, batch)| batch.fill(&scene(kind)));
        items::pose_items(
            self.figures(),
            self.clock.time,
            view.shares,
            &poses.batches,
            &mut poses.items,
        );
        Ok(())
    }
}
