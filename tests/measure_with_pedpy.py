"""Loads a trajectory file with PedPy, and prints the flow across a line as JSON."""

import json
import sys
from pathlib import Path

import pedpy


def main(path: str, *ends: str) -> None:
    x1, y1, x2, y2 = map(float, ends)
    trajectories = pedpy.load_trajectory(trajectory_file=Path(path))
    line = pedpy.MeasurementLine([(x1, y1), (x2, y2)])
    _, crossings = pedpy.compute_n_t(traj_data=trajectories, measurement_line=line)
    seconds = (crossings.frame.max() - crossings.frame.min()) / trajectories.frame_rate
    result = {
        "frame_rate": trajectories.frame_rate,
        "people": int(trajectories.data.id.nunique()),
        "crossings": len(crossings),
        "flow": (len(crossings) - 1) / seconds,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
