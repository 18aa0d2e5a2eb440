import pytest

from daemon.sources.sql import cursor_position
from daemon.sources.sql import source as sql_source


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (cursor_position, sql_source):
        monkeypatch.setattr(module, "BLOCK_ROWS", 10)
        monkeypatch.setattr(module, "MOST_READ_AGAIN", 100)
    monkeypatch.setattr(sql_source, "_TAKEN_AT_ONCE", 30)
    monkeypatch.setattr(sql_source, "AUDIT_EVERY_S", 0)
    monkeypatch.setattr("daemon.sources.sql.query.PAGE_ROWS", 35)
