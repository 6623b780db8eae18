//! Buildings of several storeys.

use std::f32::consts::FRAC_PI_2;

use glam::Vec2;
use teem_table::random::Random;

use super::Soup;

/// How a tower's storeys are joined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StairKind {
    /// Two flights and a landing, of a closed box for each step.
    Blocks,
    /// The same of thin planks, which overlap and have no risers.
    Planks,
    /// The same as ramps.
    Ramps,
    /// Three quarters of a turn, with or without a pole.
    Spiral,
}

/// Floors from the origin to `size`, with the stairs beyond them along x.
#[derive(Clone, Copy, Debug)]
pub struct Tower {
    /// Metres.
    pub size: Vec2,
    /// With the ground floor.
    pub storeys: usize,
    /// What joins them.
    pub kind: StairKind,
    /// Metres of each step's height.
    pub riser: f32,
    /// Metres of each step's depth.
    pub going: f32,
    /// Metres of a flight, or of a spiral's radius.
    pub width: f32,
    /// Metres between two flights, or across the pole of a spiral.
    pub well: f32,
}

/// Risers in half a storey.
const RISERS: usize = 9;

impl Tower {
    /// One of two to four storeys.
    pub fn random(random: &mut Random) -> Self {
        let kind = [StairKind::Blocks, StairKind::Planks, StairKind::Ramps, StairKind::Spiral]
            [random.below(4)];
        Self {
            size: Vec2::new(random.between(6.0, 12.0), random.between(6.0, 10.0)),
            storeys: 2 + random.below(3),
            kind,
            riser: random.between(0.15, 0.19),
            going: random.between(0.25, 0.32),
            width: if kind == StairKind::Spiral {
                random.between(1.4, 2.2)
            } else {
                random.between(1.0, 2.0)
            },
            well: [0.0, 0.05, 0.2, 0.3][random.below(4)],
        }
    }

    /// That of a storey's floor.
    pub fn height(&self, storey: usize) -> f32 {
        (2 * RISERS * storey) as f32 * self.riser
    }

    /// Its upper floors and its stairs. It has no ground.
    pub fn soup(&self) -> Soup {
        let mut soup = Soup::default();
        for storey in 1..self.storeys {
            let height = self.height(storey);
            soup.block([0.0, height - 0.2, 0.0], [self.size.x, height, self.size.y]);
            match self.kind {
                StairKind::Spiral => self.add_spiral(self.height(storey - 1), &mut soup),
                _ => self.add_flights(self.height(storey - 1), &mut soup),
            }
        }
        soup
    }

    fn add_flights(&self, base: f32, soup: &mut Soup) {
        let rise = RISERS as f32 * self.riser;
        let near = self.size.x;
        let far = near + RISERS as f32 * self.going;
        let second = self.width + self.well;
        soup.block(
            [far, base + rise - 0.2, 0.0],
            [far + self.width, base + rise, second + self.width],
        );
        for (from, to, base, z) in [(near, far, base, 0.0), (far, near, base + rise, second)] {
            if self.kind == StairKind::Ramps {
                soup.ramp([from, base, z], [to, base + rise, z + self.width]);
                continue;
            }
            let (thickness, nose) =
                if self.kind == StairKind::Planks { (0.04, 0.1) } else { (0.35, 0.0) };
            for step in 0..RISERS {
                let [front, back] = [step as f32 - nose, step as f32 + 1.0]
                    .map(|at| from + (to - from) * at / RISERS as f32);
                let top = base + (step + 1) as f32 * self.riser;
                soup.block(
                    [front.min(back), top - thickness, z],
                    [front.max(back), top, z + self.width],
                );
            }
        }
    }

    fn add_spiral(&self, base: f32, soup: &mut Soup) {
        let pole = self.well / 2.0;
        let centre = Vec2::new(self.size.x + self.width, self.width);
        let top = base + self.height(1);
        soup.block([self.size.x, top - 0.1, 0.0], [centre.x, top, centre.y]);
        if pole > 0.0 {
            soup.block(
                [centre.x - pole, base, centre.y - pole],
                [centre.x + pole, top + 1.0, centre.y + pole],
            );
        }
        let treads = 2 * RISERS - 1;
        let spoke = |step: usize, radius: f32| {
            let (sine, cosine) =
                libm::sincosf(FRAC_PI_2 * (3.0 * step as f32 / treads as f32 - 1.0));
            centre + Vec2::new(cosine, sine) * radius
        };
        for step in 0..treads {
            let top = base + (step + 1) as f32 * self.riser;
            let corners = [
                spoke(step, pole / 2.0),
                spoke(step + 1, pole / 2.0),
                spoke(step + 1, self.width),
                spoke(step, self.width),
            ];
            soup.prism(corners, [top - self.riser, top]);
        }
    }
}
