//! A set of scripts, and their objects.

use std::path::{Path, PathBuf};

use mlua::{Function, Value};
use teem_formats::{LoadError, LoadErrorKind, Loader, folder_of};
use teem_world::checks::{check_range, invalid};
use teem_world::{Error, Handle, SpriteBatch, World, WorldSettings};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::budget::{HANDLER, LOADING};
use crate::game::{self, table_of};
use crate::host::Host;
use crate::locale::PlainLocale;
use crate::sandbox::Sandbox;
use crate::sources::{compile_file, compile_text, split_place};
use crate::{calls, crowd, events, looks};

/// How [`Scripts`] are run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScriptSettings {
    /// Decides their random numbers. Default 0.
    pub seed: u64,
    /// Whether they are in Lua 3.1, and not 5.4. Default `None`: 3.1 from the first file that has what only Lua 3.1 allows.
    pub classic: Option<bool>,
    /// The pixels in a metre of a character's billboard, 0.01 to 10,000. Default 32.
    pub pixels_per_metre: f32,
    /// Its roots are folders that they may read from besides their own. Default: none.
    pub loader: Loader,
}

impl Default for ScriptSettings {
    fn default() -> Self {
        Self { seed: 0, classic: None, pixels_per_metre: 32.0, loader: Loader::default() }
    }
}

/// The value of an object's property.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ScriptValue {
    /// A boolean.
    Bool(bool),
    /// Any number.
    Number(f64),
    /// A string.
    Text(String),
}

/// One sprite as it is now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpriteStatus {
    /// Its key in the global `objects`, from 1.
    pub serial: u64,
    /// The name of its type.
    pub kind: String,
    /// The pixel of its top left corner, right and down. Motion keeps each from 0 to 1,936.
    pub position: [f32; 2],
    /// Pixels a millisecond.
    pub velocity: [f32; 2],
    /// The leaves that its tree has chosen, from the bottom up.
    pub pictures: Vec<String>,
}

/// Lua objects: the sprites of an HZ game, or the minds of some of a world's characters. Call [`Self::step`] after each of the
/// world's. They are no part of its snapshots.
///
/// They can read only in their own folder, and cannot write files, run programs or reach the network. A handler has 50 million
/// instructions, and no clock decides anything. Together they have 128 MiB of Lua's memory, and up to 250,000 objects.
pub struct Scripts {
    sandbox: Sandbox,
    metres_per_pixel: f32,
    /// The handler and the code of each key that waits for the next step.
    keys: Vec<(&'static str, u32)>,
    /// Milliseconds that were too few to pass on.
    remainder: f64,
}

impl std::fmt::Debug for Scripts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Scripts({} objects)", self.len())
    }
}

/// A problem in loading `path`, as an error.
fn load_error(host: &Host, problem: &str, path: &Path) -> LoadError {
    match split_place(host, problem) {
        Some((file, line, cause)) => LoadError::new(file, format!("line {line}"), cause),
        None => LoadError::new(path, "", problem),
    }
}

