//! Each hull as it stands at the start of a step.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_navigation::avoid::{Index, Obstacle};
use teem_navigation::level::{BODY_HEIGHT, Mesh, Place};
use teem_navigation::motion::aim;
use teem_simd::maths::wrap_angle;
use teem_table::Location;

use super::course::is_in_slot;
use super::reversing::{Precedence, Reversing, STOPPED, stint};
use super::seconds_to_go;
use crate::crowd::Crowd;
use crate::movement::{Control, Controls, Neighbourhood};

/// The cosine beyond which two hulls come at each other.
const ONCOMING: f32 = -0.7;

/// Scratch: a hull in this step.
#[derive(Clone, Copy)]
pub(crate) struct Placed {
    pub(super) number: usize,
    pub(super) location: Location,
    /// Its place among the controls.
    pub(super) entry: usize,
    /// One that reverses faces backwards here, so that it steers and brakes as the others do.
    pub(super) obstacle: Obstacle,
    pub(super) height: f32,
    /// The triangle that it is on.
    pub(super) surface: u32,
    /// The groups that it is a member of, as bits.
    pub(super) groups: u32,
    pub(super) radius: f32,
    /// Half its length.
    pub(super) reach: f32,
    pub(super) is_steered: bool,
    /// Whether it has nowhere to go.
    pub(super) is_parked: bool,
    /// Whether it has somewhere to go, and has for a while got nowhere.
    pub(super) is_held: bool,
    pub(super) precedence: Precedence,
    /// Whether there are people before it who cannot get by it, and whether it lets those go first.
    pub(super) meets_people: bool,
    pub(super) defers: bool,
    /// The number of the hull that holds it.
    pub(super) waits_for: Option<usize>,
    /// The metres that it would reverse, if it began now.
    pub(super) stint: f32,
    /// For one that is steered, the velocity that it makes for.
    pub(super) wanted: Vec2,
    /// Its body's heading, and the radians that it turns by in this step.
    pub(super) heading: f32,
    pub(super) turn: f32,
    /// Whether it follows a bypass.
    pub(super) follows_bypass: bool,
    /// The metres to its aim.
    pub(super) to_aim: f32,
}

impl Placed {
    /// Whether it steers round another, as there is no use in waiting behind that.
    pub(super) fn goes_round(&self, other: &Self) -> bool {
        other.is_parked
            || other.stands()
            || other.obstacle.ahead.dot(self.obstacle.ahead) < ONCOMING
            || self.precedence.is_reversing && other.is_held
    }

    /// Whether it steers itself, and has somewhere to go.
    pub(super) fn means_to_drive(&self) -> bool {
        self.is_steered && !self.is_parked
    }

    /// Whether it is at rest, and is not about to drive on of itself.
    pub(super) fn stands(&self) -> bool {
        !self.means_to_drive() && self.obstacle.velocity.length() < STOPPED
    }

    pub(super) fn middle(&self) -> Place {
        Place { triangle: self.surface, point: self.obstacle.centre }
    }

    /// The hull of the character with a number, if it has one.
    pub(super) fn find(hulls: &[Self], number: usize) -> Option<&Self> {
        hulls.binary_search_by_key(&number, |own| own.number).ok().map(|at| &hulls[at])
    }
}

/// What the hulls of a step drive among.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub hulls: &'a [Placed],
    pub index: &'a Index,
    pub mesh: Option<&'a Mesh>,
    /// The most metres that any hull reaches from its middle.
    pub longest: f32,
}

