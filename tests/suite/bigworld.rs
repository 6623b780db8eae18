//! BigWorld's `.model` files.

use teem::{ActionSet, Command, LoadError, Spawn};

use crate::stage::{Stage, as_it_is, held, rig};

/// Loads the first `count` of these files.
fn load(files: &[(&str, &str)], count: usize) -> Result<ActionSet, LoadError> {
    let folder = crate::folder_of(files);
    let paths: Vec<_> = files[..count].iter().map(|(name, _)| folder.path().join(name)).collect();
    teem::load_actions(&paths)
}

const ANIMATION: &str = "<animation><name>go</name><nodes>people/one</nodes></animation>";
const ANY_ANGLE: &str = "<maxEntityAux1>360</maxEntityAux1><maxModelYaw>1000</maxModelYaw>";

fn action(name: &str, inside: &str) -> String {
    format!("<action><name>\t{name}\t</name><animation>go</animation>{inside}</action>")
}

fn matched(name: &str, trigger: &str, more: &str) -> String {
    action(name, &format!("<match>{more}<trigger>{trigger}{ANY_ANGLE}</trigger></match>"))
}

fn speeds(min: f32, max: f32) -> String {
    format!("<minEntitySpeed>{min}</minEntitySpeed><maxEntitySpeed>{max}f</maxEntitySpeed>")
}

fn model(inside: &[String]) -> String {
    format!("<root>{}{ANIMATION}</root>", inside.concat())
}

fn listed(set: &ActionSet) -> Vec<(&str, bool)> {
    set.actions.iter().map(|action| (action.name(), action.is_matchable())).collect()
}

fn stage_of(text: &str) -> Stage {
    let mut settings = as_it_is();
    load(&[("a.model", text)], 1).unwrap().add_to(&mut settings);
    Stage::on(
        None,
        &rig([held("one", 1.0, 1.0), held("Two", 2.0, 1.0)]),
        &settings,
        Spawn::at([0.0; 3]).heading(0.0),
    )
}

fn choice(stage: &mut Stage, velocity: [f32; 3]) -> String {
    stage.animate().provide_velocity(Some(velocity)).unwrap();
    stage.run(1, 0.02);
    stage.status().action.unwrap_or("none").into()
}

#[test]
fn imported_triggers_cancels_caps_and_falls_choose_as_in_bigworld() {
    let run = matched("Run", &speeds(3.0, 9.0), &format!("<cancel>{}</cancel>", speeds(0.0, 2.5)));
    let armed = matched("Armed", &(speeds(0.0, 0.0) + "<capsOn>0,\n8</capsOn><capsOff />"), "");
    let stage = &mut stage_of(&model(&[
        matched("Fall", &speeds(-3.0, -50.0), ""),
        run,
        matched("Walk", &speeds(0.1, 3.0), ""),
        armed,
    ]));
    assert_eq!(
        [2.8, 3.1, 2.8, 2.5, 0.0].map(|speed| choice(stage, [0.0, 0.0, speed])),
        ["Walk", "Run", "Run", "Walk", "none"]
    );
    stage.world.apply(stage.handle, Command::SetCapabilities(0x101)).unwrap();
    assert_eq!([-2.0, -4.0].map(|rise| choice(stage, [0.0, rise, 0.0])), ["Armed", "Fall"]);
}

#[test]
fn every_window_accepts_the_mirror_of_what_bigworld_does() {
    let bounds = [-1000, -270, -180, -90, 0, 100, 180, 200, 260, 360, 1000];
    for (min, max) in bounds.into_iter().flat_map(|min| bounds.map(|max| (min, max))) {
        let window = format!(
            "{}<minModelYaw>{min}</minModelYaw><maxModelYaw>{max}</maxModelYaw>",
            speeds(0.0, 9.0)
        );
        let stage = &mut stage_of(&model(&[
            matched("yes", &window, ""),
            matched("no", &speeds(0.0, 9.0), ""),
        ]));
        for yaw in (-175..180).step_by(10) {
            // BigWorld's positive yaw is to the right, which is −X here.
            let (right, ahead) = (yaw as f32).to_radians().sin_cos();
            assert_eq!(
                choice(stage, [-right, 0.0, ahead]) == "yes",
                (if yaw < min { yaw + 360 } else { yaw }) <= max,
                "{yaw} in {min} to {max}"
            );
        }
    }
}

