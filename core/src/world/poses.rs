//! Reading the crowd's joints into a buffer that the caller owns.

use rayon::prelude::*;

use super::table::Table;
use super::{Kind, World};
use crate::action::{ActionList, Matcher, Playing};
use crate::body::Body;
use crate::character::{self, Character};
use crate::error::{Error, check_range};
use crate::pose::kernel::{self, Scratch};
use crate::pose::{Blend, Instance, JointMatrix, LAYERS, Layer};
use crate::table::{Handle, Location};
use crate::workers::Workers;

/// Characters that one task poses. Each task ends on a few part-filled blocks, so not too few.
const CHUNK: usize = 256;

/// Who to pose, and in how much detail. The default is everyone, in full.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    only: Option<&'a [Handle]>,
    clips: u8,
}

impl Default for View<'_> {
    fn default() -> Self {
        Self { only: None, clips: LAYERS as u8 }
    }
}

impl<'a> View<'a> {
    /// Just these characters. Each batch lists its own in this order.
    pub fn only(characters: &'a [Handle]) -> Self {
        Self { only: Some(characters), ..Self::default() }
    }

    /// Blends only this many of each character's heaviest clips, 1 to 4. Default 4.
    pub fn clips(self, most: u8) -> Self {
        Self { clips: most, ..self }
    }
}

/// One entry of the work list. Its place in the list is its slot in the output.
#[derive(Clone, Copy)]
struct Work {
    location: Location,
    /// The level of detail: the most clips to blend.
    clips: u8,
}

/// The posed characters of one kind.
#[derive(Clone)]
pub struct PoseBatch {
    kind: Kind,
    character: Character,
    handles: Vec<Handle>,
    instances: Vec<Instance>,
    joints: Vec<JointMatrix>,
    work: Vec<Work>,
    scratch: Vec<Scratch>,
}

impl PoseBatch {
    /// Their kind.
    pub fn kind(&self) -> Kind {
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

    fn new(table: &Table) -> Self {
        Self {
            kind: table.kind,
            character: table.character.clone(),
            handles: Vec::new(),
            instances: Vec::new(),
            joints: Vec::new(),
            work: Vec::new(),
            scratch: Vec::new(),
        }
    }

    fn fill(&mut self, workers: &Workers, tables: &[Table]) {
        let data = character::data(&self.character);
        let (count, joint_count) = (self.work.len(), data.rig.joint_count());
        self.handles.resize(count, Handle::from_bits(0));
        self.instances.resize(count, Instance::default());
        self.joints.resize(count * joint_count, JointMatrix::default());
        let tasks = count.div_ceil(CHUNK).max(self.scratch.len());
        self.scratch.resize_with(tasks, || Scratch::new(&data.rig));

        let chunks = (
            self.work.par_chunks(CHUNK),
            self.handles.par_chunks_mut(CHUNK),
            self.instances.par_chunks_mut(CHUNK),
            self.joints.par_chunks_mut(CHUNK * joint_count),
            &mut self.scratch,
        );
        workers.for_each(chunks.into_par_iter(), |(work, handles, instances, joints, scratch)| {
            let find =
                |work: &Work| (&tables[work.location.table as usize], work.location.row as usize);
            for ((work, handle), instance) in work.iter().zip(handles).zip(instances) {
                let (table, row) = find(work);
                let Body { position, scale, .. } = table.bodies.get(row);
                *handle = table.handles[row];
                *instance = Instance::new(
                    position,
                    table.matchers.get(row).yaw,
                    scale,
                    table.variations[row],
                );
            }
            let blends = work.iter().map(|work| {
                let (table, row) = find(work);
                blend_of(&data.actions, &table.matchers.get(row), work.clips)
            });
            kernel::pose(workers.level, &data.rig, blends, scratch, joints);
        });
    }
}

#[inline(always)]
fn blend_of(list: &ActionList, matcher: &Matcher, most_clips: u8) -> Blend {
    let clip = |action: u32| list.actions[action as usize].timing.clip;
    let [first, second, third] = matcher.fading;
    if first.weight + second.weight + third.weight == 0.0 {
        return Blend::single(clip(matcher.current.action), matcher.current.phase);
    }
    // With no action matched, what is fading out shows alone.
    let layer = |Playing { action, phase, weight }| Layer {
        clip: clip(action),
        phase,
        weight: if action == 0 { 0.0 } else { weight },
    };
    Blend::new(
        [layer(matcher.current), layer(first), layer(second), layer(third)],
        most_clips.into(),
    )
}

/// Where [`World::pose`] writes. Keep one per view from frame to frame, and it stops allocating.
#[derive(Clone, Default)]
pub struct Poses {
    batches: Vec<PoseBatch>,
}

impl Poses {
    /// One batch for each kind that has anyone posed.
    pub fn batches(&self) -> impl Iterator<Item = &PoseBatch> {
        self.batches.iter().filter(|batch| !batch.handles.is_empty())
    }

    /// How many matrices there are in all.
    pub fn joint_count(&self) -> usize {
        self.batches.iter().map(|batch| batch.joints.len()).sum()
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
        check_range("the number of clips", view.clips.into(), 1.0, LAYERS as f32)?;
        let (tables, slots) = (&self.state.tables, &self.state.slots);
        view.only.into_iter().flatten().try_for_each(|&handle| slots.find(handle).map(drop))?;

        let kinds = || tables.iter().step_by(2);
        let batches = &mut poses.batches;
        let kept = batches
            .iter()
            .zip(kinds())
            .take_while(|(batch, table)| batch.character == table.character)
            .count();
        batches.truncate(kept);
        batches.extend(kinds().skip(kept).map(PoseBatch::new));
        batches.iter_mut().for_each(|batch| batch.work.clear());

        let work = |location| Work { location, clips: view.clips };
        if let Some(handles) = view.only {
            for location in handles.iter().filter_map(|&handle| slots.find(handle).ok()) {
                batches[location.table as usize / 2].work.push(work(location));
            }
        } else {
            for (index, table) in tables.iter().enumerate() {
                let locations =
                    (0..table.rows() as u32).map(|row| Location { table: index as u32, row });
                batches[index / 2].work.extend(locations.map(work));
            }
        }
        self.workers
            .enter(|| batches.iter_mut().for_each(|batch| batch.fill(&self.workers, tables)));
        Ok(())
    }
}
