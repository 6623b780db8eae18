"""A scenario in code is the scenario that a file would be."""

import pickle
import tomllib

import numpy as np
import pandas as pd
import pytest
from shapely import LineString, MultiPoint, MultiPolygon, Point, Polygon, box, force_3d

import teem

SOMEONE = [{"positions": [[1, 1]]}]


def keys_of(scenario):
    return tomllib.loads(scenario.text)


def test_its_text_runs_in_the_command(room, command, tmp_path):
    (tmp_path / "room.toml").write_text(room.text)
    report = teem.Simulation(pickle.loads(pickle.dumps(room))).run().report
    assert command("room.toml")["state_hash"] == report["state_hash"]
    assert report["left"] == 20


def test_shapes_and_arrays_become_points_and_areas():
    triangle = Polygon([(0, 0), (4, 0), (0, 3)])
    scenario = teem.Scenario(
        seed=np.int64(4),
        water_level=None,
        group=[
            {"count": 1, "area": force_3d(box(1, 2, 3, 4), 5), "speed": np.float32(1.1)},
            {"positions": np.array([[1, 2]]), "goal": triangle, "waypoints": [Point(1, 2, 3)]},
            {"positions": MultiPoint([(5, 6)]), "exits": MultiPolygon([triangle, box(7, 7, 8, 8)])},
        ],
        line=[{"along": LineString([(0, 1), (2, 3)])}, {"from_": Point(0, 0), "to": (1, 1)}],
    )
    corners = [[0, 0], [4, 0], [0, 3]]
    assert keys_of(scenario) == {
        "seed": 4,
        "group": [
            {"count": 1, "area": {"min": [1, 5, 2], "max": [3, 5, 4]}, "speed": 1.1},
            {"positions": [[1, 2]], "goal": corners, "waypoints": [[1, 3, 2]]},
            {"positions": [[5, 6]], "exits": [corners, {"min": [7, 7], "max": [8, 8]}]},
        ],
        "line": [{"from": [0, 1], "to": [2, 3]}, {"from": [0, 0], "to": [1, 1]}],
    }


def test_an_area_may_have_only_the_levels_holes():
    floor = box(0, 0, 10, 10) - box(3, 3, 7, 7)
    group = [{"count": 60, "area": floor}]
    places = teem.Simulation(teem.Scenario(level=floor, group=group)).world.positions()
    assert floor.contains(MultiPoint(places[:, [0, 2]]))
    with pytest.raises(teem.ArgumentError, match=r"^group\.0\.area: .* hole"):
        teem.Scenario(level=box(0, 0, 10, 10), group=group)


def test_a_hole_is_looked_for_on_the_areas_own_floor():
    holed = box(0, 0, 10, 10) - box(3, 3, 7, 7)
    level = {"floor": [{"outline": box(0, 0, 10, 10)}, {"outline": force_3d(holed, 3)}]}
    upstairs = teem.Scenario(level=level, group=[{"count": 9, "area": force_3d(holed, 3)}])
    np.testing.assert_allclose(teem.Simulation(upstairs).world.positions()[:, 1], 3)
    with pytest.raises(teem.ArgumentError, match="hole"):
        upstairs.replace({"group.0.area": holed})


def test_keys_are_replaced_in_a_copy(room):
    changed = room.replace(
        {"group.guests.speed.mean": 1, "group.0.speed.deviation": 0.1}, line=None
    )
    assert keys_of(changed)["group"][0]["speed"] == {"mean": 1, "deviation": 0.1}
    assert "line" not in keys_of(changed)
    assert "line" in keys_of(room)


def test_files_are_found_from_its_folder_wherever_it_is_started(tmp_path, monkeypatch):
    (tmp_path / "levels").mkdir()
    (tmp_path / "levels/a.wkt").write_text("POLYGON ((0 0, 2 0, 2 2, 0 2, 0 0))")
    built = teem.Scenario(folder="levels", level={"file": "a.wkt"}, group=SOMEONE)
    parsed = teem.Scenario.parse(built.text, folder="levels")
    monkeypatch.chdir("/")
    for scenario in built, parsed:
        assert len(teem.Simulation(scenario).world) == 1


def test_a_fault_in_a_file_has_its_line(tmp_path):
    (tmp_path / "typo.toml").write_text("[[group]]\npositions = [[0, 0]]\nsped = 1\n")
    with pytest.raises(teem.LoadError, match=r"typo\.toml.*line 3.*speed"):
        teem.Simulation("typo.toml")
    with pytest.raises(teem.LoadError, match="built-in scenarios are plaza"):
        teem.Simulation("plazza")


def test_a_dotted_key_reaches_what_a_table_would(room):
    changes = {"movement.keep_right": -0.2, "line.door.along": LineString([(7, 2), (7, 3)])}
    keys = keys_of(room.replace(changes).replace({"line.0.from_": (7, 1)}))
    assert keys["movement"] == {"preset": "pedestrian", "keep_right": -0.2}
    assert keys["line"] == [{"name": "door", "from": [7, 1], "to": [7, 3]}]


def test_a_levels_holes_outlast_a_change_to_it():
    floor = box(0, 0, 10, 10) - box(3, 3, 7, 7)
    scenario = teem.Scenario(level=floor, group=SOMEONE)
    changed = scenario.replace({"level.obstacles": [box(8, 8, 9, 9)], "group.0.wander": floor})
    assert len(teem.Simulation(changed).world) == 1


def test_a_level_has_a_floor_at_each_of_its_heights():
    parts = MultiPolygon([force_3d(box(0, 0, 4, 4), 1), force_3d(box(5, 0, 9, 4), 3.25)])
    world = teem.World(level=parts)
    world.spawn([[1, 1, 1], [6, 3, 1]])
    assert list(world.positions()[:, 1]) == [1, 3.25]
    with pytest.raises(teem.ArgumentError, match=r"^level\.floor\.0\.outline"):
        teem.World(level={"floor": [{"outline": parts}]})


def test_a_frame_is_a_list_of_tables_by_its_columns():
    groups = pd.DataFrame({"speed": [None, 0.5], "area": [box(0, 0, 4, 4)] * 2, "count": [2, 3]})
    area = {"min": [0, 0], "max": [4, 4]}
    assert keys_of(teem.Scenario(group=groups))["group"] == [
        {"area": area, "count": 2},
        {"area": area, "count": 3, "speed": 0.5},
    ]
