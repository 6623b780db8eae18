//! The way round one hull.

use glam::Vec2;

use super::{CORNERS, FORESIGHT, Obstacle, meets};

/// Metres by which people mean to miss a hull.
const BERTH: f32 = 0.2;
/// Metres per second at which one gets out of its way, at least.
const DODGE: f32 = 1.6;
/// Metres at which an aim is taken to be, if it is further or is only a direction.
const FURTHEST_AIM: f32 = 1000.0;

/// A round body that wants to get by a hull.
#[derive(Clone, Copy, Debug)]
pub struct Passer {
    /// Its middle.
    pub point: Vec2,
    /// In metres.
    pub radius: f32,
    /// The velocity that it wants.
    pub wanted: Vec2,
    /// For how long it means to keep that.
    pub seconds: f32,
}

impl Passer {
    /// The offset of the point that it makes for.
    fn aim(&self) -> Vec2 {
        let (direction, speed) = self.wanted.normalize_and_length();
        direction * (speed * self.seconds).min(FURTHEST_AIM)
    }
}

/// What a passer sees of a hull, in the hull's axes.
struct View {
    /// The direction from the hull to the passer.
    out: Vec2,
    /// The offsets of the core's corners, and the metres by which to miss them.
    corners: [Vec2; 4],
    berth: f32,
}

impl View {
    /// The direction that grazes the hull at a berth, on the side with this sign.
    fn tangent(&self, side: f32) -> Vec2 {
        let tangents = self.corners.map(|corner| {
            let length = (corner.length_squared() - self.berth * self.berth).max(0.0).sqrt();
            corner * length + corner.perp() * side * self.berth
        });
        let further =
            |best: Vec2, next: Vec2| if best.perp_dot(next) * side > 0.0 { next } else { best };
        tangents.into_iter().fold(-self.out, further).normalize_or(Vec2::X)
    }
}

impl Obstacle {
    fn view(&self, passer: Passer) -> View {
        let (distance, out) = self.distance(passer.point);
        let out = self.inward(out);
        // One who is within the berth looks from its edge.
        let eye = self.inward(passer.point - self.centre)
            + out * (passer.radius + BERTH + 0.01 - distance).max(0.0);
        View {
            out,
            corners: CORNERS.map(|signs| self.hull.core * Vec2::from(signs) - eye),
            berth: self.hull.rounding + passer.radius + BERTH,
        }
    }

    /// Whether it lies anywhere between a passer and its aim.
    pub fn is_before_aim(&self, passer: Passer) -> bool {
        let way = self.inward(passer.aim());
        // One whose aim is at its edge, as a seat is at a bench's, has to graze it.
        let beside_aim = self.distance(passer.point + passer.aim()).0;
        let radius = if beside_aim < passer.radius + BERTH { 0.0 } else { passer.radius };
        meets(self.inward(passer.point - self.centre), way, self.hull.half_size() + radius)
            && passer.wanted.dot(self.distance(passer.point).1) < 0.0
    }

    /// Whether a passer would soon run into it.
    fn is_in_way(&self, passer: Passer) -> bool {
        let local = self.inward(passer.point - self.centre);
        let own = self.inward(self.velocity);
        let closing = self.inward(passer.wanted) - own;
        let horizon = if own == Vec2::ZERO { passer.seconds.min(FORESIGHT) } else { FORESIGHT };
        meets(local, closing * horizon, self.hull.half_size() + passer.radius)
            && closing.dot(self.inward(self.distance(passer.point).1)) < 0.0
    }

    /// The velocity that a passer should want, so as to get by it.
    pub fn way_round(&self, passer: Passer) -> Vec2 {
        let Passer { wanted, .. } = passer;
        if !self.is_in_way(passer) {
            return wanted;
        }
        let own = self.inward(self.velocity);
        let closing = self.inward(wanted) - own;
        let view = self.view(passer);
        // It goes by the shorter way, and not by the lesser turn, which would hold it opposite its aim.
        let aim = closing * passer.seconds.min(4.0 * FORESIGHT);
        let detour = |side: f32| {
            let on_side = view.corners.iter().filter(|corner| aim.perp_dot(**corner) * side > 0.0);
            on_side.map(|corner| corner.length() + corner.distance(aim)).fold(0.0, f32::max)
        };
        let along = view.tangent(if detour(1.0) < detour(-1.0) { 1.0 } else { -1.0 });
        // The least change that takes it along that line, but no slower than it meant to go, or it would stop at a broad side.
        let speed = closing.dot(along).max(wanted.length().min(closing.length()));
        self.outward(own + along * speed).clamp_length_max(wanted.length().max(DODGE))
    }
}
