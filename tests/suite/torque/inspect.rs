//! `teem inspect` on scripts.

use serde_json::json as value;

use super::{SLING, block};
use crate::command::{json, refusal, teem};
use crate::folder_of;

#[test]
fn lists_the_named_states_and_warns_of_what_looks_wrong() {
    let spinner = block(
        "Spinner",
        "mountPoint = $Slot; stateName[0] = A; stateName[1] = B; stateTimeoutValue[1] = 1;
         stateTransitionOnAmmo[0] = B; stateTransitionOnAmmo[1] = A;",
    );
    let folder = folder_of(&[("sling.CS", SLING), ("spin.tscript", &spinner), ("none.cs", "")]);
    let report = json(folder.path(), "inspect sling.CS");
    assert_eq!([&report["format"], &report["items"][0]["name"]], ["torque", "Sling"]);
    assert_eq!(report["items"][0]["states"], value!(["Rest", "Whirl", "Throw", "Tangled"]));
    assert_eq!(report["warnings"][1], "sling.CS: line 3: Sling: state \"Tangled\" is unreachable");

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
    let folder = folder_of(&[("sling.cs", SLING), ("pair.cs", &pair)]);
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
    assert_eq!(["digraph", "subgraph", "->", "machine1_1 -> machine1_4"].map(count), [1, 2, 6, 1]);
}

#[test]
fn bad_input_is_status_2_and_writes_nothing() {
    let folder = folder_of(&[("sling.cs", SLING), ("cut.cs", &SLING[..150])]);
    for (arguments, cause) in [
        ("cut.cs --graphviz out.dot", "cut.cs: line 5: "),
        ("sling.cs --graphviz absent/out.dot", "cannot write"),
        ("sling.cs --graphviz ./sling.cs", "would replace a file that is read"),
        ("sling.cs --global =5", "HeadSlot=5"),
        ("plaza --classic", "are for .cs"),
    ] {
        let said = refusal(folder.path(), &format!("inspect {arguments}"));
        assert!(said.contains(cause), "{said}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
