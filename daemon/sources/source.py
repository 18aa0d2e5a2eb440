"""What it takes to be a source."""

from collections.abc import Mapping
from typing import Protocol

from daemon.settings.sections import Limits
from daemon.settings.sources import TableKind
from simulator.reading import ReadOptions, Table


class SourceError(Exception):
    """The source is down. The message is logged and shown, so it must not hold a secret."""


class RowsTaken(Protocol):
    """What a source needs to know of the rows that it handed in."""

    @property
    def rejected(self) -> int:
        """The number that could not be used."""


class Feed(Protocol):
    """Where a source hands in its rows, each time with how far it has come: its positions, by key."""

    @property
    def limits(self) -> Limits:
        """What one delivery may hold."""

    def positions(self) -> dict[str, object]:
        """Return the positions that were stored with this source's rows."""

    def read_options(self, kind: TableKind) -> ReadOptions:
        """Return the options by which this source's bytes become a table."""

    def settings_digest(self, kind: TableKind) -> str:
        """Return a text that changes with whatever could make a refused row usable."""

    def take(
        self,
        kind: TableKind,
        table: Table,
        moved: Mapping[str, object] | None = None,
        more: bool = False,
        rereading: bool = False,
    ) -> RowsTaken:
        """Store the rows, and the positions in `moved`; both are on disk when this returns.

        Raises `InputError` if the table as a whole cannot be used, and `StoreFull`; nothing is stored then.
        With `more`, queues wait for `settle`, so that a backlog that comes a machine at a time is no jam.
        With `rereading`, a bad row is rejected only the first time that it comes.
        """

    def withdraw(self, table: Table) -> None:
        """Take back events that were handed in before they were complete."""

    def skip(self, what: str, reason: str, moved: Mapping[str, object] | None = None) -> None:
        """Record a file or a message that cannot be used at all, and move past it."""

    def move(self, moved: Mapping[str, object]) -> None:
        """Store positions without rows. One that is None is forgotten."""

    def settle(self) -> None:
        """Work out the queues, now that all rows are in."""


class Source(Protocol):
    """A place from which the service fetches rows by itself."""

    def poll(self, feed: Feed) -> None:
        """Hand all that is new to `feed.take`, each table together with the position after it.

        It is called every few seconds, never twice at once. Whatever it raises is shown as the source's
        error until a later poll succeeds. Rows may be handed in again: duplicates count once.
        """

    def close(self) -> None:
        """Let go of connections. No poll is under way."""
