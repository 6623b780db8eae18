//! Parents and models that are in other files.

use super::{assert_warns, block, extra, load, names, write};
use crate::folder_of;
use crate::gltf_builder::Gltf;

#[test]
fn parents_come_from_earlier_paths_then_exec_then_the_nearest_file() {
    let base = |mass: u32| format!("$Mass = {mass};") + &block("Base", "mass = $Mass;");
    let child = block("Child : Base", "");
    let folder = folder_of(&[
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
    let folder = folder_of::<&str>(&[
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
    let folder = folder_of(&[("mod/art/cut.glb", "glTF"), ("mod/scripts/old.dts", "")]);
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
