//! The crowd's level: from an asset, or from the meshes of a scene.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::mesh::{PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use bevy::world_serialization::WorldInstance;
use teem::levels::{Level, LevelSettings, level_from_triangles};

use crate::assets::{LevelAsset, Patience, failure};
use crate::crowd::{Crowd, Errors};

/// Where the crowd can walk. One entity may have it, and with none the ground is an open plane. Whenever it is new or changed, members wait until it is ready.
///
/// It is made again when this component is changed, when its asset or any of its meshes is reloaded, and when a mesh comes or goes.
/// Everyone is then put on the nearest ground. Barriers go with the old level, so add yours on each [`CrowdLevelMade`].
#[derive(Component, Clone)]
#[require(Transform, Visibility)]
pub enum CrowdLevel {
    /// A level that has been loaded or made.
    Asset(Handle<LevelAsset>),
    /// Bakes every `Mesh3d` of this entity and below it, as they stand once its scenes have spawned. Moving them changes nothing.
    Meshes(LevelSettings),
}

impl CrowdLevel {
    /// [`Self::Meshes`], with the default settings.
    pub fn from_meshes() -> Self {
        Self::Meshes(LevelSettings::default())
    }
}

/// Leaves this entity and all below it out of a level that is baked from meshes, as for leaves, water or a door.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component)]
pub struct NotInLevel;

/// The crowd has been given the level of this entity, for the first time or anew.
#[derive(Message, Clone, Copy, Debug)]
pub struct CrowdLevelMade(pub Entity);

#[derive(Resource, Default)]
pub(crate) struct LevelState {
    /// The entity whose level the crowd has.
    owner: Option<Entity>,
    /// The entity that was last tried, and its meshes.
    tried: Option<Entity>,
    meshes: Vec<(Entity, AssetId<Mesh>)>,
    /// Whether it is yet to be tried as it is now.
    is_due: bool,
    /// Whether the crowd's level is from the component as it was when that was last looked at.
    is_current: bool,
    looked_at: Tick,
}

pub(crate) fn is_ready(
    state: Res<LevelState>,
    levels: Query<Ref<CrowdLevel>>,
    ticks: SystemChangeTick,
) -> bool {
    let is_seen = |level: Ref<CrowdLevel>| {
        !level.last_changed().is_newer_than(state.looked_at, ticks.this_run())
    };
    match state.owner {
        Some(owner) => state.is_current && levels.get(owner).is_ok_and(is_seen),
        None => levels.is_empty(),
    }
}

#[derive(SystemParam)]
pub(crate) struct Scenes<'w, 's> {
    nodes: Query<'w, 's, (Option<&'static Mesh3d>, Option<&'static Children>), Without<NotInLevel>>,
    roots: Query<'w, 's, (&'static WorldAssetRoot, Option<&'static WorldInstance>)>,
    places: Query<'w, 's, &'static GlobalTransform>,
    spawner: Option<Res<'w, WorldInstanceSpawner>>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    changes: Option<Res<'w, Messages<AssetEvent<Mesh>>>>,
    cursor: Local<'s, bevy::ecs::message::MessageCursor<AssetEvent<Mesh>>>,
}

/// Why a level cannot be made yet: `None` while it loads, or else the cause.
type Hindrance = Option<String>;

impl Scenes<'_, '_> {
    /// The meshes of an entity and of all below it.
    fn list(
        &self,
        top: Entity,
        server: &AssetServer,
    ) -> Result<Vec<(Entity, AssetId<Mesh>)>, Hindrance> {
        let mut found = Vec::new();
        let mut open = vec![top];
        while let Some(entity) = open.pop() {
            let Ok((mesh, children)) = self.nodes.get(entity) else { continue };
            if let Ok((root, instance)) = self.roots.get(entity)
                && !instance
                    .zip(self.spawner.as_ref())
                    .is_some_and(|(instance, spawner)| spawner.instance_is_ready(**instance))
            {
                return Err(failure(server, &root.0));
            }
            if let Some(mesh) = mesh {
                if self.meshes.as_ref().is_some_and(|meshes| meshes.contains(mesh)) {
                    found.push((entity, mesh.id()));
                } else if server.get_load_state(&mesh.0).is_some() {
                    return Err(failure(server, &mesh.0));
                }
            }
            open.extend(children.into_iter().flatten());
        }
        if found.is_empty() { Err(None) } else { Ok(found) }
    }

    fn has_reloaded(&mut self, used: &[(Entity, AssetId<Mesh>)]) -> bool {
        let Some(changes) = &self.changes else { return false };
        let is_used = |change: &&AssetEvent<Mesh>| matches!(change, AssetEvent::Modified { id } if used.iter().any(|entry| entry.1 == *id));
        self.cursor.read(changes).filter(is_used).count() > 0
    }

