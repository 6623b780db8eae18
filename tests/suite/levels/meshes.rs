//! A mesh's walls are where its file has them, and nobody starts where they should not be.

use glam::Vec2;
use teem::{Level, PathSettings};
use teem_navigation::testing::Soup;

use super::{bake, evacuate, start_on};

fn length(level: &Level, [x, z]: [f32; 2], [to_x, to_z]: [f32; 2], radius: f32) -> Option<f32> {
    let mut settings = PathSettings::default();
    settings.radius = radius;
    level.path([x, 0.0, z], [to_x, 0.0, to_z], &settings).ok().map(|path| path.length)
}

#[test]
fn a_plain_room_and_one_with_a_pillar_are_just_their_floors() {
    let mut soup = Soup::default();
    soup.floor([0.0; 2], [10.0, 8.0], 0.0);
    for [min, max] in [
        [[-0.3, -0.3], [10.3, 0.0]],
        [[-0.3, 8.0], [10.3, 8.3]],
        [[-0.3, 0.0], [0.0, 8.0]],
        [[10.0, 0.0], [10.3, 8.0]],
    ] {
        soup.block([min[0], 0.0, min[1]], [max[0], 2.8, max[1]]);
    }
    let area = |soup: &Soup| bake(soup).inventory().islands[0].area;
    assert!((area(&soup) - 80.0).abs() < 0.05);
    assert!((area(soup.block([3.0, 0.0, 6.0], [3.5, 3.0, 6.5])) - 79.75).abs() < 0.05);
}

#[test]
fn an_annex_gains_no_wall_and_a_thin_screen_is_not_lost() {
    let mut soup = Soup::default();
    soup.floor([0.0; 2], [10.0, 8.0], 0.0).floor([10.0, 0.0], [12.0, 4.0], 0.0).floor(
        [10.0, 4.0],
        [13.0, 8.0],
        0.0,
    );
    soup.block([6.19, 0.0, 1.65], [6.21, 2.0, 3.65]);
    let level = bake(&soup);
    assert_eq!(length(&level, [11.0, 0.5], [11.0, 7.0], 0.0), Some(6.5));
    assert!((length(&level, [5.2, 2.65], [7.2, 2.65], 0.2).unwrap() - 3.17).abs() < 0.03);
}

#[test]
fn large_ground_neither_lowers_a_fence_nor_narrows_a_door() {
    let mut fenced = Soup::default();
    fenced.floor([-200.0; 2], [200.0; 2], 0.0).block([0.0, 0.0, -200.0], [0.1, 1.1, 200.0]);
    assert_eq!(length(&bake(&fenced), [-5.0, 0.0], [5.0, 0.0], 0.25), None);

    let walls = [
        [[0.0, 0.0], [10.2, 0.2]],
        [[0.0, 8.0], [10.2, 8.2]],
        [[0.0, 0.0], [0.2, 8.2]],
        [[10.0, 0.0], [10.2, 3.6]],
        [[10.0, 4.6], [10.2, 8.2]],
    ];
    let people = "[[group]]\ncount = 100\narea = { min = [1, 1], max = [9, 7] }\nexits = [{ min = [13, 2], max = [14, 6] }]";
    let mut soup = Soup::default();
    soup.floor([-100.0; 2], [100.0; 2], 0.0);
    for [min, max] in walls {
        soup.block([min[0], 0.0, min[1]], [max[0], 3.0, max[1]]);
    }
    let obstacles =
        walls.map(|[min, max]| format!("{{ min = {min:?}, max = {max:?} }}")).join(", ");
    let outline = format!(
        "movement = 'pedestrian'\n[level]\noutline = {{ min = [-10, -11], max = [20, 19] }}\nobstacles = [{obstacles}]\n{people}"
    );
    let [on_mesh, on_outline] = [start_on(&soup, people), crate::start(&outline)]
        .map(|mut run| evacuate(&mut run, 150.0).seconds);
    assert!((on_mesh / on_outline - 1.0).abs() < 0.1, "{on_mesh} and {on_outline}");
}

