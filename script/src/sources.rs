//! Finds and compiles the scripts' texts, which come only from their own folder, and names places in them.

use std::path::{Path, PathBuf};

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, Value};
use teem_formats::{find, read_file, text};

use crate::host::Host;
use crate::rewrite::{looks_classic, rewrite};
use crate::sandbox::{charge, describe, shared};

/// The most bytes in one file or text. Rewriting it can take a hundred times that.
const LONGEST_SOURCE: u64 = 8 << 20;

/// The file that a script names, if it is in the scripts' folder.
pub(crate) fn confine(folder: &Path, name: &str) -> Result<PathBuf, String> {
    let is_plain = !name.starts_with(['/', '\\']) && !name.contains(':');
    let is_inside =
        |path: &PathBuf| Some(path.canonicalize().ok()?.starts_with(folder.canonicalize().ok()?));
    // One message for both, so that a script cannot learn what is outside.
    let found =
        is_plain.then(|| find(folder, name)).flatten().filter(|path| is_inside(path) == Some(true));
    found.ok_or_else(|| format!("there is no file {name:?} in {}", folder.display()))
}

/// Chunks are named by their index among the files, as Lua cuts long names short.
pub(crate) fn place_of(host: &Host, chunk: &str, line: usize) -> Option<String> {
    let file = host.files.get(chunk.strip_prefix("file")?.parse::<usize>().ok()?)?;
    Some(format!("{}: line {line}", file.display()))
}

/// The file and the line of the innermost script that is running.
pub(crate) fn place(lua: &Lua) -> Option<String> {
    let frame = |level| {
        lua.inspect_stack(level, |frame| {
            Some((frame.source().short_src?.into_owned(), frame.current_line()?))
        })
    };
    (0..200)
        .map_while(frame)
        .flatten()
        .find_map(|(chunk, line)| place_of(&Host::of(lua), &chunk, line))
}

fn check_length(what: &str, bytes: u64) -> Result<(), String> {
    match bytes <= LONGEST_SOURCE {
        true => Ok(()),
        false => Err(format!("{what} is over the limit of {} MiB of Lua", LONGEST_SOURCE >> 20)),
    }
}

fn compile(lua: &Lua, source: &str, chunk: &str) -> mlua::Result<Result<Function, String>> {
    charge(lua, source.len() as f64)?;
    let given = Host::of(lua).is_classic;
    let is_classic = given.unwrap_or_else(|| chunk != "text" && looks_classic(source));
    if is_classic {
        Host::of(lua).is_classic = Some(true);
        shared(lua)?.raw_set("classic", true)?;
    }
    let is_set = |name: &str| lua.globals().raw_get(name).is_ok_and(|value: Value| !value.is_nil());
    let code = rewrite(source, chunk, is_classic, is_set)
        .map_err(|(line, cause)| mlua::Error::runtime(format!("{chunk}:{line}: {cause}")));
    let function = code.and_then(|code| {
        lua.load(code).set_name(format!("={chunk}")).set_mode(ChunkMode::Text).into_function()
    });
    Ok(function.map_err(|error| describe(lua, &Value::Error(error.into()))))
}

pub(crate) fn compile_text(lua: &Lua, source: &str) -> mlua::Result<Result<Function, String>> {
    match check_length("the text", source.len() as u64) {
        Ok(()) => compile(lua, source, "text"),
        Err(problem) => Ok(Err(problem)),
    }
}

pub(crate) fn compile_file(lua: &Lua, name: &str) -> mlua::Result<Result<Function, String>> {
    let path = confine(&Host::of(lua).folder, name);
    let read = path.and_then(|path| {
        check_length(&format!("{name:?}"), path.metadata().map_or(0, |facts| facts.len()))?;
        Ok((text::lines(&read_file(&path).map_err(|error| error.to_string())?), path))
    });
    let (source, path) = match read {
        Ok(read) => read,
        Err(problem) => {
            return Ok(Err(describe(lua, &Value::Error(mlua::Error::runtime(problem).into()))));
        }
    };
    let mut host = Host::of(lua);
    let index = host.files.iter().position(|known| *known == path).unwrap_or(host.files.len());
    if index == host.files.len() {
        host.keep(path.as_os_str().len())?;
        host.files.push(path);
    }
    drop(host);
    compile(lua, &source, &format!("file{index}"))
}
