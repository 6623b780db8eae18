//! What a job does for a member who cannot reach its target.

use super::{Job, Member, SUSPICION, Setting};
use crate::level::Place;
use crate::level::geometry::box_of;
use crate::route::search::Terms;
use crate::route::{Landmarks, scout};

impl Job {
    /// Whether a member can reach only a little ground, and none that the search has.
    pub(super) fn is_shut_in(
        &mut self,
        setting: &Setting,
        terms: &Terms,
        member: &Member,
        work: &mut i64,
    ) -> bool {
        // After a search that has ended, only one who is to approach needs to know.
        if self.search.frontier() == f32::INFINITY
            && (!member.query.approaches || self.effort > SUSPICION)
        {
            return false;
        }
        let (steps, is_whole) = scout::explore(&mut self.scout, terms, member.from, f32::INFINITY);
        *work -= i64::from(steps);
        self.effort = self.effort.max(SUSPICION + 1);
        let is_known = |triangle: u32| {
            let place = Place { triangle, point: setting.mesh.middle(triangle) };
            self.search.has_reached(triangle)
                || self.finish(setting, terms, &member.query.target, place).is_some()
        };
        is_whole && !scout::reached(&self.scout, terms, member.from).any(is_known)
    }

    /// The place nearest to the target that has not been ruled out for a member.
    pub(super) fn stand_in(
        &self,
        &Setting { mesh, legs, .. }: &Setting,
        terms: &Terms,
        member: &Member,
        is_shut_in: bool,
        work: &mut i64,
    ) -> Option<Place> {
        let target = member.query.target;
        let mut approach = |triangle: u32| {
            *work -= 1;
            target.approach(mesh, legs, triangle)
        };
        let nearer = |a: &(f32, Place), b: &(f32, Place)| a.0.total_cmp(&b.0);
        let is_new = |&triangle: &u32| !self.seeds_in(triangle).any(|seed| seed.is_stand_in);
        if is_shut_in {
            let reached = scout::reached(&self.scout, terms, member.from).filter(is_new);
            return reached.filter_map(approach).min_by(nearer).map(|best| best.1);
        }
        let island = Landmarks::island(mesh, member.from.triangle);
        let is_candidate = |&triangle: &u32| {
            Landmarks::island(mesh, triangle) == island
                && terms.ground.is_allowed(triangle)
                && !self.search.has_reached(triangle)
                && is_new(&triangle)
        };
        let bounds = target.areas(legs).map(|area| target.area(legs, area).bounds);
        let [min, max] = box_of(bounds.flat_map(|area| [area.min, area.max]));
        let own = approach(member.from.triangle)?;
        let mut reach = 1.0;
        loop {
            let near = mesh.near([min - reach, max + reach]).filter(is_candidate);
            match near.filter_map(&mut approach).min_by(nearer) {
                Some(best) if best.0 <= reach.min(own.0) => return Some(best.1),
                _ if reach >= own.0 => return Some(own.1).filter(|own| is_new(&own.triangle)),
                _ => reach *= 2.0,
            }
        }
    }
}
