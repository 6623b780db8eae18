//! The triangles of a mesh, told apart by their slope.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use teem_table::error::{Error, invalid};

use super::convex::Plane;
use super::leaders::Leaders;
use super::{Input, Rules};
use crate::level::geometry::key;
use crate::level::relief::Climb;
use crate::level::tree::Bounds;

/// Radians. A navigation mesh is all ground, but for faces that stand on edge.
const STEEPEST_GIVEN: f32 = 1.4;

/// Metres. What is hollow and thinner than this is a wall that is inside out, and no room.
pub(super) const THICKEST_WALL: f64 = 0.5;
/// Metres that a steep face is given behind it, so that one with no thickness is still a wall, and one of a solid
/// stays where it is.
pub(super) const BACKING: f64 = 0.007;

#[derive(Clone, Copy, Debug)]
pub(super) struct Face {
    /// Those of ground run anticlockwise on the ground plane.
    pub corners: [DVec3; 3],
    /// Of unit length, on the side that the file calls its front.
    pub normal: Vec3,
    /// Whether it is flat enough to stand on. Exporters mirror and flip faces, so either side will do.
    pub is_ground: bool,
    /// Whether it is not the file's, but closes a gap.
    pub is_bridge: bool,
    pub climb: Option<Climb>,
}

impl Face {
    fn new(mut corners: [DVec3; 3], least_upness: f64) -> Option<Self> {
        let cross = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        let normal = (cross.length_squared() > 1e-18).then(|| cross.normalize())?;
        let is_ground = normal.y.abs() >= least_upness;
        if is_ground && normal.y > 0.0 {
            corners.swap(1, 2);
        }
        Some(Self { corners, normal: normal.as_vec3(), is_ground, is_bridge: false, climb: None })
    }

    /// Ground that closes a gap, unless it has no size.
    pub fn bridge(corners: [DVec3; 3]) -> Option<Self> {
        let face = Self::new(corners, 0.05).filter(|face| face.is_ground)?;
        Some(Self { is_bridge: true, ..face })
    }

    pub fn plan(&self) -> [DVec2; 3] {
        self.corners.map(|corner| corner.xz())
    }

    /// The plane of a face of ground.
    pub fn plane(&self) -> Plane {
        let [a, b, c] = self.corners;
        Plane::new(a, (b - a).cross(c - a))
    }

    /// Whether it is too steep to stand on, but not upright.
    pub fn is_slanted(&self) -> bool {
        !self.is_ground && self.normal.y.abs() > 0.015
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.corners.map(|corner| corner.as_vec3()))
    }

    fn area(&self) -> f64 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).length() / 2.0
    }

    /// For a message.
    fn place(&self) -> String {
        let middle = self.corners.iter().sum::<DVec3>() / 3.0;
        format!("[{:.2}, {:.2}, {:.2}]", middle.x, middle.y, middle.z)
    }
}

/// The same for corners that the file has in the same place.
pub(super) fn vertex_key(point: DVec3) -> [u32; 3] {
    key(point.as_vec3().into())
}

/// The faces of those triangles that have an area.
pub(super) fn classify(
    triangles: &[[Vec3; 3]],
    climbs: &[Option<Climb>],
    rules: &Rules,
) -> Vec<Face> {
    let steepest =
        if matches!(rules.input, Input::Navigation(_)) { STEEPEST_GIVEN } else { rules.max_slope };
    let least_upness = (f64::from(libm::cosf(steepest)) - 1e-4).max(0.01);
    let face = |(index, corners): (usize, &[Vec3; 3])| {
        let face = Face::new(corners.map(|corner| corner.as_dvec3()), least_upness)?;
        Some(Face { climb: climbs.get(index).copied().flatten(), ..face })
    };
    triangles.iter().enumerate().filter_map(face).collect()
}

/// Turns the steep faces of thin objects that are inside out, as a mirrored one is once it has been exported. A wall is
/// exact only in front of its faces.
pub(super) fn turn_walls_outwards(faces: &mut [Face]) {
    let steep = Vec::from_iter((0..faces.len()).filter(|&face| !faces[face].is_ground));
    let mut edges = Vec::new();
    for (&face, index) in steep.iter().zip(0..) {
        let [a, b, c] = faces[face].corners.map(vertex_key);
        edges.extend(
            [[a, b], [b, c], [c, a]].map(|[from, to]| ([from.min(to), from.max(to)], index)),
        );
    }
    edges.par_sort_unstable();
    let mut objects = Leaders::new(steep.len());
    // An edge of more than two faces is where objects touch.
    for same in edges.chunk_by(|a, b| a.0 == b.0) {
        if let [first, second] = same {
            objects.merge([first.1, second.1]);
        }
    }
    // The volume and the area of each object's sides.
    let mut sums = vec![[0.0; 2]; steep.len()];
    for (index, &face) in steep.iter().enumerate() {
        let object = objects.of(index);
        let face = &faces[face];
        let offset = face.corners.iter().sum::<DVec3>() / 3.0 - faces[steep[object]].corners[0];
        sums[object][0] += offset.xz().dot(face.normal.xz().as_dvec2()) * face.area() / 2.0;
        sums[object][1] += face.area();
    }
    for (index, &face) in steep.iter().enumerate() {
        let [volume, area] = sums[objects.of(index)];
        if (-THICKEST_WALL / 2.0 * area..-1e-4 * area).contains(&volume) {
            faces[face].normal = -faces[face].normal;
        }
    }
}

/// What to say if nothing is left to walk on.
pub(super) fn why_no_ground(faces: &[Face], has_pieces: bool, rules: &Rules) -> Error {
    let largest = |is_wanted: fn(&Face) -> bool| {
        faces.iter().filter(|face| is_wanted(face)).max_by(|a, b| a.area().total_cmp(&b.area()))
    };
    let cause = match (largest(|face| face.is_ground && !face.is_bridge), largest(|_| true)) {
        (_, None) => "it has no triangle with an area".into(),
        (None, Some(face)) => {
            let slope = libm::acosf(face.normal.y.abs().min(1.0)).to_degrees();
            let hint = if face.normal.z.abs() > 0.99 {
                ". If the file has +Z up, export it with +Y up"
            } else {
                ""
            };
            let most = rules.max_slope.to_degrees();
            format!(
                "every face is steeper than max_slope, {most:.0}°; the largest, at {}, slopes by {slope:.0}°{hint}",
                face.place()
            )
        }
        (Some(face), _) => {
            let size = faces.iter().map(Face::bounds).fold(Bounds::EMPTY, Bounds::join);
            let Vec3 { x, y, z } = size.max - size.min;
            let lack =
                if has_pieces { "is too narrow to stand on" } else { "has too little headroom" };
            format!(
                "every face that is flat enough {lack}, such as that at {}. The mesh measures {x:.2} × {y:.2} × {z:.2} m: check its scale, and that +Y is up",
                face.place()
            )
        }
    };
    invalid("the mesh", format!("has no ground: {cause}"))
}
