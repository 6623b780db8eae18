//! A tree of three levels, with 224 leaves.

use criterion::Criterion;
use teem_table::random::Random;
use teem_world::{Visual, VisualTree};

use crate::{LARGE_CROWD, group, measure_in_turns, timed};

const MODES: [&str; 4] = ["standing", "walking", "flying", "falling"];

pub fn bench(criterion: &mut Criterion) {
    let steps = |mode, way| {
        Visual::numbered("step", (0..7).map(|step| Visual::leaf(format!("{mode}{way}{step}"))))
            .unwrap()
    };
    let ways = |mode| (mode, Visual::numbered("way", (0..8).map(|way| steps(mode, way))).unwrap());
    let visual = Visual::set("mode", MODES.map(ways)).unwrap();
    let tree = VisualTree::new(&visual).unwrap();
    let mut random = Random::new(0, 0);
    let numbers = ["1", "2", "3", "4", "5", "6", "7", "8"];
    // The walk has each entity's properties side by side, and as text already, which is the best that it can have.
    let entities: Vec<[(&str, &str); 3]> = (0..LARGE_CROWD)
        .map(|_| {
            [
                ("mode", MODES[random.below(4)]),
                ("way", numbers[random.below(8)]),
                ("step", numbers[random.below(7)]),
            ]
        })
        .collect();
    let columns = [0, 1, 2].map(|property| {
        entities.iter().map(|entity| tree.code(property, entity[property].1)).collect::<Vec<_>>()
    });
    let mut leaves = Vec::new();
    let mut names = Vec::new();
    measure_in_turns(&mut group(criterion, "visuals", LARGE_CROWD), ["tables", "walk"], 3, || {
        names.clear();
        let times = [
            timed(|| {
                tree.resolve(&columns.each_ref().map(Vec::as_slice), LARGE_CROWD, &mut leaves)
                    .unwrap()
            }),
            timed(|| {
                entities.iter().for_each(|entity| {
                    visual.choose(
                        &|name| Some(entity.iter().find(|own| own.0 == name)?.1),
                        &mut names,
                    )
                })
            }),
        ];
        assert_eq!(tree.leaves()[leaves[777] as usize], names[777]);
        times
    });
}
