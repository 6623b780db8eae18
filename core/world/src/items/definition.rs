//! Items, checked and baked.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use teem_animation::model::{self, Clip, Node};
use teem_animation::{
    Action, Animation, Character, CharacterSettings, JointMask, Layering, Model, character,
};
use teem_table::placement::Frame;
use teem_table::{Error, Placement};

use super::names::{choose, is_joined};
use super::{Announcement, ItemInput, ItemSettings, ItemState, rifle};
use crate::behaviour::kernel::Watch;
use crate::{Energy, Machine};

/// The indices of an item's shapes.
pub const MAIN: usize = 0;
pub const FIRST_PERSON: usize = 1;
pub const ARMS: usize = 2;
/// How many those are.
pub const SHAPES: usize = 3;

/// An [`Item`] that a world knows, from [`World::add_item`](crate::World::add_item).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ItemId(pub(crate) u32);

teem_table::id_bits!(ItemId(u32));

/// What a transition needs to know of a state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    pub watch: Watch,
    pub spends: u32,
    /// A bit for each announcement that it makes, and for each that it is counted as.
    pub announces: u8,
    pub counts: u8,
    /// Whether a client enters it only when its server says so.
    pub is_announced: bool,
    pub allows_change: bool,
    pub refills: bool,
}

/// One clip of a shape.
#[derive(Debug)]
pub(crate) struct Reel {
    pub name: String,
    /// Its index in the rig.
    pub clip: u32,
    pub duration: f32,
    pub loops: bool,
}

/// One of an item's models, ready to pose.
#[derive(Debug)]
pub(crate) struct Shape {
    pub character: Character,
    pub reels: Vec<Reel>,
    pub ambient: Option<usize>,
    pub spin: Option<usize>,
    /// At rest.
    pub grip: Frame,
    pub muzzle: Option<Node>,
    pub eject: Option<Node>,
}

#[derive(Debug)]
pub(crate) struct ItemData {
    pub settings: ItemSettings,
    pub machine: Machine,
    pub rules: Vec<Rule>,
    /// For each announcement, the state that a client enters.
    pub announced: [Option<u32>; 3],
    pub shapes: [Option<Shape>; SHAPES],
}

/// A weapon, a tool or anything else that is carried. Clones share the data, and only clones compare equal.
#[derive(Clone, Debug)]
pub struct Item(pub(crate) Arc<ItemData>);

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Whether a clip plays over the main one, on just the joints that it moves.
fn is_overlay(clip: &Clip) -> bool {
    ["ambient", "spin"].iter().any(|name| is_joined(&clip.name, [*name]))
        || clip.name.to_lowercase().ends_with("_vis")
}

impl Shape {
    fn new(model: &Model, item: &ItemSettings) -> Result<Self, Error> {
        let mut data = model::data(model).clone();
        let mut settings = CharacterSettings::default();
        settings.scale = Some(1.0);
        settings.facing = Some(0.0);
        settings.keep_origin = true;
        settings.own_actions_only = true;
        let mut reels = Vec::new();
        for (index, clip) in data.clips.iter_mut().enumerate() {
            let name = clip.name.to_lowercase();
            let loops = item.looping_clips.iter().any(|pattern| model::matches(pattern, &name));
            let mut animation = Animation::new(index.to_string(), index.to_string());
            if is_overlay(clip) {
                // Exporters key every joint in every clip.
                clip.tracks.retain(|track| track.moves());
                animation = animation.mask(JointMask::all().keyed_only()).layering(Layering::Over);
            }
            settings.animations.push(animation);
            settings.actions.push(Action::queued(index.to_string(), index.to_string()));
            let name = std::mem::replace(&mut clip.name, index.to_string());
            reels.push(Reel { name, clip: 0, duration: clip.duration(), loops });
        }
        let character = Character::new(&data.finish()?, &settings)?;
        let baked = character::data(&character);
        let actions = &baked.actions.actions[1..];
        for (reel, action) in reels.iter_mut().zip(actions) {
            reel.clip = action.timing.clip;
        }
        let plain = |name| choose(reels.iter().map(|reel| reel.name.as_str()), [""; 2], [name, ""]);
        let skeleton = &baked.model.skeleton;
        Ok(Self {
            ambient: plain("ambient"),
            spin: plain("spin"),
            grip: skeleton.node(&item.grip).map(|node| node.at_rest(skeleton)).unwrap_or_default(),
            muzzle: skeleton.node("muzzlePoint"),
            eject: skeleton.node("ejectPoint"),
            reels,
            character,
        })
    }

