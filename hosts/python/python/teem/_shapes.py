"""Shapely's polygons as Teem's areas."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Geometry, Polygon

from . import _arguments
from ._errors import ArgumentError, ArgumentTypeError

# Metres of height within which Teem takes ground to be the floor that was meant.
_SAME_FLOOR = 1.8
# Square metres of overlap that are only rounding.
_SLIVER = 1e-6
_GROUND_KEYS = ("outline", "obstacles", "floor")


@dataclass(frozen=True)
class Shape:
    """An area: its corners `[x, z]`, and the height of its floor, if it was given one."""

    corners: tuple[tuple[float, float], ...]
    height: float | None


def polygons(name: str, geometry: Geometry) -> list[Polygon]:
    """The polygons in a polygon, a multipolygon or a collection, if all are sound."""
    if shapely.is_empty(geometry):
        raise ArgumentError(f"{name}: the shape is empty")
    parts = shapely.get_parts(shapely.get_parts(geometry))
    for part in parts:
        if not isinstance(part, Polygon):
            raise ArgumentTypeError(f"{name}: expected a polygon, not a {part.geom_type}")
        if not part.is_valid:
            raise ArgumentError(
                f"{name}: the polygon is not valid: {shapely.is_valid_reason(part)}"
            )
    return [part for part in parts if not part.is_empty]


def height_of(name: str, geometry: Geometry) -> float | None:
    if not shapely.has_z(geometry):
        return None
    heights = shapely.get_coordinates(geometry, include_z=True)[:, 2]
    return _arguments.number(f"the height of {name}", (heights.min() + heights.max()) / 2)


def by_height(name: str, geometry: Geometry) -> dict[float, Geometry]:
    """The parts of an outline on each floor."""
    floors: dict[float, list[Polygon]] = {}
    for part in polygons(name, geometry):
        floors.setdefault(height_of(name, part) or 0.0, []).append(part)
    return {height: shapely.MultiPolygon(parts) for height, parts in floors.items()}


def _floors(level: object) -> Iterator[tuple[float, Geometry]]:
    """Those that are given as shapes. Their faults are reported with the other keys'."""
    if isinstance(level, Geometry):
        yield from by_height("level", level).items()
    if not isinstance(level, Mapping):
        return
    listed = level.get("floor")
    for floor in listed if isinstance(listed, Sequence) else [level]:
        outline = floor.get("outline") if isinstance(floor, Mapping) else None
        if not isinstance(outline, Geometry) or not shapely.is_valid(outline):
            continue
        for obstacles in floor.get("obstacles"), level.get("obstacles"):
            for obstacle in obstacles if isinstance(obstacles, Sequence) else [obstacles]:
                if isinstance(obstacle, Geometry) and shapely.is_valid(obstacle):
                    outline = shapely.difference(outline, obstacle)
        height = floor.get("height")
        if not isinstance(height, int | float | np.number):
            height = 0.0 if shapely.is_empty(outline) else height_of("outline", outline)
        yield _arguments.number("level.floor: a height", height or 0.0), outline


class Ground:
    """What is known of a level's walkable ground.

    Teem's areas have no holes. A room that is cut from a plan has those of its pillars, though, and
    those can be left out, as nobody can be in them.
    """

    def __init__(self, level: object = None) -> None:
        self._floors = list(_floors(level))
        self._level = copy.copy(level) if isinstance(level, dict | Geometry) else None

    def changed(self, keys: Mapping[str, object]) -> "Ground":
        """That of the level once these dotted keys have been replaced."""
        level: object = self._level
        for key, value in keys.items():
            first, *rest = str(key).split(".")
            if first != "level":
                continue
            if not rest:
                level = value
            elif len(rest) == 1:
                others = level if isinstance(level, Mapping) else {"outline": level}
                level = {**others, rest[0]: value}
            elif rest[0] in _GROUND_KEYS:
                level = None
        return self if level is self._level else Ground(level)

    def _is_blocked(self, hole: Polygon, area: Polygon, height: float | None) -> bool:
        beneath = [
            (own, outline) for own, outline in self._floors if shapely.intersects(outline, area)
        ]
        if not beneath:
            return False
        meant = min(own for own, _ in beneath) if height is None else height
        near = [outline for own, outline in beneath if abs(own - meant) <= _SAME_FLOOR]
        return bool(np.all(shapely.area(shapely.intersection(near, hole)) < _SLIVER))

    def shapes(self, name: str, geometry: object) -> list[Shape]:
        if not isinstance(geometry, Geometry):
            raise _arguments.wrong_type(name, "a shapely polygon", geometry)
        shapes = []
        for polygon in polygons(name, geometry):
            height = height_of(name, polygon)
            for ring in polygon.interiors:
                if not self._is_blocked(Polygon(ring), polygon, height):
                    x, y = ring.coords[0][:2]
                    raise ArgumentError(
                        f"{name}: an area cannot have a hole, as this does at ({x:g}, {y:g}), "
                        "unless the level is a shape that has it too"
                    )
            corners = shapely.get_coordinates(polygon.exterior)[:-1].tolist()
            shapes.append(Shape(tuple((x, z) for x, z in corners), height))
        return shapes

    def shape(self, name: str, geometry: object) -> Shape:
        shapes = self.shapes(name, geometry)
        if len(shapes) != 1:
            raise ArgumentError(f"{name}: expected one polygon, but this is in {len(shapes)} parts")
        return shapes[0]
