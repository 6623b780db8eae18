//! Making levels.

use std::ffi::c_char;

use teem::levels::{Building, Flight, Level, LevelSettings, Outline, level_from_triangles};

use crate::arguments::{
    self, Definition, array, convert_array, each, hand_over_lines, optional_text, output, size,
    write_defaults,
};
use crate::error::{Failure, Outcome, TeemResult, guard};
use crate::files::TeemFiles;
use crate::geometry::{TeemPolygon, TeemVec3};
use crate::registry::{Id, object_id};
use crate::world::TeemWorld;

/// Ground that can be walked on, and its walls. Any number of worlds can use it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemLevel {
    /// Opaque. 0 is null.
    pub bits: u64,
}
object_id!(TeemLevel, Level, "level");

impl TeemLevel {
    /// `None` for a null id.
    pub(crate) fn optional(self) -> Outcome<Option<Level>> {
        if self.bits == 0 { Ok(None) } else { self.read(|level| Ok(Some(level.clone()))) }
    }
}

/// Flat ground at one height.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemFloor {
    /// Its edge.
    pub outline: TeemPolygon,
    /// What is cut out of it.
    pub obstacles: *const TeemPolygon,
    /// How many there are.
    pub obstacle_count: usize,
    /// Metres.
    pub height: f32,
}

/// A straight flight of stairs between two floors. It cuts its own well in the floors above it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemFlight {
    /// The middle of one end.
    pub from: TeemVec3,
    /// The middle of the other.
    pub to: TeemVec3,
    /// Metres.
    pub width: f32,
    /// Whether it has no treads.
    pub is_ramp: bool,
}

/// What a level is made from: a file, triangles, or floors. Give one of the three. Arrays are copied.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemLevelDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// Metres in a unit of a file or of the triangles. Default 1.
    pub scale: f32,
    /// A mesh in glTF, FBX or OBJ, outlines in WKT, or a grid map.
    pub path: *const c_char,
    /// Where that is read from. Default: the disk.
    pub files: TeemFiles,
    /// The corners of triangles, such as those of your collision meshes.
    pub vertices: *const TeemVec3,
    /// How many there are.
    pub vertex_count: usize,
    /// Three for each triangle, anticlockwise from outside.
    pub indices: *const u32,
    /// How many there are.
    pub index_count: usize,
    /// Floors that touch are joined.
    pub floors: *const TeemFloor,
    /// How many there are.
    pub floor_count: usize,
    /// What joins those floors.
    pub flights: *const TeemFlight,
    /// How many there are.
    pub flight_count: usize,
    /// In a mesh, metres of the highest step that can be climbed. Default 0.6.
    pub step_height: f32,
    /// Metres of clear height that is needed there. Default 1.8.
    pub headroom: f32,
    /// Radians beyond which its ground is too steep. Default 45 degrees.
    pub max_slope: f32,
    /// Metres that a navigation mesh was kept from the walls. It grows back by so much. Default 0.
    pub agent_radius: f32,
    /// Whether the mesh is your engine's navigation mesh, all of which is ground. Default false.
    pub is_navigation_mesh: bool,
}

impl Definition for TeemLevelDefinition {
    fn defaults() -> Self {
        use std::ptr::null;
        let settings = LevelSettings::default();
        Self {
            size: size::<Self>(),
            scale: settings.scale,
            path: null(),
            files: TeemFiles::DISK,
            vertices: null(),
            vertex_count: 0,
            indices: null(),
            index_count: 0,
            floors: null(),
            floor_count: 0,
            flights: null(),
            flight_count: 0,
            step_height: settings.step_height,
            headroom: settings.headroom,
            max_slope: settings.max_slope,
            agent_radius: settings.agent_radius,
            is_navigation_mesh: settings.navigation_mesh,
        }
    }
}

impl TeemFloor {
    unsafe fn outline(&self) -> Outcome<Outline> {
        let obstacles =
            convert_array(self.obstacles, self.obstacle_count, "obstacles", |obstacle| {
                obstacle.points()
            })?;
        Ok(obstacles.into_iter().fold(Outline::new(self.outline.points()?), Outline::obstacle))
    }
}