    pub fn node(&self, name: &str) -> Option<Node> {
        character::data(&self.character).model.skeleton.node(name)
    }

    /// The clip for a state's, unless the plain one is missing.
    pub fn choose(&self, prefixes: [&str; 2], name: [&str; 2]) -> Option<usize> {
        let names = self.reels.iter().map(|reel| reel.name.as_str());
        choose(names.clone(), [""; 2], name).and(choose(names, prefixes, name))
    }
}

impl ItemData {
    /// The index of the shape that shows, and that shape.
    pub fn shape(&self, is_first_person: bool) -> (usize, &Shape) {
        let is_placed =
            self.settings.uses_eye_node || self.settings.eye_offset != Placement::default();
        match &self.shapes {
            [_, Some(shape), _] if is_first_person && is_placed => (FIRST_PERSON, shape),
            [main, ..] => (MAIN, main.as_ref().expect("there is always a placeholder")),
        }
    }
}

impl Item {
    /// Checks it, and bakes its models' clips.
    pub fn new(mut settings: ItemSettings) -> Result<Self, Error> {
        settings.check()?;
        if settings.states.is_empty() {
            settings.states.push(ItemState::new(""));
        }
        let states: Vec<_> =
            settings.states.iter().map(ItemState::checked).collect::<Result<_, _>>()?;
        let energy = |minimum| Energy { minimum, ..Energy::new(ItemInput::Ammunition as u8, 0.0) };
        let mut machine = Machine {
            carries_remainder: settings.carry_remainder && !settings.classic,
            energy: settings.minimum_energy.map(energy),
            bit_names: &ItemInput::NAMES,
            ..Machine::link(&states, &[])?
        };
        for state in Arc::make_mut(&mut machine.states) {
            state.is_tested_on_entry = settings.classic;
            state.always_drains = settings.classic;
        }
        let announced = Announcement::ALL.map(|which| {
            settings
                .states
                .iter()
                .position(|state| state.announces.contains(&which))
                .map(|at| at as u32)
        });
        let watches = Watch::all(&machine);
        let rule = |(index, state): (usize, &ItemState)| {
            let announces = state.announces.iter().fold(0, |bits, &which| bits | 1 << which as u8);
            let is_announced = announced.contains(&Some(index as u32));
            Rule {
                watch: watches[index],
                spends: state.spends,
                announces,
                counts: if settings.classic && !is_announced { 0 } else { announces },
                is_announced,
                allows_change: state.allows_change,
                refills: state.refills,
            }
        };
        let rules = settings.states.iter().enumerate().map(rule).collect();
        let main = Some(settings.model.clone().unwrap_or_else(rifle::placeholder));
        let [main, first_person, arms] =
            [&main, &settings.first_person_model, &settings.arms_model]
                .map(|model| model.as_ref().map(|model| Shape::new(model, &settings)).transpose());
        let shapes = [main?, first_person?, arms?];
        Ok(Self(Arc::new(ItemData { settings, machine, rules, announced, shapes })))
    }

    /// What it was made from.
    pub fn settings(&self) -> &ItemSettings {
        &self.0.settings
    }

    /// Its states and transitions, to print, draw or check.
    pub fn machine(&self) -> &Machine {
        &self.0.machine
    }
}
