//! What a game can impose on a character: a facing, a push, standing its ground, a hull, or all of its motion.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_animation::Action;
use teem_navigation::Hull;
use teem_navigation::avoid::{Agent, HULL_PRIORITY, IMMOVABLE, Intent};
use teem_navigation::level::{Mesh, Place};
use teem_navigation::motion::Steering;
use teem_simd::maths::{atan2, wrap_angle};
use teem_table::error::{Error, require};
use teem_table::{Handle, Location, Sparse};

use super::hulls::{Bypass, Reversing};
use super::{Neighbourhood, mesh_of, stand};
use crate::World;
use crate::crowd::Crowd;
use crate::groups::squared_up;
use crate::snapshot::plausible::are_moderate;
use crate::table::Table;

/// Seconds in which a push dies away to a third.
const PUSH_TIME: f32 = 0.25;
/// Metres per second below which a push is over, a character has nowhere to go, and its heading stays as it is.
const SLOWEST: f32 = 0.1;

/// How the game moves a character that it has taken over.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Driving {
    /// Over the ground.
    Velocity(Vec2),
    /// To a position in the next step, and then staying there.
    To(Vec3),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Control {
    pub facing: Option<f32>,
    pub stands_ground: bool,
    pub hull: Option<Hull>,
    pub driving: Option<Driving>,
    /// What is left of the velocity that it was pushed with.
    pub push: Vec2,
    /// The heading that it had then, which it keeps until the push is over.
    pub staggers: Option<f32>,
    #[serde(skip_serializing_if = "Reversing::is_unused")]
    pub reversing: Reversing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bypass: Option<Bypass>,
}

impl Control {
    fn is_empty(&self) -> bool {
        let Self { facing, stands_ground, hull, driving, push, bypass, .. } = self;
        facing.is_none()
            && !stands_ground
            && hull.is_none()
            && driving.is_none()
            && bypass.is_none()
            && *push == Vec2::ZERO
    }
}

/// Those of the few characters that have any.
#[derive(Default)]
pub(crate) struct Controls {
    pub all: Sparse<Control>,
}

impl Table {
    fn set_sidling(&mut self, row: usize, is_sidling: bool) {
        let (block, lane) = self.animation.matchers.lane_mut(row);
        let bits = &mut block.state_capabilities.as_mut_array()[lane];
        *bits = crate::items::reference::with(*bits, Action::SIDLING, is_sidling);
    }

    /// Puts a steered character on the ground that is nearest to it.
    fn land(&mut self, row: usize, mesh: Option<&Mesh>) {
        let mut body = self.bodies.get(row);
        let place =
            mesh.and_then(|mesh| mesh.walkable().refreshed(self.place_of(row), body.position[1]));
        if let Some((mesh, place)) = mesh.zip(place) {
            self.edit_steering(row, |steering| stand(mesh, place, steering, &mut body.position));
            self.bodies.set(row, body);
        }
    }
}

impl Controls {
    pub fn restore(saved: Vec<(Handle, Control)>, crowd: &Crowd) -> Result<Self, Error> {
        let mut controls = Self::default();
        for (handle, control) in saved {
            let driven = match control.driving {
                Some(Driving::To(position)) => position,
                Some(Driving::Velocity(velocity)) => velocity.extend(0.0),
                None => Vec3::ZERO,
            };
            let angles = [control.facing, control.staggers].map(Option::unwrap_or_default);
            let is_sound = are_moderate(&[&driven.to_array(), &control.push.to_array(), &angles])
                && control.hull.is_none_or(|hull| hull.check().is_ok())
                && control.reversing.is_plausible()
                && control.bypass.is_none_or(|bypass| bypass.is_plausible());
            require(is_sound && crowd.slots.find(handle).is_ok(), "controls")?;
            *controls.all.get_or_default(handle) = control;
        }
        Ok(controls)
    }

    pub fn has_hulls(&self) -> bool {
        self.all.entries().iter().any(|entry| entry.1.hull.is_some())
    }

    pub fn bypass(&self, handle: Handle) -> Option<&Bypass> {
        self.all.get(handle)?.bypass.as_ref()
    }

