"""A scenario, running."""

import json
from collections.abc import Iterable
from typing import Any, Self

from . import _arguments, _native
from ._arguments import PathLike
from ._errors import SnapshotError
from ._options import Options
from ._results import Results
from ._running import Running
from ._scenario import Scenario, ScenarioLike, as_scenario
from ._world import World


class Simulation:
    """Starts a `Scenario`, a scenario file, or the built-in scenario of some name.

    The same scenario and seed give the same bits as `teem run` does, with any threads. It pickles
    with its files, and the copy goes on to the bit.

    Args:
        seed: Replaces the scenario's.
        agents: Scales the groups to so many in all. A built-in scenario grows its ground too.
        character: A glTF or FBX file for every group.
        roots: More folders that its models, levels and scripts may read from.
        threads: How many share a step. Default: all cores.
        simd: The instruction set, as for `teem run --simd`.
    """

    __module__ = "teem"

    def __init__(
        self,
        scenario: ScenarioLike,
        *,
        seed: int | None = None,
        agents: int | None = None,
        character: PathLike | None = None,
        roots: Iterable[PathLike] = (),
        threads: int | None = None,
        simd: str = "auto",
    ) -> None:
        options = Options.checked(
            seed=seed, agents=agents, character=character, roots=roots, threads=threads, simd=simd
        )
        self._running = Running.start(as_scenario(scenario), options)
        self._world = World._of(self._running)

    @classmethod
    def resume(
        cls,
        path: PathLike,
        scenario: ScenarioLike | None = None,
        *,
        roots: Iterable[PathLike] = (),
        threads: int | None = None,
        simd: str = "auto",
    ) -> Self:
        """Goes on from a snapshot that `save` or `teem run --save` wrote.

        Give the `scenario` if its files have moved, or to change its ticks, lines or zones.
        """
        options = Options.checked(roots=roots, threads=threads, simd=simd)
        file = _arguments.path("path", path)
        given = None if scenario is None else as_scenario(scenario)
        try:
            snapshot = _native.read_file(file)
            native = _native.Simulation.resume(snapshot, given._native if given else None, options)
        except SnapshotError as error:
            raise SnapshotError(f"{file}: {error}") from None
        simulation = cls.__new__(cls)
        own = given or Scenario._of_native(native.scenario())
        simulation._running = Running(native, own, options.threads)
        simulation._world = World._of(simulation._running)
        simulation._running.warn()
        return simulation

    def save(self, path: PathLike) -> None:
        """Writes a snapshot. It replaces an earlier one whole, and no file of another kind."""
        self._running.native.save(_arguments.path("path", path))

    @property
    def world(self) -> World:
        """Its characters, to read and to change between steps."""
        return self._world

    @property
    def scenario(self) -> Scenario:
        """What it is of."""
        return self._running.scenario

    @property
    def seed(self) -> int:
        """The seed that it runs with."""
        return self._running.native.progress()["seed"]

    @property
    def is_over(self) -> bool:
        """Whether it had people, and all of them have come and left."""
        return self._running.native.progress()["is_over"]

    def step(self, ticks: int = 1) -> None:
        """Advances by so many ticks. Other threads run meanwhile, and Ctrl-C stops it at a tick."""
        self._world.step(ticks)

    def run(
        self, ticks: int | None = None, *, trajectories: bool | None = None, thin: int = 1
    ) -> Results:
        """Steps to the scenario's last tick, and follows each person on the way.

        With the scenario's `until_empty`, it ends once everyone has left. The results cover every
        tick since its first `run`, so you can run a while, change the world, and run on.

        Args:
            ticks: Takes so many more ticks instead.
            trajectories: Whether to keep everyone's position in each frame, at 60 bytes each.
                Default: as in the last `run`, and at first not.
            thin: The ticks to a frame.
        """
        running = self._running
        if ticks is None:
            ticks = max(running.scenario.ticks - self._world.tick, 0)
        ticks = _arguments.integer("ticks", ticks)
        thin = _arguments.integer("thin", thin, 1)
        kept_thin = running.thin
        if trajectories is not None:
            kept_thin = thin if _arguments.flag("trajectories", trajectories) else None
        recorder = running.record(kept_thin)
        running.advance(ticks, running.scenario._native.until_empty)
        running.warn()
        return Results(self.report(), recorder, running)

    def report(self) -> dict[str, Any]:
        """What `teem run --json` prints, of the run so far. Nothing is posed in its ticks."""
        return report_of(self._running.native)

    def __repr__(self) -> str:
        return f"<teem.Simulation of {len(self._world)} at tick {self._world.tick}>"


def report_of(native: _native.Simulation) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(native.report())
    # Its figures go back past a snapshot, though its times do not.
    report["ticks"] = native.progress()["tick"]
    return report
