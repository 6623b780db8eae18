//! What a search is asked for.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use teem_table::source::Source;

use super::job::Setting;
use super::landmarks::SLOWEST_PACE;
use super::search::{Flow, Terms};
use super::{Area, Leg, Region, bit_of_area};
use crate::level::{Girth, Limits, Mesh, Place};

/// Metres across the squares within which a few who have one goal share a search.
const NEIGHBOURHOOD: f32 = 32.0;
/// The areas of a stage from which everyone shares a search, as each one must start from them all.
const MANY_AREAS: usize = 16;

/// What a way leads to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    /// An area.
    Area(Area),
    /// Any of the areas of a leg of a route that are known.
    Leg {
        /// Which.
        leg: u32,
        /// A bit for each area, or all bits for all.
        known: u32,
    },
    /// A leader, who is here.
    Leader(Vec3),
    /// Anywhere far from a threat, which is here.
    Refuge(Vec3),
}

/// All that walkers must have in common to share a search. Their sizes may differ.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// Where to.
    pub target: Target,
    /// The limits that apply.
    pub barred: Limits,
    /// Whether the crowd counts.
    pub heeds_crowd: bool,
    /// Whether the nearest place will do, if the target cannot be reached.
    pub approaches: bool,
    /// About how fast they walk, rounded to one of a few classes.
    pub pace: f32,
}

/// What requests are sorted by, so that those which can share a search come together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Batch {
    /// A hash of the query.
    pub(super) query: u64,
    pub(super) square: [i16; 2],
}

impl Query {
    /// Metres per second, roughly. It matters only to what links cost.
    pub(crate) fn pace_class(mesh: &Mesh, speed: f32) -> f32 {
        let classes = std::iter::successors(Some(SLOWEST_PACE), |pace| Some(1.4 * pace));
        let is_near = |&pace: &f32| mesh.links.ends() == 0 || 1.2 * pace >= speed;
        classes.take(24).find(is_near).unwrap_or(speed)
    }

    /// The batch of one who asks from here.
    pub(crate) fn batch(&self, from: Vec2, legs: &[Leg]) -> Batch {
        let numbers = |numbers: &[f32]| Source::default().and(bytemuck::cast_slice(numbers));
        let mut square = (from / NEIGHBOURHOOD).floor();
        let target = match self.target {
            Target::Area(Area { min, max, floor }) => {
                numbers(&[min.x, min.y, max.x, max.y, floor.unwrap_or(f32::MAX)])
            }
            Target::Leg { leg, known } => {
                if legs[leg as usize].areas.len() >= MANY_AREAS {
                    square = Vec2::ZERO;
                }
                Source::default().and(bytemuck::bytes_of(&[leg, known]))
            }
            Target::Leader(position) => numbers(&position.to_array()),
            // Each has a refuge of its own.
            Target::Refuge(_) => numbers(&from.to_array()),
        };
        let flags = [
            self.barred.into(),
            self.heeds_crowd.into(),
            self.approaches.into(),
            self.pace.to_bits(),
        ];
        Batch {
            query: target.and(bytemuck::bytes_of::<[u32; 4]>(&flags)).0,
            square: [square.y as i16, square.x as i16],
        }
    }

    /// The terms of a search for bodies of this radius.
    pub(super) fn terms<'a>(&self, setting: &Setting<'a>, radius: f32) -> Terms<'a> {
        let Setting { mesh, crowding, stair_delay, .. } = *setting;
        let ground = mesh.without(self.barred).with_stair_delay(stair_delay);
        Terms {
            ground: if self.heeds_crowd { ground.crowded(crowding) } else { ground },
            width: Girth::width(radius),
            pace: self.pace,
            flow: Flow::Inward,
        }
    }
}

impl Target {
    /// The indices of its areas.
    pub(super) fn areas(self, legs: &[Leg]) -> impl Iterator<Item = u32> + Clone {
        let (count, known) = match self {
            Self::Area(_) => (1, u32::MAX),
            Self::Leg { leg, known } => (legs[leg as usize].areas.len() as u32, known),
            Self::Leader(_) | Self::Refuge(_) => (0, 0),
        };
        (0..count).filter(move |&area| known & bit_of_area(area) != 0)
    }

    /// One of its areas.
    pub(super) fn area(&self, legs: &[Leg], index: u32) -> Region {
        match *self {
            Self::Area(area) => area.into(),
            Self::Leg { leg, .. } => legs[leg as usize].areas[index as usize].clone(),
            Self::Leader(_) | Self::Refuge(_) => Region::default(),
        }
    }

    /// Where its leader or its threat is.
    pub(super) fn mark(&self) -> Option<Vec3> {
        match *self {
            Self::Leader(position) | Self::Refuge(position) => Some(position),
            Self::Area(_) | Self::Leg { .. } => None,
        }
    }

    /// The point of a triangle that is nearest to it, and how many metres that is from it.
    pub(super) fn approach(
        &self,
        mesh: &Mesh,
        legs: &[Leg],
        triangle: u32,
    ) -> Option<(f32, Place)> {
        let nearest = |index: u32| {
            let area = self.area(legs, index);
            // Going to and fro between two convex shapes closes on their nearest points.
            let mut point = mesh.middle(triangle);
            for _ in 0..4 {
                point = mesh.clamp(triangle, area.entry(point));
            }
            let place = Place { triangle, point };
            let rise = area.height().map_or(0.0, |floor| floor - mesh.height(place));
            (Vec2::new(area.distance(point), rise).length(), place)
        };
        self.areas(legs).map(nearest).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Whether a snapshot could have held it.
    pub(super) fn is_plausible(&self, legs: &[Leg]) -> bool {
        match *self {
            Self::Area(area) => area.min.is_finite() && area.max.is_finite(),
            Self::Leg { leg, .. } => (leg as usize) < legs.len(),
            Self::Leader(position) | Self::Refuge(position) => position.is_finite(),
        }
    }
}
