//! What the scripts' calls read and change.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use mlua::{AppDataRefMut, Lua, MetaMethod, Table, UserData, UserDataMethods, UserDataRef};
use teem_formats::Loader;
use teem_world::{Handle, Random, Value, VisualTree, World};

use crate::ScriptSettings;
use crate::budget::{Budget, LOADING};
use crate::looks::Gallery;
use crate::neighbours::Neighbours;
use crate::sources::split_place;

/// The most problems and bytes of output that are kept.
const MOST_PROBLEMS: usize = 100;
const MOST_OUTPUT: usize = 1 << 20;
/// The most bytes of one problem.
const LONGEST_PROBLEM: usize = 2000;
/// The most bytes of what scripts register, which Lua's own limit does not see.
const MOST_KEPT: usize = 128 << 20;
/// What each such thing is counted as, besides its name.
const ENTRY: usize = 256;
/// The random stream of scripts. Characters' own count up from 0.
const STREAM: u64 = u64::MAX - 1;

/// As much of a problem as is kept.
pub(crate) fn shortened(problem: &str) -> &str {
    &problem[..problem.floor_char_boundary(LONGEST_PROBLEM)]
}

/// Refuses one more of `what` when there are the `most` already.
pub(crate) fn has_room(count: usize, most: usize, what: &str) -> mlua::Result<()> {
    if count < most {
        Ok(())
    } else {
        Err(mlua::Error::runtime(format!("there can be at most {most} {what}")))
    }
}

/// A type's tree, and the picture of each leaf. Its heirs share it.
pub(crate) type Look = Arc<(VisualTree, Vec<u32>)>;

/// An `objnum`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Id {
    Sprite(u64),
    Character(Handle),
}

impl UserData for Id {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods
            .add_meta_method(MetaMethod::Eq, |_, own, other: UserDataRef<Self>| Ok(*own == *other));
        methods.add_meta_method(MetaMethod::ToString, |_, own, ()| {
            Ok(match own {
                Self::Sprite(serial) => format!("sprite {serial}"),
                Self::Character(handle) => format!("character {:x}", handle.to_bits()),
            })
        });
    }
}

pub(crate) struct Type {
    pub name: String,
    pub table: Table,
    pub visual: Option<Look>,
    /// Where it was registered.
    pub place: String,
}

pub(crate) struct Object {
    pub table: Table,
    /// An index into the types.
    pub kind: usize,
    pub character: Option<Handle>,
    /// A sprite's, in pixels and pixels a millisecond.
    pub position: [f64; 2],
    pub velocity: [f64; 2],
    pub layer: i64,
    pub is_deleted: bool,
    /// What its tree chose last, from the bottom up.
    pub pictures: Vec<u32>,
    /// A character's fields, as it was last told of them.
    pub fields: Vec<(teem_world::FieldId, Value)>,
    /// The metres within which it asked for neighbours in this step.
    pub asked_radius: f32,
}

pub(crate) struct Host {
    /// The caller's, while scripts run.
    pub world: World,
    /// It reads only from the folder and from its roots.
    pub loader: Loader,
    /// The game's, or else that of the first file.
    pub folder: PathBuf,
    /// Which Lua they are in, if that was given or has been found to be 3.1.
    pub is_classic: Option<bool>,
    /// Each file that was run, for errors and reloads.
    pub files: Vec<PathBuf>,
    pub random: Random,
    pub types: Vec<Type>,
    /// By serial number, from 1.
    pub objects: BTreeMap<u64, Object>,
    pub spawned: u64,
    pub characters: BTreeMap<Handle, u64>,
    pub followed: Option<u64>,
    pub gallery: Gallery,
    pub trap_names: Vec<String>,
    pub neighbours: Neighbours,
    pub budget: Budget,
    /// How many calls have been stopped for running away.
    pub stops: usize,
    pub output: String,
    /// Each problem, and how often it has happened.
    pub problems: Vec<(String, u64)>,
    /// The bytes that count towards [`MOST_KEPT`].
    kept: usize,
}

impl Host {
    /// `world` stands in for the caller's between runs.
    pub fn new(world: World, folder: PathBuf, settings: &ScriptSettings) -> Self {
        Self {
            world,
            loader: settings.loader.confined([&*folder]),
            folder,
            is_classic: settings.classic,
            files: Vec::new(),
            random: Random::new(settings.seed, STREAM),
            types: Vec::new(),
            objects: BTreeMap::new(),
            spawned: 0,
            characters: BTreeMap::new(),
            followed: None,
            gallery: Gallery::default(),
            trap_names: Vec::new(),
            neighbours: Neighbours::default(),
            budget: Budget::new(LOADING),
            stops: 0,
            output: String::new(),
            problems: Vec::new(),
            kept: 0,
        }
    }

    /// No Lua may run while this is held.
    pub fn of(lua: &Lua) -> AppDataRefMut<'_, Self> {
        lua.app_data_mut().expect("every state is made with a host")
    }

    /// Counts a thing that is never freed, and that has a name of this many bytes.
    pub fn keep(&mut self, bytes: usize) -> mlua::Result<()> {
        if ENTRY + bytes > MOST_KEPT - self.kept {
            return Err(mlua::Error::runtime(format!(
                "types, trees and the names of files and fields can take at most {} MiB",
                MOST_KEPT >> 20
            )));
        }
        self.kept += ENTRY + bytes;
        Ok(())
    }

    pub fn report(&mut self, problem: String) {
        // A problem that is of full length already still has room for its place.
        let problem = &problem[..problem.floor_char_boundary(2 * LONGEST_PROBLEM)];
        let has_room = self.problems.len() < MOST_PROBLEMS;
        match self.problems.iter_mut().find(|known| known.0 == problem) {
            Some(known) => known.1 += 1,
            None if has_room => self.problems.push((problem.into(), 1)),
            None => {}
        }
    }

    /// One that has no place of its own gets that of the type.
    pub fn report_of_type(&mut self, kind: usize, problem: String) {
        let Type { name, place, .. } = &self.types[kind];
        self.report(if split_place(self, &problem).is_some() {
            problem
        } else {
            format!("{place}: type {name:?}: {problem}")
        });
    }

    pub fn write(&mut self, text: &str) {
        let room = MOST_OUTPUT.saturating_sub(self.output.len());
        self.output.push_str(&text[..text.floor_char_boundary(room)]);
    }

    pub fn find_type(&self, name: &str) -> Result<usize, teem_world::Error> {
        let names = || self.types.iter().map(|kind| kind.name.as_str());
        names()
            .rposition(|known| known == name)
            .ok_or_else(|| teem_world::checks::unknown("object type", name, names()))
    }

    /// The serial number of a scripted object.
    pub fn serial(&self, id: Id) -> Option<u64> {
        match id {
            Id::Sprite(serial) => Some(serial),
            Id::Character(handle) => self.characters.get(&handle).copied(),
        }
    }

    pub fn object(&mut self, id: Id) -> mlua::Result<&mut Object> {
        let serial = self.serial(id).unwrap_or(0);
        self.objects
            .get_mut(&serial)
            .ok_or_else(|| mlua::Error::runtime("the object has been removed, or has no script"))
    }

    /// A number from 0 up to 1.
    pub fn draw(&mut self) -> f64 {
        f64::from(self.random.word()) / 4_294_967_296.0
    }
}
