"""A sweep's rows, which arrive in any order, held as columns."""

import math
import sys
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._job import Row

_LAST = ("warnings", "error")
# These keys are fields too, even if no run got as far as its report.
_REPORTED_KEYS = ("agents", "ticks", "movement")


class _Column:
    def __init__(self, count: int, place: tuple[int, int]) -> None:
        # The first row that has it, and its place in that.
        self.place = place
        self._is_missing = np.ones(count, dtype=bool)
        self._values: NDArray[Any] | None = None

    def put(self, index: int, value: object) -> None:
        if value is None:
            return
        count = len(self._is_missing)
        if self._values is None and type(value) in (int, bool):
            self._values = np.zeros(count, dtype=type(value))
        elif self._values is None:
            self._values = np.full(count, math.nan if isinstance(value, float) else None)
        if isinstance(value, list):
            value = np.array(value, dtype=np.int32)
        self._values[index] = sys.intern(value) if isinstance(value, str) else value
        self._is_missing[index] = False

    def series(self, blank: float | None) -> "pd.Series[Any]":
        if self._values is None:
            return pd.Series(np.full(len(self._is_missing), blank))
        kind = self._values.dtype.kind
        if kind in "ib" and self._is_missing.any():
            masked = pd.arrays.IntegerArray if kind == "i" else pd.arrays.BooleanArray
            return pd.Series(masked(self._values, self._is_missing))
        return pd.Series(self._values, copy=False)


class Table:
    def __init__(self, count: int) -> None:
        self._count = count
        self._columns: dict[str, _Column] = {}

    def put(self, index: int, row: Row) -> None:
        for position, (name, value) in enumerate(row.items()):
            if name not in self._columns:
                self._columns[name] = _Column(self._count, (index, position))
            column = self._columns[name]
            column.place = min(column.place, (index, position))
            column.put(index, value)

    def frame(self, grid: dict[str, list[object]]) -> pd.DataFrame:
        columns = {}
        stride = self._count
        for key, values in grid.items():
            stride //= len(values)
            picks = np.arange(self._count) // stride % len(values)
            name = f"grid.{key}" if key in _REPORTED_KEYS or key in self._columns else key
            columns[name] = _series_of(values).take(picks).reset_index(drop=True)
        measured = [name for name in self._columns if name not in _LAST]
        for name in *sorted(measured, key=lambda own: self._columns[own].place), *_LAST:
            columns[name] = self._columns[name].series(None if name in _LAST else math.nan)
        return pd.DataFrame(columns, copy=False)


def _series_of(values: list[object]) -> "pd.Series[Any]":
    """Lists and shapes stay whole."""
    return pd.Series(np.fromiter(values, dtype=object, count=len(values))).infer_objects()