#[test]
fn the_syntax_is_as_lax_as_bigworld_s() {
    let text = "<?xml version='1.0'?>\r\n<!-- a <!-- nested --> comment -->\r\n<2h_knight.model>\r\n\
        <action name='jog:slow &amp; low' animation=\"go\"><blended>TRUE</blended><filler>1</filler><blendInTime> 0.5s </blendInTime><blendInTime>9</blendInTime></action>\r\n\
        <action><name><![CDATA[a <b>]]></name><animation>go</animation><blended>true</blended><track>2</track></action>\r\n\
        <action><name>lost</name><animation>nowhere</animation></action><action><animation>go</animation></action>\r\n\
        <action><name>unbound</name><animation>absent</animation></action><animation><name>absent</name></animation>\r\n\
        <material><property>colour<Float>1</Float></property></material>\r\n\
        <animation><name>go</name><nodes>clips\\two</nodes><frameRate>5</frameRate><lastFrame>-6</lastFrame><alpha><root>0</root><arm>10</arm></alpha></animation>\r\n\
        </2h_knight.model> trailing <junk";
    let set = load(&[("a.model", text)], 1).unwrap();
    assert_eq!(listed(&set), [("jog:slow & low", false), ("a <b>", false), ("unbound", false)]);
    assert!(
        set.warnings.len() == 2
            && set.warnings[0]
                .ends_with(r#"line 6: action "lost" is left out: there is no animation "nowhere""#),
        "{:?}",
        set.warnings
    );

    let mut stage = stage_of(text);
    assert!(
        stage
            .character
            .notes()
            .iter()
            .any(|note| note.starts_with(r#"action "unbound" is left out"#))
    );
    stage.animate().play_action("jog:slow & low").unwrap();
    stage.run(1, 0.25);
    assert_eq!(
        (stage.character.actions()[0].duration, stage.shifts(), stage.weights()),
        (1.0, [0.0, 2.0, 2.0, 0.0], vec![("jog:slow & low", 0.5)])
    );
}

#[test]
fn children_shadow_their_parents_and_assembled_files_list_backwards() {
    let moving = |name, from| matched(name, &speeds(from, from + 0.5), "");
    let parent = "<parent>people/base</parent>".to_owned();
    let base = model(&[moving("walk", 1.0), moving("run", 2.0), moving("idle", 3.0)]);
    let child = format!("<root>{}{}{parent}</root>", action("run", ""), moving("idle", 4.0));
    let files = [
        ("res/people/knights/a.model", &child[..]),
        ("res/hat.model", &model(&[moving("tip", 5.0), moving("run", 6.0)])),
        ("res/people/base.model", &base),
    ];
    assert_eq!(listed(&load(&files, 1).unwrap()), [("run", false), ("idle", true), ("walk", true)]);
    assert_eq!(
        listed(&load(&files, 2).unwrap()),
        [("tip", true), ("run", false), ("idle", true), ("walk", true)]
    );
    let namesake = load(
        &[("res/near/base.model", "<a><parent>base</parent></a>"), ("res/base.model", &base)],
        1,
    );
    assert_eq!(namesake.unwrap().actions.len(), 3);
    assert!(
        load(&files[..1], 1).unwrap().warnings[0]
            .contains(r#"the parent "people/base" was not found"#)
    );
}

#[test]
fn triggers_that_can_never_fire_are_warned_of() {
    let dead = [
        (
            action(
                "a",
                &format!(
                    "<match><trigger>{}<maxModelYaw>180</maxModelYaw></trigger></match>",
                    speeds(0.0, 1.0)
                ),
            ),
            "maxEntityAux1",
        ),
        (action("b", "<match/>"), "maxEntitySpeed"),
        (
            matched("c", &(speeds(0.0, 1.0) + "<capsOn>3</capsOn><capsOff>3</capsOff>"), ""),
            "capsOn and capsOff",
        ),
        (
            matched("all", &speeds(0.0, 9.0), "")
                + &matched("fall", &speeds(-3.0, -50.0), "")
                + &matched("d", &speeds(1.0, 2.0), ""),
            r#""all" comes first"#,
        ),
    ];
    let set = load(&[("a.model", &model(&dead.clone().map(|case| case.0)))], 1).unwrap();
    assert!(
        set.warnings.len() == 4
            && set
                .warnings
                .iter()
                .zip(dead)
                .all(|(warning, case)| warning.contains("can never fire")
                    && warning.contains(case.1)),
        "{:?}",
        set.warnings
    );
    assert!(set.actions.iter().all(teem::Action::is_matchable));
}

#[test]
fn a_broken_packed_or_circular_model_is_refused_with_its_place_and_cause() {
    let deep = "<a>".repeat(10_000);
    let cases = [
        (
            "<root>\n<action>\n</root>",
            "line 3: </root> closes <action>, which was opened on line 2",
        ),
        ("<root><a>one<!-- -->two</a></root>", "second run of text"),
        ("<root>\n<!-- <!-- --></root>", "line 2: a comment is never closed"),
        ("", "no root element"),
        (&deep, "nested more than 64 deep"),
        (
            "<root><parent>b</parent></root>",
            "the parents form a cycle: a.model → b.model → a.model",
        ),
    ];
    for (text, cause) in cases {
        let error = load(&[("a.model", text), ("b.model", "<root><parent>a</parent></root>")], 1)
            .unwrap_err()
            .to_string();
        assert!(error.contains(".model: ") && error.contains(cause), "{error}");
    }
    let whole = model(&[matched("é", &speeds(0.0, 1.0), "<!-- x --><a b='&#x41;'/>")]);
    assert!(whole.char_indices().all(|(cut, _)| load(&[("a.model", &whole[..cut])], 1).is_err()));

    let packed = tempfile::NamedTempFile::new().unwrap();
    // The magic number of a packed file.
    std::fs::write(&packed, [0x45, 0x4E, 0xA1, 0x62, 0]).unwrap();
    assert!(teem::load_actions(&[&packed]).unwrap_err().cause.contains("packed"));
}
