"""The keywords that say where characters go."""

from dataclasses import dataclass

from shapely import Geometry, MultiPolygon, Polygon

from . import _arguments, _arrays
from ._arrays import Floats
from ._errors import ArgumentError
from ._running import Running


@dataclass(frozen=True)
class Goals:
    """With none of the three, everyone stands."""

    keyword: str
    route: int | None = None
    directions: Floats | None = None
    points: Floats | None = None


def goals_of(running: Running, count: int, **keywords: object) -> Goals:
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    if not given:
        return Goals("goal")
    if len(given) > 1:
        raise ArgumentError(f"{' and '.join(given)}: only one of them can be given")
    ((keyword, value),) = given.items()
    ground = running.scenario._ground
    if keyword == "direction":
        directions = _arrays.for_each(keyword, _arrays.floats(keyword, value), count, (2,))
        return Goals(keyword, directions=directions)
    if keyword == "goal" and not isinstance(value, Polygon | MultiPolygon):
        points = _arrays.points(keyword, value)
        return Goals(keyword, points=_arrays.for_each(keyword, points, count, points.shape[-1:]))
    if keyword == "wander":
        areas = [ground.shape(keyword, value)]
    elif isinstance(value, Geometry):
        areas = ground.shapes(keyword, value)
    else:
        listed = enumerate(_arguments.items(keyword, value, "shapely polygons"))
        areas = [area for at, item in listed for area in ground.shapes(f"{keyword}[{at}]", item)]
    return Goals(keyword, route=running.route(keyword, areas))
