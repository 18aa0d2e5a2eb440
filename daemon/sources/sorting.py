"""Telling a log by its columns, where its name suggests a plan or a products file."""

import re
import time
from contextlib import closing
from pathlib import Path

from daemon.settings.sources import Table as Kind
from simulator.errors import InputError
from simulator.reading import ReadOptions
from simulator.reading.formats.source import pieces
from simulator.reading.messages import is_log

_SAYS_PLAN = re.compile(r"(?<![a-z])plan(s|ned|ning)?(?![a-z])", re.IGNORECASE)


def kind_by_content(path: Path, named: Kind, options: ReadOptions) -> Kind:
    """Return what the file holds. Raises `InputError` if its name says plan outright, and it is a log."""
    with closing(pieces(path, options, path.name)) as parts:
        table = next(parts)[0]()
    if not is_log(table, options, time.time()):
        return named
    if named == "plan" and _SAYS_PLAN.search(path.name):
        raise InputError(
            f"{path.name} is named as a plan, but has machines and past times, as a log has. If it is a log, "
            "rename it; if it is a plan, set the source's `plan` to a pattern of its name."
        )
    return "events"
