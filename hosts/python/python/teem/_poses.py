"""Poses as arrays."""

from dataclasses import dataclass
from typing import Any, Self

from ._arrays import Floats, Integers


@dataclass(frozen=True, eq=False, repr=False)
class Poses:
    """N posed characters of one kind, each with J joints.

    Attributes:
        kind: What they are, as in the column `"kind"`.
        ids: Who they are. The order is its own, and not that of a column.
        joints: The J names. A joint that has none has None.
        parents: Each joint's parent, which is an earlier one, or -1.
        joint_positions: N × J × 3, in the world.
        matrices: N × J × 3 × 4. Each takes a vertex from the mesh's space to the character's.
        positions: N × 3. With the next two, it takes the character's space to the world's.
        rotations: N × 4 unit quaternions, as x, y, z, w.
        scales: N sizes, relative to the kind.
    """

    __module__ = "teem"

    kind: int
    ids: Integers
    joints: list[str | None]
    parents: Integers
    joint_positions: Floats
    matrices: Floats
    positions: Floats
    rotations: Floats
    scales: Floats

    @classmethod
    def _of(cls, batch: dict[str, Any]) -> Self:
        shape = len(batch["ids"]), len(batch["joints"])
        batch["joint_positions"] = batch["joint_positions"].reshape(*shape, 3)
        batch["matrices"] = batch["matrices"].reshape(*shape, 3, 4)
        batch["rotations"] = batch["rotations"].reshape(-1, 4)
        return cls(**batch)

    def __repr__(self) -> str:
        return f"<teem.Poses of {len(self.ids)} with {len(self.joints)} joints>"
