"""How far a query has been read, kept so that rows which turn up behind that point are found.

A database hands out ids and times when a row is written, not when it is committed: 41 may appear
after 42 was read. So the position is not one value but a list of blocks, each with the mark of
its last row and its number of rows. The newest block is read again at every poll. The others are counted
now and then, and one that has grown is read again.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Self

BLOCK_ROWS = 2000  # or more, as rows with one mark stay together
MOST_READ_AGAIN = 10 * BLOCK_ROWS  # rows at each poll, so that one stays cheap
_BLOCKS_KEPT = 250  # half a million rows back; one that turns up further back is missed

_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "NoneType": lambda _: None,
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "str": str,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "bytes": bytes.fromhex,  # SQL Server's rowversion
}


@dataclass(frozen=True)
class Block:
    """The rows after the block before it, up to and with `last`."""

    last: Any
    rows: int


@dataclass
class CursorPosition:
    """The blocks that have been read. The first only says where the second begins."""

    blocks: list[Block] = field(default_factory=lambda: [Block(None, 0)])

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        """Return the position that `to_json` wrote."""
        return cls([Block(_FROM_TEXT[kind](text), rows) for kind, text, rows in stored])

    def to_json(self) -> list[Any]:
        """Return the blocks with the type of each mark, which JSON would lose."""
        return [[type(one.last).__name__, _text(one.last), one.rows] for one in self.blocks]

    @property
    def last(self) -> Any:
        """The mark of the last row, or None if nothing has been read."""
        return self.blocks[-1].last

    def add(self, last: Any, rows: int) -> None:
        """Append a block, and forget the oldest ones."""
        self.blocks = [*self.blocks[-_BLOCKS_KEPT:], Block(last, rows)]

    def step_back(self) -> None:
        """Have the newest block read again, unless a bulk load with one time stamp has made it huge."""
        if len(self.blocks) > 1 and self.blocks[-1].rows <= MOST_READ_AGAIN - BLOCK_ROWS:
            self.blocks.pop()

    def audit(self, count: Callable[[Any, Any], int]) -> None:
        """Go back to before the oldest block that has grown. `count(after, last)` asks the database."""
        blocks = self.blocks
        if len(blocks) == 1:
            return
        surplus = count(blocks[0].last, self.last) - sum(one.rows for one in blocks[1:])
        for place in reversed(range(1, len(blocks))):
            if not surplus:
                return
            known = blocks[place].rows
            found = count(blocks[place - 1].last, blocks[place].last)
            surplus -= found - known
            if found > known:
                del blocks[place:]
            else:
                blocks[place] = replace(blocks[place], rows=found)


def can_be_cursor(value: object) -> bool:
    """Say whether a value of this type can be stored as a position."""
    return type(value).__name__ in _FROM_TEXT


def _text(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)
