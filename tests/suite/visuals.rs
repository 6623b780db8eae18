//! Trees of looks, and sprites.

use teem::{Overrides, Poses, Scenario, Simulation, View, Visual, VisualTree};
use teem_table::random::Random;

use crate::scenario::refusal;
use crate::{folder_of, open, picture, run};

/// Each set draws its keys from `keys` different ones.
fn random_tree(random: &mut Random, depth: usize, keys: usize) -> Visual {
    if depth == 0 || random.below(6) == 0 {
        return Visual::leaf(random.below(500).to_string());
    }
    let property = ["a", "b", "c", "d", "e", "f", "@Layer", "@Frame"][random.below(8)];
    let prefix = if property == "@Layer" { "L" } else { ["", "key "][random.below(2)] };
    let children: Vec<_> = (0..=random.below(4))
        .map(|_| (format!("{prefix}{}", random.below(keys)), random_tree(random, depth - 1, keys)))
        .collect();
    Visual::set(property, children).unwrap()
}

#[test]
fn the_tables_choose_what_walking_the_tree_does() {
    const COUNT: usize = 2077;
    for seed in 0..60 {
        let mut random = Random::new(seed, 0);
        let keys = [3, 12][seed as usize % 2];
        let visual = random_tree(&mut random, 5, keys);
        let tree = VisualTree::new(&visual).unwrap();
        let mut value = |_| format!("{}{}", ["", "key "][random.below(2)], random.below(keys + 1));
        let values: Vec<Vec<String>> =
            tree.properties().map(|_| (0..COUNT).map(&mut value).collect()).collect();
        // A value that no key matches has code 0. Some get `u32::MAX`, which must choose the same.
        let code = |property, value: &String| {
            let code = tree.code(property, value);
            if code == 0 && value.len() > 2 { u32::MAX } else { code }
        };
        let columns: Vec<Vec<u32>> = values
            .iter()
            .enumerate()
            .map(|(property, values)| values.iter().map(|value| code(property, value)).collect())
            .collect();
        let mut leaves = Vec::new();
        tree.resolve(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), COUNT, &mut leaves)
            .unwrap();
        for row in 0..COUNT {
            let mut walked = Vec::new();
            visual.choose(
                &|name| {
                    Some(values[tree.properties().position(|known| known == name)?][row].as_str())
                },
                &mut walked,
            );
            let found: Vec<&String> = leaves[row..]
                .iter()
                .step_by(COUNT)
                .filter_map(|&leaf| tree.leaves().get(leaf as usize))
                .collect();
            assert_eq!(found, walked, "seed {seed}");
        }
    }
}

#[test]
fn only_an_exact_number_chooses_and_the_lowest_layer_is_on_top() {
    let numbered =
        Visual::set("n", ["3", "1", "2", "2.5"].map(|key| (key, Visual::leaf(key)))).unwrap();
    let tree = VisualTree::new(
        &Visual::set("@Layer", [("L2", numbered), ("L10", Visual::leaf("under"))]).unwrap(),
    )
    .unwrap();
    let codes =
        [2.0, 2.5, 2.25, 0.0, 4.0, -2.0, f64::NAN].map(|number| tree.code_of_number(0, number));
    let mut leaves = Vec::new();
    tree.resolve(&[&codes], 7, &mut leaves).unwrap();
    assert!(
        leaves[6..]
            .iter()
            .map(|&leaf| &tree.leaves()[leaf as usize])
            .eq(["under", "2", "2.5", "1", "1", "1", "1", "1"])
    );
    assert!(tree.resolve(&[&codes], 8, &mut leaves).is_err() && Visual::numbered("n", []).is_err());
}

#[test]
fn a_scenario_s_tree_tells_of_a_mistyped_property_and_of_the_line_of_an_empty_set() {
    let group =
        "[[group]]\npositions = [[0, 0]]\n[group.visual]\nby = 'actoin'\nidle = '#ff0000'\n";
    let warnings = crate::start(group).warnings();
    assert!(warnings[0].contains("\"actoin\"") && warnings[0].contains("action"), "{warnings:?}");
    let scenario =
        Scenario::parse(&format!("{group}[group.visual.walk]\nby = 'frame'"), "a.toml").unwrap();
    let error = Simulation::new(&scenario, &Overrides::default()).unwrap_err().to_string();
    assert!(error.contains("a.toml: line 6") && error.contains("empty"), "{error}");
}

#[test]
fn a_scenario_s_tree_chooses_parts_tints_and_billboards() {
    let scenario = "[[group]]\npositions = [[0, 0]]\ndelay = 1\ndirection = [0, 1]\ncharacter = 'GOSLING'\n\
        visual = [{ by = 'action', walk = 'tail', idle = 'bill' }, { by = 'action', walk = '#ff0000', idle = '' }]\n\
        [[group]]\npositions = [[5, 0]]\nvisual = { by = 'facing', list = ['front.bmp', 'side.bmp', 'back.bmp', 'side.bmp'] }";
    let scenario = scenario
        .replace("GOSLING", std::path::absolute("scenarios/gosling").unwrap().to_str().unwrap());
    let image = picture(image::ImageFormat::Bmp, [3, 2], |x, _| [x as u8, 9, 9]);
    let folder =
        folder_of(&[("a.toml", scenario.as_bytes()), ("front.bmp", &image), ("BACK.BMP", &image)]);
    let mut simulation = open(folder.path().join("a.toml"));
    let mut poses = Poses::default();
    for (hidden, tint) in [("tail", [255; 4]), ("bill", [255, 0, 0, 255])] {
        run(&mut simulation, 25);
        simulation.world().pose(&View::default(), &mut poses).unwrap();
        let [gosling, flat] = [0, 1].map(|index| poses.batches().nth(index).unwrap());
        let bits = gosling.character().part_bits(hidden).unwrap();
        assert_eq!(gosling.instances()[0].hidden_parts, bits);
        assert_eq!(gosling.instances()[0].tint, tint);
        assert_eq!(flat.instances()[0].hidden_parts, u32::MAX);
    }
    let seen = [[5.0, 1.0, 9.0], [9.0, 1.0, 0.0], [5.0, 1.0, -9.0]]
        .map(|eye| simulation.sprites(eye, 1.0).remove(0));
    assert_eq!(seen.each_ref().map(|batch| batch.sprites[0].picture), [0, 1, 2]);
    let ([width, _], pixels) = seen[0].atlas.pixels();
    let [left, top, ..] = seen[0].atlas.places()[2];
    assert_eq!([0, 1].map(|x| pixels[(4 * (top * width + left + x) + 3) as usize]), [0, 255]);
    assert!(
        matches!(&simulation.warnings()[..], [only] if only.contains("line 9: group 2") && only.contains("side.bmp"))
    );

    for (visual, expected) in [
        ("{ by = 'state' }", "line 3: group 1: the set for \"state\" is empty"),
        ("'hat'", "line 3: group 1: there is no part"),
    ] {
        let error = refusal(&format!("[[group]]\npositions = [[0, 0]]\nvisual = {visual}"));
        assert!(error.contains(expected), "{error}");
    }
}
