//! Built-in things for people to walk round and sit on. They are boxes, and face +Z.

use glam::Vec3;
use teem_table::source::Source;

use super::{JointDefinition, JointPose, Material, Model, ModelDefinition, PartDefinition, Vertex};

/// Half of a box's width and length, at its bottom and at its top.
type Taper = [[f32; 2]; 2];

/// Adds a box that stands on a point.
fn add_box(part: &mut PartDefinition, foot: [f32; 3], height: f32, taper: Taper) {
    let corner = |level: usize, around: usize| {
        let [across, along] = [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]][around % 4];
        let [width, length] = taper[level];
        Vec3::from(foot) + Vec3::new(across * width, height * level as f32, along * length)
    };
    let sides =
        (0..4).map(|at| [corner(0, at), corner(0, at + 1), corner(1, at + 1), corner(1, at)]);
    let top = [0, 1, 2, 3].map(|at| corner(1, at));
    let bottom = [3, 2, 1, 0].map(|at| corner(0, at));
    for face in sides.chain([top, bottom]) {
        let normal = (face[1] - face[0]).cross(face[2] - face[0]).normalize().into();
        let first = part.vertices.len() as u32;
        let vertex = |corner: Vec3| Vertex { position: corner.into(), normal, ..Vertex::default() };
        part.vertices.extend(face.map(vertex));
        part.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }
}

fn part(name: &str, [red, green, blue]: [f32; 3]) -> PartDefinition {
    let mut part = PartDefinition::new(name, Vec::new(), Vec::new());
    part.material = Material::new([red, green, blue, 1.0]);
    part
}

fn prop(name: &str, parts: Vec<PartDefinition>) -> Model {
    let joints = vec![JointDefinition::new("root", None, JointPose::default())];
    let definition = ModelDefinition { joints, parts, clips: Vec::new() };
    let mut model = definition.checked().expect("the built-in props are valid");
    model.source = Source::built_in(name);
    model.finish().expect("the built-in props are valid")
}

impl Model {
    /// A white car, to tint: 1.8 m wide and 4.2 m long.
    pub fn car() -> Self {
        let mut body = part("body", [0.8; 3]);
        add_box(&mut body, [0.0, 0.22, 0.0], 0.4, [[0.88, 2.05], [0.9, 2.1]]);
        add_box(&mut body, [0.0, 0.62, 0.0], 0.26, [[0.9, 2.1], [0.84, 1.98]]);
        add_box(&mut body, [0.0, 1.36, -0.35], 0.06, [[0.7, 0.78], [0.64, 0.7]]);
        let mut windows = part("windows", [0.03, 0.045, 0.06]);
        add_box(&mut windows, [0.0, 0.88, -0.35], 0.48, [[0.82, 1.3], [0.7, 0.78]]);
        let mut wheels = part("wheels", [0.012; 3]);
        for [x, z] in [[0.8, 1.3], [-0.8, 1.3], [0.8, -1.3], [-0.8, -1.3]] {
            let rim = [[0.11, 0.13], [0.11, 0.32], [0.11, 0.32], [0.11, 0.13]];
            for (level, ends) in rim.array_windows().enumerate() {
                add_box(&mut wheels, [x, 0.21 * level as f32, z], 0.21, *ends);
            }
        }
        prop("car", vec![body, windows, wheels])
    }

    /// A bench for three: 2 m wide and 0.5 m deep. The built-in person sits on it from 0.5 m before its middle.
    pub fn bench() -> Self {
        let mut planks = part("planks", [0.3, 0.15, 0.06]);
        add_box(&mut planks, [0.0, 0.4, 0.02], 0.05, [[1.0, 0.21]; 2]);
        for height in [0.56, 0.73] {
            add_box(&mut planks, [0.0, height, -0.19], 0.13, [[1.0, 0.02]; 2]);
        }
        let mut frame = part("frame", [0.025; 3]);
        for x in [0.85, -0.85] {
            add_box(&mut frame, [x, 0.0, 0.17], 0.4, [[0.025; 2]; 2]);
            add_box(&mut frame, [x, 0.0, -0.23], 0.86, [[0.025, 0.02]; 2]);
        }
        prop("bench", vec![planks, frame])
    }
}
