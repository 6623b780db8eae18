//! Points, polygons and handles, as C spells them.

use bytemuck::{Pod, Zeroable};
use teem::movement::Area;

use crate::arguments::array;
use crate::error::Outcome;

/// A point or a direction on the ground.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs)]
pub struct TeemVec2 {
    pub x: f32,
    pub z: f32,
}

/// A point or a direction in space. +Y is up.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs)]
pub struct TeemVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A rotation, as a unit quaternion.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs)]
pub struct TeemQuaternion {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// A 4 x 4 matrix.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TeemMatrix {
    /// Column by column, so the translation is at 12, 13 and 14.
    pub values: [f32; 16],
}

/// One character of one world. After a despawn it is refused for good, as one of all zeros always is.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TeemHandle {
    /// A small number that no other living character has, to index arrays of your own by.
    pub index: u32,
    /// What tells it from those who had that number before.
    pub generation: u32,
}

/// A rectangle on the ground.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TeemArea {
    /// The corner with the least x and z.
    pub min: TeemVec2,
    /// The corner with the greatest.
    pub max: TeemVec2,
    /// With `has_floor`, it is on the floor within 1.8 m of this height.
    pub floor: f32,
    /// Without it, it is on the lowest connected floor there.
    pub has_floor: bool,
}

/// A polygon on the ground. It may run either way round, but not cross itself.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemPolygon {
    /// From 3 to 20,000.
    pub points: *const TeemVec2,
    /// How many there are.
    pub point_count: usize,
}

/// Converts both ways between one of these and a type of Teem's with the same bytes.
macro_rules! same_bytes {
    ($($ours:ty = $theirs:ty),+) => {$(
        impl From<$ours> for $theirs {
            fn from(value: $ours) -> Self {
                bytemuck::cast(value)
            }
        }

        impl From<$theirs> for $ours {
            fn from(value: $theirs) -> Self {
                bytemuck::cast(value)
            }
        }
    )+};
}

same_bytes!(
    TeemVec2 = [f32; 2],
    TeemVec3 = [f32; 3],
    TeemQuaternion = [f32; 4],
    TeemMatrix = [f32; 16],
    TeemHandle = teem::Handle
);

impl TeemHandle {
    /// `None` for all zeros.
    pub(crate) fn optional(self) -> Option<teem::Handle> {
        (self != Self::default()).then(|| self.into())
    }
}

pub(crate) unsafe fn handles<'a>(
    first: *const TeemHandle,
    count: usize,
    name: &str,
) -> Outcome<&'a [teem::Handle]> {
    array(first, count, name).map(bytemuck::cast_slice)
}

impl From<TeemArea> for Area {
    fn from(given: TeemArea) -> Self {
        let area = Area::new(given.min, given.max);
        if given.has_floor { area.on_floor(given.floor) } else { area }
    }
}

impl From<Area> for TeemArea {
    fn from(area: Area) -> Self {
        let [min, max] = area.corners().map(TeemVec2::from);
        let floor = area.height();
        Self { min, max, floor: floor.unwrap_or_default(), has_floor: floor.is_some() }
    }
}

impl TeemPolygon {
    pub(crate) unsafe fn points(&self) -> Outcome<&[[f32; 2]]> {
        array(self.points, self.point_count, "points").map(bytemuck::cast_slice)
    }
}

/// Red, green and blue, from 0xRRGGBB.
pub(crate) fn colour(bits: u32) -> [u8; 3] {
    let [_, red, green, blue] = bits.to_be_bytes();
    [red, green, blue]
}
