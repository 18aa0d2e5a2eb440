"""What became of the rows of one delivery."""

from dataclasses import dataclass, field
from typing import Self

from simulator.flagging.flags import Flag
from simulator.reading import Parsed, Rejected


@dataclass(frozen=True)
class Receipt:
    """How many rows of a delivery were accepted, repeated or rejected."""

    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    rejections: tuple[Rejected, ...] = ()  # the first thousand
    replaced: int = 0  # earlier rows that the accepted ones correct
    flags: list[Flag] = field(default_factory=list)  # of a plan

    @classmethod
    def of(cls, parsed: Parsed, accepted: int, replaced: int = 0) -> Self:
        """Return the receipt for parsed rows, of which those not `accepted` are duplicates."""
        return cls(accepted, len(parsed.rows) - accepted, parsed.rejected_count, parsed.rejected, replaced)
