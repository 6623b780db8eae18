//! One character in a world of its own, and small rigs to put there.

use glam::{Mat4, Vec3};
use serde_json::{Value, json};
use teem::{
    Animate, Character, CharacterSettings, Event, Handle, JointMatrix, JointPose, Keyframes,
    KindId, Machine, Model, Poses, Spawn, View, World, WorldSettings,
};

use crate::gltf_builder::{Gltf, TRIANGLE};

/// Joints at the origin with these names and parents, and a mesh with the sliders "smile" and "blink".
pub fn rig_file(joints: &[(&str, Option<usize>)]) -> Gltf {
    let children = |parent| {
        (0..joints.len()).filter(|&child| joints[child].1 == Some(parent)).collect::<Vec<_>>()
    };
    let nodes = joints
        .iter()
        .enumerate()
        .map(|(index, joint)| json!({ "name": joint.0, "children": children(index) }));
    let mut file = Gltf::new(nodes.chain([json!({ "name": "skin" })]).collect::<Value>());
    let mesh = file.skinned(joints.len(), &(0..joints.len()).collect::<Vec<_>>(), &TRIANGLE);
    let targets = [[0.0, 0.5, 0.0], [0.0, 0.0, 0.5]]
        .map(|shift| json!({ "POSITION": file.floats(&[[0.0; 3], [0.0; 3], shift]) }));
    file.json["meshes"][mesh]["primitives"][0]["targets"] = json!(targets);
    file.json["meshes"][mesh]["extras"] = json!({ "targetNames": ["smile", "blink"] });
    file
}

/// "root", which carries "arm" and "leg". The arm carries "hand".
pub fn rig(clips: impl IntoIterator<Item = Keyframes>) -> Model {
    let model =
        rig_file(&[("root", None), ("arm", Some(0)), ("hand", Some(1)), ("leg", Some(0))]).load();
    clips.into_iter().fold(model, |model, clip| model.with_keyframes(&clip).unwrap())
}

pub fn shifted(x: f32) -> JointPose {
    JointPose::default().translation([x, 0.0, 0.0])
}

/// A clip of this many seconds, at 10 frames a second, that holds every joint of [`rig`] at `x` from its parent.
pub fn held(name: &str, x: f32, seconds: f32) -> Keyframes {
    let frames = || vec![shifted(x); (seconds * 10.0).round() as usize];
    ["root", "arm", "hand", "leg"]
        .into_iter()
        .fold(Keyframes::new(name, 10.0), |clip, joint| clip.joint(joint, frames()))
}

/// Settings that guess nothing.
pub fn as_it_is() -> CharacterSettings {
    let mut settings = CharacterSettings::default();
    settings.scale = Some(1.0);
    settings.facing = Some(0.0);
    settings.keep_origin = true;
    settings.own_actions_only = true;
    settings
}

pub fn matrix(joint: &JointMatrix) -> Mat4 {
    let [x, y, z] = joint.rows;
    Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose()
}

#[track_caller]
pub fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

pub struct Stage {
    pub model: Model,
    pub character: Character,
    pub world: World,
    pub kind: KindId,
    pub handle: Handle,
    pub poses: Poses,
}

impl Stage {
    pub fn new(model: &Model, settings: &CharacterSettings) -> Self {
        Self::on(None, model, settings, Spawn::at([0.0; 3]))
    }

    pub fn on(
        level: Option<teem::Level>,
        model: &Model,
        settings: &CharacterSettings,
        spawn: Spawn,
    ) -> Self {
        let character = Character::new(model, settings).unwrap();
        let mut world_settings = WorldSettings::default();
        world_settings.threads = 1;
        world_settings.level = level;
        let mut world = World::new(&world_settings).unwrap();
        let kind = world.add_kind(&character, &Machine::travel()).unwrap();
        let handle = world.spawn(kind, [spawn.scale(1.0)]).unwrap()[0];
        Self { model: model.clone(), character, world, kind, handle, poses: Poses::default() }
    }

    pub fn animate(&mut self) -> Animate<'_> {
        self.world.animate(self.handle).unwrap()
    }

    /// Takes this many steps, and returns their events but for those of the state machine.
    pub fn run(&mut self, steps: usize, dt: f32) -> Vec<Event> {
        let mut events = Vec::new();
        for _ in 0..steps {
            self.world.step(dt).unwrap();
            events.extend(
                self.world
                    .events()
                    .iter()
                    .filter(|event| !matches!(event, Event::StateEntered { .. })),
            );
        }
        events
    }

    pub fn pose(&mut self) -> &teem::PoseBatch {
        self.world.pose(&View::only(&[self.handle]), &mut self.poses).unwrap();
        self.poses.batches().next().unwrap()
    }

    fn joint(&self, name: &str) -> teem::JointInfo {
        self.model.joints().into_iter().find(|joint| joint.name.as_deref() == Some(name)).unwrap()
    }

    /// A joint's skinning matrix.
    pub fn skin(&mut self, name: &str) -> Mat4 {
        let index = self.joint(name).index;
        matrix(&self.pose().joints()[index])
    }

    /// Where a joint is in the world.
    pub fn position(&mut self, name: &str) -> Vec3 {
        let in_model = self.skin(name).transform_point3(self.joint(name).bind_position.into());
        self.pose().instances()[0].transform_point(in_model).into()
    }

    /// How far along x each joint of [`rig`] is from its parent.
    pub fn shifts(&mut self) -> [f32; 4] {
        let [root, arm, hand, leg] =
            ["root", "arm", "hand", "leg"].map(|joint| self.skin(joint).w_axis.x);
        [root, arm - root, hand - arm, leg - root].map(|shift| (shift * 1e4).round() / 1e4)
    }

    /// The name and the weight of each action in play.
    pub fn weights(&self) -> Vec<(&str, f32)> {
        let weights = self.world.action_weights(self.handle).unwrap();
        weights
            .map(|entry| {
                (
                    self.character.actions()[entry.action as usize].name.as_str(),
                    (entry.weight * 1e3).round() / 1e3,
                )
            })
            .collect()
    }

    pub fn status(&self) -> teem::Status<'_> {
        self.world.status(self.handle).unwrap()
    }
}
