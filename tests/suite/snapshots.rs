//! Saving a run, and going on from it.

use ciborium::Value;
use teem::{Command, Mark, Overrides, Sample, Scenario, Simulation, Spawn, Trap, Whence};
use teem_table::random::Random;
use teem_world::seal;

use crate::stage::Stage;
use crate::{run, start};

/// A little of everything that a scenario can have.
const EVERYTHING: &str = include_str!("../fixtures/everything.toml");

/// A world's snapshot with one entry replaced.
pub fn edited(snapshot: &[u8], key: &str, value: Value) -> Vec<u8> {
    let mut root: Value = seal::unseal(seal::WORLD, snapshot).unwrap();
    let entries = root.as_map_mut().unwrap();
    let (_, old) = entries.iter_mut().find(|(name, _)| name.as_text() == Some(key)).unwrap();
    *old = value;
    seal::seal(seal::WORLD, &root)
}

fn resume(snapshot: &[u8]) -> Simulation {
    Simulation::resume(snapshot, None, &Overrides::default()).unwrap()
}

/// Adds state that a scenario file cannot describe.
fn add_state_by_code(simulation: &mut Simulation) {
    let first = simulation.handles()[0];
    let world = simulation.world_mut();
    let rider =
        world.spawn(world.status(first).unwrap().kind, [Spawn::at([1.0; 3]).fed()]).unwrap()[0];
    for (time, vehicle) in [(0.0, None), (1.5, Some(first))] {
        let mut sample = Sample::new(world.time() + time, [0.0, 2.0, 0.0], 1.0);
        sample.vehicle = vehicle;
        world.apply(rider, Command::Sample(sample)).unwrap();
    }
    world.apply(rider, Command::Mark(Mark::new(1, Whence::Newest))).unwrap();
    world.set_timer(1.0, 5, Some(rider)).unwrap();
    world.add_trap(Trap::around(rider, 6.0)).unwrap();
    world.equip(first).unwrap().set_prefix(1, "odd").unwrap();
    world.animate(first).unwrap().play("run", teem::Playback::once()).unwrap();
    let door = world.add_barrier(&[[3.0, 14.0], [6.0, 15.0], [4.0, 17.0]], None, true).unwrap();
    world.remove_barrier(door).unwrap();
}

#[test]
fn a_run_that_is_saved_and_resumed_at_every_turn_keeps_every_bit() {
    let [mut unbroken, mut resumed] = [0; 2].map(|_| start(EVERYTHING));
    for turn in 0..24 {
        if turn % 8 == 3 {
            add_state_by_code(&mut unbroken);
            add_state_by_code(&mut resumed);
        }
        resumed = resume(&resumed.snapshot().unwrap());
        assert_eq!(resumed.state_hash(), unbroken.state_hash(), "turn {turn}");
        for _ in 0..turn {
            run(&mut unbroken, 1);
            run(&mut resumed, 1);
            assert_eq!(unbroken.world().events(), resumed.world().events(), "turn {turn}");
            assert_eq!(
                unbroken.world().item_events(),
                resumed.world().item_events(),
                "turn {turn}"
            );
        }
    }
    assert_eq!(
        (resumed.state_hash(), resumed.handles()),
        (unbroken.state_hash(), unbroken.handles())
    );
}

