//! What a handler may do before it is stopped. All of it is counted, so it is the same on any machine.

use mlua::{FromLua, HookTriggers, Lua, LuaString, Table, Value, VmState};

use crate::host::Host;
use crate::sandbox::{PRELUDE_NAME, offer};

/// The instructions of one handler. A script's own comparison takes about 15 million to sort 100,000 items.
pub(crate) const HANDLER: f64 = 5e7;
/// The instructions of loading.
pub(crate) const LOADING: f64 = 2e8;
/// How many times as much the sandbox may do on a script's behalf: ordering keys, sorting and copying.
const SANDBOX_SHARE: f64 = 5.0;
/// Instructions between looks at what is left.
const STRIDE: u32 = 200;
/// Bytes that are copied or compared in about the time of one instruction.
pub(crate) const BYTES_EACH: f64 = 32.0;
/// The steps of matching a pattern that take about that time.
const MATCHING_STEPS_EACH: f64 = 4.0;
const TOO_LONG: &str = "it ran too long, and was stopped";

/// The instructions that the running handler has left.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    script: f64,
    /// The sandbox's work is not the script's, but a loop that only ever asks for more of it must end too.
    sandbox: f64,
    /// How many keys `next` has looked at, to find first ones.
    pub keys_seen: f64,
}

impl Budget {
    pub fn new(instructions: f64) -> Self {
        Self { script: instructions, sandbox: SANDBOX_SHARE * instructions, keys_seen: 0.0 }
    }

    /// Ends the call as if it had no instructions left.
    pub fn exhaust(&mut self) {
        self.script = -1.0;
    }

    pub fn is_exhausted(self) -> bool {
        self.script < 0.0 || self.sandbox < 0.0
    }

    fn check(self) -> mlua::Result<()> {
        if self.is_exhausted() { Err(mlua::Error::runtime(TOO_LONG)) } else { Ok(()) }
    }
}

/// Counts work of the script's own.
pub(crate) fn charge(lua: &Lua, instructions: f64) -> mlua::Result<()> {
    let budget = &mut Host::of(lua).budget;
    budget.script -= instructions.max(0.0);
    budget.check()
}

/// Counts work that the sandbox does for the script.
pub(crate) fn charge_sandbox(lua: &Lua, instructions: f64) -> mlua::Result<()> {
    let budget = &mut Host::of(lua).budget;
    budget.sandbox -= instructions.max(0.0);
    budget.check()
}

/// A string that a script passes to the host. Copying it, and comparing it with known names, is counted.
pub(crate) struct Name(pub String);

impl FromLua for Name {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        let text = LuaString::from_lua(value, lua)?;
        charge_sandbox(lua, text.as_bytes().len() as f64)?;
        Ok(Self(text.to_str()?.to_owned()))
    }
}

/// Counts the steps that a match will take, `times` over. What Lua will refuse is free.
fn charge_match(
    lua: &Lua,
    (subject, pattern, start, all, times): (Value, Value, Value, bool, f64),
) -> mlua::Result<()> {
    let Some((subject, pattern)) = lua.coerce_string(subject)?.zip(lua.coerce_string(pattern)?)
    else {
        return Ok(());
    };
    let subject = subject.as_bytes();
    let most = (Host::of(lua).budget.script + 1.0) * MATCHING_STEPS_EACH;
    let start = match lua.coerce_integer(start)?.unwrap_or(1) {
        start @ ..0 => subject.len().saturating_sub(start.unsigned_abs() as usize),
        start => (start as usize).saturating_sub(1),
    };
    let steps = crate::pattern::steps(&subject, &pattern.as_bytes(), start, all, most as usize);
    charge(lua, times * steps as f64 / MATCHING_STEPS_EACH)
}

pub(crate) fn offer_all(lua: &Lua, shared: &Table) -> mlua::Result<()> {
    shared.raw_set("bytes_each", BYTES_EACH)?;
    offer(lua, shared, "charge_match", charge_match)?;
    offer(lua, shared, "charge", charge_sandbox)?;
    offer(lua, shared, "is_exhausted", |lua, ()| Ok(Host::of(lua).budget.is_exhausted()))
}

/// Counts instructions from now on. Each stride is put down to the code that it ends in.
pub(crate) fn count_instructions(lua: &Lua) -> mlua::Result<()> {
    lua.set_hook(HookTriggers::new().every_nth_instruction(STRIDE), |lua, frame| {
        if frame.source().short_src.as_deref() == Some(PRELUDE_NAME) {
            charge_sandbox(lua, STRIDE.into())?
        } else {
            charge(lua, STRIDE.into())?
        }
        Ok(VmState::Continue)
    })
}
