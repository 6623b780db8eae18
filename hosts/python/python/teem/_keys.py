"""Python's values as a scenario file has them."""

import json
import os
from collections.abc import Mapping

import numpy as np
import pandas as pd
import shapely
from shapely import Geometry, LineString, MultiPoint, Point, Polygon

from . import _arguments, _arrays
from ._errors import ArgumentError
from ._shapes import Ground, Shape, by_height, height_of, polygons

# Their items are areas, so each part of a shape is one.
_LISTS_OF_AREAS = ("exits", "obstacles")
# No real key is nested this deep, so a value that is must contain itself.
_DEEPEST = 40
# These keys are Python's own keywords, so they are typed with an underscore.
_KEYWORDS = {"from_": "from", "except_": "except"}
# Metres by which a line may bend and still count as straight.
_STRAIGHT = 0.001


def to_json(keys: Mapping[str, object], ground: Ground) -> str:
    """A list of dotted keys, each with its value."""
    pairs: list[tuple[str, object]] = []
    for given, value in keys.items():
        holder, dot, last = _arguments.text("a key", given).rpartition(".")
        key = holder + dot + _name("a key", last)
        if last == "along" and isinstance(value, Geometry):
            pairs.extend(zip([f"{holder}.from", f"{holder}.to"], _ends(key, value), strict=True))
        else:
            pairs.append((key, None if value is None else _plain(key, value, ground)))
    return json.dumps(pairs)


def _name(place: str, key: object) -> str:
    name = _arguments.text(place, key)
    return _KEYWORDS.get(name, name)


def _plain(place: str, value: object, ground: Ground) -> object:
    if place.count(".") > _DEEPEST:
        raise ArgumentError(f"{place[:60]}…: is nested too deeply")
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        return _arguments.integer(place, value, -_arguments.GREATEST)
    if isinstance(value, float | np.floating):
        # As it would be typed, and not as its nearest double.
        return _arguments.number(place, float(str(value)))
    if isinstance(value, str | os.PathLike):
        return _arguments.text(place, os.fspath(value))
    if isinstance(value, Geometry):
        return _geometry(place, value, ground)
    if isinstance(value, Mapping):
        return _table(place, value, ground)
    return _list(place, value, ground)


def _table(place: str, given: Mapping[object, object], ground: Ground) -> dict[str, object]:
    table: dict[str, object] = {}
    for key, value in given.items():
        name = _name(f"a key of {place}", key)
        if value is None:
            continue
        if name == "along" and isinstance(value, Geometry):
            table["from"], table["to"] = _ends(f"{place}.along", value)
        else:
            table[name] = _plain(f"{place}.{name}", value, ground)
    outline = given.get("outline")
    if place.startswith("level.floor") and isinstance(outline, Geometry):
        table.setdefault("height", height_of(f"{place}.outline", outline) or 0.0)
    return table


def _list(place: str, value: object, ground: Ground) -> list[object]:
    expected = "a number, a string, a list, a dict or a shape"
    if not hasattr(value, "__len__"):
        raise _arguments.wrong_type(place, expected, value)
    if isinstance(value, pd.DataFrame) and not _is_of_points(value):
        rows = value.astype(object).where(value.notna(), None).to_dict("records")
        return _list(place, rows, ground)
    # A frame would give the names of its columns.
    listed = _arrays.array(place, value) if hasattr(value, "__array__") else value
    plain: list[object] = []
    for index, item in enumerate(_arguments.items(place, listed, expected)):
        if isinstance(item, Geometry) and place.rpartition(".")[2] in _LISTS_OF_AREAS:
            plain.extend(map(_area, ground.shapes(f"{place}.{index}", item)))
        else:
            plain.append(_plain(f"{place}.{index}", item, ground))
    return plain


def _is_of_points(frame: pd.DataFrame) -> bool:
    return all(name in ("x", "y", "z") or not isinstance(name, str) for name in frame.columns)


def _level(geometry: Geometry) -> dict[str, object]:
    floors = by_height("level", geometry)
    if floors.keys() == {0.0}:
        return {"outline": _outline("level.outline", geometry)}
    return {
        "floor": [
            {"height": height, "outline": _outline("level", part)}
            for height, part in floors.items()
        ]
    }


def _outline(place: str, geometry: Geometry) -> str:
    parts = shapely.force_2d(shapely.MultiPolygon(polygons(place, geometry)))
    return str(shapely.to_wkt(parts, rounding_precision=-1))


def _geometry(place: str, geometry: Geometry, ground: Ground) -> object:
    key = place.rpartition(".")[2]
    if place == "level":
        return _level(geometry)
    if key == "outline":
        heights = by_height(place, geometry).keys()
        if len(heights) > 1 or (place == "level.outline" and heights != {0.0}):
            raise ArgumentError(f"{place}: for these heights, give each a floor of `level.floor`")
        return _outline(place, geometry)
    if key in _LISTS_OF_AREAS or (key == "waypoints" and shapely.get_dimensions(geometry) == 2):
        return [_area(shape) for shape in ground.shapes(place, geometry)]
    if isinstance(geometry, Point) and key != "positions":
        return _points(place, geometry)[0]
    if isinstance(geometry, Point | MultiPoint | LineString):
        return _points(place, geometry)
    return _area(ground.shape(place, geometry))


def _points(place: str, geometry: Geometry) -> list[list[float]]:
    points = _arrays.coordinates(geometry)
    if not points.size or not np.isfinite(points).all():
        raise ArgumentError(f"{place}: the shape is empty, or not finite")
    listed: list[list[float]] = points.tolist()
    return listed


def _ends(place: str, line: Geometry) -> list[list[float]]:
    if not isinstance(line, LineString):
        raise _arguments.wrong_type(place, "a LineString", line)
    points = _points(place, line)
    if len(line.simplify(_STRAIGHT).coords) != 2:
        raise ArgumentError(f"{place}: the line must be straight")
    return [points[0], points[-1]]


def _area(shape: Shape) -> object:
    def point(x: float, z: float) -> list[float]:
        return [x, z] if shape.height is None else [x, shape.height, z]

    polygon = Polygon(shape.corners)
    if polygon.equals(polygon.envelope):
        left, near, right, far = polygon.bounds
        return {"min": point(left, near), "max": point(right, far)}
    return [point(x, z) for x, z in shape.corners]