impl<'a> Scene<'a> {
    /// Visits the other hulls on a hull's floor that may be within `range` metres of it.
    pub fn visit_near(self, placed: &Placed, range: f32, mut visit: impl FnMut(&'a Placed)) {
        let surroundings = placed.obstacle.surroundings(range + self.longest);
        self.index.in_box(surroundings, |number, _, height| {
            if number != placed.number
                && (height - placed.height).abs() < BODY_HEIGHT
                && let Some(other) = Placed::find(self.hulls, number)
            {
                visit(other);
            }
        });
    }
}

impl Control {
    /// Its hull as it is now, if it has one that can be met. Notes how that has got on.
    fn place_hull(
        &mut self,
        crowd: &Crowd,
        neighbourhood: &Neighbourhood,
        location: Location,
        entry: usize,
        response: f32,
        dt: f32,
    ) -> Option<Placed> {
        let hull = self.hull?;
        let (table, row) = crowd.at(location);
        let reversing = &mut self.reversing;
        if table.standings.get(row).ghost != 0 {
            reversing.rest();
            return None;
        }
        let number = neighbourhood.number(location);
        let body = table.bodies.get(row);
        let centre = Vec3::from(body.position).xz();
        let travelling = |reversing: &Reversing| {
            let backwards = wrap_angle(body.heading + PI);
            let heading = if reversing.is_under_way() { backwards } else { body.heading };
            Obstacle::new(hull, centre, heading, Vec3::from(body.velocity).xz())
        };
        let steering =
            table.steering().map(|steering| steering.get(row)).filter(|own| own.delay == 0.0);
        let asked = Vec2::from(neighbourhood.intents[number].wanted);
        let is_parked = steering.is_some_and(|own| match own.aim_kind {
            aim::POINT if own.run_out == 0.0 && table.has_slot_to_park_in(row) => {
                let hull = Obstacle::new(hull, centre, body.heading, Vec2::ZERO);
                is_in_slot(&hull, own.aim.into(), asked, response)
            }
            kind => kind == aim::NOTHING,
        });
        let speed = steering.filter(|_| !is_parked).map_or(0.0, |own| own.free_speed());
        if speed > 0.0 {
            reversing.note(&travelling(reversing), body.radius, speed, dt);
        } else {
            reversing.rest();
        }
        let obstacle = travelling(reversing);
        let (wanted, to_aim) = reversing.wanted(&obstacle, speed).unwrap_or_else(|| {
            let wanted = if is_parked { Vec2::ZERO } else { asked };
            (wanted, seconds_to_go(crowd, number, centre, wanted).min(1e6) * wanted.length())
        });
        Some(Placed {
            number,
            location,
            entry,
            obstacle,
            height: body.position[1],
            surface: neighbourhood.intents[number].surface,
            groups: table.standings.get(row).groups,
            radius: body.radius,
            reach: hull.outer_radius(),
            is_steered: steering.is_some(),
            is_parked,
            is_held: reversing.is_held(),
            precedence: Precedence {
                cornered: reversing.cornered(),
                is_reversing: reversing.is_under_way(),
                priority: steering.map_or(0.0, |own| own.priority),
                progress: -neighbourhood.agents[number].rank,
                number,
            },
            meets_people: false,
            waits_for: None,
            stint: steering.map_or(0.0, |own| stint(2.0 * hull.outer_radius(), own.random)),
            defers: reversing.defers(),
            wanted,
            heading: body.heading,
            turn: 0.0,
            follows_bypass: false,
            to_aim,
        })
    }
}

impl Controls {
    pub(super) fn place_hulls(
        &mut self,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        response: f32,
        dt: f32,
    ) {
        neighbourhood.hulls.clear();
        for entry in 0..self.all.entries().len() {
            let handle = self.all.entries()[entry].0;
            let control = self.all.value_mut(entry);
            if let Ok(location) = crowd.slots.find(handle)
                && let Some(placed) =
                    control.place_hull(crowd, neighbourhood, location, entry, response, dt)
            {
                neighbourhood.hulls.push(placed);
            }
        }
        neighbourhood.hulls.sort_unstable_by_key(|placed| placed.number);
        neighbourhood.longest_hull =
            neighbourhood.hulls.iter().fold(0.0, |longest, placed| placed.reach.max(longest));
    }
}
