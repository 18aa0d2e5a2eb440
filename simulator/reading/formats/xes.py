"""XES, the XML format of process mining. Columns are named as pm4py names them."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO
from xml.parsers import expat

from simulator.errors import InputError
from simulator.reading.formats.budget import Budget
from simulator.reading.formats.records import PIECE_ROWS, from_records
from simulator.reading.options import ReadOptions
from simulator.reading.table import Piece

_BLOCK_BYTES = 2**20


def read_xes(stream: BinaryIO, name: str, _: ReadOptions, budget: Budget) -> Iterator[Piece]:
    """Read an XES log in pieces, with a row for each event."""
    events = _Events(name, budget)
    try:
        while block := stream.read(_BLOCK_BYTES):
            events.parser.Parse(block)
            budget.check(name, rows=len(events.rows) + len(events.of_trace))
            if len(events.rows) >= PIECE_ROWS and (events.trace or events.event is None):
                yield events.piece()
        events.parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{name} is cut short or is not valid XES ({error}); export it again") from None
    yield events.piece()


class _Events:
    """Collects a row for each event, with the attributes of its trace."""

    def __init__(self, name: str, budget: Budget) -> None:
        self.budget = budget
        self.name = name
        self.depth = 0  # 1 within the log, 2 within a trace, 3 within its event
        self.traces = 0
        self.rows: list[dict[str, str | None]] = []
        self.lines: list[int] = []
        self.trace: dict[str, str | None] | None = None
        self.event: dict[str, str | None] | None = None
        self.of_trace: list[tuple[int, dict[str, str | None]]] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._open
        self.parser.EndElementHandler = self._close
        self.parser.EntityDeclHandler = self._refuse

    def piece(self) -> Piece:
        """Hand over the rows that have been collected."""
        self.budget.spend(self.name, rows=len(self.rows))
        piece = partial(from_records, self.name, self.rows, self.lines, self.budget)
        self.rows = []
        self.lines = []
        return piece

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth = depth = self.depth + 1
        tag = tag.rpartition(":")[2]
        if depth == 2 and tag == "event":  # of no trace, so it must name its own product
            self.event = {}
            self.rows.append(self.event)
            self.lines.append(self.parser.CurrentLineNumber)
        elif depth == (3 if self.trace is None else 4):  # an attribute of an event
            if self.event is not None:
                self.event[attributes.get("key", "")] = attributes.get("value")
        elif depth == 3 and self.trace is not None:
            self.event = {} if tag == "event" else None
            if self.event is None:
                self.trace["case:" + attributes.get("key", "")] = attributes.get("value")
            else:
                self.of_trace.append((self.parser.CurrentLineNumber, self.event))
        elif depth == 2 and tag == "trace":
            self.traces += 1
            self.trace = {"case:concept:name": f"trace {self.traces}"}
        elif depth == 1 and tag != "log":
            self._refuse()

    def _close(self, _: str) -> None:
        self.depth -= 1
        if self.depth == 1:
            shared = sum(len(key) + len(cell or "") for key, cell in (self.trace or {}).items())
            self.budget.spend(self.name, size=shared * len(self.of_trace))
            for line, event in self.of_trace:
                self.rows.append(event | (self.trace or {}))
                self.lines.append(line)
            self.trace = None
            self.event = None
            self.of_trace = []

    def _refuse(self, *_: object) -> None:
        raise InputError(f"{self.name} is XML or HTML, but not a plain XES log. Save it as CSV or xlsx.")
