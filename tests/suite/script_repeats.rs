//! Scripts give the same bits in every process and on every machine, and ordinary work is never stopped.

use teem::{ScriptSettings, Scripts, World};

use crate::script_limits::{EMPTY, ask};
use crate::{folder_of, open, run};

/// A folder with `a.toml`, in which one character has a script of the type `p`.
#[cfg(feature = "command")]
fn scripted(source: &str) -> tempfile::TempDir {
    let scenario = "[script]\nfile = 'a.lua'\n[[group]]\npositions = [[0, 0]]\nscript = 'p'";
    let source = format!("local p = hz_register_objtype('p', {{}})\n{source}");
    folder_of(&[("a.toml", scenario), ("a.lua", &source)])
}

#[test]
fn a_length_follows_from_the_items_alone() {
    // Lua's own answer depends on where the named fields fall, and so on a seed of each state.
    let source = "local lengths = {}
        for trial = 1, 200 do
            local t = { 1, 2, 3, 4, 5, 6, 7, 8 }
            for i = 1, 5 do t['k' .. trial .. i] = i end
            for i = 2, 7 do t[i] = nil end
            for i = 1, 5 do t['k' .. trial .. i] = nil; t['n' .. trial .. i] = i end
            for _, length in ipairs { #t, rawlen(t), select('#', table.unpack(t)) } do lengths[length] = true end
            table.insert(t, 'last')
            lengths[#t - 1] = true
        end
        return next(lengths), next(lengths, (next(lengths)))";
    let usual = "#{}, #{ 1, 2, nil }, #{ 1, nil, 3 }, #{ nil, false }, #'four', #setmetatable({}, { __len = function() return 7 end })";
    assert_eq!(ask(&EMPTY, [source, usual]), ["1\tnil", "0\t2\t3\t2\t4\t7"]);
}

#[test]
fn a_power_has_the_same_bits_on_every_platform() {
    let expected = (1..=20_000).fold(0_i64, |hash, index| {
        let power = libm::pow(f64::from(index) / 7.0, 1.3);
        hash.wrapping_mul(31).wrapping_add(power.to_bits() as i64)
    });
    let ways = [
        "(i / 7) ^ 1.3",
        "math.pow(i / 7, 1.3)",
        "(i / 7) ^ '1.3'",
        "load('return (...) ^ 1.3')(i / 7)",
    ];
    let sources = ways.map(|power| {
        format!("local h = 0 for i = 1, 20000 do h = h * 31 + string.unpack('i8', string.pack('d', {power})) end return h")
    });
    for answer in ask(&EMPTY, sources.each_ref().map(String::as_str)) {
        assert_eq!(answer, expected.to_string());
    }
}

#[test]
fn guarded_operators_bind_and_fail_as_luas_own_do() {
    for (source, expected) in [
        ("#'ab' ^ 1", "attempt to"),
        (
            "-2 ^ 2, 2 ^ -1, 2 ^ 3 ^ 2, 2 * 3 ^ 3 + 1, #'ab' + 1, #('a' .. 'b')",
            "-4.0\t0.5\t512.0\t55.0\t3\t2",
        ),
        ("setmetatable({}, { __pow = function(_, n) return n end }) ^ 5", "5"),
        (
            "local a <const>, b = 'x', 'y' return a .. b .. a == 'xyx', a < b, not a == b",
            "true\ttrue\tfalse",
        ),
        ("local function f(...) return select('#', ...), (...) end return f(4, nil, nil)", "3\t4"),
        (
            "local t = { n = 0 } t.n = #t; (function() t.n = t.n + 1 end)() goto done ::done:: return t.n",
            "1",
        ),
        ("'#^' .. [[a ^ b]] --[[ # ]] .. \"..\"", "#^a ^ b.."),
        (
            "local n = 0 / 0 return n .. ' ' .. -n .. 1 + 1, table.concat({ n, -n, '-nan' }, ' ')",
            "nan nan2\tnan nan -nan",
        ),
        ("local t = {} return 'a' .. t.word .. 'b'", "attempt to concatenate a nil value ('word')"),
        ("nil .. setmetatable({}, { __concat = function(a) return type(a) end })", "nil"),
        ("local list return #list", "attempt to get length of a nil value ('list')"),
    ] {
        let [answer] = ask(&EMPTY, [source]);
        assert!(
            answer == expected || expected.starts_with("attempt") && answer.contains(expected),
            "{source}: {answer}"
        );
    }
}

#[test]
fn sorting_and_walking_100000_items_is_ordinary_work() {
    let fill = "local t = {} for i = 1, 100000 do t[KEY] = i * 7919 % 100000 end";
    let walk = |iterator| {
        format!(
            "{} local sum = 0 for _, v in {iterator} do sum = sum + v end return sum",
            fill.replace("KEY", "'cell' .. i")
        )
    };
    let sort =
        |order| format!("{} table.sort(t{order}) return t[1], t[100000]", fill.replace("KEY", "i"));
    let sources =
        [walk("pairs(t)"), walk("next, t"), sort(""), sort(", function(a, b) return a > b end")];
    assert_eq!(
        ask(&EMPTY, sources.each_ref().map(String::as_str)),
        ["4999950000", "4999950000", "0\t99999", "99999\t0"]
    );
}

#[test]
fn a_large_table_can_be_drained_by_its_first_key_and_still_be_walked() {
    let source = "local t, sum = {}, 0
        for i = 1, 100000 do t[i] = 1 end
        for expected = 1, 90000 do assert(next(t) == expected) t[next(t)] = nil end
        t[0] = 5
        for _, value in next, t do sum = sum + value end
        return sum";
    assert_eq!(ask(&EMPTY, [source]), ["10005"]);
}

#[test]
fn random_of_zero_is_any_whole_number() {
    let source = "local negative, wide = 0, 0
        for _ = 1, 1000 do
            local number = math.random(0)
            assert(math.type(number) == 'integer')
            if number < 0 then negative = negative + 1 end
            if math.abs(number) > 1 << 50 and number & 0xffff ~= 0 then wide = wide + 1 end
        end
        return negative > 400 and negative < 600, wide > 990";
    let draw = "math.random(0)";
    assert_eq!(ask(&EMPTY, [source]), ["true\ttrue"]);
    assert_eq!(ask(&EMPTY, [draw]), ask(&EMPTY, [draw]));
}

#[test]
fn a_file_is_found_beside_the_script_that_runs_it() {
    let files: [(&str, &[u8]); 4] = [
        ("lua/init.lua", b"found = dofile('x.lua') + dofile('lua/x.lua') + dofile('lib/y.lua')"),
        ("lua/x.lua", b"return 1"),
        ("lua/lib/y.lua", b"return 10 * require 'z'"),
        ("lua/lib/z.lua", b"return 2"),
    ];
    assert_eq!(ask(&files, ["found"]), ["22"]);
}

#[test]
fn everyone_can_ask_for_neighbours_and_finds_what_the_world_does() {
    let script = "found = 0 hz_register_objtype('p', { doTick = function(self)
        local others, distances = C_obj_neighbours(self.objnum, 2.5)
        found = found + #others
        for i = 2, #distances do assert(distances[i - 1] <= distances[i]) end end })";
    // A few searches share one pass over the crowd, and many use cells instead.
    for count in [100, 1500] {
        let scenario = format!(
            "[script]\nfile = 'a.lua'\n[[group]]\ncount = {count}\narea = {{ min = [-20, -20], max = [20, 20] }}\nscript = 'p'"
        );
        let folder = folder_of(&[("a.toml", &scenario[..]), ("a.lua", script)]);
        let mut simulation = open(folder.path().join("a.toml"));
        let mut expected = 0;
        for _ in 0..3 {
            run(&mut simulation, 1);
            let places = crate::places(&simulation);
            let near = |place: &glam::Vec2| {
                places.iter().filter(|other| place.distance(**other) <= 2.5).count() - 1
            };
            expected += places.iter().map(near).sum::<usize>();
        }
        assert_eq!(simulation.evaluate("found").unwrap(), expected.to_string());
        assert_eq!(simulation.warnings(), [""; 0]);
    }
}

#[test]
fn only_running_away_counts_as_being_stopped() {
    let folder = folder_of(&EMPTY);
    let mut world = World::default();
    let mut scripts = Scripts::load(folder.path(), &mut world, &ScriptSettings::default()).unwrap();
    let stopped =
        ["error('stack overflow')", "while true do pairs { 1, 2, 3 } end"].map(|source| {
            scripts.evaluate(&mut world, source).unwrap_err();
            scripts.were_stopped()
        });
    assert_eq!(stopped, [false, true]);
}

#[cfg(feature = "command")]
#[test]
fn a_run_in_which_a_handler_was_stopped_ends_with_status_1() {
    let folder = scripted("function p:doTick() while true do end end");
    for command in ["run a.toml --ticks 2", "bench a.toml --ticks 1 --rounds 1"] {
        let output = crate::command::teem(folder.path(), command).assert().code(1);
        let said = String::from_utf8_lossy(&output.get_output().stderr);
        assert!(said.contains("a.lua: line 2: it ran too long"), "{said}");
    }
}

#[cfg(all(feature = "command", unix))]
#[test]
fn a_run_that_is_suspended_in_a_handler_ends_as_an_unbroken_one() {
    let folder = scripted(
        "function p:doTick()
            local x = 0 for i = 1, 3000000 do x = x + i end
            C_obj_setGoal(self.objnum, 'direction', 1, C_gettime())
        end",
    );
    let run = "run a.toml --ticks 60 --json";
    // It spends nearly all its time in the handler, and the first frame of trajectories shows that it has begun.
    let script = format!(
        "mkfifo t; \"$0\" {run} --trajectories t & exec 3<t; sleep 0.2; kill -STOP $!; sleep 6; kill -CONT $!; cat <&3 >/dev/null; wait $!"
    );
    let mut shell = assert_cmd::Command::new("sh");
    shell.current_dir(folder.path()).args(["-c", &script, env!("CARGO_BIN_EXE_teem")]);
    let report: serde_json::Value =
        serde_json::from_slice(&shell.assert().success().get_output().stdout).unwrap();
    let unbroken = crate::command::json(folder.path(), "run a.toml --ticks 60");
    assert_eq!(report["state_hash"], unbroken["state_hash"]);
    assert_eq!(report["script_stopped"], false);
}
