"""From a source's settings to the source."""

import threading

from daemon.settings.sources import AnySource
from daemon.sources.folder import Folder
from daemon.sources.source import Source
from simulator.reading import ReadOptions


def make_source(settings: AnySource, options: ReadOptions, stopping: threading.Event) -> Source:
    """Raises `InputError` if a secret or a library is missing. It does not connect: a source may be down."""
    return Folder(settings, options, stopping)
