//! Characters that are linked to entities.

use std::time::Duration;

use bevy::time::TimeUpdateStrategy;
use teem::Event;

use super::*;

fn add_member(app: &mut App, spawn: CrowdSpawn) -> (Entity, teem::Handle) {
    let kind = app.world_mut().spawn(CrowdKind::person()).id();
    let entity = app.world_mut().spawn(CrowdMember::spawn(kind, spawn)).id();
    step(app, 1);
    (entity, app.world().get::<CrowdMember>(entity).unwrap().handle().unwrap())
}

fn place(app: &App, entity: Entity) -> Vec3 {
    app.world().get::<GlobalTransform>(entity).unwrap().translation()
}

#[test]
fn an_entity_moves_evenly_between_ticks_whatever_its_parent() {
    let mut app = server();
    let (entity, handle) =
        add_member(&mut app, CrowdSpawn::at(Vec3::ZERO).goal(Goal::Direction([1.0, 0.0])));
    let parent = Transform::from_xyz(5.0, 1.0, 0.0).with_rotation(Quat::from_rotation_y(1.0));
    app.world_mut().spawn(parent).add_child(entity);
    step(&mut app, 60);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(10)));
    for _ in 0..20 {
        let before = place(&app, entity);
        step(&mut app, 1);
        assert!((place(&app, entity) - before).abs_diff_eq(Vec3::X * 0.0134, 2e-4));
    }
    assert!(place(&app, entity).distance(position(&app, handle)) < 0.05);
    assert!(app.world().get::<GlobalTransform>(entity).unwrap().back().x > 0.99);

    app.world_mut().despawn(entity);
    step(&mut app, 5);
    assert!(crowd(&app).is_empty());
}

#[test]
fn one_who_leaves_is_named_in_its_last_event_and_then_unlinked() {
    let mut app = server();
    let (entity, _) = add_member(
        &mut app,
        CrowdSpawn::at(Vec3::ZERO).goal(Goal::Exit(near(3.0, 0.0))).user_id(9),
    );
    step(&mut app, 120);
    let left = heard::<CrowdEvent>(&app)
        .iter()
        .find(|heard| matches!(heard.event, Event::Left { .. }))
        .unwrap();
    assert_eq!((left.entity, left.user_id), (Some(entity), 9));
    assert!(app.world().get::<CrowdMember>(entity).is_none() && place(&app, entity).x > 2.0);
}

#[test]
fn a_driven_one_keeps_its_velocity_and_is_given_back_when_its_link_ends() {
    let mut app = server();
    let spawn = CrowdSpawn::at(Vec3::ZERO).goal(Goal::Reach(near(0.0, 5.0)));
    app.world_mut().spawn(CrowdKind::person().with_members([spawn]));
    step(&mut app, 1);
    let handle = heard::<CrowdSpawned>(&app)[0].handles[0];
    let entity = app.world_mut().spawn((CrowdMember::link(handle), Driven(Vec3::NEG_X * 2.0))).id();
    step(&mut app, 60);
    assert!(position(&app, handle).distance(Vec3::NEG_X * 4.0) < 0.1);
    app.world_mut().despawn(entity);
    step(&mut app, 300);
    assert!(position(&app, handle).distance(Vec3::Z * 5.0) < 0.8);
}

#[test]
fn an_attachment_swings_with_its_joint_and_a_wrong_name_is_told_once() {
    let mut app = server();
    let (entity, _) = add_member(
        &mut app,
        CrowdSpawn::at(Vec3::X * 7.0).scale(2.0).goal(Goal::Direction([0.0, 1.0])),
    );
    let [hand, wrong] = ["hand.r", "hnad"]
        .map(|joint| app.world_mut().spawn((JointAttachment::new(joint), ChildOf(entity))).id());
    step(&mut app, 30);
    let offsets: Vec<Vec3> = (0..40)
        .map(|_| {
            app.update();
            place(&app, hand) - place(&app, entity)
        })
        .collect();
    // A right hand is towards -X, and at twice the size is nearly 2 m up.
    assert!(
        offsets
            .iter()
            .all(|offset| (-0.8..-0.3).contains(&offset.x) && (1.5..2.1).contains(&offset.y)),
        "{offsets:?}"
    );
    assert!(
        offsets.iter().any(|offset| offset.z > 0.15)
            && offsets.iter().any(|offset| offset.z < -0.05),
        "{offsets:?}"
    );
    let [error] = heard::<CrowdError>(&app) else { panic!("not one error") };
    assert!(error.entity == wrong && error.message.contains("hnad"), "{error:?}");
}

#[test]
fn one_whose_step_is_held_by_a_run_condition_is_still() {
    #[derive(Resource)]
    struct Held;
    let mut app = server();
    app.configure_sets(FixedPostUpdate, TeemSystems::Step.run_if(not(resource_exists::<Held>)));
    let (entity, handle) =
        add_member(&mut app, CrowdSpawn::at(Vec3::ZERO).goal(Goal::Direction([1.0, 0.0])));
    step(&mut app, 30);
    app.insert_resource(Held);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(10)));
    step(&mut app, 4);
    for _ in 0..10 {
        step(&mut app, 1);
        assert_eq!(place(&app, entity), position(&app, handle));
    }
}

#[test]
fn entities_keep_in_step_with_a_restore() {
    let mut app = server();
    let (player, handle) = add_member(&mut app, CrowdSpawn::at(Vec3::ZERO));
    let snapshot = crowd(&app).snapshot();
    let kind = crowd(&app).kinds().next().unwrap();
    let owner =
        app.world_mut().query_filtered::<Entity, With<CrowdKind>>().single(app.world()).unwrap();
    let late = app.world_mut().spawn(CrowdMember::spawn(owner, CrowdSpawn::at(Vec3::Z * 9.0))).id();
    app.world_mut().entity_mut(player).insert(Driven(Vec3::X * 4.0));
    app.world_mut().spawn((CrowdFocus(20.0), Transform::from_xyz(5.0, 0.0, 0.0)));
    step(&mut app, 5);

    let mut restored = app.world_mut().resource_mut::<Crowd>();
    restored.restore(&snapshot).unwrap();
    let stranger = restored.spawn(kind, [CrowdSpawn::at(Vec3::Z * 50.0)]).unwrap()[0];
    step(&mut app, 60);
    assert!(position(&app, handle).x > 7.5 && crowd(&app).foci().len() == 1);
    assert!(app.world().get::<CrowdMember>(late).is_none());
    app.world_mut().despawn(late);
    step(&mut app, 1);
    assert!(crowd(&app).contains(stranger));
}

#[test]
fn one_who_is_despawned_through_the_crowd_is_named_in_that_event() {
    let mut app = server();
    let (entity, handle) = add_member(&mut app, CrowdSpawn::at(Vec3::ZERO));
    app.world_mut().resource_mut::<Crowd>().despawn(&[handle]).unwrap();
    step(&mut app, 2);
    let is_named = |heard: &CrowdEvent| {
        matches!(heard.event, Event::Despawned { .. }) && heard.entity == Some(entity)
    };
    assert!(heard::<CrowdEvent>(&app).iter().any(is_named));
}
