//! Sampling, blending, the hierarchy and skinning matrices, with everyone at their own phase.

use anyhow::{Result, ensure};
use bevy_math::Vec3;
use teem::{Model, Poses, View, WorldSettings};
use teem_animation::character;
use teem_world::workload::posing::{self, Load};

use crate::{Outcome, bevy, middle_turn, timed};

/// Characters that the peer poses over all its turns, unless that makes too few turns.
const EFFORT: usize = 200_000;
const FEWEST_TURNS: usize = 5;
const MOST_TURNS: usize = 50;
/// Teem's ticks in each turn. The peer takes one, which lasts longer than all of these.
const TICKS: u32 = 10;
/// How far the two may put a joint apart, as a share of the character's height. Teem blends rotations linearly and
/// Bevy along the arc, which differ only where clips are blended.
const TOLERANCES: [f32; 2] = [0.001, 0.02];

pub fn run(
    settings: &WorldSettings,
    count: usize,
    model: &Model,
    load: Load,
    prune: bool,
) -> Result<Outcome> {
    let mut crowd = posing::crowd(settings, count, model, load)?;
    let mut poses = Poses::default();
    let view = View::default().force();
    crowd.world.pose(&view, &mut poses)?;
    let batch = poses.batches().next().expect("the crowd is not empty").clone();
    let data = character::data(batch.character());
    let joints = batch.character().joint_count();
    let layers = |crowd: &teem_world::workload::Workload| -> Result<Vec<_>> {
        batch
            .handles()
            .iter()
            .map(|&handle| Ok(teem_world::layers_of(&crowd.world, handle)?))
            .collect()
    };
    let shown = layers(&crowd)?;
    let clips = 1 + usize::from(load == Load::TwoClips);
    ensure!(shown.iter().all(|layers| layers.len() == clips), "not everyone blends {clips} clips");
    let mut peer = bevy::Crowd::new(&data.rig, &shown, prune)?;
    peer.tick();

    let mut error = 0.0_f32;
    let reach = 0.04 * batch.character().height() / batch.character().scale();
    for (index, (ours, theirs)) in batch.joints().iter().zip(&peer.matrices).enumerate() {
        let pivot = data.rig.skeleton.joints[index % joints].bind_position().as_vec3().to_array();
        // Points beside the joint show its rotation too.
        for point in [Vec3::X, Vec3::Y, Vec3::Z].map(|axis| Vec3::from(pivot) + axis * reach) {
            let apart = theirs
                .transform_point3(point)
                .distance(ours.transform_point(point.to_array()).into());
            error = if apart.is_nan() { f32::INFINITY } else { error.max(apart) };
        }
    }
    ensure!(
        error <= TOLERANCES[clips - 1] * batch.character().height(),
        "the poses differ by {error} m"
    );

    let mut turns = Vec::new();
    for _ in 0..(EFFORT / count).clamp(FEWEST_TURNS, MOST_TURNS) {
        peer.show(&layers(&crowd)?);
        let theirs = timed(|| peer.tick());
        let mut ours = std::time::Duration::ZERO;
        for _ in 0..TICKS {
            crowd.step()?;
            let mut posed = Ok(());
            ours += timed(|| posed = crowd.world.pose(&view, &mut poses));
            posed?;
        }
        turns.push([theirs, ours / TICKS]);
    }
    let [peer_ns, teem_ns] = middle_turn(turns, count * joints);
    let agreement = format!("joints agree within {:.2} mm", error * 1000.0);
    Ok(Outcome { peer: "bevy_animation", unit: "joint", peer_ns, teem_ns, agreement })
}
