"""A copy of the store."""

import sqlite3
from contextlib import closing
from pathlib import Path

from daemon.store.database import FILE, StoreDamaged, check, connect_to_read
from simulator.errors import InputError


def back_up(folder: Path, target: Path) -> None:
    """Copy the store as it is at one moment, whether the service runs or not."""
    if not (folder / FILE).is_file():
        raise InputError(f"there is no {FILE} in {folder}; has the service run with these settings?")
    if target.exists():
        raise InputError(f"{target} exists already; name a new file")
    partial = target.with_name(target.name + ".partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(0o600)
        with closing(connect_to_read(folder / FILE)) as db, closing(sqlite3.connect(partial)) as copy:
            db.backup(copy)
            check(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        partial.replace(target)
    except (OSError, sqlite3.DatabaseError, StoreDamaged) as error:
        if partial.is_file():
            partial.unlink()
        raise InputError(f"cannot write a backup to {target}: {error}") from None
