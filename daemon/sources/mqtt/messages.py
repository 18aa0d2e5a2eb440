"""From messages to tables. A message holds what a file could: one JSON row, or many rows in any format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
from paho.mqtt.client import MQTTMessage

from daemon.settings.sections import Limits
from simulator.errors import InputError
from simulator.reading import ReadOptions, Table, read_table

_NAMED_LEVEL = re.compile(r"\{([^/{}]+)\}")
_SHARING = re.compile(r"^\$(share/[^/]+|queue)/")  # no part of a message's topic; $queue is EMQX's


def topic_filter(topic: str) -> str:
    """Return what to subscribe to.

    >>> topic_filter("plant/{machine}/events")
    'plant/+/events'
    """
    return _NAMED_LEVEL.sub("+", topic)


def message_name(message: MQTTMessage) -> str:
    """Return what the list of rejected rows calls a message."""
    return f"a message on {message.topic[:200]}"


def read_message(message: MQTTMessage, topic: str, options: ReadOptions, limits: Limits) -> Table:
    """Return a message's rows.

    Each named level of `topic` becomes a column, unless the message has one of that name.
    """
    name = message_name(message)
    most_mb = limits.body_mb
    if len(message.payload) > most_mb * 2**20:
        raise InputError(f"it is larger than the {most_mb} MB of limits.body_mb; send it in parts")
    table = read_table(bytes(message.payload), options, name, limits.budget())
    if not len(table):
        raise InputError('it holds no rows; a row looks like {"product": "D1", "machine": "saw"}')
    data = table.data
    known = {header.casefold() for header in table.data.column_names}
    levels = (topic if message.topic.startswith("$queue/") else _SHARING.sub("", topic)).split("/")
    for level, value in zip(levels, message.topic.split("/"), strict=False):
        if (named := _NAMED_LEVEL.fullmatch(level)) and named[1].casefold() not in known:
            data = data.append_column(named[1], pa.repeat(value, len(data)))
    return replace(table, data=data)


def runs(tables: Sequence[Table]) -> Iterator[list[Table]]:
    """Gather neighbours that can be read as one table: all their columns occur together in one of them."""
    run: list[Table] = []
    widest: set[pa.Field] = set()
    for table in tables:
        own = set(table.data.schema)
        if run and not (own <= widest or own >= widest):
            yield run
            run = []
            widest = set()
        run.append(table)
        widest |= own
    if run:
        yield run
