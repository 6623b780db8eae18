use teem_animation::fixtures::tracking_person;
use teem_animation::queue::stage;
use teem_animation::{Angle, Playback, Queuing, Target};
use teem_navigation::{Area, Route};
use teem_table::Handle;

use super::*;
use crate::Item;
use crate::attachments::is_forest;
use crate::movement::SteeredColumns;
use crate::table::Drive;
use crate::{Command, FlockSettings, Gap, ItemSettings, Spawn};

/// One steered character who has a little of everything, and a fed one.
fn busy_world() -> World {
    let mut world = World::new(&WorldSettings { threads: 1, ..WorldSettings::default() }).unwrap();
    let kind = world.add_kind(tracking_person(), &Machine::travel()).unwrap();
    let handles = world.spawn(kind, [Spawn::at([0.0; 3]), Spawn::at([5.0; 3]).fed()]).unwrap();
    let steered = handles[0];
    let fed = handles[1];
    let rifle = world.add_item(&Item::new(ItemSettings::rifle()).unwrap());
    world.equip(steered).unwrap().mount(0, rifle).unwrap();
    world.add_route(&Route::new().to(Area::new([1.0; 2], [2.0; 2]))).unwrap();
    world.apply(fed, Command::Gap(Gap::new(1.0, 1.0, [1.0; 3]))).unwrap();
    world.set_flock(steered, &[fed], &FlockSettings::default()).unwrap();
    let mut animate = world.animate(steered).unwrap();
    let first = animate.queue_action("wave", Queuing::default()).unwrap();
    animate.queue_action("wave", Queuing::default().after(first)).unwrap();
    for clip in ["walk", "run"] {
        animate.play(clip, Playback::looped()).unwrap();
    }
    animate.aim("head", Target::angles_of(fed, Angle::Yaw, Angle::Roll)).unwrap();
    world
}

#[test]
fn values_that_no_run_could_leave_are_refused() {
    type Spoil = fn(&mut World);
    let cases: [(&str, Spoil); 16] = [
        ("body", |world| {
            world.crowd.tables[0].bodies.edit(0, |body| body.velocity = [f32::MAX; 3])
        }),
        ("steering", |world| {
            let Drive::Steered(SteeredColumns { steering, .. }) = &mut world.crowd.tables[0].drive
            else {
                panic!()
            };
            steering.edit(0, |steering| steering.speed = 1e30);
        }),
        ("filter", |world| {
            let Drive::Fed(filters) = &mut world.crowd.tables[1].drive else { panic!() };
            filters.history_mut(0).newest_time = -1e300;
        }),
        ("queue", |world| {
            world.crowd.tables[0].animation.queue.edit(0, |entries| {
                entries[1].stage = stage::CHAINED;
                entries[1].behind = entries[1].ticket;
            })
        }),
        ("control", |world| {
            world.crowd.tables[0]
                .animation
                .controls
                .edit(0, |controls| controls[0] = Default::default())
        }),
        ("aim", |world| {
            world.crowd.tables[0].animation.aims.edit(0, |aims| aims[0].detail[0] = 3.0)
        }),
        ("routes", |world| {
            world.movement.planner.legs[0].areas[0] = Area::new([f32::NAN; 2], [1.0; 2]).into()
        }),
        ("vehicles", |world| world.feeds.extras.value_mut(0).gaps[0].offset[0] = f32::NAN),
        ("flocks", |world| {
            world.feeds.flocks.values_mut().for_each(|flock| flock.boids[0].speed = f32::NAN)
        }),
        ("prefixes", |world| world.items.prefixes.push("x".repeat(65))),
        ("the events of items", |world| world.items.pending[0].state = 99),
        ("events", |world| {
            let character = world.crowd.tables[0].handles[0];
            world.events.pending.push(Event::StateLoop { character, state: 99 })
        }),
        ("events", |world| {
            let character = world.crowd.tables[0].handles[0];
            let ticket = teem_animation::Ticket(1);
            world.events.pending.push(Event::ActionFinished {
                character,
                action: 99,
                ticket,
                lateness: 0.0,
            })
        }),
        ("events", |world| {
            let kind = world.crowd.tables[0].kind;
            world.events.pending.push(Event::ClipLoaded { kind, animation: 99, failed: false })
        }),
        ("fields", |world| _ = world.fields.values.insert(Handle::default(), Vec::new())),
        ("slot.0.show", |world| {
            world.crowd.tables[0].item_columns().shows[0]
                .shows
                .edit(0, |show| show.0.mounted = f64::NEG_INFINITY)
        }),
    ];
    let mut world = busy_world();
    let before = world.state_hash();
    world.restore(&busy_world().snapshot()).unwrap();
    for (part, spoil) in cases {
        let mut spoilt = busy_world();
        spoil(&mut spoilt);
        let refusal = world.restore(&spoilt.snapshot()).expect_err(part).to_string();
        assert!(refusal.contains(&format!("holds as {part}")), "{part}: {refusal}");
    }
    assert_eq!(world.state_hash(), before);
}

#[test]
fn attachments_that_form_a_ring_or_share_a_child_are_refused() {
    let holds = |links: &[(u64, u64)]| {
        is_forest(links.iter().map(|link| (Handle::from_bits(link.0), Handle::from_bits(link.1))))
    };
    assert!(holds(&[]) && holds(&[(1, 2), (2, 3), (4, 2), (0, 4)]));
    assert!(!holds(&[(1, 1)]) && !holds(&[(1, 2), (1, 3)]) && !holds(&[(0, 1), (1, 2), (2, 1)]));
}

#[test]
fn an_event_that_awaits_the_next_step_names_its_state_after_the_states_are_reordered() {
    let world_with = |states: [&'static str; 2]| {
        let mut world = World::default();
        let machine = Machine::new(states.map(crate::State::new)).unwrap();
        let kind = world.add_kind(&teem_animation::Character::person(), &machine).unwrap();
        (world, kind)
    };
    let (mut before, kind) = world_with(["rest", "spare"]);
    let (mut after, _) = world_with(["spare", "rest"]);
    before.spawn(kind, [Spawn::at([0.0; 3])]).unwrap();
    after.restore(&before.snapshot()).unwrap();
    after.step(0.1).unwrap();
    assert!(matches!(after.events()[0], Event::StateEntered { state: 1, .. }));
}
