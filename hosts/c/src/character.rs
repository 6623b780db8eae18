//! Models that have been made ready for a crowd.

use std::ffi::c_char;
use std::sync::OnceLock;

use teem::Character;
use teem::animation::Tracker;
use teem::models::{CharacterSettings, Model};
use teem::poses::JointMatrix;

use crate::actions::TeemActionDefinition;
use crate::arguments::{
    self, Definition, array, array_mut, convert_array, definitions, each, optional_text, output,
    size, text, write_defaults,
};
use crate::columns::TEEM_NONE;
use crate::error::{Outcome, TeemResult, guard};
use crate::geometry::TeemMatrix;
use crate::keep::{Keep, Kept};
use crate::meshes::TeemLooks;
use crate::model::TeemModel;
use crate::poses::TeemJointMatrix;
use crate::registry::{Id, object_id};

/// A model in metres and facing +Z, with its actions chosen and its clips baked. Any number of worlds can use it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemCharacter {
    /// Opaque. 0 is null.
    pub bits: u64,
}
object_id!(TeemCharacter, CharacterObject, "character");

pub(crate) struct CharacterObject {
    pub character: Character,
    info: OnceLock<Kept<TeemCharacterInfo>>,
    pub looks: OnceLock<Kept<TeemLooks>>,
}

impl CharacterObject {
    pub fn new(character: Character) -> Self {
        Self { character, info: OnceLock::new(), looks: OnceLock::new() }
    }
}

/// Turns a joint, such as a head, towards what `teem_aim` gives it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemTracker {
    /// What it is called.
    pub name: *const c_char,
    /// The joint's name.
    pub joint: *const c_char,
}

/// What a character is made of. The defaults work everything out. A clip is given by its name, or its index as text.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemCharacterDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// Metres in a unit of the model. Default 0: 1, unless that gives an unlikely size.
    pub scale: f32,
    /// Instead of `scale`: metres from its lowest point to its highest. Default 0.
    pub height: f32,
    /// With `has_facing`, the way that the model faces, in radians from +Z towards +X.
    pub facing: f32,
    /// Default null: the built-in person's.
    pub model: TeemModel,
    /// The clip to stand with. Default null: found by its name, or else by measuring.
    pub idle: *const c_char,
    /// The clip to walk with. The same.
    pub walk: *const c_char,
    /// The clip to run with. The same.
    pub run: *const c_char,
    /// The clip to wave with. Default null: found by its name.
    pub wave: *const c_char,
    /// Parts to leave out, by name or by a pattern such as "*Shield".
    pub hidden: *const *const c_char,
    /// How many there are.
    pub hidden_count: usize,
    /// Actions of your own. They are matched in order, ahead of the automatic ones.
    pub actions: *const TeemActionDefinition,
    /// How many there are.
    pub action_count: usize,
    /// Its trackers.
    pub trackers: *const TeemTracker,
    /// How many there are.
    pub tracker_count: usize,
    /// Default false: it faces the way that it walks.
    pub has_facing: bool,
    /// Whether to leave out the automatic actions. Default false.
    pub own_actions_only: bool,
    /// Whether the feet of those near a camera follow slopes and stairs. Default false.
    pub plants_feet: bool,
}

impl Definition for TeemCharacterDefinition {
    fn defaults() -> Self {
        use std::ptr::null;
        Self {
            size: size::<Self>(),
            scale: 0.0,
            height: 0.0,
            facing: 0.0,
            model: TeemModel { bits: 0 },
            idle: null(),
            walk: null(),
            run: null(),
            wave: null(),
            hidden: null(),
            hidden_count: 0,
            actions: null(),
            action_count: 0,
            trackers: null(),
            tracker_count: 0,
            has_facing: false,
            own_actions_only: false,
            plants_feet: false,
        }
    }
}

