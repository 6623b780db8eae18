//! Many runs, their tables, and mixed populations.

use std::collections::BTreeMap;

use teem::studies::{Statistics, Study, TrackPlot};
use teem::{Overrides, Scenario, Simulation};

use crate::{run, run_to_arrival, start};

/// A room with a door at each end, which 20 people leave.
const ROOM: &str = "ticks = 3000\nuntil_empty = true\nmovement = 'pedestrian'\n\
    [level]\noutline = { min = [-3, 0], max = [13, 5] }\n\
    obstacles = [{ min = [-0.2, 0], max = [0, 4] }, { min = [10, 1], max = [10.2, 5] }]\n\
    [[line]]\nname = 'east'\nfrom = [10.1, 0]\nto = [10.1, 1]\n\
    [[zone]]\nname = 'room'\nmin = [0, 0]\nmax = [10, 5]\n\
    [[group]]\ncount = 20\narea = { min = [0, 0], max = [10, 5] }\ndelay = 2\n\
    exits = [{ min = [-3, 0], max = [-2, 5] }, { min = [12, 0], max = [13, 5] }]\n";

fn study(text: &str, seeds: std::ops::Range<u64>) -> Study {
    Study::run(&Scenario::parse(text, "test.toml").unwrap(), &Overrides::default(), seeds).unwrap()
}

/// The rows of a table, each by the names of its columns.
fn rows(table: &[u8]) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(table).deserialize().map(Result::unwrap).collect()
}

#[test]
fn statistics_are_those_of_a_sample() {
    let found = Statistics::of((1..=40).rev().map(|value| value as f32)).unwrap();
    assert_eq!([found.mean, found.min, found.p95, found.max], [20.5, 1.0, 38.0, 40.0]);
    assert!((found.deviation - 11.690_452).abs() < 1e-5);
    assert_eq!(Statistics::of([3.0]).map(|one| [one.deviation, one.p95]), Some([0.0, 3.0]));
    assert_eq!(Statistics::of([]), None);
}

#[test]
fn each_run_of_a_study_is_the_run_of_its_seed_and_an_unfinished_one_gives_no_time() {
    let whole = study(ROOM, 5..9);
    let alone = run_to_arrival(&mut start(&format!("seed = 7\n{ROOM}")), 100.0, |_| {});
    assert_eq!(
        (whole.runs[2].seed, whole.runs[2].analysis.evacuation_time),
        (7, alone.evacuation_time)
    );
    let times = whole.evacuation_time().unwrap();
    assert!(times.min < times.mean && times.mean < times.max);

    let ticks = format!("ticks = {}", (30.0 * times.mean) as u32);
    assert_eq!(study(&ROOM.replace("ticks = 3000", &ticks), 5..9).evacuation_time(), None);
}

#[test]
fn the_tables_agree_with_each_other_and_with_the_figures() {
    let study = study(ROOM, 0..2);
    let mut people = Vec::new();
    let mut counts = Vec::new();
    study.write_people(&mut people).unwrap();
    study.write_counts(&mut counts).unwrap();
    let people = rows(&people);
    let counts = rows(&counts);
    assert_eq!(people.len(), 40);
    let number = |row: &BTreeMap<String, String>, column: &str| row[column].parse::<f32>().unwrap();
    for person in &people {
        assert_eq!(person["exit"], if number(person, "end_x") < 0.0 { "1" } else { "2" });
        assert!(
            (number(person, "set_off") - 2.0).abs() < 0.1 && person["arrived"] == person["left"],
            "{person:?}"
        );
        assert!(
            number(person, "distance")
                >= (number(person, "end_x") - number(person, "start_x")).abs()
        );
    }
    for moment in &counts {
        let is_inside = |person: &&BTreeMap<_, _>| {
            person["seed"] == moment["seed"] && number(person, "left") > number(moment, "time")
        };
        assert_eq!(people.iter().filter(is_inside).count() as f32, number(moment, "inside"));
    }
    let last = counts.last().unwrap();
    let east = people[20..].iter().filter(|person| person["exit"] == "2").count();
    assert_eq!([number(last, "line east"), number(last, "left")], [east as f32, 20.0]);
    assert!((number(last, "time") - study.runs[1].analysis.evacuation_time.unwrap()).abs() < 0.001);
    assert_eq!(counts[1]["zone room"], "0.400");
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let changed = ["=1+1", "+1", "-2", "@SUM(A1)", "007", "\t=1", "TRUE", "Sept 2", "1-2"];
    let kept = ["staff", "a, \"b\"\nc", "Market 2", "Élèves", "May"];
    let group = |(index, name)| format!("[[group]]\nname = {name:?}\npositions = [[{index}, 0]]\n");
    let groups: String = changed.iter().chain(&kept).enumerate().map(group).collect();
    let mut table = Vec::new();
    study(&format!("ticks = 1\n{groups}"), 0..1).write_people(&mut table).unwrap();
    let expected = changed.map(|name| format!("'{name}")).into_iter().chain(kept.map(String::from));
    assert_eq!(
        Vec::from_iter(rows(&table).iter().map(|row| row["group_name"].clone())),
        Vec::from_iter(expected)
    );
}

