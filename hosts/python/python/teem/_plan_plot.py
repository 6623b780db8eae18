"""A run from above."""

import math
from typing import TYPE_CHECKING, Literal

import numpy as np

from . import _arguments
from ._results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ._native import Storey

_LABELS = {
    "density": "highest density (people/m²)",
    "congestion": "time at 2 people/m² or more (s)",
}
# Inches along the longer side of a storey, and round it for its labels.
_SIDE = 6.0
_MARGIN = 0.9
# The share of the scale under which the ground is left white.
_FAINTEST = 0.02


def plot_plan(
    results: Results, show: Literal["tracks", "density", "congestion"] = "tracks"
) -> "Figure":
    """Draws each storey that anyone was on, with its walls, goals, lines and zones.

    Args:
        show: Up to 250 "tracks"; the highest "density" that each place reached; or "congestion", the
            seconds that it spent at 2 people/m² or more.

    Returns:
        A matplotlib figure, whose first axes are the storeys from the top down. They have z up the
        page, as the shapes that the level was made of have y.
    """
    import matplotlib.pyplot as plt

    if not isinstance(results, Results):
        raise _arguments.wrong_type("results", "what Simulation.run returns", results)
    _arguments.choice("show", show, ("tracks", *_LABELS))
    storeys = results._storeys[::-1]
    low, high = _bounds(storeys)
    size = (high - low) * _SIDE / (high - low).max()
    columns = min(max(round(math.sqrt(len(storeys) * size[1] / size[0])), 1), len(storeys))
    rows = math.ceil(len(storeys) / columns)
    width, height = (np.maximum(size, 1.5) + _MARGIN) * [columns, rows]
    figure = plt.figure(figsize=(width + _MARGIN, height), layout="constrained")
    for number, storey in enumerate(storeys, 1):
        axes = figure.add_subplot(rows, columns, number)
        _draw_layout(axes, storey)
        if len(storeys) > 1:
            axes.set_title(f"height {storey['height']:.2f} m")
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="x (m)", ylabel="z (m)")
        axes.set_aspect("equal")
    if show == "tracks":
        _draw_tracks(figure, storeys)
    else:
        _draw_maps(figure, storeys, show)
    return figure


def _bounds(storeys: list["Storey"]) -> tuple[np.ndarray, np.ndarray]:
    points = [storey["walls"] for storey in storeys]
    if not any(len(walls) for walls in points):
        points = [np.array(storeys[0]["extent"], dtype=np.float32).reshape(2, 2).T]
        points += [mark["outline"] for storey in storeys for mark in storey["marks"]]
    together = np.concatenate(points)
    low = together.min(axis=0)
    high = together.max(axis=0)
    spare = max(0.02 * (high - low).max(), 0.5)
    return low - spare, high + spare


def _draw_layout(axes: "Axes", storey: "Storey") -> None:
    from matplotlib.collections import LineCollection

    walls = list(storey["walls"].reshape(-1, 2, 2))
    axes.add_collection(LineCollection(walls, colors="black", linewidths=1.2, zorder=3))
    for mark in storey["marks"]:
        colour = "tab:green" if mark["is_goal"] else "tab:purple"
        axes.plot(*mark["outline"].T, color=colour, linewidth=1.5, zorder=4)
        if mark["name"]:
            x, z = mark["outline"].max(axis=0)
            axes.text(x, z, mark["name"], color=colour, fontsize=8, parse_math=False, clip_on=True)


def _draw_tracks(figure: "Figure", storeys: list["Storey"]) -> None:
    from matplotlib.collections import LineCollection

    for axes, storey in zip(figure.axes, storeys, strict=True):
        tracks = LineCollection(storey["tracks"], colors="tab:blue", linewidths=0.6, alpha=0.45)
        axes.add_collection(tracks)


def _draw_maps(
    figure: "Figure", storeys: list["Storey"], show: Literal["density", "congestion"]
) -> None:
    most = max(1.0, *(float(storey[show].max()) for storey in storeys))
    panels = figure.axes
    for axes, storey in zip(panels, storeys, strict=True):
        values = np.ma.masked_less(storey[show].reshape(storey["shape"]), _FAINTEST * most)
        image = axes.imshow(
            values, cmap="YlOrRd", vmin=0, vmax=most, origin="lower", extent=storey["extent"]
        )
    figure.colorbar(image, ax=panels, label=_LABELS[show], shrink=0.8)
