"""The finished runs of sweeps, on disk."""

import functools
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from . import _arguments, _native
from ._arguments import PathLike
from ._errors import LoadError
from ._job import Job, Row
from ._options import Files

# "Teem", which marks an SQLite file as a store.
_APPLICATION = 0x5465656D
# Seconds to wait for another sweep that is writing to the same store.
_PATIENCE = 60


@functools.cache
def _engine() -> bytes:
    """Another build may walk differently, and a study must not mix the two."""
    with open(_native.__file__, "rb") as library:
        return hashlib.file_digest(library, "sha256").digest()


def fingerprint(job: Job, files: Files) -> str:
    """A hash of all that decides a run's row, but for its seed. The folder may move."""
    recipe = job.scenario._recipe
    folder = recipe.path.absolute().parent
    contents = [
        (
            os.path.relpath(os.path.join(folder.anchor, path), folder),
            hashlib.sha256(data).hexdigest(),
        )
        for path, data in sorted(files.items())
    ]
    described = (
        recipe.form,
        recipe.content,
        recipe.changes,
        job.options.agents,
        job.curves,
        contents,
    )
    return hashlib.sha256(_engine() + json.dumps(described).encode()).hexdigest()


class Store:
    """An SQLite file, with each run's row as JSON under its fingerprint and its seed."""

    def __init__(self, path: PathLike) -> None:
        self._path = _arguments.path("store", path)
        with self._explained():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, _PATIENCE, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def _prepare(self) -> None:
        database = self._database
        database.execute("BEGIN IMMEDIATE")
        (application,) = database.execute("PRAGMA application_id").fetchone()
        if application != _APPLICATION:
            if application or database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise sqlite3.DatabaseError("it is another program's database")
            database.execute(f"PRAGMA application_id = {_APPLICATION}")
            database.execute("CREATE TABLE runs (key TEXT PRIMARY KEY, row TEXT NOT NULL)")
        database.execute("COMMIT")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, json.JSONDecodeError) as error:
            raise LoadError(f"{self._path}: it cannot be a sweep's store: {error}") from None

    def find(self, key: str) -> Row | None:
        with self._explained():
            found = self._database.execute("SELECT row FROM runs WHERE key = ?", [key]).fetchone()
            row: Row | None = None if found is None else json.loads(found[0])
        return row

    def keep(self, key: str, row: Row) -> None:
        with self._explained():
            self._database.execute("REPLACE INTO runs VALUES (?, ?)", [key, json.dumps(row)])

    def close(self) -> None:
        self._database.close()
