//! A damaged file gives an error or a usable model, never a panic.

use serde_json::{Value, json};
use teem::{Character, CharacterSettings, LoadErrorKind, Machine, Poses, Spawn, View, World};
use teem_table::random::Random;

use crate::gltf_builder::Gltf;

/// Whether it loaded. If so, everything else is tried on it too.
fn survives(bytes: &[u8]) -> bool {
    let model = match teem::parse_gltf(bytes, "damaged.glb") {
        Ok(model) => model,
        Err(error) => {
            assert!(error.to_string().starts_with("damaged.glb: ") && !error.cause.is_empty());
            return false;
        }
    };
    let _ = model.joint_positions(Some("0"), 0.5);
    let mut world = World::default();
    let kind = world
        .add_kind(
            &Character::new(&model, &CharacterSettings::default()).unwrap(),
            &Machine::travel(),
        )
        .unwrap();
    world.spawn(kind, [Spawn::at([0.0; 3]).goal(teem::Goal::Direction([1.0, 0.0]))]).unwrap();
    world.step(0.5).unwrap();
    world.pose(&View::default(), &mut Poses::default()).unwrap();
    true
}

fn samples() -> Vec<Gltf> {
    vec![
        Gltf::arm(),
        #[cfg(feature = "meshopt")]
        crate::import::compressed_arm(),
    ]
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    for bytes in [Gltf::arm().glb(), Gltf::arm().text().into_bytes()] {
        assert!(survives(&bytes));
        assert!((0..bytes.len()).all(|length| !survives(&bytes[..length])));
    }
}

#[test]
fn garbled_bytes_never_panic() {
    let mut random = Random(1);
    for file in samples() {
        let garble = |round: &usize| {
            let mut bytes = file.glb();
            // Damage to the JSON seldom gets past the parser, so most goes to the binary chunk.
            let span = if round.is_multiple_of(4) { bytes.len() } else { file.binary.len() };
            for _ in 0..3 {
                let at = bytes.len() - 1 - random.below(span);
                bytes[at] = random.word() as u8;
            }
            survives(&bytes)
        };
        let loaded = (0..600).filter(garble).count();
        assert!(
            (1..600).contains(&loaded),
            "some must load and some be refused, but {loaded} loaded"
        );
    }
}

/// Adds the JSON pointer of everything within `value` to `found`.
fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                pointers(item, format!("{path}/{index}"), found);
            }
        }
        Value::Object(fields) => {
            for (key, item) in fields {
                pointers(item, format!("{path}/{key}"), found);
            }
        }
        _ => {}
    }
    if !path.is_empty() {
        found.push(path);
    }
}

#[test]
fn a_wrong_value_in_any_field_never_panics() {
    for file in samples() {
        let mut paths = Vec::new();
        let mut refused = 0;
        pointers(&file.json, String::new(), &mut paths);
        for path in &paths {
            for wrong in [
                json!(0),
                json!(3),
                json!(-1),
                json!(4_000_000_000_u32),
                json!(u64::MAX),
                json!(1e39),
                json!("x"),
                json!([]),
                json!({}),
                Value::Null,
            ] {
                let mut damaged = file.clone();
                *damaged.json.pointer_mut(path).unwrap() = wrong;
                refused += usize::from(!survives(&damaged.glb()));
            }
        }
        assert!(refused > 5 * paths.len());
    }
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let refusal = |change: &dyn Fn(&mut Gltf)| {
        let mut file = Gltf::arm();
        change(&mut file);
        file.try_load().unwrap_err()
    };
    let nan = refusal(&|file| file.binary[4..8].copy_from_slice(&f32::NAN.to_le_bytes()));
    assert_eq!(
        nan.to_string(),
        "made.glb: accessors[0], for POSITION of meshes[0].primitives[0]: item 0 is NaN or infinite"
    );
    assert!(
        refusal(&|file| file.json["nodes"][3]["children"] = json!([0])).cause.contains("cycle")
    );
    assert_eq!(
        refusal(&|file| file.json["nodes"][1]["scale"] = "big".into()).place,
        "nodes[1].scale"
    );
    assert!(
        refusal(&|file| file.animate(1, "scale", "LINEAR", &[1.0, 0.5], &[[1.0; 3]; 2]))
            .cause
            .contains("go back")
    );
    let buffer = |uri: &'static str| {
        refusal(&|file| file.json["buffers"] = json!([{ "byteLength": 1, "uri": uri }])).kind
    };
    assert_eq!(
        [buffer("absent.bin"), buffer("scheme://name/a.bin")],
        [LoadErrorKind::Unreadable, LoadErrorKind::Unsupported]
    );
}
