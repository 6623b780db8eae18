//! Characters that share a model and a state machine.

use bytemuck::Contiguous;
use teem::Machine;
use teem::world::KindId;

use crate::arguments::{
    self, Definition, choice, definitions, each, hand_over, output, size, write_defaults,
};
use crate::character::{CharacterObject, TeemCharacter};
use crate::error::{Outcome, TeemResult, guard};
use crate::registry::{Id, world_id};
use crate::states::TeemStateDefinition;
use crate::world::{TeemWorld, WorldObject};

/// Those in one world who look alike and run the same state machine.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemKind {
    /// Opaque. 0 is null.
    pub bits: u64,
}
world_id!(TeemKind, KindId, "kind");

/// A state machine that is built in.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemMachine {
    /// Two states: going, and arrived.
    Travel = 0,
    /// Walks for a while, pauses, walks on, stops to wave, and starts again.
    Stroll = 1,
}

/// What a kind looks like, and how it behaves.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemKindDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// A `TeemMachine`, which counts if there are no `states`. Default `TEEM_MACHINE_TRAVEL`.
    pub machine: u32,
    /// The world shares it, so it may be destroyed at once. Default null: the built-in person.
    pub character: TeemCharacter,
    /// A machine of your own, of up to 1,024 states. It starts in the first.
    pub states: *const TeemStateDefinition,
    /// How many there are.
    pub state_count: usize,
}

impl Definition for TeemKindDefinition {
    fn defaults() -> Self {
        Self {
            size: size::<Self>(),
            machine: TeemMachine::Travel as u32,
            character: TeemCharacter { bits: 0 },
            states: std::ptr::null(),
            state_count: 0,
        }
    }
}

impl TeemKindDefinition {
    unsafe fn machine(&self, object: &WorldObject) -> Outcome<Machine> {
        let states = definitions(self.states, self.state_count, "states")?;
        let built_in = choice(self.machine, "machine")?;
        if !states.is_empty() {
            return Ok(Machine::new(each(states, "states", |state| state.own(object))?)?);
        }
        Ok(match built_in {
            TeemMachine::Travel => Machine::travel(),
            TeemMachine::Stroll => Machine::stroll(),
        })
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_kind_defaults(
    definition: *mut TeemKindDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Adds a kind to spawn. Each is stepped and posed in batches of its own, so prefer few.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_kind_add(
    world: TeemWorld,
    definition: *const TeemKindDefinition,
    kind: *mut TeemKind,
) -> TeemResult {
    guard(|| {
        let kind = output(kind, "kind")?;
        let definition = arguments::definition(definition, "definition")?;
        let character = match definition.character.bits {
            0 => teem::Character::person(),
            _ => definition.character.read(|object| Ok(object.character.clone()))?,
        };
        world.change(|object| {
            let machine = definition.machine(object)?;
            kind.write(object.world_mut().add_kind(&character, &machine)?.into());
            object.is_extended = true;
            Ok(())
        })
    })
}

/// Removes a kind, and despawns everyone who is of it.
#[unsafe(no_mangle)]
pub extern "C" fn teem_kind_remove(world: TeemWorld, kind: TeemKind) -> TeemResult {
    world.edit(|world| Ok(world.remove_kind(kind.own()?)?))
}

/// Lists a world's kinds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_kinds(
    world: TeemWorld,
    kinds: *mut TeemKind,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    world.query(|world| {
        let all: Vec<TeemKind> = world.kinds().map(TeemKind::from).collect();
        hand_over(all.into_iter(), kinds, "kinds", capacity, count)
    })
}

/// Gives you what a kind looks like, as a character that you must destroy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_kind_character(
    world: TeemWorld,
    kind: TeemKind,
    character: *mut TeemCharacter,
) -> TeemResult {
    world.query(|world| {
        let character = output(character, "character")?;
        let object = CharacterObject::new(world.character(kind.own()?)?.clone());
        character.write(TeemCharacter::create(object));
        Ok(())
    })
}
