use glam::{Vec2, Vec3, Vec3Swizzles};
use proptest::prelude::*;
use teem_table::Error;
use teem_table::random::Random;
use teem_table::testing::{assert_near, every_level, seeded};

use super::*;
use crate::level::geometry::distance_between;
use crate::level::{Mesh, Place};
use crate::{Ground, HeightField, Level};

fn rectangle([x, z]: [f32; 2], [width, depth]: [f32; 2]) -> Vec<[f32; 2]> {
    vec![[x, z], [x + width, z], [x + width, z + depth], [x, z + depth]]
}

fn with_radius(radius: f32) -> PathSettings {
    PathSettings { radius, ..PathSettings::default() }
}

fn clearance(level: &Level, path: &Path) -> f32 {
    let flat = |ends: &[[f32; 3]]| [0, 1].map(|end| Vec3::from(ends[end]).xz());
    let walls: Vec<[Vec2; 2]> = level.walls().map(|wall| flat(&wall)).collect();
    path.points
        .windows(2)
        .flat_map(|line| walls.iter().map(move |&wall| distance_between(flat(line), wall)))
        .fold(f32::MAX, f32::min)
}

#[test]
fn girth_decides_between_a_narrow_gap_and_a_long_way_round() {
    // The wall leaves 0.6 m at one side of the room, and 1.5 m at the other.
    let level = Level::from_outline(
        &rectangle([0.0, 0.0], [20.0, 12.0]),
        &[rectangle([9.0, 0.6], [1.0, 9.9])],
    )
    .unwrap();
    let path = |radius| level.path([2.0, 0.0, 1.0], [18.0, 0.0, 1.0], &with_radius(radius));
    assert!(path(0.28).unwrap().length < 16.2 && path(0.32).unwrap().length > 24.0);
    assert_eq!(path(0.8), Err(Error::NoPath));
    let limited = |search_limit| {
        level.path(
            [2.0, 0.0, 1.0],
            [18.0, 0.0, 1.0],
            &PathSettings { search_limit, ..with_radius(0.5) },
        )
    };
    assert!(limited(28.0).is_ok() && limited(24.0) == Err(Error::NoPath));
    assert!(matches!(
        level.path([9.5, 0.0, 5.0], [1.0; 3], &with_radius(0.0)),
        Err(Error::OffLevel { what: "the start", .. })
    ));
}

#[test]
fn cells_that_touch_at_a_corner_are_not_connected() {
    let level = Level::from_grid(2, &[true, false, false, true], 1.0).unwrap();
    assert_eq!(level.path([0.5, 0.0, 0.5], [1.5, 0.0, 1.5], &with_radius(0.0)), Err(Error::NoPath));
}

#[test]
fn a_path_goes_round_slow_terrain_and_follows_the_ground() {
    let mut field =
        HeightField::new(21, (0..21 * 21).map(|index| ((index % 21) as f32 * 0.5).sin()).collect());
    field.kinds = (0..400)
        .map(|cell| u8::from((7..13).contains(&(cell % 20)) && (6..14).contains(&(cell / 20))))
        .collect();
    let path = |mud: f32| {
        Level::from_height_field(&HeightField { speeds: vec![1.0, mud], ..field.clone() })
            .unwrap()
            .path([1.5, 0.0, 10.3], [18.5, 0.0, 10.3], &with_radius(0.2))
            .unwrap()
    };
    let widest =
        |path: &Path| path.points.iter().map(|point| (point[2] - 10.3).abs()).fold(0.0, f32::max);
    assert!(widest(&path(1.0)) < 0.3 && widest(&path(0.3)) > 3.5);
    path(1.0).points.windows(2).for_each(|pair| {
        assert_near((pair[0][1] + pair[1][1]) / 2.0, ((pair[0][0] + pair[1][0]) / 4.0).sin(), 0.1)
    });
}

#[test]
fn a_stage_of_endless_areas_is_refused() {
    let route = Route::new().to_nearest(std::iter::repeat(Area::default()));
    assert!(route.legs(0, None).unwrap_err().to_string().contains("more than"));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn paths_keep_their_radius_from_walls_and_random_points_can_be_reached(seed: u32, radius in 0.05..0.6_f32) {
        let mut random = Random(seed);
        let obstacle = |_| rectangle([0; 2].map(|_| random.between(3.0, 22.0)), [0; 2].map(|_| random.between(0.2, 5.0)));
        let level = Level::from_outline(&rectangle([0.0, 0.0], [30.0, 30.0]), &[0; 20].map(obstacle)).unwrap();
        let path = level.path([1.5, 0.0, 1.5], [28.5, 0.0, 28.5], &with_radius(radius)).unwrap();
        prop_assert!(clearance(&level, &path) >= 0.98 * radius, "{} for {radius}", clearance(&level, &path));

        let point = level.random_point([1.5, 0.0, 1.5], 2.0..=15.0, radius, seed.into()).unwrap();
        prop_assert!((2.0..=15.0).contains(&Vec3::from(point).distance(Vec3::new(1.5, 0.0, 1.5))));
        prop_assert!(level.clearance(point, radius).unwrap() >= radius && level.path([1.5, 0.0, 1.5], point, &with_radius(radius)).is_ok());
    }
}

