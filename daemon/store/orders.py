"""Looking products up by name, as a person does."""

import json
from dataclasses import dataclass

from daemon.store.part import StorePart
from simulator.reading.states import NO_PRODUCT


@dataclass(frozen=True)
class ProductSpan:
    """The span of a product's events."""

    name: str
    first: float
    last: float


class ProductSearch(StorePart):
    """The products that have events."""

    def seen(self, names: list[str]) -> dict[str, ProductSpan]:
        """Return the span of each of these products that has events, by name."""
        query = """
            SELECT name, first, last FROM products
            WHERE name IN (SELECT value FROM json_each(?)) AND first IS NOT NULL
        """
        return {row[0]: ProductSpan(*row) for row in self._db.execute(query, (json.dumps(names),))}

    def search(self, part: str, limit: int) -> list[ProductSpan]:
        """Return those with this in their name: first an exact match, and then the latest."""
        query = """
            SELECT name, first, last FROM products
            WHERE instr(lower(name), lower(?1)) AND +last IS NOT NULL AND instr(name, ?2) != 1
            ORDER BY lower(name) = lower(?1) DESC, +last DESC LIMIT ?3
        """
        return [ProductSpan(*row) for row in self._db.execute(query, (part, NO_PRODUCT, limit))]
