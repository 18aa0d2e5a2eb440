"""What it takes to be a source."""

from typing import Protocol

from daemon.service.intake import Feed


class SourceError(Exception):
    """The source is down. The message is logged and shown, so it must not hold a secret."""


class Source(Protocol):
    def poll(self, feed: Feed) -> None:
        """Hand all that is new to `feed.take`, each table together with the position after it.

        It is called every few seconds, never twice at once. Whatever it raises is shown as the source's
        error until a later poll succeeds. Rows may be handed in again: duplicates count once.
        """

    def close(self) -> None:
        """Let go of connections. No poll is under way."""
