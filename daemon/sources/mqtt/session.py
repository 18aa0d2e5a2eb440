"""One connection to the broker, in a session that outlives it. It works only while it is called."""

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from daemon.settings.sources import MqttSettings
from daemon.sources.source import SourceError
from daemon.tls import client_context, refusal

AT_ONCE = 1000  # messages that the broker may send before any is acknowledged
_BYTES_AT_ONCE = 16 * 2**20  # in one transaction, so that large messages do not fill the memory
_KEPT_FOR_S = 30 * 86400  # by the broker while we are away; longer than a works holiday
_ANSWER_S = 10  # for a login or a subscription, which a sound broker answers at once
_LULL_S = 0.02  # without a message, after which the broker is taken to have sent all
_GATHER_S = 0.5  # the longest that a message waits for others to share its transaction
_AT_LEAST_ONCE = 1  # MQTT's QoS 1


class Session:
    """One connection to the broker.

    It never reconnects: a message's number holds only for the connection that brought it.
    """

    def __init__(self, settings: MqttSettings, client_id: str, password: str | None) -> None:
        self.inbox: list[MQTTMessage] = []
        self.resumed = False  # the broker still had the session
        self._settings = settings
        self._answer = list[ReasonCode]()
        modern = settings.version == "5"
        self._client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if modern else False,
            protocol=MQTTProtocolVersion.MQTTv5 if modern else MQTTProtocolVersion.MQTTv311,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        self._client.username_pw_set(settings.username, password)
        self._client.on_connect = self._on_connect
        self._client.on_subscribe = lambda _, __, ___, reasons, ____: self._answer.extend(reasons)
        self._client.on_message = lambda _, __, message: self.inbox.append(message)

    @property
    def is_open(self) -> bool:
        """Whether the connection still stands."""
        return self._client.is_connected() and self._client.socket() is not None

    def open(self) -> None:
        """Connect and log in, or raise `SourceError`."""
        self._ask("the login", self._connect)

    def subscribe(self, topic: str, instead_of: str | None) -> bool:
        """Subscribe, and return whether the broker grants QoS 1, without which it keeps nothing for us.

        With MQTT 5 it sends retained messages only if the subscription is new; with 3.1.1, every time.
        """
        if instead_of not in (None, topic):
            self._client.unsubscribe(instead_of)
        if self._settings.version == "5":
            options = SubscribeOptions(_AT_LEAST_ONCE, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB)
            self._ask("the topic", lambda: self._client.subscribe(topic, options=options))
        else:
            self._ask("the topic", lambda: self._client.subscribe(topic, _AT_LEAST_ONCE))
        return bool(self._answer[0].value >= _AT_LEAST_ONCE)

    def receive(self) -> None:
        """Fill the inbox until the broker pauses, or there is enough for one transaction."""
        size = 0
        deadline = time.monotonic() + _GATHER_S
        while self.is_open and len(self.inbox) < AT_ONCE and size < _BYTES_AT_ONCE:
            before = len(self.inbox)
            began = time.monotonic()
            self._client.loop(_LULL_S)
            size += sum(len(message.payload) for message in self.inbox[before:])
            waited_in_vain = len(self.inbox) == before and time.monotonic() - began >= _LULL_S
            if waited_in_vain or began > deadline:
                return

    def acknowledge(self) -> None:
        """Let the broker forget the messages of the inbox."""
        for message in self.inbox:
            self._client.ack(message.mid, message.qos)
        self.inbox.clear()

    def close(self) -> None:
        """Disconnect. The broker keeps the session."""
        self._client.disconnect()

    def _connect(self) -> None:
        settings = self._settings
        address = urlsplit(self._settings.url)
        options: dict[str, Any] = {"keepalive": min(60 + 2 * settings.every, 65535)}
        if settings.version == "5":
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.SessionExpiryInterval = _KEPT_FOR_S
            properties.ReceiveMaximum = AT_ONCE
            options |= {"clean_start": False, "properties": properties}
        secure = address.scheme == "mqtts"
        try:
            if secure:
                self._client.tls_set_context(client_context(settings.ca_file, settings.title))
            self._client.connect(
                address.hostname or "", address.port or (8883 if secure else 1883), **options
            )
        except OSError as error:
            if refused := refusal(str(error), settings.ca_file):
                raise SourceError(f"the broker's {refused}") from None
            raise SourceError(f"cannot connect to the broker: {error.strerror or error}") from None

    def _on_connect(self, _: Client, __: Any, flags: ConnectFlags, reason: ReasonCode, ___: Any) -> None:
        self.resumed = flags.session_present
        self._answer.append(reason)

    def _ask(self, what: str, request: Callable[[], object]) -> None:
        self._answer.clear()
        request()
        deadline = time.monotonic() + _ANSWER_S
        while not self._answer and self._client.socket() and time.monotonic() < deadline:
            self._client.loop(0.1)
        if not self._answer:
            raise SourceError('the broker gave no answer; does it need mqtts://, or version = "3.1.1"?')
        if self._answer[0].is_failure:
            raise SourceError(f"the broker refused {what}: {self._answer[0]}")
