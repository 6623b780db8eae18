//! What scenarios do with a crowd, done to a world of one's own.

use glam::Vec3;
use teem::prelude::*;
use teem::studies::{GroupBuilder, Inflow, Line, Placer, Survey, Trajectories, Zone};
use teem::world::Random;
use teem::{Analysis, Area, KindId, Level, Overrides, Scenario, Simulation, WorldSettings};

use super::{DT, read, step, world_with_people};

const HALL: [[f32; 2]; 4] = [[0.0, 0.0], [20.0, 0.0], [20.0, 6.0], [0.0, 6.0]];
const PILLAR: [[f32; 2]; 4] = [[3.0, 2.0], [5.0, 2.0], [5.0, 4.0], [3.0, 4.0]];

fn hall() -> (World, KindId) {
    let mut settings = WorldSettings::default();
    settings.level = Some(Level::from_outline(&HALL, &[PILLAR.into()]).unwrap());
    world_with_people(&settings)
}

fn west() -> Area {
    Area::new([0.0, 0.0], [8.0, 6.0])
}

fn exit() -> Area {
    Area::new([18.0, 0.0], [20.0, 6.0])
}

#[track_caller]
fn assert_clear(world: &World, newcomers: &[Handle]) {
    for one in newcomers.iter().map(|&handle| world.status(handle).unwrap()) {
        assert!(
            world.level().unwrap().clearance(one.position, one.radius).unwrap() > 0.99 * one.radius
        );
        for other in world.statuses().filter(|other| other.handle != one.handle) {
            assert!(
                Vec3::from(one.position).distance(other.position.into())
                    >= 0.999 * (one.radius + other.radius)
            );
        }
    }
}

#[test]
fn places_are_clear_of_walls_of_each_other_and_of_who_was_there() {
    let (mut world, kind) = hall();
    let mut random = Random::new(1, 0);
    let mut crowd = world.spawn(kind, [Spawn::at([6.5, 0.0, 4.5]).radius(0.1)]).unwrap();
    for (count, radius) in [(2, 0.8), (20, 0.25), (150, 0.15)] {
        let mut placer = Placer::new(&world);
        let refusal = placer.spread(west(), 5000, radius, &mut random).unwrap_err();
        assert_eq!(refusal.place(), Some("count"));
        let places = placer.spread(west(), count, radius, &mut random).unwrap();
        assert!(places.len() == count && places.iter().all(|place| place[0] <= 8.0 - radius));
        crowd.extend(
            world.spawn(kind, places.iter().map(|&place| Spawn::at(place).radius(radius))).unwrap(),
        );
    }
    assert_clear(&world, &crowd);

    let mut placer = Placer::new(&world);
    let mut fault = |area, radius| {
        placer.spread(area, 1, radius, &mut random).unwrap_err().place().map(str::to_owned)
    };
    assert_eq!(fault(Area::new([3.0, 2.0], [5.0, 4.0]), 0.2).unwrap(), "area");
    assert_eq!(fault(Area::new([f32::NAN, 0.0], [1.0, 1.0]), 0.2).unwrap(), "area");
    assert_eq!(fault(west(), 0.0).unwrap(), "radius");
}

#[test]
fn a_burst_of_newcomers_keeps_clear_of_a_giant() {
    let mut settings = WorldSettings::default();
    settings.level = Some(
        Level::from_outline(&HALL.map(|[x, z]| [x * 4.0 - 40.0, z * 10.0 - 30.0]), &[]).unwrap(),
    );
    let (mut world, kind) = world_with_people(&settings);
    world.spawn(kind, [Spawn::at([-4.0, 0.0, 3.0]).radius(9.0)]).unwrap();
    let mut inflow = Inflow::new(&world, west(), 500, 0.1, 1e6, Random::new(1, 0)).unwrap();
    let mut newcomers = Vec::new();
    for _ in 0..20 {
        newcomers.extend(inflow.step(&mut world, kind, DT, |place, _| Spawn::at(place)).unwrap());
    }
    assert!(newcomers.len() > 50, "{}", newcomers.len());
    assert_clear(&world, &newcomers);
}

