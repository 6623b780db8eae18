"""What was measured in one run."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from . import _arguments, _arrays, _native
from ._errors import ArgumentError, TeemError
from ._running import Running

if TYPE_CHECKING:
    import pedpy

# Metres above or below a floor within which someone counts as on it, and not as on the stairs.
_ON_FLOOR = 0.5


class Results:
    """What `Simulation.run` measured. It pickles.

    Attributes:
        report: What `teem run --json` prints, such as `evacuation_time`.
        people: A row for each person, indexed by id, with the columns of `teem run --people`.
        counts: A row for each second, indexed by time, with the columns of `teem run --counts`.
    """

    __module__ = "teem"

    def __init__(
        self,
        report: dict[str, Any],
        recorder: _native.Recorder,
        running: Running,
    ) -> None:
        tick_rate = running.scenario.tick_rate
        self.report = report
        self.people = _arrays.frame(recorder.people()).set_index("id")
        self.people["exit"] = self.people["exit"].astype("Int64").mask(self.people["exit"] == 0)
        counts = _arrays.frame(recorder.counts(running.native))
        # The clock is a sum of rounded steps, so it misses whole seconds by a little.
        counts["time"] = (counts["time"].astype(float) * tick_rate).round() / tick_rate
        self.counts = counts.set_index("time")
        self._storeys = recorder.storeys(running.native)
        self._frame_rate = None if running.thin is None else tick_rate / running.thin
        self._trajectories = _arrays.frame(recorder.trajectories())

    @property
    def frame_rate(self) -> float:
        """The frames of its trajectories to a second."""
        if self._frame_rate is None:
            raise TeemError("no trajectories were kept; ask for them with run(trajectories=True)")
        return self._frame_rate

    @property
    def trajectories(self) -> pd.DataFrame:
        """A row for each person in each frame: `id`, `frame`, `time`, `x`, `y` (up) and `z`."""
        frame = self._trajectories.copy(deep=False)
        frame.insert(2, "time", frame["frame"] / self.frame_rate)
        return frame

    def to_pedpy(self, height: float | None = None) -> "pedpy.TrajectoryData":
        """Its trajectories for PedPy, in the coordinates of the shapes that the level was made of.

        Args:
            height: Keeps only what is on the floor at this height. PedPy knows of no floors, and
                would take people on two as side by side.
        """
        import pedpy

        points = self.trajectories
        if height is not None:
            points = points[(points["y"] - _arguments.number("height", height)).abs() <= _ON_FLOOR]
            if points.empty:
                raise ArgumentError(f"height: nobody was on a floor at {height} m")
        data = points[["id", "frame"]].assign(
            x=points["x"].astype(float), y=points["z"].astype(float)
        )
        data = data.sort_values(["id", "frame"], ignore_index=True)
        return pedpy.TrajectoryData(data=data, frame_rate=self.frame_rate)

    def __repr__(self) -> str:
        return f"<teem.Results of {len(self.people)} people in {self.report['ticks']} ticks>"
