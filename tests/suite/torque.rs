//! TorqueScript files become items. Every script here is made up.

use std::path::Path;

use teem::{
    Announcement, Item, ItemInput, ItemSet, ItemSettings, ItemState, LightKind, LoadError,
    LoadErrorKind, Recoil, Spin, TorqueSettings, load_items,
};
use teem_core::random::Random;
use tempfile::TempDir;

use crate::assert_close;
use crate::gltf_builder::Gltf;

const SLING: &str = r#"$Sling::Pause = 0.25;
datablock AudioProfile(Whirr) { description = AudioNearLooping; };
datablock ShapeBaseImageData(Sling)
{
   shapeFile = "./sling.dts";  /* not read */
   rotation = eulerToMatrix("0 0" SPC 45 * 2);
   stateName[0] = "Rest";   stateTransitionOnTriggerDown[0] = "whirl";
   stateName[1] = "Whirl";  stateTimeoutValue[1] = $Sling::Pause * 2;  // seconds
   stateTransitionOnTimeout[1] = "Throw";  stateSound[1] = Whirr;
   stateName[4] = "Throw";  stateFire[4] = true;  stateScript[4] = "onFire";
   stateTimeoutValue[4] = 0.1;  stateTransitionOnTimeout[4] = "Rest";
   stateName[5] = "Tangled";
};
function Sling::onFire(%this, %carrier) { if (%carrier.ready) { return 'thrown'; } }
"#;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| write(&folder, name, text));
    folder
}

fn write(folder: &TempDir, name: &str, contents: impl AsRef<[u8]>) {
    let path = folder.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
}

fn load(folder: &TempDir, names: &[&str]) -> Result<ItemSet, LoadError> {
    let paths: Vec<_> = names.iter().map(|name| folder.path().join(name)).collect();
    load_items(&paths, &TorqueSettings::default())
}

fn try_read(text: &str, settings: &TorqueSettings) -> Result<ItemSet, LoadError> {
    load_items(&[folder(&[("item.cs", text)]).path().join("item.cs")], settings)
}

#[track_caller]
fn read(text: &str) -> ItemSet {
    try_read(text, &TorqueSettings::default()).unwrap()
}

fn block(header: &str, body: &str) -> String {
    format!("datablock ShapeBaseImageData({header}) {{ {body} }};\n")
}

#[track_caller]
fn item(body: &str) -> ItemSettings {
    read(&block("Thing", body)).items.remove(0)
}

fn names(set: &ItemSet) -> Vec<&str> {
    set.items.iter().map(|item| item.name.as_str()).collect()
}

fn extra<'a>(item: &'a ItemSettings, name: &str) -> Option<&'a str> {
    item.extras.iter().find(|extra| extra.0 == name).map(|extra| extra.1.as_str())
}

/// The warnings, but for those of placeholders, which nearly every script here has.
fn complaints(set: &ItemSet) -> Vec<&String> {
    set.warnings.iter().filter(|warning| !warning.contains("placeholder")).collect()
}

#[track_caller]
fn assert_warns(set: &ItemSet, place: &str, words: &str) {
    let is_it =
        |warning: &String| warning.contains(&format!("{place}: ")) && warning.contains(words);
    assert!(set.warnings.iter().any(is_it), "no {place}: {words} in {:#?}", set.warnings);
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        let item = item(&format!("result = {expression};"));
        assert_eq!(extra(&item, "result"), Some(*expected), "{expression}");
    }
}

#[test]
fn spacing_is_free_and_a_block_may_be_empty() {
    let set = read(
        "datablock\nShapeBaseImageData\n(\nA\n)\n{mass\n=\n2\n;}\n;datablock ShapeBaseImageData(B){};
         datablock ShapeBaseImageData(\"C\" : A);",
    );
    assert_eq!(names(&set), ["A", "B", "C"]);
    assert_eq!([0, 1, 2].map(|index| set.items[index].mass), [2.0, 0.0, 2.0]);
    assert!(set.items[1].states.is_empty());
    assert_eq!(Item::new(set.items[1].clone()).unwrap().machine().state_name(0), Some(""));
}

#[test]
fn names_ignore_case_and_keywords_do_not() {
    let set = read(
        "datablock shapebaseIMAGEdata(Base) { STATENAME[0] = Up; statename[1] = Down;
            statetransitionontimeout[0] = DOWN; StateRecoil[1] = heavyRECOIL; };
         datablock ShapeBaseImageData(Child : BASE) {};
         Datablock ShapeBaseImageData(Shouted) {};",
    );
    assert_eq!(names(&set), ["Base", "Child"]);
    assert_eq!(set.items[1].states[0].on_timeout.as_deref(), Some("Down"));
    assert_eq!(set.items[1].states[1].recoil, Some(Recoil::Heavy));
    assert_warns(&set, "item.cs: line 4", "`Datablock`");
}

