//! A Lua state that repeats, and cannot run away.

use mlua::{
    FromLuaMulti, Function, IntoLuaMulti, Lua, LuaOptions, MultiValue, StdLib, Table, Value,
};

use crate::budget::{self, Budget, HANDLER, Name, charge_sandbox};
use crate::host::{Host, Id, shortened};
use crate::sources::{compile_file, compile_text, place, place_of, split_place};
use crate::strangers::Strangers;
use crate::{maths, tables};

/// Bytes of Lua's memory.
const MEMORY: usize = 128 << 20;
/// The bytes that are added to that for the other objects, when one has filled it.
const SPARE_MEMORY: usize = 16 << 20;
/// Each takes what it needs of Lua's library before a later one replaces that.
const PRELUDE: [&str; 6] = [
    include_str!("lua/sandbox.lua"),
    include_str!("lua/operators.lua"),
    include_str!("lua/tables.lua"),
    include_str!("lua/prices.lua"),
    include_str!("lua/objects.lua"),
    include_str!("lua/classic.lua"),
];
/// What Lua calls those chunks.
pub(crate) const PRELUDE_NAME: &str = "teem";
/// Levels of calls that no stack overflows with fewer of.
const DEEP: usize = 100;
const OUT_OF_MEMORY: &str = "not enough memory";
/// The registry's name for the table that the prelude and the host share.
const SHARED: &str = "teem";

/// That table.
pub(crate) fn shared(lua: &Lua) -> mlua::Result<Table> {
    lua.named_registry_value(SHARED)
}

/// Adds a function to a table.
pub(crate) fn offer<A: FromLuaMulti, R: IntoLuaMulti>(
    lua: &Lua,
    table: &Table,
    name: &str,
    work: impl Fn(&Lua, A) -> mlua::Result<R> + Send + 'static,
) -> mlua::Result<()> {
    table.raw_set(name, lua.create_function(work)?)
}

/// Describes an error while the stack that raised it is still there.
fn locate(lua: &Lua, error: Value) -> mlua::Result<String> {
    let problem = describe(lua, &error);
    // A script may have those words in a message of its own.
    if problem.contains("stack overflow") && lua.inspect_stack(DEEP, |_| ()).is_some() {
        Host::of(lua).budget.exhaust();
    }
    Ok(problem)
}

fn cause(error: &mlua::Error) -> String {
    match error {
        mlua::Error::CallbackError { cause: inner, .. } => cause(inner),
        mlua::Error::BadArgument { pos, cause: inner, .. } => {
            format!("argument {pos}: {}", cause(inner))
        }
        mlua::Error::RuntimeError(message) | mlua::Error::SyntaxError { message, .. } => {
            message.split("\nstack traceback").next().unwrap_or_default().into()
        }
        mlua::Error::MemoryError(_) => OUT_OF_MEMORY.into(),
        other => other.to_string(),
    }
}

/// An error as the file, the line and the cause.
pub(crate) fn describe(lua: &Lua, error: &Value) -> String {
    let message = match error {
        Value::Error(error) => cause(error),
        Value::String(text) => text.to_string_lossy(),
        other => format!("an error of type {}", other.type_name()),
    };
    let message = shortened(&message);
    let own = message.split_once(':').and_then(|(chunk, rest)| {
        let (line, rest) = rest.split_once(": ")?;
        Some((place_of(&Host::of(lua), chunk, line.parse().ok()?), chunk, rest))
    });
    match own {
        Some((Some(place), _, rest)) => format!("{place}: {rest}"),
        _ if split_place(&Host::of(lua), message).is_some() => message.into(),
        _ => {
            let rest = own
                .filter(|own| [PRELUDE_NAME, "text"].contains(&own.1))
                .map_or(message, |own| own.2);
            place(lua).map_or(rest.into(), |place| format!("{place}: {rest}"))
        }
    }
}

pub(crate) struct Sandbox {
    pub lua: Lua,
    pub shared: Table,
    xpcall: Function,
    locate: Function,
    invoke: Function,
}

