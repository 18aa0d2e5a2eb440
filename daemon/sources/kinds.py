"""From a source's settings to the source."""

import threading

from daemon.extras import needing
from daemon.settings.sources import AnySource
from daemon.sources.folder.source import Folder
from daemon.sources.source import Source


def make_source(settings: AnySource, stopping: threading.Event) -> Source:
    """Return the source that the settings describe, without connecting: it may be down.

    Raises `InputError` if a secret or a library is missing.
    """
    match settings.kind:
        case "folder":
            return Folder(settings, stopping)
        case "sql":
            with needing("sqlalchemy", settings.title):
                from daemon.sources.sql.source import Sql
            return Sql(settings, stopping)
        case "mqtt":
            with needing("paho-mqtt", settings.title):
                from daemon.sources.mqtt.source import Mqtt
            return Mqtt(settings, stopping)
