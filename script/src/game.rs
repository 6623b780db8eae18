//! Objects' lives, and the frame of those that are sprites.

use mlua::{Function, Lua, Table};
use teem_world::Handle;

use crate::budget::{HANDLER, charge};
use crate::host::{Host, Id, Object, has_room};
use crate::looks::TILE;
use crate::sandbox::{Sandbox, shared};

/// The greatest coordinate of a sprite.
pub(crate) const EDGE: f64 = 1936.0;
/// What a sprite's speed is divided by when it meets that.
const BOUNCE: f64 = 5.5;
/// The most contacts that one sprite is told of in a frame.
const CONTACTS: usize = 64;
/// The most objects at once. Each holds a reference into Lua, and those run out at a million.
const MOST_OBJECTS: usize = 250_000;
/// The instructions that making one counts as.
const SPAWN_COST: f64 = 100.0;

/// Makes an object of a type, and returns its table.
pub(crate) fn spawn(
    lua: &Lua,
    kind: usize,
    character: Option<Handle>,
    position: [f64; 2],
    velocity: [f64; 2],
) -> mlua::Result<Table> {
    charge(lua, SPAWN_COST)?;
    has_room(Host::of(lua).objects.len(), MOST_OBJECTS, "objects")?;
    let table = lua.create_table()?;
    let serial = Host::of(lua).spawned + 1;
    table.raw_set("objnum", character.map_or(Id::Sprite(serial), Id::Character))?;
    let mut host = Host::of(lua);
    let own = |(field, _)| Some((field, host.world.field(character?, field).ok()?.clone()));
    let fields = host.world.fields().filter_map(own).collect();
    let object = Object {
        table: table.clone(),
        kind,
        character,
        position,
        velocity,
        layer: 0,
        is_deleted: false,
        pictures: Vec::new(),
        fields,
        asked_radius: 0.0,
    };
    host.spawned = serial;
    host.objects.insert(serial, object);
    if let Some(handle) = character {
        host.characters.insert(handle, serial);
    }
    let parent = host.types[kind].table.clone();
    drop(host);
    list_member(lua, character, Some(&table))?;
    let made =
        shared(lua)?.raw_get::<Function>("construct")?.call::<Table>((parent, table, serial));
    match &made {
        Ok(table) => {
            if let Some(object) = Host::of(lua).objects.get_mut(&serial) {
                object.table = table.clone();
            }
            list_member(lua, character, Some(table))?;
        }
        Err(_) => forget(lua, serial),
    }
    made
}

/// Tells Lua which table is a character's, so that it can turn many handles into objects by itself.
fn list_member(lua: &Lua, character: Option<Handle>, table: Option<&Table>) -> mlua::Result<()> {
    let Some(handle) = character else { return Ok(()) };
    shared(lua)?.raw_get::<Table>("members")?.raw_set(handle.to_bits() as i64, table)
}

fn forget(lua: &Lua, serial: u64) {
    let character = Host::of(lua).objects.remove(&serial).and_then(|object| object.character);
    if let Some(handle) = character {
        Host::of(lua).characters.remove(&handle);
    }
    // Taking an entry out needs no memory, so it cannot fail.
    _ = list_member(lua, character, None);
}

pub(crate) fn remove(sandbox: &Sandbox, serial: u64) {
    forget(&sandbox.lua, serial);
    if let Ok(list) = sandbox.shared.raw_get::<Function>("list") {
        _ = sandbox.call(&list, serial, HANDLER);
    }
}

pub(crate) fn table_of(lua: &Lua, serial: u64) -> Option<Table> {
    Host::of(lua).objects.get(&serial).map(|object| object.table.clone())
}

/// Gives these objects their ticks, and moves those that are sprites.
pub(crate) fn tick(sandbox: &Sandbox, serials: &[u64], milliseconds: i64) {
    for &serial in serials {
        let Some(table) = table_of(&sandbox.lua, serial) else { continue };
        sandbox.invoke(&table, "doTick", milliseconds);
        let is_deleted = Host::of(&sandbox.lua).objects.get_mut(&serial).is_some_and(|object| {
            for (position, velocity) in object.position.iter_mut().zip(&mut object.velocity) {
                let free = *position + *velocity * milliseconds as f64;
                *position = free.clamp(0.0, EDGE);
                if *position != free {
                    *velocity = -*velocity / BOUNCE;
                }
            }
            object.is_deleted
        });
        if is_deleted {
            remove(sandbox, serial);
        }
    }
}

/// The box round a sprite's pictures, in pixels.
struct Bounds {
    serial: u64,
    table: Table,
    min: [f64; 2],
    max: [f64; 2],
}

/// Tells each of these sprites of every other whose pictures overlap its own, newest first.
pub(crate) fn collide(sandbox: &Sandbox, serials: &[u64]) {
    let host = Host::of(&sandbox.lua);
    let sprites = serials.iter().filter_map(|serial| {
        Some((*serial, host.objects.get(serial).filter(|object| object.character.is_none())?))
    });
    let boxed = |(serial, object): (u64, &Object)| {
        let min = object.position;
        let size = host.gallery.size(&object.pictures).unwrap_or([TILE as f64; 2]);
        let max = [min[0] + size[0], min[1] + size[1]];
        Bounds { serial, table: object.table.clone(), min, max }
    };
    let boxes: Vec<_> = sprites.map(boxed).collect();
    drop(host);
    let has = |table: &Table, name| !sandbox.property(table, name).is_nil();
    // Those that can be hit, in bands that are as high as the highest, and from the left within each.
    let reach = [0, 1]
        .map(|axis| boxes.iter().map(|own| own.max[axis] - own.min[axis]).fold(1.0, f64::max));
    let key = |[x, y]: [f64; 2]| ((y / reach[1]).floor() as i64, x.floor() as i64);
    let mut targets: Vec<_> = boxes
        .iter()
        .filter(|own| !has(&own.table, "nocollide"))
        .map(|own| (key(own.min), own))
        .collect();
    targets.sort_by_key(|target| target.0);
    let mut touched = Vec::new();
    for Bounds { serial, table, min, max } in
        boxes.iter().filter(|own| has(&own.table, "ge_collision"))
    {
        let first = key([min[0] - reach[0], min[1] - reach[1]]);
        let last = key(*max);
        let band = |band| {
            targets[targets.partition_point(|target| target.0 < (band, first.1))..]
                .iter()
                .take_while(move |target| target.0 <= (band, last.1))
        };
        let overlaps = (first.0..=last.0).flat_map(band).map(|target| target.1).filter(|other| {
            other.serial != *serial
                && (0..2).all(|axis| other.min[axis] < max[axis] && min[axis] < other.max[axis])
        });
        touched.extend(overlaps.take(CONTACTS));
        touched.sort_by_key(|other| std::cmp::Reverse(other.serial));
        for other in touched.drain(..) {
            let [x, y] = [0, 1].map(|axis| {
                (min[axis].max(other.min[axis]) + max[axis].min(other.max[axis])) / 2.0
            });
            sandbox.invoke(table, "ge_collision", (x, y, &other.table));
        }
    }
}
