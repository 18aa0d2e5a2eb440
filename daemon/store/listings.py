"""Several descriptions of one id. The last holds, unless the id comes round: then each use takes one."""

from daemon.store.part import StorePart


class Listings(StorePart):
    """The descriptions that products files have given of each id."""

    def uses(self, name: str) -> list[tuple[int, bool]]:
        """Return the products of an id, oldest first, each with whether it was listed in its own right."""
        query = """
            SELECT id, listed IS NOT NULL FROM products WHERE reused = ?1 OR name = ?1
            ORDER BY reused IS NULL, first
        """
        return self._db.execute(query, (name,)).fetchall()

    def of(self, id: int) -> list[int]:
        """Return the cells that describe a product, and then the later uses of its id."""
        rows = self._db.execute(
            "SELECT cells FROM listings WHERE product = ? ORDER BY rowid", (id,)
        ).fetchall()
        own = "SELECT cells FROM products WHERE id = ? AND listed IS NOT NULL"
        return [cells for (cells,) in rows or self._db.execute(own, (id,))]

    def put(self, id: int, listings: list[int], now: float) -> None:
        """Replace the descriptions of a product and of the later uses of its id."""
        shown = listings[0 if self._state.reuse.is_rule else -1]
        self._db.execute("UPDATE products SET cells = ?, listed = ? WHERE id = ?", (shown, now, id))
        self._db.execute("DELETE FROM listings WHERE product = ?", (id,))
        if len(listings) > 1:
            self._db.executemany("INSERT INTO listings VALUES (?, ?)", [(id, cells) for cells in listings])

    def hand_on(self, before: int, after: int) -> None:
        """Leave a product its first description, and give the others to the next use of its id."""
        db = self._db
        first = "SELECT rowid, cells FROM listings WHERE product = ? ORDER BY rowid LIMIT 2"
        if len(two := db.execute(first, (before,)).fetchall()) == 2:
            (row, own), (_, following) = two
            db.execute("DELETE FROM listings WHERE rowid = ?", (row,))
            db.execute("UPDATE listings SET product = ? WHERE product = ?", (after, before))
            db.execute("UPDATE products SET cells = ? WHERE id = ?", (own, before))
            listed = "(SELECT listed FROM products WHERE id = ?)"
            db.execute(
                f"UPDATE products SET cells = ?, listed = {listed} WHERE id = ?", (following, before, after)
            )

    def spread(self, name: str, rows: list[int], now: float) -> list[int]:
        """Take the several rows that one delivery has for an id. Return the products that change."""
        uses = self.uses(name)
        known = [cells for id, _ in uses for cells in self.of(id)]
        if known[-len(rows) :] == rows:  # sent again
            return []
        rows = (
            rows[len(known) :] if len(known) > 1 and rows[: len(known)] == known else rows
        )  # a file that grew
        undescribed = max((place + 1 for place, (_, is_listed) in enumerate(uses) if is_listed), default=0)
        earlier = [id for id, _ in uses[undescribed:-1]][: len(rows)]
        latest = uses[-1][0]
        for id, cells in zip(earlier, rows, strict=False):
            self.put(id, [cells], now)
        if rest := rows[len(earlier) :]:
            self.put(latest, self.of(latest) + rest, now)
        return [*earlier, latest]

    def show_present_uses(self) -> None:
        """Let the first description hold, now that ids are known to come round."""
        first = "SELECT cells FROM listings WHERE product = products.id ORDER BY rowid LIMIT 1"
        self._db.execute(f"UPDATE products SET cells = ({first}) WHERE id IN (SELECT product FROM listings)")
