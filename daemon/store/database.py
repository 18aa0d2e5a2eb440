"""The SQLite file: one process owns it, one connection writes to it, and any number read."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from daemon.store.part import Db
from daemon.store.schema import MIGRATIONS
from daemon.store.transaction import Transaction
from simulator.errors import InputError

FILE = "queuewatch.db"
_RESERVE_BYTES = 64 * 2**20
_RESERVE_SHARE = 0.02  # of a disk too small for that


class StoreFull(Exception):
    """Nothing was written. The same write will work once the disk has room."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / FILE
        self.fault: str | None = None  # why the last rows were refused
        self._turn = threading.Lock()
        with ExitStack() as opened:
            try:
                folder.mkdir(mode=0o750, parents=True, exist_ok=True)
                opened.enter_context(closing(_claim(folder)))
                self._db = opened.enter_context(closing(_connect(self.path)))
                _migrate(self._db, self.path)
            except (OSError, sqlite3.DatabaseError) as error:
                raise InputError(f"cannot use {self.path}: {error}; mend that, or restore a backup") from None
            self._opened = opened.pop_all()

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """One transaction: on disk when the block ends, or undone if it raises."""
        with self._turn:
            try:
                with self._db:
                    self._db.execute("BEGIN IMMEDIATE")
                    yield Transaction(self._db)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                    raise
                raise StoreFull(f"the disk of the data folder is full or failing ({error})") from None

    @contextmanager
    def growing(self) -> Iterator[Transaction]:
        """As `writing`, but leave a little room, without which not even old rows could be deleted."""
        disk = shutil.disk_usage(self.folder)
        try:
            if disk.free < min(_RESERVE_BYTES, _RESERVE_SHARE * disk.total):
                raise StoreFull(f"the disk of the data folder is full ({disk.free >> 20} MB left)")
            with self.writing() as tx:
                yield tx
        except StoreFull as error:
            self.fault = str(error)
            raise
        self.fault = None

    def prune(self, retention_s: float, now: float) -> None:
        """Forget what is too old, in many short transactions."""
        more = True
        while more:
            with self.writing() as tx:
                more = tx.retention.prune_some(retention_s, now)
        more = True
        while more:
            with self.writing() as tx:
                more = tx.retention.shrink_some()

    def close(self) -> None:
        with self._turn:
            self._opened.close()


@contextmanager
def reading(path: Path) -> Iterator[Transaction]:
    """A view of one moment, from any thread or process. It never waits for the writer."""
    with closing(connect_to_read(path)) as db:
        db.execute("BEGIN")
        yield Transaction(db)


def connect_to_read(path: Path) -> Db:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def _claim(folder: Path) -> Db:
    """SQLite's own file lock works on every system, and ends with the process however that ends."""
    lock = sqlite3.connect(folder / "lock", timeout=0, isolation_level=None, check_same_thread=False)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise InputError(f"another queuewatch is using {folder}; stop it, or set another data_dir") from None
    return lock


def _connect(path: Path) -> Db:
    db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    db.executescript("""
        PRAGMA auto_vacuum = INCREMENTAL;  -- ignored unless it comes first
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        PRAGMA foreign_keys = ON;
        PRAGMA journal_size_limit = 33554432;
        PRAGMA cache_size = -16000;
    """)
    return db


def _migrate(db: Db, path: Path) -> None:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > len(MIGRATIONS):
        raise InputError(
            f"{path} has format {found}, and this release reads up to {len(MIGRATIONS)}; upgrade"
        )
    for version, step in enumerate(MIGRATIONS[found:], found + 1):
        db.executescript(f"BEGIN IMMEDIATE; {step}; PRAGMA user_version = {version}; COMMIT")
