//! Saving and restoring worlds.

use crate::arguments::{array, output};
use crate::error::{Failure, TeemResult, guard};
use crate::registry::{Id, object_id};
use crate::world::{Source, TeemWorld};

/// The saved state of a world.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemSnapshot {
    /// Opaque. 0 is null.
    pub bits: u64,
}
object_id!(TeemSnapshot, Vec<u8>, "snapshot");

/// Saves all of a world's state. Every later version of Teem opens it. A scenario's world is refused if it has a script,
/// or once you have added a kind or a column to it or changed its level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_snapshot_create(
    world: TeemWorld,
    snapshot: *mut TeemSnapshot,
) -> TeemResult {
    guard(|| {
        let snapshot = output(snapshot, "snapshot")?;
        let bytes = world.read(|object| match &object.source {
            Source::Code(world) => Ok(world.snapshot()),
            Source::Scenario(_) if object.is_extended => Err(Failure::new(
                TeemResult::Snapshot,
                "world",
                "has kinds, columns or a level that its scenario lacks, so it could not be started again",
            )),
            Source::Scenario(simulation) => Ok(simulation.snapshot()?),
        })?;
        snapshot.write(TeemSnapshot::create(bytes));
        Ok(())
    })
}

/// Points at a snapshot's bytes, which last until it is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_snapshot_bytes(
    snapshot: TeemSnapshot,
    bytes: *mut *const u8,
    size: *mut usize,
) -> TeemResult {
    guard(|| {
        let bytes = output(bytes, "bytes")?;
        let size = output(size, "size")?;
        snapshot.read(|saved| {
            bytes.write(saved.as_ptr());
            size.write(saved.len());
            Ok(())
        })
    })
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn teem_snapshot_destroy(snapshot: TeemSnapshot) -> TeemResult {
    guard(|| snapshot.destroy())
}

/// Puts a world back as a snapshot has it, to the bit. It needs the same level, and the same kinds and columns added in the same
/// order. If the snapshot is refused, nothing changes. For a scenario, give the bytes to `teem_scenario_start`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_restore(
    world: TeemWorld,
    bytes: *const u8,
    size: usize,
) -> TeemResult {
    guard(|| {
        let bytes = array(bytes, size, "bytes")?;
        world.change(|object| match &mut object.source {
            Source::Code(world) => Ok(world.restore(bytes)?),
            Source::Scenario(_) => Err(Failure::invalid(
                "world",
                "is of a scenario: give the snapshot to teem_scenario_start",
            )),
        })
    })
}
