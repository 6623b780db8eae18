//! Finds and compiles the scripts' texts, which come only from their own folder, and names places in them.

use std::path::{Path, PathBuf};

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, Table, Value};
use teem_formats::{FileEntry, advice_on_dashes, folder_of};

use crate::budget::charge;
use crate::host::Host;
use crate::operators::guarded;
use crate::rewrite::{looks_classic, rewrite};
use crate::sandbox::{describe, shared};

/// The most bytes in one file or text. Rewriting it can take a hundred times that.
const LONGEST_SOURCE: u64 = 8 << 20;
/// The instructions that looking for a file, and starting the compiler, count as.
const LOOK_UP: f64 = 2000.0;

/// The file that a script names, from the first of these folders that has it within bounds.
pub(crate) fn locate(host: &Host, folders: &[&Path], name: &str) -> Result<PathBuf, String> {
    let mut found = folders.iter().filter_map(|folder| host.loader.find(folder, name));
    // One message for both, so that a script cannot learn what is outside.
    found
        .find(|path| host.loader.check(path).is_ok())
        .ok_or_else(|| format!("there is no file {name:?} in {}; to read from another folder, give it as --root FOLDER, as `root` in a scenario, or to Loader::root", host.folder.display()))
}

/// Chunks are named by their index among the files, as Lua cuts long names short.
fn file_of<'a>(host: &'a Host, chunk: &str) -> Option<&'a Path> {
    host.files.get(chunk.strip_prefix("file")?.parse::<usize>().ok()?).map(PathBuf::as_path)
}

pub(crate) fn place_of(host: &Host, chunk: &str, line: usize) -> Option<String> {
    Some(format!("{}: line {line}", file_of(host, chunk)?.display()))
}

/// The file, the line and the rest of a problem that starts with a place. Lua passes errors on only as text.
pub(crate) fn split_place<'a>(
    host: &'a Host,
    problem: &'a str,
) -> Option<(&'a Path, usize, &'a str)> {
    host.files.iter().find_map(|file| {
        let rest = problem.strip_prefix(&*file.to_string_lossy())?.strip_prefix(": line ")?;
        let (line, cause) = rest.split_once(": ")?;
        Some((file.as_path(), line.parse().ok()?, cause))
    })
}

/// The file and the line of the innermost script that is running.
fn running(lua: &Lua) -> Option<(PathBuf, usize)> {
    let frame = |level| {
        lua.inspect_stack(level, |frame| {
            Some((frame.source().short_src?.into_owned(), frame.current_line()?))
        })
    };
    (0..200)
        .map_while(frame)
        .flatten()
        .find_map(|(chunk, line)| Some((file_of(&Host::of(lua), &chunk)?.to_owned(), line)))
}

/// Those, as a message has them.
pub(crate) fn place(lua: &Lua) -> Option<String> {
    running(lua).map(|(file, line)| format!("{}: line {line}", file.display()))
}

fn check_length(what: &str, bytes: u64) -> Result<(), String> {
    if bytes <= LONGEST_SOURCE {
        Ok(())
    } else {
        Err(format!("{what} is over the limit of {} MiB of Lua", LONGEST_SOURCE >> 20))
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
    if source.contains("__concat") {
        // Joining a nil is then no sure mistake.
        shared(lua)?.raw_set("has_concat", true)?;
    }
    let is_set = |name: &str| lua.globals().raw_get(name).is_ok_and(|value: Value| !value.is_nil());
    let code = rewrite(source, chunk, is_classic, is_set)
        .map_err(|(line, cause)| mlua::Error::runtime(format!("{chunk}:{line}: {cause}")));
    let load = |code: &str| {
        lua.load(code).set_name(format!("={chunk}")).set_mode(ChunkMode::Text).into_function()
    };
    let function = code.and_then(|code| {
        // Mistakes are found in the text as it was written.
        load(&code).map_err(|error| with_advice(error, &code))?;
        let operators = shared(lua)?.raw_get::<Table>("operators")?;
        let operators: mlua::Result<mlua::MultiValue> = operators.sequence_values().collect();
        load(&guarded(&code))?.call(operators?)
    });
    Ok(function.map_err(|error| describe(lua, &Value::Error(error.into()))))
}

/// Lua names a letter that it does not know by its first byte.
fn with_advice(error: mlua::Error, code: &str) -> mlua::Error {
    let mlua::Error::SyntaxError { message, .. } = &error else { return error };
    let number = message.split(':').nth(1).and_then(|number| number.parse::<usize>().ok());
    let line = number.and_then(|number| code.lines().nth(number.checked_sub(1)?));
    match line.and_then(advice_on_dashes) {
        Some(advice) if message.contains("'<\\") => {
            mlua::Error::runtime(format!("{message}; {advice}"))
        }
        _ => error,
    }
}

pub(crate) fn compile_text(lua: &Lua, source: &str) -> mlua::Result<Result<Function, String>> {
    match check_length("the text", source.len() as u64) {
        Ok(()) => compile(lua, source, "text"),
        Err(problem) => Ok(Err(problem)),
    }
}

/// It is looked for beside the first file, as HZ does, then in the game's folder, and then beside the script that asks.
fn read_source(lua: &Lua, name: &str) -> Result<(String, PathBuf), String> {
    let caller = running(lua);
    let host = Host::of(lua);
    let beside_first = host.files.first().map(|file| folder_of(file));
    let beside_caller = caller.as_ref().map(|(file, _)| folder_of(file));
    let folders = [beside_first, Some(&host.folder), beside_caller];
    let path = locate(&host, &Vec::from_iter(folders.into_iter().flatten()), name)?;
    if let Some(FileEntry::File(length)) = host.loader.entry(&path) {
        check_length(&format!("{name:?}"), length)?;
    }
    let source =
        host.loader.read_text(&path, LONGEST_SOURCE >> 20).map_err(|error| error.to_string())?;
    Ok((source, path))
}

pub(crate) fn compile_file(lua: &Lua, name: &str) -> mlua::Result<Result<Function, String>> {
    charge(lua, LOOK_UP)?;
    let (source, path) = match read_source(lua, name) {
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
