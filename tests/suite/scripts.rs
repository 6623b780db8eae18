//! Lua objects.

use teem::{Overrides, Scenario, ScriptSettings, Scripts, Simulation, World};

use crate::{folder_of, open, picture, run};

/// A game's scripts, running in a folder that lasts until the game is dropped.
struct Game {
    scripts: Scripts,
    world: World,
    folder: tempfile::TempDir,
}

impl Game {
    fn load(source: &str) -> Result<Self, teem::LoadError> {
        let square = picture(image::ImageFormat::Bmp, [10, 10], |x, _| [x as u8; 3]);
        let folder = folder_of(&[
            ("game/lua/init.lua", source.as_bytes()),
            ("game/art/a.bmp", &square),
            ("game/lua/more.lua", b"return 7"),
            ("secret.lua", b"return 1"),
        ]);
        let mut world = World::default();
        let scripts =
            Scripts::load(folder.path().join("game"), &mut world, &ScriptSettings::default())?;
        Ok(Self { scripts, world, folder })
    }

    fn ask(&mut self, source: &str) -> String {
        self.scripts
            .evaluate(&mut self.world, source)
            .unwrap_or_else(|error| error.to_string())
            .replace('\t', " ")
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.scripts.step(&mut self.world, 0.02).unwrap();
        }
    }
}

#[test]
fn lua_3_1_runs_with_its_own_syntax_and_library() {
    let mut game = Game::load(
        "$debug\r\n$ifnot missing\r\nkept = 1\r\n$else\r\nkept = (\r\n$end\r\n--[[ one line\r\nfor = { 1, 2, -- note\r\n ; in = 3 }\r\nbare = { ; k = 'a\\d\\\\b' }\r\n\
        function outer(n) return function() return %n .. '%' .. 4 / 2 end end\r\n\
        settagmethod(tag({}), 'index', function(t, key) return 'no ' .. key end)\r\nafter = dofile('lua/none.lua') or 'went on'\r\n$endinput\r\n)",
    )
    .unwrap();
    for (source, expected) in [
        ("kept, for[2], for.in, bare.k, after", "1 2 3 ad\\b went on"),
        ("4294967296 * 4294967296 > 0, strlen(24 / 2), gsub('a', 'a', 24 / 2)", "true 2 12 1"),
        ("outer(1.0)(), bare.x, tostring(6 / 3)", "1%2 no x 2"),
        (
            "format('%d %s %5.1f', 2.7, 3.0, 1), sin(30), atan2(1, 0), strsub('abc', 2.0)",
            "2 3   1.0 0.4999999999999999 90 bc",
        ),
        ("collectgarbage(100), random(1), getglobal('kept'), dofile('lua/more.lua')", "0 1 1 7"),
    ] {
        assert_eq!(game.ask(source), expected);
    }
    assert!(
        game.scripts.problems()[0].contains("init.lua: line 13: there is no file \"lua/none.lua\""),
        "{:?}",
        game.scripts.problems()
    );
    let mut modern =
        Game::load("--[[ a\nblock ]] sum = 0 for _, n in ipairs { 7 % 4, 1 } do sum = sum + n end")
            .unwrap();
    assert_eq!(modern.ask("sum, 4 / 2, '\\65', require 'lua.more'"), "4 2.0 A 7");
}

#[test]
fn a_frame_ticks_newest_first_moves_bounces_and_reports_each_contact() {
    let mut game = Game::load(
        "log = {} local function note(...) log[#log + 1] = table.concat({ ... }, ':') end
        local logged = { _parents = { { doTick = function(self, ms) note(self.name, ms) end } } }
        hz_register_objtype('box', { _parents = { {}, logged }, VisualRep = { 'art\\\\a.bmp' },
          ge_collision = function(self, x, y, other) note(self.name, x, y, other.name) C_obj_delete(b.objnum) end,
          keyDown = function(self, code) note(self.name, 'down', code) end, inputEvent = function(self, code) note('typed', code) end })
        a, b, c, d = C_addsprite('box', 100, 100), C_addsprite('box', 104, 100, 0.1), C_addsprite('box', 95, 95), C_addsprite('box', 1, 500, -1.1)
        a.name, b.name, c.name, d.name, c.nocollide = 'a', 'b', 'c', 'd', 0
        C_obj_viewFollow(d.objnum)",
    )
    .unwrap();
    game.scripts.key(37, true);
    game.scripts.type_character('A');
    game.run(2);
    assert_eq!(
        game.ask("table.concat(log, ' ')"),
        "d:down:37 typed:65 d:20 c:20 b:20 a:20 c:102.5:102.5:a b:108.0:105.0:a a:108.0:105.0:b d:20 c:20 b:20 a:20 c:102.5:102.5:a"
    );
    let last = game.scripts.sprite_statuses().pop().unwrap();
    assert_eq!(
        (last.position, last.velocity, &last.pictures[..]),
        ([4.0, 500.0], [0.2, 0.0], &["art/a.bmp".to_owned()][..])
    );
    assert!(
        game.ask("C_obj_getPos(b.objnum)").contains("has been removed")
            && game.ask("C_obj_getPos(5)").contains("an objnum is needed")
    );
    assert_eq!(game.ask("C_obj_setPos(a.objnum, nil, 7) C_obj_goTo(a.objnum, 100, 9) return objects[2], C_addsprite('bax'), C_obj_getPos(a.objnum)"), "nil nil 100.0 7.0 nil");
    assert_eq!(game.scripts.sprite_statuses()[0].velocity, [0.0, 0.05]);
}

