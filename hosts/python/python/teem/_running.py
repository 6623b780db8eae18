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
        # Following each person slows a step, so that begins only with the first `record`.
        self.recorder: _native.Recorder | None = None
        # The ticks to a frame of its trajectories, if it keeps any.
        self.thin: int | None = None

    @classmethod
    def start(cls, scenario: Scenario, options: Options) -> Self:
        running = cls(_native.Simulation(scenario._native, options), scenario, options.threads)
        running.warn()
        return running

    def record(self, thin: int | None) -> _native.Recorder:
        """Follows each person from now on, if it does not already."""
        starts = None
        if self.recorder is None:
            self.recorder = _native.Recorder(self.native, True)
            starts = "people, counts, plots and trajectories"
        if thin != self.thin:
            self.recorder.keep_frames(self.native, thin)
            self.thin = thin
            starts = starts or ("trajectories" if thin else None)
        tick = self.native.progress()["tick"]
        if starts and tick:
            warn(f"its {starts} start at tick {tick}; to have them all, begin with `run`")
        return self.recorder

    def advance(self, ticks: int, until_empty: bool = False) -> None:
        """Each call returns within a moment, so that Python can notice Ctrl-C between two ticks."""
        while ticks:
            ticks, output, has_news = self.native.advance(ticks, until_empty, self.recorder)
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
