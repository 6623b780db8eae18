//! Meshes for tests and benches.

mod plan;
mod tower;

use glam::{Vec2, Vec3, Vec3Swizzles};
pub use plan::Plan;
pub use tower::{StairKind, Tower};

use crate::level::contours::sides;

/// Triangles, in no order and with nothing shared.
#[derive(Clone, Debug, Default)]
pub struct Soup(pub Vec<[Vec3; 3]>);

/// The corners of a rectangle, in the order that makes a face look up.
pub fn rectangle([left, near]: [f32; 2], [right, far]: [f32; 2]) -> [Vec2; 4] {
    [[left, near], [left, far], [right, far], [right, near]].map(Vec2::from)
}

fn lift(point: Vec2, height: f32) -> Vec3 {
    Vec3::new(point.x, height, point.y)
}

impl Soup {
    /// Adds a face, whose front is where its corners run anticlockwise.
    pub fn quad(&mut self, [a, b, c, d]: [Vec3; 4]) -> &mut Self {
        self.0.extend([[a, b, c], [a, c, d]]);
        self
    }

    /// Adds a level rectangle.
    pub fn floor(&mut self, min: [f32; 2], max: [f32; 2], height: f32) -> &mut Self {
        self.quad(rectangle(min, max).map(|corner| lift(corner, height)))
    }

    /// Adds a rectangle that rises along x.
    pub fn ramp(&mut self, from: [f32; 3], to: [f32; 3]) -> &mut Self {
        let corners = rectangle([from[0].min(to[0]), from[2]], [from[0].max(to[0]), to[2]]);
        self.quad(
            corners.map(|corner| lift(corner, if corner.x == from[0] { from[1] } else { to[1] })),
        )
    }

    /// Adds an upright face.
    pub fn screen(&mut self, [from, to]: [Vec2; 2], [bottom, top]: [f32; 2]) -> &mut Self {
        self.quad([lift(from, bottom), lift(to, bottom), lift(to, top), lift(from, top)])
    }

    /// Adds the sides of a prism, whose corners run as a [`rectangle`]'s do.
    pub fn tube(&mut self, corners: [Vec2; 4], heights: [f32; 2]) -> &mut Self {
        sides(&corners).fold(self, |soup, side| soup.screen(side, heights))
    }

    /// Adds all of a prism.
    pub fn prism(&mut self, corners: [Vec2; 4], [bottom, top]: [f32; 2]) -> &mut Self {
        let [a, b, c, d] = corners;
        self.tube(corners, [bottom, top]).quad(corners.map(|corner| lift(corner, top)));
        self.quad([d, c, b, a].map(|corner| lift(corner, bottom)))
    }

    /// Adds a closed box.
    pub fn block(&mut self, min: [f32; 3], max: [f32; 3]) -> &mut Self {
        self.prism(rectangle([min[0], min[2]], [max[0], max[2]]), [min[1], max[1]])
    }

    /// The same, with each point moved on the ground plane.
    pub fn moved(&self, place: impl Fn(Vec2) -> Vec2) -> Self {
        Self(self.0.iter().map(|corners| corners.map(|at| lift(place(at.xz()), at.y))).collect())
    }

    /// Hills of so many cells of 1 m each way, with two triangles in each.
    pub fn hills(cells: usize) -> Self {
        let point = |x: usize, z: usize| {
            let [x, z] = [x as f32, z as f32];
            let swell = 6.0 * libm::sinf(x / 23.0) * libm::cosf(z / 17.0);
            Vec3::new(x, swell + 0.1 * libm::sinf(1.7 * x + 2.3 * z), z)
        };
        let mut soup = Self::default();
        for (x, z) in (0..cells).flat_map(|x| (0..cells).map(move |z| (x, z))) {
            soup.quad([point(x, z), point(x, z + 1), point(x + 1, z + 1), point(x + 1, z)]);
        }
        soup
    }

    /// As the library takes them.
    pub fn triangles(&self) -> Vec<[[f32; 3]; 3]> {
        self.0.iter().map(|corners| corners.map(Into::into)).collect()
    }

    /// As a Wavefront OBJ file.
    pub fn obj(&self) -> String {
        let vertex = |at: Vec3| format!("v {} {} {}\n", at.x, at.y, at.z);
        self.0.iter().map(|corners| corners.map(vertex).concat() + "f -3 -2 -1\n").collect()
    }
}
