//! Level files: Moving AI grid maps, and OBJ or glTF meshes.

mod bake;
mod grid_map;
mod obj;

use std::path::Path;

use glam::Vec3;
use teem_animation::model::{self, Clip};
use teem_table::error::{Error, check_range};
use teem_world::{Level, Model};

use crate::{Fault, LoadError, LoadErrorKind, Loader, text};

pub use bake::level_from_triangles;

/// How a level file is read. All but `scale` are for meshes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LevelSettings {
    /// Metres per unit of a mesh, or per cell of a grid map. Default 1.
    pub scale: f32,
    /// Metres of the highest step that can be climbed, 0 to 10. Default 0.6.
    pub step_height: f32,
    /// Metres of clear height that is needed, 0.1 to 20. Default 1.8.
    pub headroom: f32,
    /// Radians beyond which ground is too steep. Default 45°.
    pub max_slope: f32,
    /// Metres across the voxels that a mesh is sampled in, 0.02 to 10. Walls may grow by one. Default:
    /// 0.1, or more if there would be over 500,000 on the ground plane.
    pub cell_size: Option<f32>,
}

impl Default for LevelSettings {
    fn default() -> Self {
        Self {
            scale: 1.0,
            step_height: 0.6,
            headroom: 1.8,
            max_slope: 45_f32.to_radians(),
            cell_size: None,
        }
    }
}

impl LevelSettings {
    fn check(&self) -> Result<(), Error> {
        check_range("scale", self.scale, 1e-6, 1e6)?;
        check_range("step_height", self.step_height, 0.0, 10.0)?;
        check_range("headroom", self.headroom, 0.1, 20.0)?;
        check_range("max_slope", self.max_slope, 0.0, std::f32::consts::FRAC_PI_2)?;
        check_range("cell_size", self.cell_size.unwrap_or(1.0), 0.02, 10.0)
    }
}

impl Loader {
    /// Reads a Moving AI grid map (`.map`) or a [course's folder](Self::load_course), or bakes the walkable part of a mesh (`.obj`, `.gltf`, `.glb`).
    pub fn load_level(
        &self,
        path: impl AsRef<Path>,
        settings: &LevelSettings,
    ) -> Result<Level, LoadError> {
        let path = path.as_ref();
        let whole = |error: Error| Fault::new("", error).in_file(path);
        if self.is_course(path) || self.is_folder(path) {
            return self.load_course(path, &crate::CourseSettings::default());
        }
        let bytes = self.read_file(path)?;
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("map") => {
                let (width, open) = text::lines(&bytes)
                    .and_then(|text| grid_map::parse(&text))
                    .map_err(|fault| fault.in_file(path))?;
                Level::from_grid(width, &open, settings.scale).map_err(whole)
            }
            Some("obj") => level_from_triangles(
                &text::lines(&bytes)
                    .and_then(|text| obj::parse(&text))
                    .map_err(|fault| fault.in_file(path))?,
                settings,
            )
            .map_err(whole),
            Some("gltf" | "glb") => {
                level_from_triangles(&triangles_of(&self.parse_gltf(&bytes, path)?), settings)
                    .map_err(whole)
            }
            _ => Err(Fault::new(
                "",
                "a level file is a .map, .obj, .gltf or .glb, or a course's folder",
            )
            .of_kind(LoadErrorKind::Unsupported)
            .in_file(path)),
        }
    }
}

/// Every triangle of a model at rest. Those of two-sided materials can be stood on from either side.
fn triangles_of(model: &Model) -> Vec<[[f32; 3]; 3]> {
    let data = model::data(model);
    let (skin, mut triangles) = (Clip::default().skin(&data.skeleton, 0.0), Vec::new());
    for part in &data.parts {
        for corners in part.indices.as_chunks::<3>().0 {
            let [a, b, c]: [Vec3; 3] =
                corners.map(|index| part.vertices[index as usize].skinned(&skin).as_vec3());
            let is_flipped =
                data.materials[part.material].double_sided && (b - a).cross(c - a).y < 0.0;
            triangles.push(if is_flipped { [a, c, b] } else { [a, b, c] }.map(Into::into));
        }
    }
    triangles
}
