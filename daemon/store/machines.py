"""The machines that have rows, and how each reports."""

from collections.abc import Mapping

from pydantic import TypeAdapter

from daemon.store.part import StorePart
from simulator.live.reporting import Reporting

_REPORTING = TypeAdapter(Reporting)


class MachineRows(StorePart):
    """The machines that the log names."""

    def ids(self) -> dict[str, int]:
        """Return the id of each machine, by name."""
        return dict(self._db.execute("SELECT name, id FROM machines ORDER BY id"))

    def names(self) -> dict[int, str]:
        """Return the name of each machine, by id."""
        return dict(self._db.execute("SELECT id, name FROM machines"))

    def report_starts(self) -> dict[str, bool]:
        """Return for each machine whether it has ever reported work that had only begun."""
        rows = self._db.execute("SELECT name, reports_starts FROM machines")
        return {name: bool(starts) for name, starts in rows}

    def add(self, names: list[str], starting: list[str]) -> None:
        """Add those that are new, and note that some are `starting` to report their starts."""
        self._db.executemany("INSERT OR IGNORE INTO machines (name) VALUES (?)", zip(names))
        query = "UPDATE machines SET reports_starts = 1 WHERE name = ? AND NOT reports_starts"
        self._db.executemany(query, zip(starting))

    def reporting(self) -> dict[str, Reporting]:
        """Return for each machine how many rows it has sent, and how late they come."""
        rows = self._db.execute("SELECT name, reporting FROM machines")
        return {name: _REPORTING.validate_json(text) for name, text in rows}

    def set_reporting(self, changed: Mapping[str, Reporting]) -> None:
        """Store how these machines report."""
        values = [(_REPORTING.dump_json(one).decode(), name) for name, one in changed.items()]
        self._db.executemany("UPDATE machines SET reporting = ? WHERE name = ?", values)

    def drop_if_unused(self, id: int) -> None:
        """Delete a machine that has no row left."""
        query = "DELETE FROM machines WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM events WHERE machine = ?1)"
        self._db.execute(query, (id,))