#[test]
fn a_child_overrides_single_elements_and_names_resolve_afterwards() {
    let base = "mass = 3; stateName[0] = A; stateName[1] = B; stateTimeoutValue[0] = 1;
        stateTimeoutValue[1] = 2; stateTransitionOnTimeout[0] = B; stateTransitionOnAmmo[1] = A;";
    let set = read(
        &(block("Base", base)
            + &block(
                "Middle : Base",
                "stateTimeoutValue[1] = 5; stateTransitionOnAmmo[1] = \"\";",
            )
            + &block("Last : Middle", "stateName[1] = Other; stateName[2] = b;")),
    );
    let [base, _, last] = &set.items[..] else { panic!("{:?}", names(&set)) };
    assert_eq!((last.mass, last.states[0].timeout, last.states[1].timeout), (3.0, 1.0, 5.0));
    assert_eq!(last.states[0].on_timeout.as_deref(), Some("b"));
    assert_eq!(last.states[1].conditions, []);
    assert_eq!((base.states[1].timeout, base.states[1].conditions.len()), (2.0, 1));
}

#[test]
fn a_block_whose_parent_is_missing_is_not_created() {
    let set = read(
        &["Orphan : Late", "Grandchild : Orphan", "Own : Own", "Late"]
            .map(|header| block(header, ""))
            .concat(),
    );
    assert_eq!(names(&set), ["Late"]);
    assert_warns(&set, "item.cs: line 1", "parent Late was not found");
    assert_warns(&set, "item.cs: line 2", "parent Orphan was not found");
}

#[test]
fn a_redeclaration_writes_into_the_block_and_ignores_its_parent() {
    let set = read(
        &(block("Heavy", "mass = 9;")
            + &block("Twice", "mass = 1; mountPoint = 1;")
            + &block("Copy : Twice", "")
            + &block("TWICE : Heavy", "mountPoint = 2;")
            + "datablock ItemData(Taken) {};"
            + &block("Taken", "")),
    );
    assert_eq!(names(&set), ["Heavy", "Twice", "Copy"]);
    assert_eq!(
        (set.items[1].mass, &*set.items[1].mount, &*set.items[2].mount),
        (1.0, "mount2", "mount1")
    );
    assert_warns(&set, "line 5", "already of class ItemData");
}

