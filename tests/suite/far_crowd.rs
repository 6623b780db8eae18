//! Shared poses, frames between ticks, and each character's own look.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use teem::{
    Command, Goal, Handle, Instance, JointMatrix, Overrides, Poses, Scenario, Simulation, View,
};

use crate::import::skin;
use crate::{assert_close, run, start, start_built_in};

/// Everyone's place and matrices, shared or not.
fn members(poses: &Poses) -> HashMap<Handle, (Instance, &[JointMatrix])> {
    let members = poses.batches().flat_map(|batch| {
        let count = batch.character().joint_count();
        let shared = batch.shared();
        let own = batch.instances().iter().copied().zip(batch.joints().chunks(count));
        let others = shared.instances().iter().map(move |instance| {
            (*instance, &shared.joints()[instance.pose as usize * count..][..count])
        });
        batch.handles().iter().chain(shared.handles()).copied().zip(own.chain(others))
    });
    members.collect()
}

fn posed(simulation: &Simulation, view: View) -> Poses {
    let mut poses = Poses::default();
    simulation.world().pose(&view, &mut poses).unwrap();
    poses
}

/// How far apart any vertex of the built-in person is in two poses.
fn gap(
    one: &(Instance, &[JointMatrix]),
    other: &(Instance, &[JointMatrix]),
    person: &teem::Character,
) -> f32 {
    let place = |(instance, joints): &(Instance, &[JointMatrix]), vertex| {
        Vec3::from(instance.transform_point(skin(vertex, joints)))
    };
    person
        .parts()
        .flat_map(|part| part.vertices)
        .step_by(7)
        .map(|vertex| place(one, vertex).distance(place(other, vertex)))
        .fold(0.0, f32::max)
}

#[test]
fn shared_poses_are_few_and_stay_within_a_pixel_and_a_half() {
    let eye = Vec3::new(0.0, 3.0, 170.0);
    let size = [640, 360];
    let field_of_view = 0.8;
    let person = teem::Character::person();
    for (name, ticks) in [("plaza", 200), ("battle", 330)] {
        let mut simulation = start_built_in(name, 1500);
        run(&mut simulation, ticks);
        for eye in [eye, eye / 2.5] {
            let view = View::camera(eye, [0.0; 3], field_of_view, size);
            let exact = posed(&simulation, view.tolerance(0.0));
            let mut shared = posed(&simulation, view.share_poses());
            let exact = members(&exact);
            let found = members(&shared);
            assert_eq!(exact.keys().collect::<HashSet<_>>(), found.keys().collect());
            let pixels = |(handle, member): (&Handle, &(Instance, _))| {
                gap(member, &found[handle], &person) / eye.distance(member.0.position.into())
                    * 180.0
                    / (field_of_view / 2.0).tan()
            };
            let worst = exact.iter().map(pixels).fold(0.0, f32::max);
            let tables = || shared.batches().map(|batch| batch.shared());
            let sharers = tables().map(|table| table.handles().len()).sum::<usize>();
            let count = tables().map(|table| table.joints().len() / 24).sum::<usize>();
            println!("{name} from {eye}: {worst:.2} pixels, {sharers} in {count} poses");
            assert!(worst < 1.5 && (eye.z < 100.0 || sharers > 1000 && count < sharers / 3));
            simulation.world().pose(&view.share_poses(), &mut shared).unwrap();
            assert_eq!(shared.joints_posed(), 0);
        }
    }
}

#[test]
fn frames_between_ticks_run_from_the_last_pose_to_this_one_but_never_across_a_teleport() {
    let text = "[[group]]\ncount = 30\narea = { min = [0, 0], max = [20, 20] }\nwander = { min = [0, 0], max = [20, 20] }\nspeed = { min = 1, max = 4 }";
    let mut simulation = start(text);
    let mut plain = start(text);
    let person = teem::Character::person();
    simulation.world_mut().keep_past(true);
    run(&mut simulation, 40);
    for _ in 0..40 {
        let before = posed(&simulation, View::default());
        run(&mut simulation, 1);
        let frames =
            [0.0, 0.5, 1.0].map(|share| posed(&simulation, View::default().between(share)));
        let before = members(&before);
        let [first, middle, last] = frames.each_ref().map(members);
        for (handle, old) in &before {
            let whole = gap(old, &last[handle], &person);
            assert!(gap(old, &first[handle], &person) < 1e-3);
            let first_half = gap(old, &middle[handle], &person);
            let second_half = gap(&middle[handle], &last[handle], &person);
            assert!(first_half.max(second_half) < 0.8 * whole + 0.01);
        }
    }
    run(&mut plain, 80);
    assert_eq!(simulation.state_hash(), plain.state_hash());
    let first = simulation.handles()[0];
    let last = simulation.handles()[29];
    let world = simulation.world_mut();
    let place =
        |world: &teem::World, handle| world.placement_between(handle, 0.5).unwrap().position;
    let halfway = place(world, last);
    world.apply(first, Command::Teleport([90.0, 0.0, 0.0])).unwrap();
    assert_close(place(world, first), [90.0, 0.0, 0.0], 0.0);
    world.despawn(&[first]).unwrap();
    assert!(place(world, last) == halfway && world.placement_between(last, 1.5).is_err());
}

