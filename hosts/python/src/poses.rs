//! Poses as flat arrays, kind by kind.

use pyo3::prelude::*;
use teem::View;
use teem::checks::check_memory;
use teem::poses::{JointMatrix, PoseBatch};

use crate::arrays::Values;
use crate::errors::failure;
use crate::ids::{IdTable, Ids};
use crate::run::Run;

#[derive(IntoPyObject)]
pub struct Batch {
    kind: u64,
    joints: Vec<Option<String>>,
    parents: Values,
    ids: Values,
    matrices: Values,
    joint_positions: Values,
    positions: Values,
    rotations: Values,
    scales: Values,
}

fn joint_positions(batch: &PoseBatch) -> Values {
    let bound = Vec::from_iter(batch.character().skeleton().map(|joint| joint.bind_position));
    let mut positions = Vec::with_capacity(batch.joints().len());
    for (pose, instance) in batch.joints().chunks(bound.len().max(1)).zip(batch.instances()) {
        let posed = pose.iter().zip(&bound).map(|(matrix, &point)| matrix.transform_point(point));
        positions.extend(posed.map(|point| instance.transform_point(point)));
    }
    Values::Vectors(positions)
}

impl Batch {
    fn of(batch: &PoseBatch, ids: &IdTable) -> Self {
        let skeleton = || batch.character().skeleton();
        let instances = || batch.instances().iter();
        let rows = Vec::from_iter(batch.joints().iter().map(|matrix| matrix.rows));
        Self {
            kind: batch.kind().to_bits(),
            joints: skeleton().map(|joint| joint.name.map(String::from)).collect(),
            parents: Values::integers(skeleton().map(|own| own.parent.map_or(-1, |at| at as i64))),
            ids: Values::Integers(ids.of(batch.handles())),
            matrices: Values::Floats(rows.into_flattened().into_flattened()),
            joint_positions: joint_positions(batch),
            positions: Values::vectors(instances().map(|instance| instance.position)),
            rotations: Values::floats(instances().flat_map(|instance| instance.rotation)),
            scales: Values::floats(instances().map(|instance| instance.scale)),
        }
    }
}

pub fn pose(Run { simulation, poses, timings, .. }: &mut Run, ids: &Ids) -> PyResult<Vec<Batch>> {
    let handles = ids.handles(simulation)?;
    let view = handles.as_deref().map_or_else(View::default, View::only);
    simulation.world().pose(&view, poses).map_err(failure)?;
    timings.joints_posed = poses.joints_posed();
    let bytes = poses.matrix_count() * (size_of::<JointMatrix>() + size_of::<[f32; 3]>());
    check_memory("a copy of the poses", bytes).map_err(failure)?;
    let ids = IdTable::new(simulation);
    Ok(poses.batches().map(|batch| Batch::of(batch, &ids)).collect())
}
