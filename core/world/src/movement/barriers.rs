//! Doors and obstacles that open and close.

use std::sync::Arc;

use glam::Vec2;
use teem_navigation::level::geometry::Polygon;
use teem_navigation::level::{Barrier, Mesh, Numbering, Place, add_barriers};
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::passes::{mesh_of, stand};
use crate::World;
use crate::movement::SteeredColumns;
use crate::table::Drive;

/// A door or an obstacle that can open and close, from [`World::add_barrier`].
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct BarrierId(pub(crate) u64);

teem_table::id_bits!(BarrierId(u64));

impl World {
    /// Adds a polygon that blocks the level while it is `closed`: on the floor within 1.8 m of `floor`, or else on the
    /// lowest connected one there. Anyone under it when it closes is put beside it, and everyone finds a new way.
    ///
    /// The polygon has 3 to 20,000 points `[x, z]`, in metres, and must not cross itself. Only the triangles round it
    /// are rebuilt.
    pub fn add_barrier(
        &mut self,
        polygon: &[[f32; 2]],
        floor: Option<f32>,
        closed: bool,
    ) -> Result<BarrierId, Error> {
        let barrier = Barrier { polygon: Polygon::new("the barrier", polygon)?, floor, closed };
        check_range("the barrier's floor", floor.unwrap_or(0.0), -limits::EXTENT, limits::EXTENT)?;
        let level = self
            .movement
            .level
            .as_mut()
            .ok_or_else(|| invalid("a barrier", "needs a level to stand in"))?;
        let id = self.movement.barriers_added;
        add_barriers(level, [(id, barrier)], &Numbering::new())?;
        self.movement.barriers_added = id.wrapping_add(1);
        self.level_changed();
        Ok(BarrierId(id))
    }

    /// Opens or closes a barrier.
    pub fn set_barrier(&mut self, barrier: BarrierId, closed: bool) -> Result<(), Error> {
        let mesh = self.mesh_with(barrier)?;
        if mesh.barrier(barrier.0).is_some_and(|own| own.closed != closed) {
            Arc::make_mut(mesh).set_barrier(barrier.0, closed);
            self.level_changed();
        }
        Ok(())
    }

    /// Takes a barrier away, and leaves the level as it would be had there never been one.
    pub fn remove_barrier(&mut self, barrier: BarrierId) -> Result<(), Error> {
        Arc::make_mut(self.mesh_with(barrier)?).remove_barrier(barrier.0)?;
        self.level_changed();
        Ok(())
    }

    fn mesh_with(&mut self, barrier: BarrierId) -> Result<&mut Arc<Mesh>, Error> {
        let mesh = self.movement.level.as_mut().map(|level| &mut level.0);
        mesh.filter(|mesh| mesh.barrier(barrier.0).is_some())
            .ok_or_else(|| invalid("the barrier", "is not in this world"))
    }

    /// Finds everyone's triangle again, and moves those who are under a closed barrier.
    fn level_changed(&mut self) {
        let Some(mesh) = mesh_of(&self.movement.level) else { return };
        self.movement.planner.clear();
        self.crowd.index.invalidate();
        for table in &mut self.crowd.tables {
            let Drive::Steered(SteeredColumns { steering, .. }) = &mut table.drive else {
                continue;
            };
            for row in 0..table.handles.len() {
                let [x, height, z] = table.bodies.get(row).position;
                let surface = steering.get(row).surface;
                let point = Vec2::new(x, z);
                // The number of a piece that has gone may now be that of one on another floor.
                if (surface as usize) < mesh.triangles.len()
                    && mesh.is_open(surface)
                    && mesh.clamp(surface, point) == point
                    && (mesh.height(Place { triangle: surface, point }) - height).abs() < 0.01
                {
                    continue;
                }
                // A room that a barrier fills has no way out, and then any ground will do.
                if let Some(edge) =
                    mesh.way_out(point, height).or_else(|| mesh.locate_anywhere(point, height))
                {
                    let inward = (mesh.middle(edge.triangle) - edge.point)
                        .clamp_length_max(if edge.point == point { 0.0 } else { 0.02 });
                    let place = Place { point: edge.point + inward, ..edge };
                    steering.edit(row, |steering| {
                        table
                            .bodies
                            .edit(row, |body| stand(mesh, place, steering, &mut body.position))
                    });
                }
            }
        }
    }
}
