use std::collections::HashMap;

use glam::{Vec3, Vec3Swizzles};
use teem_animation::model::{self, Vertex};
use teem_animation::person::wardrobe::Paint;
use teem_animation::{Character, Model};
use teem_navigation::Goal;
use teem_table::testing::assert_near;

use crate::{Command, Machine, Poses, Spawn, View, World};

#[test]
fn the_skin_is_one_closed_surface_that_faces_outwards() {
    let model = Model::person();
    let part = &model::data(&model).parts[0];
    let mut edges = HashMap::new();
    let mut volume = 0.0;
    for triangle in part.indices.as_chunks::<3>().0 {
        let corners = triangle.map(|index| Vec3::from(part.vertices[index as usize].position));
        volume += corners[0].dot(corners[1].cross(corners[2])) / 6.0;
        // Adding zero turns −0 into 0, so that equal corners have equal bits.
        let bits = corners.map(|corner| (corner + 0.0).to_array().map(f32::to_bits));
        (0..3).for_each(|edge| *edges.entry([bits[edge], bits[(edge + 1) % 3]]).or_insert(0) += 1);
    }
    assert!(edges.values().all(|&count| count == 1));
    // Only the eyes, brows and mouth, which lie on top, have open edges.
    let on_face = |[_, y, z]: [f32; 3]| (1.55..1.67).contains(&y) && z > 0.08;
    assert!(edges.keys().all(|&[from, to]| edges.contains_key(&[to, from]) || on_face(from.map(f32::from_bits))));
    assert!((0.055..0.085).contains(&volume), "{volume} m³");
    assert!(part.indices.len() / 3 < 1600);
}

#[test]
fn the_measured_speeds_are_those_that_the_clips_were_made_for() {
    let person = Character::person();
    let names: Vec<_> = person.actions().iter().map(|action| action.name.as_str()).collect();
    assert_eq!(
        names,
        [
            "run",
            "walk",
            "wave",
            "turn left",
            "turn right",
            "idle",
            "step back",
            "step left",
            "step right"
        ]
    );
    assert_near(person.actions()[0].natural_speed.unwrap(), 3.4, 0.07);
    assert_near(person.actions()[1].natural_speed.unwrap(), 1.34, 0.02);
    assert!(person.actions().iter().all(|action| action.fast));
    assert_near(person.height(), 1.75, 0.01);
}

/// The mean speed, in the world, of the points of the soles that are on the ground.
fn slide(spawn: Spawn, face: Option<f32>, ticks: std::ops::Range<usize>) -> f32 {
    const DT: f32 = 1.0 / 120.0;
    let mut world = World::default();
    let model = Model::person();
    let mut poses = Poses::default();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let handle = world.spawn(kind, [spawn]).unwrap()[0];
    if let Some(heading) = face {
        world.apply(handle, Command::Face(heading)).unwrap();
    }
    let is_sole =
        |vertex: &&Vertex| vertex.position[1] == 0.0 && vertex.dye == Paint::Sole.resolve().0;
    let soles: Vec<&Vertex> =
        model::data(&model).parts[0].vertices.iter().filter(is_sole).collect();
    let frame = |_| {
        world.step(DT).unwrap();
        world.pose(&View::default(), &mut poses).unwrap();
        let batch = poses.batches().next().unwrap();
        let place = |vertex: &&Vertex| {
            batch.joints()[usize::from(vertex.joints[0])].transform_point(vertex.position)
        };
        soles
            .iter()
            .map(|vertex| Vec3::from(batch.instances()[0].transform_point(place(vertex))))
            .collect()
    };
    let frames: Vec<Vec<Vec3>> = (0..ticks.end).map(frame).skip(ticks.start).collect();
    assert!(
        frames.iter().flatten().all(|point| point.y > -0.012),
        "a foot goes through the ground"
    );
    let steps = frames.windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1]));
    let planted = steps.filter(|(from, to)| from.y.max(to.y) < 0.003);
    let speeds: Vec<f32> = planted.map(|(from, to)| from.xz().distance(to.xz()) / DT).collect();
    assert!(speeds.len() > 2 * frames.len(), "the feet are hardly ever down");
    speeds.iter().sum::<f32>() / speeds.len() as f32
}

#[test]
fn planted_feet_do_not_slide_at_any_speed_or_size() {
    for (speed, scale) in [(0.8, 1.0), (1.34, 0.9), (1.9, 1.1), (2.8, 1.0), (5.0, 1.05)] {
        let slide = slide(
            Spawn::at([0.0; 3]).goal(Goal::Direction([1.0, 1.0])).speed(speed).scale(scale),
            None,
            360..720,
        );
        assert!(slide < 0.05 * speed, "{slide} m/s at {speed} m/s");
    }
}

#[test]
fn planted_feet_do_not_slide_while_standing_or_turning() {
    assert!(slide(Spawn::at([0.0; 3]), None, 0..600) < 0.005);
    for heading in [3.0, -3.0] {
        // Feet that turned with the body would move at about 0.3 m/s.
        assert!(slide(Spawn::at([0.0; 3]), Some(heading), 36..170) < 0.03);
    }
}
