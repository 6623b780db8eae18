"""A wrong shape, type or value is an error that names the argument, and changes nothing."""

import inspect
import itertools
import math

import numpy as np
import pandas as pd
import pytest
from shapely import GeometryCollection, LineString, MultiPolygon, Point, Polygon, box

import teem

BOW_TIE = Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
ONE = [{"positions": [[0, 0]]}]
VALUE = teem.ArgumentError
TYPE = teem.ArgumentTypeError

CASES = [
    (TYPE, "ticks", lambda world: world.step(1.5)),
    (TYPE, "ticks", lambda world: world.step(True)),
    (VALUE, "ticks", lambda world: world.step(-1)),
    (VALUE, "ticks", lambda world: world.step(10**30)),
    (VALUE, "column.*speed", lambda world: world.read("sped")),
    (VALUE, "column", lambda world: world.write("state", 1)),
    (VALUE, "values of yaw", lambda world: world.write("yaw", 1)),
    (VALUE, r"values.*\(3, 3\).*\(3, 2\)", lambda world: world.write("position", np.ones((3, 2)))),
    (VALUE, r"values\[1\]", lambda world: world.write("speed", [1, math.nan, 1])),
    (VALUE, r"values\[2\]", lambda world: world.write("speed", [1, 1, 1e300])),
    (VALUE, "values of speed: value 1", lambda world: world.write("speed", [2, -1, 2])),
    (VALUE, r"values\[0\]", lambda world: world.write("inputs", 1 << 16)),
    (TYPE, "values", lambda world: world.write("groups", 1.5)),
    (TYPE, "values", lambda world: world.write("speed", ["1", "2", "3"])),
    (VALUE, r"ids\[1\]", lambda world: world.despawn([1, 4])),
    (VALUE, r"ids\[0\]", lambda world: world.positions([0])),
    (VALUE, "ids", lambda world: world.poses([True])),
    (TYPE, "ids", lambda world: world.despawn(None)),
    (TYPE, "ids", lambda world: world.direct([1.0])),
    (VALUE, "positions", lambda world: world.spawn(np.ones((2, 4)))),
    (VALUE, "positions", lambda world: world.spawn([[1, 2], [3]])),
    (VALUE, r"positions\[1\]", lambda world: world.spawn([[1, 1], [99, 1]])),
    (TYPE, "positions", lambda world: world.spawn(box(0, 0, 1, 1))),
    (VALUE, r"radius\[1\]", lambda world: world.spawn([[1, 1], [2, 2]], radius=[1, 0])),
    (VALUE, "speed", lambda world: world.spawn([[1, 1]], speed=[1, 2])),
    (VALUE, "kind", lambda world: world.spawn([[1, 1]], kind=7)),
    (VALUE, r"direction\[0\]", lambda world: world.direct(direction=[0, 0])),
    (VALUE, r"goal\[1\]", lambda world: world.direct([1, 2], goal=[[1, 1], [99, 99]])),
    (VALUE, "goal.*Self-intersection", lambda world: world.direct(goal=BOW_TIE)),
    (VALUE, "goal and exits", lambda world: world.direct(goal=[1, 1], exits=box(0, 0, 1, 1))),
    (VALUE, "exits", lambda world: world.direct(exits=box(90, 90, 91, 91))),
    (TYPE, r"exits\[0\]", lambda world: world.direct(exits=[Point(1, 1)])),
    (TYPE, "area", lambda world: world.add_barrier([[0, 0], [1, 0], [1, 1]])),
    (TYPE, "scenario", lambda _: teem.Simulation(3)),
    (VALUE, "seed", lambda _: teem.Simulation("streams", seed=-1)),
    (VALUE, "agents", lambda _: teem.Simulation("streams", agents=10**9)),
    (VALUE, "threads", lambda _: teem.Simulation("streams", threads=10**6)),
    (VALUE, "simd", lambda _: teem.Simulation("streams", simd="fast")),
    (VALUE, "`tics`.*ticks", lambda _: teem.Scenario(tics=1, group=ONE)),
    (VALUE, "`group.0.count`", lambda _: teem.Scenario(group=[{"count": 1.5}])),
    (VALUE, "group.0.speed", lambda _: teem.Scenario(group=[{"speed": math.inf}])),
    (TYPE, "group.0.speed", lambda _: teem.Scenario(group=[{"speed": object()}])),
    (VALUE, "level: .*not valid", lambda _: teem.Scenario(level=BOW_TIE, group=ONE)),
    (VALUE, "`group.3.speed`", lambda _: teem.Scenario(group=ONE).replace({"group.3.speed": 1})),
    (VALUE, "seeds", lambda _: teem.sweep("streams", seeds=[])),
    (VALUE, "seeds", lambda _: teem.sweep("streams", seeds=itertools.count())),
    (TYPE, r"seeds\[1\]", lambda _: teem.sweep("streams", seeds=[1, "2"])),
    (TYPE, r"grid\['movement'\]", lambda _: teem.sweep("streams", grid={"movement": "game"})),
    (TYPE, "client", lambda _: teem.sweep("streams", client="127.0.0.1")),
    (VALUE, "workers", lambda _: teem.sweep("streams", workers=0)),
    (TYPE, "results", lambda _: teem.plot_plan(None)),
    (VALUE, "x", lambda _: teem.plot_sweep(pd.DataFrame({"a": [1]}), "b")),
]


