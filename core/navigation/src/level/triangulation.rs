//! Constrained Delaunay triangulation, through `spade`.

use glam::DVec2;
use spade::handles::{FixedDirectedEdgeHandle, FixedVertexHandle};
use spade::{
    AngleLimit, ConstrainedDelaunayTriangulation, Point2, RefinementParameters, Triangulation as _,
};
use teem_table::error::{Error, invalid};

/// Points at which walls cross. Their number can go with the square of the walls'.
pub(super) const MOST_CROSSINGS: usize = 250_000;

pub(super) fn too_many_crossings() -> Error {
    invalid("the level", format!("has walls that cross more than {MOST_CROSSINGS} times"))
}

/// Routes are sampled along the triangles' edges, which serves long, thin ones badly.
pub(super) fn refinement(walls: usize) -> RefinementParameters<f64> {
    RefinementParameters::new()
        .with_angle_limit(AngleLimit::from_radius_to_shortest_edge_ratio(2.0))
        .with_min_required_area(0.25)
        .with_max_additional_vertices(4 * walls + 1000)
}

pub(crate) struct Triangulation {
    inner: ConstrainedDelaunayTriangulation<Point2<f64>>,
    /// The parts of each edge that it was given, and that edge's length.
    edges: Vec<(FixedDirectedEdgeHandle, f64)>,
}

impl Triangulation {
    /// One that has all these edges, which may cross, and these points besides.
    pub fn new(edges: &[[DVec2; 2]], points: &[DVec2]) -> Result<Self, Error> {
        let exact = |point: DVec2| {
            let point = spade::mitigate_underflow(Point2::new(point.x, point.y));
            Point2::new(point.x + 0.0, point.y + 0.0)
        };
        let order =
            |a: &Point2<f64>, b: &Point2<f64>| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y));
        let all = edges.as_flattened().iter().chain(points);
        let mut vertices: Vec<Point2<f64>> = all.copied().map(exact).collect();
        vertices.sort_unstable_by(order);
        vertices.dedup();
        let mut inner =
            ConstrainedDelaunayTriangulation::bulk_load_cdt(vertices.clone(), Vec::new())
                .map_err(|error| invalid("a wall", error.to_string()))?;
        let mut parts = Vec::new();
        for ends in edges {
            let [from, to] = ends.map(exact).map(|end| {
                let index = vertices.partition_point(|vertex| order(vertex, &end).is_lt());
                FixedVertexHandle::from_index(index)
            });
            let added = inner.add_constraint_and_split(from, to, |point| point);
            let length = ends[0].distance(ends[1]) / added.len() as f64;
            parts.extend(added.into_iter().map(|part| (part, length)));
            if inner.num_vertices() > vertices.len() + MOST_CROSSINGS {
                return Err(too_many_crossings());
            }
        }
        Ok(Self { inner, edges: parts })
    }

    /// Adds points until its triangles are stout.
    pub fn refined(mut self) -> Self {
        self.inner.refine(refinement(self.edges.len()).exclude_outer_faces(true));
        self
    }

    /// Every triangle, anticlockwise.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec2; 3]> {
        self.inner.inner_faces().map(|face| face.positions().map(|at| DVec2::new(at.x, at.y)))
    }

    /// The triangles on the positive side of the edges, which must be closed lines. The edges round each
    /// part vote by their length, so that a small loop which rounding has turned inside out floods nothing.
    pub fn inside(&self) -> Vec<[DVec2; 3]> {
        let mut votes = vec![0.0; self.inner.num_all_faces()];
        for &(edge, length) in &self.edges {
            let edge = self.inner.directed_edge(edge);
            votes[edge.face().index()] += length;
            votes[edge.rev().face().index()] -= length;
        }
        let mut is_seen = vec![false; votes.len()];
        let mut inside = Vec::new();
        let mut part = Vec::new();
        for first in self.inner.inner_faces() {
            if std::mem::replace(&mut is_seen[first.index()], true) {
                continue;
            }
            part.clear();
            part.push(first);
            let mut next = 0;
            let mut vote = 0.0;
            while let Some(&face) = part.get(next) {
                next += 1;
                vote += votes[face.index()];
                for edge in face.adjacent_edges().iter().filter(|edge| !edge.is_constraint_edge()) {
                    match edge.rev().face().as_inner() {
                        Some(other) if !std::mem::replace(&mut is_seen[other.index()], true) => {
                            part.push(other);
                        }
                        Some(_) => {}
                        None => vote = f64::MIN,
                    }
                }
            }
            if vote > 0.0 {
                inside.extend(
                    part.iter().map(|face| face.positions().map(|at| DVec2::new(at.x, at.y))),
                );
            }
        }
        inside
    }
}
