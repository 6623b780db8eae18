//! Changing one character.

use glam::Vec2;
use teem_animation::Queuing;
use teem_animation::pose::Look;
use teem_navigation::Hull;
use teem_navigation::route::Goal;
use teem_simd::maths::wrap_angle;
use teem_table::error::{Error, check_range, invalid};
use teem_table::placement::check_position;
use teem_table::{Handle, Location};

use super::movement::{Control, Driving, mesh_of, stand};
use super::{Animate, World};
use crate::Machine;
use crate::feeds::{Filtering, Gap, Mark, Sample};
use crate::items::{ItemId, ItemInput};
use crate::ranges::{
    check_angle, check_priority, check_radius, check_scale, check_speed, check_velocity,
};

/// A change to one character.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// Gives it a new goal. Not for fed characters.
    SetGoal(Goal),
    /// Sets its preferred speed, 0 to 1,000 metres per second. Not for fed characters.
    SetSpeed(f32),
    /// Sets its [radius](crate::Spawn::radius).
    SetRadius(f32),
    /// Sets its [priority](crate::Spawn::priority). Not for fed characters.
    SetPriority(f32),
    /// Sets its [size](crate::Spawn::scale).
    SetScale(f32),
    /// Sets its velocity over the ground, up to 1,000 metres per second along each axis. It steers on from that, but
    /// never goes much beyond its preferred speed. One whom you have [taken over](Self::TakeControl) keeps it, and slides along walls.
    /// Not for fed characters.
    SetVelocity([f32; 3]),
    /// Replaces its [user id](crate::Spawn::user_id).
    SetUserId(u64),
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
    /// Replaces all sixteen of those.
    SetInputs(u16),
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
    /// Replaces its [enemies](crate::Spawn::enemies).
    SetEnemies(u32),
    /// Gives it a target, in place of any that its states find, until that one has gone or is a ghost. `None` takes that back.
    SetTarget(Option<Handle>),
    /// Has it face a heading wherever it goes, in radians from +Z towards +X. `None` lets it face the way that it goes again. Not for
    /// fed characters.
    SetFacing(Option<f32>),
    /// Adds a velocity over the ground that dies away within a second, and takes it about 0.4 m for each metre per second. It moves even
    /// one who stands its ground, but not through walls or others. Not for fed characters.
    Push([f32; 3]),
    /// Has it give way to nobody while it has nowhere to go, as in a state whose pace is 0. Not for fed characters.
    StandGround(bool),
    /// Replaces its [hull](crate::Spawn::hull). With `None` it is round, and keeps its radius.
    SetHull(Option<Hull>),
    /// Takes it out of its formation, or from its companions, for good.
    BreakAway,
    /// Takes it over. It keeps its velocity until [`Self::SetVelocity`] or [`Self::MoveTo`] says otherwise, and others go round it.
    /// Its machine takes no transition, and its goal waits. Not for fed characters.
    TakeControl,
    /// Has one whom you have taken over get to a position in the next step, and stay there. Nothing is in its way, and the position
    /// need not be on the ground.
    MoveTo([f32; 3]),
    /// Gives one whom you have taken over back to its machine and its goal, at its present velocity and on the nearest ground.
    GiveBack,
}

impl World {
    /// Changes a character now.
    #[inline]
    pub fn apply(&mut self, handle: Handle, command: Command) -> Result<(), Error> {
        let location = self.crowd.slots.find(handle)?;
        match command {
            Command::Sample(sample) => self.feeding().feed(handle, sample),
            Command::SetFilter(filtering) => self.feeding().set_filtering(handle, filtering),
            Command::SetLatency(seconds) => self.feeding().set_latency(handle, seconds),
            Command::Gap(gap) => self.feeding().add_gap(handle, gap),
            Command::Mark(mark) => self.feeding().add_mark(handle, mark),
            Command::Mount(slot, Some(item)) => self.equip(handle)?.mount(slot, item),
            Command::Mount(slot, None) => self.equip(handle)?.unmount(slot),
            Command::SetItemInput(slot, input, value) => {
                self.equip(handle)?.set_input(slot, input, value)
            }
            _ => {
                self.check_command(location, &command)?;
                self.obey(location, command)
            }
        }
    }

