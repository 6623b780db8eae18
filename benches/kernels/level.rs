//! Baking levels, and changing and querying them.

use criterion::Criterion;
use glam::Vec2;
use teem_formats::{LevelSettings, level_from_triangles};
use teem_navigation::testing::{Plan, Soup, StairKind, Tower, rectangle};
use teem_table::random::Random;
use teem_world::{Level, Ray, World};

use crate::{group, measure, measure_in_turns, one_thread, timed};

fn bake(triangles: &[[[f32; 3]; 3]]) -> Level {
    level_from_triangles(triangles, &LevelSettings::default()).unwrap()
}

/// Each storey has rooms of its own. Each has a floor and a flight, so that storeys cost alike.
fn tower(storeys: usize) -> Soup {
    let size = Vec2::new(40.0, 30.0);
    let tower = Tower {
        size,
        storeys: storeys + 1,
        kind: StairKind::Blocks,
        riser: 0.17,
        going: 0.28,
        width: 1.4,
        well: 0.1,
    };
    let mut soup = tower.soup();
    soup.floor([0.0; 2], size.into(), 0.0);
    let mut random = Random(1);
    for storey in 0..storeys {
        Plan::new(size, &mut random).raise(tower.height(storey), &mut soup, &mut random);
    }
    soup
}

/// Buildings at all angles on one ground, up to so many triangles.
fn town(triangles: usize) -> Soup {
    let mut soup = Soup::default();
    let mut random = Random(1);
    let mut count = 0;
    while soup.0.len() < triangles {
        let mut building = Soup::default();
        Plan::new(Vec2::new(20.0, 16.0), &mut random).raise(0.0, &mut building, &mut random);
        let turn = Vec2::from_angle(random.between(0.0, 6.3));
        let middle = Vec2::new((count % 48) as f32, (count / 48) as f32) * 30.0;
        soup.0.extend(building.moved(|point| middle + turn.rotate(point - Vec2::new(10.0, 8.0))).0);
        count += 1;
    }
    soup.floor([-20.0; 2], [1440.0, (count / 48) as f32 * 30.0 + 20.0], 0.0);
    soup
}

/// Boxes of all heights and angles, 3 m apart, up to so many triangles.
fn crates(triangles: usize) -> Soup {
    let mut soup = Soup::default();
    let mut random = Random(1);
    let across = (triangles / 12).isqrt() + 1;
    for index in 0..triangles / 12 {
        let middle = Vec2::new((index % across) as f32, (index / across) as f32) * 3.0;
        let turn = Vec2::from_angle(random.between(0.0, 6.3));
        let half = random.between(0.3, 0.7);
        let corners = rectangle([-half; 2], [half; 2]).map(|corner| middle + turn.rotate(corner));
        soup.prism(corners, [0.0, random.between(0.3, 3.0)]);
    }
    soup.floor([-2.0; 2], [3.0 * across as f32; 2], 0.0);
    soup
}

/// Too slow to repeat, so each is timed once. On Linux it also gives the process's peak of memory so far.
fn bake_a_million() {
    for (name, make) in [
        ("hills", (|| Soup::hills(708)) as fn() -> Soup),
        ("town", || town(1_000_000)),
        ("crates", || crates(1_000_000)),
    ] {
        let triangles = make().triangles();
        let time = timed(|| drop(bake(&triangles)));
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
        println!(
            "bake/{name}: {} triangles in {time:.1?}, peak {}\n",
            triangles.len(),
            peak.trim()
        );
    }
}

pub fn bench(criterion: &mut Criterion) {
    if std::env::args().any(|argument| argument == "bake") {
        bake_a_million();
    }
    let towers = [2, 20].map(|storeys| tower(storeys).triangles());
    measure_in_turns(&mut group(criterion, "bake", 1), ["2 storeys", "20 storeys"], 1, || {
        towers.each_ref().map(|triangles| timed(|| drop(bake(triangles))))
    });

    let mut worlds = [2000, 100_000].map(|triangles| {
        let mut settings = one_thread();
        settings.level = Some(bake(&town(triangles).triangles()));
        World::new(&settings).unwrap()
    });
    measure_in_turns(
        &mut group(criterion, "barrier", 1),
        ["small level", "large level"],
        2,
        || {
            worlds.each_mut().map(|world| {
                timed(|| {
                    let barrier = world.add_barrier(
                        &[[1.0, 1.0], [2.0, 1.2], [2.0, 2.0], [1.0, 2.2]],
                        None,
                        true,
                    );
                    world.remove_barrier(barrier.unwrap()).unwrap();
                })
            })
        },
    );
    let mut random = Random(1);
    measure(&mut group(criterion, "ray", 1000), "sight", 1, || {
        let mut eye = || [random.between(0.0, 100.0), 1.6, random.between(0.0, 100.0)];
        timed(|| {
            (0..1000).for_each(|_| {
                _ = std::hint::black_box(worlds[1].cast(Ray::sight(eye(), eye()), None))
            })
        })
    });
}
