//! No way leads through a gap that is narrower than its body, however the level has been cut into triangles.

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem::levels::Ground;
use teem::{Area, Level, PathSettings, World, WorldSettings};
use teem_table::random::Random;

use super::random::{SIDE, seeds, slab};

type Line = [Vec2; 2];

fn nearest(point: Vec2, [from, to]: Line) -> Vec2 {
    from.lerp(to, ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0))
}

fn side([from, to]: Line, point: Vec2) -> f32 {
    (to - from).perp_dot(point - from)
}

fn cross(a: Line, b: Line) -> bool {
    side(a, b[0]) * side(a, b[1]) < 0.0 && side(b, a[0]) * side(b, a[1]) < 0.0
}

/// A level that open and closed barriers have cut into slivers, at `scale` times the usual size. All of it has a cost, so
/// its paths are the ways that walkers take.
fn cut_level(random: &mut Random, scale: f32) -> Level {
    let slab = |random: &mut Random| {
        Vec::from_iter(slab(random, 5.0).iter().map(|corner| corner.map(|metres| metres * scale)))
    };
    let side = SIDE * scale;
    let outline = [[0.0, 0.0], [side, 0.0], [side, side], [0.0, side]];
    let bare = Level::from_outline(&outline, &Vec::from_iter((0..50).map(|_| slab(random))));
    let everywhere = Ground::new(Area::new([-1.0; 2], [side + 1.0; 2])).cost(1.5);
    let mut settings = WorldSettings::default();
    settings.level = Some(bare.unwrap().with_ground(&[everywhere]).unwrap());
    let mut world = World::new(&settings).unwrap();
    for index in 0..80 {
        world.add_barrier(&slab(random), None, index % 3 > 0).unwrap();
    }
    world.level().unwrap().clone()
}

fn has_room(level: &Level, point: Vec2, radius: f32) -> bool {
    level.clearance([point.x, 0.0, point.y], radius).is_ok_and(|metres| metres >= 0.999 * radius)
}

/// The lines from a corner to a wall that have one of these lengths, and no other wall nearer to their middles.
fn gaps(level: &Level, lengths: std::ops::Range<f32>) -> Vec<Line> {
    let walls = Vec::from_iter(level.walls().map(|ends| ends.map(|end| Vec3::from(end).xz())));
    let pairs = walls.iter().flat_map(|own| walls.iter().map(|&other| (own[0], other)));
    let is_gap = |&[from, to]: &Line| {
        lengths.contains(&from.distance(to))
            && has_room(level, from.midpoint(to), from.distance(to) / 2.0)
    };
    pairs.map(|(corner, wall)| [corner, nearest(corner, wall)]).filter(is_gap).collect()
}

/// Whether the path between two random points, one on each side of a gap, goes through it. `None` if there is no path.
fn goes_through(level: &Level, gap: Line, radius: f32, random: &mut Random) -> Option<bool> {
    let mut spot = |sign: f32| {
        let offset = |_| Vec2::new(random.between(-4.0, 4.0), random.between(-4.0, 4.0)) * radius;
        let mut near = (0..50).map(offset).map(|offset| gap[0].midpoint(gap[1]) + offset);
        let point =
            near.find(|&own| side(gap, own) * sign > 0.0 && has_room(level, own, radius))?;
        Some([point.x, 0.0, point.y])
    };
    let mut settings = PathSettings::default();
    settings.radius = radius;
    let path = level.path(spot(1.0)?, spot(-1.0)?, &settings).ok()?;
    let lines = path.points.array_windows().map(|ends| ends.map(|end| Vec3::from(end).xz()));
    Some(lines.filter(|&line| cross(line, gap)).count() % 2 == 1)
}

#[test]
fn a_body_goes_round_a_gap_that_is_a_little_too_narrow_and_through_one_that_it_fits() {
    // At the larger scale, most gaps are longer than those that a level keeps a list of.
    for (scale, seed) in seeds().map(|seed| (1.0, seed)).chain([(8.0, 0)]) {
        let mut random = Random(seed);
        let level = cut_level(&mut random, scale);
        let mut paths_round = 0;
        let mut paths_through = 0;
        for gap in gaps(&level, 0.2 * scale..1.6 * scale) {
            let fitting = gap[0].distance(gap[1]) / 2.0;
            for share in [1.03, 1.1, 1.4] {
                let verdict = goes_through(&level, gap, share * fitting, &mut random);
                assert_ne!(verdict, Some(true), "seed {seed}: {share} times {gap:?}");
                paths_round += usize::from(verdict.is_some());
            }
            let verdict = goes_through(&level, gap, 0.9 * fitting, &mut random);
            paths_through += usize::from(verdict == Some(true));
        }
        assert!(paths_round > 50 && paths_through > 20, "{paths_round} and {paths_through}");
    }
}

#[test]
fn an_aisle_between_rows_of_crates_is_open_though_an_edge_runs_through_the_slits_on_both_sides() {
    let mut random = Random(1);
    let mut checked = 0;
    for layout in 0..100 {
        let outline = [[0.0, 0.0], [SIDE, 0.0], [SIDE, SIDE], [0.0, SIDE]];
        let everywhere = Ground::new(Area::new([-1.0; 2], [SIDE + 1.0; 2])).cost(1.5);
        let level = Level::from_outline(&outline, &[]).unwrap().with_ground(&[everywhere]).unwrap();
        // The aisle is laid square across one of the level's edges.
        let triangles = Vec::from_iter(level.triangles());
        let [from, to, _] =
            triangles[random.below(triangles.len())].map(|own| Vec3::from(own).xz());
        let middle = from.lerp(to, random.between(0.15, 0.85));
        if middle.min_element() < 5.0 || middle.max_element() > SIDE - 5.0 {
            continue;
        }
        let at = |x: f32, z: f32| middle + (to - from).normalize().rotate(Vec2::new(x, z));
        let mut settings = WorldSettings::default();
        settings.level = Some(level);
        let mut world = World::new(&settings).unwrap();
        for [x, z] in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
            let corners = [[0.4, 0.15], [1.2, 0.15], [1.2, 3.0], [0.4, 3.0]];
            let corners = corners.map(|corner| at(x * corner[0], z * corner[1]).to_array());
            world.add_barrier(&corners, None, true).unwrap();
        }
        let [start, end] = [-2.0, 2.0].map(|z| at(0.0, z)).map(|point| [point.x, 0.0, point.y]);
        let path = world.level().unwrap().path(start, end, &PathSettings::default()).unwrap();
        assert!(path.length < 4.1, "layout {layout}: {path:?}");
        checked += 1;
    }
    assert!(checked >= 10, "{checked}");
}