#[test]
fn comments_hide_assignments_and_blocks_and_do_not_nest() {
    let set = read(
        "// datablock ShapeBaseImageData(A) {};
         /* datablock ShapeBaseImageData(B) {}; /* again
         */ datablock ShapeBaseImageData(C) { mass = 1; // mass = 2;
            link = \"a//b/*c\"; /* mass = 3; */ };
         /* datablock ShapeBaseImageData(D) {};",
    );
    assert_eq!(names(&set), ["C"]);
    assert_eq!((set.items[0].mass, extra(&set.items[0], "link")), (1.0, Some("a//b/*c")));
    assert_warns(&set, "line 5", "never closed");
}

#[test]
fn strings_bare_words_and_numbers_are_all_text() {
    assert_values(&[
        (r#""say \"so\"\t\x41\\\n\c2!""#, "say \"so\"\tA\\\n!"),
        (r#"'tag "ged"'"#, "tag \"ged\""),
        ("\"};\"", "};"),
        ("Stop", "Stop"),
        ("010", "10"),
        (".5", "0.5"),
        ("1e-3", "0.001"),
        ("0x1F", "31"),
        ("\"2.5 metres\" * 2", "5"),
        ("\" -1e1x\" + \"3e\"", "-7"),
        ("\"metres\" + 1", "1"),
    ]);
    assert_eq!(item("mass = \"1.5kg\";").mass, 1.5);
}

#[test]
fn booleans_are_true_or_a_number_that_is_not_zero() {
    let cases = ["true", "\"TRUE\"", "True", "2", "\"-0.5\"", "false", "\"0\"", "yes", "\"\""];
    let flags = cases.map(|text| item(&format!("useEyeNode = {text};")).use_eye_node);
    assert_eq!(flags, [true, true, true, true, true, false, false, false, false]);
}

#[test]
fn operators_bind_in_torques_order() {
    assert_values(&[
        ("-2 * 3 + 10 / 4", "-3.5"),
        ("10 - 4 - 3", "3"),
        ("(1 + 2) * 3", "9"),
        ("0.1 + 0.2", "0.3"),
        ("1 + 7 % 4", "4"),
        ("1 << 1 + 2", "8"),
        ("1 @ 16 >> 2", "14"),
        ("a @ 1 + 1 SPC b TAB c NL d", "a2 b\tc\nd"),
        ("1 @ 0 > 9", "1"),
        ("\"AB\" $= a @ b", "1"),
        ("a !$= a || 2 <= 1", "0"),
        ("1 || 0 && 0", "1"),
        ("!0 + ~0", "0"),
        ("8 | 6 & 3 ^ 1", "11"),
        ("1 == 2 ? a : 2 != 3 ? b : c", "b"),
        ("true + true", "2"),
        ("mFloor(2.7) SPC getWord(vectorScale(\"1 2 3\", 2), 1)", "2 4"),
    ]);
}

#[test]
fn globals_come_from_the_top_level_and_the_callers_win() {
    let text = "$Slot = 1; $A::b = 2; $a::B += 1; $Table[1, 2] = 7; if (1) { $Wrapped = 4; }
        function change() { if (1) { $Slot = 8; } $Slot = 9; }
        datablock ShapeBaseImageData(Thing) { mountPoint = $slot; mass = $A::B * $Table1_2 + $Wrapped;
           label = a @ $Nowhere @ b; };
        $Slot = 6;";
    let set = read(text);
    assert_eq!((&*set.items[0].mount, set.items[0].mass), ("mount1", 25.0));
    assert_eq!(extra(&set.items[0], "label"), Some("ab"));
    assert_warns(&set, "item.cs: line 4", "$Nowhere");

    let mut settings = TorqueSettings::default();
    settings.globals = vec![("$SLOT".into(), "5".into()), ("Nowhere".into(), "-".into())];
    let set = try_read(text, &settings).unwrap();
    assert_eq!((&*set.items[0].mount, extra(&set.items[0], "label")), ("mount5", Some("a-b")));
    assert!(complaints(&set).is_empty(), "{:?}", set.warnings);
}

#[test]
fn fields_of_other_blocks_are_read_and_what_cannot_be_evaluated_is_a_warning() {
    let set = read(
        "datablock ItemData(Pickup) { weight = 4; delay[2] = 0.5; };
         datablock ShapeBaseImageData(Thing) { mass = pickup.Weight; stateTimeoutValue = Pickup.delay[2];
            projectile = Pebble.getID(); shellVelocity = 3; kept = 1 ? yes : dice();
            shellVelocity = 1 + dice(6);
            minEnergy = Absent.cost;
            stateName[%index] = Lost;
            ratio = 1 / 0; helper = new ScriptObject() { size = 2; };
         };",
    );
    let item = &set.items[0];
    assert_eq!((item.mass, item.states[0].timeout, item.shell_speed), (4.0, 0.5, 3.0));
    assert_eq!((item.projectile.as_deref(), &*item.states[0].name), (Some("Pebble"), ""));
    assert_eq!(item.extras, [("kept".into(), "yes".into())]);
    let expected =
        [(4, "dice()"), (5, "Absent.cost"), (6, "%index"), (7, "1 / 0"), (7, "new object")];
    for (line, words) in expected {
        assert_warns(&set, &format!("item.cs: line {line}"), words);
    }
    assert_eq!(complaints(&set).len(), expected.len());
}

#[test]
fn space_is_turned_into_teems() {
    let turned = item(
        "offset = \"1 2 3\"; rotation = \"0 0 1 90\"; eyeOffset = \"4 5\"; eyeRotation = \"1 0 0 90\";",
    );
    assert_eq!(
        [turned.offset.position, turned.eye_offset.position],
        [[-1.0, 3.0, 2.0], [-4.0, 0.0, 5.0]]
    );
    // Teem's +X is to the left.
    assert_close(turned.offset.forward(), [-1.0, 0.0, 0.0], 1e-6);
    assert_close(turned.eye_offset.forward(), [0.0, -1.0, 0.0], 1e-6);
    // Clockwise, seen from the front, takes up to the carrier's left.
    let rolled = item("rotation = \"0 1 0 90\";").offset;
    assert_close(rolled.transform_point([0.0, 1.0, 0.0]), [1.0, 0.0, 0.0], 1e-6);
    let plain = item("eyeOffset = 0; eyeRotation = \"0 0 0 30\"; rotation = \"\";");
    assert_eq!([plain.offset, plain.eye_offset], [teem::Placement::default(); 2]);
    assert_close(item("rotation = \"0 0 5 90\";").offset.forward(), [-1.0, 0.0, 0.0], 1e-6);
}

#[test]
fn euler_to_matrix_turns_counter_clockwise_about_y_then_x_then_z() {
    let turned = |angles: &str| item(&format!("rotation = eulerToMatrix(\"{angles}\");")).offset;
    assert_eq!(turned("0 0 0"), teem::Placement::default());
    assert_close(turned("0 0 90").forward(), [1.0, 0.0, 0.0], 1e-6);
    assert_close(turned("90 0 0").forward(), [0.0, 1.0, 0.0], 1e-6);
    let [x, y, z] = [20_f32, -50.0, 200.0].map(f32::to_radians);
    let matrix = glam::Mat3::from_rotation_z(z)
        * glam::Mat3::from_rotation_x(x)
        * glam::Mat3::from_rotation_y(y);
    let expected = matrix * glam::Vec3::new(1.0, 2.0, 3.0);
    let found = turned("20 -50 200").transform_point([-1.0, 3.0, 2.0]);
    assert_close(found, [-expected.x, expected.z, expected.y], 1e-5);
}

#[test]
fn every_field_of_an_item_arrives() {
    let item = item(
        "mountPoint = 3; correctMuzzleVectorTP = false; animateOnServer = 1; imageAnimPrefix = body;
         imageAnimPrefixFP = arms; scriptAnimTransitionTime = 0.5; useRemainderDT = 1; minEnergy = 7;
         usesEnergy = 1; casing = Shell; shellExitDir = \"1 0.5 0\"; shellExitVariance = 90;
         shellVelocity = 4; lightColor = \"0.5 0.25 0\"; lightType = WeaponFireLight; lightRadius = 2;
         lightDuration = 250; lightBrightness = 3; shakeCamera = 1; camShakeFreq = \"1 2 3\";
         camShakeAmp = \"4 5 6\"; camShakeDuration = 2; camShakeRadius = 8; camShakeFalloff = 9;
         maxConcurrentSounds = 2; computeCRC = 1; emap = 1; accuFire = 1; cloakable = 0; firstPerson = 0;",
    );
    assert_eq!([&item.mount, &item.carrier_prefix, &item.arms_prefix], ["mount3", "body", "arms"]);
    assert_eq!((item.corrects_aim, item.prefix_blend_time), ([true, false], 0.5));
    assert!(item.animates_on_server && item.carries_remainder && item.checks_model);
    assert_eq!((item.minimum_energy, item.sound_limit, item.magazine), (Some(7.0), Some(2), None));
    assert_eq!((item.casing.as_deref(), item.shell_direction), (Some("Shell"), [-1.0, 0.0, 0.5]));
    assert_eq!((item.shell_scatter, item.shell_speed), (90_f32.to_radians(), 4.0));
    let (light, shake) = (item.light.unwrap(), item.shake.unwrap());
    assert_eq!((light.kind, light.colour), (LightKind::Fire, [0.5, 0.25, 0.0, 1.0]));
    assert_eq!([light.radius, light.duration, light.brightness], [2.0, 0.25, 3.0]);
    assert_eq!([shake.frequency, shake.amplitude], [[1.0, 3.0, 2.0], [4.0, 6.0, 5.0]]);
    assert_eq!([shake.duration, shake.radius, shake.falloff], [2.0, 8.0, 9.0]);
    assert_eq!(item.extras, []);

    let off =
        self::item("minEnergy = 7; lightRadius = 2; camShakeRadius = 8; maxConcurrentSounds = -1;");
    assert_eq!(
        (off.minimum_energy, off.light, off.shake, off.sound_limit),
        (None, None, None, None)
    );
    assert_eq!(self::item("usesEnergy = true;").minimum_energy, Some(2.0));
}

#[test]
fn every_field_of_a_state_arrives() {
    type Change = fn(&mut ItemState);
    let cases: [(&str, Change); 29] = [
        ("TimeoutValue = 2", |state| state.timeout = 2.0),
        ("WaitForTimeout = 0", |state| state.waits = false),
        ("TransitionOnTimeout = s", |state| state.on_timeout = Some("S".into())),
        ("AllowImageChange = 0", |state| state.allows_change = false),
        ("LoadedFlag = Empty", |state| state.loaded = Some(false)),
        ("EnergyDrain = 3", |state| state.drain = 3.0),
        ("Fire = 1", |state| (state.announces, state.spends) = (vec![Announcement::Fire], 1)),
        ("AlternateFire = 1", |state| state.announces = vec![Announcement::AlternateFire]),
        ("Reload = 1", |state| {
            (state.announces, state.refills) = (vec![Announcement::Reload], true)
        }),
        ("IgnoreLoadedForReady = 1", |state| state.assumes_loaded = true),
        ("Script = call", |state| state.script = Some("call".into())),
        ("Sound = Click", |state| state.sound = Some("Click".into())),
        ("Emitter = Smoke", |state| state.emitter = Some("Smoke".into())),
        ("EmitterTime = 4", |state| state.emitter_time = 4.0),
        ("EmitterNode = vent", |state| state.emitter_node = Some("vent".into())),
        ("EjectShell = 1", |state| state.ejects_shell = true),
        ("Recoil = MediumRecoil", |state| state.recoil = Some(Recoil::Medium)),
        ("Sequence = pump", |state| state.clip = Some("pump".into())),
        ("Direction = 0", |state| state.reversed = true),
        ("ScaleAnimation = 0", |state| state.fits_clip = [false, true]),
        ("ScaleAnimationFP = 0", |state| state.fits_clip = [true, false]),
        ("SequenceTransitionIn = 1", |state| state.blends_in = true),
        ("SequenceTransitionOut = 1", |state| state.blends_out = true),
        ("SequenceNeverTransition = 1", |state| state.never_blends = true),
        ("SequenceTransitionTime = 5", |state| state.blend_time = 5.0),
        ("SequenceRandomFlash = 1", |state| state.flashes = true),
        ("SpinThread = SpinDown", |state| state.spin = Some(Spin::Down)),
        ("ShapeSequence = lunge", |state| state.carrier_action = Some("lunge".into())),
        ("ScaleShapeSequence = 1", |state| state.fits_carrier_action = true),
    ];
    for (assignment, change) in cases {
        let mut expected = ItemState::new("S");
        change(&mut expected);
        assert_eq!(item(&format!("stateName[0] = S; state{assignment};")).states, [expected]);
    }
}

#[test]
fn every_condition_arrives() {
    use ItemInput::*;
    let cases = [
        (Loaded, "OnLoaded", "OnNotLoaded"),
        (Generic0, "Generic0In", "Generic0Out"),
        (Generic1, "Generic1In", "Generic1Out"),
        (Generic2, "Generic2In", "Generic2Out"),
        (Generic3, "Generic3In", "Generic3Out"),
        (Ammunition, "OnAmmo", "OnNoAmmo"),
        (Target, "OnTarget", "OnNoTarget"),
        (Wet, "OnWet", "OnNotWet"),
        (Motion, "OnMotion", "OnNoMotion"),
        (Trigger, "OnTriggerDown", "OnTriggerUp"),
        (AlternateTrigger, "OnAltTriggerDown", "OnAltTriggerUp"),
    ];
    for (input, on, off) in cases {
        let item = item(&format!(
            "stateName[1] = Yes; stateName[2] = No; stateTransition{off}[0] = no; stateTransition{on}[0] = yes;"
        ));
        assert_eq!(
            item.states[0].conditions,
            [(input, true, "Yes".into()), (input, false, "No".into())]
        );
    }
}

#[test]
fn unknown_choices_give_the_first_and_wild_numbers_are_clamped() {
    let set = read(&block(
        "Odd",
        "stateRecoil[0] = LightRecoil; stateRecoil[0] = \"\"; lightType = Disco;
         stateTimeoutValue[0] = -1; stateEnergyDrain[0] = -4; stateEmitterTime[0] = 1e999;
         offset = \"1e30 0 0\"; rotation = \"1e308 1e308 0 1e308\"; mass = 1e300;",
    ));
    let (item, state) = (&set.items[0], &set.items[0].states[0]);
    assert_eq!((state.recoil, item.light), (None, None));
    assert_eq!([state.timeout, state.drain, state.emitter_time], [0.0, 0.0, 86_400.0]);
    assert_warns(&set, "line 1", "Disco");
    assert_warns(&set, "line 2", "stateTimeoutValue[0] is out of range");
    assert_warns(&set, "line 3", "offset is out of range");
    Item::new(item.clone()).unwrap();
}

#[test]
fn states_keep_their_numbers_and_the_last_assignment_wins() {
    let item = item(
        "stateName[3] = Early; stateName[0] = First; stateName[1 + 2] = D; stateName = A;
         stateName[31] = Beyond; stateName[-1] = Before; stateName[\"02\"] = C; stateShockwave[6] = 1;
         armReady = true; className = Gun; CLASSNAME = Tool;",
    );
    assert_eq!(item.states, ["A", "", "C", "D"].map(ItemState::new));
    let extras = [("stateShockwave[6]", "1"), ("armReady", "1"), ("CLASSNAME", "Tool")];
    assert_eq!(item.extras, extras.map(|(name, text)| (name.into(), text.into())));
    assert_eq!(self::item("stateName[30] = Last;").states.len(), 31);
}

#[test]
fn an_undefined_target_leads_to_state_0_and_a_repeated_name_to_the_first() {
    let set = read(&block(
        "Thing",
        "stateName[2] = twin; stateName[1] = Twin; stateTransitionOnAmmo[0] = twin; stateTimeoutValue[1] = 1;
         stateTransitionOnTimeout[1] = \"2\";",
    ));
    let machine = Item::new(set.items[0].clone()).unwrap().machine().graphviz("");
    assert!(machine.contains("0 -> 1 ") && machine.contains("1 -> 0 "), "{machine}");
    assert_warns(&set, "item.cs: line 2", "undefined state \"2\"");
    assert_warns(&set, "item.cs: line 1", "\"twin\" is unreachable");
}

#[test]
fn firing_scripts_spend_rounds_and_descriptions_make_sounds_loop() {
    let set = read(
        "datablock AudioDescription(Drone) { isLooping = true; };
         singleton SFXDescription(LoopOnce : Drone) { isLooping = false; };
         datablock AudioProfile(Hum) { description = Drone; };
         datablock SFXProfile(Bang) { description = LoopOnce; };
         datablock SFXProfile(Hiss) { description = AudioCloseLoop3D; };
         datablock ShapeBaseImageData(Thing) { stateFire[0] = true; stateScript[0] = onCharge;
            stateScript[1] = ONFIRE; stateScript[2] = onWetFire; stateScript[3] = onAltFire;
            stateSound[0] = Hum; stateSound[1] = Bang; stateSound[2] = Hiss; stateSound[3] = LoopLost; };",
    );
    let found: Vec<_> =
        set.items[0].states.iter().map(|state| (state.spends, state.sound_loops)).collect();
    assert_eq!(found, [(0, true), (1, false), (1, true), (1, false)]);
}

#[test]
fn whatever_surrounds_the_items_is_passed_over() {
    let set = read(
        r#"package Tweaks { function Armor::hit(%this, %by) { switch$ (%by.datablock) {
              case "a" or "b": echo("datablock ShapeBaseImageData(Quoted) {};"); default: %x = 5 %2; } } };
           new StaticShape(Post) { datablock = Pole; new Marker() { position = "0 0 0"; }; };
           datablock AITurretShapeData(Sentry) { stateName[0] = "Scan"; datablock = X; };
           datablock ParticleData(Spark : Unseen) { size = dice(); TypeF32 drag = $Unset; };
           echo("never closed); ) } # é
           if (!isObject(Wrapped)) { datablock ShapeBaseImageData(Wrapped) {}; }
           function late() { datablock ShapeBaseImageData(Deep) {}; }"#,
    );
    assert_eq!(names(&set), ["Wrapped", "Deep"]);
    assert!(complaints(&set).is_empty(), "{:?}", set.warnings);
}

#[test]
fn tribes_2_is_told_by_its_forms_and_lacks_the_later_conditions() {
    let base =
        block("Base", "useRemainderDT = 1; stateName[0] = A; stateTransitionOnMotion[0] = A;");
    let summary = |text: &str, classic| {
        let mut settings = TorqueSettings::default();
        settings.classic = classic;
        let item = try_read(text, &settings).unwrap().items.pop().unwrap();
        (item.classic, item.carries_remainder, item.states[0].conditions.len())
    };
    let (modern, classic) = ((false, true, 1), (true, false, 0));
    let outside = base.clone() + "datablock ShapeBaseImageData(Child) : Base {};";
    assert_eq!(summary(&base, None), modern);
    assert_eq!(summary(&base, Some(true)), classic);
    assert_eq!(summary(&outside, None), classic);
    assert_eq!(summary(&outside, Some(false)), modern);
    assert_eq!(summary(&(base.clone() + "datablock PlayerData(B) : A {};"), None), classic);
    let turret = base.replace("ShapeBase", "Turret");
    assert_eq!(summary(&turret, None), classic);
    assert_warns(&read(&turret), "line 1", "stateTransitionOnMotion[0] has no effect");
}

#[test]
fn parents_come_from_earlier_paths_then_exec_then_the_nearest_file() {
    let base = |mass: u32| format!("$Mass = {mass};") + &block("Base", "mass = $Mass;");
    let child = block("Child : Base", "");
    let folder = folder(&[
        ("game/weapons/child.cs", &child),
        (
            "game/weapons/runs.cs",
            &format!("exec(\"~/Shared/BASE.cs\"); exec(\"./runs.cs\"); {child}"),
        ),
        ("game/weapons/b.cs", &base(1)),
        ("game/weapons/c.cs", &base(2)),
        ("game/shared/base.cs", &base(3)),
        ("game/lone/child.cs", &child),
    ]);
    let masses = |names: &[&str]| -> Vec<f32> {
        load(&folder, names).unwrap().items.iter().map(|item| item.mass).collect()
    };
    assert_eq!(masses(&["game/weapons/c.cs", "game/weapons/child.cs"]), [2.0, 2.0]);
    assert_eq!(masses(&["game/weapons/runs.cs"]), [3.0]);
    assert_eq!(masses(&["game/weapons/runs.cs", "game/shared/base.cs"]), [3.0, 3.0]);
    assert_eq!(masses(&["game/weapons/child.cs"]), [1.0]);
    assert_eq!(masses(&["game/lone/child.cs"]), [3.0]);
    assert_warns(&load(&folder, &["game/lone/child.cs"]).unwrap(), "child.cs: line 1", "base.cs");
}

#[test]
fn a_file_that_is_only_searched_lends_a_block_and_changes_nothing_else() {
    let own = "$Size = 1;".to_owned()
        + &block("First", "mountPoint = 4;")
        + &block("Child : Middle", "size = $Size; price = Pickup.price;")
        + &block("Lost : Broken", "")
        + &block("Round : Ping", "");
    let lender = "$Size = 2;".to_owned()
        + &block("Middle : First", "mass = $Size;")
        + &block("First", "mountPoint = 9;")
        + &block("Ping : Pong", "");
    let folder = folder(&[
        ("own.cs", &own),
        ("a.cs", &(block("Pong : Ping", "") + &block("Broken", "mass = 1"))),
        ("lender.TSCRIPT", &lender),
        ("items/pickup.cs", "datablock ItemData(Pickup) { price = 30; };"),
    ]);
    let set = load(&folder, &["own.cs"]).unwrap();
    assert_eq!(names(&set), ["First", "Child"]);
    let child = &set.items[1];
    assert_eq!((&*set.items[0].mount, &*child.mount, child.mass), ("mount4", "mount4", 2.0));
    assert_eq!([extra(child, "size"), extra(child, "price")], [Some("1"), Some("30")]);
    assert_warns(&set, "a.cs: line 2", "expected `;`");
    assert_warns(&set, "own.cs: line 4", "parent Ping");
}

#[test]
fn a_gltf_file_of_the_same_name_stands_in_for_a_model() {
    let folder = folder(&[("mod/art/cut.glb", "glTF"), ("mod/scripts/old.dts", "")]);
    for name in ["art/Bow.GLB", "scripts/club.glb", "shapes/disc.glb", "art/own/pike.glb"] {
        write(&folder, &format!("mod/{name}"), Gltf::arm().glb());
    }
    write(&folder, "mod/scripts/text.gltf", Gltf::arm().text());
    let show = |body: &str| {
        write(&folder, "mod/scripts/item.cs", format!("\n{}", block("Thing", body)));
        load(&folder, &["mod/scripts/item.cs"]).unwrap()
    };
    for written in [
        "~/ART/bow.dts",
        "../art/bow.DAE",
        r"art\\bow.dts",
        "gone/Club.dts",
        "disc.dts",
        "./text.dts",
    ] {
        let set = show(&format!("shapeFile = \"{written}\";"));
        assert!(set.items[0].model.is_some(), "{:?}", set.warnings);
        assert_warns(&set, "item.cs: line 2", "stands in");
    }
    for (written, cause) in [
        ("./old.dts", "old.glb"),
        ("./art/bow.dts", "bow.glb"),
        ("~/art/cut.dts", "cut.glb: "),
        ("", "no shapeFile"),
    ] {
        let set = show(&format!("shapeFile = \"{written}\";"));
        assert!(set.items[0].model.is_none(), "{written}");
        assert_warns(&set, "item.cs: line 2", cause);
    }
    let set = show("shapeFile = \"./club.glb\"; shapeFileFP = \"./text.gltf\";");
    assert!(
        set.items[0].first_person_model.is_some() && set.warnings.is_empty(),
        "{:?}",
        set.warnings
    );

    // An inherited path is relative to the file that wrote it.
    write(&folder, "mod/art/own/base.cs", block("Base", "shapeFile = \"./pike.dts\";"));
    write(&folder, "mod/scripts/item.cs", block("Child : Base", ""));
    assert!(load(&folder, &["mod/scripts/item.cs"]).unwrap().items[0].model.is_some());
}

#[test]
fn a_malformed_datablock_is_an_error_with_its_file_and_line() {
    let cases = [
        ("(A) {\n mass = 1\n offset = 0;\n};", 3, "expected `;`"),
        ("(A) {\n\n shapeFile = \"a.dts;\n};", 4, "string is not closed"),
        ("(A) {\n mass = 1;\n", 3, "`}` to close the block of line 2"),
        ("(A) {\n mass = 1;\nfunction f() {}", 3, "`function` on line 4"),
        ("(A) {\n mass = 1;\ndatablock ItemData(B) {};", 3, "`}` to close"),
        ("(A) {\n}\n\nfunction f() {}", 3, "expected `;`"),
        ("(A)\n mass = 1;\n};", 2, "expected `{`"),
        ("(A {\n};", 2, "expected `)`"),
        ("(A) {\n stateName[0 = B;\n};", 3, "expected `]`"),
        ("(A) {\n mass = ;\n};", 3, "expected a value"),
        ("(A) {\n\n = 1;\n};", 4, "name of a field"),
        ("(A) {\n /* mass = 1;\n};", 3, "comment is never closed"),
    ];
    for (rest, line, cause) in cases {
        let text = format!("// one\ndatablock ShapeBaseImageData{rest}").replace('\n', "\r\n");
        let error = try_read(&text, &TorqueSettings::default()).unwrap_err();
        assert_eq!(
            (error.kind, &error.place),
            (LoadErrorKind::Malformed, &format!("line {line}")),
            "{error}"
        );
        assert!(error.path.ends_with("item.cs") && error.cause.contains(cause), "{error}");
    }
    let missing = load_items(&[Path::new("absent.cs")], &TorqueSettings::default());
    assert_eq!(missing.unwrap_err().kind, LoadErrorKind::Unreadable);
}

#[test]
fn scripts_that_nest_or_grow_without_end_are_stopped() {
    let cause = |text: &str| try_read(text, &TorqueSettings::default()).unwrap_err().cause;
    for opening in ["(", "- ", "f(", "$a[", "1 ? 1 : ", "$a = "] {
        assert!(
            cause(&block("A", &format!("mass = {}1;", opening.repeat(50_000)))).contains("nested")
        );
    }
    assert_eq!(item(&format!("mass = 0{};", " + 1".repeat(50_000))).mass, 50_000.0);

    let doubling = "$a = x;".to_owned() + &"$a = $a @ $a;".repeat(100);
    assert_warns(&read(&(doubling + &block("A", "label = $a;"))), "line 1", "16 KiB");

    let fields: String = (0..1000).map(|index| format!("label{index} = $a;")).collect();
    let children: String = (0..1000).map(|index| block(&format!("B{index} : A"), "")).collect();
    let wide = format!("$a = {};", "x".repeat(10_000)) + &block("A", &fields) + &children;
    assert!(cause(&wide).contains("128 MiB"));

    let chain: String =
        (0..5000).map(|index| block(&format!("C{index} : C{}", index + 1), "")).collect();
    let folder = folder(&[("chain.cs", &chain), ("item.cs", &block("A : C0", ""))]);
    assert_warns(&load(&folder, &["item.cs"]).unwrap(), "item.cs: line 1", "parent C0");
}

#[test]
fn cut_and_garbled_scripts_load_or_give_a_line() {
    let (folder, mut random, mut outcomes) = (folder(&[]), Random(7), [0; 2]);
    let marks = b"\"'\\/*{}()[];:$%@.-e0x\n\xe9\0";
    for round in 0..SLING.len() + 2000 {
        let mut bytes = SLING.as_bytes()[..round.min(SLING.len())].to_vec();
        for _ in 0..if round < SLING.len() { 0 } else { 1 + random.below(4) } {
            let at = random.below(bytes.len());
            match random.below(3) {
                0 => bytes[at] = random.word() as u8,
                1 => bytes.insert(at, marks[random.below(marks.len())]),
                _ => drop(bytes.drain(at..bytes.len().min(at + random.below(20)))),
            }
        }
        write(&folder, "item.cs", bytes);
        let loaded = load(&folder, &["item.cs"]);
        outcomes[usize::from(loaded.is_ok())] += 1;
        match loaded {
            Ok(set) => set.items.into_iter().for_each(|item| drop(Item::new(item).unwrap())),
            Err(error) => assert!(error.place.starts_with("line "), "{error}"),
        }
    }
    assert!(outcomes.iter().all(|&count| count > 300), "{outcomes:?}");
}

#[cfg(feature = "command")]
mod inspect {
    use serde_json::json as value;

    use super::{SLING, block, folder};
    use crate::command::{json, teem};

    #[test]
    fn lists_the_named_states_and_warns_of_what_looks_wrong() {
        let spinner = block(
            "Spinner",
            "mountPoint = $Slot; stateName[0] = A; stateName[1] = B; stateTimeoutValue[1] = 1;
             stateTransitionOnAmmo[0] = B; stateTransitionOnAmmo[1] = A;",
        );
        let folder = folder(&[("sling.CS", SLING), ("spin.tscript", &spinner), ("none.cs", "")]);
        let report = json(folder.path(), "inspect sling.CS");
        assert_eq!([&report["format"], &report["items"][0]["name"]], ["torque", "Sling"]);
        assert_eq!(report["items"][0]["states"], value!(["Rest", "Whirl", "Throw", "Tangled"]));
        assert_eq!(
            report["warnings"][1],
            "sling.CS: line 3: Sling: state \"Tangled\" is unreachable"
        );

        // Only the classic engine passes through a state that waits.
        let has_loop = |report: &serde_json::Value| {
            report["warnings"]
                .to_string()
                .contains(r#"line 1: Spinner: states \"A\", \"B\" form a zero-time loop"#)
        };
        assert!(!has_loop(&json(folder.path(), "inspect spin.tscript")));
        let report = json(folder.path(), "inspect spin.tscript --classic --global Slot=2");
        assert!(has_loop(&report), "{report}");
        assert_eq!(report["items"][0]["mount"], "mount2");

        let report = json(folder.path(), "inspect none.cs");
        assert!(
            report["items"] == value!([]) && report["warnings"][0].to_string().contains("no items")
        );
    }

    #[test]
    fn prints_the_machine_and_writes_one_graph() {
        let pair = SLING.to_owned() + &block("Spare : Sling", "");
        let folder = folder(&[("sling.cs", SLING), ("pair.cs", &pair)]);
        let printed = teem(folder.path(), "inspect sling.cs --graphviz out.dot").assert().success();
        let printed = String::from_utf8_lossy(&printed.get_output().stdout);
        for part in
            ["trigger → Whirl", "0.5 s; timeout → Throw", "looping sound Whirr", "script onFire"]
        {
            assert!(printed.contains(part), "{printed}");
        }
        let graph = || std::fs::read_to_string(folder.path().join("out.dot")).unwrap();
        assert!(
            graph().starts_with("digraph \"Sling\" {")
                && graph().contains("1 -> 4 [label=\"timeout\"]")
        );

        teem(folder.path(), "inspect pair.cs --graphviz out.dot").assert().success();
        let count = |part| graph().matches(part).count();
        assert_eq!(
            ["digraph", "subgraph", "->", "machine1_1 -> machine1_4"].map(count),
            [1, 2, 6, 1]
        );
    }

    #[test]
    fn bad_input_is_status_2_and_writes_nothing() {
        let folder = folder(&[("sling.cs", SLING), ("cut.cs", &SLING[..150])]);
        for (arguments, cause) in [
            ("cut.cs --graphviz out.dot", "cut.cs: line 5: "),
            ("sling.cs --graphviz absent/out.dot", "cannot write"),
            ("sling.cs --graphviz ./sling.cs", "would replace the file"),
            ("sling.cs --global =5", "HeadSlot=5"),
            ("plaza --classic", "are for .cs"),
        ] {
            let failed = teem(folder.path(), &format!("inspect {arguments}")).assert().code(2);
            let said = String::from_utf8_lossy(&failed.get_output().stderr);
            assert!(said.contains(cause), "{said}");
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
