"""The SQLite file: one process owns it, one connection writes to it, and any number read."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Self

from daemon.store.part import Db
from daemon.store.schema import MIGRATIONS
from daemon.store.transaction import Transaction
from simulator.errors import InputError

FILE = "queuewatch.db"
_RESERVE_BYTES = 64 * 2**20  # left free, as deleting old rows needs room too
_RESERVE_SHARE = 0.02  # of a disk too small for that


class StoreFault(Exception):
    """Nothing was written, through no fault of the rows."""


class StoreFull(StoreFault):
    """The same write will work once the disk has room."""

    @classmethod
    def after(cls, error: object) -> Self:
        """Return the fault for a write in the data folder that has failed with this error."""
        return cls(f"the disk of the data folder is full or failing ({error})")


class StoreDamaged(StoreFault):
    """SQLite has found the file to be corrupt."""

    def __init__(self, found: object) -> None:
        super().__init__(f"the store is damaged ({found}); stop the service and restore a backup")


class Store:
    """The database of one data folder, which it locks for this process."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / FILE
        self.damage: str | None = None
        self._full: str | None = None  # why the last rows were refused
        self._turn = threading.Lock()
        with ExitStack() as opened:
            try:
                folder.mkdir(mode=0o750, parents=True, exist_ok=True)
                opened.enter_context(closing(_claim(folder)))
                (_check_file if self.path.exists() else _create)(self.path)
                self._db = opened.enter_context(closing(_connect(self.path)))
                _migrate(self._db, self.path)
            except StoreDamaged as error:
                raise InputError(f"cannot use {self.path}: {error}") from None
            except (OSError, sqlite3.DatabaseError) as error:
                raise InputError(f"cannot use {self.path}: {error}; mend that, or restore a backup") from None
            self._opened = opened.pop_all()

    @property
    def fault(self) -> str | None:
        """Why rows cannot be stored."""
        return self.damage or self._full

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Yield a read-only transaction."""
        with self._noting_damage(), reading(self.path) as tx:
            yield tx

    def check(self) -> None:
        """Read the whole file, as a damaged page shows only when it is read."""
        with self._noting_damage(), closing(connect_to_read(self.path)) as db:
            check(db)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Yield a transaction that is on disk when the block ends, or undone if it raises."""
        with self._turn, self._noting_damage():
            try:
                with self._db:
                    self._db.execute("BEGIN IMMEDIATE")
                    yield Transaction(self._db)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                    raise
                raise StoreFull.after(error) from None

    @contextmanager
    def growing(self) -> Iterator[Transaction]:
        """Yield a transaction as `writing` does, unless the disk is nearly full.

        A little room must stay, without which not even old rows could be deleted.
        """
        if self.damage:  # what it took now would be lost with the restore
            raise StoreFault(self.damage)
        disk = shutil.disk_usage(self.folder)
        try:
            if disk.free < min(_RESERVE_BYTES, _RESERVE_SHARE * disk.total):
                raise StoreFull(f"the disk of the data folder is full ({disk.free >> 20} MB left)")
            with self.writing() as tx:
                yield tx
        except StoreFull as error:
            self._full = str(error)
            raise
        self._full = None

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
        """Close the file and free the folder, after any write that is under way."""
        with self._turn:
            self._opened.close()

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            with _naming_damage():
                yield
        except StoreDamaged as error:
            self.damage = str(error)
            raise


@contextmanager
def reading(path: Path) -> Iterator[Transaction]:
    """Yield a read-only transaction, from any thread or process. It never waits for the writer."""
    with closing(connect_to_read(path)) as db:
        db.execute("BEGIN")
        yield Transaction(db)


def connect_to_read(path: Path) -> Db:
    """Return a connection that cannot write."""
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def check(db: Db) -> None:
    """Raise `StoreDamaged` unless this is a store, and all its pages are sound."""
    with _naming_damage():
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            raise StoreDamaged("it is empty, or is not queuewatch's")
        if (found := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise StoreDamaged(found.splitlines()[-1])


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise StoreDamaged(error) from None
        raise


def _check_file(path: Path) -> None:
    if not path.stat().st_size:  # opening it would delete its write-ahead log
        raise StoreDamaged("it is empty")
    with closing(sqlite3.connect(path)) as db:
        check(db)


def _create(path: Path) -> None:
    """Make it under another name, so that no sound store is ever empty."""
    draft = path.with_suffix(".new")
    for leftover in path.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    with closing(_connect(draft)) as db:
        _migrate(db, draft)
    draft.replace(path)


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
