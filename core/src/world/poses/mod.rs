//! Reading the crowd's joints into a buffer that the caller owns.

mod batch;
mod figure;
mod gather;
mod items;
mod view;

pub use batch::PoseBatch;
use batch::{Scene, Work};
pub(super) use gather::gather_layers;
pub use items::ItemBatch;
use teem_simd::{LANES, live_lanes, set_lanes};
use view::Frustum;
pub use view::View;

use super::gear::Gear;
use super::navigation::mesh_of;
use super::table::Table;
use super::{Kind, World};
use crate::action::flag;
use crate::character;
use crate::error::Error;
use crate::pose::LAYERS;
use crate::table::{Location, Row};

/// How much further than any one clip takes it, blends and trackers may take the skin.
const OVERREACH: f32 = 1.25;
/// In place of a table: the slot's character is no longer in view.
const GONE: u32 = u32::MAX;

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
        self.batches.iter().filter(|batch| !batch.handles.is_empty())
    }

    /// One batch for each model of each item that anyone who is posed carries.
    pub fn items(&self) -> impl Iterator<Item = &ItemBatch> {
        self.items.iter().flatten().filter(|batch| !batch.holders().is_empty())
    }

    /// How many matrices the characters have in all.
    pub fn joint_count(&self) -> usize {
        self.batches.iter().map(|batch| batch.joints.len()).sum()
    }

    /// How many joints the last call had to blend. It is 0 if nothing changed.
    pub fn joints_posed(&self) -> usize {
        self.batches.iter().map(PoseBatch::joints_posed).sum()
    }

    /// Lists those of a kind whom a camera sees. Each keeps its slot, unless it is moved to fill a gap.
    fn cull(&mut self, kind: usize, tables: &[Table], frustum: &Frustum, radius: f32) {
        let batch = &mut self.batches[kind];
        batch.work.truncate(batch.handles.len());
        batch.work.iter_mut().for_each(|work| work.location.table = GONE);
        for index in [2 * kind, 2 * kind + 1] {
            let table = &tables[index];
            for block in 0..table.rows().div_ceil(LANES) {
                let (body, mut position) = (
                    table.bodies.block_of(block * LANES),
                    table.bodies.block_of(block * LANES).position,
                );
                let mut unbounded = 0;
                for lane in set_lanes(if table.sides.is_empty() {
                    0
                } else {
                    live_lanes(block, table.rows())
                }) {
                    let (row, style) = (block * LANES + lane, table.style(block * LANES + lane));
                    // A joint that is set from outside can be anywhere.
                    unbounded |=
                        u64::from(style.root.is_some() || !style.overrides.is_empty()) << lane;
                    let manner = table.sides.manners.as_ref().map(|manners| manners.get(row));
                    manner
                        .filter(|manner| manner.flags & flag::DECOUPLED != 0)
                        .into_iter()
                        .for_each(|manner| manner.place.set(&mut position, lane));
                }
                let sight = frustum.look(&position, body, radius * OVERREACH);
                for lane in
                    set_lanes((u64::from(sight.seen) | unbounded) & live_lanes(block, table.rows()))
                {
                    let (location, handle) = (
                        Location { table: index as u32, row: (block * LANES + lane) as u32 },
                        table.handles[block * LANES + lane],
                    );
                    let work = Work {
                        location,
                        tolerance: sight.tolerance[lane],
                        distance: sight.distance[lane],
                    };
                    match self
                        .slots
                        .get(handle.slot())
                        .map(|&slot| slot as usize)
                        .filter(|&slot| batch.handles.get(slot) == Some(&handle))
                    {
                        Some(slot) => batch.work[slot] = work,
                        None => batch.work.push(work),
                    }
                }
            }
        }
        for slot in (0..batch.work.len()).rev() {
            if batch.work[slot].location.table == GONE {
                batch.move_slot(batch.work.len() - 1, slot);
                batch.work.pop();
            }
        }
        for (work, slot) in batch.work.iter().zip(0..) {
            let index =
                tables[work.location.table as usize].handles[work.location.row as usize].slot();
            self.slots.resize(self.slots.len().max(index + 1), 0);
            self.slots[index] = slot;
        }
    }

    /// Refuses the claims that do not fit, least urgent first.
    fn ration(&mut self, budget: usize) {
        // A float's top bits are its logarithm, so this sorts well enough in one pass.
        let (rank, mut wanted) =
            (|urgency: f32| (urgency.to_bits() >> 21) as usize, [0_usize; 1024]);
        for claim in
            self.batches.iter().flat_map(|batch| &batch.claims).filter(|claim| claim.urgency > 0.0)
        {
            wanted[rank(claim.urgency)] += claim.joints as usize;
        }
        let mut left = budget;
        let last = wanted
            .iter()
            .rposition(|&joints| left.checked_sub(joints).map(|rest| left = rest).is_none());
        for claim in self.batches.iter_mut().flat_map(|batch| &mut batch.claims) {
            let is_granted = match Some(rank(claim.urgency)).cmp(&last) {
                _ if claim.urgency == 0.0 || claim.urgency == f32::INFINITY => true,
                std::cmp::Ordering::Equal => {
                    // One who needs more than the whole budget gets a call to itself.
                    let fits = claim.joints as usize <= left || left == budget && budget > 0;
                    left = left.saturating_sub(if fits { claim.joints as usize } else { 0 });
                    fits
                }
                order => order.is_gt(),
            };
            (claim.urgency, claim.waited) =
                if is_granted { (claim.urgency, 0) } else { (0.0, (claim.waited + 1).min(10_000)) };
        }
    }
}

