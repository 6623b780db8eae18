"""Times a sweep on one core and on two, in turns, and weighs longer and longer ones."""

import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import teem

TURNS = 7


def seconds_with(workers: int) -> float:
    start = time.perf_counter()
    teem.sweep("evacuation", seeds=40, agents=200, workers=workers, progress=False)
    return time.perf_counter() - start


def peak_megabytes(runs: int) -> float:
    """That of this process, where the system counts in kilobytes, as Linux does."""
    teem.sweep("evacuation", seeds=runs, grid={"ticks": [3]}, agents=200, progress=False)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    ratios = [seconds_with(1) / seconds_with(2) for _ in range(TURNS)]
    median = statistics.median(ratios)
    print(f"two cores: {median:.2f} times one, from {min(ratios):.2f} to {max(ratios):.2f}")
    for runs in 100, 1_000, 10_000:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(f"{runs} runs: {fresh.submit(peak_megabytes, runs).result():.1f} MB at most")


if __name__ == "__main__":
    main()
