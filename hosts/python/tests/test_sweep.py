"""Sweeps, here and on a cluster."""

import os
import shutil
import signal
import sqlite3
import threading
import time
import tracemalloc
from contextlib import closing
from functools import partial

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import teem
from teem import _job, _table

sweep = partial(teem.sweep, progress=False)


def without_times(runs):
    return runs.loc[:, ~runs.columns.str.match(r"tick_ms\.|passes\.")]


@pytest.fixture
def made(monkeypatch):
    """The seeds of the runs that this process has made."""
    seeds = []
    run = _job.Job.run

    def counted(job, *arguments, **keywords):
        seeds.append(job.options.seed)
        return run(job, *arguments, **keywords)

    monkeypatch.setattr(_job.Job, "run", counted)
    return seeds


@pytest.fixture
def after_rows(monkeypatch):
    """Arranges for something to happen once so many rows have come in."""

    def arrange(count, action):
        put = _table.Table.put
        rows = []

        def counted(table, index, row):
            put(table, index, row)
            rows.append(index)
            if len(rows) == count:
                action()

        monkeypatch.setattr(_table.Table, "put", counted)

    return arrange


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=3,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, Client(cluster) as client:
        yield client


def test_the_rows_are_the_commands_runs(scenarios, command):
    runs = sweep(scenarios / "office.toml", seeds=[5, 6, 7], agents=40)
    expected = command(scenarios / "office.toml", "--runs=3", "--seed=5", "--agents=40")["runs"]
    for field in "seed", "state_hash", "evacuation_time", "ticks", "agents":
        assert list(runs[field]) == [run[field] for run in expected]
    assert list(runs["lines.west door.flow"]) == [run["lines"][0]["flow"] for run in expected]
    assert runs["error"].isna().all()


def test_rows_are_in_the_order_of_the_grid_and_then_the_seeds(room):
    runs = sweep(room, [9, 2], {"agents": [30, 4], "group.guests.speed": [0.7, 1.5]})
    assert runs[["grid.agents", "group.guests.speed", "seed"]].to_numpy().tolist() == [
        [agents, speed, seed] for agents in (30, 4) for speed in (0.7, 1.5) for seed in (9, 2)
    ]
    assert list(runs["left"]) == list(runs["grid.agents"])
    alone = teem.Simulation(room.replace({"group.0.speed": 0.7}), agents=4, seed=2).run()
    assert runs.loc[5, "state_hash"] == alone.report["state_hash"]


@pytest.mark.filterwarnings("ignore:.*did not empty")
def test_a_grid_changes_a_built_in_scenario_at_any_size():
    runs = sweep("circle", grid={"ticks": [3], "movement": ["game", "brisk"]}, agents=40)
    assert runs[["agents", "ticks", "movement"]].to_numpy().tolist() == [
        [40, 3, "game"],
        [40, 3, "brisk"],
    ]


