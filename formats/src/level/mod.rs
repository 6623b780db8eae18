//! Level files: Moving AI grid maps, WKT outlines, and OBJ, glTF or FBX meshes.

mod grid_map;
mod mesh;
mod mtl;
mod obj;
mod scenery;
mod well_known_text;

use std::path::Path;

use teem_table::error::{Error, check_range, invalid};
use teem_world::Level;

use crate::gltf::Instances;
use crate::{Fault, LoadError, Loader, text};

pub use mesh::level_from_triangles;
pub use well_known_text::outlines_from_wkt;

/// How a level file is read. All but `scale` are for meshes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LevelSettings {
    /// Metres per unit of a mesh or of WKT, or per cell of a grid map. Default 1.
    pub scale: f32,
    /// Metres of the highest step that can be climbed, 0 to 10. Default 0.6.
    pub step_height: f32,
    /// Metres of clear height that is needed, 0.1 to 20. Default 1.8.
    pub headroom: f32,
    /// Radians beyond which ground is too steep. Default 45°.
    pub max_slope: f32,
    /// From 0.02 to 10. It has no effect, as walls are exact.
    pub cell_size: Option<f32>,
    /// Whether the mesh is another engine's navigation mesh, all of which is ground as it stands. Default false.
    pub navigation_mesh: bool,
    /// Metres that such a mesh has been kept from the walls, 0 to 10. It grows back by so much, since each character
    /// keeps its own radius from the edge. Default 0.
    pub agent_radius: f32,
}

impl Default for LevelSettings {
    fn default() -> Self {
        Self {
            scale: 1.0,
            step_height: 0.6,
            headroom: 1.8,
            max_slope: 45_f32.to_radians(),
            cell_size: None,
            navigation_mesh: false,
            agent_radius: 0.0,
        }
    }
}

impl LevelSettings {
    fn check(&self) -> Result<(), Error> {
        check_range("scale", self.scale, 1e-6, 1e6)?;
        check_range("step_height", self.step_height, 0.0, 10.0)?;
        check_range("headroom", self.headroom, 0.1, 20.0)?;
        check_range("max_slope", self.max_slope, 0.0, std::f32::consts::FRAC_PI_2)?;
        check_range("agent_radius", self.agent_radius, 0.0, 10.0)?;
        if self.agent_radius > 0.0 && !self.navigation_mesh {
            return Err(invalid("agent_radius", "is only for a navigation_mesh"));
        }
        check_range("cell_size", self.cell_size.unwrap_or(1.0), 0.02, 10.0)
    }
}

impl Loader {
    /// Reads a Moving AI grid map (`.map`), outlines in WKT (`.wkt`) or a [course's folder](Self::load_course), or bakes the walkable part of a mesh (`.obj`, `.gltf`, `.glb`, `.fbx`).
    pub fn load_level(
        &self,
        path: impl AsRef<Path>,
        settings: &LevelSettings,
    ) -> Result<Level, LoadError> {
        let path = path.as_ref();
        let whole = |error: Error| LoadError::new(path, "", error);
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
            Some("obj") => {
                let obj = text::lines(&bytes).and_then(|text| obj::parse(&text));
                let obj = obj.map_err(|fault| fault.in_file(path))?;
                let mut warnings = Vec::new();
                let materials = mtl::materials(self, path, &obj, &mut warnings);
                mesh::level_from_obj(&obj, materials, warnings, settings).map_err(whole)
            }
            Some("gltf" | "glb") => {
                let (model, has_instances) = self.read_gltf(&bytes, path, Instances::All)?;
                let uninstanced = has_instances
                    .then(|| self.read_gltf(&bytes, path, Instances::One))
                    .transpose()?;
                mesh::level_from_model(&model, uninstanced.as_ref().map(|own| &own.0), settings)
                    .map_err(whole)
            }
            Some("fbx") => mesh::level_from_model(&self.parse_model(&bytes, path)?, None, settings)
                .map_err(whole),
            Some("wkt") => {
                let outlines = text::lines(&bytes)
                    .and_then(|text| well_known_text::parse(&text, settings.scale));
                Level::from_outlines(&outlines.map_err(|fault| fault.in_file(path))?).map_err(whole)
            }
            _ => Err(Fault::unsupported(
                "",
                "a level file is a .map, .wkt, .obj, .gltf, .glb or .fbx, or a course's folder",
            )
            .in_file(path)),
        }
    }
}
