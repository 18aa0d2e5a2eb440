"""One file of the folder: when it is read, as what, and what happens when it cannot be used."""

import threading
from math import inf
from pathlib import Path
from time import monotonic

from daemon.settings.sources import FolderSettings, TableKind
from daemon.sources.folder.file_kinds import kind_by_content
from daemon.sources.folder.tailing import AT_REST_S, BY_LINES, FilePosition, NewRows, new_rows
from daemon.sources.source import Feed
from simulator.errors import InputError

_CHECKED_A_SECOND = 50 * 2**20  # bytes; all of a file is checked for changes each time that it is read
_ENOUGH_BYTES = 10_000  # of a file that is still growing, to tell what it holds


class WatchedFile:
    """One file of the folder, with its size and when it was last seen to change."""

    def __init__(
        self, path: Path, named: TableKind, settings: FolderSettings, stopping: threading.Event
    ) -> None:
        self.path = path
        self.named = named
        self._stopping = stopping
        is_usual = getattr(settings, named) == FolderSettings.model_fields[named].default
        self._name_decides = named == "events" or not is_usual  # a pattern that the user has set is believed
        self.stamp = [0, 0]  # its size, and when it was changed
        self._changed_at = monotonic()
        self._read_at = -inf

    def look(self) -> None:
        """Note a change. Its time is when it was seen, as a copy may keep an old date."""
        try:
            found = self.path.stat()
        except OSError:  # it is gone, or reading it will say what is wrong
            return
        if self.stamp != [found.st_size, found.st_mtime_ns]:
            self.stamp = [found.st_size, found.st_mtime_ns]
            self._changed_at = monotonic()

    def read(self, feed: Feed, position: FilePosition, is_last: bool) -> None:
        """Hand in what is new. An old plan is not tried again, as it would replace a newer one."""
        kind = position.kind or self.named
        if position.faulty and (kind != "plan" or is_last) and position.faulty != feed.settings_digest(kind):
            position = FilePosition(faulty=position.faulty)
        if not self._is_due(position):
            return
        self._read_at = monotonic()
        digest = feed.settings_digest(kind)
        try:
            if position.kind is None:
                position = self._sorted(feed, position)
            if (kind_found := position.kind) and position.done != self.stamp:
                position = position._replace(faulty=position.faulty and digest)
                options = feed.read_options(kind_found)
                quiet_s = monotonic() - self._changed_at
                for piece in new_rows(self.path, position, options, quiet_s, whole=kind_found == "plan"):
                    position = self._store(feed, kind_found, piece, position.faulty, digest)
                    if self._stopping.is_set():
                        return
        except InputError as error:  # tried again once the file or the settings have changed
            feed.skip(self.path.name, str(error), self._at(position._replace(done=self.stamp, faulty=digest)))

    def _is_due(self, position: FilePosition) -> bool:
        size = self.stamp[0]
        is_done = position.done == self.stamp and bool(position.kind or position.faulty)
        is_early = monotonic() < self._read_at + size // _CHECKED_A_SECOND
        return bool(size) and not (is_done or is_early or self._stopping.is_set())

    def _sorted(self, feed: Feed, position: FilePosition) -> FilePosition:
        """Return the position with what the file holds, unless too little of it is written to tell."""
        kind: TableKind | None = self.named
        if not self._name_decides:
            has_lines = BY_LINES.search(self.path.name) and self.stamp[0] >= _ENOUGH_BYTES
            can_tell = has_lines or monotonic() - self._changed_at >= AT_REST_S
            kind = kind_by_content(self.path, self.named, feed.read_options("events")) if can_tell else None
        if kind is None:
            return position
        position = position._replace(kind=kind) if kind == self.named else FilePosition(kind=kind)
        feed.move(self._at(position))
        return position

    def _store(
        self, feed: Feed, kind: TableKind, piece: NewRows, faulty: str | None, digest: str
    ) -> FilePosition:
        position = piece.position._replace(done=piece.position.done and self.stamp, faulty=faulty)
        if piece.cut_short is not None and kind == "events":
            feed.withdraw(piece.cut_short)
        if piece.rows is None:
            feed.move(self._at(position))
        elif (
            feed.take(kind, piece.rows, self._at(position), more=True, rereading=True).rejected
            and kind != "plan"
        ):
            position = position._replace(faulty=digest)
            feed.move(self._at(position))
        return position

    def _at(self, position: FilePosition) -> dict[str, object]:
        return {self.path.name: position._asdict()}
