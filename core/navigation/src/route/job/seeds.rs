//! The triangles that a job's search starts from, which are those of its target.

use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::{Job, Member, Setting};
use crate::level::geometry::{box_of_triangle, boxes_meet};
use crate::level::{NONE, Place};
use crate::route::guide::Guide;
use crate::route::search::Terms;
use crate::route::{Landmarks, Target, scout};

/// A triangle that the search starts from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Seed {
    pub triangle: u32,
    /// The area of the target that meets it. With none, the search starts from the point, and
    /// otherwise that shows whether they meet on the right floor.
    pub area: u32,
    pub point: Vec2,
    /// Whether it stands in for a target that cannot be reached.
    pub is_stand_in: bool,
}

impl Seed {
    pub fn at(Place { triangle, point }: Place, is_stand_in: bool) -> Self {
        Self { triangle, area: NONE, point, is_stand_in }
    }
}

/// Where a way ends, in the triangle of a seed.
pub(super) struct Finish {
    pub seed: Seed,
    pub point: Vec2,
    /// Whether no neck is in the way.
    pub is_in_reach: bool,
}

impl Job {
    pub(super) fn seeds_in(&self, triangle: u32) -> impl Iterator<Item = &Seed> {
        let first = self.seeds.partition_point(|seed| seed.triangle < triangle);
        self.seeds[first..].iter().take_while(move |seed| seed.triangle == triangle)
    }

    /// Returns the work that it took.
    pub(super) fn begin_round(&mut self, setting: &Setting) -> u32 {
        let Setting { mesh, legs, .. } = *setting;
        let first = self.waiting[0];
        let island = Landmarks::island(mesh, first.from.triangle);
        let is_alike = |member: &mut Member| {
            member.query == first.query && Landmarks::island(mesh, member.from.triangle) == island
        };
        self.members.extend(self.waiting.extract_if(.., is_alike));
        self.radius = self.members.iter().map(|member| member.radius).fold(f32::MAX, f32::min);
        self.revision = setting.revision;
        self.search
            .begin(mesh, Some(Guide::to(mesh, self.members.iter().map(|member| member.from))));

        let mut work = 2 * self.members.len() as u32;
        let target = first.query.target;
        match target {
            Target::Leader(position) => {
                // It may be on a link, or in the air.
                let place = mesh.locate_anywhere(position.xz(), position.y);
                self.seeds.extend(place.map(|place| Seed::at(place, false)));
            }
            Target::Refuge(threat) => {
                let terms = first.query.terms(setting, self.radius);
                let (place, steps) = scout::refuge(&mut self.scout, &terms, first.from, threat);
                self.seeds.push(Seed::at(place, false));
                work += steps;
            }
            Target::Area(_) | Target::Leg { .. } => {}
        }
        for area in target.areas(legs) {
            let bounds = target.area(legs, area).bounds;
            for triangle in mesh.near_any([bounds.min, bounds.max]) {
                if boxes_meet(box_of_triangle(mesh.corners(triangle)), [bounds.min, bounds.max]) {
                    self.seeds.push(Seed {
                        triangle,
                        area,
                        point: mesh.middle(triangle),
                        is_stand_in: false,
                    });
                }
            }
        }
        self.seeds.retain(|seed| Landmarks::island(mesh, seed.triangle) == island);
        self.seeds.sort_unstable_by_key(|seed| (seed.triangle, seed.area));
        self.seeds.dedup_by_key(|seed| (seed.triangle, seed.area));
        work + self.seeds.len() as u32
    }

    pub(super) fn plant(&mut self, setting: &Setting, terms: &Terms, target: &Target, seed: Seed) {
        let Seed { triangle, area, point, .. } = seed;
        let ground = &terms.ground;
        if !ground.is_allowed(triangle) {
            return;
        }
        if area == NONE {
            return self.search.plant_at(terms, Place { triangle, point });
        }
        let area = target.area(setting.legs, area);
        if area.nearest_in(ground, triangle, point).is_none() {
            return;
        }
        if !ground.is_open(triangle) {
            return self.search.note_covered(ground, triangle);
        }
        self.search.plant(terms, triangle, |points| {
            area.nearest_to_each(ground.corners(triangle), points).unwrap_or(points)
        });
    }

    /// The nearest point of the target in a place's own triangle. One that is in reach comes before any that is not.
    pub(super) fn finish(
        &self,
        setting: &Setting,
        terms: &Terms,
        target: &Target,
        from: Place,
    ) -> Option<Finish> {
        let is_in_reach =
            |end: Vec2| !terms.ground.is_pinched(from.triangle, [from.point, end], terms.width);
        let finish = |&seed: &Seed| {
            let mut point = seed.point;
            if seed.area != NONE {
                let area = target.area(setting.legs, seed.area);
                // On stairs, only a part of the triangle may be on the area's floor.
                let nearest = |point: Vec2| area.nearest_in(setting.mesh, seed.triangle, point);
                let sure = nearest(seed.point)?;
                point = nearest(area.roomy_entry(from.point, self.radius)).unwrap_or(sure);
                if !is_in_reach(point) {
                    point = nearest(from.point).unwrap_or(sure);
                }
            }
            Some(Finish { seed, point, is_in_reach: seed.is_stand_in || is_in_reach(point) })
        };
        let away = |finish: &Finish| finish.point.distance_squared(from.point);
        let finishes = self.seeds_in(from.triangle).filter_map(finish);
        finishes.min_by(|a, b| b.is_in_reach.cmp(&a.is_in_reach).then(away(a).total_cmp(&away(b))))
    }
}
