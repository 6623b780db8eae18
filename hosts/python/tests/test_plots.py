"""What the figures show."""

import numpy as np
import pandas as pd
import pytest
from shapely import box, force_3d

import teem


@pytest.fixture
def two_storeys():
    """One walks below, along z = 1. A knot stands above, round x = 15 and z = 6."""
    scenario = teem.Scenario(
        level={"floor": [{"height": y, "outline": box(0, 0, 20, 8)} for y in (0, 3)]},
        group=[
            {"positions": [[1, 1]], "direction": [1, 0]},
            {"count": 12, "area": force_3d(box(14, 5, 16, 7), 3), "radius": 0.2},
        ],
        zone=[{"name": r"$\oops$", "polygon": box(2, 2, 4, 4)}],
    )
    return teem.Simulation(scenario).run(150)


def test_each_storey_has_its_own_tracks(two_storeys):
    figure = teem.plot_plan(two_storeys)
    figure.savefig("tracks.png")
    upper, lower = figure.axes
    assert [upper.get_title(), lower.get_title()] == ["height 3.00 m", "height 0.00 m"]
    (track,) = lower.collections[-1].get_segments()
    np.testing.assert_allclose(track[[0, -1]], [[1, 1], [7.5, 1]], atol=0.4)
    assert [text.get_text() for text in lower.texts] == [r"$\oops$"]
    assert not upper.texts


@pytest.mark.parametrize(("show", "least"), [("density", 2), ("congestion", 4)])
def test_a_map_is_darkest_where_the_people_are(two_storeys, show, least):
    (image,) = teem.plot_plan(two_storeys, show).axes[0].images
    values = image.get_array().filled(0)
    left, right, near, far = image.get_extent()
    x, z = np.meshgrid(
        np.linspace(left, right, values.shape[1]), np.linspace(near, far, values.shape[0])
    )
    assert values.max() > least
    assert image.origin == "lower"
    middle = np.average(x, weights=values), np.average(z, weights=values)
    assert middle == pytest.approx((15, 6), abs=0.4)


def test_an_open_plane_with_nobody_on_it_has_a_plan():
    results = teem.Simulation(teem.Scenario(group=[{"positions": []}])).run(1)
    assert len(teem.plot_plan(results, "density").axes) == 2


def test_the_curve_of_a_run_falls_to_nobody(room):
    results = teem.Simulation(room).run()
    points = teem.plot_inside(results).lines[0].get_xydata()
    np.testing.assert_allclose(points[[0, -1]], [[0, 20], [results.report["evacuation_time"], 0]])


def test_a_run_that_has_emptied_still_counts_in_the_mean():
    runs = pd.DataFrame({"inside": [[4, 0], [4, 4, 2, 0], None, [6, 3]], "door": [*"aaa", "$b^$"]})
    axes = teem.plot_inside(runs, by="door")
    axes.figure.savefig("inside.png")
    assert [list(line.get_ydata()) for line in axes.lines] == [[4, 2, 1, 0], [6, 3]]


def test_a_sweep_has_no_mean_where_a_run_did_not_empty():
    runs = pd.DataFrame({"width": [1, 1, 2, 2], "evacuation_time": [90, np.nan, 40, 50]})
    axes = teem.plot_sweep(runs, "width")
    np.testing.assert_array_equal(axes.lines[0].get_xydata(), [[1, np.nan], [2, 45]])
    assert axes.get_title() == "1 of 4 runs have no evacuation_time"


def test_a_sweep_of_names_has_a_place_for_each():
    runs = pd.DataFrame({"movement": ["game", "brisk"] * 2, "n": [1, 1, 2, 2], "left": range(4)})
    axes = teem.plot_sweep(runs, "movement", "left", by="n")
    assert [label.get_text() for label in axes.get_xticklabels()] == ["game", "brisk"]
    assert [list(line.get_ydata()) for line in axes.lines] == [[0, 1], [2, 3]]


def test_a_key_that_is_a_field_too_is_plotted_as_the_key(room):
    runs = teem.sweep(room, grid={"agents": [3, 6]}, progress=False)
    assert teem.plot_sweep(runs, "agents", "left").lines[0].get_xydata().tolist() == [
        [3, 3],
        [6, 6],
    ]
