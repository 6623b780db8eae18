//! Routes, and their stages.

use teem_table::Handle;
use teem_table::error::{Error, check_range, invalid};
use teem_table::random::Random;

use super::Region;
use crate::level::Mesh;

/// What happens at the end of a leg.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Then {
    #[default]
    Stop,
    Leave,
    Wander,
    Leg(u32),
}

/// Which of a stage's areas someone may go to.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
enum Choice {
    /// Any.
    #[default]
    Free,
    /// One, which this share of all go to.
    Shares(Vec<f32>),
    /// Any that they know, which they do by this chance.
    Chances(Vec<f32>),
}

/// One stage of a route: to whichever of these areas is quickest to reach.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Leg {
    pub areas: Vec<Region>,
    pub then: Then,
    /// Its index in its route.
    pub stage: u32,
    /// Whether its route has been removed. It keeps its place, so that no other route gets its number.
    #[serde(default)]
    pub is_removed: bool,
    #[serde(default)]
    choice: Choice,
    #[serde(default)]
    pub ignores_crowd: bool,
    #[serde(default)]
    pub approaches: bool,
}

/// Areas in one stage of a route. Every look along the way compares them all.
const MOST_AREAS: usize = 10_000;
/// The same where each has a share or a chance.
const MOST_WEIGHTED: usize = 31;

/// The bit that stands for an area of a leg. Beyond the 32nd, areas share theirs.
pub fn bit_of_area(index: u32) -> u32 {
    1 << (index % u32::BITS)
}

impl Leg {
    /// The bits of all its areas.
    pub fn area_bits(&self) -> u32 {
        u32::MAX >> u32::BITS.saturating_sub(self.areas.len() as u32)
    }

    /// A bit for each of its areas that a character may go to, or all bits for all.
    pub fn known_to(&self, character: Handle) -> u32 {
        match &self.choice {
            Choice::Free => u32::MAX,
            Choice::Shares(shares) => {
                // Multiples of an irrational number spread evenly, so the shares are met closely and not by chance.
                let [slot, generation]: [u32; 2] = bytemuck::cast(character);
                let turn = slot
                    .wrapping_mul(0x9E37_79B9)
                    .wrapping_add(generation.wrapping_mul(0x6A09_E667));
                let mut left = (turn >> 8) as f32 / (1 << 24) as f32 * shares.iter().sum::<f32>();
                let is_own = |&share: &f32| {
                    left -= share;
                    left < 0.0
                };
                1 << shares.iter().position(is_own).unwrap_or(likeliest(shares))
            }
            Choice::Chances(chances) => {
                let mut random = Random::new(character.to_bits(), self.stage.into());
                let bits = chances
                    .iter()
                    .zip(0..)
                    .map(|(&chance, bit)| u32::from(random.unit() < chance) << bit);
                let known: u32 = bits.sum();
                if known != 0 { known } else { 1 << likeliest(chances) }
            }
        }
    }

    /// Whether a snapshot could have held it.
    pub(super) fn is_plausible(&self) -> bool {
        let is_matched = match &self.choice {
            Choice::Free => true,
            Choice::Shares(weights) | Choice::Chances(weights) => weights.len() == self.areas.len(),
        };
        !self.areas.is_empty() && is_matched && self.choice.check().is_ok()
    }
}

/// The index of the first of the greatest.
fn likeliest(weights: &[f32]) -> usize {
    (0..weights.len()).rev().max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0)
}

impl Choice {
    fn check(&self) -> Result<(), Error> {
        let (name, weights, most) = match self {
            Self::Free => return Ok(()),
            Self::Shares(shares) => ("shares", shares, 1e6),
            Self::Chances(chances) => ("known", chances, 1.0),
        };
        weights.iter().try_for_each(|&weight| check_range(name, weight, 0.0, most))?;
        if weights.len() > MOST_WEIGHTED {
            return Err(invalid(name, format!("is for at most {MOST_WEIGHTED} areas")));
        }
        if weights.iter().any(|&weight| weight > 0.0) {
            Ok(())
        } else {
            Err(invalid(name, "is 0 for every area"))
        }
    }
}