    /// Reads what everyone wants. Writes who does none of the avoiding, before that is sorted into the index.
    pub fn brace(&self, crowd: &Crowd, neighbourhood: &mut Neighbourhood) {
        for (handle, control) in self.all.entries() {
            let Ok(location) = crowd.slots.find(*handle) else { continue };
            let number = neighbourhood.number(location);
            let rests = Vec2::from(neighbourhood.intents[number].wanted).length() < SLOWEST;
            if control.push != Vec2::ZERO
                || rests && (control.stands_ground || control.hull.is_some())
            {
                neighbourhood.agent_mut(number).priority = IMMOVABLE;
            } else if control.hull.is_some() {
                let priority = &mut neighbourhood.agent_mut(number).priority;
                *priority = priority.max(HULL_PRIORITY);
            }
        }
    }

    /// Adds what is left of each push to what its character wants.
    pub fn push(&self, crowd: &Crowd, neighbourhood: &mut Neighbourhood) {
        for (handle, control) in self.all.entries() {
            if control.push != Vec2::ZERO
                && let Ok(location) = crowd.slots.find(*handle)
            {
                let number = neighbourhood.number(location);
                neighbourhood.stirring.rouse(number);
                let wanted = &mut neighbourhood.intents[number].wanted;
                *wanted = (Vec2::from(*wanted) + control.push).into();
            }
        }
    }

    /// Puts the game's velocities in place of those that avoidance has chosen.
    pub fn overrule(&self, crowd: &Crowd, neighbourhood: &mut Neighbourhood) {
        for (handle, control) in self.all.entries() {
            if let Some(Driving::Velocity(velocity)) = control.driving
                && let Ok(location) = crowd.slots.find(*handle)
            {
                let number = neighbourhood.number(location);
                neighbourhood.agent_mut(number).velocity = (velocity + control.push).into();
            }
        }
    }

    /// Writes the bodies of those whom the game drives, and the headings of those whose facing is held.
    pub fn impose(
        &mut self,
        crowd: &mut Crowd,
        neighbourhood: &Neighbourhood,
        mesh: Option<&Mesh>,
        dt: f32,
    ) {
        if dt == 0.0 {
            return;
        }
        for index in (0..self.all.entries().len()).rev() {
            let handle = self.all.entries()[index].0;
            let Ok(location) = crowd.slots.find(handle) else { continue };
            let control = self.all.value_mut(index);
            let (table, row) = crowd.at_mut(location);
            if let Some(driving) = control.driving {
                let number = neighbourhood.number(location);
                drive(
                    table,
                    row,
                    driving,
                    &neighbourhood.agents[number],
                    &neighbourhood.intents[number],
                    mesh,
                    dt,
                );
            }
            if let Some(heading) = control.facing.or(control.staggers)
                && table.link_of(row).is_none()
            {
                table.bodies.edit(row, |body| body.heading = heading);
                table
                    .animation
                    .matchers
                    .edit(row, |matcher| matcher.yaw = squared_up(matcher.yaw, heading, dt));
                table.set_sidling(row, true);
            }
            control.push *= PUSH_TIME / (PUSH_TIME + dt);
            if control.push.length() < SLOWEST {
                control.push = Vec2::ZERO;
                if control.staggers.take().is_some() && control.facing.is_none() {
                    table.set_sidling(row, false);
                }
            }
            if control.is_empty() {
                self.all.remove(handle);
            }
        }
    }
}

/// Moves a character from where it started the step, in place of whatever its steering did.
fn drive(
    table: &mut Table,
    row: usize,
    driving: Driving,
    agent: &Agent,
    intent: &Intent,
    mesh: Option<&Mesh>,
    dt: f32,
) {
    let mut body = table.bodies.get(row);
    let start = Vec3::new(agent.position[0], intent.height, agent.position[1]);
    let from = Place { triangle: intent.surface, point: start.xz() };
    let (position, place) = match driving {
        Driving::To(position) => {
            (position, mesh.and_then(|mesh| mesh.locate(position.xz(), Some(position.y), 0.005)))
        }
        Driving::Velocity(_) => {
            let limit = Vec2::splat(teem_table::limits::EXTENT);
            let to = (from.point + Vec2::from(agent.velocity) * dt).clamp(-limit, limit);
            let place = mesh.and_then(|mesh| {
                let from = mesh.walkable().refreshed(from, start.y)?;
                let ground = mesh.walkable_for(table.standings.get(row).groups, from.triangle);
                Some(ground.slide(from, to, body.radius))
            });
            let on_level = mesh.zip(place).map(|(mesh, place)| mesh.position(place).into());
            (on_level.unwrap_or(Vec3::new(to.x, start.y, to.y)), place)
        }
    };
    let velocity = ((position - start) / dt).clamp_length_max(teem_table::limits::SPEED);
    body.position = position.into();
    body.velocity = velocity.into();
    if velocity.xz().length() > SLOWEST {
        body.heading = atan2(velocity.x, velocity.z);
    }
    table.bodies.set(row, body);
    table.edit_steering(row, |steering| {
        steering.delay = Steering::HOLD;
        steering.course = velocity.xz().into();
        steering.surface = place.map_or(from.triangle, |place| place.triangle);
    });
}

