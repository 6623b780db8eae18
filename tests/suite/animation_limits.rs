//! Attachments and views keep to their bounds.

use teem::{Character, Handle, Machine, Model, Spawn, View, World};
use teem_animation::model;

/// Fed people whose heads are hard points.
fn people_with_hard_points(count: usize) -> (World, Vec<Handle>) {
    let mut data = model::data(&Model::person()).clone();
    data.skeleton.joints[5].name = Some("HP_top".into());
    let character = Character::new(&data.finish().unwrap(), &Default::default()).unwrap();
    let mut world = World::default();
    let kind = world.add_kind(&character, &Machine::travel()).unwrap();
    let handles = world.spawn(kind, vec![Spawn::at([0.0; 3]).heading(0.0).fed(); count]).unwrap();
    (world, handles)
}

#[test]
fn a_chain_of_attachments_cannot_grow_for_ever() {
    let (mut world, chain) = people_with_hard_points(67);
    for pair in chain[..66].windows(2) {
        world.attach(pair[0], "top", pair[1]).unwrap();
    }
    let refusal = world.attach(chain[65], "top", chain[66]).unwrap_err();
    assert!(refusal.to_string().contains("over 64"), "{refusal}");
    world.step(0.1).unwrap();
}

#[test]
fn a_hard_point_that_is_flung_away_leaves_its_attachment_in_the_world() {
    let (mut world, pair) = people_with_hard_points(2);
    world.attach(pair[0], "top", pair[1]).unwrap();
    let flung = teem::JointPose::default().translation([1e8, 0.0, 0.0]);
    world.animate(pair[0]).unwrap().set_root(flung.matrix()).unwrap();
    world.step(0.1).unwrap();
    assert_eq!(world.status(pair[1]).unwrap().position[0], teem_table::limits::EXTENT);
}

#[test]
fn a_camera_whose_up_is_no_number_is_refused() {
    let view = View::camera([0.0, 2.0, 9.0], [0.0; 3], 1.0, [64, 64]);
    assert!(view.check().is_ok() && view.up([f32::NAN; 3]).check().is_err());
}