const MIXED: &str = "[[group]]\ncount = 50\narea = { min = [0, 0], max = [4, 400] }\ndirection = [1, 0]\nspeed = 1.5\nmix = [\
    { name = 'adult', share = 7 }, { name = 'old', share = 2, speed = 0.8 }, { name = 'wheelchair', share = 1, speed = 0.6, radius = 0.45 }]\n";

#[test]
fn a_mix_has_exactly_its_shares_and_each_kind_its_own_keys() {
    for inflow in ["", "rate = 30"] {
        let study = study(&format!("ticks = 300\n{MIXED}{inflow}"), 0..3);
        for run in &study.runs {
            for (kind, count, speed) in
                [("adult", 35, 1.5), ("old", 10, 0.8), ("wheelchair", 5, 0.6)]
            {
                let people = Vec::from_iter(
                    run.records.people().filter(|person| person.kind.as_deref() == Some(kind)),
                );
                assert_eq!(people.len(), count);
                for person in &people {
                    let mean_speed = person.distance / (10.0 - person.entered);
                    assert!((mean_speed / speed - 1.0).abs() < 0.1, "{person:?}");
                }
            }
        }
    }
}

#[test]
fn a_kind_has_no_bearing_on_the_share_of_an_exit_and_a_fraction_of_a_person_has_its_chance() {
    let text = "ticks = 1\n[[group]]\ncount = 10\narea = { min = [0, 0], max = [9, 9] }\nmix = [{ share = 96 }, { name = 'rare', share = 4 }]";
    let runs = study(text, 0..100).runs;
    let rare =
        runs.iter().flat_map(|run| run.records.people()).filter(|person| person.kind.is_some());
    assert!((25..55).contains(&rare.count()));

    let text = "until_empty = true\nticks = 900\n[[group]]\ncount = 144\narea = { min = [-2, 0], max = [2, 144] }\nshares = [1, 1]\n\
        exits = [{ min = [-9, 0], max = [-8, 144] }, { min = [8, 0], max = [9, 144] }]\nmix = [{ share = 1 }, { name = 'other', share = 1 }]";
    for run in study(text, 0..8).runs {
        let first =
            run.records.people().filter(|person| person.kind.is_some() && person.exit == Some(1));
        assert!((25..48).contains(&first.count()));
    }
}

#[test]
fn each_of_a_mix_takes_only_its_own_room() {
    let simulation = start(
        "movement = 'pedestrian'\n[[group]]\ncount = 150\narea = { min = [0, 0], max = [8, 8] }\nmix = [{ share = 9 }, { share = 1, radius = 0.4 }]",
    );
    let all = Vec::from_iter(simulation.world().statuses());
    assert_eq!(all.iter().filter(|person| person.radius == 0.4).count(), 15);
    for (index, person) in all.iter().enumerate() {
        let gap = |other: &teem::Status| {
            glam::Vec3::from(person.position).distance(other.position.into())
                - person.radius
                - other.radius
        };
        assert!(all[..index].iter().all(|other| gap(other) > -0.001));
    }
}

#[test]
fn a_mixed_inflow_goes_on_from_a_snapshot() {
    let mut whole = start(&format!("{MIXED}rate = 10"));
    run(&mut whole, 60);
    let mut resumed = Simulation::resume(
        &whole.snapshot().unwrap(),
        Some(whole.scenario()),
        &Overrides::default(),
    )
    .unwrap();
    run(&mut whole, 120);
    run(&mut resumed, 120);
    assert_eq!((resumed.world().len(), resumed.state_hash()), (50, whole.state_hash()));
}

#[test]
fn ground_can_be_closed_to_one_kind_of_a_mix() {
    let level = "ticks = 600\n[level]\noutline = { min = [0, 0], max = [12, 400] }\n\
        [[level.ground]]\narea = { min = [6, 0], max = [7, 400] }\nexcept = ['wheelchair']\n";
    for person in study(&format!("{level}{MIXED}"), 0..1).runs[0].records.people() {
        assert_eq!(person.end[0] < 6.0, person.kind.as_deref() == Some("wheelchair"), "{person:?}");
    }
}

