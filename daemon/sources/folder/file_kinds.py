"""Telling logs, products files and plans apart: by their names, and a log also by its columns."""

import re
import time
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path

from daemon.settings.sources import FolderSettings, TableKind
from simulator.errors import InputError
from simulator.reading import SUFFIXES, ReadOptions
from simulator.reading.formats.source import pieces
from simulator.reading.messages import work_done

_ROTATED = re.compile(r"([.-]\d[\d_-]*|\.old)?(\.gz)?$")
_SAYS_PLAN = re.compile(r"(?<![a-z])plan(s|ned|ning)?(?![a-z])", re.IGNORECASE)


def kind_by_name(name: str, settings: FolderSettings) -> TableKind | None:
    """Return what a file of this name is meant to hold, or None if it is not to be read."""
    if name.startswith((".", "~")) or not name.isprintable():
        return None
    patterns: dict[TableKind, str] = {
        "plan": settings.plan,
        "products": settings.products,
        "events": settings.events,
    }
    names = name.lower(), _ROTATED.sub("", name.lower(), count=1)  # rows may come just before a rotation
    for kind, pattern in patterns.items():
        if any(fnmatchcase(one, pattern.lower()) for one in names):
            return kind if not pattern.endswith("*") or names[1].endswith(SUFFIXES) else None
    return None


def kind_by_content(path: Path, named: TableKind, options: ReadOptions) -> TableKind | None:
    """Return what the file holds, if it has a row. Raises `InputError` for a log that is called a plan."""
    with closing(pieces(path, options, path.name)) as parts:
        table = next(parts)[0]()
    if not len(table):
        return None
    if not work_done(table, options, time.time()):
        return named
    if named == "plan" and _SAYS_PLAN.search(path.name):
        raise InputError(
            f"{path.name} is named as a plan, but has machines and past times, as a log has. If it is a log, "
            "rename it; if it is a plan, set the source's `plan` to a pattern of its name."
        )
    return "events"