impl TeemCharacterDefinition {
    unsafe fn settings(&self) -> Outcome<CharacterSettings> {
        let clip = |name, place| Outcome::Ok(optional_text(name, place)?.map(str::to_owned));
        let tracker = |tracker: &TeemTracker| {
            Ok(Tracker::look(text(tracker.name, "name")?, text(tracker.joint, "joint")?))
        };
        let mut settings = CharacterSettings::default();
        settings.scale = (self.scale != 0.0).then_some(self.scale);
        settings.height = (self.height != 0.0).then_some(self.height);
        settings.facing = self.has_facing.then_some(self.facing);
        settings.idle = clip(self.idle, "idle")?;
        settings.walk = clip(self.walk, "walk")?;
        settings.run = clip(self.run, "run")?;
        settings.wave = clip(self.wave, "wave")?;
        settings.hide = convert_array(self.hidden, self.hidden_count, "hidden", |&name| {
            Ok(text(name, "name")?.to_owned())
        })?;
        let actions = definitions(self.actions, self.action_count, "actions")?;
        settings.actions = each(actions, "actions", |action| action.own())?;
        settings.trackers = convert_array(self.trackers, self.tracker_count, "trackers", tracker)?;
        settings.own_actions_only = self.own_actions_only;
        settings.plant_feet = self.plants_feet;
        Ok(settings)
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_character_defaults(
    definition: *mut TeemCharacterDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Makes a model ready for a crowd.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_character_create(
    definition: *const TeemCharacterDefinition,
    character: *mut TeemCharacter,
) -> TeemResult {
    guard(|| {
        let character = output(character, "character")?;
        let definition = arguments::definition(definition, "definition")?;
        let model = match definition.model.bits {
            0 => Model::person(),
            _ => definition.model.read(|model| Ok(model.clone()))?,
        };
        let made = Character::new(&model, &definition.settings()?)?;
        character.write(TeemCharacter::create(CharacterObject::new(made)));
        Ok(())
    })
}

/// Frees a character, and all that its descriptions point at. Kinds that were made of it go on working.
#[unsafe(no_mangle)]
pub extern "C" fn teem_character_destroy(character: TeemCharacter) -> TeemResult {
    guard(|| character.destroy())
}

/// One joint of a character's skeleton.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemJoint {
    /// Its name, or "".
    pub name: *const c_char,
    /// The index of an earlier joint, or `TEEM_NONE` for a root.
    pub parent: u32,
    /// From its own space to its parent's, at rest. A root's leads to the character's.
    pub rest: TeemMatrix,
    /// From the mesh's space to its own.
    pub inverse_bind: TeemMatrix,
}

/// One of a character's actions.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemAction {
    /// The automatic ones include "idle", "walk", "run" and "wave".
    pub name: *const c_char,
    /// The name of its clip.
    pub clip: *const c_char,
    /// Seconds.
    pub duration: f32,
}

/// What a character has. Its pointers last until it is destroyed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemCharacterInfo {
    /// In the order of the matrices of a pose.
    pub joints: *const TeemJoint,
    /// How many there are.
    pub joint_count: usize,
    /// In the order that columns, commands and events number them by.
    pub actions: *const TeemAction,
    /// How many there are.
    pub action_count: usize,
    /// How many weights of morph targets a pose has.
    pub slider_count: usize,
    /// What was guessed about its units, its facing and its parts, a line each.
    pub notes: *const c_char,
    /// Metres from its lowest point to its highest, at rest.
    pub height: f32,
    /// Metres from its feet that its skin never gets beyond, for culling.
    pub reach: f32,
}

impl TeemCharacterInfo {
    fn of(character: &Character, keep: &mut Keep) -> Self {
        let joints: Vec<_> = (character.skeleton())
            .map(|joint| TeemJoint {
                name: keep.text(joint.name.unwrap_or_default()),
                parent: joint.parent.map_or(TEEM_NONE, |parent| parent as u32),
                rest: joint.rest.into(),
                inverse_bind: joint.inverse_bind.into(),
            })
            .collect();
        let actions: Vec<_> = (character.actions().iter())
            .map(|action| TeemAction {
                name: keep.text(&action.name),
                clip: keep.text(&action.clip),
                duration: action.duration,
            })
            .collect();
        Self {
            joint_count: joints.len(),
            joints: keep.array(joints),
            action_count: actions.len(),
            actions: keep.array(actions),
            slider_count: character.slider_count(),
            notes: keep.text(&character.notes().join("\n")),
            height: character.height(),
            reach: character.reach(),
        }
    }
}

/// Tells of a character's skeleton and its actions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_character_info(
    character: TeemCharacter,
    info: *mut TeemCharacterInfo,
) -> TeemResult {
    guard(|| {
        character.read(|object| {
            let describe = || Kept::new(|keep| TeemCharacterInfo::of(&object.character, keep));
            output(info, "info")?.write(object.info.get_or_init(describe).value);
            Ok(())
        })
    })
}

/// Turns the skinning matrices of one pose into each joint's transform within its parent, to hand a character to your own animator
/// or to hang something from a joint. Both arrays have `joint_count` items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_character_local_transforms(
    character: TeemCharacter,
    pose: *const TeemJointMatrix,
    transforms: *mut TeemMatrix,
    joint_count: usize,
) -> TeemResult {
    guard(|| {
        // Teem's own are aligned to 16 bytes, and a caller's need not be.
        let pose: Vec<JointMatrix> =
            bytemuck::pod_collect_to_vec(array(pose, joint_count, "pose")?);
        let transforms =
            bytemuck::cast_slice_mut(array_mut(transforms, joint_count, "transforms")?);
        character.read(|object| Ok(object.character.local_transforms(&pose, transforms)?))
    })
}
