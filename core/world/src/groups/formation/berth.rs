//! Where each of several formations stands in a goal that they share.

use std::f32::consts::FRAC_PI_2;

use arrayvec::ArrayVec;
use glam::{IVec2, Vec2, Vec2Swizzles, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_navigation::Goal;
use teem_navigation::level::{Mesh, Walkable};
use teem_simd::maths::sin_cos;

use super::march::FURTHEST;
use super::{FormationState, Stage};

/// The most cells to each side of where it comes in that a formation looks at.
const CELLS: usize = 6;
/// Spacings between two formations that stand side by side.
const LANE: f32 = 2.0;
/// The cosine from which two formations come at a goal from the same side.
const SAME_SIDE: f32 = 0.7;

/// The part of its goal that a formation has taken.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Berth {
    pub centre: Vec2,
    /// Metres along x and z.
    pub size: Vec2,
}

impl Berth {
    fn overlaps(&self, other: &Self) -> bool {
        (self.centre - other.centre).abs().cmplt((self.size + other.size) / 2.0).all()
    }
}

impl FormationState {
    /// Metres along x and z that it takes at a heading.
    fn size_at(&self, heading: f32) -> Vec2 {
        let ahead = Vec2::from(sin_cos(heading)).abs();
        ahead * self.depth + ahead.yx() * 2.0 * self.half_width + 2.0 * self.scout.radius
    }

    /// Its berth, or the ground that it stands on without one.
    fn taken(&self) -> Option<Berth> {
        let ground = || Berth { centre: self.centre().xz(), size: self.size_at(self.facing()) };
        self.berth
            .or_else(|| (!matches!(self.stage, Stage::Ordered | Stage::Marching)).then(ground))
    }

    /// Gives a formation a berth and a facing, once its scout is in a goal that it shares with others. None may be free.
    pub(super) fn take_berth(all: &mut [Self], index: usize, mesh: Option<&Mesh>) {
        if let Some((berth, heading)) = all[index].choose_berth(all, mesh) {
            all[index].berth = Some(berth);
            all[index].order.facing = Some(heading);
        }
    }

    /// It stops straight ahead if that is in nobody's way. Otherwise the goal is divided into cells, and it leaves the nearest
    /// free ones to the formations that are coming in behind it, so as not to bar their way.
    fn choose_berth(&self, all: &[Self], mesh: Option<&Mesh>) -> Option<(Berth, f32)> {
        let Goal::Reach(area) = self.order.goal else { return None };
        let others = || {
            all.iter().filter(|other| {
                other.id != self.id
                    && other.order.goal == self.order.goal
                    && !other.members.is_empty()
            })
        };
        others().next()?;
        let tip = self.tip(mesh);
        let here = tip.position.xz();
        // Those that are beside it come in at a place of their own.
        let to_own = self.centre().xz() - here;
        let is_behind = |other: &Self| {
            let to_other = other.centre().xz() - here;
            to_other.length() < FURTHEST
                && to_own.dot(to_other) > SAME_SIDE * to_own.length() * to_other.length()
        };
        let is_coming = |other: &&Self| other.taken().is_none() && is_behind(other);
        let coming = others().filter(is_coming).count();

        let way = self.trail.heading(self.trail.length(), self.smoothing()).unwrap_or(self.heading);
        let heading = self.order.facing.unwrap_or(way);
        let heart = self.heart_of(area);
        let straight_on =
            Berth { centre: here.clamp(heart.min, heart.max), size: self.size_at(heading) };
        if coming == 0
            && !others().filter_map(Self::taken).any(|taken| taken.overlaps(&straight_on))
        {
            return Some((straight_on, heading));
        }

        let heading = self.order.facing.unwrap_or((way / FRAC_PI_2).round() * FRAC_PI_2);
        let size = self.size_at(heading);
        let extent = area.max - area.min;
        let counts = (extent / (size + LANE * self.plan.spacing - 2.0 * self.scout.radius))
            .floor()
            .max(Vec2::ONE);
        let pitch = extent / counts;
        let own = ((here - area.min) / pitch.max(Vec2::splat(0.01))).as_ivec2();
        let reach = CELLS as i32;
        let cells = (-reach..=reach)
            .flat_map(|x| (-reach..=reach).map(move |z| (own + IVec2::new(x, z)).as_vec2()));
        let mut free: ArrayVec<Berth, { (2 * CELLS + 1).pow(2) }> = cells
            .filter(|cell| cell.cmpge(Vec2::ZERO).all() && cell.cmplt(counts).all())
            .map(|cell| Berth { centre: area.min + (cell + 0.5) * pitch, size })
            .collect();
        let near = Berth { centre: here, size: pitch * (2 * CELLS + 2) as f32 };
        for taken in others().filter_map(Self::taken).filter(|taken| taken.overlaps(&near)) {
            free.retain(|berth| !berth.overlaps(&taken));
        }
        let key = |berth: &Berth| {
            [berth.centre.distance(here), berth.centre.x, berth.centre.y].map(f32::to_bits)
        };
        free.sort_unstable_by_key(key);
        let is_in_line = |berth: &Berth| {
            let reached = |ground: Walkable| {
                ground.reach_towards(tip.place(), berth.centre, tip.radius).point
            };
            tip.ground.is_none_or(|ground| reached(ground).distance(berth.centre) < tip.radius)
        };
        Some((free.into_iter().filter(is_in_line).take(coming + 1).last()?, heading))
    }
}
