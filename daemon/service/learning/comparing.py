"""Comparing the stored history before and after a time, in a child process."""

import threading
from functools import partial
from pathlib import Path

from daemon.documents.analysis import ComparisonDocument, comparison_document
from daemon.service.learning.child import run_apart
from daemon.service.learning.mining import recent_log
from daemon.settings import Settings
from daemon.store import reading
from simulator.history import History


def compare_stored(
    path: Path, settings: Settings, at: float, stopping: threading.Event
) -> ComparisonDocument:
    """Return each machine's times before and after `at`, in the history that is mined."""
    return run_apart(partial(_compare, path, settings, at), settings.mining.timeout, stopping)


def _compare(path: Path, settings: Settings, at: float) -> ComparisonDocument:
    from simulator.comparison import compare  # only the child needs scipy

    options = settings.options()
    with reading(path) as tx:
        log, _ = recent_log(tx, settings)
    return comparison_document(compare(History(log, options), at, options.timezone), at, options.timezone)
