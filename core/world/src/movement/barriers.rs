//! Doors and obstacles that open and close.

use std::sync::Arc;

use teem_navigation::level::geometry::Polygon;
use teem_navigation::level::{Barrier, Escape, Mesh, Numbering, Place, add_barriers};
use teem_simd::{LANES, live_lanes, set_lanes};
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::passes::{mesh_of, stand};
use crate::World;
use crate::movement::SteeredColumns;
use crate::table::{Drive, Table};

/// Triangles up to which it is quicker to compare eight rows with each than to look at each row's own.
const FEW: usize = 24;

/// Metres by which a character's height may differ from that of its own triangle.
const HEIGHT_SLACK: f32 = 0.01;
/// Metres by which one who is moved to an edge is put inside it.
const INSET: f32 = 0.02;

/// A door or an obstacle that can open and close, from [`World::add_barrier`].
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct BarrierId(pub(crate) u64);

teem_table::id_bits!(BarrierId(u64));

impl World {
    /// Adds a polygon that blocks the level while it is `closed`: on the floor within 1.8 m of `floor`, or else on the
    /// lowest connected one there. Anyone under it when it closes is put beside it, and those whose way it is on find another.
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
        self.level_changed(BarrierId(id), true);
        Ok(BarrierId(id))
    }

    /// Opens or closes a barrier.
    pub fn set_barrier(&mut self, barrier: BarrierId, closed: bool) -> Result<(), Error> {
        let mesh = self.mesh_with(barrier)?;
        if mesh.barrier(barrier.0).is_some_and(|own| own.closed != closed) {
            Arc::make_mut(mesh).set_barrier(barrier.0, closed);
            self.level_changed(barrier, false);
        }
        Ok(())
    }

    /// Takes a barrier away, and leaves the level as it would be had there never been one.
    pub fn remove_barrier(&mut self, barrier: BarrierId) -> Result<(), Error> {
        Arc::make_mut(self.mesh_with(barrier)?).remove_barrier(barrier.0)?;
        self.level_changed(barrier, true);
        Ok(())
    }

    fn mesh_with(&mut self, barrier: BarrierId) -> Result<&mut Arc<Mesh>, Error> {
        let mesh = self.movement.level.as_mut().map(|level| &mut level.0);
        mesh.filter(|mesh| mesh.barrier(barrier.0).is_some())
            .ok_or_else(|| invalid("the barrier", "is not in this world"))
    }

    /// Finds the triangles of those whose own have changed, and moves those who are under a closed barrier.
    fn level_changed(&mut self, barrier: BarrierId, is_recut: bool) {
        let Some(mesh) = mesh_of(&self.movement.level) else { return };
        self.movement.planner.note_change(mesh, barrier.0, is_recut);
        let changed = mesh.changed();
        if !is_recut && changed.iter().all(|&triangle| mesh.is_open(triangle)) {
            return;
        }
        self.crowd.index.wake_everyone();
        for table in &mut self.crowd.tables {
            for first in (0..table.rows()).step_by(LANES) {
                let Some(steering) = table.steering() else { break };
                let surfaces = steering.block_of(first).surface.as_array();
                let lanes_on = |triangle: u32| {
                    (0..LANES).map(move |lane| u64::from(surfaces[lane] == triangle) << lane)
                };
                let on_changed = if changed.len() <= FEW {
                    changed
                        .iter()
                        .flat_map(|&triangle| lanes_on(triangle))
                        .fold(0, |all, lane| all | lane)
                } else {
                    u64::MAX
                };
                for lane in set_lanes(on_changed & live_lanes(first / LANES, table.rows())) {
                    table.regain_footing(mesh, first + lane, &mut self.movement.escape);
                }
            }
        }
    }
}

impl Table {
    /// Puts a steered character on an open triangle, if its own is no longer that or no longer under it.
    fn regain_footing(&mut self, mesh: &Mesh, row: usize, escape: &mut Escape) {
        let [_, height, _] = self.bodies.get(row).position;
        let Place { triangle, point } = self.place_of(row);
        if let Some(end) = self.link_of(row) {
            return self
                .edit_steering(row, |steering| steering.surface = mesh.links.place(end).triangle);
        }
        // The number of a piece that has gone may now be that of one on another floor.
        if (triangle as usize) < mesh.triangles.len()
            && mesh.is_open(triangle)
            && mesh.clamp(triangle, point) == point
            && (mesh.height(Place { triangle, point }) - height).abs() < HEIGHT_SLACK
        {
            return;
        }
        // A room that a barrier fills has no way out, and then any ground will do.
        let edge = mesh
            .walkable()
            .way_out(point, height, escape)
            .or_else(|| mesh.locate_anywhere(point, height));
        let (Some(edge), Drive::Steered(SteeredColumns { steering, .. })) = (edge, &mut self.drive)
        else {
            return;
        };
        let inward = (mesh.middle(edge.triangle) - edge.point)
            .clamp_length_max(if edge.point == point { 0.0 } else { INSET });
        let place = Place { point: edge.point + inward, ..edge };
        steering.edit(row, |steering| {
            self.bodies.edit(row, |body| stand(mesh, place, steering, &mut body.position))
        });
    }
}
