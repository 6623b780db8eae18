//! Where the simulation keeps its full detail, and whose turn it is elsewhere.
//!
//! The ground is cut across z into as many *slabs* as there are steps between turns, each with about as many characters. One
//! has its turn in each step.

use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_table::error::{Error, check_range};
use teem_table::{Tile, Turn, limits};

/// The most seconds between two turns of someone who is far from every focus, and the most steps.
const LONGEST_WAIT: f32 = 0.14;
const LONGEST_PERIOD: u32 = 8;
/// Metres round a focus that have full detail too. Whatever the lower rate let through is over before anyone is inside.
const MARGIN: f32 = 6.0;

/// A circle on the ground, on every floor, in which the simulation keeps its full detail.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Focus {
    /// Its centre in metres, as x and z.
    pub at: [f32; 2],
    /// Metres, 0 or more.
    pub radius: f32,
}

impl Focus {
    /// The circle of `radius` metres round a point, as x and z.
    pub fn new(at: impl Into<[f32; 2]>, radius: f32) -> Self {
        Self { at: at.into(), radius }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        // A camera may be far outside the ground.
        let far = 100.0 * limits::EXTENT;
        self.at.iter().try_for_each(|&part| check_range("a focus's centre", part, -far, far))?;
        check_range("a focus's radius", self.radius, 0.0, far)
    }
}

/// How much of the crowd has had its turn in this round. It is a share, so nobody is passed over when steps differ in length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rota(u32);

impl Rota {
    /// Every period divides it.
    const ROUND: u32 = 840;

    /// Whether a round is about to start.
    pub fn is_at_start(&self) -> bool {
        self.0 == 0
    }

    /// Where the next slab starts and ends.
    fn take(&mut self, period: u32) -> [u32; 2] {
        let start = self.0 % Self::ROUND;
        let end = Self::ROUND.min(start + Self::ROUND / period);
        self.0 = end % Self::ROUND;
        [start, end]
    }
}

/// The detail of one step. The default is full detail everywhere.
#[derive(Default)]
pub struct Detail {
    /// The centre and the radius of each circle that has it.
    circles: Vec<(Vec2, f32)>,
    /// The least z of the slab whose turn it is, and that of the next.
    slab: [f32; 2],
    /// The steps from one turn to the next, if there are any turns.
    period: Option<u8>,
    /// Scratch.
    samples: Vec<f32>,
}

impl Detail {
    /// Whether a step of `dt` seconds has less than full detail anywhere.
    pub fn has_turns(foci: &[Focus], dt: f32) -> bool {
        !foci.is_empty() && dt > 0.0 && 2.0 * dt <= LONGEST_WAIT
    }

    /// Plans a step of `dt` seconds for the `tiles` of all tables, and moves the `rota` on.
    pub fn plan<'a>(
        &mut self,
        foci: &[Focus],
        rota: &mut Rota,
        dt: f32,
        tiles: impl Iterator<Item = &'a Tile>,
    ) {
        self.circles.clear();
        self.period = None;
        if !Self::has_turns(foci, dt) {
            return;
        }
        let period = ((LONGEST_WAIT / dt) as u32).clamp(2, LONGEST_PERIOD);
        self.period = Some(period as u8);
        self.circles.extend(foci.iter().map(|focus| (Vec2::from(focus.at), focus.radius + MARGIN)));
        self.samples.clear();
        self.samples.extend(tiles.map(|tile| tile.first.y));
        let count = self.samples.len();
        self.slab = rota.take(period).map(|border| match border {
            0 => f32::MIN,
            _ if border == Rota::ROUND || count == 0 => f32::MAX,
            _ => {
                let rank = border as usize * count / Rota::ROUND as usize;
                *self.samples.select_nth_unstable_by(rank, f32::total_cmp).1
            }
        });
    }

    /// The steps from one turn to the next. `None` for full detail everywhere.
    #[inline]
    pub fn period(&self) -> Option<u8> {
        self.period
    }

    pub(crate) fn circles(&self) -> &[(Vec2, f32)] {
        &self.circles
    }

    pub(crate) fn slab(&self) -> [f32; 2] {
        self.slab
    }

    /// Lists the turn of each tile, unless there is full detail. One is idle if nobody within `reach` metres of it has a turn.
    pub fn share_turns(&self, tiles: &[Tile], reach: f32, turns: &mut Vec<Turn>) {
        /// Tiles that are tested together first, so that many foci cost little.
        const BATCH: usize = 32;
        turns.clear();
        let Some(period) = self.period else { return };
        let [low, high] = self.slab;
        turns.extend(tiles.iter().map(|tile| Turn {
            steps: if (low..high).contains(&tile.first.y) { period } else { 0 },
            is_idle: tile.max.z + reach < low || tile.min.z - reach > high,
        }));
        let distance =
            |tile: &Tile, point: Vec2| point.max(tile.min.xz()).min(tile.max.xz()).distance(point);
        for (tiles, turns) in tiles.chunks(BATCH).zip(turns.chunks_mut(BATCH)) {
            let all = tiles.iter().copied().fold(tiles[0], Tile::join);
            for &(centre, radius) in &self.circles {
                if distance(&all, centre) > radius + reach {
                    continue;
                }
                for (tile, turn) in tiles.iter().zip(&mut *turns) {
                    let distance = distance(tile, centre);
                    turn.is_idle &= distance > radius + reach;
                    if distance <= radius {
                        *turn = Turn::FULL;
                    }
                }
            }
        }
    }
}
