"""One run of a sweep, wherever it is made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, Self, TypeAlias

from . import _native
from ._errors import TeemError
from ._options import Files, Options
from ._scenario import Scenario
from ._simulation import report_of

# Plain values, as JSON has them.
Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Job:
    scenario: Scenario
    options: Options
    curves: bool

    def with_seed(self, seed: int | None) -> Self:
        return replace(self, options=replace(self.options, seed=seed))

    def run(self, files: Files | None = None, stop: Event | None = None) -> Row:
        """Without `files`, it reads the disk."""
        try:
            return self._measure(replace(self.options, files=files), stop)
        except TeemError as error:
            return failure(self.options.seed, error)

    def _measure(self, options: Options, stop: Event | None) -> Row:
        scenario = self.scenario._native
        simulation = _native.Simulation(scenario, options)
        recorder = _native.Recorder(simulation, False, None) if self.curves else None
        ticks = scenario.ticks
        while ticks:
            if stop is not None and stop.is_set():
                raise TeemError("the sweep was stopped")
            ticks, _, _ = simulation.advance(ticks, scenario.until_empty, recorder)
        report = report_of(simulation)
        row: Row = {"seed": simulation.progress()["seed"], **dict(_flattened(report))}
        if recorder is not None:
            row["inside"] = dict(recorder.counts(simulation))["inside"].tolist()
        row["warnings"] = "\n".join(simulation.warnings()) or None
        row["error"] = "a script was stopped" if report.get("script_stopped") else None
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
