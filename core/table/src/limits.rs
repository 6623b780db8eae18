//! The bounds that input is checked against. A later version may raise them.

/// Metres from the origin along any axis. Positions there still resolve to 2 mm.
pub const EXTENT: f32 = 20_000.0;
/// Metres per second.
pub const SPEED: f32 = 1000.0;
/// Seconds in one step.
pub const STEP: f32 = 1.0;
/// Seconds. A shorter span counts as 0, since dividing by it could overflow.
pub const INSTANT: f32 = 1e-9;
/// Characters in one world.
pub const CHARACTERS: usize = 16_000_000;
/// Columns that a host adds to one world.
pub const HOST_COLUMNS: usize = 64;
/// Passes that a host adds to one world.
pub const HOST_PASSES: usize = 32;
/// Bytes of one value of such a column.
pub const COLUMN_BYTES: usize = 1024;
/// Worker threads.
pub const THREADS: usize = 1024;
/// Joints in one skeleton.
pub const JOINTS: usize = 4096;
/// Vertices in one model.
pub const VERTICES: usize = 4_000_000;
/// Seconds in one clip, timeout or fade.
pub const DURATION: f32 = 86_400.0;
/// Radians in a given angle.
pub const ANGLE: f32 = 10_000.0;
/// Walkable triangles in one level.
pub const TRIANGLES: usize = 8_000_000;
/// Floors, and flights, of one building.
pub const FLOORS: usize = 2000;
/// Links of one level.
pub const LINKS: usize = 10_000;
/// Points in one outline, obstacle, barrier or region.
pub const POLYGON_POINTS: usize = 20_000;
/// Metres of a body's radius.
pub const RADIUS: f32 = 100.0;
/// Morph targets in one model.
pub const SLIDERS: usize = 4096;
/// The size of a weight, a slider's value or a rate of play.
pub const WEIGHT: f32 = 1e6;
/// Queued actions, and playing clips, of one character.
pub const SLOTS: usize = 32;
/// Trackers of one kind of character.
pub const TRACKERS: usize = 8;
/// States in one machine.
pub const STATES: usize = 1024;
/// Members of one formation.
pub const FORMATION: usize = 10_000;
/// Companions who walk together.
pub const COMPANIONS: usize = 16;
/// Items that one character carries.
pub const ITEM_SLOTS: usize = 4;
/// Seconds by which a fed character is shown in the past.
pub const LATENCY: f32 = 60.0;
/// Boids in one flock.
pub const BOIDS: usize = 1000;
/// Pixels along either side of a picture that is read.
pub const PICTURE_SIDE: u32 = 16_384;
/// MiB of a model, a level, a picture or a snapshot.
pub const FILE_MEBIBYTES: u64 = 2048;
/// MiB of a scenario or a baseline.
pub const SCENARIO_MEBIBYTES: u64 = 16;
/// MiB of a script, a BigWorld model or a list of Tux Racer's.
pub const SCRIPT_MEBIBYTES: u64 = 4;
/// Foci in a world.
pub const FOCI: usize = 1024;