/// A closed block, an open-topped one, one that is inside out, and a bench.
fn square() -> Soup {
    let mut soup = Soup::default();
    soup.block([2.0, 0.0, 2.0], [5.0, 3.0, 5.0])
        .0
        .iter_mut()
        .for_each(|corners| corners.swap(0, 1));
    soup.floor([0.0; 2], [20.0; 2], 0.0).block([6.0, 0.0, 6.0], [14.0, 6.0, 14.0]);
    soup.tube(teem_navigation::testing::rectangle([15.0; 2], [18.5; 2]), [0.0, 2.0]);
    soup.block([2.0, 0.0, 16.0], [8.0, 0.45, 17.0]);
    soup
}

#[test]
fn nobody_starts_inside_a_solid_on_a_roof_or_on_a_bench() {
    for area in ["{ min = [0, 0], max = [20, 20] }", "{ min = [0, 0, 0], max = [20, 0, 20] }"] {
        let mut simulation = start_on(
            &square(),
            &format!(
                "[[group]]\ncount = 200\narea = {area}\nexits = [{{ min = [0, 0], max = [1, 20] }}]"
            ),
        );
        assert!(simulation.positions().flatten().all(|position| position[1] == 0.0));
        evacuate(&mut simulation, 90.0);
    }
    assert_eq!(bake(&square()).ground([10.0, 10.0], None), None);
}

#[test]
fn those_who_are_put_on_a_roof_or_a_bench_start_there() {
    let heights = |place: &str| {
        let simulation = start_on(&square(), &format!("[[group]]\n{place}"));
        Vec::from_iter(simulation.positions().flatten().map(|position| position[1]))
    };
    assert_eq!(heights("count = 3\narea = { min = [0, 6, 0], max = [20, 6, 20] }"), [6.0; 3]);
    assert_eq!(heights("count = 3\narea = { min = [2, 16], max = [8, 17] }"), [0.45; 3]);
    assert_eq!(heights("positions = [[4, 16.5], [10, 6, 10]]"), [0.45, 6.0]);
}

/// A hall with something of a bench's height across it, between two values of z.
fn hall_with_bench([from, to]: [f32; 2]) -> Soup {
    let mut soup = Soup::default();
    soup.floor([0.0; 2], [20.0, 12.0], 0.0).block([10.0, 0.0, from], [10.5, 0.45, to]);
    soup
}

/// How many of a crowd are ever on the bench, until all have arrived.
fn climbers(bench: [f32; 2], movement: &str) -> usize {
    let keys = "[[group]]\ncount = 60\narea = { min = [0, 2], max = [7, 10] }\nexits = [{ min = [19, 0], max = [20, 12] }]";
    let folder = crate::folder_of(&[("hall.obj", hall_with_bench(bench).obj())]);
    let level = format!("[level]\nfile = {:?}", folder.path().join("hall.obj"));
    let mut simulation = crate::start(&format!("movement = '{movement}'\n{level}\n{keys}"));
    let mut have_climbed = [false; 60];
    crate::run_to_arrival(&mut simulation, 60.0, |simulation| {
        for (has_climbed, position) in have_climbed.iter_mut().zip(simulation.positions()) {
            *has_climbed |= position.is_some_and(|[_, height, _]| height > 0.2);
        }
    });
    have_climbed.iter().filter(|&&has_climbed| has_climbed).count()
}

#[test]
fn a_crowd_walks_round_a_bench_and_climbs_only_what_leaves_no_other_way() {
    for movement in ["game", "pedestrian"] {
        assert_eq!(climbers([4.0, 8.0], movement), 0);
        // The gap by the wall is too narrow for anyone.
        assert_eq!(climbers([0.2, 8.0], movement), 0);
        assert_eq!(climbers([0.0, 12.0], movement), 60);
    }
}

#[test]
fn a_sill_in_a_doorway_is_stepped_over_though_there_is_a_long_way_round() {
    let mut soup = Soup::default();
    soup.floor([0.0; 2], [20.0, 100.0], 0.0).block([10.0, 0.0, 2.0], [10.3, 0.3, 4.0]);
    soup.block([10.0, 0.0, 0.0], [10.3, 3.0, 2.0]).block([10.0, 0.0, 4.0], [10.3, 3.0, 95.0]);
    let keys = "[[group]]\npositions = [[8, 3]]\nexits = [{ min = [12, 2], max = [13, 4] }]";
    evacuate(&mut start_on(&soup, keys), 6.0);
}

