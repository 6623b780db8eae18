//! The built-in rifle and the placeholder, both generated.

use glam::{DAffine3, DVec3, Vec3};
use teem_animation::model::{
    Joint, Material, ModelData, Part, Skeleton, Socket, Transform, Vertex,
};
use teem_animation::{JointPose, Keyframes, Model};
use teem_table::source::Source;

use super::{Announcement, ItemInput, ItemSettings, ItemState, Light, LightKind, Recoil};

const WOOD: [f32; 3] = [0.16, 0.065, 0.022];
const STEEL: [f32; 3] = [0.035, 0.038, 0.045];
const FLAME: [f32; 3] = [1.0, 0.72, 0.2];
const MUZZLE: [f32; 3] = [0.0, 0.075, 0.68];
/// The size of the flash while it does not show.
const UNLIT: f32 = 0.001;

/// A tapered box: its joint and colour, and the middle and the half-width and half-height of each end.
type Bar = (u16, [f32; 3], [([f32; 3], [f32; 2]); 2]);

/// The grip is at the origin.
const RIFLE: [Bar; 10] = [
    (0, WOOD, [([0.0, 0.025, -0.27], [0.018, 0.06]), ([0.0, 0.055, -0.05], [0.016, 0.026])]),
    (0, STEEL, [([0.0, 0.065, -0.05], [0.02, 0.03]), ([0.0, 0.065, 0.2], [0.02, 0.03])]),
    (0, WOOD, [([0.0, -0.01, -0.03], [0.014, 0.05]), ([0.0, 0.0, 0.015], [0.014, 0.045])]),
    (0, WOOD, [([0.0, 0.062, 0.2], [0.022, 0.027]), ([0.0, 0.068, 0.44], [0.017, 0.02])]),
    (0, STEEL, [([0.0, 0.075, 0.44], [0.01, 0.01]), (MUZZLE, [0.009, 0.009])]),
    (0, STEEL, [([0.0, 0.1, 0.62], [0.003, 0.016]), ([0.0, 0.095, 0.645], [0.003, 0.011])]),
    (1, STEEL, [([0.0, -0.02, 0.09], [0.012, 0.06]), ([0.0, -0.01, 0.15], [0.012, 0.055])]),
    (2, STEEL, [([-0.03, 0.08, 0.1], [0.014, 0.007]), ([-0.03, 0.08, 0.12], [0.014, 0.007])]),
    (3, FLAME, [(MUZZLE, [0.008, 0.008]), ([0.0, 0.075, 0.76], [0.05, 0.05])]),
    (3, FLAME, [([0.0, 0.075, 0.76], [0.05, 0.05]), ([0.0, 0.075, 1.02], [0.002, 0.002])]),
];

fn part(bars: &[Bar]) -> Part {
    let mut vertices = Vec::new();
    let mut indices = Vec::new();
    for &(joint, [red, green, blue], ends) in bars {
        let corner = |index: usize| {
            let (middle, [across, up]) = ends[index / 4];
            let [x, y] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]][index % 4];
            Vec3::from(middle) + Vec3::new(x * across, y * up, 0.0)
        };
        for face in
            [[3, 2, 1, 0], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]
        {
            let [a, b, c, d] = face.map(corner);
            indices.extend([0, 1, 2, 0, 2, 3].map(|index| vertices.len() as u32 + index));
            vertices.extend([a, b, c, d].map(|position| Vertex {
                position: position.into(),
                normal: (c - a).cross(d - b).normalize().into(),
                joints: [joint, 0, 0, 0],
                colour: [red, green, blue, 1.0].map(|part| (part * 65_535.0) as u16),
                ..Vertex::default()
            }));
        }
    }
    Part { name: "body".into(), vertices, indices, ..Part::default() }
}

fn model(name: &str, joints: Vec<Joint>, bars: &[Bar], sockets: &[(&str, [f32; 3])]) -> Model {
    let socket = |&(name, position): &(&str, [f32; 3])| Socket {
        name: name.into(),
        joint: Some(0),
        offset: DAffine3::from_translation(Vec3::from(position).as_dvec3()),
    };
    let data = ModelData {
        skin_joints: (0..joints.len()).collect(),
        skeleton: Skeleton { joints, sockets: sockets.iter().map(socket).collect() },
        parts: vec![part(bars)],
        materials: vec![Material::default()],
        source: Source::built_in(name),
        ..ModelData::default()
    };
    data.finish().expect("the built-in models are valid")
}

