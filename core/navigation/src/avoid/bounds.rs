//! How far a crowd spreads, and how much its agents differ.

use std::ops::Range;

use glam::Vec4;
use rayon::prelude::*;
use teem_simd::LANES;
use teem_simd::maths::Real;
use teem_table::CHUNK_ROWS;
use teem_table::workers::Workers;

use super::{Agent, Intent, Members, Stirring};

/// Agents whose bounds are kept together, and taken again only when one of them stirs.
const BAND: usize = 8 * LANES;

/// The least and the greatest x, z, radius and priority of some agents, and the same for their heights.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub fields: [Vec4; 2],
    pub heights: [f32; 2],
    pub count: usize,
    /// The sum of their radii.
    pub radii: f32,
}

impl Bounds {
    const EMPTY: Self = Self {
        fields: [Vec4::MAX, Vec4::MIN],
        heights: [f32::MAX, f32::MIN],
        count: 0,
        radii: 0.0,
    };

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        Self {
            fields: [self.fields[0].min(other.fields[0]), self.fields[1].max(other.fields[1])],
            heights: [
                self.heights[0].at_most(other.heights[0]),
                self.heights[1].at_least(other.heights[1]),
            ],
            count: self.count + other.count,
            radii: self.radii + other.radii,
        }
    }

    /// Those of the agents up to a radius.
    #[inline(always)]
    fn of(agents: &[Agent], intents: &[Intent], largest: f32) -> Self {
        let all = agents.iter().zip(intents);
        let present = all.filter(|(agent, _)| agent.is_present() && agent.radius <= largest);
        present.fold(Self::EMPTY, |bounds, (agent, intent)| {
            let [x, z] = agent.position;
            bounds.join(Self {
                fields: [Vec4::new(x, z, agent.radius, agent.priority); 2],
                heights: [intent.height; 2],
                count: 1,
                radii: agent.radius,
            })
        })
    }
}

/// The bounds of each band and of each chunk, as they were last taken.
#[derive(Default)]
pub(super) struct Measure {
    bands: Vec<Bounds>,
    chunks: Vec<Bounds>,
}

impl Measure {
    /// Those of the agents up to a radius. If it is given who is `stirring`, the others must be as they were.
    pub fn take(
        &mut self,
        workers: &Workers,
        members: Members,
        largest: f32,
        stirring: Option<&Stirring>,
    ) -> Bounds {
        let count = members.count();
        self.bands.resize(count.div_ceil(BAND), Bounds::EMPTY);
        self.chunks.resize(count.div_ceil(CHUNK_ROWS), Bounds::EMPTY);
        let chunks = self.bands.par_chunks_mut(CHUNK_ROWS / BAND).zip(&mut self.chunks);
        workers.for_each(chunks.enumerate(), |(chunk, (bands, all))| {
            for (bounds, first) in bands.iter_mut().zip((chunk * CHUNK_ROWS..).step_by(BAND)) {
                let band = first..count.min(first + BAND);
                if stirring.is_none_or(|stirring| stirring.any_of(band.clone())) {
                    let of = |numbers: Range<usize>| {
                        Bounds::of(
                            &members.agents[numbers.clone()],
                            &members.intents[numbers],
                            largest,
                        )
                    };
                    *bounds = members.numbers(band).map(of).fold(Bounds::EMPTY, Bounds::join);
                }
            }
            *all = bands.iter().copied().fold(Bounds::EMPTY, Bounds::join);
        });
        self.chunks.iter().copied().fold(Bounds::EMPTY, Bounds::join)
    }
}
