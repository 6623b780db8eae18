"""The running state that a simulation and its world share."""

from typing import Self

from . import _native
from ._errors import warn
from ._options import Files, Options
from ._scenario import Scenario
from ._shapes import Shape

Routes = dict[tuple[str, tuple[Shape, ...]], int]


class Running:
    def __init__(self, native: _native.Simulation, scenario: Scenario, threads: int) -> None:
        self.native = native
        self.scenario = scenario
        self._threads = threads
        self._routes: Routes = {}
        self._warned: set[str] = set()

    @classmethod
    def start(cls, scenario: Scenario, options: Options) -> Self:
        running = cls(_native.Simulation(scenario._native, options), scenario, options.threads)
        running.warn()
        return running

    def advance(
        self, ticks: int, until_empty: bool = False, recorder: _native.Recorder | None = None
    ) -> None:
        """Each call returns within a moment, so that Python can notice Ctrl-C between two ticks."""
        while ticks:
            ticks, output, has_news = self.native.advance(ticks, until_empty, recorder)
            if output:
                print(output, end="")
            if has_news:
                self.warn()

    def warn(self) -> None:
        """Passes on the warnings that are new."""
        for message in self.native.warnings():
            if message not in self._warned:
                self._warned.add(message)
                warn(message)

    def route(self, keyword: str, areas: list[Shape]) -> int:
        """Those who are sent the same way share a route, however often they are sent."""
        key = keyword, tuple(areas)
        if key not in self._routes:
            self._routes[key] = self.native.add_route(keyword, areas)
        return self._routes[key]

    @classmethod
    def _unpickle(
        cls, snapshot: bytes, files: Files, scenario: Scenario, threads: int, routes: Routes
    ) -> Self:
        native = _native.Simulation.resume(snapshot, None, Options(threads=threads, files=files))
        running = cls(native, scenario, threads)
        running._routes = routes
        running._warned = set(native.warnings())
        return running

    def __reduce__(self) -> tuple[object, ...]:
        state = self.native.snapshot(), self.native.files(), self.scenario
        return self._unpickle, (*state, self._threads, dict(self._routes))