#[test]
fn a_bad_mix_or_distribution_is_refused_at_its_line() {
    for (keys, cause) in [
        ("mix = [{ share = 1 }, { share = -1 }]", "mix 2: share"),
        ("mix = [{ share = 0 }]", "share"),
        ("mix = [{ share = 1, sped = 1 }]", "speed"),
        ("delay = { mean = 0, deviation = 1, distribution = 'log-normal' }", "mean above 0"),
        ("delay = { mean = 1, distribution = 'lognormal' }", "log-normal"),
    ] {
        let message =
            Scenario::parse(&format!("[[group]]\npositions = [[0, 0]]\n{keys}"), "a.toml")
                .unwrap_err()
                .to_string();
        assert!(message.contains("line 3") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_log_normal_value_has_its_mean_its_deviation_and_a_long_tail() {
    let text = "tick_rate = 10\nticks = 200\n[[group]]\ncount = 4000\narea = { min = [0, 0], max = [900, 900] }\ndirection = [1, 0]\n\
        delay = { mean = 4, deviation = 2, distribution = 'log-normal' }";
    let delays = Vec::from_iter(
        study(text, 0..1).runs[0].records.people().map(|person| person.set_off.unwrap()),
    );
    let found = Statistics::of(delays.iter().copied()).unwrap();
    assert!((found.mean - 4.0).abs() < 0.15 && (found.deviation - 2.0).abs() < 0.15, "{found:?}");
    // The median is 4 / √1.25, and the 95th percentile e to the 1.645 √(ln 1.25) times that.
    let below_median = delays.iter().filter(|&&delay| delay < 3.578).count();
    assert!(
        (1900..2100).contains(&below_median) && (found.p95 - 7.78).abs() < 0.4,
        "{below_median}, {found:?}"
    );
}

#[test]
fn congestion_is_mapped_where_and_for_as_long_as_people_stand_close() {
    let grid = |left: f32, gap: f32| {
        Vec::from_iter(
            (0..64).map(|index| [left + gap * (index % 8) as f32, gap * (index / 8) as f32]),
        )
    };
    let mut simulation =
        start(&format!("[[group]]\npositions = {:?}", [grid(0.0, 0.55), grid(10.0, 1.0)].concat()));
    let mut plot = TrackPlot::new(simulation.world());
    for _ in 0..300 {
        run(&mut simulation, 1);
        plot.record(simulation.world());
    }
    assert!((plot.congested_time(0, [2.0, 2.0]) - 10.0).abs() < 1.0);
    assert_eq!(plot.congested_time(0, [13.5, 3.5]), 0.0);
}

#[cfg(feature = "command")]
mod command {
    use super::{ROOM, rows};
    use crate::command::{json, refusal};
    use crate::folder_of;

    #[test]
    fn runs_are_the_single_runs_of_their_seeds_at_any_thread_count() {
        let folder = folder_of(&[("room.toml", ROOM)]);
        let outputs = "--people people.csv --counts counts.csv --plot plot.png";
        let study =
            json(folder.path(), &format!("run room.toml --runs 3 --seed 4 --threads 2 {outputs}"));
        let mut times = Vec::new();
        for (run, seed) in study["runs"].as_array().unwrap().iter().zip(4..) {
            let alone = json(folder.path(), &format!("run room.toml --seed {seed} --threads 1"));
            assert!(run["seed"] == seed && run["state_hash"] == alone["state_hash"]);
            times.push(alone["evacuation_time"].as_f64().unwrap());
        }
        let summary = |name: &str| study["summary"]["evacuation_time"][name].as_f64().unwrap();
        times.sort_by(f64::total_cmp);
        assert_eq!(["min", "p95", "max"].map(summary), [times[0], times[2], times[2]]);
        assert!(
            (summary("mean") - times.iter().sum::<f64>() / 3.0).abs() < 1e-3
                && summary("deviation") > 0.0
        );

        let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
        assert_eq!(rows(&read("people.csv")).len(), 60);
        assert_eq!(rows(&read("counts.csv")).last().unwrap()["seed"], "6");
        let plot = image::load_from_memory(&read("plot.png")).unwrap().into_rgb8();
        assert!(plot.pixels().any(|pixel| pixel.0 == [20, 60, 140]), "there is no curve");

        // Its own tables are replaced, and no other file is.
        json(folder.path(), &format!("run room.toml {outputs}"));
        assert!(refusal(folder.path(), "run room.toml --people counts.csv").contains("counts.csv"));
        assert!(
            refusal(folder.path(), "run room.toml --runs 2 --save a.snapshot").contains("--save")
        );
        assert!(refusal(folder.path(), "run room.toml --runs 0").contains("--runs"));
    }

    #[test]
    fn thinned_trajectories_are_every_so_many_frames_of_the_whole_and_keep_each_end() {
        let folder = folder_of(&[("room.toml", ROOM)]);
        let tracks = |thin: u32| {
            json(folder.path(), &format!("run room.toml --trajectories tracks.txt --thin {thin}"));
            let text = std::fs::read_to_string(folder.path().join("tracks.txt")).unwrap();
            assert!(text.starts_with(&format!("# framerate: {} fps", 30 / thin)));
            let mut tracks = vec![Vec::new(); 20];
            for line in text.lines().filter(|line| !line.starts_with('#')) {
                let [id, frame, place] = *line.splitn(3, ' ').collect::<Vec<_>>() else {
                    panic!("{line}")
                };
                let track: &mut Vec<String> = &mut tracks[id.parse::<usize>().unwrap() - 1];
                assert_eq!(frame, track.len().to_string());
                track.push(place.into());
            }
            tracks
        };
        for (whole, thinned) in tracks(1).into_iter().zip(tracks(10)) {
            let (end, before) = whole.split_last().unwrap();
            assert!(thinned.iter().eq(before.iter().step_by(10).chain([end])));
        }
    }
}