impl Scripts {
    /// Runs a file of up to 8 MiB, which registers types. It can read other files only in its own folder, whatever the case and
    /// the slashes of their names.
    ///
    /// Given a game's folder, it runs `lua/init.lua` there, spawns and follows a `mainship` if there is such a type, and calls
    /// `setupGameSprites` if there is one.
    pub fn load(
        path: impl AsRef<Path>,
        world: &mut World,
        settings: &ScriptSettings,
    ) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let whole = |cause: &dyn std::fmt::Display| LoadError::new(path, "", cause);
        check_range("pixels_per_metre", settings.pixels_per_metre, 0.01, 1e4)
            .map_err(|error| whole(&error))?;
        let is_game = settings.loader.is_folder(path);
        let (folder, first) = if is_game {
            (path, "lua/init.lua".into())
        } else {
            (folder_of(path), path.file_name().unwrap_or_default().to_string_lossy())
        };
        if settings.loader.find(folder, &first).is_none() {
            let cause = if is_game {
                "a game's folder needs a lua/init.lua"
            } else {
                "there is no such file"
            };
            let mut error = whole(&cause);
            error.kind = LoadErrorKind::Unreadable;
            return Err(error);
        }
        let mut alone = WorldSettings::default();
        alone.threads = 1;
        let host =
            Host::new(World::new(&alone).map_err(|error| whole(&error))?, folder.into(), settings);
        let sandbox = Sandbox::new(host).and_then(|sandbox| {
            calls::offer_all(&sandbox.lua, &sandbox.shared)?;
            crowd::offer_all(&sandbox.lua).map(|()| sandbox)
        });
        let sandbox = sandbox.map_err(|error| whole(&error))?;
        let metres_per_pixel = settings.pixels_per_metre.recip();
        let scripts = Self { sandbox, metres_per_pixel, keys: Vec::new(), remainder: 0.0 };
        let started = scripts.with(world, |sandbox| {
            let compiled =
                |compiled: mlua::Result<_>| compiled.unwrap_or_else(|error| Err(error.to_string()));
            sandbox.call(&compiled(compile_file(&sandbox.lua, &first))?, (), LOADING)?;
            if is_game {
                let has_ship = Host::of(&sandbox.lua).find_type("mainship").is_ok();
                let ship = if has_ship {
                    "C_obj_viewFollow(C_addsprite('mainship', 50, 50).objnum)"
                } else {
                    ""
                };
                let start = format!("{ship} if setupGameSprites then setupGameSprites() end");
                sandbox.call(&compiled(compile_text(&sandbox.lua, &start))?, (), LOADING)?;
            }
            looks::resolve(sandbox);
            Ok(())
        });
        started.map_err(|problem: String| {
            load_error(&Host::of(&scripts.sandbox.lua), &problem, path)
        })?;
        Ok(scripts)
    }

    /// Gives the names that `trap_event` has in place of the tags 0, 1, 2 and so on.
    pub fn name_traps(&mut self, names: Vec<String>) {
        Host::of(&self.sandbox.lua).trap_names = names;
    }

    /// Lends the world to the scripts.
    fn with<T>(&self, world: &mut World, work: impl FnOnce(&Sandbox) -> T) -> T {
        let _locale = PlainLocale::enter();
        let swap = |world: &mut World| {
            let mut host = Host::of(&self.sandbox.lua);
            host.neighbours.forget();
            std::mem::swap(&mut host.world, world)
        };
        swap(world);
        let result = work(&self.sandbox);
        swap(world);
        result
    }

    /// The names of the types, in the order in which they were registered.
    pub fn types(&self) -> Vec<String> {
        Host::of(&self.sandbox.lua).types.iter().map(|kind| kind.name.clone()).collect()
    }

    /// Gives each character an object of a type, in place of any that it had. One whose `new` fails has none, and that is
    /// among the [problems](Self::problems).
    pub fn attach(
        &mut self,
        world: &mut World,
        characters: &[Handle],
        kind: &str,
    ) -> Result<(), Error> {
        let kind = Host::of(&self.sandbox.lua).find_type(kind)?;
        characters.iter().try_for_each(|&handle| world.status(handle).map(drop))?;
        let spawn = move |lua: &mlua::Lua, bits: i64| {
            game::spawn(lua, kind, Some(Handle::from_bits(bits as u64)), [0.0; 2], [0.0; 2])
        };
        let spawn = self
            .sandbox
            .lua
            .create_function(spawn)
            .map_err(|error| invalid("the scripts", format!("failed: {error}")))?;
        self.with(world, |sandbox| {
            for (handle, left) in characters.iter().zip((0..characters.len()).rev()) {
                let old = Host::of(&sandbox.lua).characters.get(handle).copied();
                if let Some(serial) = old {
                    game::remove(sandbox, serial);
                }
                let stops = Host::of(&sandbox.lua).stops;
                if let Err(problem) = sandbox.call(&spawn, handle.to_bits() as i64, HANDLER) {
                    let gives_up = Host::of(&sandbox.lua).stops > stops && left > 0;
                    let rest = if gives_up {
                        format!("; the {left} after it get no script")
                    } else {
                        String::new()
                    };
                    Host::of(&sandbox.lua).report_of_type(kind, problem + &rest);
                    if gives_up {
                        break;
                    }
                }
            }
            looks::resolve(sandbox);
        });
        Ok(())
    }

    /// Runs a frame of `dt` seconds, from 0 to 1: keys, the events of the world's last step, ticks, motion and collisions.
    /// What goes wrong in a script is no error here: see [`Self::problems`].
    pub fn step(&mut self, world: &mut World, dt: f32) -> Result<(), Error> {
        check_range("the time step", dt, 0.0, teem_world::limits::STEP)?;
        // To the microsecond, so that 0.02 in `f32` is 20.
        let due = self.remainder + (f64::from(dt) * 1e6).round() / 1e3;
        let keys = std::mem::take(&mut self.keys);
        self.remainder = due.fract();
        self.with(world, |sandbox| {
            let lua = &sandbox.lua;
            let serials: Vec<u64> = Host::of(lua).objects.keys().rev().copied().collect();
            for (handler, code) in keys {
                let followed = Host::of(lua).followed;
                if let Some(table) = followed.and_then(|serial| table_of(lua, serial)) {
                    sandbox.invoke(&table, handler, code);
                }
            }
            events::review(sandbox);
            game::tick(sandbox, &serials, due as i64);
            game::collide(sandbox, &serials);
            let serials: Vec<u64> = Host::of(lua).objects.keys().rev().copied().collect();
            for serial in serials {
                let host = Host::of(lua);
                let Some(object) = host.objects.get(&serial) else { continue };
                let place = object
                    .character
                    .and_then(|handle| host.world.status(handle).ok())
                    .map(|status| status.position);
                let [x, y] = place.map_or(object.position, |[x, _, z]| [x.into(), z.into()]);
                let table = object.table.clone();
                drop(host);
                sandbox.invoke(&table, "ai_event", ("evt", x, y));
            }
            looks::resolve(sandbox);
        });
        Ok(())
    }

    /// Has the followed object get `keyDown` or `keyUp` in the next step. Left, up, right and down are 37 to 40, and letters
    /// and digits have the codes of their capitals.
    pub fn key(&mut self, code: u32, pressed: bool) {
        self.keys.push((if pressed { "keyDown" } else { "keyUp" }, code));
    }

    /// The same for `inputEvent`, which gets the character's number.
    pub fn type_character(&mut self, character: char) {
        self.keys.push(("inputEvent", character.into()));
    }

    /// Whether an object is followed, and so takes keys.
    pub fn takes_keys(&self) -> bool {
        let host = Host::of(&self.sandbox.lua);
        host.followed.is_some_and(|serial| host.objects.contains_key(&serial))
    }

    /// The character that is followed, if it is one.
    pub fn followed(&self) -> Option<Handle> {
        let host = Host::of(&self.sandbox.lua);
        host.objects.get(&host.followed?)?.character
    }

    /// Runs an expression or some statements, as a console does, and returns the values with tabs between.
    pub fn evaluate(&mut self, world: &mut World, source: &str) -> Result<String, Error> {
        let evaluated = self.with(world, |sandbox| {
            sandbox.allow(LOADING);
            let compile = |source: &str| {
                compile_text(&sandbox.lua, source).unwrap_or_else(|error| Err(error.to_string()))
            };
            let values = sandbox.call(
                &compile(&format!("return {source}")).or_else(|_| compile(source))?,
                (),
                HANDLER,
            )?;
            let joined: Function =
                sandbox.shared.raw_get("joined").map_err(|error| error.to_string())?;
            let text = sandbox.call(&joined, ("\t", values), HANDLER)?;
            looks::resolve(sandbox);
            Ok(text
                .front()
                .and_then(Value::as_string)
                .map(|text| text.to_string_lossy())
                .unwrap_or_default())
        });
        evaluated.map_err(|problem: String| invalid("the Lua", format!("failed: {problem}")))
    }

    /// How many objects there are.
    pub fn len(&self) -> usize {
        Host::of(&self.sandbox.lua).objects.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The objects that are not characters, oldest first.
    pub fn sprite_statuses(&self) -> Vec<SpriteStatus> {
        let host = Host::of(&self.sandbox.lua);
        let sprites = host.objects.iter().filter(|object| object.1.character.is_none());
        let statuses = sprites.map(|(&serial, object)| SpriteStatus {
            serial,
            kind: host.types[object.kind].name.clone(),
            position: object.position.map(|part| part as f32),
            velocity: object.velocity.map(|part| part as f32),
            pictures: object
                .pictures
                .iter()
                .map(|&picture| host.gallery.pictures[picture as usize].0.clone())
                .collect(),
        });
        statuses.collect()
    }

    /// The serial number of a character's object.
    pub fn serial(&self, character: Handle) -> Option<u64> {
        Host::of(&self.sandbox.lua).characters.get(&character).copied()
    }

    /// An object's own properties that are booleans, numbers or strings, by name.
    pub fn properties(&self, serial: u64) -> Vec<(String, ScriptValue)> {
        let Some(table) = table_of(&self.sandbox.lua, serial) else { return Vec::new() };
        let plain =
            table.pairs::<Value, Value>().map_while(Result::ok).filter_map(|(key, value)| {
                let value = match value {
                    Value::Boolean(value) => ScriptValue::Bool(value),
                    Value::Integer(value) => ScriptValue::Number(value as f64),
                    Value::Number(value) => ScriptValue::Number(value),
                    Value::String(value) => ScriptValue::Text(value.to_string_lossy()),
                    _ => return None,
                };
                Some((key.as_string()?.to_string_lossy(), value))
            });
        let mut properties: Vec<_> = plain.collect();
        properties.sort_by(|a, b| a.0.cmp(&b.0));
        properties
    }

    /// What to draw: billboards for characters, [this far](teem_world::View::between) through the last step (0 to 1), and the game's flat view.
    pub fn sprites(&self, world: &World, share: f32) -> Vec<SpriteBatch> {
        let place = |handle| Some(world.placement_between(handle, share).ok()?.position);
        Host::of(&self.sandbox.lua).sprites(place, self.metres_per_pixel)
    }

    /// Takes what they have printed. Up to a mebibyte is kept between calls.
    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut Host::of(&self.sandbox.lua).output)
    }

    /// The first hundred different things that have gone wrong, each with its file and line.
    pub fn problems(&self) -> Vec<String> {
        let counted = |(problem, count): &(String, u64)| {
            if *count > 1 { format!("{problem} ({count} times)") } else { problem.clone() }
        };
        Host::of(&self.sandbox.lua).problems.iter().map(counted).collect()
    }

    /// Whether any call has been stopped for running out of instructions, memory or stack. The run has then not done
    /// what its scripts say.
    pub fn were_stopped(&self) -> bool {
        Host::of(&self.sandbox.lua).stops > 0
    }

    /// The files of Lua that have been read.
    pub fn files(&self) -> Vec<PathBuf> {
        Host::of(&self.sandbox.lua).files.clone()
    }

    /// A hash of every object's place, motion and [properties](Self::properties), and of the random numbers, to compare runs by.
    pub fn state_hash(&self) -> u64 {
        let host = Host::of(&self.sandbox.lua);
        let objects: Vec<_> = host
            .objects
            .iter()
            .map(|(&serial, object)| (serial, object.position, object.velocity, object.layer))
            .collect();
        let start = u64::from(host.random.clone().word());
        drop(host);
        objects.iter().fold(start, |hash, object| {
            xxh3_64_with_seed(format!("{object:?}{:?}", self.properties(object.0)).as_bytes(), hash)
        })
    }
}
