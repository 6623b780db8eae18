//! Poses in 16 bytes a joint.

use teem::{
    Character, CharacterSettings, Command, Handle, JointMatrix, Machine, Model, Poses, Spawn, View,
    World,
};

use crate::import::skin;
use crate::{data, run, start};

/// Metres.
const TOLERANCE: f32 = 5e-4;
/// How many speeds a crowd has, a quarter of a metre a second apart.
const SPEEDS: usize = 19;

/// Some who stand or move at various speeds, and one more for each action, who plays that.
fn crowd(character: &Character) -> (World, Vec<Handle>) {
    let mut world = World::default();
    let kind = world.add_kind(character, &Machine::travel()).unwrap();
    let spawn = |index: usize| {
        Spawn::at([index as f32 * 4.0, 0.0, 0.0])
            .goal(teem::Goal::Direction([0.0, 1.0]))
            .speed((index % SPEEDS) as f32 * 0.25)
    };
    let handles = world.spawn(kind, (0..SPEEDS + character.actions().len()).map(spawn)).unwrap();
    for (action, &handle) in handles[SPEEDS..].iter().enumerate() {
        world.apply(handle, Command::PlayAction(action as u32)).unwrap();
    }
    (world, handles)
}

/// The furthest that the compact form moves any vertex of anyone, shared or not.
fn error_of(world: &World, view: View, compact: &mut Poses) -> f32 {
    let mut full = Poses::default();
    world.pose(&view, &mut full).unwrap();
    world.pose(&view.compact(), compact).unwrap();
    assert_eq!(3 * compact.joint_bytes(), full.joint_bytes());
    let mut worst = 0.0_f32;
    for (full, compact) in full.batches().zip(compact.batches()) {
        assert!(compact.joints().is_empty() && compact.instances() == full.instances());
        let count = full.character().joint_count();
        for (exact, packed) in [
            (full.joints(), compact.compact_joints()),
            (full.shared().joints(), compact.shared().compact_joints()),
        ] {
            let packed = packed.unwrap();
            let found: Vec<JointMatrix> =
                packed.joints.iter().map(|joint| joint.matrix(packed.units)).collect();
            assert_eq!(found.len(), exact.len());
            for (exact, found) in exact.chunks(count).zip(found.chunks(count)) {
                for vertex in full.character().parts().flat_map(|part| part.vertices).step_by(5) {
                    let error = skin(vertex, exact).distance(skin(vertex, found));
                    worst = if error.is_nan() { f32::INFINITY } else { worst.max(error) };
                }
            }
        }
    }
    worst
}

fn assert_stays_near(character: &Character) {
    let (mut world, _) = crowd(character);
    let mut poses = Poses::default();
    let mut worst = 0.0_f32;
    for _ in 0..12 {
        world.step(0.09).unwrap();
        worst = worst.max(error_of(&world, View::default(), &mut poses));
    }
    println!("{} mm", worst * 1e3);
    assert!(worst > 0.0 && worst < TOLERANCE, "{worst}");
}

#[test]
fn the_person_s_skin_stays_within_half_a_millimetre() {
    assert_eq!(size_of::<teem::poses::CompactJoint>(), 16);
    assert_stays_near(&Character::person());
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn the_skin_of_real_characters_stays_within_half_a_millimetre_whatever_their_units() {
    for file in [
        "KayKit/Knight.glb",
        "Fox.glb",
        "CesiumMan.glb",
        "Mannequin/AnimationLibrary_Godot_Standard.gltf",
    ] {
        let model = teem::load_model(data(&format!("gltf/{file}"))).unwrap();
        assert_stays_near(&Character::new(&model, &CharacterSettings::default()).unwrap());
    }
}

#[test]
fn compact_poses_stay_close_for_those_who_aim_carry_items_or_share_poses() {
    let mut overrides = teem::Overrides::default();
    overrides.agents = Some(200);
    let mut simulation =
        teem::Simulation::new(&teem::Scenario::built_in("battle").unwrap(), &overrides).unwrap();
    run(&mut simulation, 330);
    let view = View::camera([0.0, 3.0, 70.0], [0.0; 3], 0.8, [640, 360]).share_poses();
    let mut full = Poses::default();
    let mut compact = Poses::default();
    assert!(error_of(simulation.world(), view, &mut compact) < TOLERANCE);
    assert!(compact.batches().any(|batch| !batch.shared().handles().is_empty()));
    simulation.world().pose(&view, &mut full).unwrap();
    let items = |poses: &Poses| {
        Vec::from_iter(poses.items().flat_map(|batch| batch.instances()).map(|item| item.position))
    };
    assert!(!items(&full).is_empty() && items(&full).len() == items(&compact).len());
    for (exact, found) in items(&full).into_iter().zip(items(&compact)) {
        crate::assert_close(found, exact, 1e-3);
    }
}

fn assert_has_matrices(world: &World, view: View, poses: &mut Poses) {
    let mut full = Poses::default();
    world.pose(&View::default(), &mut full).unwrap();
    world.pose(&view, poses).unwrap();
    let [full, found] = [&full, &*poses].map(|poses| poses.batches().next().unwrap());
    assert!(found.compact_joints().is_none() && found.joints() == full.joints());
}

#[test]
fn a_kind_that_is_huge_or_unevenly_scaled_gets_matrices_in_place_of_compact_poses() {
    let mut settings = CharacterSettings::default();
    settings.scale = Some(20.0);
    let (giants, _) = crowd(&Character::new(&Model::person(), &settings).unwrap());
    assert_has_matrices(&giants, View::default().compact(), &mut Poses::default());

    let (mut world, handles) = crowd(&Character::person());
    let mut poses = Poses::default();
    assert!(error_of(&world, View::default(), &mut poses) < TOLERANCE);
    // Nothing has changed but the form.
    assert_has_matrices(&world, View::default(), &mut poses);
    assert!(error_of(&world, View::default(), &mut poses) < TOLERANCE);

    let rest = Model::person()
        .joints()
        .into_iter()
        .find(|joint| joint.name.as_deref() == Some("head"))
        .unwrap()
        .rest;
    let mut freeze = |scale: [f32; 3]| {
        world.animate(handles[3]).unwrap().freeze("head", rest.scale(scale)).unwrap();
        world.pose(&View::default().compact(), &mut poses).unwrap();
        poses.batches().next().unwrap().compact_joints().is_some()
    };
    assert!(freeze([-0.5; 3]) && freeze([0.0; 3]));
    assert!(!freeze([1.0, 0.5, 1.0]));
    assert_has_matrices(&world, View::default().compact(), &mut poses);
}

#[test]
fn a_scenario_s_camera_can_ask_for_compact_poses() {
    let simulation = start(
        "[camera]\neye = [0, 2, 6]\ntarget = [0, 1, 0]\ncompact_poses = true\n[[group]]\npositions = [[0, 0]]",
    );
    let mut poses = Poses::default();
    simulation.world().pose(&simulation.scenario().view().unwrap(), &mut poses).unwrap();
    assert_eq!(poses.joint_bytes(), 24 * 16);
}