    fn bake(
        &self,
        listed: &[(Entity, AssetId<Mesh>)],
        settings: &LevelSettings,
    ) -> Result<Level, String> {
        let mut triangles = Vec::new();
        for &(entity, id) in listed {
            let Some(mesh) = self.meshes.as_ref().and_then(|meshes| meshes.get(id)) else {
                continue;
            };
            let place = self.places.get(entity).copied().unwrap_or_default();
            add_triangles(mesh, &place, &mut triangles)
                .map_err(|cause| format!("the mesh of {entity} {cause}"))?;
        }
        level_from_triangles(&triangles, settings).map_err(|error| error.to_string())
    }
}

fn add_triangles(
    mesh: &Mesh,
    place: &GlobalTransform,
    triangles: &mut Vec<[[f32; 3]; 3]>,
) -> Result<(), &'static str> {
    let is_strip = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => false,
        PrimitiveTopology::TriangleStrip => true,
        _ => return Ok(()),
    };
    let Ok(VertexAttributeValues::Float32x3(positions)) =
        mesh.try_attribute(Mesh::ATTRIBUTE_POSITION)
    else {
        return Err(
            "has no positions in the main world: give it RenderAssetUsages::MAIN_WORLD, or mark it NotInLevel",
        );
    };
    let corners: Option<Vec<[f32; 3]>> = match mesh.indices() {
        Some(indices) => indices.iter().map(|index| positions.get(index).copied()).collect(),
        None => Some(positions.clone()),
    };
    let corners = corners.ok_or("has an index beyond its vertices")?;
    let is_mirrored = place.affine().matrix3.determinant() < 0.0;
    for (index, corners) in
        corners.array_windows::<3>().enumerate().step_by(if is_strip { 1 } else { 3 })
    {
        let mut triangle = corners.map(|corner| place.transform_point(corner.into()).to_array());
        // The front tells the outside of a solid from its inside.
        if is_mirrored != (is_strip && index % 2 == 1) {
            triangle.swap(1, 2);
        }
        triangles.push(triangle);
    }
    Ok(())
}

#[derive(SystemParam)]
pub(crate) struct Sources<'w, 's> {
    scenes: Scenes<'w, 's>,
    assets: Res<'w, Assets<LevelAsset>>,
    changes: MessageReader<'w, 's, AssetEvent<LevelAsset>>,
    server: Res<'w, AssetServer>,
}

impl Sources<'_, '_> {
    /// Notes whether the level is due. Meshes are baked only then.
    fn make(
        &mut self,
        entity: Entity,
        source: &CrowdLevel,
        state: &mut LevelState,
    ) -> Result<Level, Hindrance> {
        match source {
            CrowdLevel::Asset(handle) => {
                let is_own = |change: &&AssetEvent<_>| {
                    change.is_modified(handle) || change.is_added(handle) && !state.is_current
                };
                state.is_due |= self.changes.read().filter(is_own).count() > 0;
                let level = self.assets.get(handle).ok_or_else(|| failure(&self.server, handle))?;
                Ok(level.0.clone())
            }
            CrowdLevel::Meshes(settings) => {
                state.is_due |= self.scenes.has_reloaded(&state.meshes);
                let listed = self.scenes.list(entity, &self.server)?;
                state.is_due |= listed != state.meshes;
                state.meshes = listed;
                if !state.is_due {
                    return Err(None);
                }
                let level = self.scenes.bake(&state.meshes, settings)?;
                for warning in level.warnings() {
                    warn!("the level of {entity}: {warning}");
                }
                Ok(level)
            }
        }
    }
}

pub(crate) fn update(
    mut crowd: ResMut<Crowd>,
    mut state: ResMut<LevelState>,
    levels: Query<(Entity, Ref<CrowdLevel>)>,
    mut sources: Sources,
    (ticks, mut patience): (SystemChangeTick, Patience),
    mut made: MessageWriter<CrowdLevelMade>,
    mut errors: Errors,
) -> Result {
    let owner = state.owner.and_then(|owner| levels.get(owner).ok());
    let Some((entity, source)) = owner.or_else(|| levels.iter().next()) else {
        if std::mem::take(&mut *state).owner.is_some() {
            crowd.set_level(None)?;
        }
        return Ok(());
    };
    for (other, _) in levels.iter().filter(|(other, level)| *other != entity && level.is_added()) {
        errors.report(other, format!("the crowd has one level, which is that of {entity}"));
    }
    state.looked_at = ticks.this_run();
    if state.tried.replace(entity) != Some(entity) || source.is_changed() {
        state.is_due = true;
        state.is_current = false;
    }
    let result = match sources.make(entity, &source, &mut state) {
        Ok(level) => Ok(level),
        Err(Some(cause)) => Err(cause),
        Err(None) => {
            if !state.is_current && state.is_due {
                patience.wait(|| format!("the crowd is still waiting for the level of {entity}"));
            }
            return Ok(());
        }
    };
    if std::mem::take(&mut state.is_due) {
        let result = result
            .and_then(|level| crowd.set_level(Some(level)).map_err(|error| error.to_string()));
        if errors.check(entity, result).is_some() {
            state.owner = Some(entity);
            state.is_current = true;
            made.write(CrowdLevelMade(entity));
        }
    }
    Ok(())
}
