"""What the tests share. `tests/run` sets the environment that they need."""

import json
import os
import signal
import subprocess
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
from shapely import LineString, box

import teem

matplotlib.use("Agg")

REPOSITORY = Path(__file__).resolve().parents[3]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture(autouse=True, scope="session")
def heeding_ctrl_c():
    """A shell's background job ignores Ctrl-C, which would leave its tests waiting for good."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def scenarios():
    return REPOSITORY / "scenarios"


@pytest.fixture
def fox():
    return next(Path(os.environ["TEEM_TEST_DATA"]).rglob("Fox.glb"))


@pytest.fixture
def command():
    """Runs `teem run --json`, and gives its report."""

    def run(*arguments):
        line = [os.environ["TEEM_TEST_COMMAND"], "run", "--json", *map(str, arguments)]
        return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)

    return run


@pytest.fixture
def room():
    """Twenty people leave through one door."""
    people = {"name": "guests", "count": 20, "area": box(0, 0, 6, 6), "exits": box(7.5, 2, 8, 3.5)}
    return teem.Scenario(
        movement="pedestrian",
        ticks=1500,
        until_empty=True,
        level=box(0, 0, 6, 6) | box(6, 2, 8, 3.5),
        group=[people],
        line=[{"name": "door", "along": LineString([(6.5, 2), (6.5, 3.5)])}],
        zone=[{"name": "hall", "polygon": box(4, 2, 6, 4)}],
    )


@pytest.fixture
def with_files(tmp_path, fox):
    """A scenario file, whose level and character lie in folders beside its own."""
    site = tmp_path / "site"
    for folder in "runs", "levels", "art":
        (site / folder).mkdir(parents=True)
    (site / "levels/hall.wkt").write_text("POLYGON ((0 0, 12 0, 12 6, 0 6, 0 0))")
    (site / "art/fox.glb").write_bytes(fox.read_bytes())
    (site / "runs/hall.toml").write_text("""
        ticks = 600
        until_empty = true
        level = { file = "../levels/hall.wkt" }
        [[group]]
        count = 12
        area = { min = [0, 0], max = [5, 6] }
        exits = [{ min = [11, 0], max = [12, 6] }]
        character = "../art/fox.glb"
        height = 0.6
    """)
    return site / "runs/hall.toml"
