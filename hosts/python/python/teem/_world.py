"""Everyone in a simulation, as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from shapely import Geometry

from . import _arguments, _arrays, _events
from ._arguments import PathLike
from ._arrays import Floats, Integers
from ._errors import ArgumentError
from ._goals import Goals, goals_of
from ._options import Options
from ._poses import Poses
from ._running import Running
from ._scenario import Scenario


@dataclass(frozen=True)
class Spawns:
    kind: int
    positions: Floats
    goals: Goals
    speed: Floats | None
    radius: Floats | None
    delay: Floats | None
    priority: Floats | None
    heading: Floats | None


class World:
    """Characters, as columns of one value for each. It pickles.

    A character is known by its id, which counts from 1 and is never reused. A whole column is in the
    order of `ids()`, which changes only when someone comes or goes. Where a method takes `ids`, they
    are an array of ids, or a mask over a whole column, and by default everyone. Arrays are copies.
    A series or a frame whose index is named "id", as that of `frame()` is, goes by its index.

    A `Simulation` has one. `World()` is an empty one, to `spawn` in.

    Args:
        character: A glTF or FBX file for those who are spawned. Default: the built-in person.
        threads: How many share a step. Default: all cores.
        keys: As for a `Scenario`, such as `level`, `movement`, `seed` and `tick_rate`.

    >>> world = World()
    >>> ids = world.spawn([[0, 0], [2, 0]], direction=[0, 1])
    >>> world.step(30)
    >>> bool((world.positions()[:, 2] > 0.9).all())
    True
    """

    __module__ = "teem"

    def __init__(
        self, *, character: PathLike | None = None, threads: int | None = None, **keys: Any
    ) -> None:
        options = Options.checked(character=character, threads=threads)
        keys.setdefault("group", [{"positions": []}])
        self._running = Running.start(Scenario(**keys), options)

    @classmethod
    def _of(cls, running: Running) -> Self:
        world = cls.__new__(cls)
        world._running = running
        return world

    def step(self, ticks: int = 1) -> None:
        """Advances by so many ticks. Other threads run meanwhile, and Ctrl-C stops it at a tick."""
        self._running.advance(_arguments.integer("ticks", ticks))

    def __len__(self) -> int:
        return self._running.native.progress()["agents"]

    def __repr__(self) -> str:
        return f"<teem.World of {len(self)} at tick {self.tick}>"

    @property
    def tick(self) -> int:
        """How many steps have been taken."""
        return self._running.native.progress()["tick"]

    @property
    def time(self) -> float:
        """The sum of those steps, in seconds."""
        return self._running.native.progress()["time"]

    @property
    def state_hash(self) -> str:
        """A hash of its whole state, as `teem run` prints it."""
        return self._running.native.state_hash()

    @property
    def columns(self) -> list[str]:
        """The names that `read` takes: the built-in ones, and then the scenario's own."""
        return self._running.native.column_names()

    def ids(self) -> Integers:
        """Who is in each row of a column. What a script has added has the id 0."""
        return self._running.native.ids()

    def _chosen(self, ids: ArrayLike | None) -> Integers | None:
        if ids is None:
            return None
        given = _arrays.array("ids", ids)
        if given.dtype == bool:
            given = _arrays.array("ids", _arrays.by_id("ids", ids, self.ids, is_ordered=False))
            if given.shape != (len(self),):
                raise ArgumentError(f"ids: a mask has the shape {(len(self),)}, not {given.shape}")
            return np.compress(given, self.ids())
        if given.ndim > 1:
            raise ArgumentError(f"ids: expected the shape (N,), not {given.shape}")
        return _arrays.integers("ids", ids).reshape(-1)

    def _count(self, chosen: Integers | None) -> int:
        return len(self) if chosen is None else len(chosen)

    def _aligned(self, name: str, values: object, chosen: Integers | None) -> object:
        if chosen is None:
            return _arrays.by_id(name, values, self.ids, is_ordered=False)
        return _arrays.by_id(name, values, lambda: chosen, is_ordered=True)

    def positions(self, ids: ArrayLike | None = None) -> Floats:
        """Where their feet are, as N × 3: x, y (up) and z."""
        return self.read("position", ids)

    def velocities(self, ids: ArrayLike | None = None) -> Floats:
        """Metres per second, as N × 3."""
        return self.read("velocity", ids)

    def read(self, column: str, ids: ArrayLike | None = None) -> NDArray[Any]:
        """One of its `columns`. Those of names, such as `"state"`, have "" for none."""
        values = self._running.native.read(_arguments.text("column", column), self._chosen(ids))
        if isinstance(values, tuple):
            codes, names = values
            return np.array([*names, ""])[codes]
        return values

    def write(self, column: str, values: ArrayLike, ids: ArrayLike | None = None) -> None:
        """Replaces a column's values, or gives all the same one. If any is refused, none changes.

        A value that is as it was has no effect. Changing a position teleports.
        """
        chosen = self._chosen(ids)
        like = self.read(column, [])
        if like.dtype.kind == "U":
            raise ArgumentError(f"column: {column} cannot be written")
        convert = _arrays.floats if like.dtype.kind == "f" else _arrays.integers
        rows = convert("values", self._aligned("values", values, chosen))
        rows = _arrays.for_each("values", rows, self._count(chosen), like.shape[1:])
        self._running.native.write(column, chosen, rows)

    def frame(self, columns: Iterable[str] | None = None) -> pd.DataFrame:
        """Some or all of its `columns`, indexed by id. The position is x, y and z."""
        listed = self.columns if columns is None else columns
        listed = [listed] if isinstance(listed, str) else listed
        given = _arguments.items("columns", listed, "a list of names")
        names = [_arguments.text("columns", name) for name in given]
        native = self._running.native
        table = [("", native.ids()), *((name, native.read(name, None)) for name in names)]
        return _arrays.frame(table).set_index("").rename_axis("id")

    def spawn(
        self,
        positions: ArrayLike | Geometry,
        *,
        goal: ArrayLike | Geometry | None = None,
        exits: Geometry | Iterable[Geometry] | None = None,
        wander: Geometry | None = None,
        direction: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        delay: ArrayLike | None = None,
        priority: ArrayLike | None = None,
        heading: ArrayLike | None = None,
        kind: int = 0,
    ) -> Integers:
        """Adds characters, and returns their ids. If any is refused, none is added.

        `goal`, `exits`, `wander` and `direction` are as for `direct`. Each of the numbers is an
        array, or one for all.

        Args:
            positions: N × 2 on the lowest connected floor, or N × 3, or shapely points.
            speed: Preferred metres per second. Default 1.34.
            radius: Of the body. Default: that of the scenario's movement.
            delay: Seconds before setting off. Default 0.
            priority: Whoever has the lower does more of the avoiding. Default 1.
            heading: Radians from +Z towards +X. Default: towards the goal.
            kind: Whose looks and behaviour they have, as in the column `"kind"`.
        """
        points = np.atleast_2d(_arrays.points("positions", positions))

        def each(name: str, values: ArrayLike | None) -> Floats | None:
            if values is None:
                return None
            return _arrays.for_each(name, _arrays.floats(name, values), len(points), ())

        spawns = Spawns(
            kind=_arguments.integer("kind", kind),
            positions=points,
            speed=each("speed", speed),
            radius=each("radius", radius),
            delay=each("delay", delay),
            priority=each("priority", priority),
            heading=each("heading", heading),
            goals=goals_of(
                self._running,
                len(points),
                goal=goal,
                exits=exits,
                wander=wander,
                direction=direction,
            ),
        )
        return self._running.native.spawn(spawns)

    def despawn(self, ids: ArrayLike) -> None:
        """Removes characters. If any is not in the world, none is removed."""
        if ids is None:
            raise _arguments.wrong_type("ids", "ids or a mask", ids)
        self._running.native.despawn(self._chosen(ids))

    def direct(
        self,
        ids: ArrayLike | None = None,
        *,
        goal: ArrayLike | Geometry | None = None,
        exits: Geometry | Iterable[Geometry] | None = None,
        wander: Geometry | None = None,
        direction: ArrayLike | None = None,
    ) -> None:
        """Says where characters go, by one keyword. With none, they stand.

        Args:
            goal: A polygon to walk into, or a point for each to get within 0.25 m of on each axis.
            exits: Polygons. Each walks to the quickest, and leaves the world.
            wander: A polygon to walk between random points of.
            direction: `[x, z]` to keep going in, or N × 2.
        """
        chosen = self._chosen(ids)
        count = self._count(chosen)
        goals = goals_of(
            self._running,
            count,
            goal=self._aligned("goal", goal, chosen),
            exits=exits,
            wander=wander,
            direction=self._aligned("direction", direction, chosen),
        )
        self._running.native.direct(chosen, goals)

    def add_barrier(self, area: Geometry, *, closed: bool = True) -> int:
        """Adds a polygon that blocks the level while it is closed, and returns its number.

        The scenario's own barriers come first, from 0, after any `obstacles` of a level that is no
        outline.
        """
        shape = self._running.scenario._ground.shape("area", area)
        return self._running.native.add_barrier(shape, _arguments.flag("closed", closed))

    def set_barrier(self, barrier: int, *, closed: bool) -> None:
        """Opens or closes a barrier. Those whose way it is on find another."""
        number = _arguments.integer("barrier", barrier)
        self._running.native.set_barrier(number, _arguments.flag("closed", closed))

    def remove_barrier(self, barrier: int) -> None:
        """Takes a barrier away."""
        self._running.native.remove_barrier(_arguments.integer("barrier", barrier))

    def events(self) -> pd.DataFrame:
        """What happened in the last tick, in an order that repeats.

        It has `kind`, such as "arrived" or "left", and the character's `id`, or 0. The kind says
        which of `index`, `detail`, `seconds`, `x`, `y` and `z` count, as in Rust's `EventKind`.
        """
        return _events.frame(self._running.native.events())

    def poses(self, ids: ArrayLike | None = None) -> list[Poses]:
        """Blends their clips, and gives one `Poses` for each kind. It never changes the world."""
        return [Poses._of(batch) for batch in self._running.native.poses(self._chosen(ids))]
