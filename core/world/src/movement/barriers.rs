//! Doors and obstacles that open and close.

use std::sync::Arc;

use glam::Vec2;
use teem_navigation::level::geometry::Polygon;
use teem_navigation::level::{BarrierShape, Mesh, Place};
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::passes::stand;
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
    /// Adds a polygon that blocks the level while it is `closed`: on the floor within 1.8 m of
    /// `floor`, or on all. Anyone under it when it closes is put beside it, and everyone finds a new way.
    ///
    /// The polygon has 3 to 20,000 points `[x, z]`, in metres, and must not cross itself.
    /// Adding one divides the level's triangles for good, and takes time in proportion to their number. For something that
    /// comes and goes in one place, add it once and use [`Self::set_barrier`].
    pub fn add_barrier(
        &mut self,
        polygon: &[[f32; 2]],
        floor: Option<f32>,
        closed: bool,
    ) -> Result<BarrierId, Error> {
        let shape = BarrierShape { polygon: Polygon::new("the barrier", polygon)?, floor };
        check_range("the barrier's floor", floor.unwrap_or(0.0), -limits::EXTENT, limits::EXTENT)?;
        let level = self
            .movement
            .level
            .as_mut()
            .ok_or_else(|| invalid("a barrier", "needs a level to stand in"))?;
        let mut mesh = Mesh::clone(&level.0);
        mesh.cut_along(&shape.polygon)?;
        // A cut that split nothing need not be repeated by a restore.
        if mesh.triangles.len() > level.0.triangles.len() {
            self.movement.cuts.push(polygon.to_vec());
        }
        level.0 = Arc::new(mesh);
        let barrier = BarrierId(self.movement.barriers_added);
        self.movement.barriers_added = self.movement.barriers_added.wrapping_add(1);
        self.movement.barriers.insert(barrier, (shape, closed));
        self.level_changed();
        Ok(barrier)
    }

    /// Opens or closes a barrier.
    pub fn set_barrier(&mut self, barrier: BarrierId, closed: bool) -> Result<(), Error> {
        let entry = self
            .movement
            .barriers
            .get_mut(&barrier)
            .ok_or_else(|| invalid("the barrier", "is not in this world"))?;
        if std::mem::replace(&mut entry.1, closed) != closed {
            self.level_changed();
        }
        Ok(())
    }

    /// Opens a barrier for good.
    pub fn remove_barrier(&mut self, barrier: BarrierId) -> Result<(), Error> {
        self.set_barrier(barrier, false)?;
        self.movement.barriers.remove(&barrier);
        Ok(())
    }

    /// Closes what the barriers now cover, and moves those who were under it.
    fn level_changed(&mut self) {
        let Some(level) = &mut self.movement.level else { return };
        let mesh = Arc::make_mut(&mut level.0);
        mesh.close(
            self.movement.barriers.values().filter(|barrier| barrier.1).map(|barrier| &barrier.0),
        );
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
                if mesh.is_open(surface) && mesh.clamp(surface, point) == point {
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
