"""Curves of those still inside, and a sweep's figures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from . import _arguments
from ._errors import ArgumentError
from ._results import Results

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


def plot_inside(
    results: Results | pd.DataFrame, by: str | None = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Draws how many are still inside, over time.

    Args:
        results: Those of one run, or a sweep with `curves=True`. For that it draws the mean of the
            runs, within their range.
        by: A column of the sweep, to draw a curve for each value of.
        ax: Matplotlib's axes to draw on. Default: those of a new figure.
    """
    if isinstance(results, Results):
        if by is not None:
            raise ArgumentError("by: it goes with a sweep, and not with one run")
        axes = _axes(ax)
        axes.plot(results.counts.index, results.counts["inside"])
    else:
        if isinstance(results, pd.DataFrame) and "inside" not in results:
            raise ArgumentError("results: it has no curves; sweep with curves=True")
        parts = list(_parts("results", results, by))
        axes = _axes(ax)
        drawn = {label: _draw_curves(axes, part["inside"].dropna()) for label, part in parts}
        _add_legend(axes, drawn, by)
    axes.set(xlabel="time (s)", ylabel="people inside", xlim=(0, None), ylim=(0, None))
    return axes


def plot_sweep(
    runs: pd.DataFrame,
    x: str,
    y: str = "evacuation_time",
    by: str | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draws a figure of a sweep against a key of its grid: a dot for each run, and their means.

    Where any run lacks the figure, as one that did not empty does, there is no mean, since the rest
    would flatter. It says how many lack it.

    Args:
        by: Another column, to draw a line for each value of.
        ax: Matplotlib's axes to draw on. Default: those of a new figure.
    """
    parts = list(_parts("runs", runs, by))
    keys = _key("x", runs, x)
    is_scale = _is_numeric(keys)
    if not _is_numeric(_column("y", runs, y)):
        raise ArgumentError(f"y: the column {y!r} is not of numbers")
    axes = _axes(ax)
    names = [] if is_scale else list(dict.fromkeys(map(str, keys)))
    numbers = {name: number for number, name in enumerate(names)}
    drawn: dict[str, Artist] = {}
    for label, part in parts:
        own = part[keys.name]
        own = own if is_scale else own.map(lambda value: numbers[str(value)])
        places = own.to_numpy(dtype=float, na_value=np.nan)
        values = pd.Series(part[y].to_numpy(dtype=float, na_value=np.nan))
        means = values.groupby(places).agg(lambda own: own.mean(skipna=False))
        (line,) = axes.plot(means.index, means, marker="o", linestyle="-" if is_scale else "none")
        axes.scatter(places, values, s=8, alpha=0.35, color=line.get_color(), linewidths=0)
        drawn[label] = line
    if names:
        axes.set_xticks(range(len(names)), map(_literal, names))
        axes.set_xlim(-0.5, len(names) - 0.5)
    lacking = runs[y].isna().sum()
    if lacking:
        axes.set_title(_literal(f"{lacking} of {len(runs)} runs have no {y}"), color="tab:red")
    axes.set(xlabel=_literal(x), ylabel=_literal(y))
    _add_legend(axes, drawn, by)
    return axes


def _axes(given: object) -> "Axes":
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes

    if given is None:
        return plt.figure(layout="constrained").add_subplot()
    if not isinstance(given, Axes):
        raise _arguments.wrong_type("ax", "matplotlib's Axes", given)
    return given


def _literal(text: str) -> str:
    """Matplotlib takes what is between dollars for a formula."""
    return text.replace("$", r"\$")


def _is_numeric(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iuf"


def _column(argument: str, runs: pd.DataFrame, name: object) -> "pd.Series[Any]":
    return runs[_arguments.choice(argument, name, list(runs.columns))]


def _key(argument: str, runs: pd.DataFrame, name: object) -> "pd.Series[Any]":
    """A key of the grid, rather than the report's field of that name."""
    renamed = f"grid.{_arguments.text(argument, name)}"
    return runs[renamed] if renamed in runs else _column(argument, runs, name)


def _parts(argument: str, runs: object, by: str | None) -> Iterator[tuple[str, pd.DataFrame]]:
    if not isinstance(runs, pd.DataFrame):
        raise _arguments.wrong_type(argument, "what sweep returns", runs)
    if by is None:
        yield "", runs
        return
    labels = np.array(
        [f"{own:g}" if isinstance(own, float) else str(own) for own in _key("by", runs, by)]
    )
    for label, part in runs.groupby(labels, sort=False):
        yield str(label), part


def _draw_curves(axes: "Axes", curves: "pd.Series[Any]") -> "Artist":
    if any(isinstance(curve, str) for curve in curves):
        raise ArgumentError("results: its curves are text, as from CSV; keep a sweep in a `store`")
    seconds = max(map(len, curves), default=0)
    counts = np.full((len(curves), seconds), np.nan)
    for row, curve in zip(counts, curves, strict=True):
        row[: len(curve)] = curve
        # One that has emptied stays empty. Of one that was cut short, the rest is not known.
        if curve[-1] == 0:
            row[len(curve) :] = 0
    if not len(curves):
        return axes.plot([], [])[0]
    (line,) = axes.plot(counts.mean(axis=0))
    spread = counts.min(axis=0), counts.max(axis=0)
    axes.fill_between(np.arange(seconds), *spread, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def _add_legend(axes: "Axes", drawn: dict[str, "Artist"], by: str | None) -> None:
    if by is not None:
        axes.legend(list(drawn.values()), [_literal(label) for label in drawn], title=_literal(by))
