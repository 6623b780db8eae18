//! Changing one character, at once or from another thread.

use crossbeam::channel::Sender;
use teem_animation::Queuing;
pub(crate) use teem_animation::pose::Look;
use teem_navigation::route::Goal;
use teem_simd::maths::wrap_angle;
use teem_table::error::{Error, check_range, invalid};
use teem_table::placement::check_position;
use teem_table::{Handle, Location, limits};

use super::movement::passes::{mesh_of, stand};
use super::table::Drive;
use super::{Animate, World};
use crate::Machine;
use crate::feeds::{Filtering, Gap, Mark, Sample};
use crate::items::{ItemId, ItemInput};
use crate::world::State;

/// A change to one character.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// Gives it a new goal. Not for fed characters.
    SetGoal(Goal),
    /// Sets its preferred speed, 0 to 1,000 metres per second. Not for fed characters.
    SetSpeed(f32),
    /// Turns it, while it stands, to a heading in radians from +Z towards +X, up to 10,000
    /// either way. Not for fed characters.
    Face(f32),
    /// Sets the radians that it looks up, and that its left side is raised, each up to 10,000 either way.
    /// A fed character's samples replace the first.
    Tilt(f32, f32),
    /// Plays the action with this index in [`Character::actions`](teem_animation::Character::actions).
    PlayAction(u32),
    /// Stops the action with this index, as [`Animate::stop_action`](crate::Animate::stop_action) does.
    StopAction(u32),
    /// Sets or clears one of its machine's input bits, 0 to 15.
    SetInput(u8, bool),
    /// Replaces the capability bits that the game gives its action matcher.
    SetCapabilities(u32),
    /// Puts it at rest at a position, in metres within 20 km of the origin on each axis.
    /// A fed character forgets its samples.
    Teleport([f32; 3]),
    /// Tells where it was. Only for fed characters.
    Sample(Sample),
    /// Changes its filter. Within the avatar family its history, latency and marks carry over. Otherwise the
    /// new filter starts from the newest sample. Only for fed characters.
    SetFilter(Filtering),
    /// Sets the seconds by which it is shown in the past, 0 to 60. It adapts from there.
    /// Only for fed characters.
    SetLatency(f32),
    /// Tells of a move between its samples, so that it is played when it happened. Only for fed characters.
    Gap(Gap),
    /// Sets a mark on its playback timeline. Only for fed characters.
    Mark(Mark),
    /// Replaces its [groups](crate::Spawn::groups).
    SetGroups(u32),
    /// Mounts an item in a slot, 0 to 3, as [`Equipment::mount`](crate::Equipment::mount) does, or with `None` unmounts.
    Mount(u8, Option<ItemId>),
    /// Sets an input of the item in a slot, as [`Equipment::set_input`](crate::Equipment::set_input) does.
    SetItemInput(u8, ItemInput, bool),
    /// Replaces its [tint](crate::Spawn::tint).
    SetTint([u8; 3]),
    /// Replaces the [parts](crate::Spawn::hide_parts) of it that are not drawn.
    HideParts(u32),
    /// Removes it.
    Despawn,
}

/// Sends commands to a world from any thread. They are applied when its next step starts,
/// and any number can wait until then.
#[derive(Clone, Debug)]
pub struct CommandSender(Sender<(Handle, Command)>);

impl CommandSender {
    /// Queues a command. Returns `false` if the world is gone. If the step refuses it, the reason
    /// is in [`World::refused`].
    pub fn send(&self, handle: Handle, command: Command) -> bool {
        self.0.send((handle, command)).is_ok()
    }
}

impl World {
    /// Changes a character now.
    #[inline]
    pub fn apply(&mut self, handle: Handle, command: Command) -> Result<(), Error> {
        self.state.apply(handle, command)
    }

    /// A way to send commands from other threads.
    pub fn sender(&self) -> CommandSender {
        CommandSender(self.queue.0.clone())
    }

    /// The sent commands that the last step could not apply, and why.
    pub fn refused(&self) -> &[(Handle, Error)] {
        &self.state.refused
    }
}

impl State {
    /// Changes a character's look, if it is there.
    pub(crate) fn edit_look(&mut self, handle: Handle, change: impl FnOnce(Look) -> Look) {
        if let Ok(Location { table, row }) = self.slots.find(handle) {
            let (table, row) = (&mut self.tables[table as usize], row as usize);
            table.set_look(row, change(table.look(row)));
        }
    }