#[test]
fn a_world_goes_back_to_its_snapshot_with_its_fields_and_its_handles() {
    let mut stage = Stage::person();
    let health = stage.world.add_field("health", 100).unwrap();
    stage.world.set_field(stage.handle, health, 7).unwrap();
    stage.mount(0, &teem::ItemSettings::rifle());
    stage.equip().press(true, false).unwrap();
    let snapshot = stage.world.snapshot();
    let hashes = [0; 2].map(|_| {
        stage.world.restore(&snapshot).unwrap();
        assert_eq!(stage.world.field(stage.handle, health), Ok(&7.into()));
        stage.animate().play("walk", teem::Playback::looped()).unwrap();
        stage.run(50, 0.03);
        stage.world.despawn(&[stage.handle]).unwrap();
        stage.world.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
    let refusal = Stage::person().world.restore(&snapshot).unwrap_err().to_string();
    assert!(refusal.contains("item \"rifle\", which this world lacks"), "{refusal}");
}

#[test]
fn a_cut_damaged_newer_or_foreign_snapshot_is_refused_and_the_world_is_untouched() {
    let mut simulation = start(EVERYTHING);
    let snapshot = simulation.world().snapshot();
    let whole = simulation.snapshot();
    run(&mut simulation, 5);
    let changed = |at: usize| [&snapshot[..at], &[snapshot[at] ^ 2], &snapshot[at + 1..]].concat();
    let world = simulation.world_mut();
    let other = Stage::person().world.snapshot();
    let before = world.state_hash();
    for (bytes, reason) in [
        (vec![], "cut short"),
        (snapshot[..11].to_vec(), "cut short"),
        (snapshot[..snapshot.len() - 1].to_vec(), "cut short"),
        (changed(900), "damaged"),
        (changed(snapshot.len() - 1), "damaged"),
        (changed(8), "version 3, from a newer Teem"),
        (b"glTF\x02\0\0\0".to_vec(), "not one of Teem's"),
        (whole.unwrap(), "of a scenario"),
        (other, "another level"),
        (edited(&snapshot, "free_slots", vec![Value::from(0)].into()), "handles"),
    ] {
        let refusal = world.restore(&bytes).unwrap_err().to_string();
        assert!(refusal.contains(reason) && world.state_hash() == before, "{refusal}");
    }
}

/// The checksum is made good, so that the garbling gets as far as it can.
#[test]
fn nonsense_with_a_good_checksum_is_refused_or_runs() {
    let mut simulation = start(EVERYTHING);
    let mut random = Random(1);
    let mut refused = 0;
    let mut restored = 0;
    run(&mut simulation, 70);
    add_state_by_code(&mut simulation);
    let mut body = Vec::new();
    let world = simulation.world_mut();
    ciborium::into_writer(
        &seal::unseal::<Value>(seal::WORLD, &world.snapshot()).unwrap(),
        &mut body,
    )
    .unwrap();
    for _ in 0..600 {
        let mut garbled = body.clone();
        garbled[random.below(body.len())] ^= 1 << random.below(8);
        let Ok(value) = ciborium::from_reader::<Value, _>(&garbled[..]) else { continue };
        if world.restore(&seal::seal(seal::WORLD, &value)).is_err() {
            refused += 1;
        } else {
            restored += 1;
        }
        (0..3).for_each(|_| world.step(0.1).unwrap());
        world.pose(&Default::default(), &mut Default::default()).unwrap();
    }
    assert!(refused > 20 && restored > 20, "{refused} refused, {restored} restored");
}

/// It was made by `teem run tests/fixtures/everything.toml --ticks 70 --save`. Keep one for each version of the format.
#[test]
fn a_snapshot_of_format_1_opens_whole() {
    let scenario = Scenario::parse(EVERYTHING, "everything.toml").unwrap();
    let mut simulation = Simulation::resume(
        include_bytes!("../fixtures/version-1.snapshot"),
        Some(&scenario),
        &Overrides::default(),
    )
    .unwrap();
    let world = simulation.world();
    let first = simulation.handles()[0];
    let status = world.status(first).unwrap();
    let rifle = world.item_status(first, 0).unwrap().unwrap();
    let found = format!(
        "{} {} {} {:?} {} {:?} {} {:?}",
        world.tick(),
        world.len(),
        simulation.still_to_come(),
        status.position,
        status.state,
        status.action,
        rifle.state,
        rifle.rounds
    );
    assert_eq!(found, "70 8 2 [3.1790407, 0.0, 4.769407] fire Some(\"walk\") recover Some(1)");
    let fed = Vec::from_iter(
        world.statuses().filter(|status| status.latency.is_some()).map(|status| status.handle),
    );
    run(&mut simulation, 300);
    assert_eq!(simulation.still_to_come(), 0);
    // The snapshot holds no connection for its feed, yet samples arrive again.
    let world = simulation.world();
    let is_fresh = |&handle: &teem::Handle| {
        world.latest_sample(handle).is_ok_and(|sample| sample.time > world.time() - 1.0)
    };
    assert!(fed.iter().any(is_fresh) && world.len() <= 10);
}

#[cfg(feature = "command")]
mod command {
    use crate::command::{folder, json};

    #[test]
    fn a_hundred_ticks_and_a_hundred_more_in_a_new_process_are_two_hundred() {
        let folder = folder();
        for name in teem::Scenario::built_in_names() {
            let hash = |arguments: &str| json(folder.path(), arguments)["state_hash"].clone();
            hash(&format!("run {name} --agents 600 --seed 3 --ticks 100 --save half"));
            let whole = hash(&format!("run {name} --agents 600 --seed 3 --ticks 200"));
            assert_eq!(
                hash("run --resume half --ticks 100 --threads 1 --simd baseline"),
                whole,
                "{name}"
            );
            assert_eq!(
                hash(&format!("run {name} --resume half --save half --ticks 100")),
                whole,
                "{name}"
            );
        }
    }

    #[test]
    fn changed_files_and_contradictions_are_refused_but_moved_files_are_not() {
        let folder = folder();
        let path = |name: &str| folder.path().join(name);
        let refusal = |arguments: &str| crate::command::refusal(folder.path(), arguments);
        json(folder.path(), "run scenes/arms.toml --save saved");
        assert!(
            refusal("run --resume saved --seed 9")
                .contains("saved: the snapshot was made with seed 0")
        );
        assert!(refusal("run plaza --resume saved").contains("another scenario"));
        assert!(
            refusal("run --resume arm.glb").contains("arm.glb: the snapshot is not one of Teem's")
        );
        assert!(refusal("run --save nowhere/saved").contains("cannot write"));

        std::fs::rename(path("scenes"), path("moved")).unwrap();
        json(folder.path(), "run moved/arms.toml --resume saved --trajectories walk.txt");
        assert!(
            std::fs::read_to_string(path("walk.txt"))
                .unwrap()
                .starts_with("# framerate: 30 fps\n# id frame x/m y/m z/m\n1 4 ")
        );
        let mut model = crate::gltf_builder::Gltf::arm();
        let before = std::fs::read(path("saved")).unwrap();
        model.json["asset"]["copyright"] = "someone".into();
        std::fs::write(path("arm.glb"), model.glb()).unwrap();
        assert!(
            refusal("run moved/arms.toml --resume saved --save saved").contains("arm.glb changed")
        );
        assert_eq!(std::fs::read(path("saved")).unwrap(), before);
    }
}

#[test]
fn one_who_has_no_goal_resumes_the_same_beside_one_who_has() {
    let scenario = "[[group]]\npositions = [[0, 0]]\ngoal = { min = [50, 0], max = [51, 1] }\n\
        [[group]]\npositions = [[0, 10]]\ngoal = { min = [-1, 9], max = [1, 11] }\non_arrival = 'leave'\n[[group]]\npositions = [[0, 20]]";
    let mut whole = start(scenario);
    run(&mut whole, 1);
    let mut resumed = Simulation::resume(
        &whole.snapshot().unwrap(),
        Some(whole.scenario()),
        &Overrides::default(),
    )
    .unwrap();
    run(&mut whole, 9);
    run(&mut resumed, 9);
    assert_eq!(whole.state_hash(), resumed.state_hash());
}
