//! Scripts at their limits.

use teem::{ScriptSettings, Scripts, World};

use crate::folder_of;

/// What each of these gives, or its error, in a game that has these files.
pub fn ask<const N: usize>(files: &[(&str, &[u8])], sources: [&str; N]) -> [String; N] {
    let folder = folder_of(files);
    let mut world = World::default();
    let mut scripts = Scripts::load(folder.path(), &mut world, &ScriptSettings::default()).unwrap();
    sources.map(|source| {
        scripts.evaluate(&mut world, source).unwrap_or_else(|error| error.to_string())
    })
}

pub const EMPTY: [(&str, &[u8]); 1] = [("lua/init.lua", b"")];

#[test]
fn files_run_alike_however_they_were_saved_or_are_named() {
    let clean = "#!/usr/bin/lua\nword = [[é\nb]] .. 'c\\\nd' .. dofile 'LUA\\\\More.lua' -- end";
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for bytes in [
        clean.into(),
        clean.replace('\n', "\r").into_bytes(),
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<u8>>(),
    ] {
        let files = [("Lua/Init.lua", &bytes[..]), ("Lua/more.lua", b"return 7")];
        assert_eq!(ask(&files, ["word"]), ["é\nbc\nd7"]);
    }
}

#[test]
fn what_would_hang_or_fill_memory_outside_lua_is_refused() {
    for (source, cause) in [
        ("load((';'):rep(9 << 20))", "over the limit of 8 MiB"),
        ("load(('$if 1\\n'):rep(200))", "inside 100 others"),
        ("tonumber = function() return 0 end string.rep('', 1e18)", "ran too long"),
        ("('a'):rep(1e6):gsub('', ('%0'):rep(1e6))", "ran too long"),
        (
            "local s = ('x'):rep(1 << 20) for _ = 1, 200 do C_sprite_addtype(s, {}) end",
            "at most 128 MiB",
        ),
        (
            "local s, t = ('x'):rep(1 << 20), {} for i = 1, 200 do t[i] = s end C_addfield('f', t)",
            "ran too long",
        ),
    ] {
        let [answer] = ask(&EMPTY, [source]);
        assert!(answer.contains(cause), "{source}: {answer}");
    }
    let files = [EMPTY[0], ("long.lua", &vec![b' '; 9 << 20])];
    assert!(ask(&files, ["dofile 'long.lua'"])[0].contains("over the limit of 8 MiB"));
}

#[test]
fn a_length_that_changes_does_not_hang_a_shift() {
    let list = "local n = 0 local t = setmetatable({}, { __len = function() n = n + 1 return n > 1 and 1 << 60 or 2 end })";
    let [insert, remove] =
        ["insert(t, 1, 0)", "remove(t, 1)"].map(|call| format!("{list} table.{call} return n"));
    let plain = "local t = { 1, 2, 3 } table.insert(t, 2, 9) table.insert(t, 5, 8) return table.remove(t, 1), table.concat(t)";
    assert_eq!(ask(&EMPTY, [&insert, &remove, plain]), ["1", "1", "1\t9238"]);
}

#[test]
fn timers_do_not_pile_up_without_end() {
    let script = "hz_register_objtype('eager', { doTick = function(self)
        for _ = 1, 900 do C_obj_setTimer(self.objnum, 1e6) end end })";
    let scenario = "[script]\nfile = 'a.lua'\n[[group]]\npositions = [[0, 0]]\nscript = 'eager'";
    let folder = folder_of(&[("a.toml", scenario), ("a.lua", script)]);
    let mut simulation = crate::open(folder.path().join("a.toml"));
    crate::run(&mut simulation, 1120);
    assert!(simulation.warnings()[0].contains("at most 1000000 timers"));
}

#[test]
fn endless_spawning_stops_at_the_most_objects() {
    let files: [(&str, &[u8]); 1] = [("lua/init.lua", b"C_sprite_addtype('dot', {})")];
    let answers = ask(&files, ["for _ = 1, 10000 do C_addsprite('dot') end"; 26]);
    assert_eq!(answers[24], "");
    assert!(answers[25].contains("at most 250000 objects"), "{}", answers[25]);
}
