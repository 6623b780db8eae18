use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use teem_table::random::Random;
use teem_table::source::Source;
use teem_table::testing::assert_near;

use super::{Input, Rules, bake};
use crate::level::from_mesh;
use crate::level::geometry::distance_to_segment;
use crate::testing::{Plan, Soup, StairKind, Tower, rectangle};
use crate::{Level, PathSettings};

const RULES: Rules = Rules {
    step_height: 0.6,
    headroom: 1.8,
    max_slope: std::f32::consts::FRAC_PI_4,
    input: Input::Soup,
};

fn baked_by(soup: &Soup, rules: Rules) -> Level {
    from_mesh(bake(soup.0.clone(), &rules).unwrap(), Source::default())
}

fn baked(soup: &Soup) -> Level {
    baked_by(soup, RULES)
}

fn length(level: &Level, from: Vec2, to: Vec2, radius: f32) -> Option<f32> {
    let settings = PathSettings { radius, ..PathSettings::default() };
    Some(level.path(level.ground(from, None)?, level.ground(to, None)?, &settings).ok()?.length)
}

/// Metres of wall on the lowest floor.
fn perimeter(level: &Level) -> f32 {
    level.walls_on(0).map(|[from, to]| Vec3::from(from).xz().distance(Vec3::from(to).xz())).sum()
}

fn ground(half: f32) -> Soup {
    Soup::default().floor([-half; 2], [half; 2], 0.0).clone()
}

fn turned(angle: f32) -> impl Fn(Vec2) -> Vec2 + Copy {
    move |point| Vec2::from_angle(angle).rotate(point)
}

/// What is wrong with the level of one random building, beside that of its outline.
fn faults_of_building(seed: u64) -> Vec<String> {
    let mut random = Random::new(seed, 0);
    let plan =
        Plan::new(Vec2::new(random.between(8.0, 24.0), random.between(8.0, 20.0)), &mut random);
    let side = 30.0 * (2000.0_f32 / 30.0).powf(random.unit());
    let corner = (side - plan.size - 4.0) * Vec2::new(random.unit(), random.unit()) + 2.0;
    let angle = random.between(0.0, 6.3);
    let place = |point: Vec2| turned(angle)(point + corner - side / 2.0);
    let min = -corner;
    let max = side - corner;
    let mut soup = Soup::default();
    // Four tiles, which meet under the building with cracks between them.
    let crack = [0.0, 0.0, 0.002, 0.03][random.below(4)];
    let seam = plan.size * Vec2::new(random.unit(), random.unit());
    for [left, right] in [[min.x, seam.x], [seam.x + crack, max.x]] {
        for [near, far] in [[min.y, seam.y], [seam.y + crack, max.y]] {
            soup.block([left, -0.2, near], [right, 0.0, far]);
        }
    }
    plan.raise(0.0, &mut soup, &mut random);
    // A mirrored export has its faces inside out.
    if random.below(5) == 0 {
        soup.0.iter_mut().for_each(|corners| corners.swap(0, 1));
    }
    let level = baked(&soup.moved(place));
    let points = |corners: &[Vec2; 4]| corners.map(|corner| place(corner).to_array()).to_vec();
    let obstacles = Vec::from_iter(plan.walls.iter().map(points));
    let outline =
        Level::from_outline(&points(&rectangle(min.into(), max.into())), &obstacles).unwrap();

    let mut faults = Vec::new();
    let exact: Vec<[Vec2; 2]> =
        outline.walls().map(|ends| ends.map(|end| Vec3::from(end).xz())).collect();
    let mut point = || loop {
        let point = place((plan.size + 3.0) * Vec2::new(random.unit(), random.unit()) - 1.5);
        if outline.clearance([point.x, 0.0, point.y], 0.3) == Ok(0.3) {
            break point;
        }
    };
    for radius in [0.0, 0.2, 0.25, 0.0, 0.2, 0.25] {
        let from = point();
        let to = point();
        let lengths = [&level, &outline].map(|level| length(level, from, to, radius));
        let is_wrong = match lengths {
            [Some(found), Some(expected)] => (found / expected - 1.0).abs() > 0.01,
            [found, expected] => found != expected,
        };
        if is_wrong {
            faults.push(format!(
                "seed {seed}: from {from} to {to} with radius {radius}: {lengths:?}"
            ));
        }
    }
    // Each wall that a body can touch is one of the outline's.
    for (triangle, edge) in level.0.wall_edges() {
        let [from, to] = level.0.edge(triangle, edge);
        let middle = from.midpoint(to);
        let before = middle + (to - from).perp().normalize_or_zero() * 0.2;
        let is_touched = level.0.triangles[triangle as usize].island == 0
            && outline.clearance([before.x, 0.0, before.y], 0.15) == Ok(0.15);
        if is_touched && !exact.iter().any(|&wall| distance_to_segment(middle, wall) < 0.01) {
            faults.push(format!("seed {seed}: there is no wall from {from} to {to}"));
        }
    }
    faults
}