/// A plain bar, for an item that has no model.
pub(super) fn placeholder() -> Model {
    let bar =
        (0, [0.25; 3], [([0.0, 0.06, -0.15], [0.025, 0.04]), ([0.0, 0.07, 0.5], [0.015, 0.02])]);
    model("placeholder", vec![Joint::default()], &[bar], &[("muzzlePoint", [0.0, 0.07, 0.5])])
}

fn rifle() -> Model {
    let joint = |(node, name): (usize, &str)| {
        let is_flash = name == "flash";
        let size = if is_flash { UNLIT } else { 1.0 };
        let translation = if is_flash { Vec3::from(MUZZLE).as_dvec3() } else { DVec3::ZERO };
        Joint {
            name: Some(name.into()),
            node,
            parent: (node > 0).then_some(0),
            rest: Transform {
                translation,
                scale: DVec3::splat(size.into()),
                ..Transform::default()
            },
            inverse_bind: DAffine3::from_translation(-translation),
            ..Joint::default()
        }
    };
    let joints = ["body", "magazine", "bolt", "flash"].into_iter().enumerate().map(joint).collect();
    let sockets = [("muzzlePoint", MUZZLE), ("ejectPoint", [-0.025, 0.085, 0.07])];
    let moved = |offset: [f32; 3]| JointPose::default().translation(offset);
    let clips = [
        Keyframes::new("fire", 20.0)
            .joint("bolt", [0.0, -0.07, -0.03, 0.0, 0.0].map(|z| moved([0.0, 0.0, z]))),
        Keyframes::new("reload", 5.0).joint(
            "magazine",
            [0.0, 0.0, 0.0, -0.08, -0.25, -0.25, -0.08, 0.0, 0.0, 0.0]
                .map(|y| moved([0.0, y, 0.0])),
        ),
        Keyframes::new("fire_vis", 20.0).joint(
            "flash",
            [1.0, 0.6, UNLIT, UNLIT, UNLIT].map(|size| moved(MUZZLE).scale([size; 3])),
        ),
    ];
    let bare = model("rifle", joints, &RIFLE, &sockets);
    let mut data = teem_animation::model::data(&bare).clone();
    data.clips = clips.iter().flat_map(|clip| clip.clip(&data)).collect();
    // The flash is dark at both ends, since a state that is left rewinds it.
    for track in &mut data.clips[2].tracks {
        let dark = track.values[track.values.len() - 2];
        track.values = [dark]
            .into_iter()
            .chain(track.values[..track.values.len() - 1].iter().copied())
            .collect();
    }
    data.finish().expect("the built-in models are valid")
}

impl ItemSettings {
    /// The built-in rifle: eight rounds, one every 0.9 s, and a reload of 2.2 s. The built-in person has
    /// the clips to carry it, which [`Item::add_actions`](crate::Item::add_actions) finds.
    pub fn rifle() -> Self {
        use ItemInput::{Ammunition, Trigger};
        let named = |name: &str| Some(name.to_owned());
        let states = vec![
            ItemState::new("draw").after(0.3, "ready"),
            ItemState::new("ready").when(Trigger, true, "check"),
            ItemState::new("check")
                .when(Ammunition, true, "fire")
                .when(Ammunition, false, "reload"),
            ItemState {
                announces: vec![Announcement::Fire],
                spends: 1,
                allows_change: false,
                script: named("onFire"),
                sound: named("shot"),
                emitter: named("smoke"),
                emitter_time: 0.1,
                ejects_shell: true,
                recoil: Some(Recoil::Light),
                clip: named("fire"),
                flashes: true,
                ..ItemState::new("fire").after(0.2, "recover")
            },
            ItemState { clip: named("fire"), ..ItemState::new("recover").after(0.7, "ready") },
            ItemState {
                announces: vec![Announcement::Reload],
                refills: true,
                sound: named("reload"),
                clip: named("reload"),
                carrier_action: named("reload"),
                fits_carrier_action: true,
                ..ItemState::new("reload").after(2.2, "ready").when(Ammunition, false, "empty")
            },
            ItemState::new("empty").when(Ammunition, true, "ready"),
        ];
        let flare =
            Light { colour: [1.0, 0.7, 0.3, 1.0], radius: 4.0, duration: 0.1, ..Light::default() };
        Self {
            states,
            model: Some(rifle()),
            carrier_prefix: "rifle".into(),
            magazine: Some(8),
            mass: 4.0,
            casing: named("brass"),
            shell_speed: 3.0,
            light: Some(Light { kind: LightKind::Fire, ..flare }),
            ..Self::new("rifle")
        }
    }
}