    pub(crate) fn apply(&mut self, handle: Handle, command: Command) -> Result<(), Error> {
        let location @ Location { table, row } = self.slots.find(handle)?;
        if let Command::SetGoal(goal) = &command {
            self.check_goal(goal)?;
        }
        let (table, row) = (&mut self.tables[table as usize], row as usize);
        match (command, &mut table.drive) {
            (Command::Sample(sample), _) => self.feed(handle, sample)?,
            (Command::SetFilter(filtering), _) => self.set_filtering(handle, filtering)?,
            (Command::SetLatency(seconds), _) => self.set_latency(handle, seconds)?,
            (Command::Gap(gap), _) => self.add_gap(handle, gap)?,
            (Command::Mark(mark), _) => self.add_mark(handle, mark)?,
            (Command::SetTint(colour), _) => table.set_look(row, table.look(row).tinted(colour)),
            (Command::HideParts(hidden_parts), _) => {
                table.set_look(row, Look { hidden_parts, ..table.look(row) })
            }
            (Command::SetGroups(groups), _) => {
                table.standings.edit(row, |standing| standing.groups = groups)
            }
            (Command::Mount(slot, Some(item)), _) => self.equip(handle)?.mount(slot, item)?,
            (Command::Mount(slot, None), _) => self.equip(handle)?.unmount(slot)?,
            (Command::SetItemInput(slot, input, value), _) => {
                self.equip(handle)?.set_input(slot, input, value)?
            }
            (Command::SetGoal(_) | Command::SetSpeed(_) | Command::Face(_), Drive::Fed(_)) => {
                return Err(invalid("a fed character", "is moved only by samples"));
            }
            (Command::SetGoal(goal), Drive::Steered(..)) => {
                table.conduct.own_goals.iter_mut().for_each(|goals| goals[row] = goal);
                table.set_goal(row, goal, &self.planner);
            }
            (Command::SetSpeed(speed), Drive::Steered(steering, _)) => {
                check_range("the speed", speed, 0.0, limits::SPEED)?;
                steering.edit(row, |steering| steering.speed = speed);
            }
            (Command::Face(heading), Drive::Steered(..)) => {
                check_range("the heading", heading, -limits::ANGLE, limits::ANGLE)?;
                table.bodies.edit(row, |body| body.heading = wrap_angle(heading));
            }
            (Command::Tilt(pitch, roll), _) => {
                [pitch, roll].into_iter().try_for_each(|angle| {
                    check_range("the tilt", angle, -limits::ANGLE, limits::ANGLE)
                })?;
                table.bodies.edit(row, |body| {
                    (body.pitch, body.roll) = (wrap_angle(pitch), wrap_angle(roll))
                });
            }
            (Command::PlayAction(index) | Command::StopAction(index), _) => {
                let last = table.character.actions().len() as f32 - 1.0;
                check_range("the index of the action", index as f32, 0.0, last)?;
                let mut animate = Animate::new(self, location);
                match command {
                    Command::PlayAction(_) => {
                        _ = animate.enqueue(index + 1, &Queuing::default())?
                    }
                    _ => animate.dequeue(index + 1),
                }
            }
            (Command::SetInput(bit, value), _) => {
                check_range("the input bit", bit.into(), 0.0, f32::from(Machine::GAME_BITS - 1))?;
                table.machines.set_input(row, bit, value);
            }
            (Command::SetCapabilities(bits), _) => {
                table.matchers.edit(row, |matcher| matcher.capabilities = bits);
            }
            (Command::Teleport(mut position), drive) => {
                check_position(position)?;
                if let (Drive::Steered(steering, journeys), mesh) =
                    (&mut *drive, mesh_of(&self.level))
                {
                    if let Some(mesh) = mesh {
                        let place = mesh.find("the position", position)?;
                        steering.edit(row, |steering| stand(mesh, place, steering, &mut position));
                    }
                    journeys.edit(row, |journey| journey.countdown = 0.0);
                }
                self.crowd.is_current = false;
                let heading = table.bodies.edit(row, |body| {
                    (body.position, body.velocity) = (position, [0.0; 3]);
                    body.heading
                });
                let is_fed = matches!(drive, Drive::Fed(_));
                table.count_teleport(row, true);
                if is_fed {
                    let space = self.feeds.realm(handle).space;
                    self.restart(
                        handle,
                        &Sample { space, ..Sample::new(self.time, position, heading) },
                        false,
                    )?;
                }
            }
            (Command::Despawn, _) => self.remove(handle),
        }
        Ok(())
    }
}
