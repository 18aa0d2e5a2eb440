import json
import re

import pytest

from daemon.settings import load_settings

LOG = """\
Kus;Stanice "A";Konec;Barva;Scrap
D1;saw;30.04.2025 08:00;red;0
D1;press;02.05.2025 08:10;red;1
D2;saw;never;blue;0
"""
NAMED = ("--column", "product=Kus", "--column", 'machine=Stanice "A"', "--column", "end=Konec")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text(LOG)


def test_it_shows_what_it_understood(queuewatch):
    said = queuewatch("init", "log.csv", *NAMED, "--timezone", "Europe/Prague")
    shown = " ".join(said.out.split())
    for part in (
        "3 rows (0 repeated, 1 set aside), 1 product and 2 machines",
        "day first; from 30 Apr 2025 08:00 to 02 May 2025 08:10, Europe/Prague",
        "Kus product",
        "Barva attribute red",
        "Scrap left out an outcome",
        "line 4, column Konec: 'never' is not a time",
        "is estimated",
    ):
        assert part in shown


def test_its_settings_read_a_later_piece_that_alone_would_be_unclear(queuewatch, tmp_path):
    queuewatch("init", "log.csv", *NAMED, "--timezone", "Europe/Prague")
    (tmp_path / "may.csv").write_text(LOG.replace("30.04", "01.05"))
    said = queuewatch("analyze", "may.csv", "--config", "queuewatch.toml", "--json", "-")
    assert [machine["machine"] for machine in json.loads(said.out)["machines"]] == ["press", "saw"]
    (source,) = load_settings(tmp_path / "queuewatch.toml").sources
    assert (source.path.resolve(), source.events) == (tmp_path.resolve(), "log.csv")


def test_every_example_in_the_file_is_a_valid_setting(queuewatch, tmp_path):
    written = queuewatch("init", "log.csv", *NAMED, "--out", "-").out
    (tmp_path / "all.toml").write_text(re.sub(r'^# (?=(\w+|"[^"]+") = |\[\[)', "", written, flags=re.M))
    settings = load_settings(tmp_path / "all.toml")
    assert (settings.detection.threshold, len(settings.alerts.hooks)) == (50, 1)
    assert settings.timezone


def test_it_does_not_replace_settings_unasked(queuewatch, tmp_path):
    (tmp_path / "queuewatch.toml").write_text("# mine")
    said = queuewatch("init", "log.csv", *NAMED)
    assert (said.status, (tmp_path / "queuewatch.toml").read_text()) == (2, "# mine")
    assert "--force" in said.err
    assert queuewatch("init", "log.csv", *NAMED, "--force").status == 0
    assert load_settings(tmp_path / "queuewatch.toml").reading.columns["product"] == "Kus"