impl World {
    /// Whether the game has [taken a character over](crate::Command::TakeControl).
    pub fn is_controlled(&self, handle: Handle) -> Result<bool, Error> {
        self.crowd.slots.find(handle)?;
        Ok(self.driving(handle).is_some())
    }

    /// A character's [hull](crate::Spawn::hull), if it has one.
    pub fn hull(&self, handle: Handle) -> Result<Option<Hull>, Error> {
        self.crowd.slots.find(handle)?;
        Ok(self.movement.controls.all.get(handle).and_then(|control| control.hull))
    }

    pub(crate) fn driving(&self, handle: Handle) -> Option<Driving> {
        self.movement.controls.all.get(handle)?.driving
    }

    pub(crate) fn control(&mut self, location: Location) -> &mut Control {
        let (table, row) = self.crowd.at(location);
        self.movement.controls.all.get_or_default(table.handles[row])
    }

    pub(crate) fn set_facing(&mut self, location: Location, facing: Option<f32>) {
        self.control(location).facing = facing.map(wrap_angle);
        let (table, row) = self.crowd.at_mut(location);
        table.set_sidling(row, facing.is_some());
    }

    pub(crate) fn push(&mut self, location: Location, velocity: Vec2) {
        let (table, row) = self.crowd.at_mut(location);
        let heading = table.bodies.edit(row, |body| {
            body.velocity =
                (Vec3::from(body.velocity) + Vec3::new(velocity.x, 0.0, velocity.y)).into();
            body.heading
        });
        let control = self.control(location);
        control.push = (control.push + velocity).clamp_length_max(teem_table::limits::SPEED);
        control.staggers = control.staggers.or(Some(heading));
    }

    pub(crate) fn set_hull(&mut self, location: Location, hull: Option<Hull>) {
        let control = self.control(location);
        control.hull = hull;
        control.reversing = Reversing::default();
        if let Some(hull) = hull {
            let (table, row) = self.crowd.at_mut(location);
            table.bodies.edit(row, |body| body.radius = hull.radius());
            table.look_for_way_again(row);
            self.crowd.index.invalidate();
        }
    }

    pub(crate) fn take_control(&mut self, location: Location) {
        let (table, row) = self.crowd.at_mut(location);
        let velocity = Vec3::from(table.bodies.get(row).velocity).xz();
        table.leave_link(row);
        table.edit_steering(row, |steering| steering.delay = Steering::HOLD);
        table.behaviour.machines.set_dormant(row, true);
        let control = self.control(location);
        control.driving = control.driving.or(Some(Driving::Velocity(velocity - control.push)));
    }

    pub(crate) fn give_back(&mut self, location: Location) {
        if self.control(location).driving.take().is_none() {
            return;
        }
        let mesh = mesh_of(&self.movement.level);
        let (table, row) = self.crowd.at_mut(location);
        table.land(row, mesh);
        table.bodies.edit(row, |body| body.velocity[1] = 0.0);
        table.edit_steering(row, |steering| steering.delay = 0.0);
        table.behaviour.machines.set_dormant(row, false);
        table.look_for_way_again(row);
        // Its steering allows it little more than its own speed, so it is carried on by whatever it has beyond that.
        let has_goal = table.intent(row).is_some_and(|intent| intent.goal != crate::Goal::Stand);
        let own = match table.steering() {
            Some(steering) if has_goal => steering.get(row).free_speed(),
            _ => 0.0,
        };
        let velocity = Vec3::from(table.bodies.get(row).velocity).xz();
        self.control(location).push = velocity - velocity.clamp_length_max(own);
        self.crowd.index.invalidate();
    }
}
