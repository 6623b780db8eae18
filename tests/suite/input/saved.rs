//! However a file was saved or named, it gives what the clean one does.

use std::path::Path;

use serde_json::json;

use super::files::{Copies, SAMPLES, read};
use crate::gltf_builder::Gltf;
use crate::{folder_of, open};

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

/// Each `1.0` as `1`, but for those in quotes.
fn without_points(text: &str) -> String {
    let mut plain = String::new();
    for (index, piece) in text.split(".0").enumerate() {
        let is_whole = plain.ends_with(|last: char| last.is_ascii_digit())
            && !piece.starts_with(|next: char| next.is_ascii_digit() || next == '"');
        if index > 0 && !is_whole {
            plain.push_str(".0");
        }
        plain.push_str(piece);
    }
    plain
}

fn variants(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = text.replace('\n', "\r\n");
    let western: Option<Vec<u8>> = text.chars().map(|letter| letter.try_into().ok()).collect();
    let tabs = text.replace("    ", "\t").replace(" = ", "\t=\t").replace("] ", "]\t");
    vec![
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("CRLF", windows.clone().into()),
        ("CR", text.replace('\n', "\r").into()),
        ("UTF-16 from Windows", utf16(&format!("\u{feff}{windows}"), u16::to_le_bytes)),
        ("UTF-16, big-endian", utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
        ("Windows-1252", western.unwrap_or(text.into())),
        ("tabs", tabs.replace("\nv ", "\nv\t").replace("width 7", "width\t7").into()),
        ("spaces at the ends of lines", text.replace('\n', " \t\n").into()),
        ("blank lines", format!("\n\n{}\n\n", text.replace('\n', "\n\n")).into()),
        ("no final newline", text.trim_end().into()),
        ("1 for 1.0", without_points(text).into()),
    ]
}

#[test]
fn every_text_format_reads_the_same_however_it_was_saved() {
    let copies = Copies::new(".");
    let mut faults = Vec::new();
    let mut formats = 0;
    for sample in SAMPLES {
        let Ok(text) = String::from_utf8(copies.bytes(sample.file)) else { continue };
        let expected = copies.read(sample, text.as_bytes()).unwrap();
        formats += 1;
        for (how, bytes) in variants(&text) {
            match copies.read(sample, &bytes) {
                Ok(found) if found == expected => {}
                Ok(_) => faults.push(format!("{} with {how} is misread", sample.file)),
                Err(error) => faults.push(format!("{} with {how}: {error}", sample.file)),
            }
        }
    }
    assert!(faults.is_empty() && formats >= 19, "{faults:#?}");
}

#[test]
fn utf16_with_no_mark_is_refused_by_that_name() {
    let copies = Copies::new(".");
    for sample in SAMPLES {
        let Ok(text) = String::from_utf8(copies.bytes(sample.file)) else { continue };
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let said = copies.read(sample, &utf16(&text, order)).unwrap_err().to_string();
            assert!(said.contains("UTF-16 with no byte-order mark"), "{}: {said}", sample.file);
        }
    }
}

#[test]
fn names_in_an_old_code_page_are_read_as_they_were_typed() {
    let copies = Copies::new(".");
    let windows_1251 = b"\xd1\xed\xe5\xe6\xed\xe0\xff \xe3\xee\xf0\xea\xe0";
    let shift_jis = b"\x82\xe4\x82\xab\x82\xcc\x82\xe2\x82\xdc";
    let western = [
        "tête",
        "Gänsehügel",
        "à",
        "Ærø",
        "niño",
        "São João",
        "Über",
        "ÉTÉ",
        "25°",
        "© Åsa",
        "größe",
    ];
    let western = western.map(|name| (name.chars().map(|letter| letter as u8).collect(), name));
    let others = [(windows_1251.to_vec(), "Снежная горка"), (shift_jis.to_vec(), "ゆきのやま")];
    for (bytes, name) in others.into_iter().chain(western) {
        let record = [b"*[width] 10 [length] 20 [name] ", &bytes[..]].concat();
        let level = copies.with("tests/samples/slope/course.dim", &record, || {
            teem::load_course(copies.path("tests/samples/slope"), &Default::default()).unwrap()
        });
        assert_eq!(level.course().unwrap().name("en"), name);
    }
}