#[test]
fn a_set_falls_back_on_the_child_that_was_written_first_and_a_bad_one_gives_its_line() {
    let mut game = Game::load(
        "hz_register_objtype('lamp', { VisualRep = { IndexedBy = 'state', zz = { 'z' }, aa = { { 'a1' }, [3] = { 'a3' }; IndexedBy = 'phase' }, note = 5 } })
        lamp = C_addsprite('lamp')",
    )
    .unwrap();
    for (change, expected) in [
        ("state = true", "z"),
        ("state = 'aa'", "a1"),
        ("phase = 3.0", "a3"),
        ("phase = 2", "a1"),
        ("phase = '3'", "a3"),
    ] {
        game.ask(&format!("lamp.{change}"));
        assert_eq!(game.scripts.sprite_statuses()[0].pictures, [expected]);
    }
    for (source, expected) in [
        (
            "tree = { IndexedBy = 'a',\n x = {\n IndexedBy = 'b' } }\n\nC_sprite_addtype('t', { VisualRep = tree })",
            "line 2: the set for \"b\" is empty",
        ),
        (
            "\nC_sprite_addtype('t', { VisualRep = { IndexedBy = 'a', { 5 } } })",
            "line 2: a table in the tree",
        ),
        (
            "t = { IndexedBy = 'a' } t.x = t\nC_sprite_addtype('t', { VisualRep = t })",
            "line 1: the tree is too deep",
        ),
        ("\n\nx = = 1", "line 3: unexpected symbol"),
        ("$if 1\nx = 1", "line 1: this $if has no $end"),
    ] {
        let error = Game::load(source).err().unwrap().to_string();
        assert!(error.contains(&format!("init.lua: {expected}")), "{error}");
    }
}

#[test]
fn a_handler_that_runs_away_or_fails_is_stopped_with_its_line_and_the_rest_go_on() {
    for (body, cause) in [
        ("while true do end", "ran too long"),
        ("while true do pcall(function() while true do end end) end", "ran too long"),
        ("while true do xpcall(error, function() while true do end end) end", "ran too long"),
        ("string.find(('a'):rep(9999), '.-.-.-.-.-b')", "ran too long"),
        ("string.rep('', 1e18)", "ran too long"),
        ("table.move({}, 1, 1 << 60, 2)", "ran too long"),
        (
            "table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, 0)",
            "ran too long",
        ),
        (
            "hoard = { 'x' } while true do hoard[#hoard + 1] = hoard[#hoard] .. hoard[#hoard] end",
            "not enough memory",
        ),
        ("local function f() return 1 + f() end f()", "stack overflow"),
        ("setmetatable({}, { __gc = print })", "__gc"),
        ("self.no.such = 1", "attempt to index"),
        ("C_obj_delete(1)", "an objnum is needed"),
        ("(''):rep(1e9)", "ran too long"),
        ("(('('):rep(99999)):find('%b()')", "ran too long"),
        ("error({})", "an error of type table"),
    ] {
        let source = format!(
            "hz_register_objtype('good', {{ doTick = function() ticks = (ticks or '') .. '.' end }}) C_addsprite('good')
            hz_register_objtype('bad', {{ doTick = function(self) {body} end }})\nC_addsprite('bad')"
        );
        let mut game = Game::load(&source).unwrap();
        game.run(3);
        let problems = game.scripts.problems();
        assert!(
            problems.len() == 1
                && problems[0].contains("init.lua: line 2: ")
                && problems[0].contains(cause),
            "{body}: {problems:?}"
        );
        assert_eq!(game.ask("ticks"), "...");
    }
}

