"""Checks of plain arguments. Each error starts with the argument's name."""

import math
import numbers
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ._errors import ArgumentError, ArgumentTypeError

PathLike: TypeAlias = str | os.PathLike[str]

# The greatest integer that a scenario file can hold.
GREATEST = 2**63 - 1


def wrong_type(name: str, expected: str, value: object) -> ArgumentTypeError:
    return ArgumentTypeError(f"{name}: expected {expected}, not {type(value).__name__}")


def integer(name: str, value: object, least: int = 0, greatest: int = GREATEST) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise wrong_type(name, "an integer", value)
    if not least <= value <= greatest:
        raise ArgumentError(f"{name}: must be from {least} to {greatest}")
    return int(value)


def number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    try:
        converted = float(value)
    except OverflowError:
        converted = math.inf
    if not math.isfinite(converted):
        raise ArgumentError(f"{name}: {converted} is not a finite number")
    return converted


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    try:
        value.encode()
    except UnicodeEncodeError:
        raise ArgumentError(f"{name}: {value!r} is not valid Unicode") from None
    return str(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    chosen = text(name, value)
    if chosen not in choices:
        raise ArgumentError(f"{name}: {chosen!r} is not one of {', '.join(map(repr, choices))}")
    return chosen


def path(name: str, value: object) -> Path:
    """One that leads to the same file from any working folder. Its own name may be a link's."""
    given = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(given, str):
        raise wrong_type(name, "a path", given)
    if not given or "\0" in given:
        raise ArgumentError(f"{name}: {given!r} is not a path")
    whole = Path(given).absolute()
    if whole.name in ("", ".."):
        return Path(os.path.realpath(whole))
    return Path(os.path.realpath(whole.parent), whole.name)


def items(name: str, value: object, expected: str) -> Iterable[object]:
    """Its items, unless it has none, or none that the caller can have meant."""
    if isinstance(value, set | frozenset):
        raise wrong_type(name, "a list, which has an order", value)
    is_single = isinstance(value, np.ndarray) and value.ndim == 0
    if is_single or isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise wrong_type(name, expected, value)
    return value


def paths(name: str, value: object) -> list[Path]:
    if isinstance(value, str | os.PathLike):
        return [path(name, value)]
    listed = items(name, value, "a list of paths")
    return [path(f"{name}[{index}]", item) for index, item in enumerate(listed)]
