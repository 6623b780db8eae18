//! Whichever way a character's clips reach the kernels, and whatever its buffer held before, it gets the same pose.

use std::collections::BTreeMap;

use teem::prelude::*;
use teem::{Instance, JointMatrix, Playback, WorldSettings};

use super::{step, walkers, world_with_people};

fn by_handle(poses: &Poses) -> BTreeMap<Handle, (Instance, Vec<JointMatrix>)> {
    let batch = poses.batches().next().unwrap();
    let posed =
        batch.instances().iter().zip(batch.joints().chunks(batch.character().joint_count()));
    batch
        .handles()
        .iter()
        .zip(posed)
        .map(|(&handle, (instance, joints))| (handle, (*instance, joints.into())))
        .collect()
}

/// Fresh poses by the general path: any joint budget, even one that limits nobody, turns off the short cut for walkers.
fn posed_with_a_budget(world: &World) -> Poses {
    let mut poses = Poses::default();
    world.pose(&View::default().joint_budget(usize::MAX), &mut poses).unwrap();
    poses
}

#[test]
fn a_crowd_in_which_some_do_more_than_walk_is_posed_the_same_by_every_view() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let handles = world.spawn(kind, walkers(301)).unwrap();
    let backwards = Vec::from_iter(handles[1..].iter().rev().copied());
    let far = View::camera([0.0, 300.0, 300.0], [0.0; 3], 0.6, [400, 300]);
    let mut poses = Poses::default();
    for tick in 0..120 {
        match tick {
            10 => {
                for &handle in handles.iter().step_by(7) {
                    _ = world.animate(handle).unwrap().play_action("wave").unwrap();
                }
            }
            30 => {
                let mut animate = world.animate(handles[5]).unwrap();
                animate.play("run", Playback::looped()).unwrap();
                animate.set_weight("run", 1.0).unwrap();
            }
            50 => world.despawn(&handles[..1]).unwrap(),
            70 => world.animate(handles[5]).unwrap().remove("run").unwrap(),
            _ => {}
        }
        step(&mut world, 1);
        let before =
            [None, Some(far), Some(View::only(&backwards)), Some(View::default().force()), None]
                [tick % 5];
        if let Some(view) = before {
            world.pose(&view, &mut poses).unwrap();
        }
        let last =
            if tick % 3 == 0 { View::default().joint_budget(usize::MAX) } else { View::default() };
        world.pose(&last, &mut poses).unwrap();
        assert!(by_handle(&poses) == by_handle(&posed_with_a_budget(&world)), "tick {tick}");
        world.pose(&last, &mut poses).unwrap();
        assert_eq!(poses.joints_posed(), 0, "tick {tick}");
    }
}