#[test]
fn a_unicode_minus_is_read_as_one_or_else_is_named() {
    let said = crate::scenario::refusal("[[group]]\npositions = [[−1, 0]]");
    assert!(said.contains("line 2") && said.contains("Unicode minus"), "{said}");
    let copies = Copies::new(".");
    let lenient = ["obj", "bigworld", "shape", "course"];
    for sample in SAMPLES.iter().filter(|sample| lenient.contains(&sample.parser)) {
        let Ok(text) = String::from_utf8(copies.bytes(sample.file)) else { continue };
        let typeset =
            copies.read(sample, text.replace(" -", " −").replace("−->", "-->").as_bytes());
        assert_eq!(typeset.unwrap(), copies.read(sample, text.as_bytes()).unwrap());
    }
}

#[test]
fn a_name_can_have_capitals_spaces_accents_and_a_percent_sign() {
    let copies = Copies::new(".");
    for sample in SAMPLES.iter().filter(|sample| sample.opened() == Path::new(sample.file)) {
        let clean = copies.path(sample.file);
        let extension = clean.extension().unwrap().to_ascii_uppercase();
        let odd = clean.with_file_name("Été à 100%").with_extension(extension);
        std::fs::copy(&clean, &odd).unwrap();
        // A capture's clip is named for its file.
        let stem = clean.file_stem().unwrap().to_str().unwrap();
        let found = read(sample.parser, &odd).unwrap().replace("Été à 100%", stem);
        assert_eq!(found, read(sample.parser, &clean).unwrap());
    }
}

#[test]
fn the_extras_of_a_gltf_file_can_be_of_any_type() {
    for extras in [json!("made by me"), json!(7), json!([1, 2])] {
        let mut arm = Gltf::arm();
        for owner in ["", "/asset", "/nodes/0", "/meshes/0", "/skins/0", "/animations/0"] {
            arm.json.pointer_mut(owner).unwrap()["extras"] = extras.clone();
        }
        assert_eq!(arm.try_load().unwrap().joints().len(), 2);
    }
}

/// Ways to write `the art/thé.EXTENSION`. One has its accent apart, as macOS stores it.
const SPELLINGS: [&str; 6] = [
    "the art/thé",
    "the art\\thé",
    ".\\THE ART\\Thé",
    "the%20art/th%C3%A9",
    "the art/the\u{301}",
    // What "\t" in double quotes comes to.
    "the art\thé",
];

#[test]
fn a_file_that_another_names_is_found_however_the_path_is_spelt() {
    let arm = Gltf::arm();
    for name in SPELLINGS {
        let mut apart = arm.json.clone();
        apart["buffers"] =
            json!([{ "byteLength": arm.binary.len(), "uri": format!("{name}.bin") }]);
        let scenario = format!(
            "level.file = '{name}.map'\n[[group]]\npositions = [[0.5, 0.5]]\ncharacter = '{name}.glb'"
        );
        let folder = folder_of(&[
            ("the art/thé.bin", arm.binary.clone()),
            ("the art/thé.glb", arm.glb()),
            ("the art/thé.map", include_bytes!("../../samples/rooms.map").into()),
            ("apart.gltf", apart.to_string().into()),
            ("scene.toml", scenario.into()),
        ]);
        assert_eq!(teem::load_gltf(folder.path().join("apart.gltf")).unwrap().joints().len(), 2);
        assert_eq!(open(folder.path().join("scene.toml")).files().count(), 2, "{name}");
    }
}

#[test]
fn a_file_that_names_an_address_is_refused_and_nothing_connects_to_it() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let arm = Gltf::arm();
    for name in [format!("http://{address}/a.glb"), format!("\\\\{address}\\share\\a.glb")] {
        let mut remote = arm.clone();
        remote.json["buffers"] = json!([{ "byteLength": arm.binary.len(), "uri": name }]);
        assert!(remote.try_load().unwrap_err().to_string().contains("nothing is fetched"));
        let scenario = format!("[[group]]\npositions = [[0, 0]]\ncharacter = '{name}'");
        assert!(crate::scenario::refusal(&scenario).contains("nothing is fetched"), "{name}");
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}
