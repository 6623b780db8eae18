//! What a host puts in a world besides characters: barriers, traps, foci and rays.

use teem::behaviour::{Trap, TrapId};
use teem::levels::Ray;
use teem::movement::{BarrierId, Focus};

use crate::arguments::{array, output};
use crate::error::TeemResult;
use crate::geometry::{TeemHandle, TeemPolygon, TeemVec2, TeemVec3};
use crate::registry::world_id;
use crate::world::TeemWorld;

/// Something that blocks one world's level while it is closed, such as a door.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemBarrier {
    /// Opaque. 0 is null.
    pub bits: u64,
}
world_id!(TeemBarrier, BarrierId, "barrier");

/// Adds a barrier on the floor within 1.8 m of the height `floor`. Whoever is under it when it closes is put beside it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_barrier_add(
    world: TeemWorld,
    polygon: TeemPolygon,
    floor: f32,
    is_closed: bool,
    barrier: *mut TeemBarrier,
) -> TeemResult {
    world.edit(|world| {
        let barrier = output(barrier, "barrier")?;
        barrier.write(world.add_barrier(polygon.points()?, Some(floor), is_closed)?.into());
        Ok(())
    })
}

/// Opens or closes a barrier.
#[unsafe(no_mangle)]
pub extern "C" fn teem_barrier_set(
    world: TeemWorld,
    barrier: TeemBarrier,
    is_closed: bool,
) -> TeemResult {
    world.edit(|world| Ok(world.set_barrier(barrier.own()?, is_closed)?))
}

/// Takes a barrier away.
#[unsafe(no_mangle)]
pub extern "C" fn teem_barrier_remove(world: TeemWorld, barrier: TeemBarrier) -> TeemResult {
    world.edit(|world| Ok(world.remove_barrier(barrier.own()?)?))
}

/// A sphere in one world that reports who enters and leaves it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemTrap {
    /// Opaque. 0 is null.
    pub bits: u64,
}
world_id!(TeemTrap, TrapId, "trap");

/// Adds a trap for the feet of those in any of `groups`. Its `tag` is for its events and for tests. With an `owner` that is not all
/// zeros, its centre is in that character's space, and it goes when that one does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_trap_add(
    world: TeemWorld,
    centre: TeemVec3,
    radius: f32,
    owner: TeemHandle,
    groups: u32,
    tag: u32,
    trap: *mut TeemTrap,
) -> TeemResult {
    world.edit(|world| {
        let trap = output(trap, "trap")?;
        let sphere = Trap::sphere(centre, radius).watch_groups(groups).tag(tag);
        let sphere = owner.optional().map_or(sphere, |owner| sphere.on(owner));
        trap.write(world.add_trap(sphere)?.into());
        Ok(())
    })
}

/// Takes a trap away.
#[unsafe(no_mangle)]
pub extern "C" fn teem_trap_remove(world: TeemWorld, trap: TeemTrap) -> TeemResult {
    world.edit(|world| Ok(world.remove_trap(trap.own()?)?))
}

/// A circle on the ground, on every floor.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemFocus {
    /// Its centre.
    pub at: TeemVec2,
    /// Metres.
    pub radius: f32,
}

/// Keeps the simulation's full detail only within these circles, such as round each camera. Elsewhere, characters avoid each other and
/// choose their actions less often. With none, which is the default, it keeps it everywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_set_foci(
    world: TeemWorld,
    foci: *const TeemFocus,
    count: usize,
) -> TeemResult {
    world.edit(|world| {
        let foci: Vec<Focus> = array(foci, count, "foci")?
            .iter()
            .map(|focus| Focus::new(focus.at, focus.radius))
            .collect();
        Ok(world.set_foci(&foci)?)
    })
}

/// The first thing on a ray.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TeemHit {
    /// Where it is.
    pub position: TeemVec3,
    /// Of the surface there.
    pub normal: TeemVec3,
    /// Metres from the ray's origin.
    pub distance: f32,
    /// Who it is, or all zeros for the level.
    pub character: TeemHandle,
    /// Whether there is anything. If not, the rest is 0.
    pub is_hit: bool,
}

/// Finds the first character on a ray, or the level if that is nearer, within `reach` metres. It passes through the one to `ignore`,
/// which may be all zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_cast(
    world: TeemWorld,
    origin: TeemVec3,
    direction: TeemVec3,
    reach: f32,
    ignore: TeemHandle,
    hit: *mut TeemHit,
) -> TeemResult {
    world.query(|world| {
        let found = world.cast(Ray::pick(origin, direction).within(reach), ignore.optional())?;
        output(hit, "hit")?.write(found.map_or_else(TeemHit::default, |found| TeemHit {
            position: found.position.into(),
            normal: found.normal.into(),
            distance: found.distance,
            character: found.character.unwrap_or_default().into(),
            is_hit: true,
        }));
        Ok(())
    })
}