impl TeemLevelDefinition {
    fn settings(&self) -> LevelSettings {
        let mut settings = LevelSettings::default();
        settings.scale = self.scale;
        settings.step_height = self.step_height;
        settings.headroom = self.headroom;
        settings.max_slope = self.max_slope;
        settings.agent_radius = self.agent_radius;
        settings.navigation_mesh = self.is_navigation_mesh;
        settings
    }

    unsafe fn triangles(&self) -> Outcome<Vec<[[f32; 3]; 3]>> {
        let vertices = array(self.vertices, self.vertex_count, "vertices")?;
        let corner = |&index: &u32| match vertices.get(index as usize) {
            Some(&vertex) => Ok(<[f32; 3]>::from(vertex)),
            None => Err(Failure::invalid(
                "index",
                format!("is {index}, but there are {} vertices", vertices.len()),
            )),
        };
        let corners = convert_array(self.indices, self.index_count, "indices", corner)?;
        match corners.as_chunks() {
            (triangles, []) => Ok(triangles.to_vec()),
            _ => Err(Failure::invalid("index_count", "is not a multiple of 3")),
        }
    }

    unsafe fn building(&self) -> Outcome<Level> {
        let floors = array(self.floors, self.floor_count, "floors")?;
        let outlines = each(floors, "floors", |floor| floor.outline())?;
        let flights = array(self.flights, self.flight_count, "flights")?;
        if flights.is_empty() && floors.iter().all(|floor| floor.height == 0.0) {
            return Ok(Level::from_outlines(&outlines)?);
        }
        let mut building = Building::new();
        for (floor, outline) in floors.iter().zip(outlines) {
            building = building.floor(floor.height, outline);
        }
        for &TeemFlight { from, to, width, is_ramp } in flights {
            building = building.flight(if is_ramp {
                Flight::ramp(from, to, width)
            } else {
                Flight::stairs(from, to, width)
            });
        }
        Ok(Level::from_building(&building)?)
    }

    unsafe fn own(&self) -> Outcome<Level> {
        let has_triangles = self.vertex_count > 0 || self.index_count > 0;
        let has_floors = self.floor_count > 0 || self.flight_count > 0;
        match (optional_text(self.path, "path")?, has_triangles, has_floors) {
            (Some(path), false, false) => {
                Ok(self.files.loader()?.load_level(path, &self.settings())?)
            }
            (None, true, false) => Ok(level_from_triangles(&self.triangles()?, &self.settings())?),
            (None, false, true) => self.building(),
            _ => Err(Failure::invalid(
                "definition",
                "must have exactly one of a path, triangles and floors",
            )),
        }
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_level_defaults(
    definition: *mut TeemLevelDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Makes a level. Baking one takes all cores, on threads that end before this returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_level_create(
    definition: *const TeemLevelDefinition,
    level: *mut TeemLevel,
) -> TeemResult {
    guard(|| {
        let level = output(level, "level")?;
        level.write(TeemLevel::create(arguments::definition(definition, "definition")?.own()?));
        Ok(())
    })
}

/// Lists the bytes of what was left out of a level or is doubtful in it, a line each, and then a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_level_warnings(
    level: TeemLevel,
    text: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    guard(|| level.read(|level| hand_over_lines(level.warnings(), text, capacity, count)))
}

/// Frees a level. Worlds that were given it go on working.
#[unsafe(no_mangle)]
pub extern "C" fn teem_level_destroy(level: TeemLevel) -> TeemResult {
    guard(|| level.destroy())
}

/// Replaces a world's level, or with null leaves an open plane. Everyone is put on the nearest ground, and finds a new way.
#[unsafe(no_mangle)]
pub extern "C" fn teem_world_set_level(world: TeemWorld, level: TeemLevel) -> TeemResult {
    guard(|| {
        world.change(|object| {
            object.world_mut().set_level(level.optional()?)?;
            object.is_extended = true;
            Ok(())
        })
    })
}

/// Gives you a world's level as it is now, with its closed barriers, which you must destroy. It is null for an open plane.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_level(world: TeemWorld, level: *mut TeemLevel) -> TeemResult {
    world.query(|world| {
        let level = output(level, "level")?;
        level.write(world.level().cloned().map_or(TeemLevel { bits: 0 }, TeemLevel::create));
        Ok(())
    })
}