/// What a search does, with no lanes, no landmarks and no order: it relaxes every gate until none falls.
fn plain_cost(mesh: &Mesh, from: Place, to: Place) -> f32 {
    let ground = mesh.walkable();
    let gates = |triangle: u32, edge: usize| gates::searched(mesh.edge(triangle, edge));
    let sides = || {
        (0..mesh.triangles.len() as u32)
            .flat_map(|triangle| (0..3).map(move |edge| (triangle, edge)))
    };
    let mut costs = vec![[[f32::INFINITY; 4]; 3]; mesh.triangles.len()];
    // The least cost from a point of a triangle, by any edge but one.
    let onward = |costs: &[[[f32; 4]; 3]], triangle: u32, point: Vec2, entry: usize| {
        let toll = ground.toll(triangle);
        let direct = (triangle == to.triangle).then(|| point.distance(to.point) * toll);
        let by = |edge: usize| {
            search::carry(point.into(), gates(triangle, edge), costs[triangle as usize][edge], toll)
                .0
        };
        (0..3).filter(|&edge| edge != entry).map(by).chain(direct).fold(f32::INFINITY, f32::min)
    };
    let mut has_fallen = true;
    while has_fallen {
        has_fallen = false;
        for (triangle, edge) in sides() {
            let Some((beyond, entry)) = mesh.across(triangle, edge) else { continue };
            for (gate, point) in gates(triangle, edge).into_iter().enumerate() {
                let cost = onward(&costs, beyond, point, entry);
                has_fallen |= cost < costs[triangle as usize][edge][gate] - 1e-3;
                costs[triangle as usize][edge][gate] = cost;
            }
        }
    }
    onward(&costs, from.triangle, from.point, usize::MAX)
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_search_matches_the_reference_at_every_level_and_landmarks_cost_it_little(seed: u32) {
        let mut random = Random(seed);
        let obstacle = |_| rectangle([0; 2].map(|_| random.between(3.0, 50.0)), [0; 2].map(|_| random.between(0.2, 6.0)));
        let level = Level::from_outline(&rectangle([0.0, 0.0], [60.0, 60.0]), &[0; 30].map(obstacle)).unwrap();
        let mud = Ground::new(Area::new([20.0, 0.0], [random.between(22.0, 40.0), 45.0])).speed(random.between(0.3, 2.0));
        let mesh = &*level.with_ground(&[mud]).unwrap().0;
        let [from, to] = [1.0, 59.0].map(|x| mesh.locate(Vec2::new(x, random.between(1.0, 59.0)), None, 0.01).unwrap());
        let terms = search::Terms { ground: mesh.walkable(), width: 0.0, pace: 1.0, flow: search::Flow::Inward };
        let cost = |level: teem_simd::Level, guide: Option<guide::Guide>| {
            let mut search = search::Search::default();
            search.begin(mesh, guide);
            search.plant_at(&terms, to);
            teem_simd::dispatch!(level, simd => while search.frontier() < search.best_exit(&terms, from).0 {
                search.step(simd, &terms);
            });
            (search.best_exit(&terms, from).0, search.nodes.len())
        };
        let expected = plain_cost(mesh, from, to);
        let guide = Some(guide::Guide::to(mesh, [from].into_iter()));
        let found = Vec::from_iter(every_level().map(|workers| [None, guide].map(|guide| cost(workers.level, guide))));
        let [(unguided_cost, unguided_nodes), (guided_cost, guided_nodes)] = found[0];
        prop_assert!(found.iter().all(|at_level| *at_level == found[0]));
        prop_assert!((unguided_cost - expected).abs() < 0.1, "{unguided_cost} for {expected}");
        prop_assert!(guided_cost < 1.03 * expected, "{guided_cost} for {expected}");
        prop_assert!(guided_nodes < unguided_nodes, "{guided_nodes} nodes for {unguided_nodes}");
    }
}
