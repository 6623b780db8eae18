//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Levels, routes, the index of neighbours, avoidance and motion. It knows no skeleton.

pub mod avoid;
pub mod bypass;
mod detail;
pub mod level;
pub mod motion;
pub mod route;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod trap;

pub use avoid::{Hull, Movement, Routing};
pub use detail::{Detail, Focus, Rota};
pub use level::course::{Course, Prop, PropKind, Thresholds};
pub use level::course::{CourseLooks, Sky, Stand};
pub use level::scenery::{Facet, Surface};
pub use level::{
    Building, Flight, Floor, Footing, Ground, HeightField, Inventory, Island, Level, Link, Outline,
    Ray, RayHit, RegionFloor, Stairs, Terrain,
};
pub use level::{Scenery, SceneryMesh, SceneryVertex};
pub use route::{Area, Goal, Path, PathSettings, Region, Route, RouteId};
pub use trap::{Trap, TrapId};
