"""Connections that cannot write, and errors that give no secret away."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from daemon.extras import needing
from daemon.settings.sources import SqlSettings
from daemon.settings.values import revealed
from daemon.sources.source import SourceError
from daemon.sources.sql.drivers import begin_reading, timeout_options
from simulator.errors import InputError
from simulator.wording import duration

_USUAL_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
    "oracle": "oracle+oracledb",
}
_PACKAGES = {"psycopg": "psycopg[binary]", "psycopg2": "psycopg2-binary", "mysqldb": "mysqlclient"}


class Database:
    """The factory's database, opened only to read."""

    def __init__(self, settings: SqlSettings) -> None:
        self._url = _address(settings)
        self._timeout_s = settings.timeout
        try:
            driver = self._url.get_driver_name()
            with needing(_PACKAGES.get(driver, driver), settings.title):
                self._engine = create_engine(
                    self._url,
                    pool_pre_ping=driver != "pysqlite",  # there the last query's deadline could end the ping
                    connect_args=timeout_options(self._url, settings.timeout),
                )
        except (ArgumentError, ValueError, TypeError):
            raise InputError(f"the url of {settings.title} names an unknown database or option") from None

    @property
    def is_mysql(self) -> bool:
        """Whether it is MySQL or MariaDB."""
        return self._engine.name in ("mysql", "mariadb")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction for one statement: read-only where the database can, and always rolled back."""
        connection = self._connect()
        began = time.monotonic()
        try:
            with connection:
                begin_reading(connection, self._timeout_s)
                yield connection
        except SQLAlchemyError as error:
            if time.monotonic() - began >= self._timeout_s:
                raise SourceError(
                    f"the query did not end within {duration(self._timeout_s)}; "
                    "make it quicker, as with an index on the cursor, or raise timeout"
                ) from None
            raise SourceError(f"the query failed: {_cause(error, [self._url.password])}") from None

    def close(self) -> None:
        """Close the pooled connections."""
        self._engine.dispose()

    def _connect(self) -> Connection:
        url = self._url
        try:
            return self._engine.connect()
        except Exception as error:  # a driver raises what it likes, and may quote any part of the address
            options = [value for values in url.normalized_query.values() for value in values]
            hidden = [url.password, url.username, url.host, url.database, *options]
            raise SourceError(f"cannot connect to the database: {_cause(error, hidden)}") from None


def _address(settings: SqlSettings) -> URL:
    try:
        url = make_url(revealed(settings.url))
    except (ArgumentError, ValueError):
        url = None
    if url is None or "@" in f"{url.host}{url.database if url.host else ''}":
        raise InputError(
            f"the url of {settings.title} is not like postgresql://USER@HOST/DATABASE; "
            "a password with @ in it is best given apart, as `password`"
        )
    url = url.set(drivername=_USUAL_DRIVERS.get(url.drivername, url.drivername))
    if url.get_backend_name() == "sqlite":  # opened otherwise, a file that is missing would be made
        if not (file := Path(url.database or "")).is_absolute():
            raise InputError(f"the url of {settings.title} needs a full path, like sqlite:////srv/mes.db")
        return url.set(database=file.as_uri(), query={"mode": "ro", "uri": "true"})
    return url.set(password=settings.password.reveal()) if settings.password else url


def _cause(error: Exception, hidden: Iterable[str | None]) -> str:
    """Return the first line of what the driver said."""
    text = str(getattr(error, "orig", None) or error)
    for secret in sorted(filter(None, hidden), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return text.strip().partition("\n")[0][:300] or type(error).__name__
