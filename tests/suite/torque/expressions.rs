//! Values, operators and globals.

use teem::TorqueSettings;

use super::{assert_warns, complaints, extra, item, read, try_read};

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        let item = item(&format!("result = {expression};"));
        assert_eq!(extra(&item, "result"), Some(*expected), "{expression}");
    }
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
    let flags = cases.map(|text| item(&format!("useEyeNode = {text};")).uses_eye_node);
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
