//! Figures of spheres, and their keyframes.

use glam::{Mat4, Vec3};
use teem::{Character, CharacterSettings, Machine, Poses, Shape, Spawn, View, World, load_shape};

use crate::import::skin;
use crate::{assert_close, folder_of, tux_racer};

fn shape(text: impl AsRef<[u8]>) -> Result<Shape, teem::LoadError> {
    load_shape(folder_of(&[("shape.lst", text)]).path())
}

fn matrices(shape: &Shape, clip: Option<&str>, time: f32) -> Vec<Mat4> {
    shape.sphere_matrices(clip, time).unwrap().iter().map(Mat4::from_cols_array_2d).collect()
}

#[test]
fn one_line_and_prop_lines_spell_the_same_figure() {
    let fin = "*[cmd] create [node] fin [par] root [rot] 3 90 [trans] 0 1 0\n";
    let [single, spread] = [
        "*[cmd] prop [node] fin [scale] 0.5 0.25 0.25 [trans] 2 0 0 [vis] 6",
        "*[cmd] create [node] tip [par] fin\n*[cmd] prop [node] tip [trans] 2 0 0\n*[cmd] prop [node] tip [scale] 0.5 0.25 0.25\n*[cmd] prop [node] tip [vis] 6",
    ]
    .map(|rest| shape(format!("{fin}{rest}")).unwrap());
    let matrix = matrices(&single, None, 0.0)[0];
    assert_eq!(matrices(&spread, None, 0.0), [matrix]);
    assert_close(matrix.w_axis.truncate(), [0.0, 3.0, 0.0], 1e-6);
    assert_close(
        [0, 1, 2].map(|axis| matrix.row(axis).truncate().length()),
        [0.25, 0.5, 0.25],
        1e-6,
    );
    assert_eq!(single.model.parts()[0].triangles, 2 * 12 * 5);
}

#[test]
fn records_follow_the_rules_of_the_format_however_they_are_saved() {
    let text = "# note\n[material] 1 [mat] café [diff] 1 0 0\n*[node] 08 [par] 0 [order] 0\n\n#*[vis] 0\n945 [trans] 1 2 3 m # and\n\t[trans] 9 9 9\n \
        [rot] 0 0 90 [scale] 2 2 [vis] 2.4 [mat] café\n*[node]8[par]8[order]50[trans]0 0 1[vis]40[name] tête\n*[node] 9 [par] 8 [vis] 5";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    for bytes in
        [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), latin, utf16]
    {
        let shape = shape(bytes).unwrap();
        let parts: Vec<_> =
            shape.model.parts().into_iter().map(|part| (part.name, part.triangles)).collect();
        assert_eq!(
            (shape.node_count, parts),
            (3, vec![("node 8".into(), 24), ("tête".into(), 960)])
        );
        assert_close(matrices(&shape, None, 0.0)[1].w_axis.truncate(), [2.0, 2.0, 3.0], 1e-6);
        assert!(shape.model.warnings().is_empty());
    }
}