#[test]
fn wanderers_cross_a_low_wall_that_spans_their_room() {
    let keys = "[[group]]\ncount = 20\narea = { min = [6, 0], max = [9, 12] }\nwander = { min = [0, 0], max = [20, 12] }";
    let mut simulation = start_on(&hall_with_bench([0.0, 12.0]), keys);
    crate::run(&mut simulation, 1500);
    assert!(crate::places(&simulation).iter().filter(|place| place.x > 10.5).count() >= 4);
}

#[test]
fn a_door_that_was_shut_for_a_while_sends_nobody_over_a_bench() {
    let keys = "[[barrier]]\npolygon = { min = [16, 0], max = [16.2, 12] }\ntoggle_at = [1]\n\
        [[group]]\ncount = 30\narea = { min = [0, 3], max = [6, 9] }\nexits = [{ min = [19, 0], max = [20, 12] }]";
    crate::run_to_arrival(&mut start_on(&hall_with_bench([4.0, 8.0]), keys), 60.0, |simulation| {
        assert!(simulation.positions().flatten().all(|[_, height, _]| height < 0.2));
    });
}

#[test]
fn a_bench_is_stepped_on_to_reach_it_to_leave_it_or_to_keep_a_direction() {
    let keys = "[[group]]\npositions = [[8, 5]]\ngoal = { min = [10.1, 4.5], max = [10.4, 5.5] }\n\
        [[group]]\npositions = [[10.25, 6.2]]\ngoal = { min = [0, 0], max = [6, 12] }\n\
        [[group]]\npositions = [[8, 7.5]]\ndirection = [1, 0]";
    let mut simulation = start_on(&hall_with_bench([4.0, 8.0]), keys);
    crate::run(&mut simulation, 180);
    let ends = Vec::from_iter(simulation.positions().flatten());
    assert!(ends[0][1] == 0.45 && ends[1][0] < 6.0 && ends[2][0] > 14.0, "{ends:?}");
}

#[test]
fn a_point_with_no_height_is_on_a_plateau_and_not_under_it() {
    let mut soup = Soup::default();
    soup.floor([-20.0; 2], [20.0; 2], 0.0)
        .block([0.0, 0.0, 0.0], [8.0, 3.0, 8.0])
        .ramp([-12.0, 0.0, 0.0], [0.0, 3.0, 3.0]);
    let level = bake(&soup);
    assert_eq!(
        [[4.0, 4.0], [-1.0, 1.0]].map(|point| level.ground(point, None).unwrap()[1]),
        [3.0, 0.0]
    );
}

#[test]
fn an_outline_whose_walls_miss_each_other_by_their_rounding_does_not_leak() {
    for angle in (1..40).map(|step| step as f32 * 0.157) {
        let place =
            |[x, z]: [f32; 2]| (Vec2::from_angle(angle).rotate(Vec2::new(x, z)) + 300.0).to_array();
        let rectangle = |[left, near]: [f32; 2], [right, far]: [f32; 2]| {
            [[left, near], [right, near], [right, far], [left, far]].map(place).to_vec()
        };
        let halves = [rectangle([4.0, 0.0], [4.1, 3.3]), rectangle([3.9, 3.3], [4.1, 8.0])];
        let level = Level::from_outline(&rectangle([0.0; 2], [10.0, 8.0]), &halves).unwrap();
        assert_eq!(level.inventory().islands.len(), 2, "{angle}");
    }
}

#[test]
fn a_start_over_two_wings_that_nothing_joins_fills_both() {
    let mut soup = Soup::default();
    soup.floor([0.0; 2], [20.0, 8.0], 0.0).block([11.0, 0.0, 0.0], [11.2, 3.0, 8.0]);
    let simulation =
        start_on(&soup, "[[group]]\ncount = 100\narea = { min = [0, 0], max = [20, 8] }");
    assert!(
        (30..60)
            .contains(&crate::places(&simulation).iter().filter(|place| place.x > 11.0).count())
    );
}
