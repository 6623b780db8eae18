//! One carrier in a world of its own, and a gun with nodes and clips to put in its slots.

use serde_json::json;
use teem::{
    CharacterSettings, Equipment, Item, ItemEffect, ItemEvent, ItemId, ItemInput, ItemSettings,
    ItemStatus, JointPose, Keyframes, Model,
};

use crate::gltf_builder::{Gltf, TRIANGLE};
use crate::stage::{Stage, shifted};

pub const TICK: f32 = 0.032;

/// Its joint "slide" carries the muzzle. Each clip is a second long, and holds its joint at its own x.
pub fn gun(clips: &[(&str, &str, f32)]) -> Model {
    let mut file = Gltf::new(json!([
        { "name": "body", "children": [1, 2, 3, 5, 6, 7, 8] },
        { "name": "slide", "children": [4] },
        { "name": "barrels" },
        { "name": "mountPoint", "translation": [0, -0.1, 0] },
        { "name": "muzzlePoint", "translation": [0, 0, 0.5] },
        { "name": "ejectPoint", "translation": [-0.1, 0, 0] },
        { "name": "eyeMount", "translation": [0.2, 0.3, -0.4] },
        { "name": "eye", "translation": [0.2, 0.35, -0.4] },
        { "name": "retractionPoint", "translation": [0, 0, 0.4] },
        { "name": "skin" },
    ]));
    file.skinned(9, &[0, 1, 2], &TRIANGLE);
    clips.iter().fold(file.load(), |model, &(name, joint, x)| {
        // The last frame differs, so that the joint counts as moving.
        let frames = [shifted(x); 9].into_iter().chain([JointPose::default()]);
        model.with_keyframes(&Keyframes::new(name, 10.0).joint(joint, frames)).unwrap()
    })
}

impl Stage {
    pub fn person() -> Self {
        Self::new(&Model::person(), &CharacterSettings::default())
    }

    pub fn equip(&mut self) -> Equipment<'_> {
        self.world.equip(self.handle).unwrap()
    }

    pub fn mount(&mut self, slot: u8, settings: &ItemSettings) -> ItemId {
        let id = self.world.add_item(&Item::new(settings.clone()).unwrap());
        self.equip().mount(slot, id).unwrap();
        id
    }

    pub fn set(&mut self, input: ItemInput, value: bool) {
        self.equip().set_input(0, input, value).unwrap();
    }

    pub fn item(&self) -> ItemStatus<'_> {
        self.world.item_status(self.handle, 0).unwrap().unwrap()
    }

    /// Takes this many steps, and returns their items' events.
    pub fn tick(&mut self, steps: usize, dt: f32) -> Vec<ItemEvent> {
        let mut events = Vec::new();
        for _ in 0..steps {
            self.world.step(dt).unwrap();
            events.extend_from_slice(self.world.item_events());
        }
        events
    }

    pub fn effects(&mut self, steps: usize, dt: f32) -> Vec<ItemEffect> {
        self.tick(steps, dt).into_iter().map(|event| event.effect).collect()
    }

    /// How far along x the slide and the barrels of the first item are drawn.
    pub fn drawn(&mut self) -> [f32; 2] {
        self.pose();
        let joints = self.poses.items().next().unwrap().joints();
        [1, 2].map(|joint| (joints[joint].rows[0][3] * 100.0).round() / 100.0)
    }
}
