"""Events as a table."""

from typing import Any

import pandas as pd
from numpy.typing import NDArray

from . import _arrays

# By their numbers, which never change.
KINDS = """
    state_entered state_repeated state_loop arrived left action_changed passed unreachable falling
    started_moving bored cue action_finished clip_ended clip_loaded tracker_limit timer trap_entered
    trap_left trap_viewer mark space_changed boids_landed trail despawned link_entered link_left
    formation_arrived served seat_entered seat_left
""".split()  # noqa: SIM905


def frame(columns: dict[str, NDArray[Any]]) -> pd.DataFrame:
    named: dict[str, _arrays.Values] = {**columns, "kind": (columns["kind"], KINDS)}
    return _arrays.frame(named.items())