impl Sandbox {
    pub fn new(host: Host) -> mlua::Result<Self> {
        let lua = Lua::new_with(
            StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::UTF8,
            LuaOptions::default(),
        )?;
        let shared = lua.create_table()?;
        let xpcall = lua.globals().get::<Function>("xpcall")?;
        shared.raw_set("classic", host.is_classic == Some(true))?;
        lua.set_app_data(host);
        lua.set_named_registry_value(SHARED, &shared)?;
        shared.raw_set("xpcall", &xpcall)?;
        lua.set_app_data(Strangers::new(&lua, &shared)?);
        let split = |compiled: Result<Function, String>| (compiled.clone().ok(), compiled.err());
        offer(&lua, &shared, "compile", move |lua, Name(name)| {
            compile_file(lua, &name).map(split)
        })?;
        offer(
            &lua,
            &shared,
            "compile_text",
            move |lua, (source, globals): (String, Option<Table>)| {
                let compiled = compile_text(lua, &source)?;
                if let Ok(chunk) = &compiled
                    && let Some(globals) = globals
                {
                    chunk.set_environment(globals)?;
                }
                Ok(split(compiled))
            },
        )?;
        offer(&lua, &shared, "locate", locate)?;
        offer(&lua, &shared, "report", |lua, Name(problem)| {
            Host::of(lua).report(problem);
            Ok(())
        })?;
        offer(&lua, &shared, "write", |lua, text: mlua::LuaString| {
            charge_sandbox(lua, text.as_bytes().len() as f64 / 8.0)
                .map(|()| Host::of(lua).write(&text.to_string_lossy()))
        })?;
        budget::offer_all(&lua, &shared)?;
        maths::offer_all(&lua, &shared)?;
        tables::offer_all(&lua, &shared)?;
        for source in PRELUDE {
            lua.load(source).set_name(format!("={PRELUDE_NAME}")).call::<()>(&shared)?;
        }
        lua.set_memory_limit(MEMORY)?;
        budget::count_instructions(&lua)?;
        Ok(Self {
            xpcall,
            locate: shared.raw_get("locate")?,
            invoke: shared.raw_get("invoke")?,
            shared,
            lua,
        })
    }

    /// Starts a budget of instructions.
    pub fn allow(&self, instructions: f64) {
        Host::of(&self.lua).budget = Budget::new(instructions);
    }

    /// Calls a function with a budget. An error has its file and line.
    pub fn call(
        &self,
        work: &Function,
        arguments: impl IntoLuaMulti,
        instructions: f64,
    ) -> Result<MultiValue, String> {
        self.allow(instructions);
        let called = self.xpcall.call::<(bool, MultiValue)>((work, &self.locate, arguments));
        let error = match called {
            Ok((true, results)) => return Ok(results),
            Ok((false, mut results)) => results.pop_front().unwrap_or_default(),
            Err(error) => Value::Error(error.into()),
        };
        let mut problem = describe(&self.lua, &error);
        let is_full = problem.ends_with(OUT_OF_MEMORY);
        let is_exhausted = Host::of(&self.lua).budget.is_exhausted();
        self.allow(HANDLER);
        if is_full {
            // What the handler kept must not starve the others.
            _ = self.lua.gc_collect();
            _ = self.lua.set_memory_limit(
                (self.lua.used_memory() + SPARE_MEMORY).clamp(MEMORY, 2 * MEMORY),
            );
        }
        // Lua gives no place when memory runs out, so it is where the handler starts.
        let running = self.shared.raw_get::<Function>("running").unwrap_or(work.clone()).info();
        let start = place_of(
            &Host::of(&self.lua),
            &running.short_src.unwrap_or_default(),
            running.line_defined.unwrap_or(1).max(1),
        );
        if let Some(start) = start
            && split_place(&Host::of(&self.lua), &problem).is_none()
        {
            problem = format!("{start}: {problem}");
        }
        if is_exhausted || is_full {
            Host::of(&self.lua).stops += 1;
            _ = self.shared.raw_get("stop").and_then(|stop: Function| stop.call::<()>(()));
        }
        _ = self.shared.raw_set("running", Value::Nil);
        Err(problem)
    }

    /// Calls an object's handler, if it has one, and reports what goes wrong. One that runs away is never called again.
    pub fn invoke(&self, object: &Table, handler: &str, arguments: impl IntoLuaMulti) {
        if let Err(problem) = self.call(&self.invoke, (object, handler, arguments), HANDLER) {
            let id = object.raw_get::<Id>("objnum").ok();
            let mut host = Host::of(&self.lua);
            match id.and_then(|id| host.object(id).ok()).map(|object| object.kind) {
                Some(kind) => host.report_of_type(kind, problem),
                None => host.report(problem),
            }
        }
    }

    /// A property, with inheritance. One whose look-up fails is nil.
    pub fn property(&self, object: &Table, name: &str) -> Value {
        self.allow(HANDLER / 1000.0);
        object.get(name).unwrap_or_default()
    }
}
