"""Many runs of a scenario."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from . import _arguments
from ._arguments import PathLike
from ._errors import ArgumentError, warn
from ._executors import Cluster, Cores
from ._job import Job, Row, failure
from ._options import Files, Options
from ._scenario import Scenario, ScenarioLike, as_scenario
from ._store import Store, fingerprint
from ._table import Table

if TYPE_CHECKING:
    from distributed import Client

MOST_RUNS = 10_000_000
# Seconds between looks at the keyboard, on systems where Ctrl-C does not end a wait.
_PATIENCE = 0.25

Grid = dict[str, list[object]]


def sweep(
    scenario: ScenarioLike | Callable[..., ScenarioLike],
    seeds: int | Iterable[int] | None = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    agents: int | None = None,
    curves: bool = False,
    client: "Client | None" = None,
    workers: int | None = None,
    store: PathLike | None = None,
    files: Iterable[PathLike] = (),
    roots: Iterable[PathLike] = (),
    progress: bool = True,
) -> pd.DataFrame:
    """Runs a scenario with each seed, at each point of a grid.

    Args:
        scenario: A `Scenario`, a file or a built-in name. Or a function that makes one, which is
            called here with each point of the grid as its keywords.
        seeds: The seeds, or how many there are from 0. Default: the scenario's own.
        grid: The values for some keys, dotted as for `Scenario.replace`, or for `"agents"`.
        agents: Scales the groups to so many in all.
        curves: Adds the column `inside`: for each run, how many are in the world at each second.
        client: A Dask client, to run on its cluster. The scenario's files are sent along.
        workers: Without one, how many runs go side by side. Default: one for each core.
        store: A file that keeps each run as it ends. Those that are in it are not run again.
        files: With a client or a store, those that a script reads after its start.
        roots: More folders that models, levels and scripts may read from.
        progress: Whether to show a bar.

    Returns:
        A row for each run: in the grid's order, with its last key changing fastest, and then in
        that of the seeds. The columns are the grid's keys, `seed`, the report's fields, `warnings`
        and `error`. Nested fields are dotted, as `density.max` and `lines.NAME.flow` are. A key of
        the grid that is also a field, as `agents` is, has `grid.` in front. A run that failed has
        its `error`, and is not stored.
    """
    listed_seeds = _seeds_of(seeds)
    listed_grid = _grid_of(grid)
    count = len(listed_seeds) * math.prod(map(len, listed_grid.values()))
    if count > MOST_RUNS:
        raise ArgumentError(f"seeds and grid: they make {count} runs, but the most is {MOST_RUNS}")
    if agents is not None and "agents" in listed_grid and not callable(scenario):
        raise ArgumentError("agents: it is in the grid too")
    if client is not None and workers is not None:
        raise ArgumentError("workers: it cannot go with a client, whose cluster has its own")
    plan = _Plan(
        scenario=scenario if callable(scenario) else as_scenario(scenario),
        seeds=listed_seeds,
        grid=listed_grid,
        options=Options.checked(agents=agents, roots=roots, threads=1),
        curves=_arguments.flag("curves", curves),
        extra_files=_arguments.paths("files", files),
        is_packed=client is not None or store is not None,
    )
    is_shown = _arguments.flag("progress", progress)
    table = Table(count)
    with ExitStack() as stack:
        executor = Cores(workers) if client is None else Cluster(client)
        stack.callback(executor.close)
        kept = None if store is None else stack.enter_context(closing(Store(store)))
        bar = stack.enter_context(tqdm(total=count, unit="run", disable=not is_shown))
        _Progress(executor, kept, table, bar).run(plan)
    frame = table.frame(listed_grid)
    _warn_of(frame["error"], "failed")
    _warn_of(frame["warnings"], "had warnings")
    return frame


def _listed(name: str, values: object, expected: str) -> list[object]:
    listed = list(itertools.islice(_arguments.items(name, values, expected), MOST_RUNS + 1))
    if not listed:
        raise ArgumentError(f"{name}: it is empty")
    if len(listed) > MOST_RUNS:
        raise ArgumentError(f"{name}: a sweep has at most {MOST_RUNS} runs")
    return listed


def _seeds_of(seeds: object) -> list[int | None]:
    if seeds is None:
        return [None]
    if isinstance(seeds, int | np.integer):
        return list(range(_arguments.integer("seeds", seeds, 1, MOST_RUNS)))
    listed = _listed("seeds", seeds, "integers, or their number")
    return [_arguments.integer(f"seeds[{index}]", seed) for index, seed in enumerate(listed)]


def _grid_of(grid: object) -> Grid:
    if grid is None:
        return {}
    if not isinstance(grid, Mapping):
        raise _arguments.wrong_type("grid", "a dict of lists", grid)
    if "seed" in grid:
        raise ArgumentError("grid: give the seeds as `seeds`")
    return {
        _arguments.text("a key of grid", key): _listed(f"grid[{key!r}]", values, "a list of values")
        for key, values in grid.items()
    }


def _warn_of(messages: "pd.Series[Any]", what: str) -> None:
    given = messages.dropna()
    if len(given):
        first = f"The first, in row {given.index[0]}: {given.iloc[0]}"
        warn(f"{len(given)} of {len(messages)} runs {what}. {first}")


@dataclass(frozen=True)
class _Plan:
    scenario: Scenario | Callable[..., ScenarioLike]
    seeds: list[int | None]
    grid: Grid
    options: Options
    curves: bool
    extra_files: list[Path]
    is_packed: bool

    def points(self) -> Iterator[dict[str, object]]:
        for values in itertools.product(*self.grid.values()):
            yield dict(zip(self.grid, values, strict=True))

    def job_at(self, point: dict[str, object]) -> Job:
        if not isinstance(self.scenario, Scenario):
            return Job(as_scenario(self.scenario(**point)), self.options, self.curves)
        keys = dict(point)
        agents = Options.checked(agents=keys.pop("agents", self.options.agents)).agents
        scenario = self.scenario.replace(keys) if keys else self.scenario
        return Job(scenario, replace(self.options, agents=agents), self.curves)

    def files_of(self, job: Job) -> Files | None:
        """A run that is stored reads only these, so that its fingerprint covers all that it read."""
        if not self.is_packed:
            return None
        return job.scenario._native.pack(job.with_seed(self.seeds[0]).options, self.extra_files)


@dataclass
class _Progress:
    """Hands out only so many runs at a time, so that its memory does not grow with their number."""

    executor: Cores | Cluster
    store: Store | None
    table: Table
    bar: "tqdm[NoReturn]"

    def run(self, plan: _Plan) -> None:
        # For each run that is under way: its row, its seed, and its key in the store.
        self._pending: dict[Future[Row], tuple[int, int | None, str]] = {}
        for number, point in enumerate(plan.points()):
            rows = enumerate(plan.seeds, number * len(plan.seeds))
            try:
                job = plan.job_at(point)
                files = plan.files_of(job)
            except Exception as error:  # noqa: BLE001 - the user's function may raise anything
                for index, seed in rows:
                    self._finish(index, failure(seed, error))
                continue
            prefix = "" if self.store is None else fingerprint(job, files or {})
            for index, seed in rows:
                self._start(index, job.with_seed(seed), files, f"{prefix} {seed}")
        self._wait_until(0)

    def _start(self, index: int, job: Job, files: Files | None, key: str) -> None:
        stored = None if self.store is None else self.store.find(key)
        if stored is not None:
            self._finish(index, stored)
            return
        self._pending[self.executor.submit(job, files)] = index, job.options.seed, key
        self._wait_until(self.executor.most_pending - 1)

    def _wait_until(self, most_pending: int) -> None:
        """It also takes in whatever has ended, so that a sweep that is stopped has stored it."""
        while True:
            must_wait = len(self._pending) > most_pending
            done, _ = wait(self._pending, _PATIENCE if must_wait else 0, FIRST_COMPLETED)
            for future in done:
                index, seed, key = self._pending.pop(future)
                error = self.executor.error_of(future)
                row = future.result() if error is None else failure(seed, error)
                if self.store is not None and row["error"] is None:
                    self.store.keep(key, row)
                self._finish(index, row)
            if len(self._pending) <= most_pending:
                return

    def _finish(self, index: int, row: Row) -> None:
        self.table.put(index, row)
        self.bar.update()
