use glam::{DAffine3, DQuat, DVec3};
use proptest::prelude::*;
use teem_simd::Level;
use teem_table::random::Random;
use teem_table::testing::{assert_near, seeded};

use super::*;
use crate::model::{Interpolation, Joint, Property, Skeleton, Slider, Track, Transform};

const JOINTS: usize = 13;
const SLIDERS: usize = 10;

fn vector(random: &mut Random, reach: f32) -> DVec3 {
    DVec3::from_array([0; 3].map(|_| random.between(-reach, reach).into()))
}

fn random_transform(random: &mut Random, unevenness: f32) -> Transform {
    Transform {
        translation: vector(random, 0.5),
        rotation: DQuat::from_scaled_axis(vector(random, 2.0)),
        scale: DVec3::splat(random.between(0.8, 1.25).into()) + vector(random, unevenness),
        shear: DVec3::ZERO,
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
        skeleton: Skeleton { joints: (0..JOINTS).map(joint).collect(), ..Skeleton::default() },
        sliders: (0..SLIDERS)
            .map(|index| Slider { name: String::new(), rest: index as f32 / 10.0 })
            .collect(),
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
        for property in
            [Property::Translation, Property::Rotation, Property::Scale, Property::Shear]
        {
            let times: Vec<f32> =
                [0.25, 0.35, 0.5, 0.75, 1.25].into_iter().filter(|_| random.unit() < 0.6).collect();
            let value = |_| match property {
                Property::Translation => {
                    (joint.rest.translation + vector(random, 0.1)).as_vec3().extend(0.0).into()
                }
                Property::Scale => {
                    random_transform(random, unevenness).scale.as_vec3().extend(0.0).into()
                }
                Property::Shear => vector(random, unevenness).as_vec3().extend(0.0).into(),
                _ => {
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
            let values_per_key = if interpolation == Interpolation::Cubic { 3 } else { 1 };
            let values = (0..times.len() * values_per_key).map(value).collect();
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
    // Copies of the first tracks drive the sliders, which read only the first number of each key.
    let slider = |(joint, track): (usize, &Track)| Track {
        joint,
        property: Property::Weight,
        ..track.clone()
    };
    let sliders: Vec<Track> = (1..SLIDERS).zip(&tracks).map(slider).collect();
    Clip::new(String::new(), [tracks, sliders].concat())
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
        rig.add_clip(random_clip(random, &model, interpolation, unevenness));
    }
    (model, rig)
}

/// Adds masked clips of each layering: 5 to 7 are even, and 8 to 10 scale unevenly or are stepped.
fn add_layers(random: &mut Random, model: &ModelData, rig: &mut Rig) {
    for (interpolation, unevenness) in [
        [(Interpolation::Linear, 0.0); 3],
        [(Interpolation::Linear, 0.2), (Interpolation::Step, 0.0), (Interpolation::Step, 0.2)],
    ]
    .into_iter()
    .flatten()
    {
        let layering = [Layering::Mix, Layering::Over, Layering::Add][(rig.clips.len() - 5) % 3];
        let mask: Vec<f32> =
            (0..JOINTS + SLIDERS).map(|_| [0.0, 0.0, 1.0, 0.5, 2.0][random.below(5)]).collect();
        rig.insert(BakedClip::new(
            rig,
            random_clip(random, model, interpolation, unevenness),
            Some(&mask),
            layering,
        ));
    }
}

fn random_recipe(random: &mut Random, rig: &Rig) -> Recipe {
    let choices: &[u32] =
        [&[0, 1, 2][..], &[1, 2, 5, 6, 7], &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]][random.below(3)];
    let mut recipe = Recipe::default();
    let most = [3, 3, 11][random.below(3)];
    for _ in 0..1 + random.below(most) {
        let clip = choices[random.below(choices.len())];
        let role = if clip == 2 && choices.len() > 3 {
            Role::Under
        } else {
            Role::of(rig.clip(clip).layering)
        };
        recipe.add(
            role,
            Layer {
                clip,
                phase: [0.0, 1.0, random.unit(), random.unit()][random.below(4)],
                weight: random.between(0.01, 1.0),
            },
        );
    }
    recipe.finish(rig, MOST_LAYERS);
    recipe
}

fn random_style(random: &mut Random) -> Style {
    use BlendMode::*;
    let mut style = Style::default();
    style.blending.mode = [Linear, NormalisedLinear, Componentwise, ComponentwiseQuaternion]
        .get(random.below(10))
        .copied()
        .unwrap_or(ShortestArc);
    style.root = (random.below(3) == 0).then(|| rows(random_transform(random, 0.2).matrix()));
    let count: usize = [0, 0, 3][random.below(3)];
    let overridden: Vec<usize> = (0..count).map(|_| random.below(JOINTS)).collect();
    for part in overridden {
        style.set(
            part,
            Some(Override {
                part,
                rows: rows(random_transform(random, 0.2).matrix()),
                kept: false,
            }),
        );
    }
    style
}

#[track_caller]
fn assert_all_near(found: &[JointMatrix], expected: &[JointMatrix], tolerance: f32) {
    for (found, expected) in entries(found).iter().zip(entries(expected)) {
        assert_near(*found, *expected, tolerance);
    }
}

fn entries(matrices: &[JointMatrix]) -> &[f32] {
    bytemuck::cast_slice(matrices)
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_kernel_matches_the_reference(seed: u32, count in 1..150_usize, sheared: bool) {
        let mut random = Random(seed);
        let (model, mut rig) = random_rig(&mut random, if sheared { 0.2 } else { 0.0 });
        add_layers(&mut random, &model, &mut rig);
        prop_assert_eq!([1, 3, 4, 7].map(|clip| rig.clip(clip).is_rigid()), [!sheared, false, !sheared, !sheared]);
        let recipes: Vec<Recipe> = (0..count).map(|_| random_recipe(&mut random, &rig)).collect();
        let style = random_style(&mut random);
        let expected: Vec<JointMatrix> = recipes.iter().flat_map(|recipe| reference::pose(&rig, recipe, &style)).collect();
        for level in Level::all() {
            assert_all_near(&kernel::pose_styled(level, &rig, &recipes, &style), &expected, 2e-5);
        }
    }

    #[test]
    fn joints_that_stay_still_or_only_turn_match_the_reference(seed: u32) {
        let mut random = Random(seed);
        let mut model = random_model(&mut random, 0.0);
        for (rest, joint) in model.skeleton.rest().into_iter().zip(&mut model.skeleton.joints).skip(2) {
            joint.inverse_bind = rest.inverse();
        }
        let mut rig = Rig::new(&model);
        for (clip, layering) in [Layering::Mix, Layering::Mix, Layering::Over, Layering::Add].into_iter().enumerate() {
            // Each clip sets one more joint free.
            let mut source = random_clip(&mut random, &model, Interpolation::Linear, 0.0);
            source.tracks.retain(|track| track.joint == 3 * clip || track.joint % 2 == 0 && track.property == Property::Rotation);
            let mask: Vec<f32> = (0..JOINTS + SLIDERS).map(|_| random.below(3) as f32 / 2.0).collect();
            let mask = if clip > 1 { Some(&mask[..]) } else { None };
            rig.insert(BakedClip::new(&rig, source, mask, layering));
            let recipes: Vec<Recipe> = (0..20).map(|_| {
                let mut recipe = Recipe::default();
                for clip in [0; 3].map(|_| random.below(clip + 2) as u32) {
                    recipe.add(Role::of(rig.clip(clip).layering), Layer { clip, phase: random.unit(), weight: random.unit() });
                }
                recipe
            }).collect();
            let expected: Vec<_> = recipes.iter().flat_map(|recipe| reference::pose(&rig, recipe, &Style::default())).collect();
            for level in Level::all() {
                assert_all_near(&kernel::pose_all(level, &rig, &recipes), &expected, 2e-5);
            }
        }
        prop_assert!(rig.links.iter().any(|link| matches!(link.motion, motion::Motion::Turns(_))));
        // A case with no still joint is replaced by another.
        prop_assume!(rig.links.iter().any(|link| link.motion == motion::Motion::Still));
    }

    #[test]
    fn sliders_match_the_reference(seed: u32) {
        let mut random = Random(seed);
        let (model, mut rig) = random_rig(&mut random, 0.0);
        add_layers(&mut random, &model, &mut rig);
        for level in Level::all().into_iter().cycle().take(60) {
            let mut recipe = random_recipe(&mut random, &rig);
            let mut found = [0.0; SLIDERS];
            // At the very end, a stepped key's last value is a matter of rounding.
            recipe.layers.iter_mut().for_each(|layer| layer.phase = layer.phase.min(0.999));
            blend_sliders(level, &rig, &recipe, &Style::default(), &mut found);
            (0..SLIDERS).for_each(|slider| assert_near(found[slider], reference::slider(&rig, &recipe, slider), 2e-3));
        }
    }

    #[test]
    fn a_character_gets_the_same_bits_alone_and_in_any_lane_of_a_crowd(seed: u32, count in 1..60_usize) {
        let mut random = Random(seed);
        let (model, mut rig) = random_rig(&mut random, 0.0);
        add_layers(&mut random, &model, &mut rig);
        let recipes: Vec<Recipe> = (0..count).map(|_| random_recipe(&mut random, &rig)).collect();
        let style = random_style(&mut random);
        for level in Level::all() {
            let alone: Vec<JointMatrix> = recipes.iter().flat_map(|recipe| kernel::pose_styled(level, &rig, &[*recipe], &style)).collect();
            prop_assert!(alone == kernel::pose_styled(level, &rig, &recipes, &style));
        }
    }

    #[test]
    fn trackers_and_feet_in_lanes_match_the_reference(seed: u32, count in 1..30_usize) {
        let mut random = Random(seed);
        let rig = &crate::character::data(crate::fixtures::tracking_person()).rig;
        let recipe = |_| {
            let mut recipe = Recipe::from(Blend::single(1 + random.below(3) as u32, random.unit()));
            recipe.slope = [0; 2].map(|_| random.between(-0.4, 0.4) * random.below(2) as f32);
            recipe.aims = recipe.aims.map(|_| [random.between(-0.5, 0.5), random.between(0.6, 1.0), 0.4, [0.0, 0.5, 1.0][random.below(3)]]);
            recipe
        };
        let recipes: Vec<Recipe> = (0..count).map(recipe).collect();
        let expected: Vec<JointMatrix> = recipes.iter().flat_map(|recipe| reference::pose(rig, recipe, &Style::default())).collect();
        for level in Level::all() {
            // A limb that is nearly straight turns rounding into a thousand times as much bend.
            assert_all_near(&kernel::pose_all(level, rig, &recipes), &expected, 2e-3);
        }
    }

    #[test]
    fn baked_clips_follow_their_source_keys_at_any_time(seed: u32) {
        let mut random = Random(seed);
        let (model, rig) = random_rig(&mut random, 0.0);
        for sample in 0..200 {
            let clip = 1 + sample % 4;
            let phase = random.unit();
            let source = &rig.clip(clip).source;
            let exact = source.skin(&model.skeleton, source.time_at(phase.into()));
            let found = kernel::pose_all(Level::best(), &rig, &[Blend::single(clip, phase).into()]);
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
    let model = ModelData {
        skeleton: Skeleton { joints: vec![Joint::default()], ..Skeleton::default() },
        ..ModelData::default()
    };
    let mut rig = Rig::new(&model);
    let layers = [1.0, -1.0].map(|sign| {
        let values = [[0.0, 0.0, 0.6 * sign, 0.8 * sign]].into();
        let property = Property::Rotation;
        let interpolation = Interpolation::Linear;
        let track = Track {
            joint: 0,
            property,
            interpolation,
            times: [0.0].into(),
            values,
            drift: DVec3::ZERO,
        };
        Layer { clip: rig.add_clip(Clip::new(String::new(), vec![track])), phase: 0.0, weight: 0.5 }
    });
    let blend = Blend::new(layers);
    let [x, y, _] =
        kernel::pose_all(Level::best(), &rig, &[blend.into()])[0].transform_point([1.0, 0.0, 0.0]);
    assert!((x - 0.28).abs() < 1e-6 && (y - 0.96).abs() < 1e-6);
}

#[test]
fn less_detail_keeps_the_heaviest_clips() {
    let mut recipe = Recipe::default();
    let (_, rig) = random_rig(&mut Random(1), 0.0);
    for (clip, weight) in [(0, 0.1), (1, 0.0), (2, 0.6), (3, 0.2)] {
        recipe.add(Role::Mix, Layer { clip, phase: 0.0, weight });
    }
    recipe.finish(&rig, 2);
    assert_eq!(recipe.layers().iter().map(|layer| layer.clip).collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn a_rig_that_is_full_takes_no_more_clips() {
    let mut rig = Rig::new(crate::model::data(&crate::Model::person()));
    assert!(rig.bytes > 0 && rig.check_room().is_ok());
    // The most that the baked clips of one rig may take.
    rig.bytes = 1 << 30;
    assert!(rig.check_room().is_err());
}
