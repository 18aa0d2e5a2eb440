"""The watched folder: logs, products and plans that are dropped in, grow, or are rotated. It only reads."""

import re
import threading
from fnmatch import fnmatchcase
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any, cast

from daemon.settings.sources import FolderSettings, Table
from daemon.sources.sorting import kind_by_content
from daemon.sources.source import Feed, SourceError
from daemon.sources.tailing import AT_REST_S, Piece, Position, new_pieces
from simulator.errors import InputError
from simulator.reading import SUFFIXES

_ORDER: tuple[Table, ...] = ("products", "events", "plan")
_CHECKED_A_SECOND = 50 * 2**20  # bytes
_ROTATED = re.compile(r"([.-]\d[\d_-]*|\.old)?(\.gz)?$")


class Folder:
    def __init__(self, settings: FolderSettings, stopping: threading.Event) -> None:
        self._settings, self._stopping = settings, stopping
        self._seen: dict[str, tuple[tuple[int, int], float]] = {}  # each file's stamp, and since when

        self._read_at: dict[str, float] = {}

    def poll(self, feed: Feed) -> None:
        files, positions, unreadable = self._files(), feed.positions(), []
        if gone := positions.keys() - {path.name for path in files}:
            feed.move(dict.fromkeys(gone))
        self._seen = {path.name: self._seen[path.name] for path in files if path.name in self._seen}
        self._read_at = {name: time for name, time in self._read_at.items() if name in self._seen}
        for path in files:
            try:
                stored: Any = positions.get(path.name, {})
                self._read(feed, path, Position(**stored), is_newest=path == files[-1])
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

    def _read(self, feed: Feed, path: Path, position: Position, is_newest: bool) -> None:
        stamp, named = _stamp(path), self._kind(path) or "events"
        quiet_s = self._quiet_s(path, stamp)
        kind = cast(Table, position.kind or named)
        if (
            position.faulty
            and position.faulty != feed.settings_digest(kind)
            and (kind != "plan" or is_newest)
        ):
            position = Position(faulty=position.faulty)
        is_done = position.done == list(stamp)
        unsorted = named != "events" and self._goes_by_default(named) and position.kind is None
        unsorted &= not (is_done and position.faulty)
        if (
            not stamp[0]
            or (is_done and not unsorted)
            or self._stopping.is_set()
            or self._is_resting(path, stamp)
        ):
            return None
        digest = feed.settings_digest(kind)
        try:
            if unsorted and quiet_s < AT_REST_S:
                return None
            if unsorted and (kind := kind_by_content(path, named, feed.read_options("events"))) != named:
                position = Position()
            elif is_done:
                return feed.move({path.name: position._replace(kind=kind)._asdict()})
            position = position._replace(kind=kind, faulty=position.faulty and digest)
            for piece in new_pieces(path, position, feed.read_options(kind), quiet_s, kind == "plan"):
                after = piece.position._replace(
                    done=piece.position.done and list(stamp), faulty=position.faulty
                )
                position = _store(feed, path.name, kind, piece._replace(position=after), digest)
                if self._stopping.is_set():
                    return None
        except InputError as error:  # tried again once the file or the settings have changed
            refused = position._replace(done=list(stamp), faulty=digest)
            feed.skip(path.name, str(error), {path.name: refused._asdict()})

    def _goes_by_default(self, kind: Table) -> bool:
        """A pattern that the user has set is believed."""
        return bool(getattr(self._settings, kind) == FolderSettings.model_fields[kind].default)

    def _is_resting(self, path: Path, stamp: tuple[int, int]) -> bool:
        """Say whether a large file was read too lately. All of it is checked for changes each time."""
        if monotonic() < self._read_at.get(path.name, -inf) + stamp[0] // _CHECKED_A_SECOND:
            return True
        self._read_at[path.name] = monotonic()
        return False

    def _quiet_s(self, path: Path, stamp: tuple[int, int]) -> float:
        """Go by what was seen, as a copy may keep an old date, and a share has its own clock."""
        if self._seen.get(path.name, (None,))[0] != stamp:
            self._seen[path.name] = stamp, monotonic()
        return monotonic() - self._seen[path.name][1]


def _store(feed: Feed, name: str, kind: Table, piece: Piece, digest: str) -> Position:
    position = piece.position
    if piece.cut_short is not None and kind == "events":
        feed.withdraw(piece.cut_short)
    if piece.rows is None:
        feed.move({name: position._asdict()})
    elif feed.take(kind, piece.rows, {name: position._asdict()}, more=True, rereading=True).rejected:
        position = position._replace(faulty=digest) if kind != "plan" else position
        feed.move({name: position._asdict()})
    return position


def _stamp(path: Path) -> tuple[int, int]:
    try:
        found = path.stat()
    except FileNotFoundError:
        return 0, 0
    return found.st_size, found.st_mtime_ns
