//! Rays against the characters, and the level behind them.

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_navigation::{Ray, RayHit};
use teem_table::{Error, Handle};

use super::row_of;
use crate::World;
use crate::table::Table;

/// Metres of a ray whose neighbours are looked up at a time, at the least.
const STRIDE: f32 = 4.0;

/// How far the bodies of a crowd reach.
pub(crate) struct Extent {
    /// The box round them all.
    bounds: [Vec3; 2],
    /// Metres from anyone's feet to the furthest point of their body.
    reach: f32,
}

/// A body, as rays see it.
struct Cylinder {
    feet: Vec3,
    radius: f32,
    height: f32,
}

impl Cylinder {
    fn of(table: &Table, row: usize) -> Self {
        let body = table.bodies.get(row);
        Self {
            feet: body.position.into(),
            radius: body.radius,
            height: table.character.height() * body.scale,
        }
    }

    /// The distance at which a ray enters it, and the normal there. One that starts inside does not enter.
    fn entry(&self, origin: Vec3, direction: Vec3) -> Option<(f32, Vec3)> {
        let offset = origin - self.feet;
        let pace = direction.xz().length_squared();
        let closest = if pace > 1e-12 { -offset.xz().dot(direction.xz()) / pace } else { 0.0 };
        let miss: Vec2 = offset.xz() + direction.xz() * closest;
        let room = self.radius * self.radius - miss.length_squared();
        let half = if pace > 1e-12 { (room / pace).sqrt() } else { f32::MAX };
        let [first, second] = [-offset.y, self.height - offset.y].map(|rise| rise / direction.y);
        let through_end = first.min(second);
        let entry = (closest - half).max(through_end);
        let side = (offset + direction * entry).with_y(0.0).normalize_or(Vec3::Y);
        (room >= 0.0 && entry >= 0.0 && entry <= (closest + half).min(first.max(second)))
            .then_some((entry, if entry == through_end { Vec3::Y } else { side }))
    }
}

impl Extent {
    fn of(tables: &[Table]) -> Self {
        let mut extent = Self { bounds: [Vec3::MAX, Vec3::MIN], reach: 0.0 };
        for table in tables {
            for Cylinder { feet, radius, height } in
                (0..table.rows()).map(|row| Cylinder::of(table, row))
            {
                let [min, max] = extent.bounds;
                extent.bounds = [
                    min.min(feet - Vec3::new(radius, 0.0, radius)),
                    max.max(feet + Vec3::new(radius, height, radius)),
                ];
                extent.reach = extent.reach.max(Vec2::new(radius, height).length());
            }
        }
        extent
    }
}

impl World {
    /// The first character on a ray, or the level if that is nearer. A body is an upright cylinder of its radius and its
    /// height. Ghosts are passed through, as are the one to `ignore` and any that the ray starts in.
    ///
    /// Any number of threads may cast at once. The first ray after a change takes time in proportion to the crowd.
    pub fn cast(&self, ray: Ray, ignore: Option<Handle>) -> Result<Option<RayHit>, Error> {
        let (origin, direction, reach) = ray.checked()?;
        let mut first = self.level().map_or(Ok(None), |level| level.cast(ray))?;
        let tables = &self.crowd.tables;
        let neighbourhood = self.neighbourhood();
        let extent = neighbourhood.extent.get_or_init(|| Extent::of(tables));
        let Some([mut start, end]) = ray.span(extent.bounds, reach).filter(|_| !self.is_empty())
        else {
            return Ok(first);
        };
        let stride = STRIDE.max(extent.reach);
        while start <= first.map_or(end, |hit| hit.distance.min(end)) {
            let middle = origin + direction * (start + stride / 2.0);
            neighbourhood.index.within(middle, stride / 2.0 + extent.reach, |number, _| {
                if let Some((table, row)) = row_of(tables, number)
                    && Some(table.handles[row]) != ignore
                    && let Some((distance, normal)) =
                        Cylinder::of(table, row).entry(origin, direction)
                    && distance < first.map_or(reach, |hit| hit.distance)
                {
                    first = Some(ray.hit(distance, normal, Some(table.handles[row])));
                }
            });
            start += stride;
        }
        Ok(first)
    }
}
