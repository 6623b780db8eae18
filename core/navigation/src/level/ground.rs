//! Parts of a level that have their own speed or cost, or are not for everyone.

use std::sync::Arc;

use teem_table::error::{Error, check_range, invalid, within};

use super::geometry::Polygon;
use super::walkable::Access;
use super::{Level, Mesh, with_barriers_fixed};
use crate::route::Region;

/// How many times as far those who have to climb over some bench will walk to keep off the others.
const PERCH_TOLL: f32 = 40.0;

/// A part of a level that has its own speed or cost, or is not for everyone: a lawn, a road, the stairs.
/// Give it to [`Level::with_ground`].
#[derive(Clone, Debug, PartialEq)]
pub struct Ground {
    /// `None` for all stairs.
    region: Option<Region>,
    speed: f32,
    cost: f32,
    access: Access,
}

impl Ground {
    /// All that is in an area or a polygon, on its floor.
    pub fn new(region: impl Into<Region>) -> Self {
        Self { region: Some(region.into()), ..Self::stairs() }
    }

    /// Every flight of stairs in the level.
    pub fn stairs() -> Self {
        Self { region: None, speed: 1.0, cost: 1.0, access: Access::EVERYONE }
    }

    /// Multiplies the speed of those on it, by 0.01 to 100. Default 1.
    pub fn speed(self, factor: f32) -> Self {
        Self { speed: factor, ..self }
    }

    /// Multiplies what routes count the time on it as, by 0.01 to 1,000. With 3, people walk up to three times as long
    /// to keep off it. Default 1.
    pub fn cost(self, factor: f32) -> Self {
        Self { cost: factor, ..self }
    }

    /// Only those in any of these groups may enter. Default: everyone.
    pub fn only(self, groups: u32) -> Self {
        Self { access: Access { only: groups, ..self.access }, ..self }
    }

    /// Those in any of these groups may not enter. Default: none.
    pub fn except(self, groups: u32) -> Self {
        Self { access: Access { except: groups, ..self.access }, ..self }
    }

    fn check(&self, mesh: &Mesh) -> Result<(), Error> {
        check_range("speed", self.speed, 0.01, 100.0)?;
        check_range("cost", self.cost, 0.01, 1000.0)?;
        let Some(region) = &self.region else { return Ok(()) };
        region.check(None)?;
        if !region.meets(mesh) {
            let middle = region.bounds.min.midpoint(region.bounds.max);
            return Err(invalid(
                "the area",
                format!("at {middle} is inside a wall or off the level"),
            ));
        }
        Polygon::new("the area", &region.outline()).map(drop)
    }
}

impl Mesh {
    /// Metres along the slope for each metre across the map, if a triangle is stairs.
    fn stair_length(&self, triangle: u32) -> Option<f32> {
        self.stairs(self.centre(triangle)).map(|rise| (1.0 + rise.length_squared()).sqrt())
    }

    /// What a triangle's shape multiplies its cost by: stairs take longer, and nobody wants to climb over a bench.
    fn effort(&self, triangle: u32) -> f32 {
        if self.triangles[triangle as usize].limits & self.perch_limit != 0 {
            PERCH_TOLL
        } else {
            self.stair_length(triangle).unwrap_or(1.0)
        }
    }

    /// Has routes count stairs and benches.
    pub(super) fn charge_for_climbs(&mut self) {
        for triangle in 0..self.triangles.len() {
            self.triangles[triangle].toll *= self.effort(triangle as u32);
            self.triangles[triangle].is_stairs = self.stair_length(triangle as u32).is_some();
        }
    }

    fn lay_ground(&mut self, ground: &Ground, triangles: &[u32]) -> Result<(), Error> {
        let limits = self.limit_for(ground.access)?;
        for &triangle in triangles {
            let effort = self.effort(triangle);
            let own = &mut self.triangles[triangle as usize];
            own.speed = own.speed / own.ground_speed * ground.speed;
            own.ground_speed = ground.speed;
            own.toll = effort * ground.cost / own.speed;
            own.limits = own.limits & self.perch_limit | limits;
            self.least_toll = self.least_toll.min(own.toll);
        }
        self.is_even &= ground.speed == 1.0 && ground.cost == 1.0;
        let Access { only, except } = ground.access;
        let outline = ground.region.iter().flat_map(Region::outline).flatten();
        let height = ground.region.as_ref().and_then(Region::height);
        let numbers = [ground.speed, ground.cost].into_iter().chain(height).chain(outline);
        self.source = self.source.and_numbers(numbers).and(bytemuck::bytes_of(&[only, except]));
        Ok(())
    }
}

impl Level {
    /// The same level, with some ground of other kinds. Where they overlap, the last alone holds. Its ground and its
    /// links may have 16 different rules of who may enter. An error's place starts with the index of the one at fault.
    pub fn with_ground(self, grounds: &[Ground]) -> Result<Self, Error> {
        if grounds.is_empty() {
            return Ok(self);
        }
        let mut level = with_barriers_fixed(self);
        for (index, ground) in grounds.iter().enumerate() {
            ground.check(&level.0).map_err(within(&index.to_string()))?;
        }
        let mesh = Arc::make_mut(&mut level.0);
        let regions = Vec::from_iter(grounds.iter().flat_map(|ground| &ground.region));
        let mut insides = mesh.cut_along(&regions)?.into_iter();
        let all = 0..mesh.triangles.len() as u32;
        let stairs =
            Vec::from_iter(all.filter(|&triangle| mesh.triangles[triangle as usize].is_stairs));
        for (index, ground) in grounds.iter().enumerate() {
            let inside = if ground.region.is_some() { insides.next() } else { None };
            mesh.lay_ground(ground, inside.as_ref().unwrap_or(&stairs))
                .map_err(within(&index.to_string()))?;
        }
        mesh.former_source = None;
        mesh.index();
        Ok(level)
    }
}
