//! Builds a smooth, skinned surface by joining rings of points.

use std::collections::HashMap;

use glam::DVec3;

use super::Side;
use super::wardrobe::Paint;
use crate::model::{Part, Vertex, smooth_normals};

/// Two joints, and the share of the second.
pub(super) type Weights = (usize, usize, f32);

#[derive(Default)]
pub(super) struct Surface {
    points: Vec<Vertex>,
    faces: Vec<(Vec<u32>, Paint)>,
}

impl Surface {
    /// Adds a point, given as if on the left side.
    pub fn point(&mut self, side: Side, position: DVec3, (first, second, share): Weights) -> u32 {
        let mut influences = [(side.joint(first), 1.0 - share), (side.joint(second), share)];
        influences.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.points.push(Vertex {
            position: side.mirror(position).as_vec3().into(),
            joints: [influences[0].0 as u16, influences[1].0 as u16, 0, 0],
            weights: [influences[0].1, influences[1].1, 0.0, 0.0],
            ..Vertex::default()
        });
        self.points.len() as u32 - 1
    }

    /// Adds a face whose corners would run anticlockwise on the left side.
    pub fn face(&mut self, side: Side, corners: &[u32], paint: Paint) {
        let mut corners = corners.to_vec();
        if side == Side::Right {
            corners.reverse();
        }
        self.faces.push((corners, paint));
    }

    /// Joins two rings with quads, leaving a hole where `paint` gives nothing. Seen from beyond
    /// `to`, the rings run anticlockwise.
    pub fn bridge(
        &mut self,
        side: Side,
        from: &[u32],
        to: &[u32],
        paint: impl Fn(usize) -> Option<Paint>,
    ) {
        for corner in 0..from.len() {
            let next = (corner + 1) % from.len();
            if let Some(paint) = paint(corner) {
                self.face(side, &[from[corner], from[next], to[next], to[corner]], paint);
            }
        }
    }

    /// Closes the end of a tube on one point.
    pub fn cap(&mut self, side: Side, ring: &[u32], tip: u32, paint: Paint) {
        for corner in 0..ring.len() {
            self.face(side, &[ring[corner], ring[(corner + 1) % ring.len()], tip], paint);
        }
    }

    /// Points are split where paints meet, but keep one normal, so seams are crisp and unlit.
    pub fn finish(mut self, name: &str) -> Part {
        let fan = |(corners, paint): &(Vec<u32>, Paint)| {
            let triangles = corners[1..].windows(2).flat_map(|pair| [corners[0], pair[0], pair[1]]);
            triangles.map(|point| (point, *paint)).collect::<Vec<_>>()
        };
        let corners: Vec<(u32, Paint)> = self.faces.iter().flat_map(fan).collect();
        smooth_normals(
            &mut self.points,
            &corners.iter().map(|corner| corner.0).collect::<Vec<_>>(),
        );

        let mut vertices = Vec::new();
        let mut known = HashMap::new();
        let index = |(point, paint): (u32, Paint)| {
            *known.entry((point, paint)).or_insert_with(|| {
                let (dye, [red, green, blue]) = paint.resolve();
                let colour = [red, green, blue, 1.0].map(|part| (part * 65_535.0) as u16);
                vertices.push(Vertex { dye, colour, ..self.points[point as usize] });
                vertices.len() as u32 - 1
            })
        };
        let indices = corners.into_iter().map(index).collect();
        Part { name: name.into(), vertices, indices, ..Part::default() }
    }
}
