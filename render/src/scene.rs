//! What a frame shows, and what it took.

use teem_world::{Level, Poses, SpriteBatch};

use crate::{Camera, Colouring, Effects, Lighting};

/// Everything in one frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scene<'a> {
    /// The characters and their items. For a large crowd, pose them with [`Camera::view`].
    pub poses: &'a Poses,
    /// Where it is seen from.
    pub camera: Camera,
    /// The sun and the sky. Default: an afternoon.
    pub lighting: Lighting,
    /// Its ground, walls and closed barriers are drawn. Default none.
    pub level: Option<&'a Level>,
    /// Flashes and tracers. Default none.
    pub effects: Option<&'a Effects>,
    /// Seconds on the [world's clock](teem_world::World::time) to show them at. Default 0.
    pub time: f64,
    /// Billboards, and pictures for a flat view. Default none.
    pub sprites: &'a [SpriteBatch],
    /// Whether the sky and an endless ground are drawn, over whatever was there. Default true.
    pub backdrop: bool,
    /// Tints each character by its mesh level: white, green, blue, yellow, orange and red. Default false.
    pub shows_detail: bool,
    /// Colours in place of the characters' own. It must have been updated for these poses. Default none.
    pub colouring: Option<&'a Colouring>,
    /// With no backdrop: the height of your own level ground, which you draw first. The shadows then darken it. Default none.
    pub shadow_plane: Option<f32>,
    /// Whether the parts of the level that are out of view are left out, which changes no pixel. Default true.
    pub culls_level: bool,
}

impl<'a> Scene<'a> {
    /// These characters on an open plain.
    pub fn new(poses: &'a Poses, camera: Camera) -> Self {
        Self {
            poses,
            camera,
            lighting: Lighting::default(),
            level: None,
            effects: None,
            time: 0.0,
            sprites: &[],
            backdrop: true,
            shows_detail: false,
            colouring: None,
            shadow_plane: None,
            culls_level: true,
        }
    }
}

/// What a frame took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameCounts {
    /// Characters, with those who only cast shadows into view.
    pub drawn: usize,
    /// Sprites. Those of a flat view count only if they are in the picture.
    pub sprites: usize,
    /// Draw calls, with those for shadows.
    pub draw_calls: usize,
    /// Triangles of characters and items, with those for shadows.
    pub triangles: usize,
    /// The same for the level, unless it is a course.
    pub level_triangles: usize,
    /// Bytes that the textures of materials and sprites take on the GPU.
    pub texture_bytes: usize,
    /// Bytes of poses and settings sent to the GPU. Meshes and textures are sent once, and not counted.
    pub upload_bytes: usize,
}
