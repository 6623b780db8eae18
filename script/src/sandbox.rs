//! A Lua state that repeats, and cannot run away.

use std::time::{Duration, Instant};

use mlua::{
    FromLuaMulti, Function, HookTriggers, IntoLuaMulti, Lua, LuaOptions, MultiValue, StdLib, Table,
    Value, VmState,
};
use teem_core::random::Random;

use crate::host::{Host, Id, shortened};
use crate::sources::{compile_file, compile_text, place, place_of};

/// The instructions of one handler, and of loading.
pub(crate) const HANDLER: f64 = 5e6;
pub(crate) const LOADING: f64 = 2e8;
/// Instructions between looks at what is left.
const STRIDE: u32 = 200;
/// Instructions that each copy a huge string could take hours to use up an allowance.
const PATIENCE: Duration = Duration::from_secs(5);
/// Bytes of memory, and what is added to that for the other objects when one has filled it.
const MEMORY: (usize, usize) = (128 << 20, 16 << 20);
const PRELUDE: [&str; 3] = [
    include_str!("lua/sandbox.lua"),
    include_str!("lua/objects.lua"),
    include_str!("lua/classic.lua"),
];
const TOO_LONG: &str = "it ran too long, and was stopped";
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
    (table, name): (&Table, &str),
    work: impl Fn(&Lua, A) -> mlua::Result<R> + Send + 'static,
) -> mlua::Result<()> {
    table.raw_set(name, lua.create_function(work)?)
}

/// Takes from what the running handler has left.
pub(crate) fn charge(lua: &Lua, instructions: f64) -> mlua::Result<()> {
    let (left, since) = &mut Host::of(lua).allowance;
    *left = if since.elapsed() > PATIENCE { -1.0 } else { *left - instructions.max(0.0) };
    if *left < 0.0 { Err(mlua::Error::runtime(TOO_LONG)) } else { Ok(()) }
}

/// The instructions that a match counts as. What Lua will refuse is free.
fn match_cost(
    lua: &Lua,
    (subject, pattern, start, all): (Value, Value, Value, bool),
) -> mlua::Result<f64> {
    const STEPS_EACH: f64 = 4.0;
    let Some((subject, pattern)) = lua.coerce_string(subject)?.zip(lua.coerce_string(pattern)?)
    else {
        return Ok(0.0);
    };
    let (subject, most) = (subject.as_bytes(), (Host::of(lua).allowance.0 + 1.0) * STEPS_EACH);
    let start = match lua.coerce_integer(start)?.unwrap_or(1) {
        start @ ..0 => subject.len().saturating_sub(start.unsigned_abs() as usize),
        start => (start as usize).saturating_sub(1),
    };
    Ok(crate::pattern::steps(&subject, &pattern.as_bytes(), start, all, most as usize) as f64
        / STEPS_EACH)
}

/// Whether a problem is that a handler used up its instructions, its memory or its stack.
pub(crate) fn has_run_away(problem: &str) -> bool {
    problem.ends_with(TOO_LONG)
        || problem.ends_with(OUT_OF_MEMORY)
        || problem.contains("stack overflow")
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
        _ if message.contains(": line ") => message.into(),
        _ => {
            let rest =
                own.filter(|own| ["teem", "text"].contains(&own.1)).map_or(message, |own| own.2);
            place(lua).map_or(rest.into(), |place| format!("{place}: {rest}"))
        }
    }
}

