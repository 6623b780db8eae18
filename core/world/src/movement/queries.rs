//! Who is near a point, between steps.

use glam::Vec3;
use teem_navigation::avoid::Index;
use teem_table::Handle;
use teem_table::error::{Error, check_range};
use teem_table::placement::check_position;

use super::row_of;
use crate::World;
use crate::table::Table;

/// Answers questions about who is near a point. Any number of threads may ask at once.
#[derive(Clone, Copy)]
pub struct Neighbours<'a> {
    tables: &'a [Table],
    index: &'a Index,
}

impl std::fmt::Debug for Neighbours<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Neighbours")
    }
}

impl Neighbours<'_> {
    /// Replaces `found` with everyone whose position is within `radius` metres of `centre`, and
    /// their distances, nearest first.
    pub fn within(
        &self,
        centre: impl Into<[f32; 3]>,
        radius: f32,
        found: &mut Vec<(Handle, f32)>,
    ) -> Result<(), Error> {
        let centre = centre.into();
        check_position(centre)?;
        check_range("the radius", radius, 0.0, f32::INFINITY)?;
        found.clear();
        self.index.within(Vec3::from(centre), radius, |number, distance| {
            if let Some((table, row)) = row_of(self.tables, number) {
                found.push((table.handles[row], distance));
            }
        });
        found.sort_unstable_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        Ok(())
    }

    /// As [`Self::within`], for the `count` who are nearest, however far away.
    pub fn nearest(
        &self,
        centre: impl Into<[f32; 3]>,
        count: usize,
        found: &mut Vec<(Handle, f32)>,
    ) -> Result<(), Error> {
        let centre = centre.into();
        for radius in (0..16).map(|doublings| (1 << doublings) as f32).chain([f32::INFINITY]) {
            self.within(centre, radius, found)?;
            if found.len() >= count {
                break;
            }
        }
        found.truncate(count);
        Ok(())
    }
}

impl World {
    /// Radius and nearest-neighbour queries. The first call after a change takes time in proportion to the crowd.
    pub fn neighbours(&self) -> Neighbours<'_> {
        Neighbours { tables: &self.crowd.tables, index: &self.neighbourhood().index }
    }
}