def test_a_run_that_fails_is_a_row(room):
    def scenario(count):
        return room.replace({"group.0.count": 600 // count})

    with pytest.warns(teem.TeemWarning, match="4 of 6 runs failed"):
        runs = sweep(scenario, seeds=2, grid={"count": [0, 1, 60]})
    assert list(runs["seed"]) == [0, 1] * 3
    assert runs["error"][0].startswith("ZeroDivisionError")
    assert "600" in runs["error"][2]
    assert list(runs["error"].isna()) == list(runs["left"].notna()) == [False] * 4 + [True] * 2


def test_the_bar_counts_the_runs(room, capsys):
    teem.sweep(room, seeds=3)
    assert "3/3" in capsys.readouterr().err


def test_a_sweep_that_was_stopped_goes_on_where_it_was(room, made, after_rows):
    after_rows(7, partial(signal.raise_signal, signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        sweep(room, seeds=20, curves=True, store="study/runs.sqlite")
    made.clear()
    runs = sweep(room, seeds=20, curves=True, store="study/runs.sqlite")
    assert len(made) == 13
    whole = sweep(room, seeds=20, curves=True)
    pd.testing.assert_frame_equal(without_times(runs), without_times(whole))


def test_ctrl_c_ends_the_runs_that_are_under_way(made):
    def interrupt():
        while not made:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        sweep("streams", seeds=100, grid={"ticks": [10**15]}, agents=50)
    assert not any(thread.name.startswith("teem sweep") for thread in threading.enumerate())


def test_a_store_gives_no_row_of_another_scenario(with_files, made):
    first = sweep(with_files, seeds=2, store="runs.sqlite")
    moved = shutil.move(with_files.parents[1], "moved")
    pd.testing.assert_frame_equal(sweep("moved/runs/hall.toml", 2, store="runs.sqlite"), first)
    assert len(made) == 2

    with open(f"{moved}/levels/hall.wkt", "w") as level:
        level.write("POLYGON ((0 0, 12 0, 12 2, 6 2, 6 6, 0 6, 0 0))")
    narrower = sweep("moved/runs/hall.toml", 2, store="runs.sqlite")
    assert (narrower["evacuation_time"] > first["evacuation_time"]).all()
    assert list(sweep("moved/runs/hall.toml", 2, agents=3, store="runs.sqlite")["left"]) == [3, 3]


def test_a_store_leaves_other_files_as_they_are(room, tmp_path):
    (tmp_path / "notes.txt").write_text("These are my own notes, and no database. " * 9)
    with closing(sqlite3.connect("mine.db")) as database:
        database.execute("CREATE TABLE mine (a)")
    for name in "notes.txt", "mine.db":
        before = (tmp_path / name).read_bytes()
        with pytest.raises(teem.LoadError, match=name):
            sweep(room, store=name)
        assert (tmp_path / name).read_bytes() == before


def test_memory_grows_only_by_the_rows():
    scenario = teem.Scenario(ticks=1, group=[{"positions": [[0, 0]]}])

    def peak(runs):
        tracemalloc.start()
        sweep(scenario, seeds=runs)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    # A row has about 35 columns of 8 bytes, and its hash.
    assert (peak(1200) - peak(200)) / 1000 < 700


def test_a_cluster_gives_the_local_rows_though_a_worker_is_killed(room, client, after_rows):
    grid = {"group.0.count": [10, 40, 600]}
    with pytest.warns(teem.TeemWarning, match="30 of 90 runs failed"):
        local = sweep(room, 30, grid, curves=True)
    workers = client.run(os.getpid)
    victim, process = next(iter(workers.items()))
    after_rows(5, partial(os.kill, process, signal.SIGKILL))
    with pytest.warns(teem.TeemWarning, match="30 of 90 runs failed"):
        remote = sweep(room, 30, grid, curves=True, client=client)
    assert victim not in client.nthreads()
    pd.testing.assert_frame_equal(without_times(remote), without_times(local))


def test_workers_need_no_files_though_those_that_had_them_are_killed(
    with_files, client, after_rows
):
    local = sweep(with_files, 40)

    def lose_everything():
        shutil.rmtree(with_files.parents[1])
        for process in workers.values():
            os.kill(process, signal.SIGKILL)

    client.wait_for_workers(3)
    workers = client.run(os.getpid)
    after_rows(2, lose_everything)
    remote = sweep(with_files, 40, client=client)
    assert not workers.keys() & client.nthreads().keys()
    pd.testing.assert_frame_equal(without_times(remote), without_times(local))


@pytest.mark.filterwarnings("ignore:.*did not empty")
@pytest.mark.parametrize("name", ["goslings.toml", "tag.toml", "goose_hill", "orchard"])
def test_folders_and_scripts_reach_the_workers(name, scenarios, client):
    grid = {"ticks": [20]}
    remote = sweep(scenarios / name, 1, grid, client=client)
    pd.testing.assert_frame_equal(
        without_times(remote), without_times(sweep(scenarios / name, 1, grid))
    )


def test_a_run_that_does_not_empty_is_warned_of(room):
    with pytest.warns(teem.TeemWarning, match="1 of 2 runs had warnings.* did not empty"):
        sweep(room, grid={"ticks": [1500, 60]})


def test_a_store_has_no_row_that_depends_on_a_file_that_it_does_not_know(tmp_path):
    (tmp_path / "main.lua").write_text("""
        local reader = hz_register_objtype("reader", {})
        function reader:new(object) object._parents = {self}; return object end
        function reader:doTick() dofile("late.lua") end
    """)
    (tmp_path / "late.lua").write_text("")
    scenario = teem.Scenario(
        ticks=2, script={"file": "main.lua"}, group=[{"positions": [[0, 0]], "script": "reader"}]
    )
    with pytest.warns(teem.TeemWarning):
        assert "`files`" in sweep(scenario, store="runs.sqlite")["error"][0]
    assert sweep(scenario, store="runs.sqlite", files=["late.lua"])["error"].isna().all()
    (tmp_path / "late.lua").write_text('error("edited")')
    with pytest.warns(teem.TeemWarning):
        assert "edited" in sweep(scenario, store="runs.sqlite", files=["late.lua"])["error"][0]


def test_ctrl_c_frees_the_cluster(client, after_rows):
    client.wait_for_workers(3)
    after_rows(1, partial(signal.raise_signal, signal.SIGINT))

    def scenario(ticks):
        return teem.Scenario(ticks=ticks, group=[{"positions": [[0, 0]]}])

    with pytest.raises(KeyboardInterrupt):
        sweep(scenario, grid={"ticks": [10**15, 10**15, 30_000]}, client=client)
    # Each worker has one thread, so it answers only once its endless run has stopped.
    answers = [client.submit(abs, 1, workers=[worker], pure=False) for worker in client.nthreads()]
    client.gather(answers)
    assert not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values())
