//! Telling benches, which people walk round, from sills and low walls, which they step over.

use glam::Vec2;
use rustc_hash::FxHashSet;

use super::adjacency::sides_of;
use super::geometry::{box_of, box_of_segment, boxes_meet};
use super::walkable::Access;
use super::{Mesh, Passage};

/// Metres across the longest thing that is worth walking round.
const LONGEST: f32 = 20.0;
/// Metres from it within which there must be a way round, and the width of that way.
const DETOUR: f32 = 3.0;
const WIDTH: f32 = 0.5;
/// Square metres below which ground beside it is a nook, which nobody needs a way to.
const NOOK: f32 = 3.0;

impl Mesh {
    fn is_perch(&self, triangle: u32) -> bool {
        let sheet = self.triangles[triangle as usize].sheet as usize;
        self.storeys.as_ref().is_some_and(|storeys| storeys.sheets[sheet].is_perch)
    }

    /// Whether all the ground round some raised triangles is joined, close by, without them.
    fn stands_free(&self, perch: &[u32]) -> bool {
        let [min, max] = box_of(perch.iter().flat_map(|&triangle| self.corners(triangle)));
        if min.distance(max) > LONGEST {
            return false;
        }
        let surroundings = [min - Vec2::splat(DETOUR), max + Vec2::splat(DETOUR)];
        let ground = self.without(self.perch_limit);
        let leads_round = |triangle: u32, edge: usize, _| {
            ground.across(triangle, edge).is_some()
                && boxes_meet(box_of_segment(self.edge(triangle, edge)), surroundings)
                && ground.passage(triangle, edge, WIDTH) != Passage::Shut
        };
        let mut seen = FxHashSet::default();
        let mut sides = 0;
        for (triangle, edge) in sides_of(perch.iter().copied()) {
            let Some((beside, _)) = ground.across(triangle, edge) else { continue };
            let side = self.spread_from(&[beside], &mut seen, leads_round);
            let area: f32 = side.iter().map(|&own| self.triangles[own as usize].area()).sum();
            sides += usize::from(area > NOOK);
        }
        sides < 2
    }

    fn set_perch_limit(&mut self, triangles: &[u32], limit: super::Limits) {
        for &triangle in triangles {
            self.triangles[triangle as usize].limits = limit;
        }
        let mut fan = Vec::new();
        for (triangle, edge) in sides_of(triangles.iter().copied()) {
            self.mark_corner((triangle, edge), &mut fan);
            self.mark_near(self.edge(triangle, edge));
        }
    }

    /// Gives benches a limit, so that their edges can be walls to those who need not climb. The level has no limits yet.
    pub(super) fn fence_perches(&mut self) {
        let raised = Vec::from_iter(self.open_triangles().filter(|&own| self.is_perch(own)));
        if raised.is_empty() {
            return;
        }
        self.perch_limit = 1;
        self.accesses.push(Access::EVERYONE);
        // All are fenced at first, so that no way round one leads over another.
        self.set_perch_limit(&raised, self.perch_limit);
        let mut seen = FxHashSet::default();
        let mut dividers = Vec::new();
        for &start in &raised {
            let perch = self.spread_from(&[start], &mut seen, |_, _, other| {
                self.is_open(other) && self.is_perch(other)
            });
            if !perch.is_empty() && !self.stands_free(&perch) {
                dividers.extend(perch);
            }
        }
        self.set_perch_limit(&dividers, 0);
        self.list_necks();
    }
}
