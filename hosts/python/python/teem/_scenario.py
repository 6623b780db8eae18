"""What a run is of: its level, its people and its settings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self, TypeAlias

from . import _arguments, _keys, _native
from ._arguments import PathLike
from ._errors import LoadError
from ._shapes import Ground


@dataclass(frozen=True)
class Recipe:
    """Makes a scenario again in any process, with no file."""

    form: Literal["built_in", "text", "keys"]
    content: str
    path: Path
    changes: tuple[str, ...] = ()

    def make(self) -> _native.Scenario:
        if self.form == "built_in":
            scenario = _native.Scenario.built_in(self.content)
        elif self.form == "text":
            scenario = _native.Scenario.parse(self.content, self.path)
        else:
            scenario = _native.Scenario.build(self.content, self.path)
        for change in self.changes:
            scenario = scenario.with_keys(change)
        return scenario


def _path_in(folder: PathLike) -> Path:
    """What stands for the file of a scenario that has none."""
    return _arguments.path("folder", folder) / "scenario"


class Scenario:
    """A checked scenario. It never changes, and it pickles.

    Its keywords are the keys of a scenario file, with dicts for tables. Any point or area may be a
    shapely shape, and any list an array. `from_` and `except_` stand for `from` and `except`, and
    `along`, a straight line, for both `from` and `to`. A key that is None is left out. The files
    that it names are relative to `folder`.

    >>> from shapely import box
    >>> people = dict(count=20, area=box(0, 0, 5, 4), exits=box(9, 0, 10, 4))
    >>> Scenario(level=box(0, 0, 10, 4), group=[people], ticks=600).ticks
    600
    """

    __module__ = "teem"

    def __init__(self, *, folder: PathLike = ".", **keys: object) -> None:
        self._ground = Ground(keys.get("level"))
        self._recipe = Recipe("keys", _keys.to_json(keys, self._ground), _path_in(folder))
        self._native = self._recipe.make()

    @classmethod
    def _of(cls, recipe: Recipe, ground: Ground, native: _native.Scenario | None = None) -> Self:
        scenario = cls.__new__(cls)
        scenario._recipe = recipe
        scenario._ground = ground
        scenario._native = recipe.make() if native is None else native
        return scenario

    @classmethod
    def _of_native(cls, native: _native.Scenario) -> Self:
        return cls._of(Recipe("text", native.text, native.path), Ground(), native)

    @classmethod
    def load(cls, scenario: PathLike) -> Self:
        """Reads a scenario file, or takes the built-in scenario that a string names."""
        names = cls.built_in_names()
        if isinstance(scenario, str) and scenario in names:
            return cls._of(Recipe("built_in", scenario, Path(scenario)), Ground())
        path = _arguments.path("scenario", scenario)
        try:
            return cls._of_native(_native.Scenario.load(path))
        except LoadError as error:
            if path.suffix:
                raise
            raise LoadError(f"{error}; the built-in scenarios are {', '.join(names)}") from None

    @classmethod
    def parse(cls, text: str, *, folder: PathLike = ".") -> Self:
        """Reads the TOML of a scenario file. The files that it names are relative to `folder`."""
        return cls._of(Recipe("text", _arguments.text("text", text), _path_in(folder)), Ground())

    @staticmethod
    def built_in_names() -> list[str]:
        """The names of the built-in scenarios."""
        return _native.Scenario.built_in_names()

    def replace(self, keys: Mapping[str, object] | None = None, /, **others: object) -> Self:
        """A copy with other values for some keys, such as `{"group.0.speed.mean": 1.1}`.

        An item of a list is picked by its index, from 0, or by its `name`. None leaves a key out.
        Keys are replaced in order, so leaving an item out moves the later ones up.
        """
        if keys is not None and not isinstance(keys, Mapping):
            raise _arguments.wrong_type("keys", "a dict", keys)
        changes = {**(keys or {}), **others}
        ground = self._ground.changed(changes)
        change = _keys.to_json(changes, ground)
        recipe = replace(self._recipe, changes=(*self._recipe.changes, change))
        return self._of(recipe, ground, self._native.with_keys(change))

    @property
    def text(self) -> str:
        """Its TOML, to save as a file for the `teem` command."""
        return self._native.text

    @property
    def ticks(self) -> int:
        """How many steps it asks for."""
        return self._native.ticks

    @property
    def tick_rate(self) -> float:
        """Steps per second."""
        return self._native.tick_rate

    def __reduce__(self) -> tuple[object, ...]:
        return self._of, (self._recipe, self._ground)

    def __repr__(self) -> str:
        return f"<teem.Scenario {self._recipe.path.name!r}, {self.ticks} ticks>"


ScenarioLike: TypeAlias = Scenario | PathLike


def as_scenario(scenario: ScenarioLike) -> Scenario:
    return scenario if isinstance(scenario, Scenario) else Scenario.load(scenario)
