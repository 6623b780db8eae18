//! The schedule, kinds and events.

use super::*;

fn walkers() -> impl Iterator<Item = CrowdSpawn> {
    common::grid(5000, 1.0)
        .map(|place| CrowdSpawn::at(place).goal(Goal::Wander(Area::new([-40.0; 2], [40.0; 2]))))
}

#[test]
fn a_crowd_on_bevys_threads_has_the_bits_of_a_plain_world_and_no_entities() {
    let mut app = server();
    let kind = app.world_mut().spawn(CrowdKind::person().with_members(walkers())).id();
    let before = crowd(&app).tick();
    step(&mut app, 20);
    assert!(app.world().entity_count() < 1000 && crowd(&app).threads() > 1);

    let mut plain = teem::World::default();
    let dt = std::time::Duration::from_secs_f64(TICK).as_secs_f32();
    (0..before).for_each(|_| plain.step(dt).unwrap());
    let people = plain.add_kind(&teem::Character::person(), &Machine::travel()).unwrap();
    let handles = plain.spawn(people, walkers()).unwrap();
    (0..20).for_each(|_| plain.step(dt).unwrap());
    assert_eq!(crowd(&app).state_hash(), plain.state_hash());
    let [spawned] = heard::<CrowdSpawned>(&app) else { panic!("not one message") };
    assert_eq!((spawned.kind, &spawned.handles), (kind, &handles));

    app.world_mut().despawn(kind);
    step(&mut app, 1);
    assert_eq!((crowd(&app).len(), crowd(&app).kinds().count()), (0, 0));
}

#[test]
fn the_crowd_steps_by_the_clock_of_the_schedule_that_it_is_given() {
    let mut app = server_in(Path::new("."), TeemPlugin::new(Update));
    app.insert_resource(Time::<Fixed>::from_seconds(100.0));
    step(&mut app, 30);
    assert!((crowd(&app).time() - 1.0).abs() < 1e-3);
    assert_eq!(crowd(&app).share(app.world().resource()), 1.0);
}

#[test]
fn a_games_system_between_the_sets_acts_in_the_same_tick() {
    let mut app = server();
    let halt = |mut crowd: ResMut<Crowd>| crowd.write(Column::SPEED, &[0.0]).unwrap();
    app.add_systems(FixedPostUpdate, halt.after(TeemSystems::Prepare).before(TeemSystems::Step));
    app.world_mut().spawn(
        CrowdKind::person()
            .with_members([CrowdSpawn::at(Vec3::ZERO).goal(Goal::Direction([1.0, 0.0]))]),
    );
    step(&mut app, 10);
    assert_eq!(position(&app, heard::<CrowdSpawned>(&app)[0].handles[0]), Vec3::ZERO);
}

#[test]
fn one_who_is_refused_is_reported_and_keeps_nobody_else_out() {
    let mut app = server();
    let spawns = [1.0, f32::NAN, 2.0].map(|x| CrowdSpawn::at([x, 0.0, 0.0]));
    let kind = app.world_mut().spawn(CrowdKind::person().with_members(spawns)).id();
    step(&mut app, 3);
    let [error] = heard::<CrowdError>(&app) else { panic!("not one error") };
    assert!(error.entity == kind && error.message.starts_with("1 of 3"), "{error:?}");
    assert_eq!(crowd(&app).len(), 2);
}

#[test]
fn a_focus_goes_with_its_entity() {
    let mut app = server();
    let camera = app.world_mut().spawn((CrowdFocus(20.0), Transform::from_xyz(1.0, 2.0, 3.0))).id();
    step(&mut app, 2);
    assert_eq!(crowd(&app).foci(), [teem::movement::Focus::new([1.0, 3.0], 20.0)]);
    app.world_mut().despawn(camera);
    step(&mut app, 1);
    assert_eq!(crowd(&app).foci(), []);
}

#[test]
fn members_come_and_go_while_the_clock_is_paused_and_outlast_being_disabled() {
    let mut app = server();
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    let kind =
        app.world_mut().spawn(CrowdKind::person().with_members([CrowdSpawn::at(Vec3::ZERO)])).id();
    step(&mut app, 1);
    app.world_mut().entity_mut(kind).insert(bevy::ecs::entity_disabling::Disabled);
    step(&mut app, 1);
    assert_eq!(crowd(&app).len(), 1);
    app.world_mut().despawn(kind);
    step(&mut app, 1);
    assert!(crowd(&app).is_empty());
}
