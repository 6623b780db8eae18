"""How a scenario is started."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

from . import _arguments
from ._arrays import MOST_ROWS

Files: TypeAlias = dict[Path, bytes]


@dataclass(frozen=True)
class Options:
    agents: int | None = None
    seed: int | None = None
    # 0 is all cores.
    threads: int = 0
    simd: str = "auto"
    character: Path | None = None
    roots: tuple[Path, ...] = ()
    # To read in place of the disk.
    files: Files | None = None

    @classmethod
    def checked(
        cls,
        *,
        agents: object = None,
        seed: object = None,
        threads: object = None,
        simd: object = "auto",
        character: object = None,
        roots: object = (),
    ) -> Self:
        return cls(
            agents=None if agents is None else _arguments.integer("agents", agents, 0, MOST_ROWS),
            seed=None if seed is None else _arguments.integer("seed", seed, 0, 2**64 - 1),
            threads=0 if threads is None else _arguments.integer("threads", threads),
            simd=_arguments.text("simd", simd),
            character=None if character is None else _arguments.path("character", character),
            roots=tuple(_arguments.paths("roots", roots)),
        )
