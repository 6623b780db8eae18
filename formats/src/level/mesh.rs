//! Levels from triangles.

use glam::Vec3;
use teem_animation::model::{self, Material};
use teem_navigation::level::{self, Input, Rules};
use teem_table::error::{Error, invalid};
use teem_table::limits;
use teem_table::source::Source;
use teem_world::{Level, Model};

use super::obj::Obj;
use super::{LevelSettings, scenery};

type Triangle = [[f32; 3]; 3];

/// Bakes a level from any triangles, with ramps, stairs and floors above floors. A triangle can be stood on from either
/// side. Its front, where its corners run anticlockwise, tells the outside of a solid from the inside.
pub fn level_from_triangles(
    triangles: &[Triangle],
    settings: &LevelSettings,
) -> Result<Level, Error> {
    let mesh = bake(triangles, settings)?;
    Ok(level::from_mesh(mesh, source_of(triangles.iter().copied(), settings)))
}

pub(super) fn level_from_obj(
    obj: &Obj,
    materials: Vec<Option<Material>>,
    warnings: Vec<String>,
    settings: &LevelSettings,
) -> Result<Level, Error> {
    let triangles = obj.triangles();
    let mut mesh = bake(&triangles, settings)?;
    mesh.set_scenery(obj.scenery(materials, settings.scale));
    mesh.warnings.extend(warnings);
    Ok(level::from_mesh(mesh, source_of(triangles.into_iter(), settings)))
}

/// The level of a model at rest. `uninstanced` is the same model with each instanced node drawn once.
pub(super) fn level_from_model(
    model: &Model,
    uninstanced: Option<&Model>,
    settings: &LevelSettings,
) -> Result<Level, Error> {
    // Snapshots know it by its triangles, with those that have two sides turned upwards.
    let source = |model: &Model| {
        let upwards = triangles_of(model).into_iter().map(|(corners, has_two_sides)| {
            let [a, b, c] = corners.map(Vec3::from);
            if has_two_sides && (b - a).cross(c - a).y < 0.0 {
                [a, c, b].map(Into::into)
            } else {
                corners
            }
        });
        source_of(upwards, settings)
    };
    let mut mesh =
        bake(&Vec::from_iter(triangles_of(model).into_iter().map(|own| own.0)), settings)?;
    let mut scenery = scenery::of_model(model::data(model), settings.scale);
    if let Some(scenery) = &mut scenery {
        scenery::show_ground(scenery, &mesh);
    }
    mesh.set_scenery(scenery);
    mesh.former_source = uninstanced.map(source);
    mesh.warnings.extend_from_slice(model.warnings());
    Ok(level::from_mesh(mesh, source(model)))
}

/// Every triangle of a model at rest, and whether its material has two sides.
fn triangles_of(model: &Model) -> Vec<(Triangle, bool)> {
    let data = model::data(model);
    let skin = data.skeleton.rest_skin();
    let mut triangles = Vec::new();
    for part in &data.parts {
        let place = |index: u32| part.vertices[index as usize].skinned(&skin).as_vec3().into();
        let has_two_sides = data.materials[part.material].double_sided;
        triangles.extend(
            part.indices
                .as_chunks::<3>()
                .0
                .iter()
                .map(|corners| (corners.map(place), has_two_sides)),
        );
    }
    triangles
}

fn source_of(triangles: impl Iterator<Item = Triangle>, settings: &LevelSettings) -> Source {
    let LevelSettings { scale, step_height, headroom, max_slope, cell_size, .. } = *settings;
    let navigation = settings.navigation_mesh.then_some(settings.agent_radius);
    Source::default()
        .and_numbers(
            [scale, step_height, headroom, max_slope, cell_size.unwrap_or(0.0)]
                .into_iter()
                .chain(navigation),
        )
        .and_numbers(triangles.flatten().flatten())
}

fn bake(triangles: &[Triangle], settings: &LevelSettings) -> Result<level::Mesh, Error> {
    settings.check()?;
    if triangles.len() > limits::TRIANGLES {
        let problem =
            format!("has {} triangles, and the limit is {}", triangles.len(), limits::TRIANGLES);
        return Err(invalid("the mesh", problem));
    }
    let LevelSettings { step_height, headroom, max_slope, .. } = *settings;
    let input = if settings.navigation_mesh {
        Input::Navigation(settings.agent_radius)
    } else {
        Input::Soup
    };
    let scaled =
        triangles.iter().map(|corners| corners.map(|corner| Vec3::from(corner) * settings.scale));
    level::bake(scaled.collect(), &Rules { step_height, headroom, max_slope, input })
}
