"""The package's exceptions. The compiled part raises these too."""

import os
import sys
import warnings

_PACKAGE = os.path.dirname(__file__) + os.sep


class TeemError(Exception):
    """Anything that Teem refuses, or that goes wrong in it."""

    __module__ = "teem"


class ArgumentError(TeemError, ValueError):
    """An argument has a wrong shape or value. The message names it."""

    __module__ = "teem"


class ArgumentTypeError(TeemError, TypeError):
    """An argument has a wrong type. The message names it."""

    __module__ = "teem"


class LoadError(TeemError):
    """A file, or a scenario at its start, was refused. The message has the place and the cause."""

    __module__ = "teem"


class SnapshotError(TeemError):
    """A simulation could not be saved, pickled or resumed."""

    __module__ = "teem"


class TeemWarning(UserWarning):
    """Something was left out of a file, or a run may not have done what was meant."""

    __module__ = "teem"


def warn(message: str) -> None:
    """Warns at the user's own line."""
    level = 1
    frame = sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
        level += 1
    warnings.warn(message, TeemWarning, stacklevel=level)
