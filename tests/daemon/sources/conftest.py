import pytest

from daemon.sources.sql import source as sql_source
from daemon.sources.sql import trail


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (trail, sql_source):
        monkeypatch.setattr(module, "BLOCK_ROWS", 10)
        monkeypatch.setattr(module, "MOST_READ_AGAIN", 100)
    monkeypatch.setattr(sql_source, "_TAKEN_AT_ONCE", 30)
    monkeypatch.setattr(sql_source, "AUDIT_EVERY_S", 0)
    monkeypatch.setattr("daemon.sources.sql.query.PAGE_ROWS", 35)
