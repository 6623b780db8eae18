use glam::{DAffine3, DQuat, DVec3};
use proptest::prelude::*;
use teem_simd::Level;

use super::*;
use crate::model::{Interpolation, Joint, Property, Skeleton, Track, Transform};
use crate::random::Random;
use crate::testing::seeded;

fn vector(random: &mut Random, reach: f32) -> DVec3 {
    DVec3::from_array([0; 3].map(|_| random.between(-reach, reach).into()))
}

fn random_transform(random: &mut Random, unevenness: f32) -> Transform {
    Transform {
        translation: vector(random, 0.5),
        rotation: DQuat::from_scaled_axis(vector(random, 2.0)),
        scale: DVec3::splat(random.between(0.8, 1.25).into()) + vector(random, unevenness),
    }
}

fn random_model(random: &mut Random, unevenness: f32) -> ModelData {
    let joint = |index: usize| {
        let mirror = DAffine3::from_scale(DVec3::new(
            if random.below(8) == 0 { -1.0 } else { 1.0 },
            1.0,
            1.0,
        ));
        Joint {
            parent: (index > 0 && random.below(10) > 0).then(|| random.below(index)),
            offset: if random.below(3) == 0 {
                random_transform(random, unevenness).matrix() * mirror
            } else {
                DAffine3::IDENTITY
            },
            rest: random_transform(random, 0.0),
            inverse_bind: random_transform(random, unevenness).matrix(),
            ..Joint::default()
        }
    };
    ModelData {
        skeleton: Skeleton { joints: (0..13).map(joint).collect() },
        ..ModelData::default()
    }
}

/// Keys at uneven times, with rotations of either sign.
fn random_clip(
    random: &mut Random,
    model: &ModelData,
    interpolation: Interpolation,
    unevenness: f32,
) -> Clip {
    let mut tracks = Vec::new();
    for (index, joint) in model.skeleton.joints.iter().enumerate() {
        for property in [Property::Translation, Property::Rotation, Property::Scale] {
            let times: Vec<f32> =
                [0.25, 0.35, 0.5, 0.75, 1.25].into_iter().filter(|_| random.unit() < 0.6).collect();
            let value = |_| match property {
                Property::Translation => {
                    (joint.rest.translation + vector(random, 0.1)).as_vec3().extend(0.0).into()
                }
                Property::Scale => {
                    random_transform(random, unevenness).scale.as_vec3().extend(0.0).into()
                }
                Property::Rotation => {
                    let flip = if interpolation == Interpolation::Linear && random.unit() < 0.5 {
                        -1.0
                    } else {
                        1.0
                    };
                    ((joint.rest.rotation * DQuat::from_scaled_axis(vector(random, 0.4))).as_quat()
                        * flip)
                        .into()
                }
            };
            let values = (0..times.len()
                * if interpolation == Interpolation::Cubic { 3 } else { 1 })
                .map(value)
                .collect();
            if !times.is_empty() {
                tracks.push(Track {
                    joint: index,
                    property,
                    interpolation,
                    times: times.into(),
                    values,
                    drift: DVec3::ZERO,
                });
            }
        }
    }
    Clip::new(String::new(), tracks)
}

/// Clips 1 and 2 are even, 3 scales unevenly and 4 is stepped.
fn random_rig(random: &mut Random, unevenness: f32) -> (ModelData, Rig) {
    let model = random_model(random, unevenness);
    let mut rig = Rig::new(&model);
    for (interpolation, unevenness) in [
        (Interpolation::Linear, 0.0),
        (Interpolation::Cubic, 0.0),
        (Interpolation::Linear, 0.2),
        (Interpolation::Step, 0.0),
    ] {
        rig.add_clip(&model, random_clip(random, &model, interpolation, unevenness));
    }
    (model, rig)
}

fn random_blend(random: &mut Random) -> Blend {
    let (count, clips) = (1 + random.below(LAYERS), [3, 5][random.below(2)]);
    let layer = |_| Layer {
        clip: random.below(clips) as u32,
        phase: [0.0, 1.0, random.unit(), random.unit()][random.below(4)],
        weight: random.between(0.01, 1.0),
    };
    Blend::of(&(0..count).map(layer).collect::<Vec<_>>())
}

