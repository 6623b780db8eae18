"""Python repeats the command, and behaves as Python's own objects do."""

import copy
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import threading

import numpy as np
import pandas as pd
import pedpy
import pytest
from shapely import box

import teem

TIMES = {"tick_ms", "passes", "threads", "joints_posed"}


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("name", teem.Scenario.built_in_names())
def test_a_built_in_scenario_has_the_commands_hash(name, command):
    simulation = teem.Simulation(name, agents=150, seed=3, threads=1)
    simulation.step(20)
    simulation.step(25)
    expected = command(name, "--agents", 150, "--seed", 3, "--ticks", 45)
    assert simulation.world.state_hash == expected["state_hash"]
    assert simulation.world.positions().shape == (expected["agents"], 3)


@pytest.mark.parametrize("name", ["office.toml", "sentries.toml", "tag.toml"])
def test_a_file_has_the_commands_report(name, scenarios, command):
    report = teem.Simulation(scenarios / name).run().report
    expected = command(scenarios / name)
    assert report.keys() == expected.keys()
    assert {key: report[key] for key in report.keys() - TIMES} == {
        key: expected[key] for key in report.keys() - TIMES
    }


def test_the_tables_are_the_commands(scenarios, command):
    office = scenarios / "office.toml"
    command(office, "--people=p.csv", "--counts=c.csv", "--trajectories=t.txt", "--thin=7")
    results = teem.Simulation(office).run(trajectories=True, thin=7)

    people = pd.read_csv("p.csv", index_col="id").drop(columns="seed")
    assert list(results.people) == list(people)
    assert list(results.people["group_name"]) == list(people["group_name"])
    numbers = people.columns.drop(["group_name", "kind"])
    np.testing.assert_allclose(results.people[numbers].astype(float), people[numbers], atol=1e-3)

    counts = pd.read_csv("c.csv").drop(columns="seed")
    assert list(results.counts.reset_index()) == list(counts)
    np.testing.assert_allclose(results.counts.reset_index(), counts, atol=1e-3)

    written = np.loadtxt("t.txt")
    points = results.trajectories.assign(z=lambda table: -table["z"])
    np.testing.assert_allclose(points[["id", "frame", "x", "z", "y"]], written, atol=1e-3)
    assert points["time"].max() == pytest.approx(written[:, 1].max() * 7 / 30)


def test_pedpy_finds_the_tracks_within_the_shape_of_the_level(room):
    results = teem.Simulation(room).run(trajectories=True)
    floor = pedpy.WalkableArea(box(0, 0, 6, 6) | box(6, 2, 8, 3.5))
    assert pedpy.is_trajectory_valid(traj_data=results.to_pedpy(), walkable_area=floor)
    assert results.to_pedpy().data["id"].nunique() == 20
    with pytest.raises(teem.TeemError, match="trajectories=True"):
        teem.Simulation(room).run().to_pedpy()


def test_pedpy_gets_one_floor_of_two():
    floors = [{"height": height, "outline": box(0, 0, 9, 9)} for height in (0, 3)]
    scenario = teem.Scenario(level={"floor": floors}, group=[{"positions": [[1, 0, 1], [2, 3, 2]]}])
    results = teem.Simulation(scenario).run(5, trajectories=True)
    assert set(results.to_pedpy(height=3).data["id"]) == {2}


def test_a_run_goes_on_to_the_scenarios_last_tick():
    simulation = teem.Simulation(teem.Scenario(ticks=50, group=[{"positions": [[0, 0]]}]))
    simulation.step(20)
    with pytest.warns(teem.TeemWarning, match="start at tick 20"):
        assert simulation.run().report["ticks"] == 50
    assert simulation.run(5).report["ticks"] == 55


@pytest.mark.parametrize("duplicate", [copy.deepcopy, through_pickle])
def test_a_pickled_world_goes_on_to_the_bit(room, duplicate):
    world = teem.Simulation(room).world
    world.step(40)
    world.spawn([[1, 1]], wander=box(0, 0, 3, 3))
    world.add_barrier(box(3, 0, 3.2, 2))
    twin = duplicate(world)
    for each in world, twin:
        each.direct([1, 2], wander=box(0, 0, 3, 3))
        each.step(60)
    assert twin.state_hash == world.state_hash
    np.testing.assert_array_equal(twin.ids(), world.ids())


