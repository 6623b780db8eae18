"""The manual's examples run, and its study finds what it says."""

import doctest
import re
from pathlib import Path

import ezdxf
import matplotlib.pyplot as plt
import numpy as np

import teem

MANUAL = (Path(__file__).parents[1] / "README.md").read_text()
*EXAMPLES, STUDY = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


def draw_office():
    document = ezdxf.new(units=4)
    space = document.modelspace()
    rectangles = [("FLOOR", 0, 0, 12, 8), ("EXITS", 11, 6, 12, 8)]
    rectangles += [("ROOMS", 0, 0, 6, 5), ("ROOMS", 6, 0, 12, 5)]
    for layer, left, near, right, far in rectangles:
        corners = 1000 * np.array([(left, near), (right, near), (right, far), (left, far)])
        space.add_lwpolyline(corners, close=True, dxfattribs={"layer": layer})
    space.add_circle((3000, 2500), 300, {"layer": "COLUMNS"})
    space.add_line((6000, 0), (6000, 5000), {"layer": "PARTITIONS"})
    document.saveas("office.dxf")


def test_the_examples_run_in_order():
    draw_office()
    names = {"__name__": "__main__"}
    for example in EXAMPLES:
        exec(example, names)  # noqa: S102
    assert teem.Simulation(names["office"]).run(900).report["left"] == 20
    assert names["heads"].shape == (len(names["world"]), 3)
    assert list(names["runs"]["left"]) == [60] * 20


def test_the_docstrings_hold():
    sources = Path(teem.__file__).parent.glob("*.py")
    examples = sum(source.read_text().count(">>> ") for source in sources)
    assert doctest.testmod(teem) == (0, examples)


def test_the_worked_study_finds_what_the_manual_says():
    names = {}
    exec(STUDY, names)  # noqa: S102
    runs = names["runs"]
    one = names["one"]
    assert len(runs) == 200
    assert (runs["left"] == 180).all()

    times = runs.groupby("door_width")["evacuation_time"]
    assert times.mean().is_monotonic_decreasing
    for width, mean in times.mean().items():
        assert f"| {width} m | {mean:.0f} s | {times.quantile(0.95)[width]:.0f} s |" in MANUAL

    # The east door is lost about half way, and nobody passes it once its passage has cleared.
    assert 75 < runs["inside"].map(lambda inside: inside[45]).mean() < 105
    assert one.counts["line east"][48.0:].nunique() == 1
    assert one.counts["line east"].max() > 20
    assert one.people["kind"].value_counts().to_dict() == {"adults": 135, "elderly": 36, "laden": 9}
    assert set(one.people["start_y"].round(1).astype(str)) == {"0.0", "3.2", "6.4"}

    for name in "tracks", "density", "inside", "widths":
        assert plt.imread(f"{name}.png").std() > 0.05
