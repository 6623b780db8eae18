//! Changes to characters that no column makes.

use bytemuck::Contiguous;
use teem::Command;

use crate::arguments::{array, choice};
use crate::error::{Failure, Outcome, TeemResult};
use crate::geometry::{TeemHandle, TeemVec3, colour};
use crate::goals::TeemGoal;
use crate::world::TeemWorld;

/// What a command does.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemCommandKind {
    /// Starts `goal` afresh, even if it has that one already.
    SetGoal = 0,
    /// Plays the action whose index is `bits`.
    PlayAction = 1,
    /// Stops the action whose index is `bits`.
    StopAction = 2,
    /// Sets the input whose number is `bits`, 0 to 15, to `is_on`.
    SetInput = 3,
    /// Replaces its tint by `bits`, as sRGB in 0xRRGGBB.
    SetTint = 4,
    /// Replaces the parts that are not drawn by `bits`.
    HideParts = 5,
    /// Gives it `other` as its target, in place of any that its states find. A handle of all zeros takes that back.
    SetTarget = 6,
    /// With `is_on`, it faces `radians` wherever it goes. Without, it faces the way that it goes again.
    SetFacing = 7,
    /// Adds the velocity `vector`, which dies away within a second.
    Push = 8,
    /// With `is_on`, it gives way to nobody while it has nowhere to go.
    StandGround = 9,
    /// Takes it out of its formation.
    BreakAway = 10,
    /// Takes it over, as for a player. It keeps the velocity that you write, slides along walls, and others go round it.
    TakeControl = 11,
    /// Has one whom you have taken over get to the position `vector` in the next step, whatever is in the way.
    MoveTo = 12,
    /// Gives one whom you have taken over back to its states and its goal.
    GiveBack = 13,
}

/// A change to one character. Its kind says which fields count.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemCommand {
    /// A `TeemCommandKind`.
    pub kind: u32,
    /// Whom it is for.
    pub character: TeemHandle,
    /// An index, a colour or a set of bits.
    pub bits: u32,
    /// From +Z towards +X.
    pub radians: f32,
    /// A position or a velocity.
    pub vector: TeemVec3,
    /// A second character.
    pub other: TeemHandle,
    /// A goal.
    pub goal: TeemGoal,
    /// Whether to turn something on.
    pub is_on: bool,
}

/// The number of an input, which Teem then holds to its own range.
pub(crate) fn input_bit(number: u32, name: &str) -> Outcome<u8> {
    u8::try_from(number)
        .map_err(|_| Failure::invalid(name, format!("is {number}, but must be from 0 to 15")))
}

impl TeemCommand {
    fn own(&self) -> Outcome<Command> {
        Ok(match choice(self.kind, "kind")? {
            TeemCommandKind::SetGoal => Command::SetGoal(self.goal.own()?),
            TeemCommandKind::PlayAction => Command::PlayAction(self.bits),
            TeemCommandKind::StopAction => Command::StopAction(self.bits),
            TeemCommandKind::SetInput => {
                Command::SetInput(input_bit(self.bits, "bits")?, self.is_on)
            }
            TeemCommandKind::SetTint => Command::SetTint(colour(self.bits)),
            TeemCommandKind::HideParts => Command::HideParts(self.bits),
            TeemCommandKind::SetTarget => Command::SetTarget(self.other.optional()),
            TeemCommandKind::SetFacing => Command::SetFacing(self.is_on.then_some(self.radians)),
            TeemCommandKind::Push => Command::Push(self.vector.into()),
            TeemCommandKind::StandGround => Command::StandGround(self.is_on),
            TeemCommandKind::BreakAway => Command::BreakAway,
            TeemCommandKind::TakeControl => Command::TakeControl,
            TeemCommandKind::MoveTo => Command::MoveTo(self.vector.into()),
            TeemCommandKind::GiveBack => Command::GiveBack,
        })
    }
}

/// Applies commands in order. One that is refused, as for a character who has gone, does not stop the rest. The result is then that
/// of the first such, and its place has its index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_apply(
    world: TeemWorld,
    commands: *const TeemCommand,
    count: usize,
) -> TeemResult {
    world.edit(|world| {
        let mut outcome = Ok(());
        for (index, command) in array(commands, count, "commands")?.iter().enumerate() {
            let applied =
                command.own().and_then(|own| Ok(world.apply(command.character.into(), own)?));
            outcome = outcome.and(applied.map_err(|failure| failure.within("commands", index)));
        }
        outcome
    })
}
