//! Which characters a client is to have.

use arrayvec::ArrayVec;
use glam::Vec3;
use teem_simd::{LANES, dispatch, set_lanes};
use teem_table::{Handle, Location};

use super::glance::{Glance, Glances};
use crate::World;
use crate::feeds::Realm;
use crate::net::LeftReason;
use crate::net::appearance::Appearance;
use crate::net::wire::Grid;

/// How many are handed on together, so that the waits for their entities overlap.
pub(super) const BATCH: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Interest<'a> {
    Near { eye: Vec3, space: u32, radius: f32, margin: f32 },
    Listed(&'a [Handle]),
}

/// A character that may stay.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub handle: Handle,
    pub location: Location,
    /// All who are listed count as at the eye.
    pub glance: Glance,
    pub has_vehicle: bool,
    /// Where there is no room for all, the client gets those of the lowest ranks.
    pub rank: f32,
    pub may_enter: bool,
}

impl Interest<'_> {
    /// Why one who is in some space, and has not been sighted, must leave.
    pub fn reason_to_leave(&self, own_space: u32) -> LeftReason {
        match *self {
            Self::Near { space, .. } if own_space != space => LeftReason::OtherSpace,
            _ => LeftReason::OutOfRange,
        }
    }

    pub fn distance(&self, position: [f32; 3]) -> f32 {
        match *self {
            Self::Near { eye, .. } => eye.distance(position.into()),
            Self::Listed(_) => 0.0,
        }
    }

    /// Whether one is in the eye's space, and within `reach` metres of the eye.
    fn is_within(&self, appearance: &Appearance, space: u32, reach: f32) -> bool {
        appearance.condition.space == space && self.distance(appearance.pose.position) <= reach
    }

    /// Whether the client may know where one was as it went.
    pub fn may_see(&self, appearance: &Appearance) -> bool {
        match *self {
            Self::Near { space, radius, margin, .. } => {
                self.is_within(appearance, space, radius + margin)
            }
            Self::Listed(_) => true,
        }
    }

    /// Whether one could enter. This is for the few that cannot be sighted, as they have gone.
    pub fn admits(&self, appearance: &Appearance) -> bool {
        match *self {
            Self::Near { space, radius, .. } => self.is_within(appearance, space, radius),
            Self::Listed(characters) => characters.contains(&appearance.introduction.remote),
        }
    }

    /// Hands on everyone who may stay.
    pub fn visit(&self, world: &World, grid: Grid, visit: &mut dyn FnMut(&[Sighting])) {
        let mut batch = Batch { sightings: ArrayVec::new(), visit };
        match *self {
            Self::Near { eye, space, radius, margin } => {
                dispatch!(world.workers.level, simd => for (table, number) in world.crowd.tables.iter().zip(0..) {
                    let is_fed = table.steered().is_none();
                    for block in 0..table.rows().div_ceil(LANES) {
                        let Some(glances) = Glances::of(simd, table, block, grid, eye, radius + margin) else { continue };
                        for lane in set_lanes(glances.near) {
                            let row = block * LANES + lane;
                            let handle = table.handles[row];
                            let realm = if is_fed { world.feeds.realm(handle) } else { Realm::default() };
                            let glance = glances.get(lane, realm.space);
                            let may_enter = glance.distance <= radius;
                            let location = Location { table: number, row: row as u32 };
                            if realm.space == space {
                                batch.add(Sighting { handle, location, glance, has_vehicle: realm.vehicle.is_some(), rank: glance.distance, may_enter });
                            }
                        }
                    }
                })
            }
            Self::Listed(characters) => {
                for (&handle, rank) in characters.iter().zip(1_u32..) {
                    let Ok(location) = world.crowd.slots.find(handle) else { continue };
                    let (table, row) = world.crowd.at(location);
                    let appearance = world.sources().appearance(handle, table, row);
                    let glance = Glance::of(&appearance, grid, 0.0);
                    let has_vehicle = appearance.seat.is_some();
                    batch.add(Sighting {
                        handle,
                        location,
                        glance,
                        has_vehicle,
                        rank: rank as f32,
                        may_enter: true,
                    });
                }
            }
        }
        (batch.visit)(&batch.sightings);
    }
}

struct Batch<'a> {
    sightings: ArrayVec<Sighting, BATCH>,
    visit: &'a mut dyn FnMut(&[Sighting]),
}

impl Batch<'_> {
    #[inline(always)]
    fn add(&mut self, sighting: Sighting) {
        self.sightings.push(sighting);
        if self.sightings.is_full() {
            (self.visit)(&self.sightings);
            self.sightings.clear();
        }
    }
}
