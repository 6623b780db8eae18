"""Where the runs of a sweep are made: on this machine's cores, or on a Dask cluster."""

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


class Cores:
    """Threads will do, as a run does not hold the GIL. They need no `__main__` guard."""

    def __init__(self, workers: int | None) -> None:
        count = _native.cores() if workers is None else workers
        count = _arguments.integer("workers", count, 1, _MOST_WORKERS)
        self.most_pending = 4 * count
        self._threads = ThreadPoolExecutor(count, "teem sweep")
        self._stop = Event()

    def submit(self, job: Job, files: Files) -> Future[Row]:
        return self._threads.submit(job.run, stop=self._stop)

    def error_of(self, future: Future[Row]) -> BaseException | None:
        return future.exception()

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)


class _Parcel:
    """Dask looks into dicts for tasks of its own, but not into this."""

    def __init__(self, files: Files) -> None:
        self.files = files


def _arrive(parcel: _Parcel) -> _Parcel:
    return parcel


def _run(job: Job, parcel: _Parcel) -> Row:
    return job.run(parcel.files)


class Cluster:
    """Dask places the runs, and makes those of a lost worker again."""

    def __init__(self, client: Any) -> None:
        if not hasattr(client, "get_executor"):
            raise _arguments.wrong_type("client", "a dask.distributed.Client", client)
        if client.status != "running" or client.asynchronous:
            raise ArgumentError("client: it must be running, and not asynchronous")
        self._client = client
        self._executor = client.get_executor(pure=False)
        self.most_pending = max(_LEAST_PENDING_ON_CLUSTER, 4 * sum(client.nthreads().values()))
        self._files: Files = {}
        self._parcel: object = _Parcel({})

    def submit(self, job: Job, files: Files) -> Future[Row]:
        if files != self._files:
            # Unlike scattered data, a task's result can be made again when its worker is lost.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._parcel = self._client.submit(_arrive, _Parcel(files), pure=False)
        self._files = files
        future: Future[Row] = self._executor.submit(partial(_run, job), self._parcel)
        return future

    def error_of(self, future: Future[Row]) -> BaseException | None:
        try:
            return future.exception()
        except CancelledError:
            raise TeemError("the cluster has closed, or has cancelled the sweep") from None

    def close(self) -> None:
        self._parcel = None
        if self._client.status == "running":
            self._executor.shutdown(wait=False)
