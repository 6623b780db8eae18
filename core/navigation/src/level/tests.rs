use proptest::prelude::*;
use teem_table::random::Random;
use teem_table::testing::{assert_near, seeded};

use super::geometry::{Polygon, side};
use super::*;

fn square(x: f32, z: f32, size: f32) -> Vec<[f32; 2]> {
    vec![[x, z], [x + size, z], [x + size, z + size], [x, z + size]]
}

fn open_area(mesh: &Mesh) -> f32 {
    mesh.open_triangles()
        .map(|triangle| mesh.corners(triangle))
        .map(|[a, b, c]| side([a, b], c) / 2.0)
        .sum()
}

/// The `on_wall` of each open triangle, as text to compare.
fn wall_marks(mesh: &Mesh) -> String {
    let open = mesh.triangles.iter().filter(|triangle| !triangle.closed);
    format!("{:?}", Vec::from_iter(open.map(|triangle| triangle.on_wall)))
}

#[test]
fn an_outline_may_run_either_way_and_repeat_its_start_and_obstacles_may_overlap_anything() {
    let obstacles = [square(2.0, 2.0, 2.0), square(3.0, 3.0, 2.0), square(9.0, -1.0, 2.0)];
    let forwards = square(0.0, 0.0, 10.0);
    let backwards: Vec<_> = forwards.iter().chain(&forwards[..1]).rev().copied().collect();
    for outline in [forwards, backwards] {
        let level = Level::from_outline(&outline, &obstacles).unwrap();
        assert_near(open_area(&level.0), 92.0, 1e-3);
        assert_eq!(
            [[3.5, 3.5], [11.0, 5.0], [5.0, 8.0]].map(|point| level.ground(point, None)),
            [None, None, Some([5.0, 0.0, 8.0])]
        );
        assert_near(level.clearance([6.0, 0.0, 4.0], 3.0).unwrap(), 1.0, 1e-6);
    }
}

#[test]
fn bad_polygons_are_refused_with_the_cause() {
    let refusal = |outline: &[[f32; 2]], obstacles: &[_]| {
        Level::from_outline(outline, obstacles).unwrap_err().to_string()
    };
    assert!(
        refusal(&[[0.0, 0.0], [4.0, 4.0], [4.0, 0.0], [0.0, 4.0]], &[])
            .starts_with("the outline crosses itself")
    );
    assert!(refusal(&[[0.0, 0.0], [1.0, 0.0], [2.0, 0.0]], &[]).contains("encloses nothing"));
    assert!(refusal(&square(0.0, 0.0, 3e4), &[]).contains("20000"));
    assert!(
        refusal(&square(0.0, 0.0, 4.0), &[square(f32::NAN, 0.0, 1.0)])
            .contains("obstacle 1 is NaN")
    );
    assert!(refusal(&square(0.0, 0.0, 4.0), &[square(-1.0, -1.0, 6.0)]).contains("0 walkable"));
}

#[test]
fn a_height_field_has_ground_except_where_it_is_steep_or_blocked() {
    let mut field = HeightField::new(4, [0.0, 0.5, 0.5, 9.0].repeat(3));
    field.kinds = vec![0, 0, 0, 1, 0, 0];
    field.speeds = vec![1.0, 0.0];
    let level = Level::from_height_field(&field).unwrap();
    assert_eq!(
        [[0.5, 0.5], [2.5, 0.5], [0.5, 1.5]].map(|point| level.ground(point, None)),
        [Some([0.5, 0.25, 0.5]), None, None]
    );
}

#[test]
fn walls_that_cross_without_end_are_refused() {
    let bar = |at: f32| vec![[at, 0.0], [at + 0.5, 0.0], [at + 0.5, 300.0], [at, 300.0]];
    let along = (1..260).map(|at| bar(at as f32));
    let across = along.clone().map(|bar| bar.iter().map(|&[x, z]| [z, x]).collect());
    let lattice: Vec<_> = along.chain(across).collect();
    let refusal = Level::from_outline(&square(-1.0, -1.0, 302.0), &lattice).unwrap_err();
    assert!(refusal.to_string().contains("cross more than"));
}

#[test]
fn slivers_along_an_axis_do_not_each_fill_a_row_of_small_buckets() {
    let sliver = [Vec2::ZERO, Vec2::new(20_000.0, 0.001)];
    let buckets = buckets::Buckets::of_boxes(vec![sliver; 4000]);
    assert!(buckets.near(sliver).count() < 2_000_000);
}

#[test]
fn a_barrier_that_would_take_too_long_to_cut_is_refused_at_once() {
    let level = Level::from_height_field(&HeightField::new(160, vec![0.0; 160 * 160])).unwrap();
    let ring = (0..20_000).map(|point| Vec2::from_angle(point as f32 * 3e-4) * 75.0 + 80.0);
    let mut cut = level.clone();
    let barrier = Barrier { polygon: Polygon(ring.collect()), floor: None, closed: true };
    assert!(add_barriers(&mut cut, [(0, barrier)], &Numbering::new()).is_err());
    assert_eq!(cut, level);
}

