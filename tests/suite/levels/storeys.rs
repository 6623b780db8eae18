//! Stairs, and floors above floors.

use glam::Vec2;
use rayon::prelude::*;
use teem::prelude::*;
use teem::studies::{Line, Placer, Survey, Zone};
use teem::world::Random;
use teem::{Area, WorldSettings};
use teem_navigation::testing::{Soup, StairKind, Tower};

use super::{bake, evacuate, start_on};

const TOWER: Tower = Tower {
    size: Vec2::new(12.0, 8.0),
    storeys: 3,
    kind: StairKind::Blocks,
    riser: 0.17,
    going: 0.28,
    width: 1.2,
    well: 0.2,
};

fn tower() -> Soup {
    TOWER.soup().floor([0.0; 2], [17.0, 8.0], 0.0).clone()
}

fn world_on(soup: &Soup) -> (World, teem::KindId) {
    let mut settings = WorldSettings::default();
    settings.threads = 1;
    settings.movement = teem::Movement::pedestrian();
    settings.level = Some(bake(soup));
    let mut world = World::new(&settings).unwrap();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    (world, kind)
}

/// What goes wrong as people come down from the top of a random tower, or go up it.
fn fault_in_tower(seed: u64) -> Option<String> {
    let mut random = Random::new(seed, 0);
    let tower = Tower::random(&mut random);
    let turn = Vec2::from_angle(random.between(0.0, 6.3));
    let half = 20.0 * 50.0_f32.powf(random.unit());
    let offset = Vec2::new(random.between(-1.0, 1.0), random.between(-1.0, 1.0)) * (half - 20.0);
    let place = |point: Vec2| turn.rotate(point + offset);
    let (mut world, kind) = world_on(
        &tower.soup().floor((-offset - half).into(), (half - offset).into(), 0.0).moved(place),
    );
    let middle = place(tower.size / 2.0);
    let below = Area::new(middle - 2.0, middle + 2.0);
    let above = below.on_floor(tower.height(tower.storeys - 1));
    let [start, exit] = if random.below(3) == 0 { [below, above] } else { [above, below] };
    let starts = Placer::new(&world).spread(start, 8, 0.2, &mut random).unwrap();
    let people =
        world.spawn(kind, starts.iter().map(|&at| Spawn::at(at).goal(Goal::Exit(exit)))).unwrap();
    let mut positions = starts;
    while !world.is_empty() {
        if world.time() > 150.0 {
            return Some(format!(
                "seed {seed}: stuck at {:?} in {tower:?}",
                Vec::from_iter(world.statuses().map(|status| status.position))
            ));
        }
        world.step(1.0 / 30.0).unwrap();
        let level = world.level().unwrap();
        for (before, status) in
            positions.iter_mut().zip(people.iter().map(|&person| world.status(person)))
        {
            let Ok(now @ [x, y, z]) = status.map(|status| status.position) else { continue };
            let is_on_level = level.clearance(now, 0.1).is_ok();
            let grounds = [-0.002, 0.002]
                .map(|miss| [[x + miss, z], [x, z + miss]].map(|at| level.ground(at, Some(y))));
            let is_on_ground =
                grounds.as_flattened().iter().flatten().any(|ground| (ground[1] - y).abs() < 0.005);
            if !is_on_level || !is_on_ground || (y - before[1]).abs() > tower.riser + 0.003 {
                return Some(format!("seed {seed}: from {before:?} to {now:?} in {tower:?}"));
            }
            *before = now;
        }
    }
    let end = exit.height().unwrap_or(0.0);
    if positions.iter().any(|position| (position[1] - end).abs() > 0.01) {
        return Some(format!("seed {seed}: left at {positions:?}"));
    }
    None
}