impl std::fmt::Debug for Poses {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Poses({} joints)", self.joint_count())
    }
}

impl World {
    /// Blends the clips of everyone in `view` into `poses`. It never changes the world.
    pub fn pose(&self, view: &View, poses: &mut Poses) -> Result<(), Error> {
        let (frustum, workers) = (view.frustum()?, &self.workers);
        let (tables, slots, repertoires) =
            (&self.state.tables[..], &self.state.slots, &self.state.repertoires);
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
                .map(|kind| PoseBatch::new(Kind(kind as u32), &repertoires[kind])),
        );

        let is_plain = |kind: usize| {
            let is_bare = tables[2 * kind..][..2].iter().all(|table| {
                table.sides.is_empty() && !table.gear.as_ref().is_some_and(Gear::has_stances)
            });
            is_bare
                && character::data(&repertoires[kind].character).is_plain
                && frustum.is_none()
                && view.budget.is_none()
                && usize::from(view.clips) >= LAYERS
        };
        let in_full = |location| Work { location, tolerance: 0.0, distance: 0.0 };
        for (kind, repertoire) in repertoires.iter().enumerate() {
            poses.batches[kind].begin(is_plain(kind));
            if let Some(frustum) = &frustum {
                poses.cull(kind, tables, frustum, repertoire.rig.radius);
                continue;
            }
            let work = &mut poses.batches[kind].work;
            work.clear();
            for table in [2 * kind, 2 * kind + 1].into_iter().filter(|_| view.only.is_none()) {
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

        let scene = |kind: usize| Scene {
            workers,
            tables,
            repertoire: &repertoires[kind],
            mesh: mesh_of(&self.state.level),
            view,
        };
        workers.enter(|| {
            poses
                .batches
                .iter_mut()
                .enumerate()
                .for_each(|(kind, batch)| batch.resize(&repertoires[kind], is_plain(kind)));
            if let Some(budget) = view.budget {
                poses
                    .batches
                    .iter_mut()
                    .enumerate()
                    .for_each(|(kind, batch)| batch.claim(&scene(kind)));
                poses.ration(budget);
            }
            poses.batches.iter_mut().enumerate().for_each(|(kind, batch)| batch.fill(&scene(kind)));
            items::pose_items(&self.state, workers, &poses.batches, &mut poses.items);
        });
        Ok(())
    }
}