#[test]
fn a_barrier_changes_only_the_triangles_round_it() {
    let uncut = Level::from_height_field(&HeightField::new(60, vec![0.0; 60 * 60])).unwrap();
    let mut level = uncut.clone();
    let barrier = Barrier {
        polygon: Polygon::new("", &square(20.3, 30.4, 1.0)).unwrap(),
        floor: None,
        closed: true,
    };
    add_barriers(&mut level, [(0, barrier)], &Numbering::new()).unwrap();
    let pairs = level.0.triangles.iter().zip(&uncut.0.triangles);
    let changed = pairs.filter(|(new, old)| format!("{new:?}") != format!("{old:?}")).count();
    assert!(
        (4..30).contains(&changed) && Arc::ptr_eq(&level.0.buckets, &uncut.0.buckets),
        "{changed}"
    );
}

#[test]
fn a_reach_that_is_no_number_is_refused_and_an_empty_course_is_flat() {
    let level = Level::from_grid(1, &[true], 1.0).unwrap();
    assert!(level.clearance([0.5, 0.0, 0.5], f32::NAN).is_err());
    assert_eq!(course::Course::default().footing([3.0, -3.0]).height, 0.0);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn barriers_close_exactly_their_own_ground_and_leave_no_trace(seed: u32) {
        let mut random = Random(seed);
        let uncut = Level::from_outline(&square(0.0, 0.0, 20.0), &[square(1.0, 1.0, 1.0), square(17.0, 3.0, 2.0)]).unwrap();
        let walls = |mesh: &Mesh| mesh.wall_edges().map(|(triangle, edge)| mesh.edge(triangle, edge)).map(|[a, b]| a.distance(b)).sum::<f32>();
        let mut level = uncut.clone();
        let mut present = Vec::new();
        for id in 0..8 {
            let size = random.between(0.1, 5.0);
            let corner = Vec2::new(random.between(9.0, 10.0), random.between(9.0, 11.0));
            let along = Vec2::from_angle(random.between(-3.0, 3.0)) * size;
            let corners = [corner, corner + along, corner + along + along.perp() / 2.0, corner + along.perp() / 2.0].map(<[f32; 2]>::from);
            let barrier = Barrier { polygon: Polygon::new("", &corners).unwrap(), floor: None, closed: true };
            add_barriers(&mut level, [(id, barrier)], &Numbering::new()).unwrap();
            let mesh = Arc::make_mut(&mut level.0);
            prop_assert!((open_area(&uncut.0) - open_area(mesh) - size * size / 2.0).abs() < 0.015 * size + 1e-3);
            let marked = wall_marks(mesh);
            let mut anew = mesh.clone();
            anew.index();
            prop_assert_eq!(marked, wall_marks(&anew));
            let mut anew = mesh.clone();
            anew.list_necks();
            mesh.set_barrier(id, false);
            prop_assert_eq!(&anew.neck_lists, &mesh.neck_lists);
            present.push(id);
            if random.below(2) == 0 {
                mesh.remove_barrier(present.swap_remove(random.below(present.len()))).unwrap();
            }
            prop_assert!((open_area(&uncut.0) - open_area(mesh)).abs() < 1e-2 && (walls(&uncut.0) - walls(mesh)).abs() < 1e-3);
            let mut restored = uncut.clone();
            add_barriers(&mut restored, mesh.barriers().map(|(id, barrier)| (id, barrier.clone())), &mesh.numbering()).unwrap();
            prop_assert_eq!(restored.0.layout(), mesh.layout());
            prop_assert_eq!(&restored.0.neck_lists, &mesh.neck_lists);
        }
        present.into_iter().for_each(|id| Arc::make_mut(&mut level.0).remove_barrier(id).unwrap());
        prop_assert_eq!(format!("{:?}", level.0.triangles), format!("{:?}", uncut.0.triangles));
    }

    #[test]
    fn no_step_of_any_length_ends_in_or_beyond_a_wall(seed: u32) {
        let mut random = Random(seed);
        // Twelve cells by twelve. The column from x = 6 to 7 is all wall.
        let open: Vec<bool> = (0..144).map(|cell| cell == 0 || cell % 12 != 6 && random.unit() < 0.75).collect();
        let level = Level::from_grid(12, &open, 1.0).unwrap();
        let mut place = level.0.locate(Vec2::splat(0.5), None, 0.0).unwrap();
        for _ in 0..2000 {
            let step = Vec2::from_array([0; 2].map(|_| random.between(-3.0, 3.0)));
            // Whole and half cells aim straight at corners and along walls.
            let mut aim = place.point + step;
            if random.below(3) == 0 {
                aim = (aim * 2.0).round() / 2.0;
            }
            place = level.0.walkable().advance(place, aim);
            prop_assert!(place.point.x <= 6.0 && level.0.clamp(place.triangle, place.point).distance(place.point) < 1e-3);
        }
    }
}
