"""The manual's loose examples. The walk-throughs have their own test."""

import shlex
import shutil
import tomllib

import pytest
from manual import DOCS, PAGES, blocks

from daemon.settings import parse_settings
from simulator.plant.doors import as_table, as_tables, door_log, door_products


def commands(page):
    """Return the examples that need no running service."""
    lines = [line for language, text in blocks(page) if language == "sh" for line in text.splitlines()]
    return [line for line in lines if line.startswith("queuewatch ") and " serve" not in line]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    events, products = as_tables(door_log(days=5, seed=1))
    for name in ("events", "log"):
        events.to_csv(folder / f"{name}.csv", index=False)
    products.to_csv(folder / "products.csv", index=False)
    as_table(door_products(150, seed=2, first_number=90_000)).to_csv(folder / "plan.csv", index=False)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_as_written(page, files, queuewatch, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    for command in commands(page):
        said = queuewatch(*shlex.split(command, comments=True)[1:])
        assert (command, said.status) == (command, 0), said.err
        assert said.out


def test_the_examples_of_settings_load():
    examples = [text for page in PAGES for language, text in blocks(page) if language == "toml"]
    assert examples
    for example in examples:
        parse_settings(tomllib.loads(example), DOCS)
