"""Looking through the folder, and reading its files in an order that suits their kinds."""

import threading
from contextlib import suppress
from typing import Any

from daemon.settings.sources import FolderSettings, TableKind
from daemon.sources.folder.file import WatchedFile
from daemon.sources.folder.file_kinds import kind_by_name
from daemon.sources.folder.tailing import FilePosition
from daemon.sources.source import Feed, SourceError

_ORDER: tuple[TableKind, ...] = ("products", "events", "plan")


class Folder:
    """The source that reads the files of a folder."""

    def __init__(self, settings: FolderSettings, stopping: threading.Event) -> None:
        self._settings = settings
        self._stopping = stopping
        self._files: dict[str, WatchedFile] = {}

    def poll(self, feed: Feed) -> None:
        """Hand in what is new: products first, then events, then plans, each kind oldest first."""
        self._look()
        positions = feed.positions()
        unreadable = []
        if gone := positions.keys() - self._files.keys():
            feed.move(dict.fromkeys(gone))
        files = sorted(
            self._files.values(), key=lambda one: (_ORDER.index(one.named), one.stamp[1], one.path)
        )
        for file in files:
            stored: Any = positions.get(file.path.name, {})
            try:
                with suppress(FileNotFoundError):
                    file.read(feed, FilePosition(**stored), is_last=file is files[-1])
            except OSError as error:
                unreadable.append(f"cannot read {file.path.name}: {error.strerror}")
        feed.settle()
        if unreadable:
            raise SourceError(unreadable[0])

    def close(self) -> None:
        """Do nothing, as no file stays open between polls."""

    def _look(self) -> None:
        settings = self._settings
        known = self._files
        try:
            kinds = {path: kind_by_name(path.name, settings) for path in settings.path.iterdir()}
            self._files = {
                path.name: known.get(path.name) or WatchedFile(path, kind, settings, self._stopping)
                for path, kind in kinds.items()
                if kind and path.is_file()
            }
        except OSError as error:
            raise SourceError(f"cannot read the folder {settings.path}: {error.strerror}") from None
        for file in self._files.values():
            file.look()