#[test]
fn tints_sizes_and_hidden_parts_follow_their_characters_and_are_saved() {
    let mut simulation = start(
        "[[group]]\npositions = [[0, 0]]\n[[group]]\ncount = 40\narea = { min = [2, 2], max = [20, 20] }\ntint = ['#ff0000', '#0080FF']\nsize = { min = 2, max = 3 }",
    );
    let looks = |simulation: &Simulation| {
        let poses = posed(simulation, View::default());
        members(&poses)
            .into_iter()
            .map(|(handle, (instance, _))| {
                (handle, (instance.tint, instance.hidden_parts, instance.scale > 1.9))
            })
            .collect::<HashMap<_, _>>()
    };
    let mut expected = looks(&simulation);
    let first = simulation.handles()[0];
    let last = simulation.handles()[40];
    assert_eq!(
        expected.values().copied().collect::<HashSet<_>>(),
        [([255; 4], 0, false), ([255, 0, 0, 255], 0, true), ([0, 128, 255, 255], 0, true)].into()
    );
    let world = simulation.world_mut();
    world.apply(last, Command::SetTint([1, 2, 3])).unwrap();
    world.apply(last, Command::HideParts(1)).unwrap();
    world.despawn(&[first]).unwrap();
    expected.remove(&first);
    expected.insert(last, ([1, 2, 3, 255], 1, true));
    let resumed =
        Simulation::resume(&simulation.snapshot().unwrap(), None, &Overrides::default()).unwrap();
    assert!(
        looks(&simulation) == expected
            && looks(&resumed) == expected
            && resumed.state_hash() == simulation.state_hash()
    );

    for (keys, cause) in
        [("tint = 'red'", "not a colour"), ("one_of = [['hat']]", "hat"), ("size = -1", "size")]
    {
        let scenario =
            Scenario::parse(&format!("[[group]]\npositions = [[0, 0]]\n{keys}"), "bad.toml")
                .map_err(|error| error.to_string());
        let error = scenario
            .and_then(|scenario| {
                Simulation::new(&scenario, &Overrides::default()).map_err(|error| error.to_string())
            })
            .unwrap_err();
        assert!(error.contains("line 3") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_intent_tells_the_goal_and_the_way_round_a_wall() {
    let level = "[level]\noutline = [[0, 0], [10, 0], [10, 10], [0, 10]]\nobstacles = [[[4, 0], [5, 0], [5, 8], [4, 8]]]";
    let mut simulation = start(&format!(
        "{level}\n[[group]]\npositions = [[1, 1]]\ngoal = {{ min = [8, 0], max = [9, 2] }}"
    ));
    let intent = |simulation: &Simulation| {
        simulation.world().intent(simulation.handles()[0]).unwrap().unwrap()
    };
    run(&mut simulation, 10);
    let early = intent(&simulation);
    assert!(
        matches!(early.goal, Goal::Reach(_))
            && early.waypoint.unwrap()[1] > 7.0
            && early.destination.unwrap()[0] >= 8.0
    );
    run(&mut simulation, 700);
    assert_eq!((intent(&simulation).goal, intent(&simulation).destination), (Goal::Stand, None));
}

#[test]
fn between_ticks_those_who_share_are_where_and_as_they_would_be_alone() {
    let mut simulation = start_built_in("plaza", 1500);
    run(&mut simulation, 100);
    simulation.world_mut().keep_past(true);
    // A long step, so that a pose which was not taken back would be far off.
    simulation.world_mut().step(0.3).unwrap();
    let view = View::camera([0.0, 3.0, 70.0], [0.0; 3], 0.8, [640, 360]).between(0.2);
    let [exact, shared] =
        [view.tolerance(0.0), view.share_poses()].map(|view| posed(&simulation, view));
    let sharers = Vec::from_iter(shared.batches().flat_map(|batch| batch.shared().handles()));
    let [exact, found] = [&exact, &shared].map(members);
    assert!(sharers.len() > 500);
    for handle in sharers {
        assert_close(found[handle].0.position, exact[handle].0.position, 1e-5);
        let pixel = Vec3::from(exact[handle].0.position).distance(Vec3::new(0.0, 3.0, 70.0))
            * 0.4_f32.tan()
            / 180.0;
        assert!(gap(&exact[handle], &found[handle], &teem::Character::person()) < 1.5 * pixel);
    }
}
