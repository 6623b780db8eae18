"""What is drawn in a DXF file, as runs of points on layers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import LoadError

# Metres by which a curve's straight pieces may miss it.
_CHORD_ERROR = 0.005
# Metres from the origin beyond which nothing is a plan on Earth, whatever its grid.
_FURTHEST = 1e8
# Metres across all of Teem's ground. A larger curve would only take long to cut into pieces.
_WIDEST = 40_000
# Blocks within blocks multiply, so that a small file could stand for any number.
_MOST_ENTITIES = 2_000_000
_DEEPEST = 32

_CURVES = {"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE"}
_FILLED = {"SOLID", "TRACE", "3DFACE"}
_HATCHES = {"HATCH", "MPOLYGON"}
_SHAPES = _CURVES | _FILLED | _HATCHES | {"MLINE"}
# They hold ground or walls, but not as lines on a plan.
_UNREADABLE = {"REGION", "3DSOLID", "BODY", "MESH", "SURFACE", "ACAD_PROXY_ENTITY"}


@dataclass(frozen=True)
class Stroke:
    """A line, in metres."""

    points: NDArray[np.float64]
    # That of a wide polyline, or else 0.
    width: float


class Layers:
    """The model space of a drawing, with its blocks put in place."""

    def __init__(self, path: Path, document: Any) -> None:
        self._path = path
        self._count = 0
        # By each layer's name in lower case, as DXF does not tell cases apart.
        self.names: dict[str, str] = {}
        self._entities: dict[str, list[Any]] = {}
        self._skipped: dict[str, str] = {}
        # Programs that draw in a plane write a height's scale of 0, which ezdxf divides by.
        for insert in document.query("INSERT[zscale==0]"):
            insert.dxf.zscale = 1
        self._add(document.modelspace(), "0", 0)

    def _add(self, entities: Iterable[Any], outer_layer: str, depth: int) -> None:
        for entity in entities:
            self._count += 1
            if self._count > _MOST_ENTITIES or depth > _DEEPEST:
                cause = f"over {_MOST_ENTITIES} entities, or blocks nested over {_DEEPEST} deep"
                raise LoadError(f"{self._path}: it has {cause}")
            kind = entity.dxftype()
            if kind != "INSERT" and kind not in _SHAPES | _UNREADABLE:
                continue
            layer = _layer_of(entity, outer_layer)
            if kind == "INSERT":
                self._add_block(entity, layer, depth)
            else:
                self.names.setdefault(layer.lower(), layer)
                self._entities.setdefault(layer.lower(), []).append(entity)

    def _add_block(self, insert: Any, layer: str, depth: int) -> None:
        def skip(entity: Any, reason: str) -> None:
            if entity.dxftype() in _SHAPES | _UNREADABLE:
                self._skip(_layer_of(entity, layer), f"block {insert.dxf.name}: {reason}")

        block = insert.block()
        if block is None or block.block.is_xref:
            self._skip(layer, f"block {insert.dxf.name} is not in this file, so bind it")
            return
        self._count += insert.mcount - 1
        for copy in insert.multi_insert() if 1 < insert.mcount <= _MOST_ENTITIES else [insert]:
            self._add(copy.virtual_entities(skipped_entity_callback=skip), layer, depth + 1)

    def _skip(self, layer: str, cause: str) -> None:
        """It is a fault only if that layer is asked for."""
        self.names.setdefault(layer.lower(), layer)
        self._skipped.setdefault(layer.lower(), cause)

    def strokes(self, layer: str, metres: float) -> Iterator[Stroke]:
        """`metres` are those in a unit of the drawing."""
        if layer.lower() in self._skipped:
            raise ValueError(self._skipped[layer.lower()])
        for entity in self._entities.get(layer.lower(), []):
            yield from _strokes_of(entity, metres)


def _layer_of(entity: Any, outer_layer: str) -> str:
    """In a block, layer 0 stands for that of the block's reference."""
    layer = str(entity.dxf.layer)
    return outer_layer if layer == "0" else layer


def _strokes_of(entity: Any, metres: float) -> Iterator[Stroke]:
    import ezdxf.path

    kind = entity.dxftype()
    is_mesh = kind == "POLYLINE" and (entity.is_polygon_mesh or entity.is_poly_face_mesh)
    if kind in _UNREADABLE or is_mesh:
        raise ValueError(f"it has a {'mesh' if is_mesh else kind}; explode that into lines")
    if kind == "MLINE":
        for part in entity.virtual_entities():
            yield from _strokes_of(part, metres)
        return
    whole = ezdxf.path.from_hatch(entity) if kind in _HATCHES else [ezdxf.path.make_path(entity)]
    for path in ezdxf.path.single_paths(whole):
        controls = np.array(path.control_vertices(), dtype=float).reshape(-1, 3)
        if not (np.abs(controls) * metres < _FURTHEST).all():
            raise ValueError(f"a {kind} has a point that is no number, or is too far away")
        if len(controls) and np.ptp(controls[:, :2], axis=0).max() * metres > _WIDEST:
            raise ValueError(f"a {kind} is over {_WIDEST // 1000} km across; check the `units`")
        points = np.array([vertex.vec2 for vertex in path.flattening(_CHORD_ERROR / metres)])
        if len(points) > 1 and np.ptp(points, axis=0).any():
            yield Stroke(points * metres, _width_of(entity) * metres)


def _width_of(entity: Any) -> float:
    if entity.dxftype() == "LWPOLYLINE":
        widths = [width for pair in entity.get_points("se") for width in pair]
        return float(max(entity.dxf.const_width, *widths))
    if entity.dxftype() == "POLYLINE":
        widths = [max(vertex.dxf.start_width, vertex.dxf.end_width) for vertex in entity.vertices]
        return float(max(entity.dxf.default_start_width, entity.dxf.default_end_width, *widths))
    return 0.0