#[test]
fn a_constructor_that_fails_gives_its_line() {
    for (body, cause) in [
        ("new = function() while true do end end", "ran too long"),
        ("new = function() local s = 'x' while true do s = s .. s end end", "not enough memory"),
        ("new = function(_, own) C_obj_setGoal(own.objnum, 'fly') end", "there is no goal"),
        ("new = function() end", "must return"),
        ("new = function() error({}) end", "an error of type table"),
        ("doTick = 3", "doTick is not a function"),
    ] {
        let scenario =
            "[script]\nfile = 'a.lua'\n[[group]]\npositions = [[0, 0], [2, 0]]\nscript = 'odd'";
        let folder = folder_of(&[
            ("a.toml", scenario),
            ("a.lua", &format!("\nhz_register_objtype('odd', {{ {body} }})")),
        ]);
        let mut simulation = open(folder.path().join("a.toml"));
        run(&mut simulation, 1);
        let warnings = simulation.warnings();
        assert!(
            warnings[0].contains("a.lua: line 2: ") && warnings[0].contains(cause),
            "{warnings:?}"
        );
    }
}

#[test]
fn everyday_lua_is_not_taken_for_a_runaway() {
    let mut game = Game::load(
        "local Base = {} Base.__index = Base function Base:doTick() ticked = true end
        hz_register_objtype('plain', setmetatable({}, Base)) C_addsprite('plain')",
    )
    .unwrap();
    game.run(1);
    for (source, expected) in [
        ("ticked", "true"),
        (
            "select(5, ('12,Bob Smith,Springfield,42,walk,3.5,red,true'):match('(.-),(.-),(.-),(.-),(.-),(.*)'))",
            "walk 3.5,red,true",
        ),
        ("select(2, ('ab cd '):rep(999):gsub('(.-) (.-) ', '%2 %1 '))", "999"),
        ("('x [a]-(b(c))'):match('%f[%S][%[%]a-c]+()%-?(%b())$')", "6 (b(c))"),
        (
            "local t, n = {}, 0 for i = 1, 50000 do t[i] = i end for _ in pairs(t) do n = n + 1 end return n",
            "50000",
        ),
        (
            "local t, n = {}, 0 for i = 1, 3000 do t['k' .. i] = i end for _ = 1, 20 do n = next(t) end return n",
            "k1",
        ),
        ("local e = {} load('y = 1', 'c', 't', e)() return e.y, y", "1 nil"),
    ] {
        assert_eq!(game.ask(source), expected);
    }
}

#[test]
fn scripts_reach_nothing_outside_their_folder() {
    let mut game = Game::load("").unwrap();
    assert_eq!(
        game.ask("os, io, package, debug, loadfile, string.dump, (load('\\27Lua'))"),
        ["nil"; 7].join(" ")
    );
    let secret = game.folder.path().join("secret.lua");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&secret, game.folder.path().join("game/link.lua")).unwrap();
    for name in ["../secret.lua", "lua\\..\\..\\secret.lua", "link.lua", secret.to_str().unwrap()] {
        assert!(game.ask(&format!("dofile([[{name}]])")).contains("there is no file"), "{name}");
    }
}

#[test]
fn keys_come_in_order_and_nothing_depends_on_an_address() {
    let mut game = Game::load("t = { b = 1, a = 1, [2] = 1, [true] = 1, [-1.5] = 1 }").unwrap();
    assert_eq!(game.ask("local s = '' for key in pairs(t) do s = s .. tostring(key) .. ',' end return s, next(t, 2)"), "-1.5,2,a,b,true, a 1");
    assert_eq!(
        game.ask("for key in next, t do t[key] = nil end return next(t), t, ('%p'):format(t)"),
        "nil table: 1 table: 1"
    );
    assert!(game.ask("next { [{}] = 1, [{}] = 2 }").contains("no order that repeats"));
    assert_eq!(game.ask("local l = { 'bb', 'c', 'aa', 'a', 'ddd' } table.sort(l, function(a, b) return #a < #b end) return table.unpack(l)"), "c a bb aa ddd");
    assert_eq!(game.ask("('key = 12'):match('(%w+)%s*=%s*(%d+)')"), "key 12");
}