fn entries(matrices: &[JointMatrix]) -> &[f32] {
    bytemuck::cast_slice(matrices)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn both_kernels_match_the_reference(seed: u32, count in 1..150_usize, sheared: bool) {
        let mut random = Random(seed);
        let (_, rig) = random_rig(&mut random, if sheared { 0.2 } else { 0.0 });
        prop_assert_eq!([1, 3, 4].map(|clip| rig.clip(clip).is_rigid()), [!sheared, false, false]);
        let blends: Vec<Blend> = (0..count).map(|_| random_blend(&mut random)).collect();
        let expected: Vec<JointMatrix> = blends.iter().flat_map(|blend| reference::pose(&rig, blend)).collect();
        for level in Level::all() {
            let found = kernel::pose_all(level, &rig, &blends);
            for (found, expected) in entries(&found).iter().zip(entries(&expected)) {
                prop_assert!((found - expected).abs() < 2e-5, "{found} is not {expected}");
            }
        }
    }

    #[test]
    fn a_character_gets_the_same_bits_alone_and_in_any_lane_of_a_crowd(seed: u32, count in 1..60_usize) {
        let mut random = Random(seed);
        let (_, rig) = random_rig(&mut random, 0.0);
        let blends: Vec<Blend> = (0..count).map(|_| random_blend(&mut random)).collect();
        for level in Level::all() {
            let alone: Vec<JointMatrix> = blends.iter().flat_map(|blend| kernel::pose_all(level, &rig, &[*blend])).collect();
            let together = kernel::pose_all(level, &rig, &blends);
            prop_assert!(bytemuck::cast_slice::<_, u32>(&alone) == bytemuck::cast_slice::<_, u32>(&together));
        }
    }

    #[test]
    fn baked_clips_follow_their_source_keys_at_any_time(seed: u32) {
        let mut random = Random(seed);
        let (model, rig) = random_rig(&mut random, 0.0);
        for sample in 0..200 {
            let (clip, phase) = (1 + sample % 4, random.unit());
            let source = &rig.clip(clip).source;
            let exact = source.skin(&model.skeleton, source.time_at(phase.into()));
            let found = kernel::pose_all(Level::best(), &rig, &[Blend::single(clip, phase)]);
            for ((joint, exact), found) in model.skeleton.joints.iter().zip(exact).zip(found) {
                let position = glam::Vec3::from(found.transform_point(joint.bind_position().as_vec3()));
                let error = exact.transform_point3(joint.bind_position()).distance(position.into());
                prop_assert!(error < 1e-3 * model.size());
            }
        }
    }
}

#[test]
fn a_rotation_blended_with_its_own_negative_stays_that_rotation() {
    let model =
        ModelData { skeleton: Skeleton { joints: vec![Joint::default()] }, ..ModelData::default() };
    let mut rig = Rig::new(&model);
    let layers = [1.0, -1.0].map(|sign| {
        let values = [[0.0, 0.0, 0.6 * sign, 0.8 * sign]].into();
        let (property, interpolation) = (Property::Rotation, Interpolation::Linear);
        let track = Track {
            joint: 0,
            property,
            interpolation,
            times: [0.0].into(),
            values,
            drift: DVec3::ZERO,
        };
        Layer {
            clip: rig.add_clip(&model, Clip::new(String::new(), vec![track])),
            phase: 0.0,
            weight: 0.5,
        }
    });
    let [x, y, _] = kernel::pose_all(Level::best(), &rig, &[Blend::of(&layers)])[0]
        .transform_point([1.0, 0.0, 0.0]);
    assert!((x - 0.28).abs() < 1e-6 && (y - 0.96).abs() < 1e-6);
}

#[test]
fn less_detail_keeps_the_heaviest_clips() {
    let layers = [0.1, 0.0, 0.6, 0.2].map(|weight| Layer {
        clip: (weight * 10.0) as u32,
        phase: 0.0,
        weight,
    });
    let kept = Blend::new(layers, 2);
    assert_eq!(
        kept.layers().iter().map(|layer| (layer.clip, layer.weight)).collect::<Vec<_>>(),
        [(6, 0.75), (2, 0.25)]
    );
}