#[test]
fn an_inflow_is_measured_traced_and_resumed() {
    let (mut world, kind) = hall();
    let mut inflow =
        Inflow::new(&world, Area::new([0.0, 0.0], [1.0, 6.0]), 30, 0.25, 2.0, Random::new(1, 0))
            .unwrap();
    let lines = [Line::new("past the pillar", [4.0, 0.0], [4.0, 6.0])];
    let new_survey =
        |world: &World| Survey::new(world.level(), &lines, &[Zone::new("west", west())]).unwrap();
    let mut surveys = [new_survey(&world), new_survey(&world)];
    let mut trajectories = Trajectories::default();
    let mut text = Vec::new();
    surveys.iter_mut().for_each(|survey| survey.record(&world));
    for tick in 0..1200 {
        let newcomers = inflow
            .step(&mut world, kind, DT, |place, _| Spawn::at(place).goal(Goal::Exit(exit())))
            .unwrap();
        assert_clear(&world, &newcomers);
        step(&mut world, 1);
        surveys.iter_mut().for_each(|survey| survey.record(&world));
        trajectories.write_frame(&mut text, &world).unwrap();
        if tick == 200 {
            let saved = teem::files::seal(b"SURVEY01", surveys[1].progress());
            surveys[1] = new_survey(&world);
            surveys[1].resume(&teem::files::unseal(b"SURVEY01", &saved).unwrap());
            surveys[1].record(&world);
        }
    }
    assert!(world.is_empty() && inflow.progress.still_to_come == 0);
    let line = surveys[0].lines().next().unwrap();
    assert_eq!(line.crossings, 30);
    // Four of its six metres are open.
    assert!(
        (line.flow.unwrap() - 2.0).abs() < 0.15 && (line.specific_flow.unwrap() - 0.5).abs() < 0.04,
        "{line:?}"
    );
    assert!((surveys[0].open_areas().next().unwrap() - 44.0).abs() < 0.2);
    assert_eq!(surveys[0].progress(), surveys[1].progress());

    // Handles' slots were used again, and ids were not. Each track is unbroken, and ends in the exit.
    let mut tracks = std::collections::BTreeMap::<u32, Vec<[f32; 2]>>::new();
    for row in String::from_utf8(text).unwrap().lines() {
        let numbers = Vec::from_iter(row.split(' ').map(|number| number.parse::<f32>().unwrap()));
        tracks.entry(numbers[0] as u32).or_default().push([numbers[1], numbers[2]]);
    }
    assert!(tracks.keys().copied().eq(1..=30));
    for track in tracks.values() {
        assert!(
            track.windows(2).all(|pair| pair[1][0] == pair[0][0] + 1.0)
                && track[track.len() - 1][1] > 18.0
        );
    }
}

#[cfg(feature = "plots")]
#[test]
fn a_plot_has_the_tracks_and_the_markings() {
    use teem::studies::{Marking, TrackPlot};
    let (mut world, kind) = hall();
    let mut plot = TrackPlot::new(&world);
    let count =
        |plot: &TrackPlot, world: &World, markings: &[Marking], is_wanted: fn([u8; 3]) -> bool| {
            let picture =
                image::load_from_memory(&plot.png(world, markings).unwrap()).unwrap().into_rgb8();
            picture.pixels().filter(|pixel| is_wanted(pixel.0)).count()
        };
    let is_blue = |[red, _, blue]: [u8; 3]| blue > red.saturating_add(20);
    assert_eq!(count(&plot, &world, &[], is_blue), 0);
    let nowhere = Marking::Line(Line::new("", [f32::NAN, 0.0], [1e30, 0.0]));
    assert_eq!(plot.png(&world, &[nowhere]).unwrap_err().place(), Some("line"));
    let vast = Marking::Zone(Zone::new("vast", Area::new([-19_000.0; 2], [19_000.0; 2])));
    TrackPlot::new(&World::default()).png(&World::default(), &[vast]).unwrap();
    world.spawn(kind, [Spawn::at([1.0, 0.0, 1.0]).goal(Goal::Exit(exit()))]).unwrap();
    for _ in 0..450 {
        step(&mut world, 1);
        plot.record(&world);
    }
    assert!(count(&plot, &world, &[], is_blue) > 800);
    assert!(
        count(&plot, &world, &[Marking::Goal(exit().into())], |pixel| pixel == [0, 150, 60]) > 800
    );
}