#[test]
fn a_scripted_character_hears_its_events_and_steers_itself() {
    let scenario = "[script]\nfile = 'a.lua'\n[level]\noutline = [[-5, -5], [20, -5], [20, 5], [-5, 5]]\n[[trap]]\nname = 'gate'\nat = [3, 0]\nradius = 1\n\
        [[behaviour]]\nname = 'own'\nstate = [{ name = 'calm', when = [{ input = 2, to = 'glad' }] }, { name = 'glad' }]\n\
        [[group]]\npositions = [[0, 0]]\nbehaviour = 'own'\nscript = 'scout'\n[[group]]\npositions = [[6, 3], [15, 0]]";
    let script = "log = {} C_addfield('mood', 0.5)
        local function note(...) log[#log + 1] = table.concat({ ... }, ':') end
        hz_register_objtype('scout', {
          new = function(self, own) C_obj_setTimer(own.objnum, 0.1, 9) return own end,
          timer_event = function(self, tag) note('timer', tag, select(2, C_findpath(0, 0, 6, 0))) C_obj_goTo(self.objnum, 6, 0) end,
          trap_event = function(self, name, entered, who) note(name, tostring(entered and who == self)) end,
          goal_event = function(self, what) note(what, #C_obj_neighbours(self.objnum, 4)) C_obj_setInput(self.objnum, 2, true) end,
          state_event = function(self, state) if state == 'glad' then note(state) C_obj_setField(self.objnum, 'mood', 1) end end,
          field_event = function(self, name, new, old)
            note(name, new, old) C_obj_playAction(self.objnum, 'wave')
            C_obj_setGoal(self.objnum, 'follow', C_obj_neighbours(self.objnum, 4)[1].objnum, 0)
          end,
          ge_collision = function(self, x, z, other) note('met') C_obj_delete(other.objnum) C_obj_delete(self.objnum) end })";
    let folder = folder_of(&[("a.toml", scenario), ("a.lua", script)]);
    let mut simulation = open(folder.path().join("a.toml"));
    run(&mut simulation, 500);
    assert_eq!(simulation.warnings(), [""; 0]);
    assert_eq!(
        simulation.evaluate("table.concat(log, ' ')").unwrap(),
        "timer:9:6.0 gate:true gate:false arrived:1 glad mood:1.0:0.5 met"
    );
    assert_eq!((simulation.world().len(), simulation.scripts().unwrap().len()), (1, 0));
    assert!(
        simulation.snapshot().unwrap_err().to_string().contains("cannot hold the state of Lua")
    );
}

#[test]
fn a_batched_search_finds_the_same_neighbours_as_single_searches() {
    let mut simulation = crate::start(
        "[[group]]\ncount = 900\narea = { min = [-600, -3], max = [600, 3] }\ndirection = [1, 0]",
    );
    run(&mut simulation, 5);
    let probes: Vec<_> = simulation
        .handles()
        .iter()
        .step_by(9)
        .zip([0.0, 1.5, 2.0].into_iter().cycle())
        .map(|(&handle, reach)| (handle, reach))
        .collect();
    let mut nearby = teem_world::Nearby::default();
    let mut found = Vec::new();
    let world = simulation.world_mut();
    nearby.search(world, probes.iter().copied());
    for (index, (handle, reach)) in probes.into_iter().enumerate() {
        let position = world.status(handle).unwrap().position;
        // A probe also finds whoever touches it: two radii of 0.25 m, and `Nearby::SKIN`.
        world.neighbours().within(position, reach.max(0.55), &mut found).unwrap();
        assert!(
            nearby.round(index).map(|other| other.0).eq(found[1..].iter().map(|other| other.0))
        );
    }
}

#[test]
fn the_examples_play_and_repeat_at_any_thread_count() {
    for (path, ticks, question) in [
        ("scenarios/tag.toml", 600, "tags > 1"),
        ("scenarios/orchard", 200, "#objects > 145 or objects[200] ~= nil"),
    ] {
        let [first, second, other] = [(1, 1), (3, 1), (1, 2)].map(|(threads, seed)| {
            let mut overrides = Overrides::default();
            overrides.threads = threads;
            overrides.seed = Some(seed);
            let mut simulation =
                Simulation::new(&Scenario::load(path).unwrap(), &overrides).unwrap();
            run(&mut simulation, ticks);
            assert_eq!(
                (simulation.evaluate(question).unwrap(), simulation.warnings()),
                ("true".into(), Vec::new())
            );
            simulation.state_hash()
        });
        assert!(first == second && first != other);
    }
}
