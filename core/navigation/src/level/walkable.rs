//! A level as one walker meets it: ground that it may not enter is a wall, and a crowd is slow ground.

use teem_table::error::{Error, invalid};

use super::{Mesh, Side};
use crate::route::Crowding;

/// A bit for each of a level's different rules about who may enter.
pub type Limits = u16;

/// Who may enter, by their groups.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Access {
    pub only: u32,
    pub except: u32,
}

impl Access {
    pub const EVERYONE: Self = Self { only: u32::MAX, except: 0 };

    fn admits(&self, groups: u32) -> bool {
        (self.only == u32::MAX || self.only & groups != 0) && self.except & groups == 0
    }
}

/// A mesh, less the ground that someone is barred from.
#[derive(Clone, Copy)]
pub struct Walkable<'a> {
    mesh: &'a Mesh,
    /// The limits that apply.
    pub barred: Limits,
    /// The share by which stairs cost it more than they do one who keeps its speed.
    stair_delay: f32,
    /// What the crowd adds to the toll of each triangle, and to the cost of going on to a link at each end. They are
    /// empty where there is none.
    crowd: &'a [f32],
    queues: &'a [f32],
}

impl std::ops::Deref for Walkable<'_> {
    type Target = Mesh;

    #[inline(always)]
    fn deref(&self) -> &Mesh {
        self.mesh
    }
}

impl Mesh {
    /// All its open ground.
    #[inline]
    pub fn walkable(&self) -> Walkable<'_> {
        self.without(0)
    }

    /// Its open ground that has none of these limits.
    #[inline]
    pub fn without(&self, barred: Limits) -> Walkable<'_> {
        Walkable { mesh: self, barred, stair_delay: 0.0, crowd: &[], queues: &[] }
    }

    /// Its open ground, as a member of these groups meets it from a triangle.
    #[inline]
    pub fn walkable_for(&self, groups: u32, triangle: u32) -> Walkable<'_> {
        self.without(self.barred_to(groups, triangle))
    }

    /// Whether anyone is kept from anywhere.
    #[inline]
    pub fn has_limits(&self) -> bool {
        !self.accesses.is_empty()
    }

    /// The limits that apply to a member of these groups. Those of the triangle that it is on do not, so that it can leave.
    #[inline]
    pub fn barred_to(&self, groups: u32, triangle: u32) -> Limits {
        let refusing = self.accesses.iter().enumerate().filter(|own| !own.1.admits(groups));
        let barred = refusing.fold(0, |barred, (bit, _)| barred | 1 << bit);
        barred & !self.limits_of(triangle)
    }

    /// The limit that keeps someone off benches, unless they are on one.
    #[inline]
    pub(crate) fn perches_from(&self, triangle: u32) -> Limits {
        self.perch_limit & !self.limits_of(triangle)
    }

    #[inline]
    fn limits_of(&self, triangle: u32) -> Limits {
        self.triangles.get(triangle as usize).map_or(0, |own| own.limits)
    }

    /// The limit that stands for a rule, which is added if it is new.
    pub(super) fn limit_for(&mut self, access: Access) -> Result<Limits, Error> {
        if access == Access::EVERYONE {
            return Ok(0);
        }
        if let Some(bit) = self.accesses.iter().position(|known| *known == access) {
            return Ok(1 << bit);
        }
        if self.accesses.len() == Limits::BITS as usize {
            let most = Limits::BITS - self.perch_limit.count_ones();
            let problem = format!("has more than {most} different rules of who may enter");
            return Err(invalid("a level", problem));
        }
        self.accesses.push(access);
        Ok(1 << (self.accesses.len() - 1))
    }
}

impl<'a> Walkable<'a> {
    /// The same, for one who takes longer on stairs by this share.
    #[inline]
    pub(crate) fn with_stair_delay(self, stair_delay: f32) -> Self {
        Self { stair_delay, ..self }
    }

    /// The same, with a crowd on it.
    #[inline]
    pub(crate) fn crowded(self, crowding: &'a Crowding) -> Self {
        let (crowd, queues) = crowding.delays();
        Self { crowd, queues, ..self }
    }

    /// What the wait at an end of a link costs.
    #[inline]
    pub(crate) fn queue(&self, end: u32) -> f32 {
        self.queues.get(end as usize).copied().unwrap_or(0.0)
    }

    /// What a metre costs when it is empty.
    #[inline]
    pub(crate) fn own_toll(&self, triangle: u32) -> f32 {
        let own = &self.triangles[triangle as usize];
        if own.is_stairs { own.toll * (1.0 + self.stair_delay) } else { own.toll }
    }

    /// What the crowd adds to the cost of a metre.
    #[inline]
    pub(crate) fn delay(&self, triangle: u32) -> f32 {
        self.crowd.get(triangle as usize).copied().unwrap_or(0.0)
    }

    /// What a metre costs, in metres of plain and empty ground.
    #[inline]
    pub(crate) fn toll(&self, triangle: u32) -> f32 {
        self.own_toll(triangle) + self.delay(triangle)
    }

    /// Whether no limit keeps it off a triangle.
    #[inline]
    pub(crate) fn is_allowed(&self, triangle: u32) -> bool {
        self.triangles[triangle as usize].limits & self.barred == 0
    }

    /// The triangle across an edge that it can enter, and that edge's index there.
    #[inline]
    pub(crate) fn across(&self, triangle: u32, edge: usize) -> Option<Side> {
        self.mesh.across(triangle, edge).filter(|twin| self.is_allowed(twin.0))
    }

    /// Whether a wall ends at each corner.
    #[inline]
    pub(crate) fn corners_on_walls(&self, triangle: u32) -> [bool; 3] {
        let own = &self.triangles[triangle as usize];
        if self.barred == 0 {
            return own.on_wall;
        }
        [0, 1, 2].map(|corner| own.on_wall[corner] || own.corner_limits[corner] & self.barred != 0)
    }

    /// Replaces `fan` with the corners of the open triangles that meet at a corner, anticlockwise. If it is between
    /// walls, which it tells, the first one's edge is a wall, as is the edge before the last one's.
    pub(crate) fn fan(&self, corner: Side, fan: &mut Vec<Side>) -> bool {
        fan.clear();
        let mut next = Some(corner);
        while let Some((triangle, edge)) = next {
            fan.push((triangle, edge));
            next = self.across(triangle, edge).map(|(other, entry)| (other, (entry + 1) % 3));
            if next == Some(corner) {
                return false;
            }
        }
        fan.reverse();
        let mut last = corner;
        while let Some(next) = self.across(last.0, (last.1 + 2) % 3) {
            fan.push(next);
            last = next;
        }
        true
    }
}
