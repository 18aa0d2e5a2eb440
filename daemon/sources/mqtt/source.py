"""Taking messages in. The position is the broker's session: a message leaves it once its rows are on disk."""

import logging
import threading
import time
from dataclasses import replace
from hashlib import sha256
from typing import Any
from uuid import uuid4

from paho.mqtt.client import MQTTMessage

from daemon.settings.sources import MqttSettings
from daemon.sources.mqtt.messages import message_name, read_message, runs, topic_filter
from daemon.sources.mqtt.session import Session
from daemon.sources.source import Feed, SourceError
from simulator.errors import InputError
from simulator.reading import Table

_LONGEST_POLL_S = 5  # an unbroken stream must still let the queues be worked out
_PLANS_KNOWN = 1000  # digests of plans, so that a retained one is not taken twice
log = logging.getLogger(__name__)


class Mqtt:
    """The source that takes the messages of an MQTT topic."""

    def __init__(self, settings: MqttSettings, stopping: threading.Event) -> None:
        self._settings = settings
        self._stopping = stopping
        self._password = settings.password.reveal() if settings.password else None
        self._session: Session | None = None

    def poll(self, feed: Feed) -> None:
        """Store the messages that have come, and acknowledge each once it is on disk."""
        session = self._opened(feed)
        deadline = time.monotonic() + _LONGEST_POLL_S
        session.receive()
        while session.inbox:
            self._store(feed, session)
            if time.monotonic() < deadline and not self._stopping.is_set():
                session.receive()
        feed.settle()
        if not session.is_open:
            raise SourceError("the connection to the broker was lost")

    def close(self) -> None:
        """Disconnect from the broker."""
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
        try:
            session.open()
            self._subscribe(feed, session, stored)
        except BaseException:  # left open, it would pass for subscribed
            session.close()
            self._session = None
            raise
        return session

    def _subscribe(self, feed: Feed, session: Session, stored: dict[str, Any]) -> None:
        topic = topic_filter(self._settings.topic)
        title = self._settings.title
        if "topic" in stored and not session.resumed:
            log.warning("%s: the broker has lost the session, and any message in it", title)
            feed.move({"topic": None})
        is_kept = session.resumed and stored.get("topic") == topic and not stored.get("qos_0")
        if is_kept and self._settings.version == "3.1.1":
            return  # subscribing again would bring the retained messages again
        is_reliable = session.subscribe(topic, instead_of=stored.get("topic"))
        if not is_reliable:
            log.warning(
                "%s: the broker grants only QoS 0, so messages are lost while the service is away; "
                "have it allow QoS 1 (max_qos in Mosquitto)",
                title,
            )
        feed.move({"topic": topic, "qos_0": not is_reliable})

    def _store(self, feed: Feed, session: Session) -> None:
        """Store the inbox, and acknowledge it.

        What cannot be used is recorded and acknowledged too, or the broker would send it for ever.
        """
        messages = [one for one in session.inbox if one.payload]  # an empty one clears a retained one
        if self._settings.table == "plan":
            for message in messages:
                self._take_plan(feed, message)
        else:
            for run in runs(self._read(feed, messages)):
                self._take(feed, run)
        session.acknowledge()

    def _read(self, feed: Feed, messages: list[MQTTMessage]) -> list[Table]:
        tables = []
        options = feed.read_options(self._settings.table)
        for message in messages:
            try:
                tables.append(read_message(message, self._settings.topic, options, feed.limits))
            except InputError as error:
                feed.skip(message_name(message), str(error))
        return tables

    def _take_plan(self, feed: Feed, message: MQTTMessage) -> None:
        """Take a plan, unless it is a retained one that is known.

        A new session brings the retained plan again, which must not replace one that came after it.
        """
        known: Any = feed.positions().get("plans", [])
        digest = sha256(message.payload).hexdigest()[:16]
        if message.retain and digest in known:
            return
        plans = [*(one for one in known if one != digest), digest][-_PLANS_KNOWN:]
        for table in self._read(feed, [message]):
            self._take(feed, [table], {"plans": plans})

    def _take(self, feed: Feed, run: list[Table], moved: dict[str, object] | None = None) -> None:
        """Store many messages in one transaction. If they fail as one, each is judged by itself."""
        table = (
            run[0] if len(run) == 1 else replace(Table.join(run), name=f"messages on {self._settings.topic}")
        )
        try:
            feed.take(self._settings.table, table, moved, more=True)
        except InputError as error:
            if len(run) == 1:
                return feed.skip(table.name, str(error))
            for one in run:
                self._take(feed, [one])
