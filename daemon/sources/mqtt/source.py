"""Taking messages in. The position is the broker's session: a message leaves it once its rows are on disk."""

import logging
import threading
import time
from dataclasses import replace
from typing import Any
from uuid import uuid4

from daemon.settings.sources import MqttSettings
from daemon.sources.mqtt.messages import message_name, read_message, runs, topic_filter
from daemon.sources.mqtt.session import Session
from daemon.sources.source import Feed, SourceError
from simulator.errors import InputError
from simulator.reading import Table

_LONGEST_POLL_S = 5  # an unbroken stream must still let the queues be worked out
log = logging.getLogger(__name__)


class Mqtt:
    def __init__(self, settings: MqttSettings, stopping: threading.Event) -> None:
        self._settings, self._stopping = settings, stopping
        self._password = settings.password.reveal() if settings.password else None
        self._session: Session | None = None

    def poll(self, feed: Feed) -> None:
        session, deadline = self._opened(feed), time.monotonic() + _LONGEST_POLL_S
        session.receive()
        while session.inbox:
            self._store(feed, session)
            if time.monotonic() < deadline and not self._stopping.is_set():
                session.receive()
        feed.settle()
        if not session.is_open:
            raise SourceError("the connection to the broker was lost")

    def close(self) -> None:
        if self._session:
            self._session.close()

    def _opened(self, feed: Feed) -> Session:
        if self._session and (self._session.is_open or self._session.inbox):
            return self._session
        stored: Any = feed.positions()
        # Two services with one id would take each other's messages, so each store makes up its own.
        client_id = self._settings.client_id or stored.get("client_id") or f"queuewatch{uuid4().hex[:12]}"
        if client_id != stored.get("client_id"):
            feed.move({"client_id": client_id, "topic": None})
            stored = {}
        self._session = session = Session(self._settings, client_id, self._password)
        session.open(topic := topic_filter(self._settings.topic), instead_of=stored.get("topic"))
        if "topic" in stored and not session.resumed:
            log.warning("%s: the broker has lost the session, and any message in it", self._settings.title)
        feed.move({"topic": topic})
        return session

    def _store(self, feed: Feed, session: Session) -> None:
        """What cannot be used is recorded and acknowledged too, or the broker would send it for ever."""
        tables, most_mb = [], feed.limits.body_mb
        options = feed.read_options(self._settings.table)
        for message in (one for one in session.inbox if one.payload):  # an empty one clears a retained one
            try:
                tables.append(read_message(message, self._settings.topic, options, most_mb))
            except InputError as error:
                feed.skip(message_name(message), str(error))
        for run in ([one] for one in tables) if self._settings.table == "plan" else runs(tables):
            self._take(feed, run)
        session.acknowledge()

    def _take(self, feed: Feed, run: list[Table]) -> None:
        """One transaction for many messages; if they fail as one, each is judged by itself."""
        table = (
            run[0] if len(run) == 1 else replace(Table.join(run), name=f"messages on {self._settings.topic}")
        )
        try:
            feed.take(self._settings.table, table, more=True)
        except InputError as error:
            if len(run) == 1:
                return feed.skip(table.name, str(error))
            for one in run:
                self._take(feed, [one])
