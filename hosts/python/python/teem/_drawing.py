"""Plans from DXF files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import shapely
from shapely import LineString, MultiPolygon, Polygon

from . import _arguments, _arrays
from ._arguments import PathLike
from ._enclosures import Fault, areas_of
from ._errors import ArgumentError, LoadError, TeemError
from ._strokes import Layers, Stroke

_METRES = {"mm": 0.001, "cm": 0.01, "dm": 0.1, "m": 1.0, "km": 1000.0}
_METRES |= {"in": 0.0254, "ft": 0.3048, "yd": 0.9144, "us-ft": 1200 / 3937}
# The values of $INSUNITS.
_UNITS = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m", 7: "km", 10: "yd", 14: "dm", 21: "us-ft"}
# Square metres, under which a floor can only be in the wrong units.
_LEAST_GROUND = 0.5


class Drawing:
    """The model space of a DXF file, from above, as shapely shapes in metres.

    Lines, polylines, arcs, circles, ellipses, splines, solids and hatches are read, within blocks
    too. Curves become straight pieces that are within 5 mm. Text and dimensions are left out. Each
    method takes the name of a layer, in any case, or a list of them.

    Args:
        units: What the drawing is in, such as "mm", "m", "in" or "ft". Default: what it says.
        origin: The point of the drawing, in its units, that becomes (0, 0). Teem's ground reaches
            20 km from that, so a drawing in a national grid needs one.
    """

    __module__ = "teem"

    def __init__(
        self, path: PathLike, *, units: str | None = None, origin: tuple[float, float] = (0, 0)
    ) -> None:
        from ezdxf.filemanagement import readfile

        self._path = _arguments.path("path", path)
        if units is not None:
            units = _arguments.choice("units", units, _METRES)
        if _arrays.floats("origin", origin).shape != (2,):
            raise ArgumentError("origin: expected (x, y)")
        with self._explained(""):
            # Recovering a damaged file would silently lose walls.
            document = readfile(self._path)
            self._layers = Layers(self._path, document)
            units = units or _UNITS.get(document.header.get("$INSUNITS", 0))
        if units is None:
            raise LoadError(f"{self._path}: it does not say what its units are; give `units`")
        self._units = units
        # Many say millimetres only because that was their program's default.
        self._units_hint = f"; if the drawing is not in {units}, give `units`"
        self._origin = np.asarray(origin, dtype=float) * _METRES[units]

    @contextmanager
    def _explained(self, place: str) -> Iterator[None]:
        try:
            yield
        except TeemError:
            raise
        except Fault as fault:
            x, y = (fault.point + self._origin) / _METRES[self._units]
            raise LoadError(f"{self._path}: {place}{fault} at ({x:.10g}, {y:.10g})") from None
        # A damaged file can make ezdxf raise nearly anything.
        except Exception as error:
            raise LoadError(f"{self._path}: {place}{error or type(error).__name__}") from error

    @property
    def units(self) -> str:
        """What the drawing is in."""
        return self._units

    @property
    def layers(self) -> list[str]:
        """The layers that have any lines on them."""
        return sorted(self._layers.names.values())

    def _names(self, argument: str, layers: object) -> list[str]:
        listed = [layers] if isinstance(layers, str) else layers
        given = _arguments.items(argument, listed, "the name of a layer, or a list of them")
        names = [_arguments.text(argument, name) for name in given]
        for name in names:
            if name.lower() not in self._layers.names:
                raise ArgumentError(
                    f"{argument}: {self._path} has no lines on a layer {name!r}, "
                    f"but on {', '.join(map(repr, self.layers)) or 'none'}"
                )
        return names

    def _strokes(self, layer: str) -> list[Stroke]:
        with self._explained(f"layer {layer}: "):
            strokes = self._layers.strokes(layer, _METRES[self._units])
            return [Stroke(stroke.points - self._origin, stroke.width) for stroke in strokes]

    def _areas(self, argument: str, layers: object) -> list[Polygon]:
        areas = []
        for layer in self._names(argument, layers):
            with self._explained(f"layer {layer}: "):
                strokes = [stroke.points for stroke in self._strokes(layer)]
                found = areas_of(strokes, are_solid=argument == "solids")
                if not found:
                    raise ValueError(f"it has no area that is over 2 mm wide{self._units_hint}")
                areas.extend(found)
        return areas

    def lines(self, layers: str | Iterable[str]) -> list[LineString]:
        """Each line, in the drawing's order."""
        names = self._names("layers", layers)
        return [LineString(stroke.points) for name in names for stroke in self._strokes(name)]

    def areas(self, layers: str | Iterable[str]) -> list[Polygon]:
        """What the lines enclose. On one layer, an outline inside another is a hole in it.

        Ends that are within 1 mm are joined. A line that is the edge of no area is an error.
        """
        return self._areas("layers", layers)

    def floor(
        self,
        outline: str | Iterable[str],
        *,
        solids: str | Iterable[str] = (),
        lines: str | Iterable[str] = (),
        thickness: float = 0.1,
    ) -> Polygon | MultiPolygon:
        """The walkable ground, for a scenario's `level`.

        Args:
            outline: The layers whose areas are ground.
            solids: Those whose areas are cut out of it, such as pillars, and walls with two faces.
            lines: Those whose lines are walls. A wide polyline is as thick as it is drawn.
            thickness: The metres of the other lines.
        """
        thickness = _arguments.number("thickness", thickness)
        if thickness <= 0:
            raise ArgumentError("thickness: must be over 0")
        ground = shapely.union_all(self._areas("outline", outline))
        walls: list[Polygon | MultiPolygon] = [*self._areas("solids", solids)]
        for layer in self._names("lines", lines):
            for stroke in self._strokes(layer):
                half = (stroke.width or thickness) / 2
                # Flat ends leave a door as wide as it is drawn.
                line = LineString(stroke.points)
                walls.append(line.buffer(half, cap_style="flat", join_style="mitre"))
        floor = ground.difference(shapely.union_all(walls))
        if floor.is_empty or not isinstance(floor, Polygon | MultiPolygon):
            raise LoadError(f"{self._path}: those layers leave no ground{self._units_hint}")
        if floor.area < _LEAST_GROUND:
            raise LoadError(
                f"{self._path}: the ground is only {floor.area:.2g} m²{self._units_hint}"
            )
        return floor

    def __repr__(self) -> str:
        return f"<teem.Drawing {self._path.name!r} in {self._units}, {len(self.layers)} layers>"
