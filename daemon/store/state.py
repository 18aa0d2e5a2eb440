"""Single values that the service remembers: counters, the event clock, the model."""

import sqlite3
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Literal, TypeVar, get_args

from pydantic import TypeAdapter

from daemon.documents.evidence import Evidence
from daemon.documents.forecasts import AdviceDocument, LiveForecast, OrderDocument, ProposalDocument
from simulator.model import Survey
from simulator.reading import ReadOptions, Rejected
from simulator.reading.options import DateOrder
from simulator.reading.reuse.rule import Reuse

Value = TypeVar("Value")
Span = tuple[float, float]


class Kept(Generic[Value]):
    """An attribute that is a row of the table `state`. Bytes are kept as they are, and all else as JSON."""

    def __init__(self, unset: Value) -> None:
        self._unset = unset

    def __set_name__(self, owner: type, key: str) -> None:
        self._key = key
        (self._type,) = get_args(owner.__annotations__[key])

    @cached_property
    def _json(self) -> TypeAdapter[Value]:
        return TypeAdapter(self._type)

    def __get__(self, state: "ServiceState", owner: type) -> Value:
        row = state._db.execute("SELECT value FROM state WHERE key = ?", (self._key,)).fetchone()
        if row is None or row[0] == "null":
            return copy(self._unset)
        value: Value = row[0] if self._type is bytes else self._json.validate_json(row[0])
        return value

    def __set__(self, state: "ServiceState", value: Value) -> None:
        stored = value if self._type is bytes else self._json.dump_json(value).decode()
        state._db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (self._key, stored))


@dataclass(frozen=True)
class Basis:
    """The settings that the stored queues and the model rest on, each as a text."""

    queues: str
    model: str


@dataclass(frozen=True)
class PlanNote:
    """What is known of a plan beside its rows."""

    name: str
    at: float  # when it came, by the wall clock
    since: float | None = None  # pieces that began from then on may be its own
    date_order: DateOrder | None = None
    left_out: int = 0  # rows that could not be used
    first_left_out: tuple[Rejected, ...] = ()


@dataclass(frozen=True)
class ReuseEvidence:
    """What had been seen when it was last learnt how ids come round, and what has since."""

    rows: int = 0
    returns: int = 0
    returns_since: int = 0


@dataclass(frozen=True)
class Backlog:
    """The rows about the past that have come since the last mining run began. Times are by the wall clock."""

    rows: int = 0
    since: float = 0.0
    until: float = 0.0


class ServiceState:
    """The single values, each an attribute. Times are event times, unless they say otherwise."""

    __slots__ = ("_db",)  # so that a misspelt name is an error

    # The log
    events: Kept[int] = Kept(0)  # rows stored
    next_row: Kept[int] = Kept(0)
    rows_taken: Kept[int] = Kept(0)  # of events and products, ever
    unswept: Kept[int] = Kept(0)  # rows deleted since unused cells were last sought
    timezone: Kept[str | None] = Kept(None)  # in which its local times were read
    decided: Kept[ReadOptions | None] = Kept(None)  # what the first delivery showed, beyond the settings
    guessed_columns: Kept[dict[str, str]] = Kept({})
    decimal: Kept[Literal[".", ","] | None] = Kept(None)
    reuse: Kept[Reuse] = Kept(Reuse())
    reuse_evidence: Kept[ReuseEvidence] = Kept(ReuseEvidence())

    # Queues
    clock: Kept[float] = Kept(0.0)  # 0 before the first row
    unsettled: Kept[list[Span]] = Kept([])
    estimated: Kept[bool] = Kept(False)  # the log lacks starts or ends
    unplaced: Kept[float] = Kept(0.0)  # products that no known route leads on from
    pools: Kept[dict[str, str]] = Kept({})  # by machine, as the queues were worked out
    successors: Kept[dict[str, str]] = Kept({})  # by the earlier name of a machine that was renamed
    changes_sought: Kept[dict[str, float]] = Kept({})  # when it was last asked whether a machine is retired

    # What was learnt
    survey: Kept[Survey | None] = Kept(None)  # before the first model, or newer than the last
    rows_surveyed: Kept[int] = Kept(0)
    model: Kept[bytes] = Kept(b"")  # the model file
    revision: Kept[str | None] = Kept(None)  # changes with the survey or the model
    model_outdated: Kept[bool] = Kept(False)
    backlog: Kept[Backlog] = Kept(Backlog())
    notes: Kept[list[str]] = Kept([])
    evidence: Kept[dict[str, Evidence]] = Kept({})
    findings_told: Kept[list[str]] = Kept([])
    advice: Kept[dict[str, AdviceDocument]] = Kept({})  # under the revision that it is for

    # What is to come
    plan: Kept[PlanNote | None] = Kept(None)
    plan_rows: Kept[bytes] = Kept(b"")
    last_plan: Kept[PlanNote | None] = Kept(None)  # the one that it replaced
    last_plan_rows: Kept[bytes] = Kept(b"")
    plan_products: Kept[list[int]] = Kept([])
    forecast: Kept[LiveForecast | None] = Kept(None)  # without its products, which few readers need
    forecast_products: Kept[list[OrderDocument]] = Kept([])
    proposal: Kept[ProposalDocument | None] = Kept(None)
    proposal_file: Kept[bytes] = Kept(b"")

    # The service
    first_start: Kept[float | None] = Kept(None)  # by the wall clock
    choices: Kept[ReadOptions | None] = Kept(None)  # made on the start page
    starting: Kept[bool] = Kept(False)  # that page's log is not yet loaded and mined
    basis: Kept[Basis | None] = Kept(None)

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
