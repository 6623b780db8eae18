"""Columns, spawning, goals, doors, events and poses."""

import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import Point, Polygon, box

import teem


@pytest.fixture
def world():
    world = teem.World(level=box(-20, -20, 20, 20), column=[{"name": "health", "default": 50}])
    world.spawn([[x, 0] for x in range(-4, 5, 2)])
    return world


def test_a_column_that_is_read_and_written_back_changes_nothing():
    world = teem.Simulation("plaza", agents=200).world
    world.step(30)
    before = world.state_hash
    for column in "position", "velocity", "heading", "speed", "radius", "groups", "inputs":
        world.write(column, world.read(column))
    world.positions()[:] = 0
    world.poses()
    assert world.state_hash == before


def test_values_go_to_those_who_are_named(world):
    world.write("health", [1, 2], ids=[5, 2])
    world.write("health", 7, ids=world.positions()[:, 0] == 0)
    assert dict(zip(world.ids(), world.read("health"), strict=True)) == {
        1: 50,
        2: 2,
        3: 7,
        4: 50,
        5: 1,
    }
    assert list(world.read("health", [3, 5])) == [7, 1]


def test_an_array_may_have_any_layout(world):
    places = np.arange(15.0).reshape(3, 5) * [[1], [0], [1]]
    world.write("position", places.astype(">f8").T[::-1])
    np.testing.assert_array_equal(world.positions(), places.T[::-1])


def test_ids_stay_with_their_characters_and_are_never_reused(world):
    world.despawn([1, 3])
    assert list(world.spawn(Point(9, 8))) == [6]
    frame = world.frame()
    assert frame["x"].to_dict() == {2: -2, 4: 2, 5: 4, 6: 9}
    assert frame.loc[6, "z"] == 8
    assert list(frame.index) == list(world.ids())
    assert list(frame["state"]) == list(world.read("state"))


def test_each_walks_to_a_point_of_its_own(world):
    goals = np.array([[x, 6 + x] for x in range(-4, 5, 2)])
    world.direct(goal=goals)
    world.step(5)
    assert set(world.read("progress")) == {"moving"}
    world.step(400)
    np.testing.assert_allclose(world.positions()[:, [0, 2]], goals, atol=0.3)


def test_polygons_are_goals_and_exits(world):
    lawn = Polygon([(5, 5), (12, 5), (5, 12)])
    world.direct([1, 2], goal=lawn)
    world.direct([3, 4], exits=[box(-20, -9, 20, -8), box(-20, 18, 20, 19)])
    left = []
    for _ in range(500):
        world.step()
        events = world.events()
        left += events[events["kind"] == "left"][["id", "z"]].to_numpy().tolist()
    assert sorted(who for who, _ in left) == [3, 4]
    assert all(-9 < z < -7.5 for _, z in left)
    assert shapely.dwithin(lawn, shapely.points(world.positions([1, 2])[:, [0, 2]]), 0.3).all()
    assert sorted(world.ids()) == [1, 2, 5]


def test_spawning_takes_a_number_for_each(world):
    ids = world.spawn([[0, 5], [0, -5]], direction=[[0, 1], [0, -1]], speed=[1, 2], radius=0.3)
    world.step(60)
    np.testing.assert_allclose(world.velocities(ids), [[0, 0, 1], [0, 0, -2]], atol=0.01)
    np.testing.assert_allclose(world.read("radius", ids), 0.3)


def test_a_point_with_a_height_is_on_that_floor():
    world = teem.World(level={"floor": [{"height": y, "outline": box(0, 0, 9, 9)} for y in (0, 3)]})
    world.spawn([[1, 2]])
    world.spawn([[1, 3, 2]])
    world.spawn([Point(4, 5, 3)])
    np.testing.assert_allclose(world.positions([1, 2, 3]), [[1, 0, 2], [1, 3, 2], [4, 3, 5]])


def test_those_who_are_spawned_are_in_the_results(room):
    simulation = teem.Simulation(room)
    simulation.world.spawn([[7, 2.7]], exits=box(7.5, 2, 8, 3.5))
    results = simulation.run(trajectories=True)
    assert results.people.loc[21, "group"] == 0
    assert results.people.loc[21, "left"] < 2
    assert 21 in set(results.trajectories["id"])


def test_a_closed_barrier_holds_them_until_it_opens(world):
    door = world.add_barrier(box(-20, 2, 20, 2.2))
    world.direct(direction=[0, 1])
    world.step(120)
    assert world.positions()[:, 2].max() < 2
    world.set_barrier(door, closed=False)
    world.step(120)
    assert world.positions()[:, 2].min() > 3
    world.remove_barrier(door)
    with pytest.raises(teem.ArgumentError, match="^barrier"):
        world.set_barrier(door, closed=True)


def test_a_pose_stands_where_its_character_does(world):
    world.direct(direction=[1, 0])
    world.step(45)
    (poses,) = world.poses([4, 2])
    assert sorted(poses.ids) == [2, 4]
    assert poses.matrices.shape == (2, len(poses.joints), 3, 4)
    assert (poses.parents < np.arange(len(poses.joints))).all()
    heads = poses.joint_positions[:, poses.joints.index("head")] - world.positions(poses.ids)
    np.testing.assert_allclose(heads, [[0, 1.55, 0]] * 2, atol=0.25)
    # They face +X, so their left is −Z.
    hands = [poses.joint_positions[:, poses.joints.index(f"hand.{side}"), 2] for side in "lr"]
    assert (hands[0] < hands[1]).all()
    world.step(8)
    assert np.abs(world.poses([4, 2])[0].matrices - poses.matrices).max() > 0.1


def test_a_character_comes_from_a_file(fox):
    world = teem.World(character=fox)
    world.spawn([[0, 0]])
    assert "b_Head_05" in world.poses()[0].joints


def test_an_empty_world_has_empty_arrays():
    world = teem.World()
    world.step()
    assert world.spawn([]).shape == (0,)
    assert world.positions().shape == (0, 3)
    assert world.poses() == []
    assert len(world.frame()) == len(world.events()) == len(world) == 0


def test_pandas_goes_by_id_and_not_by_row(world):
    world.despawn([1])
    speeds = pd.Series({2: 0.5, 3: 1.0, 4: 2.0, 5: 1.5})
    with pytest.raises(teem.ArgumentError, match="^values: name its index"):
        world.write("speed", speeds)
    world.write("speed", speeds.rename_axis("id"))
    assert list(world.read("speed", [2, 3, 4, 5])) == list(speeds)
    world.despawn(world.frame("speed").sort_values("speed")["speed"] > 1.7)
    assert sorted(world.ids()) == [2, 3, 5]
    with pytest.raises(teem.ArgumentError, match="^values: its index lacks the id 5"):
        world.write("speed", world.frame()["speed"].drop(5))


def test_one_who_comes_to_an_empty_building_puts_off_its_evacuation(room):
    simulation = teem.Simulation(room)
    first = simulation.run().report["evacuation_time"]
    simulation.world.spawn([[1, 1]], exits=box(7.5, 2, 8, 3.5))
    assert simulation.run(5).report["evacuation_time"] is None
    results = simulation.run(600)
    assert results.report["evacuation_time"] == pytest.approx(results.people.loc[21, "left"])
    assert results.report["evacuation_time"] > first + 3
    assert results.report["lines"][0]["crossings"] == 21
