//! Reciprocal avoidance (ORCA), with lanes as agents.
//!
//! Each agent's nearest neighbours and walls become half-planes of allowed velocities, and a small
//! linear program finds the allowed one nearest to what it prefers.

mod blocks;
mod bounds;
mod contact;
mod grid;
mod hull;
mod index;
pub mod kernel;
mod large;
mod leavers;
mod nearest;
mod neighbours;
mod patch;
mod program;
pub mod reference;
mod rules;
mod schedule;
mod settings;
mod sort;
mod stirring;
#[cfg(test)]
mod tests;
mod walking;
mod walls;

use bytemuck::{Pod, Zeroable};
pub(crate) use contact::RETREAT_GAP;
pub use contact::STUCK;
use glam::Vec2;
pub use grid::Grid;
pub use hull::{Hull, Obstacle, Passer};
pub use index::{Index, Members};
pub use leavers::{Leaver, follow_leavers};
pub use patch::{Changes, Moved};
pub use schedule::Schedule;
pub use settings::{Movement, Routing};
pub use stirring::{Stirring, StirringBlock, is_at_rest};
use teem_simd::{Floats, LANES, Simd, SimdBase, gather_rows, transpose};
pub use walls::Walls;

/// Neighbours that each agent avoids.
const NEIGHBOURS: usize = 10;
/// Walls that each agent avoids.
const WALLS: usize = 4;
/// The priority of those who are moved from outside, and so cannot give way.
pub const IMMOVABLE: f32 = 1e9;
/// The priority of a hull that is on its way. It still keeps off walls, as one that is immovable would not.
pub const HULL_PRIORITY: f32 = 1e6;
/// The rank of those who are going nowhere.
pub(crate) const IDLE_RANK: f32 = 1e9;

/// What others see of an agent: eight floats, so that one transpose puts eight agents in lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Agent {
    /// Metres, as x and z.
    pub position: [f32; 2],
    /// Metres per second.
    pub velocity: [f32; 2],
    /// Metres. It is negative for one who is not there to be met.
    pub radius: f32,
    /// Whoever has the lower priority does more of the avoiding: with 1 and 3, three quarters.
    pub priority: f32,
    /// How far it has left to go. In a jam, the lower rank goes first. It is negative for one in a slot whose room is set by
    /// others, and who so keeps no time gap and no elbow room.
    pub rank: f32,
    /// How much it has been held up lately, from 0 to 1.
    pub stall: f32,
}

impl Agent {
    #[inline(always)]
    pub(crate) fn is_present(&self) -> bool {
        self.radius >= 0.0
    }

    /// Metres between two bodies.
    #[inline]
    pub(crate) fn gap_to(&self, other: &Self) -> f32 {
        Vec2::from(self.position).distance(other.position.into()) - (self.radius + other.radius)
    }

    /// What [avoidance](kernel::update) has left in it.
    #[inline(always)]
    pub fn outcome(&self) -> Outcome {
        Outcome { velocity: self.velocity, hindrance: self.stall }
    }

    /// The [outcomes](Self::outcome) of a block, as the velocity's two parts and the hindrance.
    #[inline(always)]
    pub(crate) fn outcomes<S: Simd>(simd: S, agents: &[Self; LANES]) -> [Floats<S>; 3] {
        let mut rows = [Floats::splat(simd, 0.0); LANES];
        for lane in 0..LANES {
            rows[lane] = Floats::load_array_ref(simd, bytemuck::cast_ref(&agents[lane]));
        }
        let rules::Fields { velocity: [x, z], stall, .. } =
            rules::Fields::from(transpose(simd, rows));
        [x, z, stall]
    }
}

/// What only the agent itself needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Intent {
    /// The velocity that it would take if it were alone.
    pub wanted: [f32; 2],
    /// Metres.
    pub height: f32,
    /// The level's triangle that it is on, if it is on one.
    pub surface: u32,
}

impl Intent {
    /// What a block wants, along x and z.
    #[inline(always)]
    pub fn wanted_velocities<S: Simd>(simd: S, intents: &[Self; LANES]) -> [Floats<S>; 2] {
        let rows: &[[f32; 4]; LANES] = bytemuck::cast_ref(intents);
        let [x, z, ..] = gather_rows(
            simd,
            #[inline(always)]
            |lane| &rows[lane],
        );
        [x, z]
    }
}

/// What an agent is to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Outcome {
    /// Metres per second.
    pub velocity: [f32; 2],
    /// How far that is from what it preferred, from 0 to 1.
    pub hindrance: f32,
}