#[test]
fn a_mistake_gives_the_file_and_the_line() {
    for (text, expected) in [
        (
            "*[node] 1 [par] 0\n\n*[node] 2\n [par] 7",
            "shape.lst: line 4: the parent \"7\" has not been made yet",
        ),
        ("*[cmd] create [node] arm [par] trunk", "shape.lst: line 1: the parent \"trunk\""),
        ("*[cmd] create [node] arm [par] root\n*[cmd] prop [node] leg", "line 2: the node \"leg\""),
        ("*[cmd] create [node] arm [par] root [rot] 4 90", "line 1: [rot] starts with its axis"),
        ("*[node] 256 [par] 0", "line 1: the record needs a [node]"),
        ("*[node] 1 [par] 0 [order] 4445 [scale] 1e30 1e30 1e30 [vis] 3", "too large"),
        ("", "it has no nodes"),
    ] {
        let error = shape(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let ball = "*[material] 1 [mat] red\n*[node] 1 [par] 0 [order] 5 [vis] 3 [mat] rad";
    assert!(
        shape(ball).unwrap().model.warnings()[0]
            .contains("shape.lst: line 2: there is no material \"rad\"")
    );
    for (keys, expected) in [
        ("*[time] 1", "nod.lst: line 1: a clip needs"),
        ("*[time] 1\n*[time] -1\n*", "nod.lst: line 2: [time]"),
    ] {
        let error =
            load_shape(folder_of(&[("shape.lst", ball), ("nod.lst", keys)]).path()).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn keys_replace_a_joint_s_matrix_and_their_angles_do_not_wrap() {
    let figure = "*[cmd] create [node] left_shoulder [par] root [trans] 0 5 0 [rot] 1 30 [scale] 1 2 3\n*[cmd] prop [node] left_shoulder [rot] 3 40\n\
        *[cmd] create [node] hand [par] left_shoulder [trans] 1 0 0 [vis] 3";
    let folder = folder_of(&[
        ("char1.lst", figure),
        ("swing.lst", "*[time] 1\n*[time] 2\n*[time] 9 [sh] 360 0 [arm] 120 0 [pos] 0 0 4"),
    ]);
    let shape = load_shape(folder.path()).unwrap();
    let turn = |axis, degrees: f32| Mat4::from_axis_angle(axis, degrees.to_radians());
    let hand = Mat4::from_translation(Vec3::X);
    let rest = Mat4::from_translation(Vec3::Y * 5.0)
        * turn(Vec3::X, 30.0)
        * Mat4::from_scale(Vec3::new(1.0, 2.0, 3.0))
        * turn(Vec3::Z, 40.0);
    assert!(matrices(&shape, None, 0.0)[0].abs_diff_eq(rest * hand, 1e-5));
    assert_eq!(shape.model.clips()[0].duration, 3.0);
    for (time, share) in [(0.5, 0.0), (1.77, 0.385), (2.5, 0.75), (8.0, 1.0)] {
        let wanted = Mat4::from_translation(Vec3::Z * 4.0 * share)
            * turn(Vec3::Z, 360.0 * share)
            * turn(Vec3::Y, 120.0 * share)
            * hand;
        assert!(matrices(&shape, Some("swing"), time)[0].abs_diff_eq(wanted, 1e-4), "at {time}");
    }
}

/// The corners of the box round a character that has played an action for a time.
fn extent(character: &Character, action: Option<&str>, ticks: usize) -> [Vec3; 2] {
    let mut world = World::default();
    let mut poses = Poses::default();
    let kind = world.add_kind(character, &Machine::travel()).unwrap();
    let handle = world.spawn(kind, [Spawn::at([0.0; 3]).scale(1.0)]).unwrap()[0];
    if let Some(action) = action {
        world.animate(handle).unwrap().play_action(action).unwrap();
    }
    (0..ticks).for_each(|_| world.step(1.0 / 30.0).unwrap());
    world.pose(&View::default(), &mut poses).unwrap();
    let joints = poses.batches().next().unwrap().joints();
    let points =
        character.parts().flat_map(|part| part.vertices).map(|vertex| skin(vertex, joints));
    points.fold([Vec3::MAX, Vec3::MIN], |[min, max], point| [min.min(point), max.max(point)])
}

#[test]
fn the_gosling_stands_on_the_ground_and_has_a_measured_walk() {
    let gosling = Character::new(
        &teem::load_model("scenarios/gosling").unwrap(),
        &CharacterSettings::default(),
    )
    .unwrap();
    let walk = gosling.actions().iter().find(|action| action.name == "walk").unwrap();
    assert!((0.7..1.4).contains(&walk.natural_speed.unwrap()) && walk.fast, "{walk:?}");
    assert!(extent(&gosling, None, 1)[0].y.abs() < 0.01);
}

#[test]
#[ignore = "needs extremetuxracer-data"]
fn the_five_real_characters_have_their_counts_bounds_and_clips() {
    for (name, counts, bounds) in [
        ("tux", [84, 34, 15, 18], [-0.525, 0.665]),
        ("Trixi", [87, 36, 15, 20], [-0.525, 0.7182]),
        ("boris", [84, 34, 15, 18], [-0.525, 0.665]),
        ("samuel/shape.lst", [58, 26, 9, 12], [-0.6964, 0.7175]),
        ("beastie", [92, 40, 15, 18], [-0.525, 0.7795]),
    ] {
        let shape = load_shape(tux_racer("char").join(name)).unwrap();
        let casters = shape.spheres.iter().filter(|sphere| sphere.casts_shadow).count();
        assert_eq!(
            [shape.node_count, shape.spheres.len(), shape.model.joints().len(), casters],
            counts,
            "{name}"
        );
        // How far the spheres reach upwards, or downwards for a sign of -1.
        let reach = |sign: f32| {
            matrices(&shape, None, 0.0)
                .iter()
                .map(|matrix| sign * matrix.w_axis.y + matrix.row(1).truncate().length())
                .fold(0.0, f32::max)
        };
        assert_close([-reach(-1.0), reach(1.0), 0.0], [bounds[0], bounds[1], 0.0], 1e-4);
        for (clip, seconds) in
            [("start", 4.5), ("finish", 2.6), ("wonrace", 3.8), ("lostrace", 3.8)]
        {
            assert!(
                shape
                    .model
                    .clips()
                    .iter()
                    .any(|found| found.name == clip && (found.duration - seconds).abs() < 1e-5)
            );
        }
        let character = Character::new(&shape.model, &CharacterSettings::default()).unwrap();
        assert_eq!(character.joint_count(), counts[2] + 1);
        assert!(character.actions().iter().all(|action| action.fast), "{:?}", character.actions());
    }
}

#[test]
#[ignore = "needs extremetuxracer-data"]
fn tux_s_spheres_are_where_the_game_has_them() {
    let tux = load_shape(tux_racer("char/tux")).unwrap();
    for (clip, time, centres) in [
        (None, 0.0, [[0.0, 0.49, 0.049], [0.374, -0.0376, 0.0175], [0.1272, -0.497, 0.0349]]),
        (
            Some("start"),
            1.25,
            [[-0.576, 0.74, 1.0], [-0.5509, 0.2159, 0.6295], [-0.5991, -0.2487, 0.876]],
        ),
        (
            Some("wonrace"),
            2.75,
            [[-0.0072, 0.9584, -0.082], [0.3681, 0.8526, 0.209], [0.142, -0.0041, 0.1187]],
        ),
    ] {
        for (node, centre) in [15, 41, 77].into_iter().zip(centres) {
            let index = tux.spheres.iter().position(|sphere| sphere.node == node).unwrap();
            let found = matrices(&tux, clip, time)[index].w_axis.truncate();
            assert!(found.abs_diff_eq(centre.into(), 1e-4), "{clip:?}, node {node}: {found}");
        }
    }
    // In a crowd he starts behind his place, 0.31 m over `pos`, and faces the way that he will go.
    let mut settings = CharacterSettings::default();
    settings.actions.push(teem::Action::queued("start", "start").fades(0.0, 0.0));
    let [min, max] = extent(&Character::new(&tux.model, &settings).unwrap(), Some("start"), 91);
    assert!((min.y - 0.035).abs() < 0.01 && (min.z + max.z + 2.0).abs() < 0.2, "{min} to {max}");
}

#[test]
fn a_decimal_comma_and_an_indented_record_are_warned_of() {
    let text = "*[node] 1 [par] 0 [vis] 9 [order] 2 [scale] 0,3 0,3 0,3\n*[node] 2 [par] 1\n  *[node] 3 [par] 1";
    let folder = folder_of(&[("shape.lst", text)]);
    let warnings = teem::load_model(folder.path()).unwrap().warnings().join("\n");
    assert!(
        warnings.contains("line 1: [scale] has a comma")
            && warnings.contains("line 2: the record after"),
        "{warnings}"
    );
}