#[test]
fn a_scenario_that_is_built_in_code_runs_as_its_file_does() {
    let walkers = GroupBuilder::spread(20, west())
        .speed(1.2, 0.1)
        .exit(exit())
        .set("tint", "#ff8000")
        .push("items", "rifle");
    let built = Scenario::builder()
        .seed(4)
        .ticks(600)
        .set("movement.preset", "pedestrian")
        .outline(&HALL)
        .obstacle(&PILLAR)
        .line("a \"line\"\n", [10.0, 0.0], [10.0, 6.0])
        .zone("west", west())
        .group(walkers)
        .group(GroupBuilder::at(&[[12.1, 0.5]]).direction([1.0, 0.0]))
        .build("hall")
        .unwrap();
    let written = "seed = 4\nmovement = 'pedestrian'\n\
        [level]\noutline = { min = [0, 0], max = [20, 6] }\nobstacles = [{ min = [3, 2], max = [5, 4] }]\n\
        [[group]]\ncount = 20\narea = { min = [0, 0], max = [8, 6] }\nspeed = { mean = 1.2, deviation = 0.1 }\n\
        exits = [{ min = [18, 0], max = [20, 6] }]\ntint = '#ff8000'\nitems = ['rifle']\n\
        [[group]]\npositions = [[12.1, 0.5]]\ndirection = [1, 0]";
    let mut expected = crate::start(written);
    crate::run(&mut expected, 450);
    let mut simulation = Simulation::new(&built, &Overrides::default()).unwrap();
    let mut analysis = Analysis::new(&simulation);
    for _ in 0..450 {
        simulation.step().unwrap();
        analysis.record(&mut simulation);
    }
    assert_eq!(simulation.state_hash(), expected.state_hash());
    assert_eq!(
        (built.ticks(), &analysis.lines[0].name[..], analysis.lines[0].crossings),
        (600, "a \"line\"\n", 20)
    );
    let resumed =
        Simulation::resume(&simulation.snapshot().unwrap(), None, &Overrides::default()).unwrap();
    assert_eq!(read(resumed.world(), Column::POSITION), read(simulation.world(), Column::POSITION));
    assert!(built.text().contains("12.1") && !built.text().contains("12.100"), "{}", built.text());
}

#[test]
fn a_built_scenario_is_checked_as_a_file_is() {
    let one = || GroupBuilder::at(&[[0.0, 0.0]]);
    for (builder, cause) in [
        (Scenario::builder(), "there is no [[group]]"),
        (Scenario::builder().group(one().set("sped", 1)), "the nearest known one is `speed`"),
        (Scenario::builder().group(one().speed(f32::NAN, 0.0)), "group 1: speed is NaN"),
        (
            Scenario::builder().group(one().set("count", 1).set("count.more", 2)),
            "`count` is not a table",
        ),
        (Scenario::builder().group(one()).seed(u64::MAX), "`seed` cannot be set"),
    ] {
        let error = builder.build("mine").unwrap_err();
        assert!(
            error.cause.contains(cause)
                && (error.place.is_empty()
                    || error.place.starts_with('`') && error.place.ends_with('`'))
                && error.path.ends_with("mine"),
            "{error}"
        );
    }
}
