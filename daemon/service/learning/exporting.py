"""The stored history as a workbook, made in a child process."""

import threading
from functools import partial
from pathlib import Path

from daemon.service.learning.child import run_apart
from daemon.service.learning.mining import recent_log
from daemon.service.site import stored_model
from daemon.settings import Settings
from daemon.store import reading
from simulator.analysis import analyze


def export_stored(path: Path, settings: Settings, stopping: threading.Event) -> bytes:
    """Analyse the history that is mined, up to its latest row. Findings keep their ids and verdicts."""
    return run_apart(partial(_export, path, settings), settings.mining.timeout, stopping)


def _export(path: Path, settings: Settings) -> bytes:
    from daemon.export import export_file  # only the child needs the library that writes it

    with reading(path) as tx:
        log, _ = recent_log(tx, settings)
        earlier = stored_model(tx)
    return export_file(analyze(log, settings.options(), earlier))[0]
