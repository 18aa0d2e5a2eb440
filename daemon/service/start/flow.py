"""The steps from an empty store to a mined one."""

import re
import shutil
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Literal, NamedTuple

from daemon.service.intake import HTTP, Intake
from daemon.service.learning.child import ChildFailed
from daemon.service.learning.mining import Miner
from daemon.service.site import Site
from daemon.service.start.choices import chosen
from daemon.service.start.preview import Preview, preview
from daemon.settings import Settings
from daemon.settings.draft import local_zone
from daemon.store import Store, StoreFull, Transaction
from simulator.errors import InputError
from simulator.reading import Reading, ReadOptions, Table, read_table
from simulator.reading.layout import lay_out

FileKind = Literal["events", "products"]
_ROWS_AT_ONCE = 50_000  # in one transaction, after each of which the page shows progress


class LoadProgress(NamedTuple):
    """What the loading is doing, for the page to show."""

    doing: str
    share: float | None = None  # None where it cannot be told


def with_choices(settings: Settings, tx: Transaction) -> Settings:
    """Return the settings with what was chosen on the start page, wherever the file says nothing."""
    reading = settings.reading
    choices = tx.state.choices
    if choices:
        reading = choices.changed(**{name: getattr(reading, name) for name in reading.model_fields_set})
    zone = settings.timezone or (choices and choices.timezone) or tx.state.timezone or local_zone()
    return settings.model_copy(update={"timezone": zone, "reading": reading.changed(timezone=None)})


class FirstLoad:
    """Takes a first log from its upload to its first mining run.

    The files wait in the data folder, and nothing is stored, until `load`.
    """

    def __init__(
        self, settings: Settings, site: Site, store: Store, miner: Miner, resume: Callable[[], None]
    ) -> None:
        self._stated = settings
        self._site = site
        self._store = store
        self._miner = miner
        self._resume = resume
        self._folder = store.folder / "start"
        self._turn = threading.Lock()
        self.zone_is_stated = settings.timezone is not None
        self.progress: LoadProgress | None = None
        self.files: dict[FileKind, Path] = {}
        self.options: ReadOptions = settings.reading.changed(timezone=site.timezone)
        self.shown: Preview | None = None
        self._forget()

    def is_open(self, tx: Transaction) -> bool:
        """Say whether a log may be offered: the store is empty, or an earlier loading did not end."""
        return not tx.state.events or tx.state.starting

    def offer(self, kind: FileKind, name: str, content: bytes | None) -> None:
        """Take a file in place of the last of its kind, or with no `content` only drop that."""
        with self._turn:
            self._refuse_unless_open()
            name = re.sub(r"[^\w. ()-]", "_", name).strip(". ")[-100:] or "log.csv"
            if content is not None:  # what is no table, or unpacks to too much, is not kept
                read_table(
                    content, ReadOptions(), name, replace(self._site.settings.limits.budget(), most_rows=inf)
                )
            self.files.pop(kind, None)
            shutil.rmtree(self._folder / kind, ignore_errors=True)
            if content is not None:
                self.files[kind] = _written(self._folder / kind / name, content)
            if kind == "events":
                self.options = self._stated.reading.changed(timezone=self.options.timezone)
            self._look()

    def choose(self, fields: Mapping[str, str]) -> None:
        """Read the log again with the corrections in the form's fields."""
        with self._turn:
            self._refuse_unless_open()
            if self.shown is None:
                raise InputError("there is no log yet; choose one first")
            options = chosen(fields, self.shown, self.options)
            self.options = options.changed(
                timezone=self._stated.timezone or options.timezone or self._site.timezone
            )
            self._look()

    def load(self) -> None:
        """Keep the choices, store the files, and mine them. It does nothing while the log has a fault."""
        with self._turn:
            self._refuse_unless_open()
            if self.shown is None or self.shown.reading is None:
                return
            try:
                self._keep(self.shown.reading)
                for kind in sorted(self.files, reverse=True):  # products first
                    self._store_file(kind)
                self._mine()
                with self._store.writing() as tx:
                    tx.state.starting = False
                self._forget()
            finally:
                self.progress = None

    def _mine(self) -> None:
        """Mine before the queues are worked out, which would otherwise need a survey of their own."""
        self.progress = LoadProgress("Looking for where the time goes, and for what causes jams")
        try:
            self._miner.mine()
        except (ChildFailed, InputError):
            self.progress = LoadProgress("Working out the queues")
            Intake(HTTP, self._site, self._store).settle()
            raise

    def _forget(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.files = {}
        self.shown = None

    def _refuse_unless_open(self) -> None:
        with self._store.reading() as tx:
            if not self.is_open(tx):
                raise InputError("this service has a log already; add rows on the Status page")

    def _look(self) -> None:
        log = self.files.get("events")
        self.shown = preview(log, self.files.get("products"), self.options) if log else None

    def named(self, text: str) -> str:
        """Return a message about the files without the folder that they wait in."""
        for path in self.files.values():
            text = text.replace(str(path), path.name)
        return text

    def _keep(self, reading: Reading) -> None:
        with self._store.growing() as tx:
            tx.state.choices = reading.options
            tx.state.starting = True
            self._site.configure(with_choices(self._stated, tx))
        self._resume()

    def _store_file(self, kind: FileKind) -> None:
        feed = Intake(HTTP, self._site, self._store)
        path = self.files[kind]
        table = read_table(path, options := feed.read_options(kind), path.name)
        if kind == "events" and options.shape == "grouped":  # an id holds on into the next part
            table = lay_out(table, options).table
        size = min(_ROWS_AT_ONCE, feed.limits.rows) if kind == "events" else feed.limits.rows
        for first in range(0, len(table), size):
            self.progress = LoadProgress(f"Storing {path.name}", first / len(table))
            feed.take(kind, _part(table, first, size), more=True)


def _written(path: Path, content: bytes) -> Path:
    try:
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    except OSError as error:
        raise StoreFull.after(error.strerror) from None
    return path


def _part(table: Table, first: int, size: int) -> Table:
    rows = slice(first, first + size)
    return replace(
        table, data=table.data[rows], lines=table.lines[rows], rejected=() if first else table.rejected
    )
