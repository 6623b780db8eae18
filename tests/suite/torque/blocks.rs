//! Datablocks: their names and parents, and what surrounds them.

use teem::{Item, Recoil, TorqueSettings};

use super::{assert_warns, block, complaints, extra, names, read, try_read};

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
    assert_eq!(set.items[1].states[0].then.as_deref(), Some("Down"));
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
    assert_eq!(last.states[0].then.as_deref(), Some("b"));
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
        (item.classic, item.carry_remainder, item.states[0].conditions.len())
    };
    let modern = (false, true, 1);
    let classic = (true, false, 0);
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
