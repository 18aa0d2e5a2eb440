"""The watched folder: logs, products and plans that are dropped in, grow, or are rotated. It only reads."""

import re
import threading
from fnmatch import fnmatchcase
from pathlib import Path
from time import monotonic
from typing import Any

from daemon.settings.sources import FolderSettings, Table
from daemon.sources.source import Feed, SourceError
from daemon.sources.tailing import Position, new_pieces
from simulator.errors import InputError
from simulator.reading import SUFFIXES

_ORDER: tuple[Table, ...] = ("products", "events", "plan")
_ROTATED = re.compile(r"([.-]\d[\d_-]*|\.old)?(\.gz)?$")


class Folder:
    def __init__(self, settings: FolderSettings, stopping: threading.Event) -> None:
        self._settings, self._stopping = settings, stopping
        self._seen: dict[
            str, tuple[tuple[int, int], float]
        ] = {}  # each file's stamp, and since when it has it

    def poll(self, feed: Feed) -> None:
        files, positions, unreadable = self._files(), feed.positions(), []
        if gone := positions.keys() - {path.name for path in files}:
            feed.move(dict.fromkeys(gone))
        self._seen = {path.name: self._seen[path.name] for path in files if path.name in self._seen}
        for path in files:
            try:
                self._read(feed, path, positions.get(path.name))
            except FileNotFoundError:
                continue
            except OSError as error:
                unreadable.append(f"cannot read {path.name}: {error.strerror}")
        feed.settle()
        if unreadable:
            raise SourceError(unreadable[0])

    def close(self) -> None:
        pass

    def _files(self) -> list[Path]:
        try:
            found = [path for path in self._settings.path.iterdir() if self._kind(path) and path.is_file()]
        except OSError as error:
            raise SourceError(f"cannot read the folder {self._settings.path}: {error.strerror}") from None
        return sorted(
            found, key=lambda path: (_ORDER.index(self._kind(path) or "events"), _stamp(path)[1], path)
        )

    def _kind(self, path: Path) -> Table | None:
        name, settings = path.name.lower(), self._settings
        if name.startswith((".", "~")) or not name.isprintable():
            return None
        patterns: dict[Table, str] = {
            "plan": settings.plan,
            "products": settings.products,
            "events": settings.events,
        }
        names = name, _ROTATED.sub("", name, count=1)  # rows may come just before a rotation
        kind = next(
            (
                kind
                for kind, pattern in patterns.items()
                for one in names
                if fnmatchcase(one, pattern.lower())
            ),
            None,
        )
        named_outright = kind and not patterns[kind].endswith("*")
        return kind if named_outright or names[1].endswith(SUFFIXES) else None

    def _read(self, feed: Feed, path: Path, stored: Any) -> None:
        kind, stamp = self._kind(path) or "events", _stamp(path)
        position = Position(**stored) if stored else Position()
        if position.done == list(stamp) or not stamp[0] or self._stopping.is_set():
            return
        options = feed.read_options(kind)
        try:
            for table, after in new_pieces(
                path, position, options, self._quiet_s(path, stamp), kind == "plan"
            ):
                position = after._replace(done=list(stamp)) if after.done else after
                if table is None:
                    feed.move({path.name: position._asdict()})
                else:
                    feed.take(kind, table, {path.name: position._asdict()}, more=True, rereading=True)
                    stored = position._asdict()
                if self._stopping.is_set():
                    return
        except InputError as error:  # tried again from the same place once the file has changed
            feed.skip(path.name, str(error), {path.name: (stored or {}) | {"done": list(stamp)}})

    def _quiet_s(self, path: Path, stamp: tuple[int, int]) -> float:
        """Go by what was seen, as a copy may keep an old date, and a share has its own clock."""
        if self._seen.get(path.name, (None,))[0] != stamp:
            self._seen[path.name] = stamp, monotonic()
        return monotonic() - self._seen[path.name][1]


def _stamp(path: Path) -> tuple[int, int]:
    try:
        found = path.stat()
    except FileNotFoundError:
        return 0, 0
    return found.st_size, found.st_mtime_ns
