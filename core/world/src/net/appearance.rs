//! What a server reads of a character.

use serde::{Deserialize, Serialize};
use teem_animation::tracker::{Aim, form};
use teem_table::axes::Pose;
use teem_table::limits::{self, ITEM_SLOTS};
use teem_table::{Handle, Row};

use super::wire::{Aiming, Condition, Grid, Introduction};
use crate::World;
use crate::crowd::Crowd;
use crate::feeds::Feeds;
use crate::items::{Bulletin, Items};
use crate::table::Table;

/// What every character has.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Appearance {
    pub introduction: Introduction,
    pub condition: Condition,
    pub pose: Pose<f32>,
    /// Its vehicle, and its pose in that one's frame.
    pub seat: Option<(Handle, Pose<f32>)>,
}

/// The parts of a world that appearances are read from.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub crowd: &'a Crowd,
    pub feeds: &'a Feeds,
    pub items: &'a Items,
}

impl World {
    pub(super) fn sources(&self) -> Sources<'_> {
        Sources { crowd: &self.crowd, feeds: &self.feeds, items: &self.items }
    }
}

impl<'a> Sources<'a> {
    #[inline(always)]
    pub(super) fn appearance(self, handle: Handle, table: &Table, row: usize) -> Appearance {
        let body = table.bodies.get(row);
        let matcher = table.animation.matchers.block_of(row);
        let bits = |column| u32::get(column, row % teem_simd::LANES);
        let standing = table.standings.get(row);
        let realm = self.feeds.realm(handle);
        let pose = Pose::of(&body);
        let seat_on = |vehicle| Some((vehicle, self.crowd.pose_of(vehicle)?.enclose(&pose)));
        Appearance {
            introduction: Introduction {
                remote: handle,
                kind: table.kind.index() as u32,
                scale: body.scale,
                radius: body.radius,
                variation: table.variations[row],
            },
            condition: Condition {
                capabilities: bits(&matcher.capabilities) | bits(&matcher.state_capabilities),
                groups: standing.groups,
                teleports: standing.teleports,
                space: realm.space,
                is_ghost: standing.ghost != 0,
                look: table.looks.get(row),
            },
            pose,
            seat: realm.vehicle.and_then(seat_on),
        }
    }

    /// Each slot, and its prefix.
    pub(super) fn slots(self, table: &Table, row: usize) -> [(Bulletin, &'a str); ITEM_SLOTS] {
        std::array::from_fn(|slot| self.items.bulletin(table, row, slot))
    }

    /// `known` gives the id of a character that the client has. Any other is sent as the point where it is.
    pub(super) fn aiming(
        self,
        aim: &Aim,
        grid: Grid,
        known: impl Fn(Handle) -> Option<u64>,
    ) -> Aiming {
        let [shape, relative, first, second, third] = aim.given;
        let is_relative = relative != 0.0;
        let subject: Handle = bytemuck::cast(aim.subject);
        match (shape, self.crowd.pose_of(subject)) {
            (form::POINT, None) => Aiming::Point(grid.steps([first, second, third])),
            (form::POINT, Some(Pose { position: [x, y, z], .. })) => match known(subject) {
                Some(id) => Aiming::Entity { id, height: aim.detail[0] },
                None => Aiming::Point(grid.steps([x, y + aim.detail[0], z])),
            },
            (form::DIRECTION, None) => Aiming::direction([first, second], is_relative),
            (form::DIRECTION, Some(pose)) => Aiming::direction(
                aim.detail.map(|which| pose.angles[which as usize % 3]),
                is_relative,
            ),
            (form::SCAN, _) => Aiming::Scan {
                amplitude: first,
                period: (1.0 / second).clamp(Aiming::SHORTEST_PERIOD, limits::DURATION),
                phase: aim.state[4],
                is_relative,
            },
            _ => Aiming::Idle,
        }
    }
}
