//! What can make an edge a wall, whichever doors are closed and whoever is walking.

use std::cell::RefCell;

use arrayvec::ArrayVec;

use crate::level::{Limits, Mesh, Side};

/// What can keep someone off a triangle, or make an edge a wall: a bit for each limit, and then for each barrier.
pub(super) type Causes = u128;
/// Those of an edge that is always a wall.
pub(super) const ALWAYS: Causes = Causes::MAX;
/// The most barriers that are told apart. Any more share the last bit.
const MOST_BARRIERS: usize = (Causes::BITS - Limits::BITS - 1) as usize;

/// The possible walls round one corner.
pub(super) struct PossibleWalls<'a> {
    pub mesh: &'a Mesh,
    /// The ids of the barriers that have been met, in the order of their bits.
    barriers: RefCell<ArrayVec<u64, MOST_BARRIERS>>,
}

impl<'a> PossibleWalls<'a> {
    pub fn of(mesh: &'a Mesh) -> Self {
        Self { mesh, barriers: RefCell::default() }
    }

    /// Those of an edge, which are none if it is never a wall.
    #[inline]
    pub fn causes_of(&self, (triangle, edge): Side) -> Causes {
        let twin = self.mesh.twin(triangle, edge);
        twin.map_or(ALWAYS, |(other, _)| self.causes_on(other) & !self.causes_on(triangle))
    }

    /// What is across an edge, unless each of some causes would make that a wall.
    pub fn beyond(&self, (triangle, edge): Side, causes: Causes) -> Option<Side> {
        self.mesh.twin(triangle, edge).filter(|&(other, _)| causes & !self.causes_on(other) != 0)
    }

    #[inline]
    fn causes_on(&self, triangle: u32) -> Causes {
        let own = &self.mesh.triangles[triangle as usize];
        let limits = Causes::from(own.limits);
        match own.door {
            None if own.closed => ALWAYS,
            None => limits,
            Some(_) => {
                self.mesh.barriers_over(triangle).iter().fold(limits, |all, &id| all | self.bit(id))
            }
        }
    }

    fn bit(&self, id: u64) -> Causes {
        let mut met = self.barriers.borrow_mut();
        let index = met.iter().position(|&known| known == id).unwrap_or(met.len());
        if index == met.len() && !met.is_full() {
            met.push(id);
        }
        1 << (Limits::BITS as usize + index)
    }
}
