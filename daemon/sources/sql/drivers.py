"""What each database and driver must be told, so that a query only reads, ends in time and can be fetched."""

import time
from functools import partial
from typing import Any

from sqlalchemy import URL, Connection

_CONNECT_S = 10  # ample on a plant's network, and a server that is off is soon reported
_GRACE_S = 5  # in which a server ends a slow query itself; a client that hung up would leave it running
_SQLITE_STEPS = 100_000  # between looks at the clock
_MYSQL = (  # MySQL from 5.7.8 runs only the first comment, and MariaDB from 10.1.1 only the second
    "/*!50708 SET SESSION max_execution_time = {timeout_s}000 */ "
    "/*M!100101 SET SESSION max_statement_time = {timeout_s} */",
    "START TRANSACTION READ ONLY",
)
_OPENING = {
    "postgresql": ("SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = '{timeout_s}s'"),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "oracle": ("SET TRANSACTION READ ONLY",),
}


def timeout_options(url: URL, timeout_s: int) -> dict[str, Any]:
    """Return a driver's options. Without them it waits for hours on a server that is off the network."""
    libpq = {"connect_timeout": _CONNECT_S, "keepalives_idle": 30, "keepalives_interval": 5}
    mysql = {"connect_timeout": _CONNECT_S, "read_timeout": timeout_s + _GRACE_S}
    options: dict[str, dict[str, Any]] = {
        "psycopg": libpq | {"tcp_user_timeout": 1000 * timeout_s, "application_name": "queuewatch"},
        "psycopg2": libpq,
        "pymysql": mysql,
        "mysqldb": mysql,
        "pymssql": {"login_timeout": _CONNECT_S, "timeout": timeout_s},
        "pyodbc": {"timeout": _CONNECT_S},
    }
    return {
        key: value for key, value in options.get(url.get_driver_name(), {}).items() if key not in url.query
    }


def begin_reading(connection: Connection, timeout_s: int) -> None:
    """Begin a transaction for one statement."""
    own: Any = connection.connection.driver_connection
    match connection.dialect.driver:
        case "pysqlite":
            deadline = time.monotonic() + timeout_s
            own.set_progress_handler(lambda: time.monotonic() > deadline, _SQLITE_STEPS)
            own.text_factory = partial(str, encoding="utf-8", errors="backslashreplace")  # of any bytes
        case "psycopg":
            from daemon.sources.sql.postgres import keep_odd_times_as_text

            keep_odd_times_as_text(own)
        case "oracledb":
            own.call_timeout = 1000 * timeout_s
    for statement in _OPENING.get(connection.dialect.name, ()):
        connection.exec_driver_sql(statement.format(timeout_s=timeout_s))
