//! Filling the outline of a sheet with triangles.

use glam::{DVec2, Vec2, Vec3};
use rayon::prelude::*;
use teem_table::error::Error;

use crate::level::contours::{sides, unpaired};
use crate::level::geometry;
use crate::level::tree::{Bounds, Tree};
use crate::level::triangulation::Triangulation;

/// Metres from a corner of an outline within which no point is added.
const ELBOW_ROOM: f32 = 0.4;

/// The bits of a point as the mesh will hold it.
pub(super) type Key = [u32; 2];

pub(super) fn key(point: DVec2) -> Key {
    geometry::key(point.as_vec2().into())
}

pub(super) fn point_of(key: Key) -> DVec2 {
    Vec2::from(key.map(f32::from_bits)).as_dvec2()
}

fn outline_of(triangles: &[[DVec2; 3]]) -> Vec<[Key; 2]> {
    unpaired(triangles.iter().flat_map(|corners| sides(corners)).map(|ends| ends.map(key)))
}

/// An outline, and the points inside it that make its triangles stout.
pub(super) struct Filling {
    /// In order of their starts.
    pub outline: Vec<[Key; 2]>,
    inner: Vec<Key>,
    /// None, while they are out of date.
    pub triangles: Option<Vec<[DVec2; 3]>>,
}

impl Filling {
    /// Returns whether that changed it.
    pub fn set_outline(&mut self, outline: Vec<[Key; 2]>) -> bool {
        let is_new = outline != self.outline;
        if is_new {
            self.outline = outline;
            self.triangles = None;
        }
        is_new
    }

    /// Brings the triangles up to date. Returns whether that changed the outline, as it does one that crosses itself.
    pub fn triangulate(&mut self) -> Result<bool, Error> {
        if self.triangles.is_some() {
            return Ok(false);
        }
        let edges = Vec::from_iter(self.outline.iter().map(|ends| ends.map(point_of)));
        let inner = Vec::from_iter(self.inner.iter().copied().map(point_of));
        let triangles = Triangulation::new(&edges, &inner)?.inside();
        let is_changed = self.set_outline(outline_of(&triangles));
        self.triangles = Some(triangles);
        Ok(is_changed)
    }
}

/// Refining crowds points round an outline's smallest features, and routes would lead through
/// those, too near to the wall for a body. So they are left out.
pub(super) fn fill(edges: &[[DVec2; 2]]) -> Result<Filling, Error> {
    let refined = Triangulation::new(edges, &[])?.refined().inside();
    let place = |point: DVec2| Vec3::new(point.x as f32, 0.0, point.y as f32);
    let corners = Tree::in_parallel(edges.iter().map(|ends| Bounds::of([place(ends[0])])));
    let is_crowding = |point: &Key| {
        let point = point_of(*point);
        let around = Bounds::of([place(point)]).grown(ELBOW_ROOM, 0.0, 0.0);
        let own = Bounds::of([place(point)]);
        corners.any(|bounds| bounds.meets(&around), |_| true)
            && !corners.any(|bounds| bounds.meets(&own), |_| true)
    };
    let mut points = Vec::from_iter(refined.as_flattened().iter().map(|&point| key(point)));
    points.par_sort_unstable();
    points.dedup();
    let (crowding, mut inner): (Vec<Key>, Vec<Key>) = points.into_par_iter().partition(is_crowding);
    let stays = |point: &Key| crowding.binary_search(point).is_err();
    let outline = outline_of(&refined);
    let next =
        |point: &Key| Some(outline[outline.binary_search_by_key(point, |ends| ends[0]).ok()?][1]);
    let kept = |&[from, to]: &[Key; 2]| {
        let mut onward = std::iter::successors(Some(to), next).take(outline.len());
        onward.find(stays).map(|to| [from, to])
    };
    let kept: Vec<_> = outline.par_iter().filter(|ends| stays(&ends[0])).filter_map(kept).collect();
    inner.retain(|point| next(point).is_none());
    let triangles = crowding.is_empty().then_some(refined);
    Ok(Filling { outline: unpaired(kept.into_iter()), inner, triangles })
}
