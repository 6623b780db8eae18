//! Adding and removing characters.

use teem::Spawn;
use teem::movement::Hull;

use crate::arguments::{Definition, array_mut, definitions, each, size, write_defaults};
use crate::error::{Outcome, TeemResult};
use crate::geometry::{self, TeemHandle, TeemVec2, TeemVec3, colour};
use crate::goals::TeemGoal;
use crate::kinds::TeemKind;
use crate::world::TeemWorld;

/// How one character starts.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemSpawnDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// Where its feet are, within 20 km of the origin. In a level it is put on the floor nearest to that height.
    pub position: TeemVec3,
    /// Default: to stand.
    pub goal: TeemGoal,
    /// A number of your own, such as that of your entity, which comes back in its events. Default 0.
    pub user_id: u64,
    /// With `has_heading`, the way that it faces, in radians from +Z towards +X.
    pub heading: f32,
    /// Its preferred speed, 0 to 1,000 metres a second. Default 1.34.
    pub speed: f32,
    /// Metres from its centre that others keep out of, 0.01 to 100. Default 0: that of the world's movement.
    pub radius: f32,
    /// From 0.001 to 1,000. Whoever has the lower does more of the avoiding. Default 1.
    pub priority: f32,
    /// Seconds that it waits before setting off. Default 0.
    pub delay: f32,
    /// Its size relative to its kind, 0.01 to 100. Default 0: that of its kind, which may vary.
    pub scale: f32,
    /// The width, as x, and the length of a box that others go round, as for a cart. Default zeros: it is round.
    pub hull: TeemVec2,
    /// Multiplies its colours, as sRGB in 0xRRGGBB. Default white.
    pub tint: u32,
    /// The bits of the parts that are not drawn. Default 0.
    pub hidden_parts: u32,
    /// A bit for each of 32 groups that it is in. Default 1.
    pub groups: u32,
    /// The groups that it counts as enemies. Default 0.
    pub enemies: u32,
    /// Default false: it faces its goal.
    pub has_heading: bool,
}

impl Definition for TeemSpawnDefinition {
    fn defaults() -> Self {
        Self {
            size: size::<Self>(),
            position: TeemVec3::default(),
            goal: TeemGoal::default(),
            user_id: 0,
            heading: 0.0,
            speed: 1.34,
            radius: 0.0,
            priority: 1.0,
            delay: 0.0,
            scale: 0.0,
            hull: TeemVec2::default(),
            tint: 0xFF_FFFF,
            hidden_parts: 0,
            groups: 1,
            enemies: 0,
            has_heading: false,
        }
    }
}

impl TeemSpawnDefinition {
    fn own(&self) -> Outcome<Spawn> {
        let mut spawn = Spawn::at(self.position)
            .goal(self.goal.own()?)
            .user_id(self.user_id)
            .speed(self.speed)
            .priority(self.priority)
            .delay(self.delay)
            .tint(colour(self.tint))
            .hide_parts(self.hidden_parts)
            .groups(self.groups)
            .enemies(self.enemies);
        if self.has_heading {
            spawn = spawn.heading(self.heading);
        }
        if self.radius != 0.0 {
            spawn = spawn.radius(self.radius);
        }
        if self.scale != 0.0 {
            spawn = spawn.scale(self.scale);
        }
        if self.hull.x != 0.0 || self.hull.z != 0.0 {
            spawn = spawn.hull(Hull::cuboid(self.hull.x, self.hull.z));
        }
        Ok(spawn)
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_spawn_defaults(
    definition: *mut TeemSpawnDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Adds `count` characters of one kind, and writes as many handles. If any is refused, none is added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_spawn(
    world: TeemWorld,
    kind: TeemKind,
    spawns: *const TeemSpawnDefinition,
    count: usize,
    handles: *mut TeemHandle,
) -> TeemResult {
    world.edit(|world| {
        let handles = array_mut(handles, count, "handles")?;
        let spawns =
            each(definitions(spawns, count, "spawns")?, "spawns", TeemSpawnDefinition::own)?;
        let spawned = world.spawn(kind.own()?, spawns.iter().copied());
        if spawned.is_err() {
            // This tells which it was, if it was any.
            each(&spawns, "spawns", |spawn| Ok(world.check_spawn(spawn)?))?;
        }
        handles.copy_from_slice(bytemuck::cast_slice(&spawned?));
        Ok(())
    })
}

/// Removes characters. If any handle is stale, none is removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_despawn(
    world: TeemWorld,
    handles: *const TeemHandle,
    count: usize,
) -> TeemResult {
    world.edit(|world| Ok(world.despawn(geometry::handles(handles, count, "handles")?)?))
}

/// Whether a world has this character. It is false for a world that is null, destroyed or being changed.
#[unsafe(no_mangle)]
pub extern "C" fn teem_world_contains(world: TeemWorld, handle: TeemHandle) -> bool {
    let mut contains = false;
    world.query(|world| {
        contains = world.contains(handle.into());
        Ok(())
    });
    contains
}