@pytest.mark.filterwarnings("ignore:its people")
def test_a_pickle_keeps_what_was_measured_and_needs_no_files(with_files):
    simulation = teem.Simulation(with_files)
    simulation.step(200)
    shutil.rmtree(with_files.parents[1])
    twin = through_pickle(through_pickle(simulation))
    report = simulation.run().report
    again = through_pickle(twin.run()).report
    assert report["left"] == 12
    assert all(again[key] == report[key] for key in report.keys() - TIMES)


def test_a_built_in_scenario_with_changes_pickles():
    scenario = teem.Scenario.load("streams").replace(movement="pedestrian")
    simulation = teem.Simulation(scenario, agents=50)
    twin = through_pickle(simulation)
    assert twin.run(30).report["movement"] == "pedestrian"
    assert twin.world.state_hash == simulation.run(30).report["state_hash"]


def test_lua_refuses_to_pickle(scenarios):
    with pytest.raises(teem.SnapshotError, match="Lua"):
        pickle.dumps(teem.Simulation(scenarios / "tag.toml"))


def test_snapshots_pass_between_python_and_the_command(scenarios, command):
    office = scenarios / "office.toml"
    command(office, "--ticks", 30, "--save", "first.teem")
    simulation = teem.Simulation.resume("first.teem")
    simulation.step(30)
    simulation.save("second.teem")
    resumed = command("--resume", "second.teem", "--ticks", 30)
    assert resumed["state_hash"] == command(office, "--ticks", 90)["state_hash"]


def test_a_snapshot_replaces_no_other_file(room, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(teem.SnapshotError, match="notes.txt"):
        teem.Simulation(room).save("notes.txt")
    with pytest.raises(teem.SnapshotError, match="notes.txt"):
        teem.Simulation.resume("notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_ctrl_c_stops_an_endless_step_at_a_tick():
    simulation = teem.Simulation("streams", agents=500)

    def interrupt():
        while simulation.world.tick == 0:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        simulation.step(10**15)
    thread.join()
    again = teem.Simulation("streams", agents=500)
    again.step(simulation.world.tick)
    assert again.world.state_hash == simulation.world.state_hash


def test_a_step_releases_the_gil():
    world = teem.Simulation("streams", agents=20_000, threads=1).world
    has_stepped = threading.Event()
    thread = threading.Thread(target=lambda: (world.step(20), has_stepped.set()))
    # Python then switches threads only when one gives up the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        ran_meanwhile = not has_stepped.is_set()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile


def test_threads_that_share_a_world_take_turns():
    world = teem.Simulation("streams", agents=300).world

    def work():
        for _ in range(20):
            world.step()
            world.positions()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    alone = teem.Simulation("streams", agents=300).world
    alone.step(80)
    assert world.state_hash == alone.state_hash


def test_a_forked_process_does_not_wait_for_threads_that_it_lacks():
    world = teem.Simulation("streams", agents=5000, threads=2).world
    world.step(2)

    def child():
        with pytest.raises(teem.TeemError, match="forked"):
            world.step()
        teem.Simulation("streams", agents=5000, threads=2).step(2)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0


def test_a_script_prints_through_python(tmp_path, capsys):
    (tmp_path / "main.lua").write_text('print("hello")')
    teem.Simulation(teem.Scenario(script={"file": "main.lua"})).step()
    assert "hello" in capsys.readouterr().out


def test_a_goal_with_no_way_warns_once_at_the_callers_line(room):
    simulation = teem.Simulation(room.replace(barrier=[{"polygon": box(6, 1, 6.2, 5)}]))
    with pytest.warns(teem.TeemWarning, match="no way") as caught:
        simulation.run(30)
    assert [warning.filename for warning in caught] == [__file__]
    # Another warning would be an error.
    assert simulation.run(30).report["unreachable"] == 20


def test_a_run_in_parts_has_the_results_of_a_whole_one(room):
    whole = teem.Simulation(room).run(trajectories=True, thin=4)
    simulation = teem.Simulation(room)
    simulation.run(150, trajectories=True, thin=4)
    simulation.step(100)
    parts = simulation.run()
    for table in "people", "counts", "trajectories":
        pd.testing.assert_frame_equal(getattr(parts, table), getattr(whole, table))
    assert list(whole.counts.index[:12]) == list(range(12))