@pytest.fixture
def world():
    world = teem.World(level=box(-9, -9, 9, 9), threads=1)
    world.spawn([[0, 0], [2, 0], [4, 0]])
    return world


@pytest.mark.parametrize(("error", "start", "call"), CASES, ids=[case[1] for case in CASES])
def test_the_error_names_the_argument(world, error, start, call):
    before = world.state_hash
    with pytest.raises(error, match=f"^{start}"):
        call(world)
    assert world.state_hash == before


def odd_values():
    holds_itself = []
    holds_itself.append(holds_itself)
    plain = [None, True, -1, 0, 10**400, 0.5, math.nan, 1j, "", "a\0", "\ud800", b"a", object()]
    nested = [[], [None], [[]], [[1e38, 1e38]], [2, 2], {}, {1: 2}, {1}, holds_itself]
    arrays = [np.array(1), np.zeros((0, 3)), np.zeros((1, 1, 2)), np.array(["a"]), np.array([])]
    arrays += [np.ma.masked_all(3), np.broadcast_to(0.0, (10**11, 2)), np.array([2**64 - 1])]
    shapes = [Point(), Polygon(), MultiPolygon(), GeometryCollection([Point(0, 0)]), BOW_TIE]
    shapes += [LineString([(0, 0), (0, 0)]), box(0, 0, 1e30, 1e30), box(0, 0, 1e-30, 1e-30)]
    return plain + nested + arrays + shapes + [pd.DataFrame({"x": [1], "z": ["a"]})]


SOUND_CALLS = {
    "read": {"column": "speed"},
    "frame": {},
    "write": {"column": "position", "values": [1, 0, 1]},
    "spawn": {"positions": [[1, 1]]},
    "despawn": {"ids": []},
    "direct": {},
    "add_barrier": {"area": box(5, 5, 6, 6)},
    "set_barrier": {"barrier": 0, "closed": True},
    "remove_barrier": {"barrier": 0},
    "poses": {},
}


@pytest.mark.filterwarnings("ignore::teem.TeemWarning")
@pytest.mark.parametrize("method", SOUND_CALLS)
def test_no_argument_of_a_world_raises_another_error(world, method):
    call = getattr(world, method)
    refused = 0
    for name, value in itertools.product(inspect.signature(call).parameters, odd_values()):
        try:
            call(**{**SOUND_CALLS[method], name: value})
        except (VALUE, TYPE):
            refused += 1
        world.step()
    assert refused > 20


@pytest.mark.filterwarnings("ignore::teem.TeemWarning")
@pytest.mark.parametrize(
    "key", ["level", "level.floor", "level.obstacles", "group", "group.0.area", "group.0.exits"]
)
def test_no_key_of_a_scenario_raises_another_error(room, key):
    refused = 0
    for value in odd_values():
        try:
            teem.Simulation(room.replace({key: value}), threads=1).step()
        except teem.TeemError:
            refused += 1
    assert refused > 20
