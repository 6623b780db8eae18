//! Scripts that are malformed, endless or garbled.

use std::path::Path;

use teem::{Item, LoadErrorKind, TorqueSettings, load_items};
use teem_table::random::Random;

use super::{SLING, assert_warns, block, item, load, read, try_read, write};
use crate::folder_of;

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
    let folder = folder_of(&[("chain.cs", &chain), ("item.cs", &block("A : C0", ""))]);
    assert_warns(&load(&folder, &["item.cs"]).unwrap(), "item.cs: line 1", "parent C0");
}

#[test]
fn cut_and_garbled_scripts_load_or_give_a_line() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = Random(7);
    let mut loaded = 0;
    let mut refused = 0;
    let marks = b"\"'\\/*{}()[];:$%@.-e0x\n\xe9\0";
    for round in 0..SLING.len() + 2000 {
        let mut bytes = SLING.as_bytes()[..round.min(SLING.len())].to_vec();
        // The first rounds cut the script at every length, and the rest garble the whole of it.
        let changes = if round < SLING.len() { 0 } else { 1 + random.below(4) };
        for _ in 0..changes {
            let at = random.below(bytes.len());
            match random.below(3) {
                0 => bytes[at] = random.word() as u8,
                1 => bytes.insert(at, marks[random.below(marks.len())]),
                _ => drop(bytes.drain(at..bytes.len().min(at + random.below(20)))),
            }
        }
        write(&folder, "item.cs", bytes);
        match load(&folder, &["item.cs"]) {
            Ok(set) => {
                loaded += 1;
                for settings in set.items {
                    Item::new(settings).unwrap();
                }
            }
            Err(error) => {
                refused += 1;
                assert!(error.place.starts_with("line "), "{error}");
            }
        }
    }
    assert!(loaded > 300 && refused > 300, "{loaded} loaded, {refused} refused");
}