/// Areas or [regions](Region) to walk through in order. By default a character stops in the last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    stages: Vec<(Vec<Region>, Choice)>,
    end: Then,
    ignores_crowd: bool,
    approaches: bool,
}

/// A [`Route`] that a world knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct RouteId(#[doc(hidden)] pub u32);

teem_table::id_bits!(RouteId(u32));

impl Route {
    /// A route with no stages yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an area to walk to next.
    pub fn to(self, area: impl Into<Region>) -> Self {
        self.to_nearest([area])
    }

    /// Adds a stage that ends in whichever of these areas, 1 to 10,000 of them, is quickest to reach.
    pub fn to_nearest(mut self, areas: impl IntoIterator<Item = impl Into<Region>>) -> Self {
        let areas = areas.into_iter().take(MOST_AREAS + 1).map(Into::into).collect();
        self.stages.push((areas, Choice::Free));
        self
    }

    /// Adds a stage in which each of 1 to 31 areas gets a fixed share of those who take the route. Shares need not add
    /// up to 1.
    pub fn to_shares(self, areas: impl IntoIterator<Item = (impl Into<Region>, f32)>) -> Self {
        self.with_weights(areas, Choice::Shares)
    }

    /// Adds a stage in which each character knows each of 1 to 31 areas by a chance, from 0 to 1, and goes to the
    /// quickest of those. One who would know none knows the likeliest.
    pub fn to_known(self, areas: impl IntoIterator<Item = (impl Into<Region>, f32)>) -> Self {
        self.with_weights(areas, Choice::Chances)
    }

    fn with_weights(
        mut self,
        areas: impl IntoIterator<Item = (impl Into<Region>, f32)>,
        choice: fn(Vec<f32>) -> Choice,
    ) -> Self {
        let areas = areas.into_iter().take(MOST_WEIGHTED + 1);
        let (areas, weights) = areas.map(|(area, weight)| (area.into(), weight)).unzip();
        self.stages.push((areas, choice(weights)));
        self
    }

    /// Takes no account of the crowd, so that everyone keeps to the way that would be quickest alone.
    pub fn shortest(self) -> Self {
        Self { ignores_crowd: true, ..self }
    }

    /// Where a stage cannot be reached, or is off the level, goes as near to it as can be.
    pub fn or_approach(self) -> Self {
        Self { approaches: true, ..self }
    }

    /// Leaves the world at the end.
    pub fn then_leave(self) -> Self {
        Self { end: Then::Leave, ..self }
    }

    /// Walks between random points of the last stage's area at the end, for ever.
    pub fn then_wander(self) -> Self {
        Self { end: Then::Wander, ..self }
    }

    /// Goes back to the first stage at the end, for ever.
    pub fn then_repeat(self) -> Self {
        Self { end: Then::Leg(0), ..self }
    }

    /// Its legs, numbered from `first`.
    #[doc(hidden)]
    pub fn legs(&self, first: u32, mesh: Option<&Mesh>) -> Result<Vec<Leg>, Error> {
        if self.stages.is_empty() || self.stages.iter().any(|stage| stage.0.is_empty()) {
            return Err(invalid("a route", "needs at least one stage, and each stage an area"));
        }
        if self.stages.iter().any(|stage| stage.0.len() > MOST_AREAS) {
            return Err(invalid("a route", format!("has a stage of more than {MOST_AREAS} areas")));
        }
        // An area that is only to be approached may be off the level.
        let mesh = if self.approaches { None } else { mesh };
        for (areas, choice) in &self.stages {
            choice.check()?;
            areas.iter().try_for_each(|area| area.check(mesh))?;
        }
        let leg = |((areas, choice), next): (&(Vec<Region>, Choice), u32)| Leg {
            areas: areas.iter().map(Region::padded).collect(),
            stage: next - 1,
            is_removed: false,
            choice: choice.clone(),
            ignores_crowd: self.ignores_crowd,
            approaches: self.approaches,
            then: match self.end {
                _ if (next as usize) < self.stages.len() => Then::Leg(first + next),
                Then::Leg(_) => Then::Leg(first),
                end => end,
            },
        };
        Ok(self.stages.iter().zip(1..).map(leg).collect())
    }
}
