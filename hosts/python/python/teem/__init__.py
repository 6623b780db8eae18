"""Teem simulates and animates very large crowds.

>>> import teem
>>> simulation = teem.Simulation("streams", agents=1000)
>>> simulation.step(30)
>>> simulation.world.positions().shape
(1000, 3)

Lengths are metres and times are seconds. A position is `[x, y, z]` with y up, and a point on the
ground is `[x, z]`. In shapely, that point is (x, y), and a third coordinate is its floor's height.
"""

from ._drawing import Drawing
from ._errors import (
    ArgumentError,
    ArgumentTypeError,
    LoadError,
    SnapshotError,
    TeemError,
    TeemWarning,
)
from ._native import VERSION as __version__
from ._plan_plot import plot_plan
from ._poses import Poses
from ._results import Results
from ._scenario import Scenario
from ._simulation import Simulation
from ._study_plots import plot_inside, plot_sweep
from ._sweep import sweep
from ._world import World

__all__ = [
    "ArgumentError",
    "ArgumentTypeError",
    "Drawing",
    "LoadError",
    "Poses",
    "Results",
    "Scenario",
    "Simulation",
    "SnapshotError",
    "TeemError",
    "TeemWarning",
    "World",
    "__version__",
    "plot_inside",
    "plot_plan",
    "plot_sweep",
    "sweep",
]