/// `TEEM_SEEDS` sets how many.
#[test]
fn in_random_towers_nobody_is_stuck_outside_or_moved_by_more_than_a_riser() {
    let count = std::env::var("TEEM_SEEDS").map_or(24, |count| count.parse().unwrap());
    // Spirals with no pole, whose treads meet in a slit.
    let seeds = (0..count).into_par_iter().chain([41, 50, 57, 156, 168, 362]);
    let faults: Vec<String> = seeds.filter_map(fault_in_tower).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn steps_and_a_steep_ramp_are_walked_alike_and_feet_are_on_the_treads() {
    let mut ramp = Soup::default();
    ramp.floor([-10.0, 0.0], [0.0, 2.0], 0.0).floor([10.08, 0.0], [14.08, 2.0], 6.12);
    let mut steps = ramp.clone();
    ramp.ramp([0.0; 3], [10.08, 6.12, 2.0]);
    // The top tread is part of the landing, so at half speed the ramp would take 0.4 s longer for its length alone.
    let mut full_speed = teem::Movement::pedestrian();
    full_speed.stairs_up = 1.0;
    for step in (0..36).map(|step| step as f32) {
        steps.block([0.28 * step, -0.2, 0.0], [0.28 * (step + 1.0), 0.17 * (step + 1.0), 2.0]);
    }
    for (start, tolerance) in [
        ("positions = [[-3, 1]]", 0.01),
        ("count = 40\narea = { min = [-10, 0], max = [0, 2] }", 0.08),
    ] {
        let people = format!(
            "[[group]]\n{start}\nspeed = 1.0\nexits = [{{ min = [13, 0], max = [14, 2] }}]"
        );
        let [on_steps, on_ramp] = [&steps, &ramp].map(|soup| {
            let mut simulation = start_on(soup, &people);
            simulation.world_mut().set_movement(full_speed).unwrap();
            evacuate(&mut simulation, 120.0).seconds
        });
        assert!((on_steps / on_ramp - 1.0).abs() < tolerance, "{on_steps} and {on_ramp}");
    }
    for level in [&steps, &ramp].map(bake) {
        let [along, across] = level.stairs_at([5.0, 3.0, 1.0]).unwrap();
        assert!(
            (along - 0.607).abs() < 0.01
                && across.abs() < 0.01
                && level.stairs_at([-1.0, 0.0, 1.0]).is_none()
        );
    }
    crate::assert_close(bake(&steps).ground([0.3, 1.0], None).unwrap(), [0.3, 0.34, 1.0], 1e-5);
}

#[test]
fn an_exit_with_no_height_is_on_the_ground_floor_even_under_a_wall() {
    let mut soup = tower();
    soup.block([0.0, 0.0, 3.0], [0.3, 2.8, 5.0]);
    let people = "[[group]]\ncount = 30\narea = { min = [3, 6.12, 0], max = [11, 6.12, 8] }\nexits = [{ min = [0, 3], max = [1, 5] }]";
    let mut simulation = start_on(&soup, people);
    let mut heights = [f32::MAX; 30];
    crate::run_to_arrival(&mut simulation, 120.0, |simulation| {
        for (height, position) in heights.iter_mut().zip(simulation.positions()) {
            if let Some([_, y, _]) = position {
                *height = y;
            }
        }
    });
    assert_eq!(heights, [0.0; 30]);
}

#[test]
fn a_start_a_zone_a_line_and_a_barrier_with_no_height_are_on_the_lowest_floor() {
    let (mut world, kind) = world_on(&tower());
    let all = Area::new([0.0; 2], [17.0, 8.0]);
    let starts = Placer::new(&world).spread(all, 100, 0.2, &mut Random::new(1, 0)).unwrap();
    assert!(starts.iter().all(|start| start[1] < 1.8));

    let walkers = [0.0, 3.06, 6.12]
        .map(|height| Spawn::at([2.0, height, 4.0]).goal(Goal::Direction([1.0, 0.0])));
    let walkers = world.spawn(kind, walkers).unwrap();
    let zone = Zone::new("", Area::new([0.0; 2], [10.0, 8.0]));
    let mut survey =
        Survey::new(world.level(), &[Line::new("", [3.0, 0.0], [3.0, 8.0])], &[zone]).unwrap();
    world.add_barrier(&[[5.0, -1.0], [5.2, -1.0], [5.2, 9.0], [5.0, 9.0]], None, true).unwrap();
    for _ in 0..150 {
        survey.record(&world);
        world.step(1.0 / 30.0).unwrap();
    }
    assert_eq!(
        (survey.lines().next().unwrap().crossings, survey.zones().next().unwrap().max),
        (1, 1.0 / 80.0)
    );
    assert_eq!(
        Vec::from_iter(
            walkers.iter().map(|&walker| world.status(walker).unwrap().position[0] > 5.0)
        ),
        [false, true, true]
    );
}

#[test]
fn an_area_with_no_height_is_the_whole_of_a_hillside() {
    let (world, _) = world_on(&Soup::hills(60));
    let starts = Placer::new(&world)
        .spread(Area::new([0.0; 2], [60.0; 2]), 200, 0.2, &mut Random::new(1, 0))
        .unwrap();
    assert!(
        starts.iter().any(|start| start[1] < -4.0) && starts.iter().any(|start| start[1] > 4.0)
    );
}

#[test]
fn a_run_goes_on_to_the_bit_after_barriers_have_come_and_gone() {
    let (mut world, kind) = world_on(&tower());
    let exit = Goal::Exit(Area::new([0.0; 2], [1.0, 8.0]));
    let starts = Placer::new(&world).spread(
        Area::new([0.0; 2], [6.0, 8.0]).on_floor(3.06),
        20,
        0.2,
        &mut Random::new(1, 0),
    );
    world.spawn(kind, starts.unwrap().into_iter().map(|at| Spawn::at(at).goal(exit))).unwrap();
    let before = Vec::from_iter(world.level().unwrap().triangles());
    let mut add = |x: f32| {
        world.add_barrier(&[[x, 3.0], [x + 0.5, 3.2], [x, 5.0]], Some(3.06), true).unwrap()
    };
    let barriers = [7.0, 9.0, 7.2, 10.0].map(&mut add);
    world.remove_barrier(barriers[0]).unwrap();
    (0..60).for_each(|_| world.step(1.0 / 30.0).unwrap());
    let (mut twin, _) = world_on(&tower());
    twin.restore(&world.snapshot()).unwrap();
    for world in [&mut world, &mut twin] {
        (0..90).for_each(|_| world.step(1.0 / 30.0).unwrap());
        barriers[1..].iter().for_each(|&barrier| world.remove_barrier(barrier).unwrap());
        (0..30).for_each(|_| world.step(1.0 / 30.0).unwrap());
        assert!(world.statuses().all(|status| status.position[1] > 1.0));
    }
    assert_eq!(world.state_hash(), twin.state_hash());
    assert_eq!(Vec::from_iter(world.level().unwrap().triangles()), before);
}

#[cfg(feature = "plots")]
#[test]
fn each_floor_of_a_plot_has_its_own_density() {
    let (mut world, kind) = world_on(&tower());
    let lattice = |height: f32| {
        (0..96).map(move |at| Spawn::at([(at % 12) as f32 + 0.5, height, (at / 12) as f32 + 0.5]))
    };
    world.spawn(kind, lattice(0.0)).unwrap();
    let size = |world: &World| {
        let picture =
            image::load_from_memory(&teem::studies::TrackPlot::new(world).png(world, &[]).unwrap())
                .unwrap();
        picture.height() as f32 / picture.width() as f32
    };
    let alone = size(&world);
    world.spawn(kind, lattice(3.06)).unwrap();
    let plot = teem::studies::TrackPlot::new(&world);
    for point in [[6.0, 4.0], [5.5, 3.5], [4.3, 4.1]] {
        let densities = [0, 1, 2].map(|floor| plot.peak_density(floor, point));
        crate::assert_close(densities, [1.0, 1.0, 0.0], 0.03);
    }
    assert!(size(&world) > 1.8 * alone);
}

#[cfg(feature = "command")]
#[test]
fn inspect_lists_floors_stairs_and_islands() {
    let folder =
        crate::folder_of(&[("tower.obj", tower().floor([30.0, 0.0], [33.0, 3.0], 0.0).obj())]);
    let report = crate::command::json(folder.path(), "inspect tower.obj");
    assert_eq!(
        ["floors", "stairs", "islands"].map(|list| report[list].as_array().unwrap().len()),
        [3, 4, 2]
    );
    assert!((report["floors"][2]["height"].as_f64().unwrap() - 6.12).abs() < 1e-3);
}

#[test]
fn a_snapshot_of_format_1_on_a_mesh_opens_with_everyone_in_their_place() {
    let fixture = |name: &str| {
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
    };
    let scenario = teem::Scenario::load(fixture("storeys.toml")).unwrap();
    let snapshot = std::fs::read(fixture("version-1-mesh.snapshot")).unwrap();
    let mut simulation =
        teem::Simulation::resume(&snapshot, Some(&scenario), &Default::default()).unwrap();
    let saved = std::fs::read_to_string(fixture("version-1-mesh.positions")).unwrap();
    let saved =
        Vec::from_iter(saved.split_whitespace().map(|number| number.parse::<f32>().unwrap()));
    assert_eq!(saved.len(), 3 * 30);
    for (position, &saved) in simulation.positions().zip(saved.as_chunks::<3>().0) {
        crate::assert_close(position.unwrap(), saved, 0.003);
    }
    assert!(evacuate(&mut simulation, 60.0).jump < 0.05);
}

#[test]
fn on_a_spiral_of_several_turns_the_walls_above_and_below_hold_nobody_up() {
    let spoke = |step: usize, radius: f32| {
        Vec2::from_angle(step as f32 * std::f32::consts::TAU / 16.0) * radius
    };
    for inner in [0.0, 0.05] {
        let mut soup = Soup::default();
        soup.floor([-7.0; 2], [7.0; 2], 0.0).floor([-1.2, inner], [0.0, 1.3], 6.66).floor(
            [-6.0, 1.3],
            [0.0, 6.0],
            6.66,
        );
        for step in 0..36 {
            let top = 0.18 * (step + 1) as f32;
            soup.prism(
                [
                    spoke(step, inner),
                    spoke(step + 1, inner),
                    spoke(step + 1, 1.3),
                    spoke(step, 1.3),
                ],
                [top - 0.05, top],
            );
        }
        let people = "[[group]]\ncount = 6\narea = { min = [-4, 6.66, 3], max = [-1, 6.66, 6] }\nexits = [{ min = [4, -6], max = [6, -4] }]";
        assert!(evacuate(&mut start_on(&soup, people), 50.0).jump < 0.181);
    }
}