fn offer_maths(lua: &Lua, shared: &Table) -> mlua::Result<()> {
    let maths = lua.create_table()?;
    let plain = [
        ("sin", libm::sin as fn(f64) -> f64),
        ("cos", libm::cos),
        ("tan", libm::tan),
        ("asin", libm::asin),
        ("acos", libm::acos),
        ("exp", libm::exp),
    ];
    for (name, work) in plain {
        offer(lua, (&maths, name), move |_, number: f64| Ok(work(number)))?;
    }
    offer(lua, (&maths, "atan"), |_, (y, x): (f64, Option<f64>)| {
        Ok(libm::atan2(y, x.unwrap_or(1.0)))
    })?;
    offer(lua, (&maths, "log"), |_, (number, base): (f64, Option<f64>)| {
        Ok(match base {
            Some(2.0) => libm::log2(number),
            Some(10.0) => libm::log10(number),
            _ => libm::log(number) / base.map_or(1.0, libm::log),
        })
    })?;
    offer(lua, (shared, "random"), |lua, ()| Ok(Host::of(lua).draw()))?;
    offer(lua, (shared, "reseed"), |lua, seed: Option<f64>| {
        seed.into_iter().for_each(|seed| Host::of(lua).random = Random::new(seed.to_bits(), 0));
        Ok(())
    })?;
    shared.raw_set("maths", maths)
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
        let (shared, xpcall) = (lua.create_table()?, lua.globals().get::<Function>("xpcall")?);
        shared.raw_set("classic", host.is_classic == Some(true))?;
        lua.set_app_data(host);
        lua.set_named_registry_value(SHARED, &shared)?;
        shared.raw_set("xpcall", &xpcall)?;
        let strangers = lua.load("setmetatable({}, { __mode = 'v' })").eval()?;
        Host::of(&lua).strangers = Some(strangers);
        let split = |compiled: Result<Function, String>| (compiled.clone().ok(), compiled.err());
        offer(&lua, (&shared, "compile"), move |lua, name: String| {
            compile_file(lua, &name).map(split)
        })?;
        offer(
            &lua,
            (&shared, "compile_text"),
            move |lua, (source, globals): (String, Option<Table>)| {
                let compiled = compile_text(lua, &source)?;
                compiled
                    .iter()
                    .zip(globals)
                    .try_for_each(|(chunk, globals)| chunk.set_environment(globals).map(drop))?;
                Ok(split(compiled))
            },
        )?;
        offer(&lua, (&shared, "match_cost"), match_cost)?;
        offer(&lua, (&shared, "charge"), charge)?;
        offer(&lua, (&shared, "is_exhausted"), |lua, ()| Ok(Host::of(lua).allowance.0 < 0.0))?;
        offer(&lua, (&shared, "locate"), |lua, error: Value| Ok(describe(lua, &error)))?;
        offer(&lua, (&shared, "report"), |lua, problem: String| {
            Host::of(lua).report(problem);
            Ok(())
        })?;
        offer(&lua, (&shared, "write"), |lua, text: mlua::LuaString| {
            charge(lua, text.as_bytes().len() as f64 / 8.0)
                .map(|()| Host::of(lua).write(&text.to_string_lossy()))
        })?;
        offer(&lua, (&shared, "rank_of"), |_, value: Value| {
            Ok(value.as_userdata().and_then(|data| data.borrow::<Id>().ok()).map(|id| match *id {
                Id::Sprite(serial) => serial as i64 + i64::MIN,
                Id::Character(handle) => (handle.to_bits() & i64::MAX as u64) as i64,
            }))
        })?;
        offer_maths(&lua, &shared)?;
        for source in PRELUDE {
            lua.load(source).set_name("=teem").call::<()>(&shared)?;
        }
        lua.set_memory_limit(MEMORY.0)?;
        lua.set_hook(HookTriggers::new().every_nth_instruction(STRIDE), |lua, _| {
            charge(lua, STRIDE.into()).map(|()| VmState::Continue)
        })?;
        Ok(Self {
            xpcall,
            locate: shared.raw_get("locate")?,
            invoke: shared.raw_get("invoke")?,
            shared,
            lua,
        })
    }

    /// Starts an allowance of instructions.
    pub fn allow(&self, instructions: f64) {
        Host::of(&self.lua).allowance = (instructions, Instant::now());
    }

    /// Calls a function with an allowance. An error has its file and line.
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
        let (is_full, is_exhausted) =
            (problem.ends_with(OUT_OF_MEMORY), Host::of(&self.lua).allowance.0 < 0.0);
        self.allow(HANDLER);
        if is_full {
            // What the handler kept must not starve the others.
            _ = self.lua.gc_collect();
            _ = self.lua.set_memory_limit(
                (self.lua.used_memory() + MEMORY.1).clamp(MEMORY.0, 2 * MEMORY.0),
            );
        }
        // Lua gives no place when memory runs out, so it is where the handler starts.
        let running = self.shared.raw_get::<Function>("running").unwrap_or(work.clone()).info();
        let start = place_of(
            &Host::of(&self.lua),
            &running.short_src.unwrap_or_default(),
            running.line_defined.unwrap_or(1).max(1),
        );
        problem = start
            .filter(|_| !problem.contains(": line "))
            .map_or(problem.clone(), |start| format!("{start}: {problem}"));
        if is_exhausted || has_run_away(&problem) {
            _ = self.shared.raw_get("stop").and_then(|stop: Function| stop.call::<()>(()));
        }
        _ = self.shared.raw_set("running", Value::Nil);
        Err(problem)
    }

    /// Calls an object's handler, if it has one, and reports what goes wrong. One that runs away is never called again.
    pub fn invoke(&self, object: &Table, handler: &str, arguments: impl IntoLuaMulti) {
        if let Err(problem) = self.call(&self.invoke, (object, handler, arguments), HANDLER) {
            let (id, mut host) = (object.raw_get::<Id>("objnum").ok(), Host::of(&self.lua));
            match id.and_then(|id| host.object(id).ok()).map(|object| object.kind) {
                Some(kind) => host.report_of_type(kind, problem),
                None => host.report(problem),
            }
        }
    }

    /// A property, with inheritance. One whose look-up fails is nil.
    pub fn property(&self, object: &Table, name: &str) -> Value {
        self.allow(HANDLER / 100.0);
        object.get(name).unwrap_or_default()
    }
}
