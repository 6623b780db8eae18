"""Steps 100,000 people and reads their positions each tick, in turns with the same in Rust."""

import statistics
import subprocess
import time
from pathlib import Path

import teem

AGENTS = 100_000
TURNS = 30
# A second, so that each turn has the one sample of density that Python takes for its report.
TICKS = 30


def take_turn(simulation: teem.Simulation) -> float:
    start = time.perf_counter()
    for _ in range(TICKS):
        simulation.step()
        simulation.world.positions()
    return time.perf_counter() - start


def compare(threads: int) -> None:
    simulation = teem.Simulation("streams", agents=AGENTS, threads=threads)
    command = ["cargo", "run", "--quiet", "--release", "--example", "in_rust"]
    command += map(str, [AGENTS, threads, TICKS])
    folder = Path(__file__).parent
    pipe = subprocess.PIPE
    times = []
    ratios = []
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as rust:
        assert rust.stdin and rust.stdout
        for _ in range(TURNS):
            print(file=rust.stdin, flush=True)
            seconds, state_hash = rust.stdout.readline().split()
            times.append(take_turn(simulation))
            ratios.append(times[-1] / float(seconds))
            assert simulation.world.state_hash == state_hash
    low, median, high = statistics.quantiles(ratios)
    tick = 1000 * statistics.median(times) / TICKS
    print(f"{threads} threads: {tick:.2f} ms a tick")
    print(f"  {median:.3f} times Rust's, and from {low:.3f} to {high:.3f} in half of the turns")


if __name__ == "__main__":
    compare(threads=1)
    compare(threads=2)