    /// Refuses a command that would set a character's own columns to something out of range.
    pub(crate) fn check_command(&self, location: Location, command: &Command) -> Result<(), Error> {
        let (table, row) = self.crowd.at(location);
        if command.needs_steering() && table.steering().is_none() {
            return Err(invalid("a fed character", "is moved only by samples"));
        }
        match *command {
            Command::SetGoal(goal) => self.check_goal(&goal),
            Command::SetSpeed(speed) => check_speed(speed),
            Command::SetRadius(radius) => check_radius(radius),
            Command::SetPriority(priority) => check_priority(priority),
            Command::SetScale(scale) => check_scale(scale),
            Command::SetVelocity(velocity) | Command::Push(velocity) => check_velocity(velocity),
            Command::Face(heading) | Command::SetFacing(Some(heading)) => {
                check_angle("the heading", heading)
            }
            Command::SetHull(Some(hull)) => hull.check(),
            Command::SetTarget(Some(target)) if target == table.handles[row] => {
                Err(invalid("the target", "is the character itself"))
            }
            Command::SetTarget(Some(target)) => self.crowd.slots.find(target).map(drop),
            Command::MoveTo(_) if self.driving(table.handles[row]).is_none() => {
                Err(invalid("the character", "must be taken over before it can be moved"))
            }
            Command::MoveTo(position) => check_position(position),
            Command::Tilt(pitch, roll) => {
                check_angle("the tilt", pitch).and(check_angle("the tilt", roll))
            }
            Command::PlayAction(index) | Command::StopAction(index) => {
                let last = table.character.actions().len() as f32 - 1.0;
                check_range("the index of the action", index as f32, 0.0, last)
            }
            Command::SetInput(bit, _) => {
                check_range("the input bit", bit.into(), 0.0, f32::from(Machine::GAME_BITS - 1))
            }
            Command::Teleport(position) => {
                check_position(position)?;
                if table.steering().is_some()
                    && let Some(mesh) = mesh_of(&self.movement.level)
                {
                    mesh.find("the position", position)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Carries out such a command, once it has been checked.
    pub(crate) fn obey(&mut self, location: Location, command: Command) -> Result<(), Error> {
        let table = &mut self.crowd.tables[location.table as usize];
        let row = location.row as usize;
        let handle = table.handles[row];
        match command {
            Command::SetGoal(goal) => table.set_own_goal(row, goal, &self.movement.planner),
            Command::SetSpeed(speed) => table.edit_steering(row, |steering| steering.speed = speed),
            Command::SetPriority(priority) => {
                table.edit_steering(row, |steering| steering.priority = priority)
            }
            Command::SetVelocity([x, _, z]) => {
                table.bodies.edit(row, |body| body.velocity = [x, 0.0, z]);
                table.edit_steering(row, |steering| steering.course = [x, z]);
                if self.driving(handle).is_some() {
                    self.control(location).driving = Some(Driving::Velocity(Vec2::new(x, z)));
                }
            }
            Command::SetRadius(radius) => {
                table.bodies.edit(row, |body| body.radius = radius);
                table.look_for_way_again(row);
                self.crowd.index.invalidate();
            }
            Command::SetScale(scale) => table.set_scale(row, scale),
            Command::Face(heading) => {
                table.bodies.edit(row, |body| body.heading = wrap_angle(heading))
            }
            Command::Tilt(pitch, roll) => table.bodies.edit(row, |body| {
                body.pitch = wrap_angle(pitch);
                body.roll = wrap_angle(roll);
            }),
            Command::SetTint(colour) => table.looks.set(row, table.looks.get(row).tinted(colour)),
            Command::HideParts(hidden_parts) => {
                table.looks.set(row, Look { hidden_parts, ..table.looks.get(row) })
            }
            Command::SetGroups(groups) => {
                table.standings.edit(row, |standing| standing.groups = groups)
            }
            Command::SetUserId(id) => table.user_ids.set(row, id),
            Command::SetInput(bit, value) => table.behaviour.machines.set_input(row, bit, value),
            Command::SetInputs(bits) => {
                for bit in 0..Machine::GAME_BITS {
                    table.behaviour.machines.set_input(row, bit, bits >> bit & 1 == 1);
                }
            }
            Command::SetCapabilities(bits) => {
                table.animation.matchers.edit(row, |matcher| matcher.capabilities = bits)
            }
            Command::PlayAction(index) => {
                _ = Animate::new(self, location).player().enqueue(index + 1, &Queuing::default())?
            }
            Command::StopAction(index) => Animate::new(self, location).player().dequeue(index + 1),
            Command::Teleport(position) => self.teleport(location, position)?,
            Command::Despawn => self.removing().despawn(handle),
            Command::SetEnemies(bits) => table.behaviour.enemies.set(row, bits),
            Command::SetTarget(target) => self.behaving().give_target(location, target),
            Command::SetFacing(facing) => self.set_facing(location, facing),
            Command::Push([x, _, z]) => self.push(location, Vec2::new(x, z)),
            Command::StandGround(stands) => self.control(location).stands_ground = stands,
            Command::SetHull(hull) => self.set_hull(location, hull),
            Command::BreakAway => table.leave_party(row),
            Command::TakeControl => self.take_control(location),
            Command::MoveTo(position) => {
                self.control(location).driving = Some(Driving::To(position.into()))
            }
            Command::GiveBack => self.give_back(location),
            _ => self.apply(handle, command)?,
        }
        Ok(())
    }

    fn teleport(&mut self, location: Location, mut position: [f32; 3]) -> Result<(), Error> {
        let table = &mut self.crowd.tables[location.table as usize];
        let row = location.row as usize;
        if table.steering().is_some()
            && let Some(mesh) = mesh_of(&self.movement.level)
        {
            let place = mesh.find("the position", position)?;
            table.edit_steering(row, |steering| stand(mesh, place, steering, &mut position));
        }
        table.look_for_way_again(row);
        table.leave_link(row);
        table.count_teleport(row, true);
        let heading = table.bodies.edit(row, |body| {
            body.position = position;
            body.velocity = [0.0; 3];
            body.heading
        });
        self.crowd.index.invalidate();
        let handle = table.handles[row];
        if let Some(Control { driving, bypass, .. }) = self.movement.controls.all.get_mut(handle) {
            *bypass = None;
            if driving.is_some() {
                *driving = Some(Driving::Velocity(Vec2::ZERO));
            }
        }
        if table.steering().is_none() {
            let space = self.feeds.realm(handle).space;
            let sample = Sample { space, ..Sample::new(self.clock.time, position, heading) };
            self.feeding().restart(handle, &sample, false)?;
        }
        Ok(())
    }

    /// Changes a character's look, if it is there.
    pub(crate) fn edit_look(&mut self, handle: Handle, change: impl FnOnce(Look) -> Look) {
        if let Ok((table, row)) = self.crowd.row_mut(handle) {
            table.looks.set(row, change(table.looks.get(row)));
        }
    }
}

impl Command {
    /// Whether it is only for steered characters.
    pub(crate) fn needs_steering(&self) -> bool {
        matches!(
            self,
            Self::SetGoal(_)
                | Self::SetSpeed(_)
                | Self::SetPriority(_)
                | Self::SetVelocity(_)
                | Self::Face(_)
                | Self::SetFacing(_)
                | Self::Push(_)
                | Self::StandGround(_)
                | Self::TakeControl
        )
    }
}
