//! What the fields of an item and of its states become.

use teem::{Announcement, Item, ItemInput, ItemState, LightKind, Recoil, Spin};

use super::{assert_warns, block, item, read};
use crate::assert_close;

#[test]
fn offsets_and_rotations_are_converted_to_teem_s_axes() {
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
    assert!(item.animates_on_server && item.carry_remainder && item.checks_model);
    assert_eq!((item.minimum_energy, item.sound_limit, item.magazine), (Some(7.0), Some(2), None));
    assert_eq!((item.casing.as_deref(), item.shell_direction), (Some("Shell"), [-1.0, 0.0, 0.5]));
    assert_eq!((item.shell_scatter, item.shell_speed), (90_f32.to_radians(), 4.0));
    let light = item.light.unwrap();
    let shake = item.shake.unwrap();
    assert_eq!((light.kind, light.colour), (LightKind::Fire, [0.5, 0.25, 0.0, 1.0]));
    assert_eq!([light.radius, light.duration, light.brightness], [2.0, 0.25, 3.0]);
    assert_eq!([shake.frequency, shake.amplitude], [[1.0, 3.0, 2.0], [4.0, 6.0, 5.0]]);
    assert_eq!([shake.duration, shake.radius, shake.falloff], [2.0, 8.0, 9.0]);
    let extras = [("emap", "1"), ("accuFire", "1"), ("cloakable", "0")];
    assert_eq!(item.extras, extras.map(|(name, text)| (name.into(), text.into())));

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
        ("WaitForTimeout = 0", |state| state.interruptible = true),
        ("TransitionOnTimeout = s", |state| state.then = Some("S".into())),
        ("AllowImageChange = 0", |state| state.allows_change = false),
        ("LoadedFlag = Empty", |state| state.loaded = Some(false)),
        ("EnergyDrain = 3", |state| state.drain = 3.0),
        ("Fire = 1", |state| {
            state.announces = vec![Announcement::Fire];
            state.spends = 1;
        }),
        ("AlternateFire = 1", |state| state.announces = vec![Announcement::AlternateFire]),
        ("Reload = 1", |state| {
            state.announces = vec![Announcement::Reload];
            state.refills = true;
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
    let item = &set.items[0];
    let state = &set.items[0].states[0];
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
    let extras = [
        ("stateName[31]", "Beyond"),
        ("stateName[-1]", "Before"),
        ("stateShockwave[6]", "1"),
        ("armReady", "1"),
        ("CLASSNAME", "Tool"),
    ];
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
fn a_field_takes_effect_or_else_is_among_the_extras() {
    let text = "datablock ShapeBaseImageData(Gun) { firstPerson = false; accuFire = true; animateAllShapes = 0;
        cloakable = 1; emap = true; lightRadius = 4; stateName[0] = \"a\"; stateName[40] = \"b\";
        stateFire[5] = true; };";
    let item = &read(text).items[0];
    assert!(!item.shows_in_first_person);
    let mut extras: Vec<&str> = item.extras.iter().map(|(name, _)| name.as_str()).collect();
    extras.sort_unstable();
    assert_eq!(
        extras,
        [
            "accuFire",
            "animateAllShapes",
            "cloakable",
            "emap",
            "lightRadius",
            "stateFire[5]",
            "stateName[40]"
        ]
    );
}
