"""Where the runs of a sweep are made: on this machine's cores, or on a Dask cluster."""

import time
import uuid
import warnings
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any

from . import _arguments, _native
from ._errors import ArgumentError, TeemError
from ._job import Job, Row
from ._options import Files

_MOST_WORKERS = 1024
# Enough for a cluster that grows by itself to see that it should.
_LEAST_PENDING_ON_CLUSTER = 256
# Runs that are handed out for each thread, so that none waits for its next.
_PENDING_PER_THREAD = 4
# Seconds between a remote run's checks of whether the sweep has stopped.
_ASKING_INTERVAL = 1.0


class Cores:
    """Threads will do, as a run does not hold the GIL. They need no `__main__` guard."""

    def __init__(self, workers: int | None) -> None:
        count = _native.cores() if workers is None else workers
        count = _arguments.integer("workers", count, 1, _MOST_WORKERS)
        self.most_pending = _PENDING_PER_THREAD * count
        self._threads = ThreadPoolExecutor(count, "teem sweep")
        self._stop = Event()

    def submit(self, job: Job, files: Files | None) -> Future[Row]:
        return self._threads.submit(job.run, files, self._stop.is_set)

    def error_of(self, future: Future[Row]) -> BaseException | None:
        return future.exception()

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)


class _Parcel:
    """Dask looks into dicts for tasks of its own, but not into this."""

    def __init__(self, files: Files | None) -> None:
        self.files = files


def _arrive(parcel: _Parcel) -> _Parcel:
    return parcel


def _run(job: Job, stop_name: str, parcel: _Parcel) -> Row:
    """Dask cannot end a task that has begun, so a long one asks whether it is still wanted."""
    import distributed

    asked = time.monotonic()

    def must_stop() -> bool:
        nonlocal asked
        if time.monotonic() < asked + _ASKING_INTERVAL:
            return False
        asked = time.monotonic()
        return bool(distributed.Event(stop_name).is_set())  # type: ignore[no-untyped-call]

    return job.run(parcel.files, must_stop)


class Cluster:
    """Dask places the runs, and makes those of a lost worker again."""

    def __init__(self, client: Any) -> None:
        if not hasattr(client, "get_executor"):
            raise _arguments.wrong_type("client", "a dask.distributed.Client", client)
        if client.status != "running" or client.asynchronous:
            raise ArgumentError("client: it must be running, and not asynchronous")
        self._client = client
        self._executor = client.get_executor(pure=False)
        threads = sum(client.nthreads().values())
        self.most_pending = max(_LEAST_PENDING_ON_CLUSTER, _PENDING_PER_THREAD * threads)
        self._stop_name = f"teem-stop-{uuid.uuid4()}"
        self._files: Files | None = {}
        self._parcel: object = _Parcel({})

    def submit(self, job: Job, files: Files | None) -> Future[Row]:
        if files != self._files:
            # Unlike scattered data, a task's result can be made again when its worker is lost.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._parcel = self._client.submit(_arrive, _Parcel(files), pure=False)
        self._files = files
        future: Future[Row] = self._executor.submit(
            partial(_run, job, self._stop_name), self._parcel
        )
        return future

    def error_of(self, future: Future[Row]) -> BaseException | None:
        try:
            return future.exception()
        except CancelledError:
            raise TeemError("the cluster has closed, or has cancelled the sweep") from None

    def close(self) -> None:
        import distributed

        self._parcel = None
        if self._client.status == "running":
            distributed.Event(self._stop_name, self._client).set()  # type: ignore[no-untyped-call]
            self._executor.shutdown(wait=False)
