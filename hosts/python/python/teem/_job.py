"""One run of a sweep, wherever it is made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

from . import _native
from ._errors import TeemError
from ._options import Files, Options
from ._scenario import Scenario
from ._simulation import report_of

# Plain values, as JSON has them.
Row: TypeAlias = dict[str, Any]

_NOT_EMPTY = "it did not empty, so means leave out its evacuation time; it may need more ticks"
_LATE_FILES = "\nIf it reads a file after its start, name that in the sweep's `files`"


@dataclass(frozen=True)
class Job:
    scenario: Scenario
    options: Options
    curves: bool

    def with_seed(self, seed: int | None) -> Self:
        return replace(self, options=replace(self.options, seed=seed))

    def run(self, files: Files | None, must_stop: Callable[[], bool]) -> Row:
        """Without `files`, it reads the disk."""
        try:
            return self._measure(replace(self.options, files=files), must_stop)
        except TeemError as error:
            return failure(self.options.seed, error)

    def _measure(self, options: Options, must_stop: Callable[[], bool]) -> Row:
        scenario = self.scenario._native
        simulation = _native.Simulation(scenario, options)
        recorder = _native.Recorder(simulation, False) if self.curves else None
        ticks = scenario.ticks
        while ticks:
            if must_stop():
                raise TeemError("the sweep was stopped")
            ticks, _, _ = simulation.advance(ticks, scenario.until_empty, recorder)
        report = report_of(simulation)
        row: Row = {"seed": simulation.progress()["seed"], **dict(_flattened(report))}
        if recorder is not None:
            row["inside"] = dict(recorder.counts(simulation))["inside"].tolist()
        warnings = simulation.warnings()
        if scenario.has_exits and report["evacuation_time"] is None:
            warnings.insert(0, _NOT_EMPTY)
        row["warnings"] = "\n".join(warnings) or None
        row["error"] = None
        if row.get("script_problems"):
            advice = "" if options.files is None else _LATE_FILES
            row["error"] = f"a script failed: {row['script_problems']}{advice}"
        return row


def failure(seed: int | None, error: BaseException) -> Row:
    message = str(error) if isinstance(error, TeemError) else f"{type(error).__name__}: {error}"
    return {"seed": seed, "warnings": None, "error": message}


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in fields.items():
        if not prefix and name == "script_problems":
            yield name, "\n".join(value) or None
        elif isinstance(value, list):
            yield from _flattened(_by_name(value), f"{prefix}{name}.")
        elif isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _by_name(items: list[dict[str, Any]]) -> dict[str, Any]:
    """Lines and zones may share a name. The later ones then have their numbers too."""
    named: dict[str, Any] = {}
    for number, item in enumerate(items, 1):
        name = item.pop("name")
        while name in named:
            name = f"{name} ({number})"
        named[name] = item
    return named
