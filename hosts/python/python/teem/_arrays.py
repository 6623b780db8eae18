"""Arrays on their way into the compiled part, and tables on their way out."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from ._arguments import GREATEST
from ._errors import ArgumentError, ArgumentTypeError

Floats: TypeAlias = NDArray[np.float32]
Integers: TypeAlias = NDArray[np.int64]
# A column of names is a code for each row, and the names that those stand for.
Values: TypeAlias = NDArray[Any] | tuple[Integers, list[str]]

# The most characters in a world.
MOST_ROWS = 16_000_000


def array(name: str, value: object) -> NDArray[Any]:
    if np.ma.is_masked(value):
        raise ArgumentError(f"{name}: some of its values are masked")
    try:
        converted = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise ArgumentError(f"{name}: is not an array: {error}") from None
    if converted.size > 3 * MOST_ROWS:
        raise ArgumentError(f"{name}: a world holds at most {MOST_ROWS} characters")
    return converted


def by_id(name: str, value: object, ids: Callable[[], Integers], is_ordered: bool) -> object:
    """A series or a frame that is indexed by id, in the order of `ids`. Anything else as it is.

    `is_ordered` tells that the caller has given those ids, and so knows their order.
    """
    if not isinstance(value, pd.Series | pd.DataFrame):
        return value
    if value.index.name != "id":
        if not is_ordered and not value.index.equals(pd.RangeIndex(len(value))):
            raise ArgumentError(f"{name}: name its index 'id' to go by that, or give an array")
        return value
    if not value.index.is_unique:
        raise ArgumentError(f"{name}: its index has an id twice")
    wanted = ids()
    rows = value.index.get_indexer(pd.Index(wanted))
    if (rows < 0).any():
        raise ArgumentError(f"{name}: its index lacks the id {wanted[rows.argmin()]}")
    return value.take(rows)


def _of_kind(name: str, value: object, kinds: str, expected: str) -> NDArray[Any]:
    converted = array(name, value)
    if converted.size and converted.dtype.kind not in kinds:
        given = type(value).__name__ if converted.ndim == 0 else f"an array of {converted.dtype}"
        raise ArgumentTypeError(f"{name}: expected {expected}, not {given}")
    return converted


def floats(name: str, value: object) -> Floats:
    with np.errstate(over="ignore"):
        converted = _of_kind(name, value, "iuf", "numbers").astype(np.float32)
    finite = np.isfinite(converted)
    if not finite.all():
        first = np.unravel_index(finite.argmin(), finite.shape)
        place = f"[{', '.join(map(str, first))}]" if first else ""
        raise ArgumentError(f"{name}{place}: {converted[first]} is not a finite number")
    return converted


def integers(name: str, value: object) -> Integers:
    converted = _of_kind(name, value, "iu", "integers")
    if converted.size and converted.max() > GREATEST:
        raise ArgumentError(f"{name}: {converted.max()} is too large")
    return converted.astype(np.int64)


def for_each(name: str, values: NDArray[Any], count: int, row: tuple[int, ...]) -> NDArray[Any]:
    """So many rows of that shape. A single one stands for all."""
    if values.shape not in (row, (count, *row)):
        one = f"one of shape {row}" if row else "one value"
        raise ArgumentError(
            f"{name}: expected the shape {(count, *row)}, or {one} for all, not {values.shape}"
        )
    return np.broadcast_to(values, (count, *row))


def coordinates(geometry: object) -> NDArray[np.float64]:
    """Shapely's points as `[x, z]`, or as `[x, y, z]` if they have heights."""
    shapes = np.asarray(geometry)
    if shapely.has_z(shapes).any():
        return shapely.get_coordinates(shapes, include_z=True)[:, [0, 2, 1]]
    return shapely.get_coordinates(shapes)


def points(name: str, value: object) -> Floats:
    """One point or an array of them, each `[x, z]` or `[x, y, z]`."""
    given = array(name, value)
    if given.size and given.dtype == object and shapely.is_geometry(given).all():
        kinds = [shapely.GeometryType.POINT, shapely.GeometryType.MULTIPOINT]
        if not np.isin(shapely.get_type_id(given), kinds).all():
            raise ArgumentTypeError(f"{name}: expected points, not other shapes")
        if shapely.is_empty(given).any():
            raise ArgumentError(f"{name}: has an empty point")
        given = coordinates(given)[0] if isinstance(value, shapely.Point) else coordinates(given)
    converted = floats(name, given)
    if converted.shape == (0,):
        return converted.reshape(0, 2)
    if converted.ndim not in (1, 2) or converted.shape[-1] not in (2, 3):
        raise ArgumentError(f"{name}: expected the shape (N, 2) or (N, 3), not {converted.shape}")
    return converted


def frame(columns: Iterable[tuple[str, Values]]) -> pd.DataFrame:
    """A column of vectors becomes three. Those of `position` are just x, y and z."""
    series = []
    for name, values in columns:
        if isinstance(values, tuple):
            codes, names = values
            categories = pd.Categorical.from_codes(codes, pd.Index(names, dtype=str))
            series.append(pd.Series(categories, name=name))
        elif values.ndim == 2:
            prefix = "" if name == "position" else f"{name}_"
            for index, axis in enumerate("xyz"):
                series.append(pd.Series(values[:, index], name=prefix + axis))
        else:
            series.append(pd.Series(values, name=name))
    return pd.concat(series, axis=1)