/// `TEEM_SEEDS` sets how many buildings.
#[test]
fn random_buildings_have_the_walls_and_the_paths_of_their_outlines() {
    let count = std::env::var("TEEM_SEEDS").map_or(40, |count| count.parse().unwrap());
    let faults: Vec<String> =
        (0..count).into_par_iter().flat_map_iter(faults_of_building).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn a_wall_with_one_side_blocks_from_both_and_its_corners_are_sealed() {
    for angle in [0.0, 0.4, 2.0] {
        let [a, b, c, d] = rectangle([-2.0; 2], [2.0; 2]);
        for corners in [[a, b, c, d], [d, c, b, a]] {
            let level = baked(&ground(5.0).tube(corners, [0.0, 2.0]).moved(turned(angle)));
            assert!(level.ground([0.0; 2], None).is_some());
            assert_eq!(length(&level, Vec2::ZERO, Vec2::X * 4.0, 0.0), None);
            assert_near(level.clearance([0.0; 3], 3.0).unwrap(), 2.0, 0.01);
        }
    }
}

#[test]
fn a_step_is_climbed_up_to_the_step_height_on_any_ground() {
    for (half, slope, step_height) in
        [(5.0, 0.0, 0.6), (900.0, 0.0, 0.3), (20.0, 0.5, 0.3), (20.0, 0.2, 0.1)]
    {
        for (height, is_climbed) in [(step_height - 0.01, true), (step_height + 0.01, false)] {
            let mut soup = ground(half);
            soup.block([-0.2, -0.5, -half], [0.2, height, half]);
            soup.0.as_flattened_mut().iter_mut().for_each(|point| point.y += slope * point.x);
            let level = baked_by(&soup.moved(turned(0.3)), Rules { step_height, ..RULES });
            let crossed = length(&level, Vec2::X * -3.0, Vec2::X * 3.0, 0.25);
            assert_eq!(crossed.is_some(), is_climbed, "{half} {slope} {height}");
        }
    }
}

#[test]
fn a_narrow_plinth_does_not_make_a_fence_a_stair() {
    let mut soup = ground(5.0);
    soup.block([-0.1, 0.0, -5.0], [0.1, 0.55, 5.0]).block([-0.04, 0.0, -5.0], [0.04, 1.1, 5.0]);
    assert_eq!(length(&baked(&soup), Vec2::X * -3.0, Vec2::X * 3.0, 0.25), None);
}

#[test]
fn what_hangs_lower_than_the_headroom_blocks() {
    for (height, is_clear) in [(1.79, false), (1.81, true)] {
        let level = baked(ground(5.0).block([-0.1, height, -5.0], [0.1, 2.5, 5.0]));
        assert_eq!(length(&level, Vec2::X * -3.0, Vec2::X * 3.0, 0.25).is_some(), is_clear);
    }
}

#[test]
fn tiles_with_cracks_and_uneven_tops_are_one_floor_with_no_wall_inside() {
    let mut random = Random(5);
    for (crack, angle) in [(0.0, 0.0), (0.001, 0.5), (0.01, 0.0), (0.04, 1.0), (0.09, 2.2)] {
        let mut soup = Soup::default();
        for (x, z) in (0..6).flat_map(|x| (0..6).map(move |z| (x as f32, z as f32))) {
            soup.floor(
                [x, z],
                [x + 1.0 - crack, z + 1.0 - crack],
                [0.0, 0.02, 0.2, 0.4][random.below(4)],
            );
        }
        assert_near(perimeter(&baked(&soup.moved(turned(angle)))), 4.0 * (6.0 - crack), 0.05);
    }
}

#[test]
fn a_steep_bevel_is_stepped_over_and_a_steep_bank_is_a_wall_from_its_foot() {
    let terraces = |height: f32| {
        let run = height / 2.0;
        let mut soup = Soup::default();
        soup.floor([-5.0, 0.0], [0.0, 4.0], 0.0).ramp([0.0; 3], [run, height, 4.0]).floor(
            [run, 0.0],
            [9.0, 4.0],
            height,
        );
        length(&baked(&soup), Vec2::new(-3.0, 2.0), Vec2::new(6.0, 2.0), 0.25)
    };
    assert!(terraces(0.5).is_some() && terraces(0.7).is_none());
    let level = baked(ground(5.0).ramp([1.0, 0.0, -5.0], [2.0, 2.0, 5.0]));
    assert_near(level.clearance([0.0; 3], 3.0).unwrap(), 1.0, 0.01);
}

#[test]
fn faces_that_look_down_are_ground_unless_they_are_the_backs_of_ceilings() {
    let mut soup = ground(5.0);
    soup.floor([-5.0; 2], [5.0; 2], 3.0).0.iter_mut().for_each(|corners| corners.swap(0, 1));
    let level = baked(&soup);
    assert_eq!(level.ground([1.0, 1.0], Some(3.0)), Some([1.0, 0.0, 1.0]));
}

#[test]
fn rough_hills_are_a_few_triangles_with_the_heights_of_the_mesh() {
    let soup = Soup::hills(40);
    let level = baked(&soup);
    assert!(level.triangles().count() < 20 && level.inventory().stairs.is_empty());
    for corners in &soup.0 {
        let middle = corners.iter().sum::<Vec3>() / 3.0;
        assert_near(level.ground(middle.xz(), None).unwrap()[1], middle.y, 1e-3);
    }
}

#[test]
fn every_flight_of_a_tower_is_found_whatever_it_is_made_of() {
    for seed in 0..24 {
        let mut random = Random::new(seed, 0);
        let tower = Tower::random(&mut random);
        let place = turned(random.between(0.0, 6.3));
        let level = baked(&tower.soup().floor([-20.0; 2], [20.0; 2], 0.0).moved(place));
        let inventory = level.inventory();
        let floors = Vec::from_iter(
            inventory.floors.iter().filter(|floor| !floor.is_roof).map(|floor| floor.height),
        );
        assert_eq!(
            floors,
            Vec::from_iter((0..tower.storeys).map(|storey| tower.height(storey))),
            "{tower:?}"
        );
        let is_spiral = tower.kind == StairKind::Spiral;
        assert_eq!(
            inventory.stairs.len(),
            (tower.storeys - 1) * if is_spiral { 1 } else { 2 },
            "{tower:?} {:?}",
            inventory.stairs
        );
        if !is_spiral {
            for stairs in inventory.stairs.iter() {
                assert_near(stairs.slope.tan(), tower.riser / tower.going, 0.02);
            }
        }
        let [from, to] = [0.0, tower.height(tower.storeys - 1)]
            .map(|height| level.ground(place(Vec2::ONE), Some(height)).unwrap());
        assert!(level.path(from, to, &PathSettings::default()).is_ok(), "{tower:?}");
    }
}

#[test]
fn a_navigation_mesh_keeps_its_edges_or_grows_back_by_its_radius() {
    // Two rooms and a door of 0.9 m, kept 0.3 m from the walls. The parts share no corners.
    let mut soup = Soup::default();
    soup.floor([0.3, 0.3], [4.7, 4.7], 0.05).floor([4.7, 2.3], [5.4, 2.6], 0.1).floor(
        [5.4, 0.3],
        [9.7, 4.7],
        0.05,
    );
    let grown = |radius: f32| baked_by(&soup, Rules { input: Input::Navigation(radius), ..RULES });
    let through_door = |level: &Level, radius: f32| {
        length(level, Vec2::new(4.0, 0.8), Vec2::new(6.0, 0.8), radius)
    };

    let level = grown(0.0);
    assert!(through_door(&level, 0.1).is_some() && through_door(&level, 0.25).is_none());
    assert_near(level.bounds()[0][0], 0.3, 0.002);

    let level = grown(0.3);
    let edge = level.bounds()[0][0];
    let way = through_door(&level, 0.25);
    assert!(edge < 0.01 && way.unwrap() > 3.5, "{edge} {way:?}");
}

#[test]
fn a_mesh_with_nothing_to_walk_on_is_refused_with_the_place_and_the_cause() {
    let refusal = |soup: &Soup| bake(soup.0.clone(), &RULES).unwrap_err().to_string();
    let upright = refusal(Soup::default().screen([Vec2::ZERO, Vec2::X * 9.0], [0.0, 6.0]));
    assert!(
        upright.contains("steeper than max_slope")
            && upright.contains("[3.00, 4.00, 0.00]")
            && upright.contains("+Z up"),
        "{upright}"
    );
    let tiny = refusal(&ground(0.05));
    assert!(tiny.contains("too narrow") && tiny.contains("0.10 × 0.00 × 0.10 m"), "{tiny}");
    assert!(refusal(&Soup::default()).contains("no triangle"));
    assert!(refusal(&ground(3e4)).contains("[-30000.0, 0.0, -30000.0]"));
}

#[test]
fn triangles_thrown_at_random_bake_to_a_mesh_that_hangs_together() {
    for seed in 0..30 {
        let mut random = Random::new(seed, 0);
        let mut soup = ground(6.0);
        let snap = [1e-6, 0.25][random.below(2)];
        for _ in 0..60 {
            let middle = Vec3::new(
                random.between(-6.0, 6.0),
                random.between(0.0, 1.0),
                random.between(-6.0, 6.0),
            );
            let mut corner = || {
                middle
                    + Vec3::new(
                        random.between(-2.0, 2.0),
                        random.between(-0.5, 0.5),
                        random.between(-2.0, 2.0),
                    )
            };
            soup.0
                .push([corner(), corner(), corner()].map(|corner| (corner / snap).round() * snap));
        }
        let level = baked(&soup);
        let mesh = &level.0;
        for (triangle, edge) in crate::level::adjacency::sides_of(0..mesh.triangles.len() as u32) {
            let Some((other, entry)) = mesh.twin(triangle, edge) else { continue };
            let [from, to] = mesh.edge(triangle, edge);
            assert_eq!(
                (mesh.edge(other, entry), mesh.twin(other, entry)),
                ([to, from], Some((triangle, edge)))
            );
            let [own, beyond] = [triangle, other].map(|triangle| {
                mesh.height(crate::level::Place { triangle, point: from.midpoint(to) })
            });
            assert!((own - beyond).abs() < 0.61, "seed {seed}: {own} and {beyond} at {from}");
        }
    }
}

#[test]
fn the_inside_of_a_solid_on_a_slope_is_no_floor() {
    let mut soup = Soup::default();
    soup.ramp([-40.0, -4.0, -40.0], [40.0, 4.0, 40.0]).block([-5.0, -2.0, -5.0], [5.0, 6.0, 5.0]);
    assert_eq!(baked(&soup).ground([1.0, 1.0], None), None);
}

/// A floor, 16 treads that `tread` makes from the corner and the height of each, and a landing.
fn flight(mut tread: impl FnMut(&mut Soup, f32, f32)) -> Soup {
    let mut soup = ground(12.0);
    (0..16).for_each(|step| tread(&mut soup, step as f32 * 0.28, (step + 1) as f32 * 0.175));
    soup.block([4.48, 2.775, -2.0], [9.0, 2.975, 3.0]).clone()
}

#[test]
fn worn_treads_are_one_flight() {
    for seed in 0..20 {
        let mut random = Random::new(seed, 0);
        let soup = flight(|soup, x, height| {
            let corners = rectangle([x, 0.0], [x + 0.28, 1.5]);
            soup.quad(
                corners.map(|at| Vec3::new(at.x, height + random.between(-0.015, 0.015), at.y)),
            );
            soup.screen([corners[0], corners[1]], [height - 0.19, height]);
        });
        let stairs = baked(&soup.moved(turned(seed as f32))).inventory().stairs.clone();
        assert_eq!(stairs.len(), 1, "seed {seed}: {stairs:?}");
        assert_near(stairs[0].area, 16.0 * 0.28 * 1.5, 0.1);
        assert_near(stairs[0].slope.tan(), 0.175 / 0.28, 0.04);
    }
}

#[test]
fn nobody_drops_from_a_stringer_by_more_than_a_riser() {
    let mut soup = flight(|soup, x, height| _ = soup.block([x, 0.0, 0.0], [x + 0.28, height, 1.5]));
    for z in [-0.15, 1.5] {
        soup.ramp([-0.3, 0.0, z], [4.48, 3.0, z + 0.15]);
    }
    let level = baked(&soup);
    let mesh = &level.0;
    assert_eq!(level.inventory().stairs.len(), 1);
    for (triangle, edge) in crate::level::adjacency::sides_of(0..mesh.triangles.len() as u32) {
        let Some((other, _)) = mesh.across(triangle, edge) else { continue };
        for point in mesh.edge(triangle, edge) {
            let heights = [triangle, other]
                .map(|triangle| mesh.height(crate::level::Place { triangle, point }));
            assert_near(heights[0], heights[1], 0.2);
        }
    }
}

#[test]
fn a_mesh_on_its_side_and_a_room_that_is_too_low_get_warnings() {
    let mut room = Soup::default();
    room.block([0.0, -0.2, 0.0], [20.0, 0.0, 10.0]);
    room.block([0.0; 3], [20.0, 3.0, 0.2]).block([0.0, 0.0, 9.8], [20.0, 3.0, 10.0]);
    assert!(baked(&room).warnings().is_empty());
    let mut lying = room.clone();
    lying.0.as_flattened_mut().iter_mut().for_each(|at| *at = Vec3::new(at.x, -at.z, at.y));
    assert!(baked(&lying).warnings()[0].contains("+Z up"));

    let ceiling = |height: f32| {
        let level = baked(ground(5.0).block([-5.0, height, -5.0], [5.0, height + 0.2, 5.0]));
        level.warnings().to_vec()
    };
    assert!(ceiling(1.85).is_empty());
    assert!(ceiling(1.7)[0].contains("1.90 m over ground that lacks the headroom"));
}

#[test]
fn boxes_have_the_same_walls_whether_or_not_their_faces_pair_up() {
    let mut random = Random(3);
    let mut soup = Soup::default();
    soup.ramp([-3.0, -0.6, -3.0], [23.0, 0.9, 19.0]);
    Plan::new(Vec2::new(20.0, 16.0), &mut random).raise(0.0, &mut soup, &mut random);
    let whole = soup.moved(turned(0.7));
    let halves = |&[a, b, c]: &[Vec3; 3]| [[a, a.midpoint(b), c], [a.midpoint(b), b, c]];
    let split = Soup(whole.0.iter().flat_map(halves).collect());
    let [whole, split] = [whole, split].map(|soup| baked(&soup).inventory().islands[0].area);
    assert_near(whole, split, 0.05);
}
