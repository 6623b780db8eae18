"""The areas that some lines enclose."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import LineString, Polygon

# Metres by which lines that are meant to meet may miss.
_MISS = 0.001
# Metres by which one may run on past a corner.
_OVERSHOOT = 0.05


class Fault(Exception):
    """Something is wrong at a point of the plan."""

    def __init__(self, cause: str, point: NDArray[Any]) -> None:
        super().__init__(cause)
        self.point = point


def areas_of(strokes: list[NDArray[np.float64]], are_solid: bool) -> list[Polygon]:
    """Those of the closed ones in their order, and then those that the others make together.

    An outline inside another is a hole in it, and one inside a hole is an area again.
    """
    closed = [_is_closed(points) for points in strokes]
    outlines = []
    for points, is_closed in zip(strokes, closed, strict=True):
        if is_closed:
            outlines.extend(_outlines_of(points))
    loose = [points for points, is_closed in zip(strokes, closed, strict=True) if not is_closed]
    outlines.extend(_faces_of(loose))
    areas = list(_nested(_distinct(outlines)))
    if areas or loose:
        _check_no_strays(strokes, areas if are_solid else list(shapely.boundary(areas)))
    return areas


def _check_no_strays(strokes: list[NDArray[np.float64]], shapes: list[Any]) -> None:
    """A wall that was meant, and is silently missing, would let people through."""
    covered = shapely.union_all(shapely.buffer(shapes, _OVERSHOOT, quad_segs=2))
    shapely.prepare(covered)
    lines = np.array([LineString(points) for points in strokes])
    strays = shapely.difference(lines[~shapely.covers(covered, lines)], covered)
    if len(strays):
        parts = shapely.get_parts(shapely.line_merge(shapely.union_all(strays)))
        end = shapely.get_coordinates(max(parts, key=shapely.length))[-1]
        drawn = np.concatenate(strokes)
        nearest = drawn[np.linalg.norm(drawn - end, axis=1).argmin()]
        raise Fault("a line is the edge of no area, so close it or move it; it ends", nearest)


def _is_closed(points: NDArray[np.float64]) -> bool:
    return len(points) > 3 and bool(np.linalg.norm(points[0] - points[-1]) <= _MISS)


def _outlines_of(points: NDArray[np.float64]) -> list[Polygon]:
    """One, unless it touches or crosses itself, as that of a wall round a yard may."""
    polygon = Polygon(points[:-1])
    if polygon.is_valid:
        return [polygon]
    mended = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    return [Polygon(ring) for ring in shapely.get_rings(shapely.get_parts(mended))]


def _joined(strokes: list[NDArray[np.float64]]) -> list[LineString]:
    """Joins ends that nearly meet, and extends the others to cross any line that they just miss."""
    ends = np.array([points[[0, -1]] for points in strokes]).reshape(-1, 2)
    tree = shapely.STRtree(np.asarray(shapely.points(ends)))
    own, other = tree.query(tree.geometries, "dwithin", _MISS)
    first = np.arange(len(ends))
    np.minimum.at(first, own, other)
    is_alone = np.bincount(own, minlength=len(ends)) == 1
    lines = []
    for index, stroke in enumerate(strokes):
        points = stroke.copy()
        for end, inner, row in (0, 1, 2 * index), (-1, -2, 2 * index + 1):
            onward = stroke[end] - stroke[inner]
            points[end] = ends[first[row]]
            if is_alone[row] and onward.any():
                points[end] += onward * (2 * _MISS / np.linalg.norm(onward))
        lines.append(LineString(points))
    return lines


def _faces_of(strokes: list[NDArray[np.float64]]) -> list[Polygon]:
    if not strokes:
        return []
    pieces = shapely.get_parts(shapely.union_all(_joined(strokes)))
    faces = [Polygon(face.exterior) for face in shapely.get_parts(shapely.polygonize(pieces))]
    return sorted(faces, key=lambda face: face.bounds)


def _distinct(outlines: list[Polygon]) -> list[Polygon]:
    """Drawings repeat themselves, as a hatch does its boundary, with other pieces for a curve."""
    outlines = [outline for outline in outlines if outline.area > _MISS * outline.length]
    tree = shapely.STRtree(outlines)
    shapes = tree.geometries
    later, earlier = tree.query(shapes)
    bounds = shapely.bounds(shapes).reshape(-1, 4)
    tolerance = 10 * _MISS
    is_like = (later > earlier) & (np.abs(bounds[later] - bounds[earlier]) < tolerance).all(axis=1)
    later = later[is_like]
    earlier = earlier[is_like]
    repeats = set(later[shapely.hausdorff_distance(shapes[later], shapes[earlier]) < tolerance])
    return [outline for index, outline in enumerate(outlines) if index not in repeats]


def _nested(outlines: list[Polygon]) -> Iterator[Polygon]:
    tree = shapely.STRtree(outlines)
    # An inner one may lie along an edge of the outer, to within rounding.
    outer, inner = tree.query(shapely.buffer(tree.geometries, _MISS, join_style="mitre"), "covers")
    is_other = outer != inner
    outer = outer[is_other]
    inner = inner[is_other]
    depths = np.bincount(inner, minlength=len(outlines))
    holes: dict[int, list[Polygon]] = {}
    for around, within in zip(outer, inner, strict=True):
        if depths[within] % 2 == 1 and depths[within] > depths[around]:
            holes.setdefault(around, []).append(outlines[within])
    for index, outline in enumerate(outlines):
        if depths[index] % 2 == 0:
            area = (
                outline.difference(shapely.union_all(holes[index])) if index in holes else outline
            )
            yield from (part for part in shapely.get_parts(area) if not part.is_empty)
